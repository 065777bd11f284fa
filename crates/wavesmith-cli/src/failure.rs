//! A fault that has no line of source to point at.

use wavesmith_text::name;

use std::io;
use std::path::Path;

#[derive(Debug)]
pub struct Failure {
    /// The stable, kebab-case name of this kind of fault.
    pub name: &'static str,
    pub message: String,
    pub help: Option<String>,
    /// The command line is at fault, not an input.
    pub wrong_usage: bool,
}

/// How a command ended. `Ok(false)` means that it failed, and has already said why.
pub type Outcome = Result<bool, Failure>;

impl Failure {
    pub fn new(name: &'static str, message: impl Into<String>) -> Failure {
        Failure {
            name,
            message: message.into(),
            help: None,
            wrong_usage: false,
        }
    }

    pub fn usage(message: impl Into<String>) -> Failure {
        Failure {
            wrong_usage: true,
            ..Failure::new(name::USAGE, message)
        }
    }

    pub fn unreadable(path: &Path, error: &io::Error) -> Failure {
        let message = format!("cannot read `{}`: {error}", path.display());
        Failure::new(name::UNREADABLE_FILE, message)
    }

    pub fn unwritable(path: &Path, error: &io::Error) -> Failure {
        let message = format!("cannot write `{}`: {error}", path.display());
        Failure::new(name::UNWRITABLE_FILE, message)
    }

    /// A fault in the contents of a binary file.
    pub fn in_file(path: &Path, error: wavesmith_object::Error) -> Failure {
        let message = format!("`{}`: {}", crate::files::input_name(path), error.message);
        Failure {
            message,
            ..error.into()
        }
    }

    pub fn named(self, name: &'static str) -> Failure {
        Failure { name, ..self }
    }

    pub fn with_help(self, help: impl Into<String>) -> Failure {
        let help = Some(help.into());
        Failure { help, ..self }
    }
}

impl From<wavesmith_object::Error> for Failure {
    fn from(error: wavesmith_object::Error) -> Failure {
        Failure {
            help: error.help,
            ..Failure::new(error.name, error.message)
        }
    }
}

impl From<wavesmith_isa::TargetError> for Failure {
    fn from(error: wavesmith_isa::TargetError) -> Failure {
        Failure::usage(error.to_string()).named(name::UNKNOWN_TARGET)
    }
}
