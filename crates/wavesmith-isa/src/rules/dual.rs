//! Rules between the halves of a dual instruction.

use crate::inst::Inst;
use crate::operand::{Operand, kind};
use crate::tables::{Form, Role, rule, variant};
use crate::{Features, Target};
use wavesmith_text::Fault;

type Ports<'a> = [Option<&'a Operand>; 4];

/// The registers that a half writes and reads, by the port that each goes through.
fn ports(form: Form, operands: &[Operand]) -> Ports<'_> {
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
    let (Some(mut x), Some(mut y)) = (halves.next(), halves.next()) else {
        return Ok(());
    };
    let is_long = inst.form.variants() & variant::DUAL3 != 0;
    // Two moves go through different ports on gfx1170 and gfx12.
    let is_rdna4 = target.has(Features::GFX12) || target.has(Features::GFX1170);
    let are_moves = is_rdna4
        && inst
            .halves()
            .all(|(form, _)| form.layout().has(rule::MOVES));
    if is_long && inst.layout().has(rule::PREFERS_LONG) {
        misread_ports(inst, &mut x, &mut y)?;
    }
    let shares_reads =
        target.has(Features::GFX1250) || target.has(Features::GFX12) && target.has(Features::NEWER);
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
        let is_shared_read = port > 0 && shares_reads && x.code == y.code && x.dwords == y.dwords;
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

/// In the long encoding LLVM loses its place among the operands of a first half that it prefers
/// there, and compares other registers than the ports have.
fn misread_ports<'a>(inst: &Inst, x: &mut Ports<'a>, y: &mut Ports<'a>) -> Result<(), Fault> {
    let source = &inst.operands[1];
    if source.is(kind::FLOAT | kind::INTEGER) {
        return Err(Fault::error(
            "literal",
            source.span,
            "in this pair a constant must be an integer from -16 to 64",
        ));
    }
    let second = inst.second.map_or(inst.form, |(form, _)| form).layout();
    if !second.slots().any(|slot| slot.accepts_any(kind::NEG)) {
        y[1] = x[0].filter(|_| !second.has(rule::MOVES));
    }
    x[2..].fill(None);
    Ok(())
}
