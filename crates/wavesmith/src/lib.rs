//! Assembles, links, disassembles and checks code for AMD GPUs (GCN, CDNA and RDNA) in memory, with
//! the same source language and the same bytes as LLVM 22.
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
//! | function | from | to |
//! | --- | --- | --- |
//! | [`assemble`] | source | a code object, or a relocatable object |
//! | [`link`] | relocatable objects | a code object |
//! | [`disassemble`] | a code object | source that assembles back |
//! | [`check`] | source or a code object | missing waits, hazards and wrong descriptors |
//! | [`info`] | a code object, a bundle or a host library | its [`Kernel`]s |
//! | [`decode`] | machine code | [`Instruction`]s |
//!
//! Nothing here touches a file or keeps global state, so any number of threads may call it at
//! once. Other files reach a source only through [`Includes`].

#![forbid(unsafe_code)]
#![deny(missing_docs)]

mod assemble;
mod check;
mod decode;
mod diagnostic;
mod disassemble;
mod files;
mod includes;
mod info;
mod link;
mod operand;
mod options;
mod output;
mod target;

pub use assemble::{assemble, assemble_with};
pub use check::{check, check_with};
pub use decode::{Instruction, Instructions, Undecodable, decode};
pub use diagnostic::{Diagnostic, Fix, Location, Note, Severity};
pub use disassemble::disassemble;
pub use includes::{Included, Includes};
pub use info::{Argument, CodeObject, Kernel, info};
pub use link::{BuildId, LinkOptions, link};
pub use operand::{Half, Operand, OperandValue, RegisterFile, Registers};
pub use options::{Limit, Options};
pub use output::{Error, Output};
pub use target::Target;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/libraries.md")]
struct Manual;
