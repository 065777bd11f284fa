//! What a listing asks of an instruction: its text, its label and its literal.

use crate::inst::Inst;
use crate::operand::{Operand, kind};
use crate::tables::{Codec, Slot};
use crate::{Literal, Opcode, Target};
use wavesmith_text::{Cursor, ExprId, Expressions, Extent, Fault, Value};

/// The words that code is padded with. They are the same on every GPU that has them.
pub const S_NOP_WORD: u32 = 0xbf80_0000;
pub const S_CODE_END_WORD: u32 = 0xbf9f_0000;

/// [`Inst::branch_offset`] for code that is known to start with a branch, without decoding it.
/// Every kind of branch keeps its distance in the same field.
#[inline]
pub fn branch_offset_in(code: &[u8]) -> i64 {
    i64::from(i16::from_le_bytes([code[0], code[1]])) * 4
}

/// Prints the same text for every symbol.
struct Text<'a>(&'a [u8]);

impl Expressions for Text<'_> {
    fn parse(&mut self, cursor: &mut Cursor, _: Extent) -> Result<Value, Fault> {
        Err(cursor.expected("no expression"))
    }

    fn print(&self, _: ExprId, out: &mut Vec<u8>) {
        out.extend_from_slice(self.0);
    }

    fn report(&mut self, _: Fault) {}
}

fn takes_literal(slot: &Slot, operand: &Operand) -> bool {
    matches!(slot.codec, Codec::Source | Codec::Literal) && operand.is_literal()
}

impl Inst {
    /// Of a dual instruction, that of the first half.
    #[inline]
    pub fn opcode(&self) -> Opcode {
        self.form.opcode()
    }

    /// In a dual instruction, that of the second half.
    #[inline]
    pub fn second_opcode(&self) -> Option<Opcode> {
        self.second.map(|(form, _)| form.opcode())
    }

    /// In bytes.
    #[inline]
    pub fn size(&self) -> usize {
        self.size.into()
    }

    /// Appends an instruction that has no symbol in it.
    #[inline]
    pub fn print_plain(&self, target: &Target, out: &mut Vec<u8>) {
        self.print(target, &Text(b""), out);
    }

    /// Appends the instruction with `text` in place of its branch target or its literal.
    pub fn print_with(&self, target: &Target, text: &[u8], out: &mut Vec<u8>) {
        let mut symbolic = *self;
        for (operand, (slot, _)) in symbolic.operands.iter_mut().zip(self.placed()) {
            if slot.codec == Codec::Branch || takes_literal(slot, operand) {
                operand.kind = kind::SYMBOL;
            }
        }
        symbolic.print(target, &Text(text), out);
    }

    /// Where a branch goes, in bytes from the end of the instruction.
    #[inline]
    pub fn branch_offset(&self) -> Option<i64> {
        let last = self.operands().last().filter(|it| it.is(kind::CONSTANT))?;
        let is_branch =
            self.second.is_none() && self.layout().slot(last.slot).codec == Codec::Branch;
        is_branch.then(|| i64::from(last.value as i16) * 4)
    }

    #[inline]
    pub fn literal(&self) -> Option<Literal> {
        let offset = usize::from(self.layout().size);
        if self.size() == offset {
            return None;
        }
        let mut users = self
            .placed()
            .filter(|(slot, operand)| takes_literal(slot, operand));
        let (slot, operand) = users.next()?;
        let size = self.size() - offset;
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(&self.bytes()[offset..]);
        let takes_symbol = slot.accepts_any(kind::SYMBOL)
            && (slot.element.bits() == 64) == (size == 8)
            && !operand.is(kind::INPUT_MODIFIERS)
            && users.next().is_none();
        Some(Literal {
            value: u64::from_le_bytes(bytes),
            offset: offset as u8,
            size: size as u8,
            takes_symbol,
        })
    }
}
