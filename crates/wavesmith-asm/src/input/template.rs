//! A body that is split once into literal pieces and slots, and filled many times.

use std::mem::take;
use std::rc::Rc;

use foldhash::HashMap;
use wavesmith_text::print::Print;
use wavesmith_text::{Span, scan};

use super::arguments::{Arguments, append};
use super::text::{Expansion, Mark, Text};

/// A `.rept`, `.irp` or `.irpc`: one frame that starts again at its end.
pub struct Repeat<'a> {
    pub template: Template,
    pub body: Rc<Text<'a>>,
    pub values: Arguments,
    pub counters: Counters,
    pub rounds: u64,
    /// `Reports::repeated` at its start.
    pub repeated: usize,
}

#[derive(Clone, Copy)]
pub struct Dialect {
    /// `.altmacro`: a parameter needs no backslash, and `&` joins it to what follows.
    pub bare_names: bool,
    /// Whether `\@` means anything.
    pub counts_invocations: bool,
}

#[derive(Clone, Copy)]
pub struct Counters {
    /// `\@`: macros invoked so far.
    pub invocations: u64,
    /// `\+`: earlier expansions of this body.
    pub count: u64,
}

#[derive(Clone, Copy)]
enum Slot {
    Argument(u32),
    Invocations,
    Count,
    Nothing,
}

pub struct Template {
    /// Each stretch of the body with the slot after it; the last has [`Slot::Nothing`].
    pieces: Vec<(Span, Slot)>,
}

fn word_end(text: &[u8], from: usize) -> usize {
    scan::past(text, from, [*b"az", *b"AZ", *b"09", *b"__", *b"$$", *b".."])
}

impl Template {
    pub fn split(text: &[u8], body: Span, parameters: &[&[u8]], dialect: Dialect) -> Template {
        let text = &text[..body.end as usize];
        let numbers: HashMap<_, _> = parameters.iter().copied().zip(0..).collect();
        let bare_names = dialect.bare_names && !parameters.is_empty();
        let (mut pieces, mut literal) = (Vec::new(), body.start as usize);
        let mut at = literal;
        loop {
            if !bare_names {
                at += memchr::memchr(b'\\', &text[at..]).unwrap_or(text.len() - at);
            }
            let (slot, end) = match text[at..] {
                [] => break,
                [b'\\', b'@', ..] if dialect.counts_invocations => {
                    (Some(Slot::Invocations), at + 2)
                }
                [b'\\', b'+', ..] => (Some(Slot::Count), at + 2),
                [b'\\', b'(', b')', ..] => (Some(Slot::Nothing), at + 3),
                [first, ..] => {
                    let start = at + usize::from(first == b'\\');
                    let end = word_end(text, start);
                    let slot = numbers.get(&text[start..end]).copied().map(Slot::Argument);
                    let joined = dialect.bare_names && text.get(end) == Some(&b'&');
                    if joined && slot.is_none() && first == b'\\' {
                        at = end;
                        (Some(Slot::Nothing), end + 1)
                    } else {
                        (
                            slot,
                            (end + usize::from(joined && slot.is_some())).max(at + 1),
                        )
                    }
                }
            };
            if let Some(slot) = slot {
                pieces.push((Span::new(literal, at), slot));
                literal = end;
            }
            at = end;
        }
        pieces.push((Span::new(literal, text.len()), Slot::Nothing));
        Template { pieces }
    }

    /// The body, if it has no slots and so can be read where it stands.
    #[inline]
    pub fn verbatim(&self) -> Option<Span> {
        (self.pieces.len() == 1).then(|| self.pieces[0].0)
    }

    /// Fills the slots, with the first parameter's argument at index `first`. It stops early once
    /// the text has more than `most` bytes.
    #[inline]
    pub fn fill(
        &self,
        base: usize,
        (arguments, first): (&Arguments, usize),
        counters: Counters,
        most: usize,
        expansion: &mut Expansion,
    ) {
        // In a local variable, the buffer's length can stay in a register.
        let (body, mut out) = (&expansion.body.bytes()[base..], take(&mut expansion.bytes));
        out.clear();
        expansion.marks.resize(self.pieces.len(), Mark::default());
        for (&(literal, slot), mark) in self.pieces.iter().zip(&mut expansion.marks) {
            *mark = Mark {
                at: out.len() as u32,
                from: base as u32 + literal.start,
                length: literal.end - literal.start,
            };
            append(&mut out, body, literal.start as usize..literal.end as usize);
            match slot {
                Slot::Argument(index) => arguments.append_to(first + index as usize, &mut out),
                Slot::Invocations => out.decimal(counters.invocations as i64),
                Slot::Count => out.decimal(counters.count as i64),
                Slot::Nothing => {}
            }
            if out.len() > most {
                break;
            }
        }
        expansion.bytes = out;
    }

    pub fn slots(&self) -> usize {
        self.pieces.len()
    }

    pub fn literal_length(&self) -> u64 {
        let lengths = self.pieces.iter().map(|(span, _)| span.end - span.start);
        lengths.map(u64::from).sum()
    }
}
