//! Comparing objects and code objects with LLVM's, on what clang makes of `xtask/kernels`.

use crate::config::{Config, gpus};
use crate::tools::{
    CLANG, LLD, LLVM_MC, TRIPLE, Wavesmith, differences, files_in, in_project, output_of, stem,
    work_folder,
};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use regex_lite::Regex;
use std::path::{Path, PathBuf};
use std::process::Command;

const LEVELS: [&str; 3] = ["-O2", "-O0 -g", "-O2 -g"];
/// lld links little of what is made for these, so only their objects are compared.
const OTHER_TRIPLES: [&str; 2] = ["amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d"];
/// A GPU of each family, with the level that it is compiled at.
const QUICK: [(&str, &str); 12] = [
    ("gfx600", "-O2"),
    ("gfx700", "-O2 -g"),
    ("gfx803", "-O2"),
    ("gfx906", "-O0 -g"),
    ("gfx90a", "-O2"),
    ("gfx942", "-O2 -g"),
    ("gfx950", "-O2"),
    ("gfx1010", "-O2"),
    ("gfx1030", "-O2 -g"),
    ("gfx1100", "-O0 -g"),
    ("gfx1201", "-O2"),
    ("gfx1250", "-O2 -g"),
];

#[derive(clap::Args)]
pub struct Options {
    /// Only one GPU of each family, each at one level of optimisation
    #[arg(long)]
    quick: bool,
    /// A pattern for the GPUs to test
    #[arg(
        long,
        default_value = "",
        hide_default_value = true,
        value_name = "REGEX"
    )]
    targets: Regex,
    #[command(flatten)]
    wavesmith: Wavesmith,
}

/// The kernels that link alone.
pub fn standalone_kernels() -> Result<Vec<PathBuf>> {
    files_in(&in_project("xtask/kernels"), "cl")
}

/// The assembly that clang writes for an OpenCL file.
pub fn compile(kernel: &Path, gpu: &str, level: &str) -> Result<String> {
    compile_for(TRIPLE, kernel, gpu, level)
}

fn compile_for(triple: &str, kernel: &Path, gpu: &str, level: &str) -> Result<String> {
    let mut clang = Command::new(CLANG);
    clang.args(["-x", "cl", "-cl-std=CL2.0", "-nogpulib", "-S", "-o", "-"]);
    clang.args([format!("--target={triple}"), format!("-mcpu={gpu}")]);
    output_of(
        clang
            .args(level.split(' '))
            .arg(kernel)
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .arg("-fno-crash-diagnostics"),
    )
}

pub fn run(options: &Options) -> Result<()> {
    let mut builds: Vec<_> = gpus()
        .filter(|gpu| Config(gpu.name.into()).successor().is_none())
        .flat_map(|gpu| LEVELS.map(|level| (gpu.name, level)))
        .collect();
    builds.retain(|build| {
        options.targets.is_match(build.0) && (!options.quick || QUICK.contains(build))
    });
    let wavesmith = options.wavesmith.path()?;
    let results = builds.par_iter().with_max_len(1).map(|&(gpu, level)| {
        let folder = work_folder(&format!("objects/{gpu}{}", level.replace(' ', "")))?;
        let mut build = Build {
            gpu,
            level,
            folder,
            wavesmith: &wavesmith,
            pairs: Vec::new(),
            failures: Vec::new(),
            skipped: Vec::new(),
        };
        build.make_all()?;
        if QUICK.contains(&(gpu, level)) {
            for triple in OTHER_TRIPLES {
                build.assemble_for(triple, &in_project("xtask/kernels/lds.cl"))?;
            }
        }
        let different = differences(&build.pairs)?;
        let passed = build.pairs.len() - different.len();
        Ok((passed, [build.failures, different].concat(), build.skipped))
    });
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    for (same, failures, skips) in results.collect::<Result<Vec<_>>>()? {
        skips
            .iter()
            .chain(&failures)
            .for_each(|line| println!("{line}"));
        (passed, failed, skipped) = (
            passed + same,
            failed + failures.len(),
            skipped + skips.len(),
        );
    }
    println!("objects: {passed} passed, {failed} failed, {skipped} skipped");
    ensure!(failed == 0, "Wavesmith's output is not LLVM's");
    ensure!(passed > 0, "nothing was compared");
    Ok(())
}

