//! Basic blocks: runs of steps that are entered only at the first and left only at the last.

use std::ops::Range;

use arrayvec::ArrayVec;

use crate::Step;

/// A way from the end of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: u32,
    /// Whether it leads anywhere but to the next instruction.
    pub is_taken: bool,
}

/// Blocks are numbered in the order of their steps.
#[derive(Default)]
pub struct Blocks {
    /// The first step of each block, then the number of steps.
    starts: Vec<u32>,
    /// The blocks that the routine is entered at.
    pub entries: Vec<u32>,
    /// No step has more than two.
    edges: Vec<ArrayVec<Edge, 2>>,
    /// In reverse postorder, where only the edges that close loops lead backwards.
    pub order: Vec<u32>,
    /// The place of each block in `order`.
    pub(crate) ranks: Vec<u32>,
    /// For each block, how many the depth-first search reached through it. They follow it in `order`.
    pub(crate) descendants: Vec<u32>,
}

impl Blocks {
    /// `jumps` are the edges between steps, apart from falling through. `stops` are the steps that
    /// do not fall through.
    pub(crate) fn new(
        steps: &[Step],
        entries: &[u32],
        jumps: &[(u32, u32)],
        stops: &[u32],
    ) -> Blocks {
        // First whether a block starts at each step, then the block that it is in.
        let mut blocks = vec![0; steps.len() + 1];
        let ends = jumps.iter().flat_map(|&(from, to)| [from + 1, to]);
        ends.chain(stops.iter().map(|it| it + 1))
            .chain(entries.iter().copied())
            .chain([steps.len() as u32])
            .for_each(|start| blocks[start as usize] = 1);
        let mut starts = Vec::new();
        for (index, block) in (0..).zip(&mut blocks) {
            if *block != 0 {
                starts.push(index);
            }
            *block = starts.len() as u32 - 1;
        }
        let edge = |from: u32, to: u32| {
            let (last, first) = (steps[from as usize], steps.get(to as usize)?);
            Some(Edge {
                to: blocks[to as usize],
                // Only a branch has two ways, and every branch has four bytes.
                is_taken: first.offset != last.offset.wrapping_add(4),
            })
        };
        let plain = starts[1..]
            .iter()
            .map(|&next| ArrayVec::from_iter(edge(next - 1, next)));
        let mut edges = Vec::from_iter(plain);
        for &step in stops {
            edges[blocks[step as usize] as usize].clear();
        }
        for &(from, to) in jumps {
            edges[blocks[from as usize] as usize].extend(edge(from, to));
        }
        let mut blocks = Blocks {
            starts,
            entries: entries.iter().map(|&it| blocks[it as usize]).collect(),
            edges,
            ..Blocks::default()
        };
        blocks.sort();
        blocks
    }

    pub fn count(&self) -> u32 {
        self.edges.len() as u32
    }

    #[inline]
    pub fn steps(&self, block: u32) -> Range<u32> {
        self.starts[block as usize]..self.starts[block as usize + 1]
    }

    /// The block that a step is in.
    pub fn of(&self, step: u32) -> u32 {
        self.starts.partition_point(|&it| it <= step) as u32 - 1
    }

    /// The steps of each.
    pub fn all(&self) -> impl Iterator<Item = Range<u32>> {
        self.starts.windows(2).map(|it| it[0]..it[1])
    }

    #[inline]
    pub fn edges(&self, block: u32) -> &[Edge] {
        &self.edges[block as usize]
    }

    /// For each block, those that lead to it.
    pub fn predecessors(&self) -> Vec<Vec<u32>> {
        let mut all = vec![Vec::new(); self.edges.len()];
        for block in 0..self.count() {
            self.edges(block)
                .iter()
                .for_each(|it| all[it.to as usize].push(block));
        }
        all
    }

    fn sort(&mut self) {
        let mut is_seen = vec![false; self.edges.len()];
        self.descendants = vec![0; self.edges.len()];
        for entry in self.entries.clone() {
            if !is_seen[entry as usize] {
                self.search(entry, &mut is_seen);
            }
        }
        self.order.reverse();
        self.ranks = vec![0; self.edges.len()];
        for (rank, &block) in (0..).zip(&self.order) {
            self.ranks[block as usize] = rank;
        }
    }

    /// Adds to `order`, in postorder, the unseen blocks that `entry` leads to.
    fn search(&mut self, entry: u32, is_seen: &mut [bool]) {
        let mut path = vec![entry];
        // Until a block is left, `descendants` holds how many had been left when it was entered.
        (is_seen[entry as usize], self.descendants[entry as usize]) =
            (true, self.order.len() as u32);
        while let Some(&block) = path.last() {
            let left = self.order.len() as u32;
            // Leaving by the later block first puts the body of a loop before what follows the loop.
            let unseen = self
                .edges(block)
                .iter()
                .map(|it| it.to)
                .filter(|&it| !is_seen[it as usize]);
            match unseen.max() {
                Some(next) => {
                    (is_seen[next as usize], self.descendants[next as usize]) = (true, left);
                    path.push(next);
                }
                None => {
                    self.descendants[block as usize] = left - self.descendants[block as usize];
                    self.order.extend(path.pop());
                }
            }
        }
    }
}
