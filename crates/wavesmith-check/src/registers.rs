//! Every register in one numbering, and the ways in which an instruction uses one.

use std::fmt;
use std::ops::Range;

use wavesmith_isa::Access;

/// Scalar registers go by their source codes, below the first of these.
pub const VGPRS: u16 = 256;
pub const AGPRS: u16 = VGPRS + 1024;
pub const HWREGS: u16 = AGPRS + 256;
/// One past the last that has a number of its own on any GPU.
pub const SGPR_END: u16 = 106;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    pub first: u16,
    pub count: u8,
}

impl Registers {
    pub fn one(first: u16) -> Registers {
        Registers { first, count: 1 }
    }

    #[inline]
    pub fn end(self) -> u16 {
        self.first + u16::from(self.count)
    }

    pub fn range(self) -> Range<u16> {
        self.first..self.end()
    }

    #[inline]
    pub fn overlaps(self, other: Registers) -> bool {
        self.first < other.end() && other.first < self.end()
    }

    pub fn shared_with(self, other: Registers) -> Registers {
        let first = self.first.max(other.first);
        let count = self.end().min(other.end()).saturating_sub(first) as u8;
        Registers { first, count }
    }

    /// Registers that overlap share a bit of this.
    #[inline]
    pub fn sketch(self) -> u64 {
        let groups = (self.first % 4 + u16::from(self.count)).div_ceil(4).min(63);
        ((1u64 << groups) - 1).rotate_left(u32::from(self.first / 4))
    }

    /// Those below `other` and those above it, where there are any.
    pub fn without(self, other: Registers) -> impl Iterator<Item = Registers> {
        let parts = [self.first..other.first, other.end()..self.end()];
        parts
            .into_iter()
            .filter(|it| !it.is_empty())
            .map(|it| Registers {
                first: it.start,
                count: it.len() as u8,
            })
    }

    /// A bit for each one with a source code under 128.
    pub fn scalar_bits(self) -> u128 {
        let bits = (1u128 << self.count.min(64)) - 1;
        bits.checked_shl(self.first.into()).unwrap_or(0)
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (file, first) = match self.first {
            ..SGPR_END => ("s", self.first),
            106 | 107 => return f.write_str("VCC"),
            108..124 => ("ttmp", self.first - 108),
            124 | 125 => return f.write_str("M0"),
            126 | 127 => return f.write_str("EXEC"),
            Access::SCC => return f.write_str("SCC"),
            128..VGPRS => return f.write_str("a special register"),
            VGPRS..AGPRS => ("v", self.first - VGPRS),
            AGPRS..HWREGS => ("a", self.first - AGPRS),
            HWREGS.. => return write!(f, "hardware register {}", self.first - HWREGS),
        };
        match self.count {
            ..=1 => write!(f, "{file}{first}"),
            count => write!(f, "{file}[{first}:{}]", first + u16::from(count) - 1),
        }
    }
}

/// Declares a bit for each word, and `ALL`, which has the words in the order of their bits.
macro_rules! bits {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name),* }
        $(pub const $name: u32 = 1 << Bit::$name as u32;)*
        pub const ALL: &[&str] = &[$(stringify!($name)),*];
    };
}
pub(crate) use bits;

/// `tables/hazards.txt` explains each.
pub mod tag {
    super::bits! {
        READS WRITES KEEPS IMPLICIT
        RESULT SRC0 SRC1 SRC2 MASK DATA ADDRESS ACCUMULATOR
        SGPR VCC M0 EXEC ZERO_FLAG LDS_DIRECT SCRATCH_BASE VGPR AGPR HWREG MODE TRAP_STATUS WAVE_STATE
        LOW HIGH
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub registers: Registers,
    /// Bits of [`tag`].
    pub tags: u32,
}

impl Use {
    #[inline]
    pub fn has(&self, tags: u32) -> bool {
        self.tags & tags != 0
    }
}
