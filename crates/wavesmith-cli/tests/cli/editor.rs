//! `wavesmith lsp` as a process. The protocol's own tests are in `wavesmith-lsp`.

use crate::{Sandbox, in_crate};

#[test]
fn the_exit_status_tells_whether_the_editor_asked_for_a_shutdown() {
    let frame = |body: &str| format!("Content-Length: {}\r\n\r\n{body}", body.len());
    let [start, shutdown, exit] = [
        r#"{"id":1,"method":"initialize","params":{}}"#,
        r#"{"id":2,"method":"shutdown"}"#,
        r#"{"method":"exit"}"#,
    ]
    .map(frame);
    let sandbox = Sandbox::new();
    let said = sandbox.feed(
        "wavesmith lsp --stdio --clientProcessId=1",
        &format!("{start}{shutdown}{exit}"),
    );
    assert!(
        said.prints()
            .ends_with(&frame(r#"{"jsonrpc":"2.0","id":2,"result":null}"#))
    );
    sandbox
        .feed("wavesmith lsp", &format!("{start}{exit}"))
        .ends(1, "");
}

#[test]
#[ignore = "needs Neovim"]
fn neovim_works_with_the_documented_set_up() {
    let page = std::fs::read_to_string(in_crate("../../docs/editors.md")).unwrap();
    let set_up = page.split("```lua\n").nth(1).unwrap().split("```").next();
    let sandbox = Sandbox::new();
    sandbox.write("init.lua", set_up.unwrap());
    sandbox.write("session.lua", include_str!("neovim.lua"));
    let run = sandbox.run(
        "HOME=$PWD timeout 120 nvim --headless -n -i NONE -u init.lua -c 'luafile session.lua' -c 'cquit 1'",
    );
    run.ends(0, "the session went as expected");
}

#[test]
#[ignore = "needs Node.js"]
fn the_extension_for_vs_code_sends_its_settings_with_initialize() {
    let sandbox = Sandbox::new();
    let settings = r#"{ wavesmithCommand: "wavesmith", wavesmith: { target: "gfx942" } }"#;
    sandbox.write(
        "modules/vscode.js",
        format!(
            "exports.workspace = {{ getConfiguration: () => new Map(Object.entries({settings})) }};"
        ),
    );
    sandbox.write(
        "modules/vscode-languageclient/node.js",
        "exports.LanguageClient = class {
            constructor(id, name, server, options) { this.options = options; }
            start() { console.log(JSON.stringify(this.options.initializationOptions())); }
        };",
    );
    sandbox.write(
        "extension.js",
        include_str!("../../../../editors/vscode/extension.js"),
    );
    let sent = sandbox.run("NODE_PATH=modules node -e 'require(\"./extension\").activate()'");
    assert_eq!(sent.prints(), "{\"target\":\"gfx942\"}\n");
}
