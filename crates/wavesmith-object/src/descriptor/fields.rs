//! The fields of an `.amdhsa_kernel` block.

use wavesmith_isa::{Features, Target};

use super::Bits;
use crate::resources::uses_xnack;

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// Without `.amdhsa_`.
    pub name: &'static str,
    pub bits: Bits,
    pub gpus: Gpus,
    default: Preset,
    /// Whether the value may use symbols that are defined further down.
    pub may_be_late: bool,
    pub role: Role,
}

/// What a field does beyond filling its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// A whole word, which may be left to the linker.
    Size,
    /// Takes this many user SGPRs when it is on.
    Loads(u8),
    KernargSize,
    UserSgprs,
    PreloadLength,
    PreloadOffset,
    Wave32,
    Vgprs,
    Sgprs,
    AccumOffset,
    SharedVgprs,
    Vcc,
    FlatScratch,
    XnackMask,
    /// LLVM does not check its range.
    Barriers,
}

#[derive(Clone, Copy, Debug)]
enum Preset {
    Is(u8),
    With(Features),
    /// On for gfx10 and later without CU mode, even where the field cannot be written.
    WgpMode,
    Xnack,
    /// On from this code object version.
    FromVersion(u8),
    Required,
}

/// The GPUs that have a field.
#[derive(Clone, Copy, Debug)]
pub struct Gpus {
    test: fn(&Target) -> bool,
    pub description: &'static str,
}

impl Gpus {
    pub fn include(&self, target: &Target) -> bool {
        (self.test)(target)
    }
}

macro_rules! gpus {
    ($($name:ident = $description:literal, $test:expr;)*) => {
        $(pub(super) const $name: Gpus = Gpus { test: $test, description: $description };)*
    };
}

gpus! {
    ALL = "all", |_| true;
    GFX7 = "gfx7 and later", |t| t.has(Features::GFX7);
    GFX8 = "gfx8 and later", |t| t.has(Features::GFX8);
    GFX9 = "gfx9 and later", |t| t.has(Features::GFX9);
    GFX10 = "gfx10 and later", |t| t.has(Features::GFX10);
    GFX10_11 = "gfx10 and gfx11", |t| t.has(Features::GFX10) && !t.has(Features::GFX12);
    GFX10_120 = "gfx10 to gfx1201", |t| t.has(Features::GFX10) && !t.has(Features::GFX1250);
    GFX11_ONLY = "gfx11", |t| t.has(Features::GFX11) && !t.has(Features::GFX12);
    GFX12 = "gfx12 and later", |t| t.has(Features::GFX12);
    GFX1250 = "gfx1250 and later", |t| t.has(Features::GFX1250);
    IEEE_MODE = "gfx6 to gfx1154", |t| t.hardware().has_ieee_mode;
    TO_GFX120 = "gfx6 to gfx1201", |t| !t.has(Features::GFX1250);
    CDNA2 = "gfx90a to gfx950", |t| t.has(Features::GFX90A);
    PRELOAD = "gfx90a to gfx950, and gfx1250 and later",
        |t| t.has(Features::GFX90A) || t.has(Features::GFX1250);
    NEW_SCRATCH = "gfx940 to gfx950, and gfx11 and later", |t| t.hardware().has_architected_scratch;
    OLD_SCRATCH = "gfx6 to gfx90c, and gfx10", |t| !NEW_SCRATCH.include(t);
    OLD_FLAT = "gfx7 to gfx90c, and gfx10", |t| GFX7.include(t) && !NEW_SCRATCH.include(t);
}

const RSRC3: u16 = 44;
pub(super) const RSRC1: u16 = 48;
pub(super) const RSRC2: u16 = 52;
pub(super) const PROPERTIES: u16 = 56;

pub(super) const VGPR_BLOCKS: Bits = Bits::at(RSRC1, 0, 6);
pub(super) const SGPR_BLOCKS: Bits = Bits::at(RSRC1, 6, 4);
pub(super) const WAVE32: Bits = Bits::at(PROPERTIES, 10, 1);
/// For a field that only changes the SGPR count.
const NOWHERE: Bits = Bits::at(0, 0, 0);

