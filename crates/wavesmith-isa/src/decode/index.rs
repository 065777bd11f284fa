//! The static index from a first word to forms; the compiler's `decode_index.rs` builds it.

use crate::Target;
use crate::tables::{DECODE_FORMS, DECODE_LEAVES, DECODE_NODES, Form, Words};

const TOP_SHIFT: u32 = 23;

#[inline(always)]
fn node(word: u32, target: &Target) -> u32 {
    DECODE_NODES[(target.family() as usize) << (32 - TOP_SHIFT) | (word >> TOP_SHIFT) as usize]
}

/// The size in bytes of the shortest encoding that starts as `word` does.
pub(super) fn least_size(word: u32, target: &Target) -> usize {
    (node(word, target) >> 9 & 7) as usize * 4
}

/// The target's forms that have the opcode of `words`.
#[inline(always)]
pub(super) fn candidates<'a>(
    words: &'a Words,
    target: &'a Target,
) -> impl Iterator<Item = Form> + Clone + 'a {
    let node = node(words[0], target);
    let (shift, width) = (node >> 4 & 31, node & 15);
    let key = words[0] >> shift & ((1 << width) - 1);
    let leaf = DECODE_LEAVES[((node >> 12) + key) as usize] as usize;
    DECODE_FORMS[leaf >> 8..][..leaf & 0xff]
        .iter()
        .map(|&index| Form::at(index))
        .filter(|form| form.is_on(target) && form.layout().opcode.get(words) == form.opcode())
}

/// The bits that differ from what `form` has there whatever its operands.
#[inline(always)]
pub(super) fn stray_bits(form: Form, words: &Words) -> [u32; 4] {
    let layout = form.layout();
    std::array::from_fn(|at| (words[at] ^ layout.base[at]) & layout.fixed[at])
}
