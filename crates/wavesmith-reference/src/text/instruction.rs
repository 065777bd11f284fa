//! An instruction for a terminal. Matching forms of different targets share a paragraph, in which only
//! the lines that differ are repeated.

use super::{in_words, table, without_repeated_labels, words};
use crate::form::{Form, shown_name, spelt};
use crate::instruction::Instruction;
use crate::meaning::{Behaviour, Note};
use crate::scope::{Groups, include, merge};
use crate::{Operand, Scope, Use, diagram};

/// A line of a paragraph: its section, what it is about, and its cells.
#[derive(PartialEq)]
struct Line(usize, String, Vec<String>);

struct Paragraph<'a> {
    forms: Vec<(&'a Form, &'a [&'static str], &'a Groups)>,
    targets: Groups,
}

pub(crate) fn usage(usage: Use) -> &'static str {
    ["", "read", "write", "read-write"][usize::from(usage.reads) + 2 * usize::from(usage.writes)]
}

fn takes(operand: &Operand) -> String {
    let mut kinds = Vec::from_iter(operand.accepts.iter().map(|it| in_words(it).to_string()));
    kinds.extend_from_slice(&operand.words);
    kinds.extend(
        operand
            .range
            .map(|(least, most)| format!("{least}..{most}")),
    );
    let mut parts = vec![kinds.join(", ")];
    if operand.bits.len() > 1 || operand.class.ends_with("mask") {
        let sizes = Vec::from_iter(operand.bits.iter().map(u16::to_string));
        parts.push(sizes.join("|") + " bits");
    }
    parts.extend(
        operand
            .bits_with_tfe
            .map(|it| format!("{it} bits with tfe")),
    );
    parts.extend(operand.limits.iter().map(|it| in_words(it).to_string()));
    parts.push(operand.modifiers.join(", "));
    parts.retain(|it| !it.is_empty());
    parts.join("; ")
}

/// Whether two forms of different targets are the same way to write the instruction.
fn are_alike(one: &Form, other: &Form) -> bool {
    let key = |form: &Form| {
        let operands = Vec::from_iter(form.operands.iter().map(shown_name));
        (form.suffix, form.encoding, operands)
    };
    key(one) == key(other)
}

fn lines(form: &Form, features: &[&str]) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut add = |section, about: &str, label: &str, text: String| {
        if !text.is_empty() {
            lines.push(Line(section, about.into(), vec![label.into(), text]));
        }
    };
    add(0, "", "needs", features.join(", "));
    add(
        1,
        "",
        "encoding",
        format!("{}, {} bytes", form.encoding, form.size),
    );
    if form
        .fields
        .iter()
        .any(|it| it.kind == crate::FieldKind::Opcode)
    {
        add(2, "", "opcode", format!("{:#x}", form.opcode));
    }
    add(4, "implicit", "implicit", form.implicit_text());
    add(4, "raises", "raises", form.counters.join(", "));
    for modifier in &form.modifiers {
        let is_one_of = form
            .modifiers
            .iter()
            .filter(|it| it.is_required && it.role == modifier.role)
            .count()
            > 1;
        let label = if is_one_of {
            modifier.role.name()
        } else {
            "modifiers"
        };
        let note = if modifier.is_required && !is_one_of {
            "(required)"
        } else {
            ""
        };
        add(
            5,
            modifier.role.name(),
            label,
            [&spelt(modifier), note].join(" ").trim_end().into(),
        );
    }
    add(6, "", "example", form.example.clone());
    add(7, "", "words", words(&form.bytes).join(" "));
    for word in 0..form.size / 4 {
        add(8 + word, "", "", diagram::word(&form.fields, word));
    }
    for operand in &form.operands {
        let cells = [
            operand.role.name(),
            &operand.class,
            usage(operand.usage),
            &takes(operand),
        ];
        lines.push(Line(
            3,
            operand.role.name().into(),
            cells.map(String::from).into(),
        ));
    }
    lines
}

impl Scope {
    /// A label and a text for the description, the operation and each note.
    pub(crate) fn behaviour_rows(&self, behaviour: &Behaviour) -> Vec<Vec<String>> {
        let (mut lines, mut whole) = (Vec::new(), Groups::new());
        for (meaning, groups) in &behaviour.meanings {
            let mut own = vec![(0, meaning.description.clone())];
            own.extend(meaning.operation.clone().map(|it| (1, it)));
            own.extend((!meaning.letters.is_empty()).then(|| (2, meaning.letters.join(", "))));
            own.extend(meaning.functions.iter().map(|it| (3, it.to_string())));
            for &group in groups {
                own.iter()
                    .for_each(|it| merge(&mut lines, it.clone(), group));
                include(&mut whole, group);
            }
        }
        lines.sort_by_key(|it| it.0.0);
        let (mut rows, mut notes) = (Vec::new(), behaviour.notes.clone());
        for ((section, text), groups) in lines {
            if self.is_shown(&groups) {
                let label = ["description", "operation", "where", "where"][section];
                rows.push(vec![label.into(), self.qualified(&text, &groups, &whole)]);
            } else if section == 0 {
                notes.push((
                    Note {
                        kind: "differs",
                        text,
                    },
                    groups,
                ));
            }
        }
        rows.extend(self.note_rows(&notes, &whole));
        rows
    }

