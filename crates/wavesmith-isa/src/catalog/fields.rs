//! Which part of a form each bit belongs to, and what it says in one instruction.

use super::{Entry, Mnemonic, descriptions, printed};
use crate::field::NO_BIT;
use crate::operand::{Operand, kind};
use crate::tables::{Codec, Role, Slot, rule};
use crate::{Inst, Target, constant, register};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub kind: FieldKind,
    /// The operand or modifier whose whole value it holds, or else `Role::None`.
    pub role: Role,
    /// The bits of the instruction that it has, from its lowest.
    pub bits: Vec<u8>,
    /// In a form, the value of an opcode or a fixed field; in an instruction, of any.
    pub value: Option<u64>,
    /// In an instruction, what the value stands for; empty if it is no more than a number.
    pub meaning: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Opcode,
    /// An operand, a bit that goes with one, or what a rule works out from them.
    Operand,
    Modifier,
    /// The form gives it one value.
    Fixed,
}

impl Field {
    /// What it holds in an instruction's bytes.
    pub fn value_in(&self, bytes: &[u8]) -> u64 {
        let bit = |at: &u8| {
            bytes
                .get(usize::from(at / 8))
                .map_or(0, |it| it >> (at % 8) & 1)
        };
        self.bits
            .iter()
            .rev()
            .fold(0, |value, at| value << 1 | u64::from(bit(at)))
    }

    fn new(name: &str, kind: FieldKind, bits: Vec<u8>) -> Field {
        Field {
            name: name.into(),
            kind,
            role: Role::None,
            bits,
            value: None,
            meaning: String::new(),
        }
    }
}

impl Entry {
    /// Covers each bit once, from the highest bit of the first word on.
    pub fn fields(&self) -> Vec<Field> {
        let mut fields: Vec<_> = self.owned_fields().into_iter().map(|it| it.0).collect();
        sort(&mut fields);
        fields
    }

    /// Each field, with the slot whose value it holds.
    fn owned_fields(&self) -> Vec<(Field, Option<&'static Slot>)> {
        let (layout, pieces) = (
            self.form.layout(),
            descriptions::pieces(self.form, &self.target),
        );
        let mut words = [0; 8];
        words[..4].copy_from_slice(&layout.base);
        layout.opcode.put(&mut words, self.form.opcode_bits());
        let bytes = words.map(u32::to_le_bytes);
        let (mut fields, mut taken) = (Vec::new(), 0u128);
        let mut claim = |name: &str, kind, mut bits: Vec<u8>, slot: Option<&'static Slot>| {
            bits.retain(|&bit| bit != NO_BIT && taken >> bit & 1 == 0);
            bits.iter().for_each(|bit| taken |= 1 << bit);
            if !bits.is_empty() {
                let mut field = Field::new(name, kind, bits);
                let whole = slot.filter(|slot| !slot.has(Slot::POLICY));
                field.role = whole.map_or(Role::None, |slot| slot.role);
                let is_given = matches!(kind, FieldKind::Opcode | FieldKind::Fixed);
                field.value = is_given.then(|| field.value_in(bytes.as_flattened()));
                fields.push((field, slot));
            }
        };
        claim("op", FieldKind::Opcode, layout.opcode.bits(), None);
        for slot in layout.slots() {
            let (name, bits) = (slot.role.info().name, slot.field.bits());
            if slot.role == Role::Cache {
                for (name, part) in pieces.iter().filter(|it| bits.contains(&it.1[0])) {
                    // A single bit goes by the word that this target has for it.
                    let mut alone = [0; 8];
                    alone[usize::from(part[0] / 32)] = 1 << (part[0] % 32);
                    let word = self.spell(slot, slot.field.get(&alone).into());
                    let is_word = part.len() == 1 && !word.is_empty();
                    claim(
                        if is_word { &word } else { name },
                        FieldKind::Modifier,
                        part.clone(),
                        Some(slot),
                    );
                }
            } else if !slot.role.is_modifier() {
                let is_off = slot.accepts & !kind::WIDTHS == kind::OFF;
                claim(
                    name,
                    if is_off {
                        FieldKind::Fixed
                    } else {
                        FieldKind::Operand
                    },
                    bits,
                    Some(slot),
                );
            } else if slot.max != 0 {
                claim(name, FieldKind::Modifier, bits, Some(slot));
            }
        }
        for slot in layout.slots() {
            let bits = [
                slot.neg,
                slot.abs,
                slot.sext,
                slot.hi,
                slot.acc,
                slot.scalar,
            ];
            for (side, bit) in ["neg", "abs", "sext", "hi", "acc", "scalar"]
                .iter()
                .zip(bits)
            {
                if bit != NO_BIT {
                    let name = [slot.role.info().name, side].join("_");
                    claim(&name, FieldKind::Operand, vec![bit], None);
                }
            }
        }
        for (name, bits) in pieces {
            let is_free = layout.fixed[usize::from(bits[0] / 32)] >> (bits[0] % 32) & 1 == 0;
            let is_ruled = is_free && layout.has(rule::IMAGE | rule::RAY | rule::EXPORT);
            let kind = if is_ruled || name == "other" {
                FieldKind::Operand
            } else {
                FieldKind::Fixed
            };
            claim(name, kind, bits, None);
        }
        fields
    }
}

