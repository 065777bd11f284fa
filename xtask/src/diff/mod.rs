//! The differential tester: generated statements through llvm-mc and `wavesmith mc`.

mod choose;
mod generate;
mod mutate;
mod report;
mod statement;

use crate::config::Config;
use crate::encodings::{self, Recording};
use crate::mc::{Mc, Outcome};
use crate::reference::Reference;
use crate::tools::{Wavesmith, work_folder};
use anyhow::{Result, ensure};
use generate::{Case, Seeds};
use rayon::prelude::*;
use regex_lite::Regex;
use report::{Deliberate, Difference};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;
use wavesmith_isa::Target;

/// How many statements make one job. Small jobs share the work evenly among the cores.
const BATCH: usize = 20_000;
/// How many statements go to one run of LLVM, enough to make its start-up negligible. The next
/// round mutates those that it accepts.
const ROUND: usize = 2_500;

#[derive(clap::Args)]
pub struct Options {
    /// The same seed and options give the same statements
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many statements, shared equally among the families
    #[arg(long, default_value_t = 200_000)]
    count: usize,
    /// A pattern for the configurations to test, such as 'gfx9' or '^gfx1100,-real-true16$'
    #[arg(
        long,
        default_value = "",
        hide_default_value = true,
        value_name = "REGEX"
    )]
    targets: Regex,
    /// A pattern for the mnemonics to start from
    #[arg(
        long,
        default_value = "",
        hide_default_value = true,
        value_name = "REGEX"
    )]
    mnemonics: Regex,
    /// The folder of statements to start from [default: the recorded encodings]
    #[arg(long, default_value_os_t = encodings::default_folder(), hide_default_value = true, value_name = "DIR")]
    seeds: PathBuf,
    /// How many groups of differences to print
    #[arg(long, default_value_t = 40)]
    groups: usize,
    /// How many examples to print for each group
    #[arg(long, default_value_t = 3)]
    examples: usize,
    #[command(flatten)]
    reference: Reference,
    #[command(flatten)]
    wavesmith: Wavesmith,
}

struct Batch {
    config: Config,
    target: Target,
    seed: u64,
    count: usize,
}

#[derive(Default)]
struct Tally {
    /// The number of statements that showed no fault, for each outcome.
    counts: BTreeMap<String, usize>,
    differences: Vec<Difference>,
    llvm_seconds: f64,
}

pub fn run(options: &Options) -> Result<()> {
    let seeds = Seeds::new(&Recording::read_all(&options.seeds)?, &options.mnemonics)?;
    ensure!(
        !seeds.is_empty(),
        "no recorded mnemonic matches `{}`",
        options.mnemonics
    );
    let batches = plan(options)?;
    let (wavesmith, deliberate) = (options.wavesmith.path()?, Deliberate::read()?);
    // One configuration of each reference shows that the programs run at all.
    let samples: BTreeMap<_, _> = batches
        .iter()
        .map(|batch| (batch.config.reference(), &batch.config))
        .collect();
    for config in samples.values() {
        options.reference.check(config)?;
        Mc::wavesmith(&wavesmith, config).check()?;
    }

    let start = Instant::now();
    let tallies = batches
        .par_iter()
        .with_max_len(1)
        .map(|batch| compare(batch, &seeds, &options.reference, &wavesmith, &deliberate));
    let mut total = Tally::default();
    for tally in tallies.collect::<Result<Vec<_>>>()? {
        for (what, count) in tally.counts {
            *total.counts.entry(what).or_default() += count;
        }
        total.differences.extend(tally.differences);
        total.llvm_seconds += tally.llvm_seconds;
    }

    report::print(&total.differences, options.groups, options.examples);
    for (what, count) in &total.counts {
        println!("{count:>10} {what}");
    }
    let (failed, statements) = (
        total.differences.len(),
        batches.iter().map(|batch| batch.count).sum::<usize>(),
    );
    println!(
        "{failed:>10} differ, of {statements} with seed {}, in {:.0} s; LLVM took {:.0} µs a statement",
        options.seed,
        start.elapsed().as_secs_f64(),
        total.llvm_seconds * 1e6 / statements as f64,
    );
    let rows = total.differences.iter().map(|it| {
        format!(
            "{}\t{}\t{}\t{}\t{}\n",
            it.kind(),
            it.config.0,
            it.case.text,
            it.llvm,
            it.ours
        )
    });
    let path = work_folder("diff")?.join("differences.tsv");
    std::fs::write(&path, rows.collect::<String>())?;
    ensure!(failed == 0, "every difference is in {}", path.display());
    Ok(())
}

