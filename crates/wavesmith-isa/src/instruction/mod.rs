//! An instruction as the analyses see it: its opcode, its typed operands, and its effects.
//!
//! `operands` reads the operands out of their fields, `uses` works out which registers are read and
//! written, and `derived` finds the traits that depend on operands.

mod derived;
mod operands;
mod registers;
mod uses;
mod vgpr_msb;

pub use operands::{Literal, Operand, Value};
pub use registers::{Half, RegisterFile, Registers};
pub use uses::Use;
pub use vgpr_msb::{mode_with_msb, msb_of_mode};

use std::ops::Range;

use crate::{Counts, Inst, Opcode, Role, Tags, Target, Traits, Undecodable, symbolic};

/// The same in every encoding and on every GPU: nothing that takes one needs to know its bits.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    /// In a dual-issue instruction, the opcode after the `::`.
    pub second: Option<Opcode>,
    /// In bytes, with any literal.
    pub size: u8,
    /// The operands and modifiers in the order of the text, then those that the text leaves out. A
    /// list of image addresses gives one for each entry.
    pub operands: Vec<Operand>,
    pub literal: Option<Literal>,
    /// Those of both halves, and those that depend on operands.
    pub traits: Traits,
    /// The registers that its operands name, then those that it uses without naming them.
    pub uses: Vec<Use>,
    /// The [`Registers::filter`] of all of them.
    pub filter: u64,
    /// What it waits for before it runs.
    pub waits: Counts,
    /// How long a matrix instruction runs; 0 for any other.
    pub passes: u8,
    wait_states: u8,
}

/// The bits of a hardware register that `s_getreg` or `s_setreg` names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hwreg {
    pub register: u16,
    pub bits: Range<u16>,
}

impl Instruction {
    pub fn new(inst: &Inst, target: &Target) -> Instruction {
        let second = inst.second_opcode();
        let mut instruction = Instruction {
            second,
            operands: operands::of(inst),
            literal: inst.literal(),
            traits: inst.opcode().traits() | second.map_or(Traits::NONE, Opcode::traits),
            ..Instruction::bare(inst.opcode(), inst.size)
        };
        if instruction.opcode == Opcode::s_nop {
            let longest = i64::from(target.hardware().longest_nop);
            instruction.wait_states += instruction.modifier(Role::Imm).rem_euclid(longest) as u8;
        }
        instruction.add_uses(inst, target);
        instruction.add_derived(inst, target);
        instruction.refresh_filter();
        instruction
    }

    /// Stands for bytes that do not decode. If their opcode is known, it has the traits that decide
    /// which counters they raise.
    pub fn invalid(why: &Undecodable) -> Instruction {
        let counted = Traits::VALU
            | Traits::LDS
            | Traits::VMEM
            | Traits::TENSOR
            | Traits::ASYNC
            | Traits::STORE;
        let traits = why
            .mnemonic
            .and_then(Opcode::named)
            .map_or(Traits::NONE, Opcode::traits);
        let mut instruction = Instruction::bare(Opcode::invalid, why.size as u8);
        instruction.traits = traits & counted;
        instruction
            .traits
            .set(Traits::RETURNS, traits.has(Traits::LOAD));
        instruction
    }

    fn bare(opcode: Opcode, size: u8) -> Instruction {
        Instruction {
            opcode,
            second: None,
            size,
            operands: Vec::new(),
            literal: None,
            traits: Traits::NONE,
            uses: Vec::new(),
            filter: 0,
            waits: Counts::NONE,
            passes: 0,
            wait_states: 1,
        }
    }

    fn refresh_filter(&mut self) {
        self.filter = self
            .uses
            .iter()
            .fold(0, |all, it| all | it.registers.filter());
    }

    /// Whether it has any of `traits`.
    #[inline(always)]
    pub fn is(&self, traits: Traits) -> bool {
        self.traits.has(traits)
    }

    #[inline]
    pub fn is_valid(&self) -> bool {
        self.opcode != Opcode::invalid
    }

    #[inline]
    pub fn is_memory(&self) -> bool {
        self.is(Traits::SMEM | Traits::VMEM | Traits::LDS)
    }

    /// In a dual-issue instruction, that of the first half that has one.
    #[inline]
    pub fn operand(&self, role: Role) -> Option<&Operand> {
        self.operands.iter().find(|it| it.role == role)
    }

    /// The value of an operand or a modifier that is a number. A modifier at 0 may be absent.
    #[inline]
    pub fn constant(&self, role: Role) -> Option<i64> {
        self.operand(role)?.constant()
    }

    /// The same, with 0 for one that is absent.
    #[inline]
    pub fn modifier(&self, role: Role) -> i64 {
        self.constant(role).unwrap_or(0)
    }

    /// The uses that have any of `tags`.
    #[inline]
    pub fn uses_with(&self, tags: Tags) -> impl Iterator<Item = &Use> + Clone {
        self.uses.iter().filter(move |it| it.has(tags))
    }

    /// Where a branch goes, in bytes from the end of the instruction.
    #[inline]
    pub fn branch_offset(&self) -> Option<i64> {
        Some(i64::from(self.constant(Role::Label)? as i16) * 4)
    }

    pub fn hwreg(&self) -> Option<Hwreg> {
        self.constant(Role::Hwreg).map(symbolic::hwreg::split)
    }

    /// How many wait states it counts for.
    #[inline]
    pub fn wait_states(&self) -> u8 {
        self.wait_states
    }

    /// For a load of a parameter, how many vector instructions it lets stay unfinished.
    pub fn unfinished_allowed(&self) -> u8 {
        (self.modifier(Role::WaitVdst) | self.modifier(Role::WaitVaVdst)) as u8
    }
}

#[cfg(test)]
mod tests;
