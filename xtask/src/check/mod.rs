//! The checker against LLVM: what LLVM makes must be clean, and must not be once a guard is gone.

mod compiled;
mod mutants;
mod pairs;
mod speed;

use crate::config::Config;
use crate::tools::work_folder;
use anyhow::{Context, Result};
use regex_lite::Regex;
use std::hash::{DefaultHasher, Hash, Hasher};
use wavesmith_asm::NoIncludes;
use wavesmith_check::Finding;

/// One GPU for each distinct set of hazard rules.
const CONFIGS: [&str; 15] = [
    "gfx803",
    "gfx900",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1010",
    "gfx1010,+wavefrontsize64",
    "gfx1030",
    "gfx1100",
    "gfx1100,+wavefrontsize64",
    "gfx1151",
    "gfx1201",
    "gfx1201,+wavefrontsize64",
    "gfx1250",
];

/// These have rules too, but the deletion benchmark is for gfx8 and later.
const OLDER: [&str; 2] = ["gfx600", "gfx700"];
/// The flag of llc that leaves the order of arithmetic and memory instructions to software.
const EXPERT: &str = "-amdgpu-expert-scheduling-mode";

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    part: Part,
    /// A pattern for the GPUs to test
    #[arg(
        long,
        global = true,
        default_value = "",
        hide_default_value = true,
        value_name = "REGEX"
    )]
    targets: Regex,
}

#[derive(clap::Subcommand)]
enum Part {
    /// Compiled kernels: clean as they are, reported with a guard less, clean again after --fix
    Compiled(compiled::Options),
    /// The guards that llc puts between pairs of instructions, against the rules
    Pairs(pairs::Options),
    /// Instructions a second on compiled code, and growth with the size of a kernel
    Speed,
}

pub fn run(options: &Options) -> Result<()> {
    let has_older = matches!(options.part, Part::Pairs(_));
    let configs = OLDER.iter().filter(|_| has_older).chain(&CONFIGS);
    let configs = configs.filter(|it| options.targets.is_match(it));
    let configs = Vec::from_iter(configs.map(|&it| Config(it.into())));
    match &options.part {
        Part::Compiled(options) => compiled::run(&configs, options),
        Part::Pairs(options) => pairs::run(&configs, options),
        Part::Speed => speed::run(&configs),
    }
}

fn has_expert_mode(config: &Config) -> bool {
    config.gpu().starts_with("gfx12")
}

/// Runs `make`, unless its result for the same `input` is on disk from an earlier run.
fn cached(label: &str, input: impl Hash, make: impl FnOnce() -> Result<String>) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    let path = work_folder("check")?.join(format!("{label}-{:08x}.s", hasher.finish() as u32));
    if let Ok(text) = std::fs::read_to_string(&path) {
        return Ok(text);
    }
    let text = make()?;
    std::fs::write(path, &text)?;
    Ok(text)
}

fn assembler_options(config: &Config) -> Result<wavesmith_asm::Options> {
    Ok(wavesmith_asm::Options {
        target: Some(config.target()?),
        ..Default::default()
    })
}

fn assemble(
    text: &str,
    options: &wavesmith_asm::Options,
) -> Result<wavesmith_object::Object<'static>> {
    let assembled = wavesmith_asm::assemble("", text.as_bytes(), options, &mut NoIncludes);
    let fault =
        |it: &wavesmith_asm::Diagnostic| format!("{}: {}", it.position.source_line, it.message);
    assembled
        .object
        .with_context(|| Vec::from_iter(assembled.diagnostics.iter().take(3).map(fault)).join("\n"))
}

/// LLVM is the reference here, so what it guards counts.
fn strictly() -> wavesmith_check::Options {
    wavesmith_check::Options {
        strict: true,
        ..Default::default()
    }
}

fn faults(text: &str, options: &wavesmith_asm::Options) -> Result<Vec<Finding>> {
    let mut findings = wavesmith_check::check(&assemble(text, options)?, &strictly()).findings;
    findings.retain(Finding::is_fault);
    Ok(findings)
}

fn describe(finding: &Finding) -> String {
    let cause = finding
        .cause
        .as_ref()
        .and_then(|it| it.place.instruction.as_deref())
        .unwrap_or_default();
    let second = finding.place.instruction.as_deref().unwrap_or_default();
    format!(
        "[{}] {}: {cause} -> {second}; {}",
        finding.name,
        finding.routine,
        finding.help.as_deref().unwrap_or(&finding.message)
    )
}
