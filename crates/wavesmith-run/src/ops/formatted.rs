//! The conversions of buffer accesses that have a format.

use wavesmith_isa::{Features, Role, unify_buffer_format};

use super::operand::{Operands, Place};
use crate::finding::{Result, Stop};
use crate::meaning::format::{E5M5, E5M6, F16, Format, Rounding};
use crate::wave::Wave;

/// The bits of each component, from the lowest, by the number of the data format.
const DATA_FORMATS: [&[u32]; 15] = [
    &[],
    &[8],
    &[16],
    &[8; 2],
    &[32],
    &[16; 2],
    &[11, 11, 10],
    &[10, 11, 11],
    &[2, 10, 10, 10],
    &[10, 10, 10, 2],
    &[8; 4],
    &[32; 2],
    &[16; 4],
    &[32; 3],
    &[32; 4],
];

/// Each but the last says whether it is signed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    /// A fraction of the largest integer.
    Normalized(bool),
    /// An integer in memory, and a float in the register.
    Scaled(bool),
    Integer(bool),
    Float,
}

/// What picks the first component. 0 and 1 stand for themselves.
const X: u32 = 4;

pub struct Formatted {
    pub components: usize,
    /// Whether registers hold 16 bits of each.
    is_half: bool,
    resource: Place,
    /// The instruction's own format, which replaces the resource's.
    format: Option<u32>,
    /// From gfx10, the data format and the number format that each format stands for.
    unified: Option<Vec<(u32, u32)>>,
    format_mask: u32,
}

/// How one element lies in memory, and where each component of a register comes from.
pub struct Element {
    bits: &'static [u32],
    number: Number,
    selectors: [u32; 4],
    is_half: bool,
}

impl Formatted {
    pub fn new(components: usize, is_half: bool, operands: &Operands) -> Result<Formatted> {
        let unified = operands.has(Features::GFX10).then(|| {
            let mut unified = vec![(15, 0); 128];
            for (data, number) in (0..128).map(|it| (it / 8, it % 8)) {
                let target = &operands.kernel.target;
                if let Some(format) = unify_buffer_format(data.into(), number.into(), target) {
                    unified[format as usize] = (data, number);
                }
            }
            unified
        });
        Ok(Formatted {
            components,
            is_half,
            resource: operands.place_of(Role::Resource)?,
            format: operands
                .instruction
                .constant(Role::Format)
                .map(|it| it as u32 & 127),
            unified,
            format_mask: if operands.has(Features::GFX11) {
                63
            } else {
                127
            },
        })
    }

    pub fn element(&self, wave: &Wave, stores: bool) -> Result<Element> {
        let word = self.resource.after(3).word(wave, 0);
        let field = word >> 12 & self.format_mask;
        let (data, number) = match (&self.unified, self.format) {
            (Some(unified), format) => unified[format.unwrap_or(field) as usize],
            (None, Some(format)) => (format & 15, format >> 4),
            (None, None) => (field >> 3, field & 7),
        };
        let unknown = || Stop::no_meaning("a buffer access with this format");
        let mut bits = *DATA_FORMATS.get(data as usize).ok_or_else(unknown)?;
        let number = match number {
            0 | 1 => Number::Normalized(number == 1),
            2 | 3 => Number::Scaled(number == 3),
            4 | 5 => Number::Integer(number == 5),
            7 if bits.iter().all(|&it| it >= 10) => Number::Float,
            _ => return Err(unknown()),
        };
        let identity = [0, 1, 2, 3].map(|at| if at < bits.len() as u32 { X + at } else { 0 });
        let selectors = match self.format {
            Some(_) if bits.is_empty() => return Err(unknown()),
            Some(_) => identity,
            // No buffer is bound, so the range check drops the access.
            None if bits.is_empty() => {
                bits = &[32];
                identity
            }
            None => [0, 3, 6, 9].map(|at| word >> at & 7),
        };
        let is_known = match stores {
            true => {
                data == 0
                    || bits.len() <= self.components
                        && selectors.starts_with(&identity[..bits.len()])
            }
            false => selectors[..self.components]
                .iter()
                .all(|it| *it < 2 || identity.contains(it)),
        };
        if !is_known {
            let what = "a buffer access whose format and `dst_sel` do not match its components";
            return Err(Stop::no_meaning(what));
        }
        Ok(Element {
            bits,
            number,
            selectors,
            is_half: self.is_half,
        })
    }
}

