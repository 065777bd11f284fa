//! A name in the instruction tables.

use crate::tables::MNEMONICS;
use std::fmt;

/// A mnemonic without a suffix. Unlike an [`Opcode`](crate::Opcode), it may be an alias.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mnemonic(pub(crate) usize);

impl Mnemonic {
    /// Those of every target, sorted.
    pub fn all() -> impl Iterator<Item = Mnemonic> {
        (0..MNEMONICS.len()).map(Mnemonic)
    }

    pub fn named(name: &str) -> Option<Mnemonic> {
        MNEMONICS.find(name.as_bytes()).map(Mnemonic)
    }

    pub fn name(self) -> &'static str {
        MNEMONICS.name(self.0)
    }
}

impl fmt::Display for Mnemonic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Mnemonic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
