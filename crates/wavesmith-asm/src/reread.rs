//! What was learned at each place of a text that is read again and again: the body of a loop, or
//! an expansion with the same arguments as before.
//!
//! An expression of constants is kept as its terms. An instruction's bytes follow from its text, the
//! target and the values of its expressions, so they are kept by those values. Where anything
//! turns out otherwise, the text is read as on the first time.

use std::ops::Range;

use foldhash::HashMap;
use wavesmith_text::Cursor;

use crate::expr::fold::{self, Term};
use crate::memo::Encoding;
use crate::symbols::Symbols;

/// Of one instruction: a matrix instruction has eight.
const MOST_EXPRESSIONS: usize = 10;
/// With this many terms, places or encodings, learning starts afresh.
const MOST_ENTRIES: usize = 1 << 14;

/// A byte of a text, as `Text::base` numbers them.
pub type Place = u64;

/// Indices of `Rereading::terms`.
type Formula = Range<u32>;

/// The values of an instruction's expressions, after the index at which `Rereading::operands`
/// lists their formulas.
type Values = (u32, [i32; MOST_EXPRESSIONS]);

/// Statements that are passed over in search of their end.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stretch {
    Branch,
    Body,
}

#[derive(Default)]
pub struct Rereading {
    /// The address of the text being read and the place of its start, if it has been read before.
    text: Option<(usize, Place)>,
    terms: Vec<Term>,
    /// Each with the position of its end.
    expressions: HashMap<Place, (Formula, u32)>,
    /// Indices of `operands`, and the position of the statement's end.
    instructions: HashMap<Place, (Range<u32>, u32)>,
    operands: Vec<Formula>,
    encodings: HashMap<Values, Encoding>,
    /// The position of the directive that ends each stretch.
    ends: HashMap<(Stretch, Place), u32>,
    /// The expressions of the instruction being read; `None` once one of them is no formula.
    trace: Option<Trace>,
}

#[derive(Default)]
struct Trace {
    formulas: [Formula; MOST_EXPRESSIONS],
    values: [i32; MOST_EXPRESSIONS],
    count: usize,
}

impl Trace {
    fn add(&mut self, formula: Formula, value: i64) -> Option<()> {
        *self.formulas.get_mut(self.count)? = formula;
        self.values[self.count] = value.try_into().ok()?;
        self.count += 1;
        Some(())
    }
}

fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Rereading {
    /// Runs before reading in `text`, with the place of its start if it has been read before.
    #[inline]
    pub fn enter(&mut self, text: &[u8], base: Option<Place>) {
        self.text = base.map(|base| (text.as_ptr().addr(), base));
        if base.is_some() && self.is_full() {
            self.terms.clear();
            self.expressions.clear();
            self.instructions.clear();
            self.operands.clear();
            self.ends.clear();
            self.forget_encodings();
        }
    }

    #[inline]
    fn is_full(&self) -> bool {
        let places = self.expressions.len() + self.instructions.len() + self.ends.len();
        places + (self.terms.len() + self.operands.len()) / 8 > MOST_ENTRIES
    }

    /// Must come with a change of target.
    pub fn forget_encodings(&mut self) {
        self.encodings.clear();
    }

    /// Nothing, in a text that is read for the first time.
    #[inline(always)]
    pub fn place(&self, text: &[u8], pos: usize) -> Option<Place> {
        let (address, base) = self.text?;
        (address == text.as_ptr().addr()).then(|| base + pos as u64)
    }

    /// As [`fold::constant`], at `place`.
    #[inline(never)]
    pub fn constant(
        &mut self,
        place: Place,
        cursor: &mut Cursor,
        symbols: &mut Symbols,
    ) -> Option<i64> {
        let known = self.expressions.get(&place).and_then(|(formula, end)| {
            let value = fold::value(&self.terms[indices(formula)], symbols)?;
            cursor.pos = *end as usize;
            Some((formula.clone(), value))
        });
        let (formula, value) = match known {
            Some(known) => known,
            None if self.is_full() => {
                self.spoil_trace();
                return fold::constant(cursor, symbols, drop);
            }
            None => self.learn_constant(place, cursor, symbols)?,
        };
        if let Some(trace) = &mut self.trace
            && trace.add(formula, value).is_none()
        {
            self.spoil_trace();
        }
        Some(value)
    }

    fn learn_constant(
        &mut self,
        place: Place,
        cursor: &mut Cursor,
        symbols: &mut Symbols,
    ) -> Option<(Formula, i64)> {
        let first = self.terms.len();
        let Some(value) = fold::constant(cursor, symbols, |term| self.terms.push(term)) else {
            self.terms.truncate(first);
            return None;
        };
        let formula = first as u32..self.terms.len() as u32;
        (self.expressions).insert(place, (formula.clone(), cursor.pos as u32));
        Some((formula, value))
    }

    /// Must come with any expression that [`Rereading::constant`] did not read.
    #[inline]
    pub fn spoil_trace(&mut self) {
        self.trace = None;
    }

    /// The instruction at `place` and the position of its end, if its expressions have had their
    /// present values before. If not, they are traced for [`Rereading::learn_instruction`].
    #[inline(never)]
    pub fn instruction(&mut self, place: Place, symbols: &Symbols) -> Option<(Encoding, usize)> {
        let known = self.instructions.get(&place).and_then(|(operands, end)| {
            let mut values = [0; MOST_EXPRESSIONS];
            for (value, formula) in values.iter_mut().zip(&self.operands[indices(operands)]) {
                let terms = &self.terms[indices(formula)];
                *value = fold::value(terms, symbols)?.try_into().ok()?;
            }
            let encoding = self.encodings.get(&(operands.start, values))?;
            Some((*encoding, *end as usize))
        });
        self.trace = known.is_none().then(Trace::default);
        known
    }

    #[inline(never)]
    pub fn learn_instruction(&mut self, place: Place, end: usize, encoding: Encoding) {
        let Some(trace) = self.trace.take().filter(|_| !self.is_full()) else {
            return;
        };
        let formulas = &trace.formulas[..trace.count];
        let operands = match self.instructions.get(&place) {
            Some((known, _)) if self.operands[indices(known)] == *formulas => known.start,
            _ => {
                let first = self.operands.len() as u32;
                self.operands.extend_from_slice(formulas);
                let known = (first..self.operands.len() as u32, end as u32);
                self.instructions.insert(place, known);
                // So that an instruction with no expression has an index of its own.
                self.operands.push(0..0);
                first
            }
        };
        if self.encodings.len() >= MOST_ENTRIES / 8 {
            self.forget_encodings();
        }
        self.encodings.insert((operands, trace.values), encoding);
    }

    /// Runs `search`, which moves the cursor to the directive that ends the stretch, if any does.
    /// Once that is known, the search starts there.
    #[inline]
    pub fn find_end<T>(
        &mut self,
        stretch: Stretch,
        cursor: &mut Cursor,
        search: impl FnOnce(&mut Cursor) -> Option<T>,
    ) -> Option<T> {
        let place = self.place(cursor.text, cursor.pos).map(|at| (stretch, at));
        let known = place.and_then(|place| self.ends.get(&place));
        let known = known
            .map(|&end| end as usize)
            .filter(|&end| end < cursor.text.len());
        cursor.pos = known.unwrap_or(cursor.pos);
        let found = search(cursor)?;
        if let (Some(place), None, false) = (place, known, self.is_full()) {
            self.ends.insert(place, cursor.pos as u32);
        }
        Some(found)
    }
}
