//! Finishes an instruction that the matcher has begun: constants, modifiers and the literal.

use crate::constant::{self, Element, Loss};
use crate::field::{NO_BIT, Words, set_bit};
use crate::inst::Inst;
use crate::matcher::Placed;
use crate::operand::{LITERAL_CODE, LITERAL64_CODE, Operand, VECTOR_CODE, kind};
use crate::tables::{Codec, Layout, Slot, rule};
use crate::{Features, Target, cache_policy, rules};

use wavesmith_text::{Fault, Severity};

/// Takes the faults that do not stop a statement.
pub(crate) type Report<'a> = &'a mut dyn FnMut(Fault);

/// The kinds that are encoded in a bit outside the operand's field.
const HAS_OWN_BIT: u64 = kind::INPUT_MODIFIERS | kind::HIGH_HALF | kind::AGPR;

/// Counts the sources that use the constant bus, so that its rule runs only if there are several.
#[derive(Default)]
pub(crate) struct BusReads {
    pub scalars: u8,
    pub literals: u8,
}

impl Inst {
    #[inline(always)]
    pub(crate) fn encode(
        &mut self,
        placed: Placed,
        target: &Target,
        report: Report,
    ) -> Result<(), Fault> {
        let layout = self.layout();
        let mut bus = BusReads {
            scalars: placed.scalars,
            literals: 0,
        };
        self.size = layout.size;
        if placed.pending != 0 {
            bus = self.encode_pending(layout, placed.pending, bus, target, report);
        }
        if bus.literals > 0 {
            self.append_literal(bus.literals, target, report)?;
        }
        rules::apply(self, layout, &bus, target, report)?;
        self.store_bytes();
        Ok(())
    }

    pub(crate) fn encode_pair(
        &mut self,
        placed: [Placed; 2],
        target: &Target,
        report: Report,
    ) -> Result<(), Fault> {
        let mut bus = BusReads::default();
        self.size = self.layout().size;
        for ((form, range), placed) in self.halves().zip(placed) {
            bus = self.encode_pending(
                form.layout(),
                placed.pending << range.start,
                bus,
                target,
                report,
            );
        }
        if bus.literals > 0 {
            self.append_literal(bus.literals, target, report)?;
        }
        rules::apply_to_pair(self, target)?;
        self.store_bytes();
        Ok(())
    }

    /// Encodes the operands that have a bit in `pending`, and adds them to `bus`.
    #[inline(never)]
    fn encode_pending(
        &mut self,
        layout: &Layout,
        mut pending: u32,
        mut bus: BusReads,
        target: &Target,
        report: Report,
    ) -> BusReads {
        let (slot_at, words) = (layout.slot_finder(), &mut self.words);
        while let Some(operand) = self.operands.get_mut(pending.trailing_zeros() as usize) {
            let slot = slot_at(operand.slot.into());
            match slot.codec {
                Codec::Number | Codec::Branch => encode_number(operand, slot, words, report),
                Codec::Source | Codec::Literal => {
                    encode_source(operand, slot, layout, words, target, &mut bus, report)
                }
            }
            pending &= pending - 1;
        }
        bus
    }

    #[inline(always)]
    pub(crate) fn store_bytes(&mut self) {
        for (bytes, word) in self.bytes.as_chunks_mut().0.iter_mut().zip(self.words) {
            *bytes = word.to_le_bytes();
        }
    }

    /// `users` counts the operands that need the literal.
    #[inline(never)]
    fn append_literal(&mut self, users: u8, target: &Target, report: Report) -> Result<(), Fault> {
        let layout = self.layout();
        // VOP3, dual instructions and the 32-bit constant of `v_fmamk` have no room for one.
        let is_narrow = |slot: &Slot| {
            layout.size > 4 && layout.has(rule::BUS)
                || slot.codec == Codec::Literal && slot.element.bits() < 64
        };
        if target.has(Features::LLVM24)
            && let Some((_, wide)) =
                (self.placed()).find(|(slot, operand)| operand.is(kind::LIT64) && is_narrow(slot))
        {
            let message = "this operand cannot take lit64()";
            return Err(Fault::error("impossible-literal", wide.span, message));
        }
        let is_sound = users == 1
            && self.second.is_none()
            && layout.rules & (rule::LITERAL | rule::SUFFIX_SDWA) == rule::LITERAL;
        // Only sources get a code, so no other operand looks like a literal.
        let user = match is_sound {
            true => (self.operands().iter().find(|it| it.is_literal()))
                .map(|it| (layout.slot(it.slot), it)),
            false => self.check_literals(target, report)?,
        };
        let Some((slot, operand)) = user else {
            return Ok(());
        };
        let (bits, word) = (
            constant::literal_bits(operand, slot),
            usize::from(self.size / 4),
        );
        self.size += if operand.code == LITERAL64_CODE { 8 } else { 4 };
        self.words[word] = bits as u32;
        self.words[word + 1] = (bits >> 32) as u32;
        Ok(())
    }

