//! `unused_bits:[MASK, ...]`, which LLVM lacks: for each word of an instruction, the bits that are
//! the opposite of what LLVM writes. They must be bits that the instruction does not use.

use crate::inst::Inst;
use crate::operand::Operand;
use crate::tables::Role;
use crate::{Target, number};
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault, Span, name};

/// One for each word of the longest encoding.
pub(crate) type Masks = [u32; 4];

/// Takes the modifier at the cursor. The operand marks its place; no slot takes it.
#[cold]
pub(crate) fn parse(
    masks: &mut Masks,
    cursor: &mut Cursor,
    expressions: &mut impl Expressions,
) -> Result<Operand, Fault> {
    cursor.name();
    cursor.expect(b':')?;
    cursor.expect(b'[')?;
    *masks = Masks::default();
    for (index, mask) in masks.iter_mut().enumerate() {
        if index > 0 && !cursor.eat(b',') {
            break;
        }
        let start = cursor.pos;
        let value = number::constant(cursor, expressions)?;
        let span = cursor.span_from(start);
        let too_wide = |_| Fault::out_of_range(span, "a mask", value, 0, u32::MAX.into());
        *mask = value.try_into().map_err(too_wide)?;
    }
    cursor.expect(b']')?;
    Ok(Operand::named(Role::UnusedBits, 0))
}

impl Inst {
    /// Removes the modifier from the end of the operands, and gives its place.
    #[cold]
    pub(crate) fn take_unused_bits(&mut self) -> Result<Option<Span>, Fault> {
        let mut operands = self.operands().iter();
        let Some(span) = operands
            .find(|it| it.tag == Role::UnusedBits)
            .map(|it| it.span)
        else {
            return Ok(None);
        };
        if operands.next().is_some() {
            let message = "`unused_bits` must come last";
            return Err(Fault::error(name::MODIFIER_ORDER, span, message));
        }
        self.count -= 1;
        Ok(Some(span))
    }

    /// Inverts the bits in an encoded instruction, which must still be the same one afterwards.
    #[cold]
    pub(crate) fn invert_unused_bits(&mut self, span: Span, target: &Target) -> Result<(), Fault> {
        let (usual, mut read) = (*self, Inst::default());
        let words = self.bytes.as_chunks_mut().0.iter_mut();
        for (word, mask) in words.zip(self.unused_bits) {
            *word = (u32::from_le_bytes(*word) ^ mask).to_le_bytes();
        }
        let mut beyond = self.unused_bits.iter().skip(self.size() / 4);
        let is_same = self.bytes() == usual.bytes()
            || read.decode_as_hardware(target, self.bytes()).is_ok()
                && read.bytes() == usual.bytes();
        if is_same && beyond.all(|&mask| mask == 0) {
            return Ok(());
        }
        let message = "not all of these are bits that the instruction has and does not use";
        let help = "without `unused_bits`, the instruction does the same and has LLVM's bits";
        Err(Fault::error(name::UNUSED_BITS, span, message).with_help(help))
    }

    /// Prints the modifier if the bytes are not the words that the operands give.
    #[inline(always)]
    pub(crate) fn print_unused_bits(&self, out: &mut Vec<u8>) {
        let bytes = self.bytes.as_chunks().0;
        let masks: Masks = std::array::from_fn(|at| u32::from_le_bytes(bytes[at]) ^ self.words[at]);
        if masks != Masks::default() {
            print(masks, out);
        }
    }
}

#[cold]
fn print(masks: Masks, out: &mut Vec<u8>) {
    let count = masks
        .iter()
        .rposition(|&mask| mask != 0)
        .map_or(0, |last| last + 1);
    for (index, &mask) in masks[..count].iter().enumerate() {
        out.text(if index == 0 { " unused_bits:[" } else { "," });
        match mask {
            0 => out.text("0"),
            _ => out.hex(mask),
        }
    }
    out.push(b']');
}
