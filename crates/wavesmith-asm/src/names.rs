//! Interned names. Most are short, so a slot of this table holds the name itself, which a general
//! hash table would have to fetch from elsewhere.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use wavesmith_text::hash::same_name;

/// Up to this length, a name's two ends are all of it.
const SHORT: usize = 16;
const FIRST_SIZE: usize = 64;

#[inline]
pub fn hash(text: &[u8]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write(text);
    hasher.finish()
}

/// The first bytes and the last, which overlap unless the name is long.
#[inline(always)]
fn ends(name: &[u8]) -> [u64; 2] {
    if let (Some(first), Some(last)) = (name.first_chunk(), name.last_chunk()) {
        return [first, last].map(|end| u64::from_le_bytes(*end));
    }
    if let (Some(first), Some(last)) = (name.first_chunk(), name.last_chunk()) {
        return [first, last].map(|end| u32::from_le_bytes(*end).into());
    }
    match *name {
        [first, middle, last] => [u16::from_le_bytes([first, middle]).into(), last.into()],
        [first, last] => [first.into(), last.into()],
        [only] => [only.into(), 0],
        _ => [0, 0],
    }
}

/// Names are numbered from zero, in the order in which they came.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NameId(pub u32);

impl NameId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Default)]
struct Slot {
    ends: [u64; 2],
    /// The name is in `Names::text`.
    start: u32,
    length: u32,
    id: Option<NameId>,
}

/// Open addressing, at most half full.
pub struct Names {
    slots: Vec<Slot>,
    text: Vec<u8>,
    count: usize,
}

impl Default for Names {
    fn default() -> Names {
        Names {
            slots: vec![Slot::default(); FIRST_SIZE],
            text: Vec::new(),
            count: 0,
        }
    }
}

impl Names {
    /// The slot that has `name`, or else the empty one where it belongs.
    #[inline(always)]
    fn place(&self, name: &[u8]) -> usize {
        let (ends, is_short) = (ends(name), name.len() <= SHORT);
        let mut at = if is_short {
            let product = u128::from(ends[0] ^ 0x9e37_79b9_7f4a_7c15)
                * u128::from(ends[1] ^ 0xd6e8_feb8_6659_fd93);
            (product as u64 ^ (product >> 64) as u64).rotate_left(32) as usize
        } else {
            hash(name) as usize
        };
        loop {
            at &= self.slots.len() - 1;
            let slot = &self.slots[at];
            if slot.ends[0] == ends[0]
                && slot.ends[1] == ends[1]
                && slot.length as usize == name.len()
                && (is_short || same_name(&self.text[slot.start as usize..][..name.len()], name))
                || slot.id.is_none()
            {
                return at;
            }
            at += 1;
        }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn find(&self, name: &[u8]) -> Option<NameId> {
        self.slots[self.place(name)].id
    }

    #[inline]
    pub fn intern(&mut self, name: &[u8]) -> NameId {
        let at = self.place(name);
        self.slots[at].id.unwrap_or_else(|| self.insert(at, name))
    }

    fn insert(&mut self, at: usize, name: &[u8]) -> NameId {
        let id = NameId(self.count as u32);
        self.slots[at] = Slot {
            ends: ends(name),
            start: self.text.len() as u32,
            length: name.len() as u32,
            id: Some(id),
        };
        self.text.extend_from_slice(name);
        self.count += 1;
        if self.count * 2 > self.slots.len() {
            self.grow();
        }
        id
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Slot::default(); self.slots.len() * 2];
        let old = std::mem::replace(&mut self.slots, larger);
        for slot in old.into_iter().filter(|slot| slot.id.is_some()) {
            let at = self.place(&self.text[slot.start as usize..][..slot.length as usize]);
            self.slots[at] = slot;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_in_any_byte_or_in_length_stay_apart() {
        let spell = |length, odd| Vec::from_iter((0..length).map(|at| b'a' + u8::from(at == odd)));
        let all = (0..40).flat_map(|length| (0..=length).map(move |odd| spell(length, odd)));
        let mut names = Names::default();
        for (name, number) in all.clone().zip(0..) {
            assert_eq!(names.find(&name), None);
            assert_eq!(names.intern(&name), NameId(number));
        }
        for (name, number) in all.zip(0..) {
            assert_eq!(names.find(&name), Some(NameId(number)));
        }
    }
}
