//! Counts bank conflicts in LDS.
//!
//! An instruction serves its lanes in phases. In each cycle of a phase, a bank serves one word to all
//! the lanes that want it. AMD's manuals do not say which lanes share a phase. These rows are from the
//! measurements in AMD's "AMDGPU Kernel Optimization Guide" and in the HipKittens project.

use wavesmith_isa::{Features, Target};

use crate::wave::lanes_in;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gpus {
    Cdna3,
    Cdna4,
    Rdna3,
    Rdna4,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    /// Each of the two addresses of `ds_read2`.
    ReadTwo,
}

/// The GPUs, the use, the words of each lane, the banks, and a bit for each lane in the phase of lane 0.
const TABLE: [(Gpus, Use, usize, usize, u64); 19] = {
    use {Gpus::*, Use::*};
    [
        (Cdna3, Read, 1, 32, 0xffff_ffff),
        (Cdna3, Read, 2, 32, 0xffff),
        (Cdna3, Read, 4, 32, 0xf0_000f),
        (Cdna3, ReadTwo, 1, 32, 0xffff_ffff),
        (Cdna3, ReadTwo, 2, 32, 0xffff),
        (Cdna3, Write, 1, 32, 0xffff_ffff),
        (Cdna3, Write, 2, 32, 0xffff),
        (Cdna3, Write, 4, 32, 0xff),
        (Cdna4, Read, 1, 64, u64::MAX),
        (Cdna4, Read, 2, 64, 0xffff_ffff),
        (Cdna4, Read, 3, 32, 0xf0_000f),
        (Cdna4, Read, 4, 64, 0xff0_f00f),
        (Cdna4, Write, 2, 32, 0xffff),
        (Rdna3, Read, 1, 32, 0xffff_ffff),
        (Rdna3, Read, 2, 32, 0xffff),
        (Rdna3, Read, 4, 32, 0xf0_000f),
        (Rdna4, Read, 1, 32, 0xffff_ffff),
        (Rdna4, Read, 2, 32, 0xffff),
        (Rdna4, Read, 4, 32, 0xff),
    ]
};

pub struct Phases {
    words: usize,
    banks: usize,
    /// The lanes of each.
    masks: Vec<u64>,
}

impl Phases {
    pub fn of(target: &Target, used: Use, words: usize) -> Option<Phases> {
        let gpus = match () {
            _ if target.has(Features::GFX950) => Gpus::Cdna4,
            _ if target.has(Features::GFX942) => Gpus::Cdna3,
            _ if target.has(Features::GFX1250) || target.lanes() == 64 => return None,
            _ if target.has(Features::GFX12) => Gpus::Rdna4,
            _ if target.has(Features::GFX11) => Gpus::Rdna3,
            _ => return None,
        };
        let is_wanted = |it: &&(_, _, _, _, _)| (it.0, it.1, it.2) == (gpus, used, words);
        let &(.., banks, first) = TABLE.iter().find(is_wanted)?;
        // Every phase is the first with the same bits flipped in each lane's number.
        let flipped = |by: usize| lanes_in(first).map(|lane| 1u64 << (lane ^ by)).sum();
        let mut masks: Vec<u64> = (0..64).map(flipped).collect();
        masks.sort_unstable();
        masks.dedup();
        Some(Phases {
            words,
            banks,
            masks,
        })
    }

    /// The cycles that the phases take beyond one each. `start` gives a lane's first byte.
    pub fn conflicts(&self, exec: u64, start: impl Fn(usize) -> u32) -> u64 {
        let extra = |mask: &u64| {
            let starts = lanes_in(mask & exec).map(|lane| start(lane) as usize / 4);
            let mut words = Vec::from_iter(starts.flat_map(|it| it..it + self.words));
            words.sort_unstable();
            words.dedup();
            let mut cycles = [0u64; 64];
            words.iter().for_each(|it| cycles[it % self.banks] += 1);
            cycles.into_iter().fold(1, u64::max) - 1
        };
        self.masks.iter().map(extra).sum()
    }
}
