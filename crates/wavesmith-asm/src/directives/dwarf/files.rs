//! The `.file` directive.

use wavesmith_text::{Cursor, Fault, Span};

use crate::assembler::Assembler;
use crate::output::dwarf::file_table::File;
use crate::{lex, number};

pub fn directive(asm: &mut Assembler, name: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    if !cursor.peek().is_ascii_digit() {
        let name = lex::string(cursor)?;
        asm.output.file_symbols.push(name);
        return Ok(());
    }
    let (number, number_span) = file_number(cursor)?;
    let (mut directory, mut file) = (Vec::new(), File::default());
    file.name = lex::string(cursor)?;
    if cursor.peek() == b'"' {
        directory = std::mem::replace(&mut file.name, lex::string(cursor)?);
    }
    while !cursor.at_statement_end() {
        if cursor.eat_name("md5") {
            file.checksum = Some(integer(cursor, "a checksum")?);
        } else if cursor.eat_name("source") {
            file.source = Some(lex::string(cursor)?);
        } else {
            return Err(cursor.expected("`md5`, `source` or the end of the line"));
        }
    }
    file.location = asm.locate(number_span);

    let state = &mut asm.output.dwarf;
    // The source's own line information takes the place of `-g`.
    if state.source.take().is_some() {
        state.files = None;
    }
    let table = state.files.get_or_insert_default();
    if number == 0 {
        state.version = 5;
        table.set_root(directory, file);
    } else if table.is_root(&file, state.version) {
        return Ok(());
    } else if let Some(earlier) = table.files.get(&number) {
        let earlier = Some((earlier.location, "first given here"));
        let message = format!("file number {number} is already in use");
        asm.input.report(
            Fault::error("debug-file-number", number_span, message),
            earlier,
        );
        return Ok(());
    } else {
        table.add(number, directory, file);
    }
    let mixed = table.any_with_checksum && table.any_without_checksum && !table.files.is_empty();
    if mixed && !std::mem::replace(&mut table.warned_of_checksums, true) {
        let message = "only some files have an `md5`, so none is recorded";
        asm.warn("debug-checksums", name, message);
    }
    Ok(())
}

/// A plain number: an expression would swallow the one after it.
pub fn integer(cursor: &mut Cursor, what: &str) -> Result<u128, Fault> {
    if !cursor.peek().is_ascii_digit() {
        return Err(cursor.expected(what));
    }
    let number = number::integer(cursor)?;
    cursor.skip_blanks();
    Ok(number)
}

pub fn file_number(cursor: &mut Cursor) -> Result<(u32, Span), Fault> {
    let start = cursor.pos;
    let number = integer(cursor, "a file number")?;
    let span = cursor.span_from(start);
    let too_large = |_| Fault::error("out-of-range", span, "a file number has at most 32 bits");
    Ok((number.try_into().map_err(too_large)?, span))
}
