//! Tests that no value is cut to fit its field: in every slot of every layout, two values that both assemble
//! without a trap give different bytes.

use crate::catalog::Mnemonic;
use crate::constant::Element;
use crate::example::Example;
use crate::operand::kind;
use crate::tables::{Codec, Form, Role, Slot, Syntax};
use crate::{Features, Inst, Processor, Target, TargetOption};
use std::collections::{HashMap, HashSet};
use wavesmith_text::{Cursor, Literals};

fn bytes(statement: &str, target: &Target) -> Option<Vec<u8>> {
    let mut cursor = Cursor::new(statement.as_bytes());
    let (mnemonic, mut literals, mut inst) =
        (cursor.token_span(), Literals::default(), Inst::default());
    cursor.name();
    inst.parse(target, mnemonic, &mut cursor, &mut literals)
        .ok()?;
    literals.reported.is_empty().then(|| inst.bytes().into())
}

/// The pairs of statements that give the same bytes, and how many assemble.
fn collisions(statements: Vec<String>, target: &Target) -> (Vec<String>, usize) {
    let (mut seen, mut pairs) = (HashMap::new(), Vec::new());
    for statement in &statements {
        let other = bytes(statement, target).and_then(|bytes| seen.insert(bytes, statement));
        let other = other.filter(|&other| other != statement);
        pairs.extend(other.map(|other| format!("{target}: `{other}` is `{statement}`")));
    }
    (pairs, seen.len())
}

/// The ends of a field of `bits`, the values just past them, and what those would be cut to.
fn edges(bits: u32, is_signless: bool) -> Vec<i64> {
    let (whole, half) = (1i64 << bits, 1i64 << bits >> 1);
    let mut values = vec![0, 1, half - 1, half, whole - 1, whole, whole + 1, -half - 1];
    values.extend([1 << 32, (1 << 32) + 1, -1 << 32]);
    // Such a field takes its bits as a signed number or as an unsigned one.
    if !is_signless {
        values.extend([-1, -half]);
    }
    values
}

/// What to write in a slot. No two of these mean the same.
fn texts(slot: &Slot) -> Vec<String> {
    let (info, bits) = (slot.tag.info(), slot.field.mask.count_ones());
    if matches!(slot.codec, Codec::Source | Codec::Literal) {
        return source_texts(slot);
    }
    let is_signless =
        slot.codec == Codec::Branch || slot.min < 0 && slot.max >> (bits.max(1) - 1) > 0;
    let numbers = edges(bits, is_signless).into_iter();
    match info.syntax {
        Syntax::Flag => vec![String::new(), info.name.into()],
        Syntax::Plain | Syntax::Operand => numbers.map(|it| it.to_string()).collect(),
        Syntax::Number | Syntax::Choice => {
            numbers.map(|it| format!("{}:{it}", info.name)).collect()
        }
        // Compilers write a 1 for each source in `op_sel_hi`, even one that is not there.
        Syntax::Bits if slot.tag != Role::OpSelHi => {
            ["0", "1", "2", "0,1", "0,0,1", "0,0,0,1", "0,0,0,0,1"]
                .map(|entries| format!("{}:[{entries}]", info.name))
                .into()
        }
        _ => Vec::new(),
    }
}

fn source_texts(slot: &Slot) -> Vec<String> {
    let files: [(u64, &str, &[u16]); 4] = [
        (
            kind::VGPR | kind::HALF,
            "v",
            &[0, 1, 64, 128, 129, 256, 257],
        ),
        (kind::AGPR, "a", &[0, 1, 64, 128, 256]),
        (
            kind::NUMBERED,
            "s",
            &[0, 1, 2, 4, 32, 64, 104, 108, 112, 128],
        ),
        (kind::NUMBERED, "ttmp", &[0, 4, 12, 16]),
    ];
    let half = if slot.accepts_any(kind::HALF) {
        ".l"
    } else {
        ""
    };
    let mut texts = Vec::new();
    for (_, file, firsts) in files.iter().filter(|(kinds, ..)| slot.accepts_any(*kinds)) {
        let half = if *file == "v" { half } else { "" };
        let last = |first| first + u16::from(slot.dwords.max(1)) - 1;
        texts.extend(
            firsts
                .iter()
                .map(|&first| format!("{file}[{first}:{}]{half}", last(first))),
        );
    }
    if slot.accepts_any(kind::SCALAR) {
        let named = [
            "vcc",
            "vcc_lo",
            "exec",
            "exec_lo",
            "m0",
            "null",
            "scc",
            "src_shared_base",
        ];
        texts.extend(named.map(String::from));
    }
    if slot.accepts_any(kind::SMALL) {
        let bits = slot.element.bits().min(32);
        // For a double, a 32-bit integer is the high half.
        let is_other_spelling =
            |it: &i64| slot.element == Element::F64 && *it != 0 && *it as u32 == 0;
        let values = edges(bits, true)
            .into_iter()
            .filter(|it| !is_other_spelling(it));
        texts.extend(values.map(|it| it.to_string()));
        texts.extend(["64", "65", "-16", "-17"].map(String::from));
    }
    texts
}

fn targets() -> Vec<Target> {
    let gpus = Processor::all().iter().filter(|gpu| gpu.machine != 0);
    let mut gpus: Vec<_> = gpus.collect();
    gpus.dedup_by(|gpu, other| gpu.is_like(other));
    let both = |gpu| {
        let mut other = Target::new(gpu);
        _ = other.set(TargetOption::Wave64, !other.has(Features::GFX1250));
        _ = other.set(TargetOption::True16, !other.has(Features::TRUE16));
        [Target::new(gpu), other]
    };
    gpus.into_iter().flat_map(both).collect()
}

