//! The parameter that `v_interp_mov_f32` reads: `p10`, `p20` or `p0`.

use super::words::INTERPOLATION_SLOTS;
use crate::Target;
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

pub(crate) fn parse(
    cursor: &mut Cursor,
    target: &Target,
    _: &mut impl Expressions,
) -> Result<i64, Fault> {
    Ok(INTERPOLATION_SLOTS
        .take(cursor, target, "an interpolation slot")?
        .value())
}

pub(crate) fn print(value: i64, target: &Target, out: &mut Vec<u8>) {
    match INTERPOLATION_SLOTS.name_of(value, target) {
        Some(name) => out.text(name),
        None => {
            out.text("invalid_param_");
            out.decimal(value);
        }
    }
}
