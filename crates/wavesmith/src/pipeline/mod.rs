//! **Not part of the stable API.** This module is public only for the `wavesmith` command, and may
//! change in any release.
//!
//! Each job is written here once, in the types of the inner crates. The crate's public functions
//! call it and convert the results. The command calls it directly, which lets it stream an output,
//! borrow from a mapped file, and render all the detail of a diagnostic.

#![allow(missing_docs)]

pub mod array;
mod assembler;
mod binary;
mod disassemble;
mod link_errors;
mod linker;
mod names;
pub mod parallel;
mod raw;
mod run;
mod study;
mod watch;

pub use assembler::{Assembler, Checked, Source, batch};
pub use binary::{Binary, Found, Observer, bundle, is_binary};
pub use linker::{Linker, Loaded};
pub use names::unknown_names;
pub use raw::raw_code;
pub use run::{Executed, Instability, Job, Ran, RunFinding, Runnable, Spot};
pub use study::Code;
pub use watch::{Looking, Probe, Seen};
pub use wavesmith_check::Options as Checks;

use std::fmt::Display;

use wavesmith_object::Error;

/// Says which file an error is in.
fn in_file(file: impl Display, mut error: Error) -> Error {
    error.message = format!("`{file}`: {}", error.message);
    error
}

/// For a library in another language that calls these jobs, and shows the public types.
pub fn public_error(error: wavesmith_object::Error) -> crate::Error {
    crate::Error::of_object(error)
}

pub fn inner_target(target: crate::Target) -> wavesmith_isa::Target {
    target.0
}
