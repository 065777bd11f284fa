//! The encodings of instructions that were met before, in this source or an earlier one.
//!
//! An instruction's bytes follow from its text, the target and the values of the constants that it
//! names. All three are compared, so no entry can go stale and nothing is ever invalidated. An
//! instruction that depends on anything else, or that gives a diagnostic, is not kept. The call of a
//! macro that wraps one instruction is kept too, and for that the macro's text is also compared.
//!
//! The time goes on waiting for memory. So the records are packed one after another, and since code
//! repeats in runs, a trail of the latest records predicts the next one before any hash is made.

use foldhash::HashMap;
use memmap2::MmapMut;
use wavesmith_isa::{Inst, RegisterCounts, Target};
use wavesmith_text::{Cursor, scan};

use crate::lex;
use crate::names::{NameId, hash};
use crate::symbols::Symbols;

/// When its records fill this many bytes the memo starts afresh: more, for a large source.
const MOST_BYTES: [usize; 2] = [4 << 20, 16 << 20];
/// Beyond this size, huge pages cost less than the faults of small ones.
const FEW_BYTES: usize = 256 << 10;
/// A source with fewer instructions is done before a memo could pay for its memory.
const FEWEST_LINES: usize = 64;
/// Where this many lines in a row are all new, the memo only costs time. So it rests, and tries again
/// once the run of new lines would have reached the second length.
const MOST_NEW_IN_A_ROW: u32 = 512;
const END_OF_REST: u32 = 16 * MOST_NEW_IN_A_ROW;
const MOST_VERSIONS: usize = 28_000;
/// A line that finds this many slots taken is not kept, so that no input makes a search long.
const MOST_PROBES: usize = 16;
/// As many values of 16 bits as fit in a version's key.
const MOST_NAMES: usize = 6;
/// A record's context holds the numbers of its target and of its wrapper, if it has one.
const MOST_TARGETS: usize = (1 << 5) - 1;
pub const MOST_WRAPPERS: u16 = 1 << 11;
/// A slot holds the offset of a record, and in these bits a part of its hash.
const TAG: u32 = 0xff << 24;

// A record starts with its latest place in the trail. After its text come the number and the value
// of each name, in 16 bits each. The record at offset 0 matches nothing.
const LENGTH: usize = 2;
const NAMES: usize = 3;
const CONTEXT: usize = 4;
const ENCODING: usize = 6;
const TEXT: usize = ENCODING + size_of::<Encoding>();
const LONGEST_RECORD: usize = TEXT + 255 + 4 * MOST_NAMES;

#[inline(always)]
fn half_at(bytes: &[u8], at: usize) -> u16 {
    u16::from_le_bytes([bytes[at], bytes[at + 1]])
}

/// An instruction's bytes, their count, its counts of registers, and what its expansion cost.
#[derive(Clone, Copy)]
pub struct Encoding([u8; 20]);

impl Encoding {
    /// Nothing, for the few instructions that are too long to be worth the room.
    #[inline]
    fn new(inst: &Inst, cost: u64) -> Option<Encoding> {
        let (mut packed, bytes, registers) = ([0; _], inst.bytes(), inst.register_counts());
        packed[..12].get_mut(..bytes.len())?.copy_from_slice(bytes);
        (packed[12], packed[19]) = (bytes.len() as u8, cost.try_into().ok()?);
        let counts = [registers.vgprs, registers.agprs, registers.sgprs];
        packed[13..19].copy_from_slice(counts.map(u16::to_le_bytes).as_flattened());
        Some(Encoding(packed))
    }

    pub fn cost(&self) -> u64 {
        self.0[19].into()
    }

    pub fn size(&self) -> usize {
        self.0[12].into()
    }

    #[inline(always)]
    pub fn registers(&self) -> RegisterCounts {
        RegisterCounts {
            vgprs: half_at(&self.0, 13),
            agprs: half_at(&self.0, 15),
            sgprs: half_at(&self.0, 17),
        }
    }

    #[inline(always)]
    pub fn append_to(&self, out: &mut Vec<u8>) {
        // A copy of fixed size needs no call.
        let end = out.len() + self.size();
        out.extend_from_slice(&self.0[..16]);
        out.truncate(end);
    }
}

