//! `.amdgpu_info FUNCTION`: what a function uses, as records of a kind, a size and a value.

use wavesmith_object::elf::{SHF_EXCLUDE, SHT_PROGBITS, SHT_STRTAB};
use wavesmith_text::{Cursor, Fault, Span, Value};

use super::block;
use crate::assembler::Assembler;
use crate::lex;

/// The kinds of record from 2 on, in the order in which they are written: numbers, symbols, strings.
const FIELDS: &str =
    "flags num_sgpr num_vgpr num_agpr private_segment_size use call indirect_call typeid";

pub fn block(asm: &mut Assembler, directive: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    let (mut records, mut numbers) = (vec![(1, asm.expression(cursor)?)], None);
    block::each_line(asm, directive, ".end_amdgpu_info", cursor, |asm, cursor| {
        let field = |it: &(u8, &str)| cursor.eat_name(&format!(".amdgpu_{}", it.1));
        match (2..).zip(FIELDS.split(' ')).find(field).map(|it| it.0) {
            Some(kind @ ..7) => {
                let most = if kind == 2 { 7 } else { u32::MAX.into() };
                numbers.get_or_insert([0; 7])[usize::from(kind)] =
                    asm.bounded(cursor, "this field", 0, most)?
            }
            Some(kind @ ..9) => records.push((kind, asm.expression(cursor)?)),
            Some(kind) => records.push((kind, string(asm, &lex::string(cursor)?))),
            None => return Err(cursor.expected("a field of `.amdgpu_info`")),
        }
        lex::end_of_statement(cursor)
    })?;
    // Any number brings them all, but for a count of no AGPRs.
    let numbers = (0..).zip(numbers.into_iter().flatten()).skip(2);
    records.extend(
        numbers
            .filter(|&it| it != (5, 0))
            .map(|it| (it.0, Value::Constant(it.1))),
    );
    records.sort_by_key(|it| it.0);
    if records.len() > 1 {
        let (section, location) = (
            asm.section(b".amdgpu.info", SHT_PROGBITS, SHF_EXCLUDE),
            asm.locate(directive),
        );
        asm.output.sections.push();
        asm.output.sections.switch(section, 0);
        for (kind, value) in records {
            let size = if matches!(kind, 1 | 7 | 8) { 8 } else { 4 };
            asm.output.emit_bytes(&[kind, size]);
            asm.output.emit_value(value, size, location);
        }
        asm.output.sections.pop();
    }
    Ok(())
}

/// Its offset in the section of strings; -1 for an empty one.
fn string(asm: &mut Assembler, text: &[u8]) -> Value {
    if text.is_empty() {
        return Value::Constant(-1);
    }
    let section = asm.section(b".amdgpu.strtab", SHT_STRTAB, SHF_EXCLUDE);
    asm.output.sections.push();
    asm.output.sections.switch(section, 0);
    let (table, entry) = (asm.output.sections.data(), [b"\0", text, b"\0"].concat());
    let at = memchr::memmem::find(table, &entry).unwrap_or_else(|| {
        table.pop();
        table.extend(&entry);
        table.len() - entry.len()
    });
    asm.output.sections.pop();
    Value::Constant(at as i64 + 1)
}
