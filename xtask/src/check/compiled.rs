//! The checker on what compilers make.

use super::mutants::{
    Routine, code, guards_no_write, is_guard, mnemonic, other_purpose, routines, weaker,
};
use super::{EXPERT, assembler_options, cached, describe, has_expert_mode};
use crate::config::Config;
use crate::objects::{compile, standalone_kernels};
use crate::tools::{files_in, in_project, stem, work_folder};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;
use wavesmith_check::source::Source;
use wavesmith_check::{Basis, Finding};

const LEAST_PERCENT: f64 = 95.0;
/// A guard that LLVM adds without need, so the checker is right to say nothing when it is gone.
/// It is left out of the score that must be met.
const SPILL_NOP: &str = "s_nop in an SGPR spill";
/// These kernels must be clean, and curable. They are not scored, since their waits order memory
/// in ways that the lines round a wait do not show.
const ORDERING: &str = "xtask/src/check/kernels/memory";

#[derive(clap::Args)]
pub struct Options {
    /// Take the .s files in this folder, such as Triton's, in place of clang's output
    #[arg(long, value_name = "DIR")]
    sources: Option<PathBuf>,
    /// Compile for gfx12's expert scheduling mode, and for no other GPU; the score is only shown
    #[arg(long, conflicts_with = "sources")]
    expert: bool,
    /// The most guards of one file to weaken, chosen at random
    #[arg(long, default_value_t = 30, value_name = "N")]
    sample: usize,
}

pub struct Unit {
    pub label: String,
    pub text: String,
    pub options: wavesmith_asm::Options,
    is_scored: bool,
}

#[derive(Default)]
struct Score {
    /// For each kind of guard, the mutants that were reported and all of them.
    kinds: BTreeMap<String, [usize; 2]>,
    set_aside: usize,
    misses: Vec<String>,
    failures: Vec<String>,
}

pub fn units(config: &Config, is_expert: bool) -> Result<Vec<Unit>> {
    let mut kernels = standalone_kernels()?;
    kernels.extend(files_in(&in_project("xtask/src/check/kernels"), "cl")?);
    kernels.extend(files_in(&in_project(ORDERING), "cl")?);
    let wave = if config.0.contains("wavefrontsize64") {
        " -mwavefrontsize64 -DWAVE64"
    } else {
        ""
    };
    let (mode, flag) = match is_expert {
        true => ("-expert", format!(" -DEXPERT -mllvm {EXPERT}")),
        false => ("", String::new()),
    };
    let builds = Vec::from_iter(
        kernels
            .iter()
            .flat_map(|kernel| ["-O0", "-O2"].map(move |level| (kernel, level))),
    );
    let unit = |(kernel, level): (&PathBuf, _)| {
        let label = format!("{}-{}{level}{mode}", stem(kernel), config.0);
        let text = cached(&label, std::fs::read(kernel)?, || {
            compile(kernel, config.gpu(), &format!("{level}{wave}{flag}"))
        })?;
        Ok(Unit {
            label,
            text,
            options: assembler_options(config)?,
            is_scored: !kernel.starts_with(in_project(ORDERING)),
        })
    };
    builds.into_par_iter().map(unit).collect()
}

fn given_units(folder: &std::path::Path) -> Result<Vec<Unit>> {
    let unit = |path: PathBuf| {
        let text = std::fs::read_to_string(&path)?;
        Ok(Unit {
            label: stem(&path),
            text,
            options: Default::default(),
            is_scored: true,
        })
    };
    files_in(folder, "s")?.into_iter().map(unit).collect()
}

pub fn run(configs: &[Config], options: &Options) -> Result<()> {
    let units = match &options.sources {
        Some(folder) => given_units(folder)?,
        None => configs
            .iter()
            .filter(|it| !options.expert || has_expert_mode(it))
            .map(|it| units(it, options.expert))
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect(),
    };
    let scores = units
        .par_iter()
        .with_max_len(1)
        .map(|unit| score(unit, options.sample).with_context(|| unit.label.clone()));
    let mut total = Score::default();
    for score in scores.collect::<Result<Vec<_>>>()? {
        for (kind, [found, all]) in score.kinds {
            let sum = total.kinds.entry(kind).or_default();
            *sum = [sum[0] + found, sum[1] + all];
        }
        total.set_aside += score.set_aside;
        total.misses.extend(score.misses);
        total.failures.extend(score.failures);
    }
    total
        .failures
        .iter()
        .take(30)
        .for_each(|it| println!("{it}"));
    total
        .kinds
        .iter()
        .for_each(|(kind, [found, all])| println!("{kind:32} {found:6} of {all}"));
    let [found, all] = [0, 1].map(|at| total.kinds.values().map(|it| it[at]).sum::<usize>());
    let percent = 100.0 * found as f64 / all as f64;
    let misses = work_folder("check")?.join("misses.txt");
    std::fs::write(&misses, total.misses.join("\n"))?;
    println!(
        "{} files; {found} of {all} mutants reported ({percent:.1}%); {} guards set aside",
        units.len(),
        total.set_aside
    );
    let [spills_found, spills] = total.kinds.get(SPILL_NOP).copied().unwrap_or_default();
    let percent = 100.0 * (found - spills_found) as f64 / (all - spills) as f64;
    println!("{percent:.1}% without the {SPILL_NOP}, which guards nothing");
    println!("the misses are in {}", misses.display());
    ensure!(
        total.failures.is_empty(),
        "{} findings on sound code",
        total.failures.len()
    );
    ensure!(
        percent >= LEAST_PERCENT || options.expert,
        "fewer than {LEAST_PERCENT}% were reported"
    );
    Ok(())
}

