//! A table file as rows of words.

use std::path::Path;

/// A fault in a table, with its file and line.
pub type Error = String;
pub type Result<T> = std::result::Result<T, Error>;

pub struct Table {
    name: String,
    text: String,
}

#[derive(Clone)]
pub struct Row<'a> {
    file: &'a str,
    line: usize,
    pub indented: bool,
    pub words: Vec<&'a str>,
}

impl Table {
    pub fn read(folder: &Path, name: &str) -> Result<Table> {
        let text = std::fs::read_to_string(folder.join(name))
            .map_err(|error| format!("{name}: {error}"))?;
        Ok(Table {
            name: name.into(),
            text,
        })
    }

    /// The lines that hold more than a comment.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.text.lines().enumerate().filter_map(|(index, line)| {
            let words: Vec<_> = line
                .split_whitespace()
                .take_while(|word| !word.starts_with('#'))
                .collect();
            let row = Row {
                file: &self.name,
                line: index + 1,
                indented: line.starts_with(' '),
                words,
            };
            (!row.words.is_empty()).then_some(row)
        })
    }
}

impl Row<'_> {
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        format!("{}:{}: {message}", self.file, self.line)
    }

    pub fn hex(&self, word: &str) -> Result<u32> {
        u32::from_str_radix(word, 16)
            .map_err(|_| self.error(format!("`{word}` is not a hexadecimal number")))
    }

    /// A decimal number, or a hexadecimal one after `0x`.
    pub fn number(&self, word: &str) -> Result<i64> {
        let parsed = word
            .strip_prefix("0x")
            .map_or(word.parse(), |hex| i64::from_str_radix(hex, 16));
        parsed.map_err(|_| self.error(format!("`{word}` is not a number")))
    }
}
