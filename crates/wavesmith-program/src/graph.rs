//! What can run in a routine, and in what order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use wavesmith_isa::{Instruction, Target, Undecodable};
use wavesmith_object::SectionId;

use crate::{Blocks, Edge, Site};

/// An instruction at its place, on some paths. A subroutine has steps of its own for each call.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub offset: u32,
    /// An index of the graph's `instructions`.
    pub instruction: u32,
    pub is_in_subroutine: bool,
    /// Whether it calls code that the graph does not hold, which may change any register.
    pub is_opaque_call: bool,
}

/// A step that calls something, or that jumps to a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub step: u32,
    pub callee: Callee,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// Code at this offset that keeps no convention. The graph holds it.
    Subroutine(u64),
    /// The routine with this index, which keeps the calling convention.
    Function(usize),
    Unknown,
}

/// Why a graph may not hold all that a step does, or leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    Undecodable(Undecodable),
    /// It reaches registers through an index.
    Indexed,
    /// Too many paths differ in `s_set_vgpr_msb`, or a register gives what it would.
    VgprMsb,
    UnknownJump,
    /// Its address was worked out along one path, and may be another on a path that joins that.
    AmbiguousJump,
}

/// A path that leaves the routine's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overrun {
    /// The last step on it; none if there is no code at the entry.
    pub step: Option<u32>,
    /// Whether that jumps out. Otherwise it runs off the end.
    pub jumps: bool,
}

pub struct Graph<'a> {
    pub target: Target,
    pub section: SectionId,
    /// Steps with the same bytes mostly share one, with those of the decoder's earlier graphs too.
    pub instructions: &'a [Instruction],
    /// The first is the routine's start. Everything else names a step by its index here.
    pub steps: Vec<Step>,
    /// For each instruction that the graph has, the first step that has it.
    pub distinct: Vec<u32>,
    pub blocks: Blocks,
    pub calls: Vec<Call>,
    pub gaps: Vec<(u32, Gap)>,
    pub overruns: Vec<Overrun>,
}

impl<'a> Graph<'a> {
    pub fn indices(&self) -> Range<u32> {
        0..self.steps.len() as u32
    }

    #[inline]
    pub fn step(&self, index: u32) -> Step {
        self.steps[index as usize]
    }

    #[inline]
    pub fn instruction(&self, index: u32) -> &'a Instruction {
        &self.instructions[self.step(index).instruction as usize]
    }

    pub fn site(&self, index: u32) -> Site {
        Site {
            section: self.section,
            offset: self.step(index).offset.into(),
        }
    }

    /// Whether any of its instructions passes `test`.
    pub fn has(&self, test: impl Fn(&Instruction) -> bool) -> bool {
        self.distinct.iter().any(|&it| test(self.instruction(it)))
    }

    /// The fewest instructions that run after one step, up to and with another. A search that gets
    /// far gives up, so that many of them take linear time.
    pub fn distance(&self, from: u32, to: u32) -> Option<u32> {
        const MOST_BLOCKS: usize = 256;
        let (mut pending, mut seen) = (
            BinaryHeap::from([Reverse((0, from + 1, self.blocks.of(from)))]),
            Vec::new(),
        );
        while let Some(Reverse((before, first, block))) =
            pending.pop().filter(|_| seen.len() < MOST_BLOCKS)
        {
            let end = self.blocks.steps(block).end;
            if (first..end).contains(&to) {
                return Some(before + to - first + 1);
            } else if !seen.contains(&block) {
                seen.push(block);
                let next = |it: &Edge| {
                    Reverse((before + end - first, self.blocks.steps(it.to).start, it.to))
                };
                pending.extend(self.blocks.edges(block).iter().map(next));
            }
        }
        None
    }

    /// `first_steps` is left over from earlier graphs. An entry counts only if that step of this
    /// graph has the instruction too, so it never needs clearing.
    pub(crate) fn find_distinct(&mut self, first_steps: &mut [u32]) {
        for (index, step) in (0..).zip(&self.steps) {
            let first = &mut first_steps[step.instruction as usize];
            if *first >= index || self.steps[*first as usize].instruction != step.instruction {
                *first = index;
                self.distinct.push(index);
            }
        }
    }
}
