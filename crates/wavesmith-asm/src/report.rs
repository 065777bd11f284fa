//! Turning faults into diagnostics.

use foldhash::HashSet;
use wavesmith_text::{Fault, Severity, Span};

use crate::source::{Location, Origin};
use crate::{Assembler, Diagnostic, Fix, Label, Level, Traps, lex};

/// After this many errors that were told before, repeats that hold one are cut short.
const PATIENCE: usize = 1000;
/// Nobody reads more diagnostics than this.
const MOST_ADVISED: usize = 1000;

#[derive(Default)]
pub struct Reports {
    pub failed: bool,
    /// Counts every fault, even one that is allowed or was told before.
    pub raised: usize,
    told: HashSet<(&'static str, Location)>,
    pub repeated: usize,
    /// Some fault would be better placed by a second run that records its statements.
    pub is_vague: bool,
    weight: usize,
}

impl Assembler<'_> {
    /// Reports a fault whose spans are in the text being read.
    #[cold]
    pub fn report_fault(&mut self, fault: Fault) {
        self.report_with(fault, None);
    }

    /// The same, with a label at a place that was kept from earlier.
    #[cold]
    pub fn report_with(&mut self, mut fault: Fault, earlier: Option<(Location, &str)>) {
        let at = self.locate_words(fault.span);
        let labels = std::mem::take(&mut fault.0.labels).into_iter();
        let mut labels: Vec<_> = labels
            .map(|(span, text)| (self.locate_words(span), text))
            .collect();
        labels.extend(earlier.map(|(at, text)| (at, text.into())));
        let expanded = self.expanded_line(fault.span);
        let replaced = match fault.fix {
            Some(wavesmith_text::Fix::Replace(span, _)) => self.locate_verbatim(span),
            _ => None,
        };
        self.tell(at, fault, labels, expanded, replaced);
    }

    /// An operand's span includes the blanks after it, which are not worth underlining.
    fn locate_words(&mut self, mut span: Span) -> Location {
        if let Some(frame) = self.sources.frames.last() {
            let text = span.of(&frame.text.bytes);
            span.end -= (text.len() - text.trim_ascii_end().len()) as u32;
        }
        self.locate(span)
    }

    /// Where `span` came from, unless a macro's argument had a part in it.
    fn locate_verbatim(&mut self, span: Span) -> Option<Location> {
        let at = self.locate(span);
        let read = span.of(&self.sources.frames.last()?.text.bytes);
        (self.sources.files.text(at) == read).then_some(at)
    }

    /// Reports a fault at a place that was kept; the fault's own spans are ignored.
    #[cold]
    pub fn report_at(&mut self, at: Location, fault: Fault) {
        self.record(at, fault, Vec::new(), None);
    }

    #[cold]
    pub fn error_at(&mut self, at: Location, name: &'static str, message: impl Into<String>) {
        self.report_at(at, Fault::error(name, Span::default(), message));
    }

    #[cold]
    pub fn warn(&mut self, name: &'static str, span: Span, message: impl Into<String>) {
        self.report_fault(Fault::new(Severity::Warning, name, span, message));
    }

    /// Whether to search for spellings and fixes, which is slow.
    pub fn is_worth_advising(&self) -> bool {
        let is_flood =
            self.output.diagnostics.len() > MOST_ADVISED || self.reports.repeated > 2 * PATIENCE;
        !is_flood && !self.abandoned
    }

    /// The statement that wrote a byte of a part's data. Only a run that records statements knows.
    #[cold]
    pub fn writer_of(&mut self, part: u32, offset: usize) -> Option<Location> {
        self.reports.is_vague = true;
        self.listing.recorder.writer_of(part, offset as u32)
    }

    fn expanded_line(&self, span: Span) -> Option<String> {
        let text = &self.sources.frames.last()?.text;
        let Origin::Expansion { .. } = text.origin else {
            return None;
        };
        let at = text.bytes.len().min(span.start as usize);
        let start = memchr::memrchr2(b'\n', b'\r', &text.bytes[..at]).map_or(0, |end| end + 1);
        let end = lex::line_end(&text.bytes, at).min(start + 400);
        Some(lex::lossy(text.bytes[start..end].trim_ascii()).into())
    }

