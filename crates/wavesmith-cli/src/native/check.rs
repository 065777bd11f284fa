//! `wavesmith check`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavesmith::pipeline::{self, Assembler, Checked, Checks, Code, Source};
use wavesmith_asm::{Diagnostic, Level};
use wavesmith_check::Baseline;
use wavesmith_text::name;

use super::assemble_flags::Language;
use super::binary::{FileFlags, OpenFile};
use super::limits::LimitFlags;
use crate::assembler::{self, FileAssembler};
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::report::{self, Color, Findings, Origin, Reporter};

pub const EXAMPLES: &str = "\
Examples:
  wavesmith check kernel.s                    source, or a code object, bundle or library
  wavesmith check kernel.s --fix -o safe.s    the same source with the waits that it lacks
  wavesmith check kernel.s --slack            also the waits that are too strict
  wavesmith check kernel.s --since kernel.co  only what a patch has brought in

A comment such as `// wavesmith: allow(missing-wait)` allows a finding on its line.";

#[derive(clap::Args)]
#[command(mut_arg("path", |it| it.help("Source, a code object, an offload bundle, or a host program or library; - is standard input")))]
#[command(mut_arg("target", |it| it.help("The GPU that the source is for, or the only one whose code is checked")))]
pub struct Flags {
    #[command(flatten)]
    file: FileFlags,
    /// Write the source with the weakest waits and nops that cure it
    #[arg(long, requires = "output")]
    fix: bool,
    /// Where --fix writes; - is standard output
    #[arg(short, long, value_name = "FILE", requires = "fix")]
    output: Option<PathBuf>,
    /// Also list waits that are stricter than needed
    #[arg(long)]
    slack: bool,
    /// Also report, and with --fix cure, the hazards that only LLVM guards
    #[arg(long)]
    strict: bool,
    /// Only the findings that this older source or code object does not have
    #[arg(long, value_name = "OLD")]
    since: Option<PathBuf>,
    /// Show every finding, however long that makes the report
    #[arg(long)]
    all: bool,
    /// Pass over a finding, wherever it is
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow: Vec<String>,
    #[command(flatten)]
    language: Language,
    #[command(flatten)]
    reporter: Reporter,
    #[command(flatten)]
    limits: LimitFlags,
}

pub fn run(mut flags: Flags, reporter: &mut Reporter) -> Outcome {
    *reporter = flags.reporter;
    reporter.check_names(&flags.allow);
    if flags.reporter.color == Color::Auto
        && !flags.writes_source()
        && !std::io::stdout().is_terminal()
    {
        flags.reporter.color = Color::Never;
    }
    let file = flags.file.open(&flags.reporter)?;
    let mut checks = Checks {
        slack: flags.slack,
        strict: flags.strict,
        allow: flags.allow.clone(),
        since: None,
    };
    if let Some(old) = &flags.since {
        let Some(baseline) = flags.baseline(old, &checks)? else {
            return Ok(false);
        };
        checks.since = Some(Arc::new(baseline));
    }
    match pipeline::is_binary(&file.contents) {
        true if flags.fix => Err(
            Failure::usage("`--fix` needs source, and this is a code object")
                .with_help("`wavesmith dis` makes source of it"),
        ),
        true => flags.check_objects(&file, &checks),
        false => flags.check_source(&file, &checks),
    }
}

impl Flags {
    fn writes_source(&self) -> bool {
        self.output.as_deref().is_some_and(files::is_stream)
    }

    /// The report is the command's output, unless the fixed source is.
    fn show(&self, text: &str) -> Result<(), Failure> {
        if self.writes_source() {
            report::show(text);
        } else if !text.is_empty() {
            files::print(text)?;
        }
        Ok(())
    }

    fn settings(&self) -> Result<FileAssembler, Failure> {
        let options = wavesmith_asm::Options {
            target: self.file.target,
            allow: self.allow.clone(),
            ..Default::default()
        };
        self.language.assembler(&self.limits, options)
    }

