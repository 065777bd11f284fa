//! One pass over every form, after which any number of subjects can be asked about. The command asks
//! about one and the site about all, so that both have the same answers.

use crate::form::counters;
use crate::requirements::Requirements;
use crate::scope::{Groups, Scope};
use crate::subject::Subject;
use std::collections::HashMap;
use wavesmith_isa::catalog::{self, Entry, Feature, Mnemonic, Modifier, Operand};

/// Up to this many modifiers, it is faster to try only those on the assembler.
const FEW_MODIFIERS: usize = 3;

pub(crate) struct Survey {
    pub shapes: Vec<Shape>,
    /// By mnemonic, and then by group. Aliases are left out.
    pub forms: Vec<Surveyed>,
}

/// What many forms have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub encoding: &'static str,
    pub operands: Vec<Operand>,
    /// These three are sure to have only what the subjects ask about.
    pub modifiers: Vec<Modifier>,
    pub features: Vec<&'static str>,
    pub counters: Vec<&'static str>,
}

pub(crate) struct Surveyed {
    pub group: usize,
    pub entry: Entry,
    pub shape: usize,
}

impl Scope {
    pub(crate) fn survey(&self, subjects: &[Subject], groups: &Groups) -> Survey {
        let wanted = Vec::from_iter(subjects.iter().flat_map(Subject::modifiers));
        let wants_counters = subjects.iter().any(Subject::is_counter);
        let features = subjects.iter().filter_map(Subject::feature);
        let (families, features): (Vec<_>, Vec<_>) = features.partition(|it| it.kind == "family");
        let (mut shapes, mut forms) = (Vec::new(), Vec::new());
        let (mut known, mut numbers) = (HashMap::new(), HashMap::new());
        for name in Mnemonic::all() {
            let requirements =
                (!features.is_empty()).then(|| Requirements::new(self, name, &features));
            let outside =
                Vec::from_iter(families.iter().map(|it| self.encodings_outside(name, it)));
            for &group in groups {
                let target = &self.groups[group];
                for entry in catalog::forms(name, target)
                    .into_iter()
                    .filter(|it| !it.is_alias())
                {
                    let mut features = requirements
                        .as_ref()
                        .map_or(Vec::new(), |it| it.needed_by(&entry));
                    // A form needs a family if no other target has the mnemonic in that encoding.
                    for (family, encodings) in families.iter().zip(&outside) {
                        if target.has(family.bit) && !encodings.contains(&entry.encoding()) {
                            features.push(family.name);
                        }
                    }
                    let counters = if wants_counters {
                        counters(&entry)
                    } else {
                        Vec::new()
                    };
                    let key = (group, entry.shape(), features, counters);
                    let shape = *known.entry(key).or_insert_with_key(|key| {
                        let shape = Shape {
                            encoding: entry.encoding(),
                            operands: entry.operands(None),
                            modifiers: match wanted.len() > FEW_MODIFIERS {
                                true => self.modifiers(group, &entry),
                                false => wanted
                                    .iter()
                                    .flat_map(|it| entry.modifiers(Some(it)))
                                    .collect(),
                            },
                            features: key.2.clone(),
                            counters: key.3.clone(),
                        };
                        *numbers.entry(shape).or_insert_with_key(|shape| {
                            shapes.push(shape.clone());
                            shapes.len() - 1
                        })
                    });
                    forms.push(Surveyed {
                        group,
                        entry,
                        shape,
                    });
                }
            }
        }
        Survey { shapes, forms }
    }

    fn encodings_outside(&self, name: Mnemonic, family: &Feature) -> Vec<&'static str> {
        let others = self.groups.iter().filter(|it| !it.has(family.bit));
        let mut encodings = Vec::new();
        for entry in others.flat_map(|target| catalog::forms(name, target)) {
            crate::form::add(&mut encodings, entry.encoding());
        }
        encodings
    }
}
