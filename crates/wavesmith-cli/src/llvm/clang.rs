//! The clang driver, on assembly source and objects.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use wavesmith_asm::Level;
use wavesmith_text::name;

use super::clang_flags::{ASSEMBLER, BACK_END, DRIVER, Meaning};
use super::flags::{self, Argument, Flag, Row};
use super::lld::Link;
use super::settings::{Setting, Settings};
use crate::assembler::FileAssembler;
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::linker::LinkInput;
use crate::report::Reporter;

const DEFAULT_TRIPLE: &str = "amdgcn-amd-amdhsa";
const DEFAULT_DWARF_VERSION: u8 = 5;
/// What clang would compile. It gives any other unknown file to the linker.
const COMPILED: [&str; 17] = [
    "c", "cc", "cp", "cpp", "cxx", "c++", "C", "h", "hpp", "i", "ii", "cl", "clcpp", "hip", "cu",
    "ll", "bc",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Source,
    /// Source that clang would put through the C preprocessor.
    Preprocessed,
    Object,
}

#[derive(Default)]
pub(super) struct Driver {
    pub settings: Settings,
    inputs: Vec<(PathBuf, Kind)>,
    language: Option<String>,
    output: Option<PathBuf>,
    to_assembler: Vec<OsString>,
    to_back_end: Vec<OsString>,
    pub to_linker: Vec<OsString>,
    /// For each input, how many of the linker's arguments came before it.
    linker_positions: Vec<usize>,
    no_link: bool,
    syntax_only: bool,
    wave64: bool,
    verbose: bool,
    version: bool,
    help: bool,
}

pub fn run(arguments: Vec<OsString>, reporter: &mut Reporter) -> Outcome {
    let mut driver = Driver::new(arguments, reporter)?;
    if driver.help {
        return super::print_help("clang [FLAGS] INPUT...", "the clang driver", DRIVER);
    }
    if driver.version || driver.verbose && driver.inputs.is_empty() {
        let triple = driver.settings.triple.as_deref().unwrap_or(DEFAULT_TRIPLE);
        return super::print_version("clang", &format!("Target: {triple}\nThread model: posix\n"));
    }
    // The objects may all be among the linker's own arguments, as with `-Wl,@FILE`.
    if driver.inputs.is_empty() && (driver.no_link || driver.to_linker.is_empty()) {
        return Err(Failure::usage("no input files"));
    }
    if driver.inputs.iter().all(|(path, _)| files::is_stream(path)) {
        driver.settings.assembler.options.debug_main_file = Some("-".into());
    }
    let inputs = driver.finish_flags(reporter)?;
    // For a link, clang goes by the triple's system alone, and some builds misspell the rest.
    if inputs.iter().all(|(_, kind)| *kind == Kind::Object) {
        driver
            .settings
            .triple
            .take_if(|it| it.split('-').any(|part| part == "amdhsa"));
    }
    let assembler = driver.settings.finish(reporter)?;
    if driver.syntax_only {
        let message = "as in clang, `-fsyntax-only` does not read assembly source";
        let warning = Failure::new(name::IGNORED_OPTION, message);
        reporter.show(
            Level::Warning,
            &warning.with_help("`-c -o /dev/null` checks it"),
        );
        return Ok(true);
    }
    if driver.no_link {
        return assemble_only(&assembler, &inputs, driver.output, reporter);
    }
    let mut link = Link::for_driver();
    let output = driver.output.unwrap_or("a.out".into());
    // The order matters to archives, so the linker gets its flags and the inputs as they came.
    let (mut succeeded, mut start) = (true, 0);
    let ends = driver
        .linker_positions
        .into_iter()
        .chain([driver.to_linker.len()]);
    for (end, input) in ends.zip(inputs.into_iter().map(Some).chain([None])) {
        let flags = driver.to_linker[std::mem::replace(&mut start, end)..end].to_vec();
        if let Some(outcome) = link.read(flags, reporter).transpose() {
            return outcome;
        }
        let Some((path, kind)) = input else { break };
        let mut member = LinkInput::file(path);
        if kind != Kind::Object {
            let outputs = std::slice::from_ref(&output);
            member.assembled = assemble(&assembler, &member.path, kind, outputs, reporter)?;
            succeeded &= member.assembled.is_some();
        }
        link.add(member);
    }
    link.output = Some(output);
    Ok(succeeded && link.finish(reporter)?)
}

fn assemble_only(
    assembler: &FileAssembler,
    inputs: &[(PathBuf, Kind)],
    output: Option<PathBuf>,
    reporter: &Reporter,
) -> Outcome {
    let sources = inputs.iter().filter(|(_, kind)| *kind != Kind::Object);
    if output.is_some() && sources.clone().count() > 1 {
        return Err(Failure::usage(
            "with `-c`, `-o` names the object of a single source",
        ));
    }
    let output_of = |path| {
        output
            .clone()
            .unwrap_or_else(|| files::output_name(path, "o"))
    };
    let outputs = Vec::from_iter(sources.clone().map(|(path, _)| output_of(path)));
    // One source may include the object of another, so all are read before any object is written.
    let objects = sources.map(|(path, kind)| assemble(assembler, path, *kind, &outputs, reporter));
    let objects = objects.collect::<Result<Vec<_>, _>>()?;
    for (output, object) in outputs.iter().zip(&objects) {
        if let Some(object) = object {
            files::write(output, &object.write())?;
        }
    }
    Ok(objects.iter().all(Option::is_some))
}

