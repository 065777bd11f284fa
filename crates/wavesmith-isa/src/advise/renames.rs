//! What this GPU calls the instructions and modifiers of others.

use crate::catalog::Mnemonic;
use crate::explain::exists;
use crate::tables::Form;
use crate::{Features, Processor, Target};
use std::cell::OnceCell;

/// The names and the note of each row of one kind.
fn rows(
    kind: &str,
) -> impl Iterator<Item = (impl Iterator<Item = &'static str> + Clone, &'static str)> {
    let lines = include_str!("../../tables/renames.txt").lines();
    let rows = lines.filter_map(move |line| line.strip_prefix(kind));
    rows.map(|row| row.split_once(" -- ").unwrap_or((row, "")))
        .map(|(names, note)| (names.split_ascii_whitespace(), note))
}

fn is_on(name: &str, target: &Target) -> bool {
    Mnemonic::named(name).is_some_and(|it| exists(it.0, target))
}

/// A mnemonic, and the generations in which it has its row's meaning.
fn split(entry: &'static str) -> Option<(Mnemonic, &'static str)> {
    let (name, generations) = entry.split_once('@').unwrap_or((entry, ""));
    Some((Mnemonic::named(name)?, generations))
}

/// The other names of one instruction, found once for any number of targets.
pub struct Renames {
    name: Mnemonic,
    listed: Vec<(Mnemonic, &'static str)>,
    aliases: OnceCell<Vec<Mnemonic>>,
}

impl Renames {
    pub fn of(name: Mnemonic) -> Renames {
        let rows = rows("same").map(|(row, _)| row.filter_map(split));
        let own = rows.filter(|row| row.clone().any(|it| it.0 == name));
        Renames {
            name,
            listed: own.flatten().collect(),
            aliases: OnceCell::new(),
        }
    }

    pub fn on(&self, target: &Target) -> Vec<Mnemonic> {
        let generation = Ok(target.processor().version[0]);
        let holds =
            |when: &str| when.is_empty() || when.split(',').any(|it| it.parse() == generation);
        let mut names = Vec::from_iter(self.listed.iter().filter(|it| holds(it.1)).map(|it| it.0));
        if names.is_empty() && !exists(self.name.0, target) {
            names.clone_from(self.aliases.get_or_init(|| aliases(self.name)));
        }
        names.retain(|&other| other != self.name && exists(other.0, target));
        names
    }
}

/// The names that `target` has for an instruction that is called `name` somewhere.
pub fn of_instruction(name: Mnemonic, target: &Target) -> Vec<Mnemonic> {
    Renames::of(name).on(target)
}

/// The names that share their forms with `name` on some family, the printed one first.
fn aliases(name: Mnemonic) -> Vec<Mnemonic> {
    let mut families: Vec<_> = Processor::all().iter().map(Target::new).collect();
    families.dedup_by_key(|target| target.family());
    let mut names = Vec::new();
    for family in &families {
        let printed = |it: Mnemonic| Form::all_of(it.0, family).next().map(Form::mnemonic);
        let Some(own) = printed(name) else { continue };
        let related = Mnemonic::all().filter(|&other| printed(other) == Some(own));
        for other in [Mnemonic(own)].into_iter().chain(related) {
            if !names.contains(&other) {
                names.push(other);
            }
        }
    }
    names
}

/// For the modifier that `text` starts with: its length, and each other spelling with its note.
pub(super) fn of_modifier(text: &[u8]) -> Vec<(usize, &'static str, &'static str)> {
    let starts = |word: &&str| {
        let rest = text.strip_prefix(word.as_bytes());
        rest.is_some_and(|rest| {
            !rest
                .first()
                .copied()
                .is_some_and(wavesmith_text::is_name_part)
        })
    };
    let mut others = Vec::new();
    for (row, note) in rows("modifier") {
        if let Some(own) = row.clone().find(starts) {
            others.extend(
                row.filter(|&word| word != own)
                    .map(|word| (own.len(), word, note)),
            );
        }
    }
    others
}

/// What other targets call a modifier.
pub fn modifier_names(name: &str) -> Vec<&'static str> {
    let others = of_modifier(name.as_bytes());
    others.into_iter().map(|(_, other, _)| other).collect()
}

/// What to do on `target`, which has nothing that means the same as `name`.
pub(super) fn instead(name: &str, target: &Target) -> Option<&'static str> {
    let covers = |pattern: &str| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == pattern,
    };
    let has = |word: &str| match word.split_once(':') {
        Some(("th" | "scope", _)) => target.has(Features::GFX12),
        _ => is_on(word, target),
    };
    let mut rows = rows("instead");
    let row = rows.find(|(row, advice)| row.clone().any(covers) && quoted(advice).all(has));
    row.map(|(_, advice)| advice)
}

/// The first word of each quotation.
fn quoted(advice: &str) -> impl Iterator<Item = &str> {
    let quotations = advice.split('`').skip(1).step_by(2);
    quotations.filter_map(|quotation| quotation.split(' ').next())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tables::{KEYWORD_INDEX, MNEMONICS};

    #[test]
    fn every_name_in_the_table_exists() {
        let known = || MNEMONICS.names().chain(KEYWORD_INDEX.names());
        for (row, note) in ["same", "modifier", "instead"].into_iter().flat_map(rows) {
            for entry in row.chain(quoted(note)) {
                let name = entry.split(['@', ':', '*']).next().unwrap();
                let is_meant =
                    |it: &str| it == name || entry.ends_with('*') && it.starts_with(name);
                assert!(known().any(is_meant), "{entry}");
            }
        }
    }

    #[test]
    fn all_advice_is_given_on_some_gpu() {
        for (row, advice) in rows("instead") {
            let targets = Processor::all().iter().map(Target::new);
            let mut asked = targets.flat_map(|target| row.clone().map(move |name| (name, target)));
            assert!(
                asked.any(|(name, target)| !is_on(name, &target)
                    && instead(name, &target) == Some(advice)),
                "{advice}"
            );
        }
    }
}
