//! Makes text on one thread while another writes it.

use std::io::{self, Write};
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use crate::print::CHUNK;

/// How far the making may run ahead of the writing, in chunks.
const DEPTH: usize = 8;

struct Pipe(SyncSender<Vec<u8>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(2 * CHUNK)];
        self.0.send(bytes.into()).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn through(
    make: impl Fn(&mut dyn Write) -> io::Result<()> + Sync,
    sink: &mut dyn Write,
) -> io::Result<()> {
    let (sender, receiver) = mpsc::sync_channel(DEPTH);
    thread::scope(|scope| {
        // The maker fails only when the writer has, and the writer's error is the one to tell.
        match thread::Builder::new().spawn_scoped(scope, || make(&mut Pipe(sender))) {
            Ok(_) => receiver
                .into_iter()
                .try_for_each(|chunk| sink.write_all(&chunk)),
            Err(_) => make(sink),
        }
    })
}
