//! Numbers as they are written, and as they are stored.

use crate::{Cursor, Fault, Span, hex_digit, is_name_part};

use crate::lex;

/// The value of eight hexadecimal digits, worked out side by side. Words are written so.
#[inline(always)]
fn eight_hex_digits(digits: [u8; 8]) -> Option<i64> {
    const EACH: u64 = u64::MAX / 255;
    let bytes = u64::from_be_bytes(digits);
    // The top bit of each byte says whether it is in the range, if all are ASCII.
    let within = |bytes: u64, low: u8, high: u8| {
        let from = |least: u8| bytes.wrapping_add(EACH * u64::from(0x80 - least));
        from(low) & !from(high + 1) & (EACH << 7)
    };
    let letters = within(bytes | (EACH << 5), b'a', b'f');
    if (within(bytes, b'0', b'9') | letters) & !bytes != EACH << 7 {
        return None;
    }
    let nibbles = (bytes & (EACH * 15)) + (letters >> 7) * 9;
    let pairs = (nibbles | nibbles >> 4) & 0x00ff_00ff_00ff_00ff;
    let halves = (pairs | pairs >> 8) & 0x0000_ffff_0000_ffff;
    Some(((halves | halves >> 16) as u32).into())
}

/// A plain decimal or hexadecimal number that cannot overflow, which most numbers are, and the
/// text after it.
#[inline(always)]
pub fn short_integer(text: &[u8]) -> Option<(i64, &[u8])> {
    if let Some(([b'0', b'x', digits @ .., after], _)) = text.split_first_chunk::<11>()
        && !is_name_part(*after)
        && let Some(value) = eight_hex_digits(*digits)
    {
        return Some((value, &text[10..]));
    }
    let at = |index: usize| text.get(index).copied().unwrap_or(b'\n');
    let (mut value, mut length) = (i64::from(char::from(at(0)).to_digit(10)?), 1);
    if value != 0 {
        while length < 18 && at(length).is_ascii_digit() {
            value = value * 10 + i64::from(at(length) - b'0');
            length += 1;
        }
    } else if at(1) == b'x' && at(2).is_ascii_hexdigit() {
        length = 2;
        while length < 18
            && let Some(digit) = hex_digit(at(length))
        {
            value = value << 4 | i64::from(digit);
            length += 1;
        }
    }
    (!is_name_part(at(length))).then(|| (value, &text[length..]))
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

pub fn leb128(value: i64, signed: bool, least: usize, out: &mut Vec<u8>) {
    let mut rest = match signed {
        true => i128::from(value),
        false => i128::from(value as u64),
    };
    for length in 1.. {
        let byte = rest as u8 & 0x7f;
        rest >>= 7;
        let sign = -i128::from(signed && byte & 0x40 != 0);
        if rest == sign && length >= least {
            return out.push(byte);
        }
        out.push(byte | 0x80);
    }
}

/// Whether `value` is a signed or an unsigned number of `width` bytes.
pub fn fits(value: i64, width: u8) -> bool {
    width >= 8 || (-1 << (width * 8).saturating_sub(1)..1 << (width * 8)).contains(&value)
}

pub fn misfit(value: i64, width: u8) -> String {
    let bits = u32::from(width) * 8;
    let (least, most) = (-1i128 << bits.saturating_sub(1), (1i128 << bits) - 1);
    format!("the value is {value} ({value:#x}), but {bits} bits hold {least} to {most}")
}

#[cfg(test)]
#[test]
fn a_word_is_read_as_the_standard_library_reads_it() {
    for (at, byte) in (0..8).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
        let mut digits = *b"09afAF1c";
        digits[at] = byte;
        let text = str::from_utf8(&digits)
            .ok()
            .filter(|_| byte.is_ascii_hexdigit());
        let expected = text.and_then(|text| i64::from_str_radix(text, 16).ok());
        assert_eq!(eight_hex_digits(digits), expected);
    }
}
