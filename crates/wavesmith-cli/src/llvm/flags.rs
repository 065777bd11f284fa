//! A table-driven reader for LLVM's command lines, whose spellings no argument library takes.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::failure::Failure;
use crate::files;

/// Flags that share a meaning, separated by spaces. The last character of each gives its shape:
///
/// | spelling | takes                         |
/// | -------- | ----------------------------- |
/// | `c`      | `-c`                          |
/// | `mcpu=`  | `-mcpu=VALUE`, `-mcpu VALUE`  |
/// | `I*`     | `-IVALUE`, `-I VALUE`         |
/// | `O?`     | `-OVALUE`, `-O`               |
///
/// Each may start with one dash or two, and the longest match wins.
pub type Row<Meaning> = (&'static str, Meaning);

pub enum Argument<Meaning> {
    Input(PathBuf),
    Flag(Meaning, Flag),
}

pub struct Flag {
    /// As the user wrote it.
    pub written: String,
    pub value: OsString,
}

impl Flag {
    pub fn text(&self) -> String {
        self.value.to_string_lossy().into_owned()
    }

    pub fn path(self) -> PathBuf {
        self.value.into()
    }

    pub fn invalid(&self, expected: &str) -> Failure {
        Failure::usage(format!("`{}`: expected {expected}", self.written))
    }

    pub fn unsupported(&self, why: &str) -> Failure {
        Failure::usage(format!("`{}` is not supported: {why}", self.written))
    }

    pub fn number(&self, range: std::ops::RangeInclusive<u8>) -> Result<u8, Failure> {
        let number = self.text().parse().ok().filter(|it| range.contains(it));
        number.ok_or_else(|| self.invalid(&format!("{} to {}", range.start(), range.end())))
    }

    /// The value of a switch that may be followed by `=true` or `=false`.
    pub fn switch(&self) -> Result<bool, Failure> {
        match self.text().to_ascii_lowercase().as_str() {
            "" | "=1" | "=true" => Ok(true),
            "=0" | "=false" => Ok(false),
            _ => Err(self.invalid("a known flag, alone or with `=true` or `=false`")),
        }
    }
}

pub fn read<Meaning: Copy>(
    table: &[Row<Meaning>],
    arguments: impl IntoIterator<Item = OsString>,
) -> Result<Vec<Argument<Meaning>>, Failure> {
    let mut read = Vec::new();
    // Build scripts pass an empty string in place of a flag that they leave out.
    let mut arguments = arguments.into_iter().filter(|word| !word.is_empty());
    while let Some(word) = arguments.next() {
        let body = match word.as_encoded_bytes() {
            b"--" => break,
            [b'-', b'-', body @ ..] => body,
            [b'-', body @ ..] if !body.is_empty() => body,
            _ => {
                read.push(Argument::Input(word.into()));
                continue;
            }
        };
        let mut written = word.to_string_lossy().into_owned();
        let (meaning, value) = find(table, body).ok_or_else(|| unknown(table, &written))?;
        let value = match value {
            Some(joined) => files::path_from(joined).into(),
            None => {
                let missing = || Failure::usage(format!("`{written}` needs a value"));
                let value = arguments.next().ok_or_else(missing)?;
                written = format!("{written} {}", value.display());
                value
            }
        };
        read.push(Argument::Flag(meaning, Flag { written, value }));
    }
    read.extend(arguments.map(|word| Argument::Input(word.into())));
    Ok(read)
}

/// The meaning of a flag and its value, which is `None` where it is the next argument.
fn find<'a, Meaning: Copy>(
    table: &[Row<Meaning>],
    body: &'a [u8],
) -> Option<(Meaning, Option<&'a [u8]>)> {
    let matches = spellings(table).filter_map(|(name, shape, meaning)| {
        let value = match (shape, body.strip_prefix(name.as_bytes())?) {
            ("=" | "*", []) => None,
            ("=", [b'=', rest @ ..]) | ("*" | "?", rest) | ("", rest @ []) => Some(rest),
            _ => return None,
        };
        Some((name.len(), meaning, value))
    });
    let (_, meaning, value) = matches.min_by_key(|&(length, ..)| std::cmp::Reverse(length))?;
    Some((meaning, value))
}

fn spellings<Meaning: Copy>(
    table: &[Row<Meaning>],
) -> impl Iterator<Item = (&'static str, &'static str, Meaning)> {
    table.iter().flat_map(|&(names, meaning)| {
        names.split(' ').map(move |spelling| {
            let name = spelling.strip_suffix(['=', '*', '?']).unwrap_or(spelling);
            (name, &spelling[name.len()..], meaning)
        })
    })
}

fn unknown<Meaning: Copy>(table: &[Row<Meaning>], written: &str) -> Failure {
    let name = written.trim_start_matches('-').split('=').next();
    let known = spellings(table).map(|(name, ..)| name.trim_end_matches('='));
    let hint = match wavesmith_text::nearest(name.unwrap_or_default().as_bytes(), known) {
        Some(nearest) => format!("did you mean `-{nearest}`?"),
        None => "`--help` lists the supported ones".into(),
    };
    Failure::usage(format!("unknown or unsupported flag `{written}`; {hint}"))
}

pub fn describe(spellings: &str) -> String {
    let describe = |spelling: &str| match spelling.split_at(spelling.len() - 1) {
        (name, "=") => format!("-{name}=VALUE"),
        (name, "*") => format!("-{name} VALUE"),
        (name, "?") => format!("-{name}[...]"),
        _ => format!("-{spelling}"),
    };
    Vec::from_iter(spellings.split(' ').map(describe)).join(", ")
}
