//! Decodes the commonest instructions without encoding them again.
//!
//! An instruction is sure to assemble back to its bytes if all of this holds:
//!
//! 1. Its printed mnemonic reaches no earlier form, so the matcher tries this one first.
//! 2. Each operand has only one encoding, and its slot takes it without a trap.
//! 3. Every bit that no operand was read from is as the form has it.
//! 4. The rules pass.
//!
//! Anything else is left to the general decoder. The tests compare the two.

use super::fields::{self, SIZING};
use super::round_trip::{RoundTrip, printed_variant};
use super::{index, load};
use crate::constant::{self, Element};
use crate::encode::BusReads;
use crate::field::NO_BIT;
use crate::inst::Inst;
use crate::operand::{LITERAL_CODE, Operand, VCC_CODE, VECTOR_CODE, kind};
use crate::register::{self, File};
use crate::tables::{Codec, Form, SLOTS, Slot, rule, variant};
use crate::{Target, matcher, rules};

/// What this decoder needs of a slot, for an instruction of at most 64 bits.
#[derive(Clone, Copy)]
struct PlainSlot {
    /// The bits of the instruction that the operand is read from.
    read: u64,
    /// Those of them that are outside its field: input modifiers, and the choice of a register file.
    marks: u64,
    /// The bits of `read` when the operand is left out; all ones if it must be written.
    unwritten: u64,
    /// The kinds of a vector register here, but for those that depend on its number.
    vector: u64,
    /// The source code is the instruction, rotated right, masked, and with `base` set.
    mask: u16,
    base: u16,
    rotation: u8,
    /// The last code at which a vector register fits; 0 if the slot takes none.
    last_vector: u16,
}

/// The `base` of a slot that does not hold a source code that can be read here.
const NO_SOURCE: u16 = 512;

static PLAIN_SLOTS: [PlainSlot; SLOTS.len()] = {
    let (mut all, mut index) = ([PlainSlot::of(&SLOTS[0]); SLOTS.len()], 0);
    while index < all.len() {
        all[index] = PlainSlot::of(&SLOTS[index]);
        index += 1;
    }
    all
};

const fn bit(at: u8) -> u64 {
    if at < 64 { 1 << at } else { 0 }
}

impl PlainSlot {
    const fn of(slot: &Slot) -> PlainSlot {
        let field = &slot.field;
        let is_source = matches!(slot.codec, Codec::Source)
            && !field.is_split()
            && slot.accepts & kind::HALF == 0
            && slot.scalar == NO_BIT;
        let (takes_vgpr, takes_agpr) = (
            slot.accepts & kind::VGPR != 0,
            slot.accepts & kind::AGPR != 0,
        );
        let marks = bit(slot.neg) | bit(slot.abs) | bit(slot.sext) | bit(slot.acc);
        let base = match field.mask {
            _ if !is_source => NO_SOURCE,
            0 if slot.accepts & kind::VCC != 0 => VCC_CODE,
            0 => NO_SOURCE,
            ..256 if takes_vgpr || takes_agpr => VECTOR_CODE,
            _ => 0,
        };
        let has_vectors = is_source && (takes_vgpr || takes_agpr);
        let file = if takes_vgpr { kind::VGPR } else { kind::AGPR };
        PlainSlot {
            read: field.spread(!0) | marks,
            marks,
            unwritten: match fields::unwritten(slot) {
                Some(value) if marks == 0 => field.spread(value),
                _ => !0,
            },
            vector: match slot.dwords {
                _ if !has_vectors => 0,
                1 => file | kind::UPPER | kind::width(1),
                dwords => file | kind::UPPER | kind::ODD | kind::width(dwords),
            },
            mask: if is_source { field.mask as u16 } else { 0 },
            base,
            rotation: field
                .lowest_bit()
                .wrapping_sub(field.mask.trailing_zeros() as u8),
            last_vector: if has_vectors {
                512 - slot.dwords as u16
            } else {
                0
            },
        }
    }
}

