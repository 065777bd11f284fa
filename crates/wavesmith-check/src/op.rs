//! A decoded instruction, cut down to what the analyses ask about.

use wavesmith_isa::{
    Access, ArgumentValue, Features, Half, Inst, Purpose, Reason, RegisterFile, Target, Traits,
    Undecodable,
};

use crate::counters::{Counter, Counts};
use crate::registers::{AGPRS, HWREGS, Registers, Use, VGPRS, tag};
use crate::seen::Context;

const M0_BEFORE_GFX11: u16 = 124;
/// The traits that decide which counters an instruction raises.
const COUNTED: Traits = Traits(
    Traits::VALU.0
        | Traits::LDS.0
        | Traits::VMEM.0
        | Traits::TENSOR.0
        | Traits::ASYNC.0
        | Traits::STORE.0,
);
/// The high byte of the first word, and a bit of the second.
const VOP3P_OF_GFX9: u8 = 0xd3;
const FIRST_OP_SEL_HI: u32 = 1 << 27;

/// What depends on operands, so that no trait can say it. `tables/hazards.txt` explains all but
/// the last three: a call that is not entered, an op of one that is, and a flat address that may
/// be in LDS.
pub mod fact {
    crate::registers::bits! {
        DPP PARTIAL HIGH_SOURCE WIDE_DATA RETURNS CLOBBERS_SOURCE GDS LONG_IMAGE SPLIT_OFFSET TWO_PASS
        LOWEST_PRIORITY DRAINS_ALL DRAINS_LGKM DRAINS_STORES DRAINS_EXPORTS
        SA_SDST VA_VDST VA_SDST VA_VCC VM_VSRC
        CONVENTIONAL IN_SUBROUTINE MAY_REACH_LDS
    }
}

/// The fields of `s_waitcnt_depctr`, each with the fact that it is zero.
const DEPENDENCIES: [(u16, u32); 5] = [
    (0x0001, fact::SA_SDST),
    (0xf000, fact::VA_VDST),
    (0x0e00, fact::VA_SDST),
    (0x0002, fact::VA_VCC),
    (0x001c, fact::VM_VSRC),
];

#[derive(Clone, Debug)]
pub struct Op {
    /// The first step that has it, in the latest routine that does.
    pub step: u32,
    pub size: u8,
    pub mnemonic: &'static str,
    pub traits: Traits,
    /// Bits of [`fact`].
    pub facts: u32,
    /// The low half of its first word: the operand of `s_nop` and its like.
    pub immediate: u16,
    /// Its literal, for a scalar instruction.
    pub second_word: u32,
    pub passes: u8,
    /// What it waits for before it runs.
    pub waits: Counts,
    /// That of all the registers that it uses.
    pub sketch: u64,
    /// Indices of the graph's `uses`.
    pub uses: std::ops::Range<u32>,
}

/// Other assemblers fill unused fields in other ways, and the hardware does not look at them.
#[inline]
pub fn decode(inst: &mut Inst, target: &Target, code: &[u8]) -> Result<(), Undecodable> {
    match inst.decode(target, code) {
        Err(why) if matches!(why.reason, Reason::UnusedBits(_)) => Ok(()),
        result => result,
    }
}

/// The value of an operand or a modifier that is a number.
pub fn constant(inst: &Inst, role: &str) -> Option<i64> {
    match inst.arguments().find(|it| it.role == role)?.value {
        ArgumentValue::Constant(value) => Some(value),
        _ => None,
    }
}

impl Op {
    /// Where the opcode is known, the instruction still counts as one of its kind.
    pub fn undecodable(step: u32, why: &Undecodable) -> Op {
        let traits = why.mnemonic.and_then(Traits::of).unwrap_or_default();
        let mut op = Op::blank(step);
        op.traits = Traits(traits.0 & COUNTED.0);
        op.note(fact::RETURNS, traits.has(Traits::LOAD));
        op
    }

