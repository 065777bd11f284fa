//! The rules that relate several operands of one instruction. The matcher sees one at a time.

mod dual;
pub(crate) mod image;
mod limits;
pub(crate) mod matrix;
pub(crate) mod memory;
mod vector;

use crate::encode::{BusReads, Report};
use crate::inst::Inst;
use crate::operand::kind;
use crate::tables::{Layout, rule};
use crate::{Features, Target};
pub(crate) use vector::{has_loose_width, ignored_bits};
use wavesmith_text::Fault;

type Check = fn(&mut Inst, &Target, Report) -> Result<(), Fault>;

/// Each check, after the rules that call for it.
const CHECKS: [(u64, Check); 13] = [
    (rule::LOOSE_WIDTHS, vector::loose_widths),
    (rule::WIDE_DPP, vector::wide_dpp),
    (rule::PACKED_F32, vector::packed_f32),
    (rule::MFMA, matrix::accumulator),
    (rule::MATRIX_FORMATS, matrix::formats),
    (rule::SAME_FILE, memory::same_file),
    (rule::EVEN_DATA, memory::even_data),
    (rule::RETURNING | rule::NOT_RETURNING, memory::returning),
    (rule::BUFFER, memory::buffer),
    (rule::EXPORT, memory::export),
    (rule::IMAGE | rule::RAY, image::check),
    (rule::SIGNED_DOT, limits::signed_dot),
    (limits::RULES, limits::check),
];

const CHECKED: u64 = {
    let (mut rules, mut index) = (0, 0);
    while index < CHECKS.len() {
        rules |= CHECKS[index].0;
        index += 1;
    }
    rules
};

/// Checks an encoded instruction, and sets the bits that follow from several operands.
#[inline(always)]
pub(crate) fn apply(
    inst: &mut Inst,
    layout: &Layout,
    bus: &BusReads,
    target: &Target,
    report: Report,
) -> Result<(), Fault> {
    let implied = u8::from(layout.has(rule::READS_VCC | rule::READS_M0));
    let reads = bus.scalars + bus.literals + implied;
    if reads > 1 && layout.has(rule::BUS) && reads > vector::bus_width(layout.rules, target) {
        vector::constant_bus(inst, target)?;
    }
    if inst.kinds & (kind::LDS_DIRECT | kind::HALF) != 0 {
        vector::lds_direct(inst)?;
        vector::halves(inst)?;
    }
    if inst.kinds & kind::NAMED != 0 && target.has(Features::GFX12) {
        memory::cache_policy(inst)?;
    }
    if layout.has(CHECKED) {
        run_checks(inst, layout.rules, target, report)?;
    }
    Ok(())
}

#[inline(never)]
fn run_checks(inst: &mut Inst, rules: u64, target: &Target, report: Report) -> Result<(), Fault> {
    for (callers, check) in CHECKS {
        if rules & callers != 0 {
            check(inst, target, report)?;
        }
    }
    Ok(())
}

/// Checks an encoded dual instruction.
pub(crate) fn apply_to_pair(inst: &Inst, target: &Target) -> Result<(), Fault> {
    dual::check(inst, target)?;
    vector::constant_bus(inst, target)
}

pub(crate) fn registers(count: u8) -> String {
    format!("{count} register{}", if count == 1 { "" } else { "s" })
}
