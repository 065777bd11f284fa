//! The operands that indexing applies to: `gpr_idx(SRC0,DST)`, or a number.

use super::words::{INDEXED_OPERANDS, repeated};
use crate::Target;
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

pub(crate) fn parse(
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    if !cursor.eat_name_and("gpr_idx", b'(') {
        return expressions.constant_in(cursor, "the index mode", 0, 15);
    }
    let mut value = 0;
    let mut more = cursor.peek() != b')';
    while more {
        let span = cursor.token_span();
        let operand = INDEXED_OPERANDS.take(cursor, target, "an operand to index")?;
        if value & operand.value() != 0 {
            return Err(repeated(span, operand.name()));
        }
        value |= operand.value();
        more = cursor.eat(b',');
    }
    cursor.expect(b')')?;
    Ok(value)
}

pub(crate) fn print(value: i64, target: &Target, out: &mut Vec<u8>) {
    if value & !15 != 0 {
        return out.hex(value as u64);
    }
    out.text("gpr_idx(");
    let mut separator = "";
    for operand in INDEXED_OPERANDS.on(target) {
        if value & operand.value() != 0 {
            out.text(separator);
            out.text(operand.name());
            separator = ",";
        }
    }
    out.push(b')');
}