/// The kernels for one GPU at one level.
struct Build<'a> {
    gpu: &'a str,
    level: &'a str,
    folder: PathBuf,
    wavesmith: &'a Path,
    /// Wavesmith's file and LLVM's.
    pairs: Vec<[PathBuf; 2]>,
    failures: Vec<String>,
    /// What LLVM itself could not build.
    skipped: Vec<String>,
}

impl Build<'_> {
    fn make_all(&mut self) -> Result<()> {
        let mut names = Vec::new();
        for kernel in standalone_kernels()? {
            if let Some(name) = self.assemble(&kernel)? {
                let (source, object) = (format!("{name}.s"), format!("{name}.llvm.o"));
                self.make(
                    &name,
                    "co",
                    Command::new(LLD).args(["-shared", &object]),
                    &["as", &source],
                );
                names.push(name);
            }
        }
        let pair = files_in(&in_project("xtask/kernels/pair"), "cl")?;
        let pair = pair
            .iter()
            .map(|kernel| self.assemble(kernel))
            .collect::<Result<Vec<_>>>()?;
        names.extend(
            pair.into_iter()
                .collect::<Option<Vec<_>>>()
                .unwrap_or_default(),
        );
        if names.len() > 1 {
            let objects = |maker| {
                names
                    .iter()
                    .map(|name| format!("{name}.{maker}.o"))
                    .collect::<Vec<_>>()
            };
            let ours = objects("ours");
            let link: Vec<_> = ["link"]
                .into_iter()
                .chain(ours.iter().map(String::as_str))
                .collect();
            self.make(
                "all",
                "co",
                Command::new(LLD).arg("-shared").args(objects("llvm")),
                &link,
            );
        }
        Ok(())
    }

    /// Compiles and assembles a kernel. Returns its name if LLVM could.
    fn assemble(&mut self, kernel: &Path) -> Result<Option<String>> {
        let name = stem(kernel);
        let source = format!("{name}.s");
        match compile(kernel, self.gpu, self.level) {
            Ok(text) => std::fs::write(self.folder.join(&source), text)?,
            Err(_) => {
                self.skip(CLANG, &name);
                return Ok(None);
            }
        }
        let mut mc = Command::new(LLVM_MC);
        mc.args(Config(self.gpu.into()).flags())
            .args(["-filetype=obj", &source]);
        Ok(self
            .make(&name, "o", &mut mc, &["as", "-c", &source])
            .then_some(name))
    }

    fn assemble_for(&mut self, triple: &str, kernel: &Path) -> Result<()> {
        let source = format!("{triple}.s");
        let text = compile_for(triple, kernel, self.gpu, self.level)?;
        std::fs::write(self.folder.join(&source), text)?;
        let flags = [
            "-triple",
            triple,
            "-mcpu",
            self.gpu,
            "-filetype=obj",
            &source,
        ];
        let ours = [&["mc"], &flags[..]].concat();
        self.make(triple, "o", Command::new(LLVM_MC).args(flags), &ours);
        Ok(())
    }

    /// Makes one file in both ways. Says whether LLVM could.
    fn make(&mut self, name: &str, extension: &str, llvm: &mut Command, ours: &[&str]) -> bool {
        let pair =
            ["ours", "llvm"].map(|maker| self.folder.join(format!("{name}.{maker}.{extension}")));
        let run = |command: &mut Command, output: &Path| {
            // A file from an earlier run must not stand in for one that is not written now.
            let _ = std::fs::remove_file(output);
            output_of(command.current_dir(&self.folder).arg("-o").arg(output))
        };
        if run(llvm, &pair[1]).is_err() {
            self.skip(&llvm.get_program().to_string_lossy(), name);
            return false;
        }
        match run(Command::new(self.wavesmith).args(ours), &pair[0]) {
            Ok(_) => self.pairs.push(pair),
            Err(error) => self.failures.push(format!("{error:#}")),
        }
        true
    }

    fn skip(&mut self, program: &str, name: &str) {
        self.skipped.push(format!(
            "skipped: {program} fails on {name} for {} at {}",
            self.gpu, self.level
        ));
    }
}
