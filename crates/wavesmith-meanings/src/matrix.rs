//! The shape of each matrix instruction, and which lanes and bits hold which elements.
//!
//! ```
//! use wavesmith_meanings::matrix::{Family, Layout, Part};
//!
//! let is_wanted = |it: &String| it == "v_mfma_f32_16x16x16_f16";
//! let row = wavesmith_meanings::rows().into_iter().find(|it| it.mnemonics.iter().any(is_wanted));
//! let layout = Layout::new(row.unwrap().product().unwrap(), Family::Cdna, 64);
//! // A[2][7] is in the high half of lane 18's second register.
//! let place = layout.place(Part::A, 0, 2, 7);
//! assert_eq!((place.lane, place.bit / 32, place.bit % 32), (18, 1, 16));
//! ```

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    F64,
    F32,
    /// An `f32` of which ten bits of the mantissa count.
    Xf32,
    F16,
    Bf16,
    Fp8,
    Bf8,
    Fp4,
    /// A float of 8, 6 or 4 bits, whose format a modifier gives.
    Chosen,
    I32,
    I8,
    /// Signed if a modifier says so.
    Iu8,
    Iu4,
}

/// Each with its name in the table, and its bits.
const ELEMENTS: [(Element, &str, usize); 13] = [
    (Element::F64, "f64", 64),
    (Element::F32, "f32", 32),
    (Element::Xf32, "xf32", 32),
    (Element::F16, "f16", 16),
    (Element::Bf16, "bf16", 16),
    (Element::Fp8, "fp8", 8),
    (Element::Bf8, "bf8", 8),
    (Element::Fp4, "fp4", 4),
    (Element::Chosen, "f8f6f4", 8),
    (Element::I32, "i32", 32),
    (Element::I8, "i8", 8),
    (Element::Iu8, "iu8", 8),
    (Element::Iu4, "iu4", 4),
];

impl Element {
    pub fn name(self) -> &'static str {
        ELEMENTS[self as usize].1
    }

    /// For [`Element::Chosen`], those of the default format.
    pub fn bits(self) -> usize {
        ELEMENTS[self as usize].2
    }
}

/// The matrices of D = A * B + C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    A,
    B,
    C,
    D,
}

impl Part {
    pub const ALL: [Part; 4] = [Part::A, Part::B, Part::C, Part::D];
}

/// What a matrix instruction multiplies. In each block, A is `m` by `k` and B is `k` by `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Product {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub blocks: usize,
    /// By [`Part`].
    pub elements: [Element; 4],
    /// Whether A stores two of every four columns, and C is the old D.
    pub is_sparse: bool,
}

impl Product {
    /// Reads the operation of a `matrix` row.
    pub fn parse(operation: &str) -> Option<Product> {
        let mut words = operation.split([' ', '(', ',', ')', '.']);
        let mut next = || words.find(|it| !it.is_empty());
        let element = |name: &str| Some(ELEMENTS.iter().find(|it| it.1 == name)?.0);
        let is_sparse = next()? == "sparse";
        let (side, k) = (next()?.parse().ok()?, next()?.parse().ok()?);
        let (a, b, d) = (element(next()?)?, element(next()?)?, element(next()?)?);
        let mut product = Product {
            m: side,
            n: side,
            k,
            blocks: 1,
            elements: [a, b, d, d],
            is_sparse,
        };
        while let Some(option) = next() {
            match (option, next()?) {
                ("blocks", count) => product.blocks = count.parse().ok()?,
                ("rows", count) => product.m = count.parse().ok()?,
                ("adding", name) => product.elements[2] = element(name)?,
                _ => return None,
            }
        }
        Some(product)
    }

    /// The rows and columns that are stored of each block.
    pub fn size(&self, part: Part) -> (usize, usize) {
        match part {
            Part::A => (self.m, self.k >> u32::from(self.is_sparse)),
            Part::B => (self.k, self.n),
            Part::C | Part::D => (self.m, self.n),
        }
    }
}

/// GPUs that lay matrices out alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// gfx908 to gfx950.
    Cdna,
    /// gfx11. Each 16 lanes hold a copy of A and of B, and places are those of the first.
    Rdna3,
    /// gfx12.0.
    Rdna4,
    Gfx1250,
}