    pub(super) fn write_instruction(&self, instruction: &Instruction, out: &mut String) {
        let Instruction { heading, .. } = instruction;
        *out += &format!("{}: {}\n", heading.name, instruction.traits.join("; "));
        let mut rows = self.behaviour_rows(&instruction.behaviour);
        rows.push(vec!["targets".into(), self.summary(&heading.targets)]);
        for (label, names) in [
            ("alias of", &heading.alias_of),
            ("aliases", &instruction.aliases),
        ] {
            for (name, groups) in names {
                rows.push(vec![
                    label.into(),
                    self.qualified(name.name(), groups, &heading.targets),
                ]);
            }
        }
        for (name, groups) in &instruction.other_names {
            rows.push(vec![
                "called".into(),
                format!("{name} on {}", self.summary(groups)),
            ]);
        }
        if !instruction.options.is_empty() {
            let text = format!(
                "other forms with `--target GPU:{}`",
                instruction.options.join("` or `:")
            );
            rows.push(vec!["options".into(), text]);
        }
        table(&without_repeated_labels(rows), 2, out);
        for (matrix, groups) in &instruction.behaviour.matrices {
            let title = format!("Layout: {}", matrix.summary());
            super::matrix::write(
                matrix,
                &self.qualified(&title, groups, &heading.targets),
                out,
            );
        }
        let mut paragraphs: Vec<Paragraph> = Vec::new();
        for ((form, features), groups) in &instruction.forms {
            let has_room = |it: &Paragraph| {
                are_alike(it.forms[0].0, form)
                    && !groups.iter().any(|group| it.targets.contains(group))
            };
            let at = paragraphs.iter().position(has_room).unwrap_or_else(|| {
                paragraphs.push(Paragraph {
                    forms: Vec::new(),
                    targets: Vec::new(),
                });
                paragraphs.len() - 1
            });
            paragraphs[at].forms.push((form, features, groups));
            groups
                .iter()
                .for_each(|&group| include(&mut paragraphs[at].targets, group));
        }
        paragraphs
            .iter()
            .for_each(|it| self.write_paragraph(it, out));
    }

    fn write_paragraph(&self, Paragraph { forms, targets }: &Paragraph, out: &mut String) {
        let first = forms[0].0;
        let syntax = match forms.iter().all(|it| it.0.syntax() == first.syntax()) {
            true => first.syntax(),
            false => first.line(false, " [modifiers]"),
        };
        out.push('\n');
        super::wrap(&syntax, 4, out);
        out.push('\n');
        let mut merged: Vec<(Line, Groups)> = Vec::new();
        for (form, features, groups) in forms {
            for &group in *groups {
                for line in lines(form, features) {
                    let count = merged.len();
                    merge(&mut merged, line, group);
                    if merged.len() > count {
                        // A new line goes after the last about the same thing, or else of its section.
                        let Line(section, about, _) = &merged[count].0;
                        let known = &merged[..count];
                        let related = known
                            .iter()
                            .rposition(|it| it.0.0 == *section && it.0.1 == *about);
                        let at = related.or(known.iter().rposition(|it| it.0.0 <= *section));
                        merged[at.map_or(0, |it| it + 1)..].rotate_right(1);
                    }
                }
            }
        }
        let label = if self.chosen.is_some() {
            "same on"
        } else {
            "targets"
        };
        let mut rows = vec![vec![label.into(), self.summary(targets)]];
        // Modifiers that the same targets have share a line.
        let share = |one: &(Line, Groups), next: &(Line, Groups)| {
            (one.0.0, next.0.0) == (5, 5) && one.0.2[0] == next.0.2[0] && one.1 == next.1
        };
        for run in merged.chunk_by(share) {
            let mut cells = run[0].0.2.clone();
            let last = cells.len() - 1;
            let text = Vec::from_iter(run.iter().map(|it| &*it.0.2[last])).join("  ");
            cells[last] = self.qualified(&text, &run[0].1, targets);
            rows.push(cells);
        }
        table(&without_repeated_labels(rows), 2, out);
    }
}
