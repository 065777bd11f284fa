//! The `wavesmith` command.

// With glibc, the standard library finds the arguments without the help of Rust's runtime.
#![cfg_attr(all(target_os = "linux", target_env = "gnu"), no_main)]

// SAFETY: under `no_main`, nothing else has this name.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    wavesmith_cli::start()
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn main() -> std::process::ExitCode {
    wavesmith_cli::run().into()
}