    fn blank(step: u32) -> Op {
        Op {
            step,
            size: 0,
            sketch: 0,
            second_word: 0,
            mnemonic: "",
            traits: Traits::default(),
            facts: 0,
            immediate: 0,
            passes: 0,
            waits: Counts::NONE,
            uses: 0..0,
        }
    }

    pub fn new(
        inst: &Inst,
        step: u32,
        target: &Target,
        context: Context,
        uses: &mut Vec<Use>,
    ) -> Op {
        let (traits, bytes, first) = (inst.traits(), inst.bytes(), uses.len());
        let mut op = Op {
            mnemonic: inst.mnemonic(),
            traits,
            immediate: u16::from_le_bytes([bytes[0], bytes[1]]),
            second_word: bytes[4..]
                .first_chunk()
                .map_or(0, |it| u32::from_le_bytes(*it)),
            size: bytes.len() as u8,
            ..Op::blank(step)
        };
        op.note(fact::IN_SUBROUTINE, context.call != 0);
        let (banks, mut data_operands) = (context.banks, 0);
        inst.accesses(target, |access| {
            let mut used = op.use_of(&access);
            if banks != 0 && access.file == RegisterFile::Vector {
                data_operands += u8::from(access.purpose == Purpose::Data);
                used.registers.first +=
                    u16::from(banks >> (2 * op.bank_field(&access, data_operands)) & 3) << 8;
            }
            uses.push(used);
        });
        if op.is(Traits::VALU) {
            op.describe_vector(inst, target, &mut uses[first..]);
        } else if op.is(Traits::SALU) {
            op.describe_scalar(target, uses);
        } else {
            op.describe_memory(inst, target, &uses[first..]);
        }
        op.sketch = (uses[first..].iter()).fold(0, |all, it| all | it.registers.sketch());
        op.uses = first as u32..uses.len() as u32;
        op
    }

    #[inline]
    pub fn is(&self, traits: Traits) -> bool {
        self.traits.has(traits)
    }

    #[inline]
    pub fn has(&self, facts: u32) -> bool {
        self.facts & facts != 0
    }

    pub fn is_memory(&self) -> bool {
        self.is(Traits(Traits::SMEM.0 | Traits::VMEM.0 | Traits::LDS.0))
    }

    /// How many wait states it counts for.
    #[inline]
    pub fn states(&self) -> u8 {
        match self.is(Traits::CONTROL) && self.mnemonic == "s_nop" {
            true => (self.immediate & 15) as u8 + 1,
            false => 1,
        }
    }

    fn note(&mut self, fact: u32, holds: bool) {
        self.facts |= if holds { fact } else { 0 };
    }

    fn use_of(&self, access: &Access) -> Use {
        let (base, file) = match (access.file, access.first) {
            (RegisterFile::Vector, _) => (VGPRS, tag::VGPR),
            (RegisterFile::Accumulation, _) => (AGPRS, tag::AGPR),
            (_, 106 | 107) => (0, tag::VCC),
            (_, ..124) => (0, tag::SGPR),
            (_, 124 | 125) => (0, tag::M0),
            (_, 126 | 127) => (0, tag::EXEC),
            (_, 230 | 231) => (0, tag::SCRATCH_BASE),
            (_, 251 | 252) => (0, tag::ZERO_FLAG),
            (_, 254) => (0, tag::LDS_DIRECT),
            _ => (0, 0),
        };
        let is_sparse = self.is(Traits::SPARSE);
        let purpose = match access.purpose {
            Purpose::Result if access.reads => tag::RESULT | tag::ACCUMULATOR,
            Purpose::Result => tag::RESULT,
            Purpose::Source(0) => tag::SRC0,
            Purpose::Source(1) => tag::SRC1,
            Purpose::Source(2) if is_sparse => tag::SRC2,
            Purpose::Source(2) => tag::SRC2 | tag::ACCUMULATOR,
            Purpose::Mask => tag::MASK,
            Purpose::Data => tag::DATA,
            Purpose::Address => tag::ADDRESS,
            Purpose::Source(_) | Purpose::Other => 0,
        };
        let halves = match access.half {
            Some(Half::Low) => tag::LOW,
            Some(Half::High) => tag::HIGH,
            None => tag::LOW | tag::HIGH,
        };
        let flags = [
            (access.reads, tag::READS),
            (access.writes, tag::WRITES),
            (access.is_implicit, tag::IMPLICIT),
        ];
        let flags = flags
            .iter()
            .fold(0, |all, &(holds, tag)| all | if holds { tag } else { 0 });
        // These stand for registers that have names of their own.
        let (first, count) = match (file, access.first) {
            (tag::ZERO_FLAG, 251) => (Access::VCC, 2),
            (tag::ZERO_FLAG, _) => (Access::EXEC, 2),
            (tag::SCRATCH_BASE, code) => (102 + code - 230, access.count),
            (tag::LDS_DIRECT, _) => (M0_BEFORE_GFX11, 1),
            _ => (base + access.first, access.count),
        };
        Use {
            registers: Registers { first, count },
            tags: file | purpose | halves | flags,
        }
    }

