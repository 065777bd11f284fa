//! Rules of vector arithmetic.

use super::registers;
use crate::encode::Report;
use crate::field::Words;
use crate::inst::Inst;
use crate::operand::{Operand, kind};
use crate::tables::{Codec, Layout, Role, Slot, rule};
use crate::{Features, Target};
use wavesmith_text::{Fault, Span};

/// Scalar registers and the literal reach the vector unit over a bus that carries one value, or
/// two from gfx10.
#[inline]
pub(super) fn bus_width(rules: u64, target: &Target) -> u8 {
    1 + u8::from(target.has(Features::GFX10) && rules & rule::NARROW_BUS == 0)
}

/// The sources must fit the bus. The same register twice is one value.
pub(super) fn constant_bus(inst: &Inst, target: &Target) -> Result<(), Fault> {
    let rules = inst
        .halves()
        .fold(0, |rules, (form, _)| rules | form.layout().rules);
    let (has, limit) = (
        |rule| rules & rule != 0,
        usize::from(bus_width(rules, target)),
    );
    let is_lane = |slot: &Slot, operand: &Operand| slot.role == Role::Src1 && operand.is(kind::M0);
    if has(rule::LANE_WRITE)
        && !target.has(Features::GFX10)
        && inst.placed().any(|(slot, operand)| is_lane(slot, operand))
    {
        return Ok(());
    }
    let m0 = if target.has(Features::GFX11) {
        125
    } else {
        124
    };
    let implied = match () {
        _ if has(rule::READS_VCC) => Some(("VCC", (106, 2))),
        _ if has(rule::READS_M0) => Some(("M0", (m0, 1))),
        _ => None,
    };
    // Each value is a source code and a size, so literals of two sizes count as two values.
    let mut values = [(0, 0); 8];
    let mut spans = [Span::default(); 8];
    let mut count = 0;
    if let Some((_, register)) = implied {
        (values[0], count) = (register, 1);
    }
    for (slot, operand) in inst
        .placed()
        .filter(|(slot, _)| slot.has(Slot::SOURCE) || slot.codec == Codec::Literal)
    {
        let value = match () {
            _ if operand.is_literal() => (255, if slot.element.bits() == 64 { 2 } else { 1 }),
            _ if operand.is(kind::SCALAR) => (operand.code, operand.dwords),
            _ => continue,
        };
        if values[..count].contains(&value) {
            continue;
        }
        (values[count], spans[count]) = (value, operand.span);
        count += 1;
        if count > limit {
            let capacity = if limit == 1 {
                "one scalar register or literal"
            } else {
                "two scalar registers or literals"
            };
            let fault = Fault::error(
                "constant-bus",
                operand.span,
                format!("this instruction can read only {capacity}"),
            );
            let others = &spans[usize::from(implied.is_some())..count - 1];
            let fault = others.iter().fold(fault, |fault, &span| {
                fault.with_label(span, "also on the constant bus")
            });
            let unnamed =
                implied.map_or(String::new(), |(name, _)| format!("it reads {name} too; "));
            return Err(
                fault.with_help(format!("{unnamed}copy a source to a vector register first"))
            );
        }
    }
    Ok(())
}

pub(super) fn lds_direct(inst: &Inst) -> Result<(), Fault> {
    let layout = inst.layout();
    for (slot, operand) in inst
        .placed()
        .filter(|(_, operand)| operand.is(kind::LDS_DIRECT))
    {
        if layout.has(rule::REVERSED | rule::NO_LDS_DIRECT) {
            let message = "this instruction cannot read lds_direct";
            return Err(Fault::error("operand-mismatch", operand.span, message)
                .with_help("move it to a vector register first"));
        } else if slot.role != Role::Src0 {
            return Err(Fault::error(
                "operand-mismatch",
                operand.span,
                "only the first source can be lds_direct",
            ));
        }
    }
    Ok(())
}

