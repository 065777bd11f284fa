//! Statements that only older releases of LLVM took, and how they are written today.

use super::Statement;
use crate::tables::{Role, rule};
use wavesmith_text::{Fault, Fix, Span};

impl Statement<'_> {
    /// Gives the fault back as an error if `--legacy` would not take the statement either.
    pub(super) fn with_todays_spelling(&self, fault: Fault) -> Result<Fault, Fault> {
        let mut legacy = *self.target;
        legacy.set_legacy(true);
        let Some(form) = self.matching(&legacy) else {
            return Err(fault);
        };
        let operands = self.operands;
        let is_selection = |tag| matches!(tag, Role::OpSel | Role::OpSelHi);
        let selections = || operands.iter().filter(|it| is_selection(it.tag));
        let selection = selections().map(|it| it.span).reduce(Span::to);
        let replace = |span: Option<Span>, text: &str| span.map(|it| Fix::Replace(it, text.into()));
        let has = |rule| form.layout().has(rule);
        let (today, fix) = if has(rule::OLD_ADDRESS) {
            let today = "with a scalar base, name only the first register of the address";
            (today.into(), fault.fix.clone())
        } else if has(rule::OLD_LDS) {
            let (start, end) = (operands[0].span.start, operands[1].span.start);
            let today = "a load to LDS has no result: leave the first operand out";
            (today.into(), replace(Some(Span { start, end }), ""))
        } else if has(rule::OLD_OP_SEL) {
            (
                "leave op_sel and op_sel_hi out".into(),
                replace(selection, ""),
            )
        } else if has(rule::OLD_BYTE_SEL) {
            let bits = selections().next().map_or(0, |it| it.value);
            let byte_sel = format!("byte_sel:{} ", (bits & 1) * 2 + (bits >> 1 & 1));
            (
                format!("write `{}`", byte_sel.trim_end()),
                replace(selection, &byte_sel),
            )
        } else if has(rule::OLD_SEXT) {
            let today = "leave sext out, and extend the source in an instruction before";
            (today.into(), None)
        } else {
            let today = "LLVM has dropped this form, and nothing replaces it";
            (String::from(today), None)
        };
        let mut fault = fault.with_help(format!("{today}; --legacy takes it as older LLVM did"));
        fault.0.fix = fix;
        Ok(fault)
    }
}
