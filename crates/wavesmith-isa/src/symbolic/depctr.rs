//! The operand of `s_waitcnt_depctr` and `s_wait_alu`: `depctr_va_vdst(0)`, or a number.

use super::counters;
use super::words::{DEPENDENCY_COUNTERS, at_call, repeated};
use crate::Target;
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

pub(crate) fn parse(
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    if !at_call(cursor) {
        let value = expressions.constant_in(cursor, "the counter mask", -0x8000, 0xffff)?;
        return Ok(value & 0xffff);
    }
    let mut value = counters::all_bits(DEPENDENCY_COUNTERS, target);
    let mut given = 0;
    loop {
        let span = cursor.token_span();
        let counter = DEPENDENCY_COUNTERS.take(cursor, target, "a dependency counter")?;
        let mask = counter.value();
        if given & mask != 0 {
            return Err(repeated(span, counter.name()));
        }
        given |= mask;
        cursor.expect(b'(')?;
        let count = expressions.constant_in(cursor, counter.name(), 0, counters::limit(mask))?;
        value = value & !mask | counters::deposit(count, mask);
        if !counters::close(cursor)? {
            return Ok(value);
        }
    }
}

pub(crate) fn print(value: i64, target: &Target, out: &mut Vec<u8>) {
    if value & 0xffff & !counters::all_bits(DEPENDENCY_COUNTERS, target) == 0 {
        counters::print(DEPENDENCY_COUNTERS, value, target, out);
    } else {
        out.hex(value as u16);
    }
}
