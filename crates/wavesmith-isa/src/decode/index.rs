//! The static index from a first word to forms; the compiler's `decode_index.rs` builds it.

use crate::Target;
use crate::field::Words;
use crate::tables::{DECODE_FORMS, DECODE_LEAVES, DECODE_NODES, Form};

const TOP_SHIFT: u32 = 23;

#[inline(always)]
fn node(word: u32, target: &Target) -> u32 {
    DECODE_NODES[(target.family() as usize) << (32 - TOP_SHIFT) | (word >> TOP_SHIFT) as usize]
}

/// The size in bytes of the shortest encoding that starts as `word` does.
pub(super) fn least_size(word: u32, target: &Target) -> usize {
    (node(word, target) >> 9 & 7) as usize * 4
}

/// A quick guess at which instructions of a target have more than one word.
pub struct LengthGuess([[(u16, u16); 2]; 1 << (32 - TOP_SHIFT)]);

impl LengthGuess {
    pub fn new(target: &Target) -> LengthGuess {
        const PROGRAM_CONTROL: usize = 0x17f;
        // By its top bits, masks for the low half of a word and the values that make it long.
        LengthGuess(std::array::from_fn(|top| match top {
            _ if least_size((top as u32) << TOP_SHIFT, target) > 4 => [(0, 0); 2],
            // A vector instruction with DPP8, or with SDWA, DPP or a literal.
            ..0x100 => [(0x1fc, 0xe8), (0x1f8, 0xf8)],
            PROGRAM_CONTROL => [(0, 1); 2],
            // A scalar one with a literal.
            _ => [(0xff, 0xff), (0xff00, 0xff00)],
        }))
    }

    #[inline(always)]
    pub fn is_long(&self, first_word: u32) -> bool {
        let holds = |(mask, value)| first_word as u16 & mask == value;
        let [one, other] = self.0[(first_word >> TOP_SHIFT) as usize];
        holds(one) | holds(other)
    }
}

/// The family's forms that can start with `word`, in the order in which they are tried.
#[inline(always)]
pub(super) fn starting_with(
    word: u32,
    target: &Target,
) -> impl Iterator<Item = Form> + Clone + use<> {
    let node = node(word, target);
    let (shift, width) = (node >> 4 & 31, node & 15);
    let key = word >> shift & ((1 << width) - 1);
    let leaf = DECODE_LEAVES[((node >> 12) + key) as usize] as usize;
    DECODE_FORMS[leaf >> 8..(leaf >> 8) + (leaf & 0xff)]
        .iter()
        .map(|&index| Form::at(index))
}

/// The target's forms that have the opcode of `words`.
#[inline(always)]
pub(super) fn candidates<'a>(
    words: &'a Words,
    target: &'a Target,
) -> impl Iterator<Item = Form> + Clone + 'a {
    starting_with(words[0], target).filter(|&form| has_opcode(form, words, target))
}

#[inline(always)]
pub(super) fn has_opcode(form: Form, words: &Words, target: &Target) -> bool {
    form.is_on(target) && form.layout().opcode.get(words) == form.opcode_bits()
}

/// Whether the target has `form`, and `words` have its opcode and all of its fixed bits.
#[inline(always)]
pub(super) fn fits(form: Form, words: &Words, target: &Target) -> bool {
    has_opcode(form, words, target) && stray_bits(form, words) == [0; 4]
}

/// The bits that differ from what `form` has there whatever its operands.
#[inline(always)]
pub(super) fn stray_bits(form: Form, words: &Words) -> [u32; 4] {
    let layout = form.layout();
    std::array::from_fn(|at| (words[at] ^ layout.base[at]) & layout.fixed[at])
}

/// Whether some of its stray bits would make it another instruction.
pub(super) fn is_another(form: Form, words: &Words) -> bool {
    stray_bits(form, words)[usize::from(form.layout().opcode.word)] & form.selecting_bits() != 0
}
