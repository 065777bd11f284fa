//! Quick fixes: the assembler's replacements, the checker's cures, and comments that allow.

use std::ops::Range;

use serde_json::Value;
use wavesmith_asm::{Statement, StepKind};
use wavesmith_check::source::{ALLOW, Source};
use wavesmith_check::{Cure, editor};

use crate::diagnostics::{Marker, span};
use crate::json::{items, object};
use crate::server::Query;
use crate::store::{File, Reader, Store};
use crate::unit::{Fault, Unit};

/// A longer menu helps nobody.
const MOST_FAULTS: usize = 20;

/// The command that applies the `WorkspaceEdit` in its argument.
pub const APPLY: &str = "wavesmith.applyEdit";

/// Whether the editor takes code actions that hold their edit. Any other must be given commands.
pub fn takes_literals(capabilities: &Value) -> bool {
    capabilities["codeAction"]["codeActionLiteralSupport"].is_object()
}

struct Action {
    title: String,
    /// A `WorkspaceEdit`.
    edit: Value,
    is_preferred: bool,
}

impl Action {
    fn new(title: String, file: &File, range: Range<usize>, new: &str) -> Action {
        let mut changes = object! {};
        let edit = object! { "range": file.text.range(range), "newText": new };
        changes[&file.uri] = vec![edit].into();
        Action {
            title,
            edit: object! { "changes": changes },
            is_preferred: true,
        }
    }
}

pub fn actions(query: &mut Query) -> Option<Value> {
    let (store, file) = (&query.workspace.store, &query.file);
    let only = items(&query.params["context"]["only"]);
    if !only.is_empty() && !only.iter().any(|kind| kind == "quickfix" || kind == "") {
        return None;
    }
    // The cursor need only be on the line.
    let asked = file.text.offsets(&query.params["range"])?;
    let lines = file.text.line_at(asked.start).start..=file.text.line_at(asked.end).end;
    let mut all: Vec<Value> = Vec::new();
    for unit in query.workspace.roots() {
        let here = (unit.markers.iter())
            .filter(|it| it.file == file.name && lines.contains(&it.range.start));
        let here = here.filter_map(|it| Some((it, &unit.faults[it.fault?])));
        let here = Vec::from_iter(here.take(MOST_FAULTS));
        let mut places = cure_places(store, unit, &here).into_iter();
        for (marker, fault) in here {
            let cure = cure_of(fault).and_then(|it| cure(store, file, it, &places.next()??));
            let actions = [
                replacement(store, fault),
                cure,
                allow_comment(file, marker, fault),
            ];
            for action in actions.into_iter().flatten() {
                if all.iter().all(|it| it["edit"] != action.edit) {
                    all.push(object! {
                        "title": action.title,
                        "kind": "quickfix",
                        "diagnostics": vec![marker.json.clone()],
                        "isPreferred": action.is_preferred,
                        "edit": action.edit,
                    });
                }
            }
        }
    }
    if !takes_literals(query.capabilities) {
        for action in &mut all {
            let (title, edit) = (action["title"].take(), action["edit"].take());
            *action = object! { "title": title, "command": APPLY, "arguments": vec![edit] };
        }
    }
    Some(all.into())
}

fn replacement(store: &Store, fault: &Fault) -> Option<Action> {
    let fix = fault.diagnostic.fix.as_ref()?;
    let (file, range) = (store.by_name(&fix.position.file)?, span(&fix.position));
    let old = &fix.position.source_line[fix.position.underline.clone()];
    let title = match (old.trim(), fix.replacement.trim()) {
        ("", new) => format!("Insert `{new}`"),
        (old, "") => format!("Remove `{old}`"),
        (old, new) => format!("Replace `{old}` with `{new}`"),
    };
    Some(Action::new(title, &file, range, &fix.replacement))
}

fn cure_of(fault: &Fault) -> Option<&Cure> {
    fault.finding.as_ref()?.cure.as_ref()
}

/// One for each fault that has a cure.
fn cure_places(store: &Store, unit: &Unit, faults: &[(&Marker, &Fault)]) -> Vec<Option<Statement>> {
    let cures = Vec::from_iter(faults.iter().filter_map(|it| cure_of(it.1)));
    let Some(root) = store.by_name(&unit.root).filter(|_| !cures.is_empty()) else {
        return Vec::new();
    };
    let mut source = Source {
        name: &root.name,
        text: &root.text.bytes,
        options: &store.settings.assembling(unit.given_target),
        includes: &mut Reader::new(store, &root),
    };
    editor::places(&mut source, &cures)
}

fn cure(store: &Store, asked: &File, cure: &Cure, before: &Statement) -> Option<Action> {
    let (file, at) = (
        store.by_name(&before.position.file)?,
        span(&before.position).start,
    );
    let place = match before.chain.first().map(|it| &it.kind) {
        Some(StepKind::Macro(name)) => format!(" in the macro `{name}`, for all its calls"),
        Some(StepKind::Repeat) => " in the repeated block".into(),
        _ if file.name != asked.name => format!(" in {}", file.short_name()),
        _ => String::new(),
    };
    let title = format!("Insert `{}`{place}", cure.instructions.join("`, `"));
    let new = editor::insertion(&file.text.bytes, at, cure);
    Some(Action::new(
        title,
        &file,
        at..at,
        &String::from_utf8_lossy(&new),
    ))
}

fn allow_comment(file: &File, marker: &Marker, fault: &Fault) -> Option<Action> {
    let name = fault
        .finding
        .as_ref()
        .filter(|_| !marker.range.is_empty())?
        .name;
    let line = file.text.line_at(marker.range.start);
    let written = &file.text.bytes[line.clone()];
    // Only a line's first list counts.
    let (at, new) = match memchr::memmem::find(written, ALLOW.as_bytes()) {
        Some(list) => (list + ALLOW.len(), format!("{name}, ")),
        None => (
            written.trim_ascii_end().len(),
            format!(" // {ALLOW}{name})"),
        ),
    };
    let (title, at) = (format!("Allow `{name}` on this line"), line.start + at);
    Some(Action {
        is_preferred: false,
        ..Action::new(title, file, at..at, &new)
    })
}