fn sort(fields: &mut [Field]) {
    fields.sort_by_cached_key(|field| field.bits.iter().map(|bit| bit ^ 31).min());
}

impl Inst {
    /// Its form, or those of both halves.
    pub fn entries(&self, target: &Target) -> Vec<Entry> {
        let entry = |(form, _): (crate::tables::Form, _)| Entry {
            written: Mnemonic(form.mnemonic()),
            form,
            target: *target,
        };
        self.halves().map(entry).collect()
    }

    /// The fields of `bytes`, which are this instruction's but for any bits that it does not use.
    pub fn fields(&self, target: &Target, bytes: &[u8]) -> Vec<Field> {
        let mut fields: Vec<Field> = Vec::new();
        for (entry, (_, operands)) in self.entries(target).iter().zip(self.halves()) {
            for (mut field, slot) in entry.owned_fields() {
                let (given, value) = (field.value, field.value_in(bytes));
                let is_shared = fields.iter().any(|other| other.bits == field.bits);
                if field.name == "other" || is_shared {
                    continue;
                }
                let operand = slot.and_then(|slot| {
                    let mut own = self.operands[operands.clone()].iter();
                    own.find(|it| entry.form.layout().slot(it.slot).role == slot.role)
                });
                field.meaning = match (field.kind, given, slot) {
                    (_, Some(given), _) if given != value => {
                        format!("the assembler writes {given:#x} here")
                    }
                    (FieldKind::Opcode, ..) => entry.printed().to_string(),
                    (_, _, Some(slot)) => self.meaning(entry, &field.name, slot, operand),
                    _ => String::new(),
                };
                if let Some(is_second) = entry.is_second_half()
                    && !matches!(&*field.name, "encoding" | "reserved")
                {
                    field
                        .name
                        .insert_str(0, if is_second { "y." } else { "x." });
                }
                field.value = Some(value);
                fields.push(field);
            }
        }
        self.add_tail(target, bytes, &mut fields);
        sort(&mut fields);
        fields
    }

    /// The literal, or the further addresses of an image, that follow the encoding.
    fn add_tail(&self, target: &Target, bytes: &[u8], fields: &mut Vec<Field>) {
        let tail = usize::from(self.layout().size) * 8..self.size() * 8;
        let literal = self.placed().find(|(_, it)| it.is_literal());
        let width = if literal.is_some() {
            tail.len().max(1)
        } else {
            8
        };
        for (index, start) in tail.step_by(width).enumerate() {
            let bits: Vec<_> = (start..start + width).map(|bit| bit as u8).collect();
            let (name, meaning) = match literal {
                Some((slot, operand)) => ("literal".into(), source(slot, operand, target)),
                None => (format!("addr{}", index + 1), String::new()),
            };
            let field = Field::new(&name, FieldKind::Operand, bits);
            let value = Some(field.value_in(bytes));
            fields.push(Field {
                value,
                meaning,
                ..field
            });
        }
        let list = self.operands().iter().find(|it| it.is(kind::LIST));
        for (index, entry) in list.map_or(&[][..], |it| self.list(it)).iter().enumerate() {
            let name = if index == 0 {
                "addr".into()
            } else {
                format!("addr{index}")
            };
            if let Some(field) = fields.iter_mut().find(|field| field.name == name) {
                let first = entry.index.into();
                field.meaning =
                    printed(&|out| register::print_tuple("v", first, entry.dwords, out));
            }
        }
    }

    fn meaning(&self, entry: &Entry, name: &str, slot: &Slot, operand: Option<&Operand>) -> String {
        let (target, spell) = (&entry.target, |value| entry.spell(slot, value));
        match operand {
            _ if slot.role == Role::Cache => {
                let policy = spell(slot.field.get(&self.words).into());
                let is_own = |word: &&str| word.split(':').next() == Some(name);
                policy.split(' ').find(is_own).unwrap_or_default().into()
            }
            None if slot.has(Slot::ALWAYS) && slot.tag != Role::None => spell(slot.default.into()),
            None => String::new(),
            Some(operand) if slot.tag != Role::None => spell(operand.value),
            Some(operand) if operand.is_literal() && slot.codec == Codec::Source => {
                "the literal".into()
            }
            Some(operand) => match slot.codec {
                Codec::Number => operand.value.to_string(),
                Codec::Branch => format!(
                    "{:+} bytes from the next instruction",
                    i64::from(operand.value as i16) * 4
                ),
                Codec::Source | Codec::Literal => source(slot, operand, target),
            },
        }
    }
}

/// A register or a constant, without its input modifiers.
fn source(slot: &Slot, operand: &Operand, target: &Target) -> String {
    printed(&|out| match () {
        _ if operand.is(kind::REGISTER) => register::print(operand, target, out),
        _ if operand.is(kind::CONSTANT) => constant::print(operand, slot, out),
        _ => out.extend_from_slice(b"off"),
    })
}
