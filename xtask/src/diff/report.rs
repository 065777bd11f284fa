//! Grouping differences by their cause.

use super::generate::Case;
use super::statement::Statement;
use crate::config::Config;
use crate::mc::Outcome::{self, Crashed, Encoded, Refused};
use anyhow::{Result, bail};
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet};

pub struct Difference {
    pub config: Config,
    pub case: Case,
    pub llvm: Outcome,
    pub ours: Outcome,
}

impl Difference {
    /// What Wavesmith does with a statement that LLVM treats otherwise.
    pub fn kind(&self) -> &'static str {
        match (&self.llvm, &self.ours) {
            (_, Crashed) => "crashes",
            (_, Refused { .. }) => "refuses",
            (Encoded { bytes: theirs, .. }, Encoded { bytes, .. }) if theirs == bytes => "text",
            (Encoded { .. }, _) => "bytes",
            _ => "accepts",
        }
    }

    fn mnemonic(&self) -> String {
        Statement::parse(&self.case.text).base().to_lowercase()
    }

    /// Text that differences with one cause are likely to share.
    fn cause(&self) -> String {
        let detail = match (&self.llvm, &self.ours) {
            (_, Crashed) => String::new(),
            (_, Refused { message, .. }) => {
                shape(&message.split('`').step_by(2).collect::<Vec<_>>().join("_"))
            }
            (Refused { column, message }, _) => {
                let rest = self
                    .case
                    .text
                    .get(column.saturating_sub(1)..)
                    .filter(|_| *column > 1);
                let token = rest.unwrap_or_default().split([' ', ',', ':', '(']).next();
                format!(
                    "LLVM says \"{message}\" at `{}`",
                    shape(token.unwrap_or_default())
                )
            }
            (
                Encoded {
                    bytes: theirs,
                    text: expected,
                },
                Encoded { bytes, text },
            ) => match theirs == bytes {
                true => first_other_word(expected, text),
                false if theirs.len() != bytes.len() => {
                    format!("{} bytes, not {}", bytes.len() / 2, theirs.len() / 2)
                }
                false => {
                    let at = theirs.bytes().zip(bytes.bytes()).position(|(a, b)| a != b);
                    format!("from byte {} of {}", at.unwrap_or(0) / 2, bytes.len() / 2)
                }
            },
            (Crashed, _) => String::new(),
        };
        let mnemonic = self.mnemonic();
        format!(
            "{} {}_*: {detail}",
            self.kind(),
            mnemonic.split('_').next().unwrap_or_default()
        )
    }
}

/// The text with each number as `N`.
fn shape(text: &str) -> String {
    let mut shape = String::new();
    for character in text.chars() {
        let continues = shape.ends_with('N') && (character.is_ascii_hexdigit() || character == 'x');
        if !continues {
            shape.push(if character.is_ascii_digit() {
                'N'
            } else {
                character
            });
        }
    }
    shape
}

fn first_other_word(expected: &str, found: &str) -> String {
    let (mut expected, mut found) = (expected.split(' '), found.split(' '));
    if expected.next() != found.next() {
        return "the mnemonic".into();
    }
    let stem = |word: Option<&str>| {
        shape(
            word.unwrap_or_default()
                .split([':', ','])
                .next()
                .unwrap_or_default(),
        )
    };
    loop {
        let (expected, found) = (expected.next(), found.next());
        if expected != found || found.is_none() {
            return format!("`{}` for `{}`", stem(found), stem(expected));
        }
    }
}

/// The rows of `deliberate.txt`.
pub struct Deliberate(Vec<(&'static str, Regex, Regex, Regex, &'static str)>);

impl Deliberate {
    pub fn read() -> Result<Deliberate> {
        let rows = include_str!("deliberate.txt").lines();
        let rows = rows
            .filter(|row| !row.is_empty() && !row.starts_with('#'))
            .map(|row| {
                let [kind, config, statement, outcomes, reason] =
                    row.split('\t').collect::<Vec<_>>()[..]
                else {
                    bail!("deliberate.txt: expected five columns in `{row}`");
                };
                Ok((
                    kind,
                    Regex::new(config)?,
                    Regex::new(statement)?,
                    Regex::new(outcomes)?,
                    reason,
                ))
            });
        Ok(Deliberate(rows.collect::<Result<_>>()?))
    }

    pub fn reason(&self, difference: &Difference) -> Option<&'static str> {
        self.0
            .iter()
            .find_map(|(kind, config, statement, outcomes, reason)| {
                let applies = *kind == difference.kind()
                    && config.is_match(&difference.config.0)
                    && statement.is_match(&difference.case.text)
                    && outcomes.is_match(&format!("{} => {}", difference.llvm, difference.ours));
                applies.then_some(*reason)
            })
    }
}

/// Prints the largest `groups`, each with its simplest `examples` of distinct mnemonics.
pub fn print(differences: &[Difference], groups: usize, examples: usize) {
    let mut causes = BTreeMap::<_, Vec<_>>::new();
    for difference in differences {
        causes
            .entry(difference.cause())
            .or_default()
            .push(difference);
    }
    let mut causes: Vec<_> = causes.into_iter().collect();
    causes.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));
    for (cause, members) in causes.iter_mut().take(groups) {
        let count = members.len();
        let families: BTreeSet<_> = members
            .iter()
            .filter_map(|member| member.config.target().ok())
            .map(|target| format!("{:?}", target.family()).to_lowercase())
            .collect();
        members.sort_by_key(|member| (member.case.mutations, member.case.text.len()));
        let mut mnemonics = BTreeSet::new();
        members.retain(|member| mnemonics.insert(member.mnemonic()));
        let families = Vec::from_iter(families).join(" ");
        println!(
            "{count} × {cause}  ({} mnemonics; {families})",
            mnemonics.len()
        );
        for Difference {
            config,
            case,
            llvm,
            ours,
        } in members.iter().take(examples)
        {
            println!("    {}: {}", config.0, case.text);
            for (name, outcome) in [("llvm", llvm), ("ours", ours)] {
                match outcome {
                    Encoded { .. }
                        if matches!((llvm, ours), (Refused { .. }, _) | (_, Refused { .. })) => {}
                    Refused { .. } if name == "llvm" => {}
                    _ => println!("        {name} {outcome}"),
                }
            }
        }
    }
    if causes.len() > groups {
        println!("and {} smaller groups", causes.len() - groups);
    }
}
