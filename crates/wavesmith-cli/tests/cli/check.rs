//! `check`, and `--check` in the commands that assemble.

use serde_json::{Value, json};

use crate::{Sandbox, sources_in};

const FAULTY: &str = "\
.amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"
.macro fetch to
    global_load_dword \\to, v0, s[0:1]
.endm
    fetch v1
    v_add_f32 v2, v1, v1 // twice
    s_endpgm
";

fn faulty() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", FAULTY);
    sandbox
}

fn findings(sandbox: &Sandbox, line: &str) -> String {
    let run = sandbox.run(line);
    assert_eq!((run.status, &*run.stderr), (Some(1), ""));
    String::from_utf8(run.stdout).unwrap()
}

#[test]
fn the_examples_are_clean() {
    for example in sources_in("../../examples") {
        let line = format!(
            "wavesmith check {0} && wavesmith as --check {0} -o k.co && wavesmith check k.co",
            example.display()
        );
        assert_eq!(Sandbox::new().run(&line).prints(), "");
    }
}

#[test]
fn a_finding_shows_both_instructions_through_macros() {
    let report = findings(&faulty(), "wavesmith check k.s");
    let places = Vec::from_iter(
        report
            .lines()
            .filter(|it| it.starts_with("k.s:"))
            .map(|it| &it[..7]),
    );
    assert_eq!(places, ["k.s:6:5", "k.s:3:5", "k.s:5:5"], "{report}");
    assert!(report.contains("[missing-wait]") && report.contains("`s_waitcnt vmcnt(0)`"));
}

#[test]
fn json_has_lines_for_source_and_addresses_for_objects() {
    let sandbox = faulty();
    let fields = |line| {
        let found: Value = serde_json::from_str(&findings(&sandbox, line)).unwrap();
        json!([
            found["name"],
            found["cure"],
            found["line"],
            found["address"],
            found["cause"]["address"],
            found["target"]
        ])
    };
    let cure = ["s_waitcnt vmcnt(0)"];
    assert_eq!(
        fields("wavesmith check k.s --format json"),
        json!(["missing-wait", cure, 6, null, null, null])
    );
    assert_eq!(
        fields("wavesmith as -c k.s && wavesmith check k.o --format json"),
        json!(["missing-wait", cure, null, 8, 0, "gfx942"])
    );
}

#[test]
fn fix_writes_source_that_is_clean() {
    let sandbox = faulty();
    let fixed = sandbox.run("wavesmith check - --fix -o - < k.s").prints();
    assert_eq!(
        fixed,
        FAULTY.replace("v_add", "s_waitcnt vmcnt(0)\n    v_add")
    );
    assert_eq!(
        sandbox
            .run("wavesmith check k.s --fix -o f.s && wavesmith check --slack f.s")
            .prints(),
        ""
    );
    sandbox.run("wavesmith check k.s --fix").ends(2, "--output");
    sandbox
        .run("wavesmith as k.s && wavesmith check k.co --fix -o g.s")
        .ends(2, "needs source");
}

#[test]
fn assembling_checks_only_when_asked() {
    let sandbox = faulty();
    let mc = "llvm-mc -triple amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=obj k.s -o k.o";
    let clang = "--target=amdgcn-amd-amdhsa -mcpu=gfx942 -c k.s -o k.o";
    let [clang, amdclang] = ["wavesmith clang", "amdclang++"].map(|it| format!("{it} {clang}"));
    for command in ["wavesmith as k.s -c", mc, &clang, &amdclang] {
        sandbox
            .run(&format!("rm -f k.o; {command} --check"))
            .ends(1, "[missing-wait]");
        assert!(!sandbox.path("k.o").exists());
        sandbox.run(command).succeeds();
    }
    sandbox
        .run("wavesmith as k.s --check --allow missing-wait")
        .succeeds();
    for command in [mc, &clang] {
        sandbox
            .run(&format!("{command} --check --allow=missing-wait"))
            .succeeds();
    }
}

#[test]
fn clang_checks_each_source_that_it_links() {
    let sandbox = faulty();
    sandbox.write("clean.s", "s_endpgm\n");
    let clang = "wavesmith clang --target=amdgcn-amd-amdhsa -mcpu=gfx942 clean.s";
    for flag in ["--check", "-Wa,--check", "-Xassembler --check"] {
        sandbox
            .run(&format!("{clang} k.s {flag} -o both.co"))
            .ends(1, "k.s:6:5: error:");
        assert!(!sandbox.path("both.co").exists());
        sandbox.run(&format!("{clang} {flag} -o one.co")).succeeds();
    }
}

