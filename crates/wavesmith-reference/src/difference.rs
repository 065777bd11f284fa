//! What one target has and another lacks.

use crate::form::{add, shown_name};
use crate::lookup::matches;
use crate::scope::{Groups, Scope, id, include, merge};
use crate::{Answer, LookupError};
use std::collections::HashMap;
use wavesmith_isa::catalog::{self, Entry, Mnemonic, Renames};
use wavesmith_isa::{Role, Target};

pub struct Difference {
    pub(crate) targets: [String; 2],
    pub(crate) gaps: Vec<Gap>,
}

#[derive(PartialEq)]
pub(crate) struct Gap {
    pub missing: Missing,
    pub name: String,
    /// The name or the operands on the other target, or the part of the instruction that it lacks.
    pub detail: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Missing {
    Instruction,
    /// The other target has the instruction under another name.
    Name,
    Operands,
    Encoding,
    /// It has the instruction in that encoding, but not with these operands.
    Form,
    /// It has the modifier, but not on this instruction.
    InstructionModifier,
    Modifier,
    Feature,
}

/// Each kind of gap, with its name in JSON and its title.
#[rustfmt::skip]
pub(crate) const SECTIONS: [(Missing, &str, &str); 8] = [
    (Missing::Instruction, "instruction", "Instructions that it lacks"),
    (Missing::Name, "name", "Instructions that it has under another name"),
    (Missing::Operands, "operands", "Mnemonics that take other operands there"),
    (Missing::Encoding, "encoding", "Encodings that it lacks, of instructions that both have"),
    (Missing::Form, "form", "Forms that it lacks, of instructions that both have"),
    (Missing::InstructionModifier, "instruction-modifier", "Modifiers that it has, but not on these instructions"),
    (Missing::Modifier, "modifier", "Modifiers that it lacks, with its own word where it has one"),
    (Missing::Feature, "feature", "Features that it lacks"),
];

/// A gap, with the groups that have the thing and those that lack it.
pub(crate) type Gaps = Vec<(Gap, [Groups; 2])>;

/// What a comparison sees of a form.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Outline {
    encoding: &'static str,
    roles: Vec<Role>,
    operands: Vec<&'static str>,
    /// The flags that it cannot do without, such as `lds`.
    required: Vec<String>,
    modifiers: Vec<String>,
}

/// What a comparison sees of a mnemonic on one target. Forms are numbers of outlines.
#[derive(PartialEq)]
struct Side {
    own: Vec<usize>,
    with_aliases: Vec<usize>,
    other_names: Vec<(Mnemonic, Vec<Role>)>,
}

fn gap(missing: Missing, name: &str, detail: Option<&str>) -> Gap {
    Gap {
        missing,
        name: name.into(),
        detail: detail.map(String::from),
    }
}

/// The names on `there`, with their operands. Some names have meant several instructions, which
/// their operands tell apart.
fn candidates(renames: &Renames, there: &Target) -> Vec<(Mnemonic, Vec<Role>)> {
    let others = renames.on(there).into_iter();
    let firsts = others.filter_map(|it| catalog::forms(it, there).first().copied());
    firsts
        .map(|it| (it.printed(), it.operand_roles()))
        .collect()
}

fn compare(name: &str, here: &Side, there: &Side, outlines: &[Outline]) -> Vec<Gap> {
    let [own, others] = [&here.own, &there.with_aliases]
        .map(|side| Vec::from_iter(side.iter().map(|&it| &outlines[it])));
    let Some(first) = own.first() else {
        return Vec::new();
    };
    if others.iter().all(|it| it.roles != first.roles) {
        let renamed = there.other_names.iter().find(|it| it.1 == first.roles);
        return vec![match (renamed, others.first()) {
            (Some((other, _)), _) => gap(Missing::Name, name, Some(other.name())),
            (None, None) => gap(Missing::Instruction, name, None),
            (None, Some(it)) => {
                let roles = Vec::from_iter(it.roles.iter().map(|it| it.name()));
                gap(Missing::Operands, name, Some(&roles.join(", ")))
            }
        }];
    }
    let mut gaps = Vec::new();
    for form in own {
        let mut alike = others
            .iter()
            .filter(|it| it.encoding == form.encoding)
            .peekable();
        if alike.peek().is_none() {
            add(&mut gaps, gap(Missing::Encoding, name, Some(form.encoding)));
        } else if alike.clone().all(|it| it.operands != form.operands) {
            let syntax = [form.operands.join(", "), form.required.join(" ")].join(" ");
            add(&mut gaps, gap(Missing::Form, name, Some(syntax.trim())));
        } else {
            for modifier in &form.modifiers {
                if alike.clone().all(|it| !it.modifiers.contains(modifier)) {
                    add(
                        &mut gaps,
                        gap(Missing::InstructionModifier, name, Some(modifier)),
                    );
                }
            }
        }
    }
    gaps
}

impl Scope {
    /// What the targets that lack a mnemonic call its instruction.
    pub(crate) fn other_names(&self, name: Mnemonic) -> Vec<(Mnemonic, Groups)> {
        let first = |target: &Target| {
            catalog::forms(name, target)
                .first()
                .map(Entry::operand_roles)
        };
        // Where the name has meant several instructions, the chosen target's counts, or else the newest.
        let meanings = match self.chosen.and_then(|it| first(&it.0)) {
            Some(roles) => vec![roles],
            None => self.groups.iter().rev().filter_map(first).collect(),
        };
        let (renames, mut names) = (Renames::of(name), Vec::new());
        for (group, target) in self
            .groups
            .iter()
            .enumerate()
            .filter(|it| first(it.1).is_none())
        {
            let others = candidates(&renames, target);
            let mut fitting = meanings
                .iter()
                .filter_map(|roles| others.iter().find(|it| it.1 == *roles));
            if let Some((other, _)) = fitting.next() {
                merge(&mut names, *other, group);
            }
        }
        names
    }

