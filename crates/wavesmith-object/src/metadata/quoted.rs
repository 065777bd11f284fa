//! YAML's scalars in quotes, and those after `|` or `>`.

use std::borrow::Cow;

use wavesmith_text::{Fault, Span};

use super::scan::Parser;
use super::{Node, Value};

/// One line end between parts of a scalar is a space; each further one is a line feed.
pub(super) fn fold(text: &mut Vec<u8>, breaks: usize) {
    match breaks {
        1 => text.push(b' '),
        _ => text.resize(text.len() + breaks.saturating_sub(1), b'\n'),
    }
}

#[rustfmt::skip]
const ESCAPES: [(u8, char); 18] = [
    (b'0', '\0'), (b'a', '\x07'), (b'b', '\x08'), (b't', '\t'), (b'\t', '\t'), (b'n', '\n'),
    (b'v', '\x0b'), (b'f', '\x0c'), (b'r', '\r'), (b'e', '\x1b'), (b' ', ' '), (b'"', '"'),
    (b'/', '/'), (b'\\', '\\'), (b'N', '\u{85}'), (b'_', '\u{a0}'), (b'L', '\u{2028}'),
    (b'P', '\u{2029}'),
];

/// The letter after the backslash, for a character that double quotes cannot hold as it is.
pub(super) fn escape_letter(character: char) -> Option<char> {
    let escape = ESCAPES
        .iter()
        .find(|escape| escape.1 == character && !" /".contains(character));
    escape.map(|escape| escape.0.into())
}

impl<'a> Parser<'a, '_> {
    pub(super) fn quoted(&mut self) -> Result<Node<'a>, Fault> {
        let (start, quote) = (self.pos, self.peek(0));
        let mut text = Cow::Borrowed(&[][..]);
        self.pos += 1;
        loop {
            let rest = &self.text[self.pos..];
            let special = |&byte: &u8| {
                byte == quote || byte == b'\n' || byte == b'\r' || byte == b'\\' && quote == b'"'
            };
            let Some(length) = rest.iter().position(special) else {
                self.pos = start;
                return Err(self.syntax("this quote is never closed"));
            };
            let at_break = matches!(rest[length], b'\n' | b'\r');
            let part = if at_break {
                rest[..length].trim_ascii_end()
            } else {
                &rest[..length]
            };
            match text.is_empty() {
                true => text = Cow::Borrowed(part),
                false => text.to_mut().extend(part),
            }
            self.pos += length;
            match self.peek(0) {
                b'\n' | b'\r' => fold(text.to_mut(), self.skip_whitespace()),
                b'\\' => self.escape(text.to_mut())?,
                b'\'' if self.peek(1) == b'\'' => {
                    text.to_mut().push(b'\'');
                    self.pos += 2;
                }
                _ => break,
            }
        }
        let span = Span::new(start, self.pos + 1);
        self.advance(1);
        Ok(Node {
            value: Value::Text(text),
            span,
        })
    }

    /// Returns the number of line ends passed.
    fn skip_whitespace(&mut self) -> usize {
        let rest = &self.text[self.pos..];
        let blank = &rest[..rest.len() - rest.trim_ascii_start().len()];
        self.pos += blank.len();
        blank.iter().filter(|&&byte| byte == b'\n').count().max(1)
    }

    fn escape(&mut self, text: &mut Vec<u8>) -> Result<(), Fault> {
        let letter = self.peek(1);
        let digits = match letter {
            b'\n' | b'\r' => {
                self.pos += 1;
                let breaks = self.skip_whitespace();
                text.resize(text.len() + breaks - 1, b'\n');
                return Ok(());
            }
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            _ => 0,
        };
        let character = match digits {
            0 => ESCAPES
                .iter()
                .find(|escape| escape.0 == letter)
                .map(|escape| escape.1),
            _ => (2..2 + digits)
                .try_fold(0, |code, at| {
                    Some(code << 4 | char::from(self.peek(at)).to_digit(16)?)
                })
                .and_then(char::from_u32),
        };
        let character = character.ok_or_else(|| {
            self.syntax("YAML has no such escape")
                .with_help("write a backslash as `\\\\`")
        })?;
        text.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
        self.pos += 2 + digits;
        Ok(())
    }

    /// The lines that are indented under a `|`, which keeps their ends, or a `>`, which folds them.
    pub(super) fn literal(&mut self, parent: isize) -> Result<Node<'a>, Fault> {
        let span = Span::new(self.pos, self.pos + 1);
        let folds = self.peek(0) == b'>';
        let mut lines = self.text[self.pos + 1..].split_inclusive(|&byte| byte == b'\n');
        let header = lines.next().unwrap_or_default();
        let (mut indent, mut chomp) = (None, None);
        for &byte in without_comment(header)
            .iter()
            .take_while(|&&byte| byte != b'#')
        {
            match byte {
                b'1'..=b'9' => indent = Some(usize::from(byte - b'0')),
                b'+' | b'-' => chomp = Some(byte),
                b' ' | b'\t' => {}
                _ => return Err(self.syntax("expected the text to start on the next line")),
            }
        }
        self.pos += 1 + header.len();
        let mut text = Vec::new();
        let mut breaks = 0;
        for whole in lines {
            let line = without_comment(whole);
            let spaces = line.iter().take_while(|&&byte| byte == b' ').count();
            if spaces < line.len() {
                let indent = *indent.get_or_insert(spaces);
                if spaces < indent || spaces as isize <= parent.max(0) {
                    break;
                }
                match folds && !text.is_empty() {
                    true => fold(&mut text, breaks),
                    false => text.resize(text.len() + breaks, b'\n'),
                }
                text.extend(&line[indent..]);
                breaks = 0;
            }
            breaks += 1;
            self.pos += whole.len();
        }
        let kept = match chomp {
            Some(b'+') => breaks,
            None if !text.is_empty() => 1,
            _ => 0,
        };
        text.resize(text.len() + kept, b'\n');
        // Back onto the line end, so that the next line is seen to start.
        self.pos -= usize::from(self.text[self.pos - 1] == b'\n');
        self.advance(0);
        Ok(Node {
            value: Value::Text(text.into()),
            span,
        })
    }
}

/// A line up to its end, or to one of the assembler's comments.
fn without_comment(line: &[u8]) -> &[u8] {
    let mut in_string = false;
    let end = (0..line.len()).find(|&at| {
        in_string ^= line[at] == b'"';
        matches!(line[at..], [b'\r' | b'\n', ..])
            || !in_string && matches!(line[at..], [b';', ..] | [b'/', b'/', ..])
    });
    &line[..end.unwrap_or(line.len())]
}
