//! Showing diagnostics on standard error.

mod findings;
mod json;
mod names;
mod text;
mod usage;

pub use findings::Origin;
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
}

impl Default for Reporter {
    fn default() -> Self {
        Reporter {
            format: Format::Text,
            color: Color::Auto,
            quiet: false,
        }
    }
}

impl Reporter {
    pub fn diagnostics(&self, diagnostics: &[Diagnostic], out: &mut String) {
        if diagnostics.is_empty() {
            return;
        }
        let renderer = self.renderer();
        let wanted = |it: &&Diagnostic| !self.quiet || it.level == Level::Error;
        for diagnostic in diagnostics.iter().filter(wanted) {
            match self.format {
                Format::Text => renderer.diagnostic(diagnostic, out),
                Format::Json => json::diagnostic(diagnostic, out),
            }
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
