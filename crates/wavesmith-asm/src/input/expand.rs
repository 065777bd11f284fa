//! Defining macros, and entering and leaving the expansions of macros and repeats.

use std::ops::Range;
use std::rc::Rc;

use wavesmith_text::{Cursor, Fault, Span};

use super::Input;
use super::arguments::Arguments;
use super::macros::{Definition, Macro};
use super::template::{Counters, Dialect, Repeat, Template};
use super::text::{Expansion, Text};
use crate::files::FrameKind;
use crate::lex;
use crate::report::MOST_REPEATED;

/// What starting an expansion counts as, in bytes of text.
const EXPANSION_COST: u64 = 32;

/// A text, and the part of it to read.
type Expanded<'a> = Result<(Rc<Text<'a>>, Range<usize>), Fault>;

impl<'a> Input<'a> {
    /// Runs the `.macro` at `opening`, and gives the span of the macro's name.
    pub fn define_macro(&mut self, opening: Span, cursor: &mut Cursor) -> Result<Span, Fault> {
        let start = cursor.pos;
        let definition = match self.reports.options.short_cuts {
            true => self.library.read(opening, cursor)?,
            false => Definition::read(opening, cursor)?.into(),
        };
        let name = definition.name.of(&cursor.text[start..]);
        let span = Span::new(start, start + definition.written_name.end as usize);
        if let Some(index) = self.macros.look_up(name) {
            let message = format!("macro `{}` is already defined", lex::lossy(name));
            let fault = Fault::error("redefinition", span, message)
                .with_help("remove the first with `.purgem`, or guard it with `.ifndef`");
            let first = self.macros.all[index as usize].0.location;
            self.report(fault, Some((first, "first defined here")));
            return Ok(span);
        }
        let new = Macro {
            definition,
            text: self.text().clone(),
            location: self.locate(span),
            start,
            checked_among: 0.into(),
        };
        self.macros.add(name, new);
        self.reports.files.macro_names.push(lex::lossy(name).into());
        Ok(span)
    }

    pub fn macro_names(&self) -> impl Iterator<Item = &str> {
        let names = &self.reports.files.macro_names;
        self.macros.defined().map(|index| &*names[index as usize])
    }

    #[inline]
    pub fn check_depth(&mut self, call: Span) -> Result<(), Fault> {
        let limit = self.reports.options.limits.macro_depth;
        if self.expansion_depth() >= limit {
            let message = format!("macros and repeats are nested more than {limit} deep");
            return Err(self.reports.past_limit("macro-depth-limit", call, message));
        }
        Ok(())
    }

    fn dialect(&self, counts_invocations: bool) -> Dialect {
        Dialect {
            bare_names: self.macros.alternate && !self.reports.options.legacy,
            counts_invocations,
        }
    }

