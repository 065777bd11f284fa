//! The benchmark: whole processes against LLVM's, side by side, with the outputs checked equal.

mod calls;
mod chart;
mod corpus;
mod editor;
mod figures;
mod libraries;
mod measure;
mod product;
pub mod rocsparse;
mod sources;
mod study;
mod workloads;

use crate::dist;
use crate::tools::{Wavesmith, differences, in_project};
use anyhow::{Context, Result, ensure};
use figures::{GROWTH_SCALE, Row};
use libraries::LIBRARIES;
use measure::{Cores, median_seconds};
use regex_lite::Regex;
use std::fs;
use std::path::{Path, PathBuf};
use workloads::{WORKLOADS, Workload};

const PAGE: &str = "docs/performance.md";
const CHART: &str = "docs/performance.svg";

type Table = fn(&Path, &Cores, &Options) -> Result<String>;
/// The workloads that have tables of their own.
const OTHERS: [(&str, Table); 4] = [
    (calls::NAME, calls::table),
    (editor::NAME, editor::table),
    (product::NAME, product::table),
    (study::NAME, study::table),
];

#[derive(clap::Args)]
pub struct Options {
    /// A pattern for the names of the workloads to run
    #[arg(default_value = "", hide_default_value = true, value_name = "REGEX")]
    workloads: Regex,
    /// Measure the .s files of this folder instead; may be given several times. DIR:GPU names the
    /// GPU, for sources that have no `.amdgcn_target`
    #[arg(long, value_name = "DIR[:GPU]", conflicts_with = "workloads")]
    corpus: Vec<String>,
    /// How many turns each command takes; a turn repeats a short command
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Leave out the runs at ten times the size
    #[arg(long)]
    no_growth: bool,
    /// Also rewrite these figures in docs/performance.md
    #[arg(long, conflicts_with_all = ["workloads", "no_growth"])]
    write_docs: bool,
    #[command(flatten)]
    wavesmith: Wavesmith,
}

pub fn run(options: &Options) -> Result<()> {
    if !options.corpus.is_empty() {
        return run_corpora(options);
    }
    let chosen: Vec<_> = WORKLOADS
        .iter()
        .filter(|workload| options.workloads.is_match(workload.name))
        .collect();
    let mut others = Vec::from(OTHERS);
    others.retain(|(name, _)| options.workloads.is_match(name));
    let mut libraries = Vec::from_iter(&LIBRARIES);
    libraries.retain(|library| options.workloads.is_match(library.name));
    ensure!(
        !chosen.is_empty() || !libraries.is_empty() || !others.is_empty(),
        "the workloads are {}, {}, {}",
        LIBRARIES.map(|library| library.name).join(", "),
        WORKLOADS.map(|workload| workload.name).join(", "),
        OTHERS.map(|(name, _)| name).join(", ")
    );
    let (wavesmith, cores) = (options.wavesmith.path_or(dist::build)?, Cores::find()?);
    let folders = libraries.iter().map(|library| Ok((library.write()?, None)));
    let heading = corpora(
        &folders.collect::<Result<Vec<_>>>()?,
        &wavesmith,
        &cores,
        options,
    )?;
    if !chosen.is_empty() {
        print!("{}", figures::HEADING);
    }
    let mut rows = Vec::new();
    for workload in &chosen {
        match measure(workload, &wavesmith, &cores, options) {
            Ok(row) => {
                print!("{row}");
                rows.push(row);
            }
            Err(error) => eprintln!("{}: {error:#}", workload.name),
        }
    }
    let (mut footing, mut failed) = (String::new(), chosen.len() - rows.len());
    for (name, table) in others {
        match table(&wavesmith, &cores, options) {
            Ok(table) => footing += &table,
            Err(error) => {
                eprintln!("{name}: {error:#}");
                failed += 1;
            }
        }
    }
    footing += &figures::footing(fs::metadata(&wavesmith)?.len())?;
    print!("{footing}");
    ensure!(failed == 0, "{failed} workloads could not be measured");
    if options.write_docs {
        let chart = "![How many times as fast as LLVM each workload runs](performance.svg)";
        let table = String::from_iter(rows.iter().map(Row::to_string));
        let figures = format!("{heading}{chart}\n\n{}{table}{footing}", figures::HEADING);
        write_figures("figures", &figures)?;
        fs::write(in_project(CHART), chart::svg(&rows))?;
    }
    Ok(())
}

