//! Which lanes and bits hold which elements of a matrix.
//!
//! In every layout, a column of A, a row of B and a row of C or D lie in the same bits of
//! consecutive lanes. So each is given by a [`Line`].

#[derive(Clone, Copy)]
pub struct Line {
    pub first_lane: usize,
    /// Counted through the operand's registers.
    pub first_bit: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Cdna,
    Rdna3,
    Rdna4,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub family: Family,
    pub lanes: usize,
    /// The side of D.
    pub side: usize,
    pub blocks: usize,
}

impl Layout {
    /// Column `k` of A or row `k` of B, which have `depth` of them.
    pub fn input(&self, block: usize, k: usize, depth: usize, bits: usize) -> Line {
        let groups = self.lanes / (self.side * self.blocks);
        // How many consecutive values of k stay in one lane.
        let run = match self.family {
            Family::Rdna3 => depth,
            Family::Rdna4 if bits == 16 => 4,
            Family::Rdna4 => (depth / groups).max(32 / bits),
            Family::Cdna if bits == 8 => (depth / groups).min(16),
            Family::Cdna => depth / groups,
        };
        let mut group = k / run % groups;
        // A wave of 64 takes the second half of what a lane of 32 holds from the lane 32 further on.
        if self.family == Family::Rdna4 && bits != 16 && depth / run == 4 {
            group = group / 2 + group % 2 * 2;
        }
        Line {
            first_lane: (group * self.blocks + block) * self.side,
            first_bit: (k / run / groups * run + k % run) * bits,
        }
    }

    /// Row `i` of C or D.
    pub fn output(&self, block: usize, i: usize, bits: usize) -> Line {
        let groups = self.lanes / self.side;
        let (group, item) = match self.family {
            Family::Rdna3 => (i % groups, i / groups * (32 / bits)),
            Family::Rdna4 if groups == 2 => (i / 8, i % 8),
            Family::Rdna4 => (i / 8 + i / 4 % 2 * 2, i % 4),
            Family::Cdna if bits == 64 => {
                let row = i * self.blocks + block;
                (row % groups, row / groups)
            }
            // Four rows at a time go to one group of lanes.
            Family::Cdna => {
                let four = (block * self.side + i) / 4;
                (four % groups, four / groups * 4 + i % 4)
            }
        };
        Line {
            first_lane: group * self.side,
            first_bit: item * bits,
        }
    }
}

/// The lane that B's is read from under `blgp`. Each pattern keeps groups of 16 lanes whole.
pub fn permuted(lane: usize, blgp: u32) -> usize {
    match blgp {
        0 => lane,
        1 => lane % 32,
        2 => lane % 32 + 32,
        3 => (lane + 16) % 64,
        _ => lane % 16 + 16 * (blgp as usize % 4),
    }
}
