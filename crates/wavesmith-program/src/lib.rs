//! A code object as kernels and instructions. Internal to Wavesmith: no stable API.
//!
//! A [`Program`] finds the routines of an object. A [`Decoder`] follows the branches of one into a
//! [`Graph`] of steps and blocks, over which [`dataflow`] runs an analysis and [`Liveness`] finds
//! the registers in use. A listing must show unreachable code too, so the disassembler reads
//! straight through; it shares [`kernels`], [`Flow`], [`addresses`] and [`cache`] with the rest.

#![forbid(unsafe_code)]

pub mod addresses;
mod apertures;
mod blocks;
pub mod cache;
pub mod dataflow;
mod decoder;
mod entry;
mod explore;
mod flow;
mod graph;
pub mod kernels;
mod lanes;
mod liveness;
mod loops;
mod register_set;
mod routines;
mod site;
mod written;

pub use blocks::{Blocks, Edge};
pub use decoder::Decoder;
pub use entry::{Entry, Input, Inputs};
pub use flow::Flow;
pub use graph::{Call, Callee, Gap, Graph, Overrun, Step};
pub use liveness::Liveness;
pub use loops::{Loop, Loops};
pub use register_set::RegisterSet;
pub use routines::{Kind, Routine};
pub use site::{AddressMap, Relocations, Site, is_code};

use wavesmith_asm::{SourceMap, Statement};
use wavesmith_object::{Object, elf};

use kernels::Kernel;

pub struct Program<'a> {
    pub object: &'a Object<'a>,
    /// In the order of their starts.
    pub routines: Vec<Routine<'a>>,
    /// The kernels whose descriptors point at no code.
    pub stray_kernels: Vec<Kernel<'a>>,
    pub relocations: Relocations<'a>,
    /// Present if the object was assembled from source just now.
    pub source: Option<&'a SourceMap>,
}

impl<'a> Program<'a> {
    pub fn new(object: &'a Object<'a>, source: Option<&'a SourceMap>) -> Program<'a> {
        let relocations = Relocations::new(object);
        let (routines, stray_kernels) = routines::find(object, &relocations);
        Program {
            object,
            routines,
            stray_kernels,
            relocations,
            source,
        }
    }

    /// The statement whose bytes hold `site`, or the nearest before it.
    pub fn statement_at(&self, site: Site) -> Option<Statement> {
        let map = self.source?;
        // The metadata's note has no statement of its own, since it is written from another section.
        let metadata = || {
            let mut statements = (0..map.len()).rev().map(|it| map.statement(it));
            statements.find(|it| it.text.starts_with(".amdgpu_metadata"))
        };
        let is_note = self.object.section(site.section).kind == elf::SHT_NOTE;
        (map.statement_at(site.section, site.offset)).or_else(|| is_note.then(metadata)?)
    }

    /// The bytes from `site` to the end of its section; none outside code.
    pub fn code_at(&self, site: Site) -> &'a [u8] {
        let section = Some(self.object.section(site.section)).filter(|it| is_code(it));
        let code = section.and_then(|it| it.data.get(usize::try_from(site.offset).ok()?..));
        code.unwrap_or_default()
    }
}
