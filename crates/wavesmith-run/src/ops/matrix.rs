//! The matrix instructions: unpacks the operands into plain matrices, multiplies them, and packs D.

use wavesmith_isa::{Features, Role, Traits};
pub use wavesmith_meanings::matrix::{Element, Product};
use wavesmith_meanings::matrix::{Family, Layout, Part};

use super::matrix_operand::{Coding, Number, Operand};
use super::operand::{Operands, Place};
use crate::cpu::accelerated;
use crate::finding::Result;
use crate::wave::Wave;

pub struct Matrix {
    layout: Layout,
    /// By [`Part`].
    operands: [Operand; 4],
    /// For a sparse A, its indices and their first bit.
    indices: Option<(Place, usize)>,
    clamps: bool,
}

/// A, B and D, each as its lines.
#[derive(Default)]
pub struct Workspace {
    singles: [Vec<f32>; 3],
    doubles: [Vec<f64>; 3],
}

impl Matrix {
    pub fn new(product: Product, operands: &Operands) -> Result<Matrix> {
        let family = match () {
            _ if operands.instruction.is(Traits::MFMA) => Family::Cdna,
            _ if operands.has(Features::GFX1250) => Family::Gfx1250,
            _ if operands.kernel.target.hardware().has_unshared_matrices => Family::Rdna4,
            _ => Family::Rdna3,
        };
        let mut layout = Layout::new(product, family, operands.kernel.target.lanes() as usize);
        for part in [Part::A, Part::B] {
            let coding = Coding::new(product.elements[part as usize], part, operands)?;
            layout.bits[part as usize] = coding.bits();
        }
        let [a, b, c, d] = Part::ALL.map(|part| Operand::new(&layout, part, operands));
        let set = match operands.modifier(Role::Cbsz) & 3 {
            0 => operands.modifier(Role::Abid) + operands.modifier(Role::IndexKey),
            _ => 0,
        };
        let indices = || {
            let first_bit = set as usize * layout.index_bits() % 32;
            operands.place_of(Role::Src2).map(|it| (it, first_bit))
        };
        Ok(Matrix {
            layout,
            operands: [a?, b?, c?, d?],
            indices: product.is_sparse.then(indices).transpose()?,
            clamps: operands.modifier(Role::Clamp) != 0,
        })
    }

    pub fn run(&self, wave: &mut Wave, workspace: &mut Workspace) {
        match (self.operands[3].coding, self.layout.product.n) {
            (Coding::Float(_), 32) => self.multiply::<f32, 32>(wave, &mut workspace.singles),
            (Coding::Float(_), 16) => self.multiply::<f32, 16>(wave, &mut workspace.singles),
            (Coding::Float(_), _) => self.multiply::<f32, 4>(wave, &mut workspace.singles),
            (_, 32) => self.multiply::<f64, 32>(wave, &mut workspace.doubles),
            (_, 16) => self.multiply::<f64, 16>(wave, &mut workspace.doubles),
            _ => self.multiply::<f64, 4>(wave, &mut workspace.doubles),
        }
    }

    #[inline(never)]
    fn multiply<N: Number, const SIDE: usize>(&self, wave: &mut Wave, matrices: &mut [Vec<N>; 3]) {
        for (operand, matrix) in self.operands.iter().zip(&mut *matrices) {
            operand.unpack::<N, SIDE>(wave, matrix);
        }
        let ([a, b, d], depth) = (matrices, self.layout.product.k);
        if let Some((indices, first_bit)) = self.indices {
            self.spread(wave, indices, first_bit, a);
        }
        let (a, b) = (a.as_chunks::<SIDE>().0, b.as_chunks::<SIDE>().0);
        accelerated(
            d.as_chunks_mut::<SIDE>().0,
            #[inline(always)]
            |d| {
                // Four rows at a time, so that one sum need not wait for the last.
                for (index, rows) in d.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                    let (first, i, mut sums) = (4 * index / SIDE * depth, 4 * index % SIDE, *rows);
                    for (column, row) in a[first..][..depth].iter().zip(&b[first..]) {
                        for (sum, &factor) in sums.iter_mut().zip(&column[i..i + 4]) {
                            for j in 0..SIDE {
                                sum[j] = sum[j].plus_product(factor, row[j]);
                            }
                        }
                    }
                    *rows = sums;
                }
            },
        );
        self.operands[3].pack::<N, SIDE>(wave, d, self.clamps);
    }

    /// Puts each two columns of a sparse A among the four that they stand for.
    fn spread<N: Number>(&self, wave: &Wave, indices: Place, first_bit: usize, a: &mut Vec<N>) {
        let (side, stored) = (self.layout.product.n, a.clone());
        a.clear();
        a.resize(2 * stored.len(), N::default());
        for (k, column) in stored.chunks(side).enumerate() {
            let first = self.layout.index(0, k);
            for (i, &value) in column.iter().enumerate() {
                let index = indices.word(wave, first.lane + i) >> (first_bit + first.bit) & 3;
                let place = &mut a[(k / 2 * 4 + index as usize) * side + i];
                *place = N::of(place.wide() + value.wide());
            }
        }
    }
}
