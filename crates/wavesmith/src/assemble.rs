use std::sync::{Mutex, PoisonError};

use wavesmith_asm::NoIncludes;
use wavesmith_object::link::Input;
use wavesmith_text::name;

use crate::includes::Adapter;
use crate::pipeline::{self, Assembler, Source};
use crate::{Diagnostic, Error, Included, Includes, Options, Output};

/// Turns source that includes no other file into a loadable code object, or into a
/// [relocatable](Options::relocatable) one. What `.print` writes becomes a warning named `print`.
///
/// # Errors
///
/// The error holds a diagnostic for every faulty line.
///
/// ```
/// use wavesmith::{Options, assemble};
///
/// let source = r#"
///     .amdgcn_target "amdgcn-amd-amdhsa--gfx1030"
///     s_endpgm
/// "#;
/// assert!(assemble(source, &Options::new()).is_ok());
/// assert!(assemble("s_endpgm", &Options::new()).is_err(), "no GPU is named");
/// ```
pub fn assemble(source: impl AsRef<[u8]>, options: &Options) -> Result<Output, Error> {
    run(source.as_ref(), options, &mut NoIncludes)
}

/// Like [`assemble`], with `includes` to find the files of `.include` and `.incbin`.
///
/// # Errors
///
/// As for [`assemble`]. A file that `includes` cannot give is a fault of the line that names it.
///
/// ```
/// use wavesmith::{Included, Includes, Options, assemble_with};
///
/// struct Folder(&'static str);
///
/// impl Includes for Folder {
///     fn read(&mut self, name: &str, _from: &str) -> std::io::Result<Included> {
///         let path = format!("{}/{name}", self.0);
///         Ok(Included::new(&path, std::fs::read(&path)?))
///     }
/// }
///
/// let mut kernels = Folder("kernels");
/// let options = Options::new().target("gfx942".parse()?);
/// let error = assemble_with(".include \"absent.inc\"", &options, &mut kernels).unwrap_err();
/// assert!(error.to_string().contains("absent.inc"));
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub fn assemble_with(
    source: impl AsRef<[u8]>,
    options: &Options,
    includes: &mut dyn Includes,
) -> Result<Output, Error> {
    run(source.as_ref(), options, &mut Adapter(includes))
}

/// Assembles each source by itself, on [several threads](Options::threads). Each comes with the
/// name that diagnostics call it. The results are those of [`assemble`], in the same order, and a
/// faulty source does not stop the others.
///
/// ```
/// let options = wavesmith::Options::new().target("gfx942".parse()?);
/// let results = wavesmith::assemble_many([("a.s", "s_endpgm"), ("b.s", "s_endpgn")], &options);
/// assert!(results[0].is_ok());
/// assert!(results[1].as_ref().unwrap_err().to_string().starts_with("b.s:1:1: error"));
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub fn assemble_many(
    sources: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
    options: &Options,
) -> Vec<Result<Output, Error>> {
    run_many(sources, options, None)
}

/// Like [`assemble_many`], with `includes` to find the files of `.include` and `.incbin`. The
/// threads take turns to call it.
pub fn assemble_many_with(
    sources: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
    options: &Options,
    includes: &mut (dyn Includes + Send),
) -> Vec<Result<Output, Error>> {
    run_many(sources, options, Some(Shared(&Mutex::new(includes))))
}

#[derive(Clone, Copy)]
struct Shared<'a, 'i, 'o>(&'a Mutex<&'i mut (dyn Includes + Send + 'o)>);

impl Includes for Shared<'_, '_, '_> {
    fn read(&mut self, name: &str, from: &str) -> std::io::Result<Included> {
        let mut includes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        includes.read(name, from)
    }
}

fn run_many(
    sources: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
    options: &Options,
    includes: Option<Shared>,
) -> Vec<Result<Output, Error>> {
    let owned = Vec::from_iter(sources);
    let sources = Vec::from_iter(owned.iter().map(|it| (it.0.as_ref(), it.1.as_ref())));
    let work = |assembler: &mut Assembler, &(name, text): &_| match includes {
        Some(mut includes) => run_on(assembler, name, text, options, &mut Adapter(&mut includes)),
        None => run_on(assembler, name, text, options, &mut NoIncludes),
    };
    let mut results = Vec::with_capacity(sources.len());
    let deliver = |result| results.push(result);
    pipeline::batch(&sources, &options.assembler, options.threads, work, deliver);
    results
}

fn run(
    text: &[u8],
    options: &Options,
    includes: &mut dyn wavesmith_asm::Includes,
) -> Result<Output, Error> {
    let assembler = &mut Assembler::new(&options.assembler);
    run_on(assembler, &options.file_name, text, options, includes)
}

fn run_on(
    assembler: &mut Assembler,
    name: &str,
    text: &[u8],
    options: &Options,
    includes: &mut dyn wavesmith_asm::Includes,
) -> Result<Output, Error> {
    let linker = &options.checked()?.link.0;
    let source = &mut Source {
        name,
        text,
        includes,
    };
    let mut assembled = assembler.assemble(source);
    if !options.relocatable {
        assembler.try_link(source, &mut assembled, linker);
    }
    let mut diagnostics =
        Vec::from_iter(assembled.diagnostics.into_iter().map(Diagnostic::of_source));
    // A library has no standard output of its own.
    if !assembled.printed.is_empty() && !options.assembler.allow.iter().any(|it| it == name::PRINT)
    {
        let text = String::from_utf8_lossy(assembled.printed.trim_ascii_end());
        diagnostics.push(Diagnostic::warning(wavesmith_object::Error::new(
            name::PRINT,
            text,
        )));
    }
    let bytes = match &assembled.object {
        None => Err(Vec::new()),
        Some(object) if options.relocatable => Ok(object.write()),
        Some(object) => linker.link(&[Input::new(name, object)]),
    };
    Output::of(bytes, diagnostics)
}
