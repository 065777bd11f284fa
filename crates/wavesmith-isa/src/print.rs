//! Prints an instruction as LLVM does.

use crate::inst::Inst;
use crate::operand::{Operand, kind};
use crate::tables::{Codec, Form, Layout, MNEMONICS, Role, SLOTS, Slot, Syntax, rule, variant};
use crate::{Target, cache_policy, constant, modifier, parse, register, rules};
use wavesmith_text::print::Print;
use wavesmith_text::{ExprId, Expressions};

const SUFFIXES: [(u64, &str); 4] = [
    (rule::SUFFIX_E32, "_e32"),
    (rule::SUFFIX_E64, "_e64"),
    (rule::SUFFIX_SDWA, "_sdwa"),
    (rule::SUFFIX_DPP, "_dpp"),
];

/// The flags of the optional slots that may be printed although no operand fills them.
const PRINTED_UNWRITTEN: u32 = Slot::IMPLIED | Slot::ALWAYS | Slot::LIST | Slot::BOOLEAN;
/// The kinds of a numbered register with no input modifier.
const PLAIN_REGISTER: u64 = NUMBERED | kind::UPPER | kind::ODD | kind::SGPR | kind::WIDTHS;
const NUMBERED: u64 = kind::VGPR | kind::AGPR | kind::NUMBERED;

#[inline(always)]
fn print_separator(has_comma: bool, out: &mut Vec<u8>) {
    if has_comma {
        out.text(", ")
    } else {
        out.text(" ")
    }
}

impl Inst {
    /// Appends the instruction as llvm-mc prints it.
    pub fn print(&self, target: &Target, expressions: &impl Expressions, out: &mut Vec<u8>) {
        let symbol = &|id, out: &mut Vec<u8>| expressions.print(id, out);
        if let Some((second, split)) = self.second {
            let (x, y) = self.operands().split_at(split.into());
            self.print_half(self.form, x, target, symbol, out);
            out.text(" :: ");
            self.print_half(second, y, target, symbol, out);
        } else {
            self.print_half(self.form, self.operands(), target, symbol, out);
        }
        self.print_unused_bits(out);
    }

    fn print_half(
        &self,
        form: Form,
        operands: &[Operand],
        target: &Target,
        symbol: &dyn Fn(ExprId, &mut Vec<u8>),
        out: &mut Vec<u8>,
    ) {
        let layout = form.layout();
        MNEMONICS.append(form.mnemonic(), out);
        for (rule, suffix) in SUFFIXES {
            if layout.has(rule) {
                out.text(suffix);
            }
        }
        if form.variants() & variant::SUFFIXED != 0 {
            let own = parse::SUFFIXES
                .iter()
                .find(|it| form.variants() & it.1 != 0);
            out.text(own.map_or("", |it| it.0));
        }
        // A register of the wrong size gets a comment.
        let not_plain = if layout.has(rule::LOOSE_WIDTHS) {
            !0
        } else {
            !PLAIN_REGISTER
        };
        let is_plain = |it: &Operand| it.kind & not_plain == 0 && it.is(NUMBERED);
        // Most instructions start with registers, which can be printed without a look at their slots.
        let (mut rest, mut start) = (operands, 0);
        while let [operand, others @ ..] = rest
            && operand.slot == start
            && is_plain(operand)
        {
            register::print_numbered(operand, start > 0, out);
            (rest, start) = (others, start + 1);
        }
        let mut has_comma = start > 0;
        for (index, &number) in (start..).zip(&layout.slot_numbers()[start.into()..]) {
            let slot = &SLOTS[usize::from(number)];
            let operand = match rest {
                [operand, others @ ..] if operand.slot == index => {
                    rest = others;
                    Some(operand)
                }
                _ if slot.flags & (Slot::OPTIONAL | PRINTED_UNWRITTEN) == Slot::OPTIONAL => {
                    continue;
                }
                _ => None,
            };
            match operand {
                Some(operand) if is_plain(operand) => {
                    register::print_numbered(operand, has_comma, out);
                }
                _ if slot.role.is_modifier() => {
                    self.print_modifier(slot, operand, layout, target, out);
                    continue;
                }
                _ if slot.flags & (Slot::OPTIONAL | Slot::IMPLIED | Slot::ALWAYS)
                    == Slot::OPTIONAL
                    && operand.is_none_or(|it| it.value == 0) =>
                {
                    continue;
                }
                Some(operand) if operand.is(kind::SYMBOL) => {
                    print_separator(has_comma, out);
                    symbol(ExprId(operand.value as u32), out);
                }
                _ => {
                    print_separator(has_comma, out);
                    self.print_operand(slot, operand, layout, target, out);
                }
            }
            has_comma = slot.role != Role::ExportTarget;
        }
    }

