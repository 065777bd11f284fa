//! The registers that a patch can use at a line, or keep a value in over several.

use std::fmt;
use std::ops::RangeInclusive;

use foldhash::HashSet;
use wavesmith_isa::Registers;
use wavesmith_program::{Graph, Liveness, Program, RegisterSet, Site};

use crate::place::address;
use crate::registers::{self, Counts};

/// A part of the code, with both its ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stretch {
    /// Of the main file. A line has all that its macro or its `.include` gives.
    Lines(RangeInclusive<u32>),
    Addresses(RangeInclusive<u64>),
}

#[derive(Clone, Debug)]
pub struct Free {
    /// Its first instruction and its last.
    pub ends: [Site; 2],
    /// The runs of each file.
    pub files: [Vec<RangeInclusive<u16>>; 3],
    /// Those of VCC, M0 and SCC that are free.
    pub special: Vec<&'static str>,
}

/// The places of the instructions in a stretch.
pub(crate) enum Chosen {
    Sites(HashSet<Site>),
    Addresses(RangeInclusive<u64>),
}

impl fmt::Display for Stretch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stretch::Lines(it) if it.start() == it.end() => write!(f, "line {}", it.start()),
            Stretch::Lines(it) => write!(f, "lines {}-{}", it.start(), it.end()),
            Stretch::Addresses(it) if it.start() == it.end() => write!(f, "{:#x}", it.start()),
            Stretch::Addresses(it) => write!(f, "{:#x}-{:#x}", it.start(), it.end()),
        }
    }
}

impl Stretch {
    /// Lines that have no instruction, such as a label's, stand for the next that has one.
    pub(crate) fn resolve(&self, program: &Program) -> Chosen {
        let lines = match self {
            Stretch::Addresses(range) => return Chosen::Addresses(range.clone()),
            Stretch::Lines(lines) => lines,
        };
        let (mut sites, mut next) = (HashSet::default(), None::<(u32, Site)>);
        let main = program
            .source
            .and_then(|it| it.files().next())
            .map(|it| it.0);
        for statement in program.source.iter().flat_map(|it| it.placed_statements()) {
            let (section, offset) = (statement.section, statement.offset);
            let origins = statement
                .chain
                .iter()
                .map(|it| &it.position)
                .chain([&statement.position]);
            let mut own = origins
                .filter(|it| Some(&*it.file) == main)
                .map(|it| it.line);
            if own.clone().any(|it| lines.contains(&it)) {
                let offsets = (offset..offset + statement.size).step_by(4).take(1 << 20);
                sites.extend(offsets.map(|offset| Site { section, offset }));
            } else if let Some(line) = statement
                .called_from
                .as_ref()
                .map(|it| it.line)
                .or(own.next())
                && line > *lines.end()
                && statement.is_instruction
                && next.is_none_or(|it| line < it.0)
            {
                next = Some((line, Site { section, offset }));
            }
        }
        if sites.is_empty() {
            sites.extend(next.map(|it| it.1));
        }
        Chosen::Sites(sites)
    }
}

impl Chosen {
    /// In order.
    pub fn steps(&self, program: &Program, graph: &Graph) -> Vec<u32> {
        let is_chosen = |&step: &u32| match self {
            Chosen::Sites(sites) => sites.contains(&graph.site(step)),
            Chosen::Addresses(range) => {
                let start = address(program, graph.site(step));
                let end = start.saturating_add(graph.instruction(step).size.into());
                start <= *range.end() && *range.start() < end
            }
        };
        graph.indices().filter(is_chosen).collect()
    }
}

/// Those of `counts` that are live at none of `steps`, and that none of them writes.
pub(crate) fn find(
    graph: &Graph,
    liveness: &Liveness,
    steps: &[u32],
    counts: Counts,
) -> Option<Free> {
    let sites = steps.iter().map(|&it| graph.site(it));
    let ends = [sites.clone().min()?, sites.max()?];
    let (is_inside, mut taken) = (with_detours(graph, steps), RegisterSet::EMPTY);
    for (block, steps) in (0..).zip(graph.blocks.all()) {
        if steps.clone().any(|it| is_inside[it as usize]) {
            let inside = steps
                .zip(liveness.in_block(block))
                .filter(|it| is_inside[it.0 as usize]);
            inside.for_each(|(step, live)| taken = taken | live | liveness.written_by(step));
        }
    }
    let files = registers::ranges(counts).map(|file| {
        let mut runs = Vec::<RangeInclusive<u16>>::new();
        for number in file
            .clone()
            .filter(|&it| !taken.has(it))
            .map(|it| it - file.start)
        {
            match runs.last_mut() {
                Some(run) if run.end() + 1 == number => *run = *run.start()..=number,
                _ => runs.push(number..=number),
            }
        }
        runs
    });
    let special = [
        ("vcc", Registers::lane_mask(Registers::VCC, &graph.target)),
        ("m0", Registers::m0(&graph.target)),
        ("scc", Registers::one(Registers::SCC)),
    ];
    let special = special
        .into_iter()
        .filter(|it| !it.1.range().any(|it| taken.has(it)));
    Some(Free {
        ends,
        files,
        special: special.map(|it| it.0).collect(),
    })
}

/// For each step, whether it is one of `steps`, or on a path that leaves them and comes back
/// anywhere but at their start. A value must outlast those too, as it must a subroutine.
fn with_detours(graph: &Graph, steps: &[u32]) -> Vec<bool> {
    let (blocks, predecessors) = (&graph.blocks, graph.blocks.predecessors());
    let mut is_chosen = vec![false; graph.steps.len()];
    steps.iter().for_each(|&it| is_chosen[it as usize] = true);
    let first = steps.iter().map(|&it| graph.step(it).offset).min();
    let reach = |from: Vec<u32>, is_forward: bool| {
        let (mut is_reached, mut pending) = (vec![false; graph.steps.len()], from);
        while let Some(step) = pending.pop() {
            let (block, mut next) = (blocks.of(step), Vec::new());
            match (is_forward, blocks.steps(block)) {
                (true, own) if step + 1 < own.end => next.push(step + 1),
                (false, own) if step > own.start => next.push(step - 1),
                (true, _) => next.extend(
                    blocks
                        .edges(block)
                        .iter()
                        .map(|it| blocks.steps(it.to).start),
                ),
                (false, _) => next.extend(
                    predecessors[block as usize]
                        .iter()
                        .map(|&it| blocks.steps(it).end - 1),
                ),
            }
            next.retain(|&it| {
                !is_chosen[it as usize] && !std::mem::replace(&mut is_reached[it as usize], true)
            });
            pending.extend(next);
        }
        is_reached
    };
    let later = steps
        .iter()
        .filter(|&&it| Some(graph.step(it).offset) != first);
    let (after, before) = (
        reach(steps.into(), true),
        reach(later.copied().collect(), false),
    );
    (0..is_chosen.len())
        .map(|it| is_chosen[it] || after[it] && before[it])
        .collect()
}
