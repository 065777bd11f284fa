//! Operands and modifiers, with their roles and typed values.

use super::{Half, Registers};
use crate::operand::{self, kind};
use crate::tables::{Codec, Slot};
use crate::{Inst, Role};

/// An operand or a modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub role: Role,
    /// Before `neg`, `abs` and `sext`.
    pub value: Value,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
    /// Whether it comes after the `::` of a dual-issue instruction.
    pub is_in_second_half: bool,
    /// Whether it is the constant that follows the instruction.
    pub is_literal: bool,
    /// The text may leave out VCC, and a modifier at its default.
    pub is_written: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// With the half, where the text names one.
    Registers(Registers, Option<Half>),
    /// The bits of a constant at the operand's size, or the value of a field.
    Constant(i64),
    Null,
    Off,
    /// An expression that has no value yet.
    Symbol,
}

/// The constant that follows an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Literal {
    pub value: u64,
    /// In bytes, from the start of the instruction.
    pub offset: u8,
    pub size: u8,
    /// Whether a symbol in its place gives a literal of the same size.
    pub takes_symbol: bool,
}

impl Operand {
    #[inline]
    fn plain(role: Role, value: Value) -> Operand {
        Operand {
            role,
            value,
            neg: false,
            abs: false,
            sext: false,
            is_in_second_half: false,
            is_literal: false,
            is_written: true,
        }
    }

    #[inline]
    pub fn constant(&self) -> Option<i64> {
        match self.value {
            Value::Constant(value) => Some(value),
            _ => None,
        }
    }

    #[inline]
    pub fn registers(&self) -> Option<Registers> {
        match self.value {
            Value::Registers(registers, _) => Some(registers),
            _ => None,
        }
    }
}

#[inline]
pub(super) fn of(inst: &Inst) -> Vec<Operand> {
    let mut all = Vec::with_capacity(usize::from(inst.count) + 2);
    // A bit for each slot that has its operand.
    let mut filled = 0u64;
    for (half, (form, range)) in inst.halves().enumerate() {
        for field in &inst.operands()[range] {
            let slot = form.layout().slot(field.slot);
            filled |= u64::from(half == 0) << field.slot;
            let operand = Operand {
                neg: field.is(kind::NEG),
                abs: field.is(kind::ABS),
                sext: field.is(kind::SEXT),
                is_in_second_half: half != 0,
                is_literal: matches!(slot.codec, Codec::Source | Codec::Literal)
                    && field.is_literal(),
                ..Operand::plain(slot.role, value(field))
            };
            if !field.is(kind::LIST) {
                all.push(operand);
                continue;
            }
            all.extend(inst.list(field).iter().map(|it| {
                let registers = Registers::new(Registers::V0 + u16::from(it.index), it.dwords);
                Operand::plain(slot.role, Value::Registers(registers, None))
            }));
        }
    }
    for (_, slot) in (0..)
        .zip(inst.layout().slots())
        .filter(|it| filled >> it.0 & 1 == 0)
    {
        let value = match slot.codec {
            _ if slot.has(Slot::IMPLIED) => {
                Value::Registers(Registers::new(Registers::VCC, slot.dwords), None)
            }
            Codec::Number if slot.default != 0 => Value::Constant(slot.default.into()),
            _ => continue,
        };
        all.push(Operand {
            is_written: false,
            ..Operand::plain(slot.role, value)
        });
    }
    all
}

#[inline]
fn value(field: &operand::Operand) -> Value {
    let whole = |first| Value::Registers(Registers::new(first, field.dwords.max(1)), None);
    match () {
        _ if field.is(kind::HALF) => {
            let half = if field.is(kind::HIGH_HALF) {
                Half::High
            } else {
                Half::Low
            };
            Value::Registers(Registers::one(field.code), Some(half))
        }
        _ if field.is(kind::AGPR) => whole(Registers::A0 + field.index()),
        _ if field.is(kind::NULL) => Value::Null,
        _ if field.is(kind::REGISTER) => whole(field.code),
        _ if field.is(kind::OFF) => Value::Off,
        _ if field.is(kind::SYMBOL) => Value::Symbol,
        _ => Value::Constant(field.value),
    }
}
