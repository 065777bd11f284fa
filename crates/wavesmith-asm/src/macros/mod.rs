//! Defining and invoking macros.

mod arguments;
mod kept;
mod repeat;
mod template;

pub use repeat::Replay;

use std::cell::OnceCell;
use std::rc::Rc;

use hashbrown::HashTable;
use wavesmith_text::hash::same_name;
use wavesmith_text::{Cursor, Fault, Span};

use crate::names::hash;
use crate::reread::Stretch;
use crate::source::{FrameKind, Location, Text};
use crate::{Assembler, lex};
use arguments::Arguments;
use kept::Kept;
use template::{Counters, Dialect, Template};

/// What starting an expansion counts as, in bytes of text.
const EXPANSION_COST: u64 = 32;

struct Parameter {
    name: Vec<u8>,
    default: Vec<u8>,
    required: bool,
    variadic: bool,
}

struct Macro<'a> {
    name: String,
    parameters: Vec<Parameter>,
    text: Rc<Text<'a>>,
    body: Span,
    location: Location,
    /// Split at first use, without and with `.altmacro`.
    templates: [OnceCell<Template>; 2],
}

#[derive(Default)]
pub struct Macros<'a> {
    /// Purged ones stay, for diagnostics to name; each with how often it was invoked.
    all: Vec<(Rc<Macro<'a>>, u64)>,
    by_name: HashTable<(Box<[u8]>, u32)>,
    pub filter: Filter,
    invocations: u64,
    /// Under `.altmacro`.
    pub alternate: bool,
    /// Under `.macros_off`.
    pub disabled: bool,
    arguments: Arguments,
    kept: Kept<'a>,
    spare_texts: Vec<Rc<Text<'a>>>,
}

/// A bit for each macro's name, which spares most mnemonics the look-up.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Filter([u64; 32]);

impl Filter {
    #[inline]
    fn bit(name: &[u8]) -> (usize, u64) {
        let byte = |at: usize| usize::from(name.get(at).copied().unwrap_or(0));
        let key = name.len() * 67 + byte(name.len() / 2) * 13 + byte(name.len().wrapping_sub(1));
        (key / 64 % 32, 1 << (key % 64))
    }

    fn add(&mut self, name: &[u8]) {
        let (word, bit) = Filter::bit(name);
        self.0[word] |= bit;
    }

    #[inline]
    pub fn may_hold(&self, name: &[u8]) -> bool {
        let (word, bit) = Filter::bit(name);
        self.0[word] & bit != 0
    }
}

impl<'a> Macros<'a> {
    pub fn weight(&self) -> usize {
        self.all.len() * 8
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<u32> {
        if self.all.is_empty() || !self.filter.may_hold(name) || self.disabled {
            return None;
        }
        self.look_up(name)
    }

    fn look_up(&self, name: &[u8]) -> Option<u32> {
        let found = self
            .by_name
            .find(hash(name), |(known, _)| same_name(known, name));
        found.map(|&(_, index)| index)
    }

    pub fn name(&self, index: u32) -> &str {
        &self.all[index as usize].0.name
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.iter().map(|&(_, index)| self.name(index))
    }

    /// Keeps the buffers of a finished expansion for the next.
    #[inline]
    pub fn recycle(&mut self, text: Rc<Text<'a>>) {
        if Rc::strong_count(&text) == 1 {
            self.spare_texts.push(text);
        }
    }
}

/// Moves to the first of `closers` that matches, and gives its length.
fn end_of_block(cursor: &mut Cursor, openers: &[&[u8]], closers: &[&str]) -> Option<usize> {
    let mut depth = 0usize;
    while lex::seek_statement(cursor) {
        if cursor.peek() == b'.' {
            let name = cursor.peek_name();
            if openers.contains(&name) {
                depth += 1;
            } else if closers.iter().any(|closer| closer.as_bytes() == name) {
                let Some(outer) = depth.checked_sub(1) else {
                    return Some(name.len());
                };
                depth = outer;
            }
        }
        lex::skip_statement(cursor);
    }
    None
}

impl<'a> Assembler<'a> {
    /// Takes the statements up to and including the `closers` that matches, and gives their text.
    fn body(
        &mut self,
        cursor: &mut Cursor,
        opening: Span,
        openers: &[&[u8]],
        closers: &[&str],
    ) -> Result<Span, Fault> {
        lex::skip_statement(cursor);
        let (start, search) = (cursor.pos, |it: &mut Cursor| {
            end_of_block(it, openers, closers)
        });
        let closer = self.rereading.find_end(Stretch::Body, cursor, search);
        let length = closer.ok_or_else(|| lex::unclosed(cursor.text, opening, closers[0]))?;
        let body = Span::new(start, cursor.pos);
        cursor.advance(length);
        lex::end_of_statement(cursor).map(|()| body)
    }

