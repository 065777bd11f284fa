//! The recorded encodings: a `CONFIG.tsv` of statements and their bytes for each configuration.

use crate::config::Config;
use crate::mc::Outcome;
use crate::reference::Reference;
use crate::tools::{files_in, in_project, stem};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

pub fn default_folder() -> PathBuf {
    in_project("crates/wavesmith-isa/tests/encodings")
}

pub struct Recording {
    pub path: PathBuf,
    pub config: Config,
    text: String,
}

impl Recording {
    pub fn read_all(folder: &Path) -> Result<Vec<Recording>> {
        let read = |path: PathBuf| {
            let (config, text) = (Config(stem(&path)), std::fs::read_to_string(&path)?);
            Ok(Recording { path, config, text })
        };
        files_in(folder, "tsv")?.into_iter().map(read).collect()
    }

    pub fn statements(&self) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(statement)
    }
}

fn statement(line: &str) -> Option<&str> {
    line.split('\t')
        .next()
        .filter(|first| !first.is_empty() && !first.starts_with('#'))
}

#[derive(clap::Args)]
pub struct Options {
    /// The folder of .tsv files; a new line needs only its statement
    #[arg(default_value_os_t = default_folder(), hide_default_value = true)]
    folder: PathBuf,
    /// Change nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    reference: Reference,
}

pub fn record(options: &Options) -> Result<()> {
    let (mut changed, mut refused) = (0, 0);
    for recording in Recording::read_all(&options.folder)? {
        let (llvm, config) = (&options.reference, &recording.config);
        if config.is_newer() && llvm.triton.is_none() {
            println!("skipped {}, which needs --triton", config.0);
            continue;
        }
        llvm.check(config)?;
        let mut outcomes = llvm
            .assemble(config, &recording.statements().collect::<Vec<_>>())?
            .into_iter();
        let mut text = String::new();
        for (index, line) in recording.text.lines().enumerate() {
            let place = || format!("{}:{}", recording.path.display(), index + 1);
            let fresh =
                match statement(line).and_then(|statement| Some((statement, outcomes.next()?))) {
                    None => line.into(),
                    Some((statement, Outcome::Encoded { bytes, .. })) => {
                        format!("{statement}\t{bytes}")
                    }
                    Some((_, Outcome::Refused { .. })) if line.ends_with("\terror") => line.into(),
                    Some((statement, outcome)) => {
                        println!("{}: {statement}: {outcome}", place());
                        refused += 1;
                        line.into()
                    }
                };
            if fresh != line {
                println!("{}: {fresh}", place());
                changed += 1;
            }
            text += &(fresh + "\n");
        }
        if !options.check && text != recording.text {
            std::fs::write(&recording.path, text)?;
        }
    }
    println!("{changed} lines had other bytes than LLVM's");
    ensure!(
        refused == 0,
        "LLVM refuses {refused} statements; their lines are unchanged"
    );
    ensure!(!options.check || changed == 0, "run `cargo xtask record`");
    Ok(())
}
