//! Reading expressions.

use rustc_apfloat::{Float, ieee::Double};
use wavesmith_text::{Cursor, ExprId, Extent, Fault, Span, Value, is_name_start};

use super::evaluate::Program;
use super::expression::{Node, Stage, SymbolId, Unresolved};
use super::functions::Function;
use super::operators::{Binary, Specifier, Unary};
use super::table::{State, Symbols};
use super::{fold, wraps};
use crate::input::Input;
use crate::{lex, number};

/// The parser recurses, so no option raises the depth above what a small stack holds.
const DEEPEST: usize = 2048;

/// Reads any one expression, and reports what is wrong with it.
pub struct Parser<'p, 'a> {
    symbols: &'p mut Symbols,
    input: &'p mut Input<'a>,
    program: &'p dyn Program,
    depth: usize,
    /// Keep constants apart, so that the expression prints as it was written.
    verbatim: bool,
}

impl<'p, 'a> Parser<'p, 'a> {
    pub fn new(
        symbols: &'p mut Symbols,
        input: &'p mut Input<'a>,
        program: &'p dyn Program,
    ) -> Self {
        Parser {
            symbols,
            input,
            program,
            depth: 0,
            verbatim: false,
        }
    }

    pub fn parse(mut self, cursor: &mut Cursor, extent: Extent) -> Result<Value, Fault> {
        let start = cursor.pos;
        match self.parse_extent(cursor, extent)? {
            Value::Deferred(id) => self.settle(id, start, cursor, extent),
            constant => Ok(constant),
        }
    }

    fn parse_extent(&mut self, cursor: &mut Cursor, extent: Extent) -> Result<Value, Fault> {
        let first = self.primary(cursor)?;
        match extent {
            Extent::Whole => self.operations(cursor, first, 1),
            Extent::Primary => Ok(first),
        }
    }

    /// Finishes an expression that did not fold: it may have a suffix, or variables that have
    /// gained a value since they were assigned.
    fn settle(
        &mut self,
        mut id: ExprId,
        start: usize,
        cursor: &mut Cursor,
        extent: Extent,
    ) -> Result<Value, Fault> {
        if self.input.reports.options.text.prints_instructions() && !self.verbatim {
            cursor.pos = start;
            self.verbatim = true;
            let value = self.parse_extent(cursor, extent);
            self.verbatim = false;
            id = self.symbols.exprs.id(value?);
        }
        if cursor.peek() == b'@' && extent == Extent::Whole {
            let specifier = self.specifier(cursor)?;
            self.apply_specifier(id, specifier, cursor.span_from(start))?;
        }
        let span = cursor.span_from(start);
        let reports = &mut self.input.reports;
        reports.spend(0, span)?;
        let value = Value::Deferred(id);
        match (self.symbols).number(value, Stage::Operand, self.program, reports) {
            Ok(value) => Ok(Value::Constant(value)),
            Err(why @ Unresolved::Function(_)) => {
                Err(self.symbols.explain(why, Stage::Operand, span, reports))
            }
            Err(_) => Ok(value),
        }
    }

    /// Applies to `left` the operators that bind at least as tightly as `least`.
    fn operations(
        &mut self,
        cursor: &mut Cursor,
        mut left: Value,
        least: u8,
    ) -> Result<Value, Fault> {
        let mut next = Binary::at(cursor);
        while let Some((operator, binding)) = next
            && binding >= least
        {
            let start = cursor.pos;
            cursor.advance(operator.spelling().len());
            let mut right = self.primary(cursor)?;
            next = Binary::at(cursor);
            if next.is_some_and(|(_, next)| next > binding) {
                right = self.operations(cursor, right, binding + 1)?;
                next = Binary::at(cursor);
            }
            left = self.operate(operator, left, right, cursor.span_from(start));
        }
        Ok(left)
    }

    /// Applies the operator, which starts `span`.
    fn operate(&mut self, operator: Binary, left: Value, right: Value, span: Span) -> Value {
        let known = match (left, right) {
            (Value::Constant(left), Value::Constant(right)) => {
                wraps::fault(operator, left, right, span)
            }
            // A count is wrong whatever is shifted.
            (_, Value::Constant(right)) => wraps::fault(operator, 0, right, span),
            _ => None,
        };
        let is_told = known.map(|fault| self.input.report(fault, None)).is_some();
        let left = match self.verbatim {
            true => Value::Deferred(self.symbols.exprs.id(left)),
            false => left,
        };
        let value = self.symbols.exprs.binary(operator, left, right);
        if let (Value::Deferred(id), false) = (value, is_told) {
            let location = self.input.locate(span);
            self.symbols.wraps.places.push((id.0, location));
        }
        value
    }

