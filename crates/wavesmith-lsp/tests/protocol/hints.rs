//! Hover and completion.

use serde_json::json;

use crate::{Editor, items, offsets, string};

fn hover(target: &str, source: &str) -> String {
    let found = Editor::on(target).open("a.s", source).ask("hover");
    found["contents"]["value"]
        .as_str()
        .unwrap_or_default()
        .into()
}

/// The lines of the first block of code.
fn first_block(source: &str) -> Vec<String> {
    let text = hover("gfx900", source);
    let lines = text.lines().skip(1).take_while(|it| *it != "```");
    lines
        .map(|it| Vec::from_iter(it.split_whitespace()).join(" "))
        .collect()
}

#[test]
fn an_instruction_shows_its_bytes_and_its_forms_on_the_target() {
    let source = "N = 3\ns_nop 0\nv_a$0dd_f32 v[N], 1.5, v2\ns_bad";
    assert_eq!(
        first_block(source),
        ["000004: 020604ff 3fc00000 v_add_f32_e32 v3, 0x3fc00000, v2"]
    );
    let (old, new) = (hover("gfx900", source), hover("gfx1100", source));
    assert!(
        old.contains("\nv_add_f32_sdwa ") && !old.contains("_e64_dpp"),
        "{old}"
    );
    assert!(
        new.contains("\nv_add_f32_e64_dpp ") && !new.contains("sdwa"),
        "{new}"
    );
    assert!(hover("gfx900", "v_add_f32$0 v1,").contains("\nv_add_f32_e64 "));
    assert_eq!(
        first_block("$0s_branch a\ns_nop 0\na:"),
        ["000000: bf820001 s_branch 1"]
    );
    assert!(hover("gfx900", "v_mov_b32 v0, v1 dst_s$0el:WORD_1").contains("`BYTE_0`"));
    assert_eq!(hover("gfx900", "s_nop 0 // s_n$0op"), "");
}

#[test]
fn an_instruction_and_its_words_say_what_they_mean() {
    for (source, saying) in [
        ("v_lshl$0rev_b32 v0, 2, v1", "d = b << (a & 31)"),
        ("ds_rea$0d2_b64 v[0:3], v4", "count 8 bytes each"),
        ("v_cvt_f32$0_fp8 v0, v1", "On gfx940 to gfx942: fp8 is"),
        ("v_mfma_f32_16x16x4$0_f32 a[0:3], v0, v1, 0", "D[4][i]"),
        ("s_waitcnt vm$0cnt(0)", "range: `0..63`"),
        (
            "s_getreg_b32 s0, hwreg(HW_REG$0_MODE)",
            "`fp_round`, bits 3:0",
        ),
        ("s_sendmsg sendmsg(MSG_INT$0ERRUPT)", "Interrupts the host"),
        ("v_mov_b32 v0, v1 dst_unused:UNUSED$0_PAD", "become 0"),
        (
            ".amdhsa_kernel k\n.amdhsa_accum$0_offset 4\n.end_amdhsa_kernel",
            "Where a0 lies",
        ),
    ] {
        let text = hover("gfx942", source);
        assert!(text.contains(saying), "{source}: {text}");
    }
}

#[test]
fn a_symbol_shows_its_value_at_that_line() {
    let cases: [(&str, &[&str]); 12] = [
        ("x = 1\nx = $0x + 15\nx = 0", &["x = 1"]),
        ("x = 1\n$0x = x + 15\nx = 0", &["x = 16 (0x10)"]),
        (".long $0x\nx = 2\nx = 3", &["x = 2"]),
        ("x = 1\n.if $0x\nx = 2\n.endif", &["x = 1"]),
        (
            "x = 1\nx = 2\n.if $0x\n.endif",
            &["x = 2 // at the end of the source"],
        ),
        (
            "x = 0\n.rept 3\ns_nop $0x\nx = x + 1\n.endr",
            &["x = 0", "x = 1", "x = 2"],
        ),
        (
            ".macro m\ns_nop $0x\n.endm\nx = 4\nm\nx = 5\nm",
            &["x = 4", "x = 5"],
        ),
        (
            ".macro m a\nx = \\a\ns_nop x\n.endm\nx = 4\nm $0x+1",
            &["x = 4"],
        ),
        ("s_nop 0\n.p2align 4\n$0a: s_bad", &["a = .text + 0x10"]),
        ("$0size = b - a\na: s_nop 0\nb:", &["size = 4"]),
        (
            "v_mov_b32 v6, 0\n.long .amdgcn.next_$0free_vgpr",
            &[".amdgcn.next_free_vgpr = 7"],
        ),
        (".macro def n\n\\n = 9\n.endm\ndef $0y", &["y = 9"]),
    ];
    for (source, expected) in cases {
        assert_eq!(first_block(source), expected, "{source}");
    }
}

