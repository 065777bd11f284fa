use std::fmt;

use wavesmith_asm::{Level, Position, StepKind};

use crate::wording;

/// One fault. Its [name](Diagnostic::name) is stable; its wording is not.
///
/// ```
/// use wavesmith::{Options, Severity, assemble};
///
/// let source = ".macro stop\n  s_endpgn\n.endm\nstop";
/// let options = Options::new().target("gfx942".parse()?).file_name("k.s");
/// let error = assemble(source, &options).unwrap_err();
///
/// let fault = &error.diagnostics()[0];
/// assert_eq!((fault.severity(), fault.name()), (Severity::Error, "unknown-instruction"));
/// let place = fault.location().unwrap();
/// assert_eq!((place.file(), place.line(), place.column()), ("k.s", 2, 3));
/// assert_eq!((place.end_column(), place.source_line()), (11, "  s_endpgn"));
/// let call = &fault.notes()[0];
/// assert!(call.message().contains("`stop`"));
/// assert_eq!(call.location().to_string(), "k.s:4:1");
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    name: &'static str,
    severity: Severity,
    message: String,
    help: Option<String>,
    fix: Option<Box<Fix>>,
    location: Option<Location>,
    notes: Vec<Note>,
}

/// How grave a [`Diagnostic`] is.
///
/// ```
/// use wavesmith::{Options, Severity, assemble};
///
/// let output = assemble(".warning \"untuned\"", &Options::new().target("gfx942".parse()?))?;
/// assert_eq!(output.warnings()[0].severity(), Severity::Warning);
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// There is no output.
    Error,
    /// There is output all the same.
    Warning,
}

/// A stretch of one line of source. It displays as `FILE:LINE:COLUMN`.
///
/// ```
/// let options = wavesmith::Options::new().target("gfx942".parse()?).file_name("k.s");
/// let error = wavesmith::assemble("s_nop 0\n  s_endpgn", &options).unwrap_err();
/// assert_eq!(error.diagnostics()[0].location().unwrap().to_string(), "k.s:2:3");
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location(pub(crate) Position);

/// Another place that plays a part in a [`Diagnostic`].
///
/// ```
/// let options = wavesmith::Options::new().target("gfx942".parse()?);
/// let error = wavesmith::assemble(".macro stop\n s_endpgn\n .endm\n stop", &options).unwrap_err();
/// assert_eq!(error.diagnostics()[0].notes()[0].location().line(), 4);
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    message: String,
    location: Location,
}

/// An edit of the source that does what a [`Diagnostic`]'s help says.
///
/// ```
/// use wavesmith::{Options, assemble};
///
/// let options = Options::new().target("gfx942".parse()?);
/// let error = assemble("  s_endpgn", &options).unwrap_err();
///
/// let fix = error.diagnostics()[0].fix().unwrap();
/// assert_eq!((fix.location().column(), fix.location().end_column()), (3, 11));
/// assert_eq!(fix.replacement(), "s_endpgm");
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    location: Location,
    replacement: String,
}

impl Diagnostic {
    pub(crate) fn of_source(found: wavesmith_asm::Diagnostic) -> Diagnostic {
        let labels = found.labels.into_iter().map(|it| (it.text, it.position));
        let chain = found.chain.into_iter().map(|step| {
            let message = match step.kind {
                StepKind::Macro(name) => format!("in the macro `{name}`, called here"),
                StepKind::Repeat => "in the block repeated here".into(),
                StepKind::Include => "in the file included here".into(),
            };
            (message, step.position)
        });
        let note = |(message, position)| Note {
            message,
            location: Location(position),
        };
        Diagnostic {
            name: found.name,
            severity: match found.level {
                Level::Error => Severity::Error,
                Level::Warning => Severity::Warning,
            },
            message: found.message,
            help: wording::help(found.help),
            fix: found.fix.map(|fix| {
                Box::new(Fix {
                    location: Location(fix.position),
                    replacement: fix.replacement,
                })
            }),
            location: Some(Location(found.position)),
            notes: labels.chain(chain).map(note).collect(),
        }
    }

    pub(crate) fn of_object(error: wavesmith_object::Error) -> Diagnostic {
        Diagnostic {
            name: error.name,
            severity: Severity::Error,
            message: wording::message(error.message),
            help: wording::help(error.help),
            fix: None,
            location: None,
            notes: Vec::new(),
        }
    }

    pub(crate) fn warning(warning: wavesmith_object::Error) -> Diagnostic {
        Diagnostic {
            severity: Severity::Warning,
            ..Diagnostic::of_object(warning)
        }
    }

    /// The kebab-case name of this kind of fault, such as `unknown-instruction`.
    pub fn name(&self) -> &str {
        self.name
    }

    /// Whether it is an error.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The way out.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }

    /// The way out as an edit, where there is one that a program can apply.
    pub fn fix(&self) -> Option<&Fix> {
        self.fix.as_deref()
    }

    /// Absent for a fault of an option, an object or a link.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// Related places, then the macros, repeats and includes that led here, innermost first.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }
}

impl Location {
    /// The [source's name](crate::Options::file_name), or an [included](crate::Included) file's.
    pub fn file(&self) -> &str {
        &self.0.file
    }

    /// From 1.
    pub fn line(&self) -> u32 {
        self.0.line
    }

    /// From 1, in bytes.
    pub fn column(&self) -> u32 {
        self.0.column
    }

    /// The column just after the stretch.
    pub fn end_column(&self) -> u32 {
        self.0.column.saturating_add(self.0.underline.len() as u32)
    }

    /// The line, for showing: of a very long one, only the part around the column.
    pub fn source_line(&self) -> &str {
        &self.0.source_line
    }
}

impl Fix {
    /// The stretch to replace, which may be empty. In a macro, it is in the macro's body.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// What to put there.
    pub fn replacement(&self) -> &str {
        &self.replacement
    }
}

impl Note {
    /// What part the place plays.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The place.
    pub fn location(&self) -> &Location {
        &self.location
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file(), self.line(), self.column())
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        write!(f, "{severity}: {} [{}]", self.message, self.name)?;
        if let Some(help) = &self.help {
            write!(f, "\n  help: {help}")?;
        }
        let mut notes = self.notes.iter();
        notes.try_for_each(|note| write!(f, "\n{}: note: {}", note.location, note.message))
    }
}
