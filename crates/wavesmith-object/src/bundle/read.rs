//! Finds bundles and their entries. Only headers are touched, so a mapped file stays on disk.

use std::borrow::Cow;
use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::FileHeader64;
use wavesmith_text::name;

use super::{Entry, MAGIC};
use crate::bytes::{Integer, Record, slice, structures};
use crate::decompress::{Compressed, Method};
use crate::elf::file::File;
use crate::{Error, elf};

const COMPRESSED_MAGIC: &[u8] = b"CCOB";

/// Whether the bytes are a bundle or a host's ELF file, and so not a code object themselves.
pub fn is_container(bytes: &[u8]) -> bool {
    let header = structures::<FileHeader64<LE>>(bytes).first();
    let is_host = bytes.starts_with(elf::MAGIC)
        && header.is_some_and(|it| it.e_machine.get(LE).0 != elf::EM_AMDGPU);
    is_host || bytes.starts_with(MAGIC) || bytes.starts_with(COMPRESSED_MAGIC)
}

/// The bundles of a file, each read or decompressed when it is reached. An error ends them.
pub struct Bundles<'a> {
    /// The file, up to the end of the bundles.
    bytes: &'a [u8],
    position: usize,
    max_decompressed: u64,
}

pub struct Bundle<'a> {
    /// Where it starts in its file.
    pub offset: usize,
    bytes: Cow<'a, [u8]>,
    /// The ID and the range of data of each entry.
    entries: Vec<(String, Range<usize>)>,
}

pub struct Entries<'a> {
    bytes: &'a [u8],
    entries: std::slice::Iter<'a, (String, Range<usize>)>,
}

impl<'a> Bundles<'a> {
    /// `file` holds bundles one after another, or is a host program, library or object.
    /// The limit applies to each compressed bundle.
    pub fn new(file: &'a [u8], max_decompressed: u64) -> Result<Bundles<'a>, Error> {
        if !is_container(file) {
            return Err(Error::new(
                name::NOT_A_BUNDLE,
                "expected an offload bundle, or a host program or library, at offset 0x0",
            ));
        }
        let mut bundles = Bundles {
            bytes: file,
            position: 0,
            max_decompressed,
        };
        if file.starts_with(elf::MAGIC) {
            let host = File::parse(file)?;
            let is_fatbin =
                |&index: &usize| host.name(index).is_ok_and(|name| name == b".hip_fatbin");
            let index = (0..host.sections.len()).find(is_fatbin);
            let index = index.ok_or_else(|| {
                Error::new(
                    name::NOT_A_BUNDLE,
                    "this host file has no `.hip_fatbin` section, so it holds no HIP code",
                )
            })?;
            let size = host.data(index)?.len();
            if size == 0 {
                return Err(host.bad_header(index, "gives it no data in this file"));
            }
            bundles.position = host.sections[index].offset as usize;
            bundles.bytes = &file[..bundles.position + size];
        }
        Ok(bundles)
    }

    /// How many bytes are still to be read, for showing progress.
    pub fn remaining(&self) -> usize {
        self.bytes.len() - self.position
    }

    /// The bundle at `start`, and where it ends.
    fn read(&self, start: usize) -> Result<(Bundle<'a>, usize), Error> {
        if !self.bytes[start..].starts_with(COMPRESSED_MAGIC) {
            return Bundle::parse(self.bytes.into(), start);
        }
        let (expanded, end) = self.expand(start as u64)?;
        let (bundle, _) = Bundle::parse(expanded.into(), 0).map_err(|mut error| {
            error.message = format!(
                "inside the compressed bundle at offset {start:#x}, {}",
                error.message
            );
            error
        })?;
        Ok((
            Bundle {
                offset: start,
                ..bundle
            },
            end,
        ))
    }

    fn expand(&self, start: u64) -> Result<(Vec<u8>, usize), Error> {
        let structure = "the compressed bundle";
        let mut at = start + COMPRESSED_MAGIC.len() as u64;
        let mut field = |width: u64| {
            at += width;
            let bytes = slice(self.bytes, start, at - start, structure)?;
            Ok(bytes
                .iter()
                .rev()
                .take(width as usize)
                .fold(0, |value, &byte| value << 8 | u64::from(byte)))
        };
        let unsupported = |what: String| {
            Error::new(
                name::UNSUPPORTED_FILE,
                format!("{structure} at offset {start:#x} has {what}"),
            )
        };
        let (version, method) = (field(2)?, field(2)?);
        let (total_size, expanded_size) = match version {
            1 => (None, field(4)?),
            2 => (Some(field(4)?), field(4)?),
            3 => (Some(field(8)?), field(8)?),
            _ => return Err(unsupported(format!("version {version}; 1 to 3 are known"))),
        };
        let hash = field(8)?;
        let method = match method {
            0 => Method::Zlib,
            1 => Method::Zstd,
            _ => {
                return Err(unsupported(format!(
                    "compression method {method}; 0 (zlib) and 1 (zstd) are known"
                )));
            }
        };
        // Version 1 gives no size: it ends where its stream does.
        let whole = slice(
            self.bytes,
            start,
            total_size.unwrap_or(self.bytes.len() as u64 - start),
            structure,
        )?;
        let bytes = whole
            .get((at - start) as usize..)
            .ok_or_else(|| Error::damaged(structure, start, "is shorter than its own header"))?;
        let compressed = Compressed {
            method,
            bytes,
            expanded_size,
            offset: start,
        };
        let (expanded, taken) = compressed.expand(self.max_decompressed, structure)?;
        if u64::parse(&md5::compute(&expanded).0) != hash {
            return Err(Error::damaged(
                structure,
                start,
                "does not match its checksum",
            ));
        }
        Ok((
            expanded,
            total_size.map_or(at + taken as u64, |size| start + size) as usize,
        ))
    }
}

impl<'a> Iterator for Bundles<'a> {
    type Item = Result<Bundle<'a>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let padding = self.bytes[self.position..]
            .iter()
            .position(|&byte| byte != 0);
        let start = self.position + padding.unwrap_or(self.remaining());
        self.position = self.bytes.len();
        padding?;
        Some(self.read(start).map(|(bundle, end)| {
            self.position = end;
            bundle
        }))
    }
}

