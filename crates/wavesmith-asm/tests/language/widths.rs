//! No value is cut to fit its place. For each data directive, fixup and descriptor field, a value
//! just past an end is refused, or it reads back whole.

use std::collections::HashMap;

use wavesmith_isa::Target;
use wavesmith_object::Object;
use wavesmith_object::descriptor::{self, Descriptor, Role, kernel_code};

use super::run;

/// The object, unless there is a fault of any kind.
fn clean(source: &str, flags: &[&str]) -> Option<Object<'static>> {
    let assembled = run(source.as_bytes(), flags);
    assembled
        .object
        .filter(|_| assembled.diagnostics.is_empty())
}

fn text(object: &Object) -> Vec<u8> {
    object.section_named(".text").unwrap().data.to_vec()
}

fn around(bits: u32) -> [i128; 10] {
    let (whole, half) = (1i128 << bits, 1i128 << bits >> 1);
    [
        0,
        1,
        half - 1,
        half,
        whole - 1,
        whole,
        whole + 1,
        -1,
        -half,
        -half - 1,
    ]
}

/// A source in which `#` is a value, and the bits that it has there.
const PLACES: &[(&str, u32)] = &[
    (".byte #", 8),
    (".short #", 16),
    (".long #", 32),
    (".dc.b #", 8),
    (".dc.w #", 16),
    (".dc.l #", 32),
    (".dcb.b 2, #", 8),
    (".dcb.w 2, #", 16),
    (".dcb.l 2, #", 32),
    (".fill 2, 1, #", 8),
    (".fill 2, 2, #", 16),
    (".fill 2, 3, #", 24),
    (".fill 2, 4, #", 32),
    (".fill 2, 8, #", 32),
    (".fill n, 2, #\nn = 2", 16),
    (".fill n, 8, #\nn = 2", 32),
    (".zero 2, #", 8),
    (".org 2, #", 8),
    (".long 0\n.balign 8, #", 8),
    (".long 0\n.balignw 8, #", 16),
    (".long 0\n.balignl 8, #", 32),
    (".long 0\n.p2alignl 3, #", 32),
    (".uleb128 #", 32),
    (".sleb128 #", 32),
    (".byte n\nn = #", 8),
    (".short n\nn = #", 16),
    (".long n\nn = #", 32),
    (".quad n\nn = #", 32),
    (".dcb.b 2, n\nn = #", 8),
    (".sleb128 n\nn = #", 32),
    (".byte b - a + #\n.p2align 2\na: .p2align 2\nb:", 8),
    ("s_mov_b32 s0, n\nn = #", 32),
    ("v_mov_b32 v0, n\nn = #", 32),
    ("s_branch #", 16),
    (".long u + #", 32),
    (".quad u + #", 32),
    ("s_mov_b32 s0, u@abs32@hi + #", 32),
    ("s_mov_b32 s0, u@rel32@lo + #", 32),
    (".long 0\n.reloc 0, R_AMDGPU_ABS32, u + #", 32),
    (".comm c, #", 32),
    ("a:\n.size a, #", 32),
    (".amdgpu_lds l, #\n.long l@abs32@lo", 16),
    (".section .a, \"aM\", @progbits, #", 32),
    (".file 1 \"a\"\n.loc 1 #\ns_nop 0", 32),
    (".file 1 \"a\"\n.loc 1 1 #\ns_nop 0", 16),
    (".file 1 \"a\"\n.loc 1 1 isa #\ns_nop 0", 8),
    (".file 1 \"a\"\n.loc 1 1 discriminator #\ns_nop 0", 32),
    (".cfi_startproc\n.cfi_escape #\n.cfi_endproc", 8),
    (".cfi_startproc\n.cfi_undefined #\n.cfi_endproc", 32),
    (".cfi_startproc\n.cfi_return_column #\n.cfi_endproc", 8),
    (".cfi_startproc\n.cfi_offset 1, #\n.cfi_endproc", 4),
    (".cfi_startproc\n.cfi_def_cfa_offset #\n.cfi_endproc", 32),
];

