//! SGPRs that differ by a constant, so that a test of one tells something about the other.
//!
//! A loop counts down a copy of its trip count. If it is unrolled twice, the copy and the count
//! still differ by an even number each time round, and the exit that it takes tells which is odd.

use wavesmith_isa::{Instruction, Operation, Role, Tags};
use wavesmith_program::Graph;
use wavesmith_program::dataflow::{self, Analysis};

use super::branch::{hides_writes, is_relocated, scalars};

/// On every path, one SGPR holds another plus `offset`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Link {
    /// The bit of the SGPR that some branch tests.
    pub tested: u128,
    /// The bit of the SGPR to which the offset is added.
    pub base: u128,
    pub offset: u32,
    /// Otherwise only the lowest bit of the offset is known.
    pub is_exact: bool,
}

struct Copies<'a, F> {
    graph: &'a Graph<'a>,
    tested: u128,
    visit: F,
}

/// Calls `visit` with the links that hold before each step. `tested` has a bit for each SGPR whose
/// links are wanted.
pub fn follow(graph: &Graph, tested: u128, visit: impl FnMut(u32, &[Link])) {
    let links = |it: &Instruction| {
        sum(it).is_some_and(|(to, from, _)| to != from && (to | from) & tested != 0)
    };
    if graph.has(links) {
        let mut copies = Copies {
            graph,
            tested,
            visit,
        };
        dataflow::solve(&graph.blocks, &mut copies, Vec::new());
    }
}

/// If an instruction gives one SGPR another's value plus a constant: their bits, and the constant.
fn sum(instruction: &Instruction) -> Option<(u128, u128, u32)> {
    let added = match instruction.opcode.operation()? {
        Operation::Copy => 0,
        Operation::Add => (instruction.constant(Role::Src1)).or(instruction.constant(Role::Src0))?,
        Operation::Subtract => instruction.constant(Role::Src1)?.wrapping_neg(),
        _ => return None,
    };
    let [to, from] = [Tags::WRITES, Tags::READS].map(|it| scalars(instruction, it));
    let is_plain = instruction.uses_with(Tags::SGPR).count() == 2 && !is_relocated(instruction);
    (is_plain && to.is_power_of_two() && from.is_power_of_two()).then_some((to, from, added as u32))
}

impl<F: FnMut(u32, &[Link])> Analysis for Copies<'_, F> {
    type State = Vec<Link>;

    fn join(&self, links: &mut Vec<Link>, others: &Vec<Link>) -> bool {
        let (before, mut is_weakened) = (links.len(), false);
        links.retain_mut(|link| {
            let is_alike = |it: &&Link| (it.tested, it.base) == (link.tested, link.base);
            let Some(other) = others.iter().find(is_alike) else {
                return false;
            };
            if link.is_exact && !(other.is_exact && other.offset == link.offset) {
                (link.is_exact, is_weakened) = (false, true);
            }
            (link.offset ^ other.offset) & 1 == 0
        });
        is_weakened || links.len() != before
    }

    fn step(&mut self, links: &mut Vec<Link>, index: u32, is_final: bool) {
        let instruction = self.graph.instruction(index);
        let sum = sum(instruction);
        if !links.is_empty() {
            if is_final {
                (self.visit)(index, links);
            }
            if hides_writes(instruction) || self.graph.step(index).is_opaque_call {
                links.clear();
            } else if let Some((to, _, added)) = sum.filter(|it| it.0 == it.1) {
                for link in links.iter_mut() {
                    if link.tested == to {
                        link.offset = link.offset.wrapping_add(added);
                    } else if link.base == to {
                        link.offset = link.offset.wrapping_sub(added);
                    }
                }
            } else {
                let written = scalars(instruction, Tags::WRITES);
                links.retain(|it| (it.tested | it.base) & written == 0);
            }
        }
        if let Some((to, from, added)) = sum.filter(|it| it.0 != it.1) {
            let both = [(to, from, added), (from, to, added.wrapping_neg())];
            let wanted = both.into_iter().filter(|it| it.0 & self.tested != 0);
            links.extend(wanted.map(|(tested, base, offset)| Link {
                tested,
                base,
                offset,
                is_exact: true,
            }));
        }
    }
}
