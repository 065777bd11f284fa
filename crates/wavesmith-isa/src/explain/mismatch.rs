//! Words the first mismatch between a statement and its nearest form as a fault.

use super::nearest::{Mismatch, positional};
use super::operand::Refused;
use super::{Availability, Statement, describe, forms, not_on_target};
use crate::Target;
use crate::matcher::{self, Refusal};
use crate::operand::{Operand, kind};
use crate::tables::{Form, MNEMONICS, Role, Slot};
use wavesmith_text::{Fault, Span};

fn takes(form: Form, tag: Role) -> bool {
    form.layout().slots().any(|slot| slot.tag == tag)
}

impl Statement<'_> {
    pub(super) fn fault(&self, form: Form, position: usize, mismatch: Mismatch) -> Fault {
        let operands = self.operands;
        let span = (operands.get(position)).map_or(Span::new(self.end, self.end), |it| it.span);
        match mismatch {
            Mismatch::Missing(slot) => self.missing(form, slot, position, span),
            Mismatch::Refused(slot, refusal) => {
                self.refused(form, slot, &operands[position], refusal)
            }
            Mismatch::Surplus if operands[position].tag.is_modifier() => {
                self.unexpected_modifier(position)
            }
            Mismatch::Surplus => self.surplus(form, position),
            Mismatch::Repeated { first } => {
                let name = describe::modifier(operands[first].tag);
                let help = match operands[first].tag {
                    Role::Cache => "write its words next to each other",
                    _ => "remove one",
                };
                Fault::error("repeated-modifier", span, format!("{name} is given twice"))
                    .with_label(operands[first].span, "first here")
                    .with_help(help)
            }
            Mismatch::Late { after } => {
                let [late, early] =
                    [position, after].map(|at| describe::modifier(operands[at].tag));
                Fault::error(
                    "modifier-order",
                    span,
                    format!("{late} must come before {early}"),
                )
                .with_label(operands[after].span, "before this")
                .with_help(format!("the order is {}", modifiers_of([form]).join(", ")))
            }
        }
    }

    fn name(&self) -> &'static str {
        MNEMONICS.name(self.mnemonic.index)
    }

    /// As in "`v_mov_b32` takes 2 operands here".
    fn arity(&self, form: Form) -> String {
        let slots = positional(form.layout());
        let most = slots.clone().count();
        let least = slots.filter(|slot| !slot.has(Slot::OPTIONAL)).count();
        let count = match (least, most) {
            (_, 0) => "no operands".into(),
            (1, 1) => "1 operand".into(),
            _ if least == most => format!("{most} operands"),
            _ => format!("{least} to {most} operands"),
        };
        format!("`{}` takes {count}", self.name())
    }

    fn missing(&self, form: Form, slot: &Slot, position: usize, span: Span) -> Fault {
        let wanted = describe::slot(slot);
        if slot.role.is_modifier() {
            let message = format!("`{}{}` needs {wanted}", self.name(), self.suffix());
            let fault = Fault::error("operand-count", span, message);
            return match describe::example(slot.tag) {
                Some(example) => fault.with_help(format!("add one, such as `{example}`")),
                None => fault,
            };
        }
        let place = match position == self.operands.len() {
            true => "at the end",
            false => "before this",
        };
        let message = format!("an operand is missing {place}: expected {wanted}");
        Fault::error("operand-count", span, message).with_help(self.arity(form))
    }

    fn surplus(&self, form: Form, position: usize) -> Fault {
        let operand = &self.operands[position];
        let count = self.operands.iter().filter(|it| !it.tag.is_modifier());
        if operand.is(kind::SYMBOL) {
            let message = format!(
                "this is neither an operand nor a modifier of `{}`",
                self.name()
            );
            return Fault::error("unknown-modifier", operand.span, message)
                .with_help(modifier_list(self.mnemonic.index, self.target));
        }
        let message = format!("{}, not {}", self.arity(form), count.count());
        Fault::error("operand-count", operand.span, message)
    }

    fn refused(&self, form: Form, slot: &'static Slot, operand: &Operand, why: Refusal) -> Fault {
        let (span, target) = (operand.span, self.target);
        let takes_it = |form: Form, target: &Target| {
            let fits = |it| matcher::refusal(it, operand, form.layout(), target).is_none();
            form.layout().slot_for(slot.role).is_some_and(fits)
        };
        if why == Refusal::Range && slot.role.is_modifier() && (slot.min, slot.max) == (0, 0) {
            let what = format!("{} on this instruction", describe::modifier(slot.tag));
            return not_on_target(span, &what, target, |other| {
                let mut slots = self.forms(other).flat_map(|form| form.layout().slots());
                slots.any(|it| it.tag == slot.tag && it.max != 0)
            });
        }
        let is_encodings = self.forms(target).any(|other| {
            describe::encoding(other) != describe::encoding(form) && takes_it(other, target)
        });
        let encoding = if is_encodings {
            describe::encoding(form)
        } else {
            ""
        };
        let refused = Refused {
            slot,
            operand,
            target,
            encoding,
        };
        refused.fault(why)
    }

    /// A modifier that the nearest form has no slot for.
    fn unexpected_modifier(&self, position: usize) -> Fault {
        let Operand { tag, span, .. } = self.operands[position];
        let (name, target) = (describe::modifier(tag), self.target);
        let forms_taking = || self.forms(target).filter(|&form| takes(form, tag));
        if forms_taking().next().is_none() {
            return absent_modifier(self.mnemonic.index, tag, span, target);
        }
        let conflict = |message| Fault::error("modifier-conflict", span, message);
        let mut reached = forms_taking().filter(|&form| self.reaches(form)).peekable();
        if reached.peek().is_none() {
            let (instruction, suffix) = (self.name(), self.suffix());
            return conflict(format!("`{instruction}{suffix}` has no field for {name}"));
        }
        let reached: Vec<_> = reached.collect();
        let excludes = |other: &&Operand| {
            other.tag.is_modifier() && !reached.iter().any(|&form| takes(form, other.tag))
        };
        match self.operands.iter().find(excludes) {
            Some(other) => {
                let (gpu, rival) = (target.processor().name, describe::modifier(other.tag));
                let message = format!("on {gpu}, no encoding of this has both {name} and {rival}");
                conflict(message)
                    .with_label(other.span, "the other one")
                    .with_help("remove one")
            }
            None => conflict(format!(
                "no encoding of this has {name} with the other modifiers"
            )),
        }
    }
}

/// For a modifier that no form of the instruction has on this target.
pub(crate) fn absent_modifier(mnemonic: usize, tag: Role, span: Span, target: &Target) -> Fault {
    let has = |other: &Target| forms(mnemonic, other).any(|form| takes(form, tag));
    let name = describe::modifier(tag);
    if Availability::of(has).is_some() {
        return not_on_target(span, &format!("{name} on this instruction"), target, has);
    }
    let message = format!("`{}` does not take {name}", MNEMONICS.name(mnemonic));
    Fault::error("unknown-modifier", span, message).with_help(modifier_list(mnemonic, target))
}

pub(super) fn modifier_list(mnemonic: usize, target: &Target) -> String {
    match modifiers_of(forms(mnemonic, target)) {
        none if none.is_empty() => "it takes no modifiers".into(),
        some => format!("it takes {}", some.join(", ")),
    }
}

fn modifiers_of(forms: impl IntoIterator<Item = Form>) -> Vec<String> {
    let mut names = Vec::new();
    for slot in forms.into_iter().flat_map(|form| form.layout().slots()) {
        let name = describe::modifier(slot.tag);
        if slot.role.is_modifier() && slot.max != 0 && !names.contains(&name) {
            names.push(name);
        }
    }
    names
}
