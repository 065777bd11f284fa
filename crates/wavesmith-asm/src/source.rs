//! The stack of texts being read, and the way back from any byte of them to a real file.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use wavesmith_text::{Fault, Span};

use crate::macros::Replay;
use crate::reread::Place;
use crate::{Assembler, Position, lex};

/// The most of one line that a diagnostic quotes, on each side of the column.
const QUOTED_BYTES: usize = 400;

pub struct Text<'a> {
    pub bytes: Cow<'a, [u8]>,
    pub origin: Origin<'a>,
    /// The place of its first byte. No two texts of an assembly have a place in common.
    pub base: Place,
}

/// What a frame is to read.
pub struct Passage<'a> {
    pub text: Rc<Text<'a>>,
    pub range: Range<usize>,
    /// Whether these very bytes have been read before.
    pub is_repeated: bool,
}

pub enum Origin<'a> {
    File(u32),
    /// A stretch of `body`, with arguments in its slots.
    Expansion {
        body: Rc<Text<'a>>,
        marks: Vec<Mark>,
    },
}

/// `length` bytes of an expansion, from `at`, are copied from the body at `from`. The bytes up to
/// the next mark are an argument.
#[derive(Clone, Copy)]
pub struct Mark {
    pub at: u32,
    pub from: u32,
    pub length: u32,
}

impl Text<'_> {
    /// The file, and the bytes in it, that `span` came from.
    fn in_file(&self, mut span: Span) -> (u32, Span) {
        let mut text = self;
        loop {
            let (body, marks) = match &text.origin {
                Origin::File(file) => return (*file, span),
                Origin::Expansion { body, marks } => (body, marks),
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

/// A place in a real file, and how it was reached. It outlives the expansion that it was found in.
/// The default is the start of the main file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: u32,
    pub start: u32,
    pub end: u32,
    /// One more than an index of `Sources::calls`; zero in the main file.
    chain: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameKind {
    File,
    /// With the index of the macro.
    Macro(u32),
    Repeat,
}

pub struct Frame<'a> {
    pub text: Rc<Text<'a>>,
    /// Where to go on, once the frames above this one end.
    pub pos: usize,
    pub end: usize,
    pub is_repeated: bool,
    pub kind: FrameKind,
    /// The statement that started this frame, in the text of the frame below.
    pub call: Span,
    /// How many conditions were open at the start.
    pub conditions: usize,
    pub replay: Option<Box<Replay<'a>>>,
    /// Worked out when a location first needs it.
    chain: Option<u32>,
}

pub struct File<'a> {
    pub path: String,
    pub text: Rc<Text<'a>>,
    line_starts: OnceCell<Vec<u32>>,
}

#[derive(Default)]
pub struct Sources<'a> {
    /// The main file comes first.
    pub files: Vec<File<'a>>,
    pub frames: Vec<Frame<'a>>,
    /// Tells the statement loop that the top frame has changed.
    pub switched: bool,
    pub include_depth: usize,
    next_place: Place,
    /// Files by the file that named them and the name that it used.
    found: HashMap<(u32, Vec<u8>), u32>,
    calls: Vec<(FrameKind, Location)>,
    call_numbers: HashMap<(FrameKind, Location), u32>,
}

impl<'a> Sources<'a> {
    pub fn weight(&self) -> usize {
        self.calls.len() * 2
    }

