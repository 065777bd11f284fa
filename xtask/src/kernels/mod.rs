//! Comparing the AMDGPU directives with llvm-mc: descriptors, metadata and notes.

#[path = "../../../crates/wavesmith-asm/tests/kernels/case.rs"]
mod case;
mod descriptors;
mod metadata;

use crate::config::{Config, gpus};
use crate::tools::{TRIPLE, in_project};
use anyhow::{Context, Result, ensure};
use case::{REFUSED, STAND_INS};
use fastrand::Rng;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};
use wavesmith_isa::{Features, Setting, Target};
use wavesmith_object::{Object, OsAbi};

const RECORDED: &str = "crates/wavesmith-asm/tests/kernels/recorded.tsv";

/// Stands for the number of a case in its symbols' names, so that cases can share a file.
const UNIQUE: &str = "§";

#[derive(clap::Args)]
pub struct Options {
    /// Only the setups that contain this text, as in gfx942 or mesa3d
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Instead of sweeping, ask LLVM again for the results in the recorded tests
    #[arg(long)]
    record: bool,
    /// With --record, first add this many cases from each setup
    #[arg(long, default_value_t = 0, value_name = "COUNT")]
    sample: usize,
}

/// Sources for one setup, in the notation of [`case::options`].
struct Group {
    setup: String,
    sources: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let mut random = Rng::with_seed(options.seed);
    let mut groups = groups(&mut random);
    groups.retain(|group| {
        group
            .setup
            .contains(options.only.as_deref().unwrap_or_default())
    });
    if options.record {
        return record(&groups, options.sample, &mut random);
    }
    let differences: Vec<Vec<String>> = groups.par_iter().map(compare).collect::<Result<_>>()?;
    for differences in &differences {
        differences
            .iter()
            .take(5)
            .for_each(|difference| println!("{difference}\n"));
    }
    let cases: usize = groups.iter().map(|group| group.sources.len()).sum();
    let count: usize = differences.iter().map(Vec::len).sum();
    println!("{cases} cases in {} groups, {count} differ", groups.len());
    ensure!(count == 0, "Wavesmith differs from LLVM");
    Ok(())
}

fn groups(random: &mut Rng) -> Vec<Group> {
    let mut groups = Vec::new();
    let mut add = |setup: String, sources| groups.push(Group { setup, sources });
    for gpu in gpus() {
        let target = Target::new(gpu);
        let variants = [
            (true, ""),
            (target.has(Features::GFX10), " +wavefrontsize64 +cumode"),
            (target.has(Features::GFX90A), " +tgsplit v4"),
            (target.xnack() == Setting::Any, " -xnack"),
        ];
        for (_, variant) in variants.into_iter().filter(|variant| variant.0) {
            let setup = format!("{}{variant}", gpu.name);
            add(setup.clone(), descriptors::kernels(&setup, random));
        }
        add(
            format!("{} mesa3d", gpu.name),
            descriptors::kernel_codes(true),
        );
    }
    for gpu in ["gfx700", "gfx803", "gfx900", "gfx906 -xnack", "gfx1010"] {
        add(format!("{gpu} legacy v2"), descriptors::kernel_codes(false));
    }
    add("gfx942".into(), metadata::documents(random));
    add("gfx900 legacy v2".into(), metadata::v2_documents());
    groups
}

fn compare(group: &Group) -> Result<Vec<String>> {
    let setup = &group.setup;
    let number = |(index, source): (usize, &String)| source.replace(UNIQUE, &index.to_string());
    let (accepted, refused): (Vec<String>, Vec<String>) = (group.sources.iter().enumerate())
        .map(number)
        .partition(|source| case::run(setup, source).object.is_some());
    let mut differences = Vec::new();
    bisect(setup, &accepted, &mut differences)?;

    // Give LLVM all the refused sources at once. Only those that get no error need a run of their own.
    let (_, faulty_lines) = llvm(setup, &refused.concat())?;
    let mut line = 1;
    for source in &refused {
        let lines = line..line + source.matches('\n').count();
        line = lines.end;
        if faulty_lines.range(lines).next().is_none() {
            bisect(setup, std::slice::from_ref(source), &mut differences)?;
        }
    }
    Ok(differences)
}

