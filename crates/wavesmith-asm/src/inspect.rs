//! A finished assembly that can be asked questions, for the language server.

use std::ops::Range;

use wavesmith_isa::Target;
use wavesmith_object::{Object, SectionId};
use wavesmith_text::Value;

use crate::expr::Stage;
use crate::symbols::State;
use crate::{Assembler, Diagnostic, Includes, Options, SourceMap, Statement, lex};

/// Follows what one name stands for, from statement to statement.
pub struct Watch {
    name: Option<Vec<u8>>,
    /// Each with how many statements had run.
    changes: Vec<(usize, State)>,
}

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
}

/// Assembles as [`assemble`](crate::assemble) does, and keeps the history of the symbol `watched`.
pub fn inspect<'a>(
    name: &str,
    source: &'a [u8],
    options: &'a Options,
    includes: &'a mut dyn Includes,
    watched: Option<&[u8]>,
) -> Inspection<'a> {
    let mut asm = Assembler::new(options, includes);
    (asm.listing.active, asm.listing.maps_source) = (true, true);
    asm.listing.watch = Some(Watch {
        name: watched.map(Vec::from),
        changes: Vec::new(),
    });
    asm.start(name, source);
    asm.watch();
    asm.memo.expect(source.len());
    asm.run();
    asm.finish();
    Inspection { asm }
}

impl Assembler<'_> {
    /// Runs after each statement is recorded.
    pub fn watch(&mut self) {
        if let Some(watch) = &mut self.listing.watch
            && let Some(id) = watch.name.as_ref().and_then(|it| self.symbols.find(it))
            && let state = self.symbols[id].state
            && state != watch.changes.last().map_or(State::Undefined, |it| it.1)
        {
            watch.changes.push((self.listing.recorder.len(), state));
        }
    }
}

impl Inspection<'_> {
    pub fn target(&self) -> Option<Target> {
        self.asm.target
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.asm.output.diagnostics
    }

    /// Absent after an error.
    pub fn object(&self) -> Option<&Object<'static>> {
        self.draft().filter(|_| !self.asm.reports.failed)
    }

    /// The object without the faulty statements, unless a fault stopped the assembly.
    pub fn draft(&self) -> Option<&Object<'static>> {
        self.asm.output.object.as_ref()
    }

    pub fn source_map(&self) -> &SourceMap {
        &self.asm.output.source_map
    }

    pub fn statement_count(&self) -> usize {
        self.source_map().len()
    }

    /// Absent if a fault stopped the assembly before it had places.
    pub fn statement(&self, number: usize) -> Option<Statement> {
        let map = self.draft().map(|_| self.source_map())?;
        (number < map.len()).then(|| map.statement(number))
    }

    /// See [`SourceMap::origins`].
    pub fn origins(&self, number: usize) -> impl Iterator<Item = (&str, Range<usize>)> {
        self.source_map().origins(number)
    }

    /// The statement whose bytes hold this place, or the nearest before it.
    pub fn statement_at(&self, section: SectionId, offset: u64) -> Option<Statement> {
        self.draft()?;
        self.source_map().statement_at(section, offset)
    }

    /// Each meaning that the watched symbol took, with how many statements had run by then.
    pub fn history(&mut self) -> Vec<(usize, Meaning)> {
        let watch = self.asm.listing.watch.as_ref();
        let changes = watch.map(|it| it.changes.clone()).unwrap_or_default();
        let meaning = |(count, state)| (count, self.meaning(state).unwrap_or(Meaning::Unknown));
        changes.into_iter().map(meaning).collect()
    }

    fn meaning(&mut self, state: State) -> Option<Meaning> {
        let is_laid_out = self.draft().is_some();
        let (label, distance) = match state {
            State::Constant(value) => return Some(Meaning::Number(value)),
            State::Variable(id) if is_laid_out => {
                if let Ok(value) = self.asm.number(Value::Deferred(id), Stage::LaidOut) {
                    return Some(Meaning::Number(value));
                }
                let sum = self.asm.evaluate(id, Stage::LaidOut).ok()?;
                let label = sum.add.filter(|_| sum.subtract.is_none())?;
                (self.asm.symbols[label].state, sum.constant)
            }
            other => (other, 0),
        };
        let (State::Label(place), true) = (label, is_laid_out) else {
            return None;
        };
        let sections = &self.asm.sections;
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
        self.asm.macros.names()
    }
}
