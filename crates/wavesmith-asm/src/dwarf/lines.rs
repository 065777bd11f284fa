//! The `.loc` directive, and the rows of the line table.

use foldhash::HashMap;
use wavesmith_text::{Cursor, Fault, Span};

use super::files::{file_number, integer};
use crate::sections::{Place, SectionId};
use crate::source::Location;
use crate::symbols::SymbolId;
use crate::{Assembler, lex};

/// The registers of DWARF's line machine, apart from the address.
#[derive(Clone, Copy)]
pub struct Row {
    pub file: u32,
    pub line: u32,
    pub discriminator: u32,
    pub column: u16,
    pub isa: u8,
    pub is_statement: bool,
    pub basic_block: bool,
    pub prologue_end: bool,
    pub epilogue_begin: bool,
}

impl Default for Row {
    fn default() -> Row {
        Row {
            file: 1,
            line: 1,
            discriminator: 0,
            column: 0,
            isa: 0,
            is_statement: true,
            basic_block: false,
            prologue_end: false,
            epilogue_begin: false,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Entry {
    Row(Row),
    /// From `.loc_label`: ends the sequence, and names the start of the next.
    Break((SymbolId, Location)),
}

#[derive(Default)]
pub struct Lines {
    /// In the order of their first entries.
    pub sections: Vec<Vec<(Place, Entry)>>,
    indices: HashMap<SectionId, usize>,
    latest: Row,
    /// While `latest` waits for the bytes that it describes, the number of section switches so
    /// far: one more, and it is dropped.
    pending: Option<u64>,
}

fn push(asm: &mut Assembler, entry: Entry) {
    let Lines {
        sections, indices, ..
    } = &mut asm.dwarf.lines;
    let index = indices.entry(asm.sections.current_id()).or_insert_with(|| {
        sections.push(Vec::new());
        sections.len() - 1
    });
    sections[*index].push((asm.sections.here(), entry));
}

pub fn place_pending(asm: &mut Assembler) {
    if asm.dwarf.lines.pending.take() == Some(asm.sections.switches) {
        push(asm, Entry::Row(asm.dwarf.lines.latest));
    }
    asm.dwarf.watching = asm.dwarf.source.is_some();
}

/// Makes `row` describe the next bytes.
pub fn announce(asm: &mut Assembler, row: Row) {
    place_pending(asm);
    asm.dwarf.lines.latest = row;
    asm.dwarf.lines.pending = Some(asm.sections.switches);
    asm.dwarf.watching = true;
}

pub fn loc(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Fault> {
    let mut row = Row {
        file: known_file(asm, cursor)?,
        is_statement: asm.dwarf.lines.latest.is_statement,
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
            row.is_statement = match value(asm, cursor)? {
                (flag @ (0 | 1), _) => flag == 1,
                (other, span) => return Err(Fault::out_of_range(span, "`is_stmt`", other, 0, 1)),
            };
        } else if cursor.eat_name("isa") {
            row.isa = match value(asm, cursor)? {
                (isa @ ..0, span) => return Err(Fault::out_of_range(span, "`isa`", isa, 0, 255)),
                (isa, span) => narrow(asm, isa.into(), span, "`isa`", 8) as u8,
            };
        } else if cursor.eat_name("discriminator") {
            let (number, span) = value(asm, cursor)?;
            row.discriminator = narrow(asm, number.into(), span, "discriminator", 32);
        } else {
            return Err(cursor.expected(
                "`basic_block`, `prologue_end`, `epilogue_begin`, `is_stmt`, `isa` or \
                 `discriminator`",
            ));
        }
    }
    announce(asm, row);
    Ok(())
}

pub fn loc_label(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Fault> {
    let label = label_operand(asm, cursor)?;
    asm.dwarf.files.get_or_insert_default();
    push(asm, Entry::Break(label));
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
    let known = asm.dwarf.files.as_ref().is_some_and(|table| match number {
        0 => asm.dwarf.version >= 5 && (table.root.is_some() || !table.files.is_empty()),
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

pub fn value(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(i64, Span), Fault> {
    let start = cursor.pos;
    Ok((asm.absolute(cursor)?, cursor.span_from(start)))
}

/// The low bits, as LLVM keeps them.
pub fn narrow(asm: &mut Assembler, value: i128, span: Span, what: &str, bits: u32) -> u32 {
    let most = (1 << bits) - 1;
    if !(0..=most).contains(&value) {
        let message = format!("the {what} is {value}, but its field holds 0 to {most}");
        asm.report_fault(Fault::trap("truncated-value", span, message));
    }
    (value & most) as u32
}
