//! `forms.txt` and the signatures: how operands are written, and where they go.

use crate::item::{Item, Items, When, parse_item, parse_when};
use crate::table::{Result, Row, Table};
use std::collections::{HashMap, HashSet};

/// The flags that only this compiler reads; the legend of `forms.txt` explains them.
const COMPILER_FLAGS: [&str; 11] = [
    "required",
    "plain",
    "neg",
    "abs",
    "sext",
    "half",
    "mute",
    "unaligned",
    "symbol",
    "listed",
    "over_abs",
];

pub struct Form<'a> {
    pub name: &'a str,
    pub traits: Vec<&'a str>,
    pub items: Items<'a>,
}

/// One form of a set, in an encoding.
pub struct Member<'a> {
    pub form: &'a str,
    pub encoding: &'a str,
    pub opcode_offset: u32,
    pub when: When<'a>,
}

#[derive(Default)]
pub struct Forms<'a> {
    pub forms: HashMap<&'a str, Form<'a>>,
    pub sets: HashMap<&'a str, Vec<Member<'a>>>,
    /// Name and meaning; the index is the bit.
    pub rules: Vec<(&'a str, String)>,
    /// The same for the flags that a slot carries at run time.
    pub flags: Vec<(&'a str, String)>,
    /// The flags that a role has in every form.
    role_flags: HashMap<&'a str, Vec<&'a str>>,
    /// The fields that no operand owns and that are not fixed either.
    pub computed: Vec<&'a str>,
    /// The fields whose fixed value tells one instruction from another.
    pub selecting: Vec<&'a str>,
}

impl<'a> Forms<'a> {
    pub fn parse(table: &'a Table) -> Result<Self> {
        let mut all = Forms::default();
        for row in table.records() {
            match row.words[..] {
                ["rule", name, ref meaning @ ..] => all.rules.push((name, meaning.join(" "))),
                ["flag", name, ref meaning @ ..] => all.flags.push((name, meaning.join(" "))),
                ["role", names, ref flags @ ..] => {
                    all.check_flags(flags)
                        .map_err(|message| row.error(message))?;
                    for name in names.split(',') {
                        all.role_flags.entry(name).or_default().extend(flags);
                    }
                }
                ["computed", ref fields @ ..] => all.computed.extend(fields),
                ["selecting", ref fields @ ..] => all.selecting.extend(fields),
                ["form", names, ref words @ ..] => {
                    let traits: Vec<_> = names.split(',').collect();
                    let items = expand_items(&row, words, "form", |other| {
                        Some(all.forms.get(other)?.items.clone())
                    })?;
                    all.forms.insert(
                        traits[0],
                        Form {
                            name: traits[0],
                            traits,
                            items,
                        },
                    );
                }
                ["set", name, form, encoding, ref rest @ ..] if all.forms.contains_key(form) => {
                    let with = |prefix| rest.iter().find_map(|word| word.strip_prefix(prefix));
                    let opcode_offset = row.hex(with('+').unwrap_or("0"))?;
                    let when = parse_when(with('@').unwrap_or_default());
                    all.sets.entry(name).or_default().push(Member {
                        form,
                        encoding,
                        opcode_offset,
                        when,
                    });
                }
                _ => {
                    let kinds = "a rule, flag, role, computed, selecting or form row, or a set with a known form";
                    return Err(row.error(format!("expected {kinds}")));
                }
            }
        }
        Ok(all)
    }

    pub fn check_flags(&self, flags: &[&str]) -> std::result::Result<(), String> {
        let is_known = |flag: &&&str| {
            COMPILER_FLAGS.contains(flag) || self.flags.iter().any(|(name, _)| name == *flag)
        };
        let unknown = flags.iter().find(|flag| !is_known(flag));
        unknown.map_or(Ok(()), |flag| Err(format!("unknown flag `{flag}`")))
    }

    pub fn role_flags(&self, role: &str) -> &[&'a str] {
        self.role_flags.get(role).map_or(&[], Vec::as_slice)
    }

    /// The run-time flags among `flags`, as a Rust expression.
    pub fn emit_flags(&self, flags: &[&str]) -> String {
        let own = self.flags.iter().filter(|(name, _)| flags.contains(name));
        let names = own.map(|(name, _)| format!("Slot::{}", name.to_uppercase()));
        let joined = names.reduce(|all, name| format!("{all} | {name}"));
        joined.unwrap_or_else(|| "0".into())
    }

    /// Every role that some form has.
    pub fn roles(&self) -> HashSet<&'a str> {
        let items = self.forms.values().flat_map(|form| &form.items);
        roles(items).collect()
    }

    pub fn emit(&self) -> String {
        let constants = |rows: &[(&str, String)], ty: &str| {
            String::from_iter(rows.iter().enumerate().map(|(bit, (name, meaning))| {
                let name = name.to_uppercase();
                format!("    #[doc = {meaning:?}]\n    pub const {name}: {ty} = 1 << {bit};\n")
            }))
        };
        format!(
            "#[allow(dead_code, reason = \"the table compiler reads some\")]\n\
             pub mod rule {{\n{}}}\nimpl Slot {{\n{}}}\n",
            constants(&self.rules, "u64"),
            constants(&self.flags, "u32"),
        )
    }
}

fn roles<'a: 'i, 'i>(
    items: impl Iterator<Item = &'i (Item<'a>, When<'a>)>,
) -> impl Iterator<Item = &'a str> {
    items.filter_map(|(item, _)| match item {
        Item::Operand(operand) => Some(operand.role),
        _ => None,
    })
}

/// The items that `words` name. Each `like=` stands for those that `earlier` finds under its name.
fn expand_items<'a>(
    row: &Row,
    words: &[&'a str],
    what: &str,
    mut earlier: impl FnMut(&str) -> Option<Items<'a>>,
) -> Result<Items<'a>> {
    let mut items = Items::new();
    for word in words {
        match word.strip_prefix("like=").map(&mut earlier) {
            Some(Some(other)) => items.extend(other),
            Some(None) => return Err(row.error(format!("`{word}` names no earlier {what}"))),
            None => items.push(parse_item(row, word)?),
        }
    }
    Ok(items)
}

pub struct Signature<'a> {
    pub row: Row<'a>,
    pub items: Items<'a>,
    /// Whether a later signature takes its items, so that it needs no instruction of its own.
    pub is_included: bool,
}

impl<'a> Signature<'a> {
    pub fn roles(&self) -> impl Iterator<Item = &'a str> {
        roles(self.items.iter())
    }
}

pub fn parse_signatures<'a>(tables: &'a [Table]) -> Result<HashMap<&'a str, Signature<'a>>> {
    let mut signatures: HashMap<&str, Signature> = HashMap::new();
    for row in tables.iter().flat_map(Table::records) {
        let items = expand_items(&row, &row.words[1..], "signature", |other| {
            let other = signatures.get_mut(other)?;
            other.is_included = true;
            Some(other.items.clone())
        })?;
        if let Some(first) = signatures.insert(
            row.words[0],
            Signature {
                row: row.clone(),
                items,
                is_included: false,
            },
        ) {
            return Err(row.error(format!(
                "the signature `{}` is described twice",
                first.row.words[0]
            )));
        }
    }
    Ok(signatures)
}
