//! `stats`, `diff`, `info` on source, and porting.

use serde_json::{Value, json};

use crate::Sandbox;

/// A kernel whose statements, which `;` parts, are on the lines from 1.
fn kernel(gpu: &str, code: &str, fields: &str) -> String {
    let offset = if matches!(gpu, "gfx90a" | "gfx942" | "gfx950") {
        ".amdhsa_accum_offset 8\n"
    } else {
        ""
    };
    let vgprs = if fields.contains("next_free_vgpr") {
        ""
    } else {
        ".amdhsa_next_free_vgpr 8\n"
    };
    format!(
        "k: {}\n.globl k\n.type k, @function\n.rodata\n.p2align 6\n.amdhsa_kernel k\n{offset}{vgprs}\
         .amdhsa_next_free_sgpr 10\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n{}\n.end_amdhsa_kernel\n",
        code.replace(';', "\n"),
        fields.replace(';', "\n"),
    )
}

fn lines(text: &[u8]) -> Vec<Value> {
    let lines = str::from_utf8(text).unwrap().lines();
    lines.map(|it| serde_json::from_str(it).unwrap()).collect()
}

fn stats(gpu: &str, code: &str, fields: &str, flags: &str) -> Value {
    let line = format!("wavesmith stats - --target {gpu} --format json {flags}");
    lines(
        &Sandbox::new()
            .feed(&line, &kernel(gpu, code, fields))
            .succeeds(),
    )
    .remove(0)
}

#[test]
fn loops_nest_and_take_in_what_they_hold() {
    let code = "s_mov_b32 s4, 0; 1: global_load_dwordx4 v[4:7], v0, s[0:1]; s_waitcnt vmcnt(0);\
                2: v_mfma_f32_16x16x4_f32 v[4:7], v0, v0, v[4:7]; s_cbranch_scc0 2b; s_call_b64 s[6:7], 3f;\
                s_call_b64 s[6:7], 3f; s_cbranch_scc1 1b; s_endpgm; 3: s_nop 2; s_cbranch_vccz 3b; s_setpc_b64 s[6:7]";
    let found = stats("gfx942", code, "", "");
    let loops = found["loops"].as_array().unwrap().iter().map(|it| {
        json!([
            it["first"]["line"],
            it["last"]["line"],
            it["parent"],
            it["mix"]["instructions"],
            it["mix"]["matrix_passes"]
        ])
    });
    assert_eq!(
        Value::from_iter(loops),
        json!([[2, 8, null, 13, 8], [4, 5, 1, 2, 8], [10, 11, 1, 2, 0]])
    );
    assert_eq!(found["mix"]["instructions"], 12);
    assert_eq!(
        found["mix"]["waits"],
        json!([{"counter": "vmcnt", "count": 1, "to_zero": 1}])
    );
    assert_eq!(
        found["entries"][0]["inputs"][0],
        json!({"registers": "s[0:1]", "holds": "the address of the arguments"})
    );
}

#[test]
fn bytes_follow_the_width_of_each_access() {
    for (gpu, statement, expected) in [
        ("gfx942", "global_load_ubyte v1, v0, s[0:1]", [64, 0, 0, 0]),
        (
            "gfx942",
            "global_load_short_d16_hi v1, v0, s[0:1]",
            [128, 0, 0, 0],
        ),
        (
            "gfx942",
            "global_store_dwordx3 v0, v[2:4], s[0:1]",
            [0, 768, 0, 0],
        ),
        (
            "gfx942",
            "global_atomic_cmpswap v1, v0, v[2:3], s[0:1] sc0",
            [256, 256, 0, 0],
        ),
        (
            "gfx942",
            "ds_write2_b64 v0, v[2:3], v[4:5] offset1:1",
            [0, 0, 0, 1024],
        ),
        ("gfx942", "ds_bpermute_b32 v1, v0, v0", [0; 4]),
        (
            "gfx942",
            "buffer_load_dword v0, s[0:3], 0 offen lds",
            [256, 0, 0, 256],
        ),
        (
            "gfx950",
            "buffer_load_dwordx4 v0, s[0:3], 0 offen lds",
            [1024, 0, 0, 1024],
        ),
        ("gfx950", "ds_read_b64_tr_b16 v[2:3], v0", [0, 0, 512, 0]),
        ("gfx1100", "ds_load_u8_d16 v1, v0", [0, 0, 32, 0]),
        ("gfx1100", "global_store_b16 v0, v1, s[0:1]", [0, 64, 0, 0]),
        (
            "gfx1250",
            "global_load_async_to_lds_b128 v1, v0, s[0:1]",
            [512, 0, 0, 512],
        ),
    ] {
        let mix = &stats(gpu, &format!("{statement}; s_endpgm"), "", "")["mix"];
        let bytes = ["memory_bytes", "lds_bytes"].map(|it| [&mix[it]["read"], &mix[it]["written"]]);
        assert_eq!(json!(bytes.as_flattened()), json!(expected), "{statement}");
    }
}

