//! Keeping outputs from overwriting inputs, under whatever name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use wavesmith_text::name;

use crate::failure::Failure;

#[cfg(unix)]
type Identity = (u64, u64);
#[cfg(not(unix))]
type Identity = PathBuf;

/// The `@file`s that were read. They count as inputs of every command.
static RESPONSE_FILES: Mutex<Vec<(Identity, PathBuf)>> = Mutex::new(Vec::new());

pub(super) fn protect_response_file(path: &Path) {
    let mut files = RESPONSE_FILES
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    files.extend(identity(path).map(|file| (file, path.into())));
}

#[cfg(unix)]
fn identity(path: &Path) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;
    let found = std::fs::metadata(path).ok()?;
    found.is_file().then(|| (found.dev(), found.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<Identity> {
    path.canonicalize().ok().filter(|path| path.is_file())
}

/// Fails if an output is the same file as an input or a response file.
pub fn refuse_overwriting<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    outputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Failure> {
    let existing = |path: &'a Path| match super::is_stream(path) {
        true => Some((identity(Path::new("/dev/stdin"))?, path)),
        false => Some((identity(path)?, path)),
    };
    let mut inputs = inputs.into_iter().peekable();
    if inputs.peek().is_none() {
        return Ok(());
    }
    let outputs = outputs.into_iter().filter(|path| !super::is_stream(path));
    let outputs: HashMap<_, _> = outputs.filter_map(existing).collect();
    if outputs.is_empty() {
        return Ok(());
    }
    let responses = RESPONSE_FILES
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .clone();
    let responses = responses
        .iter()
        .map(|(file, path)| (Identity::clone(file), &**path));
    for (file, input) in inputs
        .filter_map(existing)
        .map(|(file, path)| (file, path as &Path))
        .chain(responses)
    {
        if let Some(output) = outputs.get(&file) {
            let (input, output) = (super::input_name(input), output.display());
            let message = format!("the output `{output}` would overwrite the input `{input}`");
            return Err(Failure::usage(message).named(name::OUTPUT_IS_INPUT));
        }
    }
    Ok(())
}
