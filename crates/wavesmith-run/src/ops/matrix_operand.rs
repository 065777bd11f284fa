//! A matrix in registers, and its way to and from plain numbers.

use wavesmith_isa::{Role, Traits};
use wavesmith_meanings::matrix::{self, Element, Family, Layout, Part};

use super::operand::{Operands, Place};
use crate::cpu::accelerated;
use crate::finding::Result;
use crate::meaning::format::{self, Format, Rounding};
use crate::meaning::{Int, Mode};
use crate::wave::{Lanes, Wave};

/// What sums are made in. A double holds every sum of integers exactly.
pub trait Number: Copy + Default {
    fn of(value: f64) -> Self;
    fn of_single(value: f32) -> Self;
    fn wide(self) -> f64;
    fn single(self) -> f32;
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
            fn single(self) -> f32 {
                self as f32
            }
            #[inline(always)]
            fn plus_product(self, a: Self, b: Self) -> Self {
                a.mul_add(b, self)
            }
        }
    )*};
}
numbers!(f32, f64);

#[derive(Clone, Copy, PartialEq)]
pub enum Coding {
    Double,
    Float(Format),
    Integer { bits: usize, is_signed: bool },
}

/// The formats that a modifier can choose, by its value.
const CHOICES: [Format; 5] = [
    format::FP8,
    format::BF8,
    format::FP6,
    format::BF6,
    format::FP4,
];

impl Coding {
    pub fn new(element: Element, part: Part, operands: &Operands) -> Result<Coding> {
        let (mode, index) = (Mode::new(0, &operands.kernel.target), part as usize);
        Ok(Coding::Float(match element {
            Element::F64 => return Ok(Coding::Double),
            Element::F32 | Element::Xf32 => format::F32,
            Element::F16 => format::F16,
            Element::Bf16 => format::BF16,
            Element::Fp8 => mode.fp8,
            Element::Bf8 => mode.bf8,
            Element::Fp4 => format::FP4,
            Element::Chosen => {
                let roles = match operands.instruction.is(Traits::MFMA) {
                    true => [Role::Cbsz, Role::Blgp],
                    false => [Role::MatrixAFmt, Role::MatrixBFmt],
                };
                let chosen = CHOICES.get(operands.modifier(roles[index]) as usize);
                *chosen.ok_or_else(|| operands.refuse("with this format"))?
            }
            Element::I32 | Element::I8 | Element::Iu8 | Element::Iu4 => {
                return Ok(Coding::Integer {
                    bits: element.bits(),
                    is_signed: matches!(element, Element::I32 | Element::I8)
                        || operands.modifier(Role::NegLo) >> index & 1 != 0,
                });
            }
        }))
    }

    pub fn bits(self) -> usize {
        match self {
            Coding::Double => 64,
            Coding::Float(format) => format.bits() as usize,
            Coding::Integer { bits, .. } => bits,
        }
    }
}

/// What the elements of A or B are multiplied by.
struct Scales {
    place: Place,
    /// Absent for a bare exponent.
    format: Option<Format>,
    /// Where the bytes for each line of the operand start.
    lines: Vec<matrix::Place>,
}

impl Scales {
    fn new(layout: &Layout, part: Part, operands: &Operands) -> Result<Option<Scales>> {
        let roles = match part {
            Part::A => [Role::Scale0, Role::MatrixAScale, Role::MatrixAScaleFmt],
            Part::B => [Role::Scale1, Role::MatrixBScale, Role::MatrixBScaleFmt],
            _ => return Ok(None),
        };
        let Some(operand) = operands.instruction.operand(roles[0]) else {
            return Ok(None);
        };
        let (matrix::Product { m, n, k, .. }, place) = (layout.product, operands.place(operand)?);
        let is_cdna = layout.family == Family::Cdna;
        let bit = |role| operands.modifier(role) as usize >> part as usize & 1;
        let line = |at: usize| match place {
            Place::Vector(_) if is_cdna => matrix::Place {
                lane: at / 32 * n,
                bit: 8 * (bit(Role::OpSel) + 2 * bit(Role::OpSelHi)),
            },
            Place::Vector(_) => matrix::Place {
                lane: n * match part == Part::A && m > n {
                    true => at / k,
                    false => operands.modifier(roles[1]) as usize & 1,
                },
                bit: at % k * operands.count(roles[0]) / 32 * 8,
            },
            // A constant is a float, and only its exponent counts.
            _ => matrix::Place {
                lane: 0,
                bit: if is_cdna { 23 } else { 0 },
            },
        };
        let formats = [None, Some(format::E5M3), Some(format::FP8)];
        let format = formats.get(operands.modifier(roles[2]) as usize);
        let format = *format.ok_or_else(|| operands.refuse("with this format of scales"))?;
        Ok(Some(Scales {
            place: match place {
                Place::Constant(0) if !is_cdna => return Ok(None),
                _ => place,
            },
            format,
            lines: (0..m / n * k).map(line).collect(),
        }))
    }

