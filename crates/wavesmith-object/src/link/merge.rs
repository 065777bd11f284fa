//! `SHF_MERGE` sections: one copy of each string or constant.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::parts::{Parts, Piece};
use crate::Section;
use crate::elf::{SHF_STRINGS, SHF_WRITE};

/// The merged contents of several parts.
pub(super) struct Merged<'a> {
    pub parts: Vec<u32>,
    pub align: u64,
    pub size: u64,
    /// Each distinct piece and its offset, in the order of the file.
    pub contents: Vec<(u64, &'a [u8])>,
}

pub(super) fn split(section: &Section) -> Result<Vec<Piece>, String> {
    let (data, unit) = (&*section.data, section.entry_size as usize);
    if section.has(SHF_WRITE) {
        return Err("is both writable and mergeable".into());
    }
    if !data.len().is_multiple_of(unit) {
        return Err(format!(
            "has {} bytes, which is not a whole number of {unit}-byte entries",
            data.len()
        ));
    }
    let piece = |start: usize| Piece {
        start: start as u64,
        moved_to: 0,
        live: true,
    };
    if !section.has(SHF_STRINGS) {
        return Ok((0..data.len()).step_by(unit).map(piece).collect());
    }
    let is_zero = |entry: &[u8]| entry.iter().all(|&byte| byte == 0);
    if !is_zero(&data[data.len() - unit..]) {
        return Err("holds strings, but the last has no terminating zero".into());
    }
    let body = &data[..data.len() - unit];
    let mut pieces = vec![piece(0)];
    if unit == 1 {
        pieces.extend(memchr::memchr_iter(0, body).map(|end| piece(end + 1)));
    } else {
        let ends = body
            .chunks(unit)
            .zip(1..)
            .filter(|(entry, _)| is_zero(entry));
        pieces.extend(ends.map(|(_, count)| piece(count * unit)));
    }
    Ok(pieces)
}

impl<'a> Merged<'a> {
    /// lld sorts pieces into 32 bins by hash, and keeps each bin in order of first appearance.
    pub fn new(members: Vec<u32>, parts: &mut Parts<'a>) -> Merged<'a> {
        let align = members
            .iter()
            .map(|&part| parts[part].align)
            .max()
            .unwrap_or(1);
        let mut known: HashMap<&[u8], u64> = HashMap::default();
        let mut distinct: Vec<(u32, usize, &[u8])> = Vec::new();
        for &member in &members {
            let part = &mut parts.all[member as usize];
            let section = part.section;
            let terminator = if section.has(SHF_STRINGS) {
                section.entry_size as usize
            } else {
                0
            };
            for index in 0..part.pieces.len() {
                let end = part
                    .pieces
                    .get(index + 1)
                    .map_or(part.size, |next| next.start);
                let piece = &mut part.pieces[index];
                let bytes = &section.data[piece.start as usize..end as usize];
                if piece.live {
                    // Until the offsets are known, this holds the number of the distinct piece.
                    piece.moved_to = *known.entry(bytes).or_insert_with(|| {
                        let bin = xxh3_64(&bytes[..bytes.len() - terminator]) as u32 >> 27;
                        distinct.push((bin, distinct.len(), bytes));
                        distinct.len() as u64 - 1
                    });
                }
            }
        }
        distinct.sort_unstable_by_key(|&(bin, number, _)| (bin, number));
        let mut offsets = vec![0; distinct.len()];
        let mut size = 0u64;
        let contents = distinct.into_iter().map(|(_, number, bytes)| {
            offsets[number] = size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
            size = offsets[number].saturating_add(bytes.len() as u64);
            (offsets[number], bytes)
        });
        let contents = contents.collect();
        for &member in &members {
            for piece in parts.all[member as usize]
                .pieces
                .iter_mut()
                .filter(|piece| piece.live)
            {
                piece.moved_to = offsets[piece.moved_to as usize];
            }
        }
        Merged {
            parts: members,
            align,
            size,
            contents,
        }
    }
}
