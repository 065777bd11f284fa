//! The command line of `llvm-mc`.

use std::ffi::OsString;
use std::path::PathBuf;

use wavesmith_asm::TextOutput;

use super::flags::{self, Argument, Row};
use super::mc_disassemble::Disassembler;
use super::settings::{Setting, Settings};
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::native::limits;
use crate::report::{Color, Reporter};

#[derive(Clone, Copy)]
enum Meaning {
    Set(Setting),
    /// A setting that may be followed by `=true` or `=false`.
    Switch(Setting),
    Arch,
    FileType,
    ShowEncoding,
    Disassemble,
    Hex,
    Output,
    Version,
    Help,
}

use Meaning::{Set, Switch};

const FLAGS: &[Row<Meaning>] = &[
    ("triple=", Set(Setting::Triple)),
    ("arch=", Meaning::Arch),
    ("mcpu=", Set(Setting::Processor)),
    ("mattr=", Set(Setting::Features)),
    ("filetype=", Meaning::FileType),
    ("show-encoding?", Meaning::ShowEncoding),
    ("o=", Meaning::Output),
    ("I= I*", Set(Setting::Include)),
    ("defsym=", Set(Setting::Define)),
    (
        "amdhsa-code-object-version=",
        Set(Setting::CodeObjectVersion),
    ),
    ("g?", Switch(Setting::DebugInfo(true))),
    ("dwarf-version=", Set(Setting::DwarfVersion)),
    (
        "fdebug-compilation-dir=",
        Set(Setting::CompilationDirectory),
    ),
    ("fdebug-prefix-map=", Set(Setting::PrefixMap)),
    ("main-file-name=", Set(Setting::MainFile)),
    ("fatal-warnings?", Switch(Setting::FatalWarnings)),
    ("no-warn? W", Switch(Setting::NoWarnings)),
    ("color", Set(Setting::Color(Color::Always))),
    ("legacy", Set(Setting::Legacy)),
    ("check", Set(Setting::Check)),
    ("strict", Set(Setting::Strict)),
    ("allow=", Set(Setting::Allow)),
    (limits::SPELLINGS, Set(Setting::Limit)),
    (
        "assemble position-independent? preserve-comments? no-deprecated-warn? print-imm-hex? \
         compress-debug-sections=none",
        Set(Setting::Ignored),
    ),
    ("disassemble", Meaning::Disassemble),
    ("hex?", Meaning::Hex),
    (
        "mdis cdis",
        Set(Setting::Unsupported("`-disassemble` prints plain text")),
    ),
    ("version", Meaning::Version),
    ("help h", Meaning::Help),
];

#[derive(Clone, Copy, PartialEq)]
enum FileType {
    Text,
    Object,
    Nothing,
}

pub fn run(arguments: Vec<OsString>, reporter: &mut Reporter) -> Outcome {
    let mut settings = Settings::default();
    let (mut input, mut output, mut arch) = (None, PathBuf::from("-"), None);
    let (mut file_type, mut text) = (FileType::Text, TextOutput::Instructions);
    let (mut disassembles, mut is_hex) = (false, false);
    for argument in flags::read(FLAGS, arguments)? {
        let (meaning, flag) = match argument {
            Argument::Flag(meaning, flag) => (meaning, flag),
            Argument::Input(path) => match input.replace(path) {
                None => continue,
                Some(_) => return Err(Failure::usage("`mc` takes one input; `as` takes many")),
            },
        };
        match meaning {
            Switch(_) | Meaning::ShowEncoding if !flag.switch()? => {}
            Set(setting) | Switch(setting) => settings.apply(setting, flag, reporter)?,
            Meaning::ShowEncoding => text = TextOutput::Encodings,
            Meaning::Disassemble => disassembles = true,
            Meaning::Hex => is_hex = flag.switch()?,
            Meaning::Arch => arch = Some(flag.text()),
            Meaning::Output => output = flag.path(),
            Meaning::FileType => {
                file_type = match flag.text().as_str() {
                    "asm" => FileType::Text,
                    "obj" => FileType::Object,
                    "null" => FileType::Nothing,
                    _ => return Err(flag.invalid("`asm`, `obj` or `null`")),
                }
            }
            Meaning::Version => {
                return super::print_version("LLVM", "Registered Targets: amdgcn\n");
            }
            Meaning::Help => return super::print_help("mc [FLAGS] [INPUT]", "llvm-mc", FLAGS),
        }
    }
    if let Some(arch) = arch {
        let rest = settings.triple.as_deref().and_then(|it| it.split_once('-'));
        settings.triple = Some(format!("{arch}-{}", rest.map_or("", |(_, rest)| rest)));
    }
    let mut assembler = settings.finish(reporter)?;
    let input = input.unwrap_or("-".into());
    if disassembles {
        let missing = || Failure::usage("`-disassemble` needs a GPU, as in `-mcpu=gfx90a`");
        let target = assembler.options.target.ok_or_else(missing)?;
        if file_type != FileType::Text {
            return Err(Failure::usage(
                "`-disassemble` writes only text: leave `-filetype` out",
            ));
        }
        files::refuse_overwriting([&*input], [&*output])?;
        let shows_encoding = text == TextOutput::Encodings;
        return Disassembler {
            target,
            shows_encoding,
            is_hex,
        }
        .run(&input, &output, reporter);
    }
    if file_type != FileType::Object {
        assembler.options.text = text;
    }
    let assembled = assembler.run_for(&input, std::slice::from_ref(&output), reporter)?;
    let succeeded = !assembled.has_errors();
    if let Some(object) = &assembled.object {
        files::write(&output, &object.write())?;
    } else if file_type == FileType::Text && (succeeded || files::is_stream(&output)) {
        let defines = assembler.options.defines.iter();
        let defines =
            String::from_iter(defines.map(|(name, value)| format!(".set {name}, {value}\n")));
        files::write_source(&output, |sink| {
            sink.write_all(defines.as_bytes())?;
            sink.write_all(&assembled.text)
        })?;
    }
    Ok(succeeded)
}
