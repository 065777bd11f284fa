//! `wavesmith check`.

use std::io::IsTerminal;
use std::path::PathBuf;

use wavesmith::pipeline::{self, Assembler, Checked, Source};

use super::assemble_flags::Language;
use super::binary::{FileFlags, OpenFile};
use super::limits::LimitFlags;
use crate::assembler;
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::report::{self, Color, Origin, Reporter};

pub const EXAMPLES: &str = "\
Examples:
  wavesmith check kernel.s                   source, or a code object, bundle or library
  wavesmith check kernel.s --fix -o safe.s   the same source with the waits that it lacks
  wavesmith check kernel.s --slack           also the waits that are too strict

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
    match pipeline::is_binary(&file.contents) {
        true if flags.fix => Err(
            Failure::usage("`--fix` needs source, and this is a code object")
                .with_help("`wavesmith dis` makes source of it"),
        ),
        true => flags.check_objects(&file),
        false => flags.check_source(&file),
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

    fn check_objects(&self, file: &OpenFile) -> Outcome {
        let mut is_clean = true;
        let binary = file.binary();
        binary.check(&self.allow, self.slack, |found, object, findings| {
            let bundle = found.entry.map(|it| it.0);
            let origin = Origin {
                file: &file.name,
                bundle,
                object,
            };
            let mut text = String::new();
            for finding in findings {
                is_clean &= !finding.is_fault();
                self.reporter.object_finding(&finding, &origin, &mut text);
            }
            self.show(&text)
        })?;
        Ok(is_clean)
    }

    fn check_source(&self, file: &OpenFile) -> Outcome {
        let options = wavesmith_asm::Options {
            target: self.file.target,
            allow: self.allow.clone(),
            ..Default::default()
        };
        let settings = self.language.assembler(&self.limits, options)?;
        let mut assembler = Assembler::new(&settings.options);
        let source = &mut Source {
            name: &file.name,
            text: &file.contents,
            includes: &mut settings.includes(),
        };
        let Checked {
            assembled,
            mut findings,
        } = match self.fix {
            true => Checked {
                assembled: assembler.assemble(source),
                findings: Vec::new(),
            },
            false => assembler.check(source, self.slack),
        };
        if let Some(output) = self.output.as_deref().filter(|_| !assembled.has_errors()) {
            let inputs = assembler::included(&assembled).chain([&*self.file.path]);
            files::refuse_overwriting(inputs, [output])?;
            let name = match files::is_stream(output) {
                true => "<stdout>".into(),
                false => output.to_string_lossy(),
            };
            let fixed = assembler.fix(source, &name, self.slack)?;
            files::write_source(output, |sink| sink.write_all(&fixed.text))?;
            findings = fixed.findings;
        }
        let mut report = String::new();
        (self.reporter).diagnostics(&assembled.diagnostics, &mut report);
        self.reporter.findings(&findings, &mut report);
        self.show(&report)?;
        Ok(!assembled.has_errors() && !findings.iter().any(|it| it.finding.is_fault()))
    }
}
