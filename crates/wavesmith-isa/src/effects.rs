//! What an instruction reads and writes, and what kind it is. `tables/effects.txt` has the facts.

use crate::cache_policy::GLC;
use crate::inst::Inst;
use crate::operand::{Operand, kind};
use crate::tables::{Form, MNEMONICS, Role, Slot, rule};
use crate::{Features, Half, RegisterFile, Target};

include!(concat!(env!("OUT_DIR"), "/effects.rs"));

/// Formats of a matrix.
const FP6: i64 = 2;
const FP4: i64 = 4;

/// A set of the traits of `tables/effects.txt`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits(pub u64);

impl Traits {
    /// Of a mnemonic without a suffix. An alias has no traits of its own.
    pub fn of(mnemonic: &str) -> Option<Traits> {
        Some(Traits(TRAITS[MNEMONICS.find(mnemonic.as_bytes())?]))
    }

    /// Whether any of `traits` is in the set.
    #[inline]
    pub fn has(self, traits: Traits) -> bool {
        self.0 & traits.0 != 0
    }
}

/// A run of registers that an instruction reads, writes, or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub file: RegisterFile,
    /// For a scalar register, its source code: 106 is `vcc_lo`.
    pub first: u16,
    pub count: u8,
    pub half: Option<Half>,
    pub reads: bool,
    pub writes: bool,
    pub purpose: Purpose,
    /// Whether the text does not name it.
    pub is_implicit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Result,
    /// With its number, from 0.
    Source(u8),
    /// A bit for each lane: a carry, or a condition.
    Mask,
    /// What a store or an atomic sends.
    Data,
    /// A part of an address, or a resource.
    Address,
    Other,
}

impl Access {
    pub const VCC: u16 = 106;
    pub const EXEC: u16 = 126;
    pub const SCC: u16 = 253;

    pub fn m0(target: &Target) -> u16 {
        124 + u16::from(target.has(Features::GFX11))
    }
}

impl Form {
    #[inline]
    fn traits(self) -> Traits {
        Traits(TRAITS[self.mnemonic()])
    }
}

impl Inst {
    /// Of a dual instruction, those of both halves.
    #[inline]
    pub fn traits(&self) -> Traits {
        let second = self.second.map_or(0, |(form, _)| form.traits().0);
        let to_lds = self.form.traits().has(Traits::VMEM) && self.modifier(Role::Lds) != 0;
        let copies = Traits::TO_LDS.0 | Traits::READS_M0.0;
        Traits(self.form.traits().0 | second | if to_lds { copies } else { 0 })
    }

    /// How long a matrix instruction runs, in passes; 0 for any other.
    pub fn passes(&self) -> u8 {
        let passes = PASSES[self.form.mnemonic()];
        // Narrow formats, which have the higher numbers, go through faster.
        let (formats, least, speed) = match self.traits().has(Traits::MFMA) {
            true => ([Role::Cbsz, Role::Blgp], FP6, 2),
            false => ([Role::MatrixAFmt, Role::MatrixBFmt], FP4, 4),
        };
        let is_narrow = |role| self.modifier(role) >= least;
        match self.layout().has(rule::MATRIX_FORMATS) && formats.into_iter().all(is_narrow) {
            true => passes / speed,
            false => passes,
        }
    }