#[test]
fn the_peak_and_the_next_step_of_occupancy() {
    let code = "v_mov_b32 v1, 0; v_mov_b32 v2, 0; ds_write2_b32 v0, v1, v2 offset1:1; s_endpgm";
    let found = stats("gfx900", code, ".amdhsa_next_free_vgpr 68", "--live");
    let vgprs = &found["registers"]["vgprs"];
    assert_eq!(
        json!([
            vgprs["peak"],
            vgprs["peak_at"]["line"],
            vgprs["used"],
            vgprs["declared"]
        ]),
        json!([3, 3, 3, 68])
    );
    let live = found["instructions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["live"]["vgprs"].clone());
    assert_eq!(Value::from_iter(live), json!([1, 2, 3, 0]));
    let next = json!({"waves": 4, "fewer_vgprs": 4, "fewer_sgprs": 0, "less_lds": 0});
    assert_eq!(
        found["occupancy"],
        json!({"waves": 3, "max": 10, "limit": "vgprs", "next": next})
    );
    assert_eq!(
        stats("gfx900", code, "", "")["occupancy"]["next"],
        Value::Null
    );
}

#[test]
fn a_free_register_outlasts_its_range() {
    let code = "v_mov_b32 v1, 0; v_add_u32 v2, v1, v0; s_cbranch_scc0 2f; 1:; s_call_b64 s[4:5], 3f;\
                ds_write_b32 v0, v2; s_endpgm; 2: v_mov_b32 v5, 0; s_branch 1b; 3: v_mov_b32 v6, 0; s_setpc_b64 s[4:5]";
    for (place, expected) in [
        ("2", json!([3, 4, 5, 6, 7])),
        ("6", json!([1, 3, 4, 5, 6, 7])),
        ("4", json!([1, 3, 4, 5, 6, 7])),
        ("0x10", json!([1, 3, 4, 5, 6, 7])),
        // The subroutine writes v6, and the way round by line 8 writes v5.
        ("5-6", json!([1, 3, 4, 5, 7])),
        ("3-6", json!([1, 3, 4, 7])),
    ] {
        assert_eq!(
            stats("gfx900", code, "", &format!("--free {place}"))["free"]["vgprs"],
            expected,
            "{place}"
        );
    }
    let in_macro = "s_nop 0;.macro m; v_mov_b32 v3, 0; v_mov_b32 v4, 0;.endm; m; s_endpgm";
    assert_eq!(
        stats("gfx900", in_macro, "", "--free 6")["free"]["vgprs"],
        json!([0, 1, 2, 5, 6, 7])
    );
}

#[test]
fn wrong_places_and_kernels_are_refused() {
    let sandbox = Sandbox::new();
    sandbox
        .run("cp $EXAMPLES/saxpy.s k.s; wavesmith as k.s")
        .succeeds();
    sandbox.write(
        "two.s",
        ".type f, @function\nf: s_endpgm\n.type g, @function\ng: s_endpgm",
    );
    for (flags, status, saying) in [
        ("k.co --free 20", 2, "a code object has no lines"),
        ("k.s --free 9-2", 2, "the end comes before the start"),
        ("k.s --free 0x10-20", 2, "expected a line"),
        (
            "k.s --free 9000",
            1,
            "no instruction that is known to run is at line 9000",
        ),
        ("k.s --kernel saxpi", 1, "did you mean `saxpy`?"),
        ("k.s --html k.s", 2, "k.s"),
        ("two.s --target gfx900 --dot -", 1, "[ambiguous-kernel]"),
        ("two.s", 1, "[no-target]"),
    ] {
        sandbox
            .run(&format!("wavesmith stats {flags}"))
            .ends(status, saying);
    }
}

#[test]
fn the_graph_and_the_page_show_the_code() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.s",
        kernel(
            "gfx900",
            "s_mov_b32 s0, 0x1234; \"<b>\": s_nop 1 << 1; s_cbranch_scc0 \"<b>\"; s_endpgm",
            "",
        ),
    );
    let graph = sandbox
        .run("wavesmith stats k.s --target gfx900 --dot - --html k.html")
        .prints();
    let edges = Vec::from_iter(graph.lines().filter(|it| it.contains("->")).map(str::trim));
    assert_eq!(
        edges,
        [
            "b0 -> b1 [style=dashed];",
            "b1 -> b2 [style=dashed];",
            "b1 -> b1;"
        ]
    );
    assert!(graph.contains(r#"s_cbranch_scc0 \"<b>\"\l"#), "{graph}");
    let page = String::from_utf8(sandbox.read("k.html")).unwrap();
    assert!(
        page.contains("s_nop 1 &lt;&lt; 1") && !page.contains("<b>") && !page.contains("http"),
        "{page}"
    );
}

#[test]
fn info_takes_source() {
    let sandbox = Sandbox::new();
    let [source, object] = [
        "info $EXAMPLES/saxpy.s",
        "as -c $EXAMPLES/saxpy.s && wavesmith info saxpy.o",
    ]
    .map(|it| sandbox.run(&format!("wavesmith {it} --arguments")).prints());
    assert!(source == object && source.contains("saxpy"), "{source}");
    sandbox
        .feed("wavesmith info - --target gfx900", "s_endpgn")
        .ends(1, "[unknown-instruction]");
}

/// The lines that differ, from a code object to source, without their places.
fn diff(old: &str, new: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("old.s", old);
    sandbox.write("new.s", new);
    let run = sandbox
        .run("wavesmith as old.s --target gfx900 && wavesmith diff old.co new.s --target gfx900");
    let text = String::from_utf8(run.stdout).unwrap();
    assert_eq!(
        run.status,
        Some((!text.is_empty()).into()),
        "{}",
        run.stderr
    );
    let shorten = |line: &str| match line.split_at(1) {
        (sign @ ("+" | "-"), rest) => format!("{sign}{}", &rest[11..]),
        _ => line.trim().into(),
    };
    text.lines().map(shorten).collect()
}

#[test]
fn a_patch_shows_as_its_own_lines() {
    let code = "s_cbranch_scc0 .Lend; s_getpc_b64 s[4:5]; s_add_u32 s4, s4, table@rel32@lo+4; s_addc_u32 s5, s5, table@rel32@hi+12;\
                s_getpc_b64 s[6:7]; s_add_u32 s6, s6, far@gotpcrel32@lo+4; s_addc_u32 s7, s7, far@gotpcrel32@hi+12;\
                .Ltop: v_mov_b32 v1, 1; .Lmid: v_mov_b32 v2, 2; s_cbranch_scc1 .Ltop; .Lend: s_endpgm;\
                .section .rodata.x, \"a\"; .type table, @object; .type other, @object; table: .long 1; other: .long 2";
    let old = kernel("gfx900", code, "");
    let cases: [(&str, &str, &[&str]); 9] = [
        (".Ltop", ".Lagain", &[]),
        ("s_endpgm", "s_endpgm\n.p2align 6", &[]),
        (
            "v_mov_b32 v2, 2",
            "s_nop 3\nv_mov_b32 v2, 2\ns_nop 4\ns_nop 5",
            &["k:", "+s_nop 3", "+s_nop 4", "+s_nop 5"],
        ),
        (
            ".Ltop:",
            "v_mov_b32 v1, 1\n.Ltop:",
            &["k:", "+v_mov_b32 v1, 1"],
        ),
        (
            "v2, 2",
            "v2, 3",
            &["k:", "-v_mov_b32_e32 v2, 2", "+v_mov_b32 v2, 3"],
        ),
        (
            "scc1 .Ltop",
            "scc1 .Lmid",
            &["k:", "-s_cbranch_scc1 0x", "+s_cbranch_scc1 .Lmid"],
        ),
        (
            "table@",
            "other@",
            &["k:", "-s_add_u32 s4", "+s_add_u32 s4, s4, other@rel32@lo+4"],
        ),
        (
            "far@",
            "near@",
            &[
                "k:",
                "-s_add_u32 s6",
                "+s_add_u32 s6, s6, near@gotpcrel32@lo+4",
            ],
        ),
        (
            "vgpr 8",
            "vgpr 12",
            &["k:", "descriptor .amdhsa_next_free_vgpr: 8 -> 12"],
        ),
    ];
    for (from, to, expected) in cases {
        let found = diff(&old, &old.replace(from, to));
        let is_alike = found.iter().zip(expected).all(|it| it.0.starts_with(it.1));
        assert!(is_alike && found.len() == expected.len(), "{to}: {found:?}");
    }
}

#[test]
fn kernels_pair_up_by_name_and_metadata_by_key() {
    let function = |name: &str| format!(".type {name}, @function\n{name}: s_endpgm\n");
    let [f, g, h] = ["f", "g", "h"].map(function);
    assert_eq!(diff(&(f.clone() + &g), &(g.clone() + &f)), [""; 0]);
    assert_eq!(
        diff(&(f.clone() + &g), &(f.clone() + &h)),
        ["g: renamed to h"]
    );
    assert_eq!(diff(&f, &(f.clone() + &g + &h)), ["g: added", "h: added"]);
    let sandbox = Sandbox::new();
    let run = sandbox.run("sed 's/.name: n,/.name: count,/' $EXAMPLES/vector_add.s | wavesmith diff $EXAMPLES/vector_add.s - --format json");
    let change = json!({"kernel": "vector_add", "kind": "metadata", "name": ".args[3].name", "old": "n", "new": "count"});
    assert_eq!((run.status, lines(&run.stdout)), (Some(1), vec![change]));
}

#[test]
fn porting_lists_each_obstacle_once() {
    type Obstacle = (&'static str, u64, &'static str);
    let cases: [(&str, &str, &str, &[Obstacle]); 11] = [
        (
            "gfx942",
            "gfx950",
            "v_cvt_f32_fp8 v1, v0; v_cvt_pk_bf8_f32 v1, v0, v0",
            &[("changed-meaning", 2, "FNUZ")],
        ),
        ("gfx942", "gfx950", "v_cvt_f32_f16 v1, v0", &[]),
        (
            "gfx942",
            "gfx90a",
            "v_cvt_f32_fp8 v1, v0",
            &[("not-portable", 1, "`v_cvt_f32_fp8`")],
        ),
        (
            "gfx900",
            "gfx1030",
            "v_add_u32 v1, v0, v0; v_add_u32 v2, 1, v0; v_mac_f32 v1, v0, v0",
            &[
                ("not-portable", 2, "`v_add_nc_u32`"),
                ("not-portable", 1, "`v_fmac_f32`"),
            ],
        ),
        (
            "gfx900",
            "gfx1100",
            "v_add_f16 v1, v0, v0",
            &[("changed-meaning", 1, "other half")],
        ),
        ("gfx1100", "gfx1201", "v_add_f16 v1.h, v0.l, v0.h", &[]),
        (
            "gfx1100",
            "gfx1201",
            "s_waitcnt lgkmcnt(1); v_max_f32 v1, v0, v0",
            &[
                ("changed-meaning", 1, "waits for everything"),
                ("changed-meaning", 1, "signalling NaN"),
            ],
        ),
        (
            "gfx90a",
            "gfx942",
            "v_mfma_f32_16x16x16f16 v[4:7], v[0:1], v[0:1], 0",
            &[("changed-meaning", 1, "denormals")],
        ),
        (
            "gfx900",
            "gfx803",
            "v_sin_f32 v1, v0",
            &[("changed-meaning", 1, "256 turns")],
        ),
        (
            "gfx1201",
            "gfx1250",
            "global_load_b32 v1, v0, s[0:1]",
            &[("changed-meaning", 1, "is signed")],
        ),
        (
            "gfx1030",
            "gfx900",
            "s_nop 0",
            &[("not-portable", 1, "no waves of 32 lanes")],
        ),
    ];
    for (from, to, code, expected) in cases {
        let sandbox = Sandbox::new();
        let fields = ".amdhsa_system_sgpr_workgroup_id_x 0";
        let source = kernel(from, &format!("{code}; s_endpgm"), fields);
        sandbox.write(
            "k.s",
            format!(".amdgcn_target \"amdgcn-amd-amdhsa--{from}\"\n.p2align 8\n{source}"),
        );
        sandbox.run("wavesmith as k.s").succeeds();
        for command in ["check k.s", "check k.co", "dis k.co"] {
            let run = sandbox.run(&format!(
                "wavesmith {command} --target {to} --format json 2>&1"
            ));
            let found = lines(&run.stdout);
            let is_alike = |(line, (name, count, saying)): (&Value, &(&str, u64, &str))| {
                line["name"] == *name
                    && line["count"] == *count
                    && line.to_string().contains(saying)
            };
            assert!(
                run.status == Some(1)
                    && found.len() == expected.len() + 1
                    && found[1..].iter().zip(expected).all(is_alike),
                "{command}: {code}: {found:#?}"
            );
        }
    }
}
