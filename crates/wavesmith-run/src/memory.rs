//! The GPU's address space.
//!
//! Each region lies in the middle of a slot of its own, far from any other. So an address that
//! strays is caught, and still tells which region it strayed from.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const SLOT_BITS: u32 = 37;
pub const MOST_REGIONS: usize = 1000;
pub const LARGEST_REGION: u64 = 1 << (SLOT_BITS - 2);

/// Where flat addresses reach LDS, and each lane's own scratch memory.
pub const SHARED_APERTURE: u64 = 1 << 56;
pub const PRIVATE_APERTURE: u64 = 1 << 58;
/// Where every wave finds the scratch memory of all its lanes. It fits the 40 bits that gfx8 has.
pub const SCRATCH: u64 = 1 << 36;

/// The first regions. The buffers follow them.
#[derive(Clone, Copy)]
pub enum Fixed {
    Image,
    Arguments,
    Packet,
    Queue,
}

pub const FIRST_BUFFER: usize = Fixed::Queue as usize + 1;

pub const fn base_of(region: usize) -> u64 {
    (2 * region as u64 + 3) << (SLOT_BITS - 1)
}

pub struct Region {
    /// As a finding names it.
    name: String,
    size: u64,
    writable: Vec<Range<u64>>,
    /// Atomic, so that workgroups on other threads may race as they would on a GPU.
    words: Vec<AtomicU32>,
}

impl Region {
    pub fn new(
        name: impl Into<String>,
        bytes: &[u8],
        writable: impl IntoIterator<Item = Range<u64>>,
    ) -> Region {
        let (whole, rest) = bytes.as_chunks();
        let last = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
        let words = whole.iter().chain([&last]);
        Region {
            name: name.into(),
            size: bytes.len() as u64,
            writable: writable.into_iter().collect(),
            words: words
                .map(|it| AtomicU32::new(u32::from_le_bytes(*it)))
                .collect(),
        }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        let words = self
            .words
            .into_iter()
            .map(|it| it.into_inner().to_le_bytes());
        let mut bytes = Vec::from_iter(words).into_flattened();
        bytes.truncate(self.size as usize);
        bytes
    }

    /// Up to four bytes.
    #[inline(always)]
    pub fn read(&self, offset: usize, size: usize) -> u32 {
        let (word, shift) = (|at: usize| self.words[at].load(Relaxed), offset % 4 * 8);
        let mut value = word(offset / 4) >> shift;
        if offset % 4 + size > 4 {
            value |= word(offset / 4 + 1) << (32 - shift);
        }
        value & u32::MAX >> (32 - 8 * size)
    }

    /// Up to four bytes.
    #[inline(always)]
    pub fn write(&self, offset: usize, size: usize, value: u32) {
        if offset.is_multiple_of(4) && size == 4 {
            return self.words[offset / 4].store(value, Relaxed);
        }
        let mask = u64::from(u32::MAX >> (32 - 8 * size)) << (offset % 4 * 8);
        let value = u64::from(value) << (offset % 4 * 8);
        for part in (0..2).filter(|part| (mask >> (32 * part)) as u32 != 0) {
            let (mask, value) = ((mask >> (32 * part)) as u32, (value >> (32 * part)) as u32);
            // Another thread may be writing the word's other bytes.
            self.words[offset / 4 + part]
                .update(Relaxed, Relaxed, |old| old & !mask | value & mask);
        }
    }
}

pub struct Memory {
    pub regions: Vec<Region>,
}

impl Memory {
    #[inline(always)]
    fn slot(&self, address: u64) -> Option<(&Region, u64)> {
        let index = ((address >> SLOT_BITS) as usize).checked_sub(1)?;
        Some((
            self.regions.get(index)?,
            address.wrapping_sub(base_of(index)),
        ))
    }

    /// The region that has all of these bytes, and their offset in it.
    #[inline(always)]
    pub fn find(&self, address: u64, size: usize, writes: bool) -> Option<(&Region, usize)> {
        let (region, offset) = self.slot(address)?;
        let end = offset.checked_add(size as u64)?;
        let fits = match writes {
            true => region
                .writable
                .iter()
                .any(|it| it.start <= offset && end <= it.end),
            false => end <= region.size,
        };
        fits.then_some((region, offset as usize))
    }

    /// Whether the address is among the arguments.
    pub fn is_argument(address: u64) -> bool {
        address >> SLOT_BITS == Fixed::Arguments as u64 + 1
    }

    /// Where bytes are that [`find`](Memory::find) refused.
    pub fn describe(&self, address: u64, size: usize) -> String {
        match self.slot(address) {
            Some((region, offset)) => describe(&region.name, region.size, offset as i64, size),
            None => format!("at {address:#x}, which is near no buffer"),
        }
    }
}

/// Where an access lies that is not allowed in something of `length` bytes.
pub fn describe(name: &str, length: u64, offset: i64, size: usize) -> String {
    let past = offset - length as i64;
    match () {
        _ if offset < 0 => format!("of {name}, {} bytes before its start", -offset),
        _ if past == 0 => format!("of {name}, just past its end (it has {length} bytes)"),
        _ if past > 0 => format!("of {name}, {past} bytes past its end (it has {length})"),
        _ if past + size as i64 > 0 => format!("of {name}, across its end (it has {length} bytes)"),
        _ => format!("of {name} at byte {offset}, which is read-only"),
    }
}
