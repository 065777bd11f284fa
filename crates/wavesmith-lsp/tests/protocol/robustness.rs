//! Nothing that an editor sends, and nothing that is typed, ends or holds up the server.

use std::io::Write;

use lsp_server::ErrorCode;
use serde_json::{Value, json};

use crate::{Editor, NONE, is_place, position};

const METHODS: [&str; 10] = [
    "hover",
    "inlayHint",
    "prepareRename",
    "completion",
    "definition",
    "references",
    "codeAction",
    "documentSymbol",
    "semanticTokens/full",
    "semanticTokens/range",
];

#[test]
fn requests_out_of_turn_are_refused() {
    let mut editor = Editor::unstarted();
    let steps = [
        ("textDocument/hover", Some(ErrorCode::ServerNotInitialized)),
        ("initialize", None),
        ("initialize", Some(ErrorCode::InvalidRequest)),
        ("textDocument/formatting", Some(ErrorCode::MethodNotFound)),
        ("textDocument/hover", Some(ErrorCode::InvalidParams)),
        ("shutdown", None),
        ("textDocument/hover", Some(ErrorCode::InvalidRequest)),
    ];
    for (method, refusal) in steps {
        editor.send_request(1, method, Value::Null);
        let code = editor.response().response_result.err().map(|it| it.code);
        assert_eq!(code, refusal.map(|it| it as i32), "{method}");
    }
    editor.notify("exit", Value::Null);
    assert!(editor.output.recv().is_err());
}

