//! What a name stands for that is no instruction, and whether a form uses it.

use crate::form::{shown_name, spelt};
use crate::glossary::{self, split_class};
use crate::scope::{Groups, Scope};
use crate::survey::Shape;
use crate::term::Term;
use wavesmith_isa::catalog::{Feature, Modifier, Operand};

pub(crate) enum Subject {
    /// `ty` is empty for any type, and `bits` is nothing for any size.
    Class {
        class: String,
        ty: String,
        bits: Option<u16>,
    },
    Modifier(String),
    Feature(Feature),
    Encoding(String),
    /// Each variant that some targets have. They share a kind and a name.
    Term(Vec<(Term, Groups)>),
}

/// How one form uses a subject.
#[derive(Default)]
pub(crate) struct Usage {
    pub operands: Vec<&'static str>,
    pub values: Vec<String>,
}

impl Scope {
    /// Everything that a lower-case name can stand for.
    pub(crate) fn subjects(&self, name: &str) -> Vec<Subject> {
        let mut subjects = Vec::from_iter(Subject::class(name));
        subjects
            .extend(glossary::meaning("modifier", name).map(|_| Subject::Modifier(name.into())));
        let features = self.features.iter().filter(|it| it.name == name);
        subjects.extend(features.map(|&it| Subject::Feature(it)));
        subjects
            .extend(glossary::meaning("encoding", name).map(|_| Subject::Encoding(name.into())));
        // Gathering the terms takes longer than most answers about an instruction do.
        if wavesmith_isa::catalog::find(name).is_none() {
            subjects.extend(self.terms_named(name).into_iter().map(Subject::Term));
        }
        subjects
    }
}

/// Whether a modifier can have this value. Its own list has no default, and no formats or patterns.
fn takes(modifier: &Modifier, value: &Term) -> bool {
    let stem = value.name.trim_end_matches(|it| it != '_');
    let is_meant = |it: &String| {
        *it == value.name || value.is_default && it.starts_with(stem) || it.starts_with('0')
    };
    value.owners.contains(&modifier.name) && modifier.values.iter().any(is_meant)
}

impl Subject {
    /// For a name such as `vsrc_f32`, `vsrc` or `vreg96`.
    pub fn class(name: &str) -> Option<Subject> {
        let class = |class: &str, ty: &str, bits| {
            glossary::meaning("class", class)?;
            Some(Subject::Class {
                class: class.into(),
                ty: ty.into(),
                bits,
            })
        };
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let bits = name[stem.len()..].parse().ok();
        let sized = || class(stem.trim_end_matches('_'), "", Some(bits?));
        let (bare, ty) = split_class(name);
        let typed = class(bare, ty, None).filter(|_| !ty.starts_with(char::is_numeric));
        typed.or_else(sized)
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Subject::Class { .. } => "class",
            Subject::Modifier(_) => "modifier",
            Subject::Feature(_) => "feature",
            Subject::Encoding(_) => "encoding",
            Subject::Term(variants) => variants[0].0.kind,
        }
    }

    pub fn term(&self) -> Option<&Term> {
        match self {
            Subject::Term(variants) => Some(&variants[0].0),
            _ => None,
        }
    }

    pub fn feature(&self) -> Option<Feature> {
        match self {
            Subject::Feature(feature) => Some(*feature),
            _ => None,
        }
    }

    /// Whether instructions raise it.
    pub fn is_counter(&self) -> bool {
        self.term().is_some_and(|it| it.counter.is_some())
    }

    /// Whether it can be a part of an instruction, as a field or a directive cannot.
    pub fn has_users(&self) -> bool {
        !["field", "directive", "list"].contains(&self.kind())
    }

    /// The modifiers that decide whether a form uses it.
    pub fn modifiers(&self) -> Vec<&str> {
        let mut names = match self {
            Subject::Modifier(name) => vec![&**name],
            Subject::Term(variants) => variants[0].0.owners.iter().map(String::as_str).collect(),
            _ => Vec::new(),
        };
        names.retain(|it| glossary::meaning("modifier", it).is_some());
        names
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

    pub fn usage(&self, shape: &Shape) -> Option<Usage> {
        let (mut usage, mut is_used) = (Usage::default(), false);
        let operands = shape.operands.iter();
        match self {
            Subject::Class { .. } => {
                for operand in operands.filter(|it| self.is_class_of(it)) {
                    usage.operands.push(shown_name(operand));
                    usage
                        .values
                        .extend(operand.accepts.iter().map(|it| it.to_string()));
                    usage.values.extend_from_slice(&operand.words);
                }
            }
            Subject::Modifier(name) => {
                let operands = operands.filter(|it| it.modifiers.contains(&&**name));
                usage.operands.extend(operands.map(|it| it.role.name()));
                let is_own = |it: &&Modifier| it.name == *name || it.role.name() == name;
                usage
                    .values
                    .extend(shape.modifiers.iter().filter(is_own).map(spelt));
            }
            Subject::Feature(feature) => is_used = shape.features.contains(&feature.name),
            Subject::Encoding(name) => is_used = shape.encoding.split('+').any(|it| it == name),
            Subject::Term(variants) if self.is_counter() => {
                is_used = shape.counters.contains(&&*variants[0].0.name);
            }
            Subject::Term(variants) => {
                let term = &variants[0].0;
                let operands = operands.filter(|it| term.owners.contains(&it.class));
                usage.operands.extend(operands.map(shown_name));
                is_used = shape.modifiers.iter().any(|it| takes(it, term));
            }
        }
        (is_used || !usage.operands.is_empty() || !usage.values.is_empty()).then_some(usage)
    }

    /// A term may be missing from a target whose forms have a place for it.
    pub fn is_in(&self, group: usize) -> bool {
        match self {
            Subject::Term(variants) => variants.iter().any(|it| it.1.contains(&group)),
            _ => true,
        }
    }
}
