//! Kernel metadata: YAML in source, MessagePack in a note.
//!
//! The YAML reader is our own for two reasons. LLVM's dialect has the assembler's comments, its
//! own order of scalar types, and looser rules than the standard. And metadata is most of a small
//! kernel's text, where a general parser alone takes longer than all the rest of assembling.

mod dump;
mod msgpack;
mod print;
mod quoted;
mod scalar;
mod scan;
mod schema;
pub mod v2;
mod value;
mod view;
mod yaml;

pub use dump::dump;
pub use msgpack::{decode, encode};
pub use print::print;
pub(crate) use scalar::leading_unsigned;
pub use value::{Node, Value};
pub use view::{Argument, Kernel, for_each_document, kernels};
pub use yaml::Block;

use wavesmith_text::{Fault, Severity};

use crate::Error;

/// The default limit on lists and maps inside one another.
pub const DEFAULT_DEPTH: usize = 64;

/// The contents of the note for an `.amdgpu_metadata` block, unless `faults` gains an error.
pub fn assemble(block: Block, faults: &mut Vec<Fault>) -> Option<Vec<u8>> {
    let before = faults.len();
    let mut root = block.parse(faults)?;
    schema::verify(&mut root, faults);
    let is_error = |fault: &Fault| fault.severity == Severity::Error;
    (!faults[before..].iter().any(is_error)).then(|| encode(&root))
}

/// YAML that [`assemble`] turns into `note` again. A note that LLVM did not write may have none.
pub fn disassemble(note: &[u8]) -> Result<String, Error> {
    schema::transcribe::yaml(note).map_or_else(|| exact_yaml(&decode(note)?, note), Ok)
}

fn exact_yaml(root: &Node, note: &[u8]) -> Result<String, Error> {
    let yaml = print(root);
    let mut faults = Vec::new();
    if assemble(Block::whole(yaml.as_bytes()), &mut faults).as_deref() == Some(note) {
        return Ok(yaml);
    }
    let cause = faults.first().map_or(
        "its keys, numbers or strings are not stored as an assembler stores them",
        |fault| &fault.message,
    );
    let message = format!("no YAML assembles to this metadata: {cause}");
    Err(Error::new("inexact-metadata", message))
}
