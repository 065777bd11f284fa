//! Finds an instruction's operands among a wave's registers.

use wavesmith_isa::{
    Features, Half, Instruction, Operand, RegisterFile, Registers, Role, Traits, Value,
};
use wavesmith_text::name;

use crate::finding::{Result, Stop};
use crate::kernel::Kernel;
use crate::meaning::Type;
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::wave::{DISCARD, EXEC, VCC, Wave};

/// Where a value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// An index of [`Wave::vgprs`].
    Vector(u16),
    Scalar(u8),
    Constant(u64),
    /// 1 if this mask is 0.
    IsZero(u8),
}

impl Place {
    /// The value, and in its high half that of the next register if `is_pair`.
    #[inline(always)]
    pub fn read(self, wave: &Wave, lane: usize, is_pair: bool) -> u64 {
        match self {
            Place::Vector(index) => {
                let word = |at: u16| u64::from(wave.vgprs[usize::from(at)][lane]);
                word(index) | if is_pair { word(index + 1) << 32 } else { 0 }
            }
            Place::Scalar(code) if is_pair => wave.pair(code),
            Place::Scalar(code) => wave.scalar(code).into(),
            Place::Constant(value) if is_pair => value,
            Place::Constant(value) => value & 0xffff_ffff,
            Place::IsZero(code) => (wave.mask(code) == 0).into(),
        }
    }

    /// The register `count` places further on.
    #[inline(always)]
    pub fn after(self, count: usize) -> Place {
        match self {
            Place::Vector(index) => Place::Vector(index + count as u16),
            Place::Scalar(code) => Place::Scalar(code.wrapping_add(count as u8)),
            _ => self,
        }
    }

    #[inline(always)]
    pub fn word(self, wave: &Wave, lane: usize) -> u32 {
        self.read(wave, lane, false) as u32
    }
}

/// An instruction whose registers all exist.
pub struct Operands<'a> {
    pub instruction: &'a Instruction,
    pub kernel: &'a Kernel,
}

