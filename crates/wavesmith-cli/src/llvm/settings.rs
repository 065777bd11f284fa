//! What the `mc` and `clang` command lines have in common.

use wavesmith_asm::{Level, Traps};
use wavesmith_isa::{Target, TargetError};
use wavesmith_object::OsAbi;
use wavesmith_text::name;

use super::flags::Flag;
use crate::assembler::{self, FileAssembler};
use crate::failure::Failure;
use crate::native::limits;
use crate::report::{Color, Reporter};

/// Features of `-mattr` that steer only LLVM's compiler, and change no byte of assembled code.
const COMPILER_FEATURES: &str = "flat-for-global promote-alloca load-store-opt si-scheduler \
    enable-ds128 enable-prt-strict-null unaligned-access-mode unsafe-ds-offset-folding dumpcode \
    trap-handler precise-memory auto-waitcnt-before-barrier half-rate-64-ops";

#[derive(Clone, Copy)]
pub enum Setting {
    Triple,
    Processor,
    /// `+a,-b`
    Features,
    Feature(&'static str, bool),
    Include,
    Define,
    CodeObjectVersion,
    DebugInfo(bool),
    DwarfVersion,
    CompilationDirectory,
    PrefixMap,
    MainFile,
    Legacy,
    Check,
    Strict,
    Allow,
    Limit,
    FatalWarnings,
    NoWarnings,
    Color(Color),
    /// It changes nothing in what LLVM makes of assembly source.
    Ignored,
    Unsupported(&'static str),
}

#[derive(Default)]
pub struct Settings {
    pub triple: Option<String>,
    pub processor: Option<String>,
    compilation_directory: Option<String>,
    limits: Vec<String>,
    pub assembler: FileAssembler,
}

impl Settings {
    pub fn apply(
        &mut self,
        setting: Setting,
        flag: Flag,
        reporter: &mut Reporter,
    ) -> Result<(), Failure> {
        let options = &mut self.assembler.options;
        match setting {
            Setting::Triple => self.triple = Some(flag.text()),
            Setting::Processor => self.processor = Some(flag.text()),
            Setting::Features => {
                let text = flag.text().to_ascii_lowercase();
                let features = text.split(',').filter(|it| !it.is_empty());
                options
                    .target_options
                    .extend(features.filter_map(|feature| {
                        let name = feature.strip_prefix(['+', '-']).unwrap_or(feature);
                        let is_ours = COMPILER_FEATURES.split(' ').all(|it| it != name);
                        is_ours.then(|| (name.into(), !feature.starts_with('-')))
                    }));
            }
            Setting::Feature(name, on) => {
                options.target_options.retain(|(other, _)| other != name);
                options.target_options.push((name.into(), on));
            }
            Setting::Include => self.assembler.include_directories.push(flag.path()),
            Setting::Define => {
                let definition = assembler::definition(&flag.text());
                options
                    .defines
                    .push(definition.map_err(|expected| flag.invalid(&expected))?);
            }
            Setting::CodeObjectVersion => options.code_object_version = Some(flag.number(2..=6)?),
            Setting::DebugInfo(on) => options.debug_info = on,
            Setting::DwarfVersion => options.dwarf_version = Some(flag.number(2..=5)?),
            Setting::CompilationDirectory => self.compilation_directory = Some(flag.text()),
            Setting::PrefixMap => {
                let text = flag.text();
                let (old, new) = text
                    .split_once('=')
                    .ok_or_else(|| flag.invalid("OLD=NEW"))?;
                options.debug_prefix_map.push((old.into(), new.into()));
            }
            Setting::MainFile => options.debug_main_file = Some(flag.text()),
            Setting::Check => self.assembler.check = true,
            Setting::Strict => self.assembler.strict = true,
            Setting::Legacy => options.legacy = true,
            Setting::Allow => options.allow.push(flag.text()),
            Setting::Limit => {
                let written = flag.written.trim_start_matches('-');
                self.limits
                    .push(format!("--{}", written.replacen(' ', "=", 1)));
            }
            Setting::FatalWarnings => options.deny_warnings = true,
            Setting::NoWarnings => reporter.quiet = true,
            Setting::Color(color) => reporter.color = color,
            Setting::Ignored => {}
            Setting::Unsupported(why) => return Err(flag.unsupported(why)),
        }
        Ok(())
    }

    pub fn finish(mut self, reporter: &Reporter) -> Result<FileAssembler, Failure> {
        let options = &mut self.assembler.options;
        assembler::check_version(options)?;
        options.limits = limits::read(&self.limits)?;
        options.traps = Traps::Warn;
        options.debug_producer = std::env::var("DEBUG_PRODUCER").ok();
        options.deny_warnings &= !reporter.quiet;
        options.abi = self.triple.as_deref().map(abi).transpose()?;
        options.compilation_directory = self.compilation_directory.unwrap_or_else(|| {
            let directory = std::env::current_dir().unwrap_or_default();
            directory.to_string_lossy().into_owned()
        });
        if let Some(processor) = &self.processor {
            let mut target = Target::parse(processor)?;
            for (name, on) in &options.target_options {
                match target.set_option(name, *on) {
                    Err(TargetError::Unsupported { .. }) if !on => {}
                    // LLVM goes on too.
                    Err(error @ TargetError::Unsupported { .. }) => {
                        let ignored = Failure::new(name::IGNORED_OPTION, error.to_string());
                        reporter.show(Level::Warning, &ignored);
                    }
                    result => result?,
                }
            }
            options.target = Some(target);
        }
        Ok(self.assembler)
    }
}

/// As LLVM does, takes the operating system from wherever it stands in the triple.
pub fn abi(triple: &str) -> Result<OsAbi, Failure> {
    let mut parts = triple.split('-');
    if !parts
        .next()
        .is_some_and(|it| it == "amdgcn" || it.starts_with("amdgpu"))
    {
        let message = format!("`{triple}` is not an AMD GPU triple, such as `amdgcn-amd-amdhsa`");
        return Err(Failure::usage(message).named(name::UNKNOWN_TARGET));
    }
    let known = parts.find_map(|part| match part {
        "amdhsa" => Some(OsAbi::Hsa),
        "amdpal" => Some(OsAbi::Pal),
        "mesa3d" => Some(OsAbi::Mesa3d),
        _ => None,
    });
    Ok(known.unwrap_or(OsAbi::None))
}
