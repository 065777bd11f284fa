//! What each kernel uses, and how many of its waves fit on a SIMD.

use foldhash::HashMap;
use wavesmith_isa::Target;
use wavesmith_object::descriptor::Descriptor;
use wavesmith_object::metadata;
use wavesmith_object::occupancy::{Demand, Occupancy};
use wavesmith_object::{Error, Object};
use wavesmith_program::kernels::{Settings, header_field};

use crate::layout::Layout;

/// The block of SGPRs, and as many again: whether a count has VCC and its like in it varies.
const SGPR_SLACK: u32 = 16;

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
        let (target, descriptor) = (
            target.with_wave32(found.is_wave32),
            found.settings.descriptor(),
        );
        let field = |name| descriptor.get(&target, name).unwrap_or(0) as u64;
        let stated = described.remove(&name);
        let demand = Demand::new(&descriptor, &target, stated.as_ref());
        let mut kernel = stated.unwrap_or_else(|| {
            let [vgprs, sgprs] = match found.settings {
                Settings::Descriptor(_) => [demand.vgprs, demand.sgprs],
                Settings::Header(header) => ["workitem_vgpr_count", "wavefront_sgpr_count"]
                    .map(|name| header_field(header, name)),
            };
            metadata::Kernel {
                vgprs,
                agprs: agprs_of(&descriptor, &target).unwrap_or(0),
                sgprs,
                kernarg_size: field("kernarg_size"),
                ..Default::default()
            }
        });
        correct_registers(&mut kernel, &descriptor, &target);
        kernel.name = name;
        kernel.wavefront_size = target.lanes().into();
        kernel.group_segment_size = demand.lds;
        kernel.private_segment_size = field("private_segment_fixed_size");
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
            target,
            occupancy: demand.occupancy(),
            kernel,
        }
    });
    Ok(summaries.collect())
}

/// Only where they share the file with the VGPRs does a descriptor count them.
fn agprs_of(descriptor: &Descriptor, target: &Target) -> Option<u64> {
    let first = descriptor.get(target, "accum_offset")? as u64;
    Some(u64::from(descriptor.vgprs(target)).saturating_sub(first))
}

/// A descriptor counts registers in blocks. The metadata's count stays where it falls in the last
/// of them, and is then the more exact.
fn correct_registers(kernel: &mut metadata::Kernel, descriptor: &Descriptor, target: &Target) {
    let correct = |stated: &mut u64, given: u64, block: u32| {
        if *stated > given || given - *stated >= block.into() {
            *stated = given;
        }
    };
    let gpu = target.hardware();
    let block = gpu.vgpr_block * (64 / target.lanes());
    correct(&mut kernel.vgprs, descriptor.vgprs(target).into(), block);
    match agprs_of(descriptor, target) {
        Some(agprs) => correct(&mut kernel.agprs, agprs, block),
        None => kernel.agprs = kernel.agprs.min(kernel.vgprs),
    }
    if gpu.has_counted_sgprs {
        correct(
            &mut kernel.sgprs,
            descriptor.sgprs(target).into(),
            SGPR_SLACK,
        );
    }
}
