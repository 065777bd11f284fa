//! Assembles and links code for AMD GPUs (GCN, CDNA and RDNA) in memory, with the same source
//! language and the same bytes as LLVM 22.
//!
//! ```
//! let source = "
//!     .globl nothing
//!     .p2align 8
//!     nothing: s_endpgm
//! ";
//! let options = wavesmith::Options::new().target("gfx942".parse()?);
//! let code_object = wavesmith::assemble(source, &options)?.into_bytes();
//! assert!(code_object.starts_with(b"\x7fELF"));
//! # Ok::<(), wavesmith::Error>(())
//! ```
//!
//! Nothing here touches a file or keeps global state, so any number of threads may call it at
//! once. Other files reach a source only through [`Includes`].

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod assemble;
mod check;
mod diagnostic;
mod disassemble;
mod includes;
mod link;
mod options;
mod output;
mod target;

pub use assemble::{assemble, assemble_with};
pub use check::{check, check_with};
pub use diagnostic::{Diagnostic, Fix, Location, Note, Severity};
pub use disassemble::disassemble;
pub use includes::{Included, Includes};
pub use link::{BuildId, LinkOptions, link};
pub use options::{Limit, Options};
pub use output::{Error, Output};
pub use target::Target;
