//! What a caller can ask for, and how it supplies other files.

use std::num::NonZeroUsize;

use wavesmith_isa::Target;
use wavesmith_object::OsAbi;

#[derive(Clone, Debug)]
pub struct Options {
    /// When absent, the source's `.amdgcn_target` gives it.
    pub target: Option<Target>,
    /// Turned on or off, by their names in LLVM's `-mattr`, in a target that the source gives.
    pub target_options: Vec<(String, bool)>,
    /// When absent: what `.amdgcn_target` says if `target` is absent too, else HSA.
    pub abi: Option<OsAbi>,
    /// The default, which a directive in the source overrides.
    pub code_object_version: Option<u8>,
    /// Symbols that are defined before the first line.
    pub defines: Vec<(String, i64)>,
    /// Accept what LLVM has dropped.
    pub legacy: bool,
    /// `-g`: describe the source's own lines in DWARF.
    pub debug_info: bool,
    pub dwarf_version: Option<u8>,
    /// The working directory that DWARF records.
    pub compilation_directory: String,
    /// Starts of paths in DWARF, and what replaces them. The last match wins.
    pub debug_prefix_map: Vec<(String, String)>,
    /// What `-g` records in place of the source's name and of Wavesmith's.
    pub debug_main_file: Option<String>,
    pub debug_producer: Option<String>,
    pub limits: Limits,
    pub traps: Traps,
    /// Names of traps and warnings that pass without a word.
    pub allow: Vec<String>,
    pub deny_warnings: bool,
    pub text: TextOutput,
    /// Record where each statement came from and where its bytes went.
    pub source_map: bool,
    /// The most threads that a large source may use; when absent, one for each core.
    pub threads: Option<NonZeroUsize>,
    /// The short cuts that `docs/performance.md` lists. They never change the result, and tests
    /// turn them off to show that.
    pub short_cuts: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            target: None,
            target_options: Vec::new(),
            abi: None,
            code_object_version: None,
            defines: Vec::new(),
            legacy: false,
            debug_info: false,
            dwarf_version: None,
            compilation_directory: String::new(),
            debug_prefix_map: Vec::new(),
            debug_main_file: None,
            debug_producer: None,
            limits: Limits::default(),
            traps: Traps::Refuse,
            allow: Vec::new(),
            deny_warnings: false,
            text: TextOutput::None,
            source_map: false,
            threads: Some(NonZeroUsize::MIN),
            short_cuts: true,
        }
    }
}

/// What to do where LLVM silently gives wrong bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traps {
    Refuse,
    /// Give LLVM's bytes, and a warning.
    Warn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextOutput {
    None,
    /// Labels and instructions as llvm-mc prints them, and directives as written. As there, no
    /// object is made, and faults that only layout finds are not looked for.
    Instructions,
    /// The same with `-show-encoding`.
    Encodings,
    /// The source with macros, repeats, conditions and includes expanded.
    Expanded,
}

impl TextOutput {
    #[inline]
    pub(crate) fn prints_instructions(self) -> bool {
        matches!(self, TextOutput::Instructions | TextOutput::Encodings)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Macros and repeats inside one another.
    pub macro_depth: usize,
    pub include_depth: usize,
    /// Parentheses and unary operators inside one another; 2048 at most.
    pub expression_depth: usize,
    /// Lists and maps inside one another in metadata; 256 at most.
    pub metadata_depth: usize,
    /// Bytes of text that macros, repeats and includes may add up to.
    pub expansion: u64,
    /// Bytes that all sections may hold together.
    pub section_size: u64,
    /// Symbols, unresolved terms, fixups and alignments, together.
    pub entries: usize,
    /// Diagnostics, and the steps of their expansion chains.
    pub diagnostics: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            macro_depth: 256,
            include_depth: 64,
            expression_depth: 256,
            metadata_depth: wavesmith_object::metadata::DEFAULT_DEPTH,
            expansion: 512 << 20,
            section_size: 256 << 20,
            entries: 4_000_000,
            diagnostics: 200_000,
        }
    }
}

pub struct Included {
    /// Where the file was found.
    pub path: String,
    pub bytes: Vec<u8>,
}

/// Finds the files that `.include` and `.incbin` name.
pub trait Includes {
    /// `from` is the path of the file that holds the directive. The error says why not.
    fn read(&mut self, name: &str, from: &str) -> Result<Included, String>;
}

pub struct NoIncludes;

impl Includes for NoIncludes {
    fn read(&mut self, _: &str, _: &str) -> Result<Included, String> {
        Err("no other files are available here".into())
    }
}
