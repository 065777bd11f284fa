//! `operands.txt`: classes, types, named registers, and the roles that have a syntax of their own.

use crate::forms::Forms;
use crate::perfect_hash::NameIndex;
use crate::table::{Result, Table};
use crate::targets::{Targets, camel_case};
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub struct Type<'a> {
    /// How a constant is read: a variant of the run-time `Element`.
    pub element: &'a str,
    pub dwords: u8,
    pub is_float: bool,
}

#[derive(Default)]
pub struct Operands<'a> {
    /// The kinds that each class takes, each with the only width it is taken at, if any.
    pub classes: HashMap<&'a str, Vec<(&'a str, Option<u8>)>>,
    pub types: HashMap<&'a str, Type<'a>>,
    /// Each role that is not a plain register or number: its syntax, and its choices.
    pub syntaxes: BTreeMap<&'a str, (&'a str, Vec<&'a str>)>,
    /// The words that an operand can start with, as run-time `Keyword`s.
    keywords: BTreeMap<String, String>,
    registers: Vec<String>,
}

impl<'a> Operands<'a> {
    pub fn parse(table: &'a Table, targets: &Targets) -> Result<Self> {
        let mut all = Operands::default();
        for row in table.records() {
            match row.words[..] {
                ["class", name, ref words @ ..] => {
                    let mut kinds = Vec::new();
                    for word in words {
                        match (
                            word.strip_prefix('+').map(|other| all.classes.get(other)),
                            word.split_once(':'),
                        ) {
                            (Some(Some(other)), _) => kinds.extend(other),
                            (Some(None), _) => {
                                return Err(row.error(format!("`{word}` names no earlier class")));
                            }
                            (None, Some((kind, bits))) => {
                                kinds.push((kind, Some((row.number(bits)? / 32) as u8)))
                            }
                            (None, None) => kinds.push((*word, None)),
                        }
                    }
                    all.classes.insert(name, kinds);
                }
                ["type", name, element, dwords, ref float @ ..] => {
                    let dwords = row.number(dwords)? as u8;
                    all.types.insert(
                        name,
                        Type {
                            element,
                            dwords,
                            is_float: float == ["float"],
                        },
                    );
                }
                ["register", names, code, dwords, kind, ref when @ ..] => {
                    let condition = match when {
                        [when] => targets.condition(&row, when.trim_start_matches('@'))?,
                        _ => Default::default(),
                    };
                    for name in names.split(',') {
                        let keyword = format!("Keyword::Register({})", all.registers.len());
                        all.keywords.entry(name.into()).or_insert(keyword);
                    }
                    all.registers.push(format!(
                        "NamedRegister {{ name: {:?}, code: {code}, dwords: {dwords}, kind: kind::{}, when: {} }},\n",
                        names.split(',').next().unwrap_or_default(),
                        kind.to_uppercase(),
                        condition.emit(),
                    ));
                }
                ["syntax", role, syntax, ref words @ ..] => {
                    let variant = camel_case(role);
                    let spellings = match syntax {
                        "operand" | "shared" => &[][..],
                        "custom" => words,
                        _ => &row.words[1..2],
                    };
                    for spelling in spellings {
                        all.keywords.insert(
                            spelling.to_string(),
                            format!("Keyword::Modifier(Role::{variant})"),
                        );
                    }
                    if syntax == "flag" && words != ["only"] {
                        all.keywords.insert(
                            format!("no{role}"),
                            format!("Keyword::Cleared(Role::{variant})"),
                        );
                    }
                    all.syntaxes.insert(role, (syntax, words.to_vec()));
                }
                ["keyword", ref words @ ..] => {
                    all.keywords.extend(
                        words.iter().map(|word| {
                            (word.to_string(), format!("Keyword::{}", camel_case(word)))
                        }),
                    );
                }
                _ => {
                    return Err(
                        row.error("expected a class, type, register, syntax or keyword row")
                    );
                }
            }
        }
        Ok(all)
    }

    /// `used` holds the roles that the layouts name.
    pub fn emit(&self, used: &BTreeSet<&'a str>, forms: &Forms) -> String {
        let roles: BTreeSet<_> = used.iter().chain(self.syntaxes.keys()).collect();
        let (mut variants, mut descriptions) = (String::new(), String::new());
        for role in &roles {
            let (syntax, words) = self
                .syntaxes
                .get(*role)
                .cloned()
                .unwrap_or(("plain", Vec::new()));
            variants += &format!("    {},\n", camel_case(role));
            descriptions += &format!(
                "RoleInfo {{ role: Role::{}, name: {role:?}, syntax: Syntax::{}, words: {:?}, flags: {} }},\n",
                camel_case(role),
                camel_case(syntax),
                words.join(" "),
                forms.emit_flags(forms.role_flags(role))
            );
        }
        let list = |name: &str, ty: &str, rows: Vec<String>| {
            format!(
                "pub(crate) static {name}: [{ty}; {}] = [\n{}];\n",
                rows.len(),
                rows.concat()
            )
        };
        let names: Vec<_> = self.keywords.keys().map(String::as_str).collect();
        [
            format!("#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]\npub enum Role {{\n{variants}    #[default]\n    None,\n}}\n"),
            format!("static ROLES: [RoleInfo; {}] = [\n{descriptions}RoleInfo::NONE];\n", roles.len() + 1),
            list("NAMED_REGISTERS", "NamedRegister", self.registers.clone()),
            list("KEYWORDS", "Keyword", self.keywords.values().map(|keyword| format!("{keyword},\n")).collect()),
            NameIndex::new(&names).emit("KEYWORD_INDEX"),
        ]
        .concat()
    }
}
