//! The registers of a wave.

use std::ops::{Deref, DerefMut};

use wavesmith_isa::Registers;

use crate::meaning::Mode;

/// A vector register. A wave of 32 uses the first half.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lanes(pub [u32; 64]);

pub static ZEROS: Lanes = Lanes([0; 64]);

impl Default for Lanes {
    fn default() -> Lanes {
        ZEROS
    }
}

impl Deref for Lanes {
    type Target = [u32; 64];
    #[inline(always)]
    fn deref(&self) -> &[u32; 64] {
        &self.0
    }
}

impl DerefMut for Lanes {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32; 64] {
        &mut self.0
    }
}

/// A table, because not every CPU can shift each element of a vector by its own distance.
const BITS: [u32; 32] = {
    let (mut bits, mut lane) = ([0; 32], 0);
    while lane < 32 {
        (bits[lane], lane) = (1 << lane, lane + 1);
    }
    bits
};

impl Lanes {
    /// The lanes from 32 on are left alone in a wave of 32. `each` must be inlined, or it is compiled
    /// without the wide instructions of its caller.
    #[inline(always)]
    fn halves(&mut self, is_wave64: bool, mut each: impl FnMut(usize, &mut [u32; 32])) {
        let halves = self.0.as_chunks_mut().0;
        each(0, &mut halves[0]);
        if is_wave64 {
            each(1, &mut halves[1]);
        }
    }

    #[inline(always)]
    pub fn broadcast(&mut self, value: u32, is_wave64: bool) {
        self.halves(
            is_wave64,
            #[inline(always)]
            |_, lanes| *lanes = [value; 32],
        );
    }

    /// Takes the lanes of `new` that `mask` has a bit for.
    #[inline(always)]
    pub fn merge(&mut self, new: &Lanes, mask: u64, is_wave64: bool) {
        self.halves(
            is_wave64,
            #[inline(always)]
            |half, lanes| {
                let (new, mask) = (&new.as_chunks::<32>().0[half], (mask >> (32 * half)) as u32);
                match mask {
                    u32::MAX => *lanes = *new,
                    _ => blend(lanes, new, mask),
                }
            },
        );
    }

    /// Fills each lane with its bit of `mask`.
    #[inline(always)]
    pub fn spread(&mut self, mask: u64, is_wave64: bool) {
        self.halves(
            is_wave64,
            #[inline(always)]
            |half, lanes| {
                let mask = (mask >> (32 * half)) as u32;
                lanes
                    .iter_mut()
                    .zip(&BITS)
                    .for_each(|(lane, bit)| *lane = mask & bit);
            },
        );
    }

    /// A bit for each lane that is all ones.
    #[inline(always)]
    pub fn gather(&mut self, is_wave64: bool) -> u64 {
        let mut mask = 0;
        self.halves(
            is_wave64,
            #[inline(always)]
            |half, lanes| {
                let bits = lanes
                    .iter()
                    .zip(&BITS)
                    .fold(0, |all, (lane, bit)| all | lane & bit);
                mask |= u64::from(bits) << (32 * half);
            },
        );
        mask
    }
}

#[inline(always)]
fn blend(old: &mut [u32; 32], new: &[u32; 32], mask: u32) {
    for ((old, new), bit) in old.iter_mut().zip(new).zip(&BITS) {
        let taken = u32::from(mask & bit != 0).wrapping_neg();
        *old = *new & taken | *old & !taken;
    }
}

/// The numbers of the set bits, from the lowest.
#[inline(always)]
pub fn lanes_in(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize & 63);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// What changes the registers that an instruction names.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(C, align(4))]
pub struct Banks {
    /// The operand of `s_set_vgpr_msb`.
    pub msb: u8,
    /// Set by `s_set_gpr_idx_on`.
    pub is_indexing: bool,
    /// Then the low 16 bits of M0: the index, and which operands get it.
    pub indexing: u16,
}

impl Banks {
    /// The same as `==`, in one comparison.
    #[inline(always)]
    pub fn is(self, other: Banks) -> bool {
        let word = |it: Banks| {
            u32::from(it.msb) | u32::from(it.is_indexing) << 8 | u32::from(it.indexing) << 16
        };
        word(self) == word(other)
    }
}

/// Unused codes of scalar registers, where a result for `null` goes.
pub const DISCARD: u8 = 160;
pub const VCC: u8 = Registers::VCC as u8;
pub const EXEC: u8 = Registers::EXEC as u8;
const SCC: usize = Registers::SCC as usize;

pub struct Wave {
    /// With the AGPRs after them.
    pub vgprs: Vec<Lanes>,
    /// By their codes, with VCC, M0, EXEC and SCC.
    pub sgprs: [u32; 256],
    pub pc: u64,
    pub mode: Mode,
    pub banks: Banks,
    /// Whether VSKIP is on.
    pub skips_vectors: bool,
    pub is_wave64: bool,
    /// Within its workgroup.
    pub number: u32,
    /// One lane's memory after another's.
    pub scratch: Vec<u8>,
    /// FLAT_SCRATCH, where that is a hardware register.
    pub flat_scratch: [u32; 2],
}

impl Wave {
    #[inline(always)]
    pub fn lanes(&self) -> usize {
        32 + 32 * usize::from(self.is_wave64)
    }

    #[inline(always)]
    pub fn scalar(&self, code: u8) -> u32 {
        self.sgprs[usize::from(code)]
    }

    #[inline(always)]
    pub fn pair(&self, code: u8) -> u64 {
        u64::from(self.scalar(code)) | u64::from(self.scalar(code.wrapping_add(1))) << 32
    }

    #[inline(always)]
    pub fn set(&mut self, code: u8, value: u64, is_pair: bool) {
        self.sgprs[usize::from(code)] = value as u32;
        if is_pair {
            self.sgprs[usize::from(code.wrapping_add(1))] = (value >> 32) as u32;
        }
    }

    /// A bit for each lane.
    #[inline(always)]
    pub fn mask(&self, code: u8) -> u64 {
        if self.is_wave64 {
            self.pair(code)
        } else {
            self.scalar(code).into()
        }
    }

    #[inline(always)]
    pub fn exec(&self) -> u64 {
        self.mask(EXEC)
    }

    #[inline(always)]
    pub fn scc(&self) -> bool {
        self.sgprs[SCC] != 0
    }

    #[inline(always)]
    pub fn set_scc(&mut self, value: bool) {
        self.sgprs[SCC] = value.into();
    }

    /// The wave and its instruction, for a finding.
    pub fn here(&self) -> (u32, u64) {
        (self.number, self.pc)
    }
}
