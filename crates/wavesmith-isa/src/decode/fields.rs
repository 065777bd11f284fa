//! Reads operands out of the slots of a form.

use super::round_trip::RoundTrip;
use crate::field::{NO_BIT, is_set};
use crate::inst::Inst;
use crate::operand::{LITERAL_CODE, LITERAL64_CODE, Operand, VCC_CODE, VECTOR_CODE, kind};

use crate::tables::{Codec, Form, Layout, Role, Slot, Syntax, rule, variant};
use crate::{Features, Target, cache_policy, constant, register};

/// The rules under which an operand's size or presence follows from other bits.
pub(super) const SIZING: u64 =
    rule::BUFFER | rule::EXPORT | rule::IMAGE | rule::RAY | rule::MATRIX_FORMATS;

impl Inst {
    /// Fills in everything from `self.words`. It fails with the role of an operand whose bits are
    /// no valid value, and the size is right even then.
    #[inline(never)]
    pub(super) fn read(
        &mut self,
        form: Form,
        second: Option<Form>,
        target: &Target,
    ) -> Result<RoundTrip, Role> {
        let layout = form.layout();
        (self.form, self.second, self.size) = (form, None, layout.size);
        (self.count, self.kinds) = (0, 0);
        let mut round_trip = RoundTrip::Operands;
        let mut unreadable = self.read_half(layout, target, &mut round_trip);
        if let Some(second) = second {
            unreadable = unreadable.or(self.read_second_half(second, target));
            round_trip = RoundTrip::Text;
        }
        if layout.has(rule::BARE_HALVES) {
            self.leave_halves_to_registers();
        }
        if layout.has(SIZING) {
            unreadable = self.size_operands(target).err().or(unreadable);
            if layout.has(rule::EXPORT | rule::IMAGE | rule::RAY) {
                round_trip = RoundTrip::Text;
            }
        }
        unreadable.map_or(Ok(round_trip), Err)
    }

    /// Clears an `op_sel` that says only what `.h` does.
    #[inline(never)]
    fn leave_halves_to_registers(&mut self) {
        let high = self
            .operands()
            .iter()
            .filter(|it| it.is(kind::HIGH_HALF))
            .count();
        let is_redundant = |it: &&mut Operand| it.value.count_ones() as usize == high;
        if let Some(op_sel) = self.operand_mut(Role::OpSel).filter(is_redundant) {
            op_sel.value = 0;
        }
    }

    #[inline(never)]
    fn read_second_half(&mut self, form: Form, target: &Target) -> Option<Role> {
        let split = self.count;
        self.second = Some((form, split));
        let unreadable = self.read_half(form.layout(), target, &mut RoundTrip::Text);
        // The short encoding omits the low bit of the second result, which is the opposite of the first's.
        if form.variants() & variant::DUAL3 == 0 {
            self.operands[usize::from(split)].code |= !self.operands[0].code & 1;
        }
        unreadable
    }

    /// Returns the role of the first operand whose bits are no valid value.
    #[inline(always)]
    fn read_half(
        &mut self,
        layout: &Layout,
        target: &Target,
        round_trip: &mut RoundTrip,
    ) -> Option<Role> {
        let mut unreadable = None;
        for (index, slot) in (0..).zip(layout.slots()) {
            let bits = slot.field.get(&self.words);
            if unwritten(slot) == Some(bits) {
                continue;
            }
            let operand = match slot.codec {
                Codec::Number | Codec::Branch => number(slot, bits, layout, target, round_trip),
                Codec::Source | Codec::Literal => {
                    self.source(slot, bits as u16, layout, target, round_trip)
                }
            };
            let Some(operand) = operand else {
                unreadable = unreadable.or(Some(slot.role));
                continue;
            };
            self.operands[usize::from(self.count)] = Operand {
                slot: index,
                ..operand
            };
            self.kinds |= operand.kind;
            self.count += 1;
        }
        unreadable
    }