    #[inline(never)]
    fn apply<N: Number>(&self, wave: &Wave, side: usize, matrix: &mut [N]) {
        for (line, values) in self.lines.iter().zip(matrix.chunks_exact_mut(side)) {
            for (lane, value) in (line.lane..).zip(values) {
                let byte = (self.place.read(wave, lane, line.bit >= 32) >> line.bit) as u8;
                let scale = match self.format {
                    Some(format) => format.value(Int::from(byte)).abs(),
                    None => format::exponent_scale(byte),
                };
                *value = N::of(value.wide() * scale);
            }
        }
    }
}

/// A, B, C or D. As numbers, it is its lines one after another.
pub struct Operand {
    place: Place,
    pub coding: Coding,
    /// Where the columns of A or the rows of the others start, for each square of D in turn.
    lines: Vec<matrix::Place>,
    /// What the even and the odd lines keep of each element's bits, and then flip.
    masks: [(u64, u64); 2],
    blgp: u32,
    scales: Option<Scales>,
}

/// The lane that B's is read from under `blgp`.
fn permuted(lane: usize, blgp: u32) -> usize {
    match blgp {
        0 => lane,
        1 => lane % 32,
        2 => lane % 32 + 32,
        3 => (lane + 16) % 64,
        _ => lane % 16 + 16 * (blgp as usize % 4),
    }
}

impl Operand {
    pub fn new(layout: &Layout, part: Part, operands: &Operands) -> Result<Operand> {
        let (product, index) = (layout.product, part as usize);
        let (element, modifier) = (product.elements[index], |role| operands.modifier(role));
        let coding = Coding::new(element, part, operands)?;
        let can_broadcast =
            !product.is_sparse && !matches!(product.elements[0], Element::Chosen | Element::F64);
        let if_broadcast = |role| if can_broadcast { modifier(role) } else { 0 };
        // Under cbsz, the blocks of each group share the A of the one that abid names.
        let shared = (1 << if_broadcast(Role::Cbsz)) - 1;
        if shared >= product.blocks {
            return Err(operands.refuse("with this cbsz"));
        }
        let (bits, mut lines) = (coding.bits(), Vec::new());
        for block in 0..product.blocks {
            let source = block & !shared | modifier(Role::Abid) as usize & shared;
            for top in (0..product.m).step_by(product.n) {
                let count = [product.size(Part::A).1, product.k, product.n, product.n][index];
                lines.extend((0..count).map(|at| match part {
                    Part::A => layout.place(part, source, top, at),
                    Part::B => layout.place(part, block, at, 0),
                    _ => layout.place(part, block, top + at, 0),
                }));
            }
        }
        if layout.family == Family::Rdna3 && index >= 2 && bits == 16 {
            let start = 4 * (modifier(Role::OpSel) as usize & 4);
            lines.iter_mut().for_each(|it| it.bit += start);
        }
        let role = match part {
            Part::A => Role::Src0,
            Part::B => Role::Src1,
            Part::C if !product.is_sparse => Role::Src2,
            _ => Role::Dst,
        };
        let place = operands.place_of(role)?;
        if let Place::Vector(_) = place {
            let end = lines.iter().map(|it| it.bit + bits).max().unwrap_or(0);
            operands.vector(operands.instruction.operand(role), end.div_ceil(32))?;
        }
        let is_float = !matches!(coding, Coding::Integer { .. });
        let sign = |role| u64::from(is_float && modifier(role) >> index & 1 != 0) << (bits - 1);
        let kept = match element {
            Element::Xf32 => !0x1fff,
            _ => u64::MAX,
        };
        Ok(Operand {
            place,
            coding,
            lines,
            masks: match part {
                Part::C => [(!sign(Role::NegHi), sign(Role::NegLo) | sign(Role::NegList)); 2],
                _ => [Role::NegLo, Role::NegHi].map(|it| (kept, sign(it) | sign(Role::NegList))),
            },
            blgp: if_broadcast(Role::Blgp) * u32::from(part == Part::B),
            scales: Scales::new(layout, part, operands)?,
        })
    }

