//! The patterns that `tables/hazards.txt` and `tables/counters.txt` pick instructions by.

use std::ops::RangeInclusive;

use crate::{Instruction, Tags, Traits, Use};

/// Holds if an instruction has any of the traits or opcodes; if negated, none of them.
pub(crate) struct InstructionTerm {
    pub is_negated: bool,
    pub traits: Traits,
    pub opcodes: &'static [RangeInclusive<u16>],
}

/// The same for the tags of a register.
pub(crate) struct RegisterTerm {
    pub is_negated: bool,
    pub tags: Tags,
}

/// A kind of instruction, and perhaps some of its registers. Every term must hold.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub(crate) instruction: &'static [InstructionTerm],
    pub(crate) registers: &'static [RegisterTerm],
}

impl Pattern {
    pub(crate) const ANY: Pattern = Pattern {
        instruction: &[],
        registers: &[],
    };

    /// Whether the instruction is of the right kind. Only its opcode and traits count.
    #[inline]
    pub fn fits(&self, instruction: &Instruction) -> bool {
        let opcode = instruction.opcode as u16;
        self.instruction.iter().all(|term| {
            let is_named = || term.opcodes.iter().any(|it| it.contains(&opcode));
            (instruction.is(term.traits) || is_named()) != term.is_negated
        })
    }

    #[inline]
    pub fn has_registers(&self) -> bool {
        !self.registers.is_empty()
    }

    /// Whether these are registers that the pattern is about.
    #[inline]
    pub fn takes(&self, used: &Use) -> bool {
        let holds = |term: &RegisterTerm| used.has(term.tags) != term.is_negated;
        self.registers.iter().all(holds)
    }

    pub fn matches(&self, instruction: &Instruction) -> bool {
        let has_one = || instruction.uses.iter().any(|it| self.takes(it));
        self.fits(instruction) && (!self.has_registers() || has_one())
    }
}
