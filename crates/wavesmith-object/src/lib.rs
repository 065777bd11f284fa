//! Code objects, their metadata, and linking. Internal to Wavesmith: no stable API.

pub mod elf;
mod error;
mod model;
mod relocation;

pub use error::Error;
pub use model::{
    Binding, Definition, Group, GroupId, Object, OsAbi, Referent, Relocation, Section, SectionId,
    Symbol, SymbolId, Visibility,
};
pub use relocation::RelocationKind;
