//! Answers for a terminal.

mod instruction;
pub(crate) mod matrix;

pub(crate) use instruction::usage;

use crate::difference::{Difference, Missing, SECTIONS};
use crate::explain::Explanation;
use crate::instruction::Heading;
use crate::meaning::Note;
use crate::scope::{Groups, id};
use crate::topic::{Member, Topic, Uses};
use crate::{Answer, Scope, diagram, glossary};
use wavesmith_isa::catalog::Mnemonic;

const WIDTH: usize = 100;
/// A cell longer than this does not widen its column.
const WIDEST_COLUMN: usize = 44;

/// Appends text from a column on, broken at blanks. Text with line breaks of its own keeps them.
fn wrap(text: &str, indent: usize, out: &mut String) {
    let new_line = format!("\n{:indent$}", "");
    if text.contains('\n') {
        return *out += &text.replace('\n', &new_line);
    }
    let (mut column, width) = (indent, WIDTH.max(indent + 40));
    let pieces = text.split_inclusive(' ').flat_map(|word| {
        let is_too_long = indent + word.len() > width;
        word.split_inclusive(move |letter| is_too_long && letter == '|')
    });
    for word in pieces {
        if column > indent && column + word.trim_end().len() > width {
            out.truncate(out.trim_end().len());
            (*out, column) = (std::mem::take(out) + &new_line, indent);
        }
        *out += word;
        column += word.len();
    }
}

/// Rows in aligned columns. A row's last cell takes the rest of the line, and is wrapped.
fn table(rows: &[Vec<String>], indent: usize, out: &mut String) {
    let mut widths = Vec::new();
    for row in rows {
        widths.resize(widths.len().max(row.len() - 1), 0);
        for (width, cell) in widths.iter_mut().zip(&row[..row.len() - 1]) {
            *width = cell.len().min(WIDEST_COLUMN).max(*width);
        }
    }
    for row in rows {
        let mut line = " ".repeat(indent);
        for (cell, &width) in row[..row.len() - 1]
            .iter()
            .zip(&widths)
            .filter(|it| *it.1 > 0)
        {
            line += &format!("{cell:width$}  ");
        }
        *out += &line;
        wrap(&row[row.len() - 1], line.len(), out);
        out.truncate(out.trim_end().len());
        out.push('\n');
    }
}

fn without_repeated_labels(mut rows: Vec<Vec<String>>) -> Vec<Vec<String>> {
    for at in (1..rows.len()).rev() {
        if rows[at][0] == rows[at - 1][0] {
            rows[at][0].clear();
        }
    }
    rows
}

/// As a disassembler shows them.
pub(crate) fn words(bytes: &[u8]) -> Vec<String> {
    let words = bytes.as_chunks().0.iter();
    words
        .map(|&it| format!("{:08x}", u32::from_le_bytes(it)))
        .collect()
}

fn in_words(kind: &str) -> &str {
    glossary::meaning("accepts", kind).unwrap_or(kind)
}

