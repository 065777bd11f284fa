//! Runs compiled OpenCL kernels in Wavesmith, and compares the results with the same C on the host.

mod liveness;
mod random;

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use regex_lite::Regex;
use wavesmith::Launch;

use crate::tools::{self, CLANG, TRIPLE};

const GROUPS: usize = 2;
/// A workgroup's last wave of 64 is half full.
const SHAPE: [u32; 3] = [16, 6, 1];
const ITEMS: usize = (SHAPE[0] * SHAPE[1]) as usize;
const RESULTS: usize = 32;
/// The first results belong to all the work-items.
const OUTPUT: usize = 4 * RESULTS * (GROUPS * ITEMS + 1);

/// Each GPU, with any flags of its own.
const TARGETS: [&str; 12] = [
    // For later versions, clang 22 reads the apertures of gfx8 through a null pointer.
    "gfx803 -mcode-object-version=4",
    "gfx900",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1030",
    "gfx1100",
    "gfx1151",
    "gfx1201",
    "gfx1250",
    "gfx1030 -mwavefrontsize64",
    "gfx1201 -mwavefrontsize64",
];

/// Words that are special as integers, as floats of any size, or as the high half of a double.
const EDGES: [u32; 14] = [
    0,
    1,
    u32::MAX,
    0x8000_0000,
    0x7fff_ffff,
    0x7f80_0000,
    0xff80_0000,
    0x7f7f_ffff,
    0x0080_0000,
    0x0000_7c00,
    0x3f80_0000,
    0x7ff0_0000,
    0x7fe1_2345,
    0x0012_3456,
];

#[derive(clap::Args)]
pub struct Options {
    /// Only the GPUs that match this
    #[arg(long, value_name = "REGEX", default_value = "")]
    targets: Regex,
    /// For the inputs and the first random kernel
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many random kernels
    #[arg(long, default_value_t = 10)]
    count: u64,
}

fn clang() -> Command {
    let mut command = Command::new(CLANG);
    command.args(
        [("GROUPS", GROUPS), ("ITEMS", ITEMS), ("RESULTS", RESULTS)]
            .map(|(name, value)| format!("-D{name}={value}")),
    );
    command.arg("-w");
    command
}

/// With flags under which floating-point results are the same on every machine.
fn opencl(source: &Path, output: &Path) -> Command {
    let mut command = clang();
    command.args([
        "-cl-std=CL2.0",
        "-cl-no-stdinc",
        "-ffp-contract=off",
        "-cl-fp32-correctly-rounded-divide-sqrt",
    ]);
    command.args([
        "-Xclang",
        "-fdenormal-fp-math-f32=ieee",
        "-Xclang",
        "-ffloat16-excess-precision=none",
    ]);
    command.arg(source).arg("-o").arg(output);
    command
}

/// The output of each kernel, one after another.
fn on_host(folder: &Path, source: &Path, names: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    let [object, program, input_file] = ["host.o", "host", "input"].map(|it| folder.join(it));
    tools::output_of(opencl(source, &object).args(["-c", "-O0"]))?;
    let kernels = String::from_iter(names.iter().map(|it| format!("EACH({it}) ")));
    let main = tools::in_project("xtask/src/run/main.c");
    tools::output_of(
        clang()
            .arg(format!("-DKERNELS={kernels}"))
            .args([&main, &object])
            .args(["-lm", "-o"])
            .arg(&program),
    )?;
    fs::write(&input_file, input)?;
    let output = Command::new(program)
        .stdin(File::open(input_file)?)
        .output()?;
    ensure!(
        output.status.success() && output.stdout.len() == names.len() * OUTPUT,
        "the host's run failed"
    );
    Ok(output.stdout)
}

/// What is wrong with the kernel's run, if anything.
fn fault_in(code: &[u8], name: &str, input: &[u8], expected: &[u8]) -> Option<String> {
    let zeros = vec![0; OUTPUT];
    let launch = Launch::new([1, GROUPS as u32, 1], SHAPE)
        .kernel(name)
        .buffer(input)
        .buffer(&zeros);
    let ran = match wavesmith::run(code, &wavesmith::Options::new().threads(1), &launch) {
        Ok(ran) => ran,
        Err(error) => return Some(error.diagnostics()[0].to_string()),
    };
    let words =
        |bytes: &[u8]| Vec::from_iter(bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)));
    let (found, expected) = (words(ran.buffer(1).unwrap_or_default()), words(expected));
    let at = (0..expected.len()).find(|&at| found.get(at) != Some(&expected[at]))?;
    let item = (at / RESULTS).saturating_sub(1);
    let inputs = words(&input[32 * item..][..32]);
    Some(format!(
        "result {} of work-item {item} is {:#x}, not {:#x}, for {inputs:x?}",
        at % RESULTS,
        found[at],
        expected[at]
    ))
}

pub fn run(options: &Options) -> Result<()> {
    let folder = tools::work_folder("run")?;
    let mut text = [include_str!("common.h"), include_str!("kernels.cl")].concat();
    text.extend((options.seed..options.seed + options.count).map(random::kernel));
    let names = Vec::from_iter(
        text.lines()
            .filter_map(|it| Some(it.strip_prefix("KERNEL(")?.split_once(')')?.0)),
    );
    let source = folder.join("kernels.cl");
    fs::write(&source, &text)?;

    let mut rng = fastrand::Rng::with_seed(options.seed);
    let word = |_| {
        if rng.u8(..5) == 0 {
            EDGES[rng.usize(..EDGES.len())]
        } else {
            rng.u32(..)
        }
    };
    let input = Vec::from_iter((0..8 * GROUPS * ITEMS).map(word).flat_map(u32::to_le_bytes));
    let expected = on_host(&folder, &source, &names, &input)?;

    let targets = TARGETS.iter().filter(|it| options.targets.is_match(it));
    // The loader meets both kinds of file: at -O0, the object is not linked.
    let builds =
        Vec::from_iter(targets.flat_map(|it| [format!("{it} -O0 -c"), format!("{it} -O2")]));
    ensure!(!builds.is_empty(), "no GPU matches `{}`", options.targets);
    let overwrites = AtomicUsize::new(0);
    let faults_of = |build: &String| -> Result<usize> {
        let path = folder.join(build.replace(' ', "") + ".co");
        let flags = format!("--target={TRIPLE} -nogpulib -mcpu={build}");
        tools::output_of(opencl(&source, &path).args(flags.split(' ')))?;
        let code = fs::read(path)?;
        let (poisoned, count) = liveness::poisoned(&code).with_context(|| build.clone())?;
        overwrites.fetch_add(count, Ordering::Relaxed);
        let faults = names.iter().zip(expected.chunks(OUTPUT));
        let faults = faults.filter_map(|(name, expected)| {
            let fault = fault_in(&code, name, &input, expected).or_else(|| {
                let fault = fault_in(&poisoned, name, &input, expected)?;
                Some(format!("with its free registers overwritten, {fault}"))
            });
            Some((name, fault?))
        });
        Ok(faults
            .inspect(|(name, fault)| println!("{build}, {name}: {fault}"))
            .count())
    };
    let faults: usize = builds.par_iter().map(faults_of).sum::<Result<_>>()?;
    let runs = builds.len() * names.len();
    println!(
        "{} of {runs} runs agree with the host: {} kernels in {} builds, \
         each as it is and with its free registers overwritten in {} places",
        runs - faults,
        names.len(),
        builds.len(),
        overwrites.into_inner()
    );
    ensure!(
        faults == 0,
        "some runs differ; their files are in {}",
        folder.display()
    );
    Ok(())
}
