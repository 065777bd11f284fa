//! Sends real code objects through `dis` and `as`, and compares what a loader would see.

use crate::bench::rocsparse;
use crate::config::gpus;
use crate::objects::standalone_kernels;
use crate::tools::{
    CLANG, LLD, TRIPLE, Wavesmith, files_in, in_project, output_of, stem, work_folder,
};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use wavesmith_object::{Binding, Definition, Object, elf};

/// Sections that the linker makes, and that a listing therefore does not carry.
const LINKER_MADE: [&[u8]; 2] = [b".dynamic", b".relro_padding"];

#[derive(clap::Args)]
pub struct Options {
    /// Code objects, bundles or host libraries [default: Debian's librocsparse0]
    #[arg(value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// Take Triton's code objects instead, made by this Python, which has the package
    #[arg(long, value_name = "PYTHON")]
    triton: Option<PathBuf>,
    /// Take what clang makes of xtask/kernels instead, for every GPU that matches
    #[arg(long, value_name = "REGEX", num_args = 0..=1, default_missing_value = "")]
    clang: Option<regex_lite::Regex>,
    /// Only every Nth code object
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
    /// Also assemble each listing with llvm-mc, by the command in its heading
    #[arg(long)]
    llvm: bool,
    #[command(flatten)]
    wavesmith: Wavesmith,
}

#[derive(Default)]
struct Tally {
    objects: usize,
    instructions: usize,
    unrecovered: usize,
    /// The `.long`s that stand for instructions, by their comment.
    longs: BTreeMap<String, usize>,
}

pub fn run(options: &Options) -> Result<()> {
    let wavesmith = options.wavesmith.path()?;
    fs::remove_dir_all(work_folder("roundtrip")?)?;
    let folder = work_folder("roundtrip/original")?;
    gather(options, &wavesmith, &folder)?;
    let originals = Vec::from_iter(
        files_in(&folder, "co")?
            .into_iter()
            .step_by(options.every.get()),
    );
    let results = originals
        .par_iter()
        .with_max_len(1)
        .map(|it| trip(&wavesmith, it, options.llvm));
    let (mut total, mut failed) = (Tally::default(), 0);
    for (original, result) in originals.iter().zip(results.collect::<Vec<_>>()) {
        match result {
            Ok(tally) => {
                total.objects += 1;
                total.instructions += tally.instructions;
                total.unrecovered += tally.unrecovered;
                for (why, count) in tally.longs {
                    *total.longs.entry(why).or_default() += count;
                }
            }
            Err(error) => {
                println!("{}: {error:#}", original.display());
                failed += 1;
            }
        }
    }
    for (why, count) in &total.longs {
        println!("{count:>9}  {why}");
    }
    let Tally {
        objects,
        instructions,
        unrecovered,
        longs,
    } = total;
    println!(
        "roundtrip: {objects} the same, {failed} failed; {instructions} instructions as text, {} as .long; {unrecovered} references not recovered",
        longs.values().sum::<usize>()
    );
    ensure!(failed == 0, "some code objects did not come back the same");
    Ok(fs::remove_dir_all(folder)?)
}

fn gather(options: &Options, wavesmith: &Path, folder: &Path) -> Result<()> {
    if let Some(python) = &options.triton {
        output_of(
            Command::new(python)
                .arg(in_project("xtask/triton/compile.py"))
                .arg(folder),
        )?;
    }
    if let Some(pattern) = &options.clang {
        compile(pattern, folder)?;
    }
    let extract = |file: &Path| {
        output_of(
            Command::new(wavesmith)
                .arg("extract")
                .arg(file)
                .arg("-o")
                .arg(folder),
        )
        .map(drop)
    };
    for input in &options.inputs {
        let mut head = Vec::new();
        let file = fs::File::open(input).with_context(|| input.display().to_string())?;
        std::io::Read::read_to_end(&mut std::io::Read::take(file, 64), &mut head)?;
        match wavesmith_object::bundle::is_container(&head) {
            true => extract(input)?,
            false => _ = fs::copy(input, folder.join(stem(input) + ".co"))?,
        }
    }
    if options.inputs.is_empty() && options.triton.is_none() && options.clang.is_none() {
        rocsparse::with_library(extract)?;
    }
    Ok(())
}

/// Each kernel relocatable with debug information, linked, and stripped.
fn compile(pattern: &regex_lite::Regex, folder: &Path) -> Result<()> {
    let known =
        gpus().filter(|it| pattern.is_match(it.name) && !matches!(it.name, "gfx940" | "gfx941"));
    let kernels = standalone_kernels()?;
    let jobs = Vec::from_iter(known.flat_map(|gpu| kernels.iter().map(move |it| (gpu.name, it))));
    jobs.par_iter().try_for_each(|&(gpu, kernel)| {
        let named = |form: &str| folder.join(format!("{}-{gpu}-{form}.co", stem(kernel)));
        let mut clang = Command::new(CLANG);
        clang.args([
            "-x",
            "cl",
            "-cl-std=CL2.0",
            "-nogpulib",
            "-c",
            "-O2",
            "-g",
            "-fno-crash-diagnostics",
        ]);
        clang.args([format!("--target={TRIPLE}"), format!("-mcpu={gpu}")]);
        if output_of(clang.arg(kernel).arg("-o").arg(named("relocatable"))).is_err() {
            println!(
                "skipped {} for {gpu}, which clang cannot compile",
                stem(kernel)
            );
            return Ok(());
        }
        [("linked", "-O1"), ("stripped", "-s")]
            .iter()
            .try_for_each(|(form, flag)| {
                let mut lld = Command::new(LLD);
                output_of(
                    lld.args(["-shared", flag])
                        .arg(named("relocatable"))
                        .arg("-o")
                        .arg(named(form)),
                )
                .map(drop)
            })
    })
}

