//! A finished assembly that can be asked questions, for the language server.

use wavesmith_isa::Target;
use wavesmith_object::Object;
use wavesmith_text::Value;

use crate::assembler::{Assembler, Carried};
use crate::diagnostic::Diagnostic;
use crate::lex;
use crate::options::{Includes, Options};
use crate::output::source_map::{SourceMap, Statement};
use crate::symbols::State;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meaning {
    Number(i64),
    Address {
        section: String,
        offset: u64,
    },
    /// Only the linker will know, or the source has faults.
    Unknown,
}

/// Statements are numbered in the order in which they ran.
pub struct Inspection<'a> {
    asm: Assembler<'a>,
    object: Option<Object<'static>>,
    source_map: SourceMap,
}

/// Assembles as [`assemble`](crate::assemble) does, and keeps the history of the symbol `watched`.
pub fn inspect<'a>(
    name: &str,
    source: &'a [u8],
    options: &'a Options,
    includes: &'a mut dyn Includes,
    watched: Option<&[u8]>,
) -> Inspection<'a> {
    let mut asm = Assembler::new(options, includes, Carried::default());
    (asm.listing.active, asm.listing.maps_source) = (true, true);
    asm.listing.assignments = Some(Vec::new());
    asm.listing.watched = watched.map(Vec::from);
    Inspection {
        object: asm.assemble(name, source),
        source_map: asm.backend().take_source_map(),
        asm,
    }
}

impl Assembler<'_> {
    /// Notes the value that a statement may have given, as in `x = 1` or `.set x, 1`.
    pub(crate) fn note_assignment(&mut self, statement: &[u8]) {
        let Some(all) = &mut self.listing.assignments else {
            return;
        };
        let words = statement.split(|&it| !wavesmith_text::is_name_part(it));
        let names = words.filter(|it| !it.is_empty()).take(2);
        for id in names.filter_map(|it| self.symbols.find(it)) {
            if let state @ (State::Constant(_) | State::Variable(_)) = self.symbols[id].state {
                all.push((id, self.output.recorder.len(), state));
            }
        }
    }
}

impl Inspection<'_> {
    pub fn target(&self) -> Option<Target> {
        self.asm.output.target
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.asm.input.reports.diagnostics
    }

    /// Absent after an error.
    pub fn object(&self) -> Option<&Object<'static>> {
        self.partial_object()
            .filter(|_| !self.asm.input.reports.failed)
    }

    /// The object without the faulty statements, unless a fault stopped the assembly.
    pub fn partial_object(&self) -> Option<&Object<'static>> {
        self.object.as_ref()
    }

    pub fn source_map(&self) -> &SourceMap {
        &self.source_map
    }

    /// Absent if a fault stopped the assembly before it had places.
    pub fn statement(&self, number: usize) -> Option<Statement> {
        let map = self.partial_object().map(|_| self.source_map())?;
        (number < map.len()).then(|| map.statement(number))
    }

    /// Each meaning that the watched symbol took, with how many statements had run by then.
    pub fn history(&mut self) -> Vec<(usize, Meaning)> {
        let changes = self.asm.listing.history.clone();
        let meaning = |(count, state)| (count, self.meaning(state).unwrap_or(Meaning::Unknown));
        changes.into_iter().map(meaning).collect()
    }

    /// What each symbol that is no label stood for, with how many statements had run by then, in
    /// that order. It has no number if it stood for an address.
    pub fn values(&mut self) -> Vec<(Vec<u8>, usize, Option<i64>)> {
        let assigned = self.asm.listing.assignments.clone().unwrap_or_default();
        // The caller's definitions hold from the start.
        let defines = self.asm.options.defines.iter();
        let mut all = Vec::from_iter(defines.map(|it| (it.0.clone().into(), 0, Some(it.1))));
        for (id, count, state) in assigned {
            let number = match self.meaning(state) {
                Some(Meaning::Number(number)) => Some(number),
                _ => None,
            };
            all.push((self.asm.symbols.name(id).into(), count, number));
        }
        all
    }

    fn meaning(&mut self, state: State) -> Option<Meaning> {
        let is_laid_out = self.partial_object().is_some();
        let (label, distance) = match state {
            State::Constant(value) => return Some(Meaning::Number(value)),
            State::Variable(id) if is_laid_out => {
                if let Ok(value) = self.asm.backend().number(Value::Deferred(id)) {
                    return Some(Meaning::Number(value));
                }
                let sum = self.asm.backend().evaluate(id).ok()?;
                let label = sum.add.filter(|_| sum.subtract.is_none())?;
                (self.asm.symbols[label].state, sum.constant)
            }
            other => (other, 0),
        };
        let (State::Label(place), true) = (label, is_laid_out) else {
            return None;
        };
        let sections = &self.asm.output.sections;
        Some(Meaning::Address {
            section: lex::lossy(&sections[sections.section_of(place)].key.name).into(),
            offset: sections.offset_of(place).wrapping_add_signed(distance),
        })
    }

    /// The names that have a definition, each with whether it is a label.
    pub fn symbols(&self) -> impl Iterator<Item = (&[u8], bool)> {
        let symbols = &self.asm.symbols;
        symbols.ids().filter_map(|id| {
            let (name, symbol) = (symbols.name(id), &symbols[id]);
            let is_named = symbols.find(name) == Some(id)
                && symbol.state != State::Undefined
                && symbol.kind != wavesmith_object::elf::STT_SECTION;
            is_named.then_some((name, matches!(symbol.state, State::Label(_))))
        })
    }

    pub fn macros(&self) -> impl Iterator<Item = &str> {
        self.asm.input.macro_names()
    }
}
