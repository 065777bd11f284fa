//! Comparisons that more than one branch tests, so that two branches go the same way.
//!
//! A pipelined loop skips its first loads when its counter is 0, and later skips their wait on the
//! same test. No path has the loads without the wait.

use std::ops::Range;

use foldhash::HashMap;
use wavesmith_isa::{Instruction, Integer, Opcode, Registers, Relation, Role, Tags, Traits, Value};
use wavesmith_program::Graph;

use crate::classes::bits;

/// Two bits for each comparison: it is known to hold, and known not to.
pub type Outcomes = u64;

const SGPR_CODES: usize = 128;
const HOLDS: Outcomes = Outcomes::MAX / 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Comparison {
    /// Of two relations that are opposites, always the same one.
    relation: Relation,
    integer: Integer,
    operands: [(Role, Value); 2],
    /// A bit for each SGPR among them.
    registers: u128,
}

#[derive(Default)]
pub struct Conditions {
    /// What is known when the branch at each of these steps is taken.
    taken: HashMap<u32, Outcomes>,
    /// For each SGPR, the outcomes that depend on it. Empty if there are none.
    readers: Vec<Outcomes>,
}

pub fn opposite(outcomes: Outcomes) -> Outcomes {
    (outcomes & HOLDS) << 1 | outcomes >> 1 & HOLDS
}

fn scalars(instruction: &Instruction, access: Tags) -> u128 {
    instruction
        .uses_with(access)
        .fold(0, |all, it| all | it.registers.scalar_bits())
}

fn hides_writes(instruction: &Instruction) -> bool {
    instruction.is(Traits::INDEXED) || !instruction.is_valid()
}

/// What the branch that ends these steps tests, and whether it is taken when that holds.
fn test(graph: &Graph, mut steps: Range<u32>) -> Option<(Comparison, bool)> {
    let is_taken_on_1 = match graph.instruction(steps.next_back()?).opcode {
        Opcode::s_cbranch_scc0 => false,
        Opcode::s_cbranch_scc1 => true,
        _ => return None,
    };
    let mut written = 0;
    let setter = steps.rev().find(|&index| {
        let instruction = graph.instruction(index);
        written |= scalars(instruction, Tags::WRITES);
        let sets_scc = instruction
            .uses_with(Tags::WRITES)
            .any(|it| it.registers.first == Registers::SCC);
        sets_scc || hides_writes(instruction) || graph.step(index).is_opaque_call
    })?;
    let compare = graph.instruction(setter);
    let (relation, is_opposite) = match compare.opcode.relation()? {
        Relation::Lg => (Relation::Eq, true),
        Relation::Ge => (Relation::Lt, true),
        Relation::Le => (Relation::Gt, true),
        relation => (relation, false),
    };
    let comparison = Comparison {
        relation,
        integer: compare.opcode.integer()?,
        operands: compare
            .operands
            .first_chunk()?
            .map(|it| (it.role, it.value)),
        registers: scalars(compare, Tags::READS),
    };
    let is_steady = compare.uses_with(Tags::READS).all(|it| it.has(Tags::SGPR))
        && comparison.registers & written == 0;
    is_steady.then_some((comparison, is_taken_on_1 != is_opposite))
}

impl Conditions {
    pub fn of(graph: &Graph) -> Conditions {
        let mut branches = HashMap::<_, Vec<_>>::default();
        for steps in graph.blocks.all() {
            if let Some((comparison, when)) = test(graph, steps.clone()) {
                branches
                    .entry(comparison)
                    .or_default()
                    .push((steps.end - 1, when));
            }
        }
        // There is room for only some. The first in the code are those round the main loop.
        let mut repeated = Vec::from_iter(branches.into_iter().filter(|it| it.1.len() > 1));
        repeated.sort_unstable_by_key(|it| it.1[0]);
        let mut conditions = Conditions::default();
        for (bit, (comparison, branches)) in (0..Outcomes::BITS).step_by(2).zip(repeated) {
            let outcomes = branches
                .into_iter()
                .map(|(step, when)| (step, 1 << (bit + u32::from(!when))));
            conditions.taken.extend(outcomes);
            conditions.readers.resize(SGPR_CODES, 0);
            bits(comparison.registers).for_each(|it| conditions.readers[it] |= 3 << bit);
        }
        conditions
    }

    /// What going one way from the branch at `index` shows.
    pub fn shown(&self, index: u32, is_taken: bool) -> Option<Outcomes> {
        let taken = *self.taken.get(&index)?;
        Some(if is_taken { taken } else { opposite(taken) })
    }

    /// The outcomes that are no longer known after an instruction.
    #[inline]
    pub fn spoiled(&self, instruction: &Instruction) -> Outcomes {
        match () {
            _ if self.readers.is_empty() => 0,
            _ if hides_writes(instruction) => Outcomes::MAX,
            _ => bits(scalars(instruction, Tags::WRITES)).fold(0, |all, it| all | self.readers[it]),
        }
    }
}