    fn outline(&self, group: usize, entry: &Entry) -> Outline {
        let modifiers = self.modifiers(group, entry);
        let required = modifiers
            .iter()
            .filter(|it| it.is_required && it.values.is_empty());
        Outline {
            encoding: entry.encoding(),
            roles: entry.operand_roles(),
            operands: entry.operands(None).iter().map(shown_name).collect(),
            required: required
                .filter(|it| it.role != Role::DppCtrl)
                .map(|it| it.name.clone())
                .collect(),
            modifiers: modifiers.iter().map(|it| it.name.clone()).collect(),
        }
    }

    /// Compares each of these groups with each other. Those that agree about a mnemonic are taken
    /// together, which is what lets the site have every pair.
    pub(crate) fn gaps(&self, groups: &Groups) -> Gaps {
        let (mut outlines, mut known, mut numbers) = (Vec::new(), HashMap::new(), HashMap::new());
        let (mut gaps, mut modifiers) = (Gaps::new(), Vec::new());
        for name in Mnemonic::all() {
            let (renames, mut sides) = (Renames::of(name), Vec::new());
            for &group in groups {
                let entries = catalog::forms(name, &self.groups[group]);
                let mut number = |entry: &Entry| {
                    *known.entry((group, entry.shape())).or_insert_with(|| {
                        let outline = self.outline(group, entry);
                        for modifier in &outline.modifiers {
                            merge(&mut modifiers, modifier.clone(), group);
                        }
                        *numbers.entry(outline).or_insert_with_key(|outline| {
                            outlines.push(outline.clone());
                            outlines.len() - 1
                        })
                    })
                };
                let side = Side {
                    own: entries
                        .iter()
                        .filter(|it| !it.is_alias())
                        .map(&mut number)
                        .collect(),
                    with_aliases: entries.iter().map(number).collect(),
                    other_names: candidates(&renames, &self.groups[group]),
                };
                merge(&mut sides, side, group);
            }
            for (here, having) in &sides {
                let mut own: Vec<(Gap, Groups)> = Vec::new();
                for (there, lacking) in sides.iter().filter(|it| it.0 != *here) {
                    for gap in compare(name.name(), here, there, &outlines) {
                        match own.iter_mut().find(|it| it.0 == gap) {
                            Some((_, groups)) => lacking.iter().for_each(|&it| include(groups, it)),
                            None => own.push((gap, lacking.clone())),
                        }
                    }
                }
                gaps.extend(
                    own.into_iter()
                        .map(|(gap, lacking)| (gap, [having.clone(), lacking])),
                );
            }
        }
        let has = |name: &str, group| {
            modifiers
                .iter()
                .any(|it| it.0 == name && it.1.contains(&group))
        };
        for (gap, [_, lacking]) in gaps
            .iter_mut()
            .filter(|it| it.0.missing == Missing::InstructionModifier)
        {
            lacking.retain(|&group| gap.detail.as_ref().is_some_and(|it| has(it, group)));
        }
        for (name, having) in &modifiers {
            let (others, mut words) = (catalog::modifier_names(name), Vec::new());
            for &group in groups.iter().filter(|it| !having.contains(it)) {
                merge(
                    &mut words,
                    others.iter().copied().find(|it| has(it, group)),
                    group,
                );
            }
            for (word, lacking) in words {
                gaps.push((
                    gap(Missing::Modifier, name, word),
                    [having.clone(), lacking],
                ));
            }
        }
        for feature in self.features.iter().filter(|it| it.kind != "family") {
            let sides = groups
                .iter()
                .partition(|&&it| self.groups[it].has(feature.bit));
            gaps.push((
                gap(Missing::Feature, feature.name, None),
                <[Groups; 2]>::from(sides),
            ));
        }
        gaps.retain(|it| it.1.iter().all(|side| !side.is_empty()));
        gaps
    }

    /// Compares the instructions that fit a pattern, or else all, with modifiers and features.
    pub fn not_on(
        &mut self,
        here: Target,
        there: Target,
        pattern: Option<&str>,
    ) -> Result<Answer, LookupError> {
        let [having, lacking] = [here, there].map(|target| self.add(target));
        let mut groups = vec![having];
        include(&mut groups, lacking);
        let is_asked =
            |it: &(Gap, [Groups; 2])| it.1[0].contains(&having) && it.1[1].contains(&lacking);
        let mut gaps = Vec::from_iter(
            self.gaps(&groups)
                .into_iter()
                .filter(is_asked)
                .map(|it| it.0),
        );
        if let Some(pattern) = pattern.map(str::to_ascii_lowercase) {
            let names = Mnemonic::all().filter(|it| matches(&pattern, it.name()));
            if names
                .flat_map(|it| catalog::forms(it, &here))
                .all(|it| it.is_alias())
            {
                let message = format!(
                    "no instruction of {} matches `{}`",
                    id(&here),
                    pattern.escape_debug()
                );
                return Err(LookupError {
                    name: "unknown-name",
                    message,
                    help: None,
                });
            }
            let is_general = |it: &Gap| matches!(it.missing, Missing::Modifier | Missing::Feature);
            gaps.retain(|it| !is_general(it) && matches(&pattern, &it.name));
        }
        Ok(Answer::Difference(Difference {
            targets: [id(&here), id(&there)],
            gaps,
        }))
    }
}
