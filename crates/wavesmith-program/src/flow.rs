//! Where one instruction can lead.

use wavesmith_isa::{Inst, Instruction, Opcode, Operation, Traits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flow {
    /// Whether the next instruction can run after it, if only when a call returns.
    pub falls_through: bool,
    /// Where its label is, in bytes from its end.
    pub label: Option<i64>,
    /// Whether it starts an address from the program counter; [`addresses`](crate::addresses)
    /// follows those.
    pub uses_pc: bool,
}

impl Flow {
    #[inline]
    fn new(opcode: Opcode, label: Option<i64>) -> Flow {
        Flow {
            falls_through: !opcode.traits().has(Traits::TERMINATOR),
            label,
            uses_pc: matches!(
                opcode.operation(),
                Some(Operation::GetPc | Operation::AddPc)
            ),
        }
    }
}

impl From<&Instruction> for Flow {
    #[inline]
    fn from(instruction: &Instruction) -> Flow {
        Flow::new(instruction.opcode, instruction.branch_offset())
    }
}

/// A listing needs no more than this of most instructions, so it does not make an [`Instruction`].
impl From<&Inst> for Flow {
    #[inline]
    fn from(inst: &Inst) -> Flow {
        Flow::new(inst.opcode(), inst.branch_offset())
    }
}
