//! Dependency files, in the syntax that Make, Ninja and CMake read.

use std::collections::HashSet;
use std::path::Path;

use wavesmith_text::name;

use crate::failure::Failure;

/// No spelling of these means the same to Make and to Ninja.
const NEVER_PORTABLE: &[u8] = b"\"&'*;<>?^`|";
/// Make takes a rule with `=` before its second prerequisite for an assignment, and one with `%` in
/// its target for a pattern.
const NOT_IN_TARGET: &[u8] = b"=%";
const NOT_IN_FIRST_INPUT: &[u8] = b"=";

/// An output, and the files that it was made from.
pub struct Rule<'a> {
    pub output: &'a Path,
    pub inputs: Vec<&'a Path>,
}

impl Rule<'_> {
    pub fn text(&self) -> Vec<u8> {
        let mut text = Vec::new();
        push_escaped(&mut text, self.output);
        text.push(b':');
        for input in self.listed_inputs() {
            text.extend(b" \\\n  ");
            push_escaped(&mut text, input);
        }
        text.push(b'\n');
        text
    }

    /// Fails if Make or Ninja would misread the text.
    pub fn check(&self) -> Result<(), Failure> {
        check_path(self.output, NOT_IN_TARGET)?;
        let mut inputs = self.listed_inputs();
        if let Some(first) = inputs.next() {
            check_path(first, NOT_IN_FIRST_INPUT)?;
        }
        inputs.try_for_each(|input| check_path(input, b""))
    }

    fn listed_inputs(&self) -> impl Iterator<Item = &Path> {
        let mut seen = HashSet::new();
        let inputs = self.inputs.iter().copied();
        inputs.filter(move |&input| !super::is_stream(input) && seen.insert(input))
    }
}

fn check_path(path: &Path, also_refused: &[u8]) -> Result<(), Failure> {
    let bytes = path.as_os_str().as_encoded_bytes();
    let misread = (0..bytes.len()).find(|&at| match bytes[at..] {
        [b'\\' | b':' | b' ' | b')'] | [b'\\', b' ' | b'#' | b':' | b'$', ..] => true,
        [b'~'] | [b'~', b'/', ..] => at == 0,
        _ => {
            let byte = &bytes[at];
            byte.is_ascii_control() || NEVER_PORTABLE.contains(byte) || also_refused.contains(byte)
        }
    });
    let Some(at) = misread else { return Ok(()) };
    let (byte, path) = (char::from(bytes[at]), path.display());
    let message =
        format!("Make or Ninja would misread the `{byte}` of `{path}` in a dependency file");
    let help = "rename the file or, if your build tool can read it, pass `--allow unportable-path`";
    Err(Failure::new(name::UNPORTABLE_PATH, message).with_help(help))
}

fn push_escaped(text: &mut Vec<u8>, path: &Path) {
    for (at, &byte) in path.as_os_str().as_encoded_bytes().iter().enumerate() {
        match byte {
            // On Windows, the tools know the colon of a drive.
            b':' if cfg!(windows) && at == 1 => {}
            b' ' | b'#' | b':' => text.push(b'\\'),
            b'$' => text.push(b'$'),
            _ => {}
        }
        text.push(byte);
    }
}
