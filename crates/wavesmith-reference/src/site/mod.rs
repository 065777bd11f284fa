//! The reference as a site. One page draws any entry from `data.js`, because a page for each
//! instruction would repeat the same few thousand operands and drawings some twenty thousand times.
//!
//! Every answer in that file comes from the code that answers the command. The scripts only pick out
//! what holds on the chosen target, match names with what is typed, and draw.

mod parts;

use crate::difference::SECTIONS;
use crate::form::add;
use crate::json::{self, from_pairs, object};
use crate::lookup::SUFFIXES;
use crate::scope::{Groups, id, merge};
use crate::subject::Subject;
use crate::survey::Survey;
use crate::topic::Topic;
use crate::{FieldKind, Scope, glossary, text};
use parts::Parts;
use serde_json::Value;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use wavesmith_isa::catalog::{self, Mnemonic};

/// The kinds of topic, in the order of the index.
const KINDS: [(&str, &str); 11] = [
    ("list", "Overviews"),
    ("counter", "Wait counters"),
    ("register", "Hardware registers"),
    ("message", "Messages"),
    ("directive", "Descriptor directives"),
    ("field", "Fields of registers and of buffer resources"),
    ("modifier", "Modifiers"),
    ("value", "Values"),
    ("class", "Operand classes"),
    ("encoding", "Encodings"),
    ("feature", "Features"),
];

/// A set of targets is its summary, a bar, and its groups.
fn target_sets(scope: &Scope) -> impl Fn(&Groups) -> Value {
    let sets = RefCell::new(HashMap::new());
    move |groups| {
        let mut sets = sets.borrow_mut();
        let set = sets.entry(groups.clone());
        Value::from(&**set.or_insert_with(|| scope.summary(groups) + &unnamed(groups)))
    }
}

/// A set of targets that is never shown.
fn unnamed(groups: &Groups) -> String {
    format!("|{}", Value::from(&groups[..]))
}

/// The suffixes that a mnemonic takes, for patterns such as `v_*_sdwa`.
fn suffixes(scope: &Scope, name: Mnemonic) -> Value {
    let mut found = Vec::new();
    for (group, target) in scope.groups.iter().enumerate() {
        let entries = catalog::forms(name, target);
        for suffix in SUFFIXES
            .into_iter()
            .filter(|suffix| entries.iter().any(|it| it.answers_to(suffix)))
        {
            merge(&mut found, suffix, group);
        }
    }
    found
        .iter()
        .map(|it| object! { name: it.0, targets: unnamed(&it.1) })
        .collect()
}

fn instructions(scope: &Scope, parts: &mut Parts) -> Vec<(Mnemonic, usize)> {
    let (aliases, targets, mut all) = (scope.aliases(), target_sets(scope), Vec::new());
    for name in Mnemonic::all() {
        let mut instruction = scope.instruction(name, "", &aliases);
        // An alias shows the forms of its instruction, and needs none of its own there.
        let alias_of = &instruction.heading.alias_of;
        for ((form, _), groups) in &mut instruction.forms {
            groups.retain(|group| alias_of.iter().all(|it| !it.1.contains(group)));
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
            let mut value = json::instruction(scope, &instruction, &targets);
            value["suffixes"] = suffixes(scope, name);
            all.push((name, parts.add(&value)));
        }
    }
    all
}

/// The shorter names of the classes that forms have, such as `vreg` and `vreg96`.
fn short_classes(survey: &Survey) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for operand in survey.shapes.iter().flat_map(|it| &it.operands) {
        let own = glossary::split_class(&operand.class).0;
        for class in [own, "vreg", "areg"] {
            names.insert(class.into());
            names.extend(operand.bits.iter().map(|bits| format!("{class}{bits}")));
        }
    }
    names
}

/// For each set of targets, the numbers of the instructions, each as a step from the one before.
fn users(topic: &Topic, instructions: &[(Mnemonic, usize)]) -> Option<Value> {
    let mut sets = BTreeMap::<_, (usize, Vec<usize>)>::new();
    for (name, groups) in topic.instructions.as_ref()? {
        let number = instructions.partition_point(|it| it.0 < *name);
        let (last, steps) = sets.entry(groups).or_default();
        steps.push(number - std::mem::replace(last, number));
    }
    let set = |(groups, (_, steps))| object! { targets: unnamed(groups), steps: Value::from(steps).to_string() };
    Some(sets.into_iter().map(set).collect())
}

