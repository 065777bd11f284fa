//! The statements that define and call macros, and repeats.

use wavesmith_text::{Cursor, Fault, Span};

use crate::assembler::Assembler;
use crate::input::arguments::{self, Arguments, Evaluate, Signature};
use crate::input::macros::body;
use crate::lex;

/// Takes the body before the heading is read, so that a faulty heading is one fault.
fn heading_and_body<'t>(cursor: &mut Cursor<'t>, at: Span) -> Result<(Cursor<'t>, Span), Fault> {
    let openers: [&[u8]; 4] = [b".rept", b".rep", b".irp", b".irpc"];
    Ok((*cursor, body(cursor, at, &openers, &[".endr"])?))
}

impl Assembler<'_> {
    pub(super) fn define_macro(&mut self, at: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        let name = self.input.define_macro(at, cursor)?;
        self.check_entries(name)
    }

    pub(super) fn purge_macro(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let start = cursor.pos;
        let name = lex::symbol_name(cursor)?;
        if self.input.macros.purge(name) {
            return Ok(());
        }
        let message = format!("there is no macro `{}`", lex::lossy(name));
        let fault = Fault::error("unknown-macro", cursor.span_from(start), message);
        Err(fault.suggesting(name, self.input.macro_names()))
    }

    /// Under `.altmacro`, arguments may hold expressions, which the input cannot read by itself.
    #[inline(always)]
    fn with_expressions<T>(&mut self, read: impl FnOnce(&mut Evaluate) -> T) -> T {
        let alternate = self.input.macros.alternate;
        let mut evaluate = |cursor: &mut Cursor| self.absolute(cursor);
        read(&mut if alternate { Some(&mut evaluate) } else { None })
    }

    #[inline(never)]
    pub fn invoke(&mut self, index: u32, call: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        let called = self.input.macros.all[index as usize].0.clone();
        let signature = Signature {
            text: called.block(),
            name: called.definition.name,
            parameters: &called.definition.parameters,
        };
        let mut arguments = std::mem::take(&mut self.input.macros.arguments);
        self.with_expressions(|evaluate| arguments.bind(signature, call, cursor, evaluate))?;
        self.check_entries(call)?;
        self.input.invoke((index, &called), &arguments, call)?;
        self.input.macros.arguments = arguments;
        Ok(())
    }

    pub(super) fn rept(&mut self, call: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        let (mut heading, body) = heading_and_body(cursor, call)?;
        let (count, span) = self.absolute_at(&mut heading)?;
        lex::end_of_statement(&heading)?;
        let rounds = u64::try_from(count).map_err(|_| {
            let message = format!("the count is {count}, but cannot be negative");
            Fault::error("out-of-range", span, message)
        })?;
        (self.input).repeat(call, body, None, Arguments::default(), rounds)
    }

    /// `.irp`, or with `by_character`, `.irpc`.
    pub(super) fn irp(
        &mut self,
        call: Span,
        cursor: &mut Cursor,
        by_character: bool,
    ) -> Result<(), Fault> {
        let (mut heading, body) = heading_and_body(cursor, call)?;
        let name = lex::symbol_name(&mut heading)?;
        heading.expect(b',')?;
        let values = if by_character {
            let word = match heading.peek() {
                b'"' => lex::raw_string(&mut heading)?,
                _ => arguments::word(&mut heading)?,
            };
            lex::end_of_statement(&heading)?;
            Arguments::of_each_byte(word)
        } else {
            self.with_expressions(|evaluate| Arguments::of_list(&mut heading, evaluate))?
        };
        let rounds = values.len() as u64;
        self.input.repeat(call, body, Some(name), values, rounds)
    }
}