fn assemble(
    assembler: &FileAssembler,
    path: &Path,
    kind: Kind,
    outputs: &[PathBuf],
    reporter: &Reporter,
) -> Result<Option<wavesmith_object::Object<'static>>, Failure> {
    if kind == Kind::Preprocessed {
        let message = format!(
            "`{}` is to go through the C preprocessor, which Wavesmith lacks",
            path.display()
        );
        let help = format!(
            "run `{}` first, or pass `-x assembler` if it uses no `#` directive or C macro",
            wavesmith_text::preprocessor::command(&path.to_string_lossy(), &[])
        );
        return Err(Failure::new(name::UNSUPPORTED_INPUT, message).with_help(help));
    }
    Ok(assembler.run_for(path, outputs, reporter)?.object)
}

impl Driver {
    pub fn new(arguments: Vec<OsString>, reporter: &mut Reporter) -> Result<Driver, Failure> {
        let mut driver = Driver::default();
        driver.settings.assembler.options.dwarf_version = Some(DEFAULT_DWARF_VERSION);
        driver.read(DRIVER, arguments, reporter)?;
        Ok(driver)
    }

    /// Reads the flags that were passed on to the assembler, and gives the inputs.
    pub fn finish_flags(
        &mut self,
        reporter: &mut Reporter,
    ) -> Result<Vec<(PathBuf, Kind)>, Failure> {
        if self.wave64 {
            let options = &mut self.settings.assembler.options;
            options
                .target_options
                .push(("wavefrontsize64".into(), true));
        }
        let inputs = std::mem::take(&mut self.inputs);
        let passed = [
            (ASSEMBLER, &mut self.to_assembler),
            (BACK_END, &mut self.to_back_end),
        ];
        for (table, arguments) in
            passed.map(|(table, arguments)| (table, std::mem::take(arguments)))
        {
            self.read(table, arguments, reporter)?;
        }
        if let Some((stray, _)) = self.inputs.first() {
            return Err(Failure::usage(format!(
                "`{}` is not a flag of the assembler",
                stray.display()
            )));
        }
        Ok(inputs)
    }

    fn read(
        &mut self,
        table: &[Row<Meaning>],
        arguments: Vec<OsString>,
        reporter: &mut Reporter,
    ) -> Result<(), Failure> {
        for argument in flags::read(table, arguments)? {
            match argument {
                Argument::Flag(meaning, flag) => self.apply(meaning, flag, reporter)?,
                Argument::Input(path) => {
                    let kind = kind(&path, self.language.as_deref())?;
                    self.inputs.push((path, kind));
                    self.linker_positions.push(self.to_linker.len());
                }
            }
        }
        Ok(())
    }

    fn apply(
        &mut self,
        meaning: Meaning,
        flag: Flag,
        reporter: &mut Reporter,
    ) -> Result<(), Failure> {
        let words = |split: bool| -> Vec<OsString> {
            let parts = flag
                .value
                .as_encoded_bytes()
                .split(|&byte| split && byte == b',');
            parts.map(|part| files::path_from(part).into()).collect()
        };
        match meaning {
            Meaning::Set(setting) => self.settings.apply(setting, flag, reporter)?,
            Meaning::DwarfVersion => {
                self.settings.assembler.options.debug_info = true;
                self.settings.apply(Setting::DwarfVersion, flag, reporter)?;
            }
            Meaning::Language => self.language = Some(flag.text()).filter(|it| it != "none"),
            Meaning::Output => self.output = Some(flag.path()),
            Meaning::Wave64(on) => self.wave64 = on,
            Meaning::ToAssembler(split) => self.to_assembler.extend(words(split)),
            Meaning::ToBackEnd => self.to_back_end.push(flag.value),
            Meaning::ToLinker(split) => self
                .to_linker
                .extend(files::response::expand(words(split))?),
            Meaning::LinkerFlag => {
                let letter = flag
                    .written
                    .trim_start_matches('-')
                    .get(..1)
                    .unwrap_or_default();
                self.to_linker
                    .extend([format!("-{letter}").into(), flag.value]);
            }
            Meaning::SyntaxOnly => self.syntax_only = true,
            Meaning::OldVersion(version) => {
                self.settings.assembler.options.code_object_version = Some(version);
            }
            Meaning::NoLink => self.no_link = true,
            Meaning::Verbose => self.verbose = true,
            Meaning::Version => self.version = true,
            Meaning::Help => self.help = true,
        }
        Ok(())
    }
}

fn kind(path: &Path, language: Option<&str>) -> Result<Kind, Failure> {
    let extension = path.extension().and_then(OsStr::to_str).unwrap_or_default();
    match (language, extension) {
        (Some("assembler"), _) | (None, "s" | "asm") => Ok(Kind::Source),
        (Some("assembler-with-cpp"), _) | (None, "S") => Ok(Kind::Preprocessed),
        (None, _) if files::is_stream(path) => {
            Err(Failure::usage("pass `-x assembler` before `-`"))
        }
        (None, _) if !COMPILED.contains(&extension) => Ok(Kind::Object),
        _ => {
            let message = format!(
                "`{}` needs a compiler: Wavesmith takes assembly source and objects, not C, C++, HIP, OpenCL or LLVM IR",
                path.display()
            );
            let help = "compile it with the real clang; for assembly source, pass `-x assembler`";
            Err(Failure::new(name::UNSUPPORTED_INPUT, message).with_help(help))
        }
    }
}
