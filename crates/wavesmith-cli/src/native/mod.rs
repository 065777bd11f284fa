//! Wavesmith's own command line.

mod assemble;
mod assemble_flags;
mod bundle;
mod check;
mod code_objects;
mod dis;
mod extract;
mod info;
mod isa;
pub mod limits;
mod link;
mod listing;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use self::limits::size;
use crate::failure::{Failure, Outcome};
use crate::report::Reporter;

const EXAMPLES: &str = "\
Examples:
  wavesmith as kernel.s -o kernel.co          a code object that ROCm loads
  wavesmith as -c --target gfx942 kernel.s    a relocatable object, kernel.o
  wavesmith as @kernels.txt --out-dir build   many kernels, on all cores
  wavesmith link a.o b.o -o library.co
  wavesmith dis kernel.co -o kernel.s         source to edit and assemble again";

/// The assembler for AMD GPUs
#[derive(Parser)]
#[command(name = "wavesmith", version, after_help = EXAMPLES)]
enum Command {
    /// Assemble source into loadable code objects
    #[command(after_help = EXAMPLES, args_override_self = true)]
    As(Box<assemble_flags::Flags>),
    /// Link relocatable objects into one code object
    #[command(args_override_self = true)]
    Link(link::Flags),
    /// Disassemble a code object into source that assembles back
    #[command(args_override_self = true)]
    Dis(dis::Flags),
    /// Find missing waits, hazards and wrong descriptors
    #[command(after_help = check::EXAMPLES, args_override_self = true)]
    Check(check::Flags),
    /// List kernels, their resources and their occupancy
    #[command(args_override_self = true)]
    Info(info::Flags),
    /// Unpack the code objects of a bundle, or of a host program or library
    #[command(args_override_self = true)]
    Extract(extract::Flags),
    /// Pack code objects for several GPUs into an offload bundle
    #[command(args_override_self = true)]
    Bundle(bundle::Flags),
    /// Look up an instruction, an operand class, a modifier or a feature
    #[command(after_help = isa::EXAMPLES, args_override_self = true)]
    Isa(isa::Flags),
    #[command(flatten)]
    FrontEnd(FrontEnd),
}

/// Listed for `--help`. They read their own flags, so `main` runs them first.
#[derive(Subcommand)]
enum FrontEnd {
    /// Stand in for llvm-mc
    Mc,
    /// Stand in for the clang driver, on .s and .o files
    Clang,
    /// Stand in for ld.lld
    Lld,
    /// Stand in for llvm-objdump -d
    Objdump,
}

pub fn run(arguments: Vec<OsString>, reporter: &mut Reporter) -> Outcome {
    // Every compiler spells these with one dash, which clap cannot.
    let respell = |word: OsString| match word.to_str() {
        Some("-MD") => "--depfiles".into(),
        Some("-MF") => "--depfile".into(),
        _ => word,
    };
    let words = ["wavesmith".into()].into_iter().chain(arguments);
    match Command::parse_from(words.map(respell)) {
        Command::As(flags) => assemble::run(*flags, reporter),
        Command::Link(flags) => link::run(flags, reporter),
        Command::Dis(flags) => dis::run(flags, reporter),
        Command::Check(flags) => check::run(flags, reporter),
        Command::Info(flags) => info::run(flags, reporter),
        Command::Extract(flags) => extract::run(flags, reporter),
        Command::Bundle(flags) => bundle::run(flags, reporter),
        Command::Isa(flags) => isa::run(flags, reporter),
        Command::FrontEnd(_) => Err(Failure::usage(
            "this command's name cannot come from an `@file`",
        )),
    }
}
