//! Including files, stopping, and messages from the source.

use wavesmith_text::{Cursor, Fault, Span};

use crate::{Assembler, lex};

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
        let limit = self.options.limits.include_depth;
        if self.sources.include_depth > limit {
            let message = format!("includes are nested more than {limit} deep");
            return Err(self.past_limit("include-depth-limit", at, message));
        }
        let file = self.find_file(name, cursor.span_from(start))?;
        let length = self.sources.files.all[file as usize].bytes.len();
        self.spend(length as u64 + 256, at)?;
        self.enter_file(file, at);
        Ok(())
    }

    pub(super) fn end(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        lex::end_of_statement(cursor)?;
        while !self.sources.frames.is_empty() {
            self.keep_open_conditions();
            self.pop_frame();
        }
        // `.error` and `.end` under a condition are one fault, not two.
        if self.reports.failed {
            self.abandoned = true;
        }
        Ok(())
    }

    pub(super) fn abort(&mut self, at: Span) -> Result<(), Fault> {
        Err(self.fatal(Fault::error(
            "user-error",
            at,
            "the source reached `.abort`",
        )))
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
        self.spend(text.len() as u64 * 2, cursor.span_from(start))?;
        let out = match self.listing.prints_instructions {
            true => &mut self.output.text,
            false => &mut self.output.printed,
        };
        out.extend(text);
        out.push(b'\n');
        Ok(())
    }

    /// `.line` takes a number, and has no effect.
    pub(super) fn line(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        if cursor.peek().is_ascii_digit() {
            crate::expr::integer(cursor)?;
            cursor.skip_blanks();
        }
        Ok(())
    }
}