    /// The encoding must have a literal, and all operands that need it must agree on it. Returns
    /// the operand that supplies it.
    #[inline(never)]
    fn check_literals(
        &self,
        target: &Target,
        report: Report,
    ) -> Result<Option<(&'static Slot, &Operand)>, Fault> {
        let layout = self.layout();
        let literals = self.placed().filter(|(slot, operand)| {
            matches!(slot.codec, Codec::Source | Codec::Literal) && operand.is_literal()
        });
        let mandatory = literals
            .clone()
            .find(|(slot, _)| slot.codec == Codec::Literal);
        let Some((slot, first)) = mandatory.or(literals.clone().next()) else {
            return Ok(None);
        };
        // LLVM refuses a literal too many only if it has counted it. One that it misses is a trap.
        let is_counted = |(_, operand): &(&Slot, &Operand)| !operand.is(kind::UNCHECKED);
        let counted = literals.clone().filter(is_counted);
        if !layout.has(rule::LITERAL) || layout.has(rule::SUFFIX_SDWA) {
            let gpu = target.processor().name;
            let message =
                format!("this constant needs a literal, which this encoding lacks on {gpu}");
            let fault = |severity, span| {
                Fault::new(severity, "literal", span, message)
                    .with_help("move it to a register first")
            };
            match counted
                .clone()
                .next()
                .filter(|_| !layout.has(rule::SUFFIX_SDWA | rule::SUFFIX_DPP))
            {
                Some((_, operand)) => return Err(fault(Severity::Error, operand.span)),
                None => report(fault(Severity::Trap, first.span)),
            }
        }
        if !layout.has(rule::LITERAL) {
            return Ok(None);
        }
        // In vector instructions LLVM 22 tells -1 from 0xffffffff.
        let tells_signs = layout.has(rule::BUS) && !target.has(Features::NEWER);
        if let Some(fault) = second_literal(counted, tells_signs, Severity::Error) {
            return Err(fault);
        }
        second_literal(literals, tells_signs, Severity::Trap)
            .into_iter()
            .for_each(report);
        Ok(Some((slot, first)))
    }
}

#[inline(always)]
fn encode_source(
    operand: &mut Operand,
    slot: &Slot,
    layout: &Layout,
    words: &mut Words,
    target: &Target,
    bus: &mut BusReads,
    report: Report,
) {
    if operand.is(kind::SCALAR) {
        bus.scalars += u8::from(slot.has(Slot::SOURCE));
        if operand.is(kind::STATUS | kind::APERTURE) && slot.field.mask < 0xff {
            let message = "this field is too short for this register, and would name another";
            report(Fault::trap("value-cut", operand.span, message));
        }
        if slot.has(Slot::OMITS_VCC) && operand.is(kind::VCC) {
            return;
        }
    } else if operand.kind == kind::SMALL
        && slot.codec == Codec::Source
        && slot.element.has_inline()
    {
        operand.code = constant::small_code(operand.value);
    } else if operand.is(kind::CONSTANT | kind::SYMBOL) {
        encode_constant(operand, slot, layout, target, report);
        bus.literals += u8::from(operand.is_literal());
    }
    slot.field.put(words, operand.code.into());
    if slot.scalar != NO_BIT && operand.code < VECTOR_CODE {
        set_bit(words, slot.scalar);
    }
    if operand.is(HAS_OWN_BIT) {
        set_own_bits(operand, slot, words, report);
    }
}

#[inline(never)]
fn set_own_bits(operand: &Operand, slot: &Slot, words: &mut Words, report: Report) {
    let mut set = |kind, bit| {
        if operand.is(kind) {
            set_bit(words, bit);
            if bit == NO_BIT && kind & kind::INPUT_MODIFIERS != 0 {
                let message =
                    "this encoding has no bit for the input modifier, so it would do nothing";
                report(Fault::trap("ignored-modifier", operand.span, message));
            }
        }
    };
    set(kind::NEG, slot.neg);
    set(kind::ABS, slot.abs);
    set(kind::SEXT, slot.sext);
    set(kind::HIGH_HALF, slot.hi);
    set(kind::AGPR, slot.acc);
}

