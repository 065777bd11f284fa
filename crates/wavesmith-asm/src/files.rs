//! The files that an assembly has read, and locations in them.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use crate::diagnostic::{Position, Step, StepKind};
use crate::lex;

/// The most of one line that a diagnostic quotes, on each side of the column.
const QUOTED_BYTES: usize = 400;
/// How many steps of a long chain are kept, at its inner and its outer end.
const INNER_STEPS: usize = 12;
const OUTER_STEPS: usize = 4;

/// A stretch of a real file, and how it was reached. It outlives the expansion that it was found
/// in. The default is the start of the main file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: u32,
    pub start: u32,
    pub end: u32,
    /// One more than an index of `Files::calls`; zero in the main file.
    pub chain: u32,
}

/// What made the assembler read a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameKind {
    File,
    /// With an index of `Files::macro_names`.
    Macro(u32),
    Repeat,
}

/// The main file is the caller's, so it is borrowed.
#[derive(Clone, Debug)]
pub enum Contents<'a> {
    Borrowed(&'a [u8]),
    Shared(Arc<Vec<u8>>),
}

impl Deref for Contents<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Contents::Borrowed(bytes) => bytes,
            Contents::Shared(bytes) => bytes,
        }
    }
}

#[derive(Debug)]
pub struct File<'a> {
    pub path: String,
    pub bytes: Contents<'a>,
    /// The first `.include` that read it.
    pub included_at: Option<Location>,
    line_starts: OnceLock<Vec<u32>>,
    line_feeds: OnceLock<Vec<u32>>,
}

impl<'a> File<'a> {
    pub fn new(path: String, bytes: Contents<'a>) -> File<'a> {
        File {
            path,
            bytes,
            included_at: None,
            line_starts: OnceLock::new(),
            line_feeds: OnceLock::new(),
        }
    }

    /// The number of the line that holds `offset`, from 1, and the offset of its start.
    fn line(&self, offset: u32) -> (u32, usize) {
        let (bytes, first) = (&*self.bytes, lex::byte_order_mark(&self.bytes));
        // A file that is refused as a whole may be too large to index.
        if offset == 0 {
            return (1, first);
        }
        let starts = self.line_starts.get_or_init(|| {
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
            let ends = ends.filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            let starts = std::iter::once(first).chain(ends.map(|end| end + 1));
            starts.map(|start| start as u32).collect()
        });
        let line = starts.partition_point(|&start| start <= offset).max(1);
        (line as u32, starts[line - 1] as usize)
    }

    /// The line's number for DWARF. As in LLVM, a carriage return alone starts no new line there.
    pub fn debug_line(&self, offset: u32) -> u32 {
        let feeds = || memchr::memchr_iter(b'\n', &self.bytes).map(|at| at as u32);
        let feeds = self.line_feeds.get_or_init(|| feeds().collect());
        feeds.partition_point(|&feed| feed < offset) as u32 + 1
    }
}

/// All that it takes to turn a [`Location`] into a file, a line and a chain of calls.
#[derive(Debug, Default)]
pub struct Files<'a> {
    /// The main file comes first.
    pub all: Vec<File<'a>>,
    /// The statements that started an expansion or an include.
    pub calls: Vec<(FrameKind, Location)>,
    /// Of every macro that was ever defined, purged ones too.
    pub macro_names: Vec<String>,
}

impl Files<'_> {
    /// A copy that does not borrow the main file.
    pub fn detached(&self) -> Files<'static> {
        let detach = |file: &File| {
            let bytes = match &file.bytes {
                Contents::Borrowed(bytes) => Arc::new(bytes.to_vec()),
                Contents::Shared(bytes) => bytes.clone(),
            };
            File {
                included_at: file.included_at,
                ..File::new(file.path.clone(), Contents::Shared(bytes))
            }
        };
        Files {
            all: self.all.iter().map(detach).collect(),
            calls: self.calls.clone(),
            macro_names: self.macro_names.clone(),
        }
    }

    pub fn text(&self, at: Location) -> &[u8] {
        let bytes = &self.all[at.file as usize].bytes;
        (bytes.get(at.start as usize..at.end as usize)).unwrap_or_default()
    }

    /// The statements that led to `location`, innermost first.
    pub fn chain(&self, location: Location) -> impl Iterator<Item = (FrameKind, Location)> {
        let call = |at: Location| Some(self.calls[at.chain.checked_sub(1)? as usize]);
        std::iter::successors(call(location), move |&(_, at)| call(at))
    }

    /// The chain as a diagnostic shows it.
    pub fn steps_to(&self, at: Location) -> Vec<Step> {
        let mut calls: Vec<_> = self.chain(at).collect();
        if calls.len() > INNER_STEPS + OUTER_STEPS {
            calls.drain(INNER_STEPS..calls.len() - OUTER_STEPS);
        }
        let step = |(kind, at)| Step {
            kind: match kind {
                FrameKind::File => StepKind::Include,
                FrameKind::Macro(id) => StepKind::Macro(self.macro_names[id as usize].clone()),
                FrameKind::Repeat => StepKind::Repeat,
            },
            position: self.position(at),
        };
        calls.into_iter().map(step).collect()
    }

    pub fn position(&self, location: Location) -> Position {
        let file = &self.all[location.file as usize];
        let bytes = &*file.bytes;
        let (line, line_start) = file.line(location.start);
        let start = (location.start as usize).clamp(line_start, bytes.len());
        let near = &bytes[..bytes.len().min(start + QUOTED_BYTES)];
        let line_end = lex::line_end(near, start);
        let end = (location.end as usize).clamp(start, line_end);
        let from = line_start.max(start.saturating_sub(QUOTED_BYTES));
        let mut source_line = lex::lossy(&bytes[from..start]).into_owned();
        let underline_start = source_line.len();
        source_line += &lex::lossy(&bytes[start..end]);
        let underline = underline_start..source_line.len();
        source_line += &lex::lossy(&bytes[end..line_end]);
        Position {
            file: file.path.clone(),
            line,
            column: (start - line_start) as u32 + 1,
            offset: start as u32,
            source_line,
            underline,
        }
    }
}
