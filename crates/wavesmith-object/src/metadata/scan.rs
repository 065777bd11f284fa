//! Moving through YAML, and its plain scalars.

use std::borrow::Cow;

use wavesmith_text::{Fault, Span};

use super::{Node, Value};

/// The indent of the end of a document, and of the parent of its root.
pub(super) const OUTSIDE: isize = -1;

/// Between calls it stands on a token, or at the end.
pub(super) struct Parser<'a, 'f> {
    pub text: &'a [u8],
    pub pos: usize,
    /// Where the current line starts, where its first token does, and that token's column.
    pub line: usize,
    pub first_token: usize,
    pub indent: isize,
    pub depth: usize,
    pub depth_limit: usize,
    pub typed: bool,
    pub faults: &'f mut Vec<Fault>,
}

/// The bytes at which a plain scalar might end.
static STOPS: [bool; 256] = {
    let mut stops = [false; 256];
    let bytes = b" \t\r\n:;/,[]{}";
    let mut at = 0;
    while at < bytes.len() {
        stops[bytes[at] as usize] = true;
        at += 1;
    }
    stops
};

impl<'a> Parser<'a, '_> {
    #[inline]
    pub fn peek(&self, ahead: usize) -> u8 {
        self.text.get(self.pos + ahead).copied().unwrap_or(b'\n')
    }

    /// Whether a blank, a line end or one of the assembler's comments is `ahead`.
    #[inline]
    pub fn is_gap(&self, ahead: usize) -> bool {
        match self.peek(ahead) {
            b' ' | b'\t' | b'\r' | b'\n' | b';' => true,
            b'/' => self.peek(ahead + 1) == b'/',
            _ => false,
        }
    }

    #[inline]
    pub fn at_indicator(&self, byte: u8) -> bool {
        self.peek(0) == byte && self.is_gap(1)
    }

    #[inline]
    pub fn starts_line(&self) -> bool {
        self.pos == self.first_token
    }

    pub fn column(&self) -> isize {
        (self.pos - self.line) as isize
    }

    pub fn at_end(&self) -> bool {
        self.starts_line() && self.indent == OUTSIDE
    }

    /// Takes `count` bytes and goes to the next token. Returns the number of line ends passed.
    #[inline]
    pub fn advance(&mut self, count: usize) -> usize {
        self.pos += count;
        while matches!(self.peek(0), b' ' | b'\t') {
            self.pos += 1;
        }
        if self.is_gap(0) || self.peek(0) == b'#' {
            self.skip_lines()
        } else {
            0
        }
    }

    pub fn skip_lines(&mut self) -> usize {
        let mut breaks = 0;
        while let Some(&byte) = self.text.get(self.pos) {
            match byte {
                b' ' | b'\t' => self.pos += 1,
                b'\r' if self.peek(1) == b'\n' => self.pos += 1,
                b'\n' | b'\r' => {
                    self.pos += 1;
                    self.line = self.pos;
                    breaks += 1;
                }
                b'#' | b';' | b'/' if byte != b'/' || self.peek(1) == b'/' => {
                    while !matches!(self.peek(0), b'\n' | b'\r') {
                        self.pos += 1;
                    }
                }
                _ => break,
            }
        }
        self.first_token = self.pos;
        self.indent = self.column();
        let rest = &self.text[self.pos..];
        let is_marker = self.indent == 0 && (rest.starts_with(b"---") || rest.starts_with(b"..."));
        if rest.is_empty() || is_marker && self.is_gap(3) {
            self.indent = OUTSIDE;
        }
        breaks
    }

    pub fn rest_of_line(&self) -> Span {
        let rest = self.text[self.pos..]
            .split(|byte| b"\r\n".contains(byte))
            .next();
        Span::new(
            self.pos,
            self.pos + rest.unwrap_or_default().trim_ascii_end().len(),
        )
    }

    #[cold]
    pub fn syntax(&self, message: &str) -> Fault {
        Fault::error("yaml-syntax", self.rest_of_line(), message)
    }

    /// Takes one line's part of a plain scalar, and gives it with the line ends after it.
    #[inline]
    fn plain_line(&mut self, in_flow: bool) -> (Span, usize) {
        let start = self.pos;
        loop {
            let rest = &self.text[self.pos..];
            self.pos += rest
                .iter()
                .position(|&byte| STOPS[usize::from(byte)])
                .unwrap_or(rest.len());
            let end = self.pos;
            if self.is_gap(0) {
                let breaks = self.advance(0);
                if self.starts_line() || self.ends_plain(in_flow) {
                    return (Span::new(start, end), breaks);
                }
            } else if self.ends_plain(in_flow) && end != start {
                return (Span::new(start, end), 0);
            } else {
                self.pos += 1;
            }
        }
    }

    #[inline]
    fn ends_plain(&self, in_flow: bool) -> bool {
        let is_flow_mark = |ahead| in_flow && b",[]{}".contains(&self.peek(ahead));
        is_flow_mark(0) || self.peek(0) == b':' && (self.is_gap(1) || is_flow_mark(1))
    }

    #[inline]
    pub fn plain(&mut self, parent: isize, in_flow: bool) -> Result<Node<'a>, Fault> {
        let (mut span, mut breaks) = self.plain_line(in_flow);
        let mut text = Cow::Borrowed(span.of(self.text));
        while breaks != 0 && !self.at_end() {
            let margin = self.text[self.line..self.pos]
                .iter()
                .take((parent + 1) as usize);
            if margin.into_iter().any(|&byte| byte == b'\t') {
                let tab = Span::new(self.line, self.pos);
                return Err(Fault::error(
                    "yaml-syntax",
                    tab,
                    "YAML is indented with spaces, not tabs",
                ));
            }
            if self.indent <= parent || self.ends_plain(in_flow) {
                break;
            }
            super::quoted::fold(text.to_mut(), breaks);
            let part;
            (part, breaks) = self.plain_line(in_flow);
            text.to_mut().extend(part.of(self.text));
            span = span.to(part);
        }
        Ok(Node {
            value: Value::Text(text),
            span,
        })
    }
}