#[test]
fn no_slot_cuts_a_value() {
    let (mut walked, mut faults, mut assembled) = (HashSet::new(), Vec::new(), 0);
    for target in &targets() {
        let named = |it: Mnemonic| Form::all_of(it.0, target).map(move |form| (it, form));
        let forms = Mnemonic::all().flat_map(named);
        for (mnemonic, form) in forms.filter(|(_, form)| form.is_on(target)) {
            let slots = form.layout().slots().enumerate();
            let mut fresh = slots.filter(|(_, slot)| walked.insert(std::ptr::from_ref(*slot)));
            let Some(first) = fresh.next() else { continue };
            let example = Example {
                mnemonic,
                form,
                target,
                accumulates: false,
            };
            // `.h` would set a bit of `op_sel` by itself.
            let parts = example.plain().unwrap().into_iter();
            let parts = Vec::from_iter(parts.map(|part| part.replace(".h", ".l")));
            for (index, slot) in [first].into_iter().chain(fresh) {
                let statements = texts(slot).into_iter().map(|text| {
                    let mut parts = parts.clone();
                    parts[index] = text;
                    example.text(&parts)
                });
                let (pairs, count) = collisions(statements.collect(), target);
                assembled += count;
                faults.extend(pairs);
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(
        assembled > 5 * walked.len(),
        "{assembled} values in {} slots",
        walked.len()
    );
}

/// Each number within an operand that has a syntax of its own.
const PARTS: &[&str] = &[
    "s_waitcnt vmcnt(#)",
    "s_waitcnt expcnt(#)",
    "s_waitcnt lgkmcnt(#)",
    "s_waitcnt_depctr depctr_va_vdst(#)",
    "s_waitcnt_depctr depctr_va_sdst(#)",
    "s_waitcnt_depctr depctr_va_ssrc(#)",
    "s_waitcnt_depctr depctr_va_vcc(#)",
    "s_waitcnt_depctr depctr_sa_sdst(#)",
    "s_waitcnt_depctr depctr_vm_vsrc(#)",
    "s_waitcnt_depctr depctr_hold_cnt(#)",
    "s_getreg_b32 s0, hwreg(#)",
    "s_getreg_b32 s0, hwreg(1, #, 1)",
    "s_getreg_b32 s0, hwreg(1, 0, #)",
    "s_getreg_b32 s0, {id: 1, size: #}",
    "s_sendmsg sendmsg(#)",
    "s_sendmsg sendmsg(2, #)",
    "s_sendmsg sendmsg(2, 2, #)",
    "v_mov_b32 v0, v1 quad_perm:[#,0,0,0]",
    "v_mov_b32 v0, v1 quad_perm:[0,0,0,#]",
    "v_mov_b32 v0, v1 dpp8:[#,0,0,0,0,0,0,0]",
    "v_mov_b32 v0, v1 dpp8:[0,0,0,0,0,0,0,#]",
    "v_mov_b32 v0, v1 row_shl:#",
    "v_mov_b32 v0, v1 row_shr:#",
    "v_mov_b32 v0, v1 row_ror:#",
    "v_mov_b32 v0, v1 row_bcast:#",
    "v_mov_b32 v0, v1 row_share:#",
    "v_mov_b32 v0, v1 row_xmask:#",
    "v_mov_b32 v0, v1 row_newbcast:#",
    "v_mov_b32_e64 v0, v#",
    "v_add_f32 v0, v1, v2 mul:#",
    "v_add_f32 v0, v1, v2 div:#",
    "v_interp_p1_f32 v0, v1, attr#.x",
    "lds_param_load v0, attr#.x",
    "exp mrt# v0, v0, v0, v0",
    "exp pos# v0, v0, v0, v0",
    "exp param# v0, v0, v0, v0",
    "ds_swizzle_b32 v0, v1 offset:swizzle(QUAD_PERM, 0, 0, 0, #)",
    "ds_swizzle_b32 v0, v1 offset:swizzle(BROADCAST, #, 0)",
    "ds_swizzle_b32 v0, v1 offset:swizzle(BROADCAST, 8, #)",
    "ds_swizzle_b32 v0, v1 offset:swizzle(SWAP, #)",
    "ds_swizzle_b32 v0, v1 offset:swizzle(REVERSE, #)",
    "ds_swizzle_b32 v0, v1 offset:swizzle(FFT, #)",
    "ds_swizzle_b32 v0, v1 offset:swizzle(ROTATE, #, 1)",
    "ds_swizzle_b32 v0, v1 offset:swizzle(ROTATE, 0, #)",
    "tbuffer_load_format_x v0, off, s[0:3], s4 format:#",
    "tbuffer_load_format_x v0, off, s[0:3], dfmt:#, s4",
    "tbuffer_load_format_x v0, off, s[0:3], nfmt:#, s4",
    "global_load_b32 v0, v[0:1], off scope:#",
];

#[test]
fn no_part_of_an_operand_cuts_a_value() {
    let gpus = [
        "gfx700", "gfx803", "gfx942", "gfx1030", "gfx1100", "gfx1201",
    ];
    let powers = (0..=9).chain([16, 32]).map(|bits| 1i64 << bits);
    let values = powers.flat_map(|power| [power - 1, power, power + 1, -power]);
    let mut faults = Vec::new();
    for part in PARTS {
        let mut most = 0;
        for target in gpus.map(|gpu| Target::parse(gpu).unwrap()) {
            let statements = values.clone().map(|it| part.replace('#', &it.to_string()));
            let (pairs, count) = collisions(statements.collect(), &target);
            most = most.max(count);
            faults.extend(pairs);
        }
        assert!(most >= 2, "`{part}` does not assemble");
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
