//! Operations whose result is not the true one. They wrap as in LLVM, and are reported.

use std::collections::BTreeMap;

use wavesmith_text::{ExprId, Fault, Severity, Span, Value};

use super::Binary;
use crate::Assembler;
use crate::source::Location;

/// Of the operations that wait for an operand's value, by the number of their expression.
#[derive(Default)]
pub struct Wraps {
    places: Vec<(u32, Location)>,
    found: BTreeMap<u32, Fault>,
}

/// A value may stand for a signed number or an unsigned one, so either reading may hold.
fn fault(operator: Binary, left: i64, right: i64, span: Span) -> Option<Fault> {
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
}

impl Assembler<'_> {
    /// Applies the operator, which starts `span`.
    pub(super) fn operate(
        &mut self,
        operator: Binary,
        left: Value,
        right: Value,
        span: Span,
    ) -> Value {
        let known = match (left, right) {
            (Value::Constant(left), Value::Constant(right)) => fault(operator, left, right, span),
            // A count is wrong whatever is shifted.
            (_, Value::Constant(right)) => fault(operator, 0, right, span),
            _ => None,
        };
        let is_told = known.map(|fault| self.report_fault(fault)).is_some();
        let left = match self.exprs.verbatim {
            true => Value::Deferred(self.exprs.id(left)),
            false => left,
        };
        let value = self.exprs.binary(operator, left, right);
        if let (Value::Deferred(id), false) = (value, is_told) {
            let location = self.locate(span);
            self.exprs.evaluator.wraps.places.push((id.0, location));
        }
        value
    }

    /// Runs once everything has been evaluated.
    pub fn report_late_wraps(&mut self) {
        let Wraps { places, found } = std::mem::take(&mut self.exprs.evaluator.wraps);
        for (id, fault) in found {
            if let Ok(index) = places.binary_search_by_key(&id, |place| place.0) {
                self.report_at(places[index].1, fault);
            }
        }
    }
}
