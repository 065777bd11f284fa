//! The high bits of VGPR numbers, by which gfx1250 reaches more than 256.

use super::{Instruction, Operand, RegisterFile, Value};
use crate::{Role, Tags, Traits};

/// MODE has the operand of `s_set_vgpr_msb` from this bit on, with the result's two bits first.
const IN_MODE: u32 = 12;

/// The operand of `s_set_vgpr_msb` that a value of MODE stands for.
pub fn msb_of_mode(mode: u32) -> u8 {
    ((mode >> IN_MODE) as u8).rotate_right(2)
}

/// MODE after `s_set_vgpr_msb` with this operand.
pub fn mode_with_msb(mode: u32, msb: u8) -> u32 {
    mode & !(0xff << IN_MODE) | u32::from(msb.rotate_left(2)) << IN_MODE
}

impl Instruction {
    /// The instruction as it runs after `s_set_vgpr_msb` with this operand, which has the two high
    /// bits of the register's number for each of three sources and for the result. The scales of a
    /// matrix product take none.
    pub fn with_vgpr_msb(mut self, msb: u8) -> Instruction {
        let (mut data_operands, named) = (0, self.operands.clone());
        for used in self
            .uses
            .iter_mut()
            .filter(|it| it.registers.file() == RegisterFile::Vector)
        {
            let Some(index) = used.operand.map(usize::from) else {
                continue;
            };
            let Operand {
                role,
                is_in_second_half,
                ..
            } = named[index];
            let follows_constant = || {
                let mut half = named
                    .iter()
                    .filter(|it| it.is_in_second_half == is_in_second_half);
                half.any(|it| it.role == Role::KMiddle)
            };
            data_operands += u8::from(used.has(Tags::DATA));
            let field = match role {
                _ if used.has(Tags::RESULT) => 3,
                _ if used.has(Tags::DATA) && self.traits.has(Traits::BUFFER) => 3,
                _ if used.has(Tags::DATA) => data_operands,
                Role::Scale0 | Role::Scale1 => continue,
                Role::Src1 if follows_constant() => 2,
                Role::Src1 => 1,
                Role::Src2 => 2,
                _ => 0,
            };
            used.registers.first += u16::from(msb >> (2 * field) & 3) << 8;
            if let Value::Registers(registers, _) = &mut self.operands[index].value {
                registers.first = used.registers.first;
            }
        }
        self.refresh_filter();
        self
    }
}
