//! Comparisons that more than one branch tests, so that two branches go the same way.
//!
//! A pipelined loop skips its first loads when its counter is 0, and later skips their wait on the
//! same test. No path has the loads without the wait.

use foldhash::HashMap;
use wavesmith_isa::{Access, Traits};

use crate::graph::Graph;
use crate::op::{Op, fact};
use crate::registers::{Registers, Use, tag};
use crate::rules::members;

/// Two bits for each comparison: it is known to hold, and known not to.
pub type Outcomes = u64;

const SGPR_CODES: usize = 128;
const HOLDS: Outcomes = Outcomes::MAX / 3;

/// Each comparison with the one that it is the opposite of.
const OPPOSITES: [(&str, &str); 3] = [("eq", "lg"), ("lt", "ge"), ("gt", "le")];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Comparison {
    /// The relation, the type, and whether the number is in the instruction's first word.
    kind: (&'static str, &'static str, bool),
    /// As they are encoded.
    operands: (u16, u32),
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

fn scalars(graph: &Graph, op: &Op, access: u32) -> u128 {
    let is_scalar = |it: &&Use| it.has(access) && usize::from(it.registers.first) < SGPR_CODES;
    let uses = graph.uses(op).iter().filter(is_scalar);
    uses.fold(0, |all, it| all | it.registers.scalar_bits())
}

fn hides_writes(op: &Op) -> bool {
    op.is(Traits::INDEXED) || op.has(fact::CONVENTIONAL) || op.mnemonic.is_empty()
}

/// What the branch that ends these steps tests, and whether it is taken when that holds.
fn test(graph: &Graph, mut steps: std::ops::Range<u32>) -> Option<(Comparison, bool)> {
    let on_set = graph
        .op(steps.next_back()?)
        .mnemonic
        .strip_prefix("s_cbranch_scc")?
        == "1";
    let mut written = 0;
    let op = steps.rev().map(|it| graph.op(it)).find(|op| {
        written |= scalars(graph, op, tag::WRITES);
        let mut writes = graph.uses(op).iter().filter(|it| it.has(tag::WRITES));
        hides_writes(op) || writes.any(|it| it.registers == Registers::one(Access::SCC))
    })?;
    let (form, rest) = op.mnemonic.strip_prefix("s_cmp")?.split_once('_')?;
    let (relation, kind) = rest.split_once('_')?;
    let (plain, _) = OPPOSITES
        .into_iter()
        .find(|it| it.0 == relation || it.1 == relation)?;
    let mut sources = graph.uses(op).iter().filter(|it| it.has(tag::READS));
    let comparison = Comparison {
        kind: (plain, kind, form == "k"),
        operands: (op.immediate, op.second_word),
        registers: scalars(graph, op, tag::READS),
    };
    let is_steady = sources.all(|it| it.has(tag::SGPR)) && comparison.registers & written == 0;
    (is_steady && kind.starts_with(['i', 'u']))
        .then_some((comparison, on_set == (plain == relation)))
}

impl Conditions {
    pub fn of(graph: &Graph) -> Conditions {
        let mut branches = HashMap::<_, Vec<_>>::default();
        for steps in graph.blocks.all() {
            if let Some((comparison, when)) = test(graph, steps.clone()) {
                let branch = (steps.end - 1, when);
                branches.entry(comparison).or_default().push(branch);
            }
        }
        // The first in the code are those round the main loop.
        let mut repeated = Vec::from_iter(branches.into_iter().filter(|it| it.1.len() > 1));
        repeated.sort_unstable_by_key(|it| it.1[0]);
        let mut conditions = Conditions::default();
        for (bit, (comparison, branches)) in (0..Outcomes::BITS).step_by(2).zip(repeated) {
            let outcomes = branches
                .into_iter()
                .map(|(step, when)| (step, 1 << (bit + u32::from(!when))));
            conditions.taken.extend(outcomes);
            conditions.readers.resize(SGPR_CODES, 0);
            members(comparison.registers).for_each(|it| conditions.readers[it] |= 3 << bit);
        }
        conditions
    }

    /// What going one way from the branch at `index` shows.
    pub fn shown(&self, index: u32, is_taken: bool) -> Option<Outcomes> {
        let taken = *self.taken.get(&index)?;
        Some(if is_taken { taken } else { opposite(taken) })
    }

    /// The outcomes that are no longer known after `op`.
    #[inline]
    pub fn spoiled(&self, graph: &Graph, op: &Op) -> Outcomes {
        match () {
            _ if self.readers.is_empty() => 0,
            _ if hides_writes(op) => Outcomes::MAX,
            _ => members(scalars(graph, op, tag::WRITES)).fold(0, |all, it| all | self.readers[it]),
        }
    }
}
