//! What follows `dpp8:`: a source lane for each of eight lanes.

use super::lanes;
use crate::Target;
use wavesmith_text::{Cursor, Expressions, Fault};

pub(crate) fn parse(
    cursor: &mut Cursor,
    _: &Target,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    lanes::parse_bracketed(cursor, expressions, 8)
}

pub(crate) fn print(value: i64, _: &Target, out: &mut Vec<u8>) {
    out.push(b'[');
    lanes::print(value, 8, out);
    out.push(b']');
}
