//! How far the operands are from a form. The matcher stops at the first one that does not fit, so
//! it cannot tell one wrong register from a form that was never meant.

use crate::matcher::{self, Refusal};
use crate::operand::{Operand, kind};
use crate::tables::{Form, Layout, Role, Slot, variant};
use crate::{Features, Target};

// The costs of an edit distance between the operands and the slots.
const MISSING: u32 = 7;
const SURPLUS: u32 = 8;
/// This outweighs several wrong operands, because a modifier shows best which encoding was meant.
const UNEXPECTED_MODIFIER: u32 = 30;

/// What is wrong at one position among the operands.
#[derive(Clone, Copy)]
pub(super) enum Mismatch {
    Refused(&'static Slot, Refusal),
    /// Something for this slot should come first.
    Missing(&'static Slot),
    /// The form has no slot for it.
    Surplus,
    Repeated {
        first: usize,
    },
    Late {
        after: usize,
    },
}

#[derive(Clone, Copy, Default)]
pub(super) struct Distance {
    cost: u32,
    /// The leftmost mismatch, and its position.
    pub first: Option<(usize, Mismatch)>,
}

impl Distance {
    fn and(self, cost: u32, position: usize, mismatch: Mismatch) -> Distance {
        let earlier = self.first.filter(|&(at, _)| at < position);
        Distance {
            cost: self.cost + cost,
            first: earlier.or(Some((position, mismatch))),
        }
    }
}

/// The form that the operands were most likely meant for.
pub(super) fn nearest(
    forms: impl Iterator<Item = Form>,
    operands: &[Operand],
    target: &Target,
) -> Option<(Form, Distance)> {
    let measured = forms.map(|form| (form, distance(form.layout(), operands, target)));
    // A tie goes to the last form, because later forms accept more.
    measured.max_by_key(|(form, distance)| {
        let any = |test: fn(&Slot) -> bool| form.layout().slots().any(test);
        (
            std::cmp::Reverse(distance.cost),
            any(|slot| slot.accepts_any(kind::HALF)) == target.has(Features::TRUE16),
            !any(|slot| slot.has(Slot::IMPLIED)),
            form.variants() & (variant::SDWA | variant::DPP | variant::E64_DPP) == 0,
        )
    })
}

/// The slots of the operands that are written before the modifiers.
pub(super) fn positional(layout: &Layout) -> impl Iterator<Item = &'static Slot> + Clone + use<> {
    let slots = layout.slots();
    slots.filter(|slot| !slot.role.is_modifier() && !slot.has(Slot::IMPLIED))
}

/// Whether a slot holds a bit for each lane.
pub(super) fn is_lane_mask(slot: &Slot) -> bool {
    matches!(slot.role, Role::Cmp | Role::Carry | Role::Cond)
}

/// The kinds of an operand that a slot does not take.
pub(super) fn excess(slot: &Slot, operand: &Operand) -> u64 {
    operand.kind & !slot.accepts & !(kind::LIT | kind::LIT64)
}

fn cost(slot: &Slot, operand: &Operand, refusal: Refusal) -> u32 {
    let excess = excess(slot, operand);
    let shares = |kinds| operand.is(kinds) && slot.accepts_any(kinds);
    let details = kind::WIDTHS | kind::INPUT_MODIFIERS | kind::ODD | kind::UPPER;
    let parts = [
        (kind::WIDTHS, if is_lane_mask(slot) { 1 } else { 3 }),
        (kind::INPUT_MODIFIERS, 2),
        (kind::ODD | kind::UPPER, 1),
    ];
    let wrong = parts.iter().filter(|(kinds, _)| excess & kinds != 0);
    match refusal {
        Refusal::Kind if operand.tag != slot.tag => 6,
        Refusal::Kind if excess & !details == 0 => wrong.map(|(_, cost)| cost).sum::<u32>().max(1),
        Refusal::Kind if shares(kind::VECTOR) || shares(kind::SCALAR) => {
            4 + u32::from(excess & kind::WIDTHS != 0)
        }
        Refusal::Kind => 6,
        _ => 2,
    }
}

fn distance(layout: &Layout, operands: &[Operand], target: &Target) -> Distance {
    let count = operands.iter().take_while(|it| !it.tag.is_modifier());
    let count = count.count();
    let judge = |rest: Distance, position: usize, slot: &'static Slot| {
        let operand = &operands[position];
        match matcher::refusal(slot, operand, layout, target) {
            Some(why) => rest.and(
                cost(slot, operand, why),
                position,
                Mismatch::Refused(slot, why),
            ),
            None => rest,
        }
    };
    // An edit distance, from the right: `row[i]` is for the operands from `i` and the slots so far.
    let mut row = vec![modifiers(layout, operands, count, &judge); count + 1];
    for position in (0..count).rev() {
        row[position] = row[position + 1].and(SURPLUS, position, Mismatch::Surplus);
    }
    let slots: Vec<_> = positional(layout).collect();
    for &slot in slots.iter().rev() {
        let without = |rest: Distance, position| match slot.has(Slot::OPTIONAL) {
            true => rest,
            false => rest.and(MISSING, position, Mismatch::Missing(slot)),
        };
        let mut diagonal = row[count];
        row[count] = without(row[count], count);
        for position in (0..count).rev() {
            let ways = [
                judge(diagonal, position, slot),
                without(row[position], position),
                row[position + 1].and(SURPLUS, position, Mismatch::Surplus),
            ];
            diagonal = row[position];
            row[position] = ways
                .into_iter()
                .min_by_key(|way| way.cost)
                .unwrap_or(diagonal);
        }
    }
    row[0]
}

/// The operands from `start` are modifiers, which find their slots by name.
fn modifiers(
    layout: &Layout,
    operands: &[Operand],
    start: usize,
    judge: &dyn Fn(Distance, usize, &'static Slot) -> Distance,
) -> Distance {
    let mut total = Distance::default();
    let rank = |operand: &Operand| layout.slots().position(|slot| slot.tag == operand.tag);
    for (position, operand) in operands.iter().enumerate().skip(start) {
        let earlier = |test: &dyn Fn(&Operand) -> bool| {
            (start..position).find(|&at| operands[at].tag.is_modifier() && test(&operands[at]))
        };
        let own = layout.slots().find(|slot| slot.tag == operand.tag);
        total = match (own, earlier(&|other| other.tag == operand.tag)) {
            _ if !operand.tag.is_modifier() => total.and(SURPLUS, position, Mismatch::Surplus),
            (None, _) => total.and(UNEXPECTED_MODIFIER, position, Mismatch::Surplus),
            (_, Some(first)) => total.and(2, position, Mismatch::Repeated { first }),
            (Some(slot), None) => match earlier(&|other| rank(other) > rank(operand)) {
                Some(after) => judge(
                    total.and(2, position, Mismatch::Late { after }),
                    position,
                    slot,
                ),
                None => judge(total, position, slot),
            },
        };
    }
    let is_lacking = |slot: &&Slot| {
        slot.role.is_modifier()
            && !slot.has(Slot::OPTIONAL)
            && !operands.iter().any(|operand| operand.tag == slot.tag)
    };
    layout
        .slots()
        .filter(is_lacking)
        .fold(total, |total, slot| {
            total.and(MISSING, operands.len(), Mismatch::Missing(slot))
        })
}
