//! `.rept`, `.irp` and `.irpc`: one frame that starts again at its end.

use std::rc::Rc;

use wavesmith_text::{Cursor, Fault, Span};

use super::EXPANSION_COST;
use super::arguments::{self, Arguments};
use super::template::{Counters, Template};
use crate::source::{FrameKind, Passage, Text};
use crate::{Assembler, lex};

pub struct Replay<'a> {
    template: Template,
    body: Rc<Text<'a>>,
    values: Arguments,
    counters: Counters,
    rounds: u64,
}

impl<'a> Assembler<'a> {
    /// Takes the body before the heading is read, so that a faulty heading is one fault.
    fn heading_and_body<'t>(
        &mut self,
        cursor: &mut Cursor<'t>,
        opening: Span,
    ) -> Result<(Cursor<'t>, Span), Fault> {
        let openers: [&[u8]; 4] = [b".rept", b".rep", b".irp", b".irpc"];
        Ok((*cursor, self.body(cursor, opening, &openers, &[".endr"])?))
    }

    pub fn rept(&mut self, call: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        let (mut heading, body) = self.heading_and_body(cursor, call)?;
        let start = heading.pos;
        let count = self.absolute(&mut heading)?;
        lex::end_of_statement(&heading)?;
        let rounds = u64::try_from(count).map_err(|_| {
            let message = format!("the count is {count}, but cannot be negative");
            Fault::error("out-of-range", heading.span_from(start), message)
        })?;
        self.repeat(call, body, &[], Arguments::default(), rounds)
    }

    /// `.irp`, or with `by_character`, `.irpc`.
    pub fn irp(
        &mut self,
        call: Span,
        cursor: &mut Cursor,
        by_character: bool,
    ) -> Result<(), Fault> {
        let (mut heading, body) = self.heading_and_body(cursor, call)?;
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
            self.values(&mut heading)?
        };
        let rounds = values.len() as u64;
        self.repeat(call, body, &[name], values, rounds)
    }

    fn repeat(
        &mut self,
        call: Span,
        body: Span,
        parameters: &[&[u8]],
        values: Arguments,
        rounds: u64,
    ) -> Result<(), Fault> {
        let text = self.sources.top().text.clone();
        if rounds == 0 || body.of(&text.bytes).trim_ascii().is_empty() {
            return Ok(());
        }
        self.check_depth(call)?;
        let dialect = self.dialect(!parameters.is_empty());
        let template = Template::split(&text.bytes, body, parameters, dialect);
        // What is sure to pass the limit is refused before it starts.
        let least = rounds.saturating_mul(template.literal_length() + EXPANSION_COST);
        if least > self.options.limits.expansion {
            self.spend(least, call)?;
        }
        let mut replay = Box::new(Replay {
            template,
            body: text,
            values,
            counters: Counters {
                invocations: self.macros.invocations,
                count: 0,
            },
            rounds,
        });
        let passage = self.round(&mut replay, call)?;
        self.push_frame(FrameKind::Repeat, call, passage, Some(replay));
        Ok(())
    }

    #[inline]
    fn round(&mut self, replay: &mut Replay<'a>, call: Span) -> Result<Passage<'a>, Fault> {
        let counters = replay.counters;
        replay.counters.count += 1;
        let value = |_| replay.values.get(counters.count as usize);
        self.expand(&replay.template, &replay.body, value, counters, call)
    }

    /// At the end of the top frame's text: starts its next round, or drops it.
    #[inline]
    pub fn end_frame(&mut self) {
        self.keep_open_conditions();
        let Some(frame) = self.sources.frames.last_mut() else {
            return;
        };
        let (call, kind, conditions) = (frame.call, frame.kind, frame.conditions);
        let replay = frame.replay.take();
        let Some(mut replay) = replay.filter(|it| it.counters.count < it.rounds) else {
            if kind != FrameKind::File && self.conditions.skipping() {
                self.report_open_conditions(conditions);
            }
            return self.pop_frame();
        };
        match self.round(&mut replay, call) {
            Ok(Passage {
                text,
                range,
                is_repeated,
            }) => {
                let frame = self.sources.frames.last_mut().expect("it was there above");
                (frame.pos, frame.end, frame.replay) = (range.start, range.end, Some(replay));
                frame.is_repeated = is_repeated;
                let finished = std::mem::replace(&mut frame.text, text);
                self.macros.recycle(finished);
            }
            Err(fault) => {
                self.pop_frame();
                self.report_fault(fault);
            }
        }
    }
}