/// Leaves out a true fault of clang 22's: in expert mode, it takes a wait for any memory to cover the
/// sources of an LDS instruction.
fn faults(text: &str, options: &wavesmith_asm::Options) -> Result<Vec<Finding>> {
    let mut found = super::faults(text, options)?;
    found.retain(|it| it.basis != Basis::BeyondLlvm || it.name != "missing-wait");
    Ok(found)
}

fn score(unit: &Unit, sample: usize) -> Result<Score> {
    let mut score = Score::default();
    score.failures.extend(
        faults(&unit.text, &unit.options)?
            .iter()
            .map(|it| format!("{} {}", unit.label, describe(it))),
    );
    if !score.failures.is_empty() {
        return Ok(score);
    }
    score.failures.extend(fix_stripped(unit)?);
    if !unit.is_scored {
        return Ok(score);
    }
    let options = wavesmith_asm::Options {
        target: Some(super::assemble(&unit.text, &unit.options)?.target),
        ..Default::default()
    };
    let routines = routines(&unit.text);
    let mut guards = Vec::new();
    for routine in &routines {
        ensure!(
            faults(&routine.source(None), &options)?.is_empty(),
            "{} is not clean by itself",
            routine.name
        );
        guards.extend(
            (0..routine.lines.len())
                .filter(|&at| is_guard(routine.lines[at]))
                .map(|at| (routine, at)),
        );
    }
    fastrand::Rng::with_seed(0).shuffle(&mut guards);
    for (routine, index) in guards.into_iter().take(sample) {
        if other_purpose(routine, index).is_some() {
            score.set_aside += 1;
            continue;
        }
        for weaker in weaker(routine.lines[index]) {
            // A count that is already the largest cannot be raised, and then does not assemble.
            let Ok(found) = faults(&routine.source(Some((index, &weaker))), &options) else {
                continue;
            };
            let change = if weaker.is_empty() {
                "deleted"
            } else {
                "weakened"
            };
            let kind = match guards_no_write(routine, index) {
                true => SPILL_NOP.into(),
                false => format!("{} {change}", mnemonic(routine.lines[index])),
            };
            let counts = score.kinds.entry(kind).or_default();
            *counts = [counts[0] + usize::from(!found.is_empty()), counts[1] + 1];
            score.misses.extend(
                found
                    .is_empty()
                    .then(|| miss(&unit.label, routine, index, &weaker)),
            );
        }
    }
    Ok(score)
}

fn miss(label: &str, routine: &Routine, index: usize, weaker: &str) -> String {
    let before = routine.lines[index.saturating_sub(3)..index].join("; ");
    let after = routine.lines[index + 1..routine.lines.len().min(index + 4)].join("; ");
    format!(
        "{label} {}:{index}\t{} => {weaker}\t{before}\t{after}",
        routine.name, routine.lines[index]
    )
}

/// What still stands after every guard is taken out and `--fix` has run.
fn fix_stripped(unit: &Unit) -> Result<Vec<String>> {
    let lines = Vec::from_iter(unit.text.lines());
    // A guard after `s_getpc_b64` must stay, because the offsets of the relocations count its bytes.
    let is_in_address = |at: usize| {
        lines[at..]
            .iter()
            .take(3)
            .any(|it| it.contains("@rel") || it.contains("@gotpcrel"))
            && lines[..at]
                .iter()
                .rev()
                .take(5)
                .any(|it| it.contains("s_getpc") || it.contains("s_get_pc"))
    };
    let is_kept = |&(at, line): &(usize, &&str)| !is_guard(code(line)) || is_in_address(at);
    let stripped = Vec::from_iter(
        lines
            .iter()
            .enumerate()
            .filter(is_kept)
            .map(|(_, line)| *line),
    )
    .join("\n");
    let mut source = Source {
        name: "",
        text: stripped.as_bytes(),
        options: &unit.options,
        includes: &mut wavesmith_asm::NoIncludes,
    };
    let fixed = wavesmith_check::fix::fix(&mut source, "", &super::strictly())
        .ok()
        .context("--fix broke the source")?;
    let left = faults(std::str::from_utf8(&fixed.text)?, &unit.options)?;
    Ok(left
        .iter()
        .map(|it| format!("{} after --fix {}", unit.label, describe(it)))
        .collect())
}
