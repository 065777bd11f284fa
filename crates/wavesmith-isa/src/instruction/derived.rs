//! The traits and the waits that depend on an instruction's operands.

use super::{Instruction, Use};
use crate::counters::dependency_traits;
use crate::tables::rule;
use crate::{Counter, Counts, Inst, Opcode, Role, Tags, Target, Traits};

/// Formats of a matrix.
const FP6: i64 = 2;
const FP4: i64 = 4;
/// The values of `dst_sel` that leave a result at bit 0.
const BYTE_0: i64 = 0;
const WORD_0: i64 = 4;
const DWORD: i64 = 6;
const ALL_ROWS: i64 = 0xf;
const VSKIP_BIT: u16 = 28;

impl Instruction {
    #[inline]
    pub(super) fn add_derived(&mut self, inst: &Inst, target: &Target) {
        if self.is(Traits::MFMA | Traits::WMMA) {
            self.derive_matrix(inst);
        } else if self.is(Traits::VALU) {
            self.derive_vector(target);
        } else if self.is(Traits::SALU) {
            self.derive_scalar(target);
        } else {
            self.derive_memory(target);
        }
    }

    fn derive_matrix(&mut self, inst: &Inst) {
        // Narrow formats, which have the higher numbers, go through faster.
        let (formats, least, speed) = match self.is(Traits::MFMA) {
            true => ([Role::Cbsz, Role::Blgp], FP6, 2),
            false => ([Role::MatrixAFmt, Role::MatrixBFmt], FP4, 4),
        };
        let is_narrow = inst.layout().has(rule::MATRIX_FORMATS)
            && formats.into_iter().all(|it| self.modifier(it) >= least);
        self.passes = self.opcode.passes() / if is_narrow { speed } else { 1 };
        self.traits.set(Traits::TWO_PASS, self.passes == 2);
    }

    #[inline]
    fn derive_vector(&mut self, target: &Target) {
        let (mut sources, mut is_partial, mut has_all_lanes, mut zeroes) = (0, false, true, false);
        let (is_packed, has_byte_result) = (self.is(Traits::PACKED), self.is(Traits::BYTE_RESULT));
        for operand in &self.operands {
            sources += u32::from(matches!(operand.role, Role::Src0 | Role::Src1 | Role::Src2));
            let Some(value) = operand.constant() else {
                continue;
            };
            match operand.role {
                Role::DppCtrl | Role::Dpp8 => self.traits.set(Traits::DPP, true),
                Role::RowMask | Role::BankMask => has_all_lanes &= value == ALL_ROWS,
                Role::BoundCtrl => zeroes = value != 0,
                Role::DstSel => {
                    is_partial |= value != DWORD;
                    let is_low = matches!(value, BYTE_0 | WORD_0);
                    self.traits.set(Traits::LOW_RESULT, is_low);
                }
                Role::OpSel if has_byte_result => is_partial |= value >> 2 != 0,
                // The bit after those of the sources picks the half of the result.
                Role::OpSel if !is_packed => is_partial |= value >> sources != 0,
                Role::OpSelHi => self
                    .traits
                    .set(Traits::HIGH_SOURCE, is_packed && value & 1 != 0),
                Role::WaitExp => self.waits.set(Counter::Export, value as u8, target),
                _ => {}
            }
        }
        self.traits.set(Traits::PARTIAL, is_partial);
        if self.is(Traits::DPP) && !(has_all_lanes && zeroes) {
            let results = self.uses.iter_mut().filter(|it| it.has(Tags::RESULT));
            results.for_each(|it| it.tags.set(Tags::KEEPS, true));
        }
    }

    fn derive_scalar(&mut self, target: &Target) {
        self.waits = Counts::of(self, target);
        let is_lowest = self.opcode == Opcode::s_setprio && self.modifier(Role::Imm) & 3 == 0;
        self.traits.set(Traits::LOWEST_PRIORITY, is_lowest);
        let drains_xcnt = self.waits.get(Counter::Translation) == Some(0);
        self.traits.set(Traits::DRAINS_XCNT, drains_xcnt);
        if self.uses_with(Tags::MODE).any(|it| it.has(Tags::WRITES)) {
            let sets_vskip = self.hwreg().is_some_and(|it| it.bits.contains(&VSKIP_BIT));
            self.traits.set(Traits::SETS_VSKIP, sets_vskip);
        }
        if !self.is(Traits::WAIT) {
            return;
        }
        let dependencies = match self.opcode {
            Opcode::s_wait_idle => Some(0),
            _ => self.constant(Role::Depctr),
        };
        self.traits = self.traits | dependencies.map_or(Traits::NONE, dependency_traits);
        let [loads, exports, lgkm, stores] =
            [Counter::Load, Counter::Export, Counter::Ds, Counter::Store]
                .map(|it| self.waits.get(it) == Some(0));
        self.traits
            .set(Traits::DRAINS_ALL, loads && exports && lgkm);
        self.traits.set(Traits::DRAINS_LGKM, lgkm);
        self.traits.set(Traits::DRAINS_STORES, stores);
        self.traits.set(Traits::DRAINS_EXPORTS, exports);
    }

    fn derive_memory(&mut self, target: &Target) {
        let written = self.uses_with(Tags::WRITES).next().map(|it| it.registers);
        if let Some(written) = written {
            let clobbers = self
                .uses_with(Tags::READS)
                .any(|it| it.registers.overlaps(written));
            self.traits.set(Traits::CLOBBERS_SOURCE, clobbers);
            self.traits.set(Traits::RETURNS, true);
        }
        if self.is(Traits::LDS) {
            self.traits.set(Traits::GDS, self.modifier(Role::Gds) != 0);
        } else if self.is(Traits::PARAM) {
            let unfinished = self.unfinished_allowed();
            self.traits.set(Traits::VA_VDST, unfinished == 0);
            self.waits.set(Counter::Arithmetic, unfinished, target);
            if self.constant(Role::WaitVmVsrc) == Some(0) {
                self.traits.set(Traits::VM_VSRC, true);
                self.waits.set(Counter::Sources, 0, target);
            }
        } else if self.is(Traits::EXPORT) {
            let destination = self.modifier(Role::ExportTarget);
            self.traits
                .set(Traits::TO_POSITION, (12..=16).contains(&destination));
            self.traits.set(Traits::TO_PARAMETER, destination >= 32);
        } else if self.is(Traits::IMAGE) {
            self.traits.set(Traits::LONG_IMAGE, self.size >= 16);
        } else if self.is(Traits::VMEM) {
            // Only the flow of data can tell which of them do; `wavesmith-program` follows it.
            if target.hardware().has_flat_for_global {
                self.traits.set(Traits::MAY_REACH_LDS, false);
            }
            let is_buffer = self.is(Traits::BUFFER);
            let is_offset = |it: &Use| !it.has(Tags::VGPR) && it.registers.count == 1;
            let has_offset = is_buffer && self.uses_with(Tags::ADDRESS).any(is_offset);
            let is_wide = self.uses_with(Tags::DATA).any(|it| it.registers.count > 2);
            self.traits.set(Traits::WIDE_DATA, is_wide);
            self.traits.set(Traits::SCALAR_OFFSET, has_offset);
            let is_split = is_buffer && self.modifier(Role::Offset) & 6 != 0;
            self.traits.set(Traits::SPLIT_OFFSET, is_split);
        }
    }
}
