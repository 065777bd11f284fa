use wavesmith_asm::NoIncludes;
use wavesmith_object::link::{self, Input};

use crate::includes::Adapter;
use crate::{Diagnostic, Error, Includes, Options, Output};

/// Turns source that includes no other file into a loadable code object, or into a
/// [relocatable](Options::relocatable) one.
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

fn run(
    source: &[u8],
    options: &Options,
    includes: &mut dyn wavesmith_asm::Includes,
) -> Result<Output, Error> {
    let name = options.checked()?.file_name.as_str();
    let assembled = wavesmith_asm::assemble(name, source, &options.assembler, includes);
    let diagnostics = Vec::from_iter(assembled.diagnostics.into_iter().map(Diagnostic::of_source));
    let bytes = match &assembled.object {
        None => Err(Vec::new()),
        Some(object) if options.relocatable => Ok(object.write()),
        Some(object) => link::link(&[Input { name, object }], &options.link.0),
    };
    Output::of(bytes, diagnostics)
}
