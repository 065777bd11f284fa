//! The encodings of instructions met before, by their text.
//!
//! Kernels are unrolled and instantiated many times over, so most of their lines are repeats. An
//! instruction's bytes follow from its text, the target and the constants that it names. A line
//! that involves anything else (a label, a variable, a diagnostic) is never kept.

use std::collections::VecDeque;
use std::hint::black_box;

use wavesmith_isa::RegisterCounts;
use wavesmith_text::hash::same_name;
use wavesmith_text::{Cursor, scan};

use crate::lex;
use crate::names::hash;

const FEWEST_ENTRIES: usize = 64;
const MOST_ENTRIES: usize = 1 << 17;
/// How much text is kept, for each entry, before the memo starts afresh.
const TEXT_PER_ENTRY: usize = 64;
const SOURCE_PER_ENTRY: usize = 128;
/// A memo of up to this size stays in the processor's cache.
const CACHED_ENTRIES: usize = 1 << 11;
const LINES_AHEAD: usize = 64;
const LONGEST_TEXT: usize = u8::MAX as usize;

/// What an instruction leaves behind, once it has been read.
#[derive(Clone, Copy, Default)]
pub struct Encoding {
    bytes: [u8; 12],
    size: u8,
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
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Entry {
    /// Where its text is in `Memo::texts`.
    start: u32,
    length: u8,
    /// Part of the text's hash, which spares most comparisons that would fail.
    tag: u16,
    /// If the text names a constant, the `Symbols::revision` that the encoding holds for.
    revision: u32,
    encoding: Encoding,
}

const ANY_REVISION: u32 = u32::MAX;

/// Where a statement is in its text, and the hash of it without its comment.
#[derive(Clone, Copy)]
pub struct Key {
    start: usize,
    /// Where the statement ends, unless that is inside a string.
    pub end: usize,
    pub line_end: usize,
    hash: u64,
}

impl Key {
    /// Nothing for a statement that is very long or has a `/` in it.
    #[inline(always)]
    pub fn of_statement(source: &[u8], start: usize) -> Option<Key> {
        let end = scan::next(source, start, const { scan::any_of(b"\n\r;/") });
        let text = &source[start..end];
        let line_end = match source[end..] {
            _ if text.len() > LONGEST_TEXT => return None,
            [] | [b'\n' | b'\r', ..] => end,
            [b';', ..] | [b'/', b'/', ..] => lex::line_end(source, end),
            _ => return None,
        };
        Some(Key {
            start,
            end,
            line_end,
            hash: hash(text),
        })
    }

    #[inline]
    fn text<'t>(&self, source: &'t [u8]) -> &'t [u8] {
        &source[self.start..self.end]
    }

    fn tag(&self) -> u16 {
        (self.hash >> 48) as u16
    }
}

/// Each text has one place, and takes it from whichever had it before.
#[derive(Default)]
pub struct Memo {
    /// None, or a power of two.
    entries: Vec<Entry>,
    texts: Vec<u8>,
    first_size: usize,
    /// The keys of the main file's next lines.
    ahead: VecDeque<Key>,
}

impl Memo {
    /// Chooses the size to start with, for a source of `length` bytes.
    pub fn expect(&mut self, length: usize) {
        self.first_size = (length / SOURCE_PER_ENTRY).next_power_of_two();
    }

    /// [`Key::of_statement`] for the main file, whose statements are asked for in order.
    #[inline(always)]
    pub fn key_in_main_file(&mut self, source: &[u8], start: usize) -> Option<Key> {
        if self.entries.len() <= CACHED_ENTRIES {
            return Key::of_statement(source, start);
        }
        while let Some(&key) = self.ahead.front() {
            if key.start > start {
                return Key::of_statement(source, start);
            }
            self.ahead.pop_front();
            if key.start == start {
                return Some(key);
            }
        }
        self.read_ahead(source, start);
        self.ahead.pop_front_if(|key| key.start == start)
    }

    /// Must come with a change of target. The memo starts small again, so that many changes are cheap.
    pub fn forget(&mut self) {
        if !self.entries.is_empty() {
            self.entries.clear();
            self.first_size = FEWEST_ENTRIES;
        }
    }

    /// Must come before going back in the main file.
    pub fn forget_lines_ahead(&mut self) {
        self.ahead.clear();
    }

    /// A large memo is not in the processor's cache. Fetching the entries of many lines at once
    /// makes the waits for memory overlap.
    #[inline(never)]
    fn read_ahead(&mut self, text: &[u8], pos: usize) {
        let mut cursor = Cursor { text, pos };
        for _ in 0..LINES_AHEAD {
            let key = Key::of_statement(text, cursor.pos);
            cursor.pos = key.map_or_else(|| lex::line_end(text, cursor.pos), |key| key.line_end);
            self.ahead.extend(key);
            if !lex::seek_statement(&mut cursor) {
                break;
            }
        }
        let entries = || (self.ahead.iter()).filter_map(|key| self.entries.get(self.place(key)));
        for entry in entries() {
            black_box(entry.start);
        }
        for entry in entries() {
            for at in [entry.start, entry.start + u32::from(entry.length)] {
                black_box(self.texts.get(at as usize).copied());
            }
        }
    }

    #[inline]
    fn place(&self, key: &Key) -> usize {
        key.hash as usize & self.entries.len().wrapping_sub(1)
    }

    #[inline(always)]
    fn entry_of(&self, key: &Key, source: &[u8]) -> Option<&Entry> {
        let entry = self.entries.get(self.place(key))?;
        let text = || &self.texts[entry.start as usize..][..entry.length.into()];
        (entry.tag == key.tag() && same_name(text(), key.text(source))).then_some(entry)
    }

    #[inline(always)]
    pub fn recall(&self, key: &Key, source: &[u8], revision: u64) -> Option<&Encoding> {
        let entry = self.entry_of(key, source)?;
        let holds = entry.revision == ANY_REVISION || u64::from(entry.revision) == revision;
        holds.then_some(&entry.encoding)
    }

    /// `revision` is given if the text names a constant.
    #[inline]
    pub fn keep(&mut self, key: &Key, source: &[u8], revision: Option<u64>, encoding: Encoding) {
        let revision = match revision {
            None => ANY_REVISION,
            Some(revision) if revision < ANY_REVISION.into() => revision as u32,
            Some(_) => return,
        };
        if self.entries.is_empty() {
            self.start_afresh(self.first_size);
        } else if self.texts.len() > self.entries.len() * TEXT_PER_ENTRY {
            self.start_afresh(self.entries.len() * 4);
        }
        let text = key.text(source);
        let known = self.entry_of(key, source).map(|entry| entry.start);
        let start = known.unwrap_or_else(|| {
            self.texts.extend_from_slice(text);
            (self.texts.len() - text.len()) as u32
        });
        let place = self.place(key);
        self.entries[place] = Entry {
            start,
            length: text.len() as u8,
            tag: key.tag(),
            revision,
            encoding,
        };
    }

    /// The memo grows with the source, so that a small kernel does not pay for a large one's.
    #[cold]
    fn start_afresh(&mut self, entries: usize) {
        let entries = entries.clamp(FEWEST_ENTRIES, MOST_ENTRIES);
        self.entries.clear();
        self.entries.resize(entries, Entry::default());
        self.texts.clear();
        self.texts.reserve(entries * TEXT_PER_ENTRY + LONGEST_TEXT);
    }
}
