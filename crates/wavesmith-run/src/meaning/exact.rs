//! Arithmetic for the rounding modes that Rust lacks.

use std::ops::{Add, Mul, Sub};

use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use super::Int;
use super::float::Real;
use super::format::Rounding;

/// A value of 113 bits, whose last is set if any beyond it would be. Rounding that to a narrower
/// format gives the same as rounding the true result.
#[derive(Clone, Copy)]
pub struct Exact {
    value: Quad,
    /// It decides the sign of a sum that is 0.
    rounds_down: bool,
}

fn odd_bits(truncated: StatusAnd<impl Float>) -> u128 {
    truncated.value.to_bits() | u128::from(truncated.status.contains(Status::INEXACT))
}

impl Exact {
    pub fn new(value: f64, rounding: Rounding) -> Exact {
        Exact {
            value: Double::from_bits(value.to_bits().into())
                .convert(&mut false)
                .value,
            rounds_down: rounding == Rounding::Down,
        }
    }

    fn with(self, operation: impl Fn(Round) -> StatusAnd<Quad>) -> Exact {
        let mut value = Quad::from_bits(odd_bits(operation(Round::TowardZero)));
        if value.is_zero() && self.rounds_down {
            value = operation(Round::TowardNegative).value;
        }
        Exact { value, ..self }
    }

    pub fn mul_add(self, factor: Exact, addend: Exact) -> Exact {
        // The product of two doubles has only 106 bits.
        self * factor + addend
    }

    pub fn ldexp(self, exponent: Int) -> Exact {
        let value = self.value.scalbn(exponent.0.clamp(-4096, 4096) as i32);
        Exact { value, ..self }
    }

    /// A double that can be rounded again.
    pub fn to_odd(self) -> f64 {
        let narrow: StatusAnd<Double> = self.value.convert_r(Round::TowardZero, &mut false);
        match self.value.is_finite() {
            true => f64::from_bits(odd_bits(narrow) as u64),
            false => f64::from_bits(narrow.value.to_bits() as u64),
        }
    }

    pub fn round(self, rounding: Rounding) -> f64 {
        let round = match rounding {
            Rounding::Nearest => Round::NearestTiesToEven,
            Rounding::Up => Round::TowardPositive,
            Rounding::Down => Round::TowardNegative,
            Rounding::Zero => Round::TowardZero,
        };
        let narrow: Double = self.value.convert_r(round, &mut false).value;
        f64::from_bits(narrow.to_bits() as u64)
    }
}

impl From<Int> for Exact {
    fn from(value: Int) -> Exact {
        Exact::new(value.real(), Rounding::Nearest)
    }
}

impl Add for Exact {
    type Output = Exact;
    fn add(self, other: Exact) -> Exact {
        self.with(|round| self.value.add_r(other.value, round))
    }
}

impl Sub for Exact {
    type Output = Exact;
    fn sub(self, other: Exact) -> Exact {
        self.with(|round| self.value.add_r(-other.value, round))
    }
}

impl Mul for Exact {
    type Output = Exact;
    fn mul(self, other: Exact) -> Exact {
        self.with(|round| self.value.mul_r(other.value, round))
    }
}
