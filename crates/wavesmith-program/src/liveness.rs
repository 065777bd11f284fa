//! The registers that hold a value which something may still read, or that a load may still write.
//!
//! A vector instruction writes only the lanes that EXEC has on, and may write only half a register,
//! so a write does not always end the life of what was there. Going backwards, each need is kept
//! with its half and with the [level](crate::lanes) of the lanes that have it. Every doubt makes a
//! register live, never free.

use std::collections::BTreeSet;

use wavesmith_isa::{Half, Instruction, RegisterFile, Registers, Role, Tags, Target, Traits, Use};

use crate::written::Writes;
use crate::{Gap, Graph, Inputs, RegisterSet, lanes};

/// The `dst_unused` of SDWA that leaves the other bits as they were.
const UNUSED_PRESERVE: i64 = 2;

pub struct Liveness<'a> {
    graph: &'a Graph<'a>,
    writes: Writes<'a>,
    /// 2 if some step writes half a register, and else 1.
    halves: usize,
    /// How many sets make up the needs at one place: one for each half of each level.
    planes: usize,
    /// For each block in turn, what is needed after its end.
    needed: Vec<RegisterSet>,
}

/// What a write does to a vector register, in the lanes that it reaches.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Whole,
    Half(Half),
    /// Any part of the old value may stay.
    Unsure,
}

impl<'a> Liveness<'a> {
    /// Without `inputs`, as for a function, every register may have a value at the entry.
    pub fn new(graph: &'a Graph<'a>, inputs: Option<&Inputs>) -> Liveness<'a> {
        let mut defined = inputs.map_or(RegisterSet::ALL, Inputs::registers);
        defined.insert(Registers::new(Registers::EXEC, 2));
        let lanes = lanes::find(graph, inputs.is_some());
        let levels = 1 + lanes.iter().map(|it| it.depth).max().unwrap_or(0);
        let writes_half = |it: &Instruction| {
            let mut written = it.uses_with(Tags::WRITES);
            written.any(|used| matches!(extent(it, used, &graph.target), Extent::Half(_)))
        };
        let halves = 1 + usize::from(graph.has(writes_half));
        let planes = usize::from(levels) * halves;
        let mut liveness = Liveness {
            graph,
            writes: Writes::new(graph, lanes, defined),
            halves,
            planes,
            needed: vec![RegisterSet::EMPTY; planes * graph.blocks.count() as usize],
        };
        liveness.solve();
        liveness
    }

    /// What is live before each step of a block, in their order.
    pub fn in_block(&self, block: u32) -> Vec<RegisterSet> {
        let (steps, mut needed) = (self.graph.blocks.steps(block), self.after(block).to_vec());
        let mut live = vec![RegisterSet::EMPTY; steps.len()];
        for (index, live) in steps.clone().zip(&mut live).rev() {
            self.go_back(index, &mut needed);
            *live = needed.iter().fold(*live, |all, it| all | *it);
        }
        if let Some(mut written) = self.writes.starts[block as usize].clone() {
            for (index, live) in steps.zip(&mut live) {
                let in_flight = written.in_flight.iter();
                *live = in_flight.fold(*live & written.defined, |all, it| all | *it);
                self.writes.advance(index, &mut written);
            }
        }
        live
    }

    /// What a step may write.
    pub fn written_by(&self, index: u32) -> RegisterSet {
        let mut set = *self.writes.unnamed(index).unwrap_or(&RegisterSet::EMPTY);
        (self.graph.instruction(index).uses_with(Tags::WRITES))
            .for_each(|it| set.insert(it.registers));
        set
    }

    fn after(&self, block: u32) -> &[RegisterSet] {
        &self.needed[block as usize * self.planes..][..self.planes]
    }

    fn solve(&mut self) {
        let (graph, blocks) = (self.graph, &self.graph.blocks);
        // What a function returns to, or an unknown jump goes to, may read anything.
        let returns = (0..blocks.count()).filter(|&it| {
            let last = graph.instruction(blocks.steps(it).end - 1);
            blocks.edges(it).is_empty() && !last.is(Traits::END)
        });
        let is_lost =
            |gap: &Gap| matches!(gap, Gap::UnknownJump | Gap::AmbiguousJump | Gap::VgprMsb);
        let lost = graph.gaps.iter().filter(|it| is_lost(&it.1)).map(|it| it.0);
        let lost = lost.chain(graph.overruns.iter().filter_map(|it| it.step));
        for block in returns.chain(lost.map(|it| blocks.of(it))) {
            self.needed[block as usize * self.planes..][..self.halves].fill(RegisterSet::ALL);
        }
        // Sweeps go on to the start before they turn back, so that many loops settle in the same few.
        let (predecessors, mut stale) = (
            blocks.predecessors(),
            BTreeSet::from_iter(0..blocks.count()),
        );
        let (mut position, mut needed) = (u32::MAX, Vec::new());
        while let Some(&rank) = stale.range(..position).next_back().or(stale.last()) {
            stale.remove(&rank);
            position = rank;
            let block = blocks.order[rank as usize];
            self.after(block).clone_into(&mut needed);
            (blocks.steps(block).rev()).for_each(|it| self.go_back(it, &mut needed));
            for &earlier in &predecessors[block as usize] {
                let known = self.needed[earlier as usize * self.planes..].iter_mut();
                if known
                    .zip(&needed)
                    .fold(false, |is_new, it| it.0.absorb(it.1) | is_new)
                {
                    stale.insert(blocks.ranks[earlier as usize]);
                }
            }
        }
    }

    /// Takes `needed` from after a step to before it.
    fn go_back(&self, index: u32, needed: &mut [RegisterSet]) {
        let (instruction, lanes) = (
            self.graph.instruction(index),
            self.writes.lanes[index as usize],
        );
        let first_plane = |level: u8| usize::from(level) * self.halves;
        if let Some(kept) = lanes.kept {
            // The levels after that one were other lanes before this step.
            for plane in first_plane(kept + 1)..self.planes {
                let moved = std::mem::replace(&mut needed[plane], RegisterSet::EMPTY);
                needed[first_plane(kept) + plane % self.halves].absorb(&moved);
            }
        }
        let is_scalar = |used: &Use| {
            matches!(
                used.registers.file(),
                RegisterFile::Scalar | RegisterFile::Hardware
            )
        };
        let may_not_run = lanes.may_skip && !instruction.is(Traits::SALU | Traits::SMEM);
        // A matrix instruction of CDNA takes no notice of EXEC.
        let reaches_all = lanes.is_whole || instruction.is(Traits::MFMA);
        for used in instruction.uses_with(Tags::WRITES).filter(|_| !may_not_run) {
            let (planes, stride) = match extent(instruction, used, &self.graph.target) {
                _ if is_scalar(used) => (0..self.halves, 1),
                Extent::Unsure => continue,
                extent => {
                    let first = if reaches_all {
                        0
                    } else {
                        first_plane(lanes.depth)
                    };
                    match extent {
                        Extent::Half(half) => (first + half as usize..self.planes, 2),
                        _ => (first..self.planes, 1),
                    }
                }
            };
            (planes.step_by(stride)).for_each(|it| needed[it].remove(used.registers));
        }
        let crosses_lanes = instruction.is(Traits::DPP
            | Traits::PERMLANE
            | Traits::CROSSBAR
            | Traits::MFMA
            | Traits::WMMA
            | Traits::SAMPLER)
            || instruction.is(Traits::LANE) && !instruction.is(Traits::READS_EXEC);
        for used in instruction.uses_with(Tags::READS) {
            let first = match is_scalar(used) || crosses_lanes {
                true => 0,
                false => first_plane(lanes.depth),
            };
            let planes = match used.half().filter(|_| self.halves == 2) {
                Some(half) => &mut needed[first + half as usize..][..1],
                None => &mut needed[first..][..self.halves],
            };
            planes.iter_mut().for_each(|it| it.insert(used.registers));
        }
        if let Some(unnamed) = self.writes.unnamed(index) {
            (needed[..self.halves].iter_mut()).for_each(|it| _ = it.absorb(unnamed));
        }
    }
}

