//! What is wrong with a statement, before anyone has worked out its file and line.

/// A range of the bytes that a [`Cursor`](crate::Cursor) reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Texts are limited to 4 GiB, so offsets fit.
    #[inline]
    pub fn new(start: usize, end: usize) -> Span {
        Span {
            start: start as u32,
            end: end as u32,
        }
    }

    pub fn to(self, last: Span) -> Span {
        Span {
            start: self.start,
            end: last.end,
        }
    }

    #[inline]
    pub fn of(self, text: &[u8]) -> &[u8] {
        text.get(self.start as usize..self.end as usize)
            .unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    /// LLVM accepts this and silently does the wrong thing. The statement still yields LLVM's
    /// bytes: `as` then refuses, the LLVM front ends warn.
    Trap,
    Warning,
}

/// Boxed, so that a `Result` carrying one stays as small as its value.
#[derive(Clone, Debug)]
pub struct Fault(pub Box<FaultDetail>);

#[derive(Clone, Debug)]
pub struct FaultDetail {
    /// The stable, kebab-case name of this kind of fault.
    pub name: &'static str,
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    /// Other places in the same text that play a part.
    pub labels: Vec<(Span, String)>,
    /// The way out.
    pub help: Option<String>,
    pub fix: Option<Fix>,
}

/// An edit that does what a fault's help says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fix {
    /// New text for a span of the fault's text.
    Replace(Span, String),
    /// Another word for one within the fault's own span, wherever that turns out to be.
    Respell { written: Vec<u8>, meant: String },
}

impl Fault {
    #[cold]
    pub fn new(
        severity: Severity,
        name: &'static str,
        span: Span,
        message: impl Into<String>,
    ) -> Fault {
        let message = message.into();
        Fault(Box::new(FaultDetail {
            name,
            severity,
            span,
            message,
            labels: Vec::new(),
            help: None,
            fix: None,
        }))
    }

    #[cold]
    pub fn error(name: &'static str, span: Span, message: impl Into<String>) -> Fault {
        Fault::new(Severity::Error, name, span, message)
    }

    #[cold]
    pub fn trap(name: &'static str, span: Span, message: impl Into<String>) -> Fault {
        Fault::new(Severity::Trap, name, span, message)
    }

    #[cold]
    pub fn out_of_range(span: Span, what: &str, value: i64, min: i64, max: i64) -> Fault {
        Fault::error(
            "out-of-range",
            span,
            format!("{what} is {value}, but must be from {min} to {max}"),
        )
    }

    pub fn with_label(mut self, span: Span, text: impl Into<String>) -> Fault {
        self.0.labels.push((span, text.into()));
        self
    }

    /// Replaces any earlier help, and with it the fix that did what that said.
    pub fn with_help(mut self, help: impl Into<String>) -> Fault {
        (self.0.help, self.0.fix) = (Some(help.into()), None);
        self
    }

    pub fn with_fix(mut self, span: Span, text: impl Into<String>) -> Fault {
        self.0.fix = Some(Fix::Replace(span, text.into()));
        self
    }

    /// Adds "did you mean", and the fix that goes with it.
    pub fn respelling(self, written: &[u8], meant: &str) -> Fault {
        let mut fault = self.with_help(format!("did you mean `{meant}`?"));
        let (written, meant) = (written.into(), meant.into());
        fault.0.fix = Some(Fix::Respell { written, meant });
        fault
    }

    /// Adds "did you mean" if one of `known` is close to `written`.
    pub fn suggesting<'a>(self, written: &[u8], known: impl IntoIterator<Item = &'a str>) -> Fault {
        match crate::nearest(written, known) {
            Some(name) => self.respelling(written, name),
            None => self,
        }
    }
}

impl Fix {
    /// What to replace in `text`, and with what, for a fault at `span`.
    pub fn edit(&self, text: &[u8], span: Span) -> Option<(Span, &str)> {
        let (written, meant) = match self {
            Fix::Replace(span, new) => return Some((*span, new)),
            Fix::Respell { written, meant } => (written, meant),
        };
        // After a backslash, the word is a macro's parameter.
        let joins = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'\\';
        let is_at = |&at: &usize| {
            let word = text.get(at..at + written.len());
            word.is_some_and(|word| word.eq_ignore_ascii_case(written))
                && !text[..at].last().is_some_and(joins)
        };
        let last = (span.end as usize).checked_sub(written.len())?;
        let at = (span.start as usize..=last).take(256).find(is_at)?;
        Some((Span::new(at, at + written.len()), meant))
    }
}

impl std::ops::Deref for Fault {
    type Target = FaultDetail;

    fn deref(&self) -> &FaultDetail {
        &self.0
    }
}
