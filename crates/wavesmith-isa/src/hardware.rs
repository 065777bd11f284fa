//! What each GPU is like, apart from its instructions. `tables/hardware.txt` has the facts.

use crate::{Condition, Features, Setting, Target};

include!(concat!(env!("OUT_DIR"), "/hardware.rs"));

/// The targets that a row of a table is for.
#[derive(Clone, Copy)]
pub(crate) struct Gpus {
    /// A bit for each processor.
    pub processors: u128,
    pub options: Condition,
    pub needs_xnack: bool,
}

impl Gpus {
    pub const NONE: Gpus = Gpus {
        processors: 0,
        options: Condition::new(0, 0),
        needs_xnack: false,
    };

    #[inline]
    pub fn include(&self, target: &Target) -> bool {
        self.processors >> target.processor().index & 1 != 0
            && target.meets(self.options)
            && !(self.needs_xnack && target.xnack() == Setting::Off)
    }
}

impl Hardware {
    /// The most LDS that a workgroup can have, in bytes.
    pub fn lds_size(&self) -> u32 {
        self.lds_kib * 1024
    }
}

impl Target {
    #[inline]
    pub fn hardware(&self) -> &'static Hardware {
        &HARDWARE[usize::from(self.processor().index)]
    }

    /// The lanes of a wave.
    #[inline]
    pub fn lanes(&self) -> u32 {
        if self.has(Features::WAVE32) { 32 } else { 64 }
    }
}
