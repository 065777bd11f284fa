//! `stats` and `diff` on one large kernel, against the time that llvm-objdump takes to print it.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::editor;
use super::figures::{GROWTH_LIMIT, GROWTH_SCALE, verdict};
use super::measure::{Cores, Job, median_seconds};
use crate::tools::work_folder;

pub const NAME: &str = "stats-and-diff";
const LINES: usize = 30_000;

/// Each command line, with the exit status that it must have.
const JOBS: [(&str, &str, u8); 4] = [
    ("`stats`", "stats old.co", 0),
    ("`stats --live`", "stats old.co --live", 0),
    ("`diff`, three lines added", "diff old.co patched.co", 1),
    (
        "`diff`, a line added after every 20",
        "diff old.co reworked.co",
        1,
    ),
];

/// Writes the code objects, and gives llvm-objdump's job followed by ours.
fn prepare(wavesmith: &Path, scale: usize) -> Result<Vec<Job>> {
    let (folder, text) = (
        work_folder(&format!("bench/{NAME}-x{scale}"))?,
        editor::kernel(LINES * scale)?,
    );
    let versions = [
        ("old", usize::MAX),
        ("patched", LINES * scale * 3 / 10),
        ("reworked", 20),
    ];
    for (name, period) in versions {
        let mut source = String::new();
        for (number, line) in (1..).zip(text.lines()) {
            let is_code = (100..LINES * scale).contains(&number);
            let added =
                (is_code && number % period == 0).then(|| format!("s_mov_b32 s100, {number}\n"));
            source.extend([added.as_deref().unwrap_or_default(), line, "\n"]);
        }
        let code = wavesmith::assemble(source, &wavesmith::Options::new())?;
        fs::write(folder.join(name).with_extension("co"), code.bytes())?;
    }
    // All go through a shell, which tests the status and sends the output to a file.
    let job = |program: &str, arguments: &str, status: u8| Job {
        folder: folder.clone(),
        words: [
            "sh",
            "-c",
            &format!("\"$0\" {arguments} > out; test $? = {status}"),
            program,
        ]
        .map(String::from)
        .into(),
        clean_folder: None,
    };
    let ours =
        JOBS.map(|(_, arguments, status)| job(&wavesmith.to_string_lossy(), arguments, status));
    ours[2].seconds()?;
    let changes = fs::read_to_string(folder.join("out"))?.lines().count() - 1;
    ensure!(changes == 3, "a patch of three lines shows as {changes}");
    Ok([job("llvm-objdump-22", "-d old.co", 0)]
        .into_iter()
        .chain(ours)
        .collect())
}

pub fn table(wavesmith: &Path, cores: &Cores, options: &super::Options) -> Result<String> {
    cores.confine_to(2)?;
    let time = |scale| {
        let jobs = prepare(wavesmith, scale)?;
        median_seconds::<{ JOBS.len() + 1 }>(
            std::array::from_fn(|it| &jobs[it]),
            options.rounds.into(),
        )
    };
    let small = time(1)?;
    let large = (!options.no_growth)
        .then(|| time(GROWTH_SCALE))
        .transpose()?;
    let mut table = format!(
        "\n| one kernel of {LINES} lines | llvm-objdump | Wavesmith | times as fast (target 1) \
         | the same at {GROWTH_SCALE}× size | time at {GROWTH_SCALE}× size | targets |\n{}|\n",
        "| --- ".repeat(7)
    );
    for (at, (name, ..)) in (1..).zip(JOBS) {
        let (ratio, grown) = (
            small[0] / small[at],
            large.map(|it| (it[0] / it[at], it[at] / small[at])),
        );
        let mut missed = Vec::new();
        missed.extend((ratio.min(grown.map_or(ratio, |it| it.0)) <= 1.0).then_some("speed"));
        missed.extend(grown.filter(|it| it.1 > GROWTH_LIMIT).map(|_| "growth"));
        let grown = grown.map_or("not measured |".into(), |it| {
            format!("{:.1}× | {:.1}×", it.0, it.1)
        });
        let [theirs, ours] = [small[0], small[at]].map(|it| it * 1e3);
        table += &format!(
            "| {name} | {theirs:.1} ms | {ours:.1} ms | {ratio:.1}× | {grown} | {} |\n",
            verdict(&missed)
        );
    }
    Ok(table)
}
