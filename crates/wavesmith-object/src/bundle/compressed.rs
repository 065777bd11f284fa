//! The compressed form of a bundle: a header, and then one stream of zlib or zstd.

use wavesmith_text::name;

use crate::Error;
use crate::bytes::{Integer, Record, slice};
use crate::compression::{self, Compressed, Method};

const MAGIC: &[u8] = b"CCOB";

/// The header's versions that are written. They differ only in the width of the two sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeaderVersion {
    /// Runtimes from before version 3 read it too. It holds up to 4 GiB.
    V2 = 2,
    V3 = 3,
}

/// The compressed form of a plain bundle.
pub fn compress(plain: &[u8], version: HeaderVersion) -> Result<Vec<u8>, Error> {
    let (method, stream) = compression::compress(plain);
    let width = if version == HeaderVersion::V2 { 4 } else { 8 };
    let total = MAGIC.len() + 2 * u16::SIZE + 2 * width + u64::SIZE + stream.len();
    if version == HeaderVersion::V2 && u32::try_from(total.max(plain.len())).is_err() {
        let message = "a compressed bundle with a header of version 2 holds at most 4 GiB";
        return Err(Error::new(name::OUTPUT_SIZE_LIMIT, message));
    }
    let mut out = MAGIC.to_vec();
    (version as u16).append_to(&mut out);
    (method as u16).append_to(&mut out);
    for size in [total, plain.len()] {
        out.extend_from_slice(&(size as u64).to_le_bytes()[..width]);
    }
    out.extend_from_slice(&md5::compute(plain).0[..u64::SIZE]);
    out.extend_from_slice(&stream);
    Ok(out)
}

/// The plain bundle in the compressed one at `start`, and where that ends.
pub(super) fn expand(file: &[u8], start: u64, limit: u64) -> Result<(Vec<u8>, usize), Error> {
    let structure = "the compressed bundle";
    let mut at = start + MAGIC.len() as u64;
    let mut field = |width: u64| {
        at += width;
        let bytes = slice(file, start, at - start, structure)?;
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
        file,
        start,
        total_size.unwrap_or(file.len() as u64 - start),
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
    let (expanded, taken) = compressed.expand(limit, structure)?;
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