    #[inline(never)]
    fn print_operand(
        &self,
        slot: &Slot,
        operand: Option<&Operand>,
        layout: &Layout,
        target: &Target,
        out: &mut Vec<u8>,
    ) {
        match operand {
            _ if slot.is_vcc() && (operand.is_none() || layout.has(rule::BUS)) => match slot.dwords
            {
                1 => out.text("vcc_lo"),
                _ => out.text("vcc"),
            },
            None => modifier::print_number(slot, 0, target, out),
            Some(operand) if operand.is(kind::NAMED) => {
                modifier::print(slot, operand.value, layout, target, out)
            }
            Some(operand) if matches!(slot.codec, Codec::Number | Codec::Branch) => {
                modifier::print_number(slot, operand.value, target, out)
            }
            Some(operand) => self.print_source(operand, slot, target, out),
        }
    }

    #[inline(never)]
    fn print_modifier(
        &self,
        slot: &Slot,
        operand: Option<&Operand>,
        layout: &Layout,
        target: &Target,
        out: &mut Vec<u8>,
    ) {
        let Some(value) = self.printed_value(slot, operand) else {
            return;
        };
        out.push(b' ');
        // The decoder asks for a number where a swizzle's words would leave bits out.
        match operand.filter(|operand| operand.is(kind::INTEGER)) {
            Some(_) => modifier::print_by_syntax(slot, value, target, out),
            None => modifier::print(slot, value, layout, target, out),
        }
    }

    /// A modifier's value, unless it goes without saying.
    #[inline]
    fn printed_value(&self, slot: &Slot, operand: Option<&Operand>) -> Option<i64> {
        let mut default = i64::from(slot.default);
        let mut value = operand.map_or(default, |operand| operand.value);
        if slot.role.info().syntax == Syntax::Bits {
            // Register halves set bits of op_sel too.
            if slot.has(Slot::PADDED) {
                value = 0;
            }
            if !self.layout().has(rule::QUIET_HALVES) {
                value |= i64::from(slot.field.get(&self.words));
            }
            if self.layout().has(rule::ACCUMULATES) && slot.dwords == 4 {
                value |= value >> 1 & 4;
            }
            let entries = (1 << slot.dwords) - 1;
            (value, default) = (value & entries, default & entries);
        } else if slot.role == Role::Bitop3 {
            value &= 0xff;
        } else if slot.has(Slot::BOOLEAN) {
            value = i64::from(matches!(value as u32, 1 | 0xea) || slot.min == 1);
        } else if slot.has(Slot::POLICY) {
            value &= cache_policy::ENCODED;
        }
        (value != default || slot.has(Slot::ALWAYS)).then_some(value)
    }

    #[inline]
    fn print_source(&self, operand: &Operand, slot: &Slot, target: &Target, out: &mut Vec<u8>) {
        let (before, after) = match (operand.is(kind::NEG), operand.is(kind::ABS)) {
            _ if operand.is(kind::SEXT) => ("sext(", ")"),
            // A decoded operand has no span, and its text must say every bit.
            _ if self.layout().has(rule::QUIET_SIGNS) && operand.span.end != 0 => ("", ""),
            (true, true) => ("-|", "|"),
            (false, true) => ("|", "|"),
            // `-1` would be another constant.
            (true, false)
                if operand.is(kind::CONSTANT)
                    && !(operand.is(kind::LIT | kind::LIT64) && operand.span.end != 0) =>
            {
                ("neg(", ")")
            }
            (true, false) => ("-", ""),
            (false, false) => ("", ""),
        };
        out.text(before);
        if operand.is(kind::REGISTER) {
            register::print(operand, target, out);
        } else if operand.is(kind::CONSTANT) {
            constant::print(operand, slot, out);
        } else if operand.is(kind::LIST) {
            for (index, address) in self.list(operand).iter().enumerate() {
                out.text(if index == 0 { "[" } else { ", " });
                register::print_tuple("v", address.index.into(), address.dwords, out);
            }
            out.push(b']');
        } else {
            out.text("off");
        }
        if rules::has_loose_width(slot, operand, self.layout()) {
            let class = if slot.dwords == 1 {
                "VGPR_32"
            } else {
                "VReg_64_Align2"
            };
            [
                "/*Invalid register, operand has '",
                class,
                "' register class*/",
            ]
            .iter()
            .for_each(|part| out.text(part));
        }
        out.text(after);
    }
}
