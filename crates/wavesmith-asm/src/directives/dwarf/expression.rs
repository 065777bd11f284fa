//! The `.cfi_llvm_*` rules of LLVM after 22 that say where a register is saved with a DWARF
//! expression.

use gimli::constants::*;
use wavesmith_text::{Cursor, Fault};

use super::operands::Operands;
use crate::output::dwarf::writer::Encode;

/// `DW_OP_LLVM_user`, and the operations behind it.
const USER: u8 = 0xe9;
const OFFSET_UCONST: u8 = 0x05;
const CALL_FRAME_ENTRY_REGISTER: u8 = 0x07;
const SELECT_BIT_PIECE: u8 = 0x0c;

/// Reads the operands of the rule `name`, and appends its instruction.
pub fn rule(name: &str, operands: &mut Operands, out: &mut Vec<u8>) -> Result<(), Fault> {
    let register = operands.register()?;
    let mut expression = Vec::new();
    let more = |cursor: &Cursor| cursor.peek() == b',';
    match name {
        "llvm_register_pair" => {
            for _ in 0..2 {
                in_register(&mut expression, operands.register()?);
                match operands.size()? {
                    bits if bits % 8 == 0 => {
                        expression.push(DW_OP_piece.0);
                        expression.uleb(bits / 8);
                    }
                    bits => bit_piece(&mut expression, bits, 0),
                }
            }
        }
        "llvm_vector_registers" => loop {
            let first = expression.is_empty();
            in_register(&mut expression, operands.register()?);
            let (lane, bits) = (operands.size()?, operands.size()?);
            if first && !more(operands.cursor) && bits % 8 == 0 {
                expression.extend([USER, OFFSET_UCONST]);
                expression.uleb(lane * (bits / 8));
            } else {
                bit_piece(&mut expression, bits, lane * bits);
            }
            if !more(operands.cursor) {
                break;
            }
        },
        "llvm_vector_offset" => {
            let (bits, mask, lanes) = (operands.size()?, operands.register()?, operands.size()?);
            in_register(&mut expression, register);
            expression.extend([DW_OP_swap.0, USER, OFFSET_UCONST]);
            expression.uleb(operands.number()? as u64);
            select_lanes(&mut expression, mask, lanes, bits);
        }
        _ => {
            in_register(&mut expression, register);
            in_register(&mut expression, operands.register()?);
            let (bits, mask, lanes) = (operands.size()?, operands.register()?, operands.size()?);
            select_lanes(&mut expression, mask, lanes, bits);
        }
    }
    out.push(DW_CFA_expression.0);
    out.uleb(register);
    out.uleb(expression.len() as u64);
    out.extend(expression);
    Ok(())
}

fn in_register(out: &mut Vec<u8>, register: u32) {
    if register < 32 {
        return out.push(DW_OP_reg0.0 + register as u8);
    }
    out.push(DW_OP_regx.0);
    out.uleb(register);
}

fn bit_piece(out: &mut Vec<u8>, bits: u64, offset: u64) {
    out.push(DW_OP_bit_piece.0);
    out.uleb(bits);
    out.uleb(offset);
}

/// Takes each lane from one of the two locations before, by what `mask` held on entry.
fn select_lanes(out: &mut Vec<u8>, mask: u32, lanes: u64, bits: u64) {
    out.extend([USER, CALL_FRAME_ENTRY_REGISTER]);
    out.uleb(mask);
    out.push(DW_OP_deref_size.0);
    out.uleb(lanes / 8);
    out.extend([USER, SELECT_BIT_PIECE]);
    out.uleb(bits);
    out.uleb(lanes);
}
