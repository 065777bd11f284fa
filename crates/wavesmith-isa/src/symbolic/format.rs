//! What follows `format:`: `[BUF_FMT_32_FLOAT]`, `[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]`, or a
//! number. Before gfx10 the value is `data format | number format << 4`.

use super::words::{DATA_FORMATS, NUMBER_FORMATS, UNIFIED_FORMATS, repeated};
use crate::{Features, Target};
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

/// Eight bits, unsigned and normalised: the same number on every target.
pub(crate) const DEFAULT: i64 = 1;

pub(crate) fn parse(
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    let start = cursor.pos;
    if !cursor.eat(b'[') {
        return expressions.constant_in(cursor, "the format", 0, 127);
    }
    if cursor.peek_name().starts_with(b"BUF_FMT") {
        let format = UNIFIED_FORMATS.take(cursor, target, "a buffer format")?;
        cursor.expect(b']')?;
        return Ok(format.value());
    }
    let (data, number) = parse_pair(cursor, target)?;
    cursor.expect(b']')?;
    if !target.has(Features::GFX10) {
        return Ok(data | number << 4);
    }
    unify(data, number, target).ok_or_else(|| {
        let gpu = target.processor().name;
        let message = format!("{gpu} has no format with this data format and number format");
        Fault::error("not-on-target", cursor.span_from(start), message)
            .with_help("a part that is left out is BUF_DATA_FORMAT_8 or BUF_NUM_FORMAT_UNORM")
    })
}

/// A data format, a number format, or both in either order.
fn parse_pair(cursor: &mut Cursor, target: &Target) -> Result<(i64, i64), Fault> {
    let (mut data, mut number) = (None, None);
    loop {
        let span = cursor.token_span();
        let (part, set, what) = match cursor.peek_name().starts_with(b"BUF_NUM") {
            true => (&mut number, NUMBER_FORMATS, "a number format"),
            false => (&mut data, DATA_FORMATS, "a data format"),
        };
        if part
            .replace(set.take(cursor, target, what)?.value())
            .is_some()
        {
            return Err(repeated(span, what));
        }
        if !cursor.eat(b',') {
            return Ok((data.unwrap_or(DEFAULT), number.unwrap_or(0)));
        }
    }
}

/// The one number that gfx10 and later have for a data format and a number format.
pub fn unify(data: i64, number: i64, target: &Target) -> Option<i64> {
    if (data, number) == (0, 0) {
        return Some(0);
    }
    let data = DATA_FORMATS
        .name_of(data, target)?
        .strip_prefix("BUF_DATA_FORMAT")?;
    let number = NUMBER_FORMATS
        .name_of(number, target)?
        .strip_prefix("BUF_NUM_FORMAT")?;
    let name = ["BUF_FMT", data, number].concat();
    Some(UNIFIED_FORMATS.find(name.as_bytes(), target)?.value())
}

pub(crate) fn print(value: i64, target: &Target, out: &mut Vec<u8>) {
    let (data, number) = (value & 15, value >> 4);
    let names = match target.has(Features::GFX10) {
        true => [UNIFIED_FORMATS.name_of(value, target), None],
        false => [
            DATA_FORMATS
                .name_of(data, target)
                .filter(|_| data != DEFAULT),
            NUMBER_FORMATS
                .name_of(number, target)
                .filter(|_| number != 0),
        ],
    };
    if names == [None, None] {
        return out.decimal(value);
    }
    for (name, before) in names.into_iter().flatten().zip(["[", ","]) {
        out.text(before);
        out.text(name);
    }
    out.push(b']');
}
