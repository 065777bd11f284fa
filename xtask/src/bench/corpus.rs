//! A folder of kernels: a process for each file, and one call for all.

use super::figures::{MEMORY_LIMIT, verdict};
use super::measure::{Cores, Job, median, median_seconds};
use super::{Options, workloads};
use crate::tools::{files_in, output_of, stem, work_folder};
use anyhow::{Context, Result, ensure};
use std::collections::HashSet;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::process::Command;
use wavesmith_asm::{Included, Includes};
use wavesmith_isa::Target;

/// How many times as fast Wavesmith should be, for the median file and in one call.
const GOALS: [f64; 2] = [20.0, 60.0];
/// How many files are timed alone, and how often in each round.
const SAMPLE: usize = 25;
const RUNS: usize = 3;

pub const HEADING: &str = "\
| kernels | files, median size | repeats in a file, in all | median file: LLVM, Wavesmith | ratio | one call: LLVM, Wavesmith | ratio | gain of short cuts | peak memory, of LLVM's | targets |
| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |
";

struct Kernel {
    path: PathBuf,
    size: u64,
    /// What the command line says, else what its `.amdgcn_target` does.
    target: String,
}

impl Kernel {
    fn read(path: PathBuf, default: Option<&str>) -> Result<Kernel> {
        let text = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
        let mut lines = text.lines().map(str::trim_start);
        let named = lines.find_map(|line| line.strip_prefix(".amdgcn_target")?.split('"').nth(1));
        let target = default.or(named.and_then(|name| Some(name.split_once("--")?.1)));
        let missing = || {
            format!(
                "{} names no GPU; give the folder as DIR:GPU",
                path.display()
            )
        };
        Ok(Kernel {
            target: target.with_context(missing)?.into(),
            size: text.len() as u64,
            path,
        })
    }

    /// llvm-mc takes the features of `gfx90a:xnack-` apart from the processor.
    fn llvm_arguments(&self, folder: &Path, maker: &str) -> Vec<String> {
        let mut parts = self.target.split(':');
        let mut config = String::from(parts.next().unwrap_or_default());
        for (name, sign) in parts.filter_map(|it| it.split_at_checked(it.len().checked_sub(1)?)) {
            config += &format!(",{sign}{name}");
        }
        let command = workloads::llvm_mc(&config);
        let mut words = Vec::from_iter(command.split(' ').map(String::from));
        let output = format!("{maker}/{}.o", stem(&self.path));
        words.extend([
            "-I".into(),
            shown(folder),
            shown(&self.path),
            "-o".into(),
            output,
        ]);
        words
    }
}

fn shown(path: &Path) -> String {
    path.display().to_string()
}

