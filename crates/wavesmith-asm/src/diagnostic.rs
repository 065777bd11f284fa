//! A fault with its file and line worked out, ready to render.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The stable, kebab-case name of this kind of fault.
    pub name: &'static str,
    pub level: Level,
    /// LLVM accepts this, and allowing `name` gives its result.
    pub trap: bool,
    pub message: String,
    pub position: Position,
    /// Other places that play a part.
    pub labels: Vec<Label>,
    /// The way out.
    pub help: Option<String>,
    pub fix: Option<Fix>,
    /// The line after macro arguments were put in, where that changed it.
    pub expanded: Option<String>,
    /// How the line was reached, innermost first. A very long chain loses its middle.
    pub chain: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Error,
    Warning,
}

/// A stretch of one line of a real file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, in bytes.
    pub column: u32,
    /// Bytes from the start of the file.
    pub offset: u32,
    /// The line without its ending; of a very long line, the part around the column.
    pub source_line: String,
    /// The bytes of `source_line` to underline, on character boundaries. It may be empty.
    pub underline: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub position: Position,
    pub text: String,
}

/// An edit that does what the help says. In a macro, it changes the macro's body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    /// What goes: `underline.len()` bytes from `offset`, all on one line.
    pub position: Position,
    pub replacement: String,
}

/// The statement that started an expansion or an include.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub kind: StepKind,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// With the macro's name.
    Macro(String),
    /// `.rept`, `.irp` or `.irpc`.
    Repeat,
    Include,
}