#[test]
fn a_call_shows_the_macro_and_what_it_gives() {
    let source =
        "x = 1 // no\n// Waits.\n.macro pause n\n  s_nop \\n\n  .short \\n\n.endm\npa$0use 3";
    let expected = "// Waits.\n.macro pause n\n`a.s:3`\n\n\
        000000: bf800003           s_nop 3\n000004: 0003               .short 3";
    let mut editor = Editor::with(json!({"target": "gfx900"}), json!({}));
    let contents = editor.open("a.s", source).ask("hover")["contents"].take();
    assert_eq!(contents, json!({"kind": "plaintext", "value": expected}));
}

#[test]
fn completion_offers_what_fits_the_place_and_the_target() {
    let cases: [(&str, &str, &[&str], &[&str]); 15] = [
        (
            "gfx1030",
            "s_waitcnt $0",
            &["vmcnt", "lgkmcnt"],
            &["HW_REG_MODE"],
        ),
        (
            "gfx900",
            "a: v_$0",
            &["v_mac_f32"],
            &["v_dual_mov_b32", "s_nop", "a"],
        ),
        (
            "gfx1100",
            "$0",
            &["v_dual_mov_b32", ".rept"],
            &["v_mac_f32"],
        ),
        ("", "v_$0", &["v_dual_mov_b32", "v_mac_f32"], &[]),
        (
            "gfx1100",
            "v_dual_mov_b32 v0, v1 :: v_d$0",
            &["v_dual_add_f32"],
            &[],
        ),
        ("gfx900", ".macro mine\n.endm\n  mi$0", &["mine"], &[]),
        (
            "gfx900",
            "N = 1\nglobal_load_dword v0, v[0:1], off $0",
            &["glc", "offset:", "N"],
            &["dlc", "clamp", "s_nop"],
        ),
        (
            "gfx1030",
            "global_load_dword v0, v[0:1], off $0",
            &["dlc"],
            &["sc0"],
        ),
        (
            "gfx942",
            "global_load_dword v0, v[0:1], off $0",
            &["sc0"],
            &["glc"],
        ),
        (
            "gfx900",
            "v_mov_b32 v0, v1 dst_sel:$0",
            &["WORD_1"],
            &["clamp", "UNUSED_PAD"],
        ),
        ("gfx900", "s_branch .L$0\n.Lend:", &[".Lend"], &[".long"]),
        (
            "gfx900",
            ".macro def n\n\\n = 9\n.endm\ndef made\n.long $0",
            &["made"],
            &["n", "def"],
        ),
        (
            "gfx900",
            "N = 1\n.macro m one, two\ns_nop \\$0\n.endm",
            &["one", "two"],
            &["N"],
        ),
        (
            "gfx90a",
            ".amdhsa_kernel k\n.amdhsa_$0",
            &[".amdhsa_accum_offset"],
            &[".amdhsa_wavefront_size32", ".amdhsa_kernel"],
        ),
        ("gfx900", "N = 1 // $0", &[], &["N", "s_nop"]),
    ];
    for (target, source, offered, left_out) in cases {
        let found = Editor::on(target).open("a.s", source).ask("completion");
        let has = |label: &&str| items(&found).iter().any(|it| it["label"] == *label);
        assert!(
            offered.iter().all(has) && !left_out.iter().any(has),
            "{target} {source}"
        );
    }
}

#[test]
fn a_completion_replaces_the_whole_word_so_far() {
    let mut text = String::from("/* 😀 */ .p2a 8");
    let found = Editor::on("gfx900")
        .open("a.s", &text.replace("2a", "2a$0"))
        .ask("completion");
    let item = items(&found).iter().find(|it| it["label"] == ".p2align");
    let edit = &item.unwrap()["textEdit"];
    text.replace_range(offsets(&text, &edit["range"]), &string(&edit["newText"]));
    assert_eq!(text, "/* 😀 */ .p2align 8");
}
