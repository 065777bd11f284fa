//! Runs a kernel on the CPU. Internal to Wavesmith: no stable API.
//!
//! [`run`] loads the object (`image`), lays out the arguments (`arguments`), and hands workgroups to
//! threads (`dispatch`). A `group` gives each `wave` its turn. `code` decodes an instruction once, into
//! one of the `ops`, by its `meaning`. `sanitize` watches what is in flight and who touches LDS.
//! `watch` shows one wave's registers, and `banks` counts conflicts in LDS.

#![deny(unsafe_code)]

mod arguments;
mod banks;
mod code;
mod cpu;
mod dispatch;
mod finding;
mod group;
mod image;
mod kernel;
mod launch;
mod meaning;
mod memory;
mod ops;
mod sanitize;
mod watch;
mod wave;

pub use arguments::Argument;
pub use dispatch::{Outcome, run, run_watching};
pub use finding::{Earlier, Finding};
pub use kernel::target_of;
pub use launch::{Launch, Variation};
pub use meaning::format;
pub use watch::{Named, Reading, Sight, Watch};

/// Whether the table of meanings has a row for it.
pub fn has_meaning(opcode: wavesmith_isa::Opcode) -> bool {
    meaning::meaning(opcode).is_some()
}
