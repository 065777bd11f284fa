//! Expressions. Constants fold as they are read; only what has no value yet becomes a node.

use wavesmith_text::{ExprId, Value};

use super::operators::{Binary, Specifier, Unary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub u32);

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
    pub(super) nodes: Vec<Node>,
    pub(super) arguments: Vec<ExprId>,
}

impl Arena {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, id: ExprId) -> Node {
        self.nodes[id.0 as usize]
    }

    pub(super) fn add(&mut self, node: Node) -> ExprId {
        self.nodes.push(node);
        ExprId(self.nodes.len() as u32 - 1)
    }

    pub fn id(&mut self, value: Value) -> ExprId {
        match value {
            Value::Constant(value) => self.add(Node::Constant(value)),
            Value::Deferred(id) => id,
        }
    }

    pub(super) fn arguments(&self, start: u32, end: u32) -> &[ExprId] {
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

/// Which distances between labels count as known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// None: the form of an instruction never depends on one.
    Operand,
    /// Those with nothing elastic between the labels.
    Reading,
    /// All within a section.
    LaidOut,
}

/// `add - subtract + constant`, which is as much as a relocation can say.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum {
    pub add: Option<SymbolId>,
    pub subtract: Option<SymbolId>,
    pub constant: i64,
    pub specifier: Option<Specifier>,
    /// The variable through which `add` was named, and its share of `constant`.
    pub alias: Option<(SymbolId, i64)>,
}

#[derive(Clone, Debug)]
pub enum Unresolved {
    /// The symbol is undefined or an address, where only a number will do.
    Symbol(SymbolId),
    Cycle(SymbolId),
    Division,
    Function(String),
}

pub type Outcome = Result<Sum, Unresolved>;

impl Sum {
    pub(super) fn of(constant: i64) -> Sum {
        Sum {
            constant,
            ..Sum::default()
        }
    }

    pub(super) fn symbol(id: SymbolId, specifier: Option<Specifier>) -> Sum {
        Sum {
            add: Some(id),
            specifier,
            ..Sum::default()
        }
    }

    pub fn number(&self) -> Result<i64, Unresolved> {
        match self.add.or(self.subtract) {
            Some(symbol) => Err(Unresolved::Symbol(symbol)),
            None => Ok(self.constant),
        }
    }

    pub(super) fn negated(self) -> Outcome {
        if self.specifier.is_some() {
            self.number()?;
        }
        Ok(Sum {
            add: self.subtract,
            subtract: self.add,
            ..Sum::of(self.constant.wrapping_neg())
        })
    }
}
