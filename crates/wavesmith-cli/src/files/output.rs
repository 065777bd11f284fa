//! Writing outputs, so that a reader sees the old file or the new one and never a part.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::failure::Failure;

/// Writes a file, or standard output for `-`.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    write_with(path, |sink| sink.write_all(bytes))
}

/// As `write`, for contents that `produce` gives in parts.
pub fn write_with(
    path: &Path,
    produce: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    let written = match super::is_stream(path) {
        true => write_stream(io::stdout().lock(), produce),
        false => Draft::create(path).and_then(|draft| match draft {
            Some(mut draft) => produce(&mut draft.file).and_then(|()| draft.commit()),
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

/// The regular file, present or not, that `path` leads to; `None` for a device or a pipe.
fn replaceable(path: &Path) -> io::Result<Option<PathBuf>> {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::symlink_metadata(&path) {
            // These stand for a file that the caller holds open, which a rename would cut off.
            Ok(_) if path.starts_with("/proc") || path.starts_with("/dev/fd") => break,
            Ok(found) if found.is_symlink() => path.set_file_name(fs::read_link(&path)?),
            Ok(found) if !found.is_file() => break,
            _ => return Ok(Some(path)),
        }
    }
    Ok(None)
}

/// A file beside the output that takes its place on `commit`, and is otherwise removed.
pub struct Draft {
    pub file: File,
    path: PathBuf,
    /// Absent once the draft has taken its place.
    output: Option<PathBuf>,
}

impl Draft {
    /// `None` for an output that can only be written in place.
    pub fn create(output: &Path) -> io::Result<Option<Draft>> {
        static SERIAL: AtomicU32 = AtomicU32::new(0);
        let output = match super::is_stream(output) {
            true => None,
            false => replaceable(output)?,
        };
        while let Some(beside) = &output {
            let (process, serial) = (std::process::id(), SERIAL.fetch_add(1, Ordering::Relaxed));
            let path = beside.with_file_name(format!(".wavesmith-{process}-{serial}.tmp"));
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => return file.map(|file| Some(Draft { file, path, output })),
            }
        }
        Ok(None)
    }

    pub fn commit(mut self) -> io::Result<()> {
        if let Some(output) = &self.output {
            replace(&self.path, output)?;
        }
        self.output = None;
        Ok(())
    }
}

fn replace(draft: &Path, output: &Path) -> io::Result<()> {
    // ext4 starts writing to the disk when a rename replaces a file, which takes longer than
    // assembling a small kernel does. An exchange is as atomic, and leaves that for later.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, draft, CWD, output, RenameFlags::EXCHANGE).is_ok() {
            return fs::remove_file(draft);
        }
    }
    fs::rename(draft, output)
}

impl Drop for Draft {
    fn drop(&mut self) {
        if self.output.is_some() {
            let _ = fs::remove_file(&self.path);
        }
    }
}