    #[inline]
    pub fn top(&self) -> &Frame<'a> {
        self.frames.last().expect("a statement is being read")
    }

    /// The base of a new text of `length` bytes.
    #[inline]
    pub fn new_base(&mut self, length: usize) -> Place {
        let base = self.next_place;
        // A cursor may stand a little past the end.
        self.next_place += length as u64 + 8;
        base
    }

    fn add_file(&mut self, path: String, bytes: Cow<'a, [u8]>) -> u32 {
        let file = self.files.len() as u32;
        let (origin, base) = (Origin::File(file), self.new_base(bytes.len()));
        self.files.push(File {
            path,
            text: Rc::new(Text {
                bytes,
                origin,
                base,
            }),
            line_starts: OnceCell::new(),
        });
        file
    }

    /// Where `span` of the text being read came from.
    pub fn locate(&mut self, span: Span) -> Location {
        let Some(top) = self.frames.len().checked_sub(1) else {
            return Location::default();
        };
        let known = self.frames.iter().rposition(|frame| frame.chain.is_some());
        for depth in known.unwrap_or(0) + 1..=top {
            let frame = &self.frames[depth];
            let call = (frame.kind, self.locate_in(depth - 1, frame.call));
            let number = self.call_numbers.entry(call).or_insert_with(|| {
                self.calls.push(call);
                self.calls.len() as u32
            });
            self.frames[depth].chain = Some(*number);
        }
        self.locate_in(top, span)
    }

    fn locate_in(&self, depth: usize, span: Span) -> Location {
        let frame = &self.frames[depth];
        let (file, Span { start, end }) = frame.text.in_file(span);
        let chain = frame.chain.unwrap_or(0);
        Location {
            file,
            start,
            end,
            chain,
        }
    }

    /// The statements that led to `location`, innermost first.
    pub fn chain(&self, location: Location) -> impl Iterator<Item = (FrameKind, Location)> {
        let call = |at: Location| Some(self.calls[at.chain.checked_sub(1)? as usize]);
        std::iter::successors(call(location), move |&(_, at)| call(at))
    }

    /// The number of the line, from 1, and the offset of its start.
    pub fn line(&self, location: Location) -> (u32, usize) {
        let file = &self.files[location.file as usize];
        // A file that is refused as a whole may be too large to index.
        if location.start == 0 {
            return (1, lex::byte_order_mark(&file.text.bytes));
        }
        let starts = file.line_starts.get_or_init(|| {
            let ends = memchr::memchr_iter(b'\n', &file.text.bytes);
            let first = lex::byte_order_mark(&file.text.bytes) as u32;
            let later = ends.map(|end| end as u32 + 1);
            std::iter::once(first).chain(later).collect()
        });
        let line = starts.partition_point(|&at| at <= location.start).max(1);
        (line as u32, starts[line - 1] as usize)
    }

    pub fn position(&self, location: Location) -> Position {
        let file = &self.files[location.file as usize];
        let bytes = &*file.text.bytes;
        let (line, line_start) = self.line(location);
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

impl<'a> Assembler<'a> {
    /// Where `span` of the text being read came from, in a form that can be kept.
    pub fn locate(&mut self, span: Span) -> Location {
        self.sources.locate(span)
    }

    /// Starts reading `passage`, once the current statement ends.
    #[inline]
    pub fn push_frame(
        &mut self,
        kind: FrameKind,
        call: Span,
        passage: Passage<'a>,
        replay: Option<Box<Replay<'a>>>,
    ) {
        self.sources.switched = true;
        self.sources.frames.push(Frame {
            text: passage.text,
            pos: passage.range.start,
            end: passage.range.end,
            is_repeated: passage.is_repeated,
            kind,
            call,
            conditions: self.conditions.depth(),
            replay,
            chain: None,
        });
    }

    #[inline]
    pub fn pop_frame(&mut self) {
        self.sources.switched = true;
        match self.sources.frames.pop() {
            Some(frame) if frame.kind == FrameKind::File => self.sources.include_depth -= 1,
            Some(frame) => self.macros.recycle(frame.text),
            None => {}
        }
    }

    pub fn enter_main_file(&mut self, name: &str, source: &'a [u8]) {
        let file = self.sources.add_file(name.into(), Cow::Borrowed(source));
        self.enter_file(file, Span::default());
    }

    pub fn enter_file(&mut self, file: u32, call: Span) {
        let text = self.sources.files[file as usize].text.clone();
        let range = lex::byte_order_mark(&text.bytes)..text.bytes.len();
        let fault = lex::not_source_text(&text.bytes);
        self.sources.include_depth += 1;
        let passage = Passage {
            text,
            range,
            is_repeated: false,
        };
        self.push_frame(FrameKind::File, call, passage, None);
        if let Some(fault) = fault {
            let fault = self.fatal(fault);
            self.report_fault(fault);
        }
    }

    /// The index of the file that the directive at `span` names.
    pub fn find_file(&mut self, name: Vec<u8>, span: Span) -> Result<u32, Fault> {
        let key = (self.locate(span).file, name);
        if let Some(&file) = self.sources.found.get(&key) {
            return Ok(file);
        }
        let name = lex::lossy(&key.1);
        let from = &self.sources.files[key.0 as usize].path;
        let found = self.includes.read(&name, from).map_err(|why| {
            Fault::error("missing-file", span, format!("cannot read `{name}`: {why}"))
                .with_help("add the folder that holds it with `-I`")
        })?;
        let files = &self.sources.files;
        let known = files.iter().rposition(|file| file.path == found.path);
        let file = match known {
            Some(file) if file > 0 => file as u32,
            _ => {
                // One file has many names, and each is held to the end.
                let held = files[1..].iter().map(|file| file.text.bytes.len());
                let limits = &self.options.limits;
                let limit = limits.expansion.max(limits.section_size);
                if (held.sum::<usize>() + found.bytes.len()) as u64 > limit {
                    let message = format!("the included files hold more than {limit} bytes");
                    return Err(self.past_limit("expansion-limit", span, message));
                }
                self.output.files_read.push(found.path.clone());
                self.sources.add_file(found.path, found.bytes.into())
            }
        };
        self.sources.found.insert(key, file);
        Ok(file)
    }
}
