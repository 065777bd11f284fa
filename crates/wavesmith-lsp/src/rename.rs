//! Renaming a symbol, a macro or a parameter, in every file that is assembled with it.
//!
//! Macros can put a name together, and a new name may mean something already. So the source is
//! assembled with the edits in, and they are offered only if that gives the same code.

use std::ops::Range;

use serde_json::{Map, Value};
use wavesmith_asm::{Included, Includes, Inspection, Level, inspect};
use wavesmith_object::elf::SHT_NOTE;

use crate::json::object;
use crate::scan::{Role, Token, is_number, is_plain};
use crate::scope::{Referent, Scope, name};
use crate::server::Query;
use crate::store::{File, Reader};
use crate::unit::Unit;

/// The places of the name in each file, in order.
type Edits<'a> = Vec<(&'a File, Vec<Range<usize>>)>;

/// The token at the cursor, if it is a name of the source's own.
fn renamable(query: &Query, scope: &Scope) -> Option<Token> {
    let token = query.file.scan().token_at(query.offset()?)?;
    let written = name(&query.file, token);
    let is_own = match scope.referent(&query.file, token)? {
        // The assembler's own symbols have no definition in any file.
        Referent::Symbol(name) => {
            scope.symbols.contains_key(name) && !name.starts_with(b".amdgcn.")
        }
        Referent::Macro(_) => true,
        Referent::Local(..) => token.role != Role::NumericUse && !is_number(written),
    };
    is_own.then_some(token)
}

pub fn prepare(query: &mut Query) -> Option<Value> {
    let token = renamable(query, &Scope::of(query))?;
    Some(query.file.text.range(token.range()))
}

pub fn edits(query: &mut Query) -> Option<Value> {
    let (scope, new) = (Scope::of(query), query.params["newName"].as_str()?);
    let outcome = renamable(query, &scope)
        .ok_or("there is no symbol, macro or parameter here".into())
        .and_then(|token| find_edits(query, &scope, token, new));
    let edits = outcome.map_err(|why| query.refusal = Some(why)).ok()?;
    let changes = edits.into_iter().map(|(file, ranges)| {
        let edit = |it| object! { "range": file.text.range(it), "newText": new };
        (file.uri.clone(), ranges.into_iter().map(edit).collect())
    });
    Some(object! { "changes": Map::from_iter(changes) })
}

fn find_edits<'a>(
    query: &Query,
    scope: &'a Scope,
    token: Token,
    new: &str,
) -> Result<Edits<'a>, String> {
    let (file, referent) = (&scope.files[0], scope.referent(&scope.files[0], token));
    let old = name(file, token);
    let is_taken = match referent {
        Some(Referent::Symbol(_)) => scope.symbols.contains_key(new.as_bytes()),
        Some(Referent::Macro(_)) => scope.macros.contains_key(new.as_bytes()),
        _ => {
            let mut parameters = file
                .scan()
                .blocks_at(token.range().start)
                .flat_map(|it| file.scan().parameters(it));
            parameters.any(|it| name(file, it) == new.as_bytes())
        }
    };
    if !is_plain(new.as_bytes()) || new.contains('@') {
        return Err(format!("`{new}` is not a name"));
    } else if is_taken && old != new.as_bytes() {
        return Err(format!("`{new}` is in use already"));
    }
    let mentions = scope.mentions(token);
    // The macro whose parameter it is comes just before its first parameter.
    let owner = mentions
        .iter()
        .find(|it| it.1.role == Role::ParameterName)
        .and_then(|(_, it)| {
            let earlier = file.scan().within(0..it.range().start).iter().rev();
            let head = earlier
                .copied()
                .find(|it| matches!(it.role, Role::MacroName | Role::Head));
            head.filter(|it| it.role == Role::MacroName)
                .map(|it| name(file, it))
        });
    let descriptor = [old, b".kd"].concat();
    let is_kernel =
        matches!(referent, Some(Referent::Symbol(_))) && scope.symbols.contains_key(&descriptor);
    let mut edits = Edits::new();
    for file in &scope.files {
        let own = mentions.iter().filter(|it| it.0.name == file.name);
        let (mut ranges, mut head) = (Vec::from_iter(own.map(|it| it.1.range())), None);
        for &token in &file.scan().tokens {
            let (written, start) = (name(file, token), token.range().start);
            match token.role {
                Role::Head => head = Some(written),
                Role::Argument if written == old && owner.is_some() && head == owner => {
                    ranges.push(token.range())
                }
                Role::Name if is_kernel && written == descriptor => {
                    ranges.push(start..start + old.len())
                }
                Role::Foreign if is_kernel => ranges.extend(in_metadata(file, token, old)),
                _ => {}
            }
        }
        ranges.sort_by_key(|it| it.start);
        edits.extend((!ranges.is_empty()).then_some((&**file, ranges)));
    }
    let units = query.workspace.roots().into_iter();
    let mut affected = units.filter(|unit| edits.iter().any(|it| unit.reads(&it.0.name)));
    match affected.all(|it| keeps_code(scope, it, &edits, new)) {
        true => Ok(edits),
        false => Err(format!(
            "with `{new}` the source would not give the same code: the new name means something \
             else there, or a macro puts the old one together"
        )),
    }
}

