//! Wavesmith's own command line.

mod assemble;
mod assemble_flags;
mod binary;
mod bundle;
mod check;
mod completions;
mod diff;
mod dis;
mod either;
mod extract;
mod info;
mod isa;
pub mod limits;
mod link;
mod listing;
mod lsp;
mod man;
mod run;
mod run_flags;
mod stats;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::limits::size;
use crate::examples;
use crate::failure::{Failure, Outcome};
use crate::report::Reporter;

/// The assembler for AMD GPUs
#[derive(Parser)]
#[command(name = "wavesmith", version, after_help = examples::ALL)]
enum Command {
    /// Assemble source into loadable code objects
    #[command(after_help = examples::AS, args_override_self = true)]
    As(Box<assemble_flags::Flags>),
    /// Link relocatable objects into one code object
    #[command(after_help = examples::LINK, args_override_self = true)]
    Link(link::Flags),
    /// Disassemble a code object into source that assembles back
    #[command(after_help = examples::DIS, args_override_self = true)]
    Dis(dis::Flags),
    /// Find missing waits, hazards and wrong descriptors
    #[command(after_help = check::EXAMPLES, args_override_self = true)]
    Check(check::Flags),
    /// Run a kernel on the CPU, and find races and bad addresses
    #[command(after_help = run::EXAMPLES, args_override_self = true)]
    Run(Box<run_flags::Flags>),
    /// Show a kernel's loops, its instruction mix, and its live and free registers
    #[command(after_help = stats::EXAMPLES, args_override_self = true)]
    Stats(stats::Flags),
    /// Compare two kernels by instruction, descriptor field and metadata
    #[command(after_help = diff::EXAMPLES, args_override_self = true)]
    Diff(diff::Flags),
    /// List kernels, their resources and their occupancy
    #[command(after_help = examples::INFO, args_override_self = true)]
    Info(info::Flags),
    /// Unpack the code objects of a bundle, or of a host program or library
    #[command(after_help = examples::EXTRACT, args_override_self = true)]
    Extract(extract::Flags),
    /// Pack code objects for several GPUs into an offload bundle
    #[command(after_help = examples::BUNDLE, args_override_self = true)]
    Bundle(bundle::Flags),
    /// Look up an instruction, an operand class, a modifier or a feature
    #[command(after_help = isa::EXAMPLES, args_override_self = true)]
    Isa(isa::Flags),
    /// Serve an editor: the language server, on standard input and output
    #[command(after_help = examples::LSP)]
    Lsp(lsp::Flags),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::Flags),
    /// Print the man page
    #[command(after_help = examples::MAN)]
    Man,
    #[command(flatten)]
    FrontEnd(FrontEnd),
}

/// Listed for `--help`. They read their own flags, so `main` runs them first.
#[derive(Subcommand)]
enum FrontEnd {
    /// Stand in for llvm-mc
    #[command(after_help = examples::MC)]
    Mc(Foreign),
    /// Stand in for the clang driver, on .s and .o files
    #[command(after_help = examples::CLANG)]
    Clang(Foreign),
    /// Stand in for ld.lld
    #[command(after_help = examples::LLD)]
    Lld(Foreign),
    /// Stand in for llvm-objdump
    #[command(after_help = examples::OBJDUMP)]
    Objdump(Foreign),
    /// Stand in for clang-offload-bundler
    #[command(after_help = examples::BUNDLER)]
    Bundler(Foreign),
    /// Stand in for llvm-objcopy, to take bytes out of a file
    #[command(after_help = examples::OBJCOPY)]
    Objcopy(Foreign),
    /// Stand in for llvm-readelf --notes
    #[command(after_help = examples::READELF)]
    Readelf(Foreign),
}

#[derive(clap::Args)]
struct Foreign {
    /// That program's flags and files; --help lists the flags
    #[arg(value_name = "ARGUMENT", allow_hyphen_values = true)]
    arguments: Vec<PathBuf>,
}

/// The examples of one command, for a stand-in's own `--help`.
pub fn examples_of(name: &str) -> String {
    let command = Command::command();
    let examples = command
        .find_subcommand(name)
        .and_then(|it| it.get_after_help());
    examples.unwrap_or_default().to_string()
}

/// Parses a valid `as` command without building the parsers of the other commands, which would slow
/// its start. It gives `None` for help and for errors, which the full parser then handles.
fn plain_as(words: &[OsString]) -> Option<Command> {
    words.first().filter(|&it| it == "as")?;
    let parser = assemble_flags::Flags::augment_args(clap::Command::new("as"));
    let matches = parser.args_override_self(true).try_get_matches_from(words);
    let flags = FromArgMatches::from_arg_matches_mut(&mut matches.ok()?);
    flags.ok().map(Command::As)
}

pub fn run(arguments: Vec<OsString>, reporter: &mut Reporter) -> Outcome {
    // Every compiler spells these with one dash, which clap cannot.
    let respell = |word: OsString| match word.to_str() {
        Some("-MD") => "--depfiles".into(),
        Some("-MF") => "--depfile".into(),
        _ => word,
    };
    let words = ["wavesmith".into()].into_iter().chain(arguments);
    let words: Vec<OsString> = words.map(respell).collect();
    if crate::report::asks_for_json(&words) {
        crate::files::truncation::report_as_json();
    }
    let command = match plain_as(&words[1..]) {
        Some(command) => command,
        None => Command::try_parse_from(&words).map_err(|error| reporter.refuse(&error, &words))?,
    };
    match command {
        Command::As(flags) => assemble::run(*flags, reporter),
        Command::Link(flags) => link::run(flags, reporter),
        Command::Dis(flags) => dis::run(flags, reporter),
        Command::Check(flags) => check::run(flags, reporter),
        Command::Run(flags) => run::run(*flags, reporter),
        Command::Stats(flags) => stats::run(flags, reporter),
        Command::Diff(flags) => diff::run(flags, reporter),
        Command::Info(flags) => info::run(flags, reporter),
        Command::Extract(flags) => extract::run(flags, reporter),
        Command::Bundle(flags) => bundle::run(flags, reporter),
        Command::Isa(flags) => isa::run(flags, reporter),
        Command::Lsp(_) => lsp::run(),
        Command::Completions(flags) => completions::run(flags, Command::command()),
        Command::Man => man::run(Command::command()),
        Command::FrontEnd(_) => Err(Failure::usage(
            "this command's name cannot come from an `@file`",
        )),
    }
}
