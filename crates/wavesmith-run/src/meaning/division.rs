//! The helpers of the sequences that divide, and that reduce an angle.

use super::Int;
use super::exact::Exact;
use super::float::{Float, frexp};
use super::format::Rounding;

/// The power of two by which a division is moved away from the ends of the range.
fn step<F: Float>() -> i128 {
    if F::BIAS == f32::BIAS { 64 } else { 128 }
}

/// `value` is the denominator or the numerator. The flag says that only one of the two is scaled, so
/// that the quotient must be scaled back.
pub fn division_scale<F: Float>(value: F, denominator: F, numerator: F) -> (F, bool) {
    if numerator.real() == 0.0 || denominator.real() == 0.0 {
        return (F::narrow(-f64::NAN), true);
    }
    // The exponents alone decide whether the quotient may be denormal.
    let is_tiny = frexp(numerator).1 - frexp(denominator).1 <= 1 - F::BIAS;
    let is_huge = numerator.exponent() - denominator.exponent() >= (F::BIAS + 1) / 4 * 3;
    let has_tiny_reciprocal = F::narrow(1.0 / denominator.real()).exponent() == 0;
    // The directions in which the denominator and the numerator go.
    let (below, above) = match is_tiny {
        _ if is_huge => (1, 0),
        _ if denominator.exponent() == 0 => (1, 1),
        true if has_tiny_reciprocal => (-1, 0),
        false if has_tiny_reciprocal => (-1, -1),
        true => (0, 1),
        false if numerator.exponent() <= F::MANTISSA + 1 => (1, 1),
        false => (0, 0),
    };
    let direction = if value == denominator { below } else { above };
    (value.ldexp(Int(direction * step::<F>())), below != above)
}

/// The addend is the scaled quotient so far, whose size shows which way it was scaled.
#[inline(never)]
pub fn division_unscale<F: Float>(a: F, b: F, addend: F) -> F {
    let direction = if addend.exponent() > F::BIAS { 1 } else { -1 };
    let [a, b, addend] = [a, b, addend].map(|it| Exact::new(it.real(), Rounding::Nearest));
    let quotient = a.mul_add(b, addend).ldexp(Int(direction * step::<F>()));
    F::narrow(match F::BIAS == f32::BIAS {
        true => quotient.to_odd(),
        false => quotient.round(Rounding::Nearest),
    })
}

pub fn division_fixup<F: Float>(quotient: F, denominator: F, numerator: F) -> F {
    let (below, above) = (denominator.real(), numerator.real());
    let magnitude = match () {
        _ if numerator.is_nan() => return numerator.quiet(),
        _ if denominator.is_nan() => return denominator.quiet(),
        _ if (above / below).is_nan() => return F::narrow(-f64::NAN),
        _ if below == 0.0 || above.is_infinite() => f64::INFINITY,
        _ if above == 0.0 || below.is_infinite() => 0.0,
        _ if numerator.exponent() - denominator.exponent() < -(F::BIAS + F::MANTISSA) => 0.0,
        // The steps before this one overflowed.
        _ if quotient.is_nan() => f64::INFINITY,
        _ => quotient.real().abs(),
    };
    let is_negative = denominator.is_negative() != numerator.is_negative();
    F::narrow(if is_negative { -magnitude } else { magnitude })
}

/// The first 1,201 bits after the point.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

pub fn two_over_pi(angle: f64, segment: Int) -> f64 {
    let start = 53 * segment.0 as usize + (angle.exponent() - 1077).max(0) as usize;
    let word = |index: usize| u128::from(TWO_OVER_PI.get(index).copied().unwrap_or(0));
    let bits = (word(start / 64) << 64 | word(start / 64 + 1)) << (start % 64) >> 75;
    // For the largest angles the result would be denormal.
    let lift = if angle.exponent() >= 1968 { 128 } else { 0 };
    let scaled = Exact::new(bits as f64, Rounding::Zero).ldexp(Int(lift - 53 - start as i128));
    scaled.round(Rounding::Zero)
}
