//! zlib and zstd, with a limit on what they may expand to.

mod matcher;

use std::fmt::Display;
use std::io::Read;

use ruzstd::decoding::StreamingDecoder;
use ruzstd::encoding::{CompressionLevel, FrameCompressor};
use wavesmith_text::name;

use self::matcher::FarMatcher;
use crate::Error;

/// The most that one compressed bundle, or the sections of one object, may expand to.
pub const DEFAULT_MAX_DECOMPRESSED: u64 = 4 << 30;

/// Uses zstd, as LLVM does, unless the result does not expand again. The encoder can refer to a
/// table from a block that it then stored plain.
pub(crate) fn compress(input: &[u8]) -> (Method, Vec<u8>) {
    let mut bytes = Vec::new();
    let mut encoder =
        FrameCompressor::new_with_matcher(FarMatcher::new(input), CompressionLevel::Fastest);
    encoder.set_source(input);
    encoder.set_drain(&mut bytes);
    encoder.compress();
    let (method, expanded_size) = (Method::Zstd, input.len() as u64);
    let compressed = Compressed {
        method,
        bytes: &bytes,
        expanded_size,
        offset: 0,
    };
    match compressed
        .expand(expanded_size, "")
        .is_ok_and(|(again, _)| again == input)
    {
        true => (Method::Zstd, bytes),
        false => (
            Method::Zlib,
            miniz_oxide::deflate::compress_to_vec_zlib(input, 6),
        ),
    }
}

/// Numbered as in a compressed bundle.
pub(crate) enum Method {
    Zlib = 0,
    Zstd = 1,
}

/// Compressed bytes, and what their header says of them.
pub(crate) struct Compressed<'a> {
    pub method: Method,
    pub bytes: &'a [u8],
    pub expanded_size: u64,
    /// Of the header, for errors.
    pub offset: u64,
}

impl Compressed<'_> {
    /// The expanded bytes, and how many compressed ones they took.
    pub fn expand(&self, limit: u64, structure: impl Display) -> Result<(Vec<u8>, usize), Error> {
        let (size, offset) = (self.expanded_size, self.offset);
        let too_large = |why: &str| {
            let message =
                format!("{structure} at offset {offset:#x} expands to {size} bytes, {why}");
            Error::new(name::DECOMPRESSED_SIZE_LIMIT, message)
        };
        if size > limit {
            return Err(too_large(&format!("but the limit is {limit}")));
        }
        // Memory follows what the stream gives, never what the header claims.
        let mut out = Vec::new();
        let mut buffer = vec![0; 1 << 16];
        let damaged = |fault: &dyn Display| Error::damaged(&structure, offset, fault);
        let undecodable = |why: &dyn Display| damaged(&format_args!("does not decompress: {why}"));
        let mut keep = |piece: &[u8]| {
            if (out.len() + piece.len()) as u64 > size {
                return Err(damaged(&format_args!(
                    "expands past the {size} bytes that it declares"
                )));
            }
            out.try_reserve(piece.len())
                .map_err(|_| too_large("more than memory holds"))?;
            out.extend_from_slice(piece);
            Ok(())
        };
        let mut rest = self.bytes;
        match self.method {
            Method::Zlib => {
                use miniz_oxide::inflate::stream::{InflateState, inflate};
                let mut state = InflateState::new_boxed(miniz_oxide::DataFormat::Zlib);
                loop {
                    let step = inflate(&mut state, rest, &mut buffer, miniz_oxide::MZFlush::None);
                    let status = step.status.map_err(|_| undecodable(&"bad zlib data"))?;
                    keep(&buffer[..step.bytes_written])?;
                    rest = &rest[step.bytes_consumed..];
                    if status == miniz_oxide::MZStatus::StreamEnd {
                        break;
                    }
                }
            }
            Method::Zstd => {
                let mut decoder =
                    StreamingDecoder::new(&mut rest).map_err(|why| undecodable(&why))?;
                loop {
                    match decoder.read(&mut buffer).map_err(|why| undecodable(&why))? {
                        0 => break,
                        count => keep(&buffer[..count])?,
                    }
                }
            }
        }
        if out.len() as u64 != size {
            return Err(damaged(&format_args!(
                "declares {size} bytes, but expands to {}",
                out.len()
            )));
        }
        Ok((out, self.bytes.len() - rest.len()))
    }
}
