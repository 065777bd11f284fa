//! What must hold for any input. The fuzz targets and the seeded tests both run it.
//!
//! Each module's `run` panics if a property fails, and tells whether the input was good enough to
//! be accepted. Its `seeds` and `words` give a mutator somewhere to start.

pub mod bundle;
pub mod elf;
mod gpu;
pub mod instructions;
pub mod metadata;
pub mod run;
mod samples;
pub mod source;

/// What limits on sizes are lowered to, so that reaching one is quick.
const SMALL: u64 = 1 << 16;

pub struct Property {
    pub name: &'static str,
    pub run: fn(&[u8]) -> bool,
    pub seeds: fn() -> Vec<Vec<u8>>,
    pub words: fn() -> Vec<Vec<u8>>,
}

macro_rules! properties {
    ($($name:ident),*) => {[$(Property {
        name: stringify!($name),
        run: $name::run,
        seeds: $name::seeds,
        words: $name::words,
    }),*]};
}

pub const PROPERTIES: [Property; 6] = properties!(source, instructions, elf, bundle, metadata, run);

/// The bits of a byte, lowest first.
fn switches(byte: u8) -> [bool; 8] {
    std::array::from_fn(|bit| byte >> bit & 1 != 0)
}
