//! `.if` and its kin.

use wavesmith_text::{Cursor, Fault, Span};

use crate::expr::{Stage, Unresolved};
use crate::reread::Stretch;
use crate::source::Location;
use crate::symbols::State;
use crate::{Assembler, amdgpu, lex};

#[derive(Clone, Copy)]
enum Test {
    /// Which of a negative, a zero and a positive value pass.
    Sign([bool; 3]),
    Defined(bool),
    Blank(bool),
    SameText(bool),
    SameString(bool),
}

#[derive(Clone, Copy)]
enum Keyword {
    If(Test),
    ElseIf,
    Else,
    EndIf,
}

const NOT_ZERO: Test = Test::Sign([true, false, true]);

macro_rules! keywords {
    ($($($name:literal)|+ => $keyword:expr,)*) => {
        pub const NAMES: &[&[u8]] = &[$($($name,)+)*];

        #[inline]
        fn lower_case_keyword(name: &[u8]) -> Option<Keyword> {
            match name {
                $($($name)|+ => Some($keyword),)*
                _ => None,
            }
        }
    };
}

keywords! {
    b".if" | b".ifne" => Keyword::If(NOT_ZERO),
    b".ifeq" => Keyword::If(Test::Sign([false, true, false])),
    b".iflt" => Keyword::If(Test::Sign([true, false, false])),
    b".ifle" => Keyword::If(Test::Sign([true, true, false])),
    b".ifgt" => Keyword::If(Test::Sign([false, false, true])),
    b".ifge" => Keyword::If(Test::Sign([false, true, true])),
    b".ifdef" => Keyword::If(Test::Defined(true)),
    b".ifndef" | b".ifnotdef" => Keyword::If(Test::Defined(false)),
    b".ifb" => Keyword::If(Test::Blank(true)),
    b".ifnb" => Keyword::If(Test::Blank(false)),
    b".ifc" => Keyword::If(Test::SameText(true)),
    b".ifnc" => Keyword::If(Test::SameText(false)),
    b".ifeqs" => Keyword::If(Test::SameString(true)),
    b".ifnes" => Keyword::If(Test::SameString(false)),
    b".elseif" => Keyword::ElseIf,
    b".else" => Keyword::Else,
    b".endif" => Keyword::EndIf,
}

#[inline]
fn keyword(name: &[u8]) -> Option<Keyword> {
    if !matches!(name, [_, b'i' | b'e' | b'I' | b'E', ..]) {
        return None;
    }
    lower_case_keyword(name).or_else(|| {
        let upper = name.iter().any(u8::is_ascii_uppercase);
        upper.then(|| lower_case_keyword(&name.to_ascii_lowercase()))?
    })
}

/// `depth` counts the conditions that are open inside the branch.
#[inline]
fn end_of_branch(cursor: &mut Cursor, depth: &mut usize) -> Option<(Keyword, Span)> {
    while lex::seek_statement(cursor) {
        let name = match cursor.peek() {
            b'.' => cursor.peek_name(),
            _ => &[],
        };
        match (keyword(name), *depth) {
            (Some(Keyword::If(_)), _) => *depth += 1,
            (Some(Keyword::EndIf), 1..) => *depth -= 1,
            (Some(keyword), 0) => {
                return Some((keyword, Span::new(cursor.pos, cursor.pos + name.len())));
            }
            _ => {}
        }
        lex::skip_statement(cursor);
    }
    None
}

/// Working out a location takes time, so that waits until the `.if` outlives its text.
#[derive(Clone, Copy)]
enum Opening {
    InFrame(usize, Span),
    Kept(Location),
}

struct Condition {
    opening: Opening,
    /// One of its branches has been chosen.
    taken: bool,
    after_else: bool,
}

#[derive(Default)]
pub struct Conditions {
    open: Vec<Condition>,
    /// While a branch is being skipped, how many conditions are open inside it.
    skipped: Option<usize>,
}

impl Conditions {
    #[inline]
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    #[inline]
    pub fn skipping(&self) -> bool {
        self.skipped.is_some()
    }

    pub fn close_down_to(&mut self, depth: usize) {
        self.open.truncate(depth);
        self.skipped = None;
    }
}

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
        if self.conditions.skipping() {
            self.skip_branch(cursor);
        }
        Ok(true)
    }

    fn branch(&mut self, keyword: Keyword, at: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        let conditions = &mut self.conditions;
        if let Keyword::If(_) = keyword {
            conditions.open.push(Condition {
                opening: Opening::InFrame(self.sources.frames.len(), at),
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
        if let Some(condition) = self.conditions.open.last_mut() {
            condition.taken = was_taken || holds;
        }
        self.conditions.skipped = (!holds).then_some(0);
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
            symbol = match self.evaluate(value, Stage::Reading) {
                Ok(sum) if sum.add.is_some() && sum.subtract.is_none() => sum.add,
                Err(Unresolved::Symbol(symbol)) => Some(symbol),
                _ => return true,
            };
        }
        let symbol =
            symbol.filter(|&id| !(self.options.legacy && amdgpu::is_provisional(self, id)));
        let state = symbol.map(|id| self.symbols[id].state);
        matches!(state, Some(State::Constant(_) | State::Label(_)))
    }

    /// Moves to the branch that is chosen, or past the `.endif`, or to the end of the text.
    pub fn skip_branch(&mut self, cursor: &mut Cursor) {
        while self.conditions.skipping()
            && !self.abandoned
            && let Some((keyword, at)) = self.next_branch(cursor)
        {
            cursor.advance(at.of(cursor.text).len());
            if let Err(fault) = self.branch(keyword, at, cursor) {
                self.report_fault(fault);
                lex::skip_statement(cursor);
            }
        }
    }

    /// Moves to the directive that ends the branch being skipped.
    fn next_branch(&mut self, cursor: &mut Cursor) -> Option<(Keyword, Span)> {
        match self.conditions.skipped.as_mut()? {
            depth @ 0 => {
                (self.rereading).find_end(Stretch::Branch, cursor, |it| end_of_branch(it, depth))
            }
            depth => end_of_branch(cursor, depth),
        }
    }

    /// Runs before the top frame's text goes away.
    #[inline]
    pub fn keep_open_conditions(&mut self) {
        for index in (0..self.conditions.depth()).rev() {
            match self.conditions.open[index].opening {
                Opening::InFrame(depth, at) if depth >= self.sources.frames.len() => {
                    self.conditions.open[index].opening = Opening::Kept(self.locate(at));
                }
                _ => break,
            }
        }
    }

    /// Reports and closes the conditions beyond the first `depth`, which are all kept by now.
    #[cold]
    pub fn report_open_conditions(&mut self, depth: usize) {
        for index in depth..self.conditions.depth() {
            if let Opening::Kept(location) = self.conditions.open[index].opening {
                self.error_at(location, "unclosed-block", "this condition has no `.endif`");
            }
        }
        self.conditions.close_down_to(depth);
    }
}
