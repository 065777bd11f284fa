//! Sets of registers of every file.

use std::ops::{BitAnd, BitOr, Range};

use wavesmith_isa::Registers;

/// Every register, and a spare word so that a run never needs a test for the end.
const WORDS: usize = Registers::HWREG0 as usize / 64 + 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterSet([u64; WORDS]);

impl RegisterSet {
    pub const EMPTY: RegisterSet = RegisterSet([0; _]);
    pub const ALL: RegisterSet = RegisterSet([u64::MAX; _]);
    /// All that can be an operand of scalar arithmetic.
    pub const SCALAR: RegisterSet = RegisterSet::EMPTY.with(0..128);
    /// The VGPRs and AGPRs, and the register that has an index into them, under either of its codes.
    pub const VECTOR_AND_M0: RegisterSet = RegisterSet::EMPTY
        .with(124..126)
        .with(Registers::V0..Registers::HWREG0);

    const fn with(mut self, mut registers: Range<u16>) -> RegisterSet {
        while registers.start < registers.end {
            self.0[registers.start as usize / 64] |= 1 << (registers.start % 64);
            registers.start += 1;
        }
        self
    }

    /// The first word that `registers` lie in, and their bits in that and the next.
    #[inline]
    fn bits(registers: Registers) -> (usize, [u64; 2]) {
        let bits = ((1u128 << registers.count.min(64)) - 1) << (registers.first % 64);
        (
            usize::from(registers.first / 64),
            [bits as u64, (bits >> 64) as u64],
        )
    }

    #[inline]
    pub fn insert(&mut self, registers: Registers) {
        // Most operands are one register, and this is on the path of every step.
        if registers.count == 1 {
            self.0[usize::from(registers.first / 64)] |= 1 << (registers.first % 64);
            return;
        }
        let (at, [low, high]) = RegisterSet::bits(registers);
        self.0[at] |= low;
        self.0[at + 1] |= high;
    }

    #[inline]
    pub fn remove(&mut self, registers: Registers) {
        let (at, [low, high]) = RegisterSet::bits(registers);
        self.0[at] &= !low;
        self.0[at + 1] &= !high;
    }

    #[inline]
    pub fn has_all(&self, registers: Registers) -> bool {
        if registers.count == 1 {
            return self.has(registers.first);
        }
        let (at, [low, high]) = RegisterSet::bits(registers);
        low & !self.0[at] | high & !self.0[at + 1] == 0
    }

    #[inline]
    pub fn has(&self, register: u16) -> bool {
        self.0[usize::from(register / 64)] >> (register % 64) & 1 != 0
    }

    /// How many of these registers it has. The first must be a multiple of 64, as that of a file is.
    pub fn count(&self, registers: Range<u16>) -> u16 {
        let words = &self.0[usize::from(registers.start / 64)..=usize::from(registers.end / 64)];
        let beyond = words[words.len() - 1] >> (registers.end % 64);
        (words.iter().map(|it| it.count_ones()).sum::<u32>() - beyond.count_ones()) as u16
    }

    /// Adds `other`, and says whether any of it was new.
    pub fn absorb(&mut self, other: &RegisterSet) -> bool {
        let mut new = 0;
        for (word, other) in self.0.iter_mut().zip(&other.0) {
            (new, *word) = (new | other & !*word, *word | other);
        }
        new != 0
    }

    /// From the lowest number up.
    pub fn iter(&self) -> impl Iterator<Item = u16> {
        (0..Registers::HWREG0).filter(|&it| self.has(it))
    }
}

impl BitOr for RegisterSet {
    type Output = RegisterSet;

    fn bitor(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(std::array::from_fn(|at| self.0[at] | other.0[at]))
    }
}

impl BitAnd for RegisterSet {
    type Output = RegisterSet;

    fn bitand(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(std::array::from_fn(|at| self.0[at] & other.0[at]))
    }
}

impl FromIterator<Registers> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Registers>>(runs: I) -> RegisterSet {
        let mut set = RegisterSet::EMPTY;
        // The inputs of a kernel can be a longer run than any operand is.
        let each = runs.into_iter().flat_map(Registers::range);
        each.for_each(|it| set.insert(Registers::one(it)));
        set
    }
}
