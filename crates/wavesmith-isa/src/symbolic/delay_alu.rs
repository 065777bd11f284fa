//! The operand of `s_delay_alu`: `instid0(VALU_DEP_1) | instskip(NEXT)`, or a number.

use super::words::{DELAY_CAUSES, DELAY_FIELDS, DELAY_SKIPS, Set, Word, at_call};
use crate::Target;
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

/// The words that a field takes, what to call one, and what is printed for a value without one.
fn choices(field: &Word) -> (Set, &'static str, &'static str) {
    match field.is(b"instskip") {
        true => (DELAY_SKIPS, "a distance", "/* invalid instskip value */"),
        false => (DELAY_CAUSES, "a dependency", "/* invalid instid value */"),
    }
}

pub(crate) fn parse(
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    if !at_call(cursor) {
        return expressions.constant(cursor);
    }
    let mut value = 0;
    loop {
        let start = cursor.pos;
        let field = DELAY_FIELDS.take(cursor, target, "a field of s_delay_alu")?;
        cursor.expect(b'(')?;
        let (set, what, _) = choices(field);
        let bits = set.take(cursor, target, what)?.value() << field.value().trailing_zeros();
        cursor.expect(b')')?;
        if ![0, bits].contains(&(value & field.value())) {
            let message = format!("{} is given twice, and the two values mix", field.name());
            let trap = Fault::trap("repeated", cursor.span_from(start), message);
            expressions.report(trap.with_help("the second dependency goes in instid1"));
        }
        value |= bits;
        if !cursor.eat(b'|') {
            return Ok(value);
        }
    }
}

pub(crate) fn print(value: i64, target: &Target, out: &mut Vec<u8>) {
    let mut separator = "";
    for field in DELAY_FIELDS.on(target) {
        let choice = (value & field.value()) >> field.value().trailing_zeros();
        if choice != 0 {
            let (set, _, invalid) = choices(field);
            out.text(separator);
            out.text(field.name());
            out.push(b'(');
            out.text(set.name_of(choice, target).unwrap_or(invalid));
            out.push(b')');
            separator = " | ";
        }
    }
    if separator.is_empty() {
        out.push(b'0');
    }
}
