//! A routine's instructions, and the ways from one to another.

use std::ops::Range;

use wavesmith_object::SectionId;

use crate::finding::Site;
use crate::flow::Blocks;
use crate::op::Op;
use crate::registers::Use;

/// An instruction at its place. The analyses name one by its index.
#[derive(Clone, Copy)]
pub struct Step {
    pub offset: u32,
    /// An index of the graph's `ops`.
    pub op: u32,
}

#[derive(Default)]
pub struct Graph {
    pub section: Option<SectionId>,
    /// The first is the entry.
    pub steps: Vec<Step>,
    /// Steps with the same bytes mostly share one, also with those of earlier routines.
    pub ops: Vec<Op>,
    /// For each op that the routine has, the first step that has it.
    pub firsts: Vec<u32>,
    pub uses: Vec<Use>,
    /// Pairs of indices of `steps`: every way from one to another, but for plain ones to the next.
    pub edges: Vec<(u32, u32)>,
    /// Indices of the steps that do not simply go on to the next.
    pub stops: Vec<u32>,
    pub blocks: Blocks,
    /// Indices of the routines that it calls by the convention.
    pub callees: Vec<usize>,
    /// Whether some instruction may touch registers unseen.
    pub hides_registers: bool,
}

impl Graph {
    /// Empties it for another routine of the same target.
    pub fn reset(&mut self, section: SectionId) {
        self.steps.clear();
        self.firsts.clear();
        self.edges.clear();
        self.stops.clear();
        self.callees.clear();
        (self.section, self.hides_registers) = (Some(section), false);
    }

    /// Adds a step with op number `op`.
    #[inline]
    pub fn push(&mut self, offset: u32, op: u32) {
        let (index, seen_at) = (self.steps.len() as u32, &mut self.ops[op as usize].step);
        if self
            .steps
            .get(*seen_at as usize)
            .is_none_or(|it| it.op != op)
        {
            *seen_at = index;
            self.firsts.push(index);
        }
        self.steps.push(Step { offset, op });
    }

    /// The ops of the routine, mostly once each.
    pub fn distinct(&self) -> impl Iterator<Item = &Op> {
        self.firsts.iter().map(|&it| self.op(it))
    }

    pub fn indices(&self) -> Range<u32> {
        0..self.steps.len() as u32
    }

    #[inline]
    pub fn op(&self, index: u32) -> &Op {
        &self.ops[self.steps[index as usize].op as usize]
    }

    #[inline]
    pub fn uses(&self, op: &Op) -> &[Use] {
        &self.uses[op.uses.start as usize..op.uses.end as usize]
    }

    pub fn site(&self, index: u32) -> Site {
        Site {
            section: self.section.expect("a routine has been explored"),
            offset: self.steps[index as usize].offset.into(),
        }
    }

    /// Gives a fact to one step, and not to those that share its op.
    pub fn note(&mut self, index: u32, fact: u32) {
        let mut op = self.op(index).clone();
        (op.facts, op.step) = (op.facts | fact, index);
        self.steps[index as usize].op = self.ops.len() as u32;
        self.ops.push(op);
        self.firsts.push(index);
    }
}
