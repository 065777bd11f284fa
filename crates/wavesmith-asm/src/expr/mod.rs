//! Expressions. Constants fold as they are read; only what has no value yet becomes a node.

mod evaluate;
pub mod fold;
mod number;
mod operators;
mod parse;
mod print;
mod wraps;

pub use evaluate::{Stage, Sum, Unresolved};
pub use number::{float_length, integer};
pub use operators::{Binary, Function, Specifier, Unary};
pub use print::print_name;

use wavesmith_text::{Cursor, ExprId, Expressions, Extent, Fault, Span, Value};

use crate::Assembler;
use crate::symbols::SymbolId;

#[derive(Clone, Copy, Debug)]
pub enum Node {
    Constant(i64),
    Symbol(SymbolId, Option<Specifier>),
    Unary(Unary, ExprId),
    Binary(Binary, ExprId, ExprId),
    /// The index of a function, and the range of `Arena::arguments` that it is applied to.
    Call(u8, u32, u32),
}

#[derive(Default)]
pub struct Arena {
    nodes: Vec<Node>,
    arguments: Vec<ExprId>,
    /// How deep the parser is.
    depth: usize,
    /// Keep constants apart, so that the expression prints as it was written.
    verbatim: bool,
    evaluator: evaluate::Evaluator,
}

impl Arena {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, id: ExprId) -> Node {
        self.nodes[id.0 as usize]
    }

    fn add(&mut self, node: Node) -> ExprId {
        self.nodes.push(node);
        ExprId(self.nodes.len() as u32 - 1)
    }

    pub fn id(&mut self, value: Value) -> ExprId {
        match value {
            Value::Constant(value) => self.add(Node::Constant(value)),
            Value::Deferred(id) => id,
        }
    }

    fn arguments(&self, start: u32, end: u32) -> &[ExprId] {
        &self.arguments[start as usize..end as usize]
    }

    #[inline]
    pub fn unary(&mut self, operator: Unary, operand: Value) -> Value {
        match operand {
            Value::Constant(value) => Value::Constant(operator.apply(value)),
            Value::Deferred(id) => Value::Deferred(self.add(Node::Unary(operator, id))),
        }
    }

    /// A division by zero stays unfolded, and fails when it is evaluated.
    #[inline]
    pub fn binary(&mut self, operator: Binary, left: Value, right: Value) -> Value {
        if let (Value::Constant(left), Value::Constant(right)) = (left, right)
            && let Some(value) = operator.apply(left, right)
        {
            return Value::Constant(value);
        }
        let (left, right) = (self.id(left), self.id(right));
        Value::Deferred(self.add(Node::Binary(operator, left, right)))
    }

    /// Whether LLVM takes the expression, as an instruction's literal, to be relative to itself.
    pub fn is_pc_relative(&self, id: ExprId) -> bool {
        let (mut next, mut later) = (Some(id), Vec::new());
        while let Some(id) = next.take().or_else(|| later.pop()) {
            match self.node(id) {
                Node::Symbol(_, specifier) if !specifier.is_some_and(Specifier::is_absolute) => {
                    return true;
                }
                Node::Unary(_, operand) => next = Some(operand),
                Node::Binary(operator, left, right) if operator != Binary::Subtract => {
                    next = Some(left);
                    later.push(right);
                }
                _ => {}
            }
        }
        false
    }
}

impl Assembler<'_> {
    /// An expression that stands for a symbol, whenever that is defined.
    pub fn reference(&mut self, symbol: SymbolId, specifier: Option<Specifier>) -> Value {
        self.symbols[symbol].referenced = true;
        Value::Deferred(self.exprs.add(Node::Symbol(symbol, specifier)))
    }

    #[inline(always)]
    pub fn expression(&mut self, cursor: &mut Cursor) -> Result<Value, Fault> {
        self.parse(cursor, Extent::Whole)
    }

    /// Parses an expression that must have a value here. Unlike an instruction's constant, it may
    /// use the distance between labels that have nothing elastic between them.
    #[inline]
    pub fn absolute(&mut self, cursor: &mut Cursor) -> Result<i64, Fault> {
        self.known(cursor, Stage::Reading)
    }

    /// The same, refusing a value outside `min..=max`.
    pub fn bounded(
        &mut self,
        cursor: &mut Cursor,
        what: &str,
        min: i64,
        max: i64,
    ) -> Result<i64, Fault> {
        let start = cursor.pos;
        match self.absolute(cursor)? {
            value if (min..=max).contains(&value) => Ok(value),
            value => Err(Fault::out_of_range(
                cursor.span_from(start),
                what,
                value,
                min,
                max,
            )),
        }
    }

    #[inline(always)]
    fn known(&mut self, cursor: &mut Cursor, stage: Stage) -> Result<i64, Fault> {
        let start = cursor.pos;
        match self.expression(cursor)? {
            Value::Constant(value) => Ok(value),
            value => self.known_late(value, stage, cursor.span_from(start)),
        }
    }

    #[cold]
    fn known_late(&mut self, value: Value, stage: Stage, span: Span) -> Result<i64, Fault> {
        let number = self.number(value, stage);
        number.map_err(|why| self.explain(why, stage, span))
    }

    #[inline(never)]
    fn any_expression(&mut self, cursor: &mut Cursor, extent: Extent) -> Result<Value, Fault> {
        let start = cursor.pos;
        self.rereading.spoil_trace();
        match self.parse_extent(cursor, extent)? {
            Value::Deferred(id) => self.settle(id, start, cursor, extent),
            constant => Ok(constant),
        }
    }
}

impl Expressions for Assembler<'_> {
    #[inline(always)]
    fn parse(&mut self, cursor: &mut Cursor, extent: Extent) -> Result<Value, Fault> {
        if extent == Extent::Whole
            && self.options.limits.expression_depth >= fold::DEEPEST
            && let Some(value) = match self.rereading.place(cursor.text, cursor.pos) {
                Some(place) => self.rereading.constant(place, cursor, &mut self.symbols),
                None => fold::constant(cursor, &mut self.symbols, drop),
            }
        {
            return Ok(Value::Constant(value));
        }
        self.any_expression(cursor, extent)
    }

    fn print(&self, id: ExprId, out: &mut Vec<u8>) {
        self.print_expression(id, out);
    }

    fn report(&mut self, fault: Fault) {
        self.report_fault(fault);
    }

    #[inline]
    fn constant(&mut self, cursor: &mut Cursor) -> Result<i64, Fault> {
        self.known(cursor, Stage::Operand)
    }
}
