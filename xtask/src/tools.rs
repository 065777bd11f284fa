//! Finding and running programs.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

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
        .with_context(|| format!("cannot run {command:?}"))?;
    let complaint =
        String::from_utf8_lossy(&output.stderr) + String::from_utf8_lossy(&output.stdout);
    let complaint: Vec<_> = complaint.lines().take(6).collect();
    ensure!(
        output.status.success(),
        "{command:?}: {}\n{}",
        output.status,
        complaint.join("\n")
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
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
