//! A file's routines with their local labels, and its macros, constants and descriptors.

use std::ops::Range;

use foldhash::HashSet;
use serde_json::Value;

use crate::json::object;
use crate::scan::{BlockKind, Role, is_number};
use crate::scope::name;
use crate::server::Query;
use crate::store::File;

const METHOD: u8 = 6;
const FUNCTION: u8 = 12;
const CONSTANT: u8 = 14;
const KEY: u8 = 20;
const STRUCT: u8 = 23;

/// Directives that end the routine before them.
const ENDINGS: [&[u8]; 6] = [
    b".size",
    b".section",
    b".rodata",
    b".data",
    b".amdhsa_kernel",
    b".amdgpu_metadata",
];

struct Entry {
    name: String,
    kind: u8,
    word: Range<usize>,
    whole: Range<usize>,
    children: Vec<Entry>,
}

fn entries(file: &File) -> Vec<Entry> {
    let (scan, mut seen) = (file.scan(), HashSet::default());
    // The routine that the tokens are in is the last of these.
    let (mut entries, mut in_routine) = (Vec::<Entry>::new(), false);
    for (index, &token) in scan.tokens.iter().enumerate() {
        let (written, word) = (name(file, token), token.range());
        in_routine &= !(token.role == Role::Head && ENDINGS.contains(&written));
        let block = |kind| {
            let after = scan.blocks.partition_point(|it| it.heading.start < index);
            let block = scan.blocks[..after].last();
            block.filter(|it| {
                it.kind == kind && it.heading.start + 1 == index && it.heading.end > index
            })
        };
        let in_macro = scan.macro_at(word.start);
        let found = match token.role {
            Role::MacroName => block(BlockKind::Macro)
                .filter(|it| Some(&it.range) == in_macro)
                .map(|it| (METHOD, it.range.clone())),
            _ if in_macro.is_some() || written.trim_ascii().is_empty() => None,
            Role::Name => block(BlockKind::Descriptor).map(|it| (STRUCT, it.range.clone())),
            Role::Label if written.starts_with(b".L") => Some((KEY, word.clone())),
            Role::Label if !is_number(written) => Some((FUNCTION, word.clone())),
            Role::Assigned if written != b"." && seen.insert(written) => {
                Some((CONSTANT, word.clone()))
            }
            _ => None,
        };
        let entry = found.map(|(kind, whole)| Entry {
            name: String::from_utf8_lossy(written).into_owned()
                + if kind == STRUCT { ".kd" } else { "" },
            kind,
            word: word.clone(),
            whole,
            children: Vec::new(),
        });
        let starts_routine = entry.as_ref().is_some_and(|it| it.kind == FUNCTION);
        match entries.last_mut().filter(|_| in_routine && !starts_routine) {
            Some(routine) => {
                let end = entry.as_ref().map_or(word.end, |it| it.whole.end);
                routine.whole.end = routine.whole.end.max(end);
                routine.children.extend(entry);
            }
            None => entries.extend(entry),
        }
        in_routine |= starts_routine;
    }
    entries
}

fn tree(file: &File, entry: &Entry) -> Value {
    object! {
        "name": &*entry.name,
        "kind": entry.kind,
        "selectionRange": file.text.range(entry.word.clone()),
        "range": file.text.range(entry.whole.clone()),
        "children": Vec::from_iter(entry.children.iter().map(|it| tree(file, it))),
    }
}

pub fn symbols(query: &mut Query) -> Option<Value> {
    let (file, entries) = (&query.file, entries(&query.file));
    if query.capabilities["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true {
        return Some(entries.iter().map(|it| tree(file, it)).collect());
    }
    let all = entries
        .iter()
        .flat_map(|it| [it].into_iter().chain(&it.children));
    let flat = all.map(|it| {
        object! { "name": &*it.name, "kind": it.kind, "location": file.location(it.whole.clone()) }
    });
    Some(flat.collect())
}
