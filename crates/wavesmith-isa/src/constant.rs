//! Constants: what a number becomes in an operand of each type, and which ones are inline.

use crate::operand::{LITERAL_CODE, LITERAL64_CODE, Operand, kind};
use crate::tables::{Codec, Layout, Slot, rule};
use crate::{Features, Target};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Status};
use wavesmith_text::print::Print;

/// How an operand reads a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    I16,
    F16,
    Bf16,
    Pki16,
    Pkf16,
    Pkbf16,
    /// Two 16-bit floats, both of which an inline constant fills.
    Splat,
    /// Two 16-bit floats that take no inline constant.
    Raw,
    /// One such float.
    Rawhalf,
    B32,
    Pkf32,
    B64,
    F64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Half,
    BFloat,
    Single,
    Double,
}

const FIRST_FLOAT_CODE: u16 = 240;

/// The inline floats in the order of their codes, with their bits in each `Format`.
static INLINE_FLOATS: [(&str, [u64; 4]); 9] = [
    ("0.5", [0x3800, 0x3f00, 0x3f00_0000, 0x3fe0 << 48]),
    ("-0.5", [0xb800, 0xbf00, 0xbf00_0000, 0xbfe0 << 48]),
    ("1.0", [0x3c00, 0x3f80, 0x3f80_0000, 0x3ff0 << 48]),
    ("-1.0", [0xbc00, 0xbf80, 0xbf80_0000, 0xbff0 << 48]),
    ("2.0", [0x4000, 0x4000, 0x4000_0000, 0x4000 << 48]),
    ("-2.0", [0xc000, 0xc000, 0xc000_0000, 0xc000 << 48]),
    ("4.0", [0x4400, 0x4080, 0x4080_0000, 0x4010 << 48]),
    ("-4.0", [0xc400, 0xc080, 0xc080_0000, 0xc010 << 48]),
    ("0.15915494", [0x3118, 0x3e22, 0x3e22_f983, INVERSE_TWO_PI]),
];
const INVERSE_TWO_PI: u64 = 0x3fc4_5f30_6dc9_c882;
/// The bits of the fraction in each `Format`.
const FRACTIONS: [u64; 4] = [(1 << 10) - 1, (1 << 7) - 1, (1 << 23) - 1, (1 << 52) - 1];

impl Element {
    /// How many bits a written integer may have.
    pub fn bits(self) -> u32 {
        match self {
            Element::I16 | Element::F16 | Element::Bf16 | Element::Rawhalf => 16,
            Element::B64 | Element::F64 => 64,
            _ => 32,
        }
    }

    pub const fn has_inline(self) -> bool {
        !matches!(self, Element::Raw | Element::Rawhalf)
    }

    fn component_bits(self) -> u32 {
        match self {
            Element::Pki16 | Element::Pkf16 | Element::Pkbf16 | Element::Splat | Element::Raw => 16,
            _ => self.bits(),
        }
    }

    fn format(self) -> Format {
        match self {
            Element::F16 | Element::Pkf16 | Element::Splat => Format::Half,
            Element::Raw | Element::Rawhalf => Format::Half,
            Element::Bf16 | Element::Pkbf16 => Format::BFloat,
            Element::B64 | Element::F64 => Format::Double,
            _ => Format::Single,
        }
    }
}

#[inline(always)]
pub(crate) fn small_code(value: i64) -> u16 {
    (if value >= 0 { 128 + value } else { 192 - value }) as u16
}

/// The integer that has this code, from 128 to 208.
#[inline(always)]
pub(crate) fn small_operand(code: u16) -> Operand {
    let value = if code <= 192 {
        i64::from(code) - 128
    } else {
        192 - i64::from(code)
    };
    Operand {
        code,
        ..Operand::integer(value)
    }
}

#[inline]
pub(crate) fn fits(value: i64, bits: u32) -> bool {
    bits >= 64 || (-1 << (bits - 1)..1 << bits).contains(&value)
}

