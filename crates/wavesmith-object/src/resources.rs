//! How a kernel's registers and LDS are counted, and how many waves they leave room for.

use wavesmith_isa::{Features, Setting, Target};

/// The LDS that workgroups share: a compute unit's, or in WGP mode that of two.
pub fn lds_pool(target: &Target) -> u32 {
    let paired = target.has(Features::GFX10) && !target.has(Features::CUMODE);
    target.hardware().lds_size() << u32::from(paired)
}

/// The SGPRs that a wave needs beyond its numbered ones.
pub fn extra_sgprs(target: &Target, vcc: bool, flat_scratch: bool, xnack_mask: bool) -> u32 {
    // The special registers lie in a fixed order, so each needs room for those before it.
    let (gfx8, counted) = (
        target.has(Features::GFX8),
        target.hardware().has_counted_sgprs,
    );
    let flat_scratch = flat_scratch || target.hardware().has_architected_scratch;
    let needs = [
        (gfx8 && counted && flat_scratch, 6),
        (counted && (flat_scratch || gfx8 && xnack_mask), 4),
        (vcc, 2),
    ];
    needs.iter().find(|need| need.0).map_or(0, |need| need.1)
}

/// What VGPRs and AGPRs take together.
pub fn total_vgprs(target: &Target, agprs: u64, vgprs: u64) -> u64 {
    if target.hardware().has_shared_agprs && agprs != 0 {
        (vgprs.wrapping_add(3) & !3).wrapping_add(agprs)
    } else {
        vgprs.max(agprs)
    }
}

/// The waves that fit in a SIMD's `total` registers, from 1 to `most`.
pub fn waves_by_registers(used: u64, granule: u64, total: u64, most: u64) -> u64 {
    if used < granule {
        return most;
    }
    let taken = used.checked_next_multiple_of(granule).unwrap_or(u64::MAX);
    (total / taken).max(1).min(most)
}

/// The waves that a SIMD's SGPRs allow on a GPU of major version `major`; from 10 on, `most`.
pub fn waves_by_sgprs(sgprs: u64, major: u64, most: u64) -> u64 {
    let steps: &[u64] = match major {
        ..8 => &[48, 56, 64, 72, 80],
        8 | 9 => &[80, 88, 100],
        _ => return most,
    };
    10 - steps.iter().filter(|&&step| sgprs > step).count() as u64
}

/// Whether the code may run with page faults being replayed.
pub fn uses_xnack(target: &Target) -> bool {
    match target.xnack() {
        // Newer LLVM offers no choice on gfx1250, where it is always on.
        Setting::Unsupported => target.hardware().has_fixed_xnack,
        setting => setting != Setting::Off,
    }
}
