//! An output file that appears complete, in one step, or not at all.
//!
//! The `tempfile` crate is not enough for what `docs/limits.md` promises:
//!
//! - It cannot give a name to an unnamed (`O_TMPFILE`) file, so a kill would leave its file behind.
//! - It makes every path absolute, and so fails in a working directory whose parent the user
//!   cannot enter, as is common in containers.
//! - It replaces a file with `rename`, which is slow on ext4: see [`TempPath::move_to`].

use std::fs::{self, File};
use std::io::{self, Cursor, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use super::signals::{self, SignalGuard};

/// An output up to this size stays in memory until it is complete.
const MAX_IN_MEMORY: usize = 64 << 10;

pub struct AtomicFile {
    destination: Destination,
    storage: Storage,
}

struct Destination {
    path: PathBuf,
    exists: bool,
    /// The old file, if the new one is to have its permissions and its owner.
    model: Option<Box<fs::Metadata>>,
}

enum Storage {
    Memory(Cursor<Vec<u8>>),
    /// A file that is in no directory, so that it vanishes however the process ends.
    Unnamed(File),
    Named(File, TempPath),
}

impl AtomicFile {
    /// `None` for standard output, a device or a pipe, which can only be written in place.
    pub fn create(output: &Path) -> io::Result<Option<AtomicFile>> {
        let storage = Storage::Memory(Cursor::default());
        Ok(Destination::of(output)?.map(|destination| AtomicFile {
            destination,
            storage,
        }))
    }

    /// Treats the old file as an editor would: it must be writable, and its permissions stay.
    pub fn keep_permissions(&mut self) -> io::Result<()> {
        let destination = &mut self.destination;
        if destination.exists {
            let old = fs::metadata(&destination.path)?;
            // The system would let root write it all the same.
            if old.permissions().readonly() {
                return Err(io::Error::new(
                    io::ErrorKind::PermissionDenied,
                    "it is read-only",
                ));
            }
            File::options().write(true).open(&destination.path)?;
            destination.model = Some(old.into());
        }
        Ok(())
    }

    pub fn commit(mut self) -> io::Result<()> {
        // Only a file with a name can replace another. A small output is written in one call, so
        // creating it unnamed first would cost more and make it no safer.
        self.spill(self.destination.exists)?;
        let destination = &self.destination;
        match self.storage {
            Storage::Memory(_) => unreachable!("it has just left memory"),
            Storage::Named(file, name) => close(file).and_then(|()| name.move_to(destination)),
            Storage::Unnamed(file) => destination.link_from(file),
        }
    }

    /// Moves the output from memory to a file, if it is not in one yet.
    fn spill(&mut self, named: bool) -> io::Result<()> {
        let Storage::Memory(buffer) = &mut self.storage else {
            return Ok(());
        };
        let (position, bytes) = (buffer.position(), std::mem::take(buffer).into_inner());
        self.storage = match (!named).then(|| system::open_unnamed(&self.destination.path)) {
            Some(Ok(file)) => Storage::Unnamed(self.destination.adopt(file)?),
            _ => {
                let (file, name) = self.destination.create_named()?;
                Storage::Named(file, name)
            }
        };
        self.write_all(&bytes)?;
        if position != bytes.len() as u64 {
            self.seek(SeekFrom::Start(position))?;
        }
        Ok(())
    }
}

/// Whether writing both paths would leave only one of the two outputs. Neither need exist yet.
pub fn is_same_output(one: &Path, other: &Path) -> bool {
    let paths = [one, other].map(|it| Some(Destination::of(it).ok()??.path));
    let [Some(one), Some(other)] = paths else {
        return super::is_stream(one) && super::is_stream(other);
    };
    let folder = |path: &Path| path.with_file_name(".").canonicalize().ok();
    one == other
        || one.file_name() == other.file_name()
            && folder(&one).is_some_and(|it| Some(it) == folder(&other))
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.storage {
            Storage::Memory(buffer)
                if buffer.position() as usize + bytes.len() <= MAX_IN_MEMORY =>
            {
                buffer.write(bytes)
            }
            Storage::Memory(_) => self.spill(false).and_then(|()| self.write(bytes)),
            _ if signals::is_pending() => Err(io::Error::other("a signal ends the run")),
            Storage::Unnamed(file) | Storage::Named(file, _) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match &mut self.storage {
            Storage::Memory(buffer) => buffer.seek(to),
            Storage::Unnamed(file) | Storage::Named(file, _) => file.seek(to),
        }
    }
}

impl Destination {
    /// The regular file, present or not, that `path` leads to.
    fn of(path: &Path) -> io::Result<Option<Destination>> {
        const MAX_LINKS: usize = 40;
        if super::is_stream(path) {
            return Ok(None);
        }
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            match fs::symlink_metadata(&path) {
                // Such a path means a file that the caller has open. It would not see a new one.
                Ok(_) if path.starts_with("/proc") || path.starts_with("/dev/fd") => break,
                Ok(found) if found.is_symlink() => path.set_file_name(fs::read_link(&path)?),
                Ok(found) if !found.is_file() => break,
                found => {
                    let exists = found.is_ok();
                    return Ok(Some(Destination {
                        path,
                        exists,
                        model: None,
                    }));
                }
            }
        }
        Ok(None)
    }

    fn create_named(&self) -> io::Result<(File, TempPath)> {
        let mut options = File::options();
        options.write(true).create_new(true);
        // Nobody else may open it before it has the old file's permissions.
        #[cfg(unix)]
        if self.model.is_some() {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        let (file, name) = TempPath::beside(self, |it| options.open(it))?;
        Ok((self.adopt(file)?, name))
    }

    /// Gives a new file the permissions and the owner of the old one, if those are to stay.
    fn adopt(&self, file: File) -> io::Result<File> {
        if let Some(old) = &self.model {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away, but a member of the group may keep the group.
                let _ = fchown(&file, Some(old.uid()), Some(old.gid()))
                    .or_else(|_| fchown(&file, None, Some(old.gid())));
            }
            file.set_permissions(old.permissions())?;
        }
        Ok(file)
    }

    /// Puts an unnamed file at this path.
    fn link_from(&self, mut unnamed: File) -> io::Result<()> {
        if !self.exists && system::link(&unnamed, &self.path).is_ok() {
            return Ok(());
        }
        if let Ok(((), name)) = TempPath::beside(self, |it| system::link(&unnamed, it)) {
            return name.move_to(self);
        }
        // Linking can need `/proc`, which a sandbox may lack.
        let (mut copy, name) = self.create_named()?;
        unnamed.rewind()?;
        io::copy(&mut unnamed, &mut copy)?;
        close(copy).and_then(|()| name.move_to(self))
    }
}