    /// Gives `visit` the registers that the text names, then those that it does not.
    #[inline]
    pub fn accesses(&self, target: &Target, mut visit: impl FnMut(Access)) {
        for (form, range) in self.halves() {
            for operand in &self.operands()[range] {
                let slot = form.layout().slot(operand.slot);
                self.visit_operand(form.traits(), slot, operand, &mut visit);
            }
        }
        let traits = self.traits();
        let mask = if target.has(Features::WAVE32) { 1 } else { 2 };
        let mut implicit = |first, count, purpose, reads, writes| {
            if reads || writes {
                visit(Access {
                    file: RegisterFile::Scalar,
                    first,
                    count,
                    half: None,
                    reads,
                    writes,
                    purpose,
                    is_implicit: true,
                });
            }
        };
        let left_out = |role| {
            let is_implied = |slot: &Slot| slot.has(Slot::IMPLIED);
            self.operand(role).is_none() && self.layout().slot_for(role).is_some_and(is_implied)
        };
        let is_valu = traits.has(Traits::VALU);
        let reads_vcc = traits.has(Traits::READS_VCC)
            || (self.halves()).any(|(form, _)| form.layout().has(rule::READS_VCC))
            || is_valu && left_out(Role::Cond);
        let writes_vcc = is_valu && (left_out(Role::Cmp) || left_out(Role::Carry));
        implicit(Access::VCC, mask, Purpose::Mask, reads_vcc, writes_vcc);
        // Up to gfx8, M0 holds the size of LDS.
        let is_bounded = || !target.has(Features::GFX9) || self.modifier(Role::Gds) != 0;
        let reads_m0 = traits.has(Traits::READS_M0) || traits.has(Traits::LDS) && is_bounded();
        let writes_m0 = traits.has(Traits::WRITES_M0);
        implicit(Access::m0(target), 1, Purpose::Other, reads_m0, writes_m0);
        for (first, count, reads, writes) in [
            (Access::EXEC, mask, Traits::READS_EXEC, Traits::WRITES_EXEC),
            (Access::SCC, 1, Traits::READS_SCC, Traits::WRITES_SCC),
        ] {
            let (reads, writes) = (traits.has(reads), traits.has(writes));
            implicit(first, count, Purpose::Other, reads, writes);
        }
    }

    #[inline]
    fn visit_operand(
        &self,
        traits: Traits,
        slot: &Slot,
        operand: &Operand,
        visit: &mut impl FnMut(Access),
    ) {
        let (file, first) = match () {
            _ if operand.is(kind::VGPR | kind::HALF) => (RegisterFile::Vector, operand.index()),
            _ if operand.is(kind::LIST) => (RegisterFile::Vector, 0),
            _ if operand.is(kind::AGPR) => (RegisterFile::Accumulation, operand.index()),
            _ if operand.is(kind::REGISTER) && !operand.is(kind::NULL) => {
                (RegisterFile::Scalar, operand.code)
            }
            _ => return,
        };
        let (purpose, reads, writes) = match slot.role {
            Role::Dst if traits.has(Traits::NO_RESULT) => (Purpose::Source(0), true, false),
            Role::Dst => (Purpose::Result, traits.has(Traits::READS_RESULT), true),
            Role::Cmp | Role::Carry => (Purpose::Mask, false, true),
            Role::Cond => (Purpose::Mask, true, false),
            Role::Src0 => (Purpose::Source(0), true, traits.has(Traits::SWAPS)),
            Role::Src1 => (Purpose::Source(1), true, false),
            Role::Src2 => (Purpose::Source(2), true, false),
            Role::Scale0 | Role::Scale1 => (Purpose::Other, true, false),
            Role::Src3 => (Purpose::Source(3), true, false),
            Role::Data if traits.has(Traits::LOAD) => (Purpose::Result, false, true),
            Role::Data | Role::Data1 => (Purpose::Data, true, false),
            _ => (Purpose::Address, true, false),
        };
        let is_moved = matches!(purpose, Purpose::Result | Purpose::Data);
        let half = match () {
            _ if operand.is(kind::HALF) && operand.is(kind::HIGH_HALF) => Some(Half::High),
            _ if operand.is(kind::HALF) => Some(Half::Low),
            _ if is_moved && traits.has(Traits::HIGH_DATA) => Some(Half::High),
            _ if is_moved && traits.has(Traits::LOW_DATA) => Some(Half::Low),
            _ => None,
        };
        let access = Access {
            file,
            first,
            count: operand.dwords.max(1),
            half,
            reads,
            writes,
            purpose,
            is_implicit: false,
        };
        if operand.is(kind::LIST) {
            return self.list(operand).iter().for_each(|entry| {
                let (first, count) = (entry.index.into(), entry.dwords);
                visit(Access {
                    first,
                    count,
                    ..access
                });
            });
        }
        visit(access);
        let is_in_place = Traits(Traits::BUFFER.0 | Traits::IMAGE.0 | Traits::SMEM.0);
        if purpose == Purpose::Data
            && traits.has(Traits::ATOMIC)
            && traits.has(is_in_place)
            && self.modifier(Role::Cache) & GLC != 0
        {
            visit(Access {
                count: (access.count >> u8::from(traits.has(Traits::SWAP_IF_EQUAL))).max(1),
                reads: false,
                writes: true,
                purpose: Purpose::Result,
                ..access
            });
        }
    }
}
