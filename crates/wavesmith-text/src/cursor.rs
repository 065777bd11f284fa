//! A position in source bytes. There is no token stream: parsers read bytes straight from here.

use crate::{Fault, Span, scan};

const NAME_START: u8 = 1;
const NAME_PART: u8 = 2;
const NAME_PARTS: scan::Class<6> = [*b"az", *b"?Z", *b"09", *b"__", *b"..", *b"$$"];

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' => NAME_START | NAME_PART,
            b'0'..=b'9' | b'$' | b'@' | b'?' => NAME_PART,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
pub fn is_name_start(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & NAME_START != 0
}

#[inline]
pub fn is_name_part(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & NAME_PART != 0
}

/// By table, since a branch between digits and letters would be mispredicted.
#[inline]
pub fn hex_digit(byte: u8) -> Option<u8> {
    static DIGITS: [u8; 256] = {
        let (mut digits, mut byte) = ([u8::MAX; 256], 0);
        while byte < 256 {
            if let Some(digit) = (byte as u8 as char).to_digit(16) {
                digits[byte] = digit as u8;
            }
            byte += 1;
        }
        digits
    };
    Some(DIGITS[usize::from(byte)]).filter(|&digit| digit < 16)
}

/// Of the block comment that `text` starts with.
#[inline(never)]
fn comment_length(text: &[u8]) -> Option<usize> {
    let mut slash = 2;
    loop {
        slash = scan::next_far(text, slash + 1, const { scan::any_of(b"/") });
        if text.get(slash - 1..=slash)? == b"*/" {
            return Some(slash + 1);
        }
    }
}

/// Methods that take a token also take the blanks after it, so between calls the cursor stands on
/// a token. None of them leaves the statement. Copy the cursor to look ahead.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    pub text: &'a [u8],
    pub pos: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(text: &'a [u8]) -> Self {
        Cursor { text, pos: 0 }
    }

    /// The current byte; the end of the text reads as a newline.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, ahead: usize) -> u8 {
        self.text.get(self.pos + ahead).copied().unwrap_or(b'\n')
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.text.get(self.pos..).unwrap_or_default()
    }

    /// Skips spaces, tabs and block comments.
    #[inline(always)]
    pub fn skip_blanks(&mut self) {
        while let Some(&byte) = self.text.get(self.pos) {
            match byte {
                b'0'.. | b',' => return,
                b' ' | b'\t' => self.pos += 1,
                b'/' if self.peek_at(1) == b'*' => match comment_length(self.rest()) {
                    Some(length) => self.pos += length,
                    // An unterminated comment stays in place, for the parser to stumble on.
                    None => return,
                },
                _ => return,
            }
        }
    }

    /// Takes `count` bytes and the blanks after them.
    #[inline(always)]
    pub fn advance(&mut self, count: usize) {
        self.pos += count;
        self.skip_blanks();
    }

    /// Whether a line end or a line comment comes next.
    #[inline]
    pub fn at_statement_end(&self) -> bool {
        match self.peek() {
            b'\n' | b'\r' | b';' => true,
            b'/' => self.peek_at(1) == b'/',
            _ => false,
        }
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<(), Fault> {
        if self.eat(byte) {
            return Ok(());
        }
        Err(self.missing(byte))
    }

    #[cold]
    #[inline(never)]
    fn missing(self, byte: u8) -> Fault {
        self.expected(&format!("`{}`", char::from(byte)))
    }

    /// The name that comes next, or nothing; the cursor stays.
    #[inline(always)]
    pub fn peek_name(&self) -> &'a [u8] {
        if !is_name_start(self.peek()) {
            return &[];
        }
        &self.text[self.pos..scan::past(self.text, self.pos, NAME_PARTS)]
    }

    #[inline(always)]
    pub fn name(&mut self) -> Option<&'a [u8]> {
        let name = self.peek_name();
        self.advance(name.len());
        (!name.is_empty()).then_some(name)
    }

    #[inline(always)]
    pub fn eat_name(&mut self, name: &str) -> bool {
        let found =
            self.rest().starts_with(name.as_bytes()) && !is_name_part(self.peek_at(name.len()));
        if found {
            self.advance(name.len());
        }
        found
    }

    /// Takes `name` and the punctuation after it, as in `offset:` or `abs(`, or neither.
    #[inline(always)]
    pub fn eat_name_and(&mut self, name: &str, punctuation: u8) -> bool {
        let mut ahead = *self;
        let found = ahead.eat_name(name) && ahead.eat(punctuation);
        if found {
            *self = ahead;
        }
        found
    }

    /// From `start` to the end of the last token taken.
    #[inline]
    pub fn span_from(&self, start: usize) -> Span {
        let taken = self.text.get(start..self.pos).unwrap_or_default();
        Span::new(start, start + taken.trim_ascii_end().len())
    }

    /// The word or the single character that comes next.
    pub fn token_span(&self) -> Span {
        if self.at_statement_end() {
            return Span::new(self.pos, self.pos);
        }
        let joins = if self.peek().is_ascii() {
            is_name_part
        } else {
            |byte: u8| !byte.is_ascii()
        };
        let length = self.rest().iter().take_while(|&&byte| joins(byte)).count();
        Span::new(self.pos, self.pos + length.max(1))
    }

    /// A syntax error at the next token: "expected {what}, found ...".
    #[cold]
    pub fn expected(&self, what: &str) -> Fault {
        let span = self.token_span();
        let found = match span.of(self.text) {
            [] => "the end of the line".into(),
            token => format!("`{}`", String::from_utf8_lossy(token)),
        };
        Fault::error("syntax", span, format!("expected {what}, found {found}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_runs_over_exactly_the_name_parts() {
        for byte in 0..=255 {
            let text = [b'a', byte];
            assert_eq!(
                Cursor::new(&text).peek_name().len() == 2,
                is_name_part(byte)
            );
        }
    }
}
