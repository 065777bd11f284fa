//! Numbers in operands. A lone integer is read here; anything more is the assembler's expression.

use rustc_apfloat::Float;
use wavesmith_text::{Cursor, Expressions, Extent, Fault, Value, hex_digit, is_name_part};

/// Takes a decimal or hexadecimal integer if no operator follows it.
#[inline(always)]
pub(crate) fn lone_integer(cursor: &mut Cursor) -> Option<i64> {
    let negative = cursor.peek() == b'-';
    if !negative && !cursor.peek().is_ascii_digit() {
        return None;
    }
    let mut at = usize::from(negative);
    let mut value = 0u64;
    let start;
    match (cursor.peek_at(at), cursor.peek_at(at + 1)) {
        (b'0', b'x') => {
            at += 2;
            start = at;
            while let Some(digit) = hex_digit(cursor.peek_at(at)) {
                value = value << 4 | u64::from(digit);
                at += 1;
            }
        }
        // Octal.
        (b'0', b'0'..=b'9') => return None,
        _ => {
            start = at;
            while let digit @ b'0'..=b'9' = cursor.peek_at(at) {
                value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
                at += 1;
            }
        }
    }
    if !(1..=16).contains(&(at - start)) || is_name_part(cursor.peek_at(at)) {
        return None;
    }
    let mut after = *cursor;
    after.advance(at);
    if !matches!(after.peek(), b',' | b']' | b':' | b')' | b'a'..=b'z') && !after.at_statement_end()
    {
        return None;
    }
    *cursor = after;
    Some(if negative {
        value.wrapping_neg()
    } else {
        value
    } as i64)
}

#[inline(always)]
pub(crate) fn constant(
    cursor: &mut Cursor,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    match lone_integer(cursor) {
        Some(value) => Ok(value),
        None => expressions.constant(cursor),
    }
}

#[inline]
pub(crate) fn value(
    cursor: &mut Cursor,
    expressions: &mut impl Expressions,
    extent: Extent,
) -> Result<Value, Fault> {
    match lone_integer(cursor) {
        Some(value) => Ok(Value::Constant(value)),
        None => expressions.parse(cursor, extent),
    }
}

/// The length of the floating-point number that `text` starts with.
fn float_length(text: &[u8]) -> Option<usize> {
    let is_hex = matches!(text, [b'0', b'x' | b'X', ..]);
    let is_digit = if is_hex {
        u8::is_ascii_hexdigit
    } else {
        u8::is_ascii_digit
    };
    let skip = |from: usize, test: fn(&u8) -> bool| {
        from + text[from..].iter().take_while(|byte| test(byte)).count()
    };
    let whole = skip(if is_hex { 2 } else { 0 }, is_digit);
    let mut end = if text.get(whole) == Some(&b'.') {
        skip(whole + 1, is_digit)
    } else {
        whole
    };
    if end <= 1 && whole == 0 || !is_hex && whole > 1 && text[0] == b'0' {
        return None;
    }
    if text.get(end).map(u8::to_ascii_lowercase) == Some(if is_hex { b'p' } else { b'e' }) {
        end += 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
        end = skip(end, u8::is_ascii_digit);
    }
    // `.5x` is a symbol.
    (end > whole && !(whole == 0 && text.get(end).is_some_and(|&byte| is_name_part(byte))))
        .then_some(end)
}

/// Takes a floating-point number, with its sign.
#[inline(always)]
pub(crate) fn float(cursor: &mut Cursor) -> Result<Option<f64>, Fault> {
    match (cursor.peek(), cursor.peek_at(1)) {
        (b'-' | b'0'..=b'9', _) | (b'.', b'0'..=b'9') => parse_float(cursor),
        _ => Ok(None),
    }
}

fn parse_float(cursor: &mut Cursor) -> Result<Option<f64>, Fault> {
    let mut ahead = *cursor;
    let negative = ahead.eat(b'-');
    let Some(length) = float_length(ahead.rest()) else {
        return Ok(None);
    };
    let text = std::str::from_utf8(&ahead.rest()[..length]).unwrap_or_default();
    let other = || {
        text.parse::<rustc_apfloat::ieee::Double>()
            .map(|value| f64::from_bits(value.to_bits() as u64))
    };
    let value = text
        .parse::<f64>()
        .or_else(|_| other())
        .map_err(|_| ahead.expected("a number"))?;
    ahead.advance(length);
    *cursor = ahead;
    Ok(Some(if negative { -value } else { value }))
}
