//! Everything that touches the file system.

mod atomic;
pub mod dependencies;
mod identity;
mod includes;
mod input;
mod output;
pub mod response;
mod signals;
pub mod truncation;

use std::path::{Path, PathBuf};

pub use atomic::{AtomicFile, is_same_output};
pub use identity::refuse_overwriting;
pub use includes::SearchPath;
pub use input::{Contents, read, read_alone, read_in_batch, read_lazily, read_one_of};
pub use output::{print, write, write_source};

/// Whether `path` stands for standard input or output.
pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What diagnostics call an input.
pub fn input_name(path: &Path) -> std::borrow::Cow<'_, str> {
    match is_stream(path) {
        true => "<stdin>".into(),
        false => path.to_string_lossy(),
    }
}

pub fn path_from(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

/// The input's own name, without its directory, and with another extension.
pub fn output_name(input: &Path, extension: &str) -> PathBuf {
    Path::new(input.file_name().unwrap_or_default()).with_extension(extension)
}