/// Assembles the sources as one, and narrows a difference down to those that cause it.
fn bisect(setup: &str, sources: &[String], differences: &mut Vec<String>) -> Result<()> {
    // Narrowing down is slow, and a few examples tell the cause.
    if differences.len() >= 5 {
        return Ok(());
    }
    let source = sources.concat();
    let (ours, (theirs, _)) = (case::result(setup, &source), llvm(setup, &source)?);
    if ours == theirs && (ours != REFUSED || sources.len() == 1) {
        return Ok(());
    }
    let before = differences.len();
    if sources.len() > 1 {
        let (first, second) = sources.split_at(sources.len() / 2);
        bisect(setup, first, differences)?;
        bisect(setup, second, differences)?;
    }
    if differences.len() == before {
        differences.push(format!(
            "{setup}\t{}\n  ours {ours}\n  LLVM {theirs}",
            one_line(&source)
        ));
    }
    Ok(())
}

fn one_line(source: &str) -> String {
    let replace = |text: String, (real, shown): &(&str, &str)| text.replace(real, shown);
    STAND_INS
        .iter()
        .fold(source.trim_end_matches('\n').into(), replace)
}

/// LLVM's result, and the lines that it has errors for.
fn llvm(setup: &str, source: &str) -> Result<(String, BTreeSet<usize>)> {
    let options = case::options(setup);
    let gpu = setup.split(' ').next().unwrap_or_default();
    let program = if options.legacy {
        "llvm-mc-14"
    } else {
        Config(gpu.into()).reference()
    };
    let triple = match options.abi {
        Some(OsAbi::Pal) => "amdgcn-amd-amdpal",
        Some(OsAbi::Mesa3d) => "amdgcn-mesa-mesa3d",
        _ => TRIPLE,
    };
    let features: Vec<&str> = setup
        .split(' ')
        .filter(|word| word.starts_with(['+', '-']))
        .collect();
    let version = options.code_object_version.unwrap_or(6);
    let mut child = Command::new(program)
        .args([format!("-triple={triple}"), format!("-mcpu={gpu}")])
        .arg(format!("-mattr={}", features.join(",")))
        .arg(format!("-amdhsa-code-object-version={version}"))
        .args(["-filetype=obj", "-o", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .env("LLVM_DISABLE_SYMBOLIZATION", "1")
        .spawn()
        .with_context(|| format!("cannot run {program}"))?;
    // llvm-mc reads all of its input before it writes anything.
    child
        .stdin
        .take()
        .context("no pipe")?
        .write_all(source.as_bytes())?;
    let output = child.wait_with_output()?;
    let faulty_line = |line: &str| {
        let (number, rest) = line.strip_prefix("<stdin>:")?.split_once(':')?;
        number.parse().ok().filter(|_| rest.contains(" error: "))
    };
    let lines = String::from_utf8_lossy(&output.stderr)
        .lines()
        .filter_map(faulty_line)
        .collect();
    let result = match output.status.success() {
        true => case::summary(&Object::read(&output.stdout)?),
        false => REFUSED.into(),
    };
    Ok((result, lines))
}

fn record(groups: &[Group], sample: usize, random: &mut Rng) -> Result<()> {
    let path = in_project(RECORDED);
    let mut lines: Vec<String> = std::fs::read_to_string(&path)?
        .lines()
        .map(Into::into)
        .collect();
    for group in groups {
        for source in random.choose_multiple(&group.sources, sample) {
            lines.push(format!(
                "{}\t{}",
                group.setup,
                one_line(&source.replace(UNIQUE, ""))
            ));
        }
    }
    let answer = |line: &String| {
        let [setup, written, ..] = line.split('\t').collect::<Vec<_>>()[..] else {
            return Ok(format!("{line}\n"));
        };
        let (result, _) = llvm(setup, &case::source(written))?;
        Ok(format!("{setup}\t{written}\t{result}\n"))
    };
    let text: String = lines.par_iter().map(answer).collect::<Result<_>>()?;
    Ok(std::fs::write(path, text)?)
}