    fn primary(&mut self, cursor: &mut Cursor) -> Result<Value, Fault> {
        if let Some(value) = fold::plain_operand(cursor, self.symbols, drop) {
            return Ok(Value::Constant(value));
        }
        let unary = match cursor.peek() {
            b'(' => return self.nested(cursor, |parser, cursor| parser.group(cursor, b')')),
            b'[' => return self.nested(cursor, |parser, cursor| parser.group(cursor, b']')),
            b'+' => Unary::Plus,
            b'-' => Unary::Negate,
            b'~' => Unary::Invert,
            b'!' => Unary::Not,
            b'\'' => return number::character(cursor).map(Value::Constant),
            b'0'..=b'9' => return self.numeral(cursor),
            b'.' if number::float_length(cursor.rest()).is_some() => return self.numeral(cursor),
            first if is_name_start(first) || b"\"$@".contains(&first) => return self.named(cursor),
            _ => return Err(no_expression(cursor)),
        };
        let mut operand = self.nested(cursor, Self::primary)?;
        if self.verbatim {
            operand = Value::Deferred(self.symbols.exprs.id(operand));
        }
        Ok(self.symbols.exprs.unary(unary, operand))
    }

    /// Takes the opening character, and parses what follows one level deeper.
    #[inline]
    fn nested<T>(
        &mut self,
        cursor: &mut Cursor,
        parse: impl FnOnce(&mut Self, &mut Cursor) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let limits = &self.input.reports.options.limits;
        let limit = limits.expression_depth.min(DEEPEST);
        if self.depth >= limit {
            return Err(self.too_deep(cursor, limit));
        }
        cursor.advance(1);
        self.depth += 1;
        let result = parse(self, cursor);
        self.depth -= 1;
        result
    }

    #[cold]
    fn too_deep(&mut self, cursor: &Cursor, limit: usize) -> Fault {
        let message = format!("this expression is nested more than {limit} deep");
        self.input
            .reports
            .past_limit("expression-depth-limit", cursor.token_span(), message)
    }

    fn group(&mut self, cursor: &mut Cursor, close: u8) -> Result<Value, Fault> {
        let start = cursor.pos;
        let mut value = self.parse_extent(cursor, Extent::Whole)?;
        if let Value::Deferred(id) = value
            && (self.verbatim || cursor.peek() == b'@')
        {
            let verbatim = std::mem::replace(&mut self.verbatim, true);
            let settled = self.settle(id, start, cursor, Extent::Whole);
            self.verbatim = verbatim;
            value = settled?;
        }
        cursor.expect(close)?;
        Ok(value)
    }

    /// An integer, the bits of a double, or a reference such as `1f`.
    fn numeral(&mut self, cursor: &mut Cursor) -> Result<Value, Fault> {
        let start = cursor.pos;
        if let Some(length) = number::float_length(cursor.rest()) {
            let written = lex::lossy(&cursor.rest()[..length]);
            cursor.advance(length);
            // The standard library is faster, but reads no hexadecimal.
            let bits = written.parse().map(f64::to_bits);
            let bits = bits.or_else(|_| written.parse().map(|it: Double| it.to_bits() as u64));
            let bits = bits.map_err(|_| {
                let message = format!("`{written}` is not a valid floating-point number");
                Fault::error("bad-number", cursor.span_from(start), message)
            })?;
            return Ok(Value::Constant(bits as i64));
        }
        let value = number::integer(cursor)?;
        let value =
            u64::try_from(value).map_err(|_| number::too_large(cursor.span_from(start), 64))?;
        cursor.skip_blanks();
        let (direction, suffix) = split_suffix(cursor.peek_name());
        let symbol = match direction {
            b"f" => Some(self.symbols.numeric_forward(value)),
            b"b" => self.symbols.numeric_backward(value),
            _ => return Ok(Value::Constant(value as i64)),
        };
        cursor.advance(1);
        let specifier = suffix.then(|| self.specifier(cursor)).transpose()?;
        let span = cursor.span_from(start);
        let symbol = symbol.ok_or_else(|| {
            let message = format!("no label `{value}:` comes before this `{value}b`");
            Fault::error("undefined-label", span, message)
        })?;
        Ok(self.use_symbol(symbol, specifier, span))
    }

    /// A symbol, `.` or a function call.
    fn named(&mut self, cursor: &mut Cursor) -> Result<Value, Fault> {
        let (start, quoted) = (cursor.pos, cursor.peek() == b'"');
        let mut name = lex::symbol_name(cursor)?;
        if !quoted {
            name = split_suffix(name).0;
            cursor.pos = start;
            cursor.advance(name.len());
            if cursor.peek() == b'('
                && let Some(index) = Function::named(name)
            {
                return self.call(cursor, index, start);
            }
        }
        let has_suffix = cursor.peek() == b'@';
        let specifier = has_suffix.then(|| self.specifier(cursor)).transpose()?;
        let span = cursor.span_from(start);
        let symbol = match name {
            b"" => return Err(Fault::error("syntax", span, "expected a symbol's name")),
            b"." if !quoted => self.symbols.dot(self.program.here()),
            _ => self.symbols.intern(name),
        };
        self.symbols.has_read_counter |= self.symbols[symbol].is_counter;
        match (self.symbols[symbol].state, specifier) {
            (State::Constant(value), None) => Ok(Value::Constant(value)),
            (State::Constant(_), Some(_)) => {
                let name = lex::lossy(name);
                let message = format!("`{name}` is a constant, which takes no relocation suffix");
                Err(Fault::error("bad-relocation", span, message))
            }
            _ => Ok(self.use_symbol(symbol, specifier, span)),
        }
    }