    fn level(&self, fault: &Fault) -> Option<Level> {
        let options = self.options;
        match fault.severity {
            Severity::Error => Some(Level::Error),
            _ if options.allow.iter().any(|name| name == fault.name) => None,
            Severity::Trap if options.traps == Traps::Refuse => Some(Level::Error),
            _ if options.deny_warnings => Some(Level::Error),
            _ => Some(Level::Warning),
        }
    }

    pub fn record(
        &mut self,
        at: Location,
        fault: Fault,
        labels: Vec<(Location, String)>,
        expanded: Option<String>,
    ) {
        self.tell(at, fault, labels, expanded, None);
    }

    /// `replaced` is the place of the span that the fault's fix names.
    fn tell(
        &mut self,
        at: Location,
        fault: Fault,
        labels: Vec<(Location, String)>,
        expanded: Option<String>,
        replaced: Option<Location>,
    ) {
        // A fault costs as much time as this much text does.
        self.spent = self.spent.saturating_add(256);
        self.reports.raised += 1;
        let limit = self.options.limits.diagnostics;
        let Some(level) = self.level(&fault) else {
            return;
        };
        self.reports.failed |= level == Level::Error;
        if !self.reports.told.insert((fault.name, at)) {
            self.reports.repeated += usize::from(level == Level::Error);
            if level == Level::Error && self.reports.repeated > PATIENCE {
                for frame in &mut self.sources.frames {
                    frame.replay = None;
                }
            }
            return;
        }
        if self.reports.weight > limit {
            return;
        }
        let diagnostic = Diagnostic {
            fix: self.resolve_fix(at, &fault, replaced),
            ..self.resolve(at, level, fault, labels, expanded)
        };
        self.reports.weight += 1 + diagnostic.chain.len();
        self.output.diagnostics.push(diagnostic);
        if self.reports.weight > limit && !self.abandoned {
            let message = "too many faults to go on".into();
            let fault = self.past_limit("diagnostics-limit", Span::default(), message);
            let last = self.resolve(at, Level::Error, fault, Vec::new(), None);
            self.output.diagnostics.push(last);
            self.reports.failed = true;
        }
    }

    fn resolve_fix(&self, at: Location, fault: &Fault, replaced: Option<Location>) -> Option<Fix> {
        let (place, replacement) = match fault.fix.as_ref()? {
            wavesmith_text::Fix::Replace(_, text) => (replaced?, &**text),
            respelling => {
                let file = &self.sources.files.all[at.file as usize].bytes;
                let whole = Span::new(at.start as usize, at.end as usize);
                let (word, meant) = respelling.edit(file, whole)?;
                let mut place = at;
                (place.start, place.end) = (word.start, word.end);
                (place, meant)
            }
        };
        let position = self.sources.files.position(place);
        // A position shows one line, and only so much of it.
        let is_whole = position.underline.len() == (place.end - place.start) as usize;
        is_whole.then(|| Fix {
            position,
            replacement: replacement.into(),
        })
    }

    fn resolve(
        &self,
        at: Location,
        level: Level,
        fault: Fault,
        labels: Vec<(Location, String)>,
        expanded: Option<String>,
    ) -> Diagnostic {
        let label = |(at, text)| Label {
            position: self.sources.files.position(at),
            text,
        };
        let position = self.sources.files.position(at);
        Diagnostic {
            name: fault.name,
            level,
            trap: fault.severity == Severity::Trap,
            labels: labels.into_iter().map(label).collect(),
            expanded: expanded.filter(|line| line != position.source_line.trim_ascii()),
            position,
            chain: self.sources.files.steps_to(at),
            message: fault.0.message,
            help: fault.0.help,
            fix: None,
        }
    }
}
