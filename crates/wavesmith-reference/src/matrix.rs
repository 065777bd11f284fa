//! The shape of a matrix instruction, and which lanes and registers hold its elements.

use wavesmith_isa::catalog::Entry;
use wavesmith_isa::{Features, Instruction, Role};
use wavesmith_meanings::matrix::{Element, Family, Layout, Part, Place, Product};

/// The sizes of the formats that a modifier can choose.
const CHOICES: [(usize, &str); 3] = [(8, "fp8 or bf8"), (6, "fp6 or bf6"), (4, "fp4")];

#[derive(PartialEq)]
pub(crate) struct Matrix {
    pub product: Product,
    pub lanes: usize,
    /// Only where AMD's manuals or LLVM give a figure.
    pub passes: Option<u8>,
    pub tiles: Vec<Tile>,
}

/// A, B, C, D or a sparse A's indices. C and D are one tile if they are laid out alike.
#[derive(PartialEq)]
pub(crate) struct Tile {
    pub names: Vec<&'static str>,
    pub operands: Vec<&'static str>,
    pub element: &'static str,
    pub bits: usize,
    pub rows: usize,
    pub columns: usize,
    /// Whether its runs go down a column, and not along a row.
    pub is_by_column: bool,
    pub runs: Vec<Run>,
}

/// `Product::n` elements in the same bits of consecutive lanes, given by the first of them.
#[derive(PartialEq)]
pub(crate) struct Run {
    pub block: usize,
    pub row: usize,
    pub column: usize,
    pub place: Place,
}

/// The sizes and types, as a sentence of the description.
pub(crate) fn shape(product: Product) -> String {
    let Product {
        m, n, k, blocks, ..
    } = product;
    let [a, b, c, d] = product.elements.map(Element::name);
    let rest = match () {
        _ if product.is_sparse => {
            format!("D (dst) is {m}x{n} of {d}, and src2 says which elements A holds")
        }
        _ if c == d => format!("and C (src2) and the result D (dst) are {m}x{n} of {d}"),
        _ => format!("C (src2) is {m}x{n} of {c}, and the result D (dst) is of {d}"),
    };
    let blocks = match blocks {
        1 => String::new(),
        _ => format!("In each of {blocks} blocks, "),
    };
    format!("{blocks}A (src0) is {m}x{k} of {a}, B (src1) is {k}x{n} of {b}, {rest}.")
}

fn tile(layout: &Layout, part: Part, element: &'static str) -> Tile {
    let (Product { n, blocks, .. }, (rows, columns)) = (layout.product, layout.product.size(part));
    let (name, role) = [
        ("A", Role::Src0),
        ("B", Role::Src1),
        ("C", Role::Src2),
        ("D", Role::Dst),
    ][part as usize];
    let (down, across) = if part == Part::A { (n, 1) } else { (1, n) };
    let mut runs = Vec::new();
    for block in 0..blocks {
        for row in (0..rows).step_by(down) {
            runs.extend((0..columns).step_by(across).map(|column| Run {
                block,
                row,
                column,
                place: layout.place(part, block, row, column),
            }));
        }
    }
    Tile {
        names: vec![name],
        operands: vec![role.name()],
        element,
        bits: layout.bits[part as usize],
        rows,
        columns,
        is_by_column: part == Part::A,
        runs,
    }
}

impl Matrix {
    pub fn new(product: Product, entry: &Entry) -> Matrix {
        let target = entry.target();
        let families = [
            (target.has(Features::GFX1250), Family::Gfx1250),
            (target.hardware().has_unshared_matrices, Family::Rdna4),
            (target.has(Features::GFX11), Family::Rdna3),
        ];
        let family = families.into_iter().find(|it| it.0);
        let lanes = target.lanes() as usize;
        let layout = Layout::new(product, family.map_or(Family::Cdna, |it| it.1), lanes);
        let plain = |part: Part| tile(&layout, part, product.elements[part as usize].name());
        let mut tiles = Vec::new();
        for part in [Part::A, Part::B] {
            if product.elements[part as usize] != Element::Chosen {
                tiles.push(plain(part));
                continue;
            }
            for (bits, formats) in CHOICES {
                let mut layout = layout;
                layout.bits[part as usize] = bits;
                tiles.push(tile(&layout, part, formats));
            }
        }
        let (mut c, d) = (plain(Part::C), plain(Part::D));
        if product.is_sparse && layout.family == Family::Gfx1250 {
            tiles.push(d);
        } else if product.is_sparse {
            let mut indices = plain(Part::A);
            (indices.names, indices.operands) = (vec!["index"], c.operands);
            (indices.element, indices.bits) = ("u2", 2);
            for run in &mut indices.runs {
                run.place = layout.index(run.row, run.column);
            }
            tiles.extend([indices, d]);
        } else if c.element == d.element {
            c.names.extend(d.names);
            c.operands.extend(d.operands);
            tiles.push(c);
        } else {
            tiles.extend([c, d]);
        }
        let passes = entry
            .example()
            .map(|it| Instruction::new(&it.1, target).passes);
        Matrix {
            product,
            lanes,
            passes: passes.filter(|&it| it > 0),
            tiles,
        }
    }

    /// As in `m 16, n 16, k 4; 4 blocks; 8 passes; in a wave of 64`.
    pub fn summary(&self) -> String {
        let Product {
            m, n, k, blocks, ..
        } = self.product;
        let mut parts = vec![format!("m {m}, n {n}, k {k}")];
        parts.extend((blocks > 1).then(|| format!("{blocks} blocks")));
        parts.push(match self.passes {
            Some(1) => "1 pass".into(),
            Some(passes) => format!("{passes} passes"),
            None => "passes not published".into(),
        });
        format!("{}; in a wave of {}", parts.join("; "), self.lanes)
    }
}

impl Tile {
    /// As in `C and D in src2 and dst: 16x16 of f32`.
    pub fn title(&self) -> String {
        let (names, operands) = (self.names.join(" and "), self.operands.join(" and "));
        let Tile {
            rows,
            columns,
            element,
            ..
        } = self;
        format!("{names} in {operands}: {rows}x{columns} of {element}")
    }
}
