//! The 256-byte header that `.amd_kernel_code_t` puts before a kernel's code: code object v2's
//! descriptor, which Mesa still uses.

use wavesmith_isa::{Features, Target};

use super::Bits;
use super::fields::{PROPERTIES, RSRC1, RSRC2};

pub const SIZE: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: &'static str,
    /// Another spelling, or nothing.
    pub alias: &'static str,
    pub bits: Bits,
}

const fn row(name: &'static str, byte: u16, shift: u8, width: u8, alias: &'static str) -> Field {
    Field {
        name,
        alias,
        bits: Bits::at(byte, shift, width),
    }
}

#[rustfmt::skip]
pub static FIELDS: [Field; 66] = [
    row("amd_code_version_major",                       0,          0,  32, "kernel_code_version_major"),
    row("amd_code_version_minor",                       4,          0,  32, "kernel_code_version_minor"),
    row("amd_machine_kind",                             8,          0,  16, ""),
    row("amd_machine_version_major",                    10,         0,  16, ""),
    row("amd_machine_version_minor",                    12,         0,  16, ""),
    row("amd_machine_version_stepping",                 14,         0,  16, ""),
    row("kernel_code_entry_byte_offset",                16,         0,  64, ""),
    row("kernel_code_prefetch_byte_size",               32,         0,  64, ""),
    row("granulated_workitem_vgpr_count",               RSRC1,      0,  6,  "compute_pgm_rsrc1_vgprs"),
    row("granulated_wavefront_sgpr_count",              RSRC1,      6,  4,  "compute_pgm_rsrc1_sgprs"),
    row("priority",                                     RSRC1,      10, 2,  "compute_pgm_rsrc1_priority"),
    row("float_mode",                                   RSRC1,      12, 8,  "compute_pgm_rsrc1_float_mode"),
    row("priv",                                         RSRC1,      20, 1,  "compute_pgm_rsrc1_priv"),
    row("enable_dx10_clamp",                            RSRC1,      21, 1,  "compute_pgm_rsrc1_dx10_clamp"),
    row("debug_mode",                                   RSRC1,      22, 1,  "compute_pgm_rsrc1_debug_mode"),
    row("enable_ieee_mode",                             RSRC1,      23, 1,  "compute_pgm_rsrc1_ieee_mode"),
    row("enable_wgp_mode",                              RSRC1,      29, 1,  "compute_pgm_rsrc1_wgp_mode"),
    row("enable_mem_ordered",                           RSRC1,      30, 1,  "compute_pgm_rsrc1_mem_ordered"),
    row("enable_fwd_progress",                          RSRC1,      31, 1,  "compute_pgm_rsrc1_fwd_progress"),
    row("enable_sgpr_private_segment_wave_byte_offset", RSRC2,      0,  1,  "compute_pgm_rsrc2_scratch_en"),
    row("user_sgpr_count",                              RSRC2,      1,  5,  "compute_pgm_rsrc2_user_sgpr"),
    row("enable_trap_handler",                          RSRC2,      6,  1,  "compute_pgm_rsrc2_trap_handler"),
    row("enable_sgpr_workgroup_id_x",                   RSRC2,      7,  1,  "compute_pgm_rsrc2_tgid_x_en"),
    row("enable_sgpr_workgroup_id_y",                   RSRC2,      8,  1,  "compute_pgm_rsrc2_tgid_y_en"),
    row("enable_sgpr_workgroup_id_z",                   RSRC2,      9,  1,  "compute_pgm_rsrc2_tgid_z_en"),
    row("enable_sgpr_workgroup_info",                   RSRC2,      10, 1,  "compute_pgm_rsrc2_tg_size_en"),
    row("enable_vgpr_workitem_id",                      RSRC2,      11, 2,  "compute_pgm_rsrc2_tidig_comp_cnt"),
    row("enable_exception_msb",                         RSRC2,      13, 2,  "compute_pgm_rsrc2_excp_en_msb"),
    row("granulated_lds_size",                          RSRC2,      15, 9,  "compute_pgm_rsrc2_lds_size"),
    row("enable_exception",                             RSRC2,      24, 7,  "compute_pgm_rsrc2_excp_en"),
    row("enable_sgpr_private_segment_buffer",           PROPERTIES, 0,  1,  ""),
    row("enable_sgpr_dispatch_ptr",                     PROPERTIES, 1,  1,  ""),
    row("enable_sgpr_queue_ptr",                        PROPERTIES, 2,  1,  ""),
    row("enable_sgpr_kernarg_segment_ptr",              PROPERTIES, 3,  1,  ""),
    row("enable_sgpr_dispatch_id",                      PROPERTIES, 4,  1,  ""),
    row("enable_sgpr_flat_scratch_init",                PROPERTIES, 5,  1,  ""),
    row("enable_sgpr_private_segment_size",             PROPERTIES, 6,  1,  ""),
    row("enable_sgpr_grid_workgroup_count_x",           PROPERTIES, 7,  1,  ""),
    row("enable_sgpr_grid_workgroup_count_y",           PROPERTIES, 8,  1,  ""),
    row("enable_sgpr_grid_workgroup_count_z",           PROPERTIES, 9,  1,  ""),
    row("enable_wavefront_size32",                      PROPERTIES, 10, 1,  ""),
    row("enable_ordered_append_gds",                    PROPERTIES, 16, 1,  ""),
    row("private_element_size",                         PROPERTIES, 17, 2,  ""),
    row("is_ptr64",                                     PROPERTIES, 19, 1,  ""),
    row("is_dynamic_callstack",                         PROPERTIES, 20, 1,  ""),
    row("is_debug_enabled",                             PROPERTIES, 21, 1,  ""),
    row("is_xnack_enabled",                             PROPERTIES, 22, 1,  ""),
    row("workitem_private_segment_byte_size",           60,         0,  32, ""),
    row("workgroup_group_segment_byte_size",            64,         0,  32, ""),
    row("gds_segment_byte_size",                        68,         0,  32, ""),
    row("kernarg_segment_byte_size",                    72,         0,  64, ""),
    row("workgroup_fbarrier_count",                     80,         0,  32, ""),
    row("wavefront_sgpr_count",                         84,         0,  16, ""),
    row("workitem_vgpr_count",                          86,         0,  16, ""),
    row("reserved_vgpr_first",                          88,         0,  16, ""),
    row("reserved_vgpr_count",                          90,         0,  16, ""),
    row("reserved_sgpr_first",                          92,         0,  16, ""),
    row("reserved_sgpr_count",                          94,         0,  16, ""),
    row("debug_wavefront_private_segment_offset_sgpr",  96,         0,  16, ""),
    row("debug_private_segment_buffer_sgpr",            98,         0,  16, ""),
    row("kernarg_segment_alignment",                    100,        0,  8,  ""),
    row("group_segment_alignment",                      101,        0,  8,  ""),
    row("private_segment_alignment",                    102,        0,  8,  ""),
    row("wavefront_size",                               103,        0,  8,  ""),
    row("call_convention",                              104,        0,  32, ""),
    row("runtime_loader_kernel_symbol",                 120,        0,  64, ""),
];

