//! What the table's `memory` rows may say.

pub use super::transposed::Transposition::{self, *};

#[derive(Clone, Copy)]
pub struct Transfer {
    /// In bytes, for each lane and address.
    pub size: usize,
    pub stores: bool,
    pub is_signed: bool,
    pub is_by_lane: bool,
    pub pair_unit: Option<usize>,
    pub manner: Manner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Plain,
    /// With the bits of an element.
    Transposed(Transposition, usize),
    /// Moves those of 32 registers that M0 has a bit for.
    Block,
    /// With the number of components, and the bits that a register has for each.
    Formatted(usize, usize),
    Exchange,
    /// Adds this much to one word for each active lane.
    Count(i32),
}

pub const fn load(size: usize) -> Transfer {
    Transfer {
        size,
        stores: false,
        is_signed: false,
        is_by_lane: false,
        pair_unit: None,
        manner: Manner::Plain,
    }
}

pub const fn store(size: usize) -> Transfer {
    Transfer {
        stores: true,
        ..load(size)
    }
}

pub const fn exchange(size: usize) -> Transfer {
    store(size).with(Manner::Exchange)
}

pub const fn count_lanes(step: i32) -> Transfer {
    store(4).with(Manner::Count(step))
}

impl Transfer {
    const fn with(self, manner: Manner) -> Transfer {
        Transfer { manner, ..self }
    }

    pub const fn signed(self) -> Transfer {
        Transfer {
            is_signed: true,
            ..self
        }
    }

    /// At two addresses, whose offsets count this many elements.
    pub const fn twice(self, unit: usize) -> Transfer {
        Transfer {
            pair_unit: Some(unit),
            ..self
        }
    }

    pub const fn by_lane(self) -> Transfer {
        Transfer {
            is_by_lane: true,
            ..self
        }
    }

    pub const fn transposed(self, how: Transposition, bits: usize) -> Transfer {
        self.with(Manner::Transposed(how, bits))
    }

    pub const fn block(self) -> Transfer {
        self.with(Manner::Block)
    }

    /// The size so far is that of a component in a register.
    pub const fn formatted(self, components: usize) -> Transfer {
        self.with(Manner::Formatted(components, 8 * self.size))
    }
}
