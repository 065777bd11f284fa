//! `wavesmith run`: its arrays, comparisons and reports.

use serde_json::{Value, json};

use crate::Sandbox;

const ADD: &str =
    "--groups 1 --group-size 256 --arg random:f32:2x3 random:f32:6 zeros:f32:2x3 u32:6";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let files = r#"cp "$EXAMPLES/vector_add.s" add.s; sed s/v_add_f32/v_sub_f32/ add.s > sub.s
        grep -v s_barrier "$EXAMPLES/reverse.s" > race.s; wavesmith as race.s -o race.co"#;
    sandbox.run(files).succeeds();
    sandbox
}

/// The report of a run that must fail.
fn report(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox
        .run(&format!("wavesmith run {arguments}; test $? = 1"))
        .prints()
}

/// A file as `numpy.save` writes it.
fn npy(header: &str, values: &[f64]) -> Vec<u8> {
    let values = Vec::from_iter(values.iter().flat_map(|it| it.to_le_bytes()));
    [
        b"\x93NUMPY\x01\0\x76\0",
        format!("{header:117}\n").as_bytes(),
        &values,
    ]
    .concat()
}

#[test]
fn buffers_are_written_and_compared() {
    let sandbox = sandbox();
    sandbox
        .run(&format!("wavesmith run add.s {ADD} --out-dir out"))
        .succeeds();
    let values = |name| {
        let file = sandbox.read(name);
        Vec::from_iter(
            file[128..]
                .as_chunks()
                .0
                .iter()
                .map(|it| f64::from(f32::from_le_bytes(*it))),
        )
    };
    let (a, b) = (values("out/0.npy"), values("out/1.npy"));
    assert!(a != b && a.iter().all(|it| it.abs() <= 1.0));
    let mut sums = [0, 3, 1, 4, 2, 5].map(|at| a[at] + b[at]);
    let header = "{'descr': '<f8', 'fortran_order': True, 'shape': (2, 3), }";
    sandbox.write("c.npy", npy(header, &sums));
    let expect = format!("add.s {ADD} --expect 2=c.npy --rtol 1e-6");
    assert!(
        sandbox
            .run(&format!("wavesmith run {expect}"))
            .prints()
            .contains("argument 2 agrees")
    );

    (sums[2], sums[5]) = (sums[2] + 0.5, f64::NAN);
    sandbox.write("c.npy", npy(header, &sums));
    let found: Value =
        serde_json::from_str(&report(&sandbox, &format!("{expect} --format json"))).unwrap();
    assert_eq!(
        (&found["name"], &found["differing"], &found["elements"]),
        (&json!("mismatch"), &json!(2), &json!(6))
    );
    assert_eq!(
        (&found["first"]["index"], &found["worst"]["index"]),
        (&json!([0, 1]), &json!([1, 2]))
    );

    let text = report(&sandbox, &format!("add.s {ADD} --against sub.s"));
    assert!(
        text.contains("argument 1 agrees")
            && text.contains("argument 2 differs from `sub.s` in 6 of 6"),
        "{text}"
    );
}

#[test]
fn a_race_names_both_accesses() {
    let (sandbox, launch) = (
        sandbox(),
        "--groups 2 --group-size 256 --arg random:u32:512",
    );
    let text = report(&sandbox, &format!("race.s {launch}"));
    assert!(
        ["lds-race", "ds_write_b32", "ds_read_b32", "race.s:"]
            .iter()
            .all(|it| text.contains(it)),
        "{text}"
    );
    let lines = report(
        &sandbox,
        &format!("race.co {launch} --only-group 1 --format json"),
    );
    let found: Value = serde_json::from_str(lines.lines().next().unwrap()).unwrap();
    assert_eq!(
        (&found["group"], &found["wave"], &found["lane"]),
        (&json!([1, 0, 0]), &json!(4), &json!(0))
    );
    assert_eq!(
        (&found["instruction"], &found["cause"]["instruction"]),
        (&json!("ds_write_b32 v0, v2"), &json!("ds_read_b32 v2, v0"))
    );

    for flag in ["--no-sanitize", "--allow lds-race"] {
        sandbox
            .run(&format!("wavesmith run race.s {launch} {flag}"))
            .succeeds();
    }
    let text = report(&sandbox, &format!("race.s {launch} --no-sanitize --vary"));
    assert!(
        text.contains("the last wave runs first") && text.contains("are not zero"),
        "{text}"
    );
}

