//! The directives for debug information, `.file`, `.loc` and `.cfi_*`, and what `-g` notes.

mod cfi;
mod expression;
mod files;
mod lines;
mod operands;
mod registers;
pub mod source_lines;

use wavesmith_text::{Cursor, Fault, Span};

use crate::assembler::Assembler;
use crate::lex;
use crate::output::dwarf::tables::ROW_COST;

/// For suggesting a spelling.
pub const DIRECTIVES: &[&str] = &[
    ".file",
    ".loc",
    ".loc_label",
    ".cfi_adjust_cfa_offset",
    ".cfi_def_cfa",
    ".cfi_def_cfa_offset",
    ".cfi_def_cfa_register",
    ".cfi_endproc",
    ".cfi_escape",
    ".cfi_label",
    ".cfi_llvm_def_aspace_cfa",
    ".cfi_llvm_register_pair",
    ".cfi_llvm_vector_offset",
    ".cfi_llvm_vector_register_mask",
    ".cfi_llvm_vector_registers",
    ".cfi_lsda",
    ".cfi_offset",
    ".cfi_personality",
    ".cfi_register",
    ".cfi_rel_offset",
    ".cfi_remember_state",
    ".cfi_restore",
    ".cfi_restore_state",
    ".cfi_return_column",
    ".cfi_same_value",
    ".cfi_sections",
    ".cfi_signal_frame",
    ".cfi_startproc",
    ".cfi_undefined",
    ".cfi_val_offset",
    ".cfi_window_save",
];

/// Runs the directive at `name`, if it is one of ours.
pub fn directive(
    asm: &mut Assembler,
    name: Span,
    cursor: &mut Cursor,
) -> Option<Result<(), Fault>> {
    let written = name.of(cursor.text);
    let mut known = DIRECTIVES.iter();
    let result = match *known.find(|known| written.eq_ignore_ascii_case(known.as_bytes()))? {
        ".file" => files::directive(asm, name, cursor),
        ".loc" => lines::loc(asm, cursor),
        ".loc_label" => lines::loc_label(asm, cursor),
        other => cfi::directive(asm, &other[".cfi_".len()..], name, cursor),
    };
    let result = result.and_then(|()| lex::end_of_statement(cursor));
    Some(result.and_then(|()| asm.input.reports.spend(ROW_COST, name)))
}
