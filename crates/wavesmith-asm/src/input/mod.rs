//! The input: files, macros, repeats and conditions. It gives the text of each statement, and
//! knows where a fault in that text is to be reported. It knows nothing of symbols or sections.

pub mod arguments;
pub mod conditions;
mod expand;
mod include;
pub mod library;
pub mod macros;
mod template;
pub mod text;

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use wavesmith_text::{Fault, Fix, Span};

use crate::files::{FrameKind, Location};
use crate::lex;
use crate::options::{Includes, Options};
use crate::report::Reports;
use conditions::{Conditions, Opening};
use library::Library;
use macros::Macros;
use template::Repeat;
use text::Text;

/// The most of an expanded line that a diagnostic shows.
const SHOWN_BYTES: usize = 400;

/// A text that is being read.
pub struct Frame<'a> {
    pub text: Rc<Text<'a>>,
    /// What is left to read, once the frames above this one end.
    pub rest: Range<usize>,
    kind: FrameKind,
    /// The statement that started this frame, in the text of the frame below.
    call: Span,
    /// How many conditions were open at the start.
    conditions: usize,
    repeat: Option<Box<Repeat<'a>>>,
    /// Worked out when a location first needs it.
    chain: Option<u32>,
}

pub struct Input<'a> {
    pub reports: Reports<'a>,
    pub frames: Vec<Frame<'a>>,
    /// Tells the statement loop that the top frame has changed.
    pub switched: bool,
    pub macros: Macros<'a>,
    pub conditions: Conditions,
    pub library: Library,
    includes: &'a mut dyn Includes,
    include_depth: usize,
    /// Files by the file that named them and the name that it used.
    found: HashMap<(u32, Vec<u8>), u32>,
    call_numbers: HashMap<(FrameKind, Location), u32>,
    /// Finished expansions, whose buffers serve the next.
    spare_texts: Vec<Rc<Text<'a>>>,
}

impl<'a> Input<'a> {
    pub fn new(options: &'a Options, includes: &'a mut dyn Includes, library: Library) -> Self {
        Input {
            reports: Reports::new(options),
            frames: Vec::new(),
            switched: false,
            macros: Macros::default(),
            conditions: Conditions::default(),
            library,
            includes,
            include_depth: 0,
            found: HashMap::default(),
            call_numbers: HashMap::default(),
            spare_texts: Vec::new(),
        }
    }

    /// What counts against the limit on entries.
    #[inline]
    pub fn weight(&self) -> usize {
        self.reports.files.calls.len() * 2 + self.macros.weight() + self.conditions.depth()
    }

    #[inline]
    pub fn text(&self) -> &Rc<Text<'a>> {
        &self.frames.last().expect("a statement is being read").text
    }

    /// How many macros and repeats the statement in hand is inside.
    #[inline]
    pub fn expansion_depth(&self) -> usize {
        self.frames.len() - self.include_depth
    }

    /// Starts reading `rest` of `text`, once the current statement ends.
    #[inline]
    fn push_frame(&mut self, kind: FrameKind, call: Span, text: Rc<Text<'a>>, rest: Range<usize>) {
        self.switched = true;
        self.frames.push(Frame {
            text,
            rest,
            kind,
            call,
            conditions: self.conditions.depth(),
            repeat: None,
            chain: None,
        });
    }

    #[inline]
    fn pop_frame(&mut self) {
        self.switched = true;
        match self.frames.pop() {
            Some(frame) if frame.kind == FrameKind::File => self.include_depth -= 1,
            Some(frame) => self.recycle(frame.text),
            None => {}
        }
    }

    #[inline]
    fn recycle(&mut self, text: Rc<Text<'a>>) {
        if Rc::strong_count(&text) == 1 && matches!(*text, Text::Expansion(_)) {
            self.spare_texts.push(text);
        }
    }

    /// Stops reading all but the first `depth` frames.
    pub fn leave_frames(&mut self, depth: usize) {
        while self.frames.len() > depth {
            self.locate_open_conditions();
            self.pop_frame();
        }
    }

    /// Runs before the top frame's text goes away.
    #[inline]
    fn locate_open_conditions(&mut self) {
        for index in (0..self.conditions.depth()).rev() {
            match self.conditions.open[index].opening {
                Opening::InFrame(depth, at) if depth >= self.frames.len() => {
                    self.conditions.open[index].opening = Opening::Located(self.locate(at));
                }
                _ => break,
            }
        }
    }

    /// Reports and closes the conditions beyond the first `depth`, which all have a location by now.
    pub fn report_open_conditions(&mut self, depth: usize) {
        for condition in self.conditions.open.iter().skip(depth) {
            if let Opening::Located(at) = condition.opening {
                (self.reports).error_at(at, "unclosed-block", "this condition has no `.endif`");
            }
        }
        self.conditions.close_down_to(depth);
    }

    /// Where `span` of the text being read came from, in a form that can be kept.
    pub fn locate(&mut self, span: Span) -> Location {
        let Some(top) = self.frames.len().checked_sub(1) else {
            return Location::default();
        };
        let known = self.frames.iter().rposition(|frame| frame.chain.is_some());
        for depth in known.unwrap_or(0) + 1..=top {
            let frame = &self.frames[depth];
            let call = (frame.kind, self.locate_in(depth - 1, frame.call));
            let number = self.call_numbers.entry(call).or_insert_with(|| {
                self.reports.files.calls.push(call);
                self.reports.files.calls.len() as u32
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

    /// Reports a fault whose spans are in the text being read, with a label at an `earlier` place.
    #[cold]
    pub fn report(&mut self, mut fault: Fault, earlier: Option<(Location, &str)>) {
        let at = self.locate_words(fault.span);
        let labels = std::mem::take(&mut fault.0.labels).into_iter();
        let mut labels: Vec<_> = labels
            .map(|(span, text)| (self.locate_words(span), text))
            .collect();
        labels.extend(earlier.map(|(at, text)| (at, text.into())));
        let expanded = self.expanded_line(fault.span);
        let replaced = match fault.fix {
            Some(Fix::Replace(span, _)) => self.locate_verbatim(span),
            _ => None,
        };
        self.reports.add(at, fault, labels, expanded, replaced);
    }

    /// An operand's span includes the blanks after it, which are not worth underlining.
    fn locate_words(&mut self, mut span: Span) -> Location {
        if let Some(frame) = self.frames.last() {
            let text = span.of(frame.text.bytes());
            span.end -= (text.len() - text.trim_ascii_end().len()) as u32;
        }
        self.locate(span)
    }

    /// Where `span` came from, unless a macro's argument had a part in it.
    fn locate_verbatim(&mut self, span: Span) -> Option<Location> {
        let at = self.locate(span);
        let read = span.of(self.frames.last()?.text.bytes());
        (self.reports.files.text(at) == read).then_some(at)
    }

    fn expanded_line(&self, span: Span) -> Option<String> {
        let Text::Expansion(expansion) = &*self.frames.last()?.text else {
            return None;
        };
        let (bytes, at) = (
            &expansion.bytes,
            expansion.bytes.len().min(span.start as usize),
        );
        let start = memchr::memrchr2(b'\n', b'\r', &bytes[..at]).map_or(0, |end| end + 1);
        let end = lex::line_end(bytes, at).min(start + SHOWN_BYTES);
        Some(lex::lossy(bytes[start..end].trim_ascii()).into())
    }
}
