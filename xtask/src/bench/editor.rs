//! How long the language server takes from an edit of a large kernel to its diagnostics.

use super::measure::Cores;
use super::sources;
use crate::objects::{compile, standalone_kernels};
use anyhow::{Context, Result, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;
use wavesmith_asm::{NoIncludes, Options};

pub const NAME: &str = "language-server";
const LINES: usize = 30_000;
const GOAL_MILLISECONDS: f64 = 50.0;
const REPEATS: usize = 25;
const URI: &str = "file:///kernel.s";

/// What takes the place of a wait in the middle of the kernel, and the fault that this must bring.
const EDITS: [(&str, &str, Option<&str>); 3] = [
    ("removes a wait", "", Some("missing-wait")),
    ("misspells it", "s_waitcn", Some("unknown-instruction")),
    ("puts it back", WAIT, None),
];
const WAIT: &str = "s_waitcnt vmcnt(0)";

/// clang's kernels end to end as one, so that the checker follows all of it.
pub fn kernel(size: usize) -> Result<String> {
    let mut parts = Vec::new();
    for source in standalone_kernels()? {
        let text = compile(&source, "gfx90a", "-O2")?;
        let routines = text.split("\n.Lfunc_end");
        let kernels = routines.filter(|it| it.contains("s_endpgm") && !it.contains("pc_b64"));
        parts.extend(kernels.map(|kernel| {
            let is_instruction = |line: &str| {
                let rest = line.strip_prefix('\t');
                rest.is_some_and(|it| it.starts_with(char::is_lowercase))
            };
            let lines = kernel.lines();
            let code = lines.filter(|it| is_instruction(it) || it.starts_with(".LBB"));
            let leave = "s_waitcnt vmcnt(0) lgkmcnt(0)\n\ts_branch .Lnext";
            Vec::from_iter(code).join("\n").replace("s_endpgm", leave) + "\n.Lnext:\n"
        }));
    }
    let (mut body, mut lines) = (String::new(), 0);
    for (number, part) in parts.iter().cycle().enumerate() {
        if lines >= size {
            break;
        }
        body += &part.replace(".L", &format!(".L{number}_"));
        lines += part.lines().count();
    }
    Ok(sources::kernel("edited", &[&sources::symbolic(&body)?]))
}

struct Server {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Server {
    fn send(&mut self, message: impl Into<Message>) -> Result<()> {
        let input = self.process.stdin.as_mut().context("no pipe")?;
        Ok(message.into().write(input)?)
    }

    /// Sends a notification, and waits for the diagnostics of that version.
    fn tell(&mut self, method: &str, params: Value) -> Result<Vec<Value>> {
        let version = params["textDocument"]["version"].clone();
        self.send(Notification::new(method.into(), params))?;
        loop {
            let message = Message::read(&mut self.output)?.context("the server has ended")?;
            if let Message::Notification(mut told) = message
                && told.params["version"] == version
                && let Value::Array(diagnostics) = told.params["diagnostics"].take()
            {
                return Ok(diagnostics);
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub fn table(wavesmith: &Path, cores: &Cores, _: &super::Options) -> Result<String> {
    cores.confine_to(2)?;
    let text = kernel(LINES)?;
    let lines = Vec::from_iter(text.lines());
    let assembled =
        wavesmith_asm::assemble("", text.as_bytes(), &Options::default(), &mut NoIncludes);
    let object = assembled.object.context("the kernel does not assemble")?;
    let report = wavesmith_check::check(&object, &Default::default());
    let checked = report.instructions;
    ensure!(
        checked > LINES * 9 / 10,
        "the checker sees only {checked} instructions"
    );
    let is_wait = |line: &&str| line.split("//").next().is_some_and(|it| it.trim() == WAIT);
    let line = LINES / 2
        + lines[LINES / 2..]
            .iter()
            .position(is_wait)
            .context("no wait")?;

    let mut command = Command::new(wavesmith);
    let mut process = command
        .arg("lsp")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let output = BufReader::new(process.stdout.take().context("no pipe")?);
    let mut server = Server { process, output };
    server.send(Request::new(
        0.into(),
        "initialize".into(),
        json!({"capabilities": {}}),
    ))?;
    let opened = json!({"textDocument": {"uri": URI, "version": 0, "text": text}});
    let standing = server.tell("textDocument/didOpen", opened)?;
    ensure!(
        standing.len() == report.findings.len(),
        "the server and the checker disagree"
    );

    let (mut samples, mut version) = (EDITS.map(|_| Vec::new()), 0);
    let range =
        json!({"start": {"line": line, "character": 0}, "end": {"line": line + 1, "character": 0}});
    for _ in 0..REPEATS {
        for ((edit, new, fault), samples) in EDITS.iter().zip(&mut samples) {
            version += 1;
            let change = json!({
                "textDocument": {"uri": URI, "version": version},
                "contentChanges": [{"range": range, "text": format!("\t{new}\n")}],
            });
            let start = Instant::now();
            let found = server.tell("textDocument/didChange", change)?;
            samples.push(start.elapsed().as_secs_f64() * 1e3);
            let is_right = match fault {
                Some(name) => found
                    .iter()
                    .any(|it| it["code"] == *name && !standing.contains(it)),
                None => found == standing,
            };
            ensure!(is_right, "wrong diagnostics after the edit that {edit}");
        }
    }
    let mut table = String::from(
        "\n| workload | edit | median, to diagnostics | slowest | target |\n| --- | --- | --- | --- | --- |\n",
    );
    for ((edit, ..), mut samples) in EDITS.into_iter().zip(samples) {
        samples.sort_by(f64::total_cmp);
        let (median, slowest) = (samples[REPEATS / 2], samples[REPEATS - 1]);
        let verdict = if median <= GOAL_MILLISECONDS {
            "met"
        } else {
            "missed"
        };
        table += &format!(
            "| {NAME}, {} lines | {edit} | {median:.1} ms | {slowest:.1} ms | {GOAL_MILLISECONDS} ms: {verdict} |\n",
            lines.len()
        );
    }
    Ok(table)
}
