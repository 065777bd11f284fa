//! Finds repeats for the zstd encoder of `ruzstd`.
//!
//! Its own matcher looks back only within one block of 128 KiB. The kernels of a library resemble
//! each other over megabytes, and its output for them is three times that of the C library.

use std::ops::Range;

use ruzstd::encoding::{CompressionLevel, Matcher, Sequence};

const BLOCK: usize = 128 << 10;
/// Half of what decoders accept by default.
const WINDOW: usize = 64 << 20;
/// A long key finds another kernel's copy of some code, and a short one a recent instruction.
const KEY_LENGTHS: [usize; 3] = [32, 12, 6];
const MOST_KEY_BITS: u32 = 22;

pub struct FarMatcher<'a> {
    input: &'a [u8],
    block: Range<usize>,
    /// For each length of key, the low bits of the last position with each hash.
    tables: [Vec<u32>; 3],
}

struct Repeat {
    range: Range<usize>,
    distance: usize,
}

impl FarMatcher<'_> {
    pub fn new(input: &[u8]) -> FarMatcher<'_> {
        let size = (input.len() / 2)
            .next_power_of_two()
            .min(1 << MOST_KEY_BITS);
        FarMatcher {
            input,
            block: 0..0,
            tables: KEY_LENGTHS.map(|_| vec![0; size]),
        }
    }

    /// Records the keys at a position, and gives the distances to their last sightings.
    fn visit(&mut self, at: usize) -> [usize; 3] {
        std::array::from_fn(|index| {
            let (table, key) = (
                &mut self.tables[index],
                self.input.get(at..at + KEY_LENGTHS[index]),
            );
            let slot = key.map_or(0, xxhash_rust::xxh3::xxh3_64) as usize & (table.len() - 1);
            (at as u32).wrapping_sub(std::mem::replace(&mut table[slot], at as u32)) as usize
        })
    }

    /// The longest repeat that starts at `at`, widened backwards as far as `earliest`.
    fn repeat_at(&mut self, at: usize, earliest: usize, last_distance: usize) -> Option<Repeat> {
        let (input, end) = (self.input, self.block.end);
        let distances = self.visit(at).into_iter().chain([last_distance]);
        let repeats = distances
            .filter(|it| (1..=at.min(WINDOW)).contains(it))
            .map(|distance| {
                let is_same = |it: &usize| input[*it] == input[it - distance];
                let ahead = (at..end).take_while(is_same).count();
                let behind = (earliest.max(distance)..at)
                    .rev()
                    .take_while(is_same)
                    .count();
                Repeat {
                    range: at - behind..at + ahead,
                    distance,
                }
            });
        let worthwhile = repeats.filter(|it| it.range.len() >= KEY_LENGTHS[2] && it.range.end > at);
        worthwhile.max_by_key(|it| it.range.len())
    }
}

impl Matcher for FarMatcher<'_> {
    fn get_next_space(&mut self) -> Vec<u8> {
        vec![0; BLOCK]
    }

    fn get_last_space(&mut self) -> &[u8] {
        &self.input[self.block.clone()]
    }

    fn commit_space(&mut self, space: Vec<u8>) {
        self.block = self.block.end..self.block.end + space.len();
    }

    fn skip_matching(&mut self) {}

    fn start_matching(&mut self, mut emit: impl for<'a> FnMut(Sequence<'a>)) {
        let (input, Range { start, end }) = (self.input, self.block.clone());
        // The encoder cannot code literals that are all one byte, so it gets two that differ.
        let same = input[start..end]
            .iter()
            .take_while(|&&it| it == input[start])
            .count();
        let (mut done, mut at, mut last_distance) = (start, start + same + 1, 0);
        let first_repeat = at;
        while at < end {
            let Some(Repeat { range, distance }) =
                self.repeat_at(at, done.max(first_repeat), last_distance)
            else {
                at += 1;
                continue;
            };
            let literals = &input[done..range.start];
            emit(Sequence::Triple {
                literals,
                offset: distance,
                match_len: range.len(),
            });
            // Instructions start on words, so the other positions are not worth their time.
            for inside in ((at + 1).next_multiple_of(4)..range.end).step_by(4) {
                self.visit(inside);
            }
            (done, at, last_distance) = (range.end, range.end, distance);
        }
        emit(Sequence::Literals {
            literals: &input[done..end],
        });
    }

    fn reset(&mut self, _: CompressionLevel) {}

    fn window_size(&self) -> u64 {
        self.input.len().clamp(BLOCK, WINDOW) as u64
    }
}
