//! Which features a form needs. The tables ask for a feature only where a family's processors differ
//! in it, so what one family shows is carried to those that always have the feature.

use crate::Scope;
use wavesmith_isa::catalog::{self, Entry, Feature, Operand};

/// What the forms of one mnemonic need.
pub(crate) struct Gates(Vec<Gate>);

struct Gate {
    feature: Feature,
    /// The form that asks for the feature.
    entry: Entry,
    /// Its operands, if the encoding is there without the feature too, but with other ones.
    operands: Option<Vec<Operand>>,
}

impl Gates {
    pub fn new(scope: &Scope, mnemonic: &str, features: &[Feature]) -> Gates {
        let (mut gates, mut seen) = (Vec::new(), Vec::new());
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
                        gates.push(Gate {
                            feature,
                            entry: *entry,
                            operands,
                        });
                    }
                }
            }
        }
        Gates(gates)
    }

    pub fn needed_by(&self, entry: &Entry) -> Vec<&'static str> {
        let (mut names, target) = (Vec::new(), entry.target());
        for gate in &self.0 {
            let applies = match gate.entry.target().family() == target.family() {
                true => entry.needs(gate.feature.bit) && gate.entry.shape() == entry.shape(),
                false => {
                    gate.feature.kind == "feature"
                        && target.has(gate.feature.bit)
                        && gate.entry.encoding() == entry.encoding()
                        && (gate.operands.as_ref()).is_none_or(|it| *it == entry.operands(None))
                }
            };
            if applies {
                crate::form::add(&mut names, gate.feature.name);
            }
        }
        names
    }
}