/// What a kind of topic is called.
pub(crate) fn noun(kind: &str) -> &str {
    match kind {
        "class" => "operand class",
        "counter" => "wait counter",
        "register" => "hardware register",
        "directive" => "descriptor directive",
        _ => kind,
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl Scope {
    pub fn text(&self, answer: &Answer) -> String {
        let mut out = String::new();
        match answer {
            Answer::Instruction(instruction) => self.write_instruction(instruction, &mut out),
            Answer::Listing(headings) => self.write_listing(headings, &mut out),
            Answer::Topic(topic) => self.write_topic(topic, &mut out),
            Answer::Uses(uses) => self.write_uses(uses, &mut out),
            Answer::Difference(difference) => write_difference(difference, &mut out),
            Answer::Explanation(explanation) => self.write_explanation(explanation, &mut out),
        }
        out
    }

    /// Says where `text` holds, unless that is everywhere in `whole` or one target was asked for.
    fn qualified(&self, text: &str, groups: &Groups, whole: &Groups) -> String {
        match self.chosen.is_some() || groups == whole {
            true => text.into(),
            false if text.contains('\n') => format!("{}:\n{text}", self.summary(groups)),
            false => format!("{text}  ({})", self.summary(groups)),
        }
    }

    /// A label and a text for each. What differs names its targets, even if one was asked for.
    pub(crate) fn note_rows(&self, notes: &[(Note, Groups)], whole: &Groups) -> Vec<Vec<String>> {
        let row = |(Note { kind, text }, groups): &(Note, Groups)| {
            let is_plain = groups == whole
                || *kind == "offset" && self.chosen.is_some() && self.is_shown(groups);
            let label = if self.is_shown(groups) {
                kind
            } else {
                "elsewhere"
            };
            match is_plain {
                true => vec![label.to_string(), text.clone()],
                false => vec![
                    label.to_string(),
                    format!("On {}: {text}", self.summary(groups)),
                ],
            }
        };
        let mut rows = Vec::from_iter(notes.iter().map(row));
        rows.sort_by_key(|it| it[0] == "elsewhere");
        rows
    }

    fn place(&self) -> String {
        self.chosen.map_or("any target".into(), |it| id(&it.0))
    }

    fn write_listing(&self, headings: &[Heading], out: &mut String) {
        let row = |heading: &Heading| {
            let alias = |(name, groups): &(Mnemonic, Groups)| {
                self.qualified(&format!("= {name}"), groups, &heading.targets)
            };
            let mut parts = Vec::from_iter(heading.alias_of.iter().map(alias));
            match self.chosen {
                Some(_) if parts.is_empty() => parts.push(heading.encodings.join(", ")),
                Some(_) => {}
                None => parts.insert(0, self.summary(&heading.targets)),
            }
            vec![
                format!("{}{}", heading.name, heading.suffix),
                parts.join("  "),
            ]
        };
        table(&Vec::from_iter(headings.iter().map(row)), 0, out);
    }

    fn write_topic(&self, topic: &Topic, out: &mut String) {
        let Topic {
            kind,
            name,
            meaning,
            targets,
            ..
        } = topic;
        wrap(&format!("{name} ({}): {meaning}", noun(kind)), 2, out);
        out.push('\n');
        let mut rows = vec![vec!["targets".into(), self.summary(targets)]];
        rows.extend(
            (!topic.owners.is_empty()).then(|| vec!["part of".into(), topic.owners.join(", ")]),
        );
        for ((label, text), groups) in &topic.facts {
            rows.push(vec![
                label.to_string(),
                self.qualified(text, groups, targets),
            ]);
        }
        rows.extend(self.note_rows(&topic.notes, targets));
        let mut label = if *kind == "class" { "takes" } else { "written" };
        for run in topic.values.chunk_by(|one, next| one.1 == next.1) {
            let values = Vec::from_iter(run.iter().map(|it| in_words(&it.0))).join(", ");
            rows.push(vec![
                std::mem::take(&mut label).into(),
                self.qualified(&values, &run[0].1, targets),
            ]);
        }
        if let Some(instructions) = &topic.instructions {
            let mut text = count(instructions.len(), "instruction");
            text.extend((!instructions.is_empty()).then(|| format!(": see `--uses {name}`")));
            let is_raised = topic.facts.iter().any(|it| it.0.0 == "range");
            rows.push(vec![
                if is_raised { "raised by" } else { "used by" }.into(),
                text,
            ]);
        }
        table(&without_repeated_labels(rows), 2, out);
        let member = |(it, groups): &(Member, Groups)| {
            vec![
                it.name.clone(),
                it.fact.clone(),
                self.qualified(&it.summary, groups, targets),
            ]
        };
        if !topic.members.is_empty() {
            out.push('\n');
            table(&Vec::from_iter(topic.members.iter().map(member)), 2, out);
        }
    }

    fn write_uses(&self, uses: &Uses, out: &mut String) {
        let mut rows = Vec::new();
        for (user, groups) in &uses.users {
            let marked = |name: &&str| match user.matching.contains(name) {
                true => format!("<{name}>"),
                false => name.to_string(),
            };
            let operands = Vec::from_iter(user.operands.iter().map(marked)).join(", ");
            let mut row = vec![
                [user.mnemonic.name(), user.suffix].concat(),
                operands,
                user.encoding.into(),
            ];
            row.extend(self.chosen.is_none().then(|| self.summary(groups)));
            rows.push(row);
        }
        // Each form stays on one line, for `grep`.
        rows.iter_mut().for_each(|row| row.push(String::new()));
        table(&rows, 0, out);
        let instructions = uses
            .users
            .chunk_by(|one, next| one.0.mnemonic == next.0.mnemonic)
            .count();
        let (forms, instructions) = (
            count(rows.len(), "form"),
            count(instructions, "instruction"),
        );
        *out += &format!(
            "The {} `{}` on {}: {forms} of {instructions}\n",
            uses.kind,
            uses.name,
            self.place()
        );
    }

    fn write_explanation(&self, Explanation { decoded, targets }: &Explanation, out: &mut String) {
        *out += &format!("{}\n", decoded.statement);
        let place = self
            .chosen
            .map_or_else(|| self.summary(targets), |it| id(&it.0));
        let mut rows = vec![
            vec!["targets".into(), place],
            vec!["encoding".into(), decoded.encoding.clone()],
            vec!["words".into(), words(&decoded.bytes).join(" ")],
        ];
        for word in 0..decoded.bytes.len() / 4 {
            rows.push(vec![String::new(), diagram::word(&decoded.fields, word)]);
        }
        table(&rows, 2, out);
        let mut rows = vec![
            ["bits", "field", "value", "meaning"]
                .map(String::from)
                .to_vec(),
        ];
        for field in &decoded.fields {
            let run = |&[high, low]: &[u8; 2]| {
                if high == low {
                    high.to_string()
                } else {
                    format!("{high}:{low}")
                }
            };
            let value = field.value.unwrap_or_default();
            rows.push(vec![
                Vec::from_iter(diagram::runs(field).iter().map(run)).join(","),
                field.name.clone(),
                if value < 10 {
                    value.to_string()
                } else {
                    format!("{value:#x}")
                },
                field.meaning.clone(),
            ]);
        }
        table(&rows, 2, out);
    }
}

fn write_difference(
    Difference {
        targets: [here, there],
        gaps,
    }: &Difference,
    out: &mut String,
) {
    *out += &match gaps.is_empty() {
        true => format!("{there} lacks nothing here that {here} has\n"),
        false => format!("What {here} has, and {there} does not\n"),
    };
    for (missing, _, title) in SECTIONS {
        // Hundreds of instructions may lack one encoding or modifier, so they share its line.
        let is_gathered = matches!(missing, Missing::Encoding | Missing::InstructionModifier);
        let mut rows: Vec<Vec<String>> = Vec::new();
        for gap in gaps.iter().filter(|it| it.missing == missing) {
            let (name, detail) = (gap.name.clone(), gap.detail.clone());
            match rows
                .iter_mut()
                .find(|row| is_gathered && Some(&row[0]) == detail.as_ref())
            {
                Some(row) => row[1] += &format!(" {name}"),
                None if is_gathered => rows.push(vec![detail.unwrap_or_default(), name]),
                None => rows.push([name].into_iter().chain(detail).collect()),
            }
        }
        if !rows.is_empty() {
            *out += &format!("\n{title} ({}):\n", rows.len());
            table(&rows, 2, out);
        }
    }
}
