//! The symbol table. Names are interned, so everything else holds a small number.

use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use wavesmith_object::{Binding, Visibility, elf};
use wavesmith_text::{ExprId, Fault, Span, Value};

use crate::directives::Version;
use crate::names::Names;
use crate::sections::Place;
use crate::source::Location;
use crate::{Assembler, lex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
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

#[derive(Clone, Debug)]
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
    /// Its name now leads to such a new symbol.
    pub superseded: bool,
    /// Goes in the object even if it is never defined.
    pub declared: bool,
    /// The alias of a `.weakref`.
    pub weak_reference: bool,
}

#[derive(Default)]
pub struct Symbols {
    all: Vec<Symbol>,
    names: Vec<u8>,
    by_name: Names,
    /// The latest and the next definition of each numeric label.
    numeric: HashMap<u64, [Option<SymbolId>; 2]>,
    unnamed: u32,
    pub versions: Vec<Version>,
    /// Changes whenever an expression that was evaluated might now give something else.
    pub epoch: u64,
    /// Changes whenever a symbol that was a constant becomes something else.
    pub revision: u64,
    /// The part of those changes that the source itself has made.
    pub reassignments: u64,
    /// Set when an expression takes a constant's value.
    pub consulted: bool,
}

impl Symbols {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// Roughly the memory in use, in units of 64 bytes.
    pub fn weight(&self) -> usize {
        (self.all.len() + self.versions.len()) * 2 + self.names.len() / 64
    }

    pub fn ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        (0..self.all.len() as u32).map(SymbolId)
    }

    pub fn name(&self, id: SymbolId) -> &[u8] {
        self[id].name.of(&self.names)
    }

    /// The name, for a message.
    pub fn shown(&self, id: SymbolId) -> String {
        lex::lossy(self.name(id)).into()
    }

    #[inline(always)]
    pub fn find(&self, name: &[u8]) -> Option<SymbolId> {
        self.by_name.get(name, &self.names).map(SymbolId)
    }

    #[inline]
    pub fn intern(&mut self, name: &[u8]) -> SymbolId {
        self.find(name).unwrap_or_else(|| self.insert(name))
    }

    fn insert(&mut self, name: &[u8]) -> SymbolId {
        let id = self.add(name);
        self.by_name.set(self[id].name, &self.names, id.0);
        id
    }

    /// A symbol that its name does not lead to.
    pub fn add(&mut self, name: &[u8]) -> SymbolId {
        let start = self.names.len();
        self.names.extend_from_slice(name);
        self.all.push(Symbol {
            name: Span::new(start, self.names.len()),
            state: State::Undefined,
            binding: None,
            visibility: Visibility::Default,
            kind: elf::STT_NOTYPE,
            size: None,
            location: Location::default(),
            temporary: name.starts_with(b".L"),
            redefinable: false,
            referenced: false,
            superseded: false,
            declared: false,
            weak_reference: false,
        });
        SymbolId(self.all.len() as u32 - 1)
    }

    /// Changes the name that the object gets, not the one that leads to the symbol.
    pub fn rename(&mut self, id: SymbolId, name: &[u8]) {
        self[id].name = Span::new(self.names.len(), self.names.len() + name.len());
        self.names.extend_from_slice(name);
    }

    /// A temporary symbol that the source cannot name.
    pub fn unnamed(&mut self) -> SymbolId {
        self.unnamed += 1;
        self.add(format!(".Ltmp{}", self.unnamed - 1).as_bytes())
    }

    /// Gives a symbol that no expression refers to a value, which may be changed again.
    #[inline]
    pub fn set_constant(&mut self, id: SymbolId, value: i64) {
        self.revision += u64::from(self[id].state != State::Constant(value));
        self[id].state = State::Constant(value);
        self[id].redefinable = true;
    }

    /// A copy to give a new value to. Expressions that refer to the old value keep it.
    #[cold]
    fn renew(&mut self, id: SymbolId) -> SymbolId {
        let (new, mut copy) = (SymbolId(self.all.len() as u32), self[id].clone());
        copy.referenced = false;
        self.all.push(copy);
        (self[id].temporary, self[id].superseded) = (true, true);
        if self.find(self.name(id)) == Some(id) {
            self.by_name.set(self[id].name, &self.names, new.0);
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

impl Assembler<'_> {
    /// Gives the symbol named at `span` its meaning, or reports that it has one already.
    #[inline(always)]
    pub fn define(&mut self, mut id: SymbolId, state: State, redefinable: bool, span: Span) {
        let symbol = &self.symbols[id];
        if symbol.state == State::Undefined {
            self.symbols.epoch += u64::from(symbol.referenced);
        } else if symbol.redefinable && (redefinable || matches!(state, State::Label(_))) {
            let (is_referenced, changes) = (symbol.referenced, u64::from(symbol.state != state));
            self.symbols.revision += changes;
            self.symbols.reassignments += changes;
            if is_referenced {
                id = self.symbols.renew(id);
            }
        } else {
            return self.report_redefinition(id, span);
        }
        if !matches!(state, State::Constant(_)) {
            self.symbols[id].location = self.locate(span);
        }
        self.symbols[id].state = state;
        self.symbols[id].redefinable = redefinable;
    }

    #[inline]
    pub fn assign(&mut self, id: SymbolId, value: Value, redefinable: bool, span: Span) {
        let state = match value {
            Value::Constant(value) => State::Constant(value),
            Value::Deferred(expression) => State::Variable(expression),
        };
        self.define(id, state, redefinable, span);
    }

    /// A new temporary label at the end of the current section.
    pub fn label_here(&mut self) -> SymbolId {
        let id = self.symbols.unnamed();
        self.symbols[id].state = State::Label(self.sections.here());
        id
    }

    #[cold]
    fn report_redefinition(&mut self, id: SymbolId, span: Span) {
        let symbol = &self.symbols[id];
        let what = match symbol.state {
            _ if symbol.kind == elf::STT_SECTION => "the name of a section",
            State::Label(_) => "a label",
            _ => "defined",
        };
        let message = format!("`{}` is already {what}", self.symbols.shown(id));
        let mut fault = Fault::error("redefinition", span, message);
        if symbol.location == self.sources.locate(span) || self.sources.frames.len() > 1 {
            fault = fault.with_help(r"for a label in a macro or a repeat, use `1:` or `name\@:`");
        }
        let known = !matches!(symbol.state, State::Constant(_)) && symbol.location.end > 0;
        let earlier = known.then_some((symbol.location, "first defined here"));
        self.report_with(fault, earlier);
    }

    pub fn check_local_labels(&mut self) {
        let numeric = self.symbols.numeric.iter();
        let missing = numeric.filter_map(|(&number, pair)| Some((pair[1]?.0, number)));
        let mut missing: Vec<_> = missing.collect();
        missing.sort_unstable();
        for (id, number) in missing {
            let message = format!("no label `{number}:` follows this `{number}f`");
            self.error_at(
                self.symbols[SymbolId(id)].location,
                "undefined-label",
                message,
            );
        }
    }
}
