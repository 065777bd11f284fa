//! The directives that add to `.note`.

use wavesmith_object::metadata::{self, Block};
use wavesmith_object::note::{self, Kind, Note};
use wavesmith_object::{OsAbi, elf};
use wavesmith_text::{Cursor, Fault, Severity, Span, is_name_start};

use super::target;
use crate::assembler::Assembler;
use crate::lex;

/// The YAML reader recurses, so the stack sets this bound on the caller's limit.
const MOST_DEPTH: usize = 256;
/// A byte of YAML can take this many times the time and memory of other text.
const YAML_COST: u64 = 32;

pub fn emit(asm: &mut Assembler, kind: Kind, contents: &[u8]) {
    let flags = if asm.output.abi == OsAbi::Hsa {
        elf::SHF_ALLOC
    } else {
        0
    };
    let section = asm.section(b".note", elf::SHT_NOTE, flags);
    asm.output.sections[section].align = asm.output.sections[section].align.max(4);
    asm.output.sections.push();
    asm.output.sections.switch(section, 0);
    Note { kind, contents }.write(asm.output.sections.data());
    asm.output.sections.pop();
}

/// Hands the YAML of the directive's block to `read`, and reports the faults that it finds.
fn yaml(
    asm: &mut Assembler,
    directive: Span,
    cursor: &mut Cursor,
    read: impl FnOnce(&mut Assembler, Block, &mut Vec<Fault>),
) -> Result<(), Fault> {
    let end = format!(".end_{}", lex::lossy(&directive.of(cursor.text)[1..]));
    let body = lex::raw_block(cursor, directive, &end)?;
    if asm.input.expansion_depth() > 0 {
        asm.input
            .reports
            .spend(u64::from(body.end - body.start) * YAML_COST, directive)?;
    }
    let block = Block {
        text: &cursor.text[..body.end as usize],
        start: body.start as usize,
        depth: asm.options.limits.metadata_depth.min(MOST_DEPTH),
    };
    let mut faults = Vec::new();
    read(asm, block, &mut faults);
    faults.extend(pasted_character(block, &faults));
    faults.sort_by_key(|fault| fault.span.start);
    faults.into_iter().for_each(|fault| asm.report_fault(fault));
    asm.reserve((body.end - body.start).into(), directive)
}

/// YAML takes a non-breaking space or a typographic dash for text. That hides the cause of its
/// faults, or silently puts a space in a name.
fn pasted_character(block: Block, faults: &[Fault]) -> Option<Fault> {
    let Block { text, start, .. } = block;
    if text[start..].is_ascii() {
        return None;
    }
    let has_errors = faults.iter().any(|it| it.severity == Severity::Error);
    let (mut end, mut lines) = (start, text[start..].split_inclusive(|&it| it == b'\n'));
    let at = lines.find_map(|line| {
        end += line.len();
        let mut bare = (0..line.len()).take_while(|&at| !b"#;/'\"".contains(&line[at]));
        let found = bare.find(|&at| match line[at..] {
            [0xc2, 0xa0, ..] => true,
            [0xe2, 0x80, 0x90..=0x95, ..] | [0xe2, 0x88, 0x92, ..] => has_errors,
            _ => false,
        });
        Some(end - line.len() + found?)
    })?;
    let is_told = |it: &Fault| it.severity == Severity::Trap && it.span.start as usize == at;
    let mut fault = lex::look_alike(text, at).filter(|_| !faults.iter().any(is_told))?;
    if !has_errors {
        fault.0.severity = Severity::Warning;
    }
    Some(fault)
}

pub fn metadata(asm: &mut Assembler, at: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    yaml(asm, at, cursor, |asm, block, faults| {
        if let Some(contents) = metadata::assemble(block, faults) {
            emit(asm, note::METADATA, &contents);
        }
    })
}

pub fn v2_metadata(asm: &mut Assembler, at: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    yaml(asm, at, cursor, |asm, block, faults| {
        if let Some(contents) = metadata::v2::assemble(block, faults) {
            emit(asm, note::V2_METADATA, &contents);
        }
    })
}

pub fn pal_tree(asm: &mut Assembler, at: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    yaml(asm, at, cursor, |asm, block, faults| {
        asm.output.pal.set_tree(block, faults);
    })
}

/// `.amd_amdgpu_pal_metadata REGISTER, VALUE[, REGISTER, VALUE]...`
pub fn pal_registers(
    asm: &mut Assembler,
    directive: Span,
    cursor: &mut Cursor,
) -> Result<(), Fault> {
    loop {
        let [register, bits] = words(asm, cursor)?;
        asm.output.pal.set_register(register, bits);
        asm.reserve(64, directive)?;
        if !cursor.eat(b',') {
            return Ok(());
        }
    }
}

/// 32-bit values with commas between them.
fn words<const COUNT: usize>(
    asm: &mut Assembler,
    cursor: &mut Cursor,
) -> Result<[u32; COUNT], Fault> {
    let mut words = [0; COUNT];
    for (index, word) in words.iter_mut().enumerate() {
        if index != 0 {
            cursor.expect(b',')?;
        }
        if !cursor.peek().is_ascii_digit() && !is_name_start(cursor.peek()) {
            return Err(cursor.expected("a value that starts with a number or a symbol"));
        }
        *word = asm.low_bytes(cursor, 4)? as u32;
    }
    Ok(words)
}

/// `.amd_amdgpu_isa "TARGET"`
pub fn isa_name(asm: &mut Assembler, directive: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    let name = lex::raw_string(&mut cursor.clone())?;
    target::declare(asm, directive, cursor)?;
    emit(asm, note::ISA_NAME, name);
    Ok(())
}

/// `.hsa_code_object_version MAJOR, MINOR`
pub fn v2_version(asm: &mut Assembler, _: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    let version: [u32; 2] = words(asm, cursor)?;
    emit(
        asm,
        note::V2_VERSION,
        version.map(u32::to_le_bytes).as_flattened(),
    );
    Ok(())
}

/// `.hsa_code_object_isa [MAJOR, MINOR, STEPPING, "VENDOR", "ARCHITECTURE"]`
pub fn v2_isa(asm: &mut Assembler, directive: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    let mut names: [&[u8]; 2] = [b"AMD", b"AMDGPU"];
    let version = if cursor.at_statement_end() {
        asm.need_target(directive)?
            .processor()
            .version
            .map(u32::from)
    } else {
        let start = cursor.pos;
        let version = words(asm, cursor)?;
        target::adopt_version(asm, version, cursor.span_from(start))?;
        for name in &mut names {
            cursor.expect(b',')?;
            let start = cursor.pos;
            *name = lex::raw_string(cursor)?;
            if name.len() >= usize::from(u16::MAX) {
                let span = cursor.span_from(start);
                let (what, length) = ("the name's length", name.len() as i64);
                return Err(Fault::out_of_range(span, what, length, 0, 0xfffe));
            }
        }
        version
    };
    let version = target::v2_version(version, &asm.need_target(directive)?);
    let sizes = names.map(|name| (name.len() as u16 + 1).to_le_bytes());
    let numbers = version.map(u32::to_le_bytes);
    let parts = [
        sizes.as_flattened(),
        numbers.as_flattened(),
        names[0],
        &[0],
        names[1],
        &[0],
    ];
    emit(asm, note::V2_ISA_VERSION, &parts.concat());
    Ok(())
}
