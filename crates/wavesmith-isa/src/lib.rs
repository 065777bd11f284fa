//! AMD GPU targets and instructions. Internal to Wavesmith: no stable API.
//!
//! A statement goes through `parse` (operands), `matcher` (a form), `encode` (bits) and `rules`.
//! All of them are driven by the text in `tables/`, compiled into `tables.rs`'s arrays. The
//! analyses see none of that: they take an [`Instruction`], with its operands and effects.

#![forbid(unsafe_code)]

mod advise;
mod cache_policy;
pub mod catalog;
mod common_operand;
mod constant;
mod counters;
mod decode;
mod effects;
mod encode;
mod example;
mod explain;
mod field;
mod hardware;
pub mod hazards;
mod inst;
mod instruction;
mod listing;
mod matcher;
mod modifier;
mod number;
mod opcode;
mod operand;
mod parse;
mod pattern;
mod print;
mod register;
mod rules;
mod source_operand;
mod symbolic;
mod tables;
mod target;
#[cfg(test)]
mod truncation_tests;
mod unused_bits;

pub use advise::{advise, nearest_register};
pub use cache_policy::SCALE_OFFSET;
pub use counters::{Counter, Counts, Event, Guarded, Modes, Queue};
pub use decode::{LengthGuess, Reason, Undecodable};
pub use effects::{Integer, Operation, Relation, Tags, Traits, Width};
pub use example::examples;
pub use hardware::Hardware;
pub use inst::{Fixup, FixupKind, Inst, RegisterCounts};
pub use instruction::{
    Half, Hwreg, Instruction, Literal, Operand, RegisterFile, Registers, Use, Value, mode_with_msb,
    msb_of_mode,
};
pub use listing::{S_CODE_END_WORD, S_NOP_WORD, branch_offset_in};
pub use opcode::Opcode;
pub use pattern::Pattern;
pub use register::starts_with_register;
pub use symbolic::format::unify as unify_buffer_format;
pub use tables::Role;
pub use target::{
    Alternative, Condition, Family, Features, Processor, Setting, Target, TargetError, TargetOption,
};
