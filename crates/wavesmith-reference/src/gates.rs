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
            for &feature in features {
                for &entry in forms.iter().filter(|it| it.needs(feature.bit)) {
                    let is_free =
                        |it: &&Entry| it.encoding() == entry.encoding() && !it.needs(feature.bit);
                    let free =
                        Vec::from_iter(forms.iter().filter(is_free).map(|it| it.operands(None)));
                    let operands = entry.operands(None);
                    if !free.contains(&operands) {
                        let operands = (!free.is_empty()).then_some(operands);
                        gates.push(Gate {
                            feature,
                            entry,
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
                true => gate.entry.shape() == entry.shape() && entry.needs(gate.feature.bit),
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
