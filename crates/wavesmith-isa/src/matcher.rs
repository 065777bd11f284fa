//! Picks the first form whose slots take the operands.

use crate::constant::{self, ConstantError};
use crate::inst::Inst;
use crate::operand::{Operand, kind};
use crate::parse::Mnemonic;
use crate::tables::{Codec, Layout, Slot, Syntax, rule, variant};
use crate::{Target, cache_policy, explain};
use wavesmith_text::{Expressions, Fault};

/// Kinds whose fit depends on more than the masks.
const BY_VALUE: u64 = kind::INTEGER | kind::FLOAT | kind::NAMED | kind::LIT | kind::LIT64;

/// Why a slot does not take an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Kind,
    Range,
    Constant(ConstantError),
}

#[inline(always)]
pub(crate) fn refusal(
    slot: &Slot,
    operand: &Operand,
    layout: &Layout,
    target: &Target,
) -> Option<Refusal> {
    if operand.kind & !slot.accepts == 0
        && operand.kind & BY_VALUE == 0
        && slot.codec != Codec::Number
    {
        return None;
    }
    if operand.tag != slot.tag
        || operand.kind & !(slot.accepts | kind::INPUT_MODIFIERS | kind::LIT | kind::LIT64) != 0
    {
        return Some(Refusal::Kind);
    }
    refusal_by_value(slot, operand, layout, target)
}

fn refusal_by_value(
    slot: &Slot,
    operand: &Operand,
    layout: &Layout,
    target: &Target,
) -> Option<Refusal> {
    let folded = match operand.is(kind::CONSTANT) {
        true if slot.folds() => kind::INPUT_MODIFIERS,
        true if slot.accepts_any(kind::LITERAL) => kind::SEXT,
        _ => 0,
    };
    if operand.kind & !(slot.accepts | folded | kind::LIT | kind::LIT64) != 0 {
        return Some(Refusal::Kind);
    }
    let value = operand.value;
    let is_float_zero = operand.is(kind::FLOAT) && value << 1 == 0;
    let has_bits_for = |checked: i64| value & checked & !i64::from(slot.field.mask()) == 0;
    let is_in_range = match slot.codec {
        Codec::Source | Codec::Literal => {
            return constant::encode(operand, slot, layout, target)
                .err()
                .map(Refusal::Constant);
        }
        _ if slot.has(Slot::INTEGER) && operand.is(kind::LIT | kind::LIT64) => {
            return Some(Refusal::Kind);
        }
        Codec::Branch => constant::fits(value, 16) || is_float_zero,
        Codec::Number if slot.has(Slot::INTEGER) && operand.is(kind::FLOAT) => is_float_zero,
        Codec::Number if slot.has(Slot::BOOLEAN) => {
            (slot.min..=slot.max).contains(&(value as u32 != 0).into())
        }
        Codec::Number if slot.has(Slot::POLICY) => {
            has_bits_for(cache_policy::ENCODED) || slot.max == i64::MAX
        }
        Codec::Number if slot.has(Slot::STRICT) => has_bits_for(if slot.has(Slot::WITH_RESULT) {
            0b1111
        } else {
            0b111
        }),
        Codec::Number => {
            (slot.min..=slot.max).contains(&value) || slot.tag.info().syntax == Syntax::Bits
        }
    };
    (!is_in_range).then_some(Refusal::Range)
}

/// Gives each operand the next slot that takes it, passing over optional ones. On failure, returns
/// how many operands found a place.
#[inline(always)]
pub(crate) fn place(
    layout: &Layout,
    operands: &mut [Operand],
    target: &Target,
) -> Result<(), usize> {
    let mut placed = 0;
    for (index, slot) in layout.slots().enumerate() {
        match operands.get_mut(placed) {
            Some(operand) if refusal(slot, operand, layout, target).is_none() => {
                operand.slot = index as u8;
                placed += 1;
            }
            _ if slot.has(Slot::OPTIONAL) => {}
            _ => return Err(placed),
        }
    }
    if placed == operands.len() {
        Ok(())
    } else {
        Err(placed)
    }
}

impl Inst {
    /// As in LLVM, a rule that the first matching form breaks is final. `end` is where the
    /// statement ends.
    #[inline(always)]
    pub(crate) fn choose(
        &mut self,
        mnemonic: Mnemonic,
        target: &Target,
        expressions: &mut impl Expressions,
        end: usize,
    ) -> Result<(), Fault> {
        if self.kinds & kind::NAMED != 0 {
            self.move_early_modifier();
        }
        let operands = &mut self.operands[..usize::from(self.count)];
        for form in mnemonic.forms(target) {
            if form.variants() & mnemonic.variant != 0
                && form.is_on(target)
                && place(form.layout(), operands, target).is_ok()
            {
                self.form = form;
                return self.encode(target, &mut |fault| expressions.report(fault));
            }
        }
        Err(explain::mismatch(mnemonic, operands, target, end))
    }

    /// A typed buffer's format may also stand before its scalar offset.
    #[inline]
    fn move_early_modifier(&mut self) {
        if self.count > 4 && self.operands[3].tag.info().flags & Slot::EARLY != 0 {
            self.operands.swap(3, 4);
        }
    }

    /// Tries the short encoding of a dual instruction, then the long one.
    pub(crate) fn choose_pair(
        &mut self,
        mnemonics: [Mnemonic; 2],
        split: u8,
        target: &Target,
        expressions: &mut impl Expressions,
        end: usize,
    ) -> Result<(), Fault> {
        let written = *self;
        let mut first_fault = None;
        let is_long_first = mnemonics[0]
            .forms(target)
            .any(|form| form.layout().has(rule::PREFERS_LONG));
        for length in if is_long_first {
            [variant::DUAL3, 0]
        } else {
            [0, variant::DUAL3]
        } {
            let (x, y) = self.operands[..usize::from(self.count)].split_at_mut(split.into());
            let find = |mnemonic: Mnemonic, half: u16, operands: &mut [Operand]| {
                let mut forms = mnemonic
                    .forms(target)
                    .filter(|form| form.variants() == half | length && form.is_on(target));
                let is_spelt_right = mnemonic.variant == variant::UNSUFFIXED
                    || half == variant::DUAL_X && mnemonic.variant == variant::E32;
                forms.find(|form| is_spelt_right && place(form.layout(), operands, target).is_ok())
            };
            if let (Some(x), Some(y)) = (
                find(mnemonics[0], variant::DUAL_X, x),
                find(mnemonics[1], variant::DUAL_Y, y),
            ) {
                (self.form, self.second) = (x, Some((y, split)));
                match self.encode(target, &mut |fault| expressions.report(fault)) {
                    Ok(()) => return Ok(()),
                    Err(fault) if is_long_first => return Err(fault),
                    Err(fault) => first_fault = first_fault.or(Some(fault)),
                }
                *self = written;
            }
        }
        let (x, y) = self.operands[..usize::from(self.count)].split_at_mut(split.into());
        Err(first_fault.unwrap_or_else(|| explain::pair_mismatch(mnemonics, [x, y], target, end)))
    }
}
