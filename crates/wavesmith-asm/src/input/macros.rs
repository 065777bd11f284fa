//! Reading the definitions of macros, and finding them by name.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use wavesmith_text::hash::same_name;
use wavesmith_text::{Cursor, Fault, Span, is_name_start};

use super::arguments::{self, Arguments, Parameter};
use super::template::{Counters, Template};
use super::text::Text;
use crate::files::Location;
use crate::lex;
use crate::names::{NameId, Names};

/// Up to this many names are compared faster than they are hashed.
const FEW_PARAMETERS: usize = 16;

/// All that follows from the text of a `.macro` block alone. Spans count from the macro's name.
pub struct Definition {
    /// With its quotes, and without.
    pub written_name: Span,
    pub name: Span,
    pub parameters: Vec<Parameter>,
    pub body: Span,
    /// For a body of one statement: its first word, and a number that no other such macro has.
    pub wrapper: Option<(Span, u16)>,
    /// Split at first use, without and with `.altmacro`.
    pub templates: [OnceLock<Template>; 2],
}

impl Definition {
    /// Takes the block that the directive at `opening` starts.
    pub fn read(opening: Span, cursor: &mut Cursor) -> Result<Definition, Fault> {
        let (start, mut heading) = (cursor.pos, *cursor);
        // The body is taken first, so that a faulty heading is one fault.
        let body = body(cursor, opening, &[b".macro"], &[".endm", ".endmacro"])?;
        let (_, name) = lex::name_and_span(&mut heading)?;
        let within = |span: Span| Span::new(span.start as usize - start, span.end as usize - start);
        let written_name = within(heading.span_from(start));
        heading.eat(b',');
        let mut parameters = parameters(&mut heading)?;
        parameters
            .iter_mut()
            .for_each(|it| it.name = within(it.name));
        Ok(Definition {
            written_name,
            name: within(name),
            parameters,
            body: within(body),
            wrapper: None,
            templates: Default::default(),
        })
    }

    /// The first word of a body that is one statement, if no call can change that word or make the
    /// expansion depend on more than its arguments.
    pub fn sole_mnemonic(&self, text: &[u8]) -> Option<Span> {
        let body = self.body.of(text);
        let mut cursor = Cursor::new(body);
        lex::seek_statement(&mut cursor);
        let (start, word) = (self.body.start as usize + cursor.pos, cursor.peek_name());
        let is_fixed = !body[..cursor.pos].contains(&b'\\')
            && is_name_start(cursor.peek())
            && cursor.peek() != b'.'
            && cursor.peek_at(word.len()).is_ascii_whitespace();
        lex::skip_statement(&mut cursor);
        let counts = |at: usize| matches!(body.get(at + 1), Some(b'@' | b'+'));
        (is_fixed
            && !lex::seek_statement(&mut cursor)
            && !memchr::memchr_iter(b'\\', body).any(counts))
        .then(|| Span::new(start, start + word.len()))
    }
}

pub struct Macro<'a> {
    pub definition: Arc<Definition>,
    pub text: Rc<Text<'a>>,
    /// Where its name is in `text`.
    pub start: usize,
    pub location: Location,
    /// How many macros had been defined when its one mnemonic was last found to be none of them.
    /// Only a new definition can change that, and each adds to the count.
    pub checked_among: Cell<usize>,
}

impl Macro<'_> {
    /// The text that the spans of its definition are in.
    #[inline(always)]
    pub fn block(&self) -> &[u8] {
        &self.text.bytes()[self.start..]
    }
}

#[derive(Default)]
pub struct Macros<'a> {
    /// Purged ones stay, for diagnostics to name; each with how often it was invoked.
    pub all: Vec<(Rc<Macro<'a>>, u64)>,
    pub invocations: u64,
    /// Under `.altmacro`.
    pub alternate: bool,
    /// Under `.macros_off`.
    pub disabled: bool,
    /// The buffers of the last call, for the next.
    pub arguments: Arguments,
    names: Names,
    /// For each of `names`, an index of `all`.
    current: Vec<Option<u32>>,
    filter: Filter,
}