    pub fn unpack<N: Number, const SIDE: usize>(&self, wave: &Wave, matrix: &mut Vec<N>) {
        matrix.resize(self.lines.len() * SIDE, N::default());
        let lines = matrix.as_chunks_mut::<SIDE>().0;
        // The common formats have loops of their own, which the compiler vectorises.
        match (self.place, self.coding, self.blgp) {
            (Place::Vector(first), Coding::Float(format::F32), 0) => {
                self.unpack_plainly(&wave.vgprs[first.into()..], lines, f32::from_bits)
            }
            (Place::Vector(first), Coding::Float(format::F16), 0) => self.unpack_plainly(
                &wave.vgprs[first.into()..],
                lines,
                #[inline(always)]
                |it| format::F16.single(it),
            ),
            (Place::Vector(first), Coding::Float(format::BF16), 0) => self.unpack_plainly(
                &wave.vgprs[first.into()..],
                lines,
                #[inline(always)]
                |it| f32::from_bits(it << 16),
            ),
            _ => self.unpack_any(wave, SIDE, matrix),
        }
        if let Some(scales) = &self.scales {
            scales.apply(wave, SIDE, matrix);
        }
    }

    #[inline(always)]
    fn unpack_plainly<N: Number, const SIDE: usize>(
        &self,
        registers: &[Lanes],
        lines: &mut [[N; SIDE]],
        decode: impl Fn(u32) -> f32,
    ) {
        accelerated(
            lines,
            #[inline(always)]
            |lines| {
                for (k, (line, values)) in self.lines.iter().zip(lines).enumerate() {
                    let words = &registers[line.bit / 32][line.lane..][..SIDE];
                    let (kept, flipped) = self.masks[k % 2];
                    for (value, word) in values.iter_mut().zip(words) {
                        let bits = word >> (line.bit % 32) & kept as u32 ^ flipped as u32;
                        *value = N::of_single(decode(bits));
                    }
                }
            },
        );
    }

    #[inline(never)]
    fn unpack_any<N: Number>(&self, wave: &Wave, side: usize, matrix: &mut [N]) {
        let (bits, mut spare) = (self.coding.bits(), [Lanes::default(); 2]);
        if !matches!(self.place, Place::Vector(_)) {
            let value = self.place.read(wave, 0, bits == 64);
            spare = [value as u32, (value >> 32) as u32].map(|it| Lanes([it; 64]));
        }
        let lines = self.lines.iter().zip(matrix.chunks_exact_mut(side));
        for (k, (line, values)) in lines.enumerate() {
            let (mut low, mut high, mut shift) = (&spare[0], &spare[1], 0);
            let reordered;
            if let Place::Vector(first) = self.place {
                let register = |bit: usize| &wave.vgprs[usize::from(first) + bit / 32];
                (low, high) = (register(line.bit), register(line.bit + bits - 1));
                shift = line.bit % 32;
            }
            if self.blgp != 0 {
                reordered = Lanes(std::array::from_fn(|lane| low[permuted(lane, self.blgp)]));
                low = &reordered;
            }
            let (kept, flipped) = self.masks[k % 2];
            let pairs = low[line.lane..].iter().zip(&high[line.lane..]);
            let wide = pairs.map(|(&low, &high)| {
                (u64::from(high) << 32 | u64::from(low)) >> shift & kept ^ flipped
            });
            match self.coding {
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
        }
    }

    /// Matrix instructions write every lane, active or not.
    pub fn pack<N: Number, const SIDE: usize>(&self, wave: &mut Wave, matrix: &[N], clamps: bool) {
        let Place::Vector(first) = self.place else {
            return;
        };
        for (line, values) in self.lines.iter().zip(matrix.as_chunks::<SIDE>().0) {
            let (register, shift) = (usize::from(first) + line.bit / 32, line.bit % 32);
            let lanes = &mut wave.vgprs[register][line.lane..][..SIDE];
            let wide = values.iter().map(|it| it.wide());
            match self.coding {
                Coding::Float(format::F32) => {
                    fill(lanes, values.iter().map(|it| it.single().to_bits()))
                }
                Coding::Float(format) => {
                    for (lane, value) in lanes.iter_mut().zip(wide) {
                        *lane = *lane & !(0xffff << shift)
                            | format.encode(value, Rounding::Nearest, wave.mode.saturates) << shift;
                    }
                }
                Coding::Integer { .. } if clamps => fill(lanes, wide.map(|it| it as i32 as u32)),
                Coding::Integer { .. } => fill(lanes, wide.map(|it| it as i64 as u32)),
                Coding::Double => {
                    fill(lanes, wide.clone().map(|it| it.to_bits() as u32));
                    fill(
                        &mut wave.vgprs[register + 1][line.lane..],
                        wide.map(|it| (it.to_bits() >> 32) as u32),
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