    /// A register or a constant.
    #[inline(always)]
    fn source(
        &mut self,
        slot: &Slot,
        bits: u16,
        layout: &Layout,
        target: &Target,
        round_trip: &mut RoundTrip,
    ) -> Option<Operand> {
        let (mask, mut code) = (slot.field.mask, bits);
        if mask == 0 {
            code = match slot.codec {
                Codec::Literal if slot.element.bits() == 64 => LITERAL64_CODE,
                Codec::Literal => LITERAL_CODE,
                _ if slot.accepts_any(kind::VCC) => VCC_CODE,
                _ => {
                    return Some(Operand {
                        kind: kind::OFF,
                        ..Operand::default()
                    });
                }
            };
        } else if mask < u32::from(VECTOR_CODE) && !is_set(&self.words, slot.scalar) {
            if slot.accepts_any(kind::VECTOR) {
                code |= VECTOR_CODE;
            } else if slot.has(Slot::OMITS_VCC) {
                code = VCC_CODE;
            }
        }
        let mut operand = match code {
            VECTOR_CODE.. => self.vector(slot, code, target)?,
            128..=208 => constant::small_operand(code),
            240..=248 => {
                *round_trip = RoundTrip::Text;
                let value = constant::inline_float(code, slot.element);
                Operand {
                    kind: kind::FLOAT,
                    code,
                    value,
                    ..Operand::default()
                }
            }
            LITERAL_CODE | LITERAL64_CODE
                if code == LITERAL_CODE || target.has(Features::GFX1250) =>
            {
                self.read_literal(slot, code, layout, target, round_trip)?
            }
            _ => register::scalar_at(code, slot.dwords, target)?,
        };
        if slot.accepts_any(kind::INPUT_MODIFIERS) {
            let sides = [
                (kind::NEG, slot.neg),
                (kind::ABS, slot.abs),
                (kind::SEXT, slot.sext),
            ];
            for (kind, bit) in sides {
                operand.kind |= if is_set(&self.words, bit) { kind } else { 0 };
            }
        }
        (slot.has(Slot::SIZED) || operand.kind & !slot.accepts == 0).then_some(operand)
    }

    #[inline(always)]
    fn vector(&self, slot: &Slot, code: u16, target: &Target) -> Option<Operand> {
        let index = code - VECTOR_CODE;
        if slot.accepts_any(kind::HALF) {
            // Where only half of the registers can be named, the top bit picks the half.
            let index = if slot.accepts_any(kind::UPPER) {
                index
            } else {
                index & 127
            };
            let mut operand = register::vector_at(index, 1, false, target)?;
            let high = if is_set(&self.words, slot.hi) {
                kind::HIGH_HALF
            } else {
                0
            };
            operand.kind = operand.kind & !kind::VGPR | kind::HALF | high;
            return Some(operand);
        }
        let is_accumulation = match slot.acc {
            NO_BIT => !slot.accepts_any(kind::VGPR),
            bit => is_set(&self.words, bit),
        };
        // Until `size_operands` knows better, one register fits anywhere.
        let dwords = if slot.has(Slot::SIZED) {
            1
        } else {
            slot.dwords
        };
        register::vector_at(index, dwords, is_accumulation, target)
    }

    fn read_literal(
        &mut self,
        slot: &Slot,
        code: u16,
        layout: &Layout,
        target: &Target,
        round_trip: &mut RoundTrip,
    ) -> Option<Operand> {
        let is_long = code == LITERAL64_CODE;
        if !layout.has(if is_long {
            rule::LITERAL64
        } else {
            rule::LITERAL
        }) {
            return None;
        }
        self.size = self.size.max(layout.size + if is_long { 8 } else { 4 });
        if slot.codec != Codec::Literal && !slot.accepts_any(kind::LITERAL) {
            return None;
        }
        let [low, high] = [0, 1].map(|at| i64::from(self.words[usize::from(layout.size / 4) + at]));
        let value = match slot.element {
            _ if is_long => high << 32 | low,
            constant::Element::F64 => low << 32,
            _ => low,
        };
        if slot.element.bits() != 32
            || is_long
            || constant::inline_code(value, slot.element, target).is_some()
        {
            *round_trip = RoundTrip::Text;
        }
        Some(Operand {
            kind: kind::INTEGER,
            code,
            value,
            ..Operand::default()
        })
    }
}

/// What the field of an operand holds if it is left out, where the printer leaves it out too.
#[inline(always)]
pub(super) const fn unwritten(slot: &Slot) -> Option<u32> {
    match slot.flags & (Slot::OPTIONAL | Slot::ALWAYS) {
        Slot::OPTIONAL => Some(slot.default as u32 & slot.field.mask),
        _ => None,
    }
}

/// A number, a modifier, or an operand with a syntax of its own.
#[inline]
pub(super) fn number(
    slot: &Slot,
    bits: u32,
    layout: &Layout,
    target: &Target,
    round_trip: &mut RoundTrip,
) -> Option<Operand> {
    let mut value = i64::from(bits);
    if slot.field.mask == 0 {
        value = slot.min.max(0);
    } else if slot.min < 0 && (value > slot.max || value > i32::MAX.into()) {
        value -= 1 << slot.dwords;
    }
    if slot.tag == Role::None {
        return Some(Operand::integer(value));
    }
    let mut operand = Operand::named(slot.tag, value);
    let info = slot.role.info();
    match info.syntax {
        Syntax::Flag if value == 0 => return None,
        Syntax::Choice if value >= info.words().count() as i64 => return None,
        Syntax::Flag | Syntax::Number | Syntax::Choice => {}
        Syntax::Bits => operand.entries = slot.dwords,
        _ if slot.has(Slot::POLICY) && cache_policy::reads_back(value, layout, target) => {}
        _ if slot.role == Role::Waitcnt
            && crate::symbolic::waitcnt::has_only_counters(value, target) => {}
        _ => *round_trip = RoundTrip::Text,
    }
    Some(operand)
}
