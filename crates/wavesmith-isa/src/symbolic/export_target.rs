//! Where an export goes: `mrt0`, `pos2`, `param31`, `null`.

use super::words::EXPORT_TARGETS;
use crate::Target;
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

pub(crate) fn parse(
    cursor: &mut Cursor,
    target: &Target,
    _: &mut impl Expressions,
) -> Result<i64, Fault> {
    let (written, span) = (cursor.peek_name(), cursor.token_span());
    let length = written.iter().rposition(|byte| !byte.is_ascii_digit());
    let (name, digits) = written.split_at(length.map_or(0, |last| last + 1));
    let Some(word) = EXPORT_TARGETS.find(name, target) else {
        return Err(EXPORT_TARGETS.refusal(cursor, name, target, "an export target"));
    };
    let index = match digits {
        [b'0', _, ..] => None,
        _ => str::from_utf8(digits)
            .ok()
            .and_then(|digits| digits.parse().ok()),
    };
    let value = match (word.takes_index(), index) {
        (true, Some(index)) => EXPORT_TARGETS.value_at(name, index, span, target)?,
        (true, None) => return Err(cursor.expected(&format!("a number as in `{}0`", word.name()))),
        (false, _) if digits.is_empty() => word.value(),
        (false, _) => return Err(cursor.expected(&format!("`{}` with no number", word.name()))),
    };
    cursor.advance(written.len());
    Ok(value)
}

pub(crate) fn print(value: i64, target: &Target, out: &mut Vec<u8>) {
    let word = EXPORT_TARGETS.indexed_name_of(value, target);
    let (name, index) = word.unwrap_or(("invalid_target_", Some(value)));
    out.text(name);
    if let Some(index) = index {
        out.decimal(index);
    }
}