impl<'a> Bundle<'a> {
    fn parse(bytes: Cow<'a, [u8]>, start: usize) -> Result<(Bundle<'a>, usize), Error> {
        let (base, structure) = (start as u64, "the bundle header");
        let header = slice(&bytes, base, (MAGIC.len() + u64::SIZE) as u64, structure)?;
        let count = header.strip_prefix(MAGIC).map(u64::parse);
        let count = count.ok_or_else(|| {
            Error::damaged(
                structure,
                base,
                "does not start with `__CLANG_OFFLOAD_BUNDLE__`",
            )
        })?;
        let mut at = base + header.len() as u64;
        let (mut entries, mut end, mut total) = (Vec::new(), 0, 0);
        for index in 0..count {
            let structure = format_args!("the header of bundle entry {index}");
            let fields = slice(&bytes, at, 3 * u64::SIZE as u64, structure)?;
            let [offset, size, id_size] = [0, 8, 16].map(|field| u64::parse(&fields[field..]));
            let id = slice(
                &bytes,
                at + fields.len() as u64,
                id_size,
                format_args!("the ID of bundle entry {index}"),
            )?;
            let id = str::from_utf8(id).ok().filter(|id| !id.is_empty());
            let id = id.ok_or_else(|| {
                Error::damaged(structure, at, "has an ID that is empty or not text")
            })?;
            let offset = base.saturating_add(offset);
            slice(
                &bytes,
                offset,
                size,
                format_args!("bundle entry {index} (`{}`)", id.escape_debug()),
            )?;
            entries.push((id.to_string(), offset as usize..(offset + size) as usize));
            end = end.max(offset + size);
            // Entries that share bytes would make a small file take any time or room to unpack.
            total += size;
            if total > end - base {
                return Err(Error::damaged(structure, at, "overlaps another entry"));
            }
            at += fields.len() as u64 + id_size;
        }
        Ok((
            Bundle {
                offset: start,
                bytes,
                entries,
            },
            end.max(at) as usize,
        ))
    }

    pub fn is_compressed(&self) -> bool {
        matches!(self.bytes, Cow::Owned(_))
    }

    /// All of them, the host's (usually empty) too.
    pub fn entries(&self) -> Entries<'_> {
        Entries {
            bytes: &self.bytes,
            entries: self.entries.iter(),
        }
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    fn next(&mut self) -> Option<Entry<'a>> {
        let (id, range) = self.entries.next()?;
        Some(Entry {
            id,
            data: &self.bytes[range.clone()],
        })
    }
}
