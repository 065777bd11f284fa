//! Faults as the text changes, in every file that has a part in them.

use serde_json::json;

use crate::{Editor, LOAD, NONE, items};

#[test]
fn errors_and_then_findings_follow_each_edit() {
    let mut editor = Editor::on("gfx900");
    editor.open(
        "a.s",
        &format!("{LOAD}\r\n/* é😀 */ v_mov_b23 v1, s3\r\ns_endpgm\r\n"),
    );
    assert_eq!(editor.faults("a.s"), ["unknown-instruction 2 v_mov_b23"]);
    editor.replace("a.s", "23", "32");
    assert_eq!(editor.faults("a.s"), ["missing-wait 2 v_mov_b32 v1, s3"]);
    let published = editor.published("a.s");
    let cause = &published["diagnostics"][0]["relatedInformation"][0]["location"];
    assert_eq!(editor.locations(&json!([cause])), [format!("a.s:1 {LOAD}")]);
    assert_eq!(published["version"], 1);
    editor.replace("a.s", "/*", "s_waitcnt lgkmcnt(0)\r\n/*");
    assert_eq!(editor.faults("a.s"), NONE);
}

#[test]
fn columns_count_bytes_if_the_editor_can() {
    let capabilities = json!({"general": {"positionEncodings": ["utf-16", "utf-8"]}});
    let mut editor = Editor::with(json!({"target": "gfx900"}), capabilities);
    assert_eq!(editor.server["capabilities"]["positionEncoding"], "utf-8");
    editor.open("a.s", "/*é😀*/ s_endpgm");
    let range = json!({"start": {"line": 0, "character": 11}, "end": {"line": 0, "character": 12}});
    let change = json!({"textDocument": {"uri": editor.uri("a.s")}, "contentChanges": [{"range": range, "text": "é"}]});
    editor.notify("textDocument/didChange", change);
    let found = editor.published("a.s")["diagnostics"][0]["range"].clone();
    assert_eq!(
        [&found["start"]["character"], &found["end"]["character"]],
        [11, 13]
    );
}

#[test]
fn a_fault_in_an_included_file_shows_there_and_at_the_include() {
    let mut editor = Editor::on("gfx900");
    editor.write("sub/outer.inc", "\n.include \"inner.inc\"\n");
    editor.write("sub/inner.inc", "\u{feff}s_bad\n");
    editor.open("a.s", ".include \"sub/outer.inc\"\ns_endpgm\n");
    assert_eq!(
        editor.faults("sub/inner.inc"),
        ["unknown-instruction 1 s_bad"]
    );
    assert!(editor.faults("sub/outer.inc")[0].starts_with("unknown-instruction 2 .include"));
    assert!(editor.faults("a.s")[0].starts_with("unknown-instruction 1 .include"));
    assert!(editor.first_message("a.s").starts_with("in inner.inc:1: "));

    // The buffer wins, and is not assembled alone: it would run off its end.
    editor.open("sub/inner.inc", "s_nop 0\n");
    for name in ["a.s", "sub/outer.inc", "sub/inner.inc"] {
        assert_eq!(editor.faults(name), NONE);
    }
    editor.close("sub/inner.inc");
    assert_eq!(editor.faults("a.s").len(), 1);
    editor.write(
        "sub/inner.inc",
        "s_nop 0 // mended behind the editor's back\n",
    );
    assert_eq!(editor.faults("a.s"), NONE);
    editor.write("sub/inner.inc", "s_bad\n");
    assert_eq!(editor.faults("sub/inner.inc").len(), 1);
    editor.close("a.s");
    assert_eq!(editor.faults("sub/inner.inc"), NONE);
}

#[test]
fn a_missing_file_is_found_once_it_is_opened_or_saved() {
    let mut editor = Editor::on("gfx900");
    editor.open("a.s", ".include \"new/../b.inc\"\n.include \"c.inc\"\n");
    assert_eq!(editor.faults("a.s").len(), 2);
    assert!(editor.first_message("a.s").contains("`includeDirs`"));
    editor.open("b.inc", "");
    assert_eq!(editor.faults("a.s"), ["missing-file 2 \"c.inc\""]);
    editor.write("c.inc", "s_endpgm");
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    assert_eq!(editor.faults("a.s"), NONE);
}

#[test]
fn a_fault_in_a_macro_shows_once_in_its_body_and_at_each_call() {
    let mut editor = Editor::on("gfx900");
    editor.open(
        "a.s",
        ".macro m x\n  s_bad \\x\n.endm\nm 1\n.rept 3\nm 2\n.endr\n",
    );
    let expected = ["2 s_bad", "4 m", "6 m"].map(|it| format!("unknown-instruction {it}"));
    assert_eq!(editor.faults("a.s"), expected);
    assert!(editor.first_message("a.s").contains("expanded: s_bad 1"));
}

#[test]
fn the_source_names_the_target_or_else_a_setting_does() {
    let source = "v_cmp_eq_u32 vcc, v0, v0\ns_endpgm\n";
    let named = |gpu: &str| format!(".amdgcn_target \"amdgcn-amd-amdhsa--{gpu}\"\n{source}");
    let mut editor = Editor::on("");
    editor
        .open("bare.s", source)
        .open("9.s", &named("gfx900"))
        .open("10.s", &named("gfx1030"));
    assert_eq!(editor.faults("bare.s"), ["no-target 1 v_cmp_eq_u32"]);
    assert_eq!(
        [editor.faults("9.s").len(), editor.faults("10.s").len()],
        [0, 1]
    );
    let settings = json!({"wavesmith": {"target": "gfx1030:wavefrontsize64+"}});
    editor.notify(
        "workspace/didChangeConfiguration",
        json!({"settings": settings}),
    );
    for name in ["bare.s", "9.s", "10.s"] {
        assert_eq!(editor.faults(name), NONE, "{name}");
    }
}