fn trip(wavesmith: &Path, original: &Path, with_llvm: bool) -> Result<Tally> {
    let folder = work_folder(&format!("roundtrip/{}", stem(original)))?;
    let run = |program: &Path, words: &str| {
        output_of(
            Command::new(program)
                .args(words.split(' '))
                .current_dir(&folder),
        )
    };
    output_of(
        Command::new(wavesmith)
            .arg("dis")
            .arg(original)
            .arg("-o")
            .arg(folder.join("FILE.s")),
    )?;
    let listing = fs::read_to_string(folder.join("FILE.s"))?;
    let recipe = |start: &str| {
        listing
            .lines()
            .find_map(|it| it.strip_prefix(start))
            .context("no heading")
    };
    let words = recipe("; Rebuild with: wavesmith ")?;
    let built = folder.join(words.rsplit(' ').next().unwrap_or_default());
    run(wavesmith, words)?;
    same_to_a_loader(original, &built)?;
    if with_llvm {
        run(
            Path::new(crate::tools::LLVM_MC),
            recipe("; Or with LLVM: llvm-mc ")?,
        )?;
        if !words.contains(" -c ") {
            run(Path::new(LLD), "-shared FILE.o -o FILE.co")?;
        }
        if !listing.contains("newer-encodings+") {
            same_to_a_loader(original, &built).context("by LLVM")?;
        }
    }
    fs::remove_dir_all(&folder)?;
    Ok(count(&listing))
}

fn count(listing: &str) -> Tally {
    let mut tally = Tally::default();
    for line in listing.lines().take_while(|line| !line.contains("@note")) {
        let line = line
            .strip_prefix(".L")
            .and_then(|it| it.split_once(':'))
            .map_or(line, |it| it.1);
        if line.starts_with("\t; warning") {
            tally.unrecovered += 1;
        } else if line.starts_with("\t.long") || line.starts_with("\t.byte") {
            if let Some((_, why)) = line.split_once("; ") {
                // Leave out the quoted instruction, so that like reasons are counted together.
                let why = Vec::from_iter(why.split('`').step_by(2)).join("...");
                *tally.longs.entry(why).or_default() += 1;
            }
        } else if let [b'\t', b'a'..=b'z', ..] = line.as_bytes() {
            tally.instructions += 1;
        }
    }
    tally
}

/// Compares the header, the loaded sections with their relocations, and the exported symbols.
pub fn same_to_a_loader(original: &Path, rebuilt: &Path) -> Result<()> {
    let files = [fs::read(original)?, fs::read(rebuilt)?];
    let [before, after] = [facts(&files[0])?, facts(&files[1])?];
    let differs = |key: &&String| before.get(*key) != after.get(*key);
    let different = Vec::from_iter(before.keys().chain(after.keys()).filter(differs).take(4));
    ensure!(different.is_empty(), "differs in {different:?}");
    Ok(())
}

fn facts(file: &[u8]) -> Result<BTreeMap<String, Vec<u8>>> {
    let object = Object::read(file)?;
    let mut facts = BTreeMap::from([("header".into(), [&file[..20], &file[48..52]].concat())]);
    for section in &object.sections {
        let is_loaded = section.has(elf::SHF_ALLOC) || section.kind == elf::SHT_NOTE;
        if (is_loaded || !object.linked)
            && section.size() > 0
            && !LINKER_MADE.contains(&&*section.name)
            && section.kind != elf::SHT_LLVM_ADDRSIG
        {
            let name = section.name.escape_ascii();
            let contents = facts.entry(name.to_string()).or_default();
            contents.extend(section.size().to_le_bytes().iter().chain(&*section.data));
            for it in &section.relocations {
                let key = format!("{name}: {} at {:#x}", it.kind.name(), it.offset);
                facts.insert(
                    key,
                    [object.name_of(it.referent), &it.addend.to_le_bytes()].concat(),
                );
            }
        }
    }
    for symbol in object
        .symbols
        .iter()
        .filter(|it| it.binding != Binding::Local)
    {
        let place = match symbol.definition {
            Definition::InSection { section, offset } => {
                format!("{:?}+{offset}", object.section(section).name)
            }
            other => format!("{other:?}"),
        };
        let traits = (
            place,
            symbol.size,
            symbol.binding,
            symbol.kind,
            symbol.visibility,
        );
        facts.insert(
            format!("symbol {}", symbol.name.escape_ascii()),
            format!("{traits:?}").into(),
        );
    }
    Ok(facts)
}
