//! Writing outputs, so that a reader sees the old file or the new one and never a part.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use super::AtomicFile;
use crate::failure::Failure;

/// Writes a file, or standard output for `-`. As with LLVM's objects, a file that it replaces
/// leaves nothing behind, not even its permissions.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    write_with(path, |_| Ok(()), |sink| sink.write_all(bytes))
}

/// Like [`write`], for source that `produce` gives in parts. A person may have edited the old file,
/// so its permissions stay, and a read-only one is refused.
pub fn write_source(
    path: &Path,
    produce: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    write_with(path, AtomicFile::keep_permissions, produce)
}

fn write_with(
    path: &Path,
    prepare: fn(&mut AtomicFile) -> io::Result<()>,
    produce: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    let written = match super::is_stream(path) {
        true => write_stream(io::stdout().lock(), produce),
        false => AtomicFile::create(path).and_then(|file| match file {
            Some(mut file) => {
                prepare(&mut file)?;
                produce(&mut file)?;
                file.commit()
            }
            None => write_stream(File::create(path)?, produce),
        }),
    };
    written.map_err(|error| Failure::unwritable(path, &error))
}

pub fn print(text: &str) -> Result<(), Failure> {
    write(Path::new("-"), text.as_bytes())
}

fn write_stream(
    mut stream: impl Write,
    produce: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    match produce(&mut stream).and_then(|()| stream.flush()) {
        // The reader has seen all that it wants, as `head` does.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
