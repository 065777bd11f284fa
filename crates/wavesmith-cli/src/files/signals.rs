//! Putting off a fatal signal, such as Ctrl-C, until no temporary file is left to remove.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicUsize};

static HOLDS: AtomicUsize = AtomicUsize::new(0);
/// The signal that has come, or zero.
static PENDING: AtomicI32 = AtomicI32::new(0);

/// While one of these lives, a signal waits. After a signal, neither `new` nor `drop` returns, so
/// a thread must have only one at a time.
pub struct Hold(());

impl Hold {
    pub fn new() -> Hold {
        #[cfg(unix)]
        unix::catch();
        HOLDS.fetch_add(1, SeqCst);
        if is_pending() {
            release();
        }
        Hold(())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        release();
    }
}

pub fn is_pending() -> bool {
    PENDING.load(SeqCst) != 0
}

fn release() {
    HOLDS.fetch_sub(1, SeqCst);
    while is_pending() {
        #[cfg(unix)]
        unix::end_unless_held(PENDING.load(SeqCst));
        // The thread with the last hold ends the process.
        std::thread::park();
    }
}

#[cfg(unix)]
mod unix {
    use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ, c_int};

    use super::{HOLDS, PENDING, SeqCst};

    pub fn catch() {
        static CAUGHT: std::sync::Once = std::sync::Once::new();
        CAUGHT.call_once(|| {
            for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ] {
                // SAFETY: the handler uses only atomics, `signal` and `raise`, as a handler may.
                unsafe {
                    // What the caller has us ignore, as `nohup` does, stays ignored.
                    if libc::signal(signal, handle as *const () as usize) == SIG_IGN {
                        libc::signal(signal, SIG_IGN);
                    }
                }
            }
        });
    }

    extern "C" fn handle(signal: c_int) {
        PENDING.store(signal, SeqCst);
        end_unless_held(signal);
    }

    pub fn end_unless_held(signal: c_int) {
        if HOLDS.load(SeqCst) == 0 {
            // SAFETY: these touch no memory of ours.
            unsafe {
                libc::signal(signal, SIG_DFL);
                libc::raise(signal);
            }
        }
    }
}
