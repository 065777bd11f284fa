//! Basic blocks, and forward data flow over them.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::finding::Findings;
use crate::graph::Graph;

#[derive(Default)]
pub struct Blocks {
    /// The first op of each block, then the number of ops.
    starts: Vec<u32>,
    /// No op has more than two.
    successors: Vec<[Option<u32>; 2]>,
    /// In reverse postorder, where only the edges that close loops lead backwards.
    order: Vec<u32>,
    /// The place of each block in `order`.
    ranks: Vec<u32>,
    has_loop: bool,
}

impl Blocks {
    pub fn of(graph: &Graph) -> Blocks {
        let ends = graph.edges.iter().flat_map(|&(from, to)| [from + 1, to]);
        let mut starts = Vec::from_iter(ends.chain(graph.stops.iter().map(|it| it + 1)));
        starts.extend([0, graph.ops.len() as u32]);
        starts.sort_unstable();
        starts.dedup();
        let count = starts.len() - 1;
        let block_of = |op: u32| starts.partition_point(|&start| start <= op) - 1;
        let mut successors = Vec::from_iter((1..=count as u32).map(|next| [Some(next), None]));
        graph
            .stops
            .iter()
            .for_each(|&op| successors[block_of(op)][0] = None);
        for &(from, to) in &graph.edges {
            let slots = &mut successors[block_of(from)];
            slots[usize::from(slots[0].is_some())] = Some(block_of(to) as u32);
        }
        let order = reverse_postorder(&successors);
        let mut ranks = vec![0; count];
        (0..)
            .zip(&order)
            .for_each(|(rank, &block)| ranks[block as usize] = rank);
        let has_loop = (successors.iter().zip(&ranks))
            .any(|(all, &rank)| all.iter().flatten().any(|&to| ranks[to as usize] <= rank));
        Blocks {
            starts,
            successors,
            order,
            ranks,
            has_loop,
        }
    }

    fn ops(&self, block: usize) -> Range<u32> {
        self.starts[block]..self.starts[block + 1]
    }
}

fn reverse_postorder(successors: &[[Option<u32>; 2]]) -> Vec<u32> {
    let mut is_seen = Vec::from_iter((0..successors.len()).map(|block| block == 0));
    let mut path = Vec::from_iter(successors.first().map(|_| 0));
    let mut order = Vec::with_capacity(successors.len());
    while let Some(&block) = path.last() {
        // Leaving by the later block first puts the body of a loop before what follows the loop.
        let unseen = successors[block as usize]
            .into_iter()
            .flatten()
            .filter(|&it| !is_seen[it as usize])
            .max();
        match unseen {
            Some(next) => {
                is_seen[next as usize] = true;
                path.push(next);
            }
            None => order.extend(path.pop()),
        }
    }
    order.reverse();
    order
}

pub trait Analysis {
    type State: Clone;

    /// Adds `other`'s possibilities to `state`, and says whether any was new.
    fn join(&self, state: &mut Self::State, other: &Self::State) -> bool;

    /// Runs op number `index`. There are `findings` once the state is final.
    fn step(&mut self, state: &mut Self::State, index: u32, findings: Option<&mut Findings>);
}

pub fn solve<A: Analysis>(
    graph: &Graph,
    analysis: &mut A,
    entry: A::State,
    findings: &mut Findings,
) {
    let blocks = &graph.blocks;
    let mut states = vec![None; blocks.successors.len()];
    let Some(first) = states.first_mut() else {
        return;
    };
    *first = Some(entry);
    let pass_on = |analysis: &A, state: &A::State, next: &mut Option<A::State>| match next {
        Some(next) => analysis.join(next, state),
        None => next.replace(state.clone()).is_none(),
    };
    // Sweeps go on to the end before they turn back, so that many loops settle in the same few.
    let (mut stale, mut position) = (BTreeSet::from_iter(blocks.has_loop.then_some(0)), 0);
    while let Some(&rank) = stale.range(position..).next().or(stale.first()) {
        stale.remove(&rank);
        position = rank + 1;
        let block = blocks.order[rank as usize] as usize;
        let Some(mut state) = states[block].clone() else {
            continue;
        };
        blocks
            .ops(block)
            .for_each(|index| analysis.step(&mut state, index, None));
        for next in blocks.successors[block].into_iter().flatten() {
            if pass_on(analysis, &state, &mut states[next as usize]) {
                stale.insert(blocks.ranks[next as usize]);
            }
        }
    }
    for block in blocks.order.iter().map(|&block| block as usize) {
        let Some(mut state) = states[block].take() else {
            continue;
        };
        blocks
            .ops(block)
            .for_each(|index| analysis.step(&mut state, index, Some(findings)));
        for next in blocks.successors[block]
            .into_iter()
            .flatten()
            .filter(|_| !blocks.has_loop)
        {
            pass_on(analysis, &state, &mut states[next as usize]);
        }
    }
}

/// Joins two lists that mostly hold the same things in the same order. Of two that are alike, the
/// worse stays.
pub fn merge<T: Copy>(
    list: &mut Vec<T>,
    other: &[T],
    is_alike: impl Fn(&T, &T) -> bool,
    is_worse: impl Fn(&T, &T) -> bool,
) -> bool {
    let (mut is_changed, mut hint) = (false, 0);
    for new in other {
        match (hint..list.len())
            .chain(0..hint)
            .find(|&at| is_alike(&list[at], new))
        {
            Some(at) => {
                hint = at + 1;
                if !is_worse(new, &list[at]) {
                    continue;
                }
                list[at] = *new;
            }
            None => list.push(*new),
        }
        is_changed = true;
    }
    is_changed
}
