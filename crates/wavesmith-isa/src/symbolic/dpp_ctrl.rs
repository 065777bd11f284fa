//! Which lane a DPP instruction reads: `quad_perm:[0,1,2,3]`, `row_shl:1`, `row_mirror`.

use super::lanes;
use super::words::DPP_CONTROLS;
use crate::Target;
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

pub(crate) fn parse(
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    if cursor.eat_name("quad_perm") {
        cursor.expect(b':')?;
        return lanes::parse_bracketed(cursor, expressions, 4);
    }
    let control = DPP_CONTROLS.take(cursor, target, "`quad_perm` or another DPP control")?;
    if !control.takes_index() {
        return Ok(control.value());
    }
    cursor.expect(b':')?;
    let start = cursor.pos;
    let index = expressions.constant(cursor)?;
    DPP_CONTROLS.value_at(
        control.name().as_bytes(),
        index,
        cursor.span_from(start),
        target,
    )
}

pub(crate) fn print(value: i64, target: &Target, out: &mut Vec<u8>) {
    if value < 0x100 {
        out.text("quad_perm:[");
        lanes::print(value, 4, out);
        return out.push(b']');
    }
    let Some((name, index)) = DPP_CONTROLS.indexed_name_of(value, target) else {
        return out.text("/* invalid dpp_ctrl value */");
    };
    out.text(name);
    if let Some(index) = index {
        out.push(b':');
        out.decimal(index);
    }
}