#[test]
fn a_malformed_message_gets_an_error_and_the_next_is_read() {
    let frame = |body: &str| format!("Content-Length: {}\r\n\r\n{body}", body.len());
    let (unparsable, invalid) = (json!([null, -32700]), json!([null, -32600]));
    let cases = [
        (frame(""), &unparsable),
        (frame("{"), &unparsable),
        (frame(&"[".repeat(100_000)), &unparsable),
        (frame("[]"), &invalid),
        (frame("7"), &invalid),
        (frame(r#"{"id":null}"#), &invalid),
        (
            "noise\r\n\r\nContent-Length: many\r\n\r\n{}".to_owned() + &frame("7"),
            &invalid,
        ),
        (
            "Content-Length: 99999999999999\r\n\r\n{}".into(),
            &unparsable,
        ),
        ("content-length:1\n\n{\"too\":\"long\"}".into(), &unparsable),
        (frame(r#"{"id":"x","method":5}"#), &json!(["x", -32600])),
        (
            frame(r#"{"id":1,"method":"initialize"}"#),
            &json!([1, null]),
        ),
    ];
    let (input, mut output) = (String::from_iter(cases.iter().map(|it| &*it.0)), Vec::new());
    wavesmith_lsp::serve(Box::new(std::io::Cursor::new(input)), &mut output).unwrap();
    let output = String::from_utf8(output).unwrap();
    let answers = output.split("Content-Length: ").skip(1).map(|framed| {
        let (length, body) = framed.split_once("\r\n\r\n").unwrap();
        assert_eq!(length.parse(), Ok(body.len()));
        let answer: Value = serde_json::from_str(body).unwrap();
        json!([answer.get("id").unwrap(), answer["error"]["code"]])
    });
    assert_eq!(Vec::from_iter(answers), cases.map(|it| it.1.clone()));
}

#[test]
fn odd_parameters_are_passed_over() {
    let mut editor = Editor::on("gfx900");
    editor.open("a.s", "s_bad");
    let (uri, far) = (
        editor.uri("a.s"),
        json!({"line": u64::MAX, "character": u64::MAX}),
    );
    for odd in [
        json!(null),
        json!(-1),
        json!("x"),
        json!([[]]),
        json!({"line": -1}),
        far,
    ] {
        let range = json!({"start": odd, "end": odd});
        let params = json!({
            "textDocument": {"uri": uri}, "position": odd, "range": range, "context": odd, "settings": odd,
            "contentChanges": [odd, {"range": range, "text": ""}],
        });
        editor.notify("textDocument/didChange", params.clone());
        editor.notify("workspace/didChangeConfiguration", params.clone());
        editor.notify("textDocument/didOpen", odd);
        for method in METHODS {
            editor.request(&format!("textDocument/{method}"), params.clone());
        }
    }
    assert_eq!(editor.faults("a.s"), ["unknown-instruction 1 s_bad"]);
}

#[test]
fn stray_bytes_and_half_characters_keep_their_width() {
    let mut editor = Editor::on("gfx900");
    let start =
        br#"{"method":"textDocument/didOpen","params":{"textDocument":{"uri":"a:","text":"/*"#;
    editor.send_bytes(
        &[
            &start[..],
            b"\xe9",
            br#"\ud83d \ud83d\ude00\\ud83d*/s_bad"}}}"#,
        ]
        .concat(),
    );
    assert_eq!(
        editor.published("a:")["diagnostics"][0]["range"]["start"]["character"],
        15
    );
}

#[test]
fn runaway_sources_end_with_a_fault() {
    let mut editor = Editor::on("gfx900");
    editor.write("self.inc", ".include \"self.inc\"\n.include \"self.inc\"\n");
    let long_line = format!(".rept 1 << 30\nx = 1 // {}\n.endr", "-".repeat(4000));
    let cases = [
        (&*long_line, "expansion-limit"),
        (".macro m\nm\nm\n.endm\nm", "macro-depth-limit"),
        (".include \"self.inc\"", "include-depth-limit"),
        (".include \"a.s\"", "include-depth-limit"),
        (".fill 1 << 30, 4, 0xbf800000", "section-size-limit"),
        (".include \".\"", "missing-file"),
        (".incbin \"/dev/zero\"", "missing-file"),
    ];
    for (source, name) in cases {
        let faults = editor.open("a.s", source).faults("a.s");
        assert!(
            faults.iter().any(|it| it.starts_with(name)),
            "{source} {faults:?}"
        );
    }
    editor.open("a.s", ".zero 5 << 20");
    assert!(editor.first_message("a.s").contains("too many to check"));
    editor
        .open("a.s", ".include \"b.s\"")
        .open("b.s", ".include \"c.s\"")
        .open("c.s", ".include \"a.s\"");
    assert!(editor.faults("a.s")[0].starts_with("include-depth-limit"));
}

#[test]
fn a_burst_of_edits_is_assembled_as_one() {
    let mut editor = Editor::on("gfx900");
    // The rest arrives while the server is busy with this.
    editor
        .open("slow.s", ".rept 100000\nx = 1\n.endr")
        .open("a.s", "");
    let document = json!({"textDocument": {"uri": editor.uri("a.s")}});
    let mut burst = Vec::from([
        json!({"id": 1, "method": "textDocument/documentSymbol", "params": document}),
        json!({"id": 2, "method": "textDocument/hover", "params": document}),
        json!({"id": 3, "method": "textDocument/completion", "params": document}),
        json!({"method": "$/cancelRequest", "params": {"id": 3}}),
    ]);
    burst.extend((1..=100).map(|version| {
        let params = json!({
            "textDocument": {"uri": editor.uri("a.s"), "version": version},
            "contentChanges": [{"text": format!(".error \"{version}\"")}],
        });
        json!({"method": "textDocument/didChange", "params": params})
    }));
    burst[0]["params"]["textDocument"]["uri"] = editor.uri("slow.s").into();
    let frame = |it: &Value| format!("Content-Length: {}\r\n\r\n{it}", it.to_string().len());
    editor
        .input
        .write_all(String::from_iter(burst.iter().map(frame)).as_bytes())
        .unwrap();
    editor.response().response_result.unwrap();
    assert_eq!(editor.error_code(), ErrorCode::ContentModified as i32);
    assert_eq!(editor.error_code(), ErrorCode::RequestCanceled as i32);
    assert_eq!(editor.first_message("a.s"), "100");
    assert_eq!(editor.publications, 3);
}

/// After each random edit every request is answered, and as for the same text newly opened.
#[test]
fn random_edits_keep_the_server_in_step() {
    let pieces = [
        "\n",
        "\n",
        "\r\n",
        " ",
        "é😀",
        "/*",
        "*/",
        "//",
        "#",
        "\"",
        "'",
        "\\",
        "\\a",
        ":",
        "::",
        "=",
        ",",
        "[",
        "(",
        "@",
        "x",
        "x",
        "1",
        "1f",
        "1b",
        "x:",
        "\nx = 2\n",
        ".macro m a\n",
        "\n.endm\n",
        "\nm x\n",
        ".rept 2\n",
        ".endr\n",
        ".if x\n",
        ".set ",
        ".include ",
        "\ns_nop x\n",
        "v_mov_b32 v1, ",
        "\ns_load_dword s3, s[0:1], 0\n",
        "s3",
        ".amdhsa_kernel ",
        ".amdgpu_metadata",
        ".end_amdgpu_metadata",
        "\0",
    ];
    let (mut editor, mut random) = (Editor::on("gfx900"), fastrand::Rng::with_seed(1));
    let rounds = std::env::var("EDITS").map_or(150, |it| it.parse().unwrap());
    for round in 0..rounds {
        if round % 30 == 0 {
            editor.open("a.s", "");
        }
        let text = editor.buffers[&editor.uri("a.s")].clone();
        let places = Vec::from_iter((0..=text.len()).filter(|&at| is_place(&text, at)));
        let first = random.usize(..places.len());
        let last = (first + random.usize(..3)).min(places.len() - 1);
        editor.splice(
            "a.s",
            places[first]..places[last],
            pieces[random.usize(..pieces.len())],
        );
        let text = editor.buffers[&editor.uri("a.s")].clone();
        let at = position(&text, places[first]);
        let answers = ["a.s", "fresh.s"].map(|name| {
            if name == "fresh.s" {
                editor.open(name, &text);
            }
            editor.cursor = (editor.uri(name), at.clone());
            let colors = editor.ask("semanticTokens/full")["data"].take();
            (colors, editor.ask("documentSymbol"), editor.faults(name))
        });
        assert_eq!(answers[0], answers[1], "{text:?}");
        for method in METHODS {
            editor.ask(method);
        }
    }
    assert_eq!(editor.messages, NONE);
}
