//! The floating-point functions of the table's rows.

use super::Int;
use super::exact::Exact;
use super::format::{F16, Format, Rounding, power_of_two};

/// What a row may give as a float. An integer has at most 32 bits.
pub trait Real: Copy {
    fn real(self) -> f64;

    #[inline(always)]
    fn single(self) -> f32 {
        self.real() as f32
    }
}

impl Real for Int {
    #[inline(always)]
    fn real(self) -> f64 {
        self.0 as i64 as f64
    }
}

impl Real for f64 {
    #[inline(always)]
    fn real(self) -> f64 {
        self
    }
}

impl Real for f32 {
    #[inline(always)]
    fn real(self) -> f64 {
        self.into()
    }

    #[inline(always)]
    fn single(self) -> f32 {
        self
    }
}

pub trait Float: Real + PartialOrd {
    const MANTISSA: i32;
    const BIAS: i32;
    fn narrow(value: f64) -> Self;
    fn is_nan(self) -> bool;
    fn is_signalling(self) -> bool;
    fn is_negative(self) -> bool;
    fn quiet(self) -> Self;
    /// As it is stored.
    fn exponent(self) -> i32;

    fn ldexp(self, exponent: Int) -> Self {
        // In this range the product is exact, or else it is the result's only rounding.
        Self::narrow(match exponent.0 {
            -800..800 => self.real() * power_of_two(exponent.0 as i32),
            _ => Exact::new(self.real(), Rounding::Nearest)
                .ldexp(exponent)
                .round(Rounding::Nearest),
        })
    }
}

macro_rules! floats {
    ($($float:ident),*) => {$(
        impl Float for $float {
            const MANTISSA: i32 = $float::MANTISSA_DIGITS as i32 - 1;
            const BIAS: i32 = $float::MAX_EXP - 1;
            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as $float
            }
            #[inline(always)]
            fn is_nan(self) -> bool {
                self.is_nan()
            }
            #[inline(always)]
            fn is_signalling(self) -> bool {
                self.is_nan() & (self.to_bits() >> (Self::MANTISSA - 1) & 1 == 0)
            }
            #[inline(always)]
            fn is_negative(self) -> bool {
                self.is_sign_negative()
            }
            #[inline(always)]
            fn quiet(self) -> Self {
                $float::from_bits(self.to_bits() | 1 << (Self::MANTISSA - 1))
            }
            #[inline(always)]
            fn exponent(self) -> i32 {
                (self.abs().to_bits() >> Self::MANTISSA) as i32
            }
        }
    )*};
}
floats!(f32, f64);

/// Puts -0 below 0.
#[inline(always)]
fn is_below<F: Float>(a: F, b: F) -> bool {
    (a < b) | (a == b) & a.is_negative()
}

#[inline(always)]
fn number<F: Float>(a: F, b: F, ieee: bool, takes_first: bool) -> F {
    match () {
        _ if ieee & a.is_signalling() | a.is_nan() & b.is_nan() => a.quiet(),
        _ if ieee & b.is_signalling() => b.quiet(),
        _ if takes_first | b.is_nan() => a,
        _ => b,
    }
}

#[inline(always)]
pub fn min<F: Float>(a: F, b: F, ieee: bool) -> F {
    number(a, b, ieee, is_below(a, b))
}

#[inline(always)]
pub fn max<F: Float>(a: F, b: F, ieee: bool) -> F {
    number(a, b, ieee, is_below(b, a))
}

#[inline(always)]
fn nan_or<F: Float>(a: F, b: F, takes_first: bool) -> F {
    match () {
        _ if a.is_nan() => a.quiet(),
        _ if b.is_nan() => b.quiet(),
        _ if takes_first => a,
        _ => b,
    }
}

#[inline(always)]
pub fn minimum<F: Float>(a: F, b: F) -> F {
    nan_or(a, b, is_below(a, b))
}

#[inline(always)]
pub fn maximum<F: Float>(a: F, b: F) -> F {
    nan_or(a, b, is_below(b, a))
}

pub fn median<F: Float>(a: F, b: F, c: F, ieee: bool) -> F {
    match a.is_nan() || b.is_nan() || c.is_nan() {
        true => min(min(a, b, ieee), c, ieee),
        false => maximum(minimum(a, b), minimum(maximum(a, b), c)),
    }
}

#[inline(always)]
pub fn flush(value: f32) -> f32 {
    if value.exponent() == 0 {
        0f32.copysign(value)
    } else {
        value
    }
}

#[inline(always)]
pub fn mad(a: f32, b: f32, c: f32) -> f32 {
    flush(flush(flush(a) * flush(b)) + flush(c))
}

pub fn mad_f16(a: f64, b: f64, c: f64) -> f64 {
    let half = |value: f64| match F16.encode(value, Rounding::Nearest, false) {
        bits if bits & 0x7c00 == 0 => 0f64.copysign(value),
        bits => F16.value(bits.into()),
    };
    half(half(half(a) * half(b)) + half(c))
}

pub fn dot_floats(a: Int, b: Int, formats: [Format; 2]) -> f64 {
    let starts = (0..32).step_by(formats[0].bits() as usize);
    starts
        .map(|at| formats[0].value(a >> at) * formats[1].value(b >> at))
        .sum()
}

pub fn frexp(value: impl Real) -> (f64, i32) {
    let value = value.real();
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let lift = if value.is_subnormal() { 64 } else { 0 };
    let normal = value * power_of_two(lift);
    let mantissa = f64::from_bits(normal.to_bits() & !(0x7ff << 52) | 1022 << 52);
    (mantissa, normal.exponent() - 1022 - lift)
}

pub fn sine(turns: f64) -> f64 {
    // Whole and half turns give exactly 0.
    match turns % 0.5 == 0.0 && turns != 0.0 {
        true => 0.0,
        false => (turns % 1.0 * std::f64::consts::TAU).sin(),
    }
}

/// Where a direction meets a cube around the origin: the face, the two coordinates on it, and twice
/// the longest component.
pub fn cube(x: f32, y: f32, z: f32) -> [f32; 4] {
    let flipped = |value: f32, by: f32| if by < 0.0 { -value } else { value };
    let (first_face, major, s, t) = match () {
        _ if z.abs() >= x.abs() && z.abs() >= y.abs() => (4.0, z, flipped(x, z), -y),
        _ if y.abs() >= x.abs() => (2.0, y, x, flipped(z, y)),
        _ => (0.0, x, flipped(-z, x), -y),
    };
    [first_face + f32::from(major < 0.0), s, t, 2.0 * major]
}

pub fn normalized(value: f64, is_signed: bool) -> i32 {
    let (least, unit) = if is_signed {
        (-1.0, 32767.0)
    } else {
        (0.0, 65535.0)
    };
    (value.clamp(least, 1.0) * unit).round_ties_even() as i32
}
