//! The `wavesmith` command. As a library it is internal to Wavesmith, with no stable API.

mod assembler;
mod examples;
mod failure;
mod files;
mod heap;
mod linker;
mod llvm;
mod native;
mod report;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod start;

use std::ffi::{OsStr, OsString};
use std::path::Path;

use wavesmith::pipeline::parallel;
use wavesmith_asm::Level;

pub use crate::llvm::in_memory;
use crate::report::Reporter;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use crate::start::start;

const FAULTY_INPUT: u8 = 1;
const WRONG_USAGE: u8 = 2;

/// Runs the command line, and gives the exit status.
pub fn run() -> u8 {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let program = arguments.first().and_then(|it| Path::new(it).file_name());
    let by_program = program.and_then(OsStr::to_str).and_then(llvm::for_program);
    let subcommand = arguments.get(1).and_then(|it| it.to_str());
    let by_subcommand = subcommand.and_then(llvm::for_subcommand);
    // LLVM's tools have one status for every failure.
    let (run, names, usage_status) = match (by_program, by_subcommand) {
        (Some(run), _) => (run, 1, FAULTY_INPUT),
        (_, Some(run)) => (run, 2, FAULTY_INPUT),
        _ => (native::run as llvm::FrontEnd, 1, WRONG_USAGE),
    };
    arguments.drain(..names.min(arguments.len()));
    let mut reporter = Reporter::default();
    match files::response::expand(arguments).and_then(|all| run(all, &mut reporter)) {
        Ok(true) => 0,
        Ok(false) => FAULTY_INPUT,
        Err(failure) => {
            reporter.show(Level::Error, &failure);
            if failure.wrong_usage {
                usage_status
            } else {
                FAULTY_INPUT
            }
        }
    }
}
