//! The instructions that assemble on two GPUs, and mean something else on each.

use wavesmith_isa::{Counter, Features, Instruction, Opcode, Role, Target, Traits};

/// Some instructions whose meaning depends on the GPU.
pub struct Change {
    pub what: &'static str,
    /// How one of them behaves on a GPU; nothing for any other instruction.
    pub behaviour: fn(&Instruction, &Target) -> Option<&'static str>,
    pub help: &'static str,
}

fn either(applies: bool, holds: bool, texts: [&'static str; 2]) -> Option<&'static str> {
    applies.then_some(texts[usize::from(!holds)])
}

pub const CHANGES: [Change; 12] = [
    Change {
        what: "8-bit floats are",
        behaviour: |it, gpu| {
            let formats = [
                "FNUZ, with exponent biases of 8 and 16",
                "OCP, with exponent biases of 7 and 15",
            ];
            either(
                it.is(Traits::FLOAT8) && gpu.has(Features::FP8),
                gpu.hardware().has_fnuz_floats,
                formats,
            )
        },
        help: "the same bits stand for twice as much in OCP, and NaNs differ: convert the data, and mend scales and limits",
    },
    Change {
        what: "a 16-bit result",
        behaviour: |it, gpu| {
            let keeps = gpu.hardware().has_kept_halves
                || it.is(Traits::KEEPS_HALF) && gpu.has(Features::GFX9);
            let effects = [
                "keeps the other half of its register",
                "clears the other half of its register",
            ];
            either(it.is(Traits::HALF_RESULT), keeps, effects)
        },
        help: "look at what reads the whole register afterwards",
    },
    Change {
        what: "a buffer resource has",
        behaviour: |it, gpu| {
            it.is(Traits::BUFFER).then_some(match gpu.hardware() {
                _ if it.is(Traits::CACHE) => return None,
                it if it.has_wide_resources => "57 bits of address and 45 of size",
                it if it.has_unified_formats => {
                    "one format and a choice of range check in its fourth word"
                }
                _ => "a data format and a number format in its fourth word",
            })
        },
        help: "build the resource as the new GPU lays it out",
    },
    Change {
        what: "`vmcnt`",
        behaviour: |it, gpu| {
            let waits = it.opcode == Opcode::s_waitcnt
                && it.waits.get(Counter::Load).is_some()
                && !gpu.has(Features::GFX12);
            either(
                waits,
                Counter::Store.is_on(gpu),
                ["counts only loads", "counts loads and stores"],
            )
        },
        help: "`wavesmith check` on the moved source finds the waits that are then too weak",
    },
    Change {
        what: "`s_waitcnt`",
        behaviour: |it, gpu| {
            let effects = ["waits for everything", "waits as its operand says"];
            either(
                it.opcode == Opcode::s_waitcnt,
                gpu.has(Features::GFX12),
                effects,
            )
        },
        help: "from gfx12, wait with `s_wait_loadcnt`, `s_wait_dscnt` and their kin",
    },
    Change {
        what: "a matrix product of 16-bit floats",
        behaviour: |it, gpu| {
            let effects = ["makes denormals zero", "keeps denormals"];
            either(
                it.is(Traits::HALF_INPUTS),
                gpu.hardware().has_flushing_products,
                effects,
            )
        },
        help: "results differ only where the data has very small values",
    },
    Change {
        what: "a minimum or a maximum",
        behaviour: |it, gpu| {
            let effects = [
                "gives a signalling NaN in IEEE mode",
                "always prefers a number to a NaN",
            ];
            either(
                it.is(Traits::PICKS_NUMBER),
                gpu.hardware().has_ieee_mode,
                effects,
            )
        },
        help: "results differ only where the data has signalling NaNs",
    },
    Change {
        what: "the angle of a sine or a cosine",
        behaviour: |it, gpu| {
            let is_turn = matches!(it.opcode, Opcode::v_sin_f32 | Opcode::v_cos_f32);
            let ranges = ["may have any size", "must be within 256 turns of zero"];
            either(is_turn, gpu.has(Features::GFX9), ranges)
        },
        help: "before gfx9, take `v_fract_f32` of the angle first",
    },
    Change {
        what: "a global access's offset from a scalar base",
        behaviour: |it, gpu| {
            let has = |role| it.operand(role).is_some_and(|it| it.registers().is_some());
            let has_both = has(Role::Saddr) && has(Role::Addr) && !it.is(Traits::SCRATCH);
            either(
                has_both,
                gpu.hardware().has_signed_offsets,
                ["is signed", "is unsigned"],
            )
        },
        help: "it matters for offsets of 2 GiB and more",
    },
    Change {
        what: "the constant offset of a scalar load",
        behaviour: |it, gpu| {
            let has_offset = it.is(Traits::SMEM)
                && it
                    .operands
                    .iter()
                    .any(|it| it.constant().is_some_and(|it| it != 0));
            either(
                has_offset,
                gpu.hardware().has_word_offsets,
                ["counts words", "counts bytes"],
            )
        },
        help: "scale each offset by 4",
    },
    Change {
        what: "an LDS instruction",
        behaviour: |it, gpu| {
            let is_access = it.is(Traits::LDS)
                && !it.is(Traits::CROSSBAR | Traits::READS_M0)
                && it.modifier(Role::Gds) == 0;
            either(
                is_access,
                gpu.hardware().has_lds_size_in_m0,
                ["takes the size of LDS from M0", "ignores M0"],
            )
        },
        help: "where M0 counts, set it to -1 first",
    },
    Change {
        what: "a permutation through LDS",
        behaviour: |it, gpu| {
            let permutes = matches!(it.opcode, Opcode::ds_permute_b32 | Opcode::ds_bpermute_b32)
                && gpu.lanes() == 64;
            let is_split = gpu.has(Features::GFX10) && !gpu.has(Features::GFX12);
            either(
                permutes,
                is_split,
                ["stays within each half of the wave", "reaches all 64 lanes"],
            )
        },
        help: "look at the lanes that it names",
    },
];
