//! The integers of the table's rows.

use std::cmp::Ordering;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Shl, Shr, Sub};

/// Wide enough that a carry or an overflow is there to be looked at. Where only the low bits are
/// used, the compiler narrows the arithmetic to them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Int(pub i128);

macro_rules! from {
    ($($narrow:ty),*) => {$(
        impl From<$narrow> for Int {
            #[inline(always)]
            fn from(value: $narrow) -> Int {
                Int(value as i128)
            }
        }
    )*};
}
from!(bool, u8, i8, u16, i16, u32, i32, u64, i64, i128);

macro_rules! operators {
    ($($name:ident $method:ident |$a:ident, $b:ident| $value:expr;)*) => {$(
        impl<T: Into<Int>> $name<T> for Int {
            type Output = Int;
            #[inline(always)]
            fn $method(self, other: T) -> Int {
                let ($a, $b) = (self.0, other.into().0);
                Int($value)
            }
        }
    )*};
}
operators! {
    Add add |a, b| a.wrapping_add(b);
    Sub sub |a, b| a.wrapping_sub(b);
    Mul mul |a, b| a.wrapping_mul(b);
    BitAnd bitand |a, b| a & b;
    BitOr bitor |a, b| a | b;
    BitXor bitxor |a, b| a ^ b;
    Shl shl |a, b| a.wrapping_shl(b as u32);
    Shr shr |a, b| a.wrapping_shr(b as u32);
}

impl Not for Int {
    type Output = Int;
    #[inline(always)]
    fn not(self) -> Int {
        Int(!self.0)
    }
}

impl Neg for Int {
    type Output = Int;
    #[inline(always)]
    fn neg(self) -> Int {
        Int(self.0.wrapping_neg())
    }
}

impl PartialEq<i32> for Int {
    #[inline(always)]
    fn eq(&self, other: &i32) -> bool {
        self.0 == i128::from(*other)
    }
}

impl PartialOrd<i32> for Int {
    #[inline(always)]
    fn partial_cmp(&self, other: &i32) -> Option<Ordering> {
        self.0.partial_cmp(&i128::from(*other))
    }
}

#[inline(always)]
pub fn select(condition: bool, yes: Int, no: Int) -> Int {
    if condition { yes } else { no }
}

#[inline(always)]
pub fn ones(count: Int) -> Int {
    (Int(1) << count) - 1
}

/// The low bits, read as a signed number.
#[inline(always)]
pub fn signed(value: Int, bits: i32) -> Int {
    value << (128 - bits) >> (128 - bits)
}

#[inline(always)]
pub fn saturate(value: Int, bits: i32, is_signed: bool) -> Int {
    let largest = ones((bits - i32::from(is_signed)).into());
    value.min(largest).max(select(is_signed, !largest, Int(0)))
}

#[inline(always)]
pub fn field(value: Int, start: Int, width: Int, is_signed: bool) -> Int {
    let bits = value >> start & ones(width);
    let sign = select(is_signed, Int(1) << width >> 1, Int(0));
    (bits ^ sign) - sign
}

/// The first goes in the low bits.
#[inline(always)]
pub fn join(parts: [impl Into<Int>; 2], bits: u32) -> Int {
    let [low, high] = parts.map(|it| it.into() & ones(bits.into()));
    high << bits | low
}

#[inline(always)]
pub fn count(value: Int) -> Int {
    (value.0 as u64).count_ones().into()
}

#[inline(always)]
pub fn reversed(value: Int) -> Int {
    (value.0 as u64).reverse_bits().into()
}

#[inline(always)]
pub fn lowest(value: Int) -> Int {
    select(
        value == 0,
        Int(-1),
        (value.0 as u64).trailing_zeros().into(),
    )
}

#[inline(always)]
pub fn leading(value: Int, bits: u32) -> Int {
    let zeros = Int::from((value.0 as u64).leading_zeros()) - (64 - bits);
    select(value == 0, Int(-1), zeros)
}

