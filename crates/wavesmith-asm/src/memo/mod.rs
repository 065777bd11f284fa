//! The encodings of instructions met before, by their text.
//!
//! Kernels are unrolled and instantiated many times over, so most of their lines are repeats. An
//! instruction's bytes follow from its text, the target and the constants that it names. A line
//! that involves anything else (a label, a variable, a diagnostic) is never kept.

mod key;
mod prefetch;

pub use key::Key;

use wavesmith_isa::{RegisterCounts, Target};

use key::BLOCK;
use prefetch::Upcoming;

const FEWEST_LINES: usize = 64;
/// How many lines are kept before the memo starts afresh: more for a large source.
const MOST_LINES: [usize; 2] = [1 << 15, 1 << 17];
const SOURCE_PER_LINE: usize = 64;
const SLOTS_PER_LINE: usize = 2;
/// A line that finds this many slots taken is not kept, so that no input makes a search long.
const MOST_PROBES: usize = 8;
/// A slot holds one more than the index of its line, and in these bits a part of the line's hash.
const TAG: u32 = !0 << 18;
const ANY_REVISION: u32 = u32::MAX;

/// What an instruction leaves behind, once it has been read.
#[derive(Clone, Copy, Default)]
pub struct Encoding {
    bytes: [u8; 12],
    pub size: u8,
    pub registers: RegisterCounts,
}

impl Encoding {
    /// Nothing, for the few instructions that are too long to be worth the room.
    #[inline]
    pub fn new(bytes: &[u8], registers: RegisterCounts) -> Option<Encoding> {
        let mut encoding = Encoding {
            size: bytes.len() as u8,
            registers,
            ..Encoding::default()
        };
        let room = encoding.bytes.get_mut(..bytes.len())?;
        room.copy_from_slice(bytes);
        Some(encoding)
    }

    #[inline]
    pub fn append_to(&self, out: &mut Vec<u8>) {
        // A copy of fixed size needs no call.
        let end = out.len() + usize::from(self.size);
        out.extend_from_slice(&self.bytes);
        out.truncate(end);
    }
}

/// Half a cache line.
#[derive(Clone, Copy)]
pub struct Line {
    /// Where its text is in `Memo::texts`.
    start: u32,
    length: u8,
    pub mnemonic_length: u8,
    /// An index of `Memo::targets`.
    target: u8,
    /// If the text names a constant, the revision that the encoding holds for.
    revision: u32,
    pub encoding: Encoding,
}

#[derive(Default)]
pub struct Memo {
    /// Open addressing; none, or a power of two.
    slots: Vec<u32>,
    lines: Vec<Line>,
    /// With a block of padding after the last.
    texts: Vec<u8>,
    targets: Vec<Target>,
    /// `None` until the source in hand has one.
    target: Option<u8>,
    /// Added to `Symbols::revision`, so that no two sources have a revision in common.
    first_revision: u64,
    next_revision: u64,
    expected_lines: usize,
    upcoming: Upcoming,
}

impl Memo {
    /// Runs before each source.
    pub fn start_source(&mut self) {
        (self.target, self.first_revision) = (None, self.next_revision);
        self.forget_upcoming();
        if self.first_revision > u64::from(ANY_REVISION / 2) {
            *self = Memo::default();
        }
    }

    /// Chooses the size, for a source of `length` bytes.
    pub fn expect(&mut self, length: usize) {
        self.expected_lines = (length / SOURCE_PER_LINE)
            .next_power_of_two()
            .min(MOST_LINES[1]);
    }

    pub fn set_target(&mut self, target: Target) {
        if self.targets.len() > u8::MAX.into() {
            *self = Memo::default();
        }
        let known = self.targets.iter().position(|it| *it == target);
        self.target = Some(known.unwrap_or(self.targets.len()) as u8);
        self.targets.extend(known.is_none().then_some(target));
    }

