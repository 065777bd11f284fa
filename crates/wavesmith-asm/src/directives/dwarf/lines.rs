//! The `.loc` directive.

use wavesmith_text::{Cursor, Fault, Span};

use super::files::{file_number, integer};
use crate::assembler::Assembler;
use crate::files::Location;
use crate::lex;
use crate::output::dwarf::tables::{Entry, Row};
use crate::symbols::SymbolId;

pub fn loc(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Fault> {
    let mut row = Row {
        file: known_file(asm, cursor)?,
        is_statement: asm.output.dwarf.lines.latest.is_statement,
        ..Row::default()
    };
    row.line = optional(asm, cursor, "line", 32)?;
    row.column = optional(asm, cursor, "column", 16)? as u16;
    while !cursor.at_statement_end() {
        if cursor.eat_name("basic_block") {
            row.basic_block = true;
        } else if cursor.eat_name("prologue_end") {
            row.prologue_end = true;
        } else if cursor.eat_name("epilogue_begin") {
            row.epilogue_begin = true;
        } else if cursor.eat_name("is_stmt") {
            row.is_statement = match asm.absolute_at(cursor)? {
                (flag @ (0 | 1), _) => flag == 1,
                (other, span) => return Err(Fault::out_of_range(span, "`is_stmt`", other, 0, 1)),
            };
        } else if cursor.eat_name("isa") {
            row.isa = match asm.absolute_at(cursor)? {
                (isa @ ..0, span) => return Err(Fault::out_of_range(span, "`isa`", isa, 0, 255)),
                (isa, span) => narrow(asm, isa.into(), span, "`isa`", 8) as u8,
            };
        } else if cursor.eat_name("discriminator") {
            let (number, span) = asm.absolute_at(cursor)?;
            row.discriminator = narrow(asm, number.into(), span, "discriminator", 32);
        } else {
            return Err(cursor.expected(
                "`basic_block`, `prologue_end`, `epilogue_begin`, `is_stmt`, `isa` or \
                 `discriminator`",
            ));
        }
    }
    asm.output.dwarf.announce(row, &asm.output.sections);
    Ok(())
}

pub fn loc_label(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Fault> {
    let label = label_operand(asm, cursor)?;
    asm.output.dwarf.files.get_or_insert_default();
    asm.output
        .dwarf
        .push(Entry::Break(label), &asm.output.sections);
    Ok(())
}

pub fn label_operand(
    asm: &mut Assembler,
    cursor: &mut Cursor,
) -> Result<(SymbolId, Location), Fault> {
    let start = cursor.pos;
    let symbol = asm.symbols.intern(lex::symbol_name(cursor)?);
    Ok((symbol, asm.locate(cursor.span_from(start))))
}

fn known_file(asm: &mut Assembler, cursor: &mut Cursor) -> Result<u32, Fault> {
    let (number, span) = file_number(cursor)?;
    let dwarf = &asm.output.dwarf;
    let known = dwarf.files.as_ref().is_some_and(|table| match number {
        0 => dwarf.version >= 5 && (table.root.is_some() || !table.files.is_empty()),
        _ => table.files.contains_key(&number),
    });
    if known {
        return Ok(number);
    }
    let fault = Fault::error(
        "debug-file-number",
        span,
        format!("there is no file {number}"),
    );
    Err(fault.with_help(format!("name it first, with `.file {number} \"NAME\"`")))
}

fn optional(asm: &mut Assembler, cursor: &mut Cursor, what: &str, bits: u32) -> Result<u32, Fault> {
    if !cursor.peek().is_ascii_digit() {
        return Ok(0);
    }
    let start = cursor.pos;
    let number = integer(cursor, what)?.try_into().unwrap_or(i128::MAX);
    Ok(narrow(asm, number, cursor.span_from(start), what, bits))
}

/// The low bits, as LLVM keeps them.
pub fn narrow(asm: &mut Assembler, value: i128, span: Span, what: &str, bits: u32) -> u32 {
    let most = (1 << bits) - 1;
    if !(0..=most).contains(&value) {
        let message = format!("the {what} is {value}, but its field holds 0 to {most}");
        asm.truncated(span, message);
    }
    (value & most) as u32
}
