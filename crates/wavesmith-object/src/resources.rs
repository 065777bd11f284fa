//! How many registers, waves and bytes of LDS each GPU has.

use wavesmith_isa::{Family, Features, Setting, Target};

/// VGPR figures are for the wave size that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resources {
    /// The unit in which a descriptor counts VGPRs.
    pub vgpr_block: u32,
    /// The unit in which the hardware hands VGPRs out.
    pub vgpr_granule: u32,
    /// The VGPRs that the waves of one SIMD share.
    pub vgprs_per_simd: u32,
    /// The most that one wave can have, with AGPRs where they share the file.
    pub addressable_vgprs: u32,
    pub addressable_sgprs: u32,
    pub waves_per_simd: u32,
    /// The most that one workgroup can have, in bytes.
    pub lds_size: u32,
    /// The most that the hardware loads before a kernel starts.
    pub user_sgprs: u32,
    /// Every kernel must claim all addressable SGPRs, to get round a hardware fault.
    pub fixed_sgprs: bool,
}

/// A family, the processors of it that the row is for (or all the others), and their figures.
type Row = (Family, &'static [&'static str], [u32; 8]);

const SGPR_INIT_FAULT: &[&str] = &["gfx802", "gfx805"];
const LARGE_VGPR_FILE: &[&str] = &["gfx1100", "gfx1101", "gfx1151"];

/// VGPR figures are for waves of 64 lanes.
#[rustfmt::skip]
const ROWS: [Row; 14] = [
    //                                 ----------- VGPRs ------------               LDS  user
    //                                 block granule  a SIMD  a wave  SGPRs  waves  KiB  SGPRs
    (Family::Gfx6,    &[],             [4,   4,       256,    256,    104,   10,    32,  16]),
    (Family::Gfx7,    &[],             [4,   4,       256,    256,    104,   10,    64,  16]),
    (Family::Gfx8,    SGPR_INIT_FAULT, [4,   4,       256,    256,    96,    10,    64,  16]),
    (Family::Gfx8,    &[],             [4,   4,       256,    256,    102,   10,    64,  16]),
    (Family::Gfx9,    &[],             [4,   4,       256,    256,    102,   10,    64,  16]),
    (Family::Gfx90a,  &[],             [8,   8,       512,    512,    102,   8,     64,  16]),
    (Family::Gfx942,  &[],             [8,   8,       512,    512,    102,   8,     64,  16]),
    (Family::Gfx950,  &[],             [8,   8,       512,    512,    102,   8,     160, 16]),
    (Family::Gfx10,   &[],             [4,   4,       512,    256,    106,   20,    64,  16]),
    (Family::Gfx103,  &[],             [4,   8,       512,    256,    106,   16,    64,  16]),
    (Family::Gfx11,   LARGE_VGPR_FILE, [4,   12,      768,    256,    106,   16,    64,  16]),
    (Family::Gfx11,   &[],             [4,   8,       512,    256,    106,   16,    64,  16]),
    (Family::Gfx12,   &[],             [4,   12,      768,    256,    106,   16,    64,  16]),
    (Family::Gfx1250, &[],             [8,   8,       512,    1024,   106,   16,    320, 32]),
];

impl Resources {
    /// For the target's own wave size.
    pub fn of(target: &Target) -> Resources {
        Resources::for_wave(target, target.has(Features::WAVE32))
    }

    pub fn for_wave(target: &Target, wave32: bool) -> Resources {
        let gpu = target.processor();
        let (_, names, figures) = ROWS
            .iter()
            .find(|(family, names, _)| {
                *family == gpu.family && (names.is_empty() || names.contains(&gpu.name))
            })
            .expect("every family has a row");
        let [block, granule, per_simd, vgprs, sgprs, waves, lds, user] = *figures;
        let scale = if wave32 { 2 } else { 1 };
        Resources {
            vgpr_block: block * scale,
            vgpr_granule: granule * scale,
            vgprs_per_simd: per_simd * scale,
            addressable_vgprs: vgprs,
            addressable_sgprs: sgprs,
            waves_per_simd: waves,
            lds_size: lds * 1024,
            user_sgprs: user,
            fixed_sgprs: *names == SGPR_INIT_FAULT,
        }
    }
}

/// The LDS that workgroups share: a compute unit's, or in WGP mode that of two.
pub fn lds_pool(target: &Target) -> u32 {
    let paired = target.has(Features::GFX10) && !target.has(Features::CUMODE);
    Resources::of(target).lds_size << u32::from(paired)
}

/// Whether the hardware, not the kernel, sets up the address of scratch memory.
pub fn has_architected_scratch(target: &Target) -> bool {
    target.has(Features::GFX942) || target.has(Features::GFX11)
}

/// The SGPRs that a wave needs beyond its numbered ones.
pub fn extra_sgprs(target: &Target, vcc: bool, flat_scratch: bool, xnack_mask: bool) -> u32 {
    // The special registers lie in a fixed order, so each needs room for those before it.
    let (gfx8, gfx10) = (target.has(Features::GFX8), target.has(Features::GFX10));
    let flat_scratch = flat_scratch || has_architected_scratch(target);
    let needs = [
        (gfx8 && !gfx10 && flat_scratch, 6),
        (!gfx10 && (flat_scratch || gfx8 && xnack_mask), 4),
        (vcc, 2),
    ];
    needs.iter().find(|need| need.0).map_or(0, |need| need.1)
}

/// What VGPRs and AGPRs take together.
pub fn total_vgprs(target: &Target, agprs: u64, vgprs: u64) -> u64 {
    if target.has(Features::GFX90A) && agprs != 0 {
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
        Setting::Unsupported => target.has(Features::GFX1250),
        setting => setting != Setting::Off,
    }
}
