//! A hash table from names to numbers. Most names are short, so a slot holds the name itself.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use wavesmith_text::Span;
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

#[derive(Clone, Copy, Default)]
struct Slot {
    ends: [u64; 2],
    /// The name is in the caller's `text`.
    start: u32,
    length: u32,
    number: Option<u32>,
}

/// Open addressing, at most half full. The caller keeps the text of the names.
pub struct Names {
    slots: Vec<Slot>,
    count: usize,
}

impl Default for Names {
    fn default() -> Names {
        Names {
            slots: vec![Slot::default(); FIRST_SIZE],
            count: 0,
        }
    }
}

impl Names {
    /// The slot that has `name`, or else the empty one where it belongs.
    #[inline(always)]
    fn place(&self, name: &[u8], text: &[u8]) -> usize {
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
                && (is_short || same_name(&text[slot.start as usize..][..name.len()], name))
                || slot.number.is_none()
            {
                return at;
            }
            at += 1;
        }
    }

    #[inline(always)]
    pub fn get(&self, name: &[u8], text: &[u8]) -> Option<u32> {
        self.slots[self.place(name, text)].number
    }

    /// Makes the name at `span` of `text` lead to `number`.
    pub fn set(&mut self, span: Span, text: &[u8], number: u32) {
        if self.count * 2 >= self.slots.len() {
            self.grow(text);
        }
        let name = span.of(text);
        let at = self.place(name, text);
        self.count += usize::from(self.slots[at].number.is_none());
        self.slots[at] = Slot {
            ends: ends(name),
            start: span.start,
            length: span.end - span.start,
            number: Some(number),
        };
    }

    #[cold]
    fn grow(&mut self, text: &[u8]) {
        let larger = vec![Slot::default(); self.slots.len() * 2];
        let old = std::mem::replace(&mut self.slots, larger);
        for slot in old.into_iter().filter(|slot| slot.number.is_some()) {
            let at = self.place(&text[slot.start as usize..][..slot.length as usize], text);
            self.slots[at] = slot;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_in_any_byte_or_in_length_stay_apart() {
        let (mut text, mut spans) = (Vec::new(), Vec::new());
        for length in 0..40 {
            for odd in 0..=length {
                spans.push(Span::new(text.len(), text.len() + length));
                text.extend((0..length).map(|at| if at == odd { b'b' } else { b'a' }));
            }
        }
        let mut names = Names::default();
        for (&span, number) in spans.iter().zip(0..) {
            assert_eq!(names.get(span.of(&text), &text), None);
            names.set(span, &text, number);
        }
        for (span, number) in spans.iter().zip(0..) {
            assert_eq!(names.get(span.of(&text), &text), Some(number));
        }
    }
}
