//! A register or a constant, inside any of `-x`, `neg(x)`, `|x|`, `abs(x)`, `sext(x)` and `lit(x)`.

use crate::operand::{Operand, kind};
use crate::parse::Parser;
use crate::tables::{Slot, variant};
use crate::{Features, explain, number, register};
use wavesmith_text::{Cursor, Expressions, Extent, Fault, Value};

const FORCED: u64 = kind::LIT | kind::LIT64;

#[inline]
fn is_operator(byte: u8) -> bool {
    matches!(
        byte,
        b'+' | b'-'
            | b'*'
            | b'/'
            | b'%'
            | b'|'
            | b'&'
            | b'^'
            | b'<'
            | b'>'
            | b'='
            | b'!'
            | b'~'
            | b','
    )
}

/// Takes `name(` and returns `bit`, or returns 0.
#[inline(always)]
fn call(cursor: &mut Cursor, name: &str, bit: u64) -> u64 {
    if cursor.eat_name_and(name, b'(') {
        bit
    } else {
        0
    }
}

#[inline(always)]
fn call_lit(cursor: &mut Cursor) -> u64 {
    match call(cursor, "lit", kind::LIT) {
        0 => call(cursor, "lit64", kind::LIT64),
        bit => bit,
    }
}

impl<E: Expressions> Parser<'_, '_, E> {
    /// Has an item for each form that takes these input modifiers at `position`. The item says
    /// whether that form lets a constant stand inside them. LLVM parses operands before it picks a
    /// form, so one such form is enough for all of them.
    fn forms_taking(&self, modifiers: u64, position: u8) -> impl Iterator<Item = bool> {
        let forms = self
            .mnemonic
            .forms(self.target)
            .filter(|form| form.is_on(self.target));
        forms.filter_map(move |form| {
            let mut written = form
                .layout()
                .slots()
                .filter(|slot| !slot.has(Slot::IMPLIED));
            let slot = written
                .nth(position.into())
                .filter(|slot| slot.accepts_any(modifiers))?;
            Some(slot.accepts_any(kind::SGPR | kind::SMALL) || form.variants() & variant::SDWA != 0)
        })
    }

    pub(crate) fn takes(&self, modifiers: u64, position: u8) -> bool {
        self.forms_taking(modifiers, position)
            .any(|reads_constants| reads_constants)
    }

    #[inline(never)]
    pub(crate) fn source(&mut self, position: u8) -> Result<Operand, Fault> {
        let start = *self.cursor;
        let mut calls = call(self.cursor, "sext", kind::SEXT);
        let mut signs = 0;
        if calls == 0 {
            // A minus before a number belongs to the number.
            let mut ahead = *self.cursor;
            if ahead.eat(b'-')
                && (register::starts(&ahead) || ahead.peek() == b'|' || ahead.peek_name() == b"abs")
            {
                (*self.cursor, signs) = (ahead, kind::NEG);
            } else {
                calls |= call(self.cursor, "neg", kind::NEG);
            }
            calls |= call(self.cursor, "abs", kind::ABS);
            calls |= call_lit(self.cursor);
            if calls & kind::ABS == 0 && self.cursor.eat(b'|') {
                signs |= kind::ABS;
            }
        }
        let modifiers = calls | signs;
        // As in LLVM, lit() inside bars or sext() has no effect.
        let is_inner_lit = modifiers & (kind::SEXT | kind::ABS) != 0 && call_lit(self.cursor) != 0;
        if self.at_stray_modifier(start.pos == self.cursor.pos, position) {
            let message = "an input modifier is written -x, |x|, -|x|, neg(x), abs(x), neg(abs(x)) or sext(x)";
            return Err(Fault::error(
                "input-modifier",
                self.cursor.token_span(),
                message,
            ));
        }
        let mut operand = self.bare(if signs & kind::ABS != 0 {
            Extent::Primary
        } else {
            Extent::Whole
        })?;
        if is_inner_lit {
            self.cursor.expect(b')')?;
        }
        if signs & kind::ABS != 0 {
            self.cursor.expect(b'|')?;
        }
        (0..calls.count_ones()).try_for_each(|_| self.cursor.expect(b')'))?;
        operand.kind |= modifiers;
        if is_inner_lit || modifiers & FORCED != 0 || modifiers != 0 && operand.is(kind::CONSTANT) {
            self.check_constant(&operand, start.pos, position)?;
        }
        Ok(operand)
    }

