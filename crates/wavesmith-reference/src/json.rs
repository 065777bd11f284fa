//! Answers as JSON. The fields are promised stable: add to them, never change one.
//! `docs/reference.md` describes them.

use crate::difference::{Gap, SECTIONS};
use crate::instruction::{Heading, Instruction};
use crate::matrix::{Matrix, Run, Tile};
use crate::meaning::{Meaning, Note};
use crate::scope::{Groups, id};
use crate::text::{usage, words};
use crate::topic::{Member, Topic};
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
        bits_with_tfe: it.bits_with_tfe,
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
        counters: &it.counters[..],
        fields: list(&it.fields, &field),
        features: features,
        example: &*it.example,
        words: words(&it.bytes),
        targets: targets,
    }
}

pub(crate) fn gap(it: &Gap) -> Value {
    let lacks = SECTIONS[it.missing as usize].1;
    object! { kind: "difference", lacks: lacks, name: &*it.name, detail: it.detail.as_deref() }
}

/// Says how a set of targets is written.
pub(crate) type Targets<'a> = &'a dyn Fn(&Groups) -> Value;

fn notes(notes: &[(Note, Groups)], targets: Targets) -> Value {
    list(
        notes,
        &|(it, groups)| object! { kind: it.kind, text: &*it.text, targets: targets(groups) },
    )
}

fn tile(it: &Tile) -> Value {
    let run = |&Run {
                   block,
                   row,
                   column,
                   place,
               }: &Run| {
        object! { block: block, row: row, column: column, lane: place.lane, register: place.bit / 32, bit: place.bit % 32 }
    };
    object! {
        summary: it.title(),
        names: &it.names[..],
        operands: &it.operands[..],
        element: it.element,
        bits: it.bits,
        rows: it.rows,
        columns: it.columns,
        along: if it.is_by_column { "column" } else { "row" },
        runs: list(&it.runs, &run),
    }
}

fn matrix(it: &Matrix, targets: Value) -> Value {
    object! {
        summary: it.summary(),
        m: it.product.m,
        n: it.product.n,
        k: it.product.k,
        blocks: it.product.blocks,
        sparse: it.product.is_sparse,
        passes: it.passes,
        lanes: it.lanes,
        layouts: list(&it.tiles, &tile),
        targets: targets,
    }
}

pub(crate) fn instruction(scope: &Scope, it: &Instruction, targets: Targets) -> Value {
    let (Heading { name, alias_of, .. }, behaviour) = (&it.heading, &it.behaviour);
    let alias = |(name, groups): &(Mnemonic, Groups)| object! { name: name.name(), targets: targets(groups) };
    let meaning = |(it, groups): &(Meaning, Groups)| {
        object! {
            description: &*it.description,
            operation: it.operation.as_deref(),
            letters: &it.letters[..],
            functions: &it.functions[..],
            targets: targets(groups),
        }
    };
    let foremost = scope.foremost(&behaviour.meanings);
    object! {
        kind: "instruction",
        name: name.name(),
        summary: it.traits.join("; "),
        description: foremost.map(|it| &*it.description),
        operation: foremost.and_then(|it| it.operation.as_deref()),
        meanings: list(&behaviour.meanings, &meaning),
        notes: notes(&behaviour.notes, targets),
        matrices: list(&behaviour.matrices, &|(it, groups)| matrix(it, targets(groups))),
        targets: targets(&it.heading.targets),
        alias_of: list(alias_of, &alias),
        aliases: list(&it.aliases, &alias),
        other_names: list(&it.other_names, &alias),
        forms: list(&it.forms, &|((it, features), groups)| form(it, features, targets(groups))),
    }
}

/// `asked` is for what is known only of the targets that were asked about.
pub(crate) fn topic(it: &Topic, targets: Targets, asked: Targets) -> Value {
    let member = |(it, groups): &(Member, Groups)| {
        object! { kind: it.kind, name: &*it.name, fact: &*it.fact, summary: &*it.summary, targets: asked(groups) }
    };
    object! {
        kind: it.kind,
        name: &*it.name,
        summary: &*it.meaning,
        values: list(&it.values, &|(name, groups)| object! { name: &**name, targets: asked(groups) }),
        part_of: &it.owners[..],
        facts: list(&it.facts, &|(it, groups)| object! { name: it.0, value: &*it.1, targets: asked(groups) }),
        notes: notes(&it.notes, targets),
        members: list(&it.members, &member),
        targets: targets(&it.targets),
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
            Answer::Instruction(it) => line(instruction(self, it, &targets)),
            Answer::Listing(_) => {}
            Answer::Topic(it) => line(topic(it, &targets, &asked)),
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
            Answer::Difference(difference) => difference.gaps.iter().map(gap).for_each(line),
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
