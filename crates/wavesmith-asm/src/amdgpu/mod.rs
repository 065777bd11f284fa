//! The directives, symbols and functions that belong to AMD GPUs.

use wavesmith_isa::Inst;
use wavesmith_text::{Cursor, Fault, Span};

use crate::Assembler;
use crate::expr::Function;

#[derive(Default)]
pub struct State {}

/// For suggesting a spelling.
pub const DIRECTIVES: &[&str] = &[];

pub const FUNCTIONS: &[Function] = &[];

/// Runs before the first line, after any target in the options is set.
pub fn start(_asm: &mut Assembler) {}

/// Runs the directive at `name`, if it is one of ours.
pub fn directive(
    _asm: &mut Assembler,
    _name: Span,
    _cursor: &mut Cursor,
) -> Option<Result<(), Fault>> {
    None
}

/// Runs for every instruction, before its bytes are appended.
#[inline]
pub fn instruction(_asm: &mut Assembler, _inst: &Inst, _mnemonic: Span) {}

/// Runs after the last line, and may still emit.
pub fn finish(_asm: &mut Assembler) {}

/// Runs once every label has its offset.
pub fn after_layout(_asm: &mut Assembler) {}
