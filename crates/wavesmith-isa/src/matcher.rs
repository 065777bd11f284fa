//! Picks the first form whose slots take the operands.

use crate::constant::{self, ConstantError};
use crate::encode::Report;
use crate::field::Words;
use crate::inst::Inst;
use crate::operand::{Operand, kind};
use crate::parse::Mnemonic;
use crate::tables::{Codec, Form, Layout, Slot, Syntax, rule, variant};
use crate::{Target, cache_policy, explain};
use wavesmith_text::Fault;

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
fn takes_any_value(slot: &Slot, operand: &Operand) -> bool {
    operand.kind & (!slot.accepts | BY_VALUE) == 0 && slot.codec != Codec::Number
}

#[inline(always)]
pub(crate) fn refusal(
    slot: &Slot,
    operand: &Operand,
    layout: &Layout,
    target: &Target,
) -> Option<Refusal> {
    if takes_any_value(slot, operand) {
        return None;
    }
    if operand.tag != slot.tag
        || operand.kind & !(slot.accepts | kind::INPUT_MODIFIERS | kind::LIT | kind::LIT64) != 0
    {
        return Some(Refusal::Kind);
    }
    // Most numbers and modifiers have only a range to meet.
    if slot.codec == Codec::Number
        && operand.kind & !(kind::NAMED | kind::SMALL | kind::INTEGER) == 0
        && !slot.has(Slot::BOOLEAN | Slot::POLICY | Slot::STRICT)
        && (slot.min..=slot.max).contains(&operand.value)
    {
        return None;
    }
    refusal_by_value(slot, operand, layout, target)
}

#[inline(never)]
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
    let has_bits_for = |checked: i64| value & checked & !i64::from(slot.field.mask) == 0;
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
            // A probe has bits for no policy, and takes only those of a scalar load.
            let is_refused = slot.field.mask == 0 && value & cache_policy::SLC != 0;
            has_bits_for(cache_policy::ENCODED) || slot.max == i64::MAX && !is_refused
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

/// What is left to do for operands that have found their slots.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placed {
    /// A bit for each operand that is not encoded yet.
    pub pending: u32,
    /// How many of the encoded operands are on the constant bus.
    pub scalars: u8,
}

/// Gives each operand the next slot that takes it, passing over optional ones. Fails unless every
/// operand finds a slot, and every required slot an operand.
///
/// Most operands are plain registers or small integers, so `words` gets those, and the form's own bits, on the way.
#[inline(always)]
pub(crate) fn place(
    form: Form,
    operands: &mut [Operand],
    words: &mut Words,
    target: &Target,
) -> Option<Placed> {
    let layout = form.layout();
    let [a, b, c, d] = layout.base;
    *words = [a, b, c, d, 0, 0, 0, 0];
    let (slot_at, mut next, mut placed) = (layout.slot_finder(), 0, Placed::default());
    for (index, operand) in operands.iter_mut().enumerate() {
        // Past the end of the list this is some other layout's slot, which the last test catches.
        let slot = slot_at(next);
        if operand.kind & slot.irregular == 0 {
            slot.field.put_first(words, operand.code.into());
            placed.scalars += u8::from(operand.kind as u32 & slot.on_bus != 0);
        } else if operand.kind == kind::SMALL && slot.takes_small {
            operand.code = constant::small_code(operand.value);
            slot.field.put_first(words, operand.code.into());
        } else {
            // What the masks alone decide needs no call.
            let is_refused = operand.kind & !slot.accepts & kind::REGISTER != 0;
            if is_refused && !slot.has(Slot::OPTIONAL) {
                return None;
            }
            if !takes_any_value(slot, operand) {
                next = find_slot(layout, next, operand, target)?;
            }
            placed.pending |= 1 << index;
        }
        operand.slot = next as u8;
        next += 1;
    }
    if !(layout.optional_from.into()..=layout.slot_count.into()).contains(&next) {
        return None;
    }
    layout.opcode.put(words, form.opcode_bits());
    Some(placed)
}

/// The first slot from `start` on that takes the operand, with none but optional ones before it.
#[inline(never)]
fn find_slot(layout: &Layout, start: usize, operand: &Operand, target: &Target) -> Option<usize> {
    let slot_at = layout.slot_finder();
    for index in start..layout.slot_count.into() {
        let slot = slot_at(index);
        if refusal(slot, operand, layout, target).is_none() {
            return Some(index);
        } else if !slot.has(Slot::OPTIONAL) {
            break;
        }
    }
    None
}

impl Inst {
    /// Encodes the first of `forms` that `variant` reaches and that takes the operands; `None` if
    /// there is none. As in LLVM, a rule that this form breaks is final.
    #[inline(always)]
    pub(crate) fn choose(
        &mut self,
        forms: impl Iterator<Item = Form>,
        variant: u16,
        target: &Target,
        report: Report,
    ) -> Option<Result<(), Fault>> {
        if self.count > 4 {
            self.move_early_modifier();
        }
        let operands = &mut self.operands[..usize::from(self.count)];
        for form in forms {
            if form.variants() & variant != 0
                && form.is_on(target)
                && let Some(placed) = place(form, operands, &mut self.words, target)
            {
                self.form = form;
                return Some(self.encode(placed, target, report));
            }
        }
        None
    }

    /// A typed buffer's format may also stand before its scalar offset.
    #[inline]
    fn move_early_modifier(&mut self) {
        if self.operands[3].tag.info().flags & Slot::EARLY != 0 {
            self.operands.swap(3, 4);
        }
    }

    /// Tries the short encoding of a dual instruction, then the long one.
    pub(crate) fn choose_pair(
        &mut self,
        mnemonics: [Mnemonic; 2],
        split: u8,
        target: &Target,
        report: Report,
        end: usize,
    ) -> Result<(), Fault> {
        let written = *self;
        let mut first_fault = None;
        let is_long_first = !target.has(crate::Features::NEWER)
            && mnemonics[0]
                .forms(target)
                .any(|form| form.layout().has(rule::PREFERS_LONG));
        for length in if is_long_first {
            [variant::DUAL3, 0]
        } else {
            [0, variant::DUAL3]
        } {
            let (x, y) = self.operands[..usize::from(self.count)].split_at_mut(split.into());
            let find = |mnemonic: Mnemonic, half: u16, operands: &mut [Operand]| {
                let forms = mnemonic
                    .forms(target)
                    .filter(|form| form.variants() == half | length && form.is_on(target));
                let is_spelt_right = mnemonic.variant == variant::UNSUFFIXED
                    || half == variant::DUAL_X && mnemonic.variant == variant::E32;
                let mut words = Words::default();
                forms.filter(|_| is_spelt_right).find_map(|form| {
                    Some((form, place(form, operands, &mut words, target)?, words))
                })
            };
            if let (Some(x), Some(y)) = (
                find(mnemonics[0], variant::DUAL_X, x),
                find(mnemonics[1], variant::DUAL_Y, y),
            ) {
                (self.form, self.second) = (x.0, Some((y.0, split)));
                self.words = std::array::from_fn(|at| x.2[at] | y.2[at]);
                match self.encode_pair([x.1, y.1], target, report) {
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
