//! Looking up the words of `tables/names.txt`.

use crate::{Condition, Target, explain};
use wavesmith_text::{Cursor, Fault, Span, name};

pub(super) struct Word {
    start: u16,
    length: u8,
    value: u16,
    /// The first and last index, for a word that takes one.
    indices: Option<(u8, u8)>,
    condition: Condition,
}

/// The words of one operand.
#[derive(Clone, Copy)]
pub(super) struct Set {
    start: usize,
    end: usize,
}

include!(concat!(env!("OUT_DIR"), "/names.rs"));

/// A word as the reference shows it.
pub struct Name {
    pub set: &'static str,
    pub name: &'static str,
    pub value: u16,
    /// The first and last index, for a word that takes one.
    pub indices: Option<(u8, u8)>,
}

/// The words of every set that `target` has.
pub fn names(target: &Target) -> impl Iterator<Item = Name> {
    SETS.iter().flat_map(move |&(set, words)| {
        words.on(target).map(move |word| Name {
            set,
            name: word.name(),
            value: word.value,
            indices: word.indices,
        })
    })
}

impl Word {
    #[inline]
    pub fn name(&self) -> &'static str {
        &SPELLINGS[usize::from(self.start)..][..usize::from(self.length)]
    }

    #[inline]
    pub fn is(&self, name: &[u8]) -> bool {
        usize::from(self.length) == name.len() && self.name().as_bytes() == name
    }

    #[inline]
    pub fn value(&self) -> i64 {
        self.value.into()
    }

    pub fn takes_index(&self) -> bool {
        self.indices.is_some()
    }

    fn value_at(&self, index: i64) -> Option<i64> {
        let (first, last) = self.indices?;
        (i64::from(first)..=i64::from(last))
            .contains(&index)
            .then(|| self.value() + index - i64::from(first))
    }
}

impl Set {
    #[inline]
    fn all(self) -> &'static [Word] {
        &WORDS[self.start..self.end]
    }

    /// The words that `target` has.
    #[inline]
    pub fn on(self, target: &Target) -> impl Iterator<Item = &'static Word> + Clone {
        self.all()
            .iter()
            .filter(|word| target.meets(word.condition))
    }

    #[inline]
    pub fn find(self, name: &[u8], target: &Target) -> Option<&'static Word> {
        self.on(target).find(|word| word.is(name))
    }

    /// Whether any target has this word.
    pub fn knows(self, name: &[u8]) -> bool {
        self.all().iter().any(|word| word.is(name))
    }

    pub fn name_of(self, value: i64, target: &Target) -> Option<&'static str> {
        self.on(target)
            .find(|word| word.value() == value)
            .map(Word::name)
    }

    /// The word for `value`, and its index if it takes one.
    pub fn indexed_name_of(
        self,
        value: i64,
        target: &Target,
    ) -> Option<(&'static str, Option<i64>)> {
        self.on(target).find_map(|word| match word.indices {
            None => (word.value() == value).then(|| (word.name(), None)),
            Some((first, _)) => {
                let index = value - word.value() + i64::from(first);
                word.value_at(index).map(|_| (word.name(), Some(index)))
            }
        })
    }

    /// The value of `name` with `index`, which is written at `span`.
    pub fn value_at(
        self,
        name: &[u8],
        index: i64,
        span: Span,
        target: &Target,
    ) -> Result<i64, Fault> {
        let rows = self.on(target).filter(|word| word.is(name));
        let value = rows.clone().find_map(|word| word.value_at(index));
        value.ok_or_else(|| {
            let ranges: Vec<_> = rows
                .filter_map(|word| word.indices)
                .map(|(first, last)| match first == last {
                    true => first.to_string(),
                    false => format!("{first} to {last}"),
                })
                .collect();
            let (name, ranges) = (name.escape_ascii(), ranges.join(" or "));
            let gpu = target.processor().name;
            let message = format!("`{name}` takes {ranges} on {gpu}, not {index}");
            Fault::error("out-of-range", span, message)
        })
    }

    /// Takes the word at the cursor. `what` names the set, as in "a wait counter".
    #[inline]
    pub fn take(
        self,
        cursor: &mut Cursor,
        target: &Target,
        what: &str,
    ) -> Result<&'static Word, Fault> {
        let name = cursor.peek_name();
        let word = self
            .find(name, target)
            .ok_or_else(|| self.refusal(cursor, name, target, what))?;
        cursor.advance(name.len());
        Ok(word)
    }

    /// Takes a word, or else an expression from 0 to `max`. Also says whether it was a word.
    pub fn take_or_number(
        self,
        cursor: &mut Cursor,
        target: &Target,
        expressions: &mut impl wavesmith_text::Expressions,
        what: &str,
        max: i64,
    ) -> Result<(i64, bool), Fault> {
        let (start, name) = (*cursor, cursor.peek_name());
        if self.knows(name) {
            return Ok((self.take(cursor, target, what)?.value(), true));
        }
        let is_unknown = |fault: &Fault| {
            matches!(fault.name, name::NOT_CONSTANT | name::UNDEFINED_SYMBOL) && fault.fix.is_none()
        };
        match expressions.constant_in(cursor, what, 0, max) {
            Ok(value) => Ok((value, false)),
            // A lone unknown name is likelier a misspelt word than a missing symbol.
            Err(fault) if is_unknown(&fault) && fault.span == start.token_span() => {
                Err(self.refusal(&start, name, target, what))
            }
            Err(fault) => Err(fault),
        }
    }

    /// Why `name`, which starts the token at the cursor, is not one of this target's words.
    #[cold]
    pub fn refusal(self, cursor: &Cursor, name: &[u8], target: &Target, what: &str) -> Fault {
        if self.knows(name) {
            let has = |other: &Target| self.find(name, other).is_some();
            let word = format!("`{}`", name.escape_ascii());
            return explain::not_on_target(cursor.token_span(), &word, target, has);
        }
        let mut names: Vec<_> = self.on(target).map(Word::name).collect();
        names.dedup();
        let mut fault = cursor.expected(what);
        if names.len() <= 16 {
            fault = fault.with_help(format!("the choices are {}", names.join(", ")));
        }
        fault.suggesting(name, names)
    }
}

/// Whether a name and `(` come next.
#[inline]
pub(super) fn at_call(cursor: &Cursor) -> bool {
    let mut ahead = *cursor;
    ahead.name().is_some() && ahead.peek() == b'('
}

/// The error for a part of an operand that may be given only once.
#[cold]
pub(super) fn repeated(span: Span, what: &str) -> Fault {
    Fault::error("repeated", span, format!("{what} is given twice")).with_help("remove one")
}