/// The constants that an instruction has named, each once.
#[derive(Clone, Copy, Default)]
pub struct Reads {
    names: [u16; MOST_NAMES],
    /// Past `MOST_NAMES` if the instruction cannot be kept.
    count: usize,
}

impl Reads {
    #[inline(always)]
    pub fn add(&mut self, name: NameId) {
        match (self.names.get(..self.count), u16::try_from(name.0)) {
            (Some(known), Ok(name)) if known.contains(&name) => {}
            (_, Ok(name)) if self.count < MOST_NAMES => {
                self.names[self.count] = name;
                self.count += 1;
            }
            _ => self.more_than_constants(),
        }
    }

    pub fn more_than_constants(&mut self) {
        self.count = usize::MAX;
    }
}

/// A statement that the memo lacks, or has only with other values.
#[derive(Clone, Copy)]
pub struct Miss {
    pub length: usize,
    context: u16,
    /// Its record, or else its hash. It has neither while the memo rests.
    record: Option<Result<usize, u32>>,
}

#[derive(Default)]
pub struct Memo {
    /// Open addressing, at most half full.
    slots: Vec<u32>,
    /// The records are in the first until they outgrow it.
    small: Vec<u8>,
    large: Option<MmapMut>,
    /// Where the next record goes, and how many there are.
    end: usize,
    count: usize,
    misses: usize,
    /// How many lines have come since the latest that had a record. This also times a rest.
    new_in_a_row: u32,
    /// A ring of the records in the order of their use, with the next place to write and to try.
    trail: Vec<u32>,
    written: u16,
    predicted: u16,
    /// A record holds the encoding for its latest values. These are by record and values.
    versions: HashMap<[u64; 2], Encoding>,
    targets: Vec<Target>,
    /// One more than an index of `targets`.
    target: u16,
}

/// Four overlapping pieces cover most lines, with no branch on the length.
#[inline(always)]
fn hash_line(text: &[u8]) -> u32 {
    let Some(last @ ..=48) = text.len().checked_sub(16) else {
        return hash(text) as u32;
    };
    let word = |at: usize| u64::from_le_bytes(text[at..at + 8].as_chunks().0[0]);
    let mix = |state: u64, at: usize| {
        let product = u128::from(word(at) ^ state) * u128::from(word(at + 8) ^ !0 << 63);
        product as u64 ^ (product >> 64) as u64
    };
    let front = mix(mix(0x9e37_79b9_7f4a_7c15, 0), last.min(16));
    (mix(mix(front, last.min(32)), last) >> 16) as u32
}

/// The key in `Memo::versions` for these names and values of a record.
#[inline(always)]
fn version(record: usize, values: impl Iterator<Item = Option<u16>>) -> Option<[u64; 2]> {
    let mut all = 0u128;
    for value in values {
        all = all << 16 | u128::from(value?);
    }
    Some([all as u64, (all >> 64) as u64 | (record as u64) << 32])
}

#[inline(always)]
fn value(name: u16, symbols: &Symbols) -> Option<u16> {
    symbols.constant(NameId(name.into()))?.try_into().ok()
}

impl Memo {
    pub fn set_target(&mut self, target: Target) {
        if self.targets.len() >= MOST_TARGETS {
            *self = Memo::default();
        }
        let known = self.targets.iter().position(|it| *it == target);
        self.target = known.unwrap_or(self.targets.len()) as u16 + 1;
        self.targets.extend(known.is_none().then_some(target));
    }

    #[inline(always)]
    fn records(&self) -> &[u8] {
        self.large.as_deref().unwrap_or(&self.small)
    }

    #[inline(always)]
    fn record(&mut self, at: usize) -> &mut [u8] {
        &mut self.large.as_deref_mut().unwrap_or(&mut self.small)[at..]
    }

    /// The length of the record's text, if `text` starts with that whole statement.
    #[inline(always)]
    fn matches(&self, record: usize, text: &[u8], context: u16) -> Option<usize> {
        let (head, known) = self.records().get(record..)?.split_first_chunk::<TEXT>()?;
        let pos = head[LENGTH].into();
        let is_same = scan::same_start(known, text, pos) & (half_at(head, CONTEXT) == context);
        (is_same && Cursor { text, pos }.at_statement_end()).then_some(pos)
    }

