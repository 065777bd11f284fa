//! The scalar comparison on which a branch depends.

use std::ops::Range;

use wavesmith_isa::{Instruction, Integer, Opcode, Registers, Relation, Role, Tags, Traits, Value};
use wavesmith_program::Graph;

/// Below this, a constant means the same whether it is signed or not, and has 16 bits or 32.
const PLAIN_CONSTANTS: i64 = 0x8000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Comparison {
    pub test: Test,
    /// A bit for each SGPR that it reads.
    pub registers: u128,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Test {
    /// Its one register holds this number.
    Equals(u32),
    /// Its one register, taken as unsigned, is less than this number.
    Below(u32),
    /// Its one register has any of these bits.
    Bits(u32),
    /// Of two relations that are opposites, always the same one.
    Other(Relation, Integer, [(Role, Value); 2]),
}

pub struct Branch {
    pub step: u32,
    pub comparison: Comparison,
    pub is_taken_if_true: bool,
}

/// A bit for each SGPR that an instruction reads, or writes.
pub fn scalars(instruction: &Instruction, access: Tags) -> u128 {
    instruction
        .uses_with(access)
        .fold(0, |all, it| all | it.registers.scalar_bits())
}

/// An assembler writes the number 0 inline, so a literal of 0 is there for a relocation to replace.
pub fn is_relocated(instruction: &Instruction) -> bool {
    instruction.literal.is_some_and(|it| it.value == 0)
}

pub fn hides_writes(instruction: &Instruction) -> bool {
    instruction.is(Traits::INDEXED) || !instruction.is_valid()
}

impl Test {
    /// What an instruction puts in SCC, and whether it puts the opposite.
    fn of(setter: &Instruction) -> Option<(Test, bool)> {
        let mask = || (setter.constant(Role::Src1)).or(setter.constant(Role::Src0));
        let bit = || Some(Test::Bits(1 << (setter.constant(Role::Src1)? & 31)));
        let (relation, is_opposite) = match (setter.opcode, setter.opcode.relation()) {
            (Opcode::s_and_b32, _) => return Some((Test::Bits(mask()? as u32), false)),
            (Opcode::s_bitcmp0_b32, _) => return Some((bit()?, true)),
            (Opcode::s_bitcmp1_b32, _) => return Some((bit()?, false)),
            (_, Some(Relation::Lg)) => (Relation::Eq, true),
            (_, Some(Relation::Ge)) => (Relation::Lt, true),
            (_, Some(Relation::Le)) => (Relation::Gt, true),
            (_, relation) => (relation?, false),
        };
        let (integer, operands) = (setter.opcode.integer()?, setter.operands.first_chunk()?);
        let number = match operands.map(|it| it.value) {
            [
                Value::Registers(..),
                Value::Constant(it @ 0..PLAIN_CONSTANTS),
            ] => Some(it as u32),
            _ => None,
        };
        let other = Test::Other(relation, integer, operands.map(|it| (it.role, it.value)));
        Some(match (relation, integer, number) {
            (Relation::Eq, Integer::I32 | Integer::U32, Some(it)) => {
                (Test::Equals(it), is_opposite)
            }
            (Relation::Lt, Integer::U32, Some(it)) => (Test::Below(it), is_opposite),
            (Relation::Gt, Integer::U32, Some(it)) => (Test::Below(it + 1), !is_opposite),
            _ => (other, is_opposite),
        })
    }

    /// Its result if its one register holds `value`.
    pub fn result(self, value: u32) -> Option<bool> {
        match self {
            Test::Equals(number) => Some(value == number),
            Test::Below(number) => Some(value < number),
            Test::Bits(mask) => Some(value & mask != 0),
            Test::Other(..) => None,
        }
    }
}

impl Branch {
    /// The branch that ends these steps, if they also hold its comparison and keep its registers.
    pub fn ending(graph: &Graph, mut steps: Range<u32>) -> Option<Branch> {
        let step = steps.next_back()?;
        let is_taken_on_1 = match graph.instruction(step).opcode {
            Opcode::s_cbranch_scc0 => false,
            Opcode::s_cbranch_scc1 => true,
            _ => return None,
        };
        let mut written = 0;
        let setter = steps.rev().find(|&index| {
            let instruction = graph.instruction(index);
            written |= scalars(instruction, Tags::WRITES);
            let sets_scc = instruction
                .uses_with(Tags::WRITES)
                .any(|it| it.registers.first == Registers::SCC || it.has(Tags::HWREG));
            sets_scc || hides_writes(instruction) || graph.step(index).is_opaque_call
        })?;
        let setter = graph.instruction(setter);
        let ((test, is_opposite), registers) = (Test::of(setter)?, scalars(setter, Tags::READS));
        let is_steady = setter.uses_with(Tags::READS).all(|it| it.has(Tags::SGPR))
            && !is_relocated(setter)
            && registers != 0
            && registers & written == 0;
        is_steady.then_some(Branch {
            step,
            comparison: Comparison { test, registers },
            is_taken_if_true: is_taken_on_1 != is_opposite,
        })
    }
}
