//! The command line of `ld.lld`.

use std::ffi::OsString;
use std::path::PathBuf;

use wavesmith::pipeline::Linker;
use wavesmith_asm::Level;
use wavesmith_object::link::{BuildId, HashStyle, Strip, Symbolic};
use wavesmith_text::name;

use super::flags::{self, Argument, Flag, Row};
use crate::failure::{Failure, Outcome};
use crate::linker::{self, LinkInput};
use crate::native::limits;
use crate::report::{Color, Reporter};

#[derive(Clone, Copy)]
enum Meaning {
    Shared,
    Output,
    Library,
    LibraryFolder,
    WholeArchive(bool),
    BuildId,
    NoUndefined,
    CollectGarbage(bool),
    Strip(Strip),
    Symbolic(Symbolic),
    Soname,
    HashStyle,
    Keyword,
    Threads,
    OutputLimit,
    DecompressedLimit,
    /// Takes only this value.
    Only(&'static str),
    Color(Color),
    Ignored,
    Unsupported(&'static str),
    Version,
    Help,
}

const FLAGS: &[Row<Meaning>] = &[
    ("shared Bshareable", Meaning::Shared),
    ("o= output=", Meaning::Output),
    ("l* library=", Meaning::Library),
    ("L* library-path=", Meaning::LibraryFolder),
    ("whole-archive", Meaning::WholeArchive(true)),
    ("no-whole-archive", Meaning::WholeArchive(false)),
    ("build-id?", Meaning::BuildId),
    ("no-undefined", Meaning::NoUndefined),
    ("gc-sections", Meaning::CollectGarbage(true)),
    ("no-gc-sections", Meaning::CollectGarbage(false)),
    ("s strip-all", Meaning::Strip(Strip::All)),
    ("S strip-debug", Meaning::Strip(Strip::Debug)),
    ("Bsymbolic", Meaning::Symbolic(Symbolic::All)),
    (
        "Bsymbolic-functions",
        Meaning::Symbolic(Symbolic::Functions),
    ),
    ("Bno-symbolic", Meaning::Symbolic(Symbolic::None)),
    ("soname= h=", Meaning::Soname),
    ("hash-style=", Meaning::HashStyle),
    ("z*", Meaning::Keyword),
    ("threads=", Meaning::Threads),
    ("output-size-limit=", Meaning::OutputLimit),
    ("decompressed-size-limit=", Meaning::DecompressedLimit),
    ("flavor=", Meaning::Only("gnu")),
    ("m=", Meaning::Only("elf64_amdgpu")),
    (
        "color-diagnostics color-diagnostics=always",
        Meaning::Color(Color::Always),
    ),
    (
        "no-color-diagnostics color-diagnostics=never",
        Meaning::Color(Color::Never),
    ),
    // These matter only to bitcode, shared libraries or warnings, of which there are none.
    (
        "plugin-opt= mllvm= lto-? as-needed no-as-needed Bstatic Bdynamic start-group end-group \
         fatal-warnings no-fatal-warnings error-limit= color-diagnostics=auto O0 O1 O2 O3 g legacy",
        Meaning::Ignored,
    ),
    (
        "r relocatable",
        Meaning::Unsupported("Wavesmith links only shared code objects"),
    ),
    (
        "T* script= version-script=",
        Meaning::Unsupported("Wavesmith reads no linker scripts"),
    ),
    ("version v V", Meaning::Version),
    ("help", Meaning::Help),
];

#[derive(Default)]
pub struct Link {
    pub linker: Linker,
    pub output: Option<PathBuf>,
    members: Vec<LinkInput>,
    /// The indices of the members that `-l` named, which have yet to be found.
    libraries: Vec<usize>,
    library_folders: Vec<PathBuf>,
    whole_archive: bool,
    shared: bool,
}

pub fn run(arguments: Vec<OsString>, reporter: &mut Reporter) -> Outcome {
    let mut link = Link::default();
    if let Some(outcome) = link.read(arguments, reporter).transpose() {
        return outcome;
    }
    if !link.has_inputs() {
        return Err(Failure::usage("no input files"));
    }
    if !link.shared {
        return Err(Failure::usage(
            "pass `-shared`: Wavesmith links only shared code objects",
        ));
    }
    link.finish(reporter)
}

fn size(flag: &Flag) -> Result<u64, Failure> {
    limits::size(&flag.text()).map_err(|why| Failure::usage(format!("`{}`: {why}", flag.written)))
}

impl Link {
    /// With what the clang driver asks of every link.
    pub fn for_driver() -> Link {
        let mut link = Link::default();
        link.linker.options.no_undefined = true;
        link
    }

    pub fn has_inputs(&self) -> bool {
        !self.members.is_empty()
    }

    /// Gives an outcome if `--help` or `--version` was handled, and there is nothing to link.
    pub fn read(
        &mut self,
        arguments: Vec<OsString>,
        reporter: &mut Reporter,
    ) -> Result<Option<bool>, Failure> {
        for argument in flags::read(FLAGS, arguments)? {
            match argument {
                Argument::Input(path) => self.add(LinkInput::file(path)),
                Argument::Flag(Meaning::Version, _) => {
                    return super::print_version("LLD", "(compatible with GNU linkers)\n")
                        .map(Some);
                }
                Argument::Flag(Meaning::Help, _) => {
                    return super::print_help("lld -shared [FLAGS] OBJECT...", "ld.lld", FLAGS)
                        .map(Some);
                }
                Argument::Flag(meaning, flag) => self.apply(meaning, flag, reporter)?,
            }
        }
        Ok(None)
    }

    pub fn add(&mut self, member: LinkInput) {
        let is_whole = self.whole_archive;
        self.members.push(LinkInput { is_whole, ..member });
    }

    fn apply(
        &mut self,
        meaning: Meaning,
        flag: Flag,
        reporter: &mut Reporter,
    ) -> Result<(), Failure> {
        let options = &mut self.linker.options;
        match (meaning, flag.text().as_str()) {
            (Meaning::Shared, _) => self.shared = true,
            (Meaning::Output, _) => self.output = Some(flag.path()),
            (Meaning::Library, name) => {
                let file = name
                    .strip_prefix(':')
                    .map_or(format!("lib{name}.a"), String::from);
                self.libraries.push(self.members.len());
                self.add(LinkInput::file(file.into()));
            }
            (Meaning::LibraryFolder, _) => self.library_folders.push(flag.path()),
            (Meaning::WholeArchive(on), _) => self.whole_archive = on,
            (Meaning::BuildId, "") => options.build_id = BuildId::Sha1,
            (Meaning::BuildId, kind) => {
                let id = linker::build_id(kind.strip_prefix('=').unwrap_or_default());
                options.build_id = id.map_err(|expected| flag.invalid(expected))?;
            }
            (Meaning::NoUndefined, _) => options.no_undefined = true,
            (Meaning::CollectGarbage(on), _) => options.gc_sections = on,
            (Meaning::Strip(strip), _) => options.strip = strip,
            (Meaning::Symbolic(symbolic), _) => options.symbolic = symbolic,
            (Meaning::Soname, name) => options.soname = Some(name.into()),
            (Meaning::HashStyle, "both") => options.hash_style = HashStyle::Both,
            (Meaning::HashStyle, "gnu") => options.hash_style = HashStyle::Gnu,
            (Meaning::HashStyle, "sysv") => options.hash_style = HashStyle::Sysv,
            (Meaning::HashStyle, _) => return Err(flag.invalid("`both`, `gnu` or `sysv`")),
            (Meaning::Keyword, word @ ("defs" | "undefs")) => options.no_undefined = word == "defs",
            (Meaning::Keyword, "noexecstack" | "relro" | "text" | "lazy") => {}
            (Meaning::Keyword, _) => return Err(flag.unsupported("it would change the output")),
            (Meaning::Threads, count) => {
                let count = count
                    .parse()
                    .map_err(|_| flag.invalid("a number above 0"))?;
                self.linker.threads = Some(count);
            }
            (Meaning::OutputLimit, _) => options.max_size = size(&flag)?,
            (Meaning::DecompressedLimit, _) => self.linker.max_decompressed = size(&flag)?,
            (Meaning::Only(only), value) if value != only => {
                return Err(flag.invalid(&format!("`{only}`")));
            }
            (Meaning::Color(color), _) => reporter.color = color,
            (Meaning::Unsupported(why), _) => return Err(flag.unsupported(why)),
            (Meaning::Only(_) | Meaning::Ignored | Meaning::Version | Meaning::Help, _) => {}
        }
        Ok(())
    }

    pub fn finish(mut self, reporter: &Reporter) -> Outcome {
        for &index in &self.libraries {
            let file = &mut self.members[index].path;
            let found = self
                .library_folders
                .iter()
                .map(|it| it.join(&file))
                .find(|it| it.is_file());
            *file = found.ok_or_else(|| {
                let message = format!(
                    "`{}` is in none of the folders that `-L` names",
                    file.display()
                );
                Failure::new(name::UNREADABLE_FILE, message)
            })?;
        }
        if self.linker.options.strip == Strip::All {
            let message =
                "the output will have no `.symtab`, where ROCm's loader looks for kernels";
            let warning = Failure::new(name::STRIPPED_SYMBOLS, message);
            reporter.show(
                Level::Warning,
                &warning.with_help("`-S` strips only debug information"),
            );
        }
        let output = self.output.unwrap_or("a.out".into());
        linker::run(&self.linker, &self.members, &output, reporter)
    }
}
