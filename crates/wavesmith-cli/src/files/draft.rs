//! An output in the making, which takes its place whole or leaves no trace.

use std::fs::{self, File};
use std::io::{self, Cursor, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use super::signals::{self, Hold};

/// An output up to this size stays in memory until it is complete.
const SMALL: usize = 64 << 10;

pub struct Draft {
    place: Place,
    store: Store,
}

struct Place {
    path: PathBuf,
    is_taken: bool,
}

enum Store {
    Memory(Cursor<Vec<u8>>),
    /// A file that no directory lists, which goes with the process however that ends.
    Unnamed(File),
    Named(File, Temporary),
}

impl Draft {
    /// `None` for standard output, a device or a pipe, which can only be written in place.
    pub fn create(output: &Path) -> io::Result<Option<Draft>> {
        let store = Store::Memory(Cursor::default());
        Ok(Place::of(output)?.map(|place| Draft { place, store }))
    }

    pub fn commit(mut self) -> io::Result<()> {
        // Only a file with a name can replace another. A small one has it for the same instant
        // either way, and is cheaper with it from the start.
        self.leave_memory(self.place.is_taken)?;
        let place = &self.place;
        match self.store {
            Store::Memory(_) => unreachable!("it has just left memory"),
            Store::Named(file, name) => close(file).and_then(|()| name.move_to(place)),
            Store::Unnamed(file) => place.give_to(file),
        }
    }

    fn leave_memory(&mut self, named: bool) -> io::Result<()> {
        let Store::Memory(held) = &mut self.store else {
            return Ok(());
        };
        let (position, bytes) = (held.position(), std::mem::take(held).into_inner());
        self.store = match (!named).then(|| system::open_unnamed(&self.place.path)) {
            Some(Ok(file)) => Store::Unnamed(file),
            _ => {
                let (file, name) = Temporary::beside(&self.place, |it| File::create_new(it))?;
                Store::Named(file, name)
            }
        };
        self.write_all(&bytes)?;
        if position != bytes.len() as u64 {
            self.seek(SeekFrom::Start(position))?;
        }
        Ok(())
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.store {
            Store::Memory(held) if held.position() as usize + bytes.len() <= SMALL => {
                held.write(bytes)
            }
            Store::Memory(_) => self.leave_memory(false).and_then(|()| self.write(bytes)),
            _ if signals::is_pending() => Err(io::Error::other("a signal ends the run")),
            Store::Unnamed(file) | Store::Named(file, _) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Draft {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match &mut self.store {
            Store::Memory(held) => held.seek(to),
            Store::Unnamed(file) | Store::Named(file, _) => file.seek(to),
        }
    }
}

impl Place {
    /// The regular file, present or not, that `path` leads to.
    fn of(path: &Path) -> io::Result<Option<Place>> {
        const MAX_LINKS: usize = 40;
        if super::is_stream(path) {
            return Ok(None);
        }
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            match fs::symlink_metadata(&path) {
                // These stand for a file that the caller holds open, which a rename would cut off.
                Ok(_) if path.starts_with("/proc") || path.starts_with("/dev/fd") => break,
                Ok(found) if found.is_symlink() => path.set_file_name(fs::read_link(&path)?),
                Ok(found) if !found.is_file() => break,
                found => {
                    let is_taken = found.is_ok();
                    return Ok(Some(Place { path, is_taken }));
                }
            }
        }
        Ok(None)
    }

    fn give_to(&self, mut unnamed: File) -> io::Result<()> {
        if !self.is_taken && system::link(&unnamed, &self.path).is_ok() {
            return Ok(());
        }
        if let Ok(((), name)) = Temporary::beside(self, |it| system::link(&unnamed, it)) {
            return name.move_to(self);
        }
        // A sandbox may lack what linking takes.
        let (mut copy, name) = Temporary::beside(self, |it| File::create_new(it))?;
        unnamed.rewind()?;
        io::copy(&mut unnamed, &mut copy)?;
        close(copy).and_then(|()| name.move_to(self))
    }
}

/// A name that is removed when this is dropped, even if a signal comes first.
struct Temporary {
    path: Option<PathBuf>,
    _hold: Hold,
}

impl Temporary {
    fn beside<Made>(
        place: &Place,
        make: impl Fn(&Path) -> io::Result<Made>,
    ) -> io::Result<(Made, Temporary)> {
        static SERIAL: AtomicU32 = AtomicU32::new(0);
        let _hold = Hold::new();
        loop {
            let (process, serial) = (std::process::id(), SERIAL.fetch_add(1, Ordering::Relaxed));
            let name = format!(".wavesmith-{process}-{serial}.tmp");
            let path = place.path.with_file_name(name);
            match make(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                made => {
                    let (made, path) = (made?, Some(path));
                    return Ok((made, Temporary { path, _hold }));
                }
            }
        }
    }

    fn move_to(mut self, place: &Place) -> io::Result<()> {
        // ext4 starts writing to the disk when a rename replaces a file, which takes longer than
        // assembling a small kernel does. An exchange is as atomic, and leaves that for later.
        if let Some(path) = &self.path
            && !(place.is_taken && system::exchange(path, &place.path).is_ok())
        {
            fs::rename(path, &place.path)?;
            self.path = None;
        }
        Ok(())
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if let Some(path) = &self.path {
            let _ = fs::remove_file(path);
        }
    }
}

/// A network file system may tell of a full disk only now, and dropping a file would not listen.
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
