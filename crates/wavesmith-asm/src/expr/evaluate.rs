//! Evaluating stored expressions, without recursion: chains of symbols have no limit.

use foldhash::HashMap;
use wavesmith_object::Binding;
use wavesmith_text::{ExprId, Fault, Span, Value};

use super::wraps::Wraps;
use super::{Binary, Function, Node, Specifier, Unary};
use crate::source::Location;
use crate::symbols::{State, SymbolId};
use crate::{Assembler, lex};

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

type Outcome = Result<Sum, Unresolved>;

enum Task {
    Visit(ExprId),
    /// The operands' values are on the stack.
    Combine(ExprId),
}

#[derive(Default)]
pub struct Evaluator {
    tasks: Vec<Task>,
    values: Vec<Outcome>,
    /// The value of each variable and the epoch that it holds for; a cycle while it is worked out.
    variables: HashMap<(SymbolId, Stage), (u64, Outcome)>,
    pub(super) wraps: Wraps,
}

impl Sum {
    fn of(constant: i64) -> Sum {
        Sum {
            constant,
            ..Sum::default()
        }
    }

    fn symbol(id: SymbolId, specifier: Option<Specifier>) -> Sum {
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

    fn negated(self) -> Outcome {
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

impl Assembler<'_> {
    pub fn number(&mut self, value: Value, stage: Stage) -> Result<i64, Unresolved> {
        match value {
            Value::Constant(value) => Ok(value),
            Value::Deferred(id) => self.evaluate(id, stage)?.number(),
        }
    }

    /// The number that a value comes to after layout; if there is none, that is reported.
    pub fn final_number(&mut self, value: Value, location: Location) -> Option<i64> {
        let number = self.number(value, Stage::LaidOut);
        number
            .map_err(|why| self.report_unresolved(why, location))
            .ok()
    }

    pub fn report_unresolved(&mut self, why: Unresolved, location: Location) {
        let fault = self.explain(why, Stage::LaidOut, Span::default());
        self.report_at(location, fault);
    }

    pub fn evaluate(&mut self, id: ExprId, stage: Stage) -> Outcome {
        if let Node::Symbol(symbol, specifier) = self.exprs.node(id)
            && let State::Undefined | State::Label(_) = self.symbols[symbol].state
        {
            return Ok(Sum::symbol(symbol, specifier));
        }
        let mut work = std::mem::take(&mut self.exprs.evaluator);
        work.tasks.push(Task::Visit(id));
        while let Some(task) = work.tasks.pop() {
            self.spent = self.spent.saturating_add(4);
            let value = match task {
                Task::Visit(id) => self.visit(id, stage, &mut work),
                Task::Combine(id) => Some(self.combine(id, stage, &mut work)),
            };
            work.values.extend(value);
        }
        let outcome = work.pop();
        self.exprs.evaluator = work;
        outcome
    }

    /// Gives the value of a leaf, or schedules the operands.
    fn visit(&self, id: ExprId, stage: Stage, work: &mut Evaluator) -> Option<Outcome> {
        let mut schedule = |operands: &[ExprId]| {
            work.tasks.push(Task::Combine(id));
            let operands = operands.iter().rev();
            work.tasks.extend(operands.map(|&id| Task::Visit(id)));
        };
        match self.exprs.node(id) {
            Node::Constant(value) => return Some(Ok(Sum::of(value))),
            Node::Unary(_, operand) => schedule(&[operand]),
            Node::Binary(_, left, right) => schedule(&[left, right]),
            Node::Call(_, start, end) => schedule(self.exprs.arguments(start, end)),
            Node::Symbol(symbol, specifier) => match self.symbols[symbol].state {
                State::Constant(value) if specifier.is_none() => return Some(Ok(Sum::of(value))),
                State::Variable(value) => {
                    let epoch = self.symbols.epoch;
                    if let Some((when, outcome)) = work.variables.get(&(symbol, stage))
                        && *when == epoch
                    {
                        return Some(self.through(symbol, specifier, outcome.clone()));
                    }
                    let cycle = (epoch, Err(Unresolved::Cycle(symbol)));
                    work.variables.insert((symbol, stage), cycle);
                    schedule(&[value]);
                }
                _ => return Some(Ok(Sum::symbol(symbol, specifier))),
            },
        }
        None
    }

    fn combine(&self, id: ExprId, stage: Stage, work: &mut Evaluator) -> Outcome {
        match self.exprs.node(id) {
            Node::Constant(value) => Ok(Sum::of(value)),
            Node::Symbol(symbol, specifier) => {
                let outcome = work.pop();
                let entry = (self.symbols.epoch, outcome.clone());
                work.variables.insert((symbol, stage), entry);
                self.through(symbol, specifier, outcome)
            }
            Node::Unary(Unary::Plus, _) => work.pop(),
            Node::Unary(Unary::Negate, _) => work.pop()?.negated(),
            Node::Unary(operator, _) => Ok(Sum::of(operator.apply(work.pop()?.number()?))),
            Node::Binary(operator, ..) => {
                let (right, left) = (work.pop(), work.pop());
                let (left, right) = (left?, right?);
                if let (Ok(left), Ok(right)) = (left.number(), right.number()) {
                    work.wraps.check(id, operator, left, right);
                }
                // As in LLVM, the distance to a variable waits for layout.
                let stage = match (stage, left.alias.or(right.alias)) {
                    (Stage::Reading, Some(_)) => Stage::Operand,
                    _ => stage,
                };
                match operator {
                    Binary::Add => self.add(left, right, stage),
                    Binary::Subtract => self.add(left, right.negated()?, stage),
                    _ => operator
                        .apply(left.number()?, right.number()?)
                        .map(Sum::of)
                        .ok_or(Unresolved::Division),
                }
            }
            Node::Call(index, start, end) => {
                let first = work.values.len() - (end - start) as usize;
                let arguments = work.values.drain(first..).map(|value| value?.number());
                let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
                let value = (Function::numbered(index).apply)(self.target.as_ref(), &arguments);
                value.map(Sum::of).map_err(Unresolved::Function)
            }
        }
    }

    /// What a reference to `variable` comes to, given the value that it was assigned.
    fn through(&self, variable: SymbolId, specifier: Option<Specifier>, value: Outcome) -> Outcome {
        let mut sum = value?;
        let symbol = &self.symbols[variable];
        let is_label = |id| matches!(self.symbols[id].state, State::Label(_));
        if sum.subtract.is_none() && sum.add.is_some_and(is_label) && !symbol.weak_reference {
            sum.alias = Some((variable, sum.constant));
            sum.specifier = specifier;
        } else if specifier.is_some() {
            let weak = symbol.binding == Some(Binding::Weak);
            if weak || sum.number().is_ok() {
                return Ok(Sum::symbol(variable, specifier));
            }
            if sum.specifier.is_some() || sum.subtract.is_some() || sum.constant != 0 {
                return Err(Unresolved::Symbol(variable));
            }
            sum.specifier = specifier;
        }
        Ok(sum)
    }

    fn add(&self, left: Sum, right: Sum, stage: Stage) -> Outcome {
        let mut constant = left.constant.wrapping_add(right.constant);
        let mut added = [left, right].map(|side| side.add.map(|_| side));
        let mut subtracted = [left.subtract, right.subtract];
        for add in &mut added {
            for subtract in &mut subtracted {
                if let (Some(side), Some(from)) = (*add, *subtract)
                    && side.specifier.is_none()
                    && let Some(distance) = side.add.and_then(|to| self.distance(from, to, stage))
                {
                    constant = constant.wrapping_add(distance);
                    (*add, *subtract) = (None, None);
                }
            }
        }
        if let [Some(first), Some(_)] = added {
            first.number()?;
        }
        if let [Some(first), Some(_)] = subtracted {
            return Err(Unresolved::Symbol(first));
        }
        Ok(Sum {
            subtract: subtracted[0].or(subtracted[1]),
            constant,
            ..added[0].or(added[1]).unwrap_or_default()
        })
    }

    fn distance(&self, from: SymbolId, to: SymbolId, stage: Stage) -> Option<i64> {
        let (State::Label(from), State::Label(to)) =
            (self.symbols[from].state, self.symbols[to].state)
        else {
            return None;
        };
        let sections = &self.sections;
        let known = match stage {
            Stage::Operand => false,
            Stage::Reading => sections.rigid(from, to),
            Stage::LaidOut => sections.section_of(from) == sections.section_of(to),
        };
        known.then(|| {
            sections
                .offset_of(to)
                .wrapping_sub(sections.offset_of(from)) as i64
        })
    }

    /// Says why the expression at `span` has no value.
    #[cold]
    pub fn explain(&self, why: Unresolved, stage: Stage, span: Span) -> Fault {
        let id = match why {
            Unresolved::Symbol(id) => id,
            Unresolved::Cycle(id) => {
                let message = format!("`{}` is defined in terms of itself", self.symbols.shown(id));
                return Fault::error("symbol-cycle", span, message);
            }
            Unresolved::Division => {
                let message = "this divides by zero, or divides the least 64-bit number by -1";
                return Fault::error("division-by-zero", span, message);
            }
            Unresolved::Function(message) => return Fault::error("bad-arguments", span, message),
        };
        let name = self.symbols.shown(id);
        if self.symbols[id].state == State::Undefined {
            let (when, help) = match stage {
                Stage::LaidOut => ("is never defined", "define it with `.set` or as a label"),
                _ => ("is not defined yet", "define it before this line"),
            };
            let message = format!("a number is needed here, but `{name}` {when}");
            let fault = Fault::error("undefined-symbol", span, message).with_help(help);
            return self.suggest_symbol(fault, id);
        }
        let message =
            format!("a number is needed here, but this depends on the address of `{name}`");
        Fault::error("not-constant", span, message).with_help(match stage {
            Stage::Operand => "only a literal operand can hold an address or a distance",
            Stage::Reading => {
                "two labels give a number here only with no alignment or `.org` between them"
            }
            Stage::LaidOut => "two labels give a number only if they are in the same section",
        })
    }

    /// Adds the nearest spelling among the defined symbols, while such searches stay cheap.
    pub fn suggest_symbol(&self, fault: Fault, id: SymbolId) -> Fault {
        let name = self.symbols.name(id);
        if self.output.diagnostics.len() > 100 || self.reports.repeated > 0 || name.len() > 200 {
            return fault;
        }
        let defined = self.symbols.ids().take(20_000);
        let defined = defined.filter(|&id| self.symbols[id].state != State::Undefined);
        let names: Vec<_> = defined
            .map(|id| lex::lossy(self.symbols.name(id)))
            .collect();
        match name.len() {
            ..3 => fault,
            _ => fault.suggesting(name, names.iter().map(|name| &**name)),
        }
    }
}

impl Evaluator {
    fn pop(&mut self) -> Outcome {
        self.values.pop().expect("each visit leaves one value")
    }
}
