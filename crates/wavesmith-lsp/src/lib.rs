//! The language server. Internal to Wavesmith: no stable API.
//!
//! Faults, bytes and values come from running the assembler and the checker on the whole source
//! (`unit`). Where names stand comes from a light scan of each file (`scan`), which also sees
//! the macros that are never called and the branches that are not taken.

#![forbid(unsafe_code)]

mod complete;
mod diagnostics;
mod fixes;
mod hover;
mod inlay_hints;
mod json;
mod navigate;
mod outline;
mod rename;
mod scan;
mod scope;
mod semantic_tokens;
mod server;
mod settings;
mod store;
mod text;
mod transport;
mod unit;
mod uri;
mod workspace;

pub use server::serve;
