//! What is measured: the inputs, the two command lines, and the ratio aimed at.

use super::measure::Job;
use super::{libraries, rocsparse, sources};
use crate::config::Config;
use crate::tools::{CLANG, LLD, LLVM_MC, TRIPLE, output_of, work_folder};
use anyhow::Result;
use regex_lite::Regex;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const FLAT_INSTRUCTIONS: usize = 400_000;
const MACRO_INSTRUCTIONS: usize = 100_000;
const LARGEST_CODE_OBJECT: usize = 13_000_000;
const MISSPELT: usize = 1_000;
const SMALL_KERNEL: usize = 50;
const LIBRARY_KERNELS: usize = 1_000;
const LIBRARY_KERNEL_INSTRUCTIONS: usize = 2_000;

pub struct Workload {
    pub name: &'static str,
    pub against: &'static str,
    /// How many times as fast Wavesmith should be, on two cores and on one.
    pub goals: [Option<f64>; 2],
    prepare: fn(&Site) -> Result<Contest>,
}

pub const WORKLOADS: [Workload; 12] = [
    Workload {
        name: "flat-gfx90a",
        against: "llvm-mc",
        goals: [Some(50.0), Some(35.0)],
        prepare: |site| site.flat("gfx90a"),
    },
    Workload {
        name: "distinct",
        against: "llvm-mc",
        goals: [Some(45.0), Some(20.0)],
        prepare: |site| site.distinct(),
    },
    Workload {
        name: "flat-gfx906",
        against: "llvm-mc",
        goals: [None, Some(20.0)],
        prepare: |site| site.flat("gfx906"),
    },
    Workload {
        name: "compiled-gfx942",
        against: "llvm-mc",
        goals: [None, Some(20.0)],
        prepare: |site| site.compiled("gfx942"),
    },
    Workload {
        name: "compiled-gfx1201",
        against: "llvm-mc",
        goals: [None, Some(20.0)],
        prepare: |site| site.compiled("gfx1201"),
    },
    Workload {
        name: "symbolic",
        against: "llvm-mc",
        goals: [Some(35.0), None],
        prepare: |site| site.symbolic(),
    },
    Workload {
        name: "macros",
        against: "llvm-mc",
        goals: [Some(20.0), None],
        prepare: |site| site.macros(),
    },
    Workload {
        name: "small-kernel",
        against: "clang",
        goals: [Some(40.0), None],
        prepare: |site| site.small_kernel(),
    },
    Workload {
        name: "misspelt",
        against: "llvm-mc",
        goals: [Some(1.0), None],
        prepare: |site| site.misspelt(),
    },
    Workload {
        name: "disassembly",
        against: "llvm-objdump",
        goals: [Some(25.0), None],
        prepare: |site| site.disassembly(),
    },
    Workload {
        name: "library",
        against: "xargs llvm-mc",
        goals: [Some(50.0), None],
        prepare: |site| site.library(),
    },
    Workload {
        name: "link",
        against: "ld.lld",
        goals: [Some(2.0), None],
        prepare: |site| site.link(),
    },
];

/// Two jobs that should write the same files.
pub struct Contest {
    pub ours: Job,
    pub llvm: Job,
    /// Wavesmith's file and LLVM's.
    pub outputs: Vec<[PathBuf; 2]>,
}

impl Workload {
    /// Writes the inputs, at `scale` times the usual size, in an empty folder.
    pub fn prepare(&self, wavesmith: &Path, scale: usize) -> Result<Contest> {
        let name = format!("bench/{}-x{scale}", self.name);
        fs::remove_dir_all(work_folder(&name)?)?;
        let contest = (self.prepare)(&Site {
            folder: work_folder(&name)?,
            wavesmith,
            scale,
        })?;
        // The system would otherwise write the inputs to the disk during the timed runs.
        output_of(&mut Command::new("sync"))?;
        Ok(contest)
    }
}

struct Site<'a> {
    folder: PathBuf,
    wavesmith: &'a Path,
    scale: usize,
}

