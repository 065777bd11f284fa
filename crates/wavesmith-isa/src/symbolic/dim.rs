//! What follows `dim:`: `2D`, or `SQ_RSRC_IMG_2D`.

use super::words::DIMENSIONS;
use crate::Target;
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

const PREFIX: &str = "SQ_RSRC_IMG_";

pub(crate) fn parse(
    cursor: &mut Cursor,
    target: &Target,
    _: &mut impl Expressions,
) -> Result<i64, Fault> {
    let written = cursor.token_span().of(cursor.text);
    let name = written.strip_prefix(PREFIX.as_bytes()).unwrap_or(written);
    let word = DIMENSIONS
        .on(target)
        .find(|word| name.eq_ignore_ascii_case(word.name().as_bytes()))
        .ok_or_else(|| DIMENSIONS.refusal(cursor, name, target, "an image dimension"))?;
    cursor.advance(written.len());
    Ok(word.value())
}

pub(crate) fn print(value: i64, target: &Target, out: &mut Vec<u8>) {
    out.text(PREFIX);
    match DIMENSIONS.name_of(value, target) {
        Some(name) => out.text(name),
        None => out.decimal(value),
    }
}
