//! AMD GPU targets and instructions. Internal to Wavesmith: no stable API.
//!
//! A statement goes through `parse` (operands), `matcher` (a form), `encode` (bits) and `rules`.
//! All of them are driven by the text in `tables/`, compiled into `tables.rs`'s arrays.

#![forbid(unsafe_code)]

mod advise;
mod cache_policy;
pub mod catalog;
mod constant;
mod decode;
mod effects;
mod encode;
mod example;
mod explain;
mod inspect;
mod inst;
mod matcher;
mod modifier;
mod number;
mod opcode;
mod operand;
mod parse;
mod print;
mod register;
mod rules;
mod source_operand;
mod symbolic;
mod tables;
mod target;
#[cfg(test)]
mod truncation_tests;
mod view;

pub use advise::{advise, nearest_register};
pub use decode::{LengthGuess, Reason, Undecodable};
pub use effects::{Access, Purpose, Traits};
pub use example::examples;
pub use inspect::InputModifiers;
pub use inst::{Fixup, FixupKind, Inst, RegisterCounts};
pub use opcode::Opcode;
pub use register::starts_with_register;
pub use tables::Role;
pub use target::{
    Alternative, Condition, Family, Features, Processor, Setting, Target, TargetError, TargetOption,
};
pub use view::{Argument, ArgumentValue, Half, Literal, RegisterFile};
