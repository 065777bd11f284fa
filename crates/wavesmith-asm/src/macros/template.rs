//! A body that is split once into literal pieces and slots, and filled many times.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use wavesmith_text::print::Print;
use wavesmith_text::{Fault, Span, scan};

use super::EXPANSION_COST;
use crate::source::{Bytes, Mark, Origin, Passage, Text};
use crate::{Assembler, lex};

pub const SHORT_PIECE: usize = 32;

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
    parameters: usize,
    bare_names: bool,
    /// Whether a slot holds a counter, so that no two expansions are alike.
    counts: bool,
}

fn word_end(text: &[u8], from: usize) -> usize {
    scan::past(text, from, [*b"az", *b"AZ", *b"09", *b"__", *b"$$", *b".."])
}

/// A copy of fixed size needs no call, so a short piece is copied with what follows it.
#[inline(always)]
pub fn append(out: &mut Vec<u8>, bytes: &[u8], range: Range<usize>) {
    let (rest, length) = (&bytes[range.start..], range.end - range.start);
    match rest.first_chunk::<SHORT_PIECE>() {
        Some(chunk) if length <= SHORT_PIECE => {
            let end = out.len() + length;
            out.extend_from_slice(chunk);
            out.truncate(end);
        }
        _ => out.extend_from_slice(&rest[..length]),
    }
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
        let is_counter = |(_, slot): &(_, _)| matches!(slot, Slot::Invocations | Slot::Count);
        Template {
            counts: pieces.iter().any(is_counter),
            pieces,
            parameters: parameters.len(),
            bare_names: dialect.bare_names,
        }
    }

    pub fn literal_length(&self) -> u64 {
        let lengths = self.pieces.iter().map(|(span, _)| span.end - span.start);
        lengths.map(u64::from).sum()
    }
}

impl<'a> Assembler<'a> {
    /// The text to read for one expansion; the body itself, where that has no slots.
    #[inline]
    pub(super) fn expand<'v>(
        &mut self,
        template: &Template,
        body: &Rc<Text<'a>>,
        argument: impl Fn(usize) -> (&'v [u8], Range<usize>),
        counters: Counters,
        call: Span,
    ) -> Result<Passage<'a>, Fault> {
        let (first, kept) = (template.pieces[0].0, &mut self.macros.kept);
        // A listing needs each instruction itself.
        let may_keep = !self.listing.active;
        kept.recipe.clear();
        (kept.recipe).extend((body.base + u64::from(first.start)).to_le_bytes());
        if template.pieces.len() == 1 {
            let is_repeated = may_keep && (counters.count > 0 || kept.comes_again());
            self.spend(EXPANSION_COST + u64::from(first.end - first.start), call)?;
            return Ok(Passage {
                text: body.clone(),
                range: first.start as usize..first.end as usize,
                is_repeated,
            });
        }
        kept.recipe.push(template.bare_names.into());
        for (bytes, range) in (0..template.parameters).map(&argument) {
            kept.recipe.extend((range.len() as u32).to_le_bytes());
            append(&mut kept.recipe, bytes, range);
        }
        let (text, is_repeated) = match kept.text() {
            Some(text) => (text.clone(), true),
            None => {
                let is_repeated = may_keep && !template.counts && kept.comes_again();
                let text = self.fill_slots(template, body, argument, counters, call)?;
                if is_repeated {
                    self.macros.kept.keep(&text);
                }
                (text, is_repeated)
            }
        };
        let length = text.bytes.len();
        let cost = EXPANSION_COST + (length + template.pieces.len() * 4) as u64;
        self.spend(cost, call)?;
        Ok(Passage {
            text,
            range: 0..length,
            is_repeated,
        })
    }

    fn fill_slots<'v>(
        &mut self,
        template: &Template,
        body: &Rc<Text<'a>>,
        argument: impl Fn(usize) -> (&'v [u8], Range<usize>),
        counters: Counters,
        call: Span,
    ) -> Result<Rc<Text<'a>>, Fault> {
        let mut shared = self.macros.spare_texts.pop().unwrap_or_else(|| {
            Rc::new(Text {
                bytes: Bytes::Expansion(Vec::new()),
                origin: Origin::File(0),
                base: 0,
            })
        });
        let text = Rc::get_mut(&mut shared).expect("a spare text has one owner");
        let mut marks = match &mut text.origin {
            Origin::Expansion { marks, .. } => std::mem::take(marks),
            Origin::File(_) => Vec::new(),
        };
        let Bytes::Expansion(out) = &mut text.bytes else {
            unreachable!("the text of a file is never spare")
        };
        out.clear();
        marks.clear();
        // One expansion gets an eighth of the limit, so that doubling arguments stay in memory.
        let most = (self.options.limits.expansion / 8).min(1 << 30) as usize;
        let body_bytes = &*body.bytes;
        for &(literal, slot) in &template.pieces {
            marks.push(Mark {
                at: out.len() as u32,
                from: literal.start,
                length: literal.end - literal.start,
            });
            append(
                out,
                body_bytes,
                literal.start as usize..literal.end as usize,
            );
            match slot {
                Slot::Argument(index) => {
                    let (bytes, range) = argument(index as usize);
                    append(out, bytes, range);
                }
                Slot::Invocations => out.decimal(counters.invocations as i64),
                Slot::Count => out.decimal(counters.count as i64),
                Slot::Nothing => {}
            }
            if out.len() > most {
                let message = format!("this one expansion has more than {most} bytes");
                return Err(self.past_limit("expansion-limit", call, message));
            }
        }
        text.base = self.sources.new_base(out.len());
        let body = body.clone();
        text.origin = Origin::Expansion { body, marks };
        Ok(shared)
    }

    /// If `.altmacro` replaced a bare name in the statement at `start`, says so in the fault.
    #[cold]
    pub fn blame_bare_name(&self, fault: Fault, start: usize) -> Fault {
        let Some(text) = self.sources.frames.last().map(|frame| &frame.text) else {
            return fault;
        };
        let Origin::Expansion { body, marks } = &text.origin else {
            return fault;
        };
        let line = start..lex::line_end(&text.bytes, start);
        let first = marks.partition_point(|mark| ((mark.at + mark.length) as usize) < start);
        let slots = marks[first..].windows(2);
        let mut slots = slots
            .take_while(|pair| line.contains(&((pair[0].at + pair[0].length) as usize)))
            .map(|pair| {
                &body.bytes[(pair[0].from + pair[0].length) as usize..pair[1].from as usize]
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
