//! Basic blocks, and forward data flow over them.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::finding::Findings;
use crate::graph::Graph;

#[derive(Default)]
pub struct Blocks {
    /// The first step of each block, then the number of steps.
    starts: Vec<u32>,
    /// No step has more than two.
    successors: Vec<[Option<u32>; 2]>,
    /// In reverse postorder, where only the edges that close loops lead backwards.
    order: Vec<u32>,
    /// The place of each block in `order`.
    ranks: Vec<u32>,
    /// For each place in `order`, one past the last from which an edge leads back to it, or 0.
    loop_ends: Vec<u32>,
}

impl Blocks {
    pub fn of(graph: &Graph) -> Blocks {
        // First whether a block starts at each step, then the block that it is in.
        let mut blocks = vec![0; graph.steps.len() + 1];
        let ends = graph.edges.iter().flat_map(|&(from, to)| [from + 1, to]);
        ends.chain(graph.stops.iter().map(|it| it + 1))
            .chain([0, graph.steps.len() as u32])
            .for_each(|start| blocks[start as usize] = 1);
        let mut starts = Vec::new();
        for (index, block) in (0..).zip(&mut blocks) {
            if *block != 0 {
                starts.push(index);
            }
            *block = starts.len() as u32 - 1;
        }
        let count = starts.len() - 1;
        let block_of = |step: u32| blocks[step as usize] as usize;
        let mut successors = Vec::from_iter((1..=count as u32).map(|next| [Some(next), None]));
        graph
            .stops
            .iter()
            .for_each(|&step| successors[block_of(step)][0] = None);
        for &(from, to) in &graph.edges {
            let slots = &mut successors[block_of(from)];
            slots[usize::from(slots[0].is_some())] = Some(block_of(to) as u32);
        }
        let order = reverse_postorder(&successors);
        let mut ranks = vec![0; count];
        (0..)
            .zip(&order)
            .for_each(|(rank, &block)| ranks[block as usize] = rank);
        let mut loop_ends = vec![0; count];
        for (rank, &block) in (0..).zip(&order) {
            let heads = successors[block as usize].into_iter().flatten();
            for head in heads.map(|it| ranks[it as usize]).filter(|&it| it <= rank) {
                loop_ends[head as usize] = rank + 1;
            }
        }
        Blocks {
            starts,
            successors,
            order,
            ranks,
            loop_ends,
        }
    }

    /// The steps of each.
    pub fn all(&self) -> impl Iterator<Item = Range<u32>> {
        self.starts.windows(2).map(|it| it[0]..it[1])
    }

    /// The places in `order` of the loops that begin at `rank` and all that overlap them.
    fn loops_from(&self, rank: u32) -> Range<u32> {
        let (mut at, mut end) = (rank, self.loop_ends[rank as usize]);
        while at < end {
            end = end.max(self.loop_ends[at as usize]);
            at += 1;
        }
        rank..end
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

    /// Runs step number `index`. There are `findings` once the state is final.
    fn step(&mut self, state: &mut Self::State, index: u32, findings: Option<&mut Findings>);

    /// The state on one way from the branch at `index`, if that way tells something.
    fn narrowed(&self, _state: &Self::State, _index: u32, _is_taken: bool) -> Option<Self::State> {
        None
    }
}

struct Solver<'a, A: Analysis> {
    graph: &'a Graph,
    analysis: &'a mut A,
    /// At the start of each block. Boxed, since few blocks have one at a time.
    states: Vec<Option<Box<A::State>>>,
}

/// Code outside loops is run once. Each group of loops is run until it settles, and then once more.
pub fn solve<A: Analysis>(
    graph: &Graph,
    analysis: &mut A,
    entry: A::State,
    findings: &mut Findings,
) {
    let mut states = vec![None; graph.blocks.successors.len()];
    let Some(first) = states.first_mut() else {
        return;
    };
    *first = Some(Box::new(entry));
    let mut solver = Solver {
        graph,
        analysis,
        states,
    };
    let mut settled = 0;
    for (rank, &block) in (0..).zip(&graph.blocks.order) {
        if rank >= settled && graph.blocks.loop_ends[rank as usize] != 0 {
            let loops = graph.blocks.loops_from(rank);
            settled = loops.end;
            solver.settle(loops);
        }
        if let Some(state) = solver.states[block as usize].take() {
            let unsettled = settled.max(rank + 1);
            solver.run(block, state, Some(findings), unsettled..u32::MAX, |_| ());
        }
    }
}

impl<A: Analysis> Solver<'_, A> {
    /// Sweeps go on to the end before they turn back, so that many loops settle in the same few.
    fn settle(&mut self, ranks: Range<u32>) {
        let (mut stale, mut position) = (BTreeSet::from_iter(ranks.clone()), 0);
        while let Some(&rank) = stale.range(position..).next().or(stale.first()) {
            stale.remove(&rank);
            position = rank + 1;
            let block = self.graph.blocks.order[rank as usize];
            if let Some(state) = self.states[block as usize].clone() {
                self.run(block, state, None, ranks.clone(), |it| _ = stale.insert(it));
            }
        }
    }

    /// Passes the state after `block` to its successors among `ranks`, and names those that change.
    fn run(
        &mut self,
        block: u32,
        mut state: Box<A::State>,
        mut findings: Option<&mut Findings>,
        ranks: Range<u32>,
        mut changed: impl FnMut(u32),
    ) {
        let (blocks, block) = (&self.graph.blocks, block as usize);
        let steps = blocks.starts[block]..blocks.starts[block + 1];
        for index in steps.clone() {
            self.analysis
                .step(&mut state, index, findings.as_deref_mut());
        }
        let ([one, other], last) = (blocks.successors[block], steps.end - 1);
        let offset = |index: u32| self.graph.steps[index as usize].offset;
        for next in [one, other].into_iter().flatten() {
            let rank = blocks.ranks[next as usize];
            if !ranks.contains(&rank) {
                continue;
            }
            let is_taken = offset(blocks.starts[next as usize]) != offset(last).wrapping_add(4);
            let narrowed = (one != other).then(|| self.analysis.narrowed(&state, last, is_taken));
            let narrowed = narrowed.flatten();
            let state = narrowed.as_ref().unwrap_or(&state);
            let is_new = match &mut self.states[next as usize] {
                Some(old) => self.analysis.join(old, state),
                empty => empty.replace(Box::new(state.clone())).is_none(),
            };
            if is_new {
                changed(rank);
            }
        }
    }
}
