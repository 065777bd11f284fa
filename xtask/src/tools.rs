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
    /// The binary to test [default: a fresh release build]
    #[arg(long, value_name = "PATH")]
    wavesmith: Option<PathBuf>,
}

impl Wavesmith {
    pub fn path(&self) -> Result<PathBuf> {
        if let Some(path) = &self.wavesmith {
            return path
                .canonicalize()
                .with_context(|| path.display().to_string());
        }
        let mut build = Command::new(env!("CARGO"));
        build.args([
            "build",
            "--release",
            "--bin",
            "wavesmith",
            "--target-dir",
            "target",
        ]);
        ensure!(
            build.current_dir(in_project("")).status()?.success(),
            "the release build failed"
        );
        Ok(in_project("target/release/wavesmith"))
    }
}

#[derive(clap::Args)]
pub struct SameObject {
    /// The script that says whether two ELF files mean the same [default: ../shared/bin/same_object.py]
    #[arg(long, value_name = "PATH", default_value_os_t = in_project("../shared/bin/same_object.py"), hide_default_value = true)]
    same_object: PathBuf,
}

impl SameObject {
    /// For each pair of files that differ, a line that says in what.
    pub fn differences(&self, pairs: &[[PathBuf; 2]]) -> Result<Vec<String>> {
        // One interpreter serves all the pairs.
        const DRIVER: &str = "import runpy, sys
differing = runpy.run_path(sys.argv[1])['differing']
for ours, theirs in zip(sys.argv[2::2], sys.argv[3::2]):
    if keys := differing(ours, theirs):
        print(f'{ours} differs in', ', '.join(keys))";
        let script = &self.same_object;
        ensure!(
            script.is_file(),
            "{} is missing; give --same-object",
            script.display()
        );
        let mut python = Command::new("python3");
        let report = output_of(
            python
                .args(["-c", DRIVER])
                .arg(script)
                .args(pairs.as_flattened()),
        )?;
        Ok(report.lines().map(String::from).collect())
    }
}