/// The parts that are topics, by kind and name.
fn topics(scope: &Scope, instructions: &[(Mnemonic, usize)], parts: &mut Parts) -> Value {
    let (mut names, mut subjects) = (Vec::new(), Vec::new());
    for name in scope.topic_names() {
        for subject in scope.subjects(&name.to_ascii_lowercase()) {
            let key = (
                subject.kind(),
                subject.term().map_or(&name, |it| &it.name).clone(),
            );
            if !names.contains(&key) {
                names.push(key);
                subjects.push(subject);
            }
        }
    }
    let (survey, listed) = (scope.survey(&subjects, &scope.shown()), names.len());
    for name in short_classes(&survey) {
        if let Some(class) =
            Subject::class(&name).filter(|_| !names.contains(&("class", name.clone())))
        {
            names.push(("class", name));
            subjects.push(class);
        }
    }
    let (mut pages, targets) = (Value::Null, target_sets(scope));
    for (at, (subject, (kind, name))) in subjects.iter().zip(&names).enumerate() {
        let (topic, mut value);
        if let Some(own) = scope.scope_for(subject) {
            topic = own.topic(subject, name);
            value = json::topic(&topic, &target_sets(&own), &targets);
        } else {
            topic = scope.topic_from(&survey, subject, name);
            value = json::topic(&topic, &targets, &targets);
        }
        let mut spellings = vec![name.to_ascii_lowercase()];
        if let Subject::Term(variants) = subject {
            variants
                .iter()
                .flat_map(|it| it.0.spellings())
                .for_each(|it| add(&mut spellings, it));
        }
        value["spellings"] = spellings.into();
        value["listed"] = (at < listed).into();
        value["raised"] = subject.is_counter().into();
        value["users"] = users(&topic, instructions).into();
        if !topic.targets.is_empty() {
            pages[kind][name] = parts.add(&value).into();
        }
    }
    pages
}

/// The gaps between every two targets, gathered by those that have the thing and those that lack it.
fn differences(scope: &Scope) -> Value {
    let mut sets = BTreeMap::<_, Vec<Value>>::new();
    for (gap, sides) in scope.gaps(&scope.shown()) {
        sets.entry(sides).or_default().push(json::gap(&gap));
    }
    let set = |([having, lacking], gaps): ([Groups; 2], Vec<Value>)| {
        object! { having: unnamed(&having), lacking: unnamed(&lacking), gaps: gaps }
    };
    sets.into_iter().map(set).collect()
}

fn data() -> String {
    let (scope, mut parts) = (Scope::everything(), Parts::default());
    // No object has part 0 for its keys.
    parts.add(&Value::Null);
    let instructions = instructions(&scope, &mut parts);
    let members = scope.members.iter().map(|(target, group)| {
        object! { id: id(target), group: *group, aliases: target.processor().aliases }
    });
    let accepts = glossary::names("accepts").into_iter();
    let kind = |(name, title)| object! { name: name, title: title, noun: text::noun(name) };
    let index = object! {
        version: env!("CARGO_PKG_VERSION"),
        targets: Value::from_iter(members),
        names: Value::from_iter(instructions.iter().map(|it| it.0.name())),
        instructions: Value::from_iter(instructions.iter().map(|it| it.1)),
        kinds: Value::from_iter(KINDS.map(kind)),
        topics: topics(&scope, &instructions, &mut parts),
        sections: from_pairs(SECTIONS.map(|it| (it.1, object! { order: it.0 as usize, title: it.2 })).into()),
        differences: parts.add(&differences(&scope)),
        accepts: from_pairs(accepts.map(|it| (it, glossary::meaning("accepts", it).into())).collect()),
    };
    format!(
        "const INDEX = {index};\nconst PARTS = [\n{}];\n",
        parts.text
    )
}

/// The site's files, by name.
pub fn site() -> [(&'static str, String); 4] {
    let scripts = [
        include_str!("data_access.js"),
        include_str!("elements.js"),
        include_str!("drawings.js"),
        include_str!("pages.js"),
        include_str!("search.js"),
        include_str!("navigation.js"),
    ];
    [
        ("data.js", data()),
        ("site.js", scripts.join("\n")),
        ("site.css", include_str!("site.css").into()),
        ("index.html", include_str!("index.html").into()),
    ]
}
