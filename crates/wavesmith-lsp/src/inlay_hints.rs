//! The values of symbols, and the number of live registers, shown within the text.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use serde_json::Value;
use wavesmith_asm::Inspection;
use wavesmith_program::{Program, Site};
use wavesmith_stats::{Counts, Survey};

use crate::json::object;
use crate::scan::Role;
use crate::scope::{Scope, name};
use crate::server::Query;
use crate::store::File;
use crate::unit::{CHECKED_BYTES, code_size};

/// A statement of the file, which may run many times, or be a call that gives many others.
#[derive(Default)]
struct Written {
    end: usize,
    /// How many statements had run each time that the assembler came to it.
    visits: Vec<usize>,
    /// The number of the latest that it gave.
    latest: Option<usize>,
    /// The most that are live at any of its instructions.
    live: Option<Counts>,
}

pub fn in_range(query: &mut Query) -> Option<Value> {
    let (scope, file) = (Scope::of(query), &*query.file);
    let (range, settings) = (
        file.text.offsets(&query.params["range"])?,
        &scope.store.settings,
    );
    let mut hints = scope.unit?.inspect(scope.store, None, |found| {
        let has_live =
            !settings.hides_live && (settings.full_limits || code_size(found) <= CHECKED_BYTES);
        let live = if has_live {
            live_at_sites(found)
        } else {
            HashMap::default()
        };
        let statements = statements(found, file, &range, &live);
        let mut hints = if settings.hides_values {
            Vec::new()
        } else {
            values(found, file, &statements)
        };
        let has_agprs = live.values().any(|it| it[1] != 0);
        hints.extend(statements.values().filter_map(|it| {
            let [vgprs, agprs, sgprs] = it.live?;
            let agprs = if has_agprs {
                format!(" {agprs}a")
            } else {
                String::new()
            };
            Some((it.end, format!("live {vgprs}v{agprs} {sgprs}s"), true))
        }));
        Some(hints)
    })?;
    hints.retain(|it| (range.start..=range.end).contains(&it.0));
    hints.sort_by_key(|it| it.0);
    let hint = |(offset, label, is_apart): (usize, String, bool)| {
        let position = file.text.range(offset..offset)["start"].take();
        object! { "position": position, "label": label, "paddingLeft": is_apart }
    };
    Some(hints.into_iter().map(hint).collect())
}

/// Empty while the source has an error, since a missing instruction would make the counts wrong.
fn live_at_sites(found: &Inspection) -> HashMap<Site, Counts> {
    let Some(object) = found.object() else {
        return HashMap::default();
    };
    let program = Program::new(object, None);
    let mut survey = Survey::new(&program, None);
    let rows = program.routines.iter().flat_map(|it| survey.stats(it).rows);
    rows.map(|it| (it.site, it.live)).collect()
}

/// Those that touch `range`, by their starts.
fn statements(
    found: &Inspection,
    file: &File,
    range: &Range<usize>,
    live: &HashMap<Site, Counts>,
) -> BTreeMap<usize, Written> {
    let (map, mut all) = (found.source_map(), BTreeMap::<_, Written>::new());
    for number in 0..map.len() {
        let (section, offset, size) = map.extent(number);
        for (depth, (path, bytes)) in map.origins(number).enumerate() {
            if bytes.start > range.end || bytes.end < range.start || path != file.name {
                continue;
            }
            let written = all.entry(bytes.start).or_insert_with(|| {
                // A call is known only by its name, so its statement ends with its line's last word.
                let line = bytes.start..file.text.line_at(bytes.start).end;
                let mut words = file.scan().within(line.clone()).iter();
                let comment =
                    words.find(|it| it.role == Role::Comment && it.range().start >= bytes.end);
                let text =
                    &file.text.bytes[line.start..comment.map_or(line.end, |it| it.range().start)];
                let end = line.start + text.trim_ascii_end().len();
                Written {
                    end,
                    ..Written::default()
                }
            });
            if depth == 0 || written.latest.is_none_or(|it| it + 1 != number) {
                written.visits.push(number);
            }
            written.latest = Some(number);
            if let Some(counts) = live.get(&Site { section, offset }).filter(|_| size != 0) {
                let known = written.live.unwrap_or_default();
                written.live = Some([0, 1, 2].map(|file| known[file].max(counts[file])));
            }
        }
    }
    all
}

/// A hint for each use of a symbol, and each assignment, that has the same number whenever it runs.
fn values(
    found: &mut Inspection,
    file: &File,
    statements: &BTreeMap<usize, Written>,
) -> Vec<(usize, String, bool)> {
    let mut histories = HashMap::<_, Vec<_>>::default();
    for (symbol, count, value) in found.values() {
        histories.entry(symbol).or_default().push((count, value));
    }
    let mut hints = Vec::new();
    for (&start, written) in statements {
        let tokens = file.scan().within(start..written.end);
        let value = |token, later: usize| {
            let history = histories.get(name(file, token))?;
            // A use takes the value at its line or, before any, the first.
            let at = |visit: &usize| {
                history[history
                    .partition_point(|it| it.0 <= visit + later)
                    .saturating_sub(1)]
                .1
            };
            let first = at(written.visits.first()?)?;
            let is_steady = written.visits.iter().all(|it| at(it) == Some(first));
            is_steady.then(|| {
                if first < 1 << 16 {
                    first.to_string()
                } else {
                    format!("{first:#x}")
                }
            })
        };
        match tokens.iter().position(|it| it.role == Role::Assigned) {
            Some(at) => {
                let operands = Vec::from_iter(
                    tokens[at + 1..]
                        .iter()
                        .map(|it| it.role)
                        .filter(|&it| it != Role::Comment),
                );
                let value = value(tokens[at], 1).filter(|_| operands != [Role::Number]);
                hints.extend(value.map(|it| (written.end, format!("= {it}"), true)));
            }
            None => {
                let names = tokens.iter().filter(|it| it.role == Role::Name);
                hints.extend(names.filter_map(|&it| {
                    Some((it.range().end, format!("={}", value(it, 0)?), false))
                }));
            }
        }
    }
    hints
}
