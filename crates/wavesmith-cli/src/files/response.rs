//! `@file` arguments, split as GNU tools and LLVM split them.

use std::ffi::OsString;
use std::path::Path;

use wavesmith_text::name;

use crate::failure::Failure;

const MAX_DEPTH: usize = 16;
/// Files that each name the next many times would otherwise multiply without end.
const MAX_FILES: usize = 10_000;

/// Replaces each `@file` with the arguments in that file.
pub fn expand(arguments: Vec<OsString>) -> Result<Vec<OsString>, Failure> {
    let mut expanded = Vec::with_capacity(arguments.len());
    expand_into(&mut expanded, arguments, 0, &mut 0)?;
    Ok(expanded)
}

fn expand_into(
    expanded: &mut Vec<OsString>,
    arguments: Vec<OsString>,
    depth: usize,
    files: &mut usize,
) -> Result<(), Failure> {
    for argument in arguments {
        let Some(name) = argument.as_encoded_bytes().strip_prefix(b"@") else {
            expanded.push(argument);
            continue;
        };
        let path = super::path_from(name);
        *files += 1;
        if depth == MAX_DEPTH || *files > MAX_FILES {
            let path = path.display();
            return Err(Failure::usage(format!(
                "too many response files at `{path}`; does one name itself?"
            )));
        }
        let text = super::read(&path)?;
        super::identity::protect_response_file(&path);
        refuse_other_than_text(&path, &text)?;
        let words = split(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text));
        let words = words.iter().map(|word| super::path_from(word).into());
        expand_into(expanded, words.collect(), depth + 1, files)?;
    }
    Ok(())
}

fn refuse_other_than_text(path: &Path, text: &[u8]) -> Result<(), Failure> {
    let (name, kind) = match text {
        // Windows PowerShell's `>` writes these.
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => (name::UTF_16, "UTF-16 text"),
        _ if text.contains(&0) => (name::BINARY_INPUT, "binary"),
        _ => return Ok(()),
    };
    let message = format!("the response file `{}` is {kind}", path.display());
    Err(Failure::new(name, message).with_help("save the arguments as UTF-8 text"))
}

fn split(text: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            // Windows paths are full of backslashes.
            b'\\' if !cfg!(windows) => word.push(bytes.next().unwrap_or(byte)),
            _ if quote == Some(byte) => quote = None,
            _ if quote.is_some() => word.push(byte),
            b'"' | b'\'' => quote = Some(byte),
            _ if byte.is_ascii_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(all(test, unix))]
mod tests {
    #[test]
    fn quotes_and_backslashes_keep_blanks() {
        let words = super::split(b"a.o\r\n 'b c.o'\t\"d'e\"f g\\ h \"\" i\\");
        assert_eq!(words, [&b"a.o"[..], b"b c.o", b"d'ef", b"g h", b"i\\"]);
    }
}