/// Two values give the same object only as the signed and unsigned readings of the same bits.
#[test]
fn no_directive_or_fixup_cuts_a_value() {
    for (place, bits) in PLACES {
        // Outside HSA, a relocation's addend is stored in the bytes that it fills.
        for flags in [&[][..], &["-triple=amdgcn-amd-amdpal"]] {
            let mut seen = HashMap::new();
            for value in around(*bits) {
                let source = place.replace('#', &value.to_string());
                let Some(mut object) = clean(&source, flags) else {
                    continue;
                };
                if source.contains("n = ") {
                    object.symbols.clear();
                }
                if let Some(other) = seen.insert(object.write(), value) {
                    let is_twin =
                        (-1 << (bits - 1)..0).contains(&value) && other == value + (1 << bits);
                    assert!(is_twin, "{place:?} {flags:?}: {value} is as {other}");
                }
            }
            assert!(seen.len() >= 2, "{place:?} does not assemble");
        }
    }
}

#[test]
fn wide_numbers_strings_and_floats_fit_or_are_refused() {
    for (directive, last, past) in [
        (".quad", "0xffffffffffffffff", "0x10000000000000000"),
        (
            ".octa",
            &*format!("{:#x}", u128::MAX),
            &*format!("0x1{:032}", 0),
        ),
        (".ascii", r#""\377""#, r#""\400""#),
        (".ascii", r#""\x0ff\\x100""#, r#""\x100""#),
        (".asciz", r#""\x41""#, r#""\x41BC""#),
        (".float", "3.4e38", "3.5e38"),
        (".float", "1e-45", "1e-46"),
        (".float", "0x0.0p1", "0x0.ep-200"),
        (".double", "1.7e308", "1.8e308"),
        (".double", "0.0e-999", "1e-324"),
    ] {
        assert!(
            clean(&format!("{directive} {last}"), &[]).is_some(),
            "{last}"
        );
        assert!(
            clean(&format!("{directive} {past}"), &[]).is_none(),
            "{past}"
        );
    }
}

#[test]
fn a_branch_reaches_its_target_or_is_refused() {
    for distance in [-131_072, -131_068, -6, -4, 5, 6, 8, 131_072, 131_076i32] {
        let source = match distance {
            ..0 => format!("a: .zero {}\ns_branch a", -distance),
            _ => format!("s_branch a\n.zero {}\na:", distance - 4),
        };
        let reached = clean(&source, &[]).map(|object| {
            let at = distance.min(0).unsigned_abs() as usize;
            let word = *text(&object)[at..].first_chunk().unwrap();
            i32::from(i16::from_le_bytes(word)) * 4 + 4
        });
        let fits = distance % 4 == 0 && (-131_068..=131_072).contains(&distance);
        assert_eq!(reached, fits.then_some(distance));
    }
}

#[test]
fn a_relocation_stays_within_its_place() {
    for (within, beyond) in [
        (".long u@abs32@lo", ".short u@abs32@lo"),
        (".quad u@abs64", ".long u@abs64"),
        ("s_mov_b32 s0, u@rel32@lo", "s_mov_b32 s0, u@rel64"),
        (".globl u\nu: s_branch u", "s_branch u@abs32@lo"),
        (
            ".quad 0\n.reloc 4, R_AMDGPU_ABS32, u",
            ".quad 0\n.reloc 5, R_AMDGPU_ABS32, u",
        ),
    ] {
        assert!(clean(within, &[]).is_some(), "{within}");
        assert!(clean(beyond, &[]).is_none(), "{beyond}");
    }
}

#[test]
fn debug_information_rounds_no_address() {
    for source in [
        ".file 1 \"a\"\n.loc 1 1\ns_nop 0\n.zero #\n.loc 1 2\ns_nop 0",
        ".cfi_startproc\n.zero #\n.cfi_undefined 1\n.cfi_endproc",
    ] {
        assert!(clean(&source.replace('#', "4"), &[]).is_some(), "{source}");
        assert!(clean(&source.replace('#', "5"), &[]).is_none(), "{source}");
    }
}

/// `line`, with its value written in place and as a symbol that is defined further down.
fn early_and_late(block: impl Fn(&str) -> String, value: i128) -> [String; 2] {
    [
        block(&value.to_string()),
        format!("{}\nn = {value}", block("n")),
    ]
}

#[test]
fn a_descriptor_field_reads_back_or_is_refused() {
    let mut walked = [false; descriptor::FIELDS.len()];
    for gpu in [
        "gfx700", "gfx803", "gfx90a", "gfx1030", "gfx1100", "gfx1250",
    ] {
        let (target, flag) = (Target::parse(gpu).unwrap(), format!("-mcpu={gpu}"));
        let fields = descriptor::FIELDS.iter().zip(&mut walked);
        for (field, walked) in fields.filter(|(field, _)| field.gpus.include(&target)) {
            let block = |value: &str| {
                let required = [
                    ("next_free_vgpr", 256),
                    ("next_free_sgpr", 8),
                    ("accum_offset", 4),
                ];
                let lines = required.iter().filter(|(name, _)| {
                    *name != field.name
                        && descriptor::Field::find(name.as_bytes(), &target, 0).is_some()
                });
                let lines: String = lines
                    .map(|(name, it)| format!(".amdhsa_{name} {it}\n"))
                    .collect();
                let name = field.name;
                format!(".amdhsa_kernel k\n{lines}.amdhsa_{name} {value}\n.end_amdhsa_kernel")
            };
            // Registers are counted in blocks of up to 16.
            let scales = match field.role {
                Role::Vgprs | Role::Sgprs | Role::AccumOffset => 2..=4,
                _ => 0..=0,
            };
            let values =
                scales.flat_map(|scale| around(u32::from(field.bits.width.max(1)) + scale));
            for value in values.chain([1 << 32, (1 << 32) + 1]) {
                for source in early_and_late(block, value) {
                    let Some(object) = clean(&source, &[&flag]) else {
                        continue;
                    };
                    let bytes = Descriptor(text(&object).try_into().unwrap());
                    let stored = i128::from(field.bits.get(&bytes.0));
                    let is_whole = match field.role {
                        Role::Vgprs => (0..=bytes.vgprs(&target).into()).contains(&value),
                        // From gfx10 every wave has all of them.
                        Role::Sgprs if target.processor().version[0] >= 10 => value >= 0,
                        Role::Sgprs => (0..=bytes.sgprs(&target).into()).contains(&value),
                        Role::AccumOffset => (stored + 1) * 4 == value,
                        Role::Vcc | Role::FlatScratch | Role::XnackMask => (0..=1).contains(&value),
                        _ => stored == value,
                    };
                    assert!(is_whole, "{gpu}: {source}");
                    *walked = true;
                }
            }
        }
    }
    assert_eq!(walked.iter().position(|it| !it), None);
}

#[test]
fn a_kernel_code_field_reads_back_or_is_refused() {
    for field in kernel_code::FIELDS.iter().filter(|it| it.bits.width < 64) {
        let block = |value: &str| {
            format!(
                ".amd_kernel_code_t\n{} = {value}\n.end_amd_kernel_code_t",
                field.name
            )
        };
        let mut count = 0;
        for value in around(field.bits.width.into()) {
            for source in early_and_late(block, value) {
                let Some(object) = clean(&source, &["-triple=amdgcn-amd-amdpal"]) else {
                    continue;
                };
                let stored = field.bits.get(&text(&object));
                // In a wide field, -1 means "none".
                let is_none = value == -1 && stored == field.bits.max() && field.bits.width >= 16;
                assert!(i128::from(stored) == value || is_none, "{source}");
                count += 1;
            }
        }
        assert!(count > 0, "{} takes no value", field.name);
    }
}
