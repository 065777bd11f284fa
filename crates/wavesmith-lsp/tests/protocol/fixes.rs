//! Quick fixes, applied as an editor would.

use lsp_server::Message;
use serde_json::json;

use crate::{Editor, LOAD, NONE, items, offsets, string};

impl Editor {
    fn titles(&mut self) -> Vec<String> {
        let actions = self.ask("codeAction");
        items(&actions)
            .iter()
            .map(|it| string(&it["title"]))
            .collect()
    }

    /// Gives the text of the file that it changes, which must leave no fault at the cursor.
    fn apply(&mut self, index: usize) -> String {
        let actions = self.ask("codeAction");
        let changes = actions[index]["edit"]["changes"].as_object().unwrap();
        let (uri, edits) = changes.iter().next().unwrap();
        let range = offsets(&self.buffers[uri], &edits[0]["range"]);
        self.splice(uri, range, &string(&edits[0]["newText"]));
        assert_eq!(self.faults(&self.cursor.0.clone()), NONE);
        self.buffers[uri].clone()
    }
}

#[test]
fn the_assemblers_replacement_is_offered_on_its_line() {
    let mut editor = Editor::on("gfx900");
    editor.open("a.s", "$0/* 😀 */ v_mov_b23 v1, 0\ns_endpgm");
    assert_eq!(editor.titles(), ["Replace `v_mov_b23` with `v_mov_b32`"]);
    assert_eq!(editor.apply(0), "/* 😀 */ v_mov_b32 v1, 0\ns_endpgm");
    assert_eq!(
        editor.open("b.s", "v_mov_b23 v1, 0\n$0s_endpgm").titles(),
        NONE
    );
}

#[test]
fn a_finding_is_cured_or_allowed() {
    let source = |line: &str| format!("\t{LOAD}\r\n\t{line}\r\n\ts_endpgm\r\n");
    let mut editor = Editor::on("gfx900");
    editor.open("a.s", &source("v_mov_b32 $0v1, s3"));
    let titles = [
        "Insert `s_waitcnt lgkmcnt(0)`",
        "Allow `missing-wait` on this line",
    ];
    assert_eq!(editor.titles(), titles);
    assert_eq!(
        editor.apply(0),
        source("s_waitcnt lgkmcnt(0)\r\n\tv_mov_b32 v1, s3")
    );
    editor.open("a.s", &source("v_mov_b32 $0v1, s3 "));
    assert_eq!(
        editor.apply(1),
        source("v_mov_b32 v1, s3 // wavesmith: allow(missing-wait) ")
    );
    editor.open(
        "a.s",
        &source("v_mov_b32 $0v1, s3 ; wavesmith: allow(slack)"),
    );
    assert_eq!(
        editor.apply(1),
        source("v_mov_b32 v1, s3 ; wavesmith: allow(missing-wait, slack)")
    );
}

#[test]
fn from_a_call_the_cure_goes_in_the_macro_and_the_comment_on_the_call() {
    let (macros, call) = (
        ".macro use\n  v_mov_b32 v1, s3\n.endm\n",
        format!(".include \"m.inc\"\n{LOAD}\nuse$0\ns_endpgm"),
    );
    let mut editor = Editor::on("gfx900");
    editor.open("m.inc", macros).open("a.s", &call);
    assert!(editor.titles()[0].ends_with("in the macro `use`, for all its calls"));
    assert_eq!(
        editor.apply(0),
        macros.replace("v_mov", "s_waitcnt lgkmcnt(0)\n  v_mov")
    );
    editor.open("m.inc", macros).open("a.s", &call);
    assert_eq!(
        editor.apply(1),
        call.replace("$0", " // wavesmith: allow(missing-wait)")
    );
}

#[test]
fn no_cure_spoils_a_counted_branch() {
    let mut editor = Editor::on("gfx900");
    editor.open("m.inc", ".macro use\nv_mov_b32 v1, s3\n.endm");
    for branch in [
        "s_cbranch_scc0 3",
        "s_cbranch_scc0 1 + 2",
        ".long 0xbf840003",
    ] {
        for user in ["v_mov_b32 v1, s3", "use"] {
            let source = format!(".include \"m.inc\"\n{branch}\n{LOAD}\n$0{user}\ns_endpgm");
            assert_eq!(
                editor.open("a.s", &source).titles(),
                ["Allow `missing-wait` on this line"],
                "{source}"
            );
        }
    }
}

#[test]
fn an_editor_without_code_action_literals_gets_commands() {
    let capabilities = json!({"workspace": {"applyEdit": true}});
    let mut editor = Editor::with(json!({"target": "gfx900"}), capabilities);
    let offered = editor.server["capabilities"].clone();
    assert_eq!(offered["codeActionProvider"], true);
    let command = editor.open("a.s", "$0s_endpgn").ask("codeAction")[0].take();
    assert_eq!(
        command["command"],
        offered["executeCommandProvider"]["commands"][0]
    );
    assert!(command["command"].is_string() && command.get("edit").is_none());

    editor.send_request(1, "workspace/executeCommand", command);
    let Ok(Message::Request(request)) = editor.output.recv() else {
        panic!("the server asks for the edit")
    };
    assert_eq!(request.method, "workspace/applyEdit");
    let edit = &request.params["edit"]["changes"][editor.uri("a.s")][0];
    assert_eq!(edit["newText"], "s_endpgm");
    assert!(editor.response().response_result.is_ok());
}
