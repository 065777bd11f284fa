//! What Rust's runtime does before `main`, less its message for a stack overflow.
//!
//! To give that message, the runtime reads `/proc/self/maps` and maps a second stack. That takes a
//! twentieth of the time for a typical kernel, and the limits on depth keep the stack from overflowing.

use std::fs::File;
use std::os::fd::IntoRawFd;

/// The status of a Rust program that has panicked.
const PANICKED: u8 = 101;

pub fn start() -> ! {
    // A file that took the number of a closed standard stream would get what is printed. So
    // `/dev/null` takes it first: opening a file always gives the lowest free number.
    let is_closed = |stream| {
        // SAFETY: this only asks about a number, which need not be that of a file.
        unsafe { libc::fcntl(stream, libc::F_GETFD) == -1 }
    };
    for _ in (0..3).filter(|&it| is_closed(it)) {
        match File::options().read(true).write(true).open("/dev/null") {
            Ok(null) => _ = null.into_raw_fd(),
            Err(_) => std::process::abort(),
        }
    }
    // SAFETY: ignoring a signal runs no code. A write to a closed pipe then fails with an error.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    std::process::exit(
        std::panic::catch_unwind(crate::run)
            .unwrap_or(PANICKED)
            .into(),
    )
}
