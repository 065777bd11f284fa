//! The floating-point formats of up to 32 bits.
//!
//! This is written out because no crate has the 6- and 4-bit formats together with every rounding
//! mode, and because the matrix instructions need it to be inlined.

use super::Int;

/// In the order of the MODE register's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Up,
    Down,
    Zero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    Ieee,
    /// No infinity, and only the highest magnitude is a NaN.
    OneNan,
    /// No infinity, and the NaN is where -0 would be.
    NanForNegativeZero,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    exponent: u8,
    mantissa: u8,
    bias: u8,
    specials: Specials,
}

pub const F32: Format = Format::new(8, 23, Specials::Ieee);
pub const F16: Format = Format::new(5, 10, Specials::Ieee);
pub const BF16: Format = Format::new(8, 7, Specials::Ieee);
pub const FP8: Format = Format::new(4, 3, Specials::OneNan);
pub const BF8: Format = Format::new(5, 2, Specials::Ieee);
pub const FP8_FNUZ: Format = Format::new(4, 3, Specials::NanForNegativeZero);
pub const BF8_FNUZ: Format = Format::new(5, 2, Specials::NanForNegativeZero);
pub const FP6: Format = Format::new(2, 3, Specials::None);
pub const BF6: Format = Format::new(3, 2, Specials::None);
pub const FP4: Format = Format::new(2, 1, Specials::None);
// These are stored without their signs.
pub const E5M3: Format = Format::new(5, 3, Specials::OneNan);
pub const E5M5: Format = Format::new(5, 5, Specials::Ieee);
pub const E5M6: Format = Format::new(5, 6, Specials::Ieee);

/// For an exponent that a normal `f64` can have.
#[inline(always)]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// The power of two that an 8-bit exponent stands for.
#[inline]
pub fn exponent_scale(exponent: u8) -> f64 {
    match exponent {
        255 => f64::NAN,
        _ => power_of_two(i32::from(exponent) - 127),
    }
}

/// The power of two in the bits of an `f32`.
#[inline]
pub fn scale(bits: Int) -> f64 {
    exponent_scale((bits.0 >> 23) as u8)
}

impl Format {
    const fn new(exponent: u8, mantissa: u8, specials: Specials) -> Format {
        let bias =
            (1 << (exponent - 1)) - 1 + matches!(specials, Specials::NanForNegativeZero) as u8;
        Format {
            exponent,
            mantissa,
            bias,
            specials,
        }
    }

    #[inline(always)]
    pub fn bits(self) -> u32 {
        u32::from(1 + self.exponent + self.mantissa)
    }

    #[inline(always)]
    fn sign(self) -> u32 {
        1 << (self.exponent + self.mantissa)
    }

    /// The bits of the largest finite value.
    #[inline(always)]
    fn largest(self) -> u32 {
        match self.specials {
            Specials::Ieee => self.sign() - (1 << self.mantissa) - 1,
            Specials::OneNan => self.sign() - 2,
            _ => self.sign() - 1,
        }
    }

    /// Of the low bits. An `f32` holds every value, and a NaN keeps its payload.
    #[inline(always)]
    pub fn single(self, bits: u32) -> f32 {
        let (sign, magnitude) = (bits & self.sign(), bits & (self.sign() - 1));
        let aligned = magnitude << (23 - self.mantissa);
        let rebias = f32::from_bits((254 - u32::from(self.bias)) << 23);
        let wide = match self.specials {
            Specials::NanForNegativeZero if sign != 0 && magnitude == 0 => 0x7fc0_0000,
            _ if magnitude > self.largest() => aligned | 0x7f80_0000,
            _ => (f32::from_bits(aligned) * rebias).to_bits(),
        };
        f32::from_bits(wide | sign << (32 - self.bits()))
    }

    /// Of the low bits. A signalling NaN stays one.
    #[inline]
    pub fn value(self, bits: Int) -> f64 {
        let single = self.single(bits.0 as u32);
        let bits = u64::from(single.to_bits());
        match single.is_nan() {
            true => f64::from_bits(bits >> 31 << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << 29),
            false => single.into(),
        }
    }

    /// The two values in the low bits.
    #[inline]
    pub fn pair(self, bits: Int) -> [f64; 2] {
        [self.value(bits), self.value(bits >> self.bits())]
    }

    /// With `saturates`, a finite value that is too large gives the largest there is.
    pub fn encode(self, value: f64, rounding: Rounding, saturates: bool) -> u32 {
        let outward = [Rounding::Up, Rounding::Down][usize::from(value.is_sign_negative())];
        let overflows = !saturates && (rounding == outward || rounding == Rounding::Nearest);
        self.round(value, overflows, |whole, rest| match rounding {
            Rounding::Nearest => rest > 0.5 || rest == 0.5 && whole & 1 == 1,
            _ => rounding == outward && rest > 0.0,
        })
    }