#[test]
fn each_setting_has_its_effect() {
    let unwaited = format!("{LOAD}\nv_mov_b32 v1, s3\ns_endpgm");
    let strict = format!("{LOAD}\ns_waitcnt vmcnt(0)\ns_endpgm");
    let v3 = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900+xnack\"";
    let cases = [
        (
            json!({"includeDirs": ["inc"]}),
            ".include \"b.inc\"",
            [1, 0],
        ),
        (
            json!({"defines": {"N": 4}}),
            "v_mov_b32 v[N], 0\ns_endpgm",
            [1, 0],
        ),
        (json!({"legacy": true}), v3, [1, 0]),
        (
            json!({"codeObjectVersion": 2, "legacy": true}),
            ".amdgpu_metadata\n{amdhsa.version: [1, 2], amdhsa.kernels: []}\n.end_amdgpu_metadata",
            [0, 1],
        ),
        (json!({"allow": ["missing-wait"]}), &unwaited, [1, 0]),
        (json!({"check": false}), &unwaited, [1, 0]),
        (json!({"slack": true}), &strict, [0, 1]),
        (json!({"fullLimits": true}), ".data\n.zero 17 << 20", [1, 0]),
    ];
    for (settings, source, expected) in cases {
        let mut editor = Editor::on("gfx900");
        editor.write("inc/b.inc", "");
        let before = editor.open("a.s", source).faults("a.s");
        editor.notify(
            "workspace/didChangeConfiguration",
            json!({"settings": settings}),
        );
        let after = editor.faults("a.s");
        assert_eq!(
            [before.len(), after.len()],
            expected,
            "{settings} {before:?} {after:?}"
        );
        assert_eq!(editor.messages, NONE);
    }
}

#[test]
fn a_wrong_setting_is_told_and_the_others_hold() {
    let settings = json!({"target": "gfx94", "legacy": "yes", "include": [], "defines": []});
    let messages = Editor::with(settings, json!({})).messages;
    let starts = [
        "unknown setting `include`",
        "the setting `legacy` takes",
        "the setting `target`: unknown GPU",
    ];
    assert_eq!(messages.len(), starts.len());
    assert!(
        messages
            .iter()
            .zip(starts)
            .all(|(it, start)| it.starts_with(start)),
        "{messages:?}"
    );
}

#[test]
fn odd_uris_lead_to_the_same_files() {
    let mut editor = Editor::on("gfx900");
    editor.write("a b/größe #1.inc", "s_bad");
    let folder = editor.uri("a%20b");
    let root = folder.replace("file://", "FILE://localhost") + "/k%2b.s";
    editor.open(&root, ".include \"größe #1.inc\"\ns_endpgm");
    let included = format!("{folder}/gr%C3%B6%C3%9Fe%20%231.inc");
    assert_eq!(items(&editor.published(&included)["diagnostics"]).len(), 1);
    editor.open(
        &format!("{folder}/../a%20b/größe%20%231.inc").replace("file://", "file:"),
        "",
    );
    assert_eq!(editor.faults(&root), NONE);
    assert_eq!(editor.faults(&included), NONE);
    for uri in [
        "untitled:Untitled-1",
        "file:",
        "file:///%ff%00%zz",
        "file://host/share/a.s",
    ] {
        assert_eq!(
            editor.open(uri, "s_bad").faults(uri),
            ["unknown-instruction 1 s_bad"]
        );
    }
}

#[test]
fn very_many_faults_are_cut_short_with_a_word() {
    let mut editor = Editor::on("gfx900");
    let published = editor
        .open("a.s", &".error\n".repeat(1200))
        .published("a.s");
    let all = items(&published["diagnostics"]);
    assert_eq!(all.len(), 1001);
    assert_eq!(
        all[1000]["message"],
        "at least 200 more faults are not shown"
    );
}

#[test]
fn a_setting_that_the_server_started_with_can_be_cleared() {
    let mut editor = Editor::on("gfx900");
    assert_eq!(editor.open("a.s", "s_endpgm").faults("a.s"), NONE);
    let settings = json!({"settings": {"wavesmith": {"target": ""}}});
    editor.notify("workspace/didChangeConfiguration", settings);
    assert!(editor.faults("a.s")[0].starts_with("no-target"));
}

#[test]
fn a_finding_on_words_shows_their_instructions() {
    let mut editor = Editor::on("gfx900");
    editor.open(
        "a.s",
        ".long 0xd86c0000, 0x01000000\n.long 0x7e040301\ns_endpgm",
    );
    let found = editor.published("a.s")["diagnostics"][0].clone();
    let [message, cause] =
        [&found, &found["relatedInformation"][0]].map(|it| it["message"].to_string());
    assert!(message.contains("v_mov_b32_e32 v2, v1"), "{message}");
    assert!(cause.contains("ds_read_b32 v1, v0"), "{cause}");
}
