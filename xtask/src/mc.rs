//! Running a batch of statements through llvm-mc or `wavesmith mc`, and surviving crashes.

use crate::config::Config;
use anyhow::{Context, Result, ensure};
use std::fmt::Write as _;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

/// LLVM loses its buffered output when it crashes. That buffer holds fewer statements than this.
pub const BUFFERED_STATEMENTS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// `bytes` is hexadecimal, with `??` where a fixup goes.
    Encoded {
        bytes: String,
        text: String,
    },
    Refused {
        column: usize,
        message: String,
    },
    Crashed,
}

impl Outcome {
    /// Whether verdict, bytes and text are the same. The wording of refusals is free.
    pub fn agrees_with(&self, other: &Outcome) -> bool {
        matches!(
            (self, other),
            (Outcome::Refused { .. }, Outcome::Refused { .. })
        ) || self == other
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Outcome::Encoded { bytes, text } => write!(f, "{bytes}  {text}"),
            Outcome::Refused { column, message } => write!(f, "error at {column}: {message}"),
            Outcome::Crashed => f.write_str("crash"),
        }
    }
}

pub struct Mc {
    program: PathBuf,
    is_llvm: bool,
    flags: Vec<String>,
}

pub struct Run {
    pub crashed: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Mc {
    pub fn llvm(program: impl AsRef<Path>, config: &Config) -> Mc {
        Mc {
            program: program.as_ref().into(),
            is_llvm: true,
            flags: config.flags(),
        }
    }

    pub fn reference(config: &Config) -> Mc {
        Mc::llvm(config.reference(), config)
    }

    pub fn wavesmith(program: &Path, config: &Config) -> Mc {
        let flags = [vec!["mc".into()], config.flags()].concat();
        Mc {
            program: program.into(),
            is_llvm: false,
            flags,
        }
    }

    /// Fails unless the program runs and knows the GPU, so that a broken one is not taken for
    /// one that crashes on, or refuses, every statement.
    pub fn check(&self) -> Result<()> {
        let run = self.run(&[], "s_endpgm\n")?;
        let works = !run.crashed && run.stderr.is_empty() && run.stdout.contains("encoding");
        let (program, flags) = (self.program.display(), self.flags.join(" "));
        ensure!(
            works,
            "`{program} {flags}` cannot assemble s_endpgm\n{}",
            run.stderr
        );
        Ok(())
    }

    /// Streams go through files: LLVM writes each diagnostic in many small pieces, and each
    /// would wake the reader of a pipe.
    pub fn run(&self, flags: &[&str], source: &str) -> Result<Run> {
        static RUNS: AtomicUsize = AtomicUsize::new(0);
        let run = RUNS.fetch_add(1, Ordering::Relaxed);
        let base =
            std::env::temp_dir().join(format!("wavesmith-xtask-{}-{run}", std::process::id()));
        let [input, stdout, stderr] = ["in", "out", "err"].map(|kind| base.with_extension(kind));
        fs::write(&input, source)?;
        // A hang counts as a crash.
        let seconds = 10 + source.len() / 10_000;
        let status = Command::new("timeout")
            .arg(seconds.to_string())
            .arg(&self.program)
            .args(&self.flags)
            .args(flags)
            .arg("-show-encoding")
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .stdin(File::open(&input)?)
            .stdout(Stdio::from(File::create(&stdout)?))
            .stderr(Stdio::from(File::create(&stderr)?))
            .status()
            .context("cannot run timeout")?;
        fs::remove_file(input)?;
        Ok(Run {
            crashed: !matches!(status.code(), Some(0 | 1)),
            stdout: consume(&stdout)?,
            stderr: consume(&stderr)?,
        })
    }

    /// One outcome for each statement.
    pub fn assemble(&self, statements: &[&str]) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::with_capacity(statements.len());
        // Statements found to crash, which later runs leave out.
        let mut crashing = Vec::new();
        while outcomes.len() < statements.len() {
            let done = outcomes.len();
            let pending: Vec<_> = (done..statements.len())
                .map(|index| {
                    if crashing.contains(&index) {
                        ""
                    } else {
                        statements[index]
                    }
                })
                .collect();
            let run = self.run(&[], &source(&pending, |index| format!("L{index}_:")))?;
            let mut read = read_outcomes(&run);
            if !run.crashed && read.len() == pending.len() {
                outcomes.append(&mut read);
            } else if let Some(culprit) = self.find_crash(&pending, read.len().saturating_sub(1))? {
                read.truncate(read.len().saturating_sub(1).min(culprit));
                outcomes.append(&mut read);
                crashing.push(done + culprit);
            } else if pending.len() == 1 {
                outcomes.push(Outcome::Crashed);
            } else {
                let (front, back) = pending.split_at(pending.len() / 2);
                outcomes.extend(self.assemble(front)?);
                outcomes.extend(self.assemble(back)?);
            }
        }
        for index in crashing {
            outcomes[index] = Outcome::Crashed;
        }
        Ok(outcomes)
    }

