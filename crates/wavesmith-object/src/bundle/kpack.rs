//! ROCm's kpack archives, which hold the GPU code that was taken out of its host libraries.
//!
//! A MessagePack index at the end maps each library and GPU to the ordinal of a code object.

use std::ops::Range;

use wavesmith_text::name;

use crate::Error;
use crate::bytes::{Integer, slice};
use crate::error::shown;
use crate::metadata::{self, Node};

const STRUCTURE: &str = "the kpack index";
/// A library's path is repeated in the ID of each of its code objects.
const LONGEST_PATH: usize = 1024;

pub(super) struct Packed {
    pub id: String,
    pub range: Range<usize>,
    /// Present if the bytes are a zstd frame.
    pub expanded_size: Option<u64>,
}

/// The code objects of each library. An ID has the library's path in place of a bundle's `hipv4`.
pub(super) fn read(file: &[u8]) -> Result<Vec<Vec<Packed>>, Error> {
    let unsupported = |what: String| {
        let message = format!("the kpack archive at offset 0x0 has {what}");
        Error::new(name::UNSUPPORTED_FILE, message)
    };
    let version = u32::read(file, 4, "the kpack header")?;
    if version != 1 {
        return Err(unsupported(format!("version {version}; only 1 is known")));
    }
    let start = u64::read(file, 8, "the kpack header")?;
    let damaged = |fault: &str| Error::damaged(STRUCTURE, start, fault);
    slice(file, start, 1, STRUCTURE)?;
    let index = metadata::decode(&file[start as usize..]);
    let index = index.map_err(|_| damaged("is cut short, or is not MessagePack"))?;
    let number = |map: &Node, key: &str| {
        let number = map.get(key).and_then(Node::unsigned);
        number.ok_or_else(|| damaged(&format!("lacks a number for `{key}`")))
    };
    let range = |offset: u64, size: u64| {
        let data = slice(file, offset, size, "a code object of the kpack archive")?;
        Ok::<_, Error>(offset as usize..offset as usize + data.len())
    };
    let scheme = index.get("compression_scheme").and_then(Node::text);
    let mut stored = Vec::new();
    let is_compressed = match scheme.unwrap_or(b"none") {
        b"none" => {
            for blob in index.get("blobs").map_or(&[][..], Node::items) {
                stored.push(range(number(blob, "offset")?, number(blob, "size")?)?);
            }
            false
        }
        b"zstd-per-kernel" => {
            // A count, and then each frame after its size.
            let mut at = number(&index, "zstd_offset")?;
            let count = u32::read(file, at, "the count of zstd frames")?;
            at += 4;
            for _ in 0..count {
                let size = u32::read(file, at, "the size of a zstd frame")?.into();
                stored.push(range(at + 4, size)?);
                at += 4 + size;
            }
            true
        }
        other => {
            return Err(unsupported(format!(
                "the unknown compression `{}`",
                shown(other)
            )));
        }
    };
    let (mut libraries, mut total) = (Vec::new(), 0);
    let contents = index.get("toc").ok_or_else(|| damaged("lacks `toc`"))?;
    for (path, gpus) in contents.entries() {
        let mut library = Vec::new();
        for (gpu, entry) in gpus.entries() {
            let range = stored.get(number(entry, "ordinal")? as usize).cloned();
            let range = range.ok_or_else(|| damaged("names a code object that is not there"))?;
            // Entries that share bytes would make a small file take any time or room to unpack.
            total += range.len();
            if total > file.len() {
                return Err(damaged("has entries that overlap"));
            }
            let [path, gpu] = [path, gpu].map(|it| it.text().unwrap_or_default());
            let [path, gpu] =
                [&path[..path.len().min(LONGEST_PATH)], gpu].map(String::from_utf8_lossy);
            library.push(Packed {
                id: format!("{path}-amdgcn-amd-amdhsa--{gpu}"),
                range,
                expanded_size: is_compressed
                    .then(|| number(entry, "original_size"))
                    .transpose()?,
            });
        }
        libraries.push(library);
    }
    Ok(libraries)
}
