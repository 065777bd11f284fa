//! Every register in one numbering.

use std::fmt;
use std::ops::Range;

use crate::operand::{Operand, VECTOR_CODE, kind};
use crate::{Features, Target, register};

/// One register, or several in a row.
///
/// Scalar registers go by the codes that encode them, so 106 is `vcc_lo`. VGPRs follow, then AGPRs,
/// then the hardware registers that `s_getreg` reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Registers {
    pub first: u16,
    pub count: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterFile {
    Scalar,
    Vector,
    Accumulation,
    Hardware,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    Low,
    High,
}

impl Registers {
    /// Before gfx10, the codes from here on are not numbered SGPRs.
    pub const FLAT_SCRATCH: u16 = 102;
    pub const VCC: u16 = 106;
    pub const TTMP0: u16 = 108;
    pub const EXEC: u16 = 126;
    pub const SCC: u16 = 253;
    pub const V0: u16 = VECTOR_CODE;
    pub const A0: u16 = Registers::V0 + 1024;
    pub const HWREG0: u16 = Registers::A0 + 256;

    pub fn m0(target: &Target) -> Registers {
        Registers::one(124 + u16::from(target.has(Features::GFX11)))
    }

    /// VCC or EXEC, as wide as the target's waves.
    pub fn lane_mask(first: u16, target: &Target) -> Registers {
        Registers::new(first, (target.lanes() / 32) as u8)
    }

    #[inline]
    pub const fn new(first: u16, count: u8) -> Registers {
        Registers { first, count }
    }

    #[inline]
    pub const fn one(first: u16) -> Registers {
        Registers::new(first, 1)
    }

    /// Their file, and the number of the first within it.
    #[inline]
    pub fn location(self) -> (RegisterFile, u16) {
        match self.first {
            ..Registers::V0 => (RegisterFile::Scalar, self.first),
            Registers::V0..Registers::A0 => (RegisterFile::Vector, self.first - Registers::V0),
            Registers::A0..Registers::HWREG0 => {
                (RegisterFile::Accumulation, self.first - Registers::A0)
            }
            Registers::HWREG0.. => (RegisterFile::Hardware, self.first - Registers::HWREG0),
        }
    }

    #[inline]
    pub fn file(self) -> RegisterFile {
        self.location().0
    }

    #[inline]
    pub fn end(self) -> u16 {
        self.first + u16::from(self.count)
    }

    #[inline]
    pub fn range(self) -> Range<u16> {
        self.first..self.end()
    }

    #[inline]
    pub fn overlaps(self, other: Registers) -> bool {
        self.first < other.end() && other.first < self.end()
    }

    pub fn shared_with(self, other: Registers) -> Registers {
        let first = self.first.max(other.first);
        Registers::new(
            first,
            self.end().min(other.end()).saturating_sub(first) as u8,
        )
    }

    /// Those below `other` and those above it, where there are any.
    pub fn without(self, other: Registers) -> impl Iterator<Item = Registers> {
        let parts = [self.first..other.first, other.end()..self.end()].into_iter();
        let parts = parts.filter(|it| !it.is_empty());
        parts.map(|it| Registers::new(it.start, it.len() as u8))
    }

    /// A Bloom filter with a bit for each four registers. If the filters of two sets have no bit in
    /// common, neither have the sets a register, and that is much quicker to test.
    #[inline]
    pub fn filter(self) -> u64 {
        let groups = (self.first % 4 + u16::from(self.count)).div_ceil(4).min(63);
        ((1u64 << groups) - 1).rotate_left(u32::from(self.first / 4))
    }

    /// A bit for each one whose number is under 128: the SGPRs, VCC, M0 and EXEC.
    #[inline]
    pub fn scalar_bits(self) -> u128 {
        let bits = (1u128 << self.count.min(64)) - 1;
        bits.checked_shl(self.first.into()).unwrap_or(0)
    }

    /// As source spells them.
    pub fn spell(self, half: Option<Half>, target: &Target) -> String {
        let (file, number) = self.location();
        let spell = |kind, code| {
            let operand = Operand {
                kind,
                code,
                dwords: self.count,
                ..Operand::default()
            };
            let mut text = Vec::new();
            register::print(&operand, target, &mut text);
            String::from_utf8_lossy(&text).into_owned()
        };
        match (file, half) {
            (RegisterFile::Scalar, _) if number == Registers::SCC => "scc".into(),
            // A code that has no name on this GPU is a numbered register.
            (RegisterFile::Scalar, _) => Some(spell(kind::SGPR, number))
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| spell(kind::NUMBERED, number)),
            (RegisterFile::Hardware, _) => format!("hwreg({number})"),
            (RegisterFile::Accumulation, _) => spell(kind::AGPR, VECTOR_CODE + number),
            (_, None) => spell(kind::VGPR, self.first),
            (_, Some(Half::Low)) => spell(kind::HALF, self.first),
            (_, Some(Half::High)) => spell(kind::HALF | kind::HIGH_HALF, self.first),
        }
    }
}

/// As a sentence names them.
impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (prefix, first) = match self.location() {
            (RegisterFile::Vector, first) => ("v", first),
            (RegisterFile::Accumulation, first) => ("a", first),
            (RegisterFile::Hardware, number) => return write!(f, "hardware register {number}"),
            (_, first @ ..Registers::VCC) => ("s", first),
            (_, Registers::VCC..Registers::TTMP0) => return f.write_str("VCC"),
            (_, code @ Registers::TTMP0..124) => ("ttmp", code - Registers::TTMP0),
            (_, 124 | 125) => return f.write_str("M0"),
            (_, 126 | 127) => return f.write_str("EXEC"),
            (_, Registers::SCC) => return f.write_str("SCC"),
            _ => return f.write_str("a special register"),
        };
        match self.count {
            ..=1 => write!(f, "{prefix}{first}"),
            count => write!(f, "{prefix}[{first}:{}]", first + u16::from(count) - 1),
        }
    }
}
