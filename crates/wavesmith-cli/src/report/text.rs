//! Diagnostics for people. Each starts `FILE:LINE:COLUMN: error:`, which editors and the callers
//! of LLVM's tools both know.

use annotate_snippets::{AnnotationKind, Group, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use wavesmith_asm::{Diagnostic, Label, Level, Position, StepKind};

use crate::failure::Failure;

pub struct Painter {
    colored: bool,
    excerpts: Renderer,
}

#[derive(Clone, Copy)]
enum Tone {
    Fault(Level),
    Note,
    Help,
}

impl Painter {
    pub fn new(colored: bool) -> Painter {
        let excerpts = match colored {
            true => Renderer::styled(),
            false => Renderer::plain(),
        };
        Painter { colored, excerpts }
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
            Tone::Fault(diagnostic.level),
            position,
            &title,
            &beside,
            out,
        );
        if let Some(expanded) = &diagnostic.expanded {
            self.footer(
                Tone::Note,
                &format!("the line expands to `{expanded}`"),
                out,
            );
        }
        if let Some(help) = &diagnostic.help {
            self.footer(Tone::Help, help, out);
        }
        if diagnostic.trap {
            let note = match diagnostic.level {
                Level::Error => format!("LLVM accepts this; `--allow {name}` gives its result"),
                Level::Warning => "LLVM accepts this without a word; its result is kept".into(),
            };
            self.footer(Tone::Note, &note, out);
        }
        for label in elsewhere {
            self.located(Tone::Note, &label.position, &label.text, &[], out);
        }
        for step in &diagnostic.chain {
            let title = match &step.kind {
                StepKind::Macro(name) => &format!("in the macro `{name}`, called here"),
                StepKind::Repeat => "in the block repeated here",
                StepKind::Include => "in the file included here",
            };
            self.located(Tone::Note, &step.position, title, &[], out);
        }
    }

    pub fn failure(&self, level: Level, failure: &Failure, out: &mut String) {
        self.quoting("wavesmith", level, failure, &[], out);
    }

    /// With `lines` in place of an excerpt of source.
    pub fn quoting(
        &self,
        place: &str,
        level: Level,
        failure: &Failure,
        lines: &[String],
        out: &mut String,
    ) {
        let title = format!("{} [{}]", failure.message, failure.name);
        self.heading(place, Tone::Fault(level), &title, out);
        out.extend(lines.iter().map(|line| format!("    {line}\n")));
        if let Some(help) = &failure.help {
            self.footer(Tone::Help, help, out);
        }
    }

    fn located(&self, tone: Tone, at: &Position, title: &str, labels: &[&Label], out: &mut String) {
        self.heading(
            &format!("{}:{}:{}", at.file, at.line, at.column),
            tone,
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
        let level = match tone {
            Tone::Fault(Level::Error) => annotate_snippets::Level::ERROR,
            Tone::Fault(Level::Warning) => annotate_snippets::Level::WARNING,
            Tone::Note | Tone::Help => annotate_snippets::Level::NOTE,
        };
        let excerpt = self
            .excerpts
            .render(&[Group::with_level(level).element(snippet)]);
        // The first line is an empty margin.
        *out += excerpt.split_once('\n').map_or(&*excerpt, |(_, rest)| rest);
        out.push('\n');
    }

    fn heading(&self, place: &str, tone: Tone, title: &str, out: &mut String) {
        let (bold, word) = (self.style(Style::new().bold()), self.word(tone));
        let (place, title) = (printable(place), printable(title));
        *out += &format!("{bold}{place}:{bold:#} {word} {bold}{title}{bold:#}\n");
    }

    fn footer(&self, tone: Tone, text: &str, out: &mut String) {
        *out += &format!("  {} {}\n", self.word(tone), printable(text));
    }

    fn word(&self, tone: Tone) -> String {
        let (word, color) = match tone {
            Tone::Fault(level @ Level::Error) => (super::level_name(level), AnsiColor::BrightRed),
            Tone::Fault(level) => (super::level_name(level), AnsiColor::Yellow),
            Tone::Note => ("note", AnsiColor::BrightGreen),
            Tone::Help => ("help", AnsiColor::BrightCyan),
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
