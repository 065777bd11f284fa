//! Instructions whose operands are too wide for a formula. Each lane's are lists of small elements.

use wavesmith_isa::{Features, Role};

use super::operand::{Operands, Place};
use crate::finding::Result;
use crate::meaning::format::{Format, scale};
use crate::meaning::{Int, Mode, Type, masked_distance, next_random};
use crate::wave::{Wave, lanes_in};

/// What the table's `wide` rows may say.
pub mod words {
    pub use super::Function::*;
    pub use crate::meaning::format::{BF6, BF8, BF16, F16, F32, FP4, FP6, FP8};
}

/// The conversions have the number of elements, and the formats of the source and the result.
#[derive(Clone, Copy)]
pub enum Function {
    Widen(usize, Format, Format),
    Narrow(usize, Format, Format),
    /// Takes from two sources by turns.
    Interleave(usize, Format, Format),
    /// Rounds stochastically.
    Dither(usize, Format, Format),
    /// With the bits of an entry.
    LookUp(u32),
    MaskedDistances,
}

/// One lane's operand.
#[derive(Clone, Copy)]
struct Bits([u32; 33]);

impl Bits {
    fn get(&self, index: usize, bits: u32) -> Int {
        let (word, shift) = (index * bits as usize / 32, index as u32 * bits % 32);
        (Int::from(self.0[word + 1]) << 32 | self.0[word]) >> shift & ((1u64 << bits) - 1)
    }

    fn add(&mut self, index: usize, bits: u32, value: u32) {
        let (word, shift) = (index * bits as usize / 32, index as u32 * bits % 32);
        let value = u64::from(value) << shift;
        self.0[word] |= value as u32;
        self.0[word + 1] |= (value >> 32) as u32;
    }
}

pub struct Wide {
    function: Function,
    /// Each with its number of registers, which is 0 for a constant.
    sources: [(Place, usize); 3],
    result: (usize, usize),
    /// Whether each random number serves two elements, with a half for each.
    splits_seeds: bool,
}

impl Wide {
    pub fn new(function: Function, operands: &Operands) -> Result<Wide> {
        let instruction = operands.instruction;
        if operands.modifier(Role::Clamp) != 0 {
            return Err(operands.refuse("with `clamp`"));
        }
        let source = |role| -> Result<_> {
            let place = instruction
                .operand(role)
                .map(|it| operands.typed(it, Type::U32));
            Ok((
                place.unwrap_or(Ok(Place::Constant(0)))?,
                operands.count(role),
            ))
        };
        let first = operands.vector(instruction.operand(Role::Dst), 1)?;
        Ok(Wide {
            function,
            sources: [
                source(Role::Src0)?,
                source(Role::Src1)?,
                source(Role::Src2)?,
            ],
            result: (first.into(), operands.count(Role::Dst)),
            splits_seeds: operands.has(Features::GFX1250),
        })
    }

    #[inline(never)]
    pub fn run(&self, wave: &mut Wave) {
        for lane in lanes_in(wave.exec()) {
            let sources = self.sources.map(|(place, count)| {
                Bits(std::array::from_fn(|at| match place {
                    Place::Constant(value) if at < 2 => (value >> (32 * at)) as u32,
                    _ if at < count => place.after(at).word(wave, lane),
                    _ => 0,
                }))
            });
            let (result, (first, count)) = (self.compute(&sources, &wave.mode), self.result);
            for (register, word) in wave.vgprs[first..][..count].iter_mut().zip(result.0) {
                register[lane] = word;
            }
        }
    }

    fn compute(&self, [a, b, c]: &[Bits; 3], mode: &Mode) -> Bits {
        let (mut d, word) = (Bits([0; _]), |it: &Bits| it.get(0, 32));
        let element = |of: &Bits, at, format: Format| format.value(of.get(at, format.bits()));
        let mut convert =
            |count, to: Format, value: &mut dyn FnMut(usize) -> (f64, Option<Int>)| {
                for at in 0..count {
                    let (value, seed) = value(at);
                    d.add(at, to.bits(), mode.narrow(value, to, seed));
                }
            };
        match self.function {
            Function::Widen(count, from, to) => convert(count, to, &mut |at| {
                (element(a, at, from) * scale(word(b)), None)
            }),
            Function::Narrow(count, from, to) => convert(count, to, &mut |at| {
                (element(a, at, from) / scale(word(b)), None)
            }),
            Function::Interleave(count, from, to) => convert(count, to, &mut |at| {
                (element([a, b][at % 2], at / 2, from) / scale(word(c)), None)
            }),
            Function::Dither(count, from, to) => {
                let mut random = word(b);
                convert(count, to, &mut |at| {
                    let mut seed = random;
                    match self.splits_seeds && at % 2 == 0 {
                        true => seed = seed << 16,
                        false => random = next_random(random),
                    }
                    (element(a, at, from) / scale(word(c)), Some(seed))
                })
            }
            Function::LookUp(bits) => {
                let table = a.get(1, 32) << 96 | word(a) << 64 | b.get(1, 32) << 32 | word(b);
                for at in 0..16 {
                    let entry = table >> (c.get(at, 4) * bits) & ((1 << bits) - 1);
                    d.add(at, bits, entry.0 as u32);
                }
            }
            Function::MaskedDistances => {
                for at in 0..4 {
                    let bytes = (a.get(1, 32) << 32 | word(a)) >> (8 * at as u32);
                    d.0[at] = (masked_distance(bytes, word(b)) + c.get(at, 32)).0 as u32;
                }
            }
        }
        d
    }
}
