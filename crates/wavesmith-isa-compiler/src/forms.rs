//! `forms.txt` and the signatures: how operands are written, and where they go.

use crate::item::{Item, Items, When, parse_item, parse_when};
use crate::table::{Result, Row, Table};
use std::collections::HashMap;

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
}

impl<'a> Forms<'a> {
    pub fn parse(table: &'a Table) -> Result<Self> {
        let mut all = Forms::default();
        for row in table.records() {
            match row.words[..] {
                ["rule", name, ref meaning @ ..] => all.rules.push((name, meaning.join(" "))),
                ["form", names, ref words @ ..] => {
                    let traits: Vec<_> = names.split(',').collect();
                    let items = expand_items(&row, words, "form", |other| {
                        Some(&all.forms.get(other)?.items)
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
                _ => return Err(row.error("expected a rule, a form, or a set with a known form")),
            }
        }
        Ok(all)
    }

    pub fn emit(&self) -> String {
        let rules = self.rules.iter().enumerate().map(|(bit, (name, meaning))| {
            format!(
                "    /// {meaning}\n    pub const {}: u64 = 1 << {bit};\n",
                name.to_uppercase()
            )
        });
        format!(
            "#[allow(dead_code, reason = \"the table compiler reads some\")]\npub mod rule {{\n{}}}\n",
            rules.collect::<String>()
        )
    }
}

/// The items that `words` name, with those of an `earlier` form or signature for each `like=`.
fn expand_items<'a: 'e, 'e>(
    row: &Row,
    words: &[&'a str],
    what: &str,
    earlier: impl Fn(&str) -> Option<&'e Items<'a>>,
) -> Result<Items<'a>> {
    let mut items = Items::new();
    for word in words {
        match word.strip_prefix("like=").map(&earlier) {
            Some(Some(other)) => items.extend_from_slice(other),
            Some(None) => return Err(row.error(format!("`{word}` names no earlier {what}"))),
            None => items.push(parse_item(row, word)?),
        }
    }
    Ok(items)
}

pub struct Signature<'a> {
    pub row: Row<'a>,
    pub items: Items<'a>,
}

impl Signature<'_> {
    pub fn has_role(&self, role: &str) -> bool {
        self.items
            .iter()
            .any(|(item, _)| matches!(item, Item::Operand(operand) if operand.role == role))
    }
}

pub fn parse_signatures<'a>(tables: &'a [Table]) -> Result<HashMap<&'a str, Signature<'a>>> {
    let mut signatures: HashMap<&str, Signature> = HashMap::new();
    for row in tables.iter().flat_map(Table::records) {
        let items = expand_items(&row, &row.words[1..], "signature", |other| {
            Some(&signatures.get(other)?.items)
        })?;
        if let Some(first) = signatures.insert(
            row.words[0],
            Signature {
                row: row.clone(),
                items,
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
