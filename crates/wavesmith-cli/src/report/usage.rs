//! A command line that cannot be parsed.

use std::ffi::OsString;

use super::{Format, Reporter};
use crate::failure::Failure;

/// Whether a command line has `--format json`, even if it cannot be parsed.
pub fn asks_for_json(words: &[OsString]) -> bool {
    let asks = |pair: &[OsString]| pair == ["--format", "json"] || pair[1] == "--format=json";
    words.windows(2).any(asks)
}

impl Reporter {
    /// Ends the program as clap does, unless `words` ask for JSON: then gives the failure to show.
    pub fn refuse(&mut self, error: &clap::Error, words: &[OsString]) -> Failure {
        if !error.use_stderr() || !asks_for_json(words) {
            error.exit();
        }
        self.format = Format::Json;
        // The paragraphs are the cause, any tips, and the usage.
        let text = error.to_string();
        let one_line = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
        let mut paragraphs = text.split("\n\n").map(one_line);
        let cause = paragraphs.next().unwrap_or_default();
        let mut failure = Failure::usage(cause.trim_start_matches("error: "));
        failure.help = paragraphs.find_map(|it| Some(it.strip_prefix("tip: ")?.into()));
        failure
    }
}