    fn probes(&self, hash: u32) -> impl Iterator<Item = usize> + use<> {
        let mask = self.slots.len().wrapping_sub(1);
        (0..MOST_PROBES).map(move |step| (hash as usize + step) & mask)
    }

    #[inline(always)]
    fn search(&self, text: &[u8], length: usize, context: u16) -> Result<usize, u32> {
        let hash = hash_line(&text[..length]);
        for at in self.probes(hash) {
            let slot = *self.slots.get(at).filter(|&&it| it != 0).ok_or(hash)?;
            let record = (slot & !TAG) as usize;
            if (slot ^ hash) & TAG == 0 && self.matches(record, text, context) == Some(length) {
                return Ok(record);
            }
        }
        Err(hash)
    }

    /// Adds the record to the trail, and gives its place there before this.
    #[inline(always)]
    fn visit(&mut self, record: usize) -> u16 {
        let place = self.written;
        match self.trail.get_mut(usize::from(place)) {
            Some(old) => *old = record as u32,
            None => self.trail.push(record as u32),
        }
        self.written = place.wrapping_add(1);
        let head = self
            .record(record)
            .first_chunk_mut()
            .expect("it has a head");
        u16::from_le_bytes(std::mem::replace(head, place.to_le_bytes()))
    }

    /// The encoding of a record, and each of its names with its value.
    #[inline(always)]
    fn parts(&mut self, record: usize) -> (&mut [u8; 20], &mut [[u8; 4]]) {
        let (head, rest) = self.record(record).split_at_mut(TEXT);
        let names = &mut rest[head[LENGTH].into()..][..4 * usize::from(head[NAMES])];
        let encoding = head.last_chunk_mut().expect("it ends the head");
        (encoding, names.as_chunks_mut().0)
    }

    /// The encoding and the length of the statement that `text` starts with. There must be a target.
    /// `wrapper` is 0 for an instruction.
    #[inline(always)]
    pub fn recall(
        &mut self,
        text: &[u8],
        wrapper: u16,
        symbols: &Symbols,
    ) -> Result<(Encoding, usize), Miss> {
        let context = wrapper * (MOST_TARGETS as u16 + 1) + self.target;
        let miss = |length, record| Miss {
            length,
            context,
            record,
        };
        if self.new_in_a_row >= MOST_NEW_IN_A_ROW {
            self.new_in_a_row = (self.new_in_a_row + 1) % END_OF_REST;
            return Err(miss(lex::likely_statement_end(&Cursor::new(text)), None));
        }
        let mut found = self
            .trail
            .get(usize::from(self.predicted))
            .map_or(0, |&it| it as usize);
        self.predicted = self.predicted.wrapping_add(1);
        let length = match self.matches(found, text, context) {
            Some(length) => {
                self.visit(found);
                length
            }
            None => {
                let length = lex::likely_statement_end(&Cursor::new(text));
                let record = self.search(text, length, context);
                self.new_in_a_row += 1;
                found = record.map_err(|_| miss(length, Some(record)))?;
                self.predicted = self.visit(found).wrapping_add(1);
                length
            }
        };
        self.new_in_a_row = 0;
        let (encoding, names) = self.parts(found);
        let now = |name: &[u8; 4]| value(half_at(name, 0), symbols);
        let mut is_same = true;
        for name in &*names {
            is_same &= now(name) == Some(half_at(name, 2));
        }
        if is_same {
            return Ok((Encoding(*encoding), length));
        }
        let key = version(found, names.iter().map(now));
        let known = key.and_then(|key| self.versions.get(&key));
        let known = *known.ok_or(miss(length, Some(Ok(found))))?;
        self.update(found, known, symbols);
        Ok((known, length))
    }

    /// Gives a record the present values of its names, and the encoding for those.
    #[inline]
    fn update(&mut self, record: usize, new: Encoding, symbols: &Symbols) {
        let (encoding, names) = self.parts(record);
        *encoding = new.0;
        for [a, b, known @ ..] in names {
            let now = value(u16::from_le_bytes([*a, *b]), symbols);
            *known = now.expect("the caller has checked it").to_le_bytes();
        }
    }