    /// Finds the statement that crashes LLVM. Diagnostics are not buffered, so this puts an error
    /// before each statement and looks for the last one that was reported.
    fn find_crash(&self, statements: &[&str], from: usize) -> Result<Option<usize>> {
        if !self.is_llvm {
            return Ok(None);
        }
        let window = &statements[from..statements.len().min(from + BUFFERED_STATEMENTS)];
        let run = self.run(&[], &source(window, |_| ".err".into()))?;
        let last = run.stderr.lines().rev().find_map(diagnostic);
        let culprit = last.map(|(line, ..)| from + (line - 1) / 3);
        Ok(culprit.filter(|&index| run.crashed && !statements[index].is_empty()))
    }
}

fn consume(path: &Path) -> Result<String> {
    let text = String::from_utf8_lossy(&fs::read(path)?).into_owned();
    fs::remove_file(path)?;
    Ok(text)
}

/// Three lines a statement. The third is blank, as LLVM may swallow a line after an error.
fn source(statements: &[&str], marker: impl Fn(usize) -> String) -> String {
    let mut source = String::new();
    for (index, statement) in statements.iter().enumerate() {
        let _ = write!(source, "{}\n{statement}\n\n", marker(index));
    }
    source
}

/// The line, the column and the rest of `<stdin>:LINE:COLUMN: rest`.
pub fn diagnostic(line: &str) -> Option<(usize, usize, &str)> {
    let (line, rest) = line.strip_prefix("<stdin>:")?.split_once(':')?;
    let (column, rest) = rest.split_once(": ")?;
    Some((line.parse().ok()?, column.parse().ok()?, rest))
}

/// The bytes and text in a line of `-show-encoding` output.
pub fn encoded(line: &str) -> Option<(String, String)> {
    let (text, bytes) = line.split_once("; encoding: [")?;
    let bytes = bytes.strip_suffix(']')?.split(',');
    Some((
        bytes
            .map(|byte| byte.strip_prefix("0x").unwrap_or("??"))
            .collect(),
        text.split_whitespace().collect::<Vec<_>>().join(" "),
    ))
}

/// An outcome for each label that was printed.
fn read_outcomes(run: &Run) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    for line in run.stdout.lines() {
        if line.starts_with('L') && line.ends_with("_:") {
            outcomes.push(Outcome::Refused {
                column: 0,
                message: "nothing was printed".into(),
            });
        } else if let (Some((bytes, text)), Some(last)) = (encoded(line), outcomes.last_mut()) {
            *last = Outcome::Encoded { bytes, text };
        }
    }
    // Read backwards, so that a statement's first error overwrites its later ones.
    for (line, column, rest) in run.stderr.lines().rev().filter_map(diagnostic) {
        if let (Some(message), Some(outcome)) = (
            rest.strip_prefix("error: "),
            outcomes.get_mut((line - 1) / 3),
        ) {
            *outcome = Outcome::Refused {
                column,
                message: message.into(),
            };
        }
    }
    outcomes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_and_errors_go_to_their_statements() {
        let outcomes = read_outcomes(&Run {
            crashed: false,
            stdout: "L0_:\n\ts_branch  x ; encoding: [A,A,0x82,0xbf]\nL1_:\n\ts_nop 0 ; encoding: [0x00]\n".into(),
            stderr: "<stdin>:2:1: warning: odd\n<stdin>:5:7: error: first\n<stdin>:5:9: error: second\n".into(),
        });
        let shown: Vec<_> = outcomes.iter().map(Outcome::to_string).collect();
        assert_eq!(shown, ["????82bf  s_branch x", "error at 7: first"]);
    }

    /// An assembler that dies at `boom`, and like LLVM loses the output that it had buffered.
    const FRAGILE: &str = r#"n=0
while read -r line; do
  n=$((n + 1))
  case $line in
    boom) exit 101 ;;
    .err | bad) echo "<stdin>:$n:1: error: no" >&2 ;;
    L*) out="$out$line\n" ;;
    ?*) out="$out$line ; encoding: [0x01]\n" ;;
  esac
  [ $((n % 7)) = 0 ] && printf "$out" && out=
done
printf "$out""#;

    #[test]
    fn a_crash_costs_only_its_own_statement() {
        let statements = [
            "boom", "a", "bad", "b", "c", "boom", "boom", "d", "bad", "e", "boom",
        ];
        let expected = statements.map(|statement| match statement {
            "boom" => "crash".into(),
            "bad" => "error at 1: no".into(),
            text => format!("01  {text}"),
        });
        for is_llvm in [true, false] {
            let flags = vec!["-c".into(), FRAGILE.into()];
            let mc = Mc {
                program: "sh".into(),
                is_llvm,
                flags,
            };
            let outcomes = mc.assemble(&statements).unwrap();
            assert_eq!(
                Vec::from_iter(outcomes.iter().map(Outcome::to_string)),
                expected
            );
        }
    }
}
