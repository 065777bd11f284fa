//! What each operand of a form takes, and which registers the form uses without naming them.

use super::{Entry, descriptions};
use crate::operand::kind;
use crate::rules::image;
use crate::tables::{Codec, NAMED_REGISTERS, Role, Slot, rule};
use crate::{Inst, Instruction, Tags};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Operand {
    pub role: Role,
    pub class: String,
    /// The sizes that its registers can have, or the size of its field.
    pub bits: Vec<u16>,
    /// The size of a buffer load's result with `tfe`, which adds a register.
    pub bits_with_tfe: Option<u16>,
    /// The kinds of register and constant that it takes.
    pub accepts: Vec<&'static str>,
    /// `even` and `low128`.
    pub limits: Vec<&'static str>,
    /// `neg`, `abs` and `sext`.
    pub modifiers: Vec<&'static str>,
    /// The names that a symbolic operand is written with.
    pub words: Vec<String>,
    /// For a plain number.
    pub range: Option<(i64, i64)>,
    pub is_optional: bool,
    pub usage: Use,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Use {
    pub reads: bool,
    pub writes: bool,
}

const KINDS: [(u64, &str); 14] = [
    (kind::VGPR, "vgpr"),
    (kind::HALF, "half"),
    (kind::AGPR, "agpr"),
    (kind::LIST, "list"),
    (kind::NUMBERED, "sgpr"),
    (kind::VCC, "vcc"),
    (kind::EXEC, "exec"),
    (kind::M0, "m0"),
    (kind::NULL, "null"),
    (kind::STATUS, "status"),
    (kind::LDS_DIRECT, "lds_direct"),
    (kind::SMALL, "inline"),
    (kind::LITERAL, "literal"),
    (kind::OFF, "off"),
];
const INPUT_MODIFIERS: [(u64, &str); 3] =
    [(kind::NEG, "neg"), (kind::ABS, "abs"), (kind::SEXT, "sext")];

fn names(kinds: u64, known: &[(u64, &'static str)]) -> Vec<&'static str> {
    let present = known.iter().filter(|(bit, _)| kinds & bit != 0);
    present.map(|&(_, name)| name).collect()
}

/// The numbers that a slot takes and its field holds.
pub(super) fn range(slot: &Slot) -> (i64, i64) {
    let least = if slot.min == i64::MIN { 0 } else { slot.min };
    (least, slot.max.min((1 << slot.dwords) - 1).max(least))
}

impl Entry {
    /// The operands that are written, in order. `example` tells which are read and written.
    pub fn operands(&self, example: Option<&Inst>) -> Vec<Operand> {
        let slots = self
            .form
            .layout()
            .slots()
            .filter(|it| !it.role.is_modifier());
        let written = slots.enumerate().filter(|(_, it)| !it.has(Slot::IMPLIED));
        let operand = |(position, slot): (usize, &Slot)| {
            let mut operand = Operand {
                role: slot.role,
                class: descriptions::class(self.form, position).into(),
                bits: vec![slot.dwords.into()],
                is_optional: slot.has(Slot::OPTIONAL),
                usage: self.usage(slot, example),
                ..Operand::default()
            };
            match slot.codec {
                Codec::Source => self.describe_source(slot, &mut operand),
                Codec::Literal => {
                    operand.bits = vec![slot.element.bits() as u16];
                    operand.accepts = vec!["literal"];
                }
                Codec::Number if slot.tag == Role::None => operand.range = Some(range(slot)),
                Codec::Number => operand.words = self.words(slot),
                Codec::Branch => {}
            }
            operand
        };
        written.map(operand).collect()
    }

    /// The roles of the operands that are written.
    pub fn operand_roles(&self) -> Vec<Role> {
        let is_written = |slot: &&Slot| !slot.role.is_modifier() && !slot.has(Slot::IMPLIED);
        let slots = self.form.layout().slots().filter(is_written);
        slots.map(|slot| slot.role).collect()
    }

    fn describe_source(&self, slot: &Slot, operand: &mut Operand) {
        let layout = self.form.layout();
        let has_register = |kind| {
            let mut rows = NAMED_REGISTERS.iter();
            rows.any(|row| row.kind == kind && self.target.meets(row.when))
        };
        let takes_lds_direct = slot.role == Role::Src0
            && !layout.has(rule::REVERSED | rule::NO_LDS_DIRECT)
            && has_register(kind::LDS_DIRECT);
        let mut kinds = slot.accepts;
        for (kind, is_usable) in [
            (kind::LITERAL, layout.has(rule::LITERAL)),
            (kind::NULL, has_register(kind::NULL)),
            (kind::LDS_DIRECT, takes_lds_direct),
            // LLVM takes these as results too, and in fields that are too short for them.
            (
                kind::STATUS,
                slot.field.mask >= 0xff && !matches!(slot.role, Role::Dst | Role::Cmp),
            ),
            (kind::M0 | kind::LDS_DIRECT, slot.dwords == 1),
            (kind::VCC | kind::EXEC, slot.dwords <= 2),
        ] {
            kinds &= if is_usable { !0 } else { !kind };
        }
        let ruled = self.ruled_sizes(slot);
        let is_listed = |dwords: &u8| match ruled {
            Some((least, most)) => (least..=most).contains(dwords),
            None if kinds & kind::WIDTHS == kind::WIDTHS => *dwords == slot.dwords,
            None if layout.has(rule::LOOSE_WIDTHS) => *dwords == slot.dwords,
            None => slot.accepts_any(kind::width(*dwords)),
        };
        let bits = |dwords| match slot.element.bits() {
            16 if dwords == 1 => 16,
            _ => 32 * u16::from(dwords),
        };
        operand.bits = (1..=32).filter(is_listed).map(bits).collect();
        if slot.has(Slot::SIZED) && layout.has(rule::BUFFER) && layout.slot_for(Role::Tfe).is_some()
        {
            operand.bits_with_tfe = Some(32 * u16::from(slot.dwords + 1));
        }
        operand.accepts = names(kinds, &KINDS);
        operand.modifiers = names(kinds, &INPUT_MODIFIERS);
        if kinds & kind::VECTOR != 0 {
            let has_tuples = operand.bits.iter().any(|&bits| bits > 32);
            let odd = if has_tuples { kind::ODD } else { 0 };
            operand.limits = names(!kinds, &[(odd, "even"), (kind::UPPER, "low128")]);
        }
        // An encoding without a bit for the file has only vector registers.
        if operand.class.starts_with("avreg") && kinds & kind::AGPR == 0 {
            operand.class.remove(0);
        }
        if ruled.is_some() {
            operand.class += "xn";
        }
    }

    /// The fewest and the most registers of an image operand that other operands give a size.
    fn ruled_sizes(&self, slot: &Slot) -> Option<(u8, u8)> {
        let layout = self.form.layout();
        match slot.role {
            _ if slot.accepts & kind::WIDTHS != kind::WIDTHS => None,
            Role::Addr if layout.has(rule::IMAGE) => Some(image::address_range(layout)),
            // A register for each component, and one for `tfe`.
            Role::Data if layout.has(rule::IMAGE) => {
                Some((1, 4 + u8::from(layout.slot_for(Role::Tfe).is_some())))
            }
            Role::Addr if layout.has(rule::RAY) => {
                let (builder, a16) = (
                    self.builder(),
                    layout.slots().position(|it| it.role == Role::A16),
                );
                let plain = builder.plain().ok()?;
                let size = |parts| Some(builder.assembled(parts)?.operand(Role::Addr)?.dwords);
                let short = a16.and_then(|index| builder.with(&plain, index, "a16"));
                Some((size(short.as_ref().unwrap_or(&plain))?, size(&plain)?))
            }
            _ => None,
        }
    }

    /// What the instruction does with the operand in `slot`, asked of that operand alone.
    fn usage(&self, slot: &Slot, example: Option<&Inst>) -> Use {
        let mut usage = Use::default();
        let Some(inst) = example else { return usage };
        let is_own = |(other, _): &(&Slot, _)| std::ptr::eq(*other, slot);
        if let Some((_, operand)) = inst.placed().find(is_own) {
            let alone = Inst {
                form: self.form,
                second: None,
                count: 1,
                operands: [*operand; _],
                ..*inst
            };
            let uses = Instruction::new(&alone, &self.target).uses;
            for used in uses.iter().filter(|it| it.operand.is_some()) {
                usage.reads |= used.has(Tags::READS);
                usage.writes |= used.has(Tags::WRITES);
            }
        }
        usage.reads |= !usage.writes && slot.accepts_any(kind::REGISTER);
        usage
    }

    /// The registers that `example` uses without naming them.
    pub fn implicit(&self, example: &Inst) -> Vec<(String, Use)> {
        let named = |used: &crate::Use| {
            let (reads, writes) = (used.has(Tags::READS), used.has(Tags::WRITES));
            (
                used.registers.spell(None, &self.target),
                Use { reads, writes },
            )
        };
        let instruction = Instruction::new(example, &self.target);
        instruction.uses_with(Tags::IMPLICIT).map(named).collect()
    }
}
