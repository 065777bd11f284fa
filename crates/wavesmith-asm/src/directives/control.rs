//! Including files, stopping, and messages from the source.

use wavesmith_text::{Cursor, Fault, Span};

use crate::assembler::Assembler;
use crate::lex;

/// The text of `.error` or `.warning`.
fn message(at: Span, cursor: &mut Cursor) -> Result<String, Fault> {
    if cursor.at_statement_end() {
        return Ok(format!(
            "the source reached `{}`",
            lex::lossy(at.of(cursor.text))
        ));
    }
    Ok(lex::lossy(lex::raw_string(cursor)?).into())
}

impl Assembler<'_> {
    pub(super) fn include(&mut self, at: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        let start = cursor.pos;
        let name = lex::string(cursor)?;
        lex::end_of_statement(cursor)?;
        self.check_entries(at)?;
        self.input.include(at, name, cursor.span_from(start))
    }

    pub(super) fn end(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        lex::end_of_statement(cursor)?;
        self.input.leave_frames(0);
        // `.error` and `.end` under a condition are one fault, not two.
        if self.input.reports.failed {
            self.input.reports.abandoned = true;
        }
        Ok(())
    }

    pub(super) fn abort(&mut self, at: Span) -> Result<(), Fault> {
        let fault = Fault::error("user-error", at, "the source reached `.abort`");
        Err(self.fatal(fault))
    }

    pub(super) fn user_error(&mut self, at: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        Err(Fault::error("user-error", at, message(at, cursor)?))
    }

    pub(super) fn user_warning(&mut self, at: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        let message = message(at, cursor)?;
        self.warn("user-warning", at, message);
        Ok(())
    }

    pub(super) fn print_line(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let start = cursor.pos;
        let text = lex::raw_string(cursor)?;
        lex::end_of_statement(cursor)?;
        // It is held in memory, so it counts for more than other text.
        self.input
            .reports
            .spend(text.len() as u64 * 2, cursor.span_from(start))?;
        let out = match self.options.text.prints_instructions() {
            true => &mut self.listing.text,
            false => &mut self.listing.printed,
        };
        out.extend(text);
        out.push(b'\n');
        Ok(())
    }

    /// `.line` takes a number, and has no effect.
    pub(super) fn line(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        if cursor.peek().is_ascii_digit() {
            crate::number::integer(cursor)?;
            cursor.skip_blanks();
        }
        Ok(())
    }
}
