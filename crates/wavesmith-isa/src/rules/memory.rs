//! Rules of memory instructions and exports.

use super::registers;
use crate::encode::Report;
use crate::inst::Inst;
use crate::operand::{Operand, kind};
use crate::tables::{Role, Slot, rule};
use crate::{Features, Target, cache_policy, explain};
use wavesmith_text::Fault;

/// The limits on a cache policy from gfx12 on.
#[inline]
pub(super) fn cache_policy(inst: &Inst) -> Result<(), Fault> {
    let Some(policy) = inst
        .operands()
        .iter()
        .find(|operand| operand.tag == Role::Cache)
    else {
        return Ok(());
    };
    let layout = inst.layout();
    let message = match () {
        _ if policy.value & cache_policy::SCALE_OFFSET != 0 && !layout.has(rule::SCALED_OFFSET) => {
            Some(
                "scale_offset needs an offset in a register, from a scalar base or into scratch"
                    .into(),
            )
        }
        _ => cache_policy::hint_fault(policy.value, layout),
    };
    message.map_or(Ok(()), |message| {
        Err(Fault::error("cache-policy", policy.span, message))
    })
}

pub(super) fn returning(inst: &mut Inst, target: &Target, report: Report) -> Result<(), Fault> {
    let word = match () {
        _ if target.has(Features::GFX12) => "th:TH_ATOMIC_RETURN",
        _ if target.has(Features::GFX942) => "sc0",
        _ => "glc",
    };
    let (first, policy) = (inst.operands[0].span, inst.operand(Role::Cache));
    let message = match (
        inst.layout().has(rule::RETURNING),
        inst.modifier(Role::Cache) & cache_policy::GLC != 0,
    ) {
        (true, false) => format!("an atomic with a destination needs `{word}`"),
        (false, true) => {
            format!("`{word}` returns the old value, but there is no destination for it")
        }
        _ => return Ok(()),
    };
    let span = policy.map_or(first, |policy| policy.span);
    // On gfx12 LLVM 22 lets the old value overwrite v0.
    let is_overlooked = target.has(Features::GFX12) && !target.has(Features::LLVM24);
    if is_overlooked && !inst.layout().has(rule::RETURNING) {
        report(Fault::trap("cache-policy", span, message));
        return Ok(());
    }
    Err(Fault::error("cache-policy", span, message))
}

#[inline]
pub(super) fn same_file(inst: &mut Inst, _: &Target, _: Report) -> Result<(), Fault> {
    if inst.kinds & kind::AGPR == 0 {
        return Ok(());
    }
    match inst
        .placed()
        .find(|(slot, operand)| slot.accepts_any(kind::AGPR) && operand.is(kind::VGPR))
    {
        Some((_, operand)) => {
            let message =
                "data and result must all be vector registers, or all accumulation registers";
            Err(Fault::error("operand-mismatch", operand.span, message))
        }
        None => Ok(()),
    }
}

pub(super) fn even_data(inst: &mut Inst, _: &Target, _: Report) -> Result<(), Fault> {
    match inst.operand(Role::Data).filter(|data| data.code % 2 != 0) {
        Some(data) => Err(Fault::error(
            "register-alignment",
            data.span,
            format!("this must be an even register, not number {}", data.index()),
        )),
        None => Ok(()),
    }
}

#[cold]
pub(super) fn wrong_size(operand: &Operand, wanted: u8, because: &str, target: &Target) -> Fault {
    let size = |dwords| {
        if dwords == 0 {
            "`off`".into()
        } else {
            registers(dwords)
        }
    };
    let message = format!("expected {}, found {}", size(wanted), size(operand.dwords));
    let fault = Fault::error("register-width", operand.span, message).with_help(because);
    match wanted {
        0 => fault,
        _ => explain::suggest_resized(fault, operand, wanted, target),
    }
}

/// The values of `idxen`, `offen`, `addr64` and `tfe`.
#[inline]
pub(crate) fn buffer_flags(inst: &Inst) -> [u8; 4] {
    let mut flags = [0; 4];
    for operand in inst
        .operands()
        .iter()
        .rev()
        .take_while(|it| it.is(kind::NAMED))
    {
        let index = match operand.tag {
            Role::Idxen => 0,
            Role::Offen => 1,
            Role::Addr64 => 2,
            Role::Tfe => 3,
            _ => continue,
        };
        flags[index] = operand.value as u8;
    }
    flags
}

pub(super) fn buffer(inst: &mut Inst, target: &Target, _: Report) -> Result<(), Fault> {
    let (layout, [idxen, offen, addr64, tfe]) = (inst.layout(), buffer_flags(inst));
    for operand in inst.operands() {
        let slot = layout.slot(operand.slot);
        if operand.tag == Role::Addr64 && idxen + offen != 0 {
            return Err(Fault::error(
                "operand-mismatch",
                operand.span,
                "addr64 does not go with idxen or offen",
            ));
        } else if operand.tag == Role::Tfe && operand.value == 0 {
            return Err(Fault::error(
                "unknown-modifier",
                operand.span,
                "only image instructions have `notfe`",
            ));
        }
        let (wanted, because) = match slot.role {
            Role::Addr => (
                idxen + offen + 2 * addr64,
                "idxen and offen each take an address register, and addr64 two",
            ),
            _ if slot.has(Slot::SIZED) && tfe == 0 => (
                slot.dwords,
                "without tfe, the instruction's name gives the size of the data on this GPU",
            ),
            _ if slot.has(Slot::SIZED) => (
                slot.dwords + tfe,
                "the instruction gives the size of the data, and tfe adds one",
            ),
            _ => continue,
        };
        if operand.dwords != wanted {
            return Err(wrong_size(operand, wanted, because, target));
        }
    }
    Ok(())
}

/// With `compr`, each register holds two components, and is written twice.
pub(super) fn export(inst: &mut Inst, _: &Target, report: Report) -> Result<(), Fault> {
    let is_compressed = inst.modifier(Role::Compr) != 0;
    let sources = &mut inst.operands[1..5];
    if is_compressed {
        for pair in sources.chunks_mut(2) {
            if pair[1].is(kind::VGPR) && pair[1].code != pair[0].code {
                report(Fault::trap(
                    "ignored-operand",
                    pair[1].span,
                    "with compr this register is not read; repeat the one before it",
                ));
            }
            (pair[1].kind, pair[1].code, pair[1].dwords) =
                (pair[0].kind, pair[0].code, pair[0].dwords);
        }
        inst.words[1] = u32::from(sources[0].code as u8) | u32::from(sources[2].code as u8) << 8;
    }
    for (index, source) in sources.iter().enumerate() {
        inst.words[0] |= u32::from(source.is(kind::VGPR)) << index;
    }
    Ok(())
}
