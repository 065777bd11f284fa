//! Turning faults into diagnostics, and stopping at a limit.

use foldhash::HashSet;
use wavesmith_text::{Fault, Severity, Span};

use crate::diagnostic::{Diagnostic, Fix, Label, Level};
use crate::files::{Files, Location};
use crate::options::{Options, Traps};

/// After this many errors that were reported before, repeats that hold one are cut short.
pub const MOST_REPEATED: usize = 1000;
/// Nobody reads more diagnostics than this.
const MOST_ADVISED: usize = 1000;
/// A fault takes as long as this many bytes of text do.
const FAULT_COST: u64 = 256;

pub struct Reports<'a> {
    pub options: &'a Options,
    pub files: Files<'a>,
    pub diagnostics: Vec<Diagnostic>,
    pub failed: bool,
    /// Set by a fault that makes going on pointless.
    pub abandoned: bool,
    /// How many errors were left out, since they had been reported at their location before.
    pub repeated: usize,
    /// Some fault would be better placed by a second run that keeps a source map.
    pub needs_source_map: bool,
    /// Bytes of expansion so far.
    pub spent: u64,
    reported: HashSet<(&'static str, Location)>,
    /// The diagnostics, and the steps of their chains.
    weight: usize,
}

impl<'a> Reports<'a> {
    pub fn new(options: &'a Options) -> Reports<'a> {
        Reports {
            options,
            files: Files::default(),
            diagnostics: Vec::new(),
            failed: false,
            abandoned: false,
            repeated: 0,
            needs_source_map: false,
            spent: 0,
            reported: HashSet::default(),
            weight: 0,
        }
    }

    /// Makes `fault` the last one: assembly stops after this statement.
    #[cold]
    pub fn fatal(&mut self, fault: Fault) -> Fault {
        self.abandoned = true;
        fault
    }

    #[cold]
    pub fn past_limit(&mut self, name: &'static str, span: Span, message: String) -> Fault {
        let limit = name.trim_end_matches("-limit");
        let help = format!("if this is meant, raise the `{limit}` limit");
        self.fatal(Fault::error(name, span, message).with_help(help))
    }

    /// Counts work that is worth `bytes` of generated text. The next `spend` checks the limit.
    #[inline]
    pub fn charge(&mut self, bytes: u64) {
        self.spent = self.spent.saturating_add(bytes);
    }

    /// Counts `bytes` of generated text, or work worth as much, against the limit.
    #[inline]
    pub fn spend(&mut self, bytes: u64, span: Span) -> Result<(), Fault> {
        self.charge(bytes);
        let limit = self.options.limits.expansion;
        if self.spent > limit {
            let message = format!("the source expands to more than {limit} bytes");
            return Err(self.past_limit("expansion-limit", span, message));
        }
        Ok(())
    }

    #[inline]
    pub fn check_entries(&mut self, entries: usize, span: Span) -> Result<(), Fault> {
        let limit = self.options.limits.entries;
        if entries > limit {
            let message = format!("more than {limit} symbols, unresolved terms and fixups");
            return Err(self.past_limit("entries-limit", span, message));
        }
        Ok(())
    }

    /// Reports a fault at a place that was kept; the fault's own spans are ignored.
    #[cold]
    pub fn report_at(&mut self, at: Location, fault: Fault) {
        self.report_labelled(at, fault, Vec::new());
    }

    #[cold]
    pub fn report_labelled(&mut self, at: Location, fault: Fault, labels: Vec<(Location, String)>) {
        self.add(at, fault, labels, None, None);
    }

    #[cold]
    pub fn error_at(&mut self, at: Location, name: &'static str, message: impl Into<String>) {
        self.report_at(at, Fault::error(name, Span::default(), message));
    }

    /// Whether to search for spellings and fixes, which is slow.
    pub fn is_worth_advising(&self) -> bool {
        let is_flood = self.diagnostics.len() > MOST_ADVISED || self.repeated > 2 * MOST_REPEATED;
        !is_flood && !self.abandoned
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

    /// `replaced` is the place of the span that the fault's fix names.
    pub fn add(
        &mut self,
        at: Location,
        fault: Fault,
        labels: Vec<(Location, String)>,
        expanded: Option<String>,
        replaced: Option<Location>,
    ) {
        self.charge(FAULT_COST);
        let limit = self.options.limits.diagnostics;
        let Some(level) = self.level(&fault) else {
            return;
        };
        self.failed |= level == Level::Error;
        if !self.reported.insert((fault.name, at)) {
            self.repeated += usize::from(level == Level::Error);
            return;
        }
        if self.weight > limit {
            return;
        }
        let diagnostic = Diagnostic {
            fix: self.resolve_fix(at, &fault, replaced),
            ..self.resolve(at, level, fault, labels, expanded)
        };
        self.weight += 1 + diagnostic.chain.len();
        self.diagnostics.push(diagnostic);
        if self.weight > limit && !self.abandoned {
            let message = "too many faults to go on".into();
            let fault = self.past_limit("diagnostics-limit", Span::default(), message);
            let last = self.resolve(at, Level::Error, fault, Vec::new(), None);
            self.diagnostics.push(last);
            self.failed = true;
        }
    }

    fn resolve_fix(&self, at: Location, fault: &Fault, replaced: Option<Location>) -> Option<Fix> {
        let (place, replacement) = match fault.fix.as_ref()? {
            wavesmith_text::Fix::Replace(_, text) => (replaced?, &**text),
            respelling => {
                let file = &self.files.all[at.file as usize].bytes;
                let whole = Span::new(at.start as usize, at.end as usize);
                let (word, meant) = respelling.edit(file, whole)?;
                let mut place = at;
                (place.start, place.end) = (word.start, word.end);
                (place, meant)
            }
        };
        let position = self.files.position(place);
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
            position: self.files.position(at),
            text,
        };
        let position = self.files.position(at);
        Diagnostic {
            name: fault.name,
            level,
            trap: fault.severity == Severity::Trap,
            labels: labels.into_iter().map(label).collect(),
            expanded: expanded.filter(|line| line != position.source_line.trim_ascii()),
            position,
            chain: self.files.steps_to(at),
            message: fault.0.message,
            help: fault.0.help,
            fix: None,
        }
    }
}