#[test]
fn the_profile_counts_each_line() {
    let text = sandbox()
        .run(&format!("wavesmith run add.s {ADD} --profile"))
        .prints();
    let count = |word| {
        text.lines()
            .find(|it| it.contains(word))
            .unwrap()
            .split_whitespace()
            .next()
    };
    assert_eq!(
        [count("s_cbranch_execz"), count("v_add_f32")],
        [Some("4"), Some("1")]
    );
}

const GEMM: &str = r#"wavesmith run "$EXAMPLES/tiled_gemm.s" --groups 1 --group-size 256 \
    --arg zeros:f32:24x32 zeros:f32:24x32 zeros:f32:32x32 u32:24"#;

#[test]
fn registers_are_printed_each_time_the_wave_comes_by() {
    let sandbox = Sandbox::new();
    let flags = "--print .Ltile=s3:u32,v0:u32,v[16:17]:f64,exec --wave 2 --lane 0,63";
    let text = sandbox.run(&format!("{GEMM} {flags}")).prints();
    let values = |name| {
        Vec::from_iter(
            text.lines()
                .filter_map(|it| Some(it.trim().strip_prefix(name)?.trim())),
        )
    };
    assert_eq!(values("s3 "), ["24", "16", "8"]);
    assert_eq!(values("v0 "), ["0: 128  63: 191"; 3]);
    assert_eq!(values("v16,v17"), ["0: 0.0  63: 0.0"; 3]);
    assert_eq!(values("exec_hi"), ["0xffffffff"; 3]);

    for (flags, status, saying) in [
        ("--print nowhere=v0", 1, "no code with the label `nowhere`"),
        ("--print 3=v0", 1, "no instruction on line `3`"),
        ("--print .Ltile=v200", 1, "gives the wave 20 VGPRs"),
        ("--print .Ltile=v[3:2]", 2, "not a register"),
        ("--print .Ltile=v3:f64", 2, "needs pairs"),
        ("--trace --wave 4", 1, "last wave is 3"),
        ("--trace --wave 1:0", 1, "workgroup 1,0,0 does not run"),
        ("--wave 1", 2, "--trace"),
    ] {
        sandbox.run(&format!("{GEMM} {flags}")).ends(status, saying);
    }
}

#[test]
fn a_trace_has_each_instruction_of_one_wave() {
    let lines = |flags: &str| -> Vec<Value> {
        let text = Sandbox::new()
            .run(&format!("{GEMM} {flags} --format json"))
            .prints();
        text.lines()
            .map(|it| serde_json::from_str(it).unwrap())
            .collect()
    };
    let (trace, profile) = (lines("--trace --wave 1"), lines("--profile"));
    let all: u64 = profile.iter().map(|it| it["count"].as_u64().unwrap()).sum();
    assert_eq!(4 * trace.len() as u64, all);
    assert_eq!(trace[3]["instruction"], "v_lshlrev_b32_e32 v1, 2, v0");
    assert_eq!(trace[3]["registers"]["v1"][1], 4 * 65);
    assert_eq!(trace[2]["registers"], json!({ "s3": 24 }));
    assert_eq!(trace.last().unwrap()["instruction"], "s_endpgm");
}

#[test]
fn faulty_arguments_are_refused() {
    let sandbox = sandbox();
    sandbox.write(
        "short.npy",
        npy(
            "{'descr': '<f8', 'fortran_order': False, 'shape': (3,), }",
            &[1.0],
        ),
    );
    sandbox.write(
        "big.npy",
        npy(
            "{'descr': '>f8', 'fortran_order': False, 'shape': (1,), }",
            &[1.0],
        ),
    );
    for (argument, status, saying) in [
        ("u8:256", 2, "not a value of type u8"),
        (
            "zeros:u8:1 zeros:u8:1 zeros:u8:1 u16:1,2,3",
            1,
            "not a value of 6 bytes",
        ),
        ("zeros:f33:4", 2, "not a type"),
        ("zeros:f32:4x", 2, "not a shape"),
        ("zeros:f32:99999999999x99999999999", 1, "memory limit"),
        ("short.npy", 1, "do not fit its shape"),
        ("big.npy", 1, "little-endian"),
        ("u32:1", 1, "vector_add(0 a: a buffer"),
        ("u32:1 --expect 0=big.npy", 2, "not a buffer"),
    ] {
        sandbox
            .run(&format!(
                "wavesmith run add.s --groups 1 --group-size 256 --arg {argument}"
            ))
            .ends(status, saying);
    }
}
