//! A text that statements are read from, and the way back from any byte of it to a real file.

use std::rc::Rc;

use wavesmith_text::Span;

use crate::files::Contents;

pub enum Text<'a> {
    /// With its index in `Files::all`.
    File(u32, Contents<'a>),
    Expansion(Expansion<'a>),
}

/// A stretch of `body`, with arguments in its slots.
pub struct Expansion<'a> {
    pub bytes: Vec<u8>,
    pub body: Rc<Text<'a>>,
    pub marks: Vec<Mark>,
}

/// `length` bytes of an expansion, from `at`, are copied from the body at `from`. The bytes up to
/// the next mark are an argument.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    pub at: u32,
    pub from: u32,
    pub length: u32,
}

impl Text<'_> {
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match self {
            Text::File(_, contents) => contents,
            Text::Expansion(expansion) => &expansion.bytes,
        }
    }

    /// The file, and the bytes in it, that `span` came from.
    pub fn in_file(&self, mut span: Span) -> (u32, Span) {
        let mut text = self;
        loop {
            let (body, marks) = match text {
                Text::File(file, _) => return (*file, span),
                Text::Expansion(Expansion { body, marks, .. }) => (body, marks),
            };
            let before = |at: u32| marks.partition_point(|mark| mark.at <= at).max(1) - 1;
            let first = marks[before(span.start)];
            let start = first.from + (span.start - first.at).min(first.length);
            let last = before(span.end.max(span.start + 1) - 1);
            let end = match (span.end.saturating_sub(marks[last].at), marks.get(last + 1)) {
                (length, Some(next)) if length > marks[last].length => next.from,
                (length, _) => marks[last].from + length.min(marks[last].length),
            };
            let end = end.max(start);
            (text, span) = (body, Span { start, end });
        }
    }
}
