//! Compares Wavesmith with LLVM, and measures it against LLVM. `docs/testing.md` is the manual.

#![forbid(unsafe_code)]

mod bench;
mod check;
mod config;
mod diff;
mod dist;
mod encodings;
mod install;
mod kernels;
mod mc;
mod objects;
mod reference;
mod refusals;
mod roundtrip;
mod run;
mod site;
mod spellings;
mod sweep;
mod tools;

use clap::Parser;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Compare verdict, bytes and printed text with llvm-mc on generated statements
    Diff(diff::Options),
    /// Compare kernel descriptors, metadata and notes with llvm-mc on generated sources
    Kernels(kernels::Options),
    /// Record LLVM's bytes for the statements of the encoding tests
    Record(encodings::Options),
    /// Tally what is said about statements that must be refused
    Refusals(refusals::Options),
    /// List the instructions that LLVM has for a GPU and Wavesmith lacks
    Sweep(sweep::Options),
    /// List the names of instructions that LLVM takes for a GPU and Wavesmith does not
    Spellings(spellings::Options),
    /// Compare objects and code objects with LLVM's, on compiled OpenCL kernels
    Objects(objects::Options),
    /// Disassemble real code objects, assemble them again, and compare
    Roundtrip(roundtrip::Options),
    /// Test the checker against the waits and hazards that LLVM guards
    Check(check::Options),
    /// Run compiled OpenCL kernels, and compare the results with the same C on the host
    Run(run::Options),
    /// Install Wavesmith outside the checkout in each way, and assemble an example
    Install(install::Options),
    /// Try the instruction reference's site in headless Chromium
    Site(site::Options),
    /// Build the tuned, static binary in target/dist, with its licence notices
    Dist,
    /// Measure time and memory against LLVM
    Bench(bench::Options),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Diff(options) => diff::run(&options),
        Task::Kernels(options) => kernels::run(&options),
        Task::Record(options) => encodings::record(&options),
        Task::Refusals(options) => refusals::run(&options),
        Task::Sweep(options) => sweep::run(&options),
        Task::Spellings(options) => spellings::run(&options),
        Task::Objects(options) => objects::run(&options),
        Task::Roundtrip(options) => roundtrip::run(&options),
        Task::Check(options) => check::run(&options),
        Task::Run(options) => run::run(&options),
        Task::Install(options) => install::run(&options),
        Task::Site(options) => site::run(&options),
        Task::Dist => dist::run(),
        Task::Bench(options) => bench::run(&options),
    };
    if let Err(error) = &result {
        eprintln!("error: {error:#}");
    }
    ExitCode::from(u8::from(result.is_err()))
}
