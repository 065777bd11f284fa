//! How many numbered registers of each file a routine has.

use std::ops::Range;

use wavesmith_isa::Registers;
use wavesmith_object::descriptor::Descriptor;
use wavesmith_program::Graph;

/// A number for each of [`FILES`].
pub type Counts = [u16; 3];

/// The name of each file, and its first register.
pub const FILES: [(&str, u16); 3] = [
    ("VGPRs", Registers::V0),
    ("AGPRs", Registers::A0),
    ("SGPRs", 0),
];
const MOST_AGPRS: u16 = 256;

pub fn ranges(counts: Counts) -> [Range<u16>; 3] {
    [0, 1, 2].map(|file| FILES[file].1..FILES[file].1 + counts[file])
}

/// One more than the highest that its code names.
pub fn named(graph: &Graph) -> Counts {
    let sgprs = graph.target.hardware().addressable_sgprs as u16;
    let files = ranges([Registers::A0 - Registers::V0, MOST_AGPRS, sgprs]);
    let mut counts = [0; 3];
    for used in graph
        .distinct
        .iter()
        .flat_map(|&it| &graph.instruction(it).uses)
    {
        if let Some(file) = files
            .iter()
            .position(|it| it.contains(&used.registers.first))
        {
            let end = used.registers.end().min(files[file].end);
            counts[file] = counts[file].max(end - files[file].start);
        }
    }
    counts
}

/// Those that a kernel's descriptor gives each wave.
pub fn declared(graph: &Graph, descriptor: &Descriptor) -> Counts {
    let (target, gpu) = (&graph.target, graph.target.hardware());
    let field = |name| descriptor.get(target, name).map(|it| it as u16);
    let total = descriptor.vgprs(target).min(gpu.addressable_vgprs) as u16;
    let (vgprs, agprs) = match field("accum_offset") {
        Some(first) => (first.min(total), total.saturating_sub(first)),
        None => (total, if gpu.has_agprs { total } else { 0 }),
    };
    [
        vgprs,
        agprs.min(MOST_AGPRS),
        field("next_free_sgpr").unwrap_or(0),
    ]
}
