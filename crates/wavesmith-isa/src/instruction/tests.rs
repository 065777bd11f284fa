use wavesmith_text::{Cursor, Literals};

use super::*;
use crate::{Counter, Guarded, Modes, Queue};

/// The statement as it is decoded from its own bytes.
fn decoded(gpu: &str, statement: &str) -> (Instruction, Target) {
    let (target, text) = (Target::parse(gpu).unwrap(), format!("{statement}\n"));
    let (mut cursor, mut parsed, mut inst) = (
        Cursor::new(text.as_bytes()),
        Inst::default(),
        Inst::default(),
    );
    let mnemonic = cursor.token_span();
    cursor.name();
    let result = parsed.parse(&target, mnemonic, &mut cursor, &mut Literals::default());
    result.unwrap();
    inst.decode(&target, parsed.bytes()).unwrap();
    (Instruction::new(&inst, &target), target)
}

fn named(instruction: &Instruction, tags: Tags) -> String {
    Vec::from_iter(
        instruction
            .uses_with(tags)
            .map(|it| it.registers.to_string()),
    )
    .join(" ")
}

#[test]
fn uses_name_what_is_read_and_written() {
    for (gpu, statement, reads, writes) in [
        (
            "gfx900",
            "v_addc_co_u32 v0, vcc, v1, v2, vcc",
            "v1 v2 VCC VCC EXEC",
            "v0 VCC",
        ),
        ("gfx1030", "v_cmpx_lt_u32 s3, v2", "s3 v2 EXEC", "EXEC"),
        ("gfx803", "ds_read_b64 v[2:3], v0", "v0 M0 EXEC", "v[2:3]"),
        (
            "gfx900",
            "buffer_atomic_cmpswap v[2:3], off, s[4:7], 0 glc",
            "v[2:3] s[4:7] EXEC",
            "v2",
        ),
        ("gfx900", "v_mov_b32 v0, src_vccz", "VCC EXEC", "v0"),
        (
            "gfx900",
            "s_setreg_b32 hwreg(HW_REG_MODE, 4, 2), s1",
            "s1",
            "hardware register 1",
        ),
        (
            "gfx1030",
            "image_load v0, [v4, v9], s[0:7] dmask:1 dim:2D",
            "v4 v9 s[0:7] EXEC",
            "v0",
        ),
        (
            "gfx1100",
            "v_dual_fmac_f32 v0, v1, v2 :: v_dual_mov_b32 v3, v6",
            "v0 v1 v2 v6 EXEC",
            "v0 v3",
        ),
    ] {
        let (instruction, _) = decoded(gpu, statement);
        assert_eq!(named(&instruction, Tags::READS), reads, "{statement}");
        assert_eq!(named(&instruction, Tags::WRITES), writes, "{statement}");
    }
}

#[test]
fn operands_have_roles_values_and_defaults() {
    let (add, _) = decoded("gfx942", "v_add_f32 v0, -|v1|, 1.0 clamp");
    let source = add.operand(Role::Src0).unwrap();
    assert_eq!(add.opcode, Opcode::v_add_f32);
    assert_eq!(source.registers(), Some(Registers::one(Registers::V0 + 1)));
    assert!(source.neg && source.abs);
    assert_eq!(add.constant(Role::Src1), Some(1f32.to_bits().into()));
    assert_eq!(
        (add.modifier(Role::Clamp), add.modifier(Role::Omod)),
        (1, 0)
    );

    let (packed, _) = decoded("gfx942", "v_pk_fma_f16 v0, v1, v2, v3");
    assert_eq!(packed.modifier(Role::OpSelHi), 0b111);
    assert!(packed.is(Traits::HIGH_SOURCE));
}

#[test]
fn high_bits_of_vgprs_go_to_their_operands() {
    // From the lowest pair of bits: 1 for the first source, 2 for the second, 3 for the third.
    for (statement, reads) in [
        ("v_fma_f32 v0, v1, v2, v3", "v257 v514 v771 EXEC"),
        ("v_fmamk_f32 v0, v1, 3.0, v3", "v257 v771 EXEC"),
        ("ds_store_2addr_b32 v1, v2, v3", "v257 v514 v771 EXEC"),
        (
            "v_wmma_scale_f32_32x16x128_f4 v[0:15], v[16:31], v[32:39], 0, v40, v41",
            "v[272:287] v[544:551] v40 v41 EXEC",
        ),
    ] {
        let instruction = decoded("gfx1250", statement).0.with_vgpr_msb(0b00_11_10_01);
        assert_eq!(named(&instruction, Tags::READS), reads, "{statement}");
    }
}

#[test]
fn waits_are_read_from_each_layout() {
    use Counter::*;
    for (gpu, statement, counts) in [
        (
            "gfx803",
            "s_waitcnt vmcnt(14) lgkmcnt(0)",
            &[(Load, 14), (Ds, 0)][..],
        ),
        ("gfx900", "s_waitcnt vmcnt(33)", &[(Load, 33)]),
        ("gfx1030", "s_waitcnt_vscnt null, 2", &[(Store, 2)]),
        (
            "gfx1100",
            "s_waitcnt expcnt(1) lgkmcnt(40)",
            &[(Export, 1), (Ds, 40)],
        ),
        (
            "gfx1201",
            "s_wait_storecnt_dscnt 0x302",
            &[(Ds, 2), (Store, 3)],
        ),
        (
            "gfx1201",
            "s_wait_alu depctr_va_vdst(3)",
            &[(Arithmetic, 3)],
        ),
        ("gfx1250", "s_branch 0", &[(Translation, 0)]),
    ] {
        let (instruction, target) = decoded(gpu, statement);
        assert_eq!(
            Vec::from_iter(instruction.waits.iter()),
            counts,
            "{statement}"
        );
        // What Wavesmith writes for these counts must wait for just them.
        let cures = instruction.waits.instructions(&target);
        let again = cures.iter().flat_map(|it| decoded(gpu, it).0.waits.iter());
        assert_eq!(Vec::from_iter(again), counts, "{cures:?}");
    }
}

#[test]
fn a_flat_load_raises_two_counters() {
    let (load, target) = decoded("gfx900", "flat_load_dword v0, v[2:3]");
    let events = load.events(&target, Modes::NONE);
    assert_eq!(
        Vec::from_iter(events.map(|it| (it.counter, it.queue, it.guarded))),
        [Counter::Load, Counter::Ds].map(|it| (it, Queue::Unordered, Guarded::Result))
    );
}
