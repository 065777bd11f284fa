//! The reference as a site. One page draws any entry from `data.js`, because a page for each
//! instruction would repeat the same few thousand operands and drawings some twenty thousand times.

use crate::json::{self, from_pairs, object};
use crate::scope::{Groups, id, include};
use crate::{FieldKind, Form, Scope, glossary};
use serde_json::Value;
use std::cell::RefCell;
use std::collections::HashMap;
use wavesmith_isa::catalog::Mnemonic;

/// Holds each distinct part of the data once. A list is `[0, items...]` and an object is
/// `[keys, values...]`, where each entry is the number of a part.
#[derive(Default)]
struct Parts {
    numbers: HashMap<String, usize>,
    text: String,
}

impl Parts {
    fn add(&mut self, value: &Value) -> usize {
        let mut join = |first: usize, items: &mut dyn Iterator<Item = &Value>| {
            let items = items.map(|it| format!(",{}", self.add(it)));
            format!("[{first}{}]", String::from_iter(items))
        };
        let part = match value {
            Value::Array(items) => join(0, &mut items.iter()),
            Value::Object(map) => {
                let values = join(0, &mut map.values());
                let keys = Vec::from_iter(map.keys().map(String::as_str)).join(" ");
                format!("[{}{}", self.add(&keys.into()), &values[2..])
            }
            _ => value.to_string(),
        };
        let next = self.numbers.len();
        *self.numbers.entry(part).or_insert_with_key(|part| {
            self.text += part;
            self.text += ",\n";
            next
        })
    }
}

/// The names that have a page, by kind, with the groups that have each.
#[derive(Default)]
struct Topics(Vec<((&'static str, String), Groups)>);

impl Topics {
    fn add(&mut self, kind: &'static str, name: &str, groups: &Groups) {
        let place = self
            .0
            .binary_search_by(|(it, _)| (it.0, &*it.1).cmp(&(kind, name)));
        let at = place.unwrap_or_else(|at| {
            self.0.insert(at, ((kind, name.into()), Groups::new()));
            at
        });
        groups
            .iter()
            .for_each(|&group| include(&mut self.0[at].1, group));
    }

    fn add_form(&mut self, form: &Form, groups: &Groups) {
        for operand in &form.operands {
            self.add("class", &operand.class, groups);
            operand
                .modifiers
                .iter()
                .for_each(|it| self.add("modifier", it, groups));
        }
        for modifier in &form.modifiers {
            self.add("modifier", &modifier.name, groups);
            self.add("modifier", modifier.role.name(), groups);
        }
        form.encoding
            .split('+')
            .for_each(|it| self.add("encoding", it, groups));
    }

    fn of(&self, kind: &str, scope: &Scope) -> Value {
        let page = |name: &str, groups| {
            let meaning = match kind {
                "class" => glossary::class_meaning(name),
                "feature" => scope
                    .features
                    .iter()
                    .find(|it| it.name == name)
                    .map(|it| it.meaning.into()),
                _ => glossary::meaning(kind, name).map(String::from),
            };
            object! { summary: meaning, targets: scope.summary(groups) }
        };
        let own = self.0.iter().filter(|it| it.0.0 == kind);
        from_pairs(
            own.map(|((_, name), groups)| (&**name, page(name, groups)))
                .collect(),
        )
    }
}

fn data() -> String {
    let (scope, mut parts, mut topics) = (Scope::everything(), Parts::default(), Topics::default());
    let (aliases, mut instructions) = (scope.aliases(), Vec::new());
    // No object has part 0 for its keys.
    parts.add(&Value::Null);
    // A set of targets is its summary, a bar, and its groups.
    let sets = RefCell::new(HashMap::new());
    let targets = |groups: &Groups| {
        let mut sets = sets.borrow_mut();
        let set = sets
            .entry(groups.clone())
            .or_insert_with(|| format!("{}|{groups:?}", scope.summary(groups)));
        Value::from(&**set)
    };
    for name in Mnemonic::all() {
        let mut instruction = scope.instruction(name, "", &aliases);
        // An alias links to its instruction, and has no forms of its own there.
        let alias_of = &instruction.heading.alias_of;
        for ((form, _), groups) in &mut instruction.forms {
            groups.retain(|group| alias_of.iter().all(|it| !it.1.contains(group)));
            topics.add_form(form, groups);
            // Without the opcode and the mnemonic, instructions share drawings, syntax and examples.
            let opcodes = form
                .fields
                .iter_mut()
                .filter(|it| it.kind == FieldKind::Opcode);
            opcodes.for_each(|it| it.value = None);
            (form.mnemonic, form.example) = ("@", form.example.replace(name.name(), "@"));
        }
        instruction.forms.retain(|it| !it.1.is_empty());
        if !instruction.heading.targets.is_empty() {
            instructions.push((
                name.name(),
                parts.add(&json::instruction(&instruction, &targets)).into(),
            ));
        }
    }
    for feature in scope.features.iter().filter(|it| it.kind != "family") {
        topics.add(
            "feature",
            feature.name,
            &scope.having(&|target| target.has(feature.bit)),
        );
    }
    topics.0.retain(|(_, groups)| !groups.is_empty());
    let members = scope.members.iter().map(|(target, group)| {
        object! { id: id(target), group: *group, aliases: target.processor().aliases }
    });
    let accepts = glossary::names("accepts").into_iter();
    let pages =
        ["class", "modifier", "encoding", "feature"].map(|kind| (kind, topics.of(kind, &scope)));
    let index = object! {
        version: env!("CARGO_PKG_VERSION"),
        targets: Value::from_iter(members),
        instructions: from_pairs(instructions),
        topics: from_pairs(pages.into()),
        accepts: from_pairs(accepts.map(|it| (it, glossary::meaning("accepts", it).into())).collect()),
    };
    format!(
        "const INDEX = {index};\nconst PARTS = [\n{}];\n",
        parts.text
    )
}

/// The site's files, by name.
pub fn site() -> [(&'static str, String); 4] {
    [
        ("data.js", data()),
        ("site.js", include_str!("site.js").into()),
        ("site.css", include_str!("site.css").into()),
        ("index.html", include_str!("index.html").into()),
    ]
}
