//! Blocks of fields, one on each line.

use wavesmith_text::{Cursor, Fault, Span};

use crate::assembler::Assembler;
use crate::lex;

/// Calls `line` on each statement up to `end`, and reports its faults. Says whether all went well.
pub fn each_line(
    asm: &mut Assembler,
    opening: Span,
    end: &str,
    cursor: &mut Cursor,
    mut line: impl FnMut(&mut Assembler, &mut Cursor) -> Result<(), Fault>,
) -> Result<bool, Fault> {
    let mut sound = true;
    while lex::seek_statement(cursor) && !asm.input.reports.abandoned {
        if cursor.eat_name(end) {
            return Ok(sound);
        }
        let start = cursor.pos;
        let Err(fault) = line(asm, cursor) else {
            continue;
        };
        cursor.pos = start;
        if sound && !is_closed(cursor.rest(), opening.of(cursor.text), end) {
            // This line is not the block's, so it is read again as a statement.
            cursor.pos = memchr::memrchr2(b'\n', b'\r', &cursor.text[..start]).unwrap_or(start);
            break;
        }
        sound = false;
        asm.report_fault(lex::look_alike(cursor.text, start).unwrap_or(fault));
        lex::skip_to_statement_end(cursor);
    }
    cursor.pos = cursor.pos.min(cursor.text.len());
    Err(lex::unclosed(cursor.text, opening, end))
}

/// Whether `end` comes before another block opens.
fn is_closed(rest: &[u8], opening: &[u8], end: &str) -> bool {
    let mut lines = rest
        .split(|&byte| matches!(byte, b'\n' | b'\r'))
        .map(<[u8]>::trim_ascii_start);
    let next = lines.find(|line| line.starts_with(opening) || line.starts_with(end.as_bytes()));
    next.is_some_and(|line| !line.starts_with(opening))
}
