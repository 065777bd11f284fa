//! Why a slot does not take an operand.

use super::describe;
use super::nearest::{excess, is_lane_mask};
use crate::constant::ConstantError;
use crate::matcher::Refusal;
use crate::operand::{Operand, kind};
use crate::tables::{Codec, Role, Slot};
use crate::{Features, Target, register};
use wavesmith_text::Fault;

pub(super) struct Refused<'a> {
    pub slot: &'static Slot,
    pub operand: &'a Operand,
    pub target: &'a Target,
    /// As in " with DPP", where another encoding of the instruction takes the operand.
    pub encoding: &'static str,
}

impl Refused<'_> {
    pub fn fault(&self, refusal: Refusal) -> Fault {
        match refusal {
            Refusal::Range => self.of_range(),
            Refusal::Constant(misfit) => self.of_constant(misfit),
            Refusal::Kind => self.of_kind(),
        }
    }

    fn error(&self, name: &'static str, message: impl Into<String>) -> Fault {
        Fault::error(name, self.operand.span, message)
    }

    fn expected(&self, name: &'static str) -> Fault {
        let wanted = describe::slot(self.slot);
        let found = describe::operand(self.operand, self.target);
        self.error(
            name,
            format!("expected {wanted}{}, found {found}", self.encoding),
        )
    }

    fn of_range(&self) -> Fault {
        let (slot, &Operand { span, value, .. }) = (self.slot, self.operand);
        let stray = value & !i64::from(slot.field.mask);
        if slot.has(Slot::POLICY) {
            let message = "this instruction has no bit for this part of the cache policy";
            self.error("cache-policy", message)
                .with_help("leave it out")
        } else if slot.has(Slot::STRICT) {
            let (entry, name) = (stray.trailing_zeros() + 1, describe::modifier(slot.tag));
            let message =
                format!("entry {entry} of {name} is 1, but must be 0 on this instruction");
            self.error("out-of-range", message)
        } else if self.operand.is(kind::FLOAT) {
            self.expected("operand-mismatch")
        } else if slot.codec == Codec::Branch {
            Fault::out_of_range(span, "the distance", value, -0x8000, 0xffff)
        } else if slot.role.is_modifier() || slot.tag != Role::None {
            Fault::out_of_range(span, &describe::slot(slot), value, slot.min, slot.max)
        } else {
            Fault::out_of_range(span, "this operand", value, slot.min, slot.max)
        }
    }

    fn of_constant(&self, misfit: ConstantError) -> Fault {
        let found = describe::operand(self.operand, self.target);
        let (value, bits) = (self.operand.value, self.slot.element.bits().min(32));
        let inline = "-16 to 64, ±0.5, ±1.0, ±2.0 or ±4.0";
        let (name, message) = match misfit {
            ConstantError::TooWide => {
                let (min, max) = (-1i64 << (bits - 1), (1i64 << bits) - 1);
                let range = format!("a literal of {bits} bits holds {min} to {max}");
                (
                    "out-of-range",
                    format!("the value is {value} ({value:#x}), but {range}"),
                )
            }
            ConstantError::FloatRange => {
                let range = "is too large or too near zero for the operand's kind of float";
                ("out-of-range", format!("{found} {range}"))
            }
            ConstantError::FloatForInteger => {
                let wanted = "an integer or an inline float (±0.5, ±1.0, ±2.0 or ±4.0)";
                let message = format!("expected {wanted} for a 64-bit integer, found {found}");
                return self.error("literal", message);
            }
            ConstantError::NotInline => {
                let encoding = self.encoding;
                let message =
                    format!("expected an inline constant ({inline}){encoding}, found {found}");
                return self
                    .error("literal", message)
                    .with_help("move it to a register first");
            }
            ConstantError::Unfoldable => (
                "input-modifier",
                "here a double takes neg and abs only if written with a point".into(),
            ),
        };
        self.error(name, message)
    }

    fn of_kind(&self) -> Fault {
        let (slot, operand, encoding) = (self.slot, self.operand, self.encoding);
        let excess = excess(slot, operand);
        let only = |kinds: u64| excess & !kinds == 0;
        let details = kind::INPUT_MODIFIERS | kind::ODD | kind::UPPER;
        if excess == 0 {
            let message = "expected a plain number, found `lit()`";
            match operand.tag == slot.tag {
                true => self.error("operand-mismatch", message),
                false => self.expected("operand-mismatch"),
            }
        } else if operand.is(kind::SYMBOL) && operand.is(kind::INPUT_MODIFIERS) {
            let message = "inside an input modifier, a symbol must have a value at this line";
            self.error("not-constant", message)
                .with_help("define it before this line")
        } else if only(details) && excess & kind::INPUT_MODIFIERS != 0 {
            let names = [(kind::NEG, "neg"), (kind::ABS, "abs"), (kind::SEXT, "sext")];
            let among = |kinds: u64| {
                let names = names.iter().filter(|(bit, _)| kinds & bit != 0);
                describe::alternatives(&Vec::from_iter(names.map(|(_, name)| name)))
            };
            let taken = match among(slot.accepts) {
                none if none.is_empty() => "no input modifier".into(),
                some => format!("only {some}"),
            };
            let message = format!(
                "this operand takes {taken}{encoding}, found {}",
                among(excess)
            );
            self.error("input-modifier", message)
        } else if only(details) && excess & kind::ODD != 0 {
            let (gpu, index) = (self.target.processor().name, operand.index());
            let message = format!("on {gpu} a tuple starts at an even register, not at {index}");
            let fault = self.error("register-alignment", message);
            suggest_resized(fault, operand, operand.dwords, self.target)
        } else if only(details) {
            let message = format!(
                "in this encoding a 16-bit operand reaches only v0 to v127, not v{}",
                operand.index()
            );
            self.error("register-range", message)
        } else if only(details | kind::WIDTHS) && operand.is(kind::REGISTER) {
            self.of_width()
        } else if only(kind::COMPOUND) {
            let message =
                "a branch takes a label or a number of words, not an expression of labels";
            self.error("operand-mismatch", message)
        } else if operand.is(kind::SYMBOL) {
            let fault = self.expected("not-constant");
            match slot.accepts_any(kind::SMALL) || slot.codec != Codec::Source {
                true => fault.with_help(
                    "define it before this line: only a plain 32-bit source can wait for a value",
                ),
                false => fault,
            }
        } else {
            self.suggest_half(self.expected("operand-mismatch"))
        }
    }

    fn of_width(&self) -> Fault {
        let (slot, operand, target) = (self.slot, self.operand, self.target);
        let mut fault = self.expected("register-width");
        if is_lane_mask(slot) {
            let (lanes, bits) = (32 * slot.dwords, 32 * u32::from(operand.dwords));
            let found = describe::register(operand, target);
            fault.0.message = format!(
                "`{found}` has {bits} bits, but with waves of {lanes} lanes a mask has {lanes}"
            );
        }
        match (slot.accepts & kind::WIDTHS).count_ones() {
            1 => suggest_resized(fault, operand, slot.dwords, target),
            _ => fault,
        }
    }

    /// Suggests `v1.l` for `v1`, or the reverse: a whole register keeps a 16-bit value in its low half.
    fn suggest_half(&self, fault: Fault) -> Fault {
        let mut other = *self.operand;
        other.kind ^= kind::VGPR | kind::HALF;
        let is_either = self.operand.is(kind::VGPR | kind::HALF) && other.dwords == 1;
        if !is_either
            || other.is(kind::HIGH_HALF)
            || !self.slot.accepts_any(other.kind & kind::VECTOR)
        {
            return fault;
        }
        let text = describe::register(&other, self.target);
        let fault = fault.with_help(format!("write `{text}`"));
        fault.with_fix(other.span, text)
    }
}

/// Names the register of the right size and alignment that is nearest to `operand`. That is a fix
/// only if it starts where `operand` does: to renumber one use of a register breaks a program.
pub(crate) fn suggest_resized(
    fault: Fault,
    operand: &Operand,
    dwords: u8,
    target: &Target,
) -> Fault {
    let resized = if operand.is(kind::VGPR | kind::AGPR) {
        let odd = u16::from(dwords > 1 && target.has(Features::ALIGNED_TUPLES));
        register::vector_at(
            operand.index() & !odd,
            dwords,
            operand.is(kind::AGPR),
            target,
        )
    } else if operand.is(kind::SCALAR) {
        let alignment = u16::from(dwords).next_power_of_two().min(4);
        register::scalar_at(operand.code & !(alignment - 1), dwords, target)
    } else {
        None
    };
    let Some(resized) = resized else {
        return fault;
    };
    let text = describe::register(&resized, target);
    let before = fault
        .help
        .as_ref()
        .map_or(String::new(), |why| format!("{why}: "));
    match resized.code == operand.code {
        true => (fault.with_help(format!("{before}write `{text}`"))).with_fix(operand.span, text),
        false => fault.with_help(format!("{before}move the value, to `{text}` for example")),
    }
}
