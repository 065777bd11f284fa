//! The command line of `llvm-objdump -d`.

mod lines;
mod marks;
mod texts;

use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;

use wavesmith_asm::Level;
use wavesmith_isa::{Target, TargetError};
use wavesmith_object::{Object, bundle, elf};

use super::flags::{self, Argument, Flag, Row};
use crate::failure::{Failure, Outcome};
use crate::report::Reporter;
use crate::{files, parallel};
use lines::Printer;
use marks::{Code, Stretch};

#[derive(Clone, Copy)]
enum Meaning {
    Switch(fn(&mut Options)),
    Symbols,
    Section,
    Processor,
    Features,
    Triple,
    Start,
    Stop,
    Unsupported(&'static str),
    Version,
    Help,
}

use Meaning::{Switch, Unsupported};

const FLAGS: &[Row<Meaning>] = &[
    ("d disassemble", Switch(|it| it.disassembles = true)),
    ("disassemble-symbols=", Meaning::Symbols),
    ("j* section=", Meaning::Section),
    ("mcpu=", Meaning::Processor),
    ("mattr=", Meaning::Features),
    ("triple= arch-name=", Meaning::Triple),
    ("start-address=", Meaning::Start),
    ("stop-address=", Meaning::Stop),
    ("r reloc", Switch(|it| it.shows_relocations = true)),
    ("z disassemble-zeroes", Switch(|it| it.shows_zeros = true)),
    ("show-all-symbols", Switch(|it| it.shows_all_symbols = true)),
    (
        "no-leading-addr no-addresses",
        Switch(|it| it.hides_addresses = true),
    ),
    // For AMD GPUs these change nothing in LLVM's output either.
    (
        "no-show-raw-insn print-imm-hex no-print-imm-hex w wide",
        Switch(|_| {}),
    ),
    (
        "D disassemble-all s full-contents symbolize-operands C demangle",
        Unsupported("`wavesmith dis` lists data, descriptors, labels and demangled names"),
    ),
    (
        "S source l line-numbers",
        Unsupported("debug information is not read"),
    ),
    (
        "t syms T dynamic-syms R dynamic-reloc h headers section-headers x all-headers f file-headers p private-headers",
        Unsupported("only disassembly is; `wavesmith info` lists kernels"),
    ),
    (
        "offloading",
        Unsupported("`wavesmith extract` unpacks bundles"),
    ),
    ("version v", Meaning::Version),
    ("help", Meaning::Help),
];

/// How much code a thread takes at a time; its text then stays in cache.
const BATCH_BYTES: usize = 16 << 10;

#[derive(Default)]
struct Options {
    disassembles: bool,
    shows_relocations: bool,
    shows_zeros: bool,
    shows_all_symbols: bool,
    hides_addresses: bool,
    symbols: Vec<String>,
    sections: Vec<String>,
    processor: Option<String>,
    features: Vec<String>,
    addresses: Range<u64>,
}

fn address(flag: &Flag) -> Result<u64, Failure> {
    let text = flag.text();
    let number = text
        .strip_prefix("0x")
        .map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16));
    number.map_err(|_| flag.invalid("an address"))
}

fn list(flag: &Flag) -> Vec<String> {
    flag.text()
        .split(',')
        .filter(|it| !it.is_empty())
        .map(String::from)
        .collect()
}

/// `-dr` is `-d -r`.
fn ungroup(word: OsString) -> Vec<OsString> {
    match word.as_encoded_bytes() {
        [b'-', letters @ ..]
            if letters.len() > 1 && letters.iter().all(|it| b"drzwCDSlsthx".contains(it)) =>
        {
            Vec::from_iter(
                letters
                    .iter()
                    .map(|&it| format!("-{}", char::from(it)).into()),
            )
        }
        _ => vec![word],
    }
}