const fn at(byte: u16, shift: u8, width: u8) -> Bits {
    Bits::at(byte, shift, width)
}

const fn row(name: &'static str, bits: Bits, gpus: Gpus, default: Preset, role: Role) -> Field {
    let may_be_late = !matches!(
        role,
        Loads(_) | KernargSize | UserSgprs | PreloadLength | PreloadOffset | Wave32 | SharedVgprs
    );
    Field {
        name,
        bits,
        gpus,
        default,
        may_be_late,
        role,
    }
}

use Preset::*;
use Role::*;

/// In the order that compilers write them. A name has two rows where its width changed.
#[rustfmt::skip]
pub static FIELDS: [Field; 52] = [
    row("group_segment_fixed_size",         at(0, 0, 32),          ALL,         Is(0),    Size),
    row("private_segment_fixed_size",       at(4, 0, 32),          ALL,         Is(0),    Size),
    row("kernarg_size",                     at(8, 0, 32),          ALL,         Is(0),    KernargSize),
    row("user_sgpr_count",                  at(RSRC2, 1, 5),       TO_GFX120,   Is(0),    UserSgprs),
    row("user_sgpr_count",                  at(RSRC2, 1, 6),       GFX1250,     Is(0),    UserSgprs),
    row("user_sgpr_private_segment_buffer", at(PROPERTIES, 0, 1),  OLD_SCRATCH, Is(0),    Loads(4)),
    row("user_sgpr_dispatch_ptr",           at(PROPERTIES, 1, 1),  ALL,         Is(0),    Loads(2)),
    row("user_sgpr_queue_ptr",              at(PROPERTIES, 2, 1),  ALL,         Is(0),    Loads(2)),
    row("user_sgpr_kernarg_segment_ptr",    at(PROPERTIES, 3, 1),  ALL,         Is(0),    Loads(2)),
    row("user_sgpr_dispatch_id",            at(PROPERTIES, 4, 1),  ALL,         Is(0),    Loads(2)),
    row("user_sgpr_flat_scratch_init",      at(PROPERTIES, 5, 1),  OLD_SCRATCH, Is(0),    Loads(2)),
    row("user_sgpr_kernarg_preload_length", at(PROPERTIES, 16, 7), PRELOAD,     Is(0),    PreloadLength),
    row("user_sgpr_kernarg_preload_offset", at(PROPERTIES, 23, 9), PRELOAD,     Is(0),    PreloadOffset),
    row("user_sgpr_private_segment_size",   at(PROPERTIES, 6, 1),  ALL,         Is(0),    Loads(1)),
    row("wavefront_size32",                 WAVE32,                GFX10,       With(Features::WAVE32), Wave32),
    row("uses_dynamic_stack",               at(PROPERTIES, 11, 1), ALL,         Is(0),    Plain),
    row("enable_private_segment",           at(RSRC2, 0, 1),       NEW_SCRATCH, Is(0),    Plain),
    row("system_sgpr_private_segment_wavefront_offset", at(RSRC2, 0, 1), OLD_SCRATCH, Is(0), Plain),
    row("system_sgpr_workgroup_id_x",       at(RSRC2, 7, 1),       ALL,         Is(1),    Plain),
    row("system_sgpr_workgroup_id_y",       at(RSRC2, 8, 1),       ALL,         Is(0),    Plain),
    row("system_sgpr_workgroup_id_z",       at(RSRC2, 9, 1),       ALL,         Is(0),    Plain),
    row("system_sgpr_workgroup_info",       at(RSRC2, 10, 1),      ALL,         Is(0),    Plain),
    row("system_vgpr_workitem_id",          at(RSRC2, 11, 2),      ALL,         Is(0),    Plain),
    row("next_free_vgpr",                   VGPR_BLOCKS,           ALL,         Required, Vgprs),
    row("next_free_sgpr",                   SGPR_BLOCKS,           ALL,         Required, Sgprs),
    row("accum_offset",                     at(RSRC3, 0, 6),       CDNA2,       Required, AccumOffset),
    row("named_barrier_count",              at(RSRC3, 14, 3),      GFX1250,     Is(0),    Barriers),
    row("reserve_vcc",                      NOWHERE,               ALL,         Is(1),    Vcc),
    row("reserve_flat_scratch",             NOWHERE,               OLD_FLAT,    Is(1),    FlatScratch),
    row("reserve_xnack_mask",               NOWHERE,               GFX8,        Xnack,    XnackMask),
    row("float_round_mode_32",              at(RSRC1, 12, 2),      ALL,         Is(0),    Plain),
    row("float_round_mode_16_64",           at(RSRC1, 14, 2),      ALL,         Is(0),    Plain),
    row("float_denorm_mode_32",             at(RSRC1, 16, 2),      ALL,         Is(0),    Plain),
    row("float_denorm_mode_16_64",          at(RSRC1, 18, 2),      ALL,         Is(3),    Plain),
    row("dx10_clamp",                       at(RSRC1, 21, 1),      IEEE_MODE,   Is(1),    Plain),
    row("ieee_mode",                        at(RSRC1, 23, 1),      IEEE_MODE,   Is(1),    Plain),
    row("fp16_overflow",                    at(RSRC1, 26, 1),      GFX9,        Is(0),    Plain),
    row("tg_split",                         at(RSRC3, 16, 1),      CDNA2,       With(Features::TGSPLIT), Plain),
    row("workgroup_processor_mode",         at(RSRC1, 29, 1),      GFX10_120,   WgpMode,  Plain),
    row("memory_ordered",                   at(RSRC1, 30, 1),      GFX10,       Is(1),    Plain),
    row("forward_progress",                 at(RSRC1, 31, 1),      GFX10,       FromVersion(4), Plain),
    row("shared_vgpr_count",                at(RSRC3, 0, 4),       GFX10_11,    Is(0),    SharedVgprs),
    row("inst_pref_size",                   at(RSRC3, 4, 6),       GFX11_ONLY,  Is(0),    Plain),
    row("inst_pref_size",                   at(RSRC3, 4, 8),       GFX12,       Is(0),    Plain),
    row("round_robin_scheduling",           at(RSRC1, 21, 1),      GFX12,       Is(0),    Plain),
    row("exception_fp_ieee_invalid_op",     at(RSRC2, 24, 1),      ALL,         Is(0),    Plain),
    row("exception_fp_denorm_src",          at(RSRC2, 25, 1),      ALL,         Is(0),    Plain),
    row("exception_fp_ieee_div_zero",       at(RSRC2, 26, 1),      ALL,         Is(0),    Plain),
    row("exception_fp_ieee_overflow",       at(RSRC2, 27, 1),      ALL,         Is(0),    Plain),
    row("exception_fp_ieee_underflow",      at(RSRC2, 28, 1),      ALL,         Is(0),    Plain),
    row("exception_fp_ieee_inexact",        at(RSRC2, 29, 1),      ALL,         Is(0),    Plain),
    row("exception_int_div_zero",           at(RSRC2, 30, 1),      ALL,         Is(0),    Plain),
];

impl Field {
    /// The index of the target's field of this name. The search starts at `hint`, because blocks
    /// mostly follow the table's order.
    pub fn find(name: &[u8], target: &Target, hint: usize) -> Option<usize> {
        (hint..FIELDS.len())
            .chain(0..hint)
            .find(|&at| FIELDS[at].name.as_bytes() == name && FIELDS[at].gpus.include(target))
    }

    pub fn is_required(&self) -> bool {
        matches!(self.default, Required)
    }

    /// What a block that leaves the field out gets, in code object `version`.
    pub fn default_for(&self, target: &Target, version: u8) -> i64 {
        match self.default {
            Is(0) | Required => 0,
            WgpMode => (target.has(Features::GFX10) && !target.has(Features::CUMODE)).into(),
            _ if !self.gpus.include(target) => 0,
            Is(value) => value.into(),
            With(feature) => target.has(feature).into(),
            Xnack => uses_xnack(target).into(),
            FromVersion(first) => (version >= first).into(),
        }
    }
}
