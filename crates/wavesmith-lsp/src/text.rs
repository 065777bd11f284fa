//! A file's bytes, and the protocol's lines and columns in them.

use std::cell::Cell;
use std::ops::Range;

use serde_json::Value;

use crate::json::object;

/// What a column counts.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    /// The columns that a byte adds. In UTF-16, a character's first byte counts for all of it.
    fn width(self, byte: u8) -> usize {
        match (self, byte) {
            (Encoding::Utf16, 0x80..=0xbf) => 0,
            (Encoding::Utf16, 0xf0..) => 2,
            _ => 1,
        }
    }
}

#[derive(Clone)]
pub struct Text {
    pub bytes: Vec<u8>,
    encoding: Encoding,
    line_starts: Vec<usize>,
    /// The latest offset, line and column, so that a walk along a long line counts it once.
    latest: Cell<(usize, usize, usize)>,
}

/// The lines that start after a line ending in `range`.
fn line_starts(bytes: &[u8], range: Range<usize>) -> impl Iterator<Item = usize> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', &bytes[range.clone()]);
    let starts = ends.map(move |at| range.start + at + 1);
    starts.filter(|&at| !bytes[at - 1..].starts_with(b"\r\n"))
}

impl Text {
    /// The first `hidden` bytes have no column.
    pub fn new(bytes: Vec<u8>, hidden: usize, encoding: Encoding) -> Text {
        let later = line_starts(&bytes, 0..bytes.len());
        Text {
            line_starts: std::iter::once(hidden).chain(later).collect(),
            bytes,
            encoding,
            latest: Cell::new((hidden, 0, 0)),
        }
    }

    pub fn replace(&mut self, range: Range<usize>, new: &[u8]) {
        self.bytes.splice(range.clone(), new.iter().copied());
        // The edit may join or part the two bytes of a line ending just before it.
        let from = range.start.saturating_sub(1);
        let first = self.line_starts.partition_point(|&it| it <= from);
        let last = self.line_starts.partition_point(|&it| it <= range.end);
        for start in &mut self.line_starts[last..] {
            *start = *start + new.len() - range.len();
        }
        let starts = line_starts(&self.bytes, from..range.start + new.len());
        self.line_starts.splice(first..last, starts);
        self.latest.take();
    }

    /// The number of the line that holds an offset, from 0.
    pub fn line_of(&self, offset: usize) -> usize {
        let after = self.line_starts.partition_point(|&it| it <= offset);
        after.saturating_sub(1)
    }

    /// Without its ending; empty past the last.
    pub fn line(&self, number: usize) -> Range<usize> {
        let start_of = |number: usize| *self.line_starts.get(number).unwrap_or(&self.bytes.len());
        let (start, next) = (start_of(number), start_of(number.saturating_add(1)));
        match self.bytes[start..next] {
            [.., b'\r', b'\n'] => start..next - 2,
            [.., b'\r' | b'\n'] => start..next - 1,
            _ => start..next,
        }
    }

    pub fn line_at(&self, offset: usize) -> Range<usize> {
        self.line(self.line_of(offset))
    }

    pub fn string(&self, range: Range<usize>) -> String {
        String::from_utf8_lossy(&self.bytes[range]).into()
    }

    /// A column past the end of its line is that end.
    pub fn offset(&self, position: &Value) -> Option<usize> {
        let number = |name| usize::try_from(position[name].as_u64()?).ok();
        let (line, column) = (self.line(number("line")?), number("character")?);
        let mut passed = 0;
        let is_reached = |&at: &usize| {
            let is_reached = passed >= column && self.bytes[at] & 0xc0 != 0x80;
            passed += self.encoding.width(self.bytes[at]);
            is_reached
        };
        Some(line.clone().find(is_reached).unwrap_or(line.end))
    }

    pub fn offsets(&self, range: &Value) -> Option<Range<usize>> {
        let (start, end) = (self.offset(&range["start"])?, self.offset(&range["end"])?);
        Some(start.min(end)..start.max(end))
    }

    pub fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let offset = offset.clamp(self.line_starts[0], self.bytes.len());
        let (mut from, mut line, mut column) = self.latest.get();
        if offset < from
            || self
                .line_starts
                .get(line + 1)
                .is_some_and(|&it| it <= offset)
        {
            line = self.line_of(offset);
            (from, column) = (self.line_starts[line], 0);
        }
        for &byte in &self.bytes[from..offset] {
            column += self.encoding.width(byte);
        }
        self.latest.set((offset, line, column));
        (line, column)
    }

    pub fn range(&self, range: Range<usize>) -> Value {
        let position = |offset| {
            let (line, column) = self.line_and_column(offset);
            object! { "line": line, "character": column }
        };
        object! { "start": position(range.start), "end": position(range.end) }
    }
}
