//! Objects through the linker, as every front end runs it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use wavesmith_asm::Level;
use wavesmith_object::link::{self, Input, Options};
use wavesmith_object::{DEFAULT_MAX_DECOMPRESSED, Object};

use crate::failure::{Failure, Outcome};
use crate::report::Reporter;
use crate::{files, parallel};

/// How many inputs a thread compares with the output at a time.
const PATHS_PER_CHECK: usize = 64;

pub struct Linker {
    pub options: Options,
    pub threads: Option<NonZeroUsize>,
    pub max_decompressed: u64,
}

/// An input: an object file, or a source file and what it assembled to.
pub struct Member {
    pub path: PathBuf,
    pub assembled: Option<Object<'static>>,
}

impl Member {
    pub fn file(path: PathBuf) -> Member {
        Member {
            path,
            assembled: None,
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
    pub fn run(&self, members: &[Member], output: &Path, reporter: &Reporter) -> Outcome {
        let stored = members.iter().filter(|member| member.assembled.is_none());
        let paths: Vec<&Path> = stored.map(|member| &*member.path).collect();
        let groups = Vec::from_iter(paths.chunks(PATHS_PER_CHECK));
        let check = |group: &&[&Path]| files::refuse_overwriting(group.iter().copied(), [output]);
        let checked = parallel::map(&groups, self.threads, check);
        checked.into_iter().collect::<Result<(), _>>()?;
        let contents = parallel::map(&paths, self.threads, |path| {
            files::read_one_of(path, paths.len())
        });
        let Some(contents) = all_good(contents, reporter) else {
            return Ok(false);
        };
        // The process ends after the link, which undoes all mappings faster than dropping each.
        let contents = &*contents.leak();
        let named: Vec<_> = paths.iter().zip(contents).collect();
        let objects = parallel::map(&named, self.threads, |&(path, bytes)| {
            Object::read_with_limit(bytes, self.max_decompressed).map_err(|mut error| {
                error.message = format!("`{}`: {}", path.display(), error.message);
                error.into()
            })
        });
        let Some(objects) = all_good(objects, reporter) else {
            return Ok(false);
        };
        let names: Vec<_> = members
            .iter()
            .map(|it| files::input_name(&it.path))
            .collect();
        let mut objects = objects.iter();
        let inputs = members.iter().zip(&names).filter_map(|(member, name)| {
            let object = member.assembled.as_ref().or_else(|| objects.next())?;
            Some(Input { name, object })
        });
        self.write(&Vec::from_iter(inputs), output, reporter)
    }

    fn write(&self, inputs: &[Input], output: &Path, reporter: &Reporter) -> Outcome {
        match self.try_write(inputs, output) {
            Ok(()) => Ok(true),
            Err(failures) => {
                failures
                    .iter()
                    .for_each(|it| reporter.show(Level::Error, it));
                Ok(false)
            }
        }
    }

    pub fn try_write(&self, inputs: &[Input], output: &Path) -> Result<(), Vec<Failure>> {
        let unwritable = |error| vec![Failure::unwritable(output, &error)];
        let unlinkable = |errors: Vec<_>| Vec::from_iter(errors.into_iter().map(Failure::from));
        match files::Draft::create(output).map_err(unwritable)? {
            Some(mut draft) => {
                link::link_into(inputs, &self.options, &mut draft).map_err(unlinkable)?;
                draft.commit().map_err(unwritable)
            }
            None => {
                let bytes = link::link(inputs, &self.options).map_err(unlinkable)?;
                files::write(output, &bytes).map_err(|failure| vec![failure])
            }
        }
    }
}

/// Shows every failure, and gives the values if there is none.
fn all_good<T>(results: Vec<Result<T, Failure>>, reporter: &Reporter) -> Option<Vec<T>> {
    let failures = results.iter().filter_map(|result| result.as_ref().err());
    failures.for_each(|failure| reporter.show(Level::Error, failure));
    results.into_iter().map(Result::ok).collect()
}

pub fn build_id(kind: &str) -> Result<link::BuildId, &'static str> {
    link::BuildId::parse(kind).ok_or("`none`, `fast`, `md5`, `sha1`, `uuid` or `0x` and hex digits")
}