fn small_float(bits: u32) -> Format {
    match bits {
        10 => E5M5,
        11 => E5M6,
        _ => F16,
    }
}

fn range(bits: u32, is_signed: bool) -> (f64, f64) {
    let largest = f64::from(u32::MAX >> (32 - bits) >> u32::from(is_signed));
    (if is_signed { -largest - 1.0 } else { 0.0 }, largest)
}

impl Element {
    pub fn size(&self) -> usize {
        self.bits.iter().sum::<u32>() as usize / 8
    }

    /// The value for a register's component.
    pub fn load(&self, stored: u128, component: usize) -> u32 {
        let (selector, number) = (self.selectors[component], self.number);
        let Some(index) = selector
            .checked_sub(X)
            .filter(|&it| (it as usize) < self.bits.len())
        else {
            return match number {
                Number::Integer(_) => selector,
                _ => self.of_float(selector.into(), Rounding::Nearest),
            };
        };
        let (bits, start) = (
            self.bits[index as usize],
            self.bits[..index as usize].iter().sum::<u32>(),
        );
        let on_top = ((stored >> start) as u32) << (32 - bits);
        let integer = |is_signed: bool| match is_signed {
            true => i64::from(on_top as i32 >> (32 - bits)),
            false => i64::from(on_top >> (32 - bits)),
        };
        let value = match number {
            Number::Integer(is_signed) => return integer(is_signed) as u32,
            _ if bits == 32 && !self.is_half => return on_top,
            _ if bits == 32 => return self.of_float(f32::from_bits(on_top).into(), Rounding::Zero),
            Number::Normalized(signed) => {
                (integer(signed) as f64 / range(bits, signed).1).max(-1.0)
            }
            Number::Scaled(is_signed) => integer(is_signed) as f64,
            Number::Float => small_float(bits).value(integer(false).into()),
        };
        self.of_float(value, Rounding::Nearest)
    }

    fn of_float(&self, value: f64, rounding: Rounding) -> u32 {
        match self.is_half {
            true => F16.encode(value, rounding, false),
            false => (value as f32).to_bits(),
        }
    }

    /// The bits for memory. `value` gives each of a register's components.
    pub fn store(&self, value: impl Fn(usize) -> u32) -> u128 {
        let components = self.bits.iter().enumerate();
        components.rfold(0, |all, (index, &bits)| {
            all << bits | u128::from(self.convert(value(index), bits) & u32::MAX >> (32 - bits))
        })
    }

    fn convert(&self, word: u32, bits: u32) -> u32 {
        let real = match (self.number, self.is_half) {
            (Number::Integer(true), true) => (word as i16).into(),
            (Number::Integer(true), false) => (word as i32).into(),
            (Number::Integer(false), true) => (word as u16).into(),
            (Number::Integer(false), false) => word.into(),
            (_, true) => F16.value(word.into()),
            (_, false) if bits == 32 => return word,
            (_, false) => f32::from_bits(word).into(),
        };
        let within = |value: f64, (least, most): (f64, f64)| value.clamp(least, most) as i64 as u32;
        match self.number {
            Number::Integer(is_signed) => within(real, range(bits, is_signed)),
            _ if bits == 32 => (real as f32).to_bits(),
            Number::Normalized(is_signed) => {
                let (least, most) = range(bits, is_signed);
                within((real * most).round_ties_even(), (least.max(-most), most))
            }
            Number::Scaled(is_signed) => within(real, range(bits, is_signed)),
            Number::Float if bits < 16 && real < 0.0 => 0,
            Number::Float => small_float(bits).encode(real, Rounding::Zero, false),
        }
    }
}
