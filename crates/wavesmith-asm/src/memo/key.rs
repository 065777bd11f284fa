//! Finding, hashing and comparing the text of a statement.
//!
//! Lines differ in length from one to the next, so a loop over their words would be mispredicted.
//! These take a whole block, which holds most lines, and mask off what is past the end.

use wavesmith_text::scan;

use crate::lex;

pub const BLOCK: usize = 64;
const LONGEST_TEXT: usize = u8::MAX as usize;

/// Where a statement is in its text, and the hash of it without its comment.
#[derive(Clone, Copy)]
pub struct Key {
    pub start: usize,
    /// Where the statement ends, unless that is inside a string.
    pub end: usize,
    pub line_end: usize,
    pub hash: u64,
}

impl Key {
    /// Nothing for a directive, or a statement that is very long, has a `/` or is at the very end.
    #[inline(always)]
    pub fn of_statement(source: &[u8], start: usize) -> Option<Key> {
        source.get(start).filter(|it| it.is_ascii_alphabetic())?;
        let end = scan::next_in_blocks(source, start, const { scan::any_of(b"\n\r;/") })?;
        let line_end = match source[end..] {
            _ if end - start > LONGEST_TEXT => return None,
            [b'\n' | b'\r', ..] => end,
            [b';', ..] | [b'/', b'/', ..] => lex::line_end(source, end),
            _ => return None,
        };
        Some(Key {
            start,
            end,
            line_end,
            hash: hash(&source[start..], end - start)?,
        })
    }
}

/// The block of `bytes` at `at`, with zeros from `length` on.
#[inline(always)]
fn words(bytes: &[u8], at: usize, length: usize) -> Option<[u64; BLOCK / 8]> {
    static MASKS: [[u8; BLOCK]; 2] = [[0xff; BLOCK], [0; BLOCK]];
    let block: &[u8; BLOCK] = bytes.get(at..)?.first_chunk()?;
    let mask: &[u8; BLOCK] =
        MASKS.as_flattened()[BLOCK - (length - at).min(BLOCK)..].first_chunk()?;
    let word = |of: &[u8; BLOCK], index: usize| u64::from_le_bytes(of.as_chunks().0[index]);
    let mut words = [0; BLOCK / 8];
    for (index, masked) in words.iter_mut().enumerate() {
        *masked = word(block, index) & word(mask, index);
    }
    Some(words)
}

/// Of the first `length` of `bytes`; nothing unless those run on to the end of a block.
#[inline(always)]
pub fn hash(bytes: &[u8], length: usize) -> Option<u64> {
    let mix = |a: u64, b: u64| {
        let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0xd6e8_feb8_6659_fd93);
        product as u64 ^ (product >> 64) as u64
    };
    let (mut hash, mut at) = (0, 0);
    loop {
        let [a, b, c, d, e, f, g, h] = words(bytes, at, length)?;
        hash = mix(
            mix(a ^ hash, b).wrapping_add(mix(e, f).rotate_left(23)),
            mix(c, d).wrapping_add(mix(g, h).rotate_left(23)),
        );
        at += BLOCK;
        if at >= length {
            return Some(hash);
        }
    }
}

/// Whether the first `length` bytes are equal, and both run on to the end of a block.
#[inline(always)]
pub fn same(a: &[u8], b: &[u8], length: usize) -> bool {
    let mut at = 0;
    while let (Some(a), Some(b)) = (words(a, at, length), words(b, at, length))
        && (0..BLOCK / 8).fold(0, |all, index| all | a[index] ^ b[index]) == 0
    {
        at += BLOCK;
        if at >= length {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_of_a_text_counts_and_none_after_it() {
        let text = [b'a'; LONGEST_TEXT + BLOCK];
        for (length, odd) in
            (1..=LONGEST_TEXT).flat_map(|length| (0..300).map(move |odd| (length, odd)))
        {
            let mut other = text;
            other[odd] = b'b';
            assert_eq!(same(&text, &other, length), odd >= length);
            assert_eq!(hash(&text, length) == hash(&other, length), odd >= length);
        }
    }
}
