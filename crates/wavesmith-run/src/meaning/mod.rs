//! The table of meanings as code, and the functions that its rows call.

mod division;
mod exact;
mod float;
pub mod format;
mod int;
mod mode;

pub use int::{Int, masked_distance, next_random};
pub use mode::Mode;
pub use rows::meaning;

use wavesmith_isa::Role;

use crate::ops::{control, lanes, matrix, memory, wide};
use crate::wave::Lanes;

#[allow(unused, clippy::all, reason = "every row gets the same frame")]
#[deny(unreachable_patterns, reason = "a mnemonic must have only one row")]
mod rows {
    use wavesmith_isa::{Opcode, Role};

    use super::{Formula, Inputs, LaneLoop, Meaning, Mode, Outputs, Shape, Type, Values};
    use super::{division::*, exact::*, float::*, format::*, int::*};
    use crate::cpu::{Row, accelerated_loop};
    use crate::ops::matrix::{Element, Product};

    include!(concat!(env!("OUT_DIR"), "/rows.rs"));
}

pub enum Meaning {
    /// With its index for [`Formula::at`].
    Formula(u16, Shape),
    Memory(memory::Transfer),
    Lanes(lanes::Move),
    Matrix(matrix::Product),
    Wide(wide::Function),
    Control(control::Action),
}

/// How an instruction's operands reach its formula.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    SaveExec,
    WriteExec,
    Vector,
    Packed,
    Atomic,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Absent,
    Bit,
    U8,
    I8,
    U16,
    I16,
    U24,
    I24,
    U32,
    I32,
    U64,
    I64,
    F16,
    Bf16,
    F32,
    F64,
    H2,
}

impl Type {
    /// How much of a register it takes.
    pub fn bits(self) -> u32 {
        match self {
            Type::U8 | Type::I8 => 8,
            Type::U16 | Type::I16 | Type::F16 | Type::Bf16 => 16,
            Type::U64 | Type::I64 | Type::F64 => 64,
            _ => 32,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::Bf16 | Type::F32 | Type::F64)
    }
}

/// A row that computes a value. The table's legend explains the options.
#[derive(Clone, Copy)]
pub struct Formula {
    function: u16,
    pub result: Type,
    pub sources: [Type; 3],
    pub modifier: Role,
    pub mix: Type,
    pub takes_bit: bool,
    pub gives_bit: bool,
    pub rounds: bool,
    pub nearest: bool,
    pub saturates: bool,
    pub keeps: bool,
    pub high: bool,
    pub unclamped: bool,
}

/// What a formula takes in one lane.
#[derive(Clone, Copy, Default)]
pub struct Values {
    pub sources: [u64; 3],
    pub k: bool,
    pub m: u32,
    pub lane: u32,
    pub clamps: bool,
}

/// What a formula takes in every lane.
pub struct Inputs<'a> {
    /// The low and the high register of each.
    pub sources: [[&'a Lanes; 2]; 3],
    pub k: &'a Lanes,
    pub m: u32,
    pub mode: &'a Mode,
    pub is_wave64: bool,
}

impl Inputs<'_> {
    #[inline(always)]
    pub fn lanes(&self) -> usize {
        32 + 32 * usize::from(self.is_wave64)
    }
}

#[derive(Default)]
pub struct Outputs {
    pub result: [Lanes; 2],
    /// All ones or all zeros in each lane.
    pub flags: Lanes,
}

/// Computes a formula in every lane. It rounds to nearest, and does not saturate.
pub type LaneLoop = fn(&Inputs, &mut Outputs);

impl Formula {
    pub fn at(index: u16) -> Formula {
        rows::FORMULAS[usize::from(index)]
    }

    /// The result and the flag. A vector row has this only if it rounds or saturates.
    #[inline(always)]
    pub fn one(&self, values: &Values, mode: &Mode) -> (u64, bool) {
        rows::one(self.function, values, mode)
    }

    pub fn lane_loop(&self) -> LaneLoop {
        rows::lane_loop(self.function)
    }
}
