//! The assembly source language. Internal to Wavesmith: no stable API.
//!
//! One pass over the text appends bytes to sections, and leaves a gap or a fixup wherever a size
//! or a value is not known yet. Layout then sizes the gaps, and fixups become bytes or relocations.

mod advice;
mod ahead;
mod amdgpu;
mod assembler;
mod contents;
mod diagnostic;
mod directives;
mod dwarf;
mod emit;
mod expr;
mod files;
mod fixups;
mod inspect;
mod layout;
mod lex;
mod listing;
mod macros;
mod memo;
mod names;
mod object;
mod options;
mod report;
mod reread;
mod sections;
mod source;
mod source_map;
mod statement;
mod symbols;

pub use diagnostic::{Diagnostic, Fix, Label, Level, Position, Step, StepKind};
pub use directives::directive_names;
pub use inspect::{Inspection, Meaning, inspect};
pub use options::{Included, Includes, Limits, NoIncludes, Options, TextOutput, Traps};
pub use source_map::{SourceMap, Statement};

use assembler::Assembler;
use memo::Memo;
use wavesmith_object::Object;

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

/// Assembles one source after another, faster for the lines that they have in common. Each result
/// is that of [`assemble`].
pub struct Series<'o> {
    options: &'o Options,
    memo: Memo,
}

impl<'o> Series<'o> {
    pub fn new(options: &'o Options) -> Series<'o> {
        Series {
            options,
            memo: Memo::default(),
        }
    }

    pub fn assemble(
        &mut self,
        name: &str,
        source: &[u8],
        includes: &mut dyn Includes,
    ) -> Assembled {
        let mut assembler = Assembler::new(self.options, includes);
        self.memo.start_source();
        assembler.memo = std::mem::take(&mut self.memo);
        assembler.start(name, source);
        assembler.run_with_helpers(source);
        self.memo = std::mem::take(&mut assembler.memo);
        assembler.finish();
        let (mut output, is_vague) = (assembler.output, assembler.reports.is_vague);
        if is_vague && !self.options.source_map {
            let again = inspect(name, source, self.options, includes, None);
            // The source map counts against a limit, which may have cut that run short.
            if again.draft().is_some() {
                output.diagnostics = again.diagnostics().into();
            }
        }
        output
    }
}
