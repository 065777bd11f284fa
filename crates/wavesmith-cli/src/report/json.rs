//! Diagnostics as JSON Lines. The fields are promised stable: add to them, never change one.

use serde_json::{Value, json};
use wavesmith_asm::{Diagnostic, Fix, Label, Level, Position, Step, StepKind};

use crate::failure::Failure;

pub fn diagnostic(diagnostic: &Diagnostic, out: &mut String) {
    *out += &format!("{}\n", diagnostic_fields(diagnostic));
}

pub fn diagnostic_fields(diagnostic: &Diagnostic) -> Value {
    let label = |label: &Label| placed(&label.position, json!({ "message": label.text }));
    let fix = |fix: &Fix| placed(&fix.position, json!({ "replacement": fix.replacement }));
    let step = |step: &Step| {
        let (kind, name) = match &step.kind {
            StepKind::Macro(name) => ("macro", Some(name)),
            StepKind::Repeat => ("repeat", None),
            StepKind::Include => ("include", None),
        };
        placed(&step.position, json!({ "kind": kind, "macro": name }))
    };
    let fields = json!({
        "name": diagnostic.name,
        "severity": super::level_name(diagnostic.level),
        "message": diagnostic.message,
        "help": diagnostic.help,
        "fix": diagnostic.fix.as_ref().map(fix),
        "labels": Vec::from_iter(diagnostic.labels.iter().map(label)),
        "expansion": Vec::from_iter(diagnostic.chain.iter().map(step)),
    });
    placed(&diagnostic.position, fields)
}

pub fn failure(level: Level, failure: &Failure, out: &mut String) {
    *out += &format!("{}\n", failure_fields(level, failure));
}

pub fn failure_fields(level: Level, failure: &Failure) -> Value {
    json!({
        "name": failure.name,
        "severity": super::level_name(level),
        "message": failure.message,
        "help": failure.help,
        "fix": null,
        "labels": [],
        "expansion": [],
        "file": null,
        "line": null,
        "column": null,
        "end_column": null,
        "source_line": null,
    })
}

fn placed(position: &Position, mut fields: Value) -> Value {
    fields["file"] = json!(position.file);
    fields["line"] = json!(position.line);
    fields["column"] = json!(position.column);
    fields["end_column"] = json!(position.column as usize + position.underline.len());
    fields["source_line"] = json!(position.source_line);
    fields
}