    /// Absent if the old version is source that does not assemble, which has then been said.
    fn baseline(&self, path: &Path, checks: &Checks) -> Result<Option<Baseline>, Failure> {
        if files::is_stream(path) && files::is_stream(&self.file.path) {
            return Err(Failure::usage(
                "only one of the two versions can come from standard input",
            ));
        }
        let flags = self.file.for_other(path);
        let file = flags.open(&self.reporter)?;
        if pipeline::is_binary(&file.contents) {
            return Ok(Some(file.binary().baseline(checks)?));
        }
        let settings = self.settings()?;
        let assembled = Assembler::new(&settings.options).assemble(&mut Source {
            name: &file.name,
            text: &file.contents,
            includes: &mut settings.includes(),
        });
        let (mut baseline, mut faults) = (Baseline::default(), String::new());
        match &assembled.object {
            Some(object) => baseline.add(object, checks),
            None => self
                .reporter
                .diagnostics(&assembled.diagnostics, &mut faults),
        }
        self.show(&faults)?;
        Ok(assembled.object.map(|_| baseline))
    }

    /// Shows the report after `text`. Says whether it has no error.
    fn conclude(&self, findings: Findings, mut text: String) -> Outcome {
        let is_clean = !findings.has_errors();
        findings.finish(&mut text);
        self.show(&text).map(|()| is_clean)
    }

    fn check_objects(&self, file: &OpenFile, checks: &Checks) -> Outcome {
        let mut findings = Findings::new(&self.reporter, self.all);
        let checked = file.binary().check(checks, |found, object, report| {
            let origin = Origin {
                file: &file.name,
                bundle: found.entry.map(|it| it.0),
                object,
            };
            findings.add_object(&report, &origin);
            self.show(&findings.take_json())
        });
        // A damaged object does not take back what was found before it.
        let is_clean = self.conclude(findings, String::new())?;
        if let (Err(failure), Some(to)) = (&checked, self.file.target)
            && failure.name == name::NO_CODE_OBJECT
        {
            let obstacles =
                self.reporter
                    .porting(Code::Binary(&file.binary()), &file.name, to, None);
            file.end_progress();
            self.reporter.show(Level::Error, failure);
            return self.show(&obstacles).map(|()| false);
        }
        checked.map(|()| is_clean)
    }

    /// For source that is sound for the GPU that it names, and `--target` another: the error that
    /// says so, and what keeps it from moving.
    fn port_source(
        &self,
        file: &OpenFile,
        faults: &[Diagnostic],
    ) -> Result<Option<String>, Failure> {
        let mismatch = faults.iter().find(|it| it.name == name::TARGET_MISMATCH);
        let Some((mismatch, to)) = mismatch.zip(self.file.target) else {
            return Ok(None);
        };
        let mut settings = self.settings()?;
        settings.options.target = None;
        let own = Assembler::new(&settings.options).assemble_with_map(&mut Source {
            name: &file.name,
            text: &file.contents,
            includes: &mut settings.includes(),
        });
        let code = own
            .object
            .as_ref()
            .map(|it| Code::Assembled(it, &own.source_map));
        let obstacles = code.map(|it| self.reporter.porting(it, &file.name, to, None));
        let mut text = String::new();
        self.reporter
            .diagnostics(std::slice::from_ref(mismatch), &mut text);
        Ok(obstacles.map(|it| text + &it))
    }

    fn check_source(&self, file: &OpenFile, checks: &Checks) -> Outcome {
        let settings = self.settings()?;
        let mut assembler = Assembler::new(&settings.options);
        let source = &mut Source {
            name: &file.name,
            text: &file.contents,
            includes: &mut settings.includes(),
        };
        let Checked {
            assembled,
            mut report,
        } = match self.fix {
            true => Checked {
                assembled: assembler.assemble(source),
                report: Default::default(),
            },
            false => assembler.check(source, checks),
        };
        if let Some(output) = self.output.as_deref().filter(|_| !assembled.has_errors()) {
            let inputs = assembler::included(&assembled).chain([&*self.file.path]);
            let inputs = inputs.chain(self.since.as_deref());
            files::refuse_overwriting(inputs, [output])?;
            let name = match files::is_stream(output) {
                true => "<stdout>".into(),
                false => output.to_string_lossy(),
            };
            let fixed = assembler.fix(source, &name, checks)?;
            files::write_source(output, |sink| sink.write_all(&fixed.text))?;
            report = fixed.report;
        }
        let (mut text, mut findings) = (String::new(), Findings::new(&self.reporter, self.all));
        match self.port_source(file, &assembled.diagnostics)? {
            Some(obstacles) => text = obstacles,
            None => self.reporter.diagnostics(&assembled.diagnostics, &mut text),
        }
        findings.add_source(&report);
        Ok(self.conclude(findings, text)? && !assembled.has_errors())
    }
}
