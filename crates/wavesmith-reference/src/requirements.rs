//! Which features a form needs. The tables name a feature only in families whose processors differ
//! in it, so a requirement found in one family is also applied to those that always have the feature.

use crate::Scope;
use wavesmith_isa::catalog::{self, Entry, Feature, Mnemonic, Operand};

/// What the forms of one mnemonic need.
pub(crate) struct Requirements {
    found: Vec<Requirement>,
    /// The features that `glossary.txt` counts the mnemonic to.
    listed: Vec<Feature>,
}

struct Requirement {
    feature: Feature,
    /// The form that asks for the feature.
    entry: Entry,
    /// Set if the encoding also exists without the feature: only these operands need it.
    operands: Option<Vec<Operand>>,
}

impl Requirements {
    pub fn new(scope: &Scope, mnemonic: Mnemonic, features: &[Feature]) -> Requirements {
        let (mut requirements, mut seen) = (Vec::new(), Vec::new());
        for target in &scope.groups {
            if seen.contains(&target.family()) {
                continue;
            }
            seen.push(target.family());
            let forms = catalog::family_forms(mnemonic, target);
            let is_asked = |feature: &&Feature| forms.iter().any(|it| it.needs(feature.bit));
            let mut described = Vec::new();
            for &feature in features.iter().filter(is_asked) {
                if described.is_empty() {
                    described.extend(
                        forms
                            .iter()
                            .map(|&it| (it, it.encoding(), it.operands(None))),
                    );
                }
                for (entry, encoding, operands) in
                    described.iter().filter(|it| it.0.needs(feature.bit))
                {
                    let free = described
                        .iter()
                        .filter(|it| it.1 == *encoding && !it.0.needs(feature.bit));
                    if free.clone().all(|it| it.2 != *operands) {
                        let operands = (free.count() > 0).then(|| operands.clone());
                        requirements.push(Requirement {
                            feature,
                            entry: *entry,
                            operands,
                        });
                    }
                }
            }
        }
        let is_listed = |it: &&(Feature, &str)| {
            let mut patterns = it.1.split(' ');
            features.contains(&it.0)
                && patterns.any(|it| crate::lookup::matches(it, mnemonic.name()))
        };
        Requirements {
            found: requirements,
            listed: scope
                .feature_members
                .iter()
                .filter(is_listed)
                .map(|it| it.0)
                .collect(),
        }
    }

    pub fn needed_by(&self, entry: &Entry) -> Vec<&'static str> {
        let (mut names, target) = (Vec::new(), entry.target());
        for requirement in &self.found {
            let applies = match requirement.entry.target().family() == target.family() {
                true => {
                    entry.needs(requirement.feature.bit)
                        && requirement.entry.shape() == entry.shape()
                }
                false => {
                    requirement.feature.kind == "feature"
                        && target.has(requirement.feature.bit)
                        && requirement.entry.encoding() == entry.encoding()
                        && (requirement.operands.as_ref())
                            .is_none_or(|it| *it == entry.operands(None))
                }
            };
            if applies {
                crate::form::add(&mut names, requirement.feature.name);
            }
        }
        for feature in self.listed.iter().filter(|it| target.has(it.bit)) {
            crate::form::add(&mut names, feature.name);
        }
        names
    }
}
