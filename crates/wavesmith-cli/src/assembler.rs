//! One source file through the assembler, as every front end runs it.

use std::path::{Path, PathBuf};

use wavesmith_asm::{Assembled, Options, Series};
use wavesmith_check::source::Source;

use crate::failure::Failure;
use crate::files;
use crate::report::{self, Reporter};

pub struct Assembler {
    pub options: Options,
    pub include_directories: Vec<PathBuf>,
    /// Also look for includes beside the file that names them.
    pub include_beside: bool,
    /// Run the checker, whose findings are then faults of the source.
    pub check: bool,
}

impl Default for Assembler {
    fn default() -> Assembler {
        Assembler {
            options: Options {
                threads: None,
                ..Options::default()
            },
            include_directories: Vec::new(),
            include_beside: false,
            check: false,
        }
    }
}

/// What a job has to say, held back until it is that job's turn.
#[derive(Default)]
pub struct Transcript {
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Transcript {
    pub fn show(self) -> Result<(), Failure> {
        report::show(&self.stderr);
        match self.stdout.is_empty() {
            true => Ok(()),
            false => files::write(Path::new("-"), &self.stdout),
        }
    }
}

impl Assembler {
    /// Faults in the source go to `transcript`; the result then has errors and no object.
    pub fn run(
        &self,
        series: &mut Series,
        input: &Path,
        reporter: &Reporter,
        transcript: &mut Transcript,
    ) -> Result<Assembled, Failure> {
        reporter.check_names(&self.options.allow);
        let (name, source) = (files::input_name(input), files::read(input)?);
        let mut includes = self.includes();
        let mut assembled = series.assemble(&name, &source, &mut includes);
        reporter.diagnostics(&assembled.diagnostics, &mut transcript.stderr);
        transcript.stdout.append(&mut assembled.printed);
        if let Some(object) = assembled.object.as_ref().filter(|_| self.check) {
            let wanted = wavesmith_check::Options {
                allow: self.options.allow.clone(),
                ..Default::default()
            };
            let mut source = Source {
                name: &name,
                text: &source,
                options: &self.options,
                includes: &mut includes,
            };
            let findings = source.check(object, &wanted);
            reporter.findings(&findings, &mut transcript.stderr);
            assembled
                .diagnostics
                .extend(findings.into_iter().map(|it| it.diagnostic));
            if assembled.has_errors() {
                assembled.object = None;
            }
        }
        Ok(assembled)
    }

    pub fn includes(&self) -> files::SearchPath<'_> {
        let limits = &self.options.limits;
        files::SearchPath {
            directories: &self.include_directories,
            beside: self.include_beside,
            max_size: limits.expansion.max(limits.section_size),
        }
    }

    /// The same, shown at once, for the single `output` that must not be one of the files read.
    pub fn run_for(
        &self,
        input: &Path,
        output: &Path,
        reporter: &Reporter,
    ) -> Result<Assembled, Failure> {
        let mut transcript = Transcript::default();
        let assembled = self.run(
            &mut Series::new(&self.options),
            input,
            reporter,
            &mut transcript,
        )?;
        transcript.show()?;
        files::refuse_overwriting(included(&assembled).chain([input]), [output])?;
        Ok(assembled)
    }
}

pub fn included(assembled: &Assembled) -> impl Iterator<Item = &Path> {
    assembled.files_read.iter().map(Path::new)
}

/// Reads `NAME=VALUE`, with the value in any of the assembler's bases.
pub fn definition(text: &str) -> Result<(String, i64), String> {
    let (name, value) = (text.split_once('='))
        .filter(|(name, _)| !name.is_empty())
        .ok_or("NAME=VALUE")?;
    let magnitude = value.strip_prefix('-').unwrap_or(value);
    let (radix, digits) = match magnitude.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &magnitude[2..]),
        [b'0', b'b' | b'B', ..] => (2, &magnitude[2..]),
        [b'0', b'o', ..] => (8, &magnitude[2..]),
        [b'0', ..] => (8, magnitude),
        _ => (10, magnitude),
    };
    match u64::from_str_radix(digits, radix) {
        Ok(number) if magnitude == value => Ok((name.into(), number as i64)),
        Ok(number) if number <= 1 << 63 => Ok((name.into(), (number as i64).wrapping_neg())),
        _ => Err(format!("a 64-bit integer as the value of `{name}`")),
    }
}

pub fn check_version(options: &Options) -> Result<(), Failure> {
    match options.code_object_version {
        Some(old @ ..4) if !options.legacy => Err(Failure::usage(format!(
            "LLVM has dropped code object version {old}; use 4, 5 or 6, or pass `--legacy`"
        ))),
        _ => Ok(()),
    }
}
