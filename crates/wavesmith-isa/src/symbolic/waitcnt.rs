//! The operand of `s_waitcnt`: `vmcnt(0) lgkmcnt(1)`, or a number.

use super::counters;
use super::words::{WAIT_COUNTERS, at_call};
use crate::Target;
use wavesmith_text::{Cursor, Expressions, Fault};

pub(crate) fn parse(
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    if !at_call(cursor) {
        return expressions.constant(cursor);
    }
    let mut value = counters::all_bits(WAIT_COUNTERS, target);
    loop {
        let written = cursor.peek_name();
        // `vmcnt_sat(n)` gives the largest count where `n` does not fit.
        let saturating = written.strip_suffix(b"_sat");
        let name = saturating.unwrap_or(written);
        let Some(counter) = WAIT_COUNTERS.find(name, target) else {
            return Err(WAIT_COUNTERS.refusal(cursor, name, target, "a wait counter"));
        };
        cursor.advance(written.len());
        cursor.expect(b'(')?;
        let (mask, limit) = (counter.value(), counters::limit(counter.value()));
        let count = match saturating {
            Some(_) => (expressions.constant(cursor)? as u64).min(limit as u64) as i64,
            None => expressions.constant_in(cursor, counter.name(), 0, limit)?,
        };
        value = value & !mask | counters::deposit(count, mask);
        if !counters::close(cursor)? {
            return Ok(value);
        }
    }
}

/// Whether the printed counters say all of `value`.
pub(crate) fn has_only_counters(value: i64, target: &Target) -> bool {
    value & !counters::all_bits(WAIT_COUNTERS, target) == 0
}

pub(crate) fn print(value: i64, target: &Target, out: &mut Vec<u8>) {
    counters::print(WAIT_COUNTERS, value, target, out);
}
