//! Numbers as they are written.

use wavesmith_text::{Cursor, Fault, Span, hex_digit, is_name_part};

use crate::lex;

/// Takes a plain decimal or hexadecimal number that cannot overflow, which most numbers are.
#[inline(always)]
pub fn short_integer(cursor: &mut Cursor) -> Option<i64> {
    let (mut value, mut length) = (i64::from(cursor.peek() - b'0'), 1);
    if value != 0 {
        while length < 18 && cursor.peek_at(length).is_ascii_digit() {
            value = value * 10 + i64::from(cursor.peek_at(length) - b'0');
            length += 1;
        }
    } else if cursor.peek_at(1) == b'x' && cursor.peek_at(2).is_ascii_hexdigit() {
        length = 2;
        while length < 18
            && let Some(digit) = hex_digit(cursor.peek_at(length))
        {
            value = value << 4 | i64::from(digit);
            length += 1;
        }
    }
    if is_name_part(cursor.peek_at(length)) {
        return None;
    }
    cursor.advance(length);
    Some(value)
}

fn count(text: &[u8], from: usize, class: fn(&u8) -> bool) -> usize {
    let rest = text.get(from..).unwrap_or_default();
    from + rest.iter().take_while(|byte| class(byte)).count()
}

/// The length of the floating-point number that `text` starts with, if it does.
pub fn float_length(text: &[u8]) -> Option<usize> {
    let hex = matches!(text, [b'0', b'x' | b'X', ..]);
    let (start, class, mark): (_, fn(&u8) -> bool, _) = match hex {
        true => (2, u8::is_ascii_hexdigit, b'p'),
        false => (0, u8::is_ascii_digit, b'e'),
    };
    let whole = count(text, start, class);
    let mut end = whole;
    if text.get(end) == Some(&b'.') {
        end = count(text, end + 1, class);
    }
    let leading_zero = !hex && whole > 0 && text[0] == b'0' && text.get(1) != Some(&b'.');
    if leading_zero || (whole == start && end <= start + 1) {
        return None;
    }
    if text.get(end).map(u8::to_ascii_lowercase) == Some(mark) {
        let sign = matches!(text.get(end + 1), Some(b'+' | b'-'));
        return Some(count(text, end + 1 + usize::from(sign), u8::is_ascii_digit));
    }
    let name = whole == 0 && text.get(end).is_some_and(|&byte| is_name_part(byte));
    (end > whole && !hex && !name).then_some(end)
}

/// Takes an integer of up to 128 bits in any base, but not the blanks after it.
pub fn integer(cursor: &mut Cursor) -> Result<u128, Fault> {
    let text = cursor.rest();
    let (radix, base, start) = match text {
        [b'0', b'x' | b'X', ..] => (16, "hexadecimal", 2),
        [b'0', b'b' | b'B', b'0'..=b'9', ..] => (2, "binary", 2),
        [b'0', ..] => (8, "octal", 0),
        _ => (10, "decimal", 0),
    };
    let end = match radix {
        16 => count(text, start, u8::is_ascii_hexdigit),
        _ => count(text, start, u8::is_ascii_digit),
    };
    let span = Span::new(cursor.pos, cursor.pos + end);
    let invalid = || {
        let message = format!(
            "`{}` is not a valid {base} number",
            lex::lossy(&text[..end])
        );
        let fault = Fault::error("bad-number", span, message);
        match radix {
            8 => fault.with_help("a leading zero makes a number octal; drop it"),
            _ => fault,
        }
    };
    if end == start {
        return Err(invalid());
    }
    let mut value = 0u128;
    for &byte in &text[start..end] {
        let digit = char::from(byte).to_digit(radix).ok_or_else(invalid)?;
        let next = value.checked_mul(radix.into());
        let next = next.and_then(|value| value.checked_add(digit.into()));
        value = next.ok_or_else(|| too_large(span, 128))?;
    }
    cursor.pos += end;
    for suffix in *b"ull" {
        cursor.pos += usize::from(cursor.peek().to_ascii_lowercase() == suffix);
    }
    Ok(value)
}

pub fn too_large(span: Span, bits: u32) -> Fault {
    let message = format!("this number needs more than {bits} bits");
    Fault::error("out-of-range", span, message)
}

/// Takes a character in single quotes.
pub fn character(cursor: &mut Cursor) -> Result<i64, Fault> {
    let (byte, length) = match *cursor.rest() {
        [_, b'\\', letter, b'\'', ..] => (lex::control_character(letter).unwrap_or(letter), 4),
        [_, byte, b'\'', ..] if byte != b'\\' => (byte, 3),
        _ => {
            let message = "expected one character and a closing `'`";
            return Err(Fault::error("syntax", cursor.token_span(), message));
        }
    };
    cursor.advance(length);
    Ok((byte as i8).into())
}