    pub fn define_macro(&mut self, opening: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        let (start, mut heading) = (cursor.pos, *cursor);
        // The body is taken first, so that a faulty heading is one fault.
        let body = self.body(cursor, opening, &[b".macro"], &[".endm", ".endmacro"])?;
        let name = lex::symbol_name(&mut heading)?;
        let span = heading.span_from(start);
        heading.eat(b',');
        let parameters = parameters(&mut heading)?;
        if let Some(index) = self.macros.look_up(name) {
            let message = format!("macro `{}` is already defined", lex::lossy(name));
            let fault = Fault::error("redefinition", span, message)
                .with_help("remove the first with `.purgem`, or guard it with `.ifndef`");
            let first = self.macros.all[index as usize].0.location;
            self.report_with(fault, Some((first, "first defined here")));
            return Ok(());
        }
        let definition = Macro {
            name: lex::lossy(name).into(),
            parameters,
            text: self.sources.top().text.clone(),
            body,
            location: self.locate(span),
            templates: Default::default(),
        };
        self.sources.files.macro_names.push(definition.name.clone());
        let macros = &mut self.macros;
        let entry = (name.into(), macros.all.len() as u32);
        (macros.by_name).insert_unique(hash(name), entry, |(name, _)| hash(name));
        macros.all.push((Rc::new(definition), 0));
        macros.filter.add(name);
        self.check_entries(span)
    }

    pub fn purge_macro(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let start = cursor.pos;
        let name = lex::symbol_name(cursor)?;
        let same = |(known, _): &(Box<[u8]>, _)| **known == *name;
        if let Ok(entry) = self.macros.by_name.find_entry(hash(name), same) {
            entry.remove();
            return Ok(());
        }
        let message = format!("there is no macro `{}`", lex::lossy(name));
        let fault = Fault::error("unknown-macro", cursor.span_from(start), message);
        Err(fault.suggesting(name, self.macros.names()))
    }

    #[inline(never)]
    pub fn invoke(&mut self, index: u32, call: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        self.check_depth(call)?;
        let (definition, count) = self.macros.all[index as usize].clone();
        let mut arguments = std::mem::take(&mut self.macros.arguments);
        self.bind_arguments(&definition, call, cursor, &mut arguments)?;
        let dialect = self.dialect(true);
        let template = definition.templates[usize::from(dialect.bare_names)].get_or_init(|| {
            let names: Vec<_> = definition.parameters.iter().map(|it| &*it.name).collect();
            Template::split(&definition.text.bytes, definition.body, &names, dialect)
        });
        let counters = Counters {
            invocations: self.macros.invocations,
            count,
        };
        self.macros.invocations += 1;
        self.macros.all[index as usize].1 += 1;
        let argument = |index| arguments.get(index);
        let passage = self.expand(template, &definition.text, argument, counters, call)?;
        self.macros.arguments = arguments;
        self.push_frame(FrameKind::Macro(index), call, passage, None);
        Ok(())
    }

    fn dialect(&self, counts_invocations: bool) -> Dialect {
        Dialect {
            bare_names: self.macros.alternate && !self.options.legacy,
            counts_invocations,
        }
    }

    #[inline]
    fn check_depth(&mut self, call: Span) -> Result<(), Fault> {
        let limit = self.options.limits.macro_depth;
        if self.sources.frames.len() - self.sources.include_depth >= limit {
            let message = format!("macros and repeats are nested more than {limit} deep");
            return Err(self.past_limit("macro-depth-limit", call, message));
        }
        Ok(())
    }

    /// Leaves the innermost macro or repeat; `.exitm` also closes the conditions opened in it.
    pub fn leave_expansion(
        &mut self,
        name: Span,
        cursor: &Cursor,
        exit: bool,
    ) -> Result<(), Fault> {
        lex::end_of_statement(cursor)?;
        let frames = &self.sources.frames;
        let Some(depth) = frames.iter().rposition(|it| it.kind != FrameKind::File) else {
            let name_text = lex::lossy(name.of(cursor.text));
            let message = format!("this `{name_text}` is not inside a macro or a repeat");
            return Err(Fault::error("unopened-block", name, message));
        };
        if exit {
            self.conditions.close_down_to(frames[depth].conditions);
        }
        while self.sources.frames.len() > depth {
            self.keep_open_conditions();
            self.pop_frame();
        }
        Ok(())
    }

    /// An unknown instruction may be a misspelt macro.
    #[cold]
    pub fn suggest_macro(&self, fault: Fault, written: &[u8]) -> Fault {
        match fault.name == wavesmith_text::name::UNKNOWN_INSTRUCTION && fault.help.is_none() {
            true => fault.suggesting(written, self.macros.names().take(1000)),
            false => fault,
        }
    }
}

fn parameters(cursor: &mut Cursor) -> Result<Vec<Parameter>, Fault> {
    let mut parameters: Vec<Parameter> = Vec::new();
    let mut names = foldhash::HashSet::<&[u8]>::default();
    while !cursor.at_statement_end() {
        let start = cursor.pos;
        let name = lex::symbol_name(cursor)?;
        let fault = |message| Fault::error("bad-parameter", cursor.span_from(start), message);
        if parameters.last().is_some_and(|last| last.variadic) {
            return Err(fault("no parameter can follow a `:vararg` one".into()));
        }
        if !names.insert(name) {
            return Err(fault(format!(
                "two parameters are named `{}`",
                lex::lossy(name)
            )));
        }
        let qualified = cursor.eat(b':');
        let required = qualified && cursor.eat_name("req");
        let variadic = qualified && !required && cursor.eat_name("vararg");
        if qualified && !required && !variadic {
            return Err(cursor.expected("`req` or `vararg`"));
        }
        let mut default = Vec::new();
        if cursor.eat(b'=') {
            arguments::plain(cursor, variadic, &mut default)?;
        }
        parameters.push(Parameter {
            name: name.into(),
            default,
            required,
            variadic,
        });
        cursor.skip_blanks();
        cursor.eat(b',');
    }
    Ok(parameters)
}
