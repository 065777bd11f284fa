//! The symbol table. Names are interned, so everything else holds a small number.

use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use wavesmith_object::{Binding, Visibility, elf};
use wavesmith_text::{ExprId, Fault, Span, Value};

use super::expression::{Arena, Node, Outcome, Stage, SymbolId};
use super::operators::Specifier;
use super::wraps::Wraps;
use crate::files::Location;
use crate::input::Input;
use crate::lex;
use crate::names::{NameId, Names};
use crate::report::Reports;

pub const STT_GNU_IFUNC: u8 = 10;

/// A point in a section, which keeps its meaning while gaps change size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub part: u32,
    /// How many of the part's gaps come before it.
    pub gaps: u32,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Undefined,
    Constant(i64),
    /// Assigned an expression that had no value yet.
    Variable(ExprId),
    Label(Place),
    Common {
        size: u64,
        align: u64,
    },
    Lds {
        size: u64,
        align: u64,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Symbol {
    name: Span,
    pub state: State,
    /// Absent until a directive sets it.
    pub binding: Option<Binding>,
    pub visibility: Visibility,
    /// One of `elf::STT_*`.
    pub kind: u8,
    pub size: Option<(Value, Location)>,
    /// Where it was defined or, until then, first used. Not kept for constants.
    pub location: Location,
    /// Stays out of the object unless a relocation needs it.
    pub temporary: bool,
    pub redefinable: bool,
    /// An expression holds its number, so a new value needs a new symbol.
    pub referenced: bool,
    /// Goes in the object even if it is never defined.
    pub declared: bool,
    /// The alias of a `.weakref`.
    pub weak_reference: bool,
    /// Instructions raise it, so no short cut may take it for a constant.
    pub is_counter: bool,
}

/// A `.symver`, which takes effect at the end.
pub struct Version {
    pub symbol: SymbolId,
    pub name: Vec<u8>,
    pub keep_original: bool,
    pub location: Location,
}

/// Of two symbol types, the one that says more.
pub fn stronger_kind(first: u8, second: u8) -> u8 {
    use elf::{STT_FUNC, STT_NOTYPE, STT_OBJECT, STT_TLS};
    let order = [STT_NOTYPE, STT_OBJECT, STT_FUNC, STT_GNU_IFUNC, STT_TLS];
    let rank = |&kind: &u8| order.iter().take_while(|&&known| known != kind).count();
    std::cmp::max_by_key(second, first, rank)
}

#[derive(Default)]
pub struct Symbols {
    all: Vec<Symbol>,
    /// The names that the symbols have in the object.
    text: Vec<u8>,
    /// It may hold names of earlier sources too, which lead to no symbol.
    pub names: Names,
    /// The symbol that each of `names` now leads to.
    current: Vec<Option<SymbolId>>,
    pub exprs: Arena,
    /// The value of each variable and the epoch that it holds for; a cycle while it is worked out.
    pub(super) variables: HashMap<(SymbolId, Stage), (u64, Outcome)>,
    pub(super) wraps: Wraps,
    /// The label of the latest `.` in an expression.
    pub latest_dot: Option<SymbolId>,
    /// The latest and the next definition of each numeric label.
    numeric: HashMap<u64, [Option<SymbolId>; 2]>,
    unnamed: u32,
    pub versions: Vec<Version>,
    /// Changes whenever an expression that was evaluated might now give something else.
    pub epoch: u64,
    pub has_read_counter: bool,
}

impl Symbols {
    pub fn new(names: Names) -> Symbols {
        Symbols {
            names,
            ..Symbols::default()
        }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// Roughly the memory in use, in units of 64 bytes.
    #[inline]
    pub fn weight(&self) -> usize {
        (self.all.len() + self.versions.len()) * 2 + self.text.len() / 64 + self.exprs.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        (0..self.all.len() as u32).map(SymbolId)
    }

    pub fn name(&self, id: SymbolId) -> &[u8] {
        self[id].name.of(&self.text)
    }

    /// The name, for a message.
    pub fn shown(&self, id: SymbolId) -> String {
        lex::lossy(self.name(id)).into()
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<SymbolId> {
        *self.current.get(self.names.find(name)?.index())?
    }

    /// The value of the symbol that has this name now, if that is a constant.
    #[inline(always)]
    pub fn constant(&self, name: NameId) -> Option<i64> {
        let symbol = &self[(*self.current.get(name.index())?)?];
        match symbol.state {
            State::Constant(value) if !symbol.is_counter => Some(value),
            _ => None,
        }
    }

    #[inline]
    pub fn intern(&mut self, name: &[u8]) -> SymbolId {
        let index = self.names.intern(name).index();
        if let Some(&Some(id)) = self.current.get(index) {
            return id;
        }
        let id = self.add(name);
        self.current.resize(self.names.len(), None);
        self.current[index] = Some(id);
        id
    }

    /// A symbol that its name does not lead to.
    pub fn add(&mut self, name: &[u8]) -> SymbolId {
        let start = self.text.len();
        self.text.extend_from_slice(name);
        self.all.push(Symbol {
            name: Span::new(start, self.text.len()),
            temporary: name.starts_with(b".L"),
            ..Symbol::default()
        });
        SymbolId(self.all.len() as u32 - 1)
    }

    /// Changes the name that the object gets, not the one that leads to the symbol.
    pub fn rename(&mut self, id: SymbolId, name: &[u8]) {
        self[id].name = Span::new(self.text.len(), self.text.len() + name.len());
        self.text.extend_from_slice(name);
    }

    /// A temporary symbol that the source cannot name.
    pub fn unnamed(&mut self) -> SymbolId {
        self.unnamed += 1;
        self.add(format!(".Ltmp{}", self.unnamed - 1).as_bytes())
    }

    /// Gives a symbol that no expression refers to a value, which may be changed again.
    #[inline]
    pub fn set_constant(&mut self, id: SymbolId, value: i64) {
        self[id].state = State::Constant(value);
        self[id].redefinable = true;
    }

    /// A copy to give a new value to. Expressions that refer to the old value keep it.
    #[cold]
    fn renew(&mut self, id: SymbolId) -> SymbolId {
        let (new, mut copy) = (SymbolId(self.all.len() as u32), self[id].clone());
        copy.referenced = false;
        self.all.push(copy);
        self[id].temporary = true;
        if let Some(name) = self.names.find(self.name(id))
            && let Some(current) = self.current.get_mut(name.index())
            && *current == Some(id)
        {
            *current = Some(new);
        }
        new
    }

    /// What `1b` refers to.
    pub fn numeric_backward(&self, number: u64) -> Option<SymbolId> {
        self.numeric.get(&number)?[0]
    }

    /// What `1f` refers to.
    pub fn numeric_forward(&mut self, number: u64) -> SymbolId {
        let known = self.numeric.get(&number).and_then(|pair| pair[1]);
        let id = known.unwrap_or_else(|| self.unnamed());
        self.numeric.entry(number).or_default()[1] = Some(id);
        id
    }

    /// What `1:` defines.
    pub fn numeric_definition(&mut self, number: u64) -> SymbolId {
        let id = self.numeric_forward(number);
        self.numeric.insert(number, [Some(id), None]);
        id
    }
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    #[inline]
    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<SymbolId> for Symbols {
    #[inline]
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.all[id.0 as usize]
    }
}

impl Symbols {
    /// Gives the symbol named at `span` its meaning, or reports that it has one already.
    #[inline(always)]
    pub fn define(
        &mut self,
        mut id: SymbolId,
        state: State,
        redefinable: bool,
        span: Span,
        input: &mut Input,
    ) {
        let symbol = &self[id];
        if symbol.state == State::Undefined {
            self.epoch += u64::from(symbol.referenced);
        } else if symbol.redefinable && (redefinable || matches!(state, State::Label(_))) {
            if symbol.referenced {
                id = self.renew(id);
            }
        } else {
            return self.report_redefinition(id, span, input);
        }
        if !matches!(state, State::Constant(_)) {
            self[id].location = input.locate(span);
        }
        self[id].state = state;
        self[id].redefinable = redefinable;
    }

    #[inline]
    pub fn assign(
        &mut self,
        id: SymbolId,
        value: Value,
        redefinable: bool,
        span: Span,
        input: &mut Input,
    ) {
        let state = match value {
            Value::Constant(value) => State::Constant(value),
            Value::Deferred(expression) => State::Variable(expression),
        };
        self.define(id, state, redefinable, span, input);
    }

    /// A new temporary label.
    pub fn label_at(&mut self, place: Place) -> SymbolId {
        let id = self.unnamed();
        self[id].state = State::Label(place);
        id
    }

    /// The label that `.` stands for.
    pub fn dot(&mut self, here: Place) -> SymbolId {
        let known = (self.latest_dot).filter(|&dot| self[dot].state == State::Label(here));
        let dot = known.unwrap_or_else(|| self.label_at(here));
        *self.latest_dot.insert(dot)
    }

    /// An expression that stands for a symbol, whenever that is defined.
    pub fn reference(&mut self, symbol: SymbolId, specifier: Option<Specifier>) -> Value {
        self[symbol].referenced = true;
        Value::Deferred(self.exprs.add(Node::Symbol(symbol, specifier)))
    }

    /// Runs once everything has been evaluated.
    pub fn report_late_wraps(&mut self, reports: &mut Reports) {
        std::mem::take(&mut self.wraps).report(reports);
    }

    #[cold]
    fn report_redefinition(&self, id: SymbolId, span: Span, input: &mut Input) {
        let symbol = &self[id];
        let what = match symbol.state {
            _ if symbol.kind == elf::STT_SECTION => "the name of a section",
            State::Label(_) => "a label",
            _ => "defined",
        };
        let message = format!("`{}` is already {what}", self.shown(id));
        let mut fault = Fault::error("redefinition", span, message);
        if symbol.location == input.locate(span) || input.frames.len() > 1 {
            fault = fault.with_help(r"for a label in a macro or a repeat, use `1:` or `name\@:`");
        }
        let known = !matches!(symbol.state, State::Constant(_)) && symbol.location.end > 0;
        let earlier = known.then_some((symbol.location, "first defined here"));
        input.report(fault, earlier);
    }

    pub fn check_local_labels(&self, reports: &mut Reports) {
        let numeric = self.numeric.iter();
        let missing = numeric.filter_map(|(&number, pair)| Some((pair[1]?.0, number)));
        let mut missing: Vec<_> = missing.collect();
        missing.sort_unstable();
        for (id, number) in missing {
            let message = format!("no label `{number}:` follows this `{number}f`");
            reports.error_at(self[SymbolId(id)].location, "undefined-label", message);
        }
    }
}
