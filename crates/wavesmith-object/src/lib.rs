//! Code objects, their metadata, and linking. Internal to Wavesmith: no stable API.

#![forbid(unsafe_code)]

pub mod archive;
pub mod bundle;
mod bytes;
mod compression;
pub mod descriptor;
pub mod elf;
mod error;
mod format;
pub mod link;
pub mod metadata;
mod model;
pub mod note;
pub mod occupancy;
pub mod pal;
mod relocation;
pub mod resources;

pub use compression::DEFAULT_MAX_DECOMPRESSED;
pub use error::Error;
pub use format::Format;
pub use model::{
    Binding, Definition, Group, GroupId, Object, OsAbi, Referent, Relocation, Section, SectionId,
    Symbol, SymbolId, Visibility,
};
pub use relocation::RelocationKind;