impl Inst {
    /// Returns whether `bytes` start with a plain instruction. If not, `self` means nothing.
    #[inline(never)]
    pub(super) fn decode_plain(&mut self, target: &Target, bytes: &[u8]) -> bool {
        self.words = load(bytes);
        for form in index::starting_with(self.words[0], target) {
            if index::fits(form, &self.words, target) {
                return is_tried_first(form, target)
                    && self.read_plain(form, target).is_some()
                    && usize::from(self.size) <= bytes.len();
            } else if form.has_prefix() {
                break;
            }
        }
        false
    }

    #[inline(never)]
    fn read_plain(&mut self, form: Form, target: &Target) -> Option<()> {
        let layout = form.layout();
        if layout.size > 8 || layout.has(SIZING | rule::BARE_HALVES) {
            return None;
        }
        let own = u64::MAX >> (64 - 8 * u32::from(layout.size));
        let bits = (u64::from(self.words[0]) | u64::from(self.words[1]) << 32) & own;
        (self.form, self.second, self.size) = (form, None, layout.size);
        let (mut read, mut kinds, mut count) = (0, 0, 0);
        let mut bus = BusReads::default();
        for (index, &number) in layout.slot_numbers().iter().enumerate() {
            let (plain, slot) = (
                &PLAIN_SLOTS[usize::from(number)],
                &SLOTS[usize::from(number)],
            );
            read |= plain.read;
            let code = bits.rotate_right(plain.rotation.into()) as u16 & plain.mask | plain.base;
            let operand = if (VECTOR_CODE..=plain.last_vector).contains(&code) {
                // Bit 7 of the number makes a register `UPPER`, and bit 0 makes a tuple `ODD`.
                let lacks = (u64::from(!code & 0x80) * (kind::UPPER >> 7))
                    | (u64::from(!code & 1) * kind::ODD);
                let operand = self.operands.get_mut(count)?;
                *operand = Operand {
                    kind: plain.vector & !lacks,
                    code,
                    dwords: slot.dwords,
                    ..Operand::default()
                };
                operand
            } else if bits & plain.read == plain.unwritten {
                continue;
            } else if code == VCC_CODE && matches!(slot.dwords, 1 | 2) {
                bus.scalars += u8::from(slot.on_bus != 0);
                let operand = self.operands.get_mut(count)?;
                *operand = Operand::vcc(slot.dwords);
                operand
            } else {
                self.read_other(count, slot, code, target, &mut bus)?
            };
            if bits & plain.marks != 0 {
                mark(operand, slot, bits)?;
            }
            if operand.kind & !slot.accepts != 0 {
                return None;
            }
            operand.slot = index as u8;
            (kinds, count) = (kinds | operand.kind, count + 1);
        }
        (self.kinds, self.count) = (kinds, count as u8);
        // `index::fits` has seen to the fixed bits and the opcode.
        let base = u64::from(layout.base[0]) | u64::from(layout.base[1]) << 32;
        if (bits ^ base) & !(read | layout.opcode.spread(!0)) != 0 {
            return None;
        }
        let mut is_faultless = true;
        rules::apply(self, layout, &bus, target, &mut |_| is_faultless = false).ok()?;
        self.store_bytes();
        is_faultless.then_some(())
    }

    /// Stores an operand that is no vector register at `index`.
    #[inline(never)]
    fn read_other(
        &mut self,
        index: usize,
        slot: &Slot,
        code: u16,
        target: &Target,
        bus: &mut BusReads,
    ) -> Option<&mut Operand> {
        let operand = match code {
            ..128 => {
                let last = i64::from(code) + i64::from(slot.dwords) - 1;
                let numbered = register::tuple(File::Scalar, code.into(), last, target);
                let register =
                    numbered.or_else(|| register::scalar_at(code, slot.dwords, target))?;
                bus.scalars += u8::from(register.kind as u32 & slot.on_bus != 0);
                register
            }
            128..=208 if slot.takes_small => constant::small_operand(code),
            LITERAL_CODE => {
                bus.literals += 1;
                self.plain_literal(slot, target)?
            }
            NO_SOURCE => match slot.codec {
                Codec::Number | Codec::Branch => self.plain_number(slot, target)?,
                Codec::Source if slot.field.mask == 0 => Operand {
                    kind: kind::OFF,
                    ..Operand::default()
                },
                _ => return None,
            },
            _ => return None,
        };
        let place = self.operands.get_mut(index)?;
        *place = operand;
        Some(place)
    }

