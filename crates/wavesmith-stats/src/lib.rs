//! What a kernel is doing, how two differ, and what keeps one from moving to another GPU. Internal
//! to Wavesmith: no stable API.
//!
//! A [`Survey`] gives the [`Stats`] of each routine: its loops with their [`Mix`], and its live and
//! [`Free`] registers. [`diff`] compares two programs, and [`port`] tries one on another GPU. All of
//! them give facts, and leave their layout to the caller.

#![forbid(unsafe_code)]

mod changes;
pub mod diff;
mod free;
mod mix;
mod place;
pub mod port;
mod registers;
mod survey;

pub use free::{Free, Stretch};
pub use mix::{Class, Mix, Traffic, Wait};
pub use place::{Line, Place, address};
pub use registers::{Counts, FILES};
pub use survey::{Block, Loop, Room, Row, Stats, Survey};
