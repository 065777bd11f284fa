//! Shows that a decoded instruction assembles back to its bytes, by assembling it.

use super::Reason;
use crate::Target;
use crate::common_operand::Window;
use crate::inst::Inst;
use crate::operand::{LITERAL64_CODE, Operand, kind};

use crate::tables::{Codec, Form, Layout, Role, Syntax, rule, variant};
use wavesmith_text::{Cursor, Literals, Severity, name};

/// How much of the assembler has to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RoundTrip {
    /// Every operand reads back as it is printed, so matching and encoding them is enough.
    Operands,
    /// The instruction is printed and parsed.
    Text,
}

/// Other ways to write the same bits, for when the usual one assembles to others.
const SPELLINGS: [fn(&mut Inst) -> bool; 4] = [
    |inst| inst.force_literal(|bits| bits as i64),
    |inst| inst.force_literal(|bits| (bits as i32).into()),
    Inst::spell_as_numbers,
    Inst::spell_suffix,
];

#[inline(always)]
pub(super) fn printed_variant(layout: &Layout) -> u16 {
    match () {
        _ if layout.has(rule::SUFFIX_E32) => variant::E32,
        _ if layout.has(rule::SUFFIX_E64) && layout.has(rule::SUFFIX_DPP) => variant::E64_DPP,
        _ if layout.has(rule::SUFFIX_E64) => variant::E64,
        _ if layout.has(rule::SUFFIX_DPP) => variant::DPP,
        _ if layout.has(rule::SUFFIX_SDWA) => variant::SDWA,
        _ => variant::UNSUFFIXED,
    }
}

impl Inst {
    #[inline(always)]
    pub(super) fn verify(&mut self, round_trip: RoundTrip, target: &Target) -> Result<(), Reason> {
        if round_trip == RoundTrip::Operands {
            let (form, words, bytes) = (self.form, self.words, self.bytes);
            if self.verify_operands(target) {
                return Ok(());
            }
            (self.words, self.bytes) = (words, bytes);
            let read = self.read(form, None, target);
            read.map_err(|role| Reason::Operand(role.name()))?;
        }
        self.verify_text(target)
            .or_else(|reason| self.respell(reason, target))
    }

    #[inline(always)]
    fn verify_operands(&mut self, target: &Target) -> bool {
        let (forms, variant) = (
            Form::all_of(self.form.mnemonic(), target),
            printed_variant(self.layout()),
        );
        let (words, size) = (self.words, self.size);
        let mut is_faultless = true;
        let result = self.choose(forms, variant, target, &mut |_| is_faultless = false);
        let has_same_words = (0..usize::from(size / 4)).all(|at| words[at] == self.words[at]);
        matches!(result, Some(Ok(()))) && is_faultless && self.size == size && has_same_words
    }

    pub(super) fn verify_text(&self, target: &Target) -> Result<(), Reason> {
        let mut text = Vec::with_capacity(256);
        self.print_plain(target, &mut text);
        // The parser is quicker where it can look a window ahead.
        text.extend([b'\n'; size_of::<Window>()]);
        let mut cursor = Cursor::new(&text);
        let mnemonic = cursor.token_span();
        cursor.name();
        let (mut parsed, mut literals) = (Inst::default(), Literals::default());
        let result = parsed.parse(target, mnemonic, &mut cursor, &mut literals);
        // What the hardware cannot do is still said exactly by the text.
        let trap = literals
            .reported
            .into_iter()
            .find(|it| it.severity != Severity::Warning && it.name != name::HARDWARE_LIMIT);
        match result.err().or(trap) {
            Some(fault) => Err(Reason::Refused(fault.0.message)),
            None if parsed.bytes() == self.bytes() => Ok(()),
            None => Err(Reason::StrayBits),
        }
    }

    #[cold]
    fn respell(&mut self, reason: Reason, target: &Target) -> Result<(), Reason> {
        for spell in SPELLINGS {
            let mut other = *self;
            if spell(&mut other) && other.verify_text(target).is_ok() {
                *self = other;
                return Ok(());
            }
        }
        Err(match reason {
            Reason::StrayBits if self.literal().is_some() => Reason::Literal,
            reason => reason,
        })
    }

    /// Puts the literal inside `lit()` or `lit64()`.
    fn force_literal(&mut self, value: fn(u64) -> i64) -> bool {
        let Some(literal) = self.literal() else {
            return false;
        };
        let wrapper = if literal.size == 8 {
            kind::LIT64
        } else {
            kind::LIT
        };
        let written = *self;
        for (operand, (slot, _)) in self.operands.iter_mut().zip(written.placed()) {
            let is_wrapped = slot.codec == Codec::Source || operand.code == LITERAL64_CODE;
            if is_wrapped && operand.is_literal() {
                (operand.kind, operand.value) = (operand.kind | wrapper, value(literal.value));
            }
        }
        true
    }

    /// LLVM prints a few long forms, such as `v_nop_e64`, like their short ones.
    fn spell_suffix(&mut self) -> bool {
        self.form = self.form.suffixed();
        printed_variant(self.layout()) == variant::UNSUFFIXED
            && self.form.variants() & variant::E32 == 0
    }

    /// Writes a number for an operand such as that of `s_waitcnt`, whose words leave bits out.
    fn spell_as_numbers(&mut self) -> bool {
        let is_symbolic =
            |role: Role| matches!(role.info().syntax, Syntax::Operand | Syntax::Shared);
        let Some(index) = self.placed().position(|(slot, _)| is_symbolic(slot.role)) else {
            return false;
        };
        let operand = &mut self.operands[index];
        *operand = Operand {
            kind: kind::INTEGER,
            ..*operand
        };
        true
    }
}
