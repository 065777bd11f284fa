//! One mnemonic across targets.

use crate::form::{Form, add, alias_of, entries};
use crate::lookup::SUFFIXES;
use crate::meaning::Behaviour;
use crate::requirements::Requirements;
use crate::scope::{Groups, Scope, alternatives, merge};
use wavesmith_isa::catalog::{Entry, Mnemonic};
use wavesmith_isa::{Opcode, Traits};

/// What a list of mnemonics shows of each.
pub struct Heading {
    pub(crate) name: Mnemonic,
    /// What narrows it to some of its forms, if anything does.
    pub(crate) suffix: &'static str,
    pub(crate) targets: Groups,
    /// The instructions that it is another name for.
    pub(crate) alias_of: Vec<(Mnemonic, Groups)>,
    pub(crate) encodings: Vec<&'static str>,
}

pub struct Instruction {
    pub(crate) heading: Heading,
    /// What kind of instruction it is, from `tables/effects.txt`.
    pub(crate) traits: Vec<&'static str>,
    pub(crate) aliases: Vec<(Mnemonic, Groups)>,
    /// What the targets that lack the name call the instruction.
    pub(crate) other_names: Vec<(Mnemonic, Groups)>,
    pub(crate) behaviour: Behaviour,
    /// The target options under which it has other forms.
    pub(crate) options: Vec<String>,
    /// Each form, with the features that it needs.
    pub(crate) forms: Vec<((Form, Vec<&'static str>), Groups)>,
}

/// Each alias, with the instruction that it names.
pub(crate) type Aliases = Vec<((Mnemonic, Mnemonic), Groups)>;

impl Scope {
    pub(crate) fn aliases(&self) -> Aliases {
        let mut all = Vec::new();
        for name in Mnemonic::all() {
            let mut own = Vec::new();
            for (group, target) in self.groups.iter().enumerate() {
                if let Some(other) = alias_of(name.name(), target) {
                    merge(&mut own, (name, other), group);
                }
            }
            all.append(&mut own);
        }
        all
    }

    /// `suffix` narrows it to the forms that the mnemonic reaches with that.
    pub(crate) fn heading(&self, name: Mnemonic, suffix: &str) -> Heading {
        let mut heading = Heading {
            name,
            suffix: SUFFIXES
                .into_iter()
                .find(|&it| it == suffix)
                .unwrap_or_default(),
            targets: Vec::new(),
            alias_of: Vec::new(),
            encodings: Vec::new(),
        };
        let (written, shown) = (format!("{name}{suffix}"), self.shown());
        for (group, target) in self.groups.iter().enumerate() {
            let entries = entries(&written, target);
            heading.targets.extend(entries.first().map(|_| group));
            if let Some(other) = alias_of(&written, target) {
                merge(&mut heading.alias_of, other, group);
            }
            for entry in entries.iter().filter(|_| shown.contains(&group)) {
                add(&mut heading.encodings, entry.encoding());
            }
        }
        heading.alias_of.retain(|it| self.is_shown(&it.1));
        heading
    }

    pub(crate) fn instruction(
        &self,
        name: Mnemonic,
        suffix: &str,
        aliases: &Aliases,
    ) -> Instruction {
        let (written, shown) = (format!("{name}{suffix}"), self.shown());
        let requirements = Requirements::new(self, name, &self.features);
        let (mut forms, mut options, mut traits) = (Vec::new(), Vec::new(), Traits::default());
        for (group, target) in self.groups.iter().enumerate() {
            let own = entries(&written, target);
            for entry in &own {
                if let Some(form) = Form::new(entry, self.modifiers(group, entry)) {
                    merge(&mut forms, (form, requirements.needed_by(entry)), group);
                }
            }
            if let Some(first) = own.first().filter(|_| shown.contains(&group)) {
                traits = traits
                    | Opcode::named(first.printed().name()).map_or(Traits::NONE, Opcode::traits);
                let is_new = |entry: &Entry| own.iter().all(|it| it.shape() != entry.shape());
                for (option, other) in alternatives(target) {
                    if entries(&written, &other).iter().any(is_new) {
                        add(&mut options, option);
                    }
                }
            }
        }
        forms.retain(|it| self.is_shown(&it.1));
        let aliases = aliases
            .iter()
            .filter(|it| it.0.1 == name && self.is_shown(&it.1));
        Instruction {
            heading: self.heading(name, suffix),
            other_names: self.other_names(name),
            behaviour: self.behaviour(name),
            traits: traits.descriptions().collect(),
            aliases: aliases
                .map(|(names, groups)| (names.0, groups.clone()))
                .collect(),
            options,
            forms,
        }
    }
}
