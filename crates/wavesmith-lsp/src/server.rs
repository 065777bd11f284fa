//! The loop that takes messages, and assembles whenever none is waiting.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, channel};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::Value;

use crate::diagnostics::Published;
use crate::json::{items, object};
use crate::semantic_tokens::{self, SentTokens};
use crate::settings::Settings;
use crate::store::File;
use crate::text::Encoding;
use crate::transport::{self, Malformed};
use crate::workspace::Workspace;
use crate::{complete, fixes, hover, inlay_hints, navigate, outline, rename, uri};

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const INCREMENTAL: u8 = 2;
const WATCHED: &str = "**/*.{s,S,asm,inc}";
const PANICKED: &str = "wavesmith has met a fault of its own; please report it with this source";

/// A request about one file.
pub struct Query<'a> {
    pub workspace: &'a Workspace,
    pub file: Rc<File>,
    pub params: &'a Value,
    /// What the editor can do with a text document.
    pub capabilities: &'a Value,
    pub sent: &'a mut SentTokens,
    /// Why the request cannot be met, for the editor to show.
    pub refusal: Option<String>,
}

impl Query<'_> {
    pub fn offset(&self) -> Option<usize> {
        self.file.text.offset(&self.params["position"])
    }
}

type Handler = fn(&mut Query) -> Option<Value>;

/// By the name after `textDocument/`.
const HANDLERS: [(&str, Handler); 12] = [
    ("codeAction", fixes::actions),
    ("completion", complete::items),
    ("definition", navigate::definition),
    ("documentSymbol", outline::symbols),
    ("hover", hover::describe),
    ("inlayHint", inlay_hints::in_range),
    ("prepareRename", rename::prepare),
    ("references", navigate::references),
    ("rename", rename::edits),
    ("semanticTokens/full", semantic_tokens::whole),
    ("semanticTokens/full/delta", semantic_tokens::whole),
    ("semanticTokens/range", semantic_tokens::part),
];

type Incoming = Result<Message, Malformed>;
type Answer = Result<Value, (ErrorCode, String)>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    Running,
    ShutDown,
}

struct Server<'a> {
    output: &'a mut dyn Write,
    phase: Phase,
    /// The parameters of `initialize`.
    client: Value,
    workspace: Workspace,
    published: Published,
    sent: SentTokens,
    waiting: VecDeque<Incoming>,
    requests_sent: i32,
    /// Whether the disk has been polled since the latest message.
    has_polled: bool,
}

/// Serves one editor until it exits. Gives whether the editor sent `shutdown` first.
pub fn serve(input: Box<dyn Read + Send>, output: &mut dyn Write) -> io::Result<bool> {
    let (sender, receiver) = channel();
    // The editor must never wait to write, or each side could wait for the other.
    std::thread::Builder::new().spawn(move || {
        let mut input = BufReader::new(input);
        while let Some(message) = transport::read(&mut input)
            && sender.send(message).is_ok()
        {}
    })?;
    let mut server = Server {
        output,
        phase: Phase::Starting,
        client: Value::Null,
        workspace: Workspace::default(),
        published: Published::default(),
        sent: SentTokens::default(),
        waiting: VecDeque::new(),
        requests_sent: 0,
        has_polled: false,
    };
    match server.run(&receiver) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok(server.phase == Phase::ShutDown),
    }
}