    fn use_symbol(&mut self, id: SymbolId, specifier: Option<Specifier>, span: Span) -> Value {
        if self.symbols[id].state == State::Undefined && !self.symbols[id].referenced {
            self.symbols[id].location = self.input.locate(span);
        }
        self.symbols.reference(id, specifier)
    }

    fn call(&mut self, cursor: &mut Cursor, index: u8, start: usize) -> Result<Value, Fault> {
        let arguments = self.nested(cursor, |parser, cursor| {
            let mut arguments = Vec::new();
            while arguments.is_empty() || cursor.eat(b',') {
                let argument = parser.parse_extent(cursor, Extent::Whole)?;
                arguments.push(argument);
            }
            cursor.expect(b')').map(|()| arguments)
        })?;
        let (function, span) = (Function::numbered(index), cursor.span_from(start));
        let fault = |message| Fault::error("bad-arguments", span, message);
        if let Some(arity) = function.arity.filter(|&arity| arity != arguments.len()) {
            let (name, found) = (function.name, arguments.len());
            return Err(fault(format!(
                "`{name}` takes {arity} arguments, not {found}"
            )));
        }
        let constants = arguments.iter().map(|argument| match argument {
            Value::Constant(value) => Some(*value),
            Value::Deferred(_) => None,
        });
        if let Some(values) = constants.collect::<Option<Vec<_>>>() {
            let value = (function.apply)(self.program.target(), &values);
            return value.map(Value::Constant).map_err(fault);
        }
        let first = self.symbols.exprs.arguments.len() as u32;
        for argument in arguments {
            let id = self.symbols.exprs.id(argument);
            self.symbols.exprs.arguments.push(id);
        }
        let call = Node::Call(index, first, self.symbols.exprs.arguments.len() as u32);
        Ok(Value::Deferred(self.symbols.exprs.add(call)))
    }

    /// Takes `@` and the name after it.
    fn specifier(&mut self, cursor: &mut Cursor) -> Result<Specifier, Fault> {
        let start = cursor.pos;
        cursor.advance(1);
        let name = cursor.name().unwrap_or_default();
        Specifier::named(name).ok_or_else(|| {
            let message = format!("unknown relocation suffix `@{}`", lex::lossy(name));
            let all: Vec<_> = Specifier::names().collect();
            Fault::error("bad-relocation", cursor.span_from(start), message)
                .with_help(format!("the suffixes are @{}", all.join(", @")))
                .suggesting(name, all)
        })
    }

    /// Gives a suffix that follows a whole expression to each symbol in it.
    fn apply_specifier(&mut self, id: ExprId, new: Specifier, span: Span) -> Result<(), Fault> {
        let (mut pending, mut found) = (vec![id], false);
        while let Some(id) = pending.pop() {
            match self.symbols.exprs.node(id) {
                Node::Symbol(symbol, None) => {
                    self.symbols.exprs.nodes[id.0 as usize] = Node::Symbol(symbol, Some(new));
                    found = true;
                }
                Node::Symbol(..) => {
                    let message = "a symbol here has a relocation suffix already";
                    return Err(Fault::error("bad-relocation", span, message));
                }
                Node::Unary(_, operand) => pending.push(operand),
                Node::Binary(_, left, right) => pending.extend([left, right]),
                Node::Constant(_) | Node::Call(..) => {}
            }
        }
        let message = "a relocation suffix needs a symbol to apply to";
        found
            .then_some(())
            .ok_or_else(|| Fault::error("bad-relocation", span, message))
    }
}

/// The part of a name before any `@`, and whether there is one.
fn split_suffix(name: &[u8]) -> (&[u8], bool) {
    match name.iter().position(|&byte| byte == b'@') {
        Some(at) => (&name[..at], true),
        None => (name, false),
    }
}

#[cold]
fn no_expression(cursor: &Cursor) -> Fault {
    let fault = cursor.expected("an expression");
    match cursor.peek() {
        b'\\' => fault.with_help("no macro around this line has a parameter of that name"),
        b'#' => {
            fault.with_help("`#` starts a comment only at the start of a line; use `//` or `;`")
        }
        _ => fault,
    }
}