/// `op_sel` says what `.l` and `.h` say, so it must not say otherwise.
pub(super) fn halves(inst: &Inst) -> Result<(), Fault> {
    let Some((op_sel, written)) = inst
        .placed()
        .find(|(slot, operand)| slot.role == Role::OpSel && operand.value != 0)
    else {
        return Ok(());
    };
    let mut selected = [0; 8];
    op_sel.field.put(&mut selected, written.value as u32);
    let is_selected = |bit: u8| selected[usize::from(bit / 32)] >> (bit % 32) & 1 != 0;
    match inst.placed().find(|(slot, operand)| {
        operand.is(kind::HALF) && operand.is(kind::HIGH_HALF) != is_selected(slot.hi)
    }) {
        Some((_, operand)) => Err(Fault::error(
            "op-sel",
            written.span,
            "op_sel picks the other half of a register",
        )
        .with_label(operand.span, "this one")),
        None => Ok(()),
    }
}

pub(super) fn wide_dpp(inst: &mut Inst, target: &Target, _: Report) -> Result<(), Fault> {
    const ROW_SHARE: std::ops::Range<i64> = 0x150..0x160;
    match inst
        .operand(Role::DppCtrl)
        .filter(|control| !ROW_SHARE.contains(&control.value))
    {
        Some(control) => {
            let only = if target.has(Features::GFX12) {
                "row_share"
            } else {
                "row_newbcast"
            };
            Err(Fault::error(
                "dpp-control",
                control.span,
                format!("64-bit operands take only {only}"),
            ))
        }
        None => Ok(()),
    }
}

/// Where DPP can have 64-bit operands, LLVM takes either size for any source with input modifiers.
#[inline]
pub(crate) fn has_loose_width(slot: &Slot, operand: &Operand, layout: &Layout) -> bool {
    layout.has(rule::LOOSE_WIDTHS) && operand.is(kind::VGPR) && operand.dwords != slot.dwords
}

pub(super) fn loose_widths(inst: &mut Inst, _: &Target, report: Report) -> Result<(), Fault> {
    for (slot, operand) in inst
        .placed()
        .filter(|(slot, operand)| has_loose_width(slot, operand, inst.layout()))
    {
        let message = format!(
            "expected {}, found {}",
            registers(slot.dwords),
            operand.dwords
        );
        report(Fault::trap("register-width", operand.span, message));
    }
    Ok(())
}

/// On gfx1250 both halves must pick the low word of a scalar source.
pub(super) fn packed_f32(inst: &mut Inst, target: &Target, _: Report) -> Result<(), Fault> {
    if !target.has(Features::GFX1250) {
        return Ok(());
    }
    let selected = inst.modifier(Role::OpSel)
        | inst
            .operand(Role::OpSelHi)
            .map_or(7, |operand| operand.value);
    let sources = inst
        .placed()
        .filter(|(slot, _)| slot.has(Slot::SOURCE))
        .map(|(_, operand)| operand);
    match sources
        .enumerate()
        .find(|(index, source)| source.is(kind::SCALAR) && selected >> index & 1 != 0)
    {
        Some((_, source)) => Err(Fault::error(
            "op-sel",
            source.span,
            "a scalar source has only a low half here",
        )
        .with_help("put 0 for it in both op_sel and op_sel_hi")),
        None => Ok(()),
    }
}

/// The bits that are set although the hardware passes over them with these operands: those that
/// break the rule above, since a scalar source fills both halves whatever they say.
pub(crate) fn ignored_bits(inst: &Inst, target: &Target) -> Words {
    let (layout, mut bits) = (inst.layout(), Words::default());
    if layout.has(rule::PACKED_F32) && target.has(Features::GFX1250) {
        let sources = inst.placed().filter(|(slot, _)| slot.has(Slot::SOURCE));
        let scalars = sources.enumerate().filter(|(_, it)| it.1.is(kind::SCALAR));
        let scalars = scalars.fold(0, |all, (index, _)| all | 1 << index);
        for slot in layout
            .slots()
            .filter(|it| matches!(it.role, Role::OpSel | Role::OpSelHi))
        {
            slot.field
                .put(&mut bits, slot.field.get(&inst.words) & scalars);
        }
    }
    bits
}
