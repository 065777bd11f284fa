//! The output: sections, fixups, descriptors and DWARF. Statements append to an [`Output`], and
//! the [`Backend`] then makes the object of it. This knows nothing of statements or their text.

mod backend;
mod contents;
pub mod descriptors;
pub mod dwarf;
mod finish;
mod fixups;
mod layout;
mod object;
pub mod pending;
pub mod sections;
pub mod source_map;
mod state;

pub use backend::Backend;
pub use state::{Output, size_limit};
