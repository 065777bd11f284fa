//! Rules between the halves of a dual instruction.

use crate::inst::Inst;
use crate::operand::{Operand, kind};
use crate::tables::{Form, Role, rule, variant};
use crate::{Features, Target};
use wavesmith_text::Fault;

/// The registers that a half writes and reads, by the port that each goes through.
fn ports(form: Form, operands: &[Operand]) -> [Option<&Operand>; 4] {
    let layout = form.layout();
    let find = |role| {
        operands
            .iter()
            .find(|operand| layout.slot(operand.slot).role == role)
    };
    let mut ports = [Role::Dst, Role::Src0, Role::Src1, Role::Src2].map(find);
    if layout.has(rule::ACCUMULATES) {
        ports[3] = ports[0];
    } else if layout.slot_for(Role::KMiddle).is_some() {
        ports.swap(2, 3);
    }
    ports.map(|port| port.filter(|operand| operand.is(kind::VGPR)))
}

/// Both halves issue in one cycle, so at each port they must use different register banks.
pub(super) fn check(inst: &Inst, target: &Target) -> Result<(), Fault> {
    let mut halves = inst
        .halves()
        .map(|(form, operands)| ports(form, &inst.operands[operands]));
    let (Some(x), Some(y)) = (halves.next(), halves.next()) else {
        return Ok(());
    };
    let is_long = inst.form.variants() & variant::DUAL3 != 0;
    // Two moves go through different ports on gfx12.
    let are_moves = target.has(Features::GFX12)
        && !is_long
        && inst
            .halves()
            .all(|(form, _)| form.layout().has(rule::MOVES));
    let banks = if is_long { [0, 4, 4, 4] } else { [2, 4, 4, 2] };
    for (port, pair) in x
        .into_iter()
        .zip(y)
        .enumerate()
        .take(if are_moves { 1 } else { 4 })
    {
        let (Some(x), Some(y)) = pair else { continue };
        let bank_count = banks[port];
        let shares_bank =
            || (0..u16::from(x.dwords)).any(|at| (x.code + at) % bank_count == y.code % bank_count);
        let is_shared_read =
            port > 0 && target.has(Features::GFX1250) && x.code == y.code && x.dwords == y.dwords;
        let message = match bank_count {
            0 if x.overlaps(y) => "the two results must be different registers",
            2 if port == 0 && shares_bank() => {
                "one result must be an even register, and the other an odd one"
            }
            2 if shares_bank() && !is_shared_read => {
                "of the two addends, one must be an even register and the other an odd one"
            }
            4 if shares_bank() && !is_shared_read => {
                "these two sources are in the same bank: their numbers must differ modulo 4"
            }
            _ => continue,
        };
        return Err(
            Fault::error("register-bank", y.span, message).with_label(x.span, "the other one")
        );
    }
    Ok(())
}
