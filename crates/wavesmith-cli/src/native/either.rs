//! Reading a file that may be source or a binary, for the commands that take both alike.

use wavesmith::pipeline::{self, Assembler, Binary, Code, Source};
use wavesmith_asm::{Assembled, Level};
use wavesmith_isa::Target;

use super::assemble_flags::Language;
use super::binary::OpenFile;
use super::limits::LimitFlags;
use crate::failure::Failure;
use crate::report::{self, Reporter};

pub const FILE_HELP: &str =
    "Source, a code object, an offload bundle, or a host program or library; - is standard input";
pub const TARGET_HELP: &str = "The GPU that source is for, or the only one whose code is read";

/// How source is read.
#[derive(clap::Args)]
pub struct SourceFlags {
    #[command(flatten)]
    language: Language,
    /// Take LLVM's result where Wavesmith is stricter
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow: Vec<String>,
    #[command(flatten)]
    limits: LimitFlags,
}

pub enum Loaded<'a> {
    Source(Box<Assembled>),
    Binary(Binary<'a>),
}

impl SourceFlags {
    /// Shows the errors of source that does not assemble. Its warnings are for `as` to give.
    pub fn load<'a>(
        &self,
        file: &'a OpenFile,
        target: Option<Target>,
        reporter: &Reporter,
    ) -> Result<Loaded<'a>, Failure> {
        reporter.check_names(&self.allow);
        if pipeline::is_binary(&file.contents) {
            return Ok(Loaded::Binary(file.binary()));
        }
        let options = wavesmith_asm::Options {
            target,
            allow: self.allow.clone(),
            ..Default::default()
        };
        let settings = self.language.assembler(&self.limits, options)?;
        let mut assembled = Assembler::new(&settings.options).assemble_with_map(&mut Source {
            name: &file.name,
            text: &file.contents,
            includes: &mut settings.includes(),
        });
        let mut errors = String::new();
        assembled.diagnostics.retain(|it| it.level == Level::Error);
        reporter.diagnostics(&assembled.diagnostics, &mut errors);
        report::show(&errors);
        Ok(Loaded::Source(assembled.into()))
    }
}

impl Loaded<'_> {
    /// Absent for source that does not assemble.
    pub fn code(&self) -> Option<Code<'_>> {
        Some(match self {
            Loaded::Source(it) => Code::Assembled(it.object.as_ref()?, &it.source_map),
            Loaded::Binary(binary) => Code::Binary(binary),
        })
    }
}
