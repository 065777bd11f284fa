//! The jobs that read source and binaries alike: figures, differences and porting.

use wavesmith_asm::SourceMap;
use wavesmith_disasm::Summary;
use wavesmith_isa::Target;
use wavesmith_object::bundle::{self, Entry};
use wavesmith_object::{Error, Object};
use wavesmith_program::Program;
use wavesmith_stats::diff::{self, Difference, Side};
use wavesmith_stats::port::{Obstacle, Port};
use wavesmith_stats::{Stats, Stretch, Survey};
use wavesmith_text::name;

use super::binary::{Binary, Found};

#[derive(Clone, Copy)]
pub enum Code<'a> {
    /// What a source has just been assembled to.
    Assembled(&'a Object<'a>, &'a SourceMap),
    Binary(&'a Binary<'a>),
}

/// The indices of the routines that `kernel` means: by its symbol, or as `dis` reads a name.
fn select(program: &Program, kernel: Option<&str>) -> Result<Vec<usize>, Error> {
    let named = |name: &[u8]| {
        let indices = 0..program.routines.len();
        Vec::from_iter(indices.filter(|&it| program.routines[it].name == name))
    };
    match kernel.map(|name| (name, named(name.as_bytes()))) {
        None => Ok((0..program.routines.len()).collect()),
        Some((_, exact)) if !exact.is_empty() => Ok(exact),
        Some((name, _)) => Ok(named(wavesmith_disasm::kernel_named(program.object, name)?)),
    }
}

