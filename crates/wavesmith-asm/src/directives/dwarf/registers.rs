//! DWARF's numbers for registers.

use wavesmith_text::{Cursor, Fault};

use super::lines::narrow;
use crate::assembler::Assembler;
use crate::output::dwarf::tables::PROGRAM_COUNTER;

const NAMED: [(&str, u32); 3] = [("exec_lo", 1), ("pc", PROGRAM_COUNTER), ("exec", 17)];
/// A prefix, a run of indices, and the number of the first. Vector registers have their wave64
/// numbers at either wave size, as in LLVM.
const RUNS: [(&str, std::ops::Range<i64>, u32); 5] = [
    ("s", 0..64, 32),
    ("s", 64..106, 1088),
    ("v", 0..256, 2560),
    ("a", 0..256, 3072),
    ("acc", 0..256, 3072),
];
/// The starts of the names of registers that have no number.
const UNNUMBERED: [&str; 12] = [
    "vcc",
    "exec",
    "m0",
    "scc",
    "ttmp",
    "flat_scratch",
    "xnack_mask",
    "tba",
    "tma",
    "src_",
    "null",
    "lds_direct",
];

/// Reads a register, by its name or its DWARF number.
pub fn register(asm: &mut Assembler, cursor: &mut Cursor) -> Result<u32, Fault> {
    let before = *cursor;
    if cursor.peek().is_ascii_digit() {
        let (number, span) = asm.absolute_at(cursor)?;
        return Ok(narrow(asm, number.into(), span, "register number", 32));
    }
    let unknown = || before.expected("a register or its DWARF number");
    let name = String::from_utf8_lossy(cursor.name().ok_or_else(unknown)?);
    if let Some(&(_, number)) = NAMED.iter().find(|(known, _)| *known == name) {
        return Ok(number);
    }
    let prefix = name.trim_end_matches(|it: char| it.is_ascii_digit());
    let (mut first, mut single) = (name[prefix.len()..].parse().unwrap_or(-1), true);
    if prefix == name && cursor.eat(b'[') {
        first = asm.absolute(cursor)?;
        single = !cursor.eat(b':') || asm.absolute(cursor)? == first;
        cursor.expect(b']')?;
    }
    let run = RUNS
        .iter()
        .find(|(known, run, _)| *known == prefix && run.contains(&first));
    match run {
        Some((_, run, base)) if single => return Ok(base + (first - run.start) as u32),
        None if !UNNUMBERED.iter().any(|start| name.starts_with(start)) => return Err(unknown()),
        _ => {}
    }
    let message = "this has no DWARF register number";
    let trap = Fault::trap("cfi-register", cursor.span_from(before.pos), message);
    asm.report_fault(trap.with_help("name `pc`, `exec`, or one SGPR, VGPR or AGPR"));
    Ok(u32::MAX)
}
