//! Reporting an input that shrinks while it is mapped.
//!
//! Touching a page past the file's new end raises `SIGBUS`. A signal handler cannot unwind or
//! allocate, so it writes a message that is fixed in advance, and exits.

use std::sync::atomic::{AtomicBool, Ordering};

static IS_JSON: AtomicBool = AtomicBool::new(false);

pub fn report_as_json() {
    IS_JSON.store(true, Ordering::Relaxed);
}

/// Call this before a file is mapped. It does nothing on macOS, where the same signal also means a
/// stack overflow, or on Windows, which lets nobody truncate a mapped file.
pub(super) fn catch() {
    #[cfg(target_os = "linux")]
    {
        static CAUGHT: std::sync::Once = std::sync::Once::new();
        // SAFETY: the handler uses only an atomic, `write` and `_exit`, as a handler may.
        CAUGHT.call_once(|| unsafe {
            libc::signal(libc::SIGBUS, report as *const () as usize);
        });
    }
}

#[cfg(target_os = "linux")]
extern "C" fn report(_: libc::c_int) {
    static IS_REPORTED: AtomicBool = AtomicBool::new(false);
    let text = match IS_JSON.load(Ordering::Relaxed) {
        false => {
            "wavesmith: error: an input was truncated while it was being read [unreadable-file]\n"
        }
        true => concat!(
            r#"{"column":null,"end_column":null,"expansion":[],"file":null,"fix":null,"help":null,"#,
            r#""labels":[],"line":null,"message":"an input was truncated while it was being read","#,
            r#""name":"unreadable-file","severity":"error","source_line":null}"#,
            "\n"
        ),
    };
    // Any other thread that comes here returns, and faults again until the process has ended.
    if !IS_REPORTED.swap(true, Ordering::Relaxed) {
        // SAFETY: the pointer and the length are those of a static string.
        unsafe {
            libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len());
            libc::_exit(crate::FAULTY_INPUT.into());
        }
    }
}
