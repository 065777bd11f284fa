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
