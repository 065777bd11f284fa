//! Finding bytes sixteen at a time, where they are too near to pay for a call of `memchr`.

use wide::u8x16;

const WIDTH: usize = 16;
const BLOCK: usize = 4 * WIDTH;

/// A set of bytes, as inclusive ranges. It must be a constant for the scans to be fast.
pub type Class<const N: usize> = [[u8; 2]; N];

/// The class of just these bytes.
pub const fn any_of<const N: usize>(bytes: &[u8; N]) -> Class<N> {
    let (mut class, mut index) = ([[0; 2]; N], 0);
    while index < N {
        class[index] = [bytes[index]; 2];
        index += 1;
    }
    class
}

/// The position of the first byte from `from` on that is not in `class`, or the text's length.
#[inline(always)]
pub fn past<const N: usize>(text: &[u8], from: usize, class: Class<N>) -> usize {
    first(text, from, class, 0xffff)
}

/// The position of the first byte from `from` on that is in `class`, or the text's length.
#[inline(always)]
pub fn next<const N: usize>(text: &[u8], from: usize, class: Class<N>) -> usize {
    first(text, from, class, 0)
}

/// As [`next`], for a byte that is seldom near. Lines differ in length, so a branch for each
/// sixteen bytes would be mispredicted; this has one for each block.
#[inline(always)]
pub fn next_far<const N: usize>(text: &[u8], from: usize, class: Class<N>) -> usize {
    let mut at = from;
    while let Some(block) = text.get(at..).and_then(<[u8]>::first_chunk::<BLOCK>) {
        let mut marks = 0;
        for (index, chunk) in block.as_chunks().0.iter().enumerate() {
            marks |= u64::from(members(*chunk, class)) << (index * WIDTH);
        }
        if marks != 0 {
            return at + marks.trailing_zeros() as usize;
        }
        at += BLOCK;
    }
    next(text, at, class)
}

/// Whether both texts start with the same `length` bytes. It too goes by blocks.
#[inline(always)]
pub fn same_start(a: &[u8], b: &[u8], length: usize) -> bool {
    let (mut a, mut b, mut length) = (a, b, length);
    while let (Some(x), Some(y)) = (a.first_chunk::<BLOCK>(), b.first_chunk::<BLOCK>()) {
        let mut same = 0;
        for (index, (x, y)) in x.as_chunks().0.iter().zip(y.as_chunks().0).enumerate() {
            let marks = u8x16::from_array(*x).simd_eq(u8x16::from_array(*y));
            same |= u64::from(marks.to_bitmask()) << (index * WIDTH);
        }
        if length <= BLOCK || same != u64::MAX {
            return same.trailing_ones() as usize >= length;
        }
        (a, b, length) = (&a[BLOCK..], &b[BLOCK..], length - BLOCK);
    }
    a.get(..length).is_some_and(|start| b.starts_with(start))
}

/// `flip` has a bit for each byte of a chunk, to stop at those that are not in `class`.
#[inline(always)]
fn first<const N: usize>(text: &[u8], from: usize, class: Class<N>, flip: u32) -> usize {
    let mut at = from;
    while let Some(chunk) = text.get(at..).and_then(<[u8]>::first_chunk) {
        match members(*chunk, class) ^ flip {
            0 => at += WIDTH,
            marks => return at + marks.trailing_zeros() as usize,
        }
    }
    let at = at.min(text.len());
    let last = text.last_chunk().copied().unwrap_or_else(|| padded(text));
    let marks = (members(last, class) ^ flip | 1 << WIDTH) >> (WIDTH - (text.len() - at));
    at + marks.trailing_zeros() as usize
}

#[cold]
#[inline(never)]
fn padded(text: &[u8]) -> [u8; WIDTH] {
    let mut chunk = [0; WIDTH];
    chunk[WIDTH - text.len()..].copy_from_slice(text);
    chunk
}

/// A bit for each byte that is in `class`.
#[inline(always)]
fn members<const N: usize>(chunk: [u8; WIDTH], class: Class<N>) -> u32 {
    let (bytes, mut found) = (u8x16::from_array(chunk), u8x16::splat(0));
    for [low, high] in class {
        found |= if low == high {
            bytes.simd_eq(u8x16::splat(low))
        } else {
            let past_low = bytes - u8x16::splat(low);
            past_low.min(u8x16::splat(high - low)).simd_eq(past_low)
        };
    }
    found.to_bitmask()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_of_a_block_counts() {
        for at in 0..150 {
            let (plain, mut text) = ([b'a'; 150], [b'a'; 150]);
            text[at] = b';';
            let expected = if at < 3 { 150 } else { at };
            assert_eq!(next_far(&text, 3, any_of(b";")), expected);
            for length in 0..160 {
                assert_eq!(same_start(&plain, &text, length), length <= at);
                assert_eq!(same_start(&text[..at], &plain, length), length <= at);
            }
        }
    }

    #[test]
    fn agrees_with_a_byte_at_a_time() {
        let class = [*b"az", *b"__", *b"09"];
        let is_member = |byte: &u8| matches!(byte, b'a'..=b'z' | b'_' | b'0'..=b'9');
        for (length, filler) in (1..36).flat_map(|length| b"z_-".map(|byte| (length, byte))) {
            for (at, byte) in (0..length).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
                let mut text = vec![filler; length];
                text[at] = byte;
                for from in [0, at, length, length + 1] {
                    let first = |wanted| (from..length).find(|&at| is_member(&text[at]) == wanted);
                    assert_eq!(past(&text, from, class), first(false).unwrap_or(length));
                    assert_eq!(next(&text, from, class), first(true).unwrap_or(length));
                }
            }
        }
    }
}
