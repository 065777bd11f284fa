use std::fmt;

use crate::Diagnostic;

/// An ELF file, a bundle or a listing, and the warnings that came with it.
///
/// ```
/// let options = wavesmith::Options::new().target("gfx900".parse()?);
/// let output = wavesmith::assemble(".warning \"untuned\"", &options)?;
/// assert!(output.warnings()[0].message().contains("untuned"));
/// assert_eq!(output.bytes()[..4], *b"\x7fELF");
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Output {
    bytes: Vec<u8>,
    warnings: Vec<Diagnostic>,
}

impl Output {
    pub(crate) fn of(
        bytes: Result<Vec<u8>, Vec<wavesmith_object::Error>>,
        mut diagnostics: Vec<Diagnostic>,
    ) -> Result<Output, Error> {
        match bytes {
            Ok(bytes) => Ok(Output {
                bytes,
                warnings: diagnostics,
            }),
            Err(errors) => {
                diagnostics.extend(errors.into_iter().map(Diagnostic::of_object));
                Err(Error { diagnostics })
            }
        }
    }

    /// The file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The file, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// In the order they were found.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}

/// Why there is no [`Output`]. It displays as its diagnostics, one after another.
///
/// ```
/// let options = wavesmith::Options::new().target("gfx900".parse()?);
/// let error = wavesmith::assemble("first_fault\n second_fault", &options).unwrap_err();
/// assert_eq!(error.diagnostics().len(), 2);
/// assert!(error.to_string().starts_with("<source>:1:1: error: "));
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Error {
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(crate) fn unplaced(name: &'static str, message: String) -> Error {
        Error::of_object(wavesmith_object::Error::new(name, message))
    }

    pub(crate) fn of_source(diagnostics: Vec<wavesmith_asm::Diagnostic>) -> Error {
        let diagnostics = diagnostics.into_iter().map(Diagnostic::of_source).collect();
        Error { diagnostics }
    }

    pub(crate) fn of_object(error: wavesmith_object::Error) -> Error {
        Error {
            diagnostics: vec![Diagnostic::of_object(error)],
        }
    }

    /// At least one error, and any warnings, in the order they were found.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let texts = self.diagnostics.iter().map(Diagnostic::to_string);
        f.write_str(&Vec::from_iter(texts).join("\n"))
    }
}

impl std::error::Error for Error {}