/// Where the metadata gives a kernel's name, or its descriptor's.
fn in_metadata<'a>(
    file: &'a File,
    block: Token,
    kernel: &'a [u8],
) -> impl Iterator<Item = Range<usize>> + 'a {
    let (start, text) = (block.range().start, &file.text.bytes[block.range()]);
    let is_value = move |&at: &usize| {
        let before = text[..at]
            .strip_suffix(b"'")
            .or(text[..at].strip_suffix(b"\""));
        let (key, after) = (
            before.unwrap_or(&text[..at]).trim_ascii_end(),
            &text[at + kernel.len()..],
        );
        let rest = match () {
            _ if key.ends_with(b".symbol:") => after.strip_prefix(b".kd"),
            _ => key.ends_with(b".name:").then_some(after),
        };
        rest.is_some_and(|it| {
            !it.first()
                .copied()
                .is_some_and(wavesmith_text::is_name_part)
        })
    };
    let found = memchr::memmem::find_iter(text, kernel).filter(is_value);
    found.map(move |at| start + at..start + at + kernel.len())
}

/// Serves the files as they would be after the edits.
struct Edited<'a> {
    reader: Reader<'a>,
    edits: &'a Edits<'a>,
    new: &'a str,
}

impl Edited<'_> {
    fn apply(&self, path: &str, bytes: &[u8]) -> Vec<u8> {
        let own = self.edits.iter().filter(|it| it.0.name == path);
        let (mut edited, mut done) = (Vec::with_capacity(bytes.len()), 0);
        for range in own.flat_map(|it| &it.1) {
            edited.extend(bytes[done..range.start].iter().chain(self.new.as_bytes()));
            done = range.end;
        }
        edited.extend(&bytes[done..]);
        edited
    }
}

impl Includes for Edited<'_> {
    fn read(&mut self, name: &str, from: &str) -> Result<Included, String> {
        let Included { path, bytes } = self.reader.read(name, from)?;
        let bytes = self.apply(&path, &bytes);
        Ok(Included { path, bytes })
    }
}

/// All that a new name must leave alone: the number of errors, and each section's bytes and number of
/// relocations. The metadata has names in it.
fn essence(found: &Inspection) -> (usize, Vec<(Vec<u8>, usize)>) {
    let errors = found
        .diagnostics()
        .iter()
        .filter(|it| it.level == Level::Error);
    let sections = found
        .partial_object()
        .into_iter()
        .flat_map(|it| &it.sections);
    let sections = sections.filter(|it| it.kind != SHT_NOTE);
    (
        errors.count(),
        sections
            .map(|it| (it.data.to_vec(), it.relocations.len()))
            .collect(),
    )
}

fn keeps_code(scope: &Scope, unit: &Unit, edits: &Edits, new: &str) -> bool {
    let (store, options) = (
        scope.store,
        scope.store.settings.assembling(unit.given_target),
    );
    let Some(root) = store.by_name(&unit.root) else {
        return true;
    };
    let reader = Reader::new(store, &root);
    let mut edited = Edited { reader, edits, new };
    let text = edited.apply(&root.name, &root.text.bytes);
    let after = essence(&inspect(&root.name, &text, &options, &mut edited, None));
    unit.inspect(store, None, |it| Some(essence(it))) == Some(after)
}
