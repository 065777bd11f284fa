//! Expressions of numbers and constants alone, which nearly all are, in one loop.
//!
//! This gives up on anything else, and on anything that needs a diagnostic. The parser then reads
//! the expression from its start.

use wavesmith_text::{Cursor, is_name_start};

use super::{Binary, number};
use crate::symbols::{State, SymbolId, Symbols};

/// The most operators and parentheses that can wait for their right-hand side.
pub const DEEPEST: usize = 8;
/// An open parenthesis waits like an operator that binds least of all.
const PARENTHESIS: u8 = 0;
const UNARY: u8 = u8::MAX;

/// A part of an expression, in postfix order.
#[derive(Clone, Copy)]
pub enum Term {
    Number(i64),
    Symbol(SymbolId),
    Operator(Binary),
}

/// Takes a plain number or the name of a constant.
#[inline(always)]
pub fn plain_operand(
    cursor: &mut Cursor,
    symbols: &mut Symbols,
    mut note: impl FnMut(Term),
) -> Option<i64> {
    let first = cursor.peek();
    if first.is_ascii_digit() {
        return number::short_integer(cursor).inspect(|&value| note(Term::Number(value)));
    }
    if !is_name_start(first) {
        return None;
    }
    let name = cursor.peek_name();
    let id = symbols.find(name)?;
    let State::Constant(value) = symbols[id].state else {
        return None;
    };
    let mut after = *cursor;
    after.advance(name.len());
    if matches!(after.peek(), b'(' | b'@') {
        return None;
    }
    (*cursor, symbols.consulted) = (after, true);
    note(Term::Symbol(id));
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

/// What [`constant`] would now give for the text in which it noted `terms`.
#[inline(always)]
pub fn value(terms: &[Term], symbols: &Symbols) -> Option<i64> {
    let (mut below, mut count, mut top) = ([0; DEEPEST + 1], 0, 0);
    for &term in terms {
        let operand = match term {
            Term::Number(value) => value,
            Term::Symbol(id) => match symbols[id].state {
                State::Constant(value) if !symbols[id].superseded => value,
                _ => return None,
            },
            Term::Operator(operator) => {
                count -= 1;
                top = apply(operator, below[count], top)?;
                continue;
            }
        };
        below[count] = std::mem::replace(&mut top, operand);
        count += 1;
    }
    Some(top)
}

/// Takes a whole expression, or nothing.
#[inline(never)]
pub fn constant(
    start: &mut Cursor,
    symbols: &mut Symbols,
    mut note: impl FnMut(Term),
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
            if let (left, _, UNARY) = opening {
                note(Term::Number(left));
            }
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
                note(Term::Operator(operator));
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
