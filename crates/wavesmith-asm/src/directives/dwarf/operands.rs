//! The operands of the `.cfi_*` directives.

use wavesmith_text::{Cursor, Fault};

use super::lines::narrow;
use super::registers;
use crate::assembler::Assembler;
use crate::output::dwarf::tables::WORD;

/// Reads operands that commas separate.
pub struct Operands<'o, 'a, 't> {
    pub asm: &'o mut Assembler<'a>,
    pub cursor: &'o mut Cursor<'t>,
    pub started: bool,
}

impl Operands<'_, '_, '_> {
    fn separator(&mut self) -> Result<(), Fault> {
        match std::mem::replace(&mut self.started, true) {
            true => self.cursor.expect(b','),
            false => Ok(()),
        }
    }

    pub fn register(&mut self) -> Result<u32, Fault> {
        self.separator()?;
        registers::register(self.asm, self.cursor)
    }

    pub fn number(&mut self) -> Result<i64, Fault> {
        self.separator()?;
        self.asm.absolute(self.cursor)
    }

    pub fn size(&mut self) -> Result<u64, Fault> {
        self.separator()?;
        let (size, span) = self.asm.absolute_at(self.cursor)?;
        Ok(narrow(self.asm, size.into(), span, "value", 32).into())
    }

    /// An offset from the frame address, less `base`, in words.
    pub fn words(&mut self, base: i64) -> Result<i64, Fault> {
        self.separator()?;
        let (offset, span) = self.asm.absolute_at(self.cursor)?;
        let offset = offset.wrapping_sub(base);
        if offset % WORD as i64 != 0 {
            let message =
                format!("the offset is {offset}, but only multiples of {WORD} can be stored");
            self.asm.truncated(span, message);
        }
        Ok(offset / WORD as i64)
    }

    pub fn byte(&mut self) -> Result<u8, Fault> {
        self.separator()?;
        Ok(self.asm.low_bytes(self.cursor, 1)? as u8)
    }
}
