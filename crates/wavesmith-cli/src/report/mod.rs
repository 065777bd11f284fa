//! Showing diagnostics on standard error.

pub mod difference;
mod findings;
mod json;
mod names;
mod place;
mod porting;
mod registers;
mod repeats;
mod run;
pub mod stats;
mod text;
mod usage;

pub use findings::{Findings, Origin};
pub use text::printable;
pub use usage::asks_for_json;

use std::io::{IsTerminal, Write};

use wavesmith_asm::{Diagnostic, Level};

use crate::failure::Failure;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Messages with source excerpts
    Text,
    /// One JSON object a line
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Color {
    Auto,
    Always,
    Never,
}

impl Color {
    /// For a stream that is a terminal, or is not.
    pub fn is_on(self, is_terminal: bool) -> bool {
        match self {
            Color::Auto => {
                is_terminal
                    && !is_dumb()
                    && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty())
            }
            choice => choice == Color::Always,
        }
    }
}

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Diagnostics")]
pub struct Reporter {
    /// How to write diagnostics
    #[arg(
        long,
        value_enum,
        default_value = "text",
        hide_possible_values = true,
        value_name = "text|json"
    )]
    pub format: Format,
    /// When to use colour; `auto` follows the terminal and NO_COLOR
    #[arg(long, value_enum, default_value = "auto", value_name = "WHEN")]
    pub color: Color,
    /// Drop warnings.
    #[arg(skip)]
    pub quiet: bool,
    /// Show each cause once. The stand-ins do not, since their callers expect every faulty line.
    #[arg(skip = true)]
    groups_repeats: bool,
}

impl Default for Reporter {
    fn default() -> Self {
        Reporter {
            format: Format::Text,
            color: Color::Auto,
            quiet: false,
            groups_repeats: false,
        }
    }
}

impl Reporter {
    pub fn diagnostics(&self, diagnostics: &[Diagnostic], out: &mut String) {
        if !diagnostics.is_empty() {
            self.render(diagnostics.iter(), true, out);
        }
    }

    /// See [`repeats::group`] for `across_lines`.
    fn render<'a>(
        &self,
        diagnostics: impl Iterator<Item = &'a Diagnostic> + Clone,
        across_lines: bool,
        out: &mut String,
    ) {
        let renderer = self.renderer();
        let wanted = diagnostics.filter(|it| !self.quiet || it.level == Level::Error);
        match self.format {
            Format::Json => wanted.for_each(|it| json::diagnostic(it, out)),
            Format::Text if self.groups_repeats => {
                for group in repeats::group(wanted, across_lines) {
                    renderer.diagnostic(group.first, out);
                    if let Some(note) = group.note() {
                        renderer.note(&note, out);
                    }
                }
            }
            Format::Text => wanted.for_each(|it| renderer.diagnostic(it, out)),
        }
    }

    pub fn failure(&self, level: Level, failure: &Failure, out: &mut String) {
        match self.format {
            _ if self.quiet && level == Level::Warning => {}
            Format::Text => self.renderer().failure(level, failure, out),
            Format::Json => json::failure(level, failure, out),
        }
    }

    pub fn show(&self, level: Level, failure: &Failure) {
        let mut text = String::new();
        self.failure(level, failure, &mut text);
        show(&text);
    }

    fn renderer(&self) -> text::TextRenderer {
        text::TextRenderer::new(self.color.is_on(std::io::stderr().is_terminal()))
    }
}

pub fn is_interactive() -> bool {
    std::io::stderr().is_terminal() && !is_dumb()
}

fn is_dumb() -> bool {
    std::env::var_os("TERM").is_some_and(|term| term == "dumb")
}

/// Ignores a failure to write, since there is nowhere left to report it.
pub fn show(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

fn level_name(level: Level) -> &'static str {
    match level {
        Level::Error => "error",
        Level::Warning => "warning",
    }
}
