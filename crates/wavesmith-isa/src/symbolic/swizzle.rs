//! What follows `offset:` in `ds_swizzle_b32`: `swizzle(SWAP,4)`, or a number.

use super::lanes;
use super::words::SWIZZLE_MODES;
use crate::Target;
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

/// Each lane reads lane `(own & and | or) ^ xor` of its group of 32.
#[derive(Clone, Copy, Default)]
struct Masks {
    and: i64,
    or: i64,
    xor: i64,
}

impl Masks {
    fn encode(self) -> i64 {
        self.and | self.or << 5 | self.xor << 10
    }

    fn flipping(xor: i64) -> i64 {
        Masks {
            and: 31,
            or: 0,
            xor,
        }
        .encode()
    }
}

pub(crate) fn parse(
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    if !cursor.eat_name("swizzle") {
        return expressions.constant_in(cursor, "the offset", 0, 0xffff);
    }
    cursor.expect(b'(')?;
    let mode = SWIZZLE_MODES.take(cursor, target, "a swizzle mode")?;
    cursor.expect(b',')?;
    let bits = match mode.name() {
        "QUAD_PERM" => lanes::parse(cursor, expressions, 4)?,
        "BITMASK_PERM" => parse_pattern(cursor)?,
        "BROADCAST" => {
            let size = parse_group_size(cursor, expressions, 2, 32)?;
            cursor.expect(b',')?;
            let or = expressions.constant_in(cursor, "the lane", 0, size - 1)?;
            Masks {
                and: 32 - size,
                or,
                xor: 0,
            }
            .encode()
        }
        "SWAP" => Masks::flipping(parse_group_size(cursor, expressions, 1, 16)?),
        "REVERSE" => Masks::flipping(parse_group_size(cursor, expressions, 2, 32)? - 1),
        "ROTATE" => {
            let right = expressions.constant_in(cursor, "the direction", 0, 1)?;
            cursor.expect(b',')?;
            right << 10 | expressions.constant_in(cursor, "the distance", 0, 31)? << 5
        }
        _ => expressions.constant_in(cursor, "the FFT pattern", 0, 31)?,
    };
    cursor.expect(b')')?;
    Ok(mode.value() | bits)
}

fn parse_group_size(
    cursor: &mut Cursor,
    expressions: &mut impl Expressions,
    min: i64,
    max: i64,
) -> Result<i64, Fault> {
    let start = cursor.pos;
    let size = expressions.constant_in(cursor, "the group size", min, max)?;
    if size.count_ones() == 1 {
        return Ok(size);
    }
    let message = format!("the group size is {size}, but must be a power of two");
    Err(Fault::error(
        "out-of-range",
        cursor.span_from(start),
        message,
    ))
}

fn parse_pattern(cursor: &mut Cursor) -> Result<i64, Fault> {
    let malformed = || {
        cursor
            .expected("five of 0, 1, p and i in quotes")
            .with_help("each sets, preserves or inverts a bit of the lane number, as in \"01pip\"")
    };
    let Some([b'"', pattern @ .., b'"']) = cursor.rest().get(..7) else {
        return Err(malformed());
    };
    let mut masks = Masks::default();
    for (bit, letter) in pattern.iter().rev().enumerate() {
        if !b"01pi".contains(letter) {
            return Err(malformed());
        }
        masks.and |= i64::from(b"pi".contains(letter)) << bit;
        masks.or |= i64::from(*letter == b'1') << bit;
        masks.xor |= i64::from(*letter == b'i') << bit;
    }
    cursor.advance(7);
    Ok(masks.encode())
}

pub(crate) fn print(value: i64, target: &Target, out: &mut Vec<u8>) {
    let masks = Masks {
        and: value & 31,
        or: value >> 5 & 31,
        xor: value >> 10 & 31,
    };
    let Masks { and, or, xor } = masks;
    let (only_flips, group) = (and == 31 && or == 0, 32 - and);
    match SWIZZLE_MODES.name_of(value & 0xe000, target) {
        Some("FFT") => print_call("FFT", &[and], out),
        Some("ROTATE") => print_call("ROTATE", &[xor & 1, or], out),
        _ if value >> 8 == 0x80 => {
            out.text("swizzle(QUAD_PERM,");
            lanes::print(value, 4, out);
            out.push(b')');
        }
        _ if value >= 0x8000 => out.decimal(value),
        _ if only_flips && xor.count_ones() == 1 => print_call("SWAP", &[xor], out),
        _ if only_flips && xor > 0 && (xor + 1).count_ones() == 1 => {
            print_call("REVERSE", &[xor + 1], out)
        }
        _ if group > 1 && group.count_ones() == 1 && or < group && xor == 0 => {
            print_call("BROADCAST", &[group, or], out)
        }
        _ => print_pattern(masks, out),
    }
}

fn print_call(mode: &str, arguments: &[i64], out: &mut Vec<u8>) {
    out.text("swizzle(");
    out.text(mode);
    for &argument in arguments {
        out.push(b',');
        out.decimal(argument);
    }
    out.push(b')');
}

fn print_pattern(Masks { and, or, xor }: Masks, out: &mut Vec<u8>) {
    out.text("swizzle(BITMASK_PERM,\"");
    let (from_zero, from_one) = (or ^ xor, (and | or) ^ xor);
    for bit in (0..5).rev() {
        out.push(match (from_zero >> bit & 1, from_one >> bit & 1) {
            (0, 0) => b'0',
            (0, _) => b'p',
            (_, 0) => b'i',
            _ => b'1',
        });
    }
    out.text("\")");
}
