//! What the hardware does not do as written, although the encoding can say it and LLVM 22 takes it.

use crate::encode::Report;
use crate::inst::Inst;
use crate::operand::{Operand, kind};
use crate::tables::{Role, Slot, rule};
use crate::{Features, Target, counters};
use wavesmith_text::{Fault, Severity, Span, name};

pub(super) const RULES: u64 = rule::HIGH_CONSTANTS
    | rule::INERT_OUTPUT
    | rule::SEVERAL_PASSES
    | rule::FORWARD_OFFSET
    | rule::WAIT_COUNT
    | rule::BARRIER_NUMBER
    | rule::SCALE_FORMATS;

pub(super) fn check(inst: &mut Inst, target: &Target, report: Report) -> Result<(), Fault> {
    match fault(inst, target) {
        Some(fault) if fault.severity == Severity::Error => return Err(fault),
        fault => fault.into_iter().for_each(report),
    }
    Ok(())
}

fn fault(inst: &Inst, target: &Target) -> Option<Fault> {
    match inst.layout().rules & RULES {
        rule::HIGH_CONSTANTS => high_constants(inst),
        rule::INERT_OUTPUT => inert_output(inst),
        rule::SEVERAL_PASSES => several_passes(inst),
        rule::FORWARD_OFFSET => forward_offset(inst),
        rule::WAIT_COUNT => wait_count(inst, target),
        rule::BARRIER_NUMBER => barrier_number(inst),
        rule::SCALE_FORMATS => scale_formats(inst),
        _ => None,
    }
}

impl Inst {
    /// Why `as` refuses an instruction that has been decoded, if it does.
    #[inline]
    pub fn hardware_limit(&self, target: &Target) -> Option<String> {
        let fault = self.layout().has(RULES).then(|| fault(self, target))??;
        (fault.severity == Severity::Trap).then_some(fault.0.message)
    }
}

fn trap(span: Span, message: impl Into<String>) -> Fault {
    Fault::trap(name::HARDWARE_LIMIT, span, message)
}

fn high_constants(inst: &Inst) -> Option<Fault> {
    let (layout, is_float) = (inst.layout(), |it: &Operand| (240..=248).contains(&it.code));
    // A bit for each source that reads its high half, in every list that the form has.
    let is_high = |role, index: usize| {
        let list = layout.slot_for(role);
        list.is_some_and(|it| it.field.get(&inst.words) >> index & 1 != 0)
    };
    let is_packed = layout.slot_for(Role::OpSelHi).is_some();
    let sources = inst.placed().filter(|(slot, _)| slot.has(Slot::SOURCE));
    let (_, (_, constant)) = sources.enumerate().find(|&(index, (_, source))| {
        let is_read = is_high(Role::OpSel, index) && (!is_packed || is_high(Role::OpSelHi, index));
        source.is(kind::CONSTANT) && is_float(source) && !is_read
    })?;
    let message =
        "this inline constant is in the high half of its source, and the low half is read";
    let (severity, help) = match is_packed {
        true => (
            Severity::Warning,
            "put 1 for it in both op_sel and op_sel_hi",
        ),
        false => (Severity::Trap, "write it inside lit()"),
    };
    Some(Fault::new(severity, name::HARDWARE_LIMIT, constant.span, message).with_help(help))
}

fn inert_output(inst: &Inst) -> Option<Fault> {
    let is_inert = |it: &&Operand| matches!(it.tag, Role::Clamp | Role::Omod) && it.value != 0;
    let modifier = inst.operands().iter().find(is_inert)?;
    let message = "the hardware ignores this modifier on this instruction";
    Some(Fault::new(
        Severity::Warning,
        name::HARDWARE_LIMIT,
        modifier.span,
        message,
    ))
}

fn several_passes(inst: &Inst) -> Option<Fault> {
    let (result, sources) = inst.operands().split_first()?;
    let source = sources
        .iter()
        .find(|it| it.is(kind::VECTOR) && it.overlaps(result))?;
    let message =
        "this conversion takes several passes, and the first overwrite what the others read";
    Some(
        trap(source.span, message)
            .with_label(result.span, "the result")
            .with_help("keep the result apart from the sources"),
    )
}

fn forward_offset(inst: &Inst) -> Option<Fault> {
    let offset = inst.operand(Role::Offset).filter(|it| it.value < 0)?;
    let message = "an asynchronous load or store cannot have a negative offset";
    Some(trap(offset.span, message).with_help("subtract it from both addresses"))
}

/// A count that is cut to its counter's limit is no trap: either way the wave does not wait.
fn wait_count(inst: &Inst, target: &Target) -> Option<Fault> {
    let count = inst.operands().last().filter(|it| it.value as u16 > 7)?;
    let (value, mask) = (
        count.value & 0xffff,
        counters::count_bits(inst.opcode(), target),
    );
    let kept = value & mask;
    (kept != value && kept != mask).then(|| {
        trap(
            count.span,
            format!("only the bits {mask:#x} count, so this waits as {kept} does"),
        )
    })
}

fn barrier_number(inst: &Inst) -> Option<Fault> {
    let number = inst.operands().last().filter(|it| it.is(kind::CONSTANT))?;
    let is_wrong = !(-4..=31).contains(&number.value);
    is_wrong.then(|| Fault::out_of_range(number.span, "a barrier's number", number.value, -4, 31))
}

fn scale_formats(inst: &Inst) -> Option<Fault> {
    const FP4: i64 = 4;
    let [a, b] = [
        (Role::MatrixAFmt, Role::MatrixAScaleFmt),
        (Role::MatrixBFmt, Role::MatrixBScaleFmt),
    ]
    .map(|(format, scale)| (inst.modifier(format) == FP4, inst.modifier(scale), scale));
    let (scale, message) = match (a, b) {
        ((false, 1.., scale), _) | (_, (false, 1.., scale)) => (
            scale,
            "elements of 6 and 8 bits take only scales of the format E8",
        ),
        ((true, one, scale), (true, other, _)) if one != other => {
            let written = if one != 0 {
                scale
            } else {
                Role::MatrixBScaleFmt
            };
            (
                written,
                "two matrices of 4-bit elements must have scales of one format",
            )
        }
        _ => return None,
    };
    Some(trap(inst.operand(scale)?.span, message))
}

/// LLVM 22 takes the old name for the new instruction, and so makes both sources unsigned.
pub(super) fn signed_dot(inst: &mut Inst, target: &Target, report: Report) -> Result<(), Fault> {
    const BOTH: u32 = 0b11;
    let Some(signs) = inst.layout().slot_for(Role::NegLo).map(|it| it.field) else {
        return Ok(());
    };
    if target.has(Features::NEWER) {
        signs.clear(&mut inst.words);
        signs.put(&mut inst.words, BOTH);
    } else if signs.get(&inst.words) & BOTH != BOTH {
        let message = "on this GPU the name stands for a product whose sources are unsigned unless neg_lo says otherwise";
        report(
            Fault::trap(name::UNSIGNED_DOT, inst.operands[1].span, message)
                .with_help("add `neg_lo:[1,1,0]`"),
        );
    }
    Ok(())
}