fn extent(instruction: &Instruction, written: &Use, target: &Target) -> Extent {
    let is_on = |role| instruction.modifier(role) != 0;
    let keeps_half = instruction.is(Traits::KEEPS_HALF)
        || instruction.is(Traits::HALF_RESULT) && target.hardware().has_kept_halves;
    let is_sdwa_part =
        instruction.is(Traits::PARTIAL) && instruction.operand(Role::DstSel).is_some();
    match written.half() {
        _ if !written.has(Tags::VGPR | Tags::AGPR) => Extent::Whole,
        _ if written.has(Tags::KEEPS)
            || instruction.is(Traits::BYTE_RESULT | Traits::LEAVES_PARTS) =>
        {
            Extent::Unsure
        }
        // A fault leaves the data of these as it was, and an odd count of halves leaves the last.
        _ if instruction.is(Traits::VMEM)
            && [Role::Tfe, Role::Lwe, Role::D16].into_iter().any(is_on) =>
        {
            Extent::Unsure
        }
        Some(half) => Extent::Half(half),
        None if is_sdwa_part => match instruction.modifier(Role::DstUnused) {
            UNUSED_PRESERVE => Extent::Unsure,
            _ => Extent::Whole,
        },
        None if keeps_half && instruction.is_memory() => Extent::Unsure,
        None if keeps_half && instruction.is(Traits::PARTIAL) => Extent::Half(Half::High),
        None if keeps_half => Extent::Half(Half::Low),
        None if instruction.is(Traits::PARTIAL) => Extent::Unsure,
        None => Extent::Whole,
    }
}
