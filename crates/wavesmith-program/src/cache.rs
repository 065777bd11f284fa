//! What has been made of instructions already, by their bytes.
//!
//! Compiled code repeats itself, and a look-up costs a small part of decoding. Threads can share a
//! cache: an entry is written once and never replaced, so reading takes no lock.

use std::hint::{black_box, select_unpredictable};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use wavesmith_isa::{Inst, LengthGuess, Target};

/// Compiled code has a new instruction in about every 32 bytes.
const BYTES_A_SLOT: u64 = 24;
const FEWEST_SLOTS: u64 = 1 << 8;
const MOST_SLOTS: u64 = 1 << 20;
const SLOTS_A_GROUP: usize = 4;
/// How many slots an instruction may be kept in: those of its own group, then of one beside it.
const REACH: usize = 2 * SLOTS_A_GROUP;
/// How many words of code are prefetched together. Their slots stay in a core's first cache.
const BATCH: usize = 128;

// No entry has these bits, as no instruction is that short.
const CLAIMED: u64 = 0;
const FREE: u64 = 1;

/// An instruction's size in bytes, and 56 bits of whatever the user of the cache made of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cached(u64);

impl Cached {
    #[inline(always)]
    pub fn new(size: usize, value: u64) -> Cached {
        Cached(value << 8 | size as u64)
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        usize::from(self.0 as u8)
    }

    #[inline(always)]
    pub fn value(self) -> u64 {
        self.0 >> 8
    }
}

/// `entry` goes from `FREE` to `CLAIMED`, and gets its value after `words` has.
struct Slot {
    words: AtomicU64,
    entry: AtomicU64,
}

/// One line of the CPU's cache.
#[repr(align(64))]
struct Group([Slot; SLOTS_A_GROUP]);

/// For one target in one wave size. It holds instructions of one word or two.
pub struct DecodeCache {
    pub target: Target,
    lengths: LengthGuess,
    groups: Vec<Group>,
    /// Takes a hash down to the index of a slot.
    shift: u32,
}

/// Looks up the instructions of some code. It is fastest at offsets that go up.
pub struct Lookups<'a> {
    pub cache: &'a DecodeCache,
    pub code: &'a [u8],
    /// For each word of the batch from `start`, the first slot in which it may be.
    buckets: [u32; BATCH],
    start: usize,
}

/// Where the instruction at some offset is kept, if anywhere.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    cache: &'a DecodeCache,
    bucket: usize,
    words: u64,
}

/// The first `size` bytes of `words`.
#[inline(always)]
fn cut(words: u64, size: usize) -> u64 {
    words & u64::MAX.wrapping_shr(64u32.wrapping_sub(8 * size as u32))
}

impl DecodeCache {
    /// With room for this many bytes of code.
    pub fn new(target: Target, code_size: u64) -> DecodeCache {
        let count = (code_size / BYTES_A_SLOT).clamp(FEWEST_SLOTS, MOST_SLOTS);
        let count = count.next_power_of_two() as usize;
        let free = |_| Slot {
            words: 0.into(),
            entry: FREE.into(),
        };
        let groups = (0..count / SLOTS_A_GROUP).map(|_| Group(std::array::from_fn(free)));
        DecodeCache {
            target,
            lengths: LengthGuess::new(&target),
            groups: groups.collect(),
            shift: 64 - count.ilog2(),
        }
    }

    pub fn lookups<'a>(&'a self, code: &'a [u8]) -> Lookups<'a> {
        Lookups {
            cache: self,
            code,
            buckets: [0; BATCH],
            // No offset is in a batch that starts here.
            start: isize::MAX as usize,
        }
    }

    #[inline(always)]
    fn slot(&self, index: usize) -> &Slot {
        &self.groups[index / SLOTS_A_GROUP].0[index % SLOTS_A_GROUP]
    }

    /// A wrong guess at the length only makes an instruction harder to find again.
    #[inline(always)]
    fn bucket(&self, words: u64) -> u32 {
        let key = select_unpredictable(self.lengths.is_long(words as u32), words, cut(words, 4));
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> self.shift) as u32
    }
}

impl<'a> Lookups<'a> {
    /// Nothing where fewer than two words are left.
    #[inline(always)]
    pub fn at(&mut self, offset: usize) -> Option<Key<'a>> {
        let words = u64::from_le_bytes(*self.code[offset..].first_chunk()?);
        // Rotating makes a distance that is no whole number of words a large one.
        let mut word = offset.wrapping_sub(self.start).rotate_right(2);
        if word >= BATCH {
            self.prefetch(offset);
            word = 0;
        }
        Some(Key {
            cache: self.cache,
            bucket: self.buckets[word] as usize,
            words,
        })
    }

    /// Brings the slots for a batch into the CPU's cache, as if an instruction began at every word.
    /// These loads overlap, while each look-up must wait for the last to learn where it starts.
    #[inline(never)]
    fn prefetch(&mut self, offset: usize) {
        let (mut rest, mut count) = (&self.code[offset..], 0);
        while let (Some(bucket), Some(&words)) = (self.buckets.get_mut(count), rest.first_chunk()) {
            *bucket = self.cache.bucket(u64::from_le_bytes(words));
            (rest, count) = (&rest[4..], count + 1);
        }
        // The shorter this loop, the more loads are under way at once.
        for &bucket in &self.buckets[..count] {
            black_box(self.cache.slot(bucket as usize).entry.load(Relaxed));
        }
        self.start = offset;
    }
}

impl<'a> Key<'a> {
    #[inline(always)]
    fn slots(self) -> impl Iterator<Item = &'a Slot> {
        (0..REACH).map(move |step| self.cache.slot(self.bucket ^ step))
    }

    #[inline(always)]
    pub fn find(self) -> Option<Cached> {
        for slot in self.slots() {
            let cached = match slot.entry.load(Acquire) {
                FREE | CLAIMED => break,
                bits => Cached(bits),
            };
            if slot.words.load(Relaxed) == cut(self.words, cached.size()) {
                return Some(cached);
            }
        }
        None
    }

    /// `inst` is what the bytes decoded to. Says whether it was kept, which it is not if it is too
    /// long, if other bytes after it would make it another instruction, or if its slots are taken.
    pub fn keep(self, inst: &Inst, value: u64) -> bool {
        if inst.size() > 8 || !inst.stands_alone(&self.cache.target) {
            return false;
        }
        let claim = |Slot { entry, .. }: &&Slot| {
            let claim = || entry.compare_exchange(FREE, CLAIMED, Relaxed, Relaxed);
            entry.load(Relaxed) == FREE && claim().is_ok()
        };
        let slot = self.slots().find(claim).inspect(|slot| {
            slot.words.store(cut(self.words, inst.size()), Relaxed);
            slot.entry.store(Cached::new(inst.size(), value).0, Release);
        });
        slot.is_some()
    }
}
