//! MFMA, SMFMAC and WMMA: unpacks the operands into plain matrices, multiplies them, and packs D.

use wavesmith_isa::{Features, Role, Traits};

use super::matrix_layout::{Family, Layout, Line, permuted};
use super::operand::{Operands, Place};
use crate::cpu::accelerated;
use crate::finding::Result;
use crate::meaning::Mode;
use crate::meaning::format::{self, Format, Rounding};
use crate::wave::{Lanes, Wave};

/// What the table's `matrix` rows may say.
pub mod words {
    pub use super::Element::*;
    use super::{Element, Product};

    pub const fn mfma(side: usize, depth: usize, a: Element, b: Element, d: Element) -> Product {
        Product {
            side,
            depth,
            blocks: 1,
            elements: [a, b, d],
        }
    }

    pub const fn wmma(depth: usize, a: Element, b: Element, d: Element) -> Product {
        mfma(16, depth, a, b, d)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    F64,
    F32,
    /// An `f32` of which ten bits of the mantissa count.
    Xf32,
    F16,
    Bf16,
    Fp8,
    Bf8,
    /// A float whose format a modifier gives.
    Chosen,
    I32,
    I8,
    /// Signed if a modifier says so.
    Iu8,
    Iu4,
}

#[derive(Clone, Copy)]
pub struct Product {
    side: usize,
    depth: usize,
    blocks: usize,
    elements: [Element; 3],
}

impl Product {
    pub const fn blocks(self, blocks: usize) -> Product {
        Product { blocks, ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Coding {
    Double,
    Float(Format),
    Integer { bits: usize, is_signed: bool },
}

impl Coding {
    fn bits(self) -> usize {
        match self {
            Coding::Double => 64,
            Coding::Float(format) => format.bits() as usize,
            Coding::Integer { bits, .. } => bits,
        }
    }
}

/// A, B, C or D.
struct Operand {
    place: Place,
    coding: Coding,
    /// By block, then by k or by row.
    lines: Vec<Line>,
    /// What the even and the odd lines keep of each element's bits, and then flip.
    masks: [(u64, u64); 2],
    blgp: u32,
    /// Where each 32 values of k have their scale, and in which byte.
    scale: Option<(Place, u32)>,
}

pub struct Matrix {
    product: Product,
    operands: [Operand; 4],
    /// For a sparse A, its indices and their first bit.
    indices: Option<(Place, usize)>,
    saturates: bool,
}

/// A, B and D, each as its lines.
#[derive(Default)]
pub struct Workspace {
    singles: [Vec<f32>; 3],
    doubles: [Vec<f64>; 3],
}

/// What sums are made in. A double holds every sum of integers exactly.
trait Number: Copy + Default {
    fn of(value: f64) -> Self;
    fn of_single(value: f32) -> Self;
    fn wide(self) -> f64;
    fn plus_product(self, a: Self, b: Self) -> Self;
}

macro_rules! numbers {
    ($($float:ty),*) => {$(
        impl Number for $float {
            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $float
            }
            #[inline(always)]
            fn of_single(value: f32) -> Self {
                value.into()
            }
            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn plus_product(self, a: Self, b: Self) -> Self {
                a.mul_add(b, self)
            }
        }
    )*};
}
numbers!(f32, f64);

fn coding(element: Element, index: usize, operands: &Operands) -> Result<Coding> {
    let (mode, is_signed) = (
        Mode::new(0, &operands.kernel.target),
        operands.modifier(Role::NegLo) >> index & 1 != 0,
    );
    Ok(match element {
        Element::F64 => Coding::Double,
        Element::F32 | Element::Xf32 => Coding::Float(format::F32),
        Element::F16 => Coding::Float(format::F16),
        Element::Bf16 => Coding::Float(format::BF16),
        Element::Fp8 => Coding::Float(mode.fp8),
        Element::Bf8 => Coding::Float(mode.bf8),
        Element::Chosen => {
            let formats = [
                format::FP8,
                format::BF8,
                format::FP6,
                format::BF6,
                format::FP4,
            ];
            let chosen = formats.get(operands.modifier([Role::Cbsz, Role::Blgp][index]) as usize);
            Coding::Float(*chosen.ok_or_else(|| operands.refuse("with this format"))?)
        }
        Element::I32 => Coding::Integer {
            bits: 32,
            is_signed: true,
        },
        Element::I8 => Coding::Integer {
            bits: 8,
            is_signed: true,
        },
        Element::Iu8 => Coding::Integer { bits: 8, is_signed },
        Element::Iu4 => Coding::Integer { bits: 4, is_signed },
    })
}

impl Matrix {
    pub fn new(product: Product, operands: &Operands) -> Result<Matrix> {
        let (
            instruction,
            Product {
                side,
                depth,
                blocks,
                elements,
            },
        ) = (operands.instruction, product);
        let family = match () {
            _ if instruction.is(Traits::MFMA) => Family::Cdna,
            _ if operands.has(Features::GFX12) => Family::Rdna4,
            _ => Family::Rdna3,
        };
        let layout = Layout {
            family,
            lanes: operands.kernel.target.lanes() as usize,
            side,
            blocks,
        };
        let (is_sparse, modifier) = (instruction.is(Traits::SPARSE), |role| {
            operands.modifier(role)
        });
        let (cbsz, abid) = (modifier(Role::Cbsz), modifier(Role::Abid) as usize);
        let can_broadcast = !is_sparse && !matches!(elements[0], Element::Chosen | Element::F64);
        // Under cbsz, the blocks of each group share the A of the one that abid names.
        let shared = if can_broadcast { (1 << cbsz) - 1 } else { 0 };
        if shared >= blocks {
            return Err(operands.refuse("with this cbsz"));
        }
        let operand = |index: usize| -> Result<Operand> {
            let role = [
                Role::Src0,
                Role::Src1,
                if is_sparse { Role::Dst } else { Role::Src2 },
                Role::Dst,
            ][index];
            let element = elements[index.min(2)];
            let coding = coding(element, index, operands)?;
            let (bits, count) = (
                coding.bits(),
                [if is_sparse { depth / 2 } else { depth }, depth, side, side][index],
            );
            let mut lines =
                Vec::from_iter((0..blocks * count).map(|at| match (index, at / count) {
                    (0, block) => {
                        layout.input(block & !shared | abid & shared, at % count, count, bits)
                    }
                    (1, block) => layout.input(block, at % count, count, bits),
                    (_, block) => layout.output(block, at % count, bits),
                }));
            let place = match operands.place_of(role)? {
                Place::Vector(_) => {
                    if family == Family::Rdna3
                        && index >= 2
                        && bits == 16
                        && modifier(Role::OpSel) & 4 != 0
                    {
                        lines.iter_mut().for_each(|it| it.first_bit += 16);
                    }
                    let end = lines
                        .iter()
                        .map(|it| it.first_bit + bits)
                        .max()
                        .unwrap_or(0);
                    Place::Vector(operands.vector(instruction.operand(role), end.div_ceil(32))?)
                }
                place => place,
            };
            let is_float = !matches!(coding, Coding::Integer { .. });
            let sign = |role| u64::from(is_float && modifier(role) >> index & 1 != 0) << (bits - 1);
            let kept = if element == Element::Xf32 {
                !0x1fff
            } else {
                u64::MAX
            };
            let scale = [Role::Scale0, Role::Scale1]
                .get(index)
                .and_then(|&it| instruction.operand(it));
            let byte =
                modifier(Role::OpSel) >> index & 1 | (modifier(Role::OpSelHi) >> index & 1) << 1;
            Ok(Operand {
                place,
                coding,
                lines,
                masks: match index {
                    2 => [(!sign(Role::NegHi), sign(Role::NegLo) | sign(Role::NegList)); 2],
                    _ => {
                        [Role::NegLo, Role::NegHi].map(|it| (kept, sign(it) | sign(Role::NegList)))
                    }
                },
                blgp: if index == 1 && can_broadcast {
                    modifier(Role::Blgp)
                } else {
                    0
                },
                scale: scale
                    .map(|it| operands.place(it))
                    .transpose()?
                    .map(|it| (it, byte)),
            })
        };
        let parts = [operand(0)?, operand(1)?, operand(2)?, operand(3)?];
        // A lane has two bits for each of its elements, and abid picks among the sets that fit.
        let set = if cbsz == 0 {
            abid * (depth * side / 64) % 32
        } else {
            0
        };
        Ok(Matrix {
            product,
            operands: parts,
            indices: is_sparse
                .then(|| operands.place_of(Role::Src2))
                .transpose()?
                .map(|it| (it, set)),
            saturates: modifier(Role::Clamp) != 0,
        })
    }

    pub fn run(&self, wave: &mut Wave, workspace: &mut Workspace) {
        match (self.operands[3].coding, self.product.side) {
            (Coding::Float(_), 32) => self.multiply::<f32, 32>(wave, &mut workspace.singles),
            (Coding::Float(_), 16) => self.multiply::<f32, 16>(wave, &mut workspace.singles),
            (Coding::Float(_), _) => self.multiply::<f32, 4>(wave, &mut workspace.singles),
            (_, 32) => self.multiply::<f64, 32>(wave, &mut workspace.doubles),
            (_, 16) => self.multiply::<f64, 16>(wave, &mut workspace.doubles),
            _ => self.multiply::<f64, 4>(wave, &mut workspace.doubles),
        }
    }

    fn multiply<N: Number, const SIDE: usize>(&self, wave: &mut Wave, matrices: &mut [Vec<N>; 3]) {
        for (operand, matrix) in self.operands.iter().zip(&mut *matrices) {
            operand.unpack(wave, SIDE, matrix);
        }
        let ([a, b, d], depth) = (matrices, self.product.depth);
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
        self.operands[3].pack(wave, SIDE, d, self.saturates);
    }

    /// Puts each two columns of a sparse A among the four that they stand for.
    fn spread<N: Number>(&self, wave: &Wave, indices: Place, first_bit: usize, a: &mut Vec<N>) {
        let (side, operand, stored) = (self.product.side, &self.operands[0], a.clone());
        a.clear();
        a.resize(2 * stored.len(), N::default());
        for (k, (line, column)) in operand.lines.iter().zip(stored.chunks(side)).enumerate() {
            let bit = first_bit + 2 * (line.first_bit / operand.coding.bits());
            for (i, &value) in column.iter().enumerate() {
                let place =
                    k / 2 * 4 + (indices.word(wave, line.first_lane + i) >> bit & 3) as usize;
                a[place * side + i] = N::of(a[place * side + i].wide() + value.wide());
            }
        }
    }
}

impl Operand {
    fn unpack<N: Number>(&self, wave: &Wave, side: usize, matrix: &mut Vec<N>) {
        matrix.resize(self.lines.len() * side, N::default());
        let (bits, mut spare) = (self.coding.bits(), [Lanes::default(); 2]);
        if !matches!(self.place, Place::Vector(_)) {
            let value = self.place.read(wave, 0, bits == 64);
            spare = [value as u32, (value >> 32) as u32].map(|it| Lanes([it; 64]));
        }
        for (k, (line, values)) in self
            .lines
            .iter()
            .zip(matrix.chunks_exact_mut(side))
            .enumerate()
        {
            let mut shift = 0;
            let (mut low, mut high) = (&spare[0], &spare[1]);
            let reordered;
            if let Place::Vector(first) = self.place {
                let register = |bit: usize| &wave.vgprs[usize::from(first) + bit / 32];
                (low, high, shift) = (
                    register(line.first_bit),
                    register(line.first_bit + bits - 1),
                    line.first_bit % 32,
                );
            }
            if self.blgp != 0 {
                reordered = Lanes(std::array::from_fn(|lane| low[permuted(lane, self.blgp)]));
                low = &reordered;
            }
            let (low, high, (kept, flipped)) = (
                &low[line.first_lane..],
                &high[line.first_lane..],
                self.masks[k % 2],
            );
            let narrow = |word: &u32| word >> shift & kept as u32 ^ flipped as u32;
            let wide = low.iter().zip(high).map(|(&low, &high)| {
                (u64::from(high) << 32 | u64::from(low)) >> shift & kept ^ flipped
            });
            // The common formats have loops of their own, which the compiler vectorises.
            match self.coding {
                Coding::Float(format::F32) => fill(
                    values,
                    low.iter()
                        .map(|it| N::of_single(f32::from_bits(narrow(it)))),
                ),
                Coding::Float(format::F16) => fill(
                    values,
                    low.iter()
                        .map(|it| N::of_single(format::F16.single(narrow(it)))),
                ),
                Coding::Float(format::BF16) => fill(
                    values,
                    low.iter()
                        .map(|it| N::of_single(f32::from_bits(narrow(it) << 16))),
                ),
                Coding::Float(format) => fill(
                    values,
                    wide.map(|it| N::of_single(format.single(it as u32))),
                ),
                Coding::Double => fill(values, wide.map(|it| N::of(f64::from_bits(it)))),
                Coding::Integer {
                    is_signed: true, ..
                } => fill(
                    values,
                    wide.map(|it| N::of(((it as i32) << (32 - bits) >> (32 - bits)).into())),
                ),
                Coding::Integer { .. } => fill(
                    values,
                    wide.map(|it| N::of(((it as u32) << (32 - bits) >> (32 - bits)).into())),
                ),
            }
            if let Some((scales, byte)) = self.scale {
                for (i, value) in values.iter_mut().enumerate() {
                    let exponent = scales.word(wave, k / 32 * side + i) >> (8 * byte);
                    *value = N::of(value.wide() * format::exponent_scale(exponent as u8));
                }
            }
        }
    }

    /// Matrix instructions write every lane, active or not.
    fn pack<N: Number>(&self, wave: &mut Wave, side: usize, matrix: &[N], saturates: bool) {
        let Place::Vector(first) = self.place else {
            return;
        };
        for (line, values) in self.lines.iter().zip(matrix.chunks_exact(side)) {
            let (register, shift) = (
                usize::from(first) + line.first_bit / 32,
                line.first_bit % 32,
            );
            let (lanes, values) = (
                &mut wave.vgprs[register][line.first_lane..],
                values.iter().map(|it| it.wide()),
            );
            match self.coding {
                Coding::Float(format::F32) => fill(lanes, values.map(|it| (it as f32).to_bits())),
                Coding::Float(format) => {
                    for (lane, value) in lanes.iter_mut().zip(values) {
                        *lane = *lane & !(0xffff << shift)
                            | format.encode(value, Rounding::Nearest, false) << shift;
                    }
                }
                Coding::Integer { .. } if saturates => {
                    fill(lanes, values.map(|it| it as i32 as u32))
                }
                Coding::Integer { .. } => fill(lanes, values.map(|it| it as i64 as u32)),
                Coding::Double => {
                    fill(lanes, values.clone().map(|it| it.to_bits() as u32));
                    fill(
                        &mut wave.vgprs[register + 1][line.first_lane..],
                        values.map(|it| (it.to_bits() >> 32) as u32),
                    );
                }
            }
        }
    }
}

#[inline(always)]
fn fill<T>(places: &mut [T], values: impl Iterator<Item = T>) {
    places
        .iter_mut()
        .zip(values)
        .for_each(|(place, value)| *place = value);
}
