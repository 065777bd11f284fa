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
    /// How many spaces it starts with.
    depth: usize,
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

    /// The tables in a subfolder, by name.
    pub fn read_all(folder: &Path, subfolder: &str) -> Result<Vec<Table>> {
        let entries = std::fs::read_dir(folder.join(subfolder))
            .map_err(|error| format!("{subfolder}: {error}"))?;
        let mut names: Vec<_> = entries
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect();
        names.retain(|name| name.ends_with(".txt"));
        names.sort();
        names
            .iter()
            .map(|name| Table::read(folder, &format!("{subfolder}/{name}")))
            .collect()
    }

    /// The rows, each with the indented lines after it joined on.
    pub fn records(&self) -> Vec<Row<'_>> {
        self.joined(0)
    }

    /// The same for a table whose rows may be indented by two spaces themselves.
    pub fn nested_records(&self) -> Vec<Row<'_>> {
        self.joined(2)
    }

    fn joined(&self, deepest_row: usize) -> Vec<Row<'_>> {
        let mut records: Vec<Row> = Vec::new();
        for row in self.rows() {
            match records.last_mut() {
                Some(last) if row.depth > deepest_row => last.words.extend(row.words),
                _ => records.push(row),
            }
        }
        records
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
                depth: line.len() - line.trim_start().len(),
                words,
            };
            (!row.words.is_empty()).then_some(row)
        })
    }
}

impl<'a> Row<'a> {
    /// The words before a `:` that stands alone, and those after it.
    pub fn split_at_colon(&self) -> Result<(&[&'a str], &[&'a str])> {
        let colon = self.words.iter().position(|&word| word == ":");
        let colon = colon.ok_or_else(|| self.error("expected `:`"))?;
        Ok((&self.words[..colon], &self.words[colon + 1..]))
    }

    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        format!("{}:{}: {message}", self.file, self.line)
    }

    pub fn hex(&self, word: &str) -> Result<u32> {
        u32::from_str_radix(word, 16)
            .map_err(|_| self.error(format!("`{word}` is not a hexadecimal number")))
    }

    /// A decimal number, or a hexadecimal one after `0x`.
    pub fn number(&self, word: &str) -> Result<i64> {
        if let Some(magnitude) = word.strip_prefix('-') {
            return Ok(-self.number(magnitude)?);
        }
        let parsed = word
            .strip_prefix("0x")
            .map_or(word.parse(), |hex| i64::from_str_radix(hex, 16));
        parsed.map_err(|_| self.error(format!("`{word}` is not a number")))
    }
}
