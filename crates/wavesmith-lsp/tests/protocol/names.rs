//! Definitions, references, the outline and colours.

use serde_json::{Value, json};

use crate::{Editor, NONE, items, string};

const MACROS: &str = r".set TILE, 64
.macro alloc name, size:req, step=TILE
    \name = \size + \step
.endm
.macro never_called
    s_nop TILE // TILE
.endm
";

fn found(method: &str, source: &str) -> Vec<String> {
    let mut editor = Editor::on("gfx900");
    editor.write("m.inc", MACROS);
    let locations = editor
        .open("a.s", &format!(".include \"m.inc\"\n{source}"))
        .ask(method);
    editor.locations(&locations)
}

#[test]
fn a_name_leads_to_its_definitions() {
    let cases: [(&str, &[&str]); 14] = [
        ("s_nop TILE$0", &["m.inc:1 TILE"]),
        ("$0alloc x, 1", &["m.inc:2 alloc"]),
        ("s_branch .L$0end\n.Lend : s_endpgm", &["a.s:3 .Lend"]),
        (
            "x = 1\n.equ x, 2\nv_mov_b32 v[$0x:x], 0",
            &["a.s:2 x", "a.s:3 x"],
        ),
        ("s_add_u32 s0, s0, f$0@rel32@lo\nf:", &["a.s:3 f"]),
        ("1: 1: s_branch 1$0f\n2:\n1:\n1:", &["a.s:4 1"]),
        ("1:\n1: s_branch $01b\n1:", &["a.s:3 1"]),
        ("\"a b\":\ns_branch \"a$0 b\"", &["a.s:2 \"a b\""]),
        (
            ".macro m a\n.irp b, 1\ns_nop \\$0a+\\b\n.endr\n.endm",
            &["a.s:2 a"],
        ),
        ("s_nop 0\nalloc base, 4\ns_nop $0base", &["a.s:3 base"]),
        (
            ".irp n, 1\nr\\n = 4\n.endr\ns_nop $0r1",
            &["a.s:3 r\\n = 4"],
        ),
        (".if 0\n.include \"m.$0inc\"\n.endif", &["m.inc:1 "]),
        ("offset = 4\nds_read_b32 v0, v1 off$0set:offset", &[]),
        ("s_nop 0 // TI$0LE", &[]),
    ];
    for (source, expected) in cases {
        assert_eq!(found("definition", source), expected, "{source}");
    }
}

#[test]
fn references_take_in_included_files_and_macros_that_never_run() {
    let source = "s_nop $0TILE /* TILE */\n.ascii \"TILE\"\nTILES = 1\n.macro TILE\n.endm";
    let expected = ["a.s:2 TILE", "m.inc:1 TILE", "m.inc:2 TILE", "m.inc:6 TILE"];
    assert_eq!(found("references", source), expected);
    let expected = ["a.s:2 1f", "a.s:3 1", "a.s:3 1b"];
    assert_eq!(
        found(
            "references",
            "s_branch 1f\n$01: s_branch 1b\n1: s_branch 1b"
        ),
        expected
    );
    assert_eq!(found("references", "v_mov_b32 $0v1, v1"), NONE);
}

#[test]
fn references_from_an_included_file_reach_each_source_that_includes_it() {
    let mut editor = Editor::on("gfx900");
    editor
        .open("a.s", ".include \"m.inc\"\nalloc x, 1")
        .open("other.s", "alloc y, 1");
    editor
        .open("b.s", ".include \"m.inc\"\n.purgem alloc")
        .open("m.inc", MACROS);
    let params = json!({
        "textDocument": {"uri": editor.uri("m.inc")},
        "position": {"line": 1, "character": 8},
        "context": {"includeDeclaration": false},
    });
    let locations = editor.request("textDocument/references", params);
    assert_eq!(editor.locations(&locations), ["a.s:2 alloc", "b.s:2 alloc"]);
}

const OUTLINED: &str = r"N = 1
N = 2
.macro m
inner: .macro nested
.endm
.endm
first:
.Lloop: 1: s_branch .Lloop
    s_endpgm
second: s_endpgm
.rodata
.amdhsa_kernel first
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
.end_amdgpu_metadata
";

