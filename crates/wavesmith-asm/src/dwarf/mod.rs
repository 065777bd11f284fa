//! Debug information: `.file`, `.loc`, `.cfi_*` and `-g`.
//!
//! Directives only take notes. The sections are written once layout has given every place its
//! offset, so no size in them has to settle.

mod cfi;
mod expression;
mod file_table;
mod files;
mod frames;
mod line_program;
mod lines;
mod registers;
mod source_lines;
mod unit;
mod writer;

use wavesmith_text::{Cursor, Fault, Span};

use crate::symbols::SymbolId;
use crate::{Assembler, lex};

const DEFAULT_VERSION: u8 = 4;
const ADDRESS_SIZE: u8 = 8;
/// Addresses advance in units of the shortest instruction.
const WORD: u64 = 4;
/// What a note costs against the expansion limit, which so bounds their memory.
const NOTE_COST: u64 = 128;

#[derive(Default)]
pub struct State {
    /// Whether [`before_bytes`] and [`label`] have anything to do.
    pub watching: bool,
    version: u8,
    /// Present once there is to be a line table.
    files: Option<file_table::FileTable>,
    lines: lines::Lines,
    frames: cfi::Frames,
    /// Present under `-g`, until the source turns out to bring its own line information.
    source: Option<source_lines::SourceLines>,
}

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

/// Runs before the first line.
pub fn start(asm: &mut Assembler) {
    asm.dwarf.version = asm.options.dwarf_version.unwrap_or(DEFAULT_VERSION);
    if asm.options.debug_info {
        source_lines::start(asm);
    }
}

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
    Some(result.and_then(|()| asm.spend(NOTE_COST, name)))
}

/// Runs before an instruction (with its mnemonic) or the data of a directive is appended.
pub fn before_bytes(asm: &mut Assembler, mnemonic: Option<Span>) {
    if let Some(mnemonic) = mnemonic {
        source_lines::instruction(asm, mnemonic);
    }
    lines::place_pending(asm);
}

/// Runs when the source defines a label.
pub fn label(asm: &mut Assembler, symbol: SymbolId, name: Span) {
    source_lines::label(asm, symbol, name);
}

/// Runs after the last line, once every label has its offset, and may still emit.
pub fn finish(asm: &mut Assembler) {
    frames::write(asm);
    let Some(mut files) = asm.dwarf.files.take() else {
        return;
    };
    if !files::check_numbering(asm, &files) {
        return;
    }
    files.remap(asm.options);
    let unit = (asm.dwarf.source.take()).and_then(|source| unit::write(asm, &source, &files));
    let start = line_program::write(asm, &files);
    if let Some(line_table) = unit {
        writer::define(asm, line_table, start);
    }
}
