//! The words that are no instruction, class, modifier or feature: counters, hardware registers,
//! messages, fields, descriptor directives and values. `tables/terms.txt` says what they mean.

use crate::meaning::Note;
use crate::prose::{Row, Table};
use crate::scope::{Groups, Scope, merge};
use wavesmith_isa::catalog::{self, Feature, Name};
use wavesmith_isa::{Counter, Target};
use wavesmith_object::descriptor::{FIELDS, Field};

/// The sets of `names.txt` whose words are terms: the kind of these, and what they belong to.
const SETS: [(&str, &str, &[&str]); 16] = [
    (
        "dependency_counters",
        "counter",
        &["depctr", "wait_counters"],
    ),
    (
        "hardware_registers",
        "register",
        &["hwreg", "hardware_registers"],
    ),
    ("messages", "message", &["sendmsg", "messages"]),
    ("geometry_operations", "value", &["sendmsg"]),
    ("system_operations", "value", &["sendmsg"]),
    ("delay_fields", "value", &["delay_alu"]),
    ("delay_causes", "value", &["delay_alu"]),
    ("delay_skips", "value", &["delay_alu"]),
    ("indexed_operands", "value", &["gpr_idx"]),
    ("swizzle_modes", "value", &["swizzle"]),
    ("export_targets", "value", &["export_target"]),
    ("interpolation_slots", "value", &["interp_slot"]),
    ("dimensions", "value", &["dim"]),
    ("data_formats", "value", &["format"]),
    ("number_formats", "value", &["format"]),
    ("unified_formats", "value", &["format"]),
];
/// A term is also found without these.
const PREFIXES: [&str; 6] = [
    ".amdhsa_",
    ".",
    "hw_reg_",
    "msg_",
    "depctr_",
    "sq_rsrc_img_",
];
/// The code object version whose defaults are shown.
const VERSION: u8 = 6;

/// A term as one target has it.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Term {
    pub kind: &'static str,
    pub name: String,
    pub other_names: Vec<String>,
    /// The classes, modifiers and terms that it belongs to.
    pub owners: Vec<String>,
    /// Its place among their members.
    pub order: usize,
    /// Such as its number or its bits. A list of members shows the first.
    pub facts: Vec<(&'static str, String)>,
    /// Only if its row gives it. `Terms::summary` finds the others when they are needed.
    text: Option<String>,
    /// For a value, whether it holds where the modifier is left out.
    pub is_default: bool,
    pub counter: Option<Counter>,
}

pub(crate) struct Terms {
    table: Table,
    pub all: Vec<(Term, Groups)>,
}

impl Term {
    fn new(kind: &'static str, name: &str, owners: &[&str], order: usize) -> Term {
        Term {
            kind,
            name: name.into(),
            owners: owners.iter().map(|it| it.to_string()).collect(),
            order,
            ..Term::default()
        }
    }

    /// Every name that finds it, in lower case.
    pub fn spellings(&self) -> Vec<String> {
        let name = self.name.to_ascii_lowercase();
        let short = PREFIXES.iter().filter_map(|it| name.strip_prefix(it));
        let others = short.map(String::from).chain(self.other_names.clone());
        [name.clone()].into_iter().chain(others).collect()
    }
}

/// The runs of set bits, as in `15:14, 3:0`.
fn bits(mask: u64) -> String {
    let set = Vec::from_iter((0..64).rev().filter(|it| mask >> it & 1 != 0));
    let spelt = |run: &[i32]| match run {
        [high, .., low] => format!("{high}:{low}"),
        _ => run[0].to_string(),
    };
    Vec::from_iter(set.chunk_by(|one, next| *one == next + 1).map(spelt)).join(", ")
}

fn counters(target: &Target) -> impl Iterator<Item = Term> {
    // These two are fields of depctr, and come with the others.
    let is_own = |it: &Counter| !matches!(it, Counter::Arithmetic | Counter::Sources);
    let own = Counter::ALL.into_iter().filter(is_own);
    own.filter(|it| it.is_on(target)).map(|counter| {
        let (name, limit) = (counter.name(target), counter.limit(target));
        let mut term = Term::new("counter", name, &["wait_counters"], counter as usize);
        let mut wait = counter.spell(0, target);
        term.facts.push(("range", format!("0..{limit}")));
        if let Some(word) = catalog::names(target).find(|it| it.name == name && !wait.contains(' '))
        {
            term.facts.push(("bits", bits(word.value.into())));
            term.owners.push("waitcnt".into());
            wait.insert_str(0, "s_waitcnt ");
        }
        term.facts.push(("example", wait));
        term.counter = Some(counter);
        term
    })
}

fn word(word: Name) -> Option<Term> {
    let at = SETS.iter().position(|it| it.0 == word.set)?;
    let ((set, kind, owners), value) = (SETS[at], usize::from(word.value));
    let prefix = if set == "dimensions" {
        "SQ_RSRC_IMG_"
    } else {
        ""
    };
    let mut term = Term::new(
        kind,
        &[prefix, word.name].concat(),
        owners,
        (at + 1) << 16 | value,
    );
    match (set, word.indices) {
        ("swizzle_modes", _) => {}
        ("dependency_counters" | "delay_fields", _) => {
            term.facts.push(("bits", bits(value as u64)))
        }
        (_, None) => term.facts.push(("number", value.to_string())),
        (_, Some((first, last))) => {
            let name = word.name;
            term.other_names
                .extend((first..=last).map(|it| format!("{name}{it}")));
            term.facts.push(match last - first {
                0 => ("number", format!("{value} for {name}{first}")),
                more => {
                    let end = value + usize::from(more);
                    (
                        "number",
                        format!("{value}..{end} for {name}{first} to {name}{last}"),
                    )
                }
            });
        }
    }
    Some(term)
}

