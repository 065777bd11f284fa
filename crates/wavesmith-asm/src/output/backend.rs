//! What the steps after the last statement have in common.

use wavesmith_text::{ExprId, Fault, Span, Value};

use super::state::Output;
use crate::files::Location;
use crate::report::Reports;
use crate::symbols::{Place, Stage, Sum, Symbols, Unresolved};

/// The texts are gone by now, so faults are reported at locations that were kept.
pub struct Backend<'b, 'a> {
    pub output: &'b mut Output,
    pub symbols: &'b mut Symbols,
    pub reports: &'b mut Reports<'a>,
}

impl Backend<'_, '_> {
    pub fn evaluate(&mut self, id: ExprId) -> Result<Sum, Unresolved> {
        (self.symbols).evaluate(id, Stage::LaidOut, self.output, self.reports)
    }

    pub fn number(&mut self, value: Value) -> Result<i64, Unresolved> {
        (self.symbols).number(value, Stage::LaidOut, self.output, self.reports)
    }

    pub fn explain(&self, why: Unresolved) -> Fault {
        (self.symbols).explain(why, Stage::LaidOut, Span::default(), self.reports)
    }

    /// The number that a value comes to; if there is none, that is reported.
    pub fn final_number(&mut self, value: Value, location: Location) -> Option<i64> {
        let number = self.number(value);
        (number.map_err(|why| self.report_unresolved(why, location))).ok()
    }

    pub fn report_unresolved(&mut self, why: Unresolved, location: Location) {
        self.reports.report_at(location, self.explain(why));
    }

    /// Reports a trap at a location that was kept.
    #[cold]
    pub fn trap(&mut self, at: Location, name: &'static str, message: impl Into<String>) {
        (self.reports).report_at(at, Fault::trap(name, Span::default(), message));
    }

    pub fn offset_of(&self, place: Place) -> u64 {
        self.output.sections.offset_of(place)
    }

    /// The statement that wrote a byte of a part's data. Only a run with a source map knows.
    #[cold]
    pub fn writer_of(&mut self, part: u32, offset: usize) -> Option<Location> {
        self.reports.needs_source_map = true;
        self.output.recorder.writer_of(part, offset as u32)
    }
}
