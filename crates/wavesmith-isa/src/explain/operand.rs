//! Why the nearest form does not take an operand.

use super::{absent_mnemonic, not_on_target};
use crate::Target;
use crate::constant::Misfit;
use crate::matcher::{self, Refusal};
use crate::operand::{Operand, kind};
use crate::parse::Mnemonic;
use crate::rules::registers;
use crate::tables::{Codec, Form, Role, Slot};
use wavesmith_text::{Fault, Span};

/// What is wrong with the first operand that found no slot, or which one is missing.
pub(super) fn refusal_of(
    form: Form,
    operands: &[Operand],
    placed: usize,
    mnemonic: Mnemonic,
    target: &Target,
    end: usize,
) -> Fault {
    let layout = form.layout();
    let next = placed
        .checked_sub(1)
        .map_or(0, |last| usize::from(operands[last].slot) + 1);
    let mut rest = layout
        .slots()
        .skip(next)
        .filter(|slot| !slot.has(Slot::IMPLIED));
    let required = rest.clone().find(|slot| !slot.has(Slot::OPTIONAL));
    let missing = |slot, span| {
        Fault::error(
            "operand-count",
            span,
            format!("{} is missing", describe(slot)),
        )
    };
    let Some(operand) = operands.get(placed) else {
        return required.map_or_else(
            || absent_mnemonic(mnemonic, target),
            |slot| missing(slot, Span::new(end, end)),
        );
    };
    let span = operand.span;
    if !operand.tag.is_modifier() {
        return match rest.find(|slot| !slot.role.is_modifier()) {
            Some(slot) => slot_refusal(
                slot,
                operand,
                matcher::refusal(slot, operand, layout, target),
            ),
            None if operand.is(kind::SYMBOL) => Fault::error(
                "unknown-modifier",
                span,
                "this is not a modifier of the instruction",
            ),
            None => Fault::error(
                "operand-count",
                span,
                "the instruction has no more operands",
            ),
        };
    }
    let name = if operand.tag == Role::Cache {
        "a cache policy".into()
    } else {
        format!("`{}`", operand.tag.info().name)
    };
    let takes = |form: Form| form.layout().slots().any(|slot| slot.tag == operand.tag);
    let own = rest.find(|slot| slot.tag == operand.tag);
    match (own, required) {
        (Some(slot), _) if matcher::refusal(slot, operand, layout, target).is_some() => {
            slot_refusal(slot, operand, Some(Refusal::Range))
        }
        (_, Some(slot)) if own.is_some() || !slot.role.is_modifier() => missing(slot, span),
        _ if operands[..placed]
            .iter()
            .any(|earlier| earlier.tag == operand.tag) =>
        {
            Fault::error("repeated-modifier", span, format!("{name} is given twice"))
        }
        _ if takes(form) => {
            let order: Vec<_> = layout
                .slots()
                .filter(|slot| slot.role.is_modifier())
                .map(|slot| slot.tag.info().name)
                .collect();
            Fault::error("modifier-order", span, format!("{name} comes too late"))
                .with_help(format!("the order is {}", order.join(", ")))
        }
        _ if mnemonic
            .forms(target)
            .any(|form| form.is_on(target) && takes(form)) =>
        {
            Fault::error(
                "modifier-conflict",
                span,
                format!(
                    "no encoding of this instruction has {name} together with what comes before it"
                ),
            )
        }
        _ => not_on_target(
            span,
            &format!("{name} on this instruction"),
            target,
            |other| {
                mnemonic
                    .forms(other)
                    .any(|form| form.is_on(other) && takes(form))
            },
        ),
    }
}

fn slot_refusal(slot: &Slot, operand: &Operand, refusal: Option<Refusal>) -> Fault {
    let (span, value) = (operand.span, operand.value);
    let (name, message) = match refusal {
        Some(Refusal::Range) if slot.tag == Role::Cache => (
            "cache-policy",
            "this instruction has no bit for this cache policy".into(),
        ),
        Some(Refusal::Range) if slot.has(Slot::STRICT) => (
            "out-of-range",
            "this list has a 1 for a source that cannot take it".into(),
        ),
        Some(Refusal::Range) if slot.codec == Codec::Branch => {
            return Fault::out_of_range(span, "the distance", value, -0x8000, 0xffff);
        }
        Some(Refusal::Range) if slot.max == 0 => (
            "not-on-target",
            format!("on this GPU the instruction cannot have {}", describe(slot)),
        ),
        Some(Refusal::Range) => {
            return Fault::out_of_range(span, &describe(slot), value, slot.min, slot.max);
        }
        Some(Refusal::Constant(misfit)) => constant_refusal(slot, value, misfit),
        _ => kind_refusal(slot, operand),
    };
    Fault::error(name, span, message)
}

