//! Expressions of numbers and constants alone, which nearly all are, in one loop.
//!
//! This gives up on anything else, and on anything that needs a diagnostic. The parser then reads
//! the expression from its start.

use wavesmith_text::{Cursor, is_name_start};

use super::operators::Binary;
use super::table::Symbols;
use crate::names::NameId;
use crate::number;

/// The most operators and parentheses that can wait for their right-hand side.
pub const DEEPEST: usize = 8;
/// An open parenthesis waits like an operator that binds least of all.
const PARENTHESIS: u8 = 0;
const UNARY: u8 = u8::MAX;

/// Takes a plain number or the name of a constant, which it gives to `note`.
#[inline(always)]
pub fn plain_operand(
    cursor: &mut Cursor,
    symbols: &Symbols,
    mut note: impl FnMut(NameId),
) -> Option<i64> {
    let first = cursor.peek();
    if first.is_ascii_digit() {
        let (value, after) = number::short_integer(cursor.rest())?;
        cursor.advance(cursor.rest().len() - after.len());
        return Some(value);
    }
    if !is_name_start(first) {
        return None;
    }
    let name = cursor.peek_name();
    let id = symbols.names.find(name)?;
    let value = symbols.constant(id)?;
    let mut after = *cursor;
    after.advance(name.len());
    if matches!(after.peek(), b'(' | b'@') {
        return None;
    }
    *cursor = after;
    note(id);
    Some(value)
}

#[inline(always)]
fn apply(operator: Binary, left: i64, right: i64) -> Option<i64> {
    match operator {
        Binary::Add => left.checked_add(right),
        Binary::Subtract => left.checked_sub(right),
        Binary::Multiply => left.checked_mul(right),
        Binary::ShiftLeft | Binary::ShiftRight if !(0..64).contains(&right) => None,
        _ => operator.apply(left, right),
    }
}

/// Takes a whole expression, or nothing. `note` gets each name that the value depends on.
#[inline(never)]
pub fn constant(
    start: &mut Cursor,
    symbols: &Symbols,
    mut note: impl FnMut(NameId),
) -> Option<i64> {
    let mut cursor = *start;
    let mut operand = plain_operand(&mut cursor, symbols, &mut note);
    if operand.is_some() && Binary::at(&cursor).is_none() {
        start.pos = cursor.pos;
        return operand;
    }
    // Each with its left-hand side and how tightly it binds.
    let (mut waiting, mut count) = ([(0, Binary::Add, PARENTHESIS); DEEPEST], 0);
    loop {
        let Some(mut value) = operand else {
            let opening = match cursor.peek() {
                b'(' => (0, Binary::Add, PARENTHESIS),
                b'-' => (0, Binary::Subtract, UNARY),
                b'~' => (-1, Binary::Xor, UNARY),
                _ => return None,
            };
            *waiting.get_mut(count)? = opening;
            count += 1;
            cursor.advance(1);
            operand = plain_operand(&mut cursor, symbols, &mut note);
            continue;
        };
        loop {
            let next = Binary::at(&cursor);
            let least = next.map_or(PARENTHESIS + 1, |(_, binding)| binding);
            while let Some(&(left, operator, binding)) = waiting.get(count.wrapping_sub(1))
                && binding >= least
            {
                value = apply(operator, left, value)?;
                count -= 1;
            }
            if let Some((operator, binding)) = next {
                *waiting.get_mut(count)? = (value, operator, binding);
                count += 1;
                cursor.advance(operator.spelling().len());
                operand = plain_operand(&mut cursor, symbols, &mut note);
                break;
            }
            if count == 0 {
                start.pos = cursor.pos;
                return Some(value);
            }
            cursor.eat(b')').then_some(())?;
            count -= 1;
        }
    }
}
