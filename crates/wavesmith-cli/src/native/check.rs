//! `wavesmith check`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use wavesmith_check::source::Source as Text;
use wavesmith_object::bundle;
use wavesmith_text::name;

use super::assemble_flags::Language;
use super::code_objects::{Progress, Source};
use super::limits::LimitFlags;
use crate::assembler;
use crate::failure::{Failure, Outcome};
use crate::files::{self, Contents};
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
    source: Source,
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
    let file = flags.source.read()?;
    match file.starts_with(b"\x7fELF") || bundle::is_container(&file) {
        true if flags.fix => Err(
            Failure::usage("`--fix` needs source, and this is a code object")
                .with_help("`wavesmith dis` makes source of it"),
        ),
        true => flags.check_objects(&file),
        false => flags.check_source(&file),
    }
}

impl Flags {
    fn options(&self) -> wavesmith_check::Options {
        wavesmith_check::Options {
            slack: self.slack,
            allow: self.allow.clone(),
        }
    }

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

    fn check_objects(&self, file: &Contents) -> Outcome {
        let (progress, mut is_clean) = (Progress::new(&self.reporter), true);
        let name = files::input_name(&self.source.path);
        self.source.each(file, &progress, |found| {
            let object = self.source.object(&found)?;
            let origin = Origin {
                file: &name,
                bundle: found.entry.map(|it| it.0),
                object: &object,
            };
            let mut text = String::new();
            for finding in wavesmith_check::check(&object, &self.options()).findings {
                is_clean &= !finding.is_fault();
                self.reporter.object_finding(&finding, &origin, &mut text);
            }
            self.show(&text)
        })?;
        Ok(is_clean)
    }

    fn check_source(&self, text: &[u8]) -> Outcome {
        let options = wavesmith_asm::Options {
            target: self.source.target,
            allow: self.allow.clone(),
            ..Default::default()
        };
        let assembler = self.language.assembler(&self.limits, options)?;
        let (name, mut includes) = (files::input_name(&self.source.path), assembler.includes());
        let assembled = wavesmith_asm::assemble(&name, text, &assembler.options, &mut includes);
        let mut report = String::new();
        self.reporter
            .diagnostics(&assembled.diagnostics, &mut report);
        let mut source = Text {
            name: &name,
            text,
            options: &assembler.options,
            includes: &mut includes,
        };
        let findings = match (&assembled.object, &self.output) {
            (None, _) => return self.show(&report).map(|()| false),
            (Some(object), None) => source.check(object, &self.options()),
            (Some(_), Some(output)) => {
                files::refuse_overwriting(
                    assembler::included(&assembled).chain([&*self.source.path]),
                    [&**output],
                )?;
                self.write_fixed(&mut source, output)?
            }
        };
        self.reporter.findings(&findings, &mut report);
        self.show(&report)?;
        Ok(!findings.iter().any(|it| it.finding.is_fault()))
    }

    /// Gives what still stands.
    fn write_fixed(
        &self,
        source: &mut Text,
        output: &Path,
    ) -> Result<Vec<wavesmith_check::source::Located>, Failure> {
        let name = if files::is_stream(output) {
            "<stdout>".into()
        } else {
            output.to_string_lossy()
        };
        let fixed =
            wavesmith_check::fix::fix(source, &name, &self.options()).map_err(|faults| {
                let why = faults
                    .iter()
                    .find(|it| it.level == wavesmith_asm::Level::Error)
                    .map_or("", |it| &it.message);
                Failure::new(
                    name::UNFIXABLE,
                    format!("with its cures in, the source no longer assembles: {why}"),
                )
                .with_help("without `--fix`, each finding says what to insert")
            })?;
        files::write(output, &fixed.text)?;
        Ok(fixed.findings)
    }
}
