//! Dependency files, in the syntax that Make, Ninja and CMake read.

use std::collections::HashSet;
use std::path::Path;

pub fn rule<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Vec<u8> {
    let mut text = Vec::new();
    push_escaped(&mut text, output);
    text.push(b':');
    let mut seen = HashSet::new();
    for input in inputs {
        if !super::is_stream(input) && seen.insert(input) {
            text.extend(b" \\\n  ");
            push_escaped(&mut text, input);
        }
    }
    text.push(b'\n');
    text
}

fn push_escaped(text: &mut Vec<u8>, path: &Path) {
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b' ' | b'#' => text.push(b'\\'),
            b'$' => text.push(b'$'),
            _ => {}
        }
        text.push(byte);
    }
}
