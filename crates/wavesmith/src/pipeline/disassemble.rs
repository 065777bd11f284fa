//! Choosing one code object of a file, and listing it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use wavesmith_disasm::{Listing, Options};
use wavesmith_isa::{Features, Target};
use wavesmith_object::bundle::{self, Entry};
use wavesmith_object::{Error, Object};
use wavesmith_text::name;

use super::binary::{Binary, Found, gpu_of};

/// The target options that bear on syntax, and that a code object does not record.
const SYNTAX_OPTIONS: [(&str, Features); 3] = [
    ("wavefrontsize64", Features::WAVE64),
    ("newer-encodings", Features::NEWER),
    ("real-true16", Features::TRUE16),
];

/// An entry of a bundle, kept after the walk has passed it.
pub(super) struct Chosen<'a> {
    pub bundle: usize,
    pub id: String,
    pub bytes: Cow<'a, [u8]>,
}

impl<'a> Binary<'a> {
    /// Gives `write` the listing of the one code object that is meant.
    pub fn disassemble<E: From<Error>>(
        &self,
        options: Options,
        mut write: impl FnMut(&Listing) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut list = |found: Found| {
            let mut object = self.object(&found)?;
            for (option, feature) in SYNTAX_OPTIONS {
                let Some(wanted) = self.target else { break };
                let set = object.target.set_option(option, wanted.has(feature));
                set.map_err(|it| Error::new(name::UNKNOWN_TARGET, it.to_string()))?;
            }
            self.list(&object, options, &mut write)
        };
        if !bundle::is_container(self.bytes) {
            return self.walk(list);
        }
        let Chosen { bundle, id, bytes } = &self.choose(options.kernel)?;
        let entry = Some((*bundle, Entry { id, data: bytes }));
        list(Found { entry, bytes })
    }

    /// The same for a file of bare instructions.
    pub fn disassemble_raw<E: From<Error>>(
        &self,
        target: Target,
        mut options: Options,
        write: impl FnOnce(&Listing) -> Result<(), E>,
    ) -> Result<(), E> {
        options.keep_syntax = true;
        self.list(
            &wavesmith_disasm::bare_code(self.bytes, target),
            options,
            write,
        )
    }

    fn list<E: From<Error>>(
        &self,
        object: &Object,
        options: Options,
        write: impl FnOnce(&Listing) -> Result<(), E>,
    ) -> Result<(), E> {
        let options = Options {
            progress: Some(&|done, total| self.observer.progress(done, total)),
            release: Some(&|| self.observer.release()),
            ..options
        };
        write(&Listing::new(object, options).map_err(|it| self.locate(None, it))?)
    }

    /// The one entry that has `kernel`. An entry for exactly the wanted target comes before those
    /// that only suit it.
    pub(super) fn choose(&self, kernel: Option<&str>) -> Result<Chosen<'a>, Error> {
        let wanted = self.target.map(|it| it.to_string());
        let (mut candidates, mut first, mut any_exact) = (Vec::new(), None, false);
        self.walk(|found| {
            let has_kernel = match kernel {
                Some(name) => wavesmith_disasm::has_kernel(&self.object(&found)?, name),
                None => true,
            };
            let Some((bundle, entry)) = found.entry.filter(|_| has_kernel) else {
                return Ok::<(), Error>(());
            };
            let gpu = gpu_of(&entry);
            let is_exact = wanted.as_ref() == Some(&gpu);
            if is_exact && !any_exact {
                any_exact = true;
                candidates.clear();
            }
            if candidates.is_empty() {
                let (id, bytes) = (entry.id.into(), self.keep(entry.data));
                first = Some(Chosen { bundle, id, bytes });
            }
            if is_exact == any_exact {
                candidates.push((bundle, gpu));
            }
            Ok(())
        })?;
        match (first, &candidates[..]) {
            (Some(only), [_]) => Ok(only),
            (_, [first, .., last]) => {
                let gpus = Vec::from_iter(BTreeSet::from_iter(candidates.iter().map(|it| &*it.1)));
                let help = match gpus.len() {
                    1 => format!(
                        "pass `--kernel NAME`, or `--bundle N` from {} to {}; `wavesmith extract` unpacks them all",
                        first.0, last.0
                    ),
                    _ => format!("pass `--target` with one of {}", gpus.join(", ")),
                };
                let (file, count) = (self.subject(), candidates.len());
                let message = format!("{file} holds {count} code objects that could be meant");
                Err(Error::new(name::AMBIGUOUS_CODE_OBJECT, message).with_help(help))
            }
            _ => {
                let kernel = kernel.unwrap_or_default().escape_debug();
                let error = Error::new(
                    name::UNKNOWN_KERNEL,
                    format!("no kernel is named `{kernel}`"),
                );
                Err(self.locate(None, error.with_help("`wavesmith info` lists the kernels")))
            }
        }
    }
}
