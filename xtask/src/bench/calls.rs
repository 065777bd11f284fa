//! The `small-kernel` workload as a call of the Rust and Python libraries.

use super::Options;
use super::measure::{Cores, median_seconds};
use super::workloads::WORKLOADS;
use crate::install::python_with_wheel;
use crate::tools::{differences, in_project, output_of, work_folder};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::Command;

pub const NAME: &str = "small-kernel-calls";
/// How many times as fast as the clang driver a call from Rust should be.
const RUST_GOAL: f64 = 1000.0;
/// How much Python may add to that call.
const PYTHON_LIMIT: f64 = 0.5;
/// Many short turns in a round, since a shared machine changes its speed within a second.
const TURNS: usize = 10;
const TURN_SECONDS: &str = "0.05";

/// The seconds of each call.
#[derive(Default)]
struct Samples {
    all: Vec<f64>,
    /// In a new process, whose caches are cold.
    first: Vec<f64>,
}

fn median(samples: &[f64]) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

/// The programs that time a call from Rust and from Python. Beside the command, they cost two links.
fn build_stopwatches() -> Result<[Command; 2]> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--profile=tuned",
        "--example",
        "stopwatch",
        "--target-dir",
        "target",
    ]);
    let built = cargo.current_dir(in_project("")).status()?;
    ensure!(built.success(), "the build failed");
    let mut python = Command::new(python_with_wheel(&work_folder("bench/python")?, "tuned")?);
    python.arg(in_project("xtask/src/bench/stopwatch.py"));
    Ok([
        Command::new(in_project("target/tuned/examples/stopwatch")),
        python,
    ])
}

pub fn table(wavesmith: &Path, cores: &Cores, options: &Options) -> Result<String> {
    cores.confine_to(2)?;
    let workload = WORKLOADS.iter().find(|it| it.name == "small-kernel");
    let contest = workload
        .context("no such workload")?
        .prepare(wavesmith, 1)?;
    let mut stopwatches = build_stopwatches()?;
    let [ours, _] = &contest.outputs[0];
    for stopwatch in &mut stopwatches {
        stopwatch
            .current_dir(&contest.llvm.folder)
            .arg("in.s")
            .arg(ours)
            .arg(TURN_SECONDS);
    }
    let (mut clang, mut samples) = (Vec::new(), <[Samples; 2]>::default());
    for _ in 0..options.rounds {
        clang.extend(median_seconds([&contest.llvm], 1)?);
        for turn in 0..TURNS {
            for (stopwatch, samples) in stopwatches.iter_mut().zip(&mut samples) {
                let printed = output_of(stopwatch)?;
                let calls: Vec<f64> = printed.lines().map(str::parse).collect::<Result<_, _>>()?;
                samples
                    .first
                    .push(*calls.first().context("no call was timed")?);
                samples.all.extend(calls);
                if turn == 0 {
                    let differences = differences(&contest.outputs)?;
                    ensure!(differences.is_empty(), "{}", differences[0]);
                }
                std::fs::remove_file(ours)?;
            }
        }
    }
    Ok(render(median(&clang), &samples))
}

fn render(clang: f64, samples: &[Samples; 2]) -> String {
    let [rust, python] = samples.each_ref().map(|it| median(&it.all));
    let row = |language, samples: &Samples, target: String, is_met| {
        let (call, first) = (median(&samples.all), median(&samples.first));
        format!(
            "| {language} | {:.1} ms | {:.1} µs | {:.0} µs | {:.0}× | {target}: {} |\n",
            clang * 1e3,
            call * 1e6,
            first * 1e6,
            clang / call,
            if is_met { "met" } else { "missed" },
        )
    };
    let added = python / rust - 1.0;
    let python_target = format!(
        "{:+.0}% on Rust, under {:.0}%",
        added * 100.0,
        PYTHON_LIMIT * 100.0
    );
    format!(
        "\n| small-kernel, called from | clang | a call | a process's first call | ratio | target |\n\
         | --- | --- | --- | --- | --- | --- |\n{}{}",
        row(
            "Rust",
            &samples[0],
            format!("over {RUST_GOAL}×"),
            clang / rust > RUST_GOAL
        ),
        row("Python", &samples[1], python_target, added < PYTHON_LIMIT),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_is_held_against_its_target() {
        let table = |microseconds: [f64; 2]| {
            let samples = microseconds.map(|it| Samples {
                all: vec![1.0, it / 1e6, 0.0],
                first: vec![400e-6],
            });
            render(0.12, &samples)
        };
        assert!(table([80.0, 132.0]).ends_with(
            "| Rust | 120.0 ms | 80.0 µs | 400 µs | 1500× | over 1000×: met |\n\
             | Python | 120.0 ms | 132.0 µs | 400 µs | 909× | +65% on Rust, under 50%: missed |\n"
        ));
        let slow = table([150.0, 165.0]);
        assert!(slow.contains("1000×: missed") && slow.contains("+10% on Rust, under 50%: met"));
    }
}
