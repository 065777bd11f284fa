//! Front ends that take the command lines of LLVM's tools.

mod bundle_id;
mod bundler;
mod clang;
mod clang_flags;
mod disassembly;
mod flags;
pub mod in_memory;
mod lld;
mod mc;
mod mc_disassemble;
mod objcopy;
mod objdump;
mod readelf;
mod settings;

use std::ffi::OsString;

use crate::failure::Outcome;
use crate::files;
use crate::report::Reporter;

/// The release whose results these front ends give.
const LLVM_VERSION: &str = "22.1.8";

pub type FrontEnd = fn(Vec<OsString>, &mut Reporter) -> Outcome;

/// Each front end's subcommand, and the names of the programs that it stands in for.
const FRONT_ENDS: &[(&str, &[&str], FrontEnd)] = &[
    ("mc", &["llvm-mc"], mc::run),
    (
        "clang",
        &["clang", "clang++", "amdclang", "amdclang++"],
        clang::run,
    ),
    ("lld", &["ld.lld", "lld", "amdlld"], lld::run),
    ("objdump", &["llvm-objdump"], objdump::run),
    ("bundler", &["clang-offload-bundler"], bundler::run),
    ("objcopy", &["llvm-objcopy"], objcopy::run),
    ("readelf", &["llvm-readelf"], readelf::run),
];

pub fn for_subcommand(name: &str) -> Option<FrontEnd> {
    let found = FRONT_ENDS.iter().find(|(known, ..)| *known == name);
    found.map(|&(.., run)| run)
}

/// Also knows `clang-22` and `clang.exe`.
pub fn for_program(name: &str) -> Option<FrontEnd> {
    let name = name.strip_suffix(".exe").unwrap_or(name);
    let name = name.trim_end_matches(|it: char| it.is_ascii_digit() || "-.".contains(it));
    let found = FRONT_ENDS
        .iter()
        .find(|(_, names, _)| names.contains(&name));
    found.map(|&(.., run)| run)
}

/// Build scripts take the first number after "version" for LLVM's.
fn print_version(tool: &str, rest: &str) -> Outcome {
    let ours = env!("CARGO_PKG_VERSION");
    files::print(&format!(
        "Wavesmith {ours}, compatible with {tool} version {LLVM_VERSION}\n{rest}"
    ))?;
    Ok(true)
}

fn print_help<Meaning>(usage: &str, program: &str, table: &[flags::Row<Meaning>]) -> Outcome {
    let mut text = format!(
        "Usage: wavesmith {usage}\n\nTakes these flags of {program}, with the same meanings:\n"
    );
    for (spellings, _) in table {
        text += &format!("  {}\n", flags::describe(spellings));
    }
    let name = usage.split(' ').next().unwrap_or_default();
    files::print(&format!("{text}\n{}\n", crate::native::examples_of(name)))?;
    Ok(true)
}
