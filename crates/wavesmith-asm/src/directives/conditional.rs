//! `.if` and its kin.

use wavesmith_text::{Cursor, Fault, Span};

use super::amdgpu::predefined;
use crate::assembler::Assembler;
use crate::input::conditions::{
    Condition, Keyword, NOT_ZERO, Opening, Test, end_of_branch, keyword,
};
use crate::lex;
use crate::symbols::{Stage, State, Unresolved};

impl Assembler<'_> {
    /// Runs the directive, if it is conditional, and skips any branch that is not chosen.
    #[inline]
    pub fn conditional(
        &mut self,
        name: &[u8],
        at: Span,
        cursor: &mut Cursor,
    ) -> Result<bool, Fault> {
        let Some(keyword) = keyword(name) else {
            return Ok(false);
        };
        self.branch(keyword, at, cursor)?;
        if self.input.conditions.skipping() {
            self.skip_branch(cursor);
        }
        Ok(true)
    }

    fn branch(&mut self, keyword: Keyword, at: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        let conditions = &mut self.input.conditions;
        if let Keyword::If(_) = keyword {
            conditions.open.push(Condition {
                opening: Opening::InFrame(self.input.frames.len(), at),
                taken: false,
                after_else: false,
            });
        }
        let misplaced = |why| {
            let message = format!("this `{}` {why}", lex::lossy(at.of(cursor.text)));
            Fault::error("unopened-block", at, message)
        };
        let condition = conditions
            .open
            .last_mut()
            .ok_or_else(|| misplaced("has no `.if`"))?;
        let test = match keyword {
            Keyword::EndIf => {
                conditions.close_down_to(conditions.depth() - 1);
                return lex::end_of_statement(cursor);
            }
            _ if condition.after_else => return Err(misplaced("comes after the `.else`")),
            Keyword::If(test) => Some(test),
            Keyword::ElseIf => Some(NOT_ZERO),
            Keyword::Else => None,
        };
        condition.after_else = test.is_none();
        // After a fault no branch is chosen, so that one fault does not lead to more.
        let was_taken = std::mem::replace(&mut condition.taken, true);
        conditions.skipped = Some(0);
        let holds = match test {
            Some(_) if was_taken => {
                lex::skip_to_statement_end(cursor);
                false
            }
            Some(test) => self.test(test, cursor)?,
            None => !was_taken,
        };
        lex::end_of_statement(cursor)?;
        if let Some(condition) = self.input.conditions.open.last_mut() {
            condition.taken = was_taken || holds;
        }
        self.input.conditions.skipped = (!holds).then_some(0);
        Ok(())
    }

    fn test(&mut self, test: Test, cursor: &mut Cursor) -> Result<bool, Fault> {
        Ok(match test {
            Test::Sign(passes) => passes[(self.absolute(cursor)?.signum() + 1) as usize],
            Test::Defined(wanted) => self.is_defined(lex::symbol_name(cursor)?) == wanted,
            Test::Blank(wanted) => {
                let blank = cursor.at_statement_end();
                lex::skip_to_statement_end(cursor);
                blank == wanted
            }
            Test::SameText(wanted) => {
                let start = cursor.pos;
                while !cursor.at_statement_end() && cursor.peek() != b',' {
                    cursor.advance(lex::token_length(cursor.rest()));
                }
                let first = cursor.span_from(start).of(cursor.text);
                cursor.expect(b',')?;
                let start = cursor.pos;
                lex::skip_to_statement_end(cursor);
                (first == cursor.span_from(start).of(cursor.text)) == wanted
            }
            Test::SameString(wanted) => {
                let first = lex::raw_string(cursor)?;
                cursor.expect(b',')?;
                (first == lex::raw_string(cursor)?) == wanted
            }
        })
    }

    /// A variable counts only once what it stands for does.
    fn is_defined(&mut self, name: &[u8]) -> bool {
        let mut symbol = self.symbols.find(name);
        if let Some(State::Variable(value)) = symbol.map(|id| self.symbols[id].state) {
            let (output, reports) = (&self.output, &mut self.input.reports);
            symbol = match (self.symbols).evaluate(value, Stage::Reading, output, reports) {
                Ok(sum) if sum.add.is_some() && sum.subtract.is_none() => sum.add,
                Err(Unresolved::Symbol(symbol)) => Some(symbol),
                _ => return true,
            };
        }
        let symbol =
            symbol.filter(|&id| !(self.options.legacy && predefined::is_provisional(self, id)));
        let state = symbol.map(|id| self.symbols[id].state);
        matches!(state, Some(State::Constant(_) | State::Label(_)))
    }

    /// Moves to the branch that is chosen, or past the `.endif`, or to the end of the text.
    pub fn skip_branch(&mut self, cursor: &mut Cursor) {
        while let Some(depth) = &mut self.input.conditions.skipped
            && !self.input.reports.abandoned
            && let Some((keyword, at)) = end_of_branch(cursor, depth)
        {
            cursor.advance(at.of(cursor.text).len());
            if let Err(fault) = self.branch(keyword, at, cursor) {
                self.report_fault(fault);
                lex::skip_statement(cursor);
            }
        }
    }
}
