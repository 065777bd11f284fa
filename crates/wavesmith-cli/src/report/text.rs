//! Diagnostics for people. Each starts `FILE:LINE:COLUMN: error:`, which editors and the callers
//! of LLVM's tools both know.

use annotate_snippets::{AnnotationKind, Group, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use wavesmith_asm::{Diagnostic, Label, Level, Position, StepKind};

use crate::failure::Failure;

pub struct TextRenderer {
    colored: bool,
    excerpts: Renderer,
}

#[derive(Clone, Copy)]
enum Severity {
    Fault(Level),
    Note,
    Help,
}

impl TextRenderer {
    pub fn new(colored: bool) -> TextRenderer {
        let excerpts = match colored {
            true => Renderer::styled(),
            false => Renderer::plain(),
        };
        TextRenderer { colored, excerpts }
    }

    pub fn diagnostic(&self, diagnostic: &Diagnostic, out: &mut String) {
        let Diagnostic { name, position, .. } = diagnostic;
        let (beside, elsewhere): (Vec<_>, Vec<_>) = diagnostic.labels.iter().partition(|label| {
            let other = &label.position;
            (&other.file, other.line, &other.source_line)
                == (&position.file, position.line, &position.source_line)
        });
        let title = format!("{} [{name}]", diagnostic.message);
        self.located(
            Severity::Fault(diagnostic.level),
            position,
            &title,
            &beside,
            out,
        );
        if let Some(expanded) = &diagnostic.expanded {
            self.footer(
                Severity::Note,
                &format!("the line expands to `{expanded}`"),
                out,
            );
        }
        if let Some(help) = &diagnostic.help {
            self.footer(Severity::Help, help, out);
        }
        if diagnostic.trap {
            let note = match diagnostic.level {
                Level::Error => format!("LLVM accepts this; `--allow {name}` gives its result"),
                Level::Warning => "LLVM accepts this without a word; its result is kept".into(),
            };
            self.footer(Severity::Note, &note, out);
        }
        for label in elsewhere {
            self.located(Severity::Note, &label.position, &label.text, &[], out);
        }
        for step in &diagnostic.chain {
            let title = match &step.kind {
                StepKind::Macro(name) => &format!("in the macro `{name}`, called here"),
                StepKind::Repeat => "in the block repeated here",
                StepKind::Include => "in the file included here",
            };
            self.located(Severity::Note, &step.position, title, &[], out);
        }
    }

    pub fn note(&self, text: &str, out: &mut String) {
        self.footer(Severity::Note, text, out);
    }

    pub fn failure(&self, level: Level, failure: &Failure, out: &mut String) {
        self.with_lines("wavesmith", level, failure, &[], out);
    }

    /// With `lines` in place of an excerpt of source.
    pub fn with_lines(
        &self,
        place: &str,
        level: Level,
        failure: &Failure,
        lines: &[String],
        out: &mut String,
    ) {
        let title = format!("{} [{}]", failure.message, failure.name);
        self.heading(place, Severity::Fault(level), &title, out);
        out.extend(lines.iter().map(|line| format!("    {line}\n")));
        if let Some(help) = &failure.help {
            self.footer(Severity::Help, help, out);
        }
    }

    fn located(
        &self,
        severity: Severity,
        at: &Position,
        title: &str,
        labels: &[&Label],
        out: &mut String,
    ) {
        self.heading(
            &format!("{}:{}:{}", at.file, at.line, at.column),
            severity,
            title,
            out,
        );
        if at.source_line.is_empty() {
            return;
        }
        let labels = labels.iter().map(|label| {
            let span = AnnotationKind::Context.span(label.position.underline.clone());
            span.label(&label.text)
        });
        let snippet = Snippet::source(&at.source_line)
            .line_start(at.line as usize)
            .annotation(AnnotationKind::Primary.span(at.underline.clone()))
            .annotations(labels);
        let level = match severity {
            Severity::Fault(Level::Error) => annotate_snippets::Level::ERROR,
            Severity::Fault(Level::Warning) => annotate_snippets::Level::WARNING,
            Severity::Note | Severity::Help => annotate_snippets::Level::NOTE,
        };
        let excerpt = self
            .excerpts
            .render(&[Group::with_level(level).element(snippet)]);
        // The first line is an empty margin.
        *out += excerpt.split_once('\n').map_or(&*excerpt, |(_, rest)| rest);
        out.push('\n');
    }

    fn heading(&self, place: &str, severity: Severity, title: &str, out: &mut String) {
        let (bold, word) = (self.style(Style::new().bold()), self.word(severity));
        let (place, title) = (printable(place), printable(title));
        *out += &format!("{bold}{place}:{bold:#} {word} {bold}{title}{bold:#}\n");
    }

    fn footer(&self, severity: Severity, text: &str, out: &mut String) {
        *out += &format!("  {} {}\n", self.word(severity), printable(text));
    }

    fn word(&self, severity: Severity) -> String {
        let (word, color) = match severity {
            Severity::Fault(level @ Level::Error) => {
                (super::level_name(level), AnsiColor::BrightRed)
            }
            Severity::Fault(level) => (super::level_name(level), AnsiColor::Yellow),
            Severity::Note => ("note", AnsiColor::BrightGreen),
            Severity::Help => ("help", AnsiColor::BrightCyan),
        };
        let style = self.style(color.on_default().bold());
        format!("{style}{word}:{style:#}")
    }

    fn style(&self, style: Style) -> Style {
        if self.colored { style } else { Style::new() }
    }
}

/// Messages quote their input, which must not be able to steer the terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() && character != '\t' {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown
}
