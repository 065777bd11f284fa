//! How a kernel is to be run.

use std::num::NonZeroUsize;

use wavesmith_object::Error;
use wavesmith_text::name;

use crate::memory::LARGEST_REGION;

#[derive(Clone, Debug)]
pub struct Launch {
    /// May be absent if the object has only one.
    pub kernel: Option<String>,
    pub groups: [u32; 3],
    pub group_size: [u32; 3],
    /// In bytes, beyond what the descriptor asks for.
    pub lds: u32,
    /// The workgroups to run. All of them, if this is empty.
    pub only_groups: Vec<[u32; 3]>,
    /// One for each core if absent.
    pub threads: Option<NonZeroUsize>,
    /// Whether to follow loads in flight and accesses to LDS. Addresses are always checked.
    pub sanitizes: bool,
    /// The most instructions that the waves of one workgroup may run between them.
    pub step_limit: u64,
    /// The most bytes for buffers, the object's sections and scratch memory.
    pub memory_limit: u64,
    pub variation: Option<Variation>,
    /// Whether to count the bank conflicts in LDS.
    pub profiles: bool,
}

/// A change that a sound kernel does not notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variation {
    /// The last wave of a workgroup runs first.
    Order,
    /// Registers, LDS and scratch memory start with a pattern in place of zeros.
    Contents,
}

impl Default for Launch {
    fn default() -> Launch {
        Launch {
            kernel: None,
            groups: [1; 3],
            group_size: [1; 3],
            lds: 0,
            only_groups: Vec::new(),
            threads: None,
            sanitizes: true,
            step_limit: 100_000_000,
            memory_limit: 4 << 30,
            variation: None,
            profiles: false,
        }
    }
}

impl Launch {
    /// What unwritten memory holds. The pattern is a NaN in every format that has one.
    pub(crate) fn filler(&self) -> u8 {
        match self.variation {
            Some(Variation::Contents) => 0xff,
            _ => 0,
        }
    }
}

/// What is left of the memory limit.
pub(crate) struct Budget {
    pub left: u64,
}

impl Budget {
    pub fn take(&mut self, bytes: u64, what: &str) -> Result<(), Error> {
        let left = self.left.min(LARGEST_REGION);
        if bytes > left {
            let message =
                format!("{what} needs {bytes} bytes, and only {left} are left of the memory limit");
            return Err(Error::new(name::MEMORY_LIMIT, message));
        }
        self.left -= bytes;
        Ok(())
    }
}
