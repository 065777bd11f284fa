//! The `.cfi_*` directives.

use gimli::constants::*;
use wavesmith_text::{Cursor, Fault, Span};

use super::lines::label_operand;
use super::operands::Operands;
use super::{expression, registers};
use crate::assembler::Assembler;
use crate::output::dwarf::tables::{Frame, Pointer, Step};
use crate::output::dwarf::writer::Encode;

const DEF_ADDRESS_SPACE_CFA: u8 = 0x30;
/// Registers below this fit in the opcode.
const SHORT_REGISTERS: u32 = 64;

/// Runs `.cfi_` followed by `name`.
pub fn directive(
    asm: &mut Assembler,
    name: &str,
    span: Span,
    cursor: &mut Cursor,
) -> Result<(), Fault> {
    match name {
        "sections" => return sections(asm, cursor),
        "startproc" => return start_frame(asm, span, cursor),
        _ => {}
    }
    let Some(&index) = asm.output.dwarf.frames.open.last() else {
        let fault = Fault::error("cfi-frame", span, "no frame is open");
        return Err(fault.with_help("this belongs between `.cfi_startproc` and `.cfi_endproc`"));
    };
    let here = asm.output.sections.here();
    let start = frame(asm, index).start;
    let elsewhere = asm.output.sections.section_of(start) != asm.output.sections.current_id();
    if name == "endproc" {
        asm.output.dwarf.frames.open.pop();
    }
    match name {
        "personality" => frame(asm, index).personality = pointer(asm, cursor)?,
        "lsda" => frame(asm, index).language_data = pointer(asm, cursor)?,
        "signal_frame" => frame(asm, index).signal = true,
        "return_column" => {
            let column = (registers::register(asm, cursor)?, asm.locate(span));
            frame(asm, index).return_column = Some(column);
        }
        _ if elsewhere => {
            let fault = Fault::error("cfi-frame", span, "this is not in the section of its frame");
            let start = (frame(asm, index).location, "the frame starts here");
            asm.input.report(fault, Some(start));
            crate::lex::skip_to_statement_end(cursor);
        }
        "endproc" => frame(asm, index).end = here,
        "label" => {
            let step = Step::Label(label_operand(asm, cursor)?);
            frame(asm, index).steps.push((here, step));
        }
        _ => {
            let mut cfa_offset = frame(asm, index).cfa_offset;
            let mut operands = Operands {
                asm,
                cursor,
                started: false,
            };
            let step = Step::Instruction(instruction(name, &mut operands, &mut cfa_offset)?);
            frame(asm, index).cfa_offset = cfa_offset;
            frame(asm, index).steps.push((here, step));
        }
    }
    Ok(())
}

fn frame<'f>(asm: &'f mut Assembler, index: usize) -> &'f mut Frame {
    &mut asm.output.dwarf.frames.all[index]
}

