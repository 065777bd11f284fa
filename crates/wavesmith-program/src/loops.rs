//! The loops of a graph, and how they nest.

use crate::Blocks;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    /// The block that each trip starts with. If a loop can be entered at several, one of them.
    pub header: u32,
    /// The index of the loop that it is in.
    pub parent: Option<u32>,
    /// 1 for one that is in no other.
    pub depth: u32,
}

pub struct Loops {
    /// Each comes before those that it is in.
    pub all: Vec<Loop>,
    /// For each block, the index of the innermost loop that it is in.
    pub innermost: Vec<Option<u32>>,
}

impl Loops {
    /// A loop is what reaches its header again without leaving the header's descendants.
    /// Inner loops are found first and then stand as one block, so the work is nearly linear.
    pub fn new(blocks: &Blocks) -> Loops {
        let (mut predecessors, rank) = (blocks.predecessors(), |block: u32| {
            blocks.ranks[block as usize]
        });
        let (mut all, mut innermost) = (Vec::<Loop>::new(), vec![None; blocks.count() as usize]);
        // For each block, one that is nearer to the header of its outermost loop so far.
        let mut merged = Vec::from_iter(0..blocks.count());
        for &header in blocks.order.iter().rev() {
            let is_inside = |block| {
                rank(block).wrapping_sub(rank(header)) <= blocks.descendants[header as usize]
            };
            let (mut pending, mut outside): (Vec<u32>, Vec<u32>) = predecessors[header as usize]
                .iter()
                .partition(|&&it| is_inside(it));
            if pending.is_empty() {
                continue;
            }
            let index = Some(all.len() as u32);
            innermost[header as usize] = index;
            while let Some(block) = pending.pop() {
                let block = representative(&mut merged, block);
                if block == header {
                    continue;
                }
                merged[block as usize] = header;
                match innermost[block as usize] {
                    Some(inner) => all[inner as usize].parent = index,
                    None => innermost[block as usize] = index,
                }
                for earlier in std::mem::take(&mut predecessors[block as usize]) {
                    if is_inside(earlier) {
                        &mut pending
                    } else {
                        &mut outside
                    }
                    .push(earlier);
                }
            }
            predecessors[header as usize] = outside;
            all.push(Loop {
                header,
                parent: None,
                depth: 1,
            });
        }
        for index in (0..all.len()).rev() {
            all[index].depth += all[index].parent.map_or(0, |it| all[it as usize].depth);
        }
        Loops { all, innermost }
    }

    /// The indices of the loops that `block` is in, from the innermost.
    pub fn around(&self, block: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(self.innermost[block as usize], |&it| {
            self.all[it as usize].parent
        })
    }
}

fn representative(merged: &mut [u32], mut block: u32) -> u32 {
    while merged[block as usize] != block {
        merged[block as usize] = merged[merged[block as usize] as usize];
        block = merged[block as usize];
    }
    block
}
