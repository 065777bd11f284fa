use std::num::NonZeroUsize;

use wavesmith_text::name;

use crate::{Diagnostic, Error, LinkOptions, Target, pipeline};

/// How to assemble and check. One value serves any number of calls and threads.
///
/// ```
/// use wavesmith::{Options, assemble};
///
/// let options = Options::new()
///     .target("gfx1100:wavefrontsize64+".parse()?)
///     .file_name("tuned.s")
///     .define("UNROLL", 4)
///     .code_object_version(5)
///     .debug_info(true)
///     .deny_warnings(true);
/// assemble(".rept UNROLL\n s_nop 0\n .endr", &options)?;
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) assembler: wavesmith_asm::Options,
    pub(crate) file_name: String,
    pub(crate) relocatable: bool,
    pub(crate) link: LinkOptions,
    slack: bool,
    strict: bool,
    pub(crate) threads: Option<NonZeroUsize>,
}

/// A bound that keeps faulty source from taking all time or memory. The defaults are far above
/// real use.
///
/// ```
/// use wavesmith::{Limit, Options, assemble};
///
/// let options = Options::new().target("gfx900".parse()?).limit(Limit::SectionSize, 1024);
/// let error = assemble(".fill 4096, 4, 1", &options).unwrap_err();
/// assert_eq!(error.diagnostics()[0].name(), "section-size-limit");
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// Macros and repeats inside one another.
    MacroDepth,
    /// Includes inside one another.
    IncludeDepth,
    /// Parentheses and operators inside one another.
    ExpressionDepth,
    /// Lists and maps inside one another, in metadata.
    MetadataDepth,
    /// Bytes of text that macros, repeats and includes add up to.
    Expansion,
    /// Bytes in all sections together.
    SectionSize,
    /// Symbols, unresolved terms and fixups.
    Entries,
    /// Diagnostics for one source.
    Diagnostics,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            assembler: wavesmith_asm::Options::default(),
            file_name: "<source>".into(),
            relocatable: false,
            link: LinkOptions::new(),
            slack: false,
            strict: false,
            threads: None,
        }
    }
}

impl Options {
    /// The defaults: a loadable code object for the source's `.amdgcn_target`.
    pub fn new() -> Options {
        Options::default()
    }

    /// The GPU. A source's `.amdgcn_target` must then agree with it.
    pub fn target(mut self, target: Target) -> Options {
        self.assembler.target = Some(target.0);
        self
    }

    /// What diagnostics and debug information call the source.
    pub fn file_name(mut self, name: impl Into<String>) -> Options {
        self.file_name = name.into();
        self
    }

    /// Defines a symbol before the first line.
    pub fn define(mut self, name: impl Into<String>, value: i64) -> Options {
        self.assembler.defines.push((name.into(), value));
        self
    }

    /// Stops at a relocatable object, for [`link`](crate::link()).
    pub fn relocatable(mut self, on: bool) -> Options {
        self.relocatable = on;
        self
    }

    /// How to link, unless the output is [relocatable](Options::relocatable).
    pub fn linking(mut self, options: LinkOptions) -> Options {
        self.link = options;
        self
    }

    /// The version for a source that names none: 4 to 6, or 2 or 3 with
    /// [`legacy`](Options::legacy). The default is 6.
    pub fn code_object_version(mut self, version: u8) -> Options {
        self.assembler.code_object_version = Some(version);
        self
    }

    /// Records the source's lines in DWARF, for debuggers and profilers.
    pub fn debug_info(mut self, on: bool) -> Options {
        self.assembler.debug_info = on;
        self.assembler.dwarf_version = on.then_some(5);
        self.assembler.compilation_directory = ".".into();
        self
    }

    /// Accepts spellings that LLVM has dropped.
    pub fn legacy(mut self, on: bool) -> Options {
        self.assembler.legacy = on;
        self
    }

    /// Silences the warning of this [name](crate::Diagnostic::name) or, where Wavesmith is
    /// stricter than LLVM, takes LLVM's result.
    pub fn allow(mut self, name: impl Into<String>) -> Options {
        self.assembler.allow.push(name.into());
        self
    }

    /// Makes warnings errors.
    pub fn deny_warnings(mut self, on: bool) -> Options {
        self.assembler.deny_warnings = on;
        self
    }

    /// Has [`check`](crate::check) and [`fix`](crate::fix) also warn of each wait that is stricter
    /// than needed.
    pub fn slack(mut self, on: bool) -> Options {
        self.slack = on;
        self
    }

    /// Has [`check`](crate::check) report, and [`fix`](crate::fix) cure, the hazards that LLVM
    /// guards although no manual asks for it.
    pub fn strict(mut self, on: bool) -> Options {
        self.strict = on;
        self
    }

    pub(crate) fn checks(&self) -> wavesmith_check::Options {
        wavesmith_check::Options {
            slack: self.slack,
            strict: self.strict,
            allow: self.assembler.allow.clone(),
            since: None,
        }
    }

    /// The most threads for [`assemble_many`](crate::assemble_many) and [`run`](crate::run).
    /// The default, 0, means one for
    /// each core. No other function starts a thread.
    pub fn threads(mut self, count: usize) -> Options {
        self.threads = NonZeroUsize::new(count);
        self
    }

    /// Changes a limit.
    pub fn limit(mut self, limit: Limit, value: u64) -> Options {
        let limits = &mut self.assembler.limits;
        let count = usize::try_from(value).unwrap_or(usize::MAX);
        match limit {
            Limit::MacroDepth => limits.macro_depth = count,
            Limit::IncludeDepth => limits.include_depth = count,
            Limit::ExpressionDepth => limits.expression_depth = count,
            Limit::MetadataDepth => limits.metadata_depth = count,
            Limit::Expansion => limits.expansion = value,
            Limit::SectionSize => limits.section_size = value,
            Limit::Entries => limits.entries = count,
            Limit::Diagnostics => limits.diagnostics = count,
        }
        self
    }

    /// A warning for each [allowed](Options::allow) name that no diagnostic has.
    ///
    /// ```
    /// let warnings = wavesmith::Options::new().allow("missing-wiat").warnings();
    /// assert_eq!(warnings[0].help(), Some("did you mean `missing-wait`?"));
    /// ```
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let warnings = pipeline::unknown_names(&self.assembler.allow);
        warnings.into_iter().map(Diagnostic::warning).collect()
    }

    pub(crate) fn checked(&self) -> Result<&Options, Error> {
        let oldest = if self.assembler.legacy { 2 } else { 4 };
        match self.assembler.code_object_version {
            Some(version) if !(oldest..=6).contains(&version) => {
                let message =
                    format!("the code object version is {version}, but must be from {oldest} to 6");
                Err(Error::unplaced(name::USAGE, message))
            }
            _ => Ok(self),
        }
    }
}