    /// The slots at which a search for `hash` starts, and the tag that it looks for.
    #[inline(always)]
    fn probes(&self, hash: u64, target: u8) -> (impl Iterator<Item = usize> + use<>, u32) {
        let (first, mask) = (hash as u32 as usize, self.slots.len().wrapping_sub(1));
        let first = first.wrapping_add(usize::from(target) * MOST_PROBES);
        let probes = (0..MOST_PROBES).map(move |step| first.wrapping_add(step) & mask);
        (probes, (hash >> 32) as u32 & TAG)
    }

    /// The index of the line, if it is kept.
    #[inline(always)]
    fn find(&self, key: &Key, source: &[u8]) -> Option<usize> {
        let (target, length) = (self.target?, key.end - key.start);
        let (probes, tag) = self.probes(key.hash, target);
        for at in probes {
            let slot = *self.slots.get(at)?;
            let index = ((slot & !TAG) as usize).checked_sub(1)?;
            if slot & TAG == tag {
                let line = &self.lines[index];
                let text = &self.texts[line.start as usize..];
                if usize::from(line.length) == length
                    && line.target == target
                    && key::same(text, &source[key.start..], length)
                {
                    return Some(index);
                }
            }
        }
        None
    }

    #[inline(always)]
    pub fn recall(&self, key: &Key, source: &[u8], revision: u64) -> Option<&Line> {
        let line = &self.lines[self.find(key, source)?];
        let is_current = u64::from(line.revision) == self.first_revision + revision;
        (line.revision == ANY_REVISION || is_current).then_some(line)
    }

    /// `revision` is given if the text names a constant.
    #[inline]
    pub fn keep(
        &mut self,
        key: &Key,
        source: &[u8],
        mnemonic_length: usize,
        revision: Option<u64>,
        encoding: Encoding,
    ) {
        let Some(target) = self.target else { return };
        let revision = match revision.map(|revision| self.first_revision + revision) {
            None => ANY_REVISION,
            Some(revision) if revision < ANY_REVISION.into() => {
                self.next_revision = revision + 1;
                revision as u32
            }
            Some(_) => return,
        };
        if let Some(index) = self.find(key, source) {
            (self.lines[index].revision, self.lines[index].encoding) = (revision, encoding);
            return;
        }
        if self.lines.len() * SLOTS_PER_LINE >= self.slots.len() {
            self.make_room();
        }
        if self.take_slot(key.hash, target, self.lines.len()) {
            let start = self.texts.len().saturating_sub(BLOCK);
            self.texts.truncate(start);
            self.texts.extend_from_slice(&source[key.start..key.end]);
            self.texts.extend_from_slice(&[0; BLOCK]);
            self.lines.push(Line {
                start: start as u32,
                length: (key.end - key.start) as u8,
                mnemonic_length: mnemonic_length as u8,
                target,
                revision,
                encoding,
            });
        }
    }

    #[inline]
    fn take_slot(&mut self, hash: u64, target: u8, index: usize) -> bool {
        let (mut probes, tag) = self.probes(hash, target);
        let free = probes.find(|&at| self.slots[at] == 0);
        free.map(|at| self.slots[at] = tag | (index as u32 + 1))
            .is_some()
    }

    /// The memo grows with its use, so that a small kernel does not pay for a large one's.
    #[cold]
    fn make_room(&mut self) {
        let most = self.expected_lines.max(MOST_LINES[0]);
        if self.lines.len() >= most {
            self.lines.clear();
            self.texts.clear();
        }
        let lines = (self.slots.len() * 4 / SLOTS_PER_LINE).max(FEWEST_LINES);
        let lines = lines.clamp(self.expected_lines, most);
        self.slots = vec![0; lines * SLOTS_PER_LINE];
        self.lines.reserve(lines - self.lines.len());
        self.texts
            .reserve((lines - self.lines.len()) * SOURCE_PER_LINE);
        for index in 0..self.lines.len() {
            let line = self.lines[index];
            if let Some(hash) = key::hash(&self.texts[line.start as usize..], line.length.into()) {
                self.take_slot(hash, line.target, index);
            }
        }
    }
}
