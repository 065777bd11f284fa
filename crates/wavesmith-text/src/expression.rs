//! How instruction syntax reaches the assembler's expressions without knowing about symbols.

use crate::{Cursor, Fault, Span};

/// The assembler's handle for an expression that has no value yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExprId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Constant(i64),
    Deferred(ExprId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// No binary operator outside parentheses: between the bars of `|x|`, a bar closes.
    Primary,
}

pub trait Expressions {
    /// Parses the expression at the cursor, and the blanks after it.
    fn parse(&mut self, cursor: &mut Cursor, extent: Extent) -> Result<Value, Fault>;

    /// Appends an expression as llvm-mc prints it.
    fn print(&self, id: ExprId, out: &mut Vec<u8>);

    /// Takes a fault that does not stop the statement: a trap or a warning.
    fn report(&mut self, fault: Fault);

    /// Whether an expression has read a counter of registers since this was last asked.
    #[inline(always)]
    fn has_read_counter(&mut self) -> bool {
        false
    }

    /// Raises those counters to so many VGPRs, AGPRs and SGPRs, and says whether any has changed.
    fn count_registers(&mut self, _counts: [u16; 3], _mnemonic: Span) -> bool {
        false
    }

    /// Parses an expression whose value must be known here.
    #[inline]
    fn constant(&mut self, cursor: &mut Cursor) -> Result<i64, Fault> {
        let start = cursor.pos;
        match self.parse(cursor, Extent::Whole)? {
            Value::Constant(value) => Ok(value),
            Value::Deferred(_) => Err(Fault::error(
                "not-constant",
                cursor.span_from(start),
                "this value must be a constant that is known at this line",
            )
            .with_help("define every symbol in it before this line")),
        }
    }

    /// Parses a constant and refuses it outside `min..=max`.
    #[inline]
    fn constant_in(
        &mut self,
        cursor: &mut Cursor,
        what: &str,
        min: i64,
        max: i64,
    ) -> Result<i64, Fault> {
        let start = cursor.pos;
        let value = self.constant(cursor)?;
        if (min..=max).contains(&value) {
            return Ok(value);
        }
        Err(Fault::out_of_range(
            cursor.span_from(start),
            what,
            value,
            min,
            max,
        ))
    }
}

/// Expressions that are one signed integer: enough to read back a printed instruction.
#[derive(Default)]
pub struct Literals {
    pub reported: Vec<Fault>,
}

impl Expressions for Literals {
    fn parse(&mut self, cursor: &mut Cursor, _: Extent) -> Result<Value, Fault> {
        let negative = cursor.eat(b'-');
        let token = cursor.token_span().of(cursor.text);
        let digits = std::str::from_utf8(token).unwrap_or_default();
        let parsed = match digits.strip_prefix("0x") {
            Some(hex) => u64::from_str_radix(hex, 16),
            None => digits.parse(),
        };
        let value = parsed.map_err(|_| cursor.expected("a number"))? as i64;
        cursor.advance(token.len());
        Ok(Value::Constant(if negative {
            value.wrapping_neg()
        } else {
            value
        }))
    }

    fn print(&self, _: ExprId, _: &mut Vec<u8>) {}

    fn report(&mut self, fault: Fault) {
        self.reported.push(fault);
    }
}