/// The row for the `.s` files of `folder`, which also holds what they include.
pub fn row(
    folder: &Path,
    gpu: Option<&str>,
    wavesmith: &Path,
    cores: &Cores,
    options: &Options,
) -> Result<String> {
    let (name, folder) = (stem(&folder.canonicalize()?), &folder.canonicalize()?);
    let work = format!("bench/{name}-outputs");
    fs::remove_dir_all(work_folder(&work)?)?;
    let work = work_folder(&work)?;
    let job = |maker: &str, words: Vec<String>| Job {
        folder: work.clone(),
        words,
        clean_folder: Some(work.join(maker)),
    };
    let one_call = |kernels: &[&Kernel]| {
        let mut words = vec![shown(wavesmith)];
        words.extend(["as", "-c", "--out-dir", "ours", "-I", &shown(folder)].map(String::from));
        words.extend(gpu.map(|gpu| format!("--target={gpu}")));
        words.extend(kernels.iter().map(|kernel| shown(&kernel.path)));
        job("ours", words)
    };
    // A build that starts a process for each file puts `wavesmith mc` in llvm-mc's place.
    let alone = |kernel: &Kernel| {
        let mut words = kernel.llvm_arguments(folder, "ours");
        words.splice(..1, [shown(wavesmith), "mc".into()]);
        [
            job("ours", words),
            job("llvm", kernel.llvm_arguments(folder, "llvm")),
        ]
    };
    for maker in ["ours", "llvm"] {
        fs::create_dir(work.join(maker))?;
    }

    let read = |path| Kernel::read(path, gpu);
    let kernels: Result<Vec<_>> = files_in(folder, "s")?.into_iter().map(read).collect();
    let kernels = kernels?;
    let mut kernels = Vec::from_iter(&kernels);
    // xargs takes the same number of words for each command, so short ones repeat their `-I`.
    let commands = Vec::from_iter(kernels.iter().map(|it| it.llvm_arguments(folder, "llvm")));
    let words = commands.iter().map(Vec::len).max().unwrap_or(0);
    let padded = commands.into_iter().flat_map(|mut command| {
        command.resize(words, format!("-I{}", shown(folder)));
        command.split_off(1)
    });
    fs::write(work.join("commands"), Vec::from_iter(padded).join("\0"))?;
    let xargs = format!(
        "xargs -0 -P2 -a commands -n{} {}",
        words - 1,
        crate::tools::LLVM_MC
    );
    let all = [
        one_call(&kernels),
        job("llvm", xargs.split(' ').map(String::from).collect()),
    ];

    cores.confine_to(2)?;
    // These first runs also warm the caches.
    let megabytes = [all[0].megabytes()?, all[1].megabytes()?];
    let compare = |kernels: &[&Kernel]| {
        let path = |maker, kernel: &Kernel| work.join(maker).join(stem(&kernel.path) + ".o");
        let pairs = kernels
            .iter()
            .map(|it| [path("ours", it), path("llvm", it)]);
        let differences = crate::tools::differences(&Vec::from_iter(pairs))?;
        ensure!(differences.is_empty(), "{}", differences[0]);
        Ok(())
    };
    kernels.chunks(1000).try_for_each(compare)?;
    let [in_file, in_all] = repeats(&kernels, folder)?;
    output_of(&mut Command::new("sync"))?;

    kernels.sort_by_key(|kernel| kernel.size);
    let count = SAMPLE.min(kernels.len());
    let mut files = Vec::new();
    for kernel in (0..count).map(|at| kernels[(2 * at + 1) * kernels.len() / (2 * count)]) {
        let (jobs, mut samples) = (alone(kernel), [vec![], vec![]]);
        for side in (0..usize::from(options.rounds) * 2).map(|turn| turn % 2) {
            for _ in 0..RUNS {
                samples[side].push(jobs[side].seconds()?);
            }
        }
        compare(&[kernel])?;
        files.push(samples.map(median));
    }
    files.sort_by(|a, b| (a[1] / a[0]).total_cmp(&(b[1] / b[0])));
    let times = [
        files[count / 2],
        median_seconds(all.each_ref(), options.rounds.into())?,
    ];
    let gain = all[0].gain_of_short_cuts(options.rounds.into())?;
    fs::remove_dir_all(&work)?;

    let kilobytes = kernels[kernels.len() / 2].size / 1000;
    let mut row = format!("| {name} | {}, {kilobytes} KB ", kernels.len());
    row += &format!("| {in_file:.0}%, {in_all:.0}% ");
    let mut missed = Vec::new();
    for (([ours, theirs], goal), what) in times.into_iter().zip(GOALS).zip(["file", "call"]) {
        let (ratio, ours, theirs) = (theirs / ours, ours * 1e3, theirs * 1e3);
        row += &format!("| {theirs:.1} ms, {ours:.2} ms | {ratio:.1}× (target {goal}) ");
        missed.extend((ratio < goal).then_some(what));
    }
    row += &format!("| {:.1}× ", gain.context("the call assembles")?);
    let ([ours, theirs], share) = (megabytes, megabytes[0] / megabytes[1]);
    missed.extend((share >= MEMORY_LIMIT).then_some("memory"));
    row += &format!("| {ours:.0} of {theirs:.0} MB, {:.0}% ", share * 100.0);
    Ok(format!("{row}| {} |\n", verdict(&missed)))
}

struct Folder<'a>(&'a Path);

impl Includes for Folder<'_> {
    fn read(&mut self, name: &str, _: &str) -> Result<Included, String> {
        let bytes = fs::read(self.0.join(name)).map_err(|error| error.to_string())?;
        let path = name.into();
        Ok(Included { path, bytes })
    }
}

/// How many instructions in a hundred have the text and the bytes of an earlier one: in their own
/// file, and in any. The assembler is faster on those.
fn repeats(kernels: &[&Kernel], folder: &Path) -> Result<[f64; 2]> {
    let (hasher, mut in_all) = (RandomState::new(), HashSet::new());
    let (mut count, mut new_in_file) = (0, 0);
    for kernel in kernels {
        let options = wavesmith_asm::Options {
            target: Some(Target::parse(&kernel.target)?),
            source_map: true,
            ..Default::default()
        };
        let source = fs::read(&kernel.path)?;
        let assembled = wavesmith_asm::assemble("", &source, &options, &mut Folder(folder));
        let object = assembled.object.with_context(|| shown(&kernel.path))?;
        let mut in_file = HashSet::new();
        for it in assembled
            .source_map
            .statements()
            .filter(|it| it.is_instruction)
        {
            let bytes = &object.section(it.section).data[it.offset as usize..][..it.size as usize];
            in_file.insert(hasher.hash_one((&it.text, bytes)));
            count += 1;
        }
        new_in_file += in_file.len();
        in_all.extend(in_file);
    }
    Ok([new_in_file, in_all.len()].map(|new| (count - new) as f64 * 100.0 / count.max(1) as f64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_has_the_text_and_the_bytes_of_an_earlier_instruction() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("n.inc"), "n = 1").unwrap();
        let kernels = ["a.s", "b.s"].map(|name| {
            let text = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a:xnack-\"\n.include \"n.inc\"\n\
                        s_nop n\ns_nop n ; again\ns_nop 1\nn = 2\ns_nop n";
            fs::write(folder.path().join(name), text).unwrap();
            Kernel::read(folder.path().join(name), None).unwrap()
        });
        assert_eq!(
            repeats(&kernels.each_ref(), folder.path()).unwrap(),
            [25.0, 62.5]
        );
        let arguments = kernels[0].llvm_arguments(folder.path(), "llvm").join(" ");
        assert!(
            arguments.contains("-mcpu=gfx90a -mattr=-xnack"),
            "{arguments}"
        );
    }
}