fn constant_refusal(slot: &Slot, value: i64, misfit: Misfit) -> (&'static str, String) {
    let (name, message) = match misfit {
        Misfit::TooWide => {
            let bits = slot.element.bits().min(32);
            return (
                "out-of-range",
                format!("{value:#x} does not fit in a literal of {bits} bits"),
            );
        }
        Misfit::FloatRange => (
            "out-of-range",
            "this is too large or too small for the operand's kind of float",
        ),
        Misfit::FloatForInteger => (
            "literal",
            "a 64-bit integer takes a float only if it is an inline constant",
        ),
        Misfit::NotInline => (
            "literal",
            "only inline constants fit here: -16 to 64, and ±0.5, ±1.0, ±2.0 and ±4.0",
        ),
        Misfit::Unfoldable => (
            "input-modifier",
            "here a double takes neg and abs only if written with a point",
        ),
    };
    (name, message.into())
}

fn kind_refusal(slot: &Slot, operand: &Operand) -> (&'static str, String) {
    let excess = operand.kind & !slot.accepts & !(kind::LIT | kind::LIT64);
    let only = |kinds: u64| excess & !kinds == 0;
    if only(kind::INPUT_MODIFIERS) {
        let name = [(kind::NEG, "neg"), (kind::ABS, "abs"), (kind::SEXT, "sext")]
            .into_iter()
            .find(|(bit, _)| excess & bit != 0);
        (
            "input-modifier",
            format!(
                "this operand does not take {}",
                name.map_or("", |(_, name)| name)
            ),
        )
    } else if only(kind::ODD) {
        (
            "register-alignment",
            format!(
                "on this GPU a tuple starts at an even register, not at {}",
                operand.index()
            ),
        )
    } else if only(kind::UPPER) {
        (
            "register-range",
            "in this encoding a 16-bit operand reaches only v0 to v127".into(),
        )
    } else if only(kind::WIDTHS | kind::ODD | kind::UPPER) {
        (
            "register-width",
            format!(
                "expected {}, found {}",
                describe(slot),
                registers(operand.dwords)
            ),
        )
    } else if only(kind::COMPOUND) {
        (
            "operand-mismatch",
            "a branch takes a label or a number of words, not an expression of labels".into(),
        )
    } else if operand.is(kind::SYMBOL) {
        (
            "not-constant",
            format!(
                "expected {}, found a symbol that has no value at this line",
                describe(slot)
            ),
        )
    } else {
        ("operand-mismatch", format!("expected {}", describe(slot)))
    }
}

/// What a slot takes, in words.
fn describe(slot: &Slot) -> String {
    let name = slot.tag.info().name;
    match slot.codec {
        Codec::Branch => return "a label".into(),
        Codec::Number if slot.role.is_modifier() => return format!("`{name}`"),
        Codec::Number if !name.is_empty() => return format!("the {name} operand"),
        Codec::Number => return "an integer".into(),
        Codec::Inlaid => return "a constant".into(),
        Codec::Source => {}
    }
    let widths: Vec<_> = (1..=32)
        .filter(|&dwords| slot.accepts_any(kind::width(dwords)))
        .map(|dwords| dwords.to_string())
        .collect();
    let files: Vec<_> = [
        (kind::VGPR, "vector"),
        (kind::AGPR, "accumulation"),
        (kind::SGPR, "scalar"),
    ]
    .into_iter()
    .filter_map(|(bit, file)| slot.accepts_any(bit).then_some(file))
    .collect();
    let mut choices = Vec::new();
    if !files.is_empty() {
        let count = if widths.len() == 32 {
            String::new()
        } else {
            widths.join(" or ") + " "
        };
        choices.push(format!(
            "{count}{} register{}",
            files.join(" or "),
            if count == "1 " { "" } else { "s" }
        ));
    } else if slot.accepts_any(kind::VCC) {
        choices.push(
            if slot.dwords == 1 {
                "`vcc_lo`"
            } else {
                "`vcc`"
            }
            .into(),
        );
    }
    let others = [
        (kind::HALF, "a register half such as v0.l"),
        (kind::OFF, "`off`"),
        (kind::LIST, "a list of addresses"),
    ];
    choices.extend(
        others
            .into_iter()
            .filter(|(bit, _)| slot.accepts_any(*bit))
            .map(|(_, words)| words.into()),
    );
    if slot.accepts_any(kind::SMALL) {
        choices.push(
            if slot.accepts_any(kind::LITERAL) {
                "a constant"
            } else {
                "an inline constant"
            }
            .into(),
        );
    }
    choices.join(", or ")
}
