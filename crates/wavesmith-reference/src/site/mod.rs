//! The reference as a site. One page draws any entry from `data.js`, because a page for each
//! instruction would repeat the same few thousand operands and drawings some twenty thousand times.

use crate::form::add;
use crate::json::{self, from_pairs, object};
use crate::scope::{Groups, id};
use crate::{Scope, glossary};
use serde_json::Value;
use std::collections::HashMap;
use wavesmith_isa::catalog;

/// Holds each distinct part of the data once. A list is `[0, items...]` and an object is
/// `[keys, values...]`, where each entry is the number of a part.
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

fn meanings(kind: &str, names: &[&str]) -> Value {
    let meaning = |name: &str| match kind {
        "class" => glossary::class_meaning(name).into(),
        _ => glossary::meaning(kind, name).into(),
    };
    from_pairs(names.iter().map(|&name| (name, meaning(name))).collect())
}

fn data() -> String {
    let scope = Scope::everything();
    let aliases = scope.aliases();
    let mut parts = Parts {
        numbers: HashMap::new(),
        text: String::new(),
    };
    // No object has part 0 for its keys.
    parts.add(&Value::Null);
    let (mut instructions, mut classes) = (Vec::new(), Vec::new());
    let targets = |groups: &Groups| Value::from(&groups[..]);
    for name in catalog::mnemonics() {
        let mut instruction = scope.instruction(name, "", &aliases);
        // An alias links to its instruction, and has no forms of its own there.
        let is_alias = |group: &usize| {
            instruction
                .heading
                .alias_of
                .iter()
                .any(|it| it.1.contains(group))
        };
        for ((form, _), groups) in &mut instruction.forms {
            groups.retain(|group| !is_alias(group));
            // The page takes the opcode field from the form, so that drawings are shared.
            form.fields
                .iter_mut()
                .filter(|it| it.kind == crate::FieldKind::Opcode)
                .for_each(|it| it.value = None);
            // With `@` for the mnemonic, instructions share their syntax and examples.
            (form.mnemonic, form.example) = ("@", form.example.replace(name, "@"));
            form.operands
                .iter()
                .for_each(|it| add(&mut classes, it.class.clone()));
        }
        instruction.forms.retain(|it| !it.1.is_empty());
        if !instruction.heading.targets.is_empty() {
            instructions.push((
                name,
                parts.add(&json::instruction(&instruction, &targets)).into(),
            ));
        }
    }
    let features = scope
        .features
        .iter()
        .filter(|it| it.kind != "family")
        .map(|it| {
            let groups = scope.having(&|target| target.has(it.bit));
            (
                it.name,
                object! { summary: it.meaning, targets: targets(&groups) },
            )
        });
    let members = scope.members.iter().map(|(target, group)| {
        let gpu = target.processor();
        object! { id: id(target), group: *group, version: &gpu.version[..], aliases: gpu.aliases }
    });
    let all = |kind| meanings(kind, &glossary::names(kind));
    let index = object! {
        version: env!("CARGO_PKG_VERSION"),
        targets: Value::from_iter(members),
        instructions: from_pairs(instructions),
        classes: meanings("class", &Vec::from_iter(classes.iter().map(String::as_str))),
        modifiers: all("modifier"),
        encodings: all("encoding"),
        accepts: all("accepts"),
        features: from_pairs(features.collect()),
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
