//! Appending DWARF's numbers, strings and references to a section.

use wavesmith_object::elf;
use wavesmith_text::{Fault, Span, Value};

use crate::files::Location;
use crate::number::leb128;
use crate::output::backend::Backend;
use crate::output::sections::SectionId;
use crate::symbols::{Binary, Place, State, SymbolId};

pub trait Encode {
    fn uleb(&mut self, value: impl Into<u64>);
    fn sleb(&mut self, value: i64);
    fn string(&mut self, text: &[u8]);
    /// The low `width` bytes.
    fn number(&mut self, value: u64, width: u8);
}

impl Encode for Vec<u8> {
    fn uleb(&mut self, value: impl Into<u64>) {
        leb128(value.into() as i64, false, 0, self);
    }

    fn sleb(&mut self, value: i64) {
        leb128(value, true, 0, self);
    }

    fn string(&mut self, text: &[u8]) {
        self.extend(text);
        self.push(0);
    }

    fn number(&mut self, value: u64, width: u8) {
        self.extend(&value.to_le_bytes()[..width.into()]);
    }
}

/// Writes at the end of one section, and derefs to its bytes.
pub struct Writer<'w, 'b, 'a> {
    pub backend: &'w mut Backend<'b, 'a>,
}

impl<'w, 'b, 'a> Writer<'w, 'b, 'a> {
    pub fn new(backend: &'w mut Backend<'b, 'a>, name: &str, flags: u64) -> Self {
        let (sections, name) = (&mut backend.output.sections, name.as_bytes());
        let section = sections.named(name, elf::SHT_PROGBITS, flags, backend.symbols);
        sections.switch(section, 0);
        Writer { backend }
    }

    pub fn section(&self) -> SectionId {
        self.backend.output.sections.current_id()
    }

    pub fn here(&self) -> Place {
        self.backend.output.sections.here()
    }

    /// Starts a run of bytes whose 32-bit length comes first.
    pub fn open(&mut self) -> Place {
        let start = self.here();
        self.number(0, 4);
        start
    }

    pub fn close(&mut self, start: Place) {
        let at = start.offset as usize;
        let length = (self.len() - at - 4) as u32;
        self[at..at + 4].copy_from_slice(&length.to_le_bytes());
    }

    /// Pads with zeros to a multiple of `align` from the start of the section.
    pub fn align(&mut self, align: u64) {
        let (section, offset) = (self.section(), self.backend.offset_of(self.here()));
        let section = &mut self.backend.output.sections[section];
        section.align = section.align.max(align);
        self.extend((offset..offset.next_multiple_of(align)).map(|_| 0));
    }

    pub fn address(&mut self, place: Place) {
        self.reference(place, super::tables::ADDRESS_SIZE);
    }

    pub fn reference(&mut self, place: Place, width: u8) {
        let symbol = label_at(self.backend, place);
        self.symbol(symbol, 0, width);
    }

    pub fn symbol(&mut self, symbol: SymbolId, addend: u64, width: u8) {
        let (symbols, output) = (&mut *self.backend.symbols, &mut *self.backend.output);
        let mut value = symbols.reference(symbol, None);
        if addend != 0 {
            value = (symbols.exprs).binary(Binary::Add, value, Value::Constant(addend as i64));
        }
        output.emit_value(value, width, Location::default());
    }

    /// The distance from here to `symbol`.
    pub fn relative(&mut self, symbol: SymbolId, width: u8) {
        let (symbols, output) = (&mut *self.backend.symbols, &mut *self.backend.output);
        let here = symbols.label_at(output.sections.here());
        let [to, from] = [symbol, here].map(|symbol| symbols.reference(symbol, None));
        let value = symbols.exprs.binary(Binary::Subtract, to, from);
        output.emit_value(value, width, Location::default());
    }
}

impl std::ops::Deref for Writer<'_, '_, '_> {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        let sections = &self.backend.output.sections;
        &sections.parts[sections.current as usize].data
    }
}

impl std::ops::DerefMut for Writer<'_, '_, '_> {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        self.backend.output.sections.data()
    }
}

pub fn label_at(backend: &mut Backend, place: Place) -> SymbolId {
    let symbol = backend.symbols.unnamed();
    define(backend, symbol, place);
    symbol
}

pub fn define(backend: &mut Backend, symbol: SymbolId, place: Place) {
    backend.symbols.epoch += 1;
    backend.symbols[symbol].state = State::Label(place);
}

/// Defines a label that a directive asked to have inside a debug section.
pub fn define_named(backend: &mut Backend, (symbol, location): (SymbolId, Location)) {
    if backend.symbols[symbol].state != State::Undefined {
        let message = format!("`{}` is defined twice", backend.symbols.shown(symbol));
        return backend.reports.error_at(location, "redefinition", message);
    }
    let place = backend.output.sections.here();
    define(backend, symbol, place);
}

#[cold]
pub fn rounded_address(what: &str) -> Fault {
    let message =
        format!("{what} is off a word boundary, so debug information gives it a wrong address");
    Fault::trap("truncated-value", Span::default(), message)
        .with_help("put `.p2align 2` after data in code")
}
