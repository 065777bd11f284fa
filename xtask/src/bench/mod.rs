//! The benchmark: whole processes against LLVM's, side by side, with the outputs checked equal.

mod measure;
pub mod rocsparse;
mod sources;
mod workloads;

use crate::tools::{SameObject, Wavesmith};
use anyhow::{Result, ensure};
use measure::{Cores, median_seconds};
use regex_lite::Regex;
use std::path::Path;
use workloads::{WORKLOADS, Workload};

/// The most that time and memory may grow when a workload is `GROWTH_SCALE` times the size.
const GROWTH_LIMIT: f64 = 12.0;
const GROWTH_SCALE: usize = 10;
/// The most memory to use, as a share of llvm-mc's.
const MEMORY_LIMIT: f64 = 1.0 / 3.0;

#[derive(clap::Args)]
pub struct Options {
    /// A pattern for the names of the workloads to run
    #[arg(default_value = "", hide_default_value = true, value_name = "REGEX")]
    workloads: Regex,
    /// The least number of timed runs of each command
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Leave out the runs at ten times the size
    #[arg(long)]
    no_growth: bool,
    #[command(flatten)]
    wavesmith: Wavesmith,
    #[command(flatten)]
    same_object: SameObject,
}

pub fn run(options: &Options) -> Result<()> {
    let chosen: Vec<_> = WORKLOADS
        .iter()
        .filter(|workload| options.workloads.is_match(workload.name))
        .collect();
    ensure!(
        !chosen.is_empty(),
        "the workloads are {}",
        WORKLOADS.map(|workload| workload.name).join(", ")
    );
    let (wavesmith, cores) = (options.wavesmith.path()?, Cores::find()?);
    println!(
        "| workload | against | LLVM | Wavesmith | two cores | one core | peak memory, of LLVM's | time, memory at 10× size | targets |"
    );
    println!("{}|", "| --- ".repeat(9));
    let mut failed = 0;
    for workload in chosen {
        match row(workload, &wavesmith, &cores, options) {
            Ok(cells) => println!(
                "| {} | {} | {} |",
                workload.name,
                workload.against,
                cells.join(" | ")
            ),
            Err(error) => {
                eprintln!("{}: {error:#}", workload.name);
                failed += 1;
            }
        }
    }
    ensure!(failed == 0, "{failed} workloads could not be measured");
    Ok(())
}

fn row(
    workload: &Workload,
    wavesmith: &Path,
    cores: &Cores,
    options: &Options,
) -> Result<Vec<String>> {
    let runs = options.runs.into();
    cores.confine_to(2)?;
    let contest = workload.prepare(wavesmith, 1)?;
    // These first runs also warm the caches.
    let (our_memory, their_memory) = (contest.ours.megabytes()?, contest.llvm.megabytes()?);
    let differences = options.same_object.differences(&contest.outputs)?;
    ensure!(differences.is_empty(), "{}", differences[0]);

    let jobs = [&contest.ours, &contest.llvm];
    cores.confine_to(1)?;
    let on_one = median_seconds(jobs, runs)?;
    cores.confine_to(2)?;
    let on_two = median_seconds(jobs, runs)?;

    let mut cells = [on_two[1], on_two[0]]
        .map(|seconds| format!("{:.1} ms", seconds * 1e3))
        .to_vec();
    let mut missed = Vec::new();
    let speeds = [("two cores", on_two), ("one core", on_one)];
    for ((name, [ours, theirs]), goal) in speeds.into_iter().zip(workload.goals) {
        let ratio = theirs / ours;
        let aim = goal
            .map(|goal| format!(" (target {goal})"))
            .unwrap_or_default();
        cells.push(format!("{ratio:.1}×{aim}"));
        missed.extend(goal.filter(|&goal| ratio < goal).map(|_| name));
    }
    let share = our_memory / their_memory;
    cells.push(format!(
        "{our_memory:.0} of {their_memory:.0} MB, {:.0}%",
        share * 100.0
    ));
    if workload.against.contains("llvm-") && share >= MEMORY_LIMIT {
        missed.push("memory");
    }
    if options.no_growth {
        cells.push("not measured".into());
    } else {
        let large = workload.prepare(wavesmith, GROWTH_SCALE)?.ours;
        let memory = large.megabytes()? / our_memory;
        let [before, after] = median_seconds([&contest.ours, &large], runs)?;
        std::fs::remove_dir_all(large.folder)?;
        cells.push(format!("{:.1}×, {memory:.1}×", after / before));
        missed.extend((memory.max(after / before) > GROWTH_LIMIT).then_some("growth"));
    }
    cells.push(match missed.is_empty() {
        true => "met".into(),
        false => format!("missed: {}", missed.join(", ")),
    });
    Ok(cells)
}