fn run_corpora(options: &Options) -> Result<()> {
    let folders = options.corpus.iter().map(|it| match it.split_once(":gfx") {
        Some((folder, rest)) => (folder.into(), Some(format!("gfx{rest}"))),
        None => (it.into(), None),
    });
    let (wavesmith, cores) = (options.wavesmith.path_or(dist::build)?, Cores::find()?);
    let table = corpora(&Vec::from_iter(folders), &wavesmith, &cores, options)?;
    if options.write_docs {
        write_figures("figures for public kernels", &table)?;
    }
    Ok(())
}

/// Prints and gives the table for these folders, each with its GPU if the sources do not name it.
fn corpora(
    folders: &[(PathBuf, Option<String>)],
    wavesmith: &Path,
    cores: &Cores,
    options: &Options,
) -> Result<String> {
    if folders.is_empty() {
        return Ok(String::new());
    }
    let mut table = String::from(corpus::HEADING);
    print!("{table}");
    for (folder, gpu) in folders {
        let row = corpus::row(folder, gpu.as_deref(), wavesmith, cores, options);
        let row = row.with_context(|| folder.display().to_string())?;
        print!("{row}");
        table += &row;
    }
    println!();
    Ok(table + "\n")
}

fn measure(
    workload: &'static Workload,
    wavesmith: &Path,
    cores: &Cores,
    options: &Options,
) -> Result<Row> {
    let rounds = options.rounds.into();
    cores.confine_to(2)?;
    let contest = workload.prepare(wavesmith, 1)?;
    // These first runs also warm the caches.
    let megabytes = [contest.ours.megabytes()?, contest.llvm.megabytes()?];
    let differences = differences(&contest.outputs)?;
    ensure!(differences.is_empty(), "{}", differences[0]);

    let time_on = |count| {
        cores.confine_to(count)?;
        median_seconds([&contest.ours, &contest.llvm], rounds)
    };
    let [goal_on_two, goal_on_one] = workload.goals;
    let on_two = goal_on_two.is_some() || goal_on_one.is_none();
    let seconds = [
        on_two.then(|| time_on(2)).transpose()?,
        goal_on_one.map(|_| time_on(1)).transpose()?,
    ];

    let short_cuts = contest.ours.gain_of_short_cuts(rounds)?;

    let growth = || -> Result<_> {
        cores.confine_to(2)?;
        let large = workload.prepare(wavesmith, GROWTH_SCALE)?.ours;
        let memory = large.megabytes()? / megabytes[0];
        let [before, after] = median_seconds([&contest.ours, &large], rounds)?;
        fs::remove_dir_all(large.folder)?;
        Ok([after / before, memory])
    };
    Ok(Row {
        workload,
        seconds,
        short_cuts,
        megabytes,
        growth: (!options.no_growth).then(growth).transpose()?,
    })
}

/// Replaces what stands between the marks of that `name` on the page.
fn write_figures(name: &str, figures: &str) -> Result<()> {
    let page = fs::read_to_string(in_project(PAGE))?;
    let (opening, closing) = (
        format!("<!-- {name} -->\n"),
        format!("<!-- end of {name} -->\n"),
    );
    let around = page.split_once(&opening).zip(page.split_once(&closing));
    let ((before, _), (_, after)) =
        around.context("the page has lost the marks for its figures")?;
    let page = format!("{before}{opening}{figures}{closing}{after}");
    Ok(fs::write(in_project(PAGE), page)?)
}
