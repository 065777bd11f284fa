//! Lists that give a source lane for each lane of a group, packed from the low bits up.

use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

/// Reads `count` lanes with commas between them. `count` is a power of two.
pub(super) fn parse(
    cursor: &mut Cursor,
    expressions: &mut impl Expressions,
    count: u32,
) -> Result<i64, Fault> {
    let mut value = 0;
    for lane in 0..count {
        if lane > 0 && !cursor.eat(b',') {
            return Err(cursor.expected(&format!("`,` and the rest of the {count} lanes")));
        }
        let source = expressions.constant_in(cursor, "the lane", 0, i64::from(count) - 1)?;
        value |= source << (lane * count.ilog2());
    }
    Ok(value)
}

pub(super) fn parse_bracketed(
    cursor: &mut Cursor,
    expressions: &mut impl Expressions,
    count: u32,
) -> Result<i64, Fault> {
    cursor.expect(b'[')?;
    let value = parse(cursor, expressions, count)?;
    cursor.expect(b']')?;
    Ok(value)
}

pub(super) fn print(value: i64, count: u32, out: &mut Vec<u8>) {
    for lane in 0..count {
        if lane > 0 {
            out.push(b',');
        }
        out.decimal(value >> (lane * count.ilog2()) & i64::from(count - 1));
    }
}
