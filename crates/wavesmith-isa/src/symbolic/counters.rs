//! Lists such as `vmcnt(0) & lgkmcnt(1)`. A counter's word has its mask as value, and a counter
//! that is left out has every bit set: no wait.

use super::words::Set;
use crate::Target;
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Fault};

/// The bits that the counters of `set` occupy.
#[inline]
pub(super) fn all_bits(set: Set, target: &Target) -> i64 {
    set.on(target).fold(0, |bits, word| bits | word.value())
}

/// The largest count that `mask` holds.
#[inline]
pub(super) fn limit(mask: i64) -> i64 {
    let (low, high) = runs(mask);
    (1 << (low.1 + high.1)) - 1
}

/// The position and width of each of the one or two runs of bits in `mask`.
#[inline]
fn runs(mask: i64) -> ((u32, u32), (u32, u32)) {
    let run = |mask: i64| {
        let shift = mask.trailing_zeros() % 64;
        (shift, (mask >> shift).trailing_ones())
    };
    let low = run(mask);
    (low, run(mask & -1 << (low.0 + low.1)))
}

#[inline]
pub(super) fn deposit(count: i64, mask: i64) -> i64 {
    let (low, high) = runs(mask);
    (count & ((1 << low.1) - 1)) << low.0 | count >> low.1 << high.0
}

#[inline]
pub(crate) fn extract(value: i64, mask: i64) -> i64 {
    let (low, high) = runs(mask);
    let part = |(shift, width): (u32, u32)| value >> shift & ((1 << width) - 1);
    part(low) | part(high) << low.1
}

/// Takes the `)` of a counter and any separator after it. Says whether another must follow.
#[inline]
pub(super) fn close(cursor: &mut Cursor) -> Result<bool, Fault> {
    cursor.expect(b')')?;
    Ok(cursor.eat(b'&') || cursor.eat(b',') || !cursor.at_statement_end())
}

/// Prints the counters that wait, or all of them if none does.
pub(super) fn print(set: Set, value: i64, target: &Target, out: &mut Vec<u8>) {
    let none_waits = all_bits(set, target) & !value == 0;
    let mut separator = "";
    for word in set.on(target) {
        if none_waits || word.value() & !value != 0 {
            out.text(separator);
            out.text(word.name());
            out.push(b'(');
            out.decimal(extract(value, word.value()));
            out.push(b')');
            separator = " ";
        }
    }
}
