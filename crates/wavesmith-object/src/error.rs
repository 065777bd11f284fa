//! What is wrong with a binary file, or with a link.

use wavesmith_text::name;

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The stable kebab-case name of this kind of error.
    pub name: &'static str,
    pub message: String,
    /// The way out.
    pub help: Option<String>,
    pub site: Option<Box<Site>>,
}

/// The relocation that an error of a link is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub section: Vec<u8>,
    pub relocation: crate::Relocation,
    /// The error's message without its place.
    pub message: String,
}

impl Error {
    pub fn new(name: &'static str, message: impl Into<String>) -> Error {
        Error {
            name,
            message: message.into(),
            help: None,
            site: None,
        }
    }

    /// A structure that starts at `offset` of its file is cut off or makes no sense.
    #[cold]
    pub(crate) fn damaged(
        structure: impl fmt::Display,
        offset: u64,
        fault: impl fmt::Display,
    ) -> Error {
        Error::new(
            name::DAMAGED_FILE,
            format!("{structure} at offset {offset:#x} {fault}"),
        )
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Error {
        self.help = Some(help.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// A name from a binary file, safe to show on a terminal.
pub(crate) fn shown(name: &[u8]) -> String {
    String::from_utf8_lossy(name).escape_debug().to_string()
}
