//! The command line of `llvm-objcopy`, for taking bytes out of an ELF file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use wavesmith_asm::Limits;
use wavesmith_object::elf::raw::{RawFile, RawSection};
use wavesmith_object::elf::{SHF_ALLOC, SHT_NOBITS};
use wavesmith_text::name;

use super::flags::{self, Argument, Row};
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::report::Reporter;

#[derive(Clone, Copy)]
enum Meaning {
    Dump,
    Format,
    Only,
    Remove,
    Version,
    Help,
}

const FLAGS: &[Row<Meaning>] = &[
    ("dump-section=", Meaning::Dump),
    ("O* output-target=", Meaning::Format),
    ("j* only-section=", Meaning::Only),
    ("R* remove-section=", Meaning::Remove),
    ("version V", Meaning::Version),
    ("help h", Meaning::Help),
];

pub fn run(arguments: Vec<OsString>, _: &mut Reporter) -> Outcome {
    let (mut paths, mut dumps) = (Vec::new(), Vec::<(Vec<u8>, PathBuf)>::new());
    let (mut is_binary, mut only, mut removed) = (false, Vec::new(), Vec::new());
    for argument in flags::read(FLAGS, arguments)? {
        match argument {
            Argument::Input(path) => paths.push(path),
            Argument::Flag(Meaning::Dump, flag) => {
                let mut parts = flag.value.as_encoded_bytes().splitn(2, |&it| it == b'=');
                let (Some(section), Some(path @ [_, ..])) = (parts.next(), parts.next()) else {
                    return Err(flag.invalid("SECTION=FILE"));
                };
                dumps.push((section.into(), files::path_from(path)));
            }
            Argument::Flag(Meaning::Format, flag) if flag.value == "binary" => is_binary = true,
            Argument::Flag(Meaning::Format, flag) => return Err(flag.invalid("`binary`")),
            Argument::Flag(Meaning::Only, flag) => only.push(flag.value.into_encoded_bytes()),
            Argument::Flag(Meaning::Remove, flag) => removed.push(flag.value.into_encoded_bytes()),
            Argument::Flag(Meaning::Version, _) => return super::print_version("LLVM", ""),
            Argument::Flag(Meaning::Help, _) => {
                return super::print_help("objcopy [FLAGS] INPUT [OUTPUT]", "llvm-objcopy", FLAGS);
            }
        }
    }
    let ([input] | [input, _]) = &paths[..] else {
        return Err(Failure::usage(
            "`objcopy` takes an input, and at most one output",
        ));
    };
    if !is_binary && only.len() + removed.len() > 0 {
        return Err(Failure::usage(
            "`-j` and `-R` need `-O binary`: Wavesmith does not edit ELF files",
        ));
    }
    files::refuse_overwriting([&**input], dumps.iter().map(|(_, path)| &**path))?;
    let bytes = files::read_lazily(input)?;
    let file = RawFile::parse(&bytes).map_err(|error| Failure::in_file(input, error))?;
    let mut outputs = Vec::new();
    for (wanted, path) in &dumps {
        let mut sections = file.sections.iter();
        let section = sections.find(|it| it.name == wanted && it.kind != SHT_NOBITS);
        outputs.push((path, section.ok_or_else(|| missing(input, wanted))?.data));
    }
    let is_kept = |section: &&RawSection| {
        let is_among = |names: &[Vec<u8>]| names.iter().any(|it| it == section.name);
        (only.is_empty() || is_among(&only)) && !is_among(&removed)
    };
    let image = is_binary
        .then(|| memory_image(file.sections.iter().filter(is_kept)))
        .transpose()?;
    match (&image, paths.get(1)) {
        // As with LLVM, the input is replaced if no output is named.
        (Some(image), output) => outputs.push((output.unwrap_or(input), image)),
        (None, Some(output)) => outputs.push((output, &bytes)),
        (None, None) => {}
    }
    outputs
        .into_iter()
        .try_for_each(|(path, data)| files::write(path, data))?;
    Ok(true)
}

fn missing(input: &Path, section: &[u8]) -> Failure {
    let (input, section) = (files::input_name(input), section.escape_ascii());
    Failure::new(
        name::MISSING_SECTION,
        format!("`{input}` has no section `{section}` with data"),
    )
}

/// The loaded sections at their addresses, from the lowest, with zeros between them.
fn memory_image<'a>(
    sections: impl Iterator<Item = &'a RawSection<'a>>,
) -> Result<Vec<u8>, Failure> {
    let mut loaded =
        Vec::from_iter(sections.filter(|it| it.flags & SHF_ALLOC != 0 && !it.data.is_empty()));
    // In an object all addresses are 0, and the last section in the file lies on top.
    loaded.sort_by_key(|it| it.offset);
    let base = loaded.iter().map(|it| it.address).min().unwrap_or(0);
    let ends = loaded
        .iter()
        .map(|it| (it.address - base).saturating_add(it.size));
    let (size, data) = (
        ends.max().unwrap_or(0),
        loaded.iter().map(|it| it.size).sum::<u64>(),
    );
    if size > data + Limits::default().section_size {
        let message =
            format!("the sections lie so far apart that the output would be {size} bytes");
        return Err(
            Failure::new(name::OUTPUT_SIZE_LIMIT, message).with_help("choose one with `-j`")
        );
    }
    let mut image = vec![0; size as usize];
    for section in loaded {
        image[(section.address - base) as usize..][..section.data.len()]
            .copy_from_slice(section.data);
    }
    Ok(image)
}
