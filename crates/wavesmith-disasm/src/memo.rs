//! The lines of instructions that have been decoded, by their bytes, for all threads at once.
//! Compiled code repeats itself, and finding a line costs a small part of making it.

use std::hint::{black_box, select_unpredictable};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use wavesmith_isa::{LengthGuess, Target};

use crate::lines::Line;

/// Compiled code has a new instruction in about every 32 bytes.
const BYTES_A_SLOT: u64 = 24;
const FEWEST_SLOTS: u64 = 1 << 8;
const MOST_SLOTS: u64 = 1 << 20;
const SLOTS_A_GROUP: usize = 4;
/// How many slots an instruction may be kept in: those of its own group, then of one beside it.
const REACH: usize = 2 * SLOTS_A_GROUP;
/// How many words of code are looked up together: their slots stay in a core's first cache.
const STRETCH: usize = 128;

// No line has these bits, as none is that short.
const CLAIMED: u64 = 0;
const FREE: u64 = 1;

/// Written once: `line` goes from `FREE` to `CLAIMED`, and gets its value after `words` has.
struct Slot {
    words: AtomicU64,
    line: AtomicU64,
}

/// One cache line.
#[repr(align(64))]
struct Group([Slot; SLOTS_A_GROUP]);

/// For one target in one wave size. It holds instructions of one word or two.
pub struct Memo {
    pub target: Target,
    lengths: LengthGuess,
    groups: Vec<Group>,
    /// Takes a hash down to the index of a slot.
    shift: u32,
}

/// Where the code at some offset is kept, if anywhere.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    memo: &'a Memo,
    home: usize,
    words: u64,
}

/// Gives the keys for some code, at offsets that grow by whole words.
pub struct Keys<'a> {
    pub memo: &'a Memo,
    pub code: &'a [u8],
    /// For each word of the stretch that ends at `end`, its first slot.
    homes: [u32; STRETCH],
    end: usize,
}

/// The first `size` bytes of `words`.
#[inline(always)]
fn cut(words: u64, size: usize) -> u64 {
    words & u64::MAX.wrapping_shr(64u32.wrapping_sub(8 * size as u32))
}

impl Memo {
    /// With room for this many bytes of code.
    pub fn new(target: Target, code_size: u64) -> Memo {
        let count = (code_size / BYTES_A_SLOT).clamp(FEWEST_SLOTS, MOST_SLOTS);
        let count = count.next_power_of_two() as usize;
        let free = |_| Slot {
            words: 0.into(),
            line: FREE.into(),
        };
        let groups = (0..count / SLOTS_A_GROUP).map(|_| Group(std::array::from_fn(free)));
        Memo {
            target,
            lengths: LengthGuess::new(&target),
            groups: groups.collect(),
            shift: 64 - count.ilog2(),
        }
    }

    pub fn keys<'a>(&'a self, code: &'a [u8]) -> Keys<'a> {
        Keys {
            memo: self,
            code,
            homes: [0; STRETCH],
            end: 0,
        }
    }

    #[inline(always)]
    fn slot(&self, index: usize) -> &Slot {
        &self.groups[index / SLOTS_A_GROUP].0[index % SLOTS_A_GROUP]
    }

    /// A wrong guess at the length only makes an instruction harder to find again.
    #[inline(always)]
    fn home(&self, words: u64) -> u32 {
        let key = select_unpredictable(self.lengths.is_long(words as u32), words, cut(words, 4));
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> self.shift) as u32
    }
}

impl<'a> Keys<'a> {
    /// Nothing where fewer than two words are left.
    #[inline(always)]
    pub fn at(&mut self, offset: usize) -> Option<Key<'a>> {
        let words = u64::from_le_bytes(*self.code[offset..].first_chunk()?);
        if offset >= self.end {
            self.fetch(offset);
        }
        Some(Key {
            memo: self.memo,
            home: self.homes[STRETCH - (self.end - offset) / 4] as usize,
            words,
        })
    }

    /// Brings the slots for a stretch into the cache, as if an instruction began at every word.
    /// These loads overlap, while each search must wait for the last to learn where it starts.
    #[inline(never)]
    fn fetch(&mut self, offset: usize) {
        let (mut rest, mut count) = (&self.code[offset..], 0);
        while let (Some(home), Some(&words)) = (self.homes.get_mut(count), rest.first_chunk()) {
            *home = self.memo.home(u64::from_le_bytes(words));
            (rest, count) = (&rest[4..], count + 1);
        }
        // The shorter this loop, the more loads are under way at once.
        for &home in &self.homes[..count] {
            black_box(self.memo.slot(home as usize).line.load(Relaxed));
        }
        self.end = offset + 4 * STRETCH;
    }
}

impl<'a> Key<'a> {
    #[inline(always)]
    fn slots(self) -> impl Iterator<Item = &'a Slot> {
        (0..REACH).map(move |step| self.memo.slot(self.home ^ step))
    }

    #[inline(always)]
    pub fn find(self) -> Option<Line> {
        for slot in self.slots() {
            let line = match slot.line.load(Acquire) {
                FREE | CLAIMED => break,
                bits => Line(bits),
            };
            if slot.words.load(Relaxed) == cut(self.words, line.stated_size()) {
                return Some(line);
            }
        }
        None
    }

    /// Does nothing if the instruction is too long, or its slots are taken.
    pub fn keep(self, line: Line) {
        let claim = |Slot { line, .. }: &&Slot| {
            let claim = || line.compare_exchange(FREE, CLAIMED, Relaxed, Relaxed);
            line.load(Relaxed) == FREE && claim().is_ok()
        };
        if line.size() <= 8
            && let Some(slot) = self.slots().find(claim)
        {
            slot.words.store(cut(self.words, line.size()), Relaxed);
            slot.line.store(line.0, Release);
        }
    }
}
