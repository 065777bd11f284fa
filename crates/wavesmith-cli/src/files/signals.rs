//! Putting off a fatal signal, such as Ctrl-C, until no temporary file is left to remove.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicUsize};

static GUARDS: AtomicUsize = AtomicUsize::new(0);
/// The signal that has come, or zero.
static PENDING: AtomicI32 = AtomicI32::new(0);

/// Delays fatal signals while it lives. Once a signal has come, neither `new` nor `drop` returns,
/// so a thread that had two guards would never release the first.
pub struct SignalGuard(());

impl SignalGuard {
    pub fn new() -> SignalGuard {
        #[cfg(unix)]
        unix::install_handlers();
        GUARDS.fetch_add(1, SeqCst);
        if is_pending() {
            release();
        }
        SignalGuard(())
    }
}

impl Drop for SignalGuard {
    fn drop(&mut self) {
        release();
    }
}

pub fn is_pending() -> bool {
    PENDING.load(SeqCst) != 0
}

fn release() {
    GUARDS.fetch_sub(1, SeqCst);
    while is_pending() {
        #[cfg(unix)]
        unix::raise_unless_guarded(PENDING.load(SeqCst));
        // The thread that drops the last guard ends the process.
        std::thread::park();
    }
}

#[cfg(unix)]
mod unix {
    use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ, c_int};

    use super::{GUARDS, PENDING, SeqCst};

    pub fn install_handlers() {
        static CAUGHT: std::sync::Once = std::sync::Once::new();
        CAUGHT.call_once(|| {
            for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ] {
                // SAFETY: the handler uses only atomics, `signal` and `raise`, as a handler may.
                unsafe {
                    // A signal that was ignored at start, as under `nohup`, stays ignored.
                    if libc::signal(signal, handle as *const () as usize) == SIG_IGN {
                        libc::signal(signal, SIG_IGN);
                    }
                }
            }
        });
    }

    extern "C" fn handle(signal: c_int) {
        PENDING.store(signal, SeqCst);
        raise_unless_guarded(signal);
    }

    pub fn raise_unless_guarded(signal: c_int) {
        if GUARDS.load(SeqCst) == 0 {
            // SAFETY: these touch no memory of ours.
            unsafe {
                libc::signal(signal, SIG_DFL);
                libc::raise(signal);
            }
        }
    }
}