/// Where an element starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub lane: usize,
    /// Counted through the operand's registers.
    pub bit: usize,
}

/// The places of an instruction's elements, with no modifier that moves them.
///
/// Each `n` elements along a column of A, or along a row of the others, lie in the same bits of
/// consecutive lanes.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub product: Product,
    pub family: Family,
    pub lanes: usize,
    /// Of an element, by [`Part`]. Change those of an [`Element::Chosen`] to its format's.
    pub bits: [usize; 4],
}

impl Layout {
    pub fn new(product: Product, family: Family, lanes: usize) -> Layout {
        Layout {
            product,
            family,
            lanes,
            bits: product.elements.map(Element::bits),
        }
    }

    /// The row and the column are within [`Product::size`].
    pub fn place(&self, part: Part, block: usize, row: usize, column: usize) -> Place {
        let Product { n, blocks, .. } = self.product;
        let (columns, bits) = (self.product.size(part).1, self.bits[part as usize]);
        let (group, item) = match part {
            Part::A => self.input(part, columns, column),
            Part::B => self.input(part, self.product.k, row),
            _ => self.output(block, row % n, bits),
        };
        // Rows beyond the first `n` follow in further registers.
        let further = row / n * (n * columns / self.lanes);
        let (lane, item) = match part {
            Part::A => ((group * blocks + block) * n + row % n, item + further),
            Part::B => ((group * blocks + block) * n + column, item),
            _ => (group * n + column, item + further),
        };
        Place {
            lane,
            bit: item * bits,
        }
    }

    /// The two bits that say which of its four columns a stored element of a sparse A belongs to.
    /// They are those of the first set of indices.
    pub fn index(&self, row: usize, column: usize) -> Place {
        let Place { lane, bit } = self.place(Part::A, 0, row, column);
        Place {
            lane,
            bit: 2 * bit / self.bits[0],
        }
    }

    /// The bits of one set of indices. A modifier picks among the sets that fit in a register.
    pub fn index_bits(&self) -> usize {
        self.index(0, self.product.k / 2 - 1).bit + 2
    }

    /// The group of lanes that has a column of A or a row of B, and how many come before it there.
    fn input(&self, part: Part, depth: usize, k: usize) -> (usize, usize) {
        let (product, bits) = (&self.product, self.bits[part as usize]);
        let groups = self.lanes / (product.n * product.blocks);
        // How many consecutive values of k stay in one lane.
        let run = match (self.family, bits) {
            (Family::Rdna3, _) => depth,
            (Family::Rdna4, 16) if product.is_sparse && part == Part::B => 8,
            (Family::Rdna4, 16) => 4,
            (Family::Rdna4, _) => (depth / groups).max(32 / bits),
            (Family::Gfx1250, 4 | 6) => (depth / groups).min(32),
            (Family::Gfx1250, 8) if product.elements[0] == Element::Chosen => 16,
            (Family::Gfx1250, 8 | 16) if product.is_sparse && part == Part::B => 16,
            (Family::Gfx1250, 8 | 16) => 8,
            (Family::Cdna, 8 | 16) => (depth / groups).min(128 / bits),
            (Family::Cdna | Family::Gfx1250, _) => depth / groups,
        };
        let mut group = k / run % groups;
        // A wave of 64 takes the second half of what a lane of 32 holds from the lane 32 further on.
        if self.family == Family::Rdna4 && bits != 16 && depth / run == 4 {
            group = group / 2 + group % 2 * 2;
        }
        (group, k / run / groups * run + k % run)
    }

    /// The same for row `i` of C or D.
    fn output(&self, block: usize, i: usize, bits: usize) -> (usize, usize) {
        let Product { n, blocks, .. } = self.product;
        let groups = self.lanes / n;
        match self.family {
            Family::Rdna3 => (i % groups, i / groups * (32 / bits)),
            Family::Rdna4 if groups == 4 => (i / 8 + i / 4 % 2 * 2, i % 4),
            Family::Rdna4 | Family::Gfx1250 => (i / 8, i % 8),
            Family::Cdna if bits == 64 => {
                let row = i * blocks + block;
                (row % groups, row / groups)
            }
            // Four rows at a time go to one group of lanes.
            Family::Cdna => {
                let four = (block * n + i) / 4;
                (four % groups, four / groups * 4 + i % 4)
            }
        }
    }
}
