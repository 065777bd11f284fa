//! The registers that an instruction reads and writes.

use super::{Half, Instruction, Operand, Registers, Value};
use crate::cache_policy::GLC;
use crate::tables::rule;
use crate::{Inst, Opcode, Role, Tags, Target, Traits};

/// Registers that an instruction reads, writes, or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// Where an operand stands for other registers, as `vccz` does for VCC, those.
    pub registers: Registers,
    pub tags: Tags,
    /// The index of the operand that names them.
    pub operand: Option<u8>,
}

impl Use {
    #[inline]
    fn new(named: Registers, tags: Tags, operand: Option<u8>) -> Use {
        const M0_BEFORE_GFX11: u16 = 124;
        let (file, registers) = match named.first {
            Registers::A0.. => (Tags::AGPR, named),
            Registers::V0.. => (Tags::VGPR, named),
            106 | 107 => (Tags::VCC, named),
            ..124 => (Tags::SGPR, named),
            124 | 125 => (Tags::M0, named),
            126 | 127 => (Tags::EXEC, named),
            code @ (230 | 231) => {
                let first = Registers::FLAT_SCRATCH + code - 230;
                (Tags::SCRATCH_BASE, Registers::new(first, named.count))
            }
            251 => (Tags::ZERO_FLAG, Registers::new(Registers::VCC, 2)),
            252 => (Tags::ZERO_FLAG, Registers::new(Registers::EXEC, 2)),
            254 => (Tags::LDS_DIRECT, Registers::one(M0_BEFORE_GFX11)),
            _ => (Tags::NONE, named),
        };
        Use {
            registers,
            tags: tags | file,
            operand,
        }
    }

    /// Whether it has any of `tags`.
    #[inline(always)]
    pub fn has(&self, tags: Tags) -> bool {
        self.tags.has(tags)
    }

    /// Present if only one half of the registers is used.
    pub fn half(&self) -> Option<Half> {
        match (self.has(Tags::LOW), self.has(Tags::HIGH)) {
            (true, false) => Some(Half::Low),
            (false, true) => Some(Half::High),
            _ => None,
        }
    }
}

#[inline(always)]
fn when(holds: bool, tags: Tags) -> Tags {
    if holds { tags } else { Tags::NONE }
}

/// What an instruction with these traits does with the registers of an operand.
#[inline]
fn tags_of(operand: &Operand, half: Option<Half>, traits: Traits) -> Tags {
    let part = match operand.role {
        Role::Dst if traits.has(Traits::NO_RESULT) => Tags::READS | Tags::SRC0,
        Role::Dst => {
            let reads = when(
                traits.has(Traits::READS_RESULT),
                Tags::READS | Tags::ACCUMULATOR,
            );
            Tags::WRITES | Tags::RESULT | reads
        }
        Role::Cmp | Role::Carry => Tags::WRITES | Tags::MASK,
        Role::Cond => Tags::READS | Tags::MASK,
        Role::Src0 => Tags::READS | Tags::SRC0 | when(traits.has(Traits::SWAPS), Tags::WRITES),
        Role::Src1 => Tags::READS | Tags::SRC1,
        Role::Src2 => {
            Tags::READS | Tags::SRC2 | when(!traits.has(Traits::SPARSE), Tags::ACCUMULATOR)
        }
        Role::Src3 | Role::Scale0 | Role::Scale1 => Tags::READS,
        Role::Data if traits.has(Traits::LOAD) => Tags::WRITES | Tags::RESULT,
        Role::Data | Role::Data1 => Tags::READS | Tags::DATA,
        _ => Tags::READS | Tags::ADDRESS,
    };
    let is_moved = part.has(Tags::RESULT | Tags::DATA);
    part | match half {
        Some(Half::High) => Tags::HIGH,
        Some(Half::Low) => Tags::LOW,
        None if is_moved && traits.has(Traits::HIGH_DATA) => Tags::HIGH,
        None if is_moved && traits.has(Traits::LOW_DATA) => Tags::LOW,
        None => Tags::LOW | Tags::HIGH,
    }
}

impl Instruction {
    #[inline]
    pub(super) fn add_uses(&mut self, inst: &Inst, target: &Target) {
        if self.is(Traits::VMEM) && self.modifier(Role::Lds) != 0 {
            self.traits = self.traits | Traits::TO_LDS | Traits::READS_M0;
        }
        self.uses.reserve_exact(self.operands.len() + 1);
        let traits = [self.opcode, self.second.unwrap_or(Opcode::invalid)].map(Opcode::traits);
        // These atomics put the old value where their data was.
        let returns_in_place = self.is(Traits::ATOMIC)
            && self.is(Traits::BUFFER | Traits::IMAGE | Traits::SMEM)
            && self.modifier(Role::Cache) & GLC != 0;
        let mut vcc = Tags::NONE;
        for (index, operand) in (0..).zip(&self.operands) {
            let Value::Registers(registers, half) = operand.value else {
                continue;
            };
            let tags = tags_of(
                operand,
                half,
                traits[usize::from(operand.is_in_second_half)],
            );
            if !operand.is_written {
                vcc = vcc | tags & (Tags::READS | Tags::WRITES);
                continue;
            }
            self.uses.push(Use::new(registers, tags, Some(index)));
            if returns_in_place && tags.has(Tags::DATA) {
                let count = registers.count >> u8::from(self.is(Traits::SWAP_IF_EQUAL));
                let tags = tags & (Tags::LOW | Tags::HIGH) | Tags::WRITES | Tags::RESULT;
                let result = Registers::new(registers.first, count.max(1));
                self.uses.push(Use::new(result, tags, Some(index)));
            }
        }
        let reads_vcc = inst
            .halves()
            .any(|(form, _)| form.layout().has(rule::READS_VCC));
        self.add_implicit_uses(vcc | when(reads_vcc, Tags::READS), target);
    }

    /// `vcc` is what the encoding does with VCC without naming it.
    #[inline]
    fn add_implicit_uses(&mut self, vcc: Tags, target: &Target) {
        let traits = self.traits;
        let access = |reads, writes| {
            when(traits.has(reads), Tags::READS) | when(traits.has(writes), Tags::WRITES)
        };
        let reads_size = self.is(Traits::LDS)
            && (target.hardware().has_lds_size_in_m0 || self.modifier(Role::Gds) != 0);
        let implicit = [
            (
                Registers::lane_mask(Registers::VCC, target),
                vcc | access(Traits::READS_VCC, Traits::NONE) | Tags::MASK,
            ),
            (
                Registers::m0(target),
                when(reads_size, Tags::READS) | access(Traits::READS_M0, Traits::WRITES_M0),
            ),
            (
                Registers::lane_mask(Registers::EXEC, target),
                access(Traits::READS_EXEC, Traits::WRITES_EXEC),
            ),
            (
                Registers::one(Registers::SCC),
                access(Traits::READS_SCC, Traits::WRITES_SCC),
            ),
        ];
        for (registers, tags) in implicit {
            if tags.has(Tags::READS | Tags::WRITES) {
                let tags = tags | Tags::IMPLICIT | Tags::LOW | Tags::HIGH;
                self.uses.push(Use::new(registers, tags, None));
            }
        }
        if let Some(hwreg) = self.is(Traits::SALU).then(|| self.hwreg()).flatten() {
            let access = if self.is(Traits::SETS_HWREG) {
                Tags::WRITES
            } else {
                Tags::READS
            };
            self.uses.push(Use {
                registers: Registers::one(Registers::HWREG0 + hwreg.register),
                tags: Tags::of_hwreg(hwreg.register) | access,
                operand: None,
            });
        }
    }
}
