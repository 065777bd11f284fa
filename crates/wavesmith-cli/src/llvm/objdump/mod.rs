//! The command line of `llvm-objdump`.

mod demangle;
mod descriptor;
mod lines;
mod marks;
mod tables;
mod texts;

use std::borrow::Cow;
use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;

use wavesmith_asm::Level;
use wavesmith_isa::{Target, TargetError};
use wavesmith_object::elf::raw::RawFile;
use wavesmith_object::{Object, OsAbi, Referent, Relocation};
use wavesmith_text::print::Print;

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
    ("D disassemble-all", Switch(|it| it.disassembles_all = true)),
    (
        "h headers section-headers",
        Switch(|it| it.shows_headers = true),
    ),
    ("t syms", Switch(|it| it.shows_symbols = true)),
    (
        "T dynamic-syms",
        Switch(|it| it.shows_dynamic_symbols = true),
    ),
    ("s full-contents", Switch(|it| it.shows_contents = true)),
    ("C demangle", Switch(|it| it.demangles = true)),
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
        "symbolize-operands",
        Unsupported("`wavesmith dis` gives every branch a label"),
    ),
    (
        "S source l line-numbers",
        Unsupported("debug information is not read"),
    ),
    (
        "R dynamic-reloc x all-headers f file-headers p private-headers",
        Unsupported("`-h` and `-t` list sections and symbols, and `wavesmith info` kernels"),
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
    disassembles_all: bool,
    shows_headers: bool,
    shows_symbols: bool,
    shows_dynamic_symbols: bool,
    shows_contents: bool,
    demangles: bool,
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

impl Options {
    fn shows_tables(&self) -> bool {
        let lists = self.shows_headers || self.shows_symbols || self.shows_dynamic_symbols;
        lists || self.shows_contents || self.shows_relocations && !self.disassembles
    }

    fn wants_section(&self, name: &[u8]) -> bool {
        self.sections.is_empty() || self.sections.iter().any(|it| it.as_bytes() == name)
    }

    /// A symbol's name as it is shown, and as `--disassemble-symbols` takes it.
    fn name<'a>(&self, name: &'a [u8]) -> Cow<'a, [u8]> {
        let demangled = self.demangles.then(|| demangle::demangle(name));
        demangled.flatten().map_or(name.into(), Cow::Owned)
    }
}

/// A relocation's symbol and addend.
fn relocation_value(object: &Object, relocation: &Relocation, options: &Options) -> Vec<u8> {
    let mut out = match relocation.referent {
        Referent::Nothing => b"*ABS*".into(),
        referent => options.name(object.name_of(referent)).into_owned(),
    };
    // Other systems keep the addend in the instruction.
    if relocation.addend != 0 && object.abi == OsAbi::Hsa {
        out.push(if relocation.addend < 0 { b'-' } else { b'+' });
        out.hex(relocation.addend.unsigned_abs());
    }
    out
}

/// A byte in the column of text beside a dump.
fn as_character(byte: u8) -> u8 {
    if (b' '..=b'~').contains(&byte) {
        byte
    } else {
        b'.'
    }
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
            if letters.len() > 1 && letters.iter().all(|it| b"drzwCDSlstThx".contains(it)) =>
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
                    return super::print_help("objdump FLAGS INPUT...", "llvm-objdump", &supported);
                }
            },
        }
    }
    options.disassembles |= options.disassembles_all || !options.symbols.is_empty();
    if !options.disassembles && !options.shows_tables() {
        return Err(Failure::usage(
            "say what to show, with `-d`, `-D`, `-h`, `-t`, `-T`, `-r` or `-s`",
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
    let in_file = |error| Failure::in_file(input, error);
    let mut object = Object::read(&bytes).map_err(in_file)?;
    let file = RawFile::parse(&bytes).map_err(in_file)?;
    let mut heading = format!("\n{name}:\tfile format elf64-amdgpu\n");
    heading += &tables::print(&file, &object, options).map_err(in_file)?;
    let order = marks::add_tables(&mut object, &file);
    escape_names(&mut object);
    let warn = |kind, message: String| {
        reporter.show(
            Level::Warning,
            &Failure::new(kind, format!("`{name}` {message}")),
        );
    };
    for wanted in options
        .sections
        .iter()
        .filter(|it| object.section_named(it).is_none())
    {
        warn("missing-section", format!("has no section `{wanted}`"));
    }
    if !options.disassembles {
        return files::print(&heading);
    }
    let sections = Code::all_in(&object, &order, options);
    for wanted in &options.symbols {
        if !sections
            .iter()
            .any(|code| code.has_mark(wanted.as_bytes(), options))
        {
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
    let mut written = files::print(&heading);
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
