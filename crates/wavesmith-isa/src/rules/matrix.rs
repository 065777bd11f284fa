//! Rules of matrix instructions.

use super::registers;
use crate::encode::Report;
use crate::inst::Inst;
use crate::operand::kind;
use crate::tables::Role;
use crate::{Target, explain};
use wavesmith_text::Fault;

pub(super) fn accumulator(inst: &mut Inst, _: &Target, _: Report) -> Result<(), Fault> {
    let (result, addend) = (&inst.operands[0], &inst.operands[3]);
    if result.dwords > 4
        && addend.is(kind::VECTOR)
        && addend.code != result.code
        && addend.overlaps(result)
    {
        let message =
            "the accumulator must be the same registers as the result, or apart from them";
        return Err(Fault::error("register-overlap", addend.span, message)
            .with_label(result.span, "the result"));
    }
    Ok(())
}

/// For each of the two matrices: the modifier that gives its format, an element's bits, its dwords.
pub(crate) fn source_sizes(inst: &Inst) -> [(Role, u8, u8); 2] {
    let is_wmma = inst.layout().slot_for(Role::MatrixAFmt).is_some();
    let formats = if is_wmma {
        [Role::MatrixAFmt, Role::MatrixBFmt]
    } else {
        [Role::Cbsz, Role::Blgp]
    };
    formats.map(|format| {
        let bits = match inst.modifier(format) {
            2 | 3 => 6,
            4 => 4,
            _ => 8,
        };
        (format, bits, if is_wmma { 2 * bits } else { bits })
    })
}

pub(super) fn formats(inst: &mut Inst, target: &Target, _: Report) -> Result<(), Fault> {
    for (source, (format, bits, dwords)) in inst.operands[1..].iter().zip(source_sizes(inst)) {
        if source.dwords != dwords {
            let name = format.info().name;
            let message = format!(
                "`{name}` gives this matrix {bits}-bit elements, which fill {}, not {}",
                registers(dwords),
                source.dwords
            );
            let fault = Fault::error("register-width", source.span, message);
            return Err(explain::suggest_resized(fault, source, dwords, target));
        }
    }
    Ok(())
}