impl Field {
    pub fn named(name: &[u8]) -> Option<&'static Field> {
        let is_named =
            |field: &&Field| field.name.as_bytes() == name || field.alias.as_bytes() == name;
        FIELDS.iter().find(is_named).filter(|_| !name.is_empty())
    }

    /// Whether the value may use symbols that are defined further down.
    pub fn may_be_late(&self) -> bool {
        matches!(self.bits.byte, RSRC1 | RSRC2)
            || matches!(
                self.name,
                "is_dynamic_callstack"
                    | "workitem_private_segment_byte_size"
                    | "wavefront_sgpr_count"
                    | "workitem_vgpr_count"
            )
    }

    pub fn is_in_rsrc2(&self) -> bool {
        self.bits.byte == RSRC2
    }

    /// What the target would need for this value to be right, if it lacks that.
    pub fn unmet_need(&self, value: u64, target: &Target) -> Option<&'static str> {
        let wave32 = (target.has(Features::WAVE32), "waves of 32 lanes");
        let wave64 = (target.has(Features::WAVE64), "waves of 64 lanes");
        let (met, need) = match (self.name, value) {
            ("enable_wavefront_size32", 1) | ("wavefront_size", 5) => wave32,
            ("enable_wavefront_size32", 0) | ("wavefront_size", 6) => wave64,
            ("enable_wgp_mode" | "enable_mem_ordered" | "enable_fwd_progress", 1) => {
                (target.has(Features::GFX10), "gfx10 or later")
            }
            ("enable_dx10_clamp" | "enable_ieee_mode", 1) => {
                (target.hardware().has_ieee_mode, "a GPU before gfx1170")
            }
            _ => return None,
        };
        (!met).then_some(need)
    }
}

/// The header of a block that sets nothing. `v2` is for code object v2, where LLVM 14 is the
/// reference.
pub fn defaults(target: &Target, v2: bool) -> [u8; SIZE] {
    let [major, minor, stepping] = target.processor().version.map(u64::from);
    let gfx10 = target.has(Features::GFX10);
    let wave32 = target.has(Features::WAVE32) || gfx10 && v2;
    let values = [
        ("amd_code_version_major", 1),
        ("amd_code_version_minor", 2),
        ("amd_machine_kind", 1),
        ("amd_machine_version_major", major),
        ("amd_machine_version_minor", minor),
        ("amd_machine_version_stepping", stepping),
        ("kernel_code_entry_byte_offset", SIZE as u64),
        (
            "enable_wgp_mode",
            (gfx10 && !target.has(Features::CUMODE)).into(),
        ),
        ("enable_mem_ordered", gfx10.into()),
        ("enable_fwd_progress", (gfx10 && !v2).into()),
        ("enable_wavefront_size32", wave32.into()),
        ("kernarg_segment_alignment", 4),
        ("group_segment_alignment", 4),
        ("private_segment_alignment", 4),
        ("wavefront_size", if wave32 { 5 } else { 6 }),
        ("call_convention", u64::MAX),
    ];
    let mut bytes = [0; SIZE];
    for (name, value) in values {
        let field = Field::named(name.as_bytes()).expect("defaults name fields of the table");
        field.bits.set(&mut bytes, value);
    }
    if fills_rsrc2(target, v2) {
        Bits::at(RSRC2, 0, 32).set(&mut bytes, u64::MAX);
    }
    bytes
}

/// Whether LLVM's defaults have every bit of `COMPUTE_PGM_RSRC2` set, which no kernel wants.
pub fn fills_rsrc2(target: &Target, v2: bool) -> bool {
    target.has(Features::GFX10) && !v2
}
