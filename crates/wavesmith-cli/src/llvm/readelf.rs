//! The command line of `llvm-readelf --notes`.

use std::ffi::OsString;
use std::path::Path;

use wavesmith_object::note::{self, Kind, Note};
use wavesmith_object::{Error, Object, elf, metadata};

use super::flags::{self, Argument, Row};
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::report::{Reporter, printable};

#[derive(Clone, Copy)]
enum Meaning {
    Notes,
    Ignored,
    Version,
    Help,
}

const FLAGS: &[Row<Meaning>] = &[
    ("n notes nW Wn", Meaning::Notes),
    ("W wide elf-output-style=GNU", Meaning::Ignored),
    ("version V", Meaning::Version),
    ("help", Meaning::Help),
];

/// Gives a note's contents as text, unless they are malformed.
type Describe = fn(&[u8]) -> Option<String>;

/// Each known note, with its name and its title.
#[rustfmt::skip]
const NOTES: &[(Kind, &str, &str, Describe)] = &[
    (note::METADATA,       "NT_AMDGPU_METADATA",             "AMDGPU Metadata",             yaml),
    (note::V2_VERSION,     "NT_AMD_HSA_CODE_OBJECT_VERSION", "AMD HSA Code Object Version", version),
    (Kind(b"AMD", 2),      "NT_AMD_HSA_HSAIL",               "AMD HSA HSAIL Properties",    hsail),
    (note::V2_ISA_VERSION, "NT_AMD_HSA_ISA_VERSION",         "AMD HSA ISA Version",         isa_version),
    (note::V2_METADATA,    "NT_AMD_HSA_METADATA",            "AMD HSA Metadata",            text),
    (note::ISA_NAME,       "NT_AMD_HSA_ISA_NAME",            "AMD HSA ISA Name",            text),
    (note::PAL_REGISTERS,  "NT_AMD_PAL_METADATA",            "AMD PAL Metadata",            registers),
];
const BUILD_ID: Kind = Kind(b"GNU", 3);

pub fn run(arguments: Vec<OsString>, _: &mut Reporter) -> Outcome {
    let (mut inputs, mut shows_notes) = (Vec::new(), false);
    for argument in flags::read(FLAGS, arguments)? {
        match argument {
            Argument::Input(path) => inputs.push(path),
            Argument::Flag(Meaning::Notes, _) => shows_notes = true,
            Argument::Flag(Meaning::Ignored, _) => {}
            Argument::Flag(Meaning::Version, _) => return super::print_version("LLVM", ""),
            Argument::Flag(Meaning::Help, _) => {
                return super::print_help("readelf --notes INPUT...", "llvm-readelf", FLAGS);
            }
        }
    }
    if !shows_notes || inputs.is_empty() {
        let help = "`wavesmith objdump -h -t` lists sections and symbols";
        return Err(Failure::usage("`readelf` takes `--notes` and code objects").with_help(help));
    }
    for input in &inputs {
        let notes = notes(&files::read_lazily(input)?).map_err(|it| Failure::in_file(input, it))?;
        if inputs.len() > 1 {
            files::print(&format!("\nFile: {}\n", files::input_name(input)))?;
        }
        files::write(Path::new("-"), notes.as_bytes())?;
    }
    Ok(true)
}

fn notes(file: &[u8]) -> Result<String, Error> {
    let (object, mut sections) = (Object::read(file)?, Vec::new());
    for section in object.sections.iter().filter(|it| it.kind == elf::SHT_NOTE) {
        let name = printable(&String::from_utf8_lossy(&section.name));
        let mut out = format!("Displaying notes found in: {name}\n");
        out += "  Owner                Data size \tDescription\n";
        out.extend(note::read(&section.data)?.into_iter().map(describe));
        sections.push(out);
    }
    Ok(sections.join("\n"))
}

fn describe(Note { kind, contents }: Note) -> String {
    let owner = printable(&String::from_utf8_lossy(kind.0));
    let hex = |gap| String::from_iter(contents.iter().map(|byte| format!("{gap}{byte:02x}")));
    let (name, body) = match NOTES.iter().find(|known| known.0 == kind) {
        Some((_, name, title, describe)) => (
            format!("{name} ({title})"),
            describe(contents).map(|text| format!("    {title}:\n        {text}\n")),
        ),
        None if kind == BUILD_ID => (
            "NT_GNU_BUILD_ID (unique build ID bitstring)".into(),
            Some(format!("    Build ID: {}\n", hex(""))),
        ),
        // What `.version` writes.
        None if kind.1 == 1 => ("NT_VERSION (version)".into(), None),
        None => (format!("Unknown note type: ({:#010x})", kind.1), None),
    };
    let bytes = || (!contents.is_empty()).then(|| format!("   description data:{}\n", hex(" ")));
    let body = body.or_else(bytes).unwrap_or_default();
    format!("  {owner:<20} {:#010x}\t{name}\n{body}", contents.len())
}

fn words<const COUNT: usize>(bytes: &[u8]) -> Option<[u32; COUNT]> {
    Some(bytes.as_chunks().0.first_chunk()?.map(u32::from_le_bytes))
}

fn yaml(contents: &[u8]) -> Option<String> {
    let root = metadata::decode(contents).ok()?;
    (!root.entries().is_empty()).then(|| metadata::dump(&root))
}

fn text(contents: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(contents);
    let lines = text.strip_suffix(['\0', '\n']).unwrap_or(&text).split('\n');
    Some(Vec::from_iter(lines.map(printable)).join("\n"))
}

fn version(contents: &[u8]) -> Option<String> {
    words(contents).map(|[major, minor]| format!("[Major: {major}, Minor: {minor}]"))
}

fn hsail(contents: &[u8]) -> Option<String> {
    let [major, minor, rest] = words(contents)?;
    let [profile, model, rounding, _] = rest.to_le_bytes();
    Some(format!(
        "[HSAIL Major: {major}, HSAIL Minor: {minor}, Profile: {profile}, Machine Model: {model}, Default Float Round: {rounding}]"
    ))
}

fn isa_version(contents: &[u8]) -> Option<String> {
    let [_sizes, major, minor, stepping] = words(contents)?;
    let mut names = contents[16..].split(|&byte| byte == 0);
    let (vendor, architecture) = (text(names.next()?)?, text(names.next()?)?);
    Some(format!(
        "[Vendor: {vendor}, Architecture: {architecture}, Major: {major}, Minor: {minor}, Stepping: {stepping}]"
    ))
}

fn registers(contents: &[u8]) -> Option<String> {
    let pair = |bytes| words(bytes).map(|[register, value]| format!("[{register}: {value}]"));
    contents.chunks(8).map(pair).collect()
}
