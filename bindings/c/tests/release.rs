//! Holds the header to what was released. `host.rs` holds the library to the header.

#![cfg(unix)]

use std::process::Command;

#[test]
fn the_header_keeps_every_released_declaration() {
    let flags = ["-std=c11", "-fsyntax-only", "-Iinclude", "tests/release.c"];
    let output = Command::new("cc").args(flags).output().unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{complaints}");
}
