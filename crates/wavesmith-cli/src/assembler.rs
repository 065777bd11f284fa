//! Takes a source file through the library's assembler, for every front end.

use std::path::{Path, PathBuf};

use wavesmith::pipeline::{Assembler, Checked, Checks, Linker, Source};
use wavesmith_asm::{Assembled, Options};

use crate::failure::Failure;
use crate::files;
use crate::report::{self, Findings, Reporter};

pub struct FileAssembler {
    pub options: Options,
    pub include_directories: Vec<PathBuf>,
    /// Also look for includes beside the file that names them.
    pub include_beside: bool,
    /// Run the checker, whose findings are then faults of the source.
    pub check: bool,
    /// Whether other sources follow, which use the same memory again.
    pub is_batch: bool,
    /// With `check`, take in the hazards that only LLVM guards.
    pub strict: bool,
    /// Without `check`, warn of kernels that cannot start. LLVM does not, so its stand-ins do not.
    pub warns_of_launch: bool,
    /// What will link each source alone, if anything will.
    pub linker: Option<Linker>,
}

impl Default for FileAssembler {
    fn default() -> FileAssembler {
        FileAssembler {
            options: Options {
                threads: None,
                ..Options::default()
            },
            include_directories: Vec::new(),
            include_beside: false,
            check: false,
            is_batch: false,
            strict: false,
            warns_of_launch: false,
            linker: None,
        }
    }
}

/// What a job prints. It is held back so that the jobs of a batch print in order.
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

impl FileAssembler {
    /// Faults in the source go to `transcript`; the result then has errors and no object.
    pub fn run(
        &self,
        assembler: &mut Assembler,
        input: &Path,
        reporter: &Reporter,
        transcript: &mut Transcript,
    ) -> Result<Assembled, Failure> {
        reporter.check_names(&self.options.allow);
        let text = &match self.is_batch {
            true => files::read_in_batch(input)?,
            false => files::read_alone(input).inspect(|text| crate::heap::prepare_for(text))?,
        };
        let source = &mut Source {
            name: &files::input_name(input),
            text,
            includes: &mut self.includes(),
        };
        let mut assembled = match self.check {
            true => self.check(assembler, source, reporter, &mut transcript.stderr),
            false => {
                let mut assembled = assembler.assemble(source);
                if let Some(object) = assembled.object.as_ref().filter(|_| self.warns_of_launch) {
                    let warnings = assembler.launch_warnings(source, object);
                    (assembled.diagnostics).extend(warnings.into_iter().map(|it| it.diagnostic));
                }
                reporter.diagnostics(&assembled.diagnostics, &mut transcript.stderr);
                assembled
            }
        };
        if let Some(linker) = &self.linker {
            let shown = assembled.diagnostics.len();
            assembler.try_link(source, &mut assembled, linker);
            reporter.diagnostics(&assembled.diagnostics[shown..], &mut transcript.stderr);
        }
        transcript.stdout.append(&mut assembled.printed);
        Ok(assembled)
    }

    /// Assembles and checks. The findings join the result's diagnostics.
    fn check(
        &self,
        assembler: &mut Assembler,
        source: &mut Source,
        reporter: &Reporter,
        out: &mut String,
    ) -> Assembled {
        let checks = Checks {
            strict: self.strict,
            allow: self.options.allow.clone(),
            ..Checks::default()
        };
        let Checked {
            mut assembled,
            report,
        } = assembler.check(source, &checks);
        reporter.diagnostics(&assembled.diagnostics, out);
        let mut findings = Findings::new(reporter, false);
        findings.add_source(&report);
        findings.finish(out);
        (assembled.diagnostics).extend(report.findings.into_iter().map(|it| it.diagnostic));
        assembled
    }

    pub fn includes(&self) -> files::SearchPath<'_> {
        let limits = &self.options.limits;
        files::SearchPath {
            directories: &self.include_directories,
            beside: self.include_beside,
            max_size: limits.expansion.max(limits.section_size),
        }
    }

    /// Like [`run`](Self::run) for a single source. It shows the diagnostics at once, and refuses
    /// any of `outputs` that is one of the files read.
    pub fn run_for(
        &self,
        input: &Path,
        outputs: &[PathBuf],
        reporter: &Reporter,
    ) -> Result<Assembled, Failure> {
        let mut transcript = Transcript::default();
        let assembled = self.run(
            &mut Assembler::new(&self.options),
            input,
            reporter,
            &mut transcript,
        )?;
        transcript.show()?;
        files::refuse_overwriting(
            included(&assembled).chain([input]),
            outputs.iter().map(PathBuf::as_path),
        )?;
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
