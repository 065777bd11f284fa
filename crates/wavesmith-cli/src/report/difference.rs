//! What `wavesmith diff` finds, as text and as JSON.

use anstyle::{AnsiColor, Style};
use serde_json::{Value, json};
use wavesmith_stats::Place;
use wavesmith_stats::diff::{Difference, Field};

use super::{place, printable};

const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();
const HEADING: Style = Style::new().bold();

pub fn text(difference: &Difference, is_colored: bool) -> String {
    let mut out = String::new();
    let mut line = |style: Style, text: String| {
        let style = if is_colored { style } else { Style::new() };
        out += &format!("{style}{}{style:#}\n", printable(&text));
    };
    let field = |kind: &str, it: &Field| {
        let [old, new] = it
            .values
            .each_ref()
            .map(|it| it.as_deref().unwrap_or("(absent)"));
        format!("{kind}{}: {old} -> {new}", it.name)
    };
    difference
        .fields
        .iter()
        .for_each(|it| line(Style::new(), field("", it)));
    for routine in &difference.routines {
        let heading = match routine
            .names
            .each_ref()
            .map(|it| it.as_ref().map(|it| place::routine(it.as_bytes())))
        {
            [Some(old), None] => format!("{old}: removed"),
            [None, Some(new)] => format!("{new}: added"),
            [Some(old), Some(new)] if routine.names[0] != routine.names[1] => {
                format!("{old}: renamed to {new}")
            }
            [old, _] => format!("{}:", old.unwrap_or_default()),
        };
        line(HEADING, heading);
        for hunk in &routine.hunks {
            let parts = [
                (' ', Style::new(), &hunk.before),
                ('-', REMOVED, &hunk.removed),
                ('+', ADDED, &hunk.added),
                (' ', Style::new(), &hunk.after),
            ];
            for (sign, style, places) in parts {
                for it in places {
                    line(
                        style,
                        format!("{sign} {:>8}  {}", place::short(it), it.text),
                    );
                }
            }
        }
        routine
            .descriptor
            .iter()
            .for_each(|it| line(Style::new(), field("  descriptor ", it)));
        routine
            .metadata
            .iter()
            .for_each(|it| line(Style::new(), field("  metadata ", it)));
    }
    out
}

/// A line for each change.
pub fn json(difference: &Difference) -> String {
    let mut lines = Vec::new();
    let field = |kind, it: &Field| json!({ "kind": kind, "name": it.name, "old": it.values[0], "new": it.values[1] });
    let places = |all: &[Place]| Value::from_iter(all.iter().map(place::as_json));
    let of_kernel = |name: Option<&String>, mut line: Value| {
        line["kernel"] = json!(name);
        format!("{line}\n")
    };
    lines.extend(
        difference
            .fields
            .iter()
            .map(|it| of_kernel(None, field("file", it))),
    );
    for routine in &difference.routines {
        let [old, new] = &routine.names;
        let name = (old != new).then(|| json!({ "kind": "kernel", "old": old, "new": new }));
        let hunks = routine.hunks.iter().map(
            |it| json!({ "kind": "code", "old": places(&it.removed), "new": places(&it.added) }),
        );
        let changes = name.into_iter().chain(hunks);
        let changes = changes.chain(routine.descriptor.iter().map(|it| field("descriptor", it)));
        let changes = changes.chain(routine.metadata.iter().map(|it| field("metadata", it)));
        lines.extend(changes.map(|it| of_kernel(new.as_ref().or(old.as_ref()), it)));
    }
    lines.concat()
}
