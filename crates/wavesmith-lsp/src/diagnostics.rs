//! Decides where each diagnostic is underlined, and publishes them.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde_json::Value;
use wavesmith_asm::{Diagnostic, Level, Position, Step, StepKind};
use wavesmith_text::name;

use crate::json::object;
use crate::store::{File, Store};
use crate::unit::Fault;
use crate::workspace::Workspace;

/// The most diagnostics to publish for one source. Editors are slow to draw more.
const MOST_SHOWN: usize = 1000;

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const INFORMATION: u8 = 3;

/// One of the places where a fault is underlined.
pub struct Marker {
    pub file: String,
    pub range: Range<usize>,
    /// An index in [`Unit::faults`](crate::unit::Unit::faults).
    pub fault: Option<usize>,
    pub json: Value,
}

impl Marker {
    /// A remark on the whole source, shown on its first line.
    pub fn note(root: &File, message: String) -> Marker {
        let range = root.text.line(0);
        let json = object! {
            "range": root.text.range(range.clone()),
            "severity": INFORMATION,
            "source": "wavesmith",
            "message": message,
        };
        Marker {
            file: root.name.clone(),
            range,
            fault: None,
            json,
        }
    }
}

pub fn span(position: &Position) -> Range<usize> {
    let start = position.offset as usize;
    start..start + position.underline.len()
}

/// Help that names a setting, for a diagnostic whose own help names a command-line flag.
fn setting_for(diagnostic: &Diagnostic) -> Option<&'static str> {
    Some(match diagnostic.name {
        name::NO_TARGET => {
            "set `target` in the editor, start the source with `.amdgcn_target`, \
             or open the source that includes this file"
        }
        name::MISSING_FILE => "add its folder to the setting `includeDirs`",
        name::EXPANSION_LIMIT
        | name::SECTION_SIZE_LIMIT
        | name::ENTRIES_LIMIT
        | name::DIAGNOSTICS_LIMIT => {
            "the editor stops sooner than `wavesmith as` does, unless you set `fullLimits`"
        }
        _ => return None,
    })
}

fn message(diagnostic: &Diagnostic) -> String {
    let mut message = diagnostic.message.clone();
    if let Some(line) = &diagnostic.expanded {
        message += &format!("\nexpanded: {line}");
    }
    if let Some(help) = setting_for(diagnostic).or(diagnostic.help.as_deref()) {
        message += &format!(
            "\nhelp: {}",
            help.replace("pass `--legacy`", "set `legacy`")
        );
    }
    message
}

fn related(store: &Store, position: &Position, text: &str) -> Option<Value> {
    let location = store.by_name(&position.file)?.location(span(position));
    Some(object! { "location": location, "message": text })
}

/// The outermost call or include in each file on the way to a fault.
fn outermost_calls(diagnostic: &Diagnostic) -> Vec<&Step> {
    let mut steps: Vec<&Step> = Vec::new();
    for step in diagnostic.chain.iter().rev() {
        let is_new = steps
            .iter()
            .all(|it| it.position.file != step.position.file);
        if is_new && step.kind != StepKind::Repeat {
            steps.push(step);
        }
    }
    steps
}

/// A fault is shown where it is, and at the outermost calls that lead to it.
fn places<'a>(
    store: &Store,
    diagnostic: &'a Diagnostic,
) -> Vec<(&'a Position, String, Vec<Value>)> {
    let (own, message) = (&diagnostic.position, message(diagnostic));
    let labels = diagnostic.labels.iter();
    let labels = Vec::from_iter(labels.filter_map(|it| related(store, &it.position, &it.text)));
    let steps = diagnostic.chain.iter().filter_map(|step| {
        let text = match &step.kind {
            StepKind::Macro(name) => format!("in the macro `{name}`, called here"),
            StepKind::Repeat => "in the block repeated here".into(),
            StepKind::Include => "in the file included here".into(),
        };
        related(store, &step.position, &text)
    });
    let all = labels.iter().cloned().chain(steps).collect();
    let mut places = vec![(own, message.clone(), all)];
    for step in outermost_calls(diagnostic) {
        let inside = match (&step.kind, store.by_name(&own.file)) {
            (StepKind::Macro(name), _) => format!("the macro `{name}`"),
            (_, Some(file)) => format!("{}:{}", file.short_name(), own.line),
            (_, None) => own.file.clone(),
        };
        let fault = related(store, own, "the fault is here");
        let all = fault.into_iter().chain(labels.iter().cloned()).collect();
        places.push((&step.position, format!("in {inside}: {message}"), all));
    }
    places
}