    /// Which pair of bits of `s_set_vgpr_msb` extends an operand.
    fn bank_field(&self, access: &Access, data_operands: u8) -> u8 {
        match access.purpose {
            Purpose::Result => 3,
            Purpose::Data if self.is(Traits::BUFFER) => 3,
            Purpose::Data => data_operands,
            Purpose::Source(1) if self.mnemonic.contains("fmamk") => 2,
            Purpose::Source(number) => number,
            _ => 0,
        }
    }

    fn describe_vector(&mut self, inst: &Inst, target: &Target, uses: &mut [Use]) {
        if self.is(Traits(Traits::MFMA.0 | Traits::WMMA.0)) {
            self.passes = inst.passes();
            return self.note(fact::TWO_PASS, self.passes == 2);
        }
        if inst.size() == 4 {
            return;
        }
        let is_packed = self.is(Traits::PACKED) && inst.bytes()[3] == VOP3P_OF_GFX9;
        self.note(
            fact::HIGH_SOURCE,
            is_packed && self.second_word & FIRST_OP_SEL_HI != 0,
        );
        let (mut sources, mut whole_masks, mut zeroes) = (0, true, false);
        for argument in inst.arguments() {
            sources += u32::from(matches!(argument.role, "src0" | "src1" | "src2"));
            let ArgumentValue::Constant(value) = argument.value else {
                continue;
            };
            match argument.role {
                "dpp_ctrl" | "dpp8" => self.facts |= fact::DPP,
                "row_mask" | "bank_mask" => whole_masks &= value == 15,
                "bound_ctrl" => zeroes = value != 0,
                "dst_sel" => self.note(fact::PARTIAL, value != 6),
                "op_sel" if self.is(Traits::BYTE_RESULT) => {
                    self.note(fact::PARTIAL, value >> 2 != 0)
                }
                "op_sel" if !self.is(Traits::PACKED) => {
                    self.note(fact::PARTIAL, value >> sources != 0)
                }
                "wait_exp" => self.waits.set(Counter::Export, value as u8, target),
                _ => {}
            }
        }
        if self.has(fact::DPP) && !(whole_masks && zeroes) {
            let results = uses.iter_mut().filter(|it| it.has(tag::RESULT));
            results.for_each(|it| it.tags |= tag::KEEPS);
        }
    }

    fn describe_scalar(&mut self, target: &Target, uses: &mut Vec<Use>) {
        if target.has(Features::GFX1250) && self.ends_replay() {
            self.waits.set(Counter::Translation, 0, target);
        }
        let direction = match self.mnemonic {
            "s_getreg_b32" => tag::READS,
            "s_setreg_b32" | "s_setreg_imm32_b32" => tag::WRITES,
            "s_setprio" => return self.note(fact::LOWEST_PRIORITY, self.immediate & 3 == 0),
            _ if self.is(Traits::WAIT) => return self.describe_wait(target),
            _ => return,
        };
        let number = self.immediate & 63;
        let special = match number {
            1 => tag::MODE,
            3 => tag::TRAP_STATUS,
            2 | 4 | 17 | 18 => tag::WAVE_STATE,
            _ => 0,
        };
        uses.push(Use {
            registers: Registers::one(HWREGS + number),
            tags: tag::HWREG | special | direction,
        });
    }

