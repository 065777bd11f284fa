//! LLVM's offload binaries, which its newer driver uses in place of bundles.

use std::ops::Range;

use wavesmith_text::name;

use crate::Error;
use crate::bytes::{Integer, slice, string_at};

const STRUCTURE: &str = "the offload binary";
const ENTRY_SIZE: u64 = 40;
/// A real entry has a handful.
const MOST_STRINGS: u64 = 256;
const LONGEST_STRING: usize = 1024;

/// Each under an ID such as a bundle's.
type Images = Vec<(String, Range<usize>)>;

/// The images of the binary at `start`, and where it ends.
pub(super) fn read(file: &[u8], start: usize) -> Result<(Images, usize), Error> {
    let base = start as u64;
    let field = |offset: u64| u64::read(file, base.saturating_add(offset), STRUCTURE);
    let (version, size, table) = (field(0)? >> 32, field(8)?, field(16)?);
    let (count, string_entry_size) = match version {
        1 => (1, 16),
        2 => (field(24)?, 24),
        _ => {
            let message = format!(
                "{STRUCTURE} at offset {start:#x} has version {version}; 1 and 2 are known"
            );
            return Err(Error::new(name::UNSUPPORTED_FILE, message));
        }
    };
    let whole = slice(file, base, size.max(32), STRUCTURE)?;
    let file = &file[..start + whole.len()];
    let part = |offset: u64, size: u64, what: &str| {
        let structure = format_args!("{what} of an offload binary");
        slice(file, base.saturating_add(offset), size, structure)
    };
    let text = |offset: &[u8]| {
        let rest = whole.get(usize::try_from(u64::parse(offset)).ok()?..)?;
        string_at(&rest[..rest.len().min(LONGEST_STRING)], 0).map(String::from_utf8_lossy)
    };
    let (mut images, mut total) = (Vec::new(), 0);
    let entries = part(table, count.saturating_mul(ENTRY_SIZE), "the entries")?;
    for entry in entries.chunks(ENTRY_SIZE as usize) {
        let [strings, string_count, offset, size] =
            [8, 16, 24, 32].map(|at| u64::parse(&entry[at..]));
        let strings_size = string_count.min(MOST_STRINGS) * string_entry_size;
        let strings = part(strings, strings_size, "the strings")?;
        let value = |key: &str| {
            let mut pairs = strings.chunks(string_entry_size as usize);
            let pair = pairs.find(|pair| text(pair).is_some_and(|it| it == key));
            pair.and_then(|pair| text(&pair[8..])).unwrap_or_default()
        };
        // The number for HIP was 3 before LLVM 21.
        let kind = match u16::parse(&entry[2..]) {
            1 => "openmp",
            2 => "cuda",
            3 | 4 => "hip",
            8 => "sycl",
            _ => "none",
        };
        total += part(offset, size, "an image")?.len();
        if total > whole.len() {
            return Err(Error::damaged(STRUCTURE, base, "has images that overlap"));
        }
        let triple = value("triple");
        let environment = if triple.split('-').count() > 3 {
            ""
        } else {
            "-"
        };
        let id = format!("{kind}-{triple}{environment}-{}", value("arch"));
        images.push((
            id,
            start + offset as usize..start + (offset + size) as usize,
        ));
    }
    Ok((images, file.len()))
}
