//! Bits of a hardware register: `hwreg(HW_REG_MODE, 0, 4)`, `{id: 1, size: 4}`, or a number.

use super::words::{HARDWARE_REGISTERS, repeated};
use crate::{Hwreg, Target};
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

struct Part {
    name: &'static str,
    what: &'static str,
    shift: u32,
    /// The field holds the value less this.
    min: i64,
    max: i64,
}

const ID: Part = Part {
    name: "id",
    what: "a hardware register",
    shift: 0,
    min: 0,
    max: 63,
};
const OFFSET: Part = Part {
    name: "offset",
    what: "the bit offset",
    shift: 6,
    min: 0,
    max: 31,
};
const SIZE: Part = Part {
    name: "size",
    what: "the number of bits",
    shift: 11,
    min: 1,
    max: 32,
};
/// Offset 0 and size 32.
const WHOLE: i64 = 31 << 11;

impl Part {
    fn mask(&self) -> i64 {
        (self.max - self.min) << self.shift
    }

    fn parse(&self, cursor: &mut Cursor, expressions: &mut impl Expressions) -> Result<i64, Fault> {
        let value = expressions.constant_in(cursor, self.what, self.min, self.max)?;
        Ok((value - self.min) << self.shift)
    }

    fn of(&self, value: i64) -> i64 {
        ((value & self.mask()) >> self.shift) + self.min
    }
}

pub(crate) fn parse(
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    if cursor.eat(b'{') {
        return parse_named_parts(cursor, expressions);
    }
    if !cursor.eat_name_and("hwreg", b'(') {
        return expressions.constant_in(cursor, "the hardware register operand", 0, 0xffff);
    }
    let (id, _) =
        HARDWARE_REGISTERS.take_or_number(cursor, target, expressions, ID.what, ID.max)?;
    let mut bits = WHOLE;
    if cursor.eat(b',') {
        bits = OFFSET.parse(cursor, expressions)?;
        if !cursor.eat(b',') {
            return Err(cursor.expected("`,` and the number of bits"));
        }
        bits |= SIZE.parse(cursor, expressions)?;
    }
    cursor.expect(b')')?;
    Ok(id | bits)
}

fn parse_named_parts(
    cursor: &mut Cursor,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    let (mut value, mut given) = (WHOLE, 0);
    let mut more = cursor.peek() != b'}';
    while more {
        let span = cursor.token_span();
        let part = [ID, OFFSET, SIZE]
            .into_iter()
            .find(|part| cursor.eat_name(part.name));
        let part = part.ok_or_else(|| cursor.expected("`id`, `offset` or `size`"))?;
        if given & part.mask() != 0 {
            return Err(repeated(span, part.name));
        }
        given |= part.mask();
        cursor.expect(b':')?;
        value = value & !part.mask() | part.parse(cursor, expressions)?;
        more = cursor.eat(b',');
    }
    cursor.expect(b'}')?;
    Ok(value)
}

pub(crate) fn split(value: i64) -> Hwreg {
    let [register, first, count] = [ID, OFFSET, SIZE].map(|it| it.of(value) as u16);
    let bits = first..first + count;
    Hwreg { register, bits }
}

pub(crate) fn print(value: i64, target: &Target, out: &mut Vec<u8>) {
    out.text("hwreg(");
    match HARDWARE_REGISTERS.name_of(ID.of(value), target) {
        Some(name) => out.text(name),
        None => out.decimal(ID.of(value)),
    }
    if value & (OFFSET.mask() | SIZE.mask()) != WHOLE {
        for part in [OFFSET, SIZE] {
            out.text(", ");
            out.decimal(part.of(value));
        }
    }
    out.push(b')');
}