fn plan(options: &Options) -> Result<Vec<Batch>> {
    let mut families = BTreeMap::<_, Vec<_>>::new();
    let configs = match options.reference.triton {
        Some(_) => Config::newer(),
        None => Config::all(),
    };
    for config in configs
        .into_iter()
        .filter(|config| options.targets.is_match(&config.0))
    {
        let target = config.target()?;
        families
            .entry(target.family() as usize)
            .or_default()
            .push((config, target));
    }
    ensure!(
        !families.is_empty(),
        "no configuration matches `{}`",
        options.targets
    );
    let mut rng = fastrand::Rng::with_seed(options.seed);
    let mut batches = Vec::new();
    for members in families.values() {
        let share = options.count.div_ceil(families.len() * members.len());
        for (config, target) in members {
            batches.extend((0..share).step_by(BATCH).map(|done| Batch {
                config: config.clone(),
                target: *target,
                seed: rng.u64(..),
                count: BATCH.min(share - done),
            }));
        }
    }
    Ok(batches)
}

fn compare(
    batch: &Batch,
    seeds: &Seeds,
    reference: &Reference,
    wavesmith: &Path,
    deliberate: &Deliberate,
) -> Result<Tally> {
    let config = &batch.config;
    let mut generator = seeds.generator(&batch.target, batch.seed);
    let (mut cases, mut expected, mut llvm_seconds) = (Vec::new(), Vec::new(), 0.0);
    for done in (0..batch.count).step_by(ROUND) {
        cases.extend(generator.by_ref().take(ROUND.min(batch.count - done)));
        let start = Instant::now();
        expected.extend(reference.assemble(config, &texts(&cases[done..]))?);
        llvm_seconds += start.elapsed().as_secs_f64();
        for (case, outcome) in cases.iter().zip(&expected).skip(done) {
            if matches!(outcome, Outcome::Encoded { .. }) {
                generator.breed_from(case);
            }
        }
    }
    let found = Mc::wavesmith(wavesmith, config).assemble(&texts(&cases))?;

    let mut counts = BTreeMap::<String, usize>::new();
    let mut count = |what: &str| *counts.entry(what.into()).or_default() += 1;
    let mut differences = Vec::new();
    for ((case, llvm), ours) in cases.into_iter().zip(expected).zip(found) {
        match (&llvm, &ours) {
            (Outcome::Crashed, Outcome::Encoded { .. } | Outcome::Refused { .. }) => {
                count("skipped: LLVM crashes")
            }
            (Outcome::Refused { .. }, Outcome::Refused { .. }) => count("refused by both"),
            (
                Outcome::Encoded {
                    bytes: theirs,
                    text,
                },
                Outcome::Encoded { bytes, .. },
            ) if llvm == ours || text.is_empty() && theirs == bytes => count("assembled alike"),
            _ => {
                let difference = Difference {
                    config: config.clone(),
                    case,
                    llvm,
                    ours,
                };
                match deliberate.reason(&difference) {
                    Some(reason) => count(&format!("deliberate: {reason}")),
                    None => differences.push(difference),
                }
            }
        }
    }
    // LLVM 19 and 22 disagree on syntax that is not particular to a GPU. There, 22 is right.
    if let Some(successor) = config.successor() {
        let statements = texts(differences.iter().map(|it| &it.case));
        let newer = Mc::reference(&successor).assemble(&statements)?;
        for (difference, newer) in std::mem::take(&mut differences).into_iter().zip(newer) {
            match newer {
                _ if difference.ours == Outcome::Crashed => differences.push(difference),
                Outcome::Crashed => count("skipped: LLVM crashes"),
                _ if newer.agrees_with(&difference.ours) => count(
                    "deliberate: gfx940 and gfx941 follow LLVM 22's gfx942 where LLVM 19 differs",
                ),
                _ => differences.push(difference),
            }
        }
    }
    // Some patterns need LLVM's text, which LLVM 24 does not give. Where LLVM 22 does alike, its
    // text stands in.
    for older in config.predecessors().iter().filter(|_| config.is_newer()) {
        let outcomes =
            Mc::reference(older).assemble(&texts(differences.iter().map(|it| &it.case)))?;
        for (mut difference, llvm) in std::mem::take(&mut differences).into_iter().zip(outcomes) {
            let is_encoded = |it: &Outcome| matches!(it, Outcome::Encoded { .. });
            let is_alike = is_encoded(&llvm) == is_encoded(&difference.llvm);
            let own = std::mem::replace(&mut difference.llvm, llvm);
            let reason = deliberate.reason(&difference).filter(|_| is_alike);
            let was_taken = is_encoded(&difference.llvm);
            difference.llvm = own;
            match reason {
                Some(reason) => count(&format!("deliberate: {reason}")),
                None if older.gpu() == config.gpu()
                    && difference.kind() == "accepts"
                    && was_taken =>
                {
                    count("deliberate: older GPUs keep what LLVM 22 takes")
                }
                None => differences.push(difference),
            }
        }
    }
    Ok(Tally {
        counts,
        differences,
        llvm_seconds,
    })
}

fn texts<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Vec<&'a str> {
    cases.into_iter().map(|case| case.text.as_str()).collect()
}