/// The path of a temporary file, which is removed when this is dropped. Signals wait till then.
struct TempPath {
    path: Option<PathBuf>,
    _guard: SignalGuard,
}

impl TempPath {
    fn beside<Made>(
        destination: &Destination,
        make: impl Fn(&Path) -> io::Result<Made>,
    ) -> io::Result<(Made, TempPath)> {
        static SERIAL: AtomicU32 = AtomicU32::new(0);
        let _guard = SignalGuard::new();
        loop {
            let (process, serial) = (std::process::id(), SERIAL.fetch_add(1, Ordering::Relaxed));
            let name = format!(".wavesmith-{process}-{serial}.tmp");
            let path = destination.path.with_file_name(name);
            match make(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                made => {
                    let (made, path) = (made?, Some(path));
                    return Ok((made, TempPath { path, _guard }));
                }
            }
        }
    }

    fn move_to(mut self, destination: &Destination) -> io::Result<()> {
        // ext4 starts writing to the disk when a rename replaces a file, which takes longer than
        // assembling a small kernel does. An exchange is as atomic, and leaves that for later.
        if let Some(path) = &self.path
            && !(destination.exists && system::exchange(path, &destination.path).is_ok())
        {
            fs::rename(path, &destination.path)?;
            self.path = None;
        }
        Ok(())
    }
}

impl Drop for TempPath {
    fn drop(&mut self) {
        if let Some(path) = &self.path {
            let _ = fs::remove_file(path);
        }
    }
}

/// A network file system may report a full disk only on closing, and `drop` ignores that error.
#[cfg(unix)]
fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor is ours, and nothing else closes it.
    match unsafe { libc::close(std::os::fd::IntoRawFd::into_raw_fd(file)) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(not(unix))]
fn close(_: File) -> io::Result<()> {
    Ok(())
}

#[cfg(target_os = "linux")]
mod system {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, RenameFlags, linkat, open, renameat_with};

    use super::{File, Path, io};

    pub fn open_unnamed(beside: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        Ok(open(beside.with_file_name("."), flags, Mode::from(0o666))?.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        // This way is quicker, but before Linux 6.10 it needs privileges.
        match linkat(file, "", CWD, name, AtFlags::EMPTY_PATH) {
            Err(rustix::io::Errno::NOENT) => {}
            linked => return Ok(linked?),
        }
        let own = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(linkat(CWD, own, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    pub fn exchange(one: &Path, other: &Path) -> io::Result<()> {
        Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{File, Path, io};

    pub fn open_unnamed(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn exchange(_: &Path, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