    /// The hardware finishes translating addresses before it runs one of these.
    fn ends_replay(&self) -> bool {
        let kinds = [
            Traits::BARRIER,
            Traits::MESSAGE,
            Traits::JUMP,
            Traits::BRANCH,
            Traits::CALL,
            Traits::INDIRECT,
        ];
        kinds.into_iter().any(|it| self.is(it))
            || ["s_setreg", "s_getreg", "s_set_vgpr_msb"]
                .iter()
                .any(|it| self.mnemonic.starts_with(it))
    }

    fn describe_wait(&mut self, target: &Target) {
        if matches!(
            self.mnemonic,
            "s_waitcnt_depctr" | "s_wait_alu" | "s_wait_idle"
        ) {
            for (field, fact) in DEPENDENCIES {
                self.note(
                    fact,
                    self.immediate & field == 0 || self.mnemonic == "s_wait_idle",
                );
            }
        }
        self.waits = Counts::of_wait(self.mnemonic, self.immediate, target);
        let drains = |counter| self.waits.get(counter) == Some(0);
        let [loads, exports, lgkm, stores] =
            [Counter::Load, Counter::Export, Counter::Ds, Counter::Store].map(drains);
        self.note(fact::DRAINS_ALL, loads && exports && lgkm);
        self.note(fact::DRAINS_LGKM, lgkm && !target.has(Features::GFX12));
        self.note(fact::DRAINS_STORES, stores);
        self.note(fact::DRAINS_EXPORTS, exports);
    }

    fn describe_memory(&mut self, inst: &Inst, target: &Target, uses: &[Use]) {
        let written = uses.iter().find(|it| it.has(tag::WRITES));
        if let Some(written) = written {
            let is_clobbered =
                |it: &Use| it.has(tag::READS) && it.registers.overlaps(written.registers);
            self.note(fact::CLOBBERS_SOURCE, uses.iter().any(is_clobbered));
            self.facts |= fact::RETURNS;
        }
        if self.is(Traits::LDS) {
            self.note(
                fact::GDS,
                inst.size() == 8 && constant(inst, "gds").is_some_and(|it| it != 0),
            );
        } else if self.is(Traits::PARAM) {
            let is_zero = |role| constant(inst, role) == Some(0);
            self.note(
                fact::VA_VDST,
                is_zero("wait_vdst") || is_zero("wait_va_vdst"),
            );
            self.note(fact::VM_VSRC, is_zero("wait_vm_vsrc"));
            self.immediate = constant(inst, "wait_vdst")
                .or(constant(inst, "wait_va_vdst"))
                .unwrap_or(0) as u16;
            self.waits
                .set(Counter::Arithmetic, self.immediate as u8, target);
            if self.has(fact::VM_VSRC) {
                self.waits.set(Counter::Sources, 0, target);
            }
        } else if self.is(Traits::IMAGE) {
            self.note(fact::LONG_IMAGE, inst.size() >= 16);
        } else if self.is(Traits::VMEM) {
            let is_flat = self.is(Traits::FLAT) && !self.mnemonic.contains("prefetch");
            self.note(fact::MAY_REACH_LDS, is_flat && target.has(Features::GFX9));
            let is_buffer = self.is(Traits::BUFFER);
            let is_offset =
                |it: &Use| it.has(tag::ADDRESS) && !it.has(tag::VGPR) && it.registers.count == 1;
            let is_wide = uses
                .iter()
                .any(|it| it.has(tag::DATA) && it.registers.count > 2);
            self.note(
                fact::WIDE_DATA,
                is_wide && !(is_buffer && uses.iter().any(is_offset)),
            );
            self.note(fact::SPLIT_OFFSET, is_buffer && self.immediate & 6 != 0);
        }
    }
}
