//! What each kernel uses, and how many of its waves fit on a SIMD.

use foldhash::HashMap;
use wavesmith_isa::Target;
use wavesmith_object::metadata;
use wavesmith_object::resources::{waves_by_registers, waves_by_sgprs};
use wavesmith_object::{Error, Object};
use wavesmith_program::kernels::{Settings, header_field};

use crate::layout::Layout;

/// What a kernel without metadata may be launched with.
const LARGEST_WORKGROUP: u64 = 1024;

pub struct Summary<'a> {
    pub code_size: u64,
    /// As much of the code as the file holds.
    pub code: &'a [u8],
    /// The object's, with the kernel's wave size.
    pub target: Target,
    /// The metadata, with what the hardware is told where that differs or the metadata is silent.
    pub kernel: metadata::Kernel,
    pub occupancy: Occupancy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    /// On one SIMD.
    pub waves: u64,
    /// What the GPU allows any kernel.
    pub most: u64,
    pub limit: Option<Limit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Vgprs,
    Sgprs,
    Lds,
}

impl Limit {
    pub fn name(self) -> &'static str {
        match self {
            Limit::Vgprs => "vgprs",
            Limit::Sgprs => "sgprs",
            Limit::Lds => "lds",
        }
    }
}

pub fn summarize<'a>(object: &'a Object) -> Result<Vec<Summary<'a>>, Error> {
    let (layout, target) = (Layout::new(object, false), &object.target);
    let by_name = |it: metadata::Kernel| {
        (
            it.symbol.strip_suffix(".kd").unwrap_or(&it.name).to_owned(),
            it,
        )
    };
    let mut described = HashMap::from_iter(metadata::kernels(object)?.into_iter().map(by_name));
    let summaries = layout.kernels.iter().map(|found| {
        let name = String::from_utf8_lossy(found.name).into_owned();
        let wave32 = found.is_wave32;
        let [vgprs, sgprs, lds, scratch, arguments, paired] = match found.settings {
            Settings::Descriptor(it) => {
                let field = |name| it.get(target, name).unwrap_or(0) as u64;
                [
                    it.vgprs(target).into(),
                    it.sgprs(target).into(),
                    field("group_segment_fixed_size"),
                    field("private_segment_fixed_size"),
                    field("kernarg_size"),
                    field("workgroup_processor_mode"),
                ]
            }
            Settings::Header(header) => [
                "workitem_vgpr_count",
                "wavefront_sgpr_count",
                "workgroup_group_segment_byte_size",
                "workitem_private_segment_byte_size",
                "kernarg_segment_byte_size",
                "enable_wgp_mode",
            ]
            .map(|name| header_field(header, name)),
        };
        let mut kernel = described.remove(&name).unwrap_or_else(|| metadata::Kernel {
            vgprs,
            sgprs,
            kernarg_size: arguments,
            ..Default::default()
        });
        kernel.name = name;
        kernel.wavefront_size = if wave32 { 32 } else { 64 };
        (kernel.group_segment_size, kernel.private_segment_size) = (lds, scratch);
        let entry = found.entry.filter(|it| layout.lists(it.section));
        let (code_size, code) = entry.map_or((0, &[][..]), |entry| {
            let piece = &layout.pieces[layout.piece_at(entry)];
            let size = piece.symbol.map_or(0, |id| object.symbol(id).size);
            let size = size.max(piece.end - piece.start) - piece.header_size;
            let start = (piece.start + piece.header_size) as usize;
            let rest = object.section(piece.section).data.get(start..);
            let rest = rest.unwrap_or_default();
            (size, rest.get(..size as usize).unwrap_or(rest))
        });
        Summary {
            code_size,
            code,
            target: target.with_wave32(wave32),
            occupancy: occupancy(target, &kernel, vgprs, paired != 0),
            kernel,
        }
    });
    Ok(summaries.collect())
}

/// `vgprs` are those that the hardware hands out; `paired` is workgroup processor mode.
fn occupancy(target: &Target, kernel: &metadata::Kernel, vgprs: u64, paired: bool) -> Occupancy {
    let gpu = target.hardware();
    let scale = 64 / kernel.wavefront_size;
    let most = gpu.waves_per_simd.into();
    let has_pairs = gpu.has_workgroup_processors;
    let simds = if has_pairs && !paired { 2 } else { 4 };
    let pool = u64::from(gpu.lds_size()) << u8::from(has_pairs && paired);
    let items = match kernel.max_workgroup_size {
        0 => LARGEST_WORKGROUP,
        items => items.min(LARGEST_WORKGROUP),
    };
    let by_lds = pool
        .checked_div(kernel.group_segment_size)
        .map_or(most, |groups| {
            (groups * items.div_ceil(kernel.wavefront_size)).div_ceil(simds)
        });
    let limits = [
        (most, None),
        (
            waves_by_registers(
                vgprs,
                u64::from(gpu.vgpr_granule) * scale,
                u64::from(gpu.vgprs_per_simd) * scale,
                most,
            ),
            Some(Limit::Vgprs),
        ),
        (
            waves_by_sgprs(kernel.sgprs, target.processor().version[0].into(), most),
            Some(Limit::Sgprs),
        ),
        (by_lds, Some(Limit::Lds)),
    ];
    let (waves, limit) = limits
        .into_iter()
        .min_by_key(|it| it.0)
        .unwrap_or((most, None));
    Occupancy { waves, most, limit }
}
