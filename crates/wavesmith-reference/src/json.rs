//! Answers as JSON. The fields are promised stable: add to them, never change one.
//! `docs/reference.md` describes them.

use crate::difference::Missing;
use crate::instruction::{Heading, Instruction};
use crate::scope::{Groups, id};
use crate::text::{usage, words};
use crate::{Answer, Field, FieldKind, Form, Modifier, Operand, Scope, diagram};
use serde_json::Value;
use wavesmith_isa::catalog::Mnemonic;

/// This compiles to less code at each use than `json!` does.
pub(crate) fn from_pairs(fields: Vec<(&str, Value)>) -> Value {
    let mut map = serde_json::Map::new();
    for (key, value) in fields {
        map.insert(key.into(), value);
    }
    Value::Object(map)
}

macro_rules! object {
    ($($key:ident: $value:expr),* $(,)?) => {
        $crate::json::from_pairs(vec![$((stringify!($key), Value::from($value))),*])
    };
}
pub(crate) use object;

fn list<T>(items: &[T], convert: &dyn Fn(&T) -> Value) -> Value {
    items.iter().map(convert).collect()
}

fn operand(it: &Operand) -> Value {
    object! {
        name: it.role.name(),
        class: &*it.class,
        access: Some(usage(it.usage)).filter(|it| !it.is_empty()),
        bits: &it.bits[..],
        accepts: &it.accepts[..],
        limits: &it.limits[..],
        modifiers: &it.modifiers[..],
        words: &it.words[..],
        range: it.range.map(|(least, most)| vec![least, most]),
        optional: it.is_optional,
    }
}

fn modifier(it: &Modifier) -> Value {
    object! {
        name: &*it.name,
        group: it.role.name(),
        values: &it.values[..],
        required: it.is_required,
        example: &*it.example,
    }
}

fn field(it: &Field) -> Value {
    let kind = match it.kind {
        FieldKind::Opcode => "opcode",
        FieldKind::Operand => "operand",
        FieldKind::Modifier => "modifier",
        FieldKind::Fixed => "fixed",
    };
    object! {
        name: &*it.name,
        kind: kind,
        bits: list(&diagram::runs(it), &|run| run[..].into()),
        value: it.value,
    }
}

fn form(it: &Form, features: &[&str], targets: Value) -> Value {
    object! {
        syntax: it.syntax(),
        suffix: it.suffix,
        encoding: it.encoding,
        opcode: it.opcode,
        size: it.size,
        operands: list(&it.operands, &operand),
        modifiers: list(&it.modifiers, &modifier),
        implicit: list(&it.implicit, &|it| object! { name: &*it.0, access: usage(it.1) }),
        fields: list(&it.fields, &field),
        features: features,
        example: &*it.example,
        words: words(&it.bytes),
        targets: targets,
    }
}

fn missing_name(missing: Missing) -> &'static str {
    match missing {
        Missing::Instruction => "instruction",
        Missing::Name => "name",
        Missing::Operands => "operands",
        Missing::Encoding => "encoding",
        Missing::Modifier => "modifier",
        Missing::Feature => "feature",
    }
}

/// `targets` says how a set of targets is written.
pub(crate) fn instruction(it: &Instruction, targets: &dyn Fn(&Groups) -> Value) -> Value {
    let Heading { name, alias_of, .. } = &it.heading;
    let alias = |(name, groups): &(Mnemonic, Groups)| object! { name: name.name(), targets: targets(groups) };
    object! {
        kind: "instruction",
        name: name.name(),
        summary: it.traits.join("; "),
        targets: targets(&it.heading.targets),
        alias_of: list(alias_of, &alias),
        aliases: list(&it.aliases, &alias),
        forms: list(&it.forms, &|((it, features), groups)| form(it, features, targets(groups))),
    }
}

impl Scope {
    /// One object a line. A listing has none: JSON gives instructions in full.
    pub fn json(&self, answer: &Answer) -> String {
        let targets = |groups: &Groups| Value::from(self.ids(groups));
        // Only the chosen target was asked, though others of its group would say the same.
        let asked = |groups: &Groups| {
            self.chosen
                .map_or_else(|| targets(groups), |it| vec![id(&it.0)].into())
        };
        let mut out = String::new();
        let mut line = |value: Value| out += &format!("{value}\n");
        match answer {
            Answer::Instruction(it) => line(instruction(it, &targets)),
            Answer::Listing(_) => {}
            Answer::Topic(it) => line(object! {
                kind: it.kind,
                name: &*it.name,
                summary: &*it.meaning,
                values: list(&it.values, &|(name, groups)| object! { name: &**name, targets: asked(groups) }),
                targets: targets(&it.targets),
            }),
            Answer::Uses(uses) => {
                for (it, groups) in &uses.users {
                    line(object! {
                        kind: "use",
                        of: uses.kind,
                        name: it.mnemonic.name(),
                        suffix: it.suffix,
                        encoding: it.encoding,
                        operands: &it.operands[..],
                        matching: &it.matching[..],
                        targets: asked(groups),
                    });
                }
            }
            Answer::Difference(difference) => {
                for it in &difference.gaps {
                    line(
                        object! { kind: "difference", lacks: missing_name(it.missing), name: &*it.name, detail: it.detail.as_deref() },
                    );
                }
            }
            Answer::Explanation(it) => line(object! {
                kind: "explanation",
                statement: &*it.decoded.statement,
                encoding: &*it.decoded.encoding,
                words: words(&it.decoded.bytes),
                fields: list(&it.decoded.fields, &|it| {
                    let mut value = field(it);
                    value["meaning"] = (&*it.meaning).into();
                    value
                }),
                targets: asked(&it.targets),
            }),
        }
        out
    }
}
