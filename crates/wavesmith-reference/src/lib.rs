//! The instruction reference, read from the tables. Internal to Wavesmith: no stable API.
//!
//! `form` answers for one target. A `Scope` is the targets that a question is about; its methods
//! give `Answer`s, in which targets that agree are merged. `text`, `json` and `site` render them,
//! and `brief` has the few paragraphs that an editor shows.

#![forbid(unsafe_code)]

mod brief;
mod diagram;
mod difference;
mod explain;
mod form;
pub mod glossary;
mod instruction;
mod json;
mod lookup;
mod matrix;
mod meaning;
mod prose;
mod requirements;
mod scope;
mod site;
mod subject;
mod survey;
mod term;
#[cfg(test)]
mod tests;
mod text;
mod topic;

pub use brief::{describe_instruction, describe_term};
pub use explain::hex_bytes;
pub use form::{Form, alias_of, forms, mnemonics, modifiers};
pub use scope::Scope;
pub use site::site;
pub use wavesmith_isa::catalog::{Field, FieldKind, Modifier, Operand, Use};

pub enum Answer {
    Instruction(instruction::Instruction),
    Listing(Vec<instruction::Heading>),
    Topic(topic::Topic),
    Uses(topic::Uses),
    Difference(difference::Difference),
    Explanation(explain::Explanation),
}

/// Why a question has no answer.
#[derive(Debug)]
pub struct LookupError {
    /// The stable name of this kind of fault.
    pub name: &'static str,
    pub message: String,
    pub help: Option<String>,
}
