//! A wave's MODE register, and how floats enter and leave a formula under it.

use wavesmith_isa::Target;

use super::exact::Exact;
use super::float::Real;
use super::format::{BF8, BF8_FNUZ, BF16, F16, F32, FP8, FP8_FNUZ, Format, Rounding};
use super::int::join;
use super::{Int, Type};

#[derive(Clone, Copy)]
pub struct Mode {
    pub register: u32,
    /// For `f32`, and for the other sizes.
    pub rounding: [Rounding; 2],
    /// What is left of a denormal, as a mask: for sources and results in `f32`, then in other sizes.
    denormals: [u64; 4],
    pub ieee: bool,
    clamps_nan: bool,
    /// Whether a narrow result that overflows gives the largest value.
    pub saturates: bool,
    always_scales: bool,
    pub fp8: Format,
    pub bf8: Format,
}

/// The fields of the descriptor that give MODE its first value, each with its lowest bit.
const FIELDS: [(&str, u32); 7] = [
    ("float_round_mode_32", 0),
    ("float_round_mode_16_64", 2),
    ("float_denorm_mode_32", 4),
    ("float_denorm_mode_16_64", 6),
    ("dx10_clamp", 8),
    ("ieee_mode", 9),
    ("fp16_overflow", 23),
];

#[inline(always)]
fn flush_f32(bits: u32, kept: u64) -> u32 {
    if bits & 0x7f80_0000 == 0 {
        bits & (kept as u32 | 1 << 31)
    } else {
        bits
    }
}

#[inline(always)]
fn flush_f64(bits: u64, kept: u64) -> u64 {
    if bits & 0x7ff << 52 == 0 {
        bits & (kept | 1 << 63)
    } else {
        bits
    }
}

#[inline(always)]
fn flush_f16(bits: u64, kept: u64) -> u64 {
    if bits & 0x7c00 == 0 {
        bits & (kept | 1 << 15)
    } else {
        bits
    }
}

impl Mode {
    pub fn at_start(field: impl Fn(&str) -> u32, target: &Target) -> Mode {
        Mode::new(FIELDS.iter().map(|it| field(it.0) << it.1).sum(), target)
    }

    pub fn new(register: u32, target: &Target) -> Mode {
        use Rounding::*;
        let (bit, hardware) = (|at: u32| register >> at & 1 != 0, target.hardware());
        let (has_ieee_mode, is_fnuz) = (hardware.has_ieee_mode, hardware.has_fnuz_floats);
        Mode {
            register,
            rounding: [0, 2].map(|at| [Nearest, Up, Down, Zero][(register >> at & 3) as usize]),
            denormals: [4, 5, 6, 7].map(|at| if bit(at) { u64::MAX } else { 0 }),
            ieee: bit(9) && has_ieee_mode,
            clamps_nan: bit(8) || !has_ieee_mode,
            saturates: bit(23),
            always_scales: !has_ieee_mode,
            fp8: if is_fnuz { FP8_FNUZ } else { FP8 },
            bf8: if is_fnuz { BF8_FNUZ } else { BF8 },
        }
    }

    /// Whether any result is rounded other than to nearest.
    #[inline(always)]
    pub fn is_directed(&self) -> bool {
        self.register & 15 != 0
    }

    /// Whether a result of this type is rounded to nearest.
    #[inline]
    pub fn is_nearest(&self, result: Type) -> bool {
        self.rounding[usize::from(result != Type::F32)] == Rounding::Nearest
    }

    #[inline(always)]
    pub fn read_f32(&self, bits: u64) -> f32 {
        f32::from_bits(flush_f32(bits as u32, self.denormals[0]))
    }

    #[inline(always)]
    pub fn read_f64(&self, bits: u64) -> f64 {
        f64::from_bits(flush_f64(bits, self.denormals[2]))
    }

    /// Formulas work on 16-bit floats as `f64`, in which their sums and products round only once.
    pub fn read_f16(&self, bits: u64) -> f64 {
        F16.value(flush_f16(bits, self.denormals[2]).into())
    }