#[test]
fn the_outline_nests_local_labels_in_their_routines() {
    fn show(symbols: &Value) -> String {
        let show = |it: &Value| {
            let [first, last] =
                ["start", "end"].map(|end| it["range"][end]["line"].as_u64().unwrap() + 1);
            format!(
                "{} {first}-{last}({})",
                string(&it["name"]),
                show(&it["children"])
            )
        };
        Vec::from_iter(items(symbols).iter().map(show)).join(" ")
    }
    let tree = Editor::on("gfx900")
        .open("a.s", OUTLINED)
        .ask("documentSymbol");
    assert_eq!(
        show(&tree),
        "N 1-1() m 3-6() first 7-9(.Lloop 8-8()) second 10-10() first.kd 12-13()"
    );
    let flat = Editor::with(json!({}), json!({}))
        .open("a.s", OUTLINED)
        .ask("documentSymbol");
    assert_eq!(
        (
            items(&flat).len(),
            &flat[3]["location"]["range"]["start"]["line"]
        ),
        (6, &json!(7))
    );
}

impl Editor {
    /// Each token as `text=type`, with `!` after a definition.
    fn colors(&self, data: &[Value]) -> String {
        let legend = &self.server["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"];
        let (mut line, mut column) = (0, 0);
        let tokens = data.chunks(5).map(|token| {
            let [down, along, length, kind, is_definition] =
                [0, 1, 2, 3, 4].map(|it| token[it].as_u64().unwrap() as usize);
            (line, column) = (line + down, along + if down == 0 { column } else { 0 });
            let [start, end] =
                [column, column + length].map(|it| json!({"line": line, "character": it}));
            let quoted = self.quote(&self.cursor.0, &json!({"start": start, "end": end}));
            let text = quoted.split_once(' ').unwrap().1.to_string();
            format!(
                "{text}={}{}",
                string(&legend[kind]),
                "!".repeat(is_definition)
            )
        });
        Vec::from_iter(tokens).join(" ")
    }
}

#[test]
fn words_are_coloured_by_what_they_are() {
    let cases = [
        (
            "a: s_branch a ; é😀",
            "a=function! s_branch=keyword a=function ; é😀=comment",
        ),
        (
            "/* 😀\r\n*/ .set N, 'a'",
            "/* 😀=comment */=comment .set=decorator N=variable! 'a'=number",
        ),
        (
            "s1 = 0\nglobal_load_dword v[s1], vcc, off offset:8 glc",
            "s1=variable! 0=number global_load_dword=keyword v=type s1=variable vcc=type \
             offset=property 8=number glc=property",
        ),
        (
            ".macro m x=1\n\\x\\()_b32 v\\x\n.endm\nm x=\"a\"",
            ".macro=decorator m=macro! x=parameter! 1=number x=parameter x=parameter .endm=decorator \
             m=macro x=parameter \"a\"=string",
        ),
        (
            "V_ADD_F32_e64 unknown\nv_dual_mov_b32",
            "V_ADD_F32_e64=keyword",
        ),
    ];
    for (source, expected) in cases {
        let mut editor = Editor::on("gfx900");
        let tokens = editor.open("a.s", source).ask("semanticTokens/full");
        assert_eq!(editor.colors(items(&tokens["data"])), expected);
    }
}

#[test]
fn colours_come_for_a_range_or_as_a_change() {
    let mut editor = Editor::on("gfx900");
    let first = editor
        .open("a.s", "s_nop 0\ns_n$0op 0\ns_nop 0")
        .ask("semanticTokens/full");
    let part = editor.ask("semanticTokens/range");
    assert_eq!(editor.colors(items(&part["data"])), "s_nop=keyword");
    editor.replace("a.s", "\n", "\nx: s_nop 0\n");
    let params =
        json!({"textDocument": {"uri": editor.uri("a.s")}, "previousResultId": first["resultId"]});
    let change = editor.request("textDocument/semanticTokens/full/delta", params.clone());
    let [start, count] =
        ["start", "deleteCount"].map(|it| change["edits"][0][it].as_u64().unwrap() as usize);
    let (mut data, new) = (
        items(&first["data"]).to_vec(),
        items(&change["edits"][0]["data"]),
    );
    data.splice(start..start + count, new.iter().cloned());
    // The same number is no longer the latest.
    let whole = editor.request("textDocument/semanticTokens/full/delta", params);
    assert_eq!((&data[..], new.len()), (items(&whole["data"]), 15));
}