impl Site<'_> {
    /// `outputs` are the names of the files that the jobs write in `ours/` and in `llvm/`.
    fn contest(&self, ours: &str, llvm: &str, outputs: &[String]) -> Result<Contest> {
        let folders = ["ours", "llvm"].map(|maker| self.folder.join(maker));
        folders.iter().try_for_each(fs::create_dir_all)?;
        let job = |line: &str| Job {
            folder: self.folder.clone(),
            words: line.split(' ').map(String::from).collect(),
            clean_folder: None,
        };
        let mut ours = job(ours);
        ours.words.insert(0, self.wavesmith.display().to_string());
        let outputs = outputs
            .iter()
            .map(|name| folders.each_ref().map(|folder| folder.join(name)));
        Ok(Contest {
            ours,
            llvm: job(llvm),
            outputs: outputs.collect(),
        })
    }

    fn one_file(&self, gpu: &str, text: &str) -> Result<Contest> {
        fs::write(self.folder.join("in.s"), text)?;
        let ours = format!("as -c --target {gpu} in.s -o ours/out.o");
        self.contest(
            &ours,
            &format!("{} in.s -o llvm/out.o", llvm_mc(gpu)),
            &["out.o".into()],
        )
    }

    fn flat(&self, gpu: &str) -> Result<Contest> {
        self.one_file(
            gpu,
            &rocsparse::instructions(gpu, FLAT_INSTRUCTIONS)?.repeat(self.scale),
        )
    }

    /// The flat workload with no line twice, which shows the speed that owes nothing to repeats.
    fn distinct(&self) -> Result<Contest> {
        let flat = rocsparse::instructions("gfx90a", FLAT_INSTRUCTIONS)?;
        let mut seen = HashSet::new();
        let lines = flat.split_inclusive('\n').filter(|&line| seen.insert(line));
        self.one_file("gfx90a", &String::from_iter(lines).repeat(self.scale))
    }

    fn compiled(&self, gpu: &str) -> Result<Contest> {
        self.one_file(
            gpu,
            &sources::compiled(gpu, FLAT_INSTRUCTIONS * self.scale)?,
        )
    }

    fn symbolic(&self) -> Result<Contest> {
        let flat = rocsparse::instructions("gfx90a", FLAT_INSTRUCTIONS)?;
        self.one_file("gfx90a", &sources::symbolic(&flat)?.repeat(self.scale))
    }

    fn macros(&self) -> Result<Contest> {
        self.one_file("gfx90a", &sources::macros(MACRO_INSTRUCTIONS * self.scale))
    }

    fn small_kernel(&self) -> Result<Contest> {
        let flat = rocsparse::instructions("gfx90a", FLAT_INSTRUCTIONS)?;
        let body: Vec<_> = flat.lines().take(SMALL_KERNEL * self.scale - 1).collect();
        fs::write(self.folder.join("in.s"), sources::kernel("small", &body))?;
        let clang =
            format!("{CLANG} -x assembler --target={TRIPLE} -mcpu=gfx90a in.s -o llvm/out.co");
        self.contest("as in.s -o ours/out.co", &clang, &["out.co".into()])
    }

    /// Each line has another unknown mnemonic, and both sides must refuse every one.
    fn misspelt(&self) -> Result<Contest> {
        let flat = rocsparse::instructions("gfx90a", FLAT_INSTRUCTIONS)?;
        let count = MISSPELT * self.scale;
        let lines = flat.lines().take(count).enumerate().map(|(number, line)| {
            let line = line.trim_start();
            let (mnemonic, operands) = line.split_at(line.find(' ').unwrap_or(line.len()));
            format!("{mnemonic}{number}{operands}\n")
        });
        fs::write(self.folder.join("in.s"), String::from_iter(lines))?;
        let mut contest = self.contest("", "", &[])?;
        let llvm = llvm_mc("gfx90a");
        let ours = llvm.replacen(LLVM_MC, &format!("'{}' mc", self.wavesmith.display()), 1);
        for (job, command) in [(&mut contest.ours, ours), (&mut contest.llvm, llvm)] {
            let script = format!(
                "[ $({command} in.s -o /dev/null 2>&1 | grep -c ^in.s.*error:) = {count} ]"
            );
            job.words = vec!["sh".into(), "-c".into(), script];
        }
        Ok(contest)
    }

    /// Each kernel is another stretch of real code, and no two of a thousand overlap.
    fn library(&self) -> Result<Contest> {
        let flat = rocsparse::instructions("gfx90a", libraries::INSTRUCTIONS)?;
        let lines: Vec<_> = flat.lines().collect();
        let count = LIBRARY_KERNELS * self.scale;
        let names: Vec<_> = (0..count).map(|index| format!("kernel{index}")).collect();
        let thousand = |index| {
            let shifted = &lines[index * LIBRARY_KERNEL_INSTRUCTIONS / self.scale..];
            shifted
                .chunks(LIBRARY_KERNEL_INSTRUCTIONS)
                .take(LIBRARY_KERNELS)
        };
        for (name, body) in names.iter().zip((0..self.scale).flat_map(thousand)) {
            fs::write(
                self.folder.join(format!("{name}.s")),
                sources::kernel(name, body),
            )?;
        }
        fs::write(self.folder.join("names"), names.join("\n"))?;
        let ours = format!("as -c --out-dir ours {}.s", names.join(".s "));
        let llvm = format!(
            "xargs -P2 -a names -I% {} %.s -o llvm/%.o",
            llvm_mc("gfx90a")
        );
        let objects: Vec<_> = names.iter().map(|name| format!("{name}.o")).collect();
        let mut contest = self.contest(&ours, &llvm, &objects)?;
        contest.ours.clean_folder = Some(self.folder.join("ours"));
        contest.llvm.clean_folder = Some(self.folder.join("llvm"));
        Ok(contest)
    }

    /// The two texts cannot be compared, so ours must assemble back to the code object.
    fn disassembly(&self) -> Result<Contest> {
        let wavesmith = |line: &str| self.contest(line, "", &[])?.ours.seconds();
        let [input, listing, again] =
            ["in.co", "ours/out.s", "ours/again.co"].map(|it| self.folder.join(it));
        fs::copy(
            rocsparse::code_object("gfx90a", LARGEST_CODE_OBJECT)?,
            &input,
        )?;
        let mut contest = self.contest("dis in.co -o ours/out.s", "sh -c", &[])?;
        contest
            .llvm
            .words
            .push("exec llvm-objdump-22 -d in.co > llvm/out.s".into());
        contest.ours.seconds()?;
        wavesmith("as ours/out.s -o ours/again.co")?;
        crate::roundtrip::same_to_a_loader(&input, &again)?;
        if self.scale > 1 {
            // Copies of the listing, each with another first letter in its kernels' names.
            let (text, name) = (
                fs::read_to_string(listing)?,
                Regex::new(r"(_Z[A-Z]*\d+)[a-z]")?,
            );
            let copy = |letter| name.replace_all(&text, format!("${{1}}{letter}"));
            let mut line = String::from("as -o in.co");
            for letter in ('A'..='Z').take(self.scale) {
                fs::write(self.folder.join(format!("{letter}.s")), &*copy(letter))?;
                line += &format!(" {letter}.s");
            }
            wavesmith(&line)?;
        }
        Ok(contest)
    }

    /// Both link the objects that Wavesmith makes of the library.
    fn link(&self) -> Result<Contest> {
        let library = self.library()?;
        library.ours.seconds()?;
        let objects = (0..library.outputs.len()).map(|index| format!("ours/kernel{index}.o"));
        let objects = objects.collect::<Vec<_>>().join(" ");
        let (ours, llvm) = (
            format!("link -o ours/out.co {objects}"),
            format!("{LLD} -shared -o llvm/out.co {objects}"),
        );
        self.contest(&ours, &llvm, &["out.co".into()])
    }
}

pub fn llvm_mc(gpu: &str) -> String {
    format!(
        "{LLVM_MC} {} -filetype=obj",
        Config(gpu.into()).flags().join(" ")
    )
}