    /// Starts reading the expansion of `called`, which is the macro of that `index`.
    #[inline]
    pub fn invoke(
        &mut self,
        (index, called): (u32, &Macro<'a>),
        arguments: &Arguments,
        call: Span,
    ) -> Result<(), Fault> {
        let (definition, dialect) = (&called.definition, self.dialect(true));
        let template = definition.templates[usize::from(dialect.bare_names)].get_or_init(|| {
            let text = called.block();
            let names = Vec::from_iter(definition.parameters.iter().map(|it| it.name.of(text)));
            Template::split(text, definition.body, &names, dialect)
        });
        let counters = self.macros.count(index);
        let body = (&called.text, called.start);
        let (text, range) = self.expand(template, body, (arguments, 0), counters, call)?;
        self.push_frame(FrameKind::Macro(index), call, text, range);
        Ok(())
    }

    /// Starts reading `body` of the text in hand `rounds` times, with each of `values` in turn for
    /// the parameter, if there is one.
    pub fn repeat(
        &mut self,
        call: Span,
        body: Span,
        parameter: Option<&[u8]>,
        values: Arguments,
        rounds: u64,
    ) -> Result<(), Fault> {
        let text = self.text().clone();
        if rounds == 0 || body.of(text.bytes()).trim_ascii().is_empty() {
            return Ok(());
        }
        self.check_depth(call)?;
        let dialect = self.dialect(parameter.is_some());
        let template = Template::split(text.bytes(), body, parameter.as_slice(), dialect);
        // What is sure to pass the limit is refused before it starts.
        let least = rounds.saturating_mul(template.literal_length() + EXPANSION_COST);
        if least > self.reports.options.limits.expansion {
            self.reports.spend(least, call)?;
        }
        let mut repeat = Box::new(Repeat {
            template,
            body: text,
            values,
            counters: Counters {
                invocations: self.macros.invocations,
                count: 0,
            },
            rounds,
            repeated: self.reports.repeated,
        });
        let (text, range) = self.round(&mut repeat, call)?;
        self.push_frame(FrameKind::Repeat, call, text, range);
        self.frames.last_mut().expect("it is pushed").repeat = Some(repeat);
        Ok(())
    }

    #[inline]
    fn round(&mut self, repeat: &mut Repeat<'a>, call: Span) -> Expanded<'a> {
        let counters = repeat.counters;
        repeat.counters.count += 1;
        let value = (&repeat.values, counters.count as usize);
        self.expand(&repeat.template, (&repeat.body, 0), value, counters, call)
    }

    /// The text to read for one expansion; the body itself, where that has no slots. The
    /// template's spans count from `base`.
    #[inline]
    fn expand(
        &mut self,
        template: &Template,
        (body, base): (&Rc<Text<'a>>, usize),
        arguments: (&Arguments, usize),
        counters: Counters,
        call: Span,
    ) -> Expanded<'a> {
        if let Some(Span { start, end }) = template.verbatim() {
            (self.reports).spend(EXPANSION_COST + u64::from(end - start), call)?;
            return Ok((body.clone(), base + start as usize..base + end as usize));
        }
        let mut text = self.spare_texts.pop().unwrap_or_else(|| {
            let (bytes, body, marks) = (Vec::new(), body.clone(), Vec::new());
            Rc::new(Text::Expansion(Expansion { bytes, body, marks }))
        });
        let Some(Text::Expansion(expansion)) = Rc::get_mut(&mut text) else {
            unreachable!("a spare text is an expansion with one owner")
        };
        expansion.body = body.clone();
        // One expansion gets an eighth of the limit, so that doubling arguments stay in memory.
        let most = (self.reports.options.limits.expansion / 8).min(1 << 30) as usize;
        template.fill(base, arguments, counters, most, expansion);
        let length = expansion.bytes.len();
        if length > most {
            let message = format!("this one expansion has more than {most} bytes");
            return Err(self.reports.past_limit("expansion-limit", call, message));
        }
        let cost = EXPANSION_COST + (length + template.slots() * 4) as u64;
        self.reports.spend(cost, call)?;
        Ok((text, 0..length))
    }

    /// At the end of the top frame's text: starts its next round, or drops it. `entries` is what
    /// the assembly holds so far, since a repeat stops at the limit on that.
    #[inline]
    pub fn end_frame(&mut self, entries: usize) {
        self.locate_open_conditions();
        let Some(frame) = self.frames.last_mut() else {
            return;
        };
        let (call, kind, conditions) = (frame.call, frame.kind, frame.conditions);
        let repeated = self.reports.repeated;
        let Some(mut repeat) = frame.repeat.take().filter(|repeat| {
            repeat.counters.count < repeat.rounds && repeated <= MOST_REPEATED.max(repeat.repeated)
        }) else {
            if kind != FrameKind::File && self.conditions.skipping() {
                self.report_open_conditions(conditions);
            }
            return self.pop_frame();
        };
        let round = self.round(&mut repeat, call);
        match round.and_then(|it| self.reports.check_entries(entries, call).map(|()| it)) {
            Ok((text, range)) => {
                let frame = self.frames.last_mut().expect("it was there above");
                (frame.rest, frame.repeat) = (range, Some(repeat));
                let finished = std::mem::replace(&mut frame.text, text);
                self.recycle(finished);
            }
            Err(fault) => {
                self.pop_frame();
                self.report(fault, None);
            }
        }
    }

    /// Leaves the innermost macro or repeat; `.exitm` also closes the conditions opened in it.
    pub fn leave_expansion(&mut self, at: Span, cursor: &Cursor, exit: bool) -> Result<(), Fault> {
        lex::end_of_statement(cursor)?;
        let Some(depth) = (self.frames.iter()).rposition(|it| it.kind != FrameKind::File) else {
            let name = lex::lossy(at.of(cursor.text));
            let message = format!("this `{name}` is not inside a macro or a repeat");
            return Err(Fault::error("unopened-block", at, message));
        };
        if exit {
            self.conditions.close_down_to(self.frames[depth].conditions);
        }
        self.leave_frames(depth);
        Ok(())
    }

    /// If `.altmacro` replaced a bare name in the statement at `start`, says so in the fault.
    #[cold]
    pub fn blame_bare_name(&self, fault: Fault, start: usize) -> Fault {
        let Some(Text::Expansion(Expansion { bytes, body, marks })) =
            self.frames.last().map(|frame| &*frame.text)
        else {
            return fault;
        };
        let line = start..lex::line_end(bytes, start);
        let first = marks.partition_point(|mark| ((mark.at + mark.length) as usize) < start);
        let slots = marks[first..].windows(2);
        let mut slots = slots
            .take_while(|pair| line.contains(&((pair[0].at + pair[0].length) as usize)))
            .map(|pair| {
                &body.bytes()[(pair[0].from + pair[0].length) as usize..pair[1].from as usize]
            });
        match slots.find(|slot| !slot.starts_with(b"\\") && slot != b"&") {
            Some(name) => fault.with_help(format!(
                "`.altmacro` replaced the bare name `{}` on this line too; rename the parameter, \
                 or pass `--legacy` to replace only names after a backslash",
                lex::lossy(name).trim_end_matches('&')
            )),
            None => fault,
        }
    }
}
