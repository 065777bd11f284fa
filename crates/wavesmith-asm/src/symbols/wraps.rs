//! Operations whose result is not the true one. They wrap as in LLVM, and are reported.

use std::collections::BTreeMap;

use wavesmith_text::{ExprId, Fault, Severity, Span};

use super::operators::Binary;
use crate::files::Location;
use crate::report::Reports;

/// Of the operations that wait for an operand's value, by the number of their expression.
#[derive(Default)]
pub struct Wraps {
    pub places: Vec<(u32, Location)>,
    found: BTreeMap<u32, Fault>,
}

/// A value may stand for a signed number or an unsigned one, so either reading may hold.
pub fn fault(operator: Binary, left: i64, right: i64, span: Span) -> Option<Fault> {
    let exact = match operator {
        Binary::Add => i128::checked_add,
        Binary::Subtract => i128::checked_sub,
        Binary::Multiply => i128::checked_mul,
        Binary::ShiftLeft | Binary::ShiftRight if !(0..64).contains(&right) => {
            let message = format!("a shift by {right} wraps to a shift by {}", right & 63);
            let fault = Fault::trap("shift-count", span, message);
            return Some(fault.with_help("values have 64 bits: shift by 0 to 63"));
        }
        _ => return None,
    };
    let signed = exact(left.into(), right.into());
    let unsigned = exact((left as u64).into(), (right as u64).into());
    let fits = |value: &i128| (i64::MIN.into()..=u64::MAX.into()).contains(value);
    if signed.iter().chain(&unsigned).any(fits) {
        return None;
    }
    let (sign, wrapped) = (operator.spelling(), operator.apply(left, right)?);
    let message = format!("{left} {sign} {right} needs more than 64 bits, and wraps to {wrapped}");
    Some(Fault::new(Severity::Warning, "overflow", span, message))
}

impl Wraps {
    /// Runs when the operation `id` is evaluated.
    pub fn check(&mut self, id: ExprId, operator: Binary, left: i64, right: i64) {
        let fault = fault(operator, left, right, Span::default());
        self.found.extend(fault.map(|fault| (id.0, fault)));
    }

    /// Runs once everything has been evaluated.
    pub fn report(self, reports: &mut Reports) {
        for (id, fault) in self.found {
            if let Ok(index) = self.places.binary_search_by_key(&id, |place| place.0) {
                reports.report_at(self.places[index].1, fault);
            }
        }
    }
}
