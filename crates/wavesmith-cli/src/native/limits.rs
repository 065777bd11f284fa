//! The flags that change the assembler's limits, for every command that reads source.

use clap::{CommandFactory, FromArgMatches, Parser};
use wavesmith_asm::Limits;

use crate::failure::Failure;

/// The same flags, as a row of the tables for LLVM's command lines.
pub const SPELLINGS: &str = "macro-depth-limit= include-depth-limit= expression-depth-limit= \
    metadata-depth-limit= expansion-limit= section-size-limit= entries-limit= diagnostics-limit=";

#[derive(Parser)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// Macros and repeats inside one another
    #[arg(long, value_name = "N", default_value_t = Limits::default().macro_depth)]
    macro_depth_limit: usize,
    /// Includes inside one another
    #[arg(long, value_name = "N", default_value_t = Limits::default().include_depth)]
    include_depth_limit: usize,
    /// Parentheses and operators inside one another
    #[arg(long, value_name = "N", default_value_t = Limits::default().expression_depth)]
    expression_depth_limit: usize,
    /// Lists and maps inside one another, in metadata
    #[arg(long, value_name = "N", default_value_t = Limits::default().metadata_depth)]
    metadata_depth_limit: usize,
    /// Text that macros, repeats and includes add up to
    #[arg(long, value_name = "BYTES", value_parser = size, default_value_t = Limits::default().expansion)]
    expansion_limit: u64,
    /// All sections together
    #[arg(long, value_name = "BYTES", value_parser = size, default_value_t = Limits::default().section_size)]
    section_size_limit: u64,
    /// Symbols, unresolved terms and fixups
    #[arg(long, value_name = "N", default_value_t = Limits::default().entries)]
    entries_limit: usize,
    /// Diagnostics for one source
    #[arg(long, value_name = "N", default_value_t = Limits::default().diagnostics)]
    diagnostics_limit: usize,
}

impl LimitFlags {
    pub fn limits(&self) -> Limits {
        Limits {
            macro_depth: self.macro_depth_limit,
            include_depth: self.include_depth_limit,
            expression_depth: self.expression_depth_limit,
            metadata_depth: self.metadata_depth_limit,
            expansion: self.expansion_limit,
            section_size: self.section_size_limit,
            entries: self.entries_limit,
            diagnostics: self.diagnostics_limit,
        }
    }
}

/// Reads flags of the form `--NAME=VALUE`. The last of a name counts.
pub fn read(flags: &[String]) -> Result<Limits, Failure> {
    if flags.is_empty() {
        return Ok(Limits::default());
    }
    let command = LimitFlags::command()
        .no_binary_name(true)
        .args_override_self(true);
    let found = command.try_get_matches_from(flags);
    let flags = found.and_then(|it| LimitFlags::from_arg_matches(&it));
    flags.map(|it| it.limits()).map_err(|error| {
        let text = error.to_string();
        let first_line = text.lines().next().unwrap_or_default();
        Failure::usage(first_line.trim_start_matches("error: "))
    })
}

/// Reads a count of bytes, which may end in K, M or G.
pub fn size(text: &str) -> Result<u64, &'static str> {
    let digits = text.strip_suffix(['K', 'M', 'G']).unwrap_or(text);
    let unit: u64 = match &text[digits.len()..] {
        "K" => 1 << 10,
        "M" => 1 << 20,
        "G" => 1 << 30,
        _ => 1,
    };
    let bytes = digits
        .parse()
        .ok()
        .and_then(|count| unit.checked_mul(count));
    bytes.ok_or("expected a number of bytes, such as 4096 or 64M")
}