    /// Adds the instruction that `text` starts with, if it can be kept.
    #[inline]
    pub fn keep(
        &mut self,
        miss: Miss,
        text: &[u8],
        (inst, cost): (&Inst, u64),
        reads: &Reads,
        symbols: &Symbols,
    ) -> Option<()> {
        let (found, names) = (miss.record?, reads.names.get(..reads.count)?);
        let encoding = Encoding::new(inst, cost)?;
        let values = names.iter().map(|&name| value(name, symbols));
        let key = version(found.unwrap_or(0), values)?;
        let record = match found {
            Err(hash) => self.add(hash, text, miss, names)?,
            Ok(record) => {
                let (old, known) = self.parts(record);
                let half = |at| known.iter().map(move |it| half_at(it, at));
                half(0).eq(names.iter().copied()).then_some(())?;
                let old = (version(record, half(2).map(Some))?, Encoding(*old));
                if self.versions.len() >= MOST_VERSIONS {
                    self.versions.clear();
                }
                self.versions.extend([old, (key, encoding)]);
                record
            }
        };
        self.update(record, encoding, symbols);
        Some(())
    }

    #[inline]
    fn add(&mut self, hash: u32, text: &[u8], miss: Miss, names: &[u16]) -> Option<usize> {
        let length = u8::try_from(miss.length).ok()?;
        if self.end + LONGEST_RECORD > self.records().len() || self.count * 2 >= self.slots.len() {
            self.make_room(text.len())?;
        }
        let (record, [low, high]) = (self.end, miss.context.to_le_bytes());
        let text = &text[..miss.length];
        self.take_slot(hash, record)?;
        self.end += TEXT + text.len() + 4 * names.len();
        let new = self.record(record);
        new[..ENCODING].copy_from_slice(&[0, 0, length, names.len() as u8, low, high]);
        new[TEXT..][..text.len()].copy_from_slice(text);
        for (known, &name) in self.parts(record).1.iter_mut().zip(names) {
            *known = u32::from(name).to_le_bytes();
        }
        self.visit(record);
        self.count += 1;
        Some(record)
    }

    #[inline]
    fn take_slot(&mut self, hash: u32, record: usize) -> Option<()> {
        let free = self.probes(hash).find(|&at| self.slots[at] == 0)?;
        self.slots[free] = hash & TAG | record as u32;
        Some(())
    }

    /// The memo grows with its use and with the bytes `left` to read, so that a small kernel does
    /// not pay for a large one's.
    #[cold]
    fn make_room(&mut self, left: usize) -> Option<()> {
        self.misses += 1;
        if self.misses <= FEWEST_LINES {
            // These are not kept, so they say nothing of how well the memo does.
            self.new_in_a_row = 0;
            return None;
        }
        let is_full = self.end + LONGEST_RECORD > self.records().len();
        if is_full && self.large.is_some() {
            self.trail.clear();
            self.slots.fill(0);
            self.versions.clear();
            (self.written, self.end, self.count) = (0, TEXT, 0);
        } else if is_full && self.small.is_empty() {
            (self.small, self.end) = (vec![0; FEW_BYTES], TEXT);
        } else if is_full {
            let size = (left * 2).next_power_of_two();
            let mut large = MmapMut::map_anon(size.clamp(MOST_BYTES[0], MOST_BYTES[1])).ok()?;
            #[cfg(target_os = "linux")]
            let _ = large.advise(memmap2::Advice::HugePage);
            large[..self.end].copy_from_slice(&std::mem::take(&mut self.small)[..self.end]);
            (self.large, self.end) = (Some(large), self.end.max(TEXT));
        }
        if self.count * 2 >= self.slots.len() {
            let most = self.records().len() / 32;
            let slots = (self.count * 4).max((left / 64).clamp(1 << 10, most.min(1 << 18)));
            self.slots = vec![0; slots.next_power_of_two()];
            let mut record = TEXT;
            while let Some((head, rest)) =
                self.records()[record..self.end].split_first_chunk::<TEXT>()
            {
                let (length, names) = (usize::from(head[LENGTH]), usize::from(head[NAMES]));
                self.take_slot(hash_line(&rest[..length]), record);
                record += TEXT + length + 4 * names;
            }
        }
        Some(())
    }
}
