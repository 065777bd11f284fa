//! The type of a scalar. Quotes make no difference to LLVM: only a tag does.

use super::Value;

/// What an untagged scalar means, unless it is a string.
#[inline]
pub(super) fn infer(text: &[u8]) -> Option<Value<'static>> {
    match text {
        [b'.', b'a'..=b'z', ..] => None,
        b"true" => Some(Value::Boolean(true)),
        b"false" => Some(Value::Boolean(false)),
        [first, ..] if first.is_ascii_alphabetic() && !b"iInN".contains(first) => None,
        _ => integer(text).or_else(|| float(text).map(Value::Float)),
    }
}

pub(super) fn integer(text: &[u8]) -> Option<Value<'static>> {
    match text {
        [b'-', digits @ ..] => 0i64
            .checked_sub_unsigned(unsigned(digits)?)
            .map(Value::Signed),
        _ => unsigned(text).map(Value::Unsigned),
    }
}

pub(super) fn unsigned(text: &[u8]) -> Option<u64> {
    leading_unsigned(text).and_then(|(number, rest)| rest.is_empty().then_some(number))
}

/// The number that `text` starts with, and what follows it.
pub(crate) fn leading_unsigned(text: &[u8]) -> Option<(u64, &[u8])> {
    let (radix, digits) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', b'o', digits @ ..] => (8, digits),
        [b'0', b'0'..=b'9', ..] => (8, &text[1..]),
        _ => (10, text),
    };
    let mut number = 0u64;
    let mut length = 0;
    for digit in digits
        .iter()
        .map_while(|&byte| char::from(byte).to_digit(radix))
    {
        number = number
            .checked_mul(radix.into())?
            .checked_add(digit.into())?;
        length += 1;
    }
    (length != 0).then(|| (number, &digits[length..]))
}

/// YAML 1.1's words, which count where a boolean is asked for.
pub(super) fn boolean(text: &[u8]) -> Option<bool> {
    match text {
        b"y" | b"Y" | b"yes" | b"Yes" | b"YES" | b"on" | b"On" | b"ON" => Some(true),
        b"n" | b"N" | b"no" | b"No" | b"NO" | b"off" | b"Off" | b"OFF" => Some(false),
        b"true" | b"True" | b"TRUE" => Some(true),
        b"false" | b"False" | b"FALSE" => Some(false),
        _ => None,
    }
}

/// What C's `strtod` takes whole, which includes the empty string.
pub(super) fn float(text: &[u8]) -> Option<f64> {
    if text.is_empty() {
        return Some(0.0);
    }
    let text = str::from_utf8(text.trim_ascii_start()).ok()?;
    if let Ok(number) = text.parse() {
        return Some(number);
    }
    let magnitude = match text.strip_prefix(['+', '-']).unwrap_or(text).as_bytes() {
        [b'0', b'x' | b'X', rest @ ..] => hex_float(rest)?,
        [name @ .., b')'] if name.get(..4)?.eq_ignore_ascii_case(b"nan(") => {
            let payload = &name[4..];
            if !payload
                .iter()
                .all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
            {
                return None;
            }
            f64::from_bits(0x7ff8 << 48 | unsigned(payload).unwrap_or(0) & u64::MAX >> 13)
        }
        _ => return None,
    };
    Some(if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    })
}

fn hex_float(text: &[u8]) -> Option<f64> {
    let text = str::from_utf8(text).ok()?;
    let (digits, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits past a double's precision only break ties.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // In two steps, since the power alone may be out of range when the product is not.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}
