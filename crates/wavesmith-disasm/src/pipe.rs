//! Writes text in large blocks, on one thread while another makes it.

use std::io::{self, Write};
use std::sync::mpsc;
use std::{mem, thread};

/// Linux fills a file much faster by large writes that are aligned, as it takes large pages for them.
const BLOCK: usize = 256 << 10;
/// How far the making may run ahead of the writing, in blocks.
const DEPTH: usize = 2;

/// Gives `deliver` each block once it is full. That may put another buffer in its place.
struct Blocks<'a> {
    block: Vec<u8>,
    deliver: &'a mut dyn FnMut(&mut Vec<u8>) -> io::Result<()>,
}

impl Write for Blocks<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.block.len() == BLOCK {
            self.flush()?;
        }
        let room = BLOCK - self.block.len();
        self.block.reserve_exact(room);
        self.block.write(&bytes[..bytes.len().min(room)])
    }

    fn flush(&mut self) -> io::Result<()> {
        (self.deliver)(&mut self.block)?;
        self.block.clear();
        Ok(())
    }
}

pub fn through(
    make: impl Fn(&mut dyn Write) -> io::Result<()> + Sync,
    sink: &mut dyn Write,
    is_parallel: bool,
) -> io::Result<()> {
    let in_blocks = &|deliver: &mut dyn FnMut(&mut Vec<u8>) -> io::Result<()>| {
        let block = Vec::new();
        let mut blocks = Blocks { block, deliver };
        make(&mut blocks).and_then(|()| blocks.flush())
    };
    let ((send_full, full), (send_spent, spent)) = (mpsc::sync_channel(DEPTH), mpsc::channel());
    let maker = move || {
        in_blocks(&mut |block| {
            let block = mem::replace(block, spent.try_recv().unwrap_or_default());
            send_full.send(block).map_err(io::Error::other)
        })
    };
    thread::scope(|scope| {
        if !is_parallel || thread::Builder::new().spawn_scoped(scope, maker).is_err() {
            return in_blocks(&mut |block| sink.write_all(block));
        }
        // The maker fails only when the writer has, and the writer's error is the one to tell.
        for block in full {
            sink.write_all(&block)?;
            _ = send_spent.send(block);
        }
        Ok(())
    })
}
