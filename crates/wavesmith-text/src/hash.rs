//! The hash of the perfect-hash name tables, shared by their builder and their reader.

#[inline]
fn mix(state: u64, word: u64) -> u64 {
    let product = u128::from(state ^ word) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[inline]
pub fn hash_name(name: &[u8]) -> u64 {
    let state = name.len() as u64;
    match name.last_chunk() {
        Some(last) => {
            let words = name[..name.len() - 1].as_chunks().0.iter();
            mix(
                words.fold(state, |state, word| mix(state, u64::from_le_bytes(*word))),
                u64::from_le_bytes(*last),
            )
        }
        None => mix(
            0,
            name.iter()
                .fold(state, |word, &byte| word << 8 | u64::from(byte)),
        ),
    }
}

/// `count` is a power of two.
#[inline]
pub fn bucket(hash: u64, count: usize) -> usize {
    (hash >> 40) as usize & (count - 1)
}

/// `count` is a power of two.
#[inline]
pub fn place(hash: u64, seed: u16, count: usize) -> usize {
    ((hash ^ u64::from(seed)).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 40) as usize & (count - 1)
}

/// Names are short, so this beats a call of `memcmp`.
#[inline(always)]
pub fn same_name(a: &[u8], b: &[u8]) -> bool {
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            1 => a[0] == b[0],
            2..4 => same_ends::<2>(a, b),
            4..8 => same_ends::<4>(a, b),
            8..16 => same_ends::<8>(a, b),
            16..32 => same_ends::<16>(a, b),
            32..64 => same_ends::<32>(a, b),
            _ => a == b,
        }
}