/// The code of the inline constant that has these bits.
#[inline]
pub(crate) fn inline_code(value: i64, element: Element, target: &Target) -> Option<u16> {
    let (signed, mut bits) = match element {
        Element::Raw | Element::Rawhalf => return None,
        Element::F16 | Element::Bf16 => (i64::from(value as i16), u64::from(value as u16)),
        Element::B64 | Element::F64 => (value, value as u64),
        _ => (i64::from(value as i32), u64::from(value as u32)),
    };
    if (-16..=64).contains(&signed) {
        return Some(small_code(signed));
    }
    if element == Element::Splat {
        bits = if bits >> 16 == bits & 0xffff {
            bits >> 16
        } else {
            0
        };
    }
    // All but the last are powers of two, so most values are ruled out by their fraction.
    let format = element.format() as usize;
    if bits & FRACTIONS[format] != 0 && bits != INLINE_FLOATS[8].1[format] {
        return None;
    }
    let known = &INLINE_FLOATS[..if target.has(Features::GFX8) { 9 } else { 8 }];
    let index = known
        .iter()
        .position(|(_, formats)| formats[format] == bits)?;
    Some(FIRST_FLOAT_CODE + index as u16)
}

/// The bits of the inline float that has this code.
pub(crate) fn inline_float(code: u16, element: Element) -> i64 {
    INLINE_FLOATS[usize::from(code - FIRST_FLOAT_CODE)].1[element.format() as usize] as i64
}

/// Rounds a double once; `None` if it overflows, or is too small to keep its precision.
fn narrow(bits: i64, format: Format) -> Option<i64> {
    fn to<T: Float>(bits: i64) -> Option<i64>
    where
        Double: FloatConvert<T>,
    {
        let converted = Double::from_bits(u128::from(bits as u64)).convert(&mut false);
        let is_lost = converted
            .status
            .intersects(Status::OVERFLOW | Status::UNDERFLOW);
        (!is_lost).then(|| converted.value.to_bits() as i64)
    }
    // Software rounding is slow, and the inline floats need none.
    let mut exact = INLINE_FLOATS[..8].iter().map(|(_, formats)| formats);
    if let Some(formats) = exact.find(|it| it[Format::Double as usize] == bits as u64) {
        return Some(formats[format as usize] as i64);
    }
    match format {
        Format::Half => to::<Half>(bits),
        // The hardware's 1/(2 pi) is truncated, not rounded.
        Format::BFloat if f64::from_bits(bits as u64) == 0.15915494 => Some(0x3e22),
        Format::BFloat => to::<BFloat>(bits),
        Format::Single => to::<Single>(bits),
        Format::Double => Some(bits),
    }
}

/// Why a constant cannot go in a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ConstantError {
    TooWide,
    FloatRange,
    FloatForInteger,
    NotInline,
    Unfoldable,
}

/// What LLVM accepts although the result is not what was written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loss {
    LowHalfOfDouble,
    HighHalf,
    FloatInShortInteger,
    Literal64InLongEncoding,
}

/// A constant as a slot holds it.
pub(crate) struct Encoded {
    pub code: u16,
    /// Its bits at the slot's size.
    pub value: i64,
    pub loss: Option<Loss>,
    /// See `kind::UNCHECKED`.
    pub is_unchecked: bool,
}

#[inline(always)]
pub(crate) fn encode(
    operand: &Operand,
    slot: &Slot,
    layout: &Layout,
    target: &Target,
) -> Result<Encoded, ConstantError> {
    // Nearly every literal is a bare integer in a 32-bit source, which has no special cases.
    let value = operand.value;
    if operand.kind == kind::INTEGER
        && slot.element == Element::B32
        && slot.accepts_any(kind::LITERAL)
        && fits(value, 32)
    {
        let code = inline_code(value, Element::B32, target).unwrap_or(LITERAL_CODE);
        return Ok(Encoded {
            code,
            value,
            loss: None,
            is_unchecked: false,
        });
    }
    encode_any(operand, slot, layout, target)
}

