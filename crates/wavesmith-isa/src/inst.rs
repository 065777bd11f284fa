//! One instruction.

use crate::Target;
use wavesmith_text::{Cursor, ExprId, Expressions, Fault, Span};

#[derive(Clone, Copy, Debug, Default)]
pub struct Inst {
    size: u8,
}

/// A place in an instruction's bytes that waits for the value of an expression; it holds zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    pub offset: u8,
    pub kind: FixupKind,
    pub expression: ExprId,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    /// 16 signed bits: words from the end of the instruction to the target.
    Branch,
    Literal32,
    Literal64,
}

/// One past the highest register of each file that an instruction names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterCounts {
    pub vgprs: u16,
    pub agprs: u16,
    pub sgprs: u16,
}

impl Inst {
    /// Reads the operands of `mnemonic`, from the cursor to the end of the statement.
    pub fn parse(
        &mut self,
        _target: &Target,
        mnemonic: Span,
        cursor: &mut Cursor,
        _expressions: &mut impl Expressions,
    ) -> Result<(), Fault> {
        if mnemonic.of(cursor.text) != b"s_endpgm" {
            return Err(Fault::error(
                "unknown-instruction",
                mnemonic,
                "unknown instruction",
            ));
        }
        self.size = 4;
        Ok(())
    }

    pub fn bytes(&self) -> &[u8] {
        &[0, 0, 0x81, 0xbf][..self.size.into()]
    }

    pub fn fixup(&self) -> Option<Fixup> {
        None
    }

    pub fn register_counts(&self) -> RegisterCounts {
        RegisterCounts::default()
    }

    /// Appends the instruction as llvm-mc prints it.
    pub fn print(&self, _target: &Target, _expressions: &impl Expressions, out: &mut Vec<u8>) {
        out.extend(b"s_endpgm");
    }
}