    pub fn read_bf16(&self, bits: u64) -> f64 {
        BF16.value(bits.into())
    }

    #[inline(always)]
    pub fn write_f32(&self, value: impl Real) -> u64 {
        flush_f32(value.single().to_bits(), self.denormals[1]).into()
    }

    #[inline(always)]
    pub fn write_f64(&self, value: impl Real) -> u64 {
        flush_f64(value.real().to_bits(), self.denormals[3])
    }

    #[inline(always)]
    pub fn write_f16(&self, value: impl Real) -> u64 {
        self.f16_bits(value.real(), Rounding::Nearest)
    }

    #[inline(always)]
    pub fn write_bf16(&self, value: impl Real) -> u64 {
        BF16.encode(value.real(), Rounding::Nearest, false).into()
    }

    pub fn f16_bits(&self, value: f64, rounding: Rounding) -> u64 {
        flush_f16(
            F16.encode(value, rounding, self.saturates).into(),
            self.denormals[3],
        )
    }

    pub fn round_f16(&self, value: Exact, rounding: Rounding) -> u64 {
        self.f16_bits(value.to_odd(), rounding)
    }

    pub fn round_f32(&self, value: Exact, rounding: Rounding) -> u64 {
        self.write_f32(f32::from_bits(F32.encode(value.to_odd(), rounding, false)))
    }

    pub fn round_f64(&self, value: Exact, rounding: Rounding) -> u64 {
        self.write_f64(value.round(rounding))
    }

    /// Rounds to nearest or, with a seed, stochastically.
    pub fn narrow(&self, value: impl Real, format: Format, seed: Option<Int>) -> u32 {
        let saturates = self.saturates && format != F32 && format != BF16;
        match seed {
            Some(seed) => format.dither(value.real(), seed.0 as u32, saturates),
            None => format.encode(value.real(), Rounding::Nearest, saturates),
        }
    }

    /// Two values side by side, rounded to nearest.
    pub fn pack(&self, values: [impl Real; 2], format: Format) -> Int {
        join(
            values.map(|it| self.narrow(it, format, None)),
            format.bits(),
        )
    }

    /// The same, rounded stochastically.
    pub fn dither(&self, values: [impl Real; 2], format: Format, seeds: [Int; 2]) -> Int {
        let bits = [0, 1].map(|at| self.narrow(values[at], format, Some(seeds[at])));
        join(bits, format.bits())
    }

    /// In the unscaled conversions to 8 bits, even an infinity saturates.
    pub fn finite(&self, value: impl Real) -> f64 {
        match self.saturates {
            true => value.real().clamp(-1e9, 1e9),
            false => value.real(),
        }
    }

    /// Applies `omod` and `clamp` to a float.
    pub fn modify(&self, bits: u64, result: Type, omod: u8, clamps: bool) -> u64 {
        let is_single = result == Type::F32;
        let flushes = self.denormals[if is_single { 1 } else { 3 }] == 0;
        let scales = omod != 0 && (self.always_scales || flushes && !self.ieee);
        let mode = Mode {
            denormals: [u64::MAX; 4],
            ..*self
        };
        let (mut value, least) = match result {
            Type::F16 => (mode.read_f16(bits), 1.0 / 16384.0),
            Type::Bf16 => (mode.read_bf16(bits), f32::MIN_POSITIVE.into()),
            Type::F32 => (mode.read_f32(bits).into(), f32::MIN_POSITIVE.into()),
            _ => (mode.read_f64(bits), f64::MIN_POSITIVE),
        };
        if scales {
            value *= [1.0, 2.0, 4.0, 0.5][usize::from(omod & 3)];
            value = if value.abs() < least { 0.0 } else { value };
        }
        if clamps && (self.clamps_nan || !value.is_nan()) {
            value = if value > 0.0 { value.min(1.0) } else { 0.0 };
        }
        match result {
            Type::F16 => mode.write_f16(value),
            Type::Bf16 => mode.write_bf16(value),
            Type::F32 => mode.write_f32(value),
            _ => mode.write_f64(value),
        }
    }
}
