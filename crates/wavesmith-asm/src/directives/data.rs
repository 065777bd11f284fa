//! Numbers, strings and files as data.

use rustc_apfloat::{Float, ieee};
use wavesmith_text::hash::same_name;
use wavesmith_text::{Cursor, Fault, Span, Value, words};

use crate::assembler::Assembler;
use crate::lex::{self, list};
use crate::number::{self, fits, leb128, misfit, short_integer};
use crate::output::sections::GapKind;
use crate::output::size_limit;
use crate::symbols::Stage;

#[derive(Clone, Copy)]
pub enum Real {
    Single = 4,
    Double = 8,
}

impl Assembler<'_> {
    /// Appends the bytes of the item at `span`.
    #[inline]
    pub(super) fn data(&mut self, bytes: &[u8], span: Span) -> Result<(), Fault> {
        self.reserve(bytes.len() as u64, span)?;
        self.before_data();
        self.output.emit_bytes(bytes);
        Ok(())
    }

    #[inline]
    pub fn before_data(&mut self) {
        if self.output.dwarf.watching {
            self.output.dwarf.before_bytes(&self.output.sections);
        }
    }

    /// Parses an expression, and gives its number if the labels so far allow.
    #[inline]
    pub(super) fn value(&mut self, cursor: &mut Cursor) -> Result<(Value, Span), Fault> {
        let start = cursor.pos;
        let value = match self.expression(cursor)? {
            Value::Constant(value) => Value::Constant(value),
            value => self
                .number(value, Stage::Reading)
                .map_or(value, Value::Constant),
        };
        Ok((value, cursor.span_from(start)))
    }

    pub(super) fn integers(
        &mut self,
        at: Span,
        cursor: &mut Cursor,
        width: u8,
    ) -> Result<(), Fault> {
        list(cursor, |cursor| {
            let (value, span) = self.value(cursor)?;
            self.integer(value, width, span)
        })?;
        if self.options.short_cuts && !self.listing.active && !self.output.dwarf.watching {
            self.further_lines(at.of(cursor.text), cursor, width);
        }
        Ok(())
    }

    /// Takes the lines that follow, for as long as each is this same `directive` with plain
    /// numbers that fit. Tables, and kernels that are stored as words, have thousands of them.
    #[inline(never)]
    fn further_lines(&mut self, directive: &[u8], cursor: &mut Cursor, width: u8) {
        let room = size_limit(self.options).saturating_sub(self.output.sections.bulk) as usize;
        // What does not fit this as an unsigned number is left to the general path.
        let most = u64::MAX >> (64 - 8 * width);
        let (text, mut data) = (cursor.text, std::mem::take(self.output.sections.data()));
        let (start, mut end, mut rest) = (data.len(), data.len(), cursor.rest());
        // The text from the end of one statement to the first number of the next, last time.
        let mut lead: &[u8] = &[];
        'lines: loop {
            if lead.is_empty() || !rest.get(..lead.len()).is_some_and(|it| same_name(it, lead)) {
                let mut ahead = Cursor::new(rest);
                lex::seek_statement(&mut ahead);
                let Some([b' ' | b'\t', ..]) = ahead.rest().strip_prefix(directive) else {
                    break;
                };
                ahead.advance(directive.len());
                lead = &rest[..ahead.pos];
            }
            let mut items = &rest[lead.len()..];
            loop {
                let Some((value, after)) = short_integer(items).filter(|it| it.0 as u64 <= most)
                else {
                    break 'lines;
                };
                // A copy of fixed size needs no call.
                let length = data.len() + usize::from(width);
                data.extend_from_slice(&value.to_le_bytes());
                data.truncate(length);
                items = after;
                match after {
                    [b',', b' ', next @ ..] | [b',', next @ ..] => items = next,
                    _ => break,
                }
            }
            let mut after = Cursor::new(items);
            after.skip_blanks();
            if !after.at_statement_end() || data.len() - start > room {
                break;
            }
            rest = after.rest();
            while width == 4
                && data.len() - start + 4 * words::BATCH <= room
                && let Some(length) = words::read_lines(rest, lead, &mut data)
            {
                rest = &rest[length..];
            }
            end = data.len();
        }
        data.truncate(end);
        *self.output.sections.data() = data;
        self.output.sections.bulk += (end - start) as u64;
        cursor.pos = text.len() - rest.len();
    }

    #[inline]
    pub(super) fn integer(&mut self, value: Value, width: u8, span: Span) -> Result<(), Fault> {
        match value {
            Value::Constant(value) if fits(value, width) => {
                self.data(&value.to_le_bytes()[..width.into()], span)
            }
            Value::Constant(value) => Err(Fault::error("out-of-range", span, misfit(value, width))),
            Value::Deferred(_) => {
                self.before_data();
                let location = self.locate(span);
                self.output.emit_value(value, width, location);
                self.check_entries(span)
            }
        }
    }

    pub(super) fn octas(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        list(cursor, |cursor| {
            let span = cursor.token_span();
            if !cursor.peek().is_ascii_digit() {
                return Err(cursor.expected("an unsigned number"));
            }
            let value = number::integer(cursor)?;
            cursor.skip_blanks();
            self.data(&value.to_le_bytes(), span)
        })
    }

    pub(super) fn reals(&mut self, cursor: &mut Cursor, real: Real) -> Result<(), Fault> {
        list(cursor, |cursor| {
            let span = cursor.token_span();
            let bits = self.real(cursor, real)?;
            self.data(&bits.to_le_bytes()[..real as usize], span)
        })
    }

    /// The bits of a number, `inf` or `nan`, with any sign.
    pub(super) fn real(&mut self, cursor: &mut Cursor, real: Real) -> Result<u64, Fault> {
        match real {
            Real::Single => self
                .float::<ieee::Single>(cursor, |it| Some(it.parse::<f32>().ok()?.to_bits().into())),
            Real::Double => self
                .float::<ieee::Double>(cursor, |it| Some(it.parse::<f64>().ok()?.to_bits().into())),
        }
    }

    /// `decimal` is the standard library's reader: far faster, but it knows no hexadecimal.
    fn float<F: Float>(
        &mut self,
        cursor: &mut Cursor,
        decimal: fn(&str) -> Option<u128>,
    ) -> Result<u64, Fault> {
        let start = cursor.pos;
        let negative = !cursor.eat(b'+') && cursor.eat(b'-');
        let word = cursor.token_span().of(cursor.text);
        let length = number::float_length(cursor.rest()).unwrap_or(word.len());
        let written = lex::lossy(&cursor.rest()[..length]).to_ascii_lowercase();
        let numeric = written.starts_with(|first: char| first.is_ascii_digit() || first == '.');
        if written.bytes().all(|byte| byte.is_ascii_digit())
            && numeric
            && written.parse::<u64>().is_err()
        {
            let message = "a whole number here has at most 64 bits";
            return Err(
                Fault::error("out-of-range", cursor.token_span(), message).with_help("add `.0`")
            );
        }
        let value = match &*written {
            "inf" | "infinity" => Some(F::INFINITY),
            "nan" => Some(F::qnan(Some(u128::MAX))),
            _ if !numeric => None,
            _ => decimal(&written)
                .map(F::from_bits)
                .or_else(|| written.parse().ok()),
        };
        let value: F = value.ok_or_else(|| cursor.expected("a floating-point number"))?;
        cursor.advance(length);
        if numeric && value.is_infinite() {
            let message = format!(
                "this is too large for {} bits, and becomes infinity",
                F::BITS
            );
            self.truncated(cursor.span_from(start), message);
        }
        if value.is_zero() && has_significant_digit(&written) {
            let message = format!("this is too small for {} bits, and becomes zero", F::BITS);
            let span = cursor.span_from(start);
            self.truncated(span, message);
        }
        Ok(if negative { -value } else { value }.to_bits() as u64)
    }

    pub(super) fn strings(&mut self, cursor: &mut Cursor, terminated: bool) -> Result<(), Fault> {
        list(cursor, |cursor| {
            let span = cursor.token_span();
            let mut bytes = lex::string(cursor)?;
            while !terminated && cursor.peek() == b'"' {
                bytes.extend(lex::string(cursor)?);
            }
            // Only escapes, or several strings, make the bytes fewer than the text.
            if bytes.len() + 2 < cursor.pos - span.start as usize {
                self.check_escapes(cursor.span_from(span.start as usize), cursor.text);
            }
            bytes.extend(terminated.then_some(0));
            self.data(&bytes, span)
        })
    }

    /// `\x` takes every hexadecimal digit after it, and keeps the last two.
    fn check_escapes(&mut self, strings: Span, text: &[u8]) {
        let (mut at, end) = (strings.start as usize, strings.end as usize);
        while let Some(found) = text
            .get(at..end)
            .and_then(|rest| memchr::memchr(b'\\', rest))
        {
            let start = at + found;
            at = start + 2;
            if let Some([b'x' | b'X', rest @ ..]) = text.get(start + 1..end) {
                let count = rest.iter().take_while(|it| it.is_ascii_hexdigit()).count();
                if rest[..count.saturating_sub(2)].iter().any(|&it| it != b'0') {
                    let message = "this escape is more than 0xff, and only its low 8 bits are kept";
                    let trap =
                        Fault::trap("truncated-value", Span::new(start, at + count), message);
                    self.report_fault(
                        trap.with_help("end the string after two digits, and start another"),
                    );
                }
            }
        }
    }

    pub(super) fn base64(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        if cursor.at_statement_end() {
            return Err(cursor.expected("a string in double quotes"));
        }
        list(cursor, |cursor| {
            let start = cursor.pos;
            let bytes = decode_base64(lex::raw_string(cursor)?);
            let span = cursor.span_from(start);
            let fault = || Fault::error("syntax", span, "this is not Base64 text");
            self.data(&bytes.ok_or_else(fault)?, span)
        })
    }

    pub(super) fn leb128s(&mut self, cursor: &mut Cursor, signed: bool) -> Result<(), Fault> {
        list(cursor, |cursor| match self.value(cursor)? {
            (Value::Constant(value), span) => {
                let mut bytes = Vec::new();
                leb128(value, signed, 0, &mut bytes);
                self.data(&bytes, span)
            }
            (Value::Deferred(value), span) => {
                self.gap_at(GapKind::Leb128 { value, signed }, None, span)
            }
        })
    }

    pub(super) fn incbin(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let start = cursor.pos;
        let name = lex::string(cursor)?;
        let name_span = cursor.span_from(start);
        let (mut skip, mut count) = (0, None);
        if cursor.eat(b',') {
            if cursor.peek() != b',' {
                skip = self.absolute(cursor)?;
            }
            if cursor.eat(b',') {
                count = Some(self.absolute(cursor)?);
            }
        }
        let span = cursor.span_from(start);
        let file = self.input.find_file(name, name_span)?;
        let bytes = self.input.reports.files.all[file as usize].bytes.clone();
        let length = bytes.len() as i64;
        if !(0..=length).contains(&skip) {
            return Err(Fault::out_of_range(span, "the offset", skip, 0, length));
        }
        let (left, count) = (length - skip, count.unwrap_or(length - skip));
        if count < 0 {
            self.warn("no-effect", span, "a negative count has no effect");
        } else if count > left {
            let message = format!("the count is {count}, but the file has only {left} bytes there");
            self.truncated(span, message);
        }
        self.data(
            &bytes[skip as usize..][..count.clamp(0, left) as usize],
            span,
        )
    }
}

/// Whether a float, in lower case, is written as more than zero.
fn has_significant_digit(written: &str) -> bool {
    let (number, exponent) = written
        .strip_prefix("0x")
        .map_or((written, 'e'), |it| (it, 'p'));
    let mut digits = number.chars().take_while(|&it| it != exponent);
    digits.any(|it| it != '0' && it != '.')
}

fn decode_base64(text: &[u8]) -> Option<Vec<u8>> {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if text.is_empty() || !text.len().is_multiple_of(4) {
        return None;
    }
    let digits = (text.strip_suffix(b"==").or(text.strip_suffix(b"="))).unwrap_or(text);
    let mut bytes = Vec::new();
    for group in digits.chunks(4) {
        let mut bits = 0;
        for (&digit, shift) in group.iter().zip([18, 12, 6, 0]) {
            bits |= (memchr::memchr(digit, DIGITS)? as u32) << shift;
        }
        bytes.extend(&bits.to_be_bytes()[1..group.len()]);
    }
    Some(bytes)
}
