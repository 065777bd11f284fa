//! Finds bundles and their entries. Only headers are touched, so a mapped file stays on disk.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use wavesmith_text::name;

use super::kpack::{self, Packed};
use super::{Entry, MAGIC, compressed, host, id_for, offload};
use crate::bytes::{Integer, Record, slice};
use crate::compression::{Compressed, Method};
use crate::{Error, Format, Object, archive};

/// Whether the bytes are of a kind that holds code objects, and so not a code object themselves.
pub fn is_container(bytes: &[u8]) -> bool {
    Format::of(bytes).is_some_and(Format::is_container)
}

/// The bundles of a file, each read or decompressed when it is reached. An error ends them.
///
/// Other groups of code objects count as bundles too: an offload binary, the code of one library
/// in a kpack archive, and a code object in a static library.
pub struct Bundles<'a> {
    file: &'a [u8],
    parts: VecDeque<Part>,
    remaining: usize,
    max_decompressed: u64,
}

/// Where code has been found. Ranges count from the start of the file.
enum Part {
    /// Bundles one after another, with any zeros between them.
    Run(Range<usize>),
    /// The entries of one bundle.
    Entries(Vec<Packed>),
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

impl Part {
    fn size(&self) -> usize {
        match self {
            Part::Run(range) => range.len(),
            Part::Entries(entries) => entries.iter().map(|it| it.range.len()).sum(),
        }
    }
}

impl<'a> Bundles<'a> {
    /// `file` is any [container](is_container). The limit applies to each compressed bundle.
    pub fn new(file: &'a [u8], max_decompressed: u64) -> Result<Bundles<'a>, Error> {
        let not_a_bundle = |message: String| Err(Error::new(name::NOT_A_BUNDLE, message));
        let expected = "expected an offload bundle, or a host program or library, at offset 0x0";
        let format = match Format::of(file) {
            Some(format) if format.is_container() => format,
            Some(format) => return not_a_bundle(format!("{expected}, found {format}")),
            None => return not_a_bundle(expected.into()),
        };
        let mut bundles = Bundles {
            file,
            parts: VecDeque::new(),
            remaining: 0,
            max_decompressed,
        };
        match format {
            Format::Kpack => bundles
                .parts
                .extend(kpack::read(file)?.into_iter().map(Part::Entries)),
            Format::Archive => {
                for member in archive::members(file)? {
                    bundles
                        .search(member.data, member.offset)
                        .map_err(|mut error| {
                            error.message =
                                format!("in the member `{}`, {}", member.name, error.message);
                            error
                        })?;
                }
            }
            _ => bundles.search(file, 0)?,
        }
        if bundles.parts.is_empty() {
            return not_a_bundle(match format {
                Format::Kpack | Format::Archive => "this archive holds no GPU code".into(),
                _ => "this host file has no `.hip_fatbin` or `.llvm.offloading` section with data, so it holds no GPU code".into(),
            });
        }
        bundles.remaining = bundles.parts.iter().map(Part::size).sum();
        Ok(bundles)
    }

    /// Adds the parts of the whole file, or of an archive's member that is at `start`.
    fn search(&mut self, bytes: &[u8], start: usize) -> Result<(), Error> {
        let moved = |range: Range<usize>| start + range.start..start + range.end;
        let entry = |(id, range)| Packed {
            id,
            range: moved(range),
            expanded_size: None,
        };
        match Format::of(bytes) {
            Some(Format::Bundle | Format::CompressedBundle | Format::OffloadBinary) => {
                self.parts.push_back(Part::Run(moved(0..bytes.len())));
            }
            Some(Format::CodeObject) => {
                let id = id_for(&Object::read_with_limit(bytes, self.max_decompressed)?);
                self.parts
                    .push_back(Part::Entries(vec![entry((id, 0..bytes.len()))]));
            }
            Some(format @ (Format::HostElf | Format::Coff | Format::BigCoff | Format::Pe)) => {
                let code = host::find(bytes, format)?;
                self.parts
                    .extend(code.runs.into_iter().map(moved).map(Part::Run));
                if !code.entries.is_empty() {
                    let entries = code.entries.into_iter().map(entry);
                    self.parts.push_back(Part::Entries(entries.collect()));
                }
            }
            Some(Format::Kpack | Format::Archive | Format::Foreign(_)) | None => {}
        }
        Ok(())
    }

    /// How many bytes are still to be read, for showing progress.
    pub fn remaining(&self) -> usize {
        self.remaining
    }

    /// The bundle that `run` starts with, and where it ends.
    fn read(&self, run: Range<usize>) -> Result<(Bundle<'a>, usize), Error> {
        let (file, offset) = (&self.file[..run.end], run.start);
        match Format::of(&file[offset..]) {
            Some(Format::OffloadBinary) => {
                let (entries, end) = offload::read(file, offset)?;
                let bytes = file.into();
                Ok((
                    Bundle {
                        offset,
                        bytes,
                        entries,
                    },
                    end,
                ))
            }
            Some(Format::CompressedBundle) => {
                let (plain, end) = compressed::expand(file, offset as u64, self.max_decompressed)?;
                let (bundle, _) = Bundle::parse(plain.into(), 0).map_err(|mut error| {
                    error.message = format!(
                        "inside the compressed bundle at offset {offset:#x}, {}",
                        error.message
                    );
                    error
                })?;
                Ok((Bundle { offset, ..bundle }, end))
            }
            _ => Bundle::parse(file.into(), offset),
        }
    }

    /// A bundle of entries that are either all compressed or all plain.
    fn gather(&self, packed: Vec<Packed>) -> Result<Bundle<'a>, Error> {
        let offset = packed.first().map_or(0, |it| it.range.start);
        let (mut expanded, mut entries) = (None::<Vec<u8>>, Vec::new());
        for Packed {
            id,
            mut range,
            expanded_size,
        } in packed
        {
            if let Some(expanded_size) = expanded_size {
                let all = expanded.get_or_insert_default();
                let compressed = Compressed {
                    method: Method::Zstd,
                    offset: range.start as u64,
                    bytes: &self.file[range],
                    expanded_size,
                };
                let limit = self.max_decompressed - all.len() as u64;
                let (data, _) = compressed.expand(limit, "the compressed code object")?;
                range = all.len()..all.len() + data.len();
                all.extend(data);
            }
            entries.push((id, range));
        }
        let bytes = expanded.map_or(self.file.into(), Cow::Owned);
        Ok(Bundle {
            offset,
            bytes,
            entries,
        })
    }
}

impl<'a> Iterator for Bundles<'a> {
    type Item = Result<Bundle<'a>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let bundle = loop {
            let part = self.parts.pop_front()?;
            self.remaining -= part.size();
            let run = match part {
                Part::Entries(entries) => break self.gather(entries),
                Part::Run(run) => run,
            };
            if let Some(padding) = self.file[run.clone()].iter().position(|&byte| byte != 0) {
                break self
                    .read(run.start + padding..run.end)
                    .map(|(bundle, end)| {
                        self.parts.push_front(Part::Run(end..run.end));
                        self.remaining += run.end - end;
                        bundle
                    });
            }
        };
        if bundle.is_err() {
            self.parts.clear();
        }
        Some(bundle)
    }
}

impl<'a> Bundle<'a> {
    /// The bundle that the file itself is, if it is one. Those in `.hip_fatbin` do not count.
    pub fn whole(file: &'a [u8], max_decompressed: u64) -> Result<Option<Bundle<'a>>, Error> {
        match Format::of(file) {
            Some(Format::Bundle | Format::CompressedBundle) => {
                Bundles::new(file, max_decompressed)?.next().transpose()
            }
            Some(format @ (Format::HostElf | Format::Coff | Format::BigCoff)) => {
                let (entries, bytes) = (host::find(file, format)?.entries, file.into());
                Ok(Some(Bundle {
                    offset: 0,
                    bytes,
                    entries,
                })
                .filter(|it| !it.entries.is_empty()))
            }
            _ => Ok(None),
        }
    }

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
