//! Evaluating stored expressions, without recursion: chains of symbols have no limit.

use wavesmith_isa::Target;
use wavesmith_object::Binding;
use wavesmith_text::{ExprId, Fault, Span, Value};

use super::expression::{Node, Outcome, Stage, Sum, SymbolId, Unresolved};
use super::functions::Function;
use super::operators::{Binary, Specifier, Unary};
use super::table::{Place, State, Symbols};
use crate::lex;
use crate::report::Reports;

/// A step of evaluation takes as long as this many bytes of text do.
const STEP_COST: u64 = 4;

/// What expressions need to know of the program that is being assembled.
pub trait Program {
    fn target(&self) -> Option<&Target>;
    /// The place that `.` stands for.
    fn here(&self) -> Place;
    /// Nothing, if the distance does not count as known at that stage.
    fn distance(&self, from: Place, to: Place, stage: Stage) -> Option<i64>;
}

enum Task {
    Visit(ExprId),
    /// The operands' values are on the stack.
    Combine(ExprId),
}

struct Evaluation<'e> {
    symbols: &'e mut Symbols,
    program: &'e dyn Program,
    stage: Stage,
    tasks: Vec<Task>,
    values: Vec<Outcome>,
}

impl Symbols {
    pub fn number(
        &mut self,
        value: Value,
        stage: Stage,
        program: &dyn Program,
        reports: &mut Reports,
    ) -> Result<i64, Unresolved> {
        match value {
            Value::Constant(value) => Ok(value),
            Value::Deferred(id) => self.evaluate(id, stage, program, reports)?.number(),
        }
    }

    pub fn evaluate(
        &mut self,
        id: ExprId,
        stage: Stage,
        program: &dyn Program,
        reports: &mut Reports,
    ) -> Outcome {
        if let Node::Symbol(symbol, specifier) = self.exprs.node(id)
            && let State::Undefined | State::Label(_) = self[symbol].state
        {
            return Ok(Sum::symbol(symbol, specifier));
        }
        let mut work = Evaluation {
            symbols: self,
            program,
            stage,
            tasks: vec![Task::Visit(id)],
            values: Vec::new(),
        };
        while let Some(task) = work.tasks.pop() {
            reports.charge(STEP_COST);
            let value = match task {
                Task::Visit(id) => work.visit(id),
                Task::Combine(id) => Some(work.combine(id)),
            };
            work.values.extend(value);
        }
        work.pop()
    }

    /// Says why the expression at `span` has no value.
    #[cold]
    pub fn explain(&self, why: Unresolved, stage: Stage, span: Span, reports: &Reports) -> Fault {
        let id = match why {
            Unresolved::Symbol(id) => id,
            Unresolved::Cycle(id) => {
                let message = format!("`{}` is defined in terms of itself", self.shown(id));
                return Fault::error("symbol-cycle", span, message);
            }
            Unresolved::Division => {
                let message = "this divides by zero, or divides the least 64-bit number by -1";
                return Fault::error("division-by-zero", span, message);
            }
            Unresolved::Function(message) => return Fault::error("bad-arguments", span, message),
        };
        let name = self.shown(id);
        if self[id].state == State::Undefined {
            let (when, help) = match stage {
                Stage::LaidOut => ("is never defined", "define it with `.set` or as a label"),
                _ => ("is not defined yet", "define it before this line"),
            };
            let message = format!("a number is needed here, but `{name}` {when}");
            let fault = Fault::error("undefined-symbol", span, message).with_help(help);
            return self.suggest_symbol(fault, id, reports);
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
    pub fn suggest_symbol(&self, fault: Fault, id: SymbolId, reports: &Reports) -> Fault {
        let name = self.name(id);
        if reports.diagnostics.len() > 100 || reports.repeated > 0 || name.len() > 200 {
            return fault;
        }
        let defined = self.ids().take(20_000);
        let defined = defined.filter(|&id| self[id].state != State::Undefined);
        let names: Vec<_> = defined.map(|id| lex::lossy(self.name(id))).collect();
        match name.len() {
            ..3 => fault,
            _ => fault.suggesting(name, names.iter().map(|name| &**name)),
        }
    }
}

impl Evaluation<'_> {
    fn pop(&mut self) -> Outcome {
        self.values.pop().expect("each visit leaves one value")
    }

    /// Gives the value of a leaf, or schedules the operands.
    fn visit(&mut self, id: ExprId) -> Option<Outcome> {
        let mut schedule = |operands: &[ExprId]| {
            self.tasks.push(Task::Combine(id));
            let operands = operands.iter().rev();
            self.tasks.extend(operands.map(|&id| Task::Visit(id)));
        };
        match self.symbols.exprs.node(id) {
            Node::Constant(value) => return Some(Ok(Sum::of(value))),
            Node::Unary(_, operand) => schedule(&[operand]),
            Node::Binary(_, left, right) => schedule(&[left, right]),
            Node::Call(_, start, end) => schedule(self.symbols.exprs.arguments(start, end)),
            Node::Symbol(symbol, specifier) => match self.symbols[symbol].state {
                State::Constant(value) if specifier.is_none() => return Some(Ok(Sum::of(value))),
                State::Variable(value) => {
                    let epoch = self.symbols.epoch;
                    if let Some((when, outcome)) = self.symbols.variables.get(&(symbol, self.stage))
                        && *when == epoch
                    {
                        return Some(self.through(symbol, specifier, outcome.clone()));
                    }
                    let cycle = (epoch, Err(Unresolved::Cycle(symbol)));
                    self.symbols.variables.insert((symbol, self.stage), cycle);
                    schedule(&[value]);
                }
                _ => return Some(Ok(Sum::symbol(symbol, specifier))),
            },
        }
        None
    }

    fn combine(&mut self, id: ExprId) -> Outcome {
        match self.symbols.exprs.node(id) {
            Node::Constant(value) => Ok(Sum::of(value)),
            Node::Symbol(symbol, specifier) => {
                let outcome = self.pop();
                let entry = (self.symbols.epoch, outcome.clone());
                self.symbols.variables.insert((symbol, self.stage), entry);
                self.through(symbol, specifier, outcome)
            }
            Node::Unary(Unary::Plus, _) => self.pop(),
            Node::Unary(Unary::Negate, _) => self.pop()?.negated(),
            Node::Unary(operator, _) => Ok(Sum::of(operator.apply(self.pop()?.number()?))),
            Node::Binary(operator, ..) => {
                let (right, left) = (self.pop(), self.pop());
                let (left, right) = (left?, right?);
                if let (Ok(left), Ok(right)) = (left.number(), right.number()) {
                    self.symbols.wraps.check(id, operator, left, right);
                }
                // As in LLVM, the distance to a variable waits for layout.
                let stage = match (self.stage, left.alias.or(right.alias)) {
                    (Stage::Reading, Some(_)) => Stage::Operand,
                    _ => self.stage,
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
                let first = self.values.len() - (end - start) as usize;
                let arguments = self.values.drain(first..).map(|value| value?.number());
                let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
                let value = (Function::numbered(index).apply)(self.program.target(), &arguments);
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
        self.program.distance(from, to, stage)
    }
}
