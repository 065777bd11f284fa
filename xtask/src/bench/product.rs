//! `wavesmith run` on a matrix product, against NumPy's on the same core.

use super::Options;
use super::measure::{Cores, Job, median, median_seconds};
use crate::tools::{CLANG, TRIPLE, in_project, output_of, watch, work_folder};
use anyhow::Result;
use std::path::Path;
use std::process::Command;

pub const NAME: &str = "run-product";
const SIDE: usize = 1024;
/// Of the kernel's tiles.
const GROUPS: usize = SIDE / 128;
/// How many times NumPy's time a run may take.
const LIMIT: f64 = 100.0;

pub fn table(wavesmith: &Path, cores: &Cores, options: &Options) -> Result<String> {
    let folder = work_folder("bench/product")?;
    let command = |program: &Path, words: &str| {
        let mut command = Command::new(program);
        command.args(words.split(' ')).current_dir(&folder);
        command
    };
    let python = folder.join("venv/bin/python");
    if !python.exists() {
        output_of(&mut command("python3".as_ref(), "-m venv venv"))?;
    }
    watch(&mut command(
        &python,
        "-m pip install --quiet --disable-pip-version-check numpy",
    ))?;
    let flags = format!("--target={TRIPLE} -mcpu=gfx942 -nogpulib -O3 -w -S -o product.s");
    output_of(command(CLANG.as_ref(), &flags).arg(in_project("xtask/src/bench/product.cl")))?;
    let mut numpy = Command::new(&python);
    numpy
        .arg(in_project("xtask/src/bench/product.py"))
        .args([&SIDE.to_string(), "0.3"]);
    numpy.env("OPENBLAS_NUM_THREADS", "1").current_dir(&folder);

    let job = |flags: &str| {
        let words = format!(
            "run product.s -j1 --groups {GROUPS},{GROUPS} --group-size 256 \
             --arg a.npy b.npy zeros:f32:{SIDE}x{SIDE} u32:{SIDE} {flags}"
        );
        let words = words.split_whitespace().map(String::from);
        Job {
            folder: folder.clone(),
            words: [wavesmith.display().to_string()]
                .into_iter()
                .chain(words)
                .collect(),
            clean_folder: None,
        }
    };
    cores.confine_to(1)?;
    let (jobs, mut samples) = ([job(""), job("--no-sanitize")], <[Vec<f64>; 3]>::default());
    for _ in 0..options.rounds {
        for line in output_of(&mut numpy)?.lines() {
            samples[2].push(line.parse()?);
        }
        let [on, off] = median_seconds(jobs.each_ref(), 1)?;
        samples[0].push(on);
        samples[1].push(off);
    }
    job("--expect 2=c.npy --atol 1e-3").seconds()?;
    Ok(render(samples.map(median)))
}

fn render([on, off, numpy]: [f64; 3]) -> String {
    let row = |sanitizers: &str, seconds: f64| {
        let ratio = seconds / numpy;
        format!(
            "| {sanitizers} | {:.1} ms | {:.0} ms | {ratio:.0}× | at most {LIMIT}×: {} |\n",
            numpy * 1e3,
            seconds * 1e3,
            if ratio <= LIMIT { "met" } else { "missed" },
        )
    };
    format!(
        "\n| {NAME}, with the sanitizers | NumPy in f32 | `wavesmith run` | times NumPy's time | target |\n\
         | --- | --- | --- | --- | --- |\n{}{}",
        row("on", on),
        row("off", off),
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_row_is_held_against_the_target() {
        assert!(super::render([2.4, 0.9, 0.02]).ends_with(
            "| on | 20.0 ms | 2400 ms | 120× | at most 100×: missed |\n\
             | off | 20.0 ms | 900 ms | 45× | at most 100×: met |\n"
        ));
    }
}