#[test]
fn a_long_report_is_grouped_and_cut_worst_first() {
    let sandbox = Sandbox::new();
    let hazard = "v_mov_b32 v1, 0\nv_mov_b32_dpp v2, v1 row_shr:1\n";
    let repeated = format!(".rept 50\n{hazard}.endr\n");
    let wait = "ds_read_b32 v5, v0\ns_nop 0\nv_mov_b32 v6, v5\n";
    sandbox.write("k.s", [&repeated, &hazard.repeat(100), wait].concat());
    let report = findings(&sandbox, "wavesmith check k.s --target gfx900");
    assert!(report.lines().count() <= 200, "{report}");
    assert!(report.lines().next().unwrap().ends_with("[missing-wait]"));
    for part in [
        "2 instructions back",
        "49 more have the same cause",
        "151 errors: 1 missing-wait, 150 dpp",
        "--all",
    ] {
        assert!(report.contains(part), "{part}: {report}");
    }
    for whole in ["--all", "--format json"] {
        let report = findings(
            &sandbox,
            &format!("wavesmith check k.s --target gfx900 {whole}"),
        );
        assert_eq!(report.matches("DPP needs v1").count(), 150);
    }
}

#[test]
fn what_only_llvm_guards_needs_strict() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.s",
        "v_add_co_u32 v1, vcc, v1, v2\nv_addc_co_u32 v3, vcc, v3, v4, vcc\n",
    );
    let check = "wavesmith check k.s --target gfx942";
    assert!(sandbox.run(check).prints().starts_with("left out: 1 place"));
    assert_eq!(
        sandbox.run(&format!("{check} --allow llvm-only")).prints(),
        ""
    );
    assert!(findings(&sandbox, &format!("{check} --strict")).contains("[mask-forwarding]"));
    assert!(
        sandbox
            .run(&format!("{check} --strict --fix -o -"))
            .prints()
            .contains("s_nop 1")
    );
    (sandbox.run("wavesmith as k.s --target gfx942 --check --strict")).ends(1, "[mask-forwarding]");
}

#[test]
fn since_takes_a_code_object_or_source() {
    let sandbox = faulty();
    sandbox.write(
        "new.s",
        FAULTY.replace("    fetch v1", "fetch v7\nv_mov_b32 v8, v7\nfetch v1"),
    );
    sandbox.run("wavesmith as k.s").succeeds();
    for old in ["k.s", "k.co"] {
        let report = findings(&sandbox, &format!("wavesmith check new.s --since {old}"));
        assert!(
            report.contains("v7 is read") && report.ends_with("1 error: 1 missing-wait\n"),
            "{report}"
        );
        let fixed = sandbox.run(&format!("wavesmith check new.s --since {old} --fix -o -"));
        assert_eq!(fixed.prints().matches("s_waitcnt").count(), 1);
    }
    sandbox
        .run("wavesmith check new.s --since gone.s")
        .ends(1, "gone.s");
}

#[test]
fn fix_copies_in_an_included_file_that_needs_a_cure() {
    let sandbox = Sandbox::new();
    let macros = ".macro copy\n  ds_read_b32 v1, v0\n  v_mov_b32 v2, v1\n.endm\n";
    sandbox.write("inner.inc", macros);
    sandbox.write("outer.inc", ".include \"inner.inc\"");
    sandbox.write("k.s", ".include \"outer.inc\"\ncopy\ncopy\n");
    let fixed = sandbox
        .run("wavesmith check k.s --target gfx900 --fix -o -")
        .prints();
    assert!(
        fixed.contains(&macros.replace("v_mov", "s_waitcnt lgkmcnt(0)\n  v_mov")),
        "{fixed}"
    );
    assert_eq!(
        std::fs::read_to_string(sandbox.path("inner.inc")).unwrap(),
        macros
    );
}

#[test]
fn an_instruction_that_is_written_as_a_number_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.s",
        ".long 0xd86c0000, 0x01000000\n.long 0x7e040301\n.long 0xffffffff\n",
    );
    let report = findings(&sandbox, "wavesmith check k.s --target gfx900");
    assert!(
        report.contains("`v_mov_b32_e32 v2, v1`") && report.contains("`ds_read_b32 v1, v0`"),
        "{report}"
    );
    let report = findings(
        &sandbox,
        "wavesmith as k.s --target gfx900 && wavesmith check k.co",
    );
    assert!(report.contains("  .long 0xffffffff"), "{report}");
}

#[test]
fn assembling_warns_of_a_kernel_that_cannot_be_loaded() {
    let sandbox = Sandbox::new();
    let example = include_str!("../../../../examples/vector_add.s");
    sandbox.write("k.s", example.replace(".globl", ".local"));
    sandbox.run("wavesmith as k.s").ends(0, "[unloadable]");
    assert!(sandbox.path("k.co").exists());
    assert_eq!(
        sandbox.run("wavesmith as k.s --allow unloadable").stderr,
        ""
    );
}
