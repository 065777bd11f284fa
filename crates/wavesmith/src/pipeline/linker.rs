//! Reading relocatable objects, and linking them.

use std::fmt::Display;
use std::io::{Seek, Write};
use std::num::NonZeroUsize;

use wavesmith_object::link::{self, Input, Options};
use wavesmith_object::{DEFAULT_MAX_DECOMPRESSED, Error, Object};

use super::{in_file, parallel};

#[derive(Clone, Debug)]
pub struct Linker {
    pub options: Options,
    /// One for each core if absent.
    pub threads: Option<NonZeroUsize>,
    pub max_decompressed: u64,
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
    /// Each file comes with its name. There is an error for every one that is no object.
    pub fn read<'a>(
        &self,
        files: &[(impl Display + Sync, &'a [u8])],
    ) -> Result<Vec<Object<'a>>, Vec<Error>> {
        let read = |(name, bytes): &(_, &'a [u8])| {
            Object::read_with_limit(bytes, self.max_decompressed).map_err(|it| in_file(name, it))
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
