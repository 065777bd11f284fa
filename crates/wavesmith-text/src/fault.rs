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

    pub fn with_help(mut self, help: impl Into<String>) -> Fault {
        self.0.help = Some(help.into());
        self
    }

    /// Adds "did you mean" if one of `known` is close to `written`.
    pub fn suggesting<'a>(self, written: &[u8], known: impl IntoIterator<Item = &'a str>) -> Fault {
        match crate::nearest(written, known) {
            Some(name) => self.with_help(format!("did you mean `{name}`?")),
            None => self,
        }
    }
}

impl std::ops::Deref for Fault {
    type Target = FaultDetail;

    fn deref(&self) -> &FaultDetail {
        &self.0
    }
}
