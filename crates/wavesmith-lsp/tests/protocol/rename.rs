//! Renaming, and inlay hints.

use serde_json::{Value, json};

use crate::{Editor, items, offsets, string};

const INCLUDED: &str =
    ".set TILE, 4\n.macro fill reg, value=TILE\nv_mov_b32 v[\\reg], \\value\n.endm\n";

/// The source and the included file after the edits, or why there are none.
fn renamed(source: &str, new: &str) -> Result<[String; 2], String> {
    let mut editor = Editor::on("gfx900");
    editor.write("m.inc", INCLUDED);
    editor.open("a.s", &format!(".include \"m.inc\"\n{source}"));
    let (uri, at) = editor.cursor.clone();
    let params = json!({"textDocument": {"uri": uri}, "position": at, "newName": new});
    editor.send_request(0, "textDocument/rename", params);
    let edit = editor.response().response_result.map_err(|it| it.message)?;
    let texts = [
        ("a.s", editor.buffers[&uri].clone()),
        ("m.inc", INCLUDED.into()),
    ];
    let [source, included] = texts.map(|(name, mut text)| {
        for edit in items(&edit["changes"][editor.uri(name)]).iter().rev() {
            text.replace_range(offsets(&text, &edit["range"]), &string(&edit["newText"]));
        }
        text
    });
    Ok([source.split_once('\n').unwrap().1.into(), included])
}

#[test]
fn a_name_changes_in_every_file() {
    let expected = [
        "s_nop SIZE // TILE".into(),
        INCLUDED.replace("TILE", "SIZE"),
    ];
    assert_eq!(renamed("s_nop $0TILE // TILE", "SIZE"), Ok(expected));
    let expected = ["set 1".into(), INCLUDED.replace("fill", "set")];
    assert_eq!(renamed("fi$0ll 1", "set"), Ok(expected));
    assert_eq!(
        renamed(".Lx: s_branch .L$0x", ".Ly").unwrap()[0],
        ".Ly: s_branch .Ly"
    );
    let with_keyword = ".macro m $0n\ns_nop \\n\n.endm\nm n=1\nn = 2";
    assert_eq!(
        renamed(with_keyword, "count").unwrap()[0],
        ".macro m count\ns_nop \\count\n.endm\nm count=1\nn = 2"
    );
}

#[test]
fn a_kernel_takes_its_metadata_along() {
    let source = include_str!("../../../../examples/vector_add.s");
    let [text, _] = renamed(&source.replace("\nvector_add:", "\n$0vector_add:"), "sum").unwrap();
    let code = |text: &str| {
        Vec::from_iter(
            text.lines()
                .filter(|it| !it.starts_with("//"))
                .map(String::from),
        )
    };
    assert_eq!(code(&text), code(&source.replace("vector_add", "sum")));
}

#[test]
fn a_rename_that_would_change_the_code_is_refused() {
    for (source, new, saying) in [
        ("x = 1\ns_nop $0TILE", "x", "in use already"),
        ("s_nop $0TILE", "two words", "not a name"),
        ("s_mov_b32 s0, $0TILE", "vcc_lo", "not give the same code"),
        (
            "$0r1 = 1\n.irp n, 1\ns_mov_b32 s0, r\\n\n.endr",
            "q",
            "not give the same code",
        ),
        ("s_mov_b32 $0s0, 0", "x", "no symbol"),
    ] {
        let refusal = renamed(source, new).unwrap_err();
        assert!(refusal.contains(saying), "{source}: {refusal}");
    }
}

/// The source with its hints in braces.
fn hinted(settings: Value, source: &str) -> String {
    let mut editor = Editor::with(settings, json!({}));
    editor.write("m.inc", INCLUDED);
    let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}});
    let params = json!({"textDocument": {"uri": editor.uri("a.s")}, "range": range});
    let (hints, mut text) = (
        editor
            .open("a.s", source)
            .request("textDocument/inlayHint", params),
        source.to_string(),
    );
    for hint in items(&hints).iter().rev() {
        let at = offsets(
            source,
            &json!({"start": hint["position"], "end": hint["position"]}),
        )
        .start;
        text.insert_str(at, &format!("{{{}}}", string(&hint["label"])));
    }
    text
}

#[test]
fn hints_give_the_value_at_each_line() {
    let expected = ".include \"m.inc\"\nx = 1\n.set y, x + TILE{= 5} // five\ns_nop y{=5}\ny = y * 2{= 10}\n\
                    fill y{=10}\n.rept 2\nx = x + 1\ns_nop x + N{=7}\n.endr\nend: s_branch end";
    let source = String::from_iter(expected.split(['{', '}']).step_by(2));
    let settings = json!({"target": "gfx900", "liveHints": false, "defines": {"N": 7}});
    assert_eq!(hinted(settings, &source), expected);
}

#[test]
fn hints_give_the_live_registers() {
    let expected = ".include \"m.inc\"\nv_mov_b32 v0, s0{live 0v 1s} ; first\nfill 1{live 1v 0s}\n\
                    ds_write_b32 v0, v1{live 2v 0s}\ns_endpgm{live 0v 0s}";
    let source = String::from_iter(expected.split(['{', '}']).step_by(2));
    assert_eq!(hinted(json!({"target": "gfx900"}), &source), expected);
    let broken = source + "\ns_endpgn";
    assert_eq!(hinted(json!({"target": "gfx900"}), &broken), broken);
}