impl<'a> Operands<'a> {
    pub fn new(instruction: &'a Instruction, kernel: &'a Kernel) -> Result<Operands<'a>> {
        for registers in instruction.operands.iter().filter_map(Operand::registers) {
            if let Some(lack) = kernel.lack_of(registers) {
                let message = format!("this uses {registers}, and {lack}");
                return Err(Stop::new(name::OUT_OF_BOUNDS, message));
            }
        }
        Ok(Operands {
            instruction,
            kernel,
        })
    }

    pub fn has(&self, feature: Features) -> bool {
        self.kernel.target.has(feature)
    }

    pub fn modifier(&self, role: Role) -> u32 {
        self.instruction.modifier(role) as u32
    }

    /// Stops at the instruction, with words that say which use of it has no meaning.
    pub fn refuse(&self, how: &str) -> Box<Stop> {
        Stop::no_meaning(format_args!("`{}` {how}", self.instruction.opcode))
    }

    pub fn place(&self, operand: &Operand) -> Result<Place> {
        let registers = match operand.value {
            Value::Registers(registers, _) => registers,
            Value::Constant(value) => return Ok(Place::Constant(value as u64)),
            _ => return Ok(Place::Constant(0)),
        };
        Ok(match registers.location() {
            (RegisterFile::Vector, first) => Place::Vector(first),
            (RegisterFile::Accumulation, first) => Place::Vector(self.kernel.vgprs + first),
            (_, code @ (..128 | Registers::SCC)) => Place::Scalar(code as u8),
            (_, code) => match code {
                230 => Place::Constant(PRIVATE_APERTURE),
                231 => Place::Constant(PRIVATE_APERTURE >> 32),
                235 => Place::Constant(SHARED_APERTURE),
                236 => Place::Constant(SHARED_APERTURE | 0xffff_ffff),
                237 => Place::Constant(PRIVATE_APERTURE),
                238 => Place::Constant(PRIVATE_APERTURE | 0xffff_ffff),
                251 => Place::IsZero(VCC),
                252 => Place::IsZero(EXEC),
                _ => {
                    return Err(self.refuse(&format!(
                        "with {}",
                        registers.spell(None, &self.kernel.target)
                    )));
                }
            },
        })
    }

    /// The same for a source of a formula, which must be as wide as its type.
    pub fn typed(&self, operand: &Operand, kind: Type) -> Result<Place> {
        let is_short_literal =
            operand.is_literal && self.instruction.literal.is_some_and(|it| it.size == 4);
        let is_narrow = operand.registers().is_some_and(|it| it.count < 2);
        Ok(match (self.place(operand)?, kind) {
            (Place::Constant(value), Type::I64) if is_short_literal => {
                Place::Constant(value as i32 as u64)
            }
            (Place::Constant(value), Type::U64) if is_short_literal => {
                Place::Constant(value & 0xffff_ffff)
            }
            (Place::Vector(_), _) if is_narrow && kind.bits() == 64 => {
                return Err(self.refuse("with one register for 64 bits"));
            }
            (place, _) => place,
        })
    }

    /// One that is absent or `off` is 0.
    pub fn place_of(&self, role: Role) -> Result<Place> {
        self.instruction
            .operand(role)
            .map_or(Ok(Place::Constant(0)), |it| self.place(it))
    }

    /// How many registers an operand names.
    pub fn count(&self, role: Role) -> usize {
        let registers = self.instruction.operand(role).and_then(Operand::registers);
        registers.map_or(0, |it| it.count.into())
    }

    /// The index of an operand that must be at least `count` vector registers.
    pub fn vector(&self, operand: Option<&Operand>, count: usize) -> Result<u16> {
        let operand = operand.filter(|it| {
            it.registers()
                .is_some_and(|it| usize::from(it.count) >= count)
        });
        match operand.map(|it| self.place(it)).transpose()? {
            Some(Place::Vector(index)) => Ok(index),
            _ => Err(self.refuse("with these operands")),
        }
    }

    /// The code of a scalar result. One that cannot be written goes nowhere.
    pub fn scalar_result(&self, role: Role) -> Option<u8> {
        Some(match self.instruction.operand(role)?.registers() {
            Some(registers) if registers.end() <= 128 => registers.first as u8,
            _ => DISCARD,
        })
    }

    pub fn m0(&self) -> u8 {
        Registers::m0(&self.kernel.target).first as u8
    }

    /// Those of the first or the second half of a dual-issue instruction.
    pub fn in_half(&self, is_second: bool) -> impl Iterator<Item = &'a Operand> + Clone + use<'a> {
        self.instruction
            .operands
            .iter()
            .filter(move |it| it.is_in_second_half == is_second)
    }

    /// What a formula calls `a`, `b` and `c`. The result comes after them, for one that reads it.
    pub fn sources(&self, is_second: bool) -> Vec<&'a Operand> {
        let is_source = |it: &&Operand| {
            matches!(
                it.role,
                Role::Src0 | Role::Src1 | Role::Src2 | Role::K | Role::KMiddle | Role::Imm
            )
        };
        let mut sources = Vec::from_iter(self.in_half(is_second).filter(is_source));
        let at = if self.instruction.is(Traits::NO_RESULT) {
            0
        } else {
            sources.len()
        };
        sources.splice(
            at..at,
            self.in_half(is_second).find(|it| it.role == Role::Dst),
        );
        sources
    }
}

pub fn is_high(operand: &Operand) -> bool {
    matches!(operand.value, Value::Registers(_, Some(Half::High)))
}

/// What `abs` and `neg` do to the word that has a value's sign.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Signs {
    pub clear: u32,
    pub flip: u32,
}

impl Signs {
    pub fn new(abs: bool, neg: bool, bits: u32) -> Signs {
        let sign = 1 << (bits.min(32) - 1);
        Signs {
            clear: u32::from(abs) * sign,
            flip: u32::from(neg) * sign,
        }
    }

    #[inline(always)]
    pub fn apply(self, word: u32) -> u32 {
        word & !self.clear ^ self.flip
    }
}