pub fn place(store: &Store, root: &File, faults: &[Fault]) -> Vec<Marker> {
    let of_level = |level| {
        let numbered = faults.iter().map(|it| &it.diagnostic).enumerate();
        numbered.filter(move |it| it.1.level == level)
    };
    let ordered = of_level(Level::Error).chain(of_level(Level::Warning));
    let (mut markers, mut seen) = (Vec::new(), HashSet::default());
    for (index, diagnostic) in ordered.take(MOST_SHOWN) {
        let severity = match (diagnostic.name, diagnostic.level) {
            // The build probably passes a target, so this is no error.
            (name::NO_TARGET, _) => INFORMATION,
            (_, Level::Error) => ERROR,
            (_, Level::Warning) => WARNING,
        };
        for (position, message, related) in places(store, diagnostic) {
            // A line of a macro is told once, however many calls fail there.
            let is_own = std::ptr::eq(position, &diagnostic.position);
            let kind = (
                diagnostic.name,
                &diagnostic.message,
                diagnostic.position.offset,
            );
            let is_new = seen.insert((&position.file, position.offset, kind, is_own));
            let Some(file) = store.by_name(&position.file).filter(|_| is_new) else {
                continue;
            };
            let json = object! {
                "range": file.text.range(span(position)),
                "severity": severity,
                "code": diagnostic.name,
                "source": "wavesmith",
                "message": message,
                "relatedInformation": related,
            };
            markers.push(Marker {
                file: file.name.clone(),
                range: span(position),
                fault: Some(index),
                json,
            });
        }
    }
    if let Some(more @ 1..) = faults.len().checked_sub(MOST_SHOWN) {
        markers.push(Marker::note(
            root,
            format!("at least {more} more faults are not shown"),
        ));
    }
    markers
}

/// What the editor has been told, by URI.
#[derive(Default)]
pub struct Published(HashMap<String, (Option<i64>, Vec<Value>)>);

impl Published {
    /// The parameters of a notification for each file whose diagnostics or version are new.
    pub fn update(&mut self, workspace: &Workspace) -> Vec<Value> {
        let buffers = workspace.store.buffers.iter();
        let mut now = HashMap::from_iter(buffers.map(|it| (it.uri.clone(), (it.version, vec![]))));
        let mut seen = HashSet::default();
        for marker in workspace.roots().into_iter().flat_map(|it| &it.markers) {
            // Several sources may find the same fault in a file that they all include.
            let is_new = seen.insert((
                &marker.file,
                marker.range.start,
                marker.json["message"].as_str(),
            ));
            if let Some(file) = workspace.store.by_name(&marker.file).filter(|_| is_new) {
                let list: &mut Vec<Value> = &mut now.entry(file.uri.clone()).or_default().1;
                list.push(marker.json.clone());
            }
        }
        let nothing = (None, Vec::new());
        let gone = self.0.keys().filter(|&uri| !now.contains_key(uri));
        let changed = now.iter().filter(|&(uri, it)| self.0.get(uri) != Some(it));
        let tell = |(uri, (version, list)): (&String, &(Option<i64>, Vec<Value>))| {
            let mut told = object! { "uri": &**uri, "diagnostics": list.clone() };
            if let Some(version) = *version {
                told["version"] = version.into();
            }
            told
        };
        let told = gone.map(|uri| (uri, &nothing)).chain(changed).map(tell);
        let told = told.collect();
        self.0 = now;
        told
    }
}
