//! Reading and writing the bit fields of an instruction.

/// An instruction as 32-bit words. No instruction reaches the last word, which holds [`NO_BIT`].
pub(crate) type Words = [u32; 8];

/// A bit past the end of every instruction, so that setting or reading it needs no test.
pub(crate) const NO_BIT: u8 = 255;

#[inline(always)]
pub(crate) fn set_bit(words: &mut Words, bit: u8) {
    words[usize::from(bit / 32)] |= 1 << (bit % 32);
}

#[inline(always)]
pub(crate) fn is_set(words: &Words, bit: u8) -> bool {
    words[usize::from(bit / 32)] >> (bit % 32) & 1 != 0
}

/// Up to four runs of bits, none of which crosses a word. Nearly every field is one run, so the
/// table compiler stores the first in the form that is quickest to use.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    /// The bits of a value that have a place.
    pub mask: u32,
    /// The bits that the first run has in `word`.
    pub first: u32,
    pub word: u8,
    /// How far left a value is rotated to line up with `first`.
    pub rotation: u8,
    /// For each further run: its lowest bit in the instruction, its width (0 if it is unused), and
    /// its lowest bit in the value.
    pub others: [[u8; 3]; 3],
}

impl Field {
    pub const NONE: Field = Field {
        mask: 0,
        first: 0,
        word: 0,
        rotation: 0,
        others: [[0; 3]; 3],
    };

    /// Sets the bits that are 1 in `value`.
    #[inline(always)]
    pub fn put(&self, words: &mut Words, value: u32) {
        self.put_first(words, value);
        if self.is_split() {
            self.put_others(words, value);
        }
    }

    /// As `put`, for a field that is not split.
    #[inline(always)]
    pub fn put_first(&self, words: &mut Words, value: u32) {
        words[usize::from(self.word % 8)] |= value.rotate_left(self.rotation.into()) & self.first;
    }

    #[inline(always)]
    pub fn get(&self, words: &Words) -> u32 {
        let first = words[usize::from(self.word % 8)] & self.first;
        let value = first.rotate_right(self.rotation.into());
        if self.is_split() {
            value | self.get_others(words)
        } else {
            value
        }
    }

    #[inline]
    pub fn clear(&self, words: &mut Words) {
        words[usize::from(self.word % 8)] &= !self.first;
        for (word, shift, mask, _) in self.other_runs() {
            words[word] &= !(mask << shift);
        }
    }

    /// The first two words of an instruction that has `value` here and no other bit set.
    #[inline(always)]
    pub const fn spread(&self, value: u32) -> u64 {
        let first = (value.rotate_left(self.rotation as u32) & self.first) as u64;
        let (mut bits, mut index) = (first.unbounded_shl(32 * self.word as u32), 0);
        while index < self.others.len() && self.others[index][1] != 0 {
            let [at, width, from] = self.others[index];
            bits |= ((value >> from & !0 >> (32 - width)) as u64).unbounded_shl(at as u32);
            index += 1;
        }
        bits
    }

    /// Where its first run starts in the instruction.
    pub const fn lowest_bit(&self) -> u8 {
        32 * self.word + self.first.trailing_zeros() as u8
    }

    /// The bits of the instruction that it has, from the value's lowest.
    pub fn bits(&self) -> Vec<u8> {
        let first = (0..32).filter(|bit| self.first >> bit & 1 != 0);
        let others = self
            .others
            .iter()
            .flat_map(|&[at, width, _]| at..at + width);
        first
            .map(|bit| 32 * self.word + bit)
            .chain(others)
            .collect()
    }

    #[inline(always)]
    pub const fn is_split(&self) -> bool {
        self.others[0][1] != 0
    }

    #[inline(never)]
    fn put_others(&self, words: &mut Words, value: u32) {
        for (word, shift, mask, from) in self.other_runs() {
            words[word] |= (value >> from & mask) << shift;
        }
    }

    #[inline(never)]
    fn get_others(&self, words: &Words) -> u32 {
        self.other_runs()
            .fold(0, |value, (word, shift, mask, from)| {
                value | (words[word] >> shift & mask) << from
            })
    }

    /// Each run's word, its place there, a mask of its width, and its place in the value.
    #[inline(always)]
    fn other_runs(&self) -> impl Iterator<Item = (usize, u8, u32, u8)> {
        let used = self.others.iter().take_while(|run| run[1] != 0);
        used.map(|&[at, width, from]| (usize::from(at / 32), at % 32, !0 >> (32 - width), from))
    }
}