fn directive(order: usize, field: &Field, target: &Target) -> Term {
    let name = format!(".amdhsa_{}", field.name);
    let mut term = Term::new("directive", &name, &[".amdhsa_kernel"], order);
    term.facts.push(match field.is_required() {
        true => ("default", "none: it is required".into()),
        false => ("default", field.default_for(target, VERSION).to_string()),
    });
    if field.bits.width > 0 {
        let mask = bits(field.bits.max() << field.bits.shift);
        let place = format!("{mask} of the word at byte {}", field.bits.byte);
        term.facts.push(("bits", place));
    }
    term
}

/// The terms that a row of `terms.txt` makes. A field needs an owner among `known`.
fn of_row(order: usize, row: &Row, known: &[Term]) -> Vec<Term> {
    let mut halves = row.patterns.split(|it| it == ":");
    let (before, after) = (halves.next().unwrap_or_default(), halves.next());
    let term = |kind, name: &str, owners: &[String]| Term {
        owners: owners.into(),
        text: Some(row.text.clone()),
        is_default: row.kind == "default",
        ..Term::new(kind, name, &[], order)
    };
    match (row.kind, after) {
        ("list", _) => vec![Term {
            other_names: before[1..].into(),
            ..term("list", &before[0], &[])
        }],
        ("value" | "default", Some(names)) => {
            names.iter().map(|it| term("value", it, before)).collect()
        }
        ("field", Some([name, bits])) => {
            let mut owners = before.to_vec();
            owners.retain(|owner| known.iter().any(|it| it.name == *owner));
            let mut field = term("field", name, &owners);
            field.facts.push(("bits", bits.clone()));
            let (high, low) = bits.split_once(':').unwrap_or((bits, bits));
            let [high, low] = [high, low].map(|it| it.parse().unwrap_or(0u32));
            if low >= 32 && high / 32 == low / 32 {
                let within = self::bits((2 << (high % 32)) - (1 << (low % 32)));
                field
                    .facts
                    .push(("word", format!("{}, bits {within}", low / 32)));
            }
            Vec::from_iter((!owners.is_empty()).then_some(field))
        }
        _ => Vec::new(),
    }
}

impl Terms {
    pub fn new(groups: &[Target], features: &[Feature]) -> Terms {
        let table = Table::new(include_str!("../tables/terms.txt"), features);
        let mut all = Vec::new();
        for (group, target) in groups.iter().enumerate() {
            let mut own = Vec::from_iter(counters(target));
            own.extend(catalog::names(target).filter_map(word));
            let fields = FIELDS
                .iter()
                .enumerate()
                .filter(|it| it.1.gpus.include(target));
            own.extend(fields.map(|(order, field)| directive(order, field, target)));
            for (order, row) in table
                .rows
                .iter()
                .enumerate()
                .filter(|it| it.1.holds_on(target))
            {
                own.extend(of_row(order, row, &own));
            }
            own.into_iter().for_each(|it| merge(&mut all, it, group));
        }
        all.sort_by_key(|it: &(Term, _)| it.0.order);
        Terms { table, all }
    }

    /// Empty only if the table lacks it, which a test refuses.
    pub fn summary(&self, term: &Term) -> String {
        let row = || {
            self.table
                .about(&[&term.name])
                .into_iter()
                .find(|it| it.0.kind == "is")
        };
        let text = term.text.clone().or_else(|| Some(row()?.1));
        text.unwrap_or_default()
            + if term.is_default {
                " It is the default."
            } else {
                ""
            }
    }
}

impl Scope {
    /// The terms that a lower-case name finds, each with its variants.
    pub(crate) fn terms_named(&self, name: &str) -> Vec<Vec<(Term, Groups)>> {
        let all = &self.terms().all;
        let mut found = Vec::new();
        for (term, _) in all
            .iter()
            .filter(|it| it.0.spellings().iter().any(|it| it == name))
        {
            crate::form::add(&mut found, (term.kind, &term.name));
        }
        let variants = |key| {
            all.iter()
                .filter(move |it| (it.0.kind, &it.0.name) == key)
                .cloned()
        };
        found.into_iter().map(|it| variants(it).collect()).collect()
    }

    /// What holds for a term on only some GPUs.
    pub(crate) fn term_notes(&self, name: &str, groups: &Groups) -> Vec<(Note, Groups)> {
        let mut notes = Vec::new();
        for (row, text) in self
            .terms()
            .table
            .about(&[name])
            .into_iter()
            .filter(|it| it.0.kind == "differs")
        {
            let holding = groups.iter().filter(|&&it| row.holds_on(&self.groups[it]));
            notes.push((
                Note {
                    kind: row.kind,
                    text,
                },
                Vec::from_iter(holding.copied()),
            ));
        }
        notes.retain(|it| !it.1.is_empty());
        notes
    }
}
