//! Compiles the tables of `wavesmith-isa` into static data. Internal to Wavesmith: no stable API.

mod names;
mod table;
mod targets;

use std::path::Path;
pub use table::Error;
use table::{Result, Table};
use targets::Targets;

/// The Rust files, by name, for the tables in `folder`.
pub fn compile(folder: &Path) -> Result<Vec<(&'static str, String)>> {
    let targets = Targets::parse(&Table::read(folder, "targets.txt")?)?;
    let names = names::compile(&Table::read(folder, "names.txt")?, &targets)?;
    Ok(vec![("targets.rs", targets.emit()), ("names.rs", names)])
}
