//! Finding and running programs.

use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

pub const CLANG: &str = "clang-22";
pub const LLD: &str = "ld.lld-22";
pub const LLVM_MC: &str = "llvm-mc-22";
pub const TRIPLE: &str = "amdgcn-amd-amdhsa";

/// A path inside the repository.
pub fn in_project(path: &str) -> PathBuf {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask).join(path)
}

/// A folder under `target/` for a task's files.
pub fn work_folder(name: &str) -> Result<PathBuf> {
    let folder = in_project("target/xtask").join(name);
    std::fs::create_dir_all(&folder).with_context(|| folder.display().to_string())?;
    Ok(folder)
}

/// The files of `folder` with this extension, in order of name.
pub fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).with_context(|| folder.display().to_string())? {
        files.push(entry?.path());
    }
    files.retain(|file| file.extension().is_some_and(|found| found == extension));
    ensure!(
        !files.is_empty(),
        "{} has no .{extension} file",
        folder.display()
    );
    files.sort();
    Ok(files)
}

pub fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Runs a command that must succeed, and returns its standard output.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {}", shown(command)))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint: Vec<_> = complaint.lines().take(6).collect();
        bail!(
            "{}: {}\n{}",
            shown(command),
            output.status,
            complaint.join("\n")
        );
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Runs a long command that must succeed, and lets it show its progress.
pub fn watch(command: &mut Command) -> Result<()> {
    ensure!(command.status()?.success(), "{command:?} failed");
    Ok(())
}

/// The start of a command line.
fn shown(command: &Command) -> String {
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args().take(12));
    words
        .map(|word| word.to_string_lossy())
        .collect::<Vec<_>>()
        .join(" ")
}

#[derive(clap::Args)]
pub struct Wavesmith {
    /// The binary to test [default: a fresh build]
    #[arg(long, value_name = "PATH")]
    wavesmith: Option<PathBuf>,
}

impl Wavesmith {
    /// The binary that was named, or else a fresh release build.
    pub fn path(&self) -> Result<PathBuf> {
        self.path_or(|| {
            let mut build = Command::new(env!("CARGO"));
            build.args("build --release --bin wavesmith --target-dir target".split(' '));
            watch(build.current_dir(in_project("")))?;
            Ok(in_project("target/release/wavesmith"))
        })
    }

    pub fn path_or(&self, build: impl FnOnce() -> Result<PathBuf>) -> Result<PathBuf> {
        match &self.wavesmith {
            Some(path) => path
                .canonicalize()
                .with_context(|| path.display().to_string()),
            None => build(),
        }
    }
}

/// For each pair of ELF files that differ to a linker or a loader, a line that says in what.
pub fn differences(pairs: &[[PathBuf; 2]]) -> Result<Vec<String>> {
    let mut python = Command::new("python3");
    python.arg(in_project("xtask/same_object.py"));
    let report = output_of(python.arg("--exit-zero").args(pairs.as_flattened()))?;
    Ok(report.lines().map(String::from).collect())
}
