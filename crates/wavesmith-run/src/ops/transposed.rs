//! Which lane gets which element of a transposing load.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transposition {
    /// Each 16 lanes load rows of 16 elements, one row after another, and get a column each.
    Rows,
    /// Each 8 lanes load a row of 8 elements each, and get a column each.
    Squares,
    /// The same with rows of 8 or 16, but sets of this many lanes load for two matrices by turns.
    ByTurns(usize),
}

impl Transposition {
    /// Turns what each lane has loaded, which is `count` elements of `bits`, into what it gets.
    pub fn apply(self, loaded: &[u128; 64], count: usize, bits: usize) -> [u128; 64] {
        std::array::from_fn(|lane| {
            let element = |row: usize| {
                let (from, index) = match self {
                    Transposition::Rows => {
                        let at = 16 * row + lane % 16;
                        (lane / 16 * 16 + at / count, at % count)
                    }
                    Transposition::Squares => (lane / 8 * 8 + row, lane % 8),
                    Transposition::ByTurns(set) => {
                        let first = lane & !(2 * count - 1) | (lane / count % 2 * set);
                        (first + row / set * 2 * set + row % set, lane % count)
                    }
                };
                (loaded[from] >> (index * bits) & ((1 << bits) - 1)) << (row * bits)
            };
            (0..count).map(element).sum()
        })
    }
}