    fn check_constant(&self, operand: &Operand, start: usize, position: u8) -> Result<(), Fault> {
        let span = self.cursor.span_from(start);
        let takes_signs = self.takes(kind::NEG, position);
        let is_lit = span.of(self.cursor.text).windows(4).any(|it| it == b"lit(");
        if !operand.is(kind::CONSTANT) {
            Err(Fault::error(
                "not-constant",
                span,
                "lit() takes a constant that is known at this line",
            ))
        } else if is_lit
            && self.target.has(Features::LLVM24)
            && !operand.is(kind::FLOAT)
            && !crate::constant::fits(operand.value, 32)
        {
            Err(Fault::error(
                "out-of-range",
                span,
                "lit() holds 32 bits, and this value has more",
            ))
        } else if operand.is(kind::NEG | kind::ABS) && !takes_signs {
            Err(Fault::error(
                "input-modifier",
                span,
                "this operand does not take neg or abs",
            ))
        } else if operand.is(FORCED)
            && !takes_signs
            && self.forms_taking(kind::NEG, position).next().is_some()
        {
            Err(Fault::error(
                "input-modifier",
                span,
                "this operand takes lit() only if VCC is written too",
            ))
        } else if operand.is(kind::SEXT) && !self.takes(kind::SEXT, position) {
            Err(Fault::error(
                "input-modifier",
                span,
                "this operand does not take sext",
            ))
        } else if operand.is(kind::LIT64) && takes_signs && !self.target.has(Features::GFX1250) {
            Err(explain::not_on_target(
                span,
                "lit64()",
                self.target,
                |other| other.has(Features::GFX1250),
            ))
        } else {
            Ok(())
        }
    }

    /// Whether an input modifier comes where an expression should.
    fn at_stray_modifier(&self, is_outermost: bool, position: u8) -> bool {
        let is_reserved =
            || is_outermost && self.forms_taking(kind::NEG, position).next().is_some();
        let mut ahead = *self.cursor;
        if ahead.eat(b'-') && (register::starts(&ahead) || ahead.peek() == b'-' && is_reserved()) {
            return true;
        }
        match ahead.name() {
            Some(b"neg" | b"abs") => ahead.peek() == b'(' || is_reserved(),
            Some(b"sext") => ahead.peek() == b'(',
            _ => false,
        }
    }

    pub(crate) fn register(&mut self) -> Result<Option<Operand>, Fault> {
        match self.cursor.peek() {
            b'[' => register::parse_list(self.cursor, self.target, self.expressions).map(Some),
            _ => register::parse(self.cursor, self.target, self.expressions),
        }
    }

    fn bare(&mut self, extent: Extent) -> Result<Operand, Fault> {
        if let Some(register) = self.register()? {
            return Ok(register);
        }
        self.value(extent)
    }

    /// A number or an expression.
    pub(crate) fn value(&mut self, extent: Extent) -> Result<Operand, Fault> {
        if let Some(value) = number::float(self.cursor)? {
            return Ok(Operand {
                kind: kind::FLOAT,
                value: value.to_bits() as i64,
                ..Operand::default()
            });
        }
        let start = self.cursor.pos;
        Ok(
            match number::value(self.cursor, self.expressions, extent)? {
                Value::Constant(value) => Operand::integer(value),
                Value::Deferred(id) => {
                    let text = self.cursor.span_from(start).of(self.cursor.text);
                    let is_compound = text.iter().any(|byte| is_operator(*byte)) && text[0] != b'"';
                    let kind = kind::SYMBOL | if is_compound { kind::COMPOUND } else { 0 };
                    Operand {
                        kind,
                        value: id.0.into(),
                        ..Operand::default()
                    }
                }
            },
        )
    }
}