    /// A 32-bit literal that the assembler would not make an inline constant.
    #[inline(always)]
    fn plain_literal(&mut self, slot: &Slot, target: &Target) -> Option<Operand> {
        let layout = self.layout();
        let value = i64::from(self.words[usize::from(layout.size / 4)]);
        self.size = layout.size + 4;
        let is_plain = layout.rules & (rule::LITERAL | rule::SUFFIX_SDWA) == rule::LITERAL
            && slot.accepts_any(kind::LITERAL)
            && slot.element == Element::B32
            && constant::inline_code(value, Element::B32, target).is_none();
        is_plain.then_some(Operand {
            code: LITERAL_CODE,
            ..Operand::integer(value)
        })
    }

    #[inline(always)]
    fn plain_number(&self, slot: &Slot, target: &Target) -> Option<Operand> {
        let (layout, mut round_trip) = (self.layout(), RoundTrip::Operands);
        let bits = slot.field.get(&self.words);
        let operand = fields::number(slot, bits, layout, target, &mut round_trip)?;
        let is_plain = round_trip == RoundTrip::Operands
            && slot.field.mask != 0
            && matcher::refusal(slot, &operand, layout, target).is_none();
        is_plain.then_some(operand)
    }
}

/// Whether the matcher starts with this form when it reads the printed mnemonic.
#[inline(always)]
fn is_tried_first(form: Form, target: &Target) -> bool {
    let printed = printed_variant(form.layout());
    let mut forms = Form::all_of(form.mnemonic(), target);
    form.variants() & (variant::DUAL_X | variant::DUAL_Y) == 0
        && forms.find(|it| it.variants() & printed != 0 && (*it == form || it.is_on(target)))
            == Some(form)
}

/// Applies the bits outside the field. On a constant they can have other spellings.
#[inline(never)]
fn mark(operand: &mut Operand, slot: &Slot, bits: u64) -> Option<()> {
    let marked = |at, kind| if bits & bit(at) != 0 { kind } else { 0 };
    let accumulator = marked(slot.acc, kind::VGPR | kind::AGPR);
    if !operand.is(if accumulator == 0 {
        kind::REGISTER
    } else {
        kind::VGPR
    }) {
        return None;
    }
    operand.kind ^= accumulator;
    operand.kind |=
        marked(slot.neg, kind::NEG) | marked(slot.abs, kind::ABS) | marked(slot.sext, kind::SEXT);
    Some(())
}

/// Otherwise the matcher could give an operand to an earlier slot than it was read from.
#[test]
fn no_optional_slot_takes_the_operand_of_a_later_one() {
    let mut families = Vec::from_iter(crate::Processor::all().iter().map(Target::new));
    families.dedup_by_key(|target| target.family());
    for target in &families {
        for form in crate::catalog::Mnemonic::all().flat_map(|it| Form::all_of(it.0, target)) {
            let mut slots = form.layout().slots();
            while let Some(slot) = slots.next() {
                let is_rival = |later: &Slot| {
                    later.tag == slot.tag && later.accepts & slot.accepts & !kind::WIDTHS != 0
                };
                let is_skipped = fields::unwritten(slot).is_some() && !slot.has(Slot::IMPLIED);
                assert!(
                    !is_skipped || !slots.clone().any(is_rival),
                    "{}",
                    form.name()
                );
            }
        }
    }
}
