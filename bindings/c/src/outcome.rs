//! `wavesmith_result` and `wavesmith_diagnostic`.

use std::ffi::{CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use wavesmith::{Location, Output, Severity};

use crate::options::Options;

pub(crate) enum Failure {
    Input(wavesmith::Error),
    Usage(String),
}

impl From<wavesmith::Error> for Failure {
    fn from(error: wavesmith::Error) -> Failure {
        Failure::Input(error)
    }
}

#[derive(Default)]
pub struct Outcome {
    /// With a zero byte after the output.
    data: Option<Vec<u8>>,
    diagnostics: Vec<Diagnostic>,
    /// What the diagnostics point to.
    strings: Vec<CString>,
    parts: Vec<Outcome>,
    /// Only a part has one.
    name: Option<CString>,
}

#[repr(C)]
pub struct Diagnostic {
    pub name: *const c_char,
    pub message: *const c_char,
    pub help: *const c_char,
    pub text: *const c_char,
    pub file: *const c_char,
    pub line: u32,
    pub column: u32,
    pub end_column: u32,
    pub is_error: bool,
}

impl Outcome {
    /// What `work` gives, or a diagnostic if it panics.
    pub(crate) fn of(
        options: Option<&Options>,
        work: impl FnOnce(&Options) -> Result<Outcome, Failure>,
    ) -> Box<Outcome> {
        let run = || {
            let result = match options {
                Some(Options {
                    misuse: Some(why), ..
                }) => Err(Failure::Usage(why.clone())),
                Some(options) => work(options),
                None => work(&Options::default()),
            };
            result.unwrap_or_else(|failure| match failure {
                Failure::Input(error) => Outcome::new(None, error.diagnostics()),
                Failure::Usage(message) => Outcome::unplaced("usage", &message),
            })
        };
        // The work changes nothing that outlives it, so a panic leaves nothing half done.
        Box::new(catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let why = formatted.or(panic.downcast_ref().copied());
            let message = format!("Wavesmith has a defect: {}", why.unwrap_or("it panicked"));
            Outcome::unplaced("internal-error", &message)
        }))
    }

    pub(crate) fn new(data: Option<Vec<u8>>, diagnostics: &[wavesmith::Diagnostic]) -> Outcome {
        let mut outcome = Outcome {
            data,
            ..Outcome::default()
        };
        diagnostics.iter().for_each(|it| outcome.add(it));
        if let Some(data) = &mut outcome.data {
            data.reserve_exact(1);
            data.push(0);
        }
        outcome
    }

    /// A result that is ok, with an empty output, unless a diagnostic is an error.
    pub(crate) fn verdict(diagnostics: &[wavesmith::Diagnostic]) -> Outcome {
        let is_ok = diagnostics
            .iter()
            .all(|it| it.severity() != Severity::Error);
        Outcome::new(is_ok.then(Vec::new), diagnostics)
    }

    pub(crate) fn add_part(&mut self, name: &str, part: Outcome) {
        let name = Some(c_string(name));
        self.parts.push(Outcome { name, ..part });
    }

    fn unplaced(name: &str, message: &str) -> Outcome {
        let mut outcome = Outcome::default();
        let diagnostic = outcome.error(name, message, &format!("error: {message} [{name}]"));
        outcome.diagnostics.push(diagnostic);
        outcome
    }

    fn add(&mut self, found: &wavesmith::Diagnostic) {
        let place = found.location();
        let diagnostic = Diagnostic {
            help: found.help().map_or(ptr::null(), |it| self.keep(it)),
            file: place.map_or(ptr::null(), |it| self.keep(it.file())),
            line: place.map_or(0, Location::line),
            column: place.map_or(0, Location::column),
            end_column: place.map_or(0, Location::end_column),
            is_error: found.severity() == Severity::Error,
            ..self.error(found.name(), found.message(), &found.to_string())
        };
        self.diagnostics.push(diagnostic);
    }

    fn error(&mut self, name: &str, message: &str, text: &str) -> Diagnostic {
        Diagnostic {
            name: self.keep(name),
            message: self.keep(message),
            help: ptr::null(),
            text: self.keep(text),
            file: ptr::null(),
            line: 0,
            column: 0,
            end_column: 0,
            is_error: true,
        }
    }

    fn keep(&mut self, text: &str) -> *const c_char {
        self.strings.push_mut(c_string(text)).as_ptr()
    }
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Outcome {
        let warnings = output.warnings().to_vec();
        Outcome::new(Some(output.into_bytes()), &warnings)
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

fn data(result: Option<&Outcome>) -> Option<&[u8]> {
    result?.data.as_deref()
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_result_ok(result: Option<&Outcome>) -> bool {
    data(result).is_some()
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_result_data(result: Option<&Outcome>) -> *const c_void {
    data(result).map_or(ptr::null(), |it| it.as_ptr().cast())
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_result_size(result: Option<&Outcome>) -> usize {
    data(result).map_or(0, |it| it.len().saturating_sub(1))
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_result_diagnostic_count(result: Option<&Outcome>) -> usize {
    result.map_or(0, |it| it.diagnostics.len())
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_result_diagnostic(
    result: Option<&Outcome>,
    index: usize,
) -> Option<&Diagnostic> {
    result?.diagnostics.get(index)
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_result_part_count(result: Option<&Outcome>) -> usize {
    result.map_or(0, |it| it.parts.len())
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_result_part(
    result: Option<&Outcome>,
    index: usize,
) -> Option<&Outcome> {
    result?.parts.get(index)
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_result_name(result: Option<&Outcome>) -> *const c_char {
    let name = result.and_then(|it| it.name.as_ref());
    name.map_or(ptr::null(), |it| it.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_result_free(_: Option<Box<Outcome>>) {}
