//! Reading inputs.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use memmap2::{Mmap, MmapOptions};

use crate::failure::Failure;

/// Below this, copying is cheaper than setting up and tearing down a mapping.
const MAP_FROM: u64 = 256 << 10;
/// Half of the mappings that Linux allows a process by default.
const MOST_MAPPINGS: usize = 32_000;
/// A stream may never end, so reading stops at the largest source: offsets are 32 bits wide.
const MAX_STREAM: u64 = u32::MAX as u64;

pub enum Contents {
    Copied(Vec<u8>),
    Mapped(Mmap),
}

impl Contents {
    /// Gives back the pages touched so far, so that a pass over a library does not hold all of it.
    pub fn release(&self) {
        #[cfg(unix)]
        if let Contents::Mapped(mapped) = self {
            // SAFETY: no page has been written, so each comes back from the file as it was.
            let _ = unsafe { mapped.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }
}

impl std::ops::Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Contents::Copied(bytes) => bytes,
            Contents::Mapped(bytes) => bytes,
        }
    }
}

/// The bytes of a file, or of standard input for `-`.
pub fn read(path: &Path) -> Result<Contents, Failure> {
    read_with(path, MmapOptions::new().populate(), MAP_FROM)
}

/// As `read`, for the only source of a run. A copy would need fresh memory, whose faults cost more
/// than a mapping of a few pages does.
pub fn read_alone(path: &Path) -> Result<Contents, Failure> {
    read_with(path, MmapOptions::new().populate(), 32 << 10)
}

/// As `read`, for a source of a batch. A copy reuses the memory of the one before, and unlike a
/// mapping does not hold up the other threads.
pub fn read_in_batch(path: &Path) -> Result<Contents, Failure> {
    read_with(path, MmapOptions::new().populate(), 2 << 20)
}

/// As `read`, for one of `count` files that are held together. A copy would then need fresh memory,
/// which costs more than a mapping.
pub fn read_one_of(path: &Path, count: usize) -> Result<Contents, Failure> {
    let map_from = if count <= MOST_MAPPINGS { 1 } else { MAP_FROM };
    read_with(path, MmapOptions::new().populate(), map_from)
}

/// As `read`, for a file of which little may be needed: pages are loaded as they are touched.
pub fn read_lazily(path: &Path) -> Result<Contents, Failure> {
    read_with(path, &MmapOptions::new(), MAP_FROM)
}

fn read_with(path: &Path, mapping: &MmapOptions, map_from: u64) -> Result<Contents, Failure> {
    let contents = match super::is_stream(path) {
        true => copy(io::stdin().lock()),
        false => File::open(path).and_then(|file| read_file(file, mapping, map_from)),
    };
    contents.map_err(|error| Failure::unreadable(path, &error))
}

fn read_file(mut file: File, mapping: &MmapOptions, map_from: u64) -> io::Result<Contents> {
    let found = file.metadata()?;
    let size = if found.is_file() { found.len() } else { 0 };
    // No source is this large, so do not load it only to refuse it.
    let lazily = MmapOptions::new();
    let mapping = if size >= MAX_STREAM { &lazily } else { mapping };
    if size >= map_from {
        super::truncation::catch();
        // SAFETY: the mapping is private and only read. It rests on the input not being rewritten
        // during the run, as in every compiler; our own outputs are renamed into place.
        if let Ok(mapped) = unsafe { mapping.map_copy_read_only(&file) } {
            return Ok(Contents::Mapped(mapped));
        }
    }
    if !(1..map_from).contains(&size) {
        return copy(file);
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(Contents::Copied(bytes))
}

fn copy(reader: impl Read) -> io::Result<Contents> {
    let mut bytes = Vec::new();
    match reader.take(MAX_STREAM).read_to_end(&mut bytes)? as u64 {
        MAX_STREAM => Err(io::ErrorKind::FileTooLarge.into()),
        _ => Ok(Contents::Copied(bytes)),
    }
}
