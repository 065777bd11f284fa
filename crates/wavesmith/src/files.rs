//! The code objects in a file: itself, or the entries of its bundles.

use wavesmith_object::bundle::{self, Bundles};
use wavesmith_object::{DEFAULT_MAX_DECOMPRESSED, Error, Object};
use wavesmith_text::name;

pub(crate) struct Found<'a> {
    /// The number of its bundle, and its ID there.
    pub entry: Option<(usize, &'a str)>,
    pub size: usize,
    pub object: &'a Object<'a>,
}

pub(crate) fn is_binary(file: &[u8]) -> bool {
    file.starts_with(b"\x7fELF") || bundle::is_container(file)
}

/// What `make` gives for each code object, of which there must be one or more.
pub(crate) fn map_code_objects<T>(
    file: &[u8],
    make: impl Fn(Found) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    let read = |entry: Option<(usize, &str)>, bytes: &[u8]| {
        let (size, object) = (bytes.len(), &Object::read(bytes)?);
        make(Found {
            entry,
            size,
            object,
        })
    };
    if !bundle::is_container(file) {
        return Ok(vec![read(None, file)?]);
    }
    let mut made = Vec::new();
    for (number, bundle) in Bundles::new(file, DEFAULT_MAX_DECOMPRESSED)?.enumerate() {
        let bundle = bundle?;
        let entries = bundle.entries();
        for entry in entries.filter(|it| it.target_id().is_some() && !it.data.is_empty()) {
            let blame = |mut error: Error| {
                let id = entry.id.escape_debug();
                error.message = format!("bundle {number}, `{id}`: {}", error.message);
                error
            };
            made.push(read(Some((number, entry.id)), entry.data).map_err(blame)?);
        }
    }
    match made.is_empty() {
        true => Err(Error::new(
            name::NO_CODE_OBJECT,
            "the file holds no code object",
        )),
        false => Ok(made),
    }
}
