//! The assembly source language. Internal to Wavesmith: no stable API.
//!
//! One pass over the text appends bytes to sections, and leaves a gap or a fixup wherever a size
//! or a value is not known yet. Layout then sizes the gaps, and fixups become bytes or relocations.
//!
//! Three parts own the state of an assembly, and each uses only those before it: `input` gives the
//! text of each statement, `symbols` gives names and expressions their values, and `output` holds
//! what becomes the object. `assembler` puts the three together for `directives`, `instruction`
//! and the loop in `statement`.

#![forbid(unsafe_code)]

mod ahead;
mod assembler;
mod diagnostic;
mod directives;
mod files;
mod input;
mod inspect;
mod instruction;
mod listing;
mod memo;
mod names;
mod options;
mod output;
mod report;
mod statement;
mod symbols;

pub use diagnostic::{Diagnostic, Fix, Label, Level, Position, Step, StepKind};
pub use directives::directive_names;
pub use inspect::{Inspection, Meaning, inspect};
pub use options::{Included, Includes, Limits, NoIncludes, Options, TextOutput, Traps};
pub use output::source_map::{SourceMap, Statement};

use std::mem::take;

use assembler::{Assembler, Carried};
use wavesmith_object::Object;
use wavesmith_text::{lex, number};

#[derive(Debug, Default)]
pub struct Assembled {
    /// Absent after an error, and when [`Options::text`] asks for llvm-mc's text instead.
    pub object: Option<Object<'static>>,
    /// In the order they were found.
    pub diagnostics: Vec<Diagnostic>,
    /// The paths that `.include` and `.incbin` read, each once.
    pub files_read: Vec<String>,
    /// What [`Options::text`] asked for. It is there after errors too.
    pub text: Vec<u8>,
    /// What `.print` wrote.
    pub printed: Vec<u8>,
    /// What [`Options::source_map`] asked for.
    pub source_map: SourceMap,
}

impl Assembled {
    pub fn has_errors(&self) -> bool {
        let mut diagnostics = self.diagnostics.iter();
        diagnostics.any(|diagnostic| diagnostic.level == Level::Error)
    }
}

/// Assembles `source`, which diagnostics call `name`.
pub fn assemble(
    name: &str,
    source: &[u8],
    options: &Options,
    includes: &mut dyn Includes,
) -> Assembled {
    Series::new(options).assemble(name, source, includes)
}

/// Assembles one source after another, faster for the lines and the included files that they share. Each result
/// is that of [`assemble`].
pub struct Series<'o> {
    options: &'o Options,
    carried: Carried,
}

impl<'o> Series<'o> {
    pub fn new(options: &'o Options) -> Series<'o> {
        Series {
            options,
            carried: Carried::default(),
        }
    }

    pub fn assemble(
        &mut self,
        name: &str,
        source: &[u8],
        includes: &mut dyn Includes,
    ) -> Assembled {
        let mut asm = Assembler::new(self.options, includes, take(&mut self.carried));
        let object = asm.assemble(name, source);
        let source_map = (self.options.source_map).then(|| asm.backend().take_source_map());
        let reports = &mut asm.input.reports;
        let files = reports.files.all.drain(1..);
        let mut assembled = Assembled {
            object: object.filter(|_| !reports.failed),
            diagnostics: take(&mut reports.diagnostics),
            files_read: files.map(|file| file.path).collect(),
            text: take(&mut asm.listing.text),
            printed: take(&mut asm.listing.printed),
            source_map: source_map.unwrap_or_default(),
        };
        let needs_source_map = reports.needs_source_map;
        self.carried = asm.into_carried();
        if needs_source_map && !self.options.source_map {
            let again = inspect(name, source, self.options, includes, None);
            // The source map counts against a limit, which may have cut that run short.
            if again.partial_object().is_some() {
                assembled.diagnostics = again.diagnostics().into();
            }
        }
        assembled
    }
}
