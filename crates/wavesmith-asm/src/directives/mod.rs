//! Directives.
use crate::{Assembler, amdgpu, dwarf, lex};
use wavesmith_text::{Cursor, Fault, Span, Value};

#[derive(Default)]
pub struct Conditions;

impl Conditions {
    pub fn depth(&self) -> usize {
        0
    }
    pub fn skipping(&self) -> bool {
        false
    }
}

impl Assembler<'_> {
    pub fn conditional(&mut self, _: &[u8], _: Span, _: &mut Cursor) -> Result<bool, Fault> {
        Ok(false)
    }
    pub fn skip_branch(&mut self, _: &mut Cursor) {}
    pub fn check_conditions_closed(&mut self) {}
    pub fn org(&mut self, _: Value, _: u8, _: Span) -> Result<(), Fault> {
        Ok(())
    }
    pub fn directive(&mut self, _: &[u8], name: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        amdgpu::directive(self, name, cursor)
            .or_else(|| dwarf::directive(self, name, cursor))
            .unwrap_or_else(|| Err(Fault::error("unknown-directive", name, "unknown directive")))?;
        lex::end_of_statement(cursor)
    }
}
