//! The flags of `wavesmith as`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use wavesmith_asm::{Options, TextOutput};
use wavesmith_isa::Target;

use super::limits::LimitFlags;
use super::link::Linking;
use crate::assembler::{self, FileAssembler};
use crate::failure::Failure;
use crate::report::Reporter;

const DWARF_VERSION: u8 = 5;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Source files; - is standard input; @FILE reads more arguments from FILE
    #[arg(required = true, value_name = "SOURCE")]
    pub inputs: Vec<PathBuf>,
    /// The one file to write; many sources are linked into it
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write NAME.co, or NAME.o, here for each NAME.s
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    pub out_dir: Option<PathBuf>,
    /// Stop at relocatable objects
    #[arg(short = 'c')]
    pub no_link: bool,
    /// Print the source with macros expanded, and make no object
    #[arg(short = 'E', conflicts_with_all = ["no_link", "out_dir", "listing"])]
    pub expand: bool,
    /// Write only the bytes of the code, as NAME.bin
    #[arg(long, conflicts_with_all = ["no_link", "expand"])]
    pub raw: bool,
    /// Also print address, bytes and source side by side
    #[arg(long)]
    pub listing: bool,
    /// Also run `wavesmith check`, and write nothing if it finds a fault
    #[arg(long)]
    check: bool,
    /// With --check, also the hazards that only LLVM guards
    #[arg(long, requires = "check")]
    strict: bool,
    /// For the benchmark, which shows what the short cuts gain. It changes no output
    #[arg(long, hide = true)]
    no_short_cuts: bool,
    /// The GPU, as in gfx90a:xnack- [default: the source's .amdgcn_target]
    #[arg(long, value_name = "GPU", value_parser = Target::parse)]
    target: Option<Target>,
    #[command(flatten)]
    language: Language,
    /// Record the source's lines for debuggers and profilers
    #[arg(short = 'g')]
    debug_info: bool,
    /// The directory that -g records source paths as relative to
    #[arg(long, value_name = "DIR", default_value = ".")]
    debug_dir: String,
    /// Also -MD: write OUTPUT.d for each output, listing the files read
    #[arg(long)]
    pub depfiles: bool,
    /// Also -MF: write those lists to FILE instead
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    #[command(flatten)]
    pub linking: Linking,
    #[command(flatten)]
    pub reporter: Reporter,
    /// Silence a warning, or take LLVM's result where Wavesmith is stricter
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub allow: Vec<String>,
    /// Make warnings errors
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    limits: LimitFlags,
}

/// How source is read, here and by `check`.
#[derive(clap::Args)]
pub struct Language {
    /// Look for included files here too
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Define a symbol; NAME alone gives it the value 1
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = definition)]
    define: Vec<(String, i64)>,
    /// Accept spellings that LLVM has dropped
    #[arg(long)]
    legacy: bool,
    /// Unless the source says otherwise [default: 6]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(2..=6))]
    code_object_version: Option<u8>,
}

impl Language {
    /// An assembler with these flags, and otherwise `options`.
    pub fn assembler(
        &self,
        limits: &LimitFlags,
        options: Options,
    ) -> Result<FileAssembler, Failure> {
        let options = Options {
            code_object_version: self.code_object_version,
            defines: self.define.clone(),
            legacy: self.legacy,
            limits: limits.limits(),
            ..options
        };
        assembler::check_version(&options)?;
        Ok(FileAssembler {
            options,
            include_directories: self.include.clone(),
            include_beside: true,
            ..FileAssembler::default()
        })
    }
}

pub fn definition(text: &str) -> Result<(String, i64), String> {
    if !text.is_empty() && !text.contains('=') {
        return Ok((text.into(), 1));
    }
    assembler::definition(text).map_err(|expected| format!("expected {expected}"))
}

impl Flags {
    pub fn assembler(&self) -> Result<FileAssembler, Failure> {
        let options = Options {
            target: self.target,
            debug_info: self.debug_info,
            dwarf_version: self.debug_info.then_some(DWARF_VERSION),
            compilation_directory: self.debug_dir.clone(),
            allow: self.allow.clone(),
            deny_warnings: self.deny_warnings,
            source_map: self.listing,
            short_cuts: !self.no_short_cuts,
            // Several sources keep the threads busy already.
            threads: match self.inputs.len() {
                1 => self.linking.jobs,
                _ => Some(NonZeroUsize::MIN),
            },
            text: if self.expand {
                TextOutput::Expanded
            } else {
                TextOutput::None
            },
            ..Options::default()
        };
        Ok(FileAssembler {
            check: self.check,
            is_batch: self.inputs.len() > 1,
            strict: self.strict,
            warns_of_launch: true,
            ..self.language.assembler(&self.limits, options)?
        })
    }
}
