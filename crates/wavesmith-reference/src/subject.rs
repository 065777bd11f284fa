//! Operand classes, modifiers and features: what they are, and which forms use them.

use crate::form::{shown_name, spelt};
use crate::glossary::{self, split_class};
use crate::requirements::Requirements;
use crate::scope::{Groups, Scope, include, merge};
use std::collections::HashMap;
use wavesmith_isa::catalog::{self, Entry, Feature, Mnemonic, Operand};

pub(crate) enum Subject {
    /// `ty` is empty for any type, and `bits` is nothing for any size.
    Class {
        class: String,
        ty: String,
        bits: Option<u16>,
    },
    Modifier(String),
    Feature(Feature),
}

pub struct Topic {
    pub(crate) kind: &'static str,
    pub(crate) name: String,
    pub(crate) meaning: String,
    /// What a class takes, or how a modifier is written.
    pub(crate) values: Vec<(String, Groups)>,
    pub(crate) targets: Groups,
    /// How many mnemonics use it.
    pub(crate) instructions: usize,
}

pub struct Uses {
    pub(crate) kind: &'static str,
    pub(crate) name: String,
    pub(crate) users: Vec<(User, Groups)>,
}

#[derive(PartialEq)]
pub(crate) struct User {
    pub mnemonic: Mnemonic,
    pub suffix: &'static str,
    pub encoding: &'static str,
    /// The names of all its operands, and of those through which it uses the subject.
    pub operands: Vec<&'static str>,
    pub matching: Vec<&'static str>,
}

/// How one form uses a subject.
#[derive(Clone, Default)]
struct Usage {
    operands: Vec<&'static str>,
    values: Vec<String>,
}

impl Subject {
    /// Everything that a lower-case name can stand for.
    pub fn named(name: &str) -> Vec<Subject> {
        let mut subjects = Vec::new();
        let class = |class: &str, ty: &str, bits| {
            glossary::meaning("class", class)?;
            Some(Subject::Class {
                class: class.into(),
                ty: ty.into(),
                bits,
            })
        };
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let sized = || {
            class(
                stem.trim_end_matches('_'),
                "",
                Some(name[stem.len()..].parse().ok()?),
            )
        };
        let (bare, ty) = split_class(name);
        subjects.extend(
            class(bare, ty, None)
                .filter(|_| !ty.starts_with(char::is_numeric))
                .or_else(sized),
        );
        subjects
            .extend(glossary::meaning("modifier", name).map(|_| Subject::Modifier(name.into())));
        let features = catalog::features().into_iter();
        subjects.extend(features.filter(|it| it.name == name).map(Subject::Feature));
        subjects
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Subject::Class { .. } => "class",
            Subject::Modifier(_) => "modifier",
            Subject::Feature(_) => "feature",
        }
    }

    fn is_class_of(&self, operand: &Operand) -> bool {
        let Subject::Class { class, ty, bits } = self else {
            return false;
        };
        let (own_class, own_type) = split_class(&operand.class);
        let takes = |kind| operand.accepts.contains(&kind);
        // A class such as `avreg` or `vreg_off` is a file of registers and a little more.
        let is_only_vector = !takes("sgpr") && !takes("inline");
        let is_class = own_class == class
            || is_only_vector
                && (class == "vreg" && takes("vgpr") || class == "areg" && takes("agpr"));
        let has_size = |bits: u16| operand.bits.contains(&bits);
        // Untyped bits are also one of the sizes of an operand that has several.
        let is_one_size = own_type.ends_with("xn")
            && ty
                .strip_prefix('b')
                .and_then(|it| it.parse().ok())
                .is_some_and(has_size);
        is_class && (ty.is_empty() || ty == own_type || is_one_size) && bits.is_none_or(has_size)
    }

    fn usage(&self, entry: &Entry) -> Option<Usage> {
        let mut usage = Usage::default();
        for operand in entry.operands(None) {
            if self.is_class_of(&operand) {
                usage.operands.push(shown_name(&operand));
                usage
                    .values
                    .extend(operand.accepts.iter().map(|it| it.to_string()));
                usage.values.extend(operand.words);
            } else if matches!(self, Subject::Modifier(name) if operand.modifiers.contains(&&**name))
            {
                usage.operands.push(operand.role.name());
            }
        }
        if let Subject::Modifier(name) = self {
            usage
                .values
                .extend(entry.modifiers(Some(name)).iter().map(spelt));
        }
        (!usage.operands.is_empty() || !usage.values.is_empty()).then_some(usage)
    }
}

