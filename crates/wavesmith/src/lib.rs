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
//! | [`assemble_many`] | many sources | one such object for each, on several threads |
//! | [`link`] | relocatable objects | a code object |
//! | [`disassemble`] | a code object | source that assembles back |
//! | [`check`] | source or a code object | missing waits, hazards and wrong descriptors |
//! | [`fix`] | source | the source with the waits and nops that it lacks |
//! | [`run`] | source or a code object, and arguments | the kernel's results, or its races and bad addresses |
//! | [`bundle`] | code objects | an offload bundle |
//! | [`extract`] | a bundle or a host library | its code objects |
//! | [`info`] | a code object, a bundle or a host library | its [`Kernel`]s |
//! | [`decode`] | machine code | [`Instruction`]s |
//!
//! Nothing here touches a file or keeps global state, so any number of threads may call it at
//! once. Other files reach a source only through [`Includes`].

#![forbid(unsafe_code)]
#![deny(missing_docs)]

mod assemble;
mod bundle;
mod check;
mod decode;
mod diagnostic;
mod disassemble;
mod fix;
mod includes;
mod info;
mod link;
mod operand;
mod options;
mod output;
#[doc(hidden)]
pub mod pipeline;
mod run;
mod target;
mod wording;

pub use assemble::{assemble, assemble_many, assemble_many_with, assemble_with};
pub use bundle::{BundleEntry, bundle, bundle_compressed, extract};
pub use check::{check, check_with};
pub use decode::{Instruction, Instructions, Undecodable, decode};
pub use diagnostic::{Diagnostic, Fix, Location, Note, Severity};
pub use disassemble::{disassemble, disassemble_editable};
pub use fix::{Fixed, fix, fix_with};
pub use includes::{Included, Includes};
pub use info::{Argument, CodeObject, Kernel, info};
pub use link::{BuildId, LinkOptions, link};
pub use operand::{Half, Operand, OperandValue, RegisterFile, Registers};
pub use options::{Limit, Options};
pub use output::{Error, Output};
pub use run::{Executed, Launch, Run, run, run_with};
pub use target::Target;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/libraries.md")]
struct Manual;
