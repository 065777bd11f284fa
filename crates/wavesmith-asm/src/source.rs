//! The stack of texts being read, and the way back from any byte of them to a real file.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use wavesmith_text::{Fault, Span};

use crate::files::{Contents, File, Files};
pub use crate::files::{FrameKind, Location};
use crate::macros::Replay;
use crate::reread::Place;
use crate::{Assembler, lex};

pub enum Bytes<'a> {
    File(Contents<'a>),
    Expansion(Vec<u8>),
}

impl std::ops::Deref for Bytes<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Bytes::File(contents) => contents,
            Bytes::Expansion(bytes) => bytes,
        }
    }
}

pub struct Text<'a> {
    pub bytes: Bytes<'a>,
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

#[derive(Default)]
pub struct Sources<'a> {
    pub files: Files<'a>,
    /// Of each file.
    pub texts: Vec<Rc<Text<'a>>>,
    pub frames: Vec<Frame<'a>>,
    /// Tells the statement loop that the top frame has changed.
    pub switched: bool,
    pub include_depth: usize,
    next_place: Place,
    /// Files by the file that named them and the name that it used.
    found: HashMap<(u32, Vec<u8>), u32>,
    call_numbers: HashMap<(FrameKind, Location), u32>,
}

impl<'a> Sources<'a> {
    pub fn weight(&self) -> usize {
        self.files.calls.len() * 2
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

    fn add_file(&mut self, path: String, contents: Contents<'a>) -> u32 {
        let file = self.texts.len() as u32;
        let (origin, base) = (Origin::File(file), self.new_base(contents.len()));
        let bytes = Bytes::File(contents.clone());
        self.texts.push(Rc::new(Text {
            bytes,
            origin,
            base,
        }));
        self.files.all.push(File::new(path, contents));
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
                self.files.calls.push(call);
                self.files.calls.len() as u32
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
        let file = self
            .sources
            .add_file(name.into(), Contents::Borrowed(source));
        self.enter_file(file, Span::default());
    }

    pub fn enter_file(&mut self, file: u32, call: Span) {
        let text = self.sources.texts[file as usize].clone();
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
        let from = &self.sources.files.all[key.0 as usize].path;
        let found = self.includes.read(&name, from).map_err(|why| {
            Fault::error("missing-file", span, format!("cannot read `{name}`: {why}"))
                .with_help("add the folder that holds it with `-I`")
        })?;
        let files = &self.sources.files.all;
        let known = files.iter().rposition(|file| file.path == found.path);
        let file = match known {
            Some(file) if file > 0 => file as u32,
            _ => {
                // One file has many names, and each is held to the end.
                let held = files[1..].iter().map(|file| file.bytes.len());
                let limits = &self.options.limits;
                let limit = limits.expansion.max(limits.section_size);
                if (held.sum::<usize>() + found.bytes.len()) as u64 > limit {
                    let message = format!("the included files hold more than {limit} bytes");
                    return Err(self.past_limit("expansion-limit", span, message));
                }
                self.output.files_read.push(found.path.clone());
                self.sources
                    .add_file(found.path, Contents::Shared(Arc::new(found.bytes)))
            }
        };
        self.sources.found.insert(key, file);
        Ok(file)
    }
}
