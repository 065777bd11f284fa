//! Finds what would go wrong with other timing. In a run, every access takes effect at once.

mod flight;
mod races;

pub use flight::Flight;
pub use races::{Races, Touch, Touching};

/// The ways into LDS. A wave's accesses through one of them finish in order.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Path {
    #[default]
    Ds,
    Flat,
    /// A load from memory into LDS.
    Direct,
    /// A store from LDS to memory.
    Outward,
}

/// A wave numbers its accesses on each path, from 1. These are the numbers of the last of some.
pub type Tickets = [u32; 4];
