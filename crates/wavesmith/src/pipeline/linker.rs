//! Reading relocatable objects, and linking them.

use std::fmt::Display;
use std::io::{Seek, Write};
use std::num::NonZeroUsize;

use wavesmith_object::link::{self, Input, Options};
use wavesmith_object::{DEFAULT_MAX_DECOMPRESSED, Error, Format, Object, archive};

use super::{in_file, parallel};

#[derive(Clone, Debug)]
pub struct Linker {
    pub options: Options,
    /// One for each core if absent.
    pub threads: Option<NonZeroUsize>,
    pub max_decompressed: u64,
}

/// An object that has been read for a link.
pub struct Loaded<'a> {
    name: String,
    object: Object<'a>,
    is_member: bool,
}

impl Loaded<'_> {
    /// With `whole_archive`, a member of an archive is linked whether or not it is needed.
    pub fn input(&self, whole_archive: bool) -> Input<'_> {
        Input {
            is_lazy: self.is_member && !whole_archive,
            ..Input::new(&self.name, &self.object)
        }
    }
}

impl Default for Linker {
    fn default() -> Linker {
        Linker {
            options: Options::default(),
            threads: None,
            max_decompressed: DEFAULT_MAX_DECOMPRESSED,
        }
    }
}

impl Linker {
    /// Each file comes with its name, and gives its object or the members of its archive. There is
    /// an error for every file that is neither.
    pub fn read<'a>(
        &self,
        files: &[(impl Display + Sync, &'a [u8])],
    ) -> Result<Vec<Vec<Loaded<'a>>>, Vec<Error>> {
        let load = |name: String, bytes, is_member| {
            let object = Object::read_with_limit(bytes, self.max_decompressed);
            let object = object.map_err(|it| in_file(&name, it))?;
            Ok(Loaded {
                name,
                object,
                is_member,
            })
        };
        let read = |(name, bytes): &(_, &'a [u8])| {
            if Format::of(bytes) != Some(Format::Archive) {
                return Ok(vec![load(format!("{name}"), bytes, false)?]);
            }
            let members = archive::members(bytes).map_err(|it| in_file(name, it))?;
            (members
                .iter()
                .map(|it| load(format!("{name}({})", it.name), it.data, true)))
            .collect()
        };
        parallel::try_map(files, self.threads, read)
    }

    pub fn link(&self, inputs: &[Input]) -> Result<Vec<u8>, Vec<Error>> {
        link::link(inputs, &self.options)
    }

    /// Writes the code object as it is made, so that it is never all in memory.
    pub fn link_into(
        &self,
        inputs: &[Input],
        file: &mut (impl Write + Seek),
    ) -> Result<(), Vec<Error>> {
        link::link_into(inputs, &self.options, file)
    }
}