impl Scope {
    /// Gives `visit` each form of these groups that uses the subject. Aliases are left out.
    fn scan(
        &self,
        subject: &Subject,
        groups: &Groups,
        visit: &mut dyn FnMut(usize, &Entry, &Usage),
    ) {
        let mut known = HashMap::new();
        for name in Mnemonic::all() {
            let requirements = match subject {
                Subject::Feature(feature) => Some(Requirements::new(self, name, &[*feature])),
                _ => None,
            };
            for &group in groups {
                let entries = catalog::forms(name, &self.groups[group]);
                for entry in entries.iter().filter(|it| !it.is_alias()) {
                    let usage = match (subject, &requirements) {
                        (Subject::Feature(feature), Some(requirements)) => &self
                            .needs(entry, feature, requirements)
                            .then(Usage::default),
                        _ => &*known
                            .entry((group, entry.shape()))
                            .or_insert_with(|| subject.usage(entry)),
                    };
                    if let Some(usage) = usage {
                        visit(group, entry, usage);
                    }
                }
            }
        }
    }

    /// A form needs a family if no other target has the mnemonic in that encoding.
    fn needs(&self, entry: &Entry, feature: &Feature, requirements: &Requirements) -> bool {
        if feature.kind != "family" {
            return !requirements.needed_by(entry).is_empty();
        }
        let others = self.groups.iter().filter(|it| !it.has(feature.bit));
        let mut forms = others.flat_map(|target| catalog::forms(entry.written(), target));
        entry.target().has(feature.bit) && forms.all(|it| it.encoding() != entry.encoding())
    }

    pub(crate) fn users(&self, subject: &Subject, name: &str, groups: &Groups) -> Uses {
        let mut users: Vec<(User, Groups)> = Vec::new();
        let mut own: Vec<(User, Groups)> = Vec::new();
        self.scan(subject, groups, &mut |group, entry, usage| {
            if own
                .first()
                .is_some_and(|it| it.0.mnemonic != entry.written())
            {
                users.append(&mut own);
            }
            let user = User {
                mnemonic: entry.written(),
                suffix: entry.suffix(),
                encoding: entry.encoding(),
                operands: entry.operands(None).iter().map(shown_name).collect(),
                matching: usage.operands.clone(),
            };
            merge(&mut own, user, group);
        });
        users.append(&mut own);
        Uses {
            kind: subject.kind(),
            name: name.into(),
            users,
        }
    }

    pub(crate) fn topic(&self, subject: &Subject, name: &str) -> Topic {
        let (mut values, mut targets, mut instructions) = (Vec::new(), Vec::new(), 0);
        let (shown, mut last) = (self.shown(), None);
        self.scan(
            subject,
            &self.having(&|_| true),
            &mut |group, entry, usage| {
                include(&mut targets, group);
                if shown.contains(&group) {
                    instructions += usize::from(last != Some(entry.written()));
                    last = Some(entry.written());
                    usage
                        .values
                        .iter()
                        .for_each(|value| merge(&mut values, value.clone(), group));
                }
            },
        );
        let meaning = match subject {
            Subject::Class {
                class,
                bits: Some(bits),
                ..
            } => glossary::meaning("class", class).map(|it| format!("{it}; {bits} bits")),
            Subject::Class { .. } => glossary::class_meaning(name),
            Subject::Modifier(_) => glossary::meaning("modifier", name).map(String::from),
            Subject::Feature(feature) => {
                targets = self.having(&|target| target.has(feature.bit));
                Some(feature.meaning.into())
            }
        };
        Topic {
            kind: subject.kind(),
            name: name.into(),
            meaning: meaning.unwrap_or_default(),
            values,
            targets,
            instructions,
        }
    }
}
