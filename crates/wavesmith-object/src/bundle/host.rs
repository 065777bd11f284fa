//! Finds the GPU code in the sections of a host's ELF or Windows file.

use std::ops::Range;

use object::pe::{AnonObjectHeaderBigobj, ImageFileHeader};
use object::read::coff::CoffHeader;
use wavesmith_text::name;

use super::MAGIC;
use crate::bytes::{Integer, slice};
use crate::elf::file::File;
use crate::error::shown;
use crate::{Error, Format, metadata};

// The linker of Windows cuts a section's name to eight bytes.
const WITH_BUNDLES: [&[u8]; 4] = [
    b".hip_fatbin",
    b".hip_fat",
    b".llvm.offloading",
    b".llvm.of",
];
const WITH_KPACK_PATHS: [&[u8]; 2] = [b".rocm_kpack_ref", b".kpackrf"];

/// Ranges count from the start of the host file.
#[derive(Default)]
pub(super) struct HostCode {
    /// Each holds bundles, one after another.
    pub runs: Vec<Range<usize>>,
    /// An object of `-fgpu-rdc` is itself a bundle, with a section for each entry.
    pub entries: Vec<(String, Range<usize>)>,
}

type Sections<'a> = Vec<(&'a [u8], Range<usize>)>;

fn is_wanted(name: &[u8]) -> bool {
    let has_id = name.strip_prefix(MAGIC).is_some_and(|id| !id.is_empty());
    WITH_BUNDLES.contains(&name) || WITH_KPACK_PATHS.contains(&name) || has_id
}

pub(super) fn find(file: &[u8], format: Format) -> Result<HostCode, Error> {
    let sections = match format {
        Format::Coff => coff::<ImageFileHeader>(file, 0),
        Format::BigCoff => coff::<AnonObjectHeaderBigobj>(file, 0),
        Format::Pe => {
            let signature = u32::read(file, 0x3c, "the DOS header")?;
            coff::<ImageFileHeader>(file, u64::from(signature) + 4)
        }
        _ => elf(file),
    };
    let (mut code, mut total) = (HostCode::default(), 0);
    for (name, range) in sections? {
        // Sections that share bytes would make a small file take any time or room to unpack.
        total += range.len() + name.len();
        if total > file.len() {
            let section = format_args!("the section `{}`", shown(name));
            return Err(Error::damaged(
                section,
                range.start as u64,
                "overlaps another",
            ));
        }
        match name.strip_prefix(MAGIC) {
            Some(id) => code
                .entries
                .push((String::from_utf8_lossy(id).into(), range)),
            None if WITH_KPACK_PATHS.contains(&name) => return Err(moved_to_kpack(&file[range])),
            None => code.runs.push(range),
        }
    }
    Ok(code)
}

fn elf(file: &[u8]) -> Result<Sections<'_>, Error> {
    let (host, mut sections) = (File::parse(file)?, Vec::new());
    for index in 0..host.sections.len() {
        let Some(name) = host.name(index).ok().filter(|it| is_wanted(it)) else {
            continue;
        };
        let (start, size) = (
            host.sections[index].offset as usize,
            host.data(index)?.len(),
        );
        if size != 0 {
            sections.push((name, start..start + size));
        }
    }
    Ok(sections)
}

/// The file header is at `start`, which is 0 in an object.
fn coff<Header: CoffHeader>(file: &[u8], start: u64) -> Result<Sections<'_>, Error> {
    let damaged = |why| Error::damaged("the COFF header", start, format_args!("is faulty: {why}"));
    let mut table = start;
    let header = Header::parse(file, &mut table).map_err(damaged)?;
    let strings = header.symbols(file).map_err(damaged)?.strings();
    let mut sections = Vec::new();
    for section in header.sections(file, table).map_err(damaged)?.iter() {
        let name = section.name(strings).map_err(damaged)?;
        // In a program, the size in the file is rounded up.
        let (offset, size) = match start {
            0 => section.coff_file_range().unwrap_or_default(),
            _ => section.pe_file_range(),
        };
        if is_wanted(name) && size != 0 {
            let structure = format_args!("the section `{}`", shown(name));
            let size = slice(file, offset.into(), size.into(), structure)?.len();
            sections.push((name, offset as usize..offset as usize + size));
        }
    }
    Ok(sections)
}

fn moved_to_kpack(reference: &[u8]) -> Error {
    let message = "this host file's GPU code has been moved to kpack archives";
    let error = Error::new(name::NOT_A_BUNDLE, message);
    let reference = metadata::decode(reference).ok();
    let paths = reference.iter().flat_map(|it| it.get("kpack_search_paths"));
    let paths = paths.flat_map(|it| it.items()).filter_map(|it| it.text());
    match Vec::from_iter(paths.map(shown)).join("`, `") {
        paths if paths.is_empty() => error,
        paths => error.with_help(format!("give one of `{paths}`, which are relative to it")),
    }
}
