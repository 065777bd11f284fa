//! The public library, as a program that depends on it sees it.

mod decoding;
mod files;
mod jobs;
mod running;
mod threads;

use wavesmith::Options;

const KERNEL: &str = include_str!("../../src/example.s");

fn code_object(source: &str) -> Vec<u8> {
    let output = wavesmith::assemble(source, &Options::new());
    output.unwrap_or_else(|it| panic!("{it}")).into_bytes()
}