/// A bit for each macro's name, which spares most mnemonics the look-up.
#[derive(Default)]
struct Filter([u64; 32]);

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
    fn may_hold(&self, name: &[u8]) -> bool {
        let (word, bit) = Filter::bit(name);
        self.0[word] & bit != 0
    }
}

impl<'a> Macros<'a> {
    #[inline]
    pub fn weight(&self) -> usize {
        self.all.len() * 8
    }

    /// The macro that a statement with this name invokes.
    #[inline(always)]
    pub fn find(&self, name: &[u8]) -> Option<u32> {
        if self.all.is_empty() || !self.filter.may_hold(name) || self.disabled {
            return None;
        }
        self.look_up(name)
    }

    #[inline(never)]
    pub fn look_up(&self, name: &[u8]) -> Option<u32> {
        self.current[self.names.find(name)?.index()]
    }

    /// The number of that macro, if it wraps one instruction now.
    #[inline(always)]
    pub fn wrapper(&self, index: u32) -> Option<u16> {
        let called = &self.all[index as usize].0;
        let (mnemonic, number) = called.definition.wrapper?;
        if called.checked_among.get() != self.all.len() {
            (self.look_up(mnemonic.of(called.block())).is_none()).then_some(())?;
            called.checked_among.set(self.all.len());
        }
        Some(number)
    }

    /// Counts a call, and gives the counts before it.
    #[inline]
    pub fn count(&mut self, index: u32) -> Counters {
        let (invocations, count) = (self.invocations, self.all[index as usize].1);
        (self.invocations, self.all[index as usize].1) = (invocations + 1, count + 1);
        Counters { invocations, count }
    }

    pub fn add(&mut self, name: &[u8], new: Macro<'a>) {
        let id = self.names.intern(name);
        self.current.resize(self.names.len(), None);
        self.current[id.index()] = Some(self.all.len() as u32);
        self.all.push((Rc::new(new), 0));
        self.filter.add(name);
    }

    /// Says whether there was such a macro.
    pub fn purge(&mut self, name: &[u8]) -> bool {
        let id = self.names.find(name).map(NameId::index);
        id.and_then(|id| self.current[id].take()).is_some()
    }

    /// Indices of `all`, for those that are not purged.
    pub fn defined(&self) -> impl Iterator<Item = u32> {
        self.current.iter().flatten().copied()
    }
}

/// Takes the statements up to and including the `closers` that matches, and gives their text.
pub fn body(
    cursor: &mut Cursor,
    opening: Span,
    openers: &[&[u8]],
    closers: &[&str],
) -> Result<Span, Fault> {
    lex::skip_statement(cursor);
    let start = cursor.pos;
    let closer = end_of_block(cursor, openers, closers);
    let length = closer.ok_or_else(|| lex::unclosed(cursor.text, opening, closers[0]))?;
    let body = Span::new(start, cursor.pos);
    cursor.advance(length);
    lex::end_of_statement(cursor).map(|()| body)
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

fn parameters(cursor: &mut Cursor) -> Result<Vec<Parameter>, Fault> {
    let mut parameters: Vec<Parameter> = Vec::new();
    let mut later_names = HashSet::<&[u8]>::default();
    while !cursor.at_statement_end() {
        let start = cursor.pos;
        let (name, span) = lex::name_and_span(cursor)?;
        let fault = |message| Fault::error("bad-parameter", cursor.span_from(start), message);
        if parameters.last().is_some_and(|last| last.variadic) {
            return Err(fault("no parameter can follow a `:vararg` one".into()));
        }
        let mut first = parameters.iter().take(FEW_PARAMETERS);
        if first.any(|it| same_name(it.name.of(cursor.text), name))
            || parameters.len() >= FEW_PARAMETERS && !later_names.insert(name)
        {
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
            name: span,
            default,
            required,
            variadic,
        });
        cursor.skip_blanks();
        cursor.eat(b',');
    }
    Ok(parameters)
}