fn encode_any(
    operand: &Operand,
    slot: &Slot,
    layout: &Layout,
    target: &Target,
) -> Result<Encoded, ConstantError> {
    let element = slot.element;
    let is_always_literal = slot.codec == Codec::Literal;
    let takes_literal = is_always_literal || slot.accepts_any(kind::LITERAL);
    let has_literal64 = target.has(Features::GFX1250);
    let is_forced = operand.is(kind::LIT | kind::LIT64);
    let mut value = operand.value;
    let (is_float, has_signs) = (operand.is(kind::FLOAT), operand.is(kind::NEG | kind::ABS));
    if !is_float && !fits(value, element.bits()) {
        return Err(ConstantError::TooWide);
    }
    let is_signed_integer = element == Element::F64 && has_signs && !is_float;
    if is_signed_integer
        && (slot.folds() || is_forced || inline_code(value, element, target).is_none())
    {
        return Err(ConstantError::Unfoldable);
    }
    if slot.folds() && has_signs {
        let sign = 1
            << (if is_float {
                64
            } else {
                element.component_bits()
            } - 1);
        value &= if operand.is(kind::ABS) { !sign } else { !0 };
        value ^= if operand.is(kind::NEG) { sign } else { 0 };
    }
    let inline =
        |value| inline_code(value, element, target).filter(|_| !is_forced && !is_always_literal);

    let mut loss = None;
    if element.bits() < 64 {
        if operand.is(kind::FLOAT) {
            // LLVM judges the range of every 16-bit type as a half's.
            if element.bits() == 16 {
                narrow(value, Format::Half).ok_or(ConstantError::FloatRange)?;
            }
            loss = (element == Element::I16).then_some(Loss::FloatInShortInteger);
            value = narrow(value, element.format()).ok_or(ConstantError::FloatRange)?;
        }
    } else if inline(value).is_none() {
        if !takes_literal {
            return Err(ConstantError::NotInline);
        }
        (value, loss) = widen(
            &Operand { value, ..*operand },
            element,
            is_always_literal,
            layout,
            has_literal64,
        )?;
    }
    let is_short_and_inline = !takes_literal && element.component_bits() == 16;
    if is_short_and_inline && !passes_for_inline(operand, slot, target) {
        return Err(ConstantError::NotInline);
    }
    if let Some(code) = inline(value) {
        return Ok(Encoded {
            code,
            value,
            is_unchecked: false,
            loss: loss.filter(|&loss| loss != Loss::FloatInShortInteger),
        });
    }
    if !takes_literal && !is_short_and_inline {
        return Err(ConstantError::NotInline);
    }
    let has_own_literal = || layout.slots().any(|slot| slot.codec == Codec::Literal);
    let is_long = element.bits() == 64
        && has_literal64
        && match element {
            _ if has_own_literal() => true,
            _ if is_forced => operand.is(kind::LIT64) || !target.has(Features::NEWER),
            Element::F64 => value as u32 != 0,
            _ => layout.has(rule::LITERAL64) && !(0..=i64::from(i32::MAX)).contains(&value),
        };
    if is_long && !layout.has(rule::LITERAL64) {
        loss = Some(Loss::Literal64InLongEncoding);
    }
    Ok(Encoded {
        code: if is_long {
            LITERAL64_CODE
        } else {
            LITERAL_CODE
        },
        value,
        loss,
        is_unchecked: is_forced
            && !is_always_literal
            && !(target.has(Features::LLVM24) && (layout.has(rule::BUS) || has_own_literal()))
            && inline_code(value, element, target).is_some(),
    })
}

/// Whether LLVM lets a constant into a 16-bit operand that takes only inline ones. It judges by
/// 16 bits, and so passes some that are then encoded as a literal.
fn passes_for_inline(operand: &Operand, slot: &Slot, target: &Target) -> bool {
    let element = slot.element;
    // Where the input modifiers of a half do not suit its type, LLVM goes by them.
    let is_integer = match element {
        Element::I16 => !slot.accepts_any(kind::NEG),
        Element::F16 => slot.accepts_any(kind::SEXT) && !slot.accepts_any(kind::NEG),
        _ => element.format() == Format::Single,
    };
    let judged = if element.format() == Format::BFloat {
        Element::Bf16
    } else {
        Element::F16
    };
    let bits = match operand.is(kind::FLOAT) {
        true => narrow(operand.value, judged.format()),
        false => Some(operand.value).filter(|&value| fits(value, 16)),
    };
    let last_code = match is_integer {
        true if operand.is(kind::FLOAT) => 247,
        true => 208,
        false => 248,
    };
    let code = bits.and_then(|bits| inline_code(bits, judged, target));
    code.is_some_and(|code| code <= last_code) && !operand.is(kind::LIT | kind::LIT64)
}

