//! A large memo is not in the processor's cache. Fetching what many lines will need, all at once,
//! makes the waits for memory overlap.

use std::hint::black_box;

use wavesmith_text::Cursor;

use super::{Key, Memo, TAG};
use crate::lex;

/// A memo of up to this many lines stays in the cache.
const CACHED_LINES: usize = 1 << 11;
const LINES_AHEAD: usize = 48;

/// The keys of the main file's next lines.
#[derive(Default)]
pub struct Upcoming {
    keys: Vec<Key>,
    taken: usize,
}

impl Memo {
    /// [`Key::of_statement`] for the main file, whose statements are asked for in order.
    #[inline(always)]
    pub fn key_in_main_file(&mut self, source: &[u8], start: usize) -> Option<Key> {
        while let Some(&key) = self.upcoming.keys.get(self.upcoming.taken) {
            if key.start > start {
                return None;
            }
            self.upcoming.taken += 1;
            if key.start == start {
                return Some(key);
            }
        }
        match self.lines.len() {
            ..CACHED_LINES => Key::of_statement(source, start),
            _ if source[start].is_ascii_alphabetic() => self.read_ahead(source, start),
            _ => None,
        }
    }

    /// Must come before going back in the main file.
    pub fn forget_upcoming(&mut self) {
        self.upcoming.keys.clear();
    }

    #[inline(never)]
    fn read_ahead(&mut self, text: &[u8], start: usize) -> Option<Key> {
        let (mut cursor, keys) = (Cursor { text, pos: start }, &mut self.upcoming.keys);
        keys.clear();
        for _ in 0..LINES_AHEAD {
            let key = Key::of_statement(text, cursor.pos);
            cursor.pos = key.map_or_else(|| lex::line_end(text, cursor.pos), |key| key.line_end);
            keys.extend(key);
            if !lex::seek_statement(&mut cursor) {
                break;
            }
        }
        let first = keys.first().copied().filter(|key| key.start == start);
        self.upcoming.taken = usize::from(first.is_some());
        self.prefetch();
        first
    }

    /// Each pass has no branch that depends on what it loads.
    fn prefetch(&self) {
        let (keys, target) = (&self.upcoming.keys, self.target.unwrap_or(0));
        let mut found = [0; LINES_AHEAD];
        for (key, found) in keys.iter().zip(&mut found) {
            let (probes, tag) = self.probes(key.hash, target);
            for slot in probes.take(2).map(|at| self.slots[at]) {
                *found = std::hint::select_unpredictable(slot & TAG == tag, slot & !TAG, *found);
            }
        }
        let found = &mut found[..keys.len()];
        for found in found.iter_mut() {
            *found = self.lines[found.saturating_sub(1) as usize].start;
        }
        let ends = |&start: &u32| [0, super::BLOCK - 1].map(|at| self.texts[start as usize + at]);
        black_box(found.iter().map(ends).fold(0, |all, [a, b]| all ^ a ^ b));
    }
}
