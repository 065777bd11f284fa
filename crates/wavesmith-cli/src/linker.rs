//! Takes files through the library's linker, for every front end.

use std::path::{Path, PathBuf};

use wavesmith::pipeline::Linker;
use wavesmith_asm::Level;
use wavesmith_object::Object;
use wavesmith_object::link::{self, Input};

use crate::failure::{Failure, Outcome};
use crate::report::Reporter;
use crate::{files, parallel};

/// How many inputs a thread compares with the output at a time.
const PATHS_PER_CHECK: usize = 64;

/// An input: an object file, an archive, or a source file and what it assembled to.
pub struct LinkInput {
    pub path: PathBuf,
    pub assembled: Option<Object<'static>>,
    /// Of an archive, take every member.
    pub is_whole: bool,
}

impl LinkInput {
    pub fn file(path: PathBuf) -> LinkInput {
        LinkInput {
            path,
            assembled: None,
            is_whole: false,
        }
    }
}

/// Links `members` into the file `output`, or shows why it cannot.
pub fn run(linker: &Linker, members: &[LinkInput], output: &Path, reporter: &Reporter) -> Outcome {
    let stored = members.iter().filter(|member| member.assembled.is_none());
    let paths: Vec<&Path> = stored.map(|member| &*member.path).collect();
    let groups = Vec::from_iter(paths.chunks(PATHS_PER_CHECK));
    let check = |group: &&[&Path]| files::refuse_overwriting(group.iter().copied(), [output]);
    parallel::try_map(&groups, linker.threads, check).map_err(|mut all| all.swap_remove(0))?;
    let linked = read_and_write(linker, members, &paths, output);
    for failure in linked.as_ref().err().into_iter().flatten() {
        reporter.show(Level::Error, failure);
    }
    Ok(linked.is_ok())
}

/// `paths` are those of the members that are object files.
fn read_and_write(
    linker: &Linker,
    members: &[LinkInput],
    paths: &[&Path],
    output: &Path,
) -> Result<(), Vec<Failure>> {
    let read = |path: &&Path| files::read_one_of(path, paths.len());
    // The process ends after the link, which undoes all mappings faster than dropping each.
    let contents = &*parallel::try_map(paths, linker.threads, read)?.leak();
    let named = paths.iter().zip(contents);
    let named = Vec::from_iter(named.map(|(path, bytes)| (files::input_name(path), &**bytes)));
    let objects = linker.read(&named).map_err(failures)?;
    let names = Vec::from_iter(members.iter().map(|it| files::input_name(&it.path)));
    let (mut objects, mut inputs) = (objects.iter(), Vec::with_capacity(members.len()));
    for (member, name) in members.iter().zip(&names) {
        match &member.assembled {
            Some(object) => inputs.push(Input::new(name, object)),
            None => inputs.extend(
                objects
                    .next()
                    .into_iter()
                    .flatten()
                    .map(|it| it.input(member.is_whole)),
            ),
        }
    }
    write(linker, &inputs, output)
}

/// Links objects that are in memory into the file `output`.
pub fn write(linker: &Linker, inputs: &[Input], output: &Path) -> Result<(), Vec<Failure>> {
    let unwritable = |error| vec![Failure::unwritable(output, &error)];
    match files::AtomicFile::create(output).map_err(unwritable)? {
        Some(mut file) => {
            linker.link_into(inputs, &mut file).map_err(failures)?;
            file.commit().map_err(unwritable)
        }
        None => {
            let bytes = linker.link(inputs).map_err(failures)?;
            files::write(output, &bytes).map_err(|failure| vec![failure])
        }
    }
}

pub fn failures(errors: Vec<wavesmith_object::Error>) -> Vec<Failure> {
    errors.into_iter().map(Failure::from).collect()
}

pub fn build_id(kind: &str) -> Result<link::BuildId, &'static str> {
    link::BuildId::parse(kind).ok_or("`none`, `fast`, `md5`, `sha1`, `uuid` or `0x` and hex digits")
}
