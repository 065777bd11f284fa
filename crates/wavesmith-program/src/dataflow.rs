//! Forward data flow: what may hold at each step, over all the paths that lead to it.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::Blocks;

pub trait Analysis {
    type State: Clone;

    /// Adds `other`'s possibilities to `state`, and says whether any was new.
    fn join(&self, state: &mut Self::State, other: &Self::State) -> bool;

    /// Runs step number `index`. Once for each step, the state is final, and can be reported on.
    fn step(&mut self, state: &mut Self::State, index: u32, is_final: bool);

    /// The state on one way from the branch at `index`, if that way tells something.
    fn narrowed(&self, _state: &Self::State, _index: u32, _is_taken: bool) -> Option<Self::State> {
        None
    }
}

struct Solver<'a, A: Analysis> {
    blocks: &'a Blocks,
    analysis: &'a mut A,
    /// At the start of each block. Boxed, since few blocks have one at a time.
    states: Vec<Option<Box<A::State>>>,
}

/// Code outside loops is run once. Each group of loops is run until it settles, and then once more.
pub fn solve<A: Analysis>(blocks: &Blocks, analysis: &mut A, entry: A::State) {
    let mut states = vec![None; blocks.order.len()];
    for &block in &blocks.entries {
        states[block as usize] = Some(Box::new(entry.clone()));
    }
    let mut solver = Solver {
        blocks,
        analysis,
        states,
    };
    let (loop_ends, mut settled) = (loop_ends(blocks), 0);
    for (rank, &block) in (0..).zip(&blocks.order) {
        if rank >= settled && loop_ends[rank as usize] != 0 {
            // The loops that begin here, and all that overlap them.
            let mut at = rank;
            settled = rank + 1;
            while at < settled {
                settled = settled.max(loop_ends[at as usize]);
                at += 1;
            }
            solver.settle(rank..settled);
        }
        if let Some(state) = solver.states[block as usize].take() {
            solver.run(block, state, true, settled.max(rank + 1)..u32::MAX, |_| ());
        }
    }
}

/// For each rank, one past the last from which an edge leads back to it, or 0.
fn loop_ends(blocks: &Blocks) -> Vec<u32> {
    let mut ends = vec![0; blocks.order.len()];
    for (rank, &block) in (0..).zip(&blocks.order) {
        let heads = blocks
            .edges(block)
            .iter()
            .map(|it| blocks.ranks[it.to as usize]);
        heads
            .filter(|&it| it <= rank)
            .for_each(|it| ends[it as usize] = rank + 1);
    }
    ends
}

impl<A: Analysis> Solver<'_, A> {
    /// Sweeps go on to the end before they turn back, so that many loops settle in the same few.
    fn settle(&mut self, ranks: Range<u32>) {
        let (mut stale, mut position) = (BTreeSet::from_iter(ranks.clone()), 0);
        while let Some(&rank) = stale.range(position..).next().or(stale.first()) {
            stale.remove(&rank);
            position = rank + 1;
            let block = self.blocks.order[rank as usize];
            if let Some(state) = self.states[block as usize].clone() {
                self.run(block, state, false, ranks.clone(), |it| {
                    _ = stale.insert(it)
                });
            }
        }
    }

    /// Passes the state after `block` to its successors among `ranks`, and names those that change.
    fn run(
        &mut self,
        block: u32,
        mut state: Box<A::State>,
        is_final: bool,
        ranks: Range<u32>,
        mut changed: impl FnMut(u32),
    ) {
        let (steps, edges) = (self.blocks.steps(block), self.blocks.edges(block));
        for index in steps.clone() {
            self.analysis.step(&mut state, index, is_final);
        }
        // A branch to the next instruction goes there whatever it tests.
        let is_idle = matches!(edges, [one, other] if one == other);
        for edge in edges {
            let rank = self.blocks.ranks[edge.to as usize];
            if !ranks.contains(&rank) {
                continue;
            }
            let narrowed =
                (!is_idle).then(|| self.analysis.narrowed(&state, steps.end - 1, edge.is_taken));
            let narrowed = narrowed.flatten();
            let state = narrowed.as_ref().unwrap_or(&state);
            let is_new = match &mut self.states[edge.to as usize] {
                Some(old) => self.analysis.join(old, state),
                empty => empty.replace(Box::new(state.clone())).is_none(),
            };
            if is_new {
                changed(rank);
            }
        }
    }
}
