//! Debug information. Directives only fill in tables. The sections are written once layout has
//! given every place its offset, so no size in them has to settle.

pub mod file_table;
mod frames;
mod line_program;
pub mod tables;
mod unit;
pub mod writer;

use super::backend::Backend;
use file_table::FileTable;

/// Runs once every label has its offset, and adds sections.
pub fn write(backend: &mut Backend) {
    frames::write(backend);
    let Some(mut files) = backend.output.dwarf.files.take() else {
        return;
    };
    if !check_numbering(backend, &files) {
        return;
    }
    files.remap(backend.reports.options);
    let unit = (backend.output.dwarf.source.take())
        .and_then(|source| unit::write(backend, &source, &files));
    let start = line_program::write(backend, &files);
    if let Some(line_table) = unit {
        writer::define(backend, line_table, start);
    }
}

/// A table has no way to skip a number.
fn check_numbering(backend: &mut Backend, table: &FileTable) -> bool {
    let mut numbered = (1..).zip(&table.files);
    let Some((missing, (_, next))) = numbered.find(|(expected, (number, _))| expected != *number)
    else {
        return true;
    };
    let message = format!("files are numbered from 1 without gaps, but there is no file {missing}");
    backend
        .reports
        .error_at(next.location, "debug-file-number", message);
    false
}