impl Server<'_> {
    fn run(&mut self, receiver: &Receiver<Incoming>) -> io::Result<()> {
        loop {
            self.waiting.extend(receiver.try_iter());
            if self.waiting.is_empty() && self.work()? {
                continue;
            }
            self.has_polled = false;
            match self.waiting.pop_front().or_else(|| receiver.recv().ok()) {
                None => return Ok(()),
                Some(Ok(Message::Notification(it))) if it.method == "exit" => return Ok(()),
                Some(Ok(Message::Notification(it))) => {
                    self.handle_notification(&it.method, &it.params)?
                }
                Some(Ok(Message::Request(request))) => {
                    let answer = self.answer(&request)?;
                    self.respond(request.id, answer)?;
                }
                Some(Ok(Message::Response(_))) => {}
                Some(Err(malformed)) => malformed.answer(self.output)?,
            }
        }
    }

    /// Assembles one source, or else publishes. Says whether more may be left to do.
    fn work(&mut self) -> io::Result<bool> {
        if self.phase != Phase::Running {
            return Ok(false);
        }
        if !std::mem::replace(&mut self.has_polled, true) {
            self.workspace.poll_disk();
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| self.workspace.refresh_one()));
        match outcome {
            Ok(true) => {}
            Ok(false) => {
                for params in self.published.update(&self.workspace) {
                    self.notify("textDocument/publishDiagnostics", params)?;
                }
                return Ok(false);
            }
            Err(_) => self.tell("window/showMessage", ERROR, PANICKED)?,
        }
        Ok(true)
    }

    fn notify(&mut self, method: &str, params: Value) -> io::Result<()> {
        let method = method.into();
        Message::from(Notification { method, params }).write(&mut self.output)
    }

    /// The answer is not awaited.
    fn request(&mut self, method: &str, params: Value) -> io::Result<()> {
        self.requests_sent = self.requests_sent.wrapping_add(1);
        let (id, method) = (self.requests_sent.into(), method.into());
        Message::from(Request { id, method, params }).write(&mut self.output)
    }

    fn tell(&mut self, method: &str, kind: u8, message: &str) -> io::Result<()> {
        self.notify(method, object! { "type": kind, "message": message })
    }

    fn respond(&mut self, id: RequestId, answer: Answer) -> io::Result<()> {
        let response = match answer {
            Ok(result) => Response {
                id,
                response_result: Ok(result),
            },
            Err((code, message)) => Response::new_err(id, code as i32, message),
        };
        Message::from(response).write(&mut self.output)
    }

    /// The parameters of the waiting notifications of one kind.
    fn pending_notifications(&self, method: &str) -> impl Iterator<Item = &Value> {
        self.waiting.iter().filter_map(move |it| match it {
            Ok(Message::Notification(it)) if it.method == method => Some(&it.params),
            _ => None,
        })
    }

    fn answer(&mut self, request: &Request) -> io::Result<Answer> {
        let refuse = |code, why: &str| Ok(Err((code, why.into())));
        let (method, params) = (&*request.method, &request.params);
        match (self.phase, method) {
            (Phase::Starting, "initialize") => return self.initialize(params).map(Ok),
            (Phase::Starting, _) => {
                return refuse(ErrorCode::ServerNotInitialized, "`initialize` comes first");
            }
            (Phase::ShutDown, _) => {
                return refuse(ErrorCode::InvalidRequest, "only `exit` is left");
            }
            (_, "initialize") => return refuse(ErrorCode::InvalidRequest, "this is the second"),
            (_, "workspace/executeCommand") if params["command"] == fixes::APPLY => {
                let edit = params["arguments"][0].clone();
                self.request("workspace/applyEdit", object! { "edit": edit })?;
                return Ok(Ok(Value::Null));
            }
            (_, "workspace/executeCommand") => {
                return refuse(ErrorCode::InvalidParams, "there is no such command");
            }
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                return Ok(Ok(Value::Null));
            }
            _ => {}
        }
        let name = method.strip_prefix("textDocument/");
        let Some(&(name, handler)) = HANDLERS.iter().find(|it| Some(it.0) == name) else {
            return refuse(
                ErrorCode::MethodNotFound,
                &format!("there is no `{method}`"),
            );
        };
        let Some(uri) = params["textDocument"]["uri"].as_str() else {
            return refuse(ErrorCode::InvalidParams, "expected `textDocument.uri`");
        };
        let is_this = |it: &Value| transport::request_id(&it["id"]).as_ref() == Some(&request.id);
        if self.pending_notifications("$/cancelRequest").any(is_this) {
            return refuse(ErrorCode::RequestCanceled, "cancelled");
        }
        // Editors ask after each key. In a burst, only the last text is worth assembling, and
        // requests for tokens and names can be answered from the previous assembly.
        let mut edits = self.pending_notifications("textDocument/didChange");
        let is_outdated = edits.any(|it| it["textDocument"]["uri"] == uri);
        drop(edits);
        if is_outdated && matches!(name, "codeAction" | "hover" | "inlayHint" | "rename") {
            return refuse(ErrorCode::ContentModified, "the text has changed since");
        }
        while !is_outdated && self.work()? {}
        let answer = catch_unwind(AssertUnwindSafe(|| {
            let Some(file) = self.workspace.store.by_uri(uri) else {
                return Ok(Value::Null);
            };
            let mut query = Query {
                workspace: &self.workspace,
                file,
                params,
                capabilities: &self.client["capabilities"]["textDocument"],
                sent: &mut self.sent,
                refusal: None,
            };
            let result = handler(&mut query).unwrap_or_default();
            (query.refusal).map_or(Ok(result), |why| Err((ErrorCode::RequestFailed, why)))
        }));
        Ok(answer.unwrap_or_else(|_| Err((ErrorCode::InternalError, PANICKED.into()))))
    }

    fn initialize(&mut self, params: &Value) -> io::Result<Value> {
        (self.phase, self.client) = (Phase::Running, params.clone());
        let store = &mut self.workspace.store;
        let folders = items(&params["workspaceFolders"]).iter();
        let folders = folders.map(|it| &it["uri"]).chain([&params["rootUri"]]);
        store.folders = folders
            .filter_map(|it| uri::to_path(it.as_str()?))
            .collect();
        let encodings = items(&params["capabilities"]["general"]["positionEncodings"]);
        let (encoding, encoding_name) = match encodings.iter().any(|it| it == "utf-8") {
            true => (Encoding::Utf8, "utf-8"),
            false => (Encoding::Utf16, "utf-16"),
        };
        store.encoding = encoding;
        self.configure(&Value::Null)?;
        let mut capabilities = object! {
            "positionEncoding": encoding_name,
            "textDocumentSync": object! { "openClose": true, "change": INCREMENTAL, "save": true },
            "completionProvider": object! { "triggerCharacters": vec![".", "\\"] },
            "definitionProvider": true,
            "documentSymbolProvider": true,
            "hoverProvider": true,
            "inlayHintProvider": true,
            "referencesProvider": true,
            "renameProvider": true,
            "semanticTokensProvider": semantic_tokens::capability(),
        };
        if params["capabilities"]["textDocument"]["rename"]["prepareSupport"] == true {
            capabilities["renameProvider"] = object! { "prepareProvider": true };
        }
        if fixes::takes_literals(&params["capabilities"]["textDocument"]) {
            capabilities["codeActionProvider"] = object! { "codeActionKinds": vec!["quickfix"] };
        } else {
            let applies_edits = params["capabilities"]["workspace"]["applyEdit"] == true;
            capabilities["codeActionProvider"] = applies_edits.into();
            capabilities["executeCommandProvider"] = object! { "commands": vec![fixes::APPLY] };
        }
        let about = object! { "name": "wavesmith", "version": env!("CARGO_PKG_VERSION") };
        Ok(object! { "capabilities": capabilities, "serverInfo": about })
    }

    /// `changed` goes on top of the options that the server started with.
    fn configure(&mut self, changed: &Value) -> io::Result<()> {
        let mut settings = Settings::default();
        let initial = settings.apply(&self.client["initializationOptions"]);
        let mut complaints = settings.apply(changed);
        match changed {
            Value::Null => complaints = initial,
            _ => complaints.retain(|it| !initial.contains(it)),
        }
        self.workspace.store.settings = settings;
        self.workspace.invalidate(&|_| true);
        let mut complaints = complaints.iter();
        complaints.try_for_each(|it| self.tell("window/showMessage", WARNING, it))
    }

    fn watch_files(&mut self) -> io::Result<()> {
        let watching = &self.client["capabilities"]["workspace"]["didChangeWatchedFiles"];
        if watching["dynamicRegistration"] != true {
            return Ok(());
        }
        let registration = object! {
            "id": "includes",
            "method": "workspace/didChangeWatchedFiles",
            "registerOptions": object! { "watchers": vec![object! { "globPattern": WATCHED }] },
        };
        let params = object! { "registrations": vec![registration] };
        self.request("client/registerCapability", params)
    }

    fn handle_notification(&mut self, method: &str, params: &Value) -> io::Result<()> {
        let (workspace, document) = (&mut self.workspace, &params["textDocument"]);
        let version = document["version"].as_i64();
        match (method, document["uri"].as_str()) {
            _ if self.phase != Phase::Running => {}
            ("initialized", _) => self.watch_files()?,
            ("workspace/didChangeConfiguration", _) if !params["settings"].is_null() => {
                self.configure(&params["settings"])?;
                if self.client["capabilities"]["workspace"]["inlayHint"]["refreshSupport"] == true {
                    self.request("workspace/inlayHint/refresh", Value::Null)?;
                }
            }
            ("workspace/didChangeWatchedFiles" | "textDocument/didSave", _) => {
                workspace.invalidate(&|unit| unit.lacks_file);
            }
            ("textDocument/didOpen", Some(uri)) => {
                let text = document["text"].as_str().unwrap_or_default();
                let name = workspace.store.open(uri, version.unwrap_or(0), text);
                workspace.opened(name);
            }
            ("textDocument/didChange", Some(uri)) => {
                let changes = items(&params["contentChanges"]);
                if let Some(name) = workspace.store.edit(uri, version, changes) {
                    workspace.invalidate(&|unit| unit.reads(&name));
                }
            }
            ("textDocument/didClose", Some(uri)) => {
                self.sent.forget(uri);
                if let Some(name) = workspace.store.close(uri) {
                    workspace.closed(&name);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