pub fn run(arguments: Vec<OsString>, reporter: &mut Reporter) -> Outcome {
    let mut options = Options {
        addresses: 0..u64::MAX,
        ..Options::default()
    };
    let mut inputs = Vec::new();
    for argument in flags::read(FLAGS, arguments.into_iter().flat_map(ungroup))? {
        match argument {
            Argument::Input(path) => inputs.push(path),
            Argument::Flag(meaning, flag) => match meaning {
                Switch(set) => set(&mut options),
                Meaning::Symbols => options.symbols.extend(list(&flag)),
                Meaning::Section => options.sections.push(flag.text()),
                Meaning::Processor => options.processor = Some(flag.text()),
                Meaning::Features => options.features.extend(list(&flag)),
                Meaning::Triple => drop(super::settings::abi(&flag.text())?),
                Meaning::Start => options.addresses.start = address(&flag)?,
                Meaning::Stop => options.addresses.end = address(&flag)?,
                Unsupported(why) => return Err(flag.unsupported(why)),
                Meaning::Version => {
                    return super::print_version("LLVM", "Registered Targets: amdgcn\n");
                }
                Meaning::Help => {
                    let supported = FLAGS.iter().filter(|row| !matches!(row.1, Unsupported(_)));
                    let supported = Vec::from_iter(supported.copied());
                    return super::print_help(
                        "objdump -d [FLAGS] INPUT...",
                        "llvm-objdump",
                        &supported,
                    );
                }
            },
        }
    }
    if !options.disassembles && options.symbols.is_empty() {
        return Err(Failure::usage(
            "`objdump` only disassembles: give `-d` or `--disassemble-symbols`",
        ));
    } else if options.addresses.is_empty() {
        return Err(Failure::usage(
            "`--start-address` must be below `--stop-address`",
        ));
    } else if inputs.is_empty() {
        inputs.push("a.out".into());
    }
    inputs
        .iter()
        .try_for_each(|input| dump(input, &options, reporter))?;
    Ok(true)
}

fn target_of(object: &Object, options: &Options) -> Result<Target, Failure> {
    let mut target = options
        .processor
        .as_deref()
        .map_or(Ok(object.target), Target::parse)?;
    for feature in &options.features {
        let name = feature.strip_prefix(['+', '-']).unwrap_or(feature);
        match target.set_option(name, !feature.starts_with('-')) {
            // What a processor cannot have changes none of its instructions.
            Err(TargetError::Unsupported { .. }) => {}
            result => result?,
        }
    }
    Ok(target)
}

/// LLVM prints names as they are, which lets a file steer the terminal or forge a line.
fn escape_names(object: &mut Object) {
    let symbols = object.symbols.iter_mut().map(|it| &mut it.name);
    for name in symbols.chain(object.sections.iter_mut().map(|it| &mut it.name)) {
        if !name
            .iter()
            .fold(true, |all, it| all & it.is_ascii_graphic())
        {
            let text = crate::report::printable(&String::from_utf8_lossy(name));
            *name = text.into_bytes().into();
        }
    }
}

fn dump(input: &Path, options: &Options, reporter: &Reporter) -> Result<(), Failure> {
    let (bytes, name) = (files::read(input)?, files::input_name(input));
    let mut object = Object::read(&bytes).map_err(|error| {
        let mut failure = Failure::from(error);
        failure.message = format!("`{name}`: {}", failure.message);
        match bundle::is_container(&bytes) {
            true => failure.with_help("`wavesmith extract` unpacks the code objects in it"),
            false => failure,
        }
    })?;
    escape_names(&mut object);
    let warn = |kind, message: String| {
        reporter.show(
            Level::Warning,
            &Failure::new(kind, format!("`{name}` {message}")),
        );
    };
    for wanted in &options.sections {
        match object.section_named(wanted) {
            None => warn("missing-section", format!("has no section `{wanted}`")),
            Some(section) if !section.has(elf::SHF_EXECINSTR) => {
                let failure =
                    Failure::usage(format!("the section `{wanted}` of `{name}` holds no code"));
                return Err(failure.with_help("`wavesmith dis` lists data and descriptors"));
            }
            Some(_) => {}
        }
    }
    let sections = Code::all_in(&object);
    for wanted in &options.symbols {
        if !sections.iter().any(|code| code.has_mark(wanted.as_bytes())) {
            warn(
                "missing-symbol",
                format!("has no code with the symbol `{wanted}`"),
            );
        }
    }
    let stretches = Vec::from_iter(sections.iter().flat_map(|code| code.stretches(options)));
    let mut size = 0;
    let batches = Vec::from_iter(stretches.split_inclusive(|stretch: &Stretch| {
        size = if size < BATCH_BYTES { size } else { 0 } + stretch.range.len();
        size >= BATCH_BYTES
    }));
    let printer = Printer {
        object: &object,
        target: target_of(&object, options)?,
        sections: &sections,
        options,
        spare: Default::default(),
    };
    let mut written = files::print(&format!("\n{name}:\tfile format elf64-amdgpu\n"));
    parallel::for_each(
        &batches,
        None,
        |batch| printer.print(batch),
        |text| {
            if written.is_ok() {
                written = files::write(Path::new("-"), &text);
            }
        },
    );
    written
}
