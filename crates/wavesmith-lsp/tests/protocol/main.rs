//! The server as an editor meets it. In a source, `$0` marks the cursor.

mod diagnostics;
mod fixes;
mod hints;
mod names;
mod rename;
mod robustness;

use std::collections::BTreeMap;
use std::io::{BufReader, PipeWriter, Write};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Response};
use serde_json::{Value, json};

struct Editor {
    folder: tempfile::TempDir,
    input: PipeWriter,
    output: Receiver<Message>,
    /// The result of `initialize`.
    server: Value,
    buffers: BTreeMap<String, String>,
    /// The latest for each URI.
    diagnostics: BTreeMap<String, Value>,
    publications: usize,
    /// What the server has shown or logged.
    messages: Vec<String>,
    /// The file and the position of the latest `$0`.
    cursor: (String, Value),
    version: i32,
}

/// As the protocol counts, in UTF-16.
fn position(text: &str, offset: usize) -> Value {
    let before = text[..offset].replace("\r\n", "\n").replace('\r', "\n");
    let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({"line": before.matches('\n').count(), "character": column})
}

fn is_place(text: &str, at: usize) -> bool {
    text.is_char_boundary(at) && !(text[..at].ends_with('\r') && text[at..].starts_with('\n'))
}

fn offsets(text: &str, range: &Value) -> std::ops::Range<usize> {
    let offset = |end| {
        let mut places = (0..=text.len()).filter(|&at| is_place(text, at));
        places.find(|&at| position(text, at) == range[end]).unwrap()
    };
    offset("start")..offset("end")
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn string(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is no string"))
        .into()
}

impl Editor {
    fn unstarted() -> Editor {
        let (server_input, input) = std::io::pipe().unwrap();
        let (from_server, mut server_output) = std::io::pipe().unwrap();
        let serve = move || wavesmith_lsp::serve(Box::new(server_input), &mut server_output);
        std::thread::Builder::new()
            .stack_size(8 << 20)
            .spawn(serve)
            .unwrap();
        let (sender, output) = channel();
        std::thread::spawn(move || {
            let mut from_server = BufReader::new(from_server);
            while let Some(message) = Message::read(&mut from_server).unwrap() {
                _ = sender.send(message);
            }
        });
        Editor {
            folder: tempfile::tempdir().unwrap(),
            input,
            output,
            server: Value::Null,
            buffers: BTreeMap::new(),
            diagnostics: BTreeMap::new(),
            publications: 0,
            messages: Vec::new(),
            cursor: Default::default(),
            version: 0,
        }
    }

    fn with(settings: Value, capabilities: Value) -> Editor {
        let mut editor = Editor::unstarted();
        let params = json!({
            "rootUri": editor.uri(""),
            "initializationOptions": settings,
            "capabilities": capabilities,
        });
        editor.server = editor.request("initialize", params);
        editor.notify("initialized", json!({}));
        editor
    }

    fn on(target: &str) -> Editor {
        let abilities = json!({
            "codeAction": {"codeActionLiteralSupport": {}},
            "hover": {"contentFormat": ["markdown"]},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
        });
        Editor::with(
            json!({"target": target}),
            json!({"textDocument": abilities}),
        )
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    fn uri(&self, name: &str) -> String {
        match name.contains(':') {
            true => name.into(),
            false => format!("file://{}", self.path(name).display()),
        }
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn send_bytes(&mut self, body: &[u8]) {
        let header = format!("Content-Length: {}\r\n\r\n", body.len());
        self.input
            .write_all(&[header.as_bytes(), body].concat())
            .unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send_bytes(
            json!({"method": method, "params": params})
                .to_string()
                .as_bytes(),
        );
    }

    fn send_request(&mut self, id: i32, method: &str, params: Value) {
        let request = json!({"id": id, "method": method, "params": params});
        self.send_bytes(request.to_string().as_bytes());
    }

    fn response(&mut self) -> Response {
        loop {
            match self.output.recv_timeout(Duration::from_secs(300)).unwrap() {
                Message::Response(response) => return response,
                Message::Request(request) => self.messages.push(request.method),
                Message::Notification(told) if told.method.starts_with("window/") => {
                    self.messages.push(string(&told.params["message"]));
                }
                Message::Notification(told) => {
                    self.publications += 1;
                    self.diagnostics
                        .insert(string(&told.params["uri"]), told.params);
                }
            }
        }
    }

    fn error_code(&mut self) -> i32 {
        self.response().response_result.unwrap_err().code
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send_request(0, method, params);
        self.response().response_result.unwrap()
    }

    fn open(&mut self, name: &str, marked: &str) -> &mut Editor {
        let (uri, text) = (self.uri(name), marked.replace("$0", ""));
        self.cursor = (uri.clone(), position(&text, marked.find("$0").unwrap_or(0)));
        let document = json!({"uri": uri, "version": self.version, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
        self.buffers.insert(uri, text);
        self
    }

    fn close(&mut self, name: &str) {
        self.buffers.remove(&self.uri(name));
        self.notify(
            "textDocument/didClose",
            json!({"textDocument": {"uri": self.uri(name)}}),
        );
    }

    fn splice(&mut self, name: &str, range: std::ops::Range<usize>, new: &str) {
        let uri = self.uri(name);
        let text = self.buffers.get_mut(&uri).unwrap();
        let [start, end] = [range.start, range.end].map(|it| position(text, it));
        text.replace_range(range, new);
        self.version += 1;
        let params = json!({
            "textDocument": {"uri": uri, "version": self.version},
            "contentChanges": [{"range": {"start": start, "end": end}, "text": new}],
        });
        self.notify("textDocument/didChange", params);
    }

    fn replace(&mut self, name: &str, old: &str, new: &str) {
        let start = self.buffers[&self.uri(name)].find(old).unwrap();
        self.splice(name, start..start + old.len(), new);
    }

    /// Asks about the cursor.
    fn ask(&mut self, method: &str) -> Value {
        let (uri, at) = &self.cursor;
        let params = json!({"textDocument": {"uri": uri}, "position": at, "range": {"start": at, "end": at}});
        self.request(&format!("textDocument/{method}"), params)
    }

    /// What was last published for a file, once the server has caught up.
    fn published(&mut self, name: &str) -> Value {
        let params = json!({"textDocument": {"uri": "untitled:none"}});
        self.request("textDocument/documentSymbol", params);
        self.diagnostics
            .get(&self.uri(name))
            .cloned()
            .unwrap_or_default()
    }

    /// The line, from 1, and the text of a range.
    fn quote(&self, uri: &str, range: &Value) -> String {
        let on_disk = || std::fs::read_to_string(uri.strip_prefix("file://").unwrap()).unwrap();
        let text = self.buffers.get(uri).cloned().unwrap_or_else(on_disk);
        let text = text.trim_start_matches('\u{feff}');
        let line = range["start"]["line"].as_u64().unwrap() + 1;
        format!("{line} {}", &text[offsets(text, range)])
    }

    fn locations(&self, locations: &Value) -> Vec<String> {
        let show = |it: &Value| {
            let uri = string(&it["uri"]);
            format!(
                "{}:{}",
                uri.rsplit('/').next().unwrap(),
                self.quote(&uri, &it["range"])
            )
        };
        items(locations).iter().map(show).collect()
    }

    /// Each as its name, its line and the text that it underlines.
    fn faults(&mut self, name: &str) -> Vec<String> {
        let show = |editor: &Editor, it: &Value| {
            format!(
                "{} {}",
                string(&it["code"]),
                editor.quote(&editor.uri(name), &it["range"])
            )
        };
        let published = self.published(name);
        items(&published["diagnostics"])
            .iter()
            .map(|it| show(self, it))
            .collect()
    }

    fn first_message(&mut self, name: &str) -> String {
        string(&self.published(name)["diagnostics"][0]["message"])
    }
}

const NONE: [&str; 0] = [];
const LOAD: &str = "s_load_dword s3, s[0:1], 0";
