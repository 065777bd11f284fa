//! What one target has and another lacks.

use crate::form::add;
use crate::lookup::matches;
use crate::scope::{Scope, id};
use crate::{Answer, LookupError};
use wavesmith_isa::catalog::{self, Entry, Mnemonic};
use wavesmith_isa::{Role, Target};

pub struct Difference {
    pub(crate) targets: [String; 2],
    pub(crate) gaps: Vec<Gap>,
}

pub(crate) struct Gap {
    pub missing: Missing,
    pub name: String,
    /// The name or the operands on the other target, or the encoding that it lacks.
    pub detail: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Missing {
    Instruction,
    /// The other target has the instruction under another name.
    Name,
    Operands,
    Encoding,
    Modifier,
    Feature,
}

/// The name on `there` of an instruction of `here`. Some names have meant several instructions,
/// which their operands tell apart.
pub(crate) fn renamed(name: Mnemonic, here: &Target, there: &Target) -> Option<Mnemonic> {
    let operands = catalog::forms(name, here).first()?.operand_roles();
    let others = catalog::instruction_names(name, there).into_iter();
    let mut firsts = others.filter_map(|it| catalog::forms(it, there).first().copied());
    Some(firsts.find(|it| it.operand_roles() == operands)?.printed())
}

impl Scope {
    /// Compares the instructions that fit a pattern, or else all, with modifiers and features.
    pub fn not_on(
        &mut self,
        here: Target,
        there: Target,
        pattern: Option<&str>,
    ) -> Result<Answer, LookupError> {
        let groups = [here, there].map(|target| self.add(target));
        let pattern = pattern.map(str::to_ascii_lowercase);
        let own_forms = |target: &Target| {
            let all = Mnemonic::all().flat_map(|name| catalog::forms(name, target));
            Vec::from_iter(all.filter(|it| !it.is_alias()))
        };
        let mut forms = [&here, &there].map(own_forms);
        if let Some(pattern) = &pattern {
            forms[0].retain(|it| matches(pattern, it.written().name()));
            if forms[0].is_empty() {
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
        }
        let mut gaps = Vec::new();
        let mut note = |missing, name: &str, detail: Option<&str>| {
            gaps.push(Gap {
                missing,
                name: name.into(),
                detail: detail.map(String::from),
            });
        };
        for own in forms[0].chunk_by(|one, next| one.written() == next.written()) {
            let (mnemonic, first) = (own[0].written(), &own[0]);
            let (name, others) = (mnemonic.name(), catalog::forms(mnemonic, &there));
            if others
                .iter()
                .all(|it| it.operand_roles() != first.operand_roles())
            {
                match (renamed(mnemonic, &here, &there), others.first()) {
                    (None, None) => note(Missing::Instruction, name, None),
                    (None, Some(it)) => {
                        let roles = Vec::from_iter(it.operand_roles().into_iter().map(Role::name));
                        note(Missing::Operands, name, Some(&roles.join(", ")))
                    }
                    (other, _) => note(Missing::Name, name, other.map(Mnemonic::name)),
                }
                continue;
            }
            let mut seen = Vec::from_iter(others.iter().map(Entry::encoding));
            for encoding in own.iter().map(Entry::encoding) {
                if !seen.contains(&encoding) {
                    seen.push(encoding);
                    note(Missing::Encoding, name, Some(encoding));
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
                let mut others = catalog::modifier_names(name).into_iter();
                note(
                    Missing::Modifier,
                    name,
                    others.find(|other| modifiers[1].iter().any(|it| it == other)),
                );
            }
            for feature in self.features.iter().filter(|it| it.kind != "family") {
                if here.has(feature.bit) && !there.has(feature.bit) {
                    note(Missing::Feature, feature.name, None);
                }
            }
        }
        Ok(Answer::Difference(Difference {
            targets: [id(&here), id(&there)],
            gaps,
        }))
    }
}