impl Code<'_> {
    /// Gives `visit` each code object with its kernels. For source, that is what `as -c` writes.
    pub fn info<E: From<Error>>(
        self,
        visit: impl FnMut(&Found, &Object, Vec<Summary>) -> Result<(), E>,
    ) -> Result<(), E> {
        match self {
            Code::Binary(binary) => binary.info(visit),
            Code::Assembled(object, _) => Binary::new(&object.write()).info(visit),
        }
    }

    /// Gives `visit` each routine, or only `kernel`, with the number of its bundle. With a
    /// `stretch`, it gets only those that have code there.
    pub fn stats<E: From<Error>>(
        self,
        kernel: Option<&str>,
        stretch: Option<&Stretch>,
        mut visit: impl FnMut(Option<usize>, &Stats) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut is_empty = true;
        self.each(kernel, |bundle, program, routines| {
            let mut survey = Survey::new(program, stretch);
            for &index in routines {
                let stats = survey.stats(&program.routines[index]);
                if stretch.is_none() || stats.free.is_some() {
                    is_empty = false;
                    visit(bundle, &stats)?;
                }
            }
            Ok::<(), E>(())
        })?;
        let message = match stretch {
            _ if !is_empty => return Ok(()),
            Some(stretch) => format!("no instruction that is known to run is at {stretch}"),
            None => "there is no kernel, function or other code".into(),
        };
        Err(Error::new(name::NO_CODE, message).into())
    }

    /// Gives `visit` the one kernel that is meant. Functions beside it do not count.
    pub fn stats_of_one<E: From<Error>>(
        self,
        kernel: Option<&str>,
        visit: impl FnOnce(&Stats) -> Result<(), E>,
    ) -> Result<(), E> {
        self.one(kernel, |program, routines| {
            let mut routines = Vec::from_iter(routines.iter().map(|&it| &program.routines[it]));
            if routines.iter().any(|it| it.is_kernel()) {
                routines.retain(|it| it.is_kernel());
            }
            let error = match routines[..] {
                [only] => return visit(&Survey::new(program, None).stats(only)),
                [] => Error::new(name::NO_CODE, "there is no kernel, function or other code"),
                _ => Error::new(
                    name::AMBIGUOUS_KERNEL,
                    format!("{} kernels could be meant", routines.len()),
                )
                .with_help("pass `--kernel NAME`; `wavesmith info` lists the kernels"),
            };
            Err(error.into())
        })
    }

    /// How `new` differs from this. Each hunk gets `context` instructions on either side.
    pub fn diff(
        self,
        new: Code,
        kernel: Option<&str>,
        context: usize,
    ) -> Result<Difference, Error> {
        self.one(kernel, |program, routines| {
            let old = Side { program, routines };
            new.one(kernel, |program, routines| {
                diff::compare([old, Side { program, routines }], context)
            })
        })
    }

    /// The GPU that the code is for, and what keeps it from moving to `to`. Of several GPUs, it
    /// takes the latest before `to`. Gives nothing if there is code for `to` itself.
    pub fn port(
        self,
        to: Target,
        kernel: Option<&str>,
    ) -> Result<Option<(Target, Vec<Obstacle>)>, Error> {
        let mut gpus = Vec::new();
        match self {
            Code::Assembled(object, _) => gpus.push(object.target),
            Code::Binary(binary) => Binary {
                target: None,
                ..*binary
            }
            .walk(|found| {
                let named = found.entry.and_then(|it| it.1.target());
                gpus.push(named.map_or_else(|| binary.object(&found).map(|it| it.target), Ok)?);
                Ok::<(), Error>(())
            })?,
        }
        let version = |it: &Target| it.processor().version;
        let earlier = gpus
            .iter()
            .filter(|it| version(it) <= version(&to))
            .max_by_key(|it| version(it));
        let from = earlier.or(gpus.iter().min_by_key(|it| version(it)));
        let Some(&from) = from.filter(|_| gpus.iter().all(|it| it.processor() != to.processor()))
        else {
            return Ok(None);
        };
        let mut port = Port::new(to);
        let add = |_, program: &Program, routines: &[usize]| {
            port.add(program, routines);
            Ok::<(), Error>(())
        };
        match self {
            Code::Binary(binary) => Code::Binary(&Binary {
                target: Some(from),
                ..*binary
            })
            .each(kernel, add)?,
            source => source.each(kernel, add)?,
        }
        Ok(Some((from, port.finish())))
    }

    /// Gives `visit` each code object that has `kernel`, with the number of its bundle.
    fn each<E: From<Error>>(
        self,
        kernel: Option<&str>,
        mut visit: impl FnMut(Option<usize>, &Program, &[usize]) -> Result<(), E>,
    ) -> Result<(), E> {
        let Code::Binary(binary) = self else {
            return self.one(kernel, |program, routines| visit(None, program, routines));
        };
        let (mut missing, mut has_kernel) = (None, false);
        binary.walk(|found| {
            let object = binary.object(&found)?;
            let program = Program::new(&object, None);
            match select(&program, kernel) {
                Err(error) if error.name == name::UNKNOWN_KERNEL => missing = Some(error),
                routines => {
                    let routines = routines.map_err(|it| binary.locate(found.entry, it))?;
                    has_kernel = true;
                    visit(found.entry.map(|it| it.0), &program, &routines)?;
                }
            }
            Ok::<(), E>(())
        })?;
        match missing.filter(|_| !has_kernel) {
            Some(error) => Err(binary.locate(None, error).into()),
            None => Ok(()),
        }
    }

    /// Gives `look` the one code object that is meant.
    fn one<T, E: From<Error>>(
        self,
        kernel: Option<&str>,
        look: impl FnOnce(&Program, &[usize]) -> Result<T, E>,
    ) -> Result<T, E> {
        let binary = match self {
            Code::Binary(binary) => binary,
            Code::Assembled(object, map) => {
                let program = Program::new(object, Some(map));
                return look(&program, &select(&program, kernel)?);
            }
        };
        let chosen = bundle::is_container(binary.bytes)
            .then(|| binary.choose(kernel))
            .transpose()?;
        let found = match &chosen {
            Some(it) => Found {
                entry: Some((
                    it.bundle,
                    Entry {
                        id: &it.id,
                        data: &it.bytes,
                    },
                )),
                bytes: &it.bytes,
            },
            None => {
                // This only refuses a code object for another GPU.
                binary.walk(|_| Ok::<(), Error>(()))?;
                Found {
                    entry: None,
                    bytes: binary.bytes,
                }
            }
        };
        let object = binary.object(&found)?;
        let program = Program::new(&object, None);
        look(
            &program,
            &select(&program, kernel).map_err(|it| binary.locate(None, it))?,
        )
    }
}
