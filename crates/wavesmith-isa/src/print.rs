//! Prints an instruction as LLVM does.

use crate::inst::Inst;
use crate::operand::{Operand, kind};
use crate::tables::{Codec, Form, Role, Slot, Syntax, rule, variant};
use crate::{Target, cache_policy, constant, modifier, parse, register, rules};
use wavesmith_text::print::Print;
use wavesmith_text::{ExprId, Expressions};

const SUFFIXES: [(u64, &str); 4] = [
    (rule::SUFFIX_E32, "_e32"),
    (rule::SUFFIX_E64, "_e64"),
    (rule::SUFFIX_SDWA, "_sdwa"),
    (rule::SUFFIX_DPP, "_dpp"),
];

impl Inst {
    /// Appends the instruction as llvm-mc prints it.
    pub fn print(&self, target: &Target, expressions: &impl Expressions, out: &mut Vec<u8>) {
        for (index, (form, operands)) in self.halves().enumerate() {
            out.text(if index == 0 { "" } else { " :: " });
            self.print_half(
                form,
                &self.operands[operands],
                target,
                &|id, out| expressions.print(id, out),
                out,
            );
        }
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
        out.text(form.name());
        SUFFIXES
            .iter()
            .filter(|(rule, _)| layout.has(*rule))
            .for_each(|(_, suffix)| out.text(suffix));
        if form.variants() & variant::SUFFIXED != 0 {
            let own = parse::SUFFIXES
                .iter()
                .find(|it| form.variants() & it.1 != 0);
            out.text(own.map_or("", |it| it.0));
        }
        let mut operands = operands.iter().peekable();
        let mut separator = " ";
        for (index, slot) in layout.slots().enumerate() {
            let operand = operands.next_if(|operand| usize::from(operand.slot) == index);
            if slot.role.is_modifier() {
                if let Some(value) = self.printed_value(slot, operand) {
                    out.push(b' ');
                    // The decoder asks for a number where a swizzle's words would leave bits out.
                    match operand.filter(|operand| operand.is(kind::INTEGER)) {
                        Some(_) => modifier::print_by_syntax(slot, value, target, out),
                        None => modifier::print(slot, value, layout, target, out),
                    }
                }
                continue;
            }
            if slot.has(Slot::OPTIONAL)
                && !slot.has(Slot::IMPLIED | Slot::ALWAYS)
                && operand.is_none_or(|it| it.value == 0)
            {
                continue;
            }
            out.text(separator);
            separator = if slot.role == Role::ExportTarget {
                " "
            } else {
                ", "
            };
            match operand {
                _ if slot.is_vcc() && (operand.is_none() || layout.has(rule::BUS)) => {
                    out.text(if slot.dwords == 1 { "vcc_lo" } else { "vcc" })
                }
                None => modifier::print_number(slot, 0, target, out),
                Some(operand) if operand.is(kind::SYMBOL) => {
                    symbol(ExprId(operand.value as u32), out)
                }
                Some(operand) if operand.is(kind::NAMED) => {
                    modifier::print(slot, operand.value, layout, target, out)
                }
                Some(operand) if matches!(slot.codec, Codec::Number | Codec::Branch) => {
                    modifier::print_number(slot, operand.value, target, out)
                }
                Some(operand) => self.print_source(operand, slot, target, out),
            }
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
