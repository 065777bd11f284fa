//! What one target has and another lacks.

use crate::form::add;
use crate::instruction::Aliases;
use crate::lookup::matches;
use crate::scope::{Scope, id};
use crate::{Answer, Miss};
use wavesmith_isa::Target;
use wavesmith_isa::catalog::{self, Entry};

pub struct Difference {
    pub(crate) targets: [String; 2],
    pub(crate) gaps: Vec<Gap>,
}

pub(crate) struct Gap {
    pub lack: Lack,
    pub name: String,
    /// The name or the operands on the other target, or the encoding that it lacks.
    pub detail: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lack {
    Instruction,
    /// An alias on some target ties the two names together, and the operands agree.
    Name,
    /// Only the bits and the operands agree, so it may be another operation.
    Opcode,
    Operands,
    Encoding,
    Modifier,
    Feature,
}

/// The name on `there` of an instruction of `here`.
pub(crate) fn renamed(
    name: &'static str,
    here: &Target,
    there: &Target,
    aliases: &Aliases,
) -> Option<&'static str> {
    let (mut kin, mut next) = (vec![name], 0);
    while let Some(&known) = kin.get(next) {
        for &((alias, other), _) in aliases
            .iter()
            .filter(|it| it.0.0 == known || it.0.1 == known)
        {
            add(&mut kin, alias);
            add(&mut kin, other);
        }
        next += 1;
    }
    let operands = catalog::forms(name, here).first()?.operand_names();
    let firsts = kin
        .iter()
        .filter_map(|it| catalog::forms(it, there).first().copied());
    firsts
        .into_iter()
        .find(|it| it.operand_names() == operands)
        .map(|it| it.printed())
}

/// An instruction of `there` with the bits and the operands of `entry`, that `entry`'s target lacks.
fn same_bits(entry: &Entry, there: &[Entry]) -> Option<&'static str> {
    let classes = |entry: &Entry| {
        Vec::from_iter(
            entry
                .operands(None)
                .into_iter()
                .map(|it| (it.name, it.class)),
        )
    };
    let is_twin = |other: &&Entry| {
        (other.opcode(), other.encoding()) == (entry.opcode(), entry.encoding())
            && classes(other) == classes(entry)
            && catalog::forms(other.printed(), entry.target())
                .iter()
                .all(|it| it.operand_names() != entry.operand_names())
    };
    there.iter().find(is_twin).map(Entry::printed)
}

impl Scope {
    /// Compares the instructions that fit a pattern, or else all, with modifiers and features.
    pub fn not_on(
        &mut self,
        here: Target,
        there: Target,
        pattern: Option<&str>,
    ) -> Result<Answer, Miss> {
        let groups = [here, there].map(|target| self.add(target));
        let pattern = pattern.map(str::to_ascii_lowercase);
        let own_forms = |target: &Target| {
            let all = catalog::mnemonics().flat_map(|name| catalog::forms(name, target));
            Vec::from_iter(all.filter(|it| it.printed() == it.written()))
        };
        let (mut forms, aliases) = ([&here, &there].map(own_forms), self.aliases());
        if let Some(pattern) = &pattern {
            forms[0].retain(|it| matches(pattern, it.written()));
            if forms[0].is_empty() {
                let message = format!(
                    "no instruction of {} matches `{}`",
                    id(&here),
                    pattern.escape_debug()
                );
                return Err(Miss {
                    name: "unknown-name",
                    message,
                    help: None,
                });
            }
        }
        let mut gaps = Vec::new();
        let mut note = |lack, name: &str, detail: Option<&str>| {
            gaps.push(Gap {
                lack,
                name: name.into(),
                detail: detail.map(String::from),
            });
        };
        for own in forms[0].chunk_by(|one, next| one.written() == next.written()) {
            let (name, first) = (own[0].written(), &own[0]);
            let others = catalog::forms(name, &there);
            let Some(other) = others.first() else {
                match (
                    renamed(name, &here, &there, &aliases),
                    same_bits(first, &forms[1]),
                ) {
                    (None, None) => note(Lack::Instruction, name, None),
                    (None, twin) => note(Lack::Opcode, name, twin),
                    (other, _) => note(Lack::Name, name, other),
                }
                continue;
            };
            if others
                .iter()
                .all(|it| it.operand_names() != first.operand_names())
            {
                note(
                    Lack::Operands,
                    name,
                    Some(&other.operand_names().join(", ")),
                );
            }
            let mut seen = Vec::from_iter(others.iter().map(Entry::encoding));
            for encoding in own.iter().map(Entry::encoding) {
                if !seen.contains(&encoding) {
                    seen.push(encoding);
                    note(Lack::Encoding, name, Some(encoding));
                }
            }
        }
        if pattern.is_none() {
            let mut modifiers = [Vec::new(), Vec::new()];
            for side in 0..2 {
                for modifier in forms[side]
                    .iter()
                    .flat_map(|it| self.modifiers(groups[side], it))
                {
                    add(&mut modifiers[side], modifier.name);
                }
            }
            for name in modifiers[0].iter().filter(|it| !modifiers[1].contains(it)) {
                note(Lack::Modifier, name, None);
            }
            for feature in self.features.iter().filter(|it| it.kind != "family") {
                if here.has(feature.bit) && !there.has(feature.bit) {
                    note(Lack::Feature, feature.name, None);
                }
            }
        }
        Ok(Answer::Difference(Difference {
            targets: [id(&here), id(&there)],
            gaps,
        }))
    }
}