    /// Adds the seed, as a fraction of the last place, to the magnitude, and truncates.
    pub fn dither(self, value: f64, seed: u32, saturates: bool) -> u32 {
        let fraction = f64::from(seed) * power_of_two(-32);
        self.round(value, !saturates, |_, rest| rest + fraction >= 1.0)
    }

    /// `carries` gets the magnitude in units of its last place, and says whether to round it up.
    #[inline(always)]
    fn round(self, value: f64, overflows: bool, carries: impl Fn(i64, f64) -> bool) -> u32 {
        let sign = u32::from(value.is_sign_negative()) * self.sign();
        let beyond = match self.specials {
            Specials::NanForNegativeZero => self.sign(),
            Specials::None => sign | self.largest(),
            _ => sign | (self.largest() + 1),
        };
        if value.is_nan() && self.specials == Specials::Ieee {
            let payload = (value.to_bits() << 12 >> (64 - self.mantissa)) as u32;
            return beyond | payload | 1 << (self.mantissa - 1);
        } else if !value.is_finite() {
            return beyond;
        }
        let (bias, mantissa) = (i32::from(self.bias), i32::from(self.mantissa));
        let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(1 - bias);
        // The value in units of its last place.
        let units = value.abs() * power_of_two(mantissa - exponent);
        let (whole, rest) = (units as i64, units - units as i64 as f64);
        let carries = carries(whole, rest);
        let magnitude = (i64::from(exponent + bias - 1) << mantissa) + whole + i64::from(carries);
        match magnitude {
            0 if self.specials == Specials::NanForNegativeZero => 0,
            _ if magnitude <= self.largest().into() => sign | magnitude as u32,
            _ if overflows => beyond,
            _ => sign | self.largest(),
        }
    }
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half};
    use rustc_apfloat::{Float, FloatConvert, Round};

    use super::*;

    /// Every value, and the points at and around the middle of each gap.
    fn agrees_with_apfloat<T: Float + FloatConvert<Double>>(format: Format, modes: usize)
    where
        Double: FloatConvert<T>,
    {
        let ours = [
            Rounding::Nearest,
            Rounding::Up,
            Rounding::Down,
            Rounding::Zero,
        ];
        let theirs = [
            Round::NearestTiesToEven,
            Round::TowardPositive,
            Round::TowardNegative,
            Round::TowardZero,
        ];
        for bits in
            (0..format.sign() * 2).filter(|it| it % 7 == 0 || it & 63 > 59 || format.bits() == 8)
        {
            let value = format.value(bits.into());
            let wide: Double = T::from_bits(bits.into()).convert(&mut false).value;
            assert_eq!(value.is_nan(), wide.is_nan());
            if value.is_nan() {
                continue;
            }
            assert_eq!(u128::from(value.to_bits()), wide.to_bits());
            let gap = (value - format.value((bits ^ 1).into())).abs();
            let middle = value + gap.copysign(value) / 2.0;
            for point in [value, middle, middle.next_up(), middle.next_down()]
                .into_iter()
                .filter(|it| !it.is_nan())
            {
                for (ours, theirs) in ours.into_iter().zip(theirs).take(modes) {
                    let narrow: T = Double::from_bits(point.to_bits().into())
                        .convert_r(theirs, &mut false)
                        .value;
                    assert_eq!(
                        u128::from(format.encode(point, ours, false)),
                        narrow.to_bits(),
                        "{point} {ours:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn formats_agree_with_apfloat() {
        agrees_with_apfloat::<Half>(F16, 4);
        agrees_with_apfloat::<BFloat>(BF16, 4);
        agrees_with_apfloat::<Float8E5M2>(BF8, 4);
        agrees_with_apfloat::<Float8E4M3FN>(FP8, 1);
    }

    #[test]
    fn the_other_formats_have_their_published_ranges() {
        for (format, smallest, largest) in [
            (FP8_FNUZ, 1.0 / 1024.0, 240.0),
            (BF8_FNUZ, 1.0 / 131_072.0, 57344.0),
            (FP6, 0.125, 7.5),
            (BF6, 0.0625, 28.0),
            (FP4, 0.5, 6.0),
        ] {
            assert_eq!(format.value(Int(1)), smallest);
            let saturated = format.encode(1e9, Rounding::Nearest, true);
            assert_eq!(format.value(saturated.into()), largest);
        }
        assert!(FP8_FNUZ.value(Int(0x80)).is_nan());
        assert_eq!(FP8_FNUZ.encode(-0.0, Rounding::Nearest, false), 0);
    }
}
