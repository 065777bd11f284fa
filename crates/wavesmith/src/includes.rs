use std::io;

/// Finds the files that `.include` and `.incbin` name.
///
/// ```
/// use std::io;
/// use wavesmith::{Included, Includes, Options, assemble_with};
///
/// struct Headers;
///
/// impl Includes for Headers {
///     fn read(&mut self, name: &str, _from: &str) -> io::Result<Included> {
///         match name {
///             "tile.inc" => Ok(Included::new(name, ".set TILE, 16")),
///             _ => Err(io::ErrorKind::NotFound.into()),
///         }
///     }
/// }
///
/// let options = Options::new().target("gfx942".parse()?);
/// assemble_with(".include \"tile.inc\"\n s_nop TILE - 1", &options, &mut Headers)?;
/// assert!(assemble_with(".include \"other.inc\"", &options, &mut Headers).is_err());
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub trait Includes {
    /// Gives the file `name`, which a directive in the file `from` asks for.
    ///
    /// # Errors
    ///
    /// The error's text becomes part of the diagnostic.
    fn read(&mut self, name: &str, from: &str) -> io::Result<Included>;
}

/// A file that [`Includes`] found.
///
/// ```
/// # use wavesmith::{Included, Includes, Options, assemble_with};
/// struct Faulty;
///
/// impl Includes for Faulty {
///     fn read(&mut self, name: &str, _from: &str) -> std::io::Result<Included> {
///         Ok(Included::new(format!("headers/{name}"), "s_endpgn"))
///     }
/// }
///
/// let options = Options::new().target("gfx942".parse()?);
/// let error = assemble_with(".include \"end.inc\"", &options, &mut Faulty).unwrap_err();
/// assert_eq!(error.diagnostics()[0].location().unwrap().file(), "headers/end.inc");
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Included {
    path: String,
    bytes: Vec<u8>,
}

impl Included {
    /// `path` is what diagnostics call the file, and the `from` of the files that it includes.
    pub fn new(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Included {
        let (path, bytes) = (path.into(), bytes.into());
        Included { path, bytes }
    }
}

pub(crate) struct Adapter<'a>(pub &'a mut dyn Includes);

impl wavesmith_asm::Includes for Adapter<'_> {
    fn read(&mut self, name: &str, from: &str) -> Result<wavesmith_asm::Included, String> {
        let Included { path, bytes } = self.0.read(name, from).map_err(|it| it.to_string())?;
        Ok(wavesmith_asm::Included { path, bytes })
    }
}
