//! Debug information: `.file`, `.loc`, `.cfi_*` and `-g`.

use wavesmith_text::{Cursor, Fault, Span};

use crate::Assembler;
use crate::symbols::SymbolId;

#[derive(Default)]
pub struct State {
    /// Whether [`before_bytes`] and [`label`] have anything to do.
    pub watching: bool,
}

/// For suggesting a spelling.
pub const DIRECTIVES: &[&str] = &[];

/// Runs before the first line.
pub fn start(_asm: &mut Assembler) {}

/// Runs the directive at `name`, if it is one of ours.
pub fn directive(
    _asm: &mut Assembler,
    _name: Span,
    _cursor: &mut Cursor,
) -> Option<Result<(), Fault>> {
    None
}

/// Runs before an instruction (with its mnemonic) or the data of a directive is appended.
pub fn before_bytes(_asm: &mut Assembler, _mnemonic: Option<Span>) {}

/// Runs when the source defines a label.
pub fn label(_asm: &mut Assembler, _symbol: SymbolId, _name: Span) {}

/// Runs after the last line, once every label has its offset, and may still emit.
pub fn finish(_asm: &mut Assembler) {}