fn sections(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Fault> {
    let (mut exceptions, mut debug, mut more) = (false, false, !cursor.at_statement_end());
    while more {
        let name = crate::lex::symbol_name(cursor)?;
        exceptions |= name == b".eh_frame";
        debug |= name == b".debug_frame";
        more = cursor.eat(b',');
    }
    asm.output.dwarf.frames.sections = Some((exceptions, debug));
    Ok(())
}

fn start_frame(asm: &mut Assembler, span: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    let simple = cursor.eat_name("simple");
    let (here, location) = (asm.output.sections.here(), asm.locate(span));
    let frames = &mut asm.output.dwarf.frames;
    if let Some(open) = frames.open.last().map(|&index| &frames.all[index])
        && asm.output.sections.section_of(open.start) == asm.output.sections.current_id()
    {
        let earlier = Some((open.location, "it starts here"));
        let fault = Fault::error("cfi-frame", span, "the frame before this one has not ended");
        asm.input
            .report(fault.with_help("end it with `.cfi_endproc`"), earlier);
        return Ok(());
    }
    frames.open.push(frames.all.len());
    frames.all.push(Frame {
        start: here,
        end: here,
        location,
        simple,
        signal: false,
        return_column: None,
        personality: None,
        language_data: None,
        steps: Vec::new(),
        cfa_offset: 0,
    });
    Ok(())
}

fn pointer(asm: &mut Assembler, cursor: &mut Cursor) -> Result<Option<Pointer>, Fault> {
    let (number, span) = asm.absolute_at(cursor)?;
    let encoding = DwEhPe(number as u8);
    let placed = [DW_EH_PE_absptr, DW_EH_PE_pcrel].contains(&encoding.application());
    // The low three bits give the size, and the fourth the sign.
    let width = match u8::try_from(number).map(|number| number & 7) {
        Ok(_) if encoding == DW_EH_PE_omit => return Ok(None),
        Ok(0 | 4) if placed => 8,
        Ok(2) if placed => 2,
        Ok(3) if placed => 4,
        _ => {
            let message =
                format!("{number:#x} is not an absolute or PC-relative encoding of fixed size");
            return Err(Fault::error("out-of-range", span, message));
        }
    };
    cursor.expect(b',')?;
    let (symbol, _) = label_operand(asm, cursor)?;
    Ok(Some(Pointer {
        encoding,
        width,
        symbol,
    }))
}

fn instruction(
    name: &str,
    operands: &mut Operands,
    cfa_offset: &mut i64,
) -> Result<Vec<u8>, Fault> {
    let mut out = Vec::new();
    let mut emit = |opcode: u8, operands: &[u64]| {
        out.push(opcode);
        operands.iter().for_each(|&operand| out.uleb(operand));
    };
    match name {
        "remember_state" => emit(DW_CFA_remember_state.0, &[]),
        "restore_state" => emit(DW_CFA_restore_state.0, &[]),
        "window_save" => emit(DW_CFA_GNU_window_save.0, &[]),
        "undefined" => emit(DW_CFA_undefined.0, &[operands.register()?.into()]),
        "same_value" => emit(DW_CFA_same_value.0, &[operands.register()?.into()]),
        "def_cfa_register" => emit(DW_CFA_def_cfa_register.0, &[operands.register()?.into()]),
        "register" => {
            let pair = [operands.register()?, operands.register()?];
            emit(DW_CFA_register.0, &pair.map(u64::from));
        }
        "restore" => match operands.register()? {
            short @ ..SHORT_REGISTERS => emit(DW_CFA_restore.0 | short as u8, &[]),
            register => emit(DW_CFA_restore_extended.0, &[register.into()]),
        },
        "def_cfa_offset" | "adjust_cfa_offset" => {
            let base = if name == "def_cfa_offset" {
                0
            } else {
                *cfa_offset
            };
            *cfa_offset = base.wrapping_add(operands.number()?);
            emit(DW_CFA_def_cfa_offset.0, &[*cfa_offset as u64]);
        }
        "def_cfa" | "llvm_def_aspace_cfa" => {
            let register = operands.register()?.into();
            *cfa_offset = operands.number()?;
            match name {
                "def_cfa" => emit(DW_CFA_def_cfa.0, &[register, *cfa_offset as u64]),
                _ => emit(
                    DEF_ADDRESS_SPACE_CFA,
                    &[register, *cfa_offset as u64, operands.size()?],
                ),
            }
        }
        "offset" | "rel_offset" | "val_offset" => {
            let register = operands.register()?;
            let words = operands.words(if name == "rel_offset" { *cfa_offset } else { 0 })?;
            let (unsigned, signed) = match name {
                "val_offset" => (DW_CFA_val_offset, DW_CFA_val_offset_sf),
                _ => (DW_CFA_offset_extended, DW_CFA_offset_extended_sf),
            };
            if words < 0 {
                emit(signed.0, &[register.into()]);
                out.sleb(words);
            } else if register < SHORT_REGISTERS && name != "val_offset" {
                emit(DW_CFA_offset.0 | register as u8, &[words as u64]);
            } else {
                emit(unsigned.0, &[register.into(), words as u64]);
            }
        }
        "escape" => {
            while out.is_empty() || operands.cursor.peek() == b',' {
                out.push(operands.byte()?);
            }
        }
        _ => expression::rule(name, operands, &mut out)?,
    }
    Ok(out)
}