#[inline(always)]
fn encode_number(operand: &mut Operand, slot: &Slot, words: &mut Words, report: Report) {
    if operand.is(kind::SYMBOL) {
        return;
    } else if operand.is(kind::FLOAT) && slot.has(Slot::INTEGER | Slot::OPTIONAL) {
        // The only floats that these slots take are zero, or as good as zero.
        operand.value = 0;
    }
    if slot.default != 0 {
        slot.field.clear(words);
    }
    slot.field.put(words, operand.value as u32);
    if operand.value & !i64::from(slot.field.mask) != 0 {
        report_cut(operand, slot, report);
    }
}

fn second_literal<'a>(
    mut literals: impl Iterator<Item = (&'static Slot, &'a Operand)>,
    tells_signs: bool,
    severity: Severity,
) -> Option<Fault> {
    let identity =
        |slot: &Slot, operand: &Operand| match tells_signs && slot.element != Element::F64 {
            true => operand.value as u64,
            false => constant::literal_bits(operand, slot),
        };
    let (first_slot, first) = literals.next()?;
    let (_, other) = literals.find(|(slot, other)| {
        first.is(kind::SYMBOL)
            || other.is(kind::SYMBOL)
            || identity(slot, other) != identity(first_slot, first)
    })?;
    let message = "an instruction has room for one literal, and this is a second";
    let fault = Fault::new(severity, "literal", other.span, message);
    Some(
        fault
            .with_label(first.span, "the first")
            .with_help("move one to a register first"),
    )
}

/// Gives a constant its code, and its bits at the slot's size.
#[inline(never)]
fn encode_constant(
    operand: &mut Operand,
    slot: &Slot,
    layout: &Layout,
    target: &Target,
    report: Report,
) {
    if operand.is(kind::SYMBOL) {
        operand.code = if slot.element.bits() == 64 {
            LITERAL64_CODE
        } else {
            LITERAL_CODE
        };
        return;
    }
    // The matcher has seen that it fits.
    let Ok(encoded) = constant::encode(operand, slot, layout, target) else {
        return;
    };
    (operand.code, operand.value) = (encoded.code, encoded.value);
    if slot.folds() {
        operand.kind &= !(kind::NEG | kind::ABS);
    }
    operand.kind &= slot.accepts | !kind::SEXT;
    operand.kind |= if encoded.is_unchecked {
        kind::UNCHECKED
    } else {
        0
    };
    let (severity, name, message) = match encoded.loss {
        None => return,
        Some(Loss::LowHalfOfDouble) => (
            Severity::Warning,
            "inexact-literal",
            "a literal holds only the high 32 bits of this double; the rest become zero",
        ),
        Some(Loss::HighHalf) => (
            Severity::Trap,
            "value-cut",
            "lit() holds 32 bits, and this value has more",
        ),
        Some(Loss::FloatInShortInteger) => (
            Severity::Trap,
            "value-cut",
            "this becomes a 32-bit float, of which the operand reads the low 16 bits",
        ),
        Some(Loss::Literal64InLongEncoding) => (
            Severity::Trap,
            "impossible-literal",
            "this makes a 64-bit literal, which only the 32-bit encodings have",
        ),
    };
    report(Fault::new(severity, name, operand.span, message));
}

/// Reports a number that has bits that its field lacks, unless nothing is lost, as when a signed
/// field holds a negative number.
#[cold]
fn report_cut(operand: &Operand, slot: &Slot, report: Report) {
    let (value, bits) = (operand.value, u32::from(slot.dwords));
    let is_list = slot.has(Slot::LIST);
    let is_harmless = match () {
        _ if slot.has(Slot::POLICY) => {
            value & cache_policy::ENCODED == value & i64::from(slot.field.mask)
        }
        _ if slot.has(Slot::PADDED) => true,
        _ if slot.has(Slot::BOOLEAN) => value == 1,
        _ if slot.has(Slot::TIED) => value >> 2 == 0b11,
        _ => {
            !is_list
                && bits > 0
                && (slot.min < 0 || slot.codec == Codec::Branch)
                && constant::fits(value, bits)
        }
    };
    if is_harmless {
        return;
    }
    let name = slot.role.info().name;
    let message = match () {
        _ if is_list || bits == 0 => {
            format!("the encoding has no bit for this part of `{name}`, so it would do nothing")
        }
        _ if operand.is(kind::FLOAT) => "this field holds an integer".into(),
        _ => format!(
            "{value} does not fit: the field holds 0 to {}",
            (1u64 << bits) - 1
        ),
    };
    report(Fault::trap(
        if is_list || bits == 0 {
            "ignored-modifier"
        } else {
            "value-cut"
        },
        operand.span,
        message,
    ));
}
