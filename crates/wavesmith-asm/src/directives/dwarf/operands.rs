//! The operands of the `.cfi_*` directives.

use wavesmith_text::{Cursor, Fault};

use super::lines::{narrow, value};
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
        let (size, span) = value(self.asm, self.cursor)?;
        Ok(narrow(self.asm, size.into(), span, "value", 32).into())
    }

    /// An offset from the frame address, less `base`, in words.
    pub fn words(&mut self, base: i64) -> Result<i64, Fault> {
        self.separator()?;
        let (offset, span) = value(self.asm, self.cursor)?;
        let offset = offset.wrapping_sub(base);
        if offset % WORD as i64 != 0 {
            let message =
                format!("the offset is {offset}, but only multiples of {WORD} can be stored");
            self.asm
                .report_fault(Fault::trap("truncated-value", span, message));
        }
        Ok(offset / WORD as i64)
    }

    pub fn byte(&mut self) -> Result<u8, Fault> {
        self.separator()?;
        let (byte, span) = value(self.asm, self.cursor)?;
        if !crate::number::fits(byte, 1) {
            let trap = Fault::trap("truncated-value", span, crate::number::misfit(byte, 1));
            self.asm.report_fault(trap);
        }
        Ok(byte as u8)
    }
}
