//! Showing each cause once, with a count.

use std::collections::HashMap;

use wavesmith_asm::{Diagnostic, Position};

/// Diagnostics that differ in place or in wording are all shown, up to this many of a kind.
const MOST_ALIKE: usize = 5;
/// How many of the hidden ones have their line named.
const MOST_NAMED: usize = 5;

/// The diagnostics of one cause.
pub struct Group<'a> {
    pub first: &'a Diagnostic,
    rest: Vec<&'a Diagnostic>,
}

/// A name, with a message or a place or both.
type Key<'a> = (&'a str, Option<&'a str>, Option<(&'a str, u32)>);

fn keys(it: &Diagnostic) -> [Key<'_>; 3] {
    let message = Some(&*it.message);
    let place = Some((&*it.position.file, it.position.offset));
    [
        (it.name, message, None),
        (it.name, None, place),
        (it.name, message, place),
    ]
}

/// Groups the diagnostics that come from one line of a macro, in the order of each group's first.
/// With `across_lines`, it also groups those that say the same of many lines.
pub fn group<'a>(
    all: impl Iterator<Item = &'a Diagnostic> + Clone,
    across_lines: bool,
) -> Vec<Group<'a>> {
    let mut counts = HashMap::<Key, usize>::new();
    for key in all.clone().flat_map(keys) {
        *counts.entry(key).or_default() += 1;
    }
    let (mut groups, mut indices) = (Vec::<Group>::new(), HashMap::new());
    for diagnostic in all {
        let key = match keys(diagnostic) {
            [message, ..] if across_lines && counts[&message] > MOST_ALIKE => message,
            [_, place, _] if counts[&place] > MOST_ALIKE => place,
            [.., both] => both,
        };
        let index = *indices.entry(key).or_insert(groups.len());
        match groups.get_mut(index) {
            Some(group) => group.rest.push(diagnostic),
            None => groups.push(Group {
                first: diagnostic,
                rest: Vec::new(),
            }),
        }
    }
    groups
}

/// The line of the source itself that led to a diagnostic.
fn outermost(it: &Diagnostic) -> &Position {
    it.chain.last().map_or(&it.position, |step| &step.position)
}

impl Group<'_> {
    /// Says how many more there are, and where the next few come from.
    pub fn note(&self) -> Option<String> {
        let count = Some(self.rest.len()).filter(|&it| it > 0)?;
        let mut lines = Vec::from_iter(self.rest.iter().map(|it| outermost(it).line));
        lines.dedup();
        let mut named = Vec::from_iter(lines.iter().take(MOST_NAMED).map(u32::to_string));
        named.extend((lines.len() > MOST_NAMED).then(|| "...".into()));
        let (plural, named) = (if lines.len() == 1 { "" } else { "s" }, named.join(", "));
        Some(format!(
            "{count} more like this, from line{plural} {named}; `--format json` lists all"
        ))
    }
}