/// Makes `to` set bits of each `from` bits of which any is set.
pub fn regroup(value: Int, from: u32, to: u32) -> Int {
    let groups = (0..64 / from.max(to)).filter(|it| value >> (it * from) & ones(from.into()) != 0);
    groups.fold(Int(0), |all, it| all | ones(to.into()) << (it * to))
}

/// Bits of `a`, `b` and `c` make an index into the table, with `a`'s on top.
#[inline(always)]
pub fn truth_table(table: Int, a: Int, b: Int, c: Int) -> Int {
    let choose = |by: Int, yes: Int, no: Int| by & yes | !by & no;
    let entry = |index: i32| -(table >> index & 1);
    let by_c = |index: i32| choose(c, entry(index + 1), entry(index));
    choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)))
}

pub fn pick_bytes(pair: Int, selectors: Int) -> Int {
    let pair = pair.0 as u64;
    let pick = |selector: u8| match selector {
        0..8 => (pair >> (8 * selector)) as u8,
        8..12 => ((pair >> (16 * (selector - 8) + 8)) as i8 >> 7) as u8,
        12 => 0,
        _ => 255,
    };
    u32::from_le_bytes((selectors.0 as u32).to_le_bytes().map(pick)).into()
}

/// The parts of a register, from the lowest.
#[inline(always)]
fn parts(value: Int, bits: u32, is_signed: bool) -> impl Iterator<Item = Int> {
    (0..32 / bits).map(move |it| field(value, (it * bits).into(), bits.into(), is_signed))
}

pub fn distance(a: Int, b: Int, bits: u32) -> Int {
    let pairs = parts(a, bits, false).zip(parts(b, bits, false));
    pairs.fold(Int(0), |sum, (a, b)| sum + (a - b).max(b - a))
}

/// Leaves out the bytes where `b` has 0.
pub fn masked_distance(a: Int, b: Int) -> Int {
    distance(a & regroup(b, 8, 8), b, 8)
}

/// Puts `count` parts of this many bits side by side, from the lowest.
pub fn concatenate(count: i32, bits: i32, part: impl Fn(i32) -> Int) -> Int {
    (0..count).fold(Int(0), |all, at| {
        all | (part(at) & ones(bits.into())) << (at * bits)
    })
}

/// One step of the hardware's shift register.
#[inline(always)]
pub fn next_random(seed: Int) -> Int {
    ((seed << 1) ^ ((seed >> 31 & 1) * 197)) & u32::MAX
}

#[inline(always)]
pub fn dot(a: Int, b: Int, bits: u32, are_signed: [bool; 2]) -> Int {
    let pairs = parts(a, bits, are_signed[0]).zip(parts(b, bits, are_signed[1]));
    pairs.fold(Int(0), |sum, (a, b)| sum + a * b)
}

pub fn average_bytes(a: Int, b: Int, round_up: Int) -> Int {
    let average = |at: u32| ((a >> at & 255) + (b >> at & 255) + (round_up >> at & 1)) >> 1 << at;
    average(0) | average(8) | average(16) | average(24)
}

/// The number of the bit that `v_cmp_class` has for a float with these bits.
#[inline(always)]
pub fn class(bits: Int, exponent_bits: u32, mantissa_bits: u32) -> Int {
    let (all_ones, mantissa) = (
        ones(exponent_bits.into()),
        bits & ones(mantissa_bits.into()),
    );
    let exponent = bits >> mantissa_bits & all_ones;
    // Zero, denormal, normal and infinite, which are listed outward from the middle.
    let size = match () {
        _ if exponent == all_ones && mantissa != 0 => return mantissa >> (mantissa_bits - 1),
        _ if exponent == all_ones => 3,
        _ if exponent != 0 => 2,
        _ => i128::from(mantissa != 0),
    };
    let is_negative = bits >> (exponent_bits + mantissa_bits) != 0;
    Int(if is_negative { 5 - size } else { 6 + size })
}