/// The value of a 64-bit literal. A short integer for a double is its high half.
fn widen(
    operand: &Operand,
    element: Element,
    is_always_literal: bool,
    layout: &Layout,
    has_literal64: bool,
) -> Result<(i64, Option<Loss>), ConstantError> {
    let value = operand.value;
    let is_whole = layout.has(rule::LITERAL64);
    let is_halved = operand.is(kind::LIT) && !is_always_literal;
    if operand.is(kind::FLOAT) {
        if element == Element::B64 {
            return Err(ConstantError::FloatForInteger);
        }
        let loss = (value as u32 != 0 && (!is_whole || is_halved)).then_some(Loss::LowHalfOfDouble);
        let kept = if is_whole {
            value
        } else {
            value & !0xffff_ffff
        };
        return Ok((
            if is_halved {
                i64::from((kept >> 32) as u32)
            } else {
                kept
            },
            loss,
        ));
    }
    let is_short = fits(value, 32);
    if !is_short && !has_literal64 {
        return Err(ConstantError::TooWide);
    }
    let loss = (!is_short && operand.is(kind::LIT) && !is_always_literal).then_some(Loss::HighHalf);
    let value = match element {
        _ if is_halved => i64::from(value as u32),
        Element::B64 if !has_literal64 => i64::from(value as u32),
        Element::F64 if !has_literal64 || is_short && !operand.is(kind::LIT64) => value << 32,
        _ => value,
    };
    let needs_whole = if element == Element::F64 {
        value as u32 != 0
    } else {
        !fits(value, 32)
    };
    let is_overlooked = operand.is(kind::LIT64) && is_short;
    if needs_whole && !is_whole && !is_halved && has_literal64 && !is_overlooked {
        return Err(ConstantError::TooWide);
    }
    Ok((value, loss))
}

/// The bits that follow the instruction for an operand that took the literal.
#[inline]
pub(crate) fn literal_bits(operand: &Operand, slot: &Slot) -> u64 {
    let value = operand.value as u64;
    match slot.element {
        _ if operand.is(kind::SYMBOL) => 0,
        _ if operand.code == LITERAL64_CODE => value,
        Element::F64 if !operand.is(kind::LIT) => value >> 32,
        Element::F16 | Element::Bf16 | Element::Rawhalf if slot.codec != Codec::Literal => {
            value & 0xffff
        }
        _ => value & 0xffff_ffff,
    }
}

/// Prints a number as if it were a 32-bit source.
pub(crate) fn print_plain(value: i64, target: &Target, out: &mut Vec<u8>) {
    match inline_code(value, Element::B32, target) {
        Some(code @ FIRST_FLOAT_CODE..) => {
            out.text(INLINE_FLOATS[usize::from(code - FIRST_FLOAT_CODE)].0)
        }
        Some(_) => out.decimal(value as i32),
        None => out.hex(value as u32),
    }
}

/// Prints an encoded constant.
pub(crate) fn print(operand: &Operand, slot: &Slot, out: &mut Vec<u8>) {
    let value = operand.value as u64;
    // Without `lit64()`, a double whose bits fit in 32 would be read back as its high half.
    let is_ambiguous =
        operand.is(kind::FLOAT) && operand.code == LITERAL64_CODE && fits(operand.value, 32);
    if operand.is(kind::LIT | kind::LIT64) || is_ambiguous && slot.element == Element::F64 {
        out.text(if operand.is(kind::LIT) {
            "lit("
        } else {
            "lit64("
        });
        out.hex(value);
        return out.push(b')');
    }
    match (operand.code, slot.element) {
        (_, Element::Raw) if (-16..=64).contains(&(value as i32)) => out.decimal(value as i32),
        (code @ 128..=192, _) => out.decimal(code - 128),
        (code @ 193..=208, _) => out.decimal(192 - i32::from(code)),
        (248, Element::B64 | Element::F64) => out.text("0.15915494309189532"),
        (code @ 240..=248, _) => out.text(INLINE_FLOATS[usize::from(code - FIRST_FLOAT_CODE)].0),
        (_, Element::F64) if value as u32 == 0 => out.hex(value >> 32),
        (_, Element::B64 | Element::F64) => out.hex(value),
        (_, Element::I16 | Element::F16 | Element::Rawhalf) => out.hex(value as u16),
        _ => out.hex(value as u32),
    }
}
