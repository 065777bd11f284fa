//! The LLVM that is the reference for a configuration: llvm-mc, or LLVM 24 inside Triton.

use crate::config::Config;
use crate::mc::{Mc, Outcome};
use crate::tools::{in_project, output_of};
use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

#[derive(clap::Args)]
pub struct Reference {
    /// A Python that has Triton 3.9, whose LLVM 24 is the reference for the newer GPUs
    #[arg(long, value_name = "PYTHON")]
    pub triton: Option<PathBuf>,
}

impl Reference {
    /// Fails unless the reference runs and knows the GPU.
    pub fn check(&self, config: &Config) -> Result<()> {
        if !config.is_newer() {
            return Mc::reference(config).check();
        }
        let outcomes = self.assemble(config, &["s_endpgm"])?;
        let works = matches!(outcomes[..], [Outcome::Encoded { .. }]);
        ensure!(works, "LLVM 24 cannot assemble s_endpgm for {}", config.0);
        Ok(())
    }

    /// One outcome for each statement. Those of LLVM 24 have no printed text.
    pub fn assemble(&self, config: &Config, statements: &[&str]) -> Result<Vec<Outcome>> {
        if !config.is_newer() {
            return Mc::reference(config).assemble(statements);
        }
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(statements.join("\n").as_bytes())?;
        let mut python = Command::new(self.triton.as_ref().context("pass --triton")?);
        python.arg(in_project("xtask/triton/assemble.py"));
        let answers = output_of(python.arg(config.for_llvm24()).arg(file.path()))?;
        let outcomes = Vec::from_iter(answers.lines().map(outcome));
        ensure!(
            outcomes.len() == statements.len(),
            "LLVM 24 left out some answers"
        );
        Ok(outcomes)
    }
}

fn outcome(answer: &str) -> Outcome {
    match answer.split_once(' ') {
        Some((column, message)) => Outcome::Refused {
            column: column.parse().unwrap_or(0),
            message: message.into(),
        },
        None if answer == "crash" => Outcome::Crashed,
        None => Outcome::Encoded {
            bytes: answer.into(),
            text: String::new(),
        },
    }
}
