//! Keeping outputs from overwriting inputs, under whatever name.

use std::collections::HashMap;
use std::path::Path;

use crate::failure::Failure;

#[cfg(unix)]
fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    let found = std::fs::metadata(path).ok()?;
    found.is_file().then(|| (found.dev(), found.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<std::path::PathBuf> {
    path.canonicalize().ok().filter(|path| path.is_file())
}

pub fn refuse_overwriting<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    outputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Failure> {
    let existing = |path: &'a Path| match super::is_stream(path) {
        true => None,
        false => Some((identity(path)?, path)),
    };
    let mut inputs = inputs.into_iter().peekable();
    if inputs.peek().is_none() {
        return Ok(());
    }
    let outputs: HashMap<_, _> = outputs.into_iter().filter_map(existing).collect();
    if outputs.is_empty() {
        return Ok(());
    }
    for (file, input) in inputs.filter_map(existing) {
        if let Some(output) = outputs.get(&file) {
            let (input, output) = (input.display(), output.display());
            let message = format!("the output `{output}` would overwrite the input `{input}`");
            return Err(Failure::usage(message).named("output-is-input"));
        }
    }
    Ok(())
}
