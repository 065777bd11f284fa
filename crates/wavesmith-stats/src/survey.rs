//! The figures of one routine: its entries, its loops, and its registers at each instruction.

use foldhash::HashMap;
use wavesmith_isa::{Registers, Traits};
use wavesmith_object::metadata::{self, Kernel};
use wavesmith_object::occupancy::{Demand, Occupancy};
use wavesmith_object::resources::total_vgprs;
use wavesmith_program::{
    Callee, Decoder, Edge, Gap, Graph, Input, Kind, Liveness, Loops, Program, Routine, Site,
};

use crate::free::{self, Chosen, Free, Stretch};
use crate::mix::{Class, Mix};
use crate::place::Place;
use crate::registers::{self, Counts};

/// Goes through the routines of one program.
pub struct Survey<'a> {
    program: &'a Program<'a>,
    /// By the name of the descriptor, without its `.kd`.
    metadata: HashMap<Vec<u8>, Kernel>,
    /// One for each wave size.
    decoders: [Option<Decoder>; 2],
    stretch: Option<Chosen>,
}

pub struct Stats<'a> {
    pub program: &'a Program<'a>,
    pub routine: &'a Routine<'a>,
    /// Each place that a kernel is entered at, with what arrives in which registers.
    pub entries: Vec<(Site, Vec<(Registers, Input)>)>,
    /// The instructions that can run, in the order of their addresses.
    pub rows: Vec<Row>,
    pub blocks: Vec<Block>,
    /// In the order of their starts.
    pub loops: Vec<Loop>,
    pub mix: Mix,
    /// One more than the highest register of each file that the code names.
    pub named: Counts,
    /// What a kernel declares, and at least what is named.
    pub available: Counts,
    /// For each file, the first row at which the most are live.
    pub peaks: [Option<Row>; 3],
    /// Only a kernel has it.
    pub room: Option<Room>,
    /// Present if the survey's stretch has code of this routine.
    pub free: Option<Free>,
    /// For each reason why registers count as live that may not be: the first place, and how many.
    pub doubts: Vec<(&'static str, Site, usize)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub site: Site,
    /// Before it runs. In a subroutine, the most of any call.
    pub live: Counts,
    pub class: Class,
    /// The index of the innermost loop that it is in.
    pub in_loop: Option<u32>,
    pub starts_block: bool,
}

/// A subroutine has blocks of its own for each call.
pub struct Block {
    pub sites: Vec<Site>,
    /// The index of each block that it leads to, and whether it falls through to that.
    pub edges: Vec<(u32, bool)>,
    pub is_entry: bool,
    pub in_loop: Option<u32>,
    pub peak: Counts,
}

#[derive(Clone, Debug)]
pub struct Loop {
    /// Where each trip starts.
    pub header: Site,
    /// Its first instruction and its last, apart from those of subroutines.
    pub ends: [Site; 2],
    /// The index of the loop that it is in.
    pub parent: Option<u32>,
    pub depth: u32,
    /// With its inner loops and its subroutines.
    pub mix: Mix,
    pub peak: Counts,
}

/// How many waves fit, and what it would take for more.
pub struct Room {
    pub demand: Demand,
    pub occupancy: Occupancy,
    pub next: Option<Demand>,
    /// The most VGPRs that are live at once, counted as [`Demand::vgprs`] is.
    pub live_vgprs: u64,
}

impl Stats<'_> {
    pub fn place(&self, site: Site) -> Place {
        Place::new(self.program, &self.routine.target, site)
    }
}

fn raise(peak: &mut Counts, live: Counts) {
    *peak = [0, 1, 2].map(|file| peak[file].max(live[file]));
}

impl<'a> Survey<'a> {
    /// Free registers are looked for over `stretch`.
    pub fn new(program: &'a Program<'a>, stretch: Option<&Stretch>) -> Survey<'a> {
        // Damaged metadata takes away only the size of a workgroup, and `check` reports it.
        let kernels = metadata::kernels(program.object).unwrap_or_default();
        let named = |it: Kernel| (it.symbol.strip_suffix(".kd").unwrap_or(&it.name).into(), it);
        Survey {
            program,
            metadata: kernels.into_iter().map(named).collect(),
            decoders: [None, None],
            stretch: stretch.map(|it| it.resolve(program)),
        }
    }

    pub fn stats(&mut self, routine: &'a Routine<'a>) -> Stats<'a> {
        let (program, target) = (self.program, &routine.target);
        let decoder = &mut self.decoders[usize::from(target.lanes() == 32)];
        decoder.take_if(|it| it.is_full());
        let decoder = decoder.get_or_insert_with(|| Decoder::new(program, *target));
        let graph = &decoder.graph(program, routine);
        let liveness = Liveness::new(graph, routine.inputs(routine.first_entry()).as_ref());
        let named = registers::named(graph);
        let mut available = named;
        if let Kind::Kernel(descriptor, _) = &routine.kind {
            raise(&mut available, registers::declared(graph, descriptor));
        }
        let entries = routine
            .entries()
            .filter_map(|it| Some((it.site, routine.inputs(it)?.all)));
        let steps = self.stretch.as_ref().map(|it| it.steps(program, graph));
        let mut stats = Stats {
            program,
            routine,
            entries: entries.collect(),
            rows: Vec::new(),
            blocks: Vec::new(),
            loops: Vec::new(),
            mix: Mix::default(),
            named,
            available,
            peaks: [None; 3],
            room: None,
            free: steps.and_then(|it| free::find(graph, &liveness, &it, available)),
            doubts: doubts(graph),
        };
        stats.add_code(graph, &liveness);
        if let Kind::Kernel(descriptor, _) = &routine.kind {
            let demand = Demand::new(descriptor, target, self.metadata.get(routine.name));
            let together = |it: &Row| total_vgprs(target, it.live[1].into(), it.live[0].into());
            stats.room = Some(Room {
                demand,
                occupancy: demand.occupancy(),
                next: demand.next_step(),
                live_vgprs: stats.rows.iter().map(together).max().unwrap_or(0),
            });
        }
        stats
    }
}

impl Stats<'_> {
    fn add_code(&mut self, graph: &Graph, liveness: &Liveness) {
        let (blocks, files) = (&graph.blocks, registers::ranges(self.available));
        let mut rows = Vec::with_capacity(graph.steps.len());
        for (block, steps) in (0..).zip(blocks.all()) {
            let mut peak = [0; 3];
            for (step, live) in steps.clone().zip(liveness.in_block(block)) {
                let row = Row {
                    site: graph.site(step),
                    live: files.clone().map(|it| live.count(it)),
                    class: Class::of(graph.instruction(step)),
                    in_loop: None,
                    starts_block: step == steps.start,
                };
                raise(&mut peak, row.live);
                rows.push((row, step));
            }
            let last = steps.end - 1;
            let next = graph.site(last).moved(graph.instruction(last).size.into());
            let edge = |it: &Edge| (it.to, graph.site(blocks.steps(it.to).start) == next);
            self.blocks.push(Block {
                sites: steps.map(|it| graph.site(it)).collect(),
                edges: blocks.edges(block).iter().map(edge).collect(),
                is_entry: blocks.entries.contains(&block),
                in_loop: None,
                peak,
            });
        }
        self.add_loops(graph);
        for (block, steps) in self.blocks.iter().zip(blocks.all()) {
            steps.for_each(|it| rows[it as usize].0.in_loop = block.in_loop);
        }
        rows.sort_by_key(|it| it.0.site);
        for (row, step) in rows {
            match self.rows.last_mut().filter(|it| it.site == row.site) {
                Some(same) => raise(&mut same.live, row.live),
                None => {
                    self.mix.add(graph.instruction(step), &graph.target);
                    self.rows.push(row);
                }
            }
        }
        self.peaks = [0, 1, 2].map(|file| {
            let highest = self.rows.iter().rev().max_by_key(|it| it.live[file]);
            highest.filter(|it| it.live[file] != 0).copied()
        });
    }

    fn add_loops(&mut self, graph: &Graph) {
        let found = Loops::new(&graph.blocks);
        let first_step = |block| graph.blocks.steps(block).start;
        let mut loops = Vec::from_iter(found.all.iter().map(|it| {
            let header = graph.site(first_step(it.header));
            Loop {
                header,
                ends: [header; 2],
                parent: it.parent,
                depth: it.depth,
                mix: Mix::default(),
                peak: [0; 3],
            }
        }));
        // Whether the code of a block counts towards where a loop lies.
        let is_own = |index: u32, block: u32| {
            let is_called = |block| graph.step(first_step(block)).is_in_subroutine;
            !is_called(block) || is_called(found.all[index as usize].header)
        };
        let widen = |it: &mut Loop, ends: [Site; 2]| {
            it.ends = [it.ends[0].min(ends[0]), it.ends[1].max(ends[1])];
        };
        for (block, steps) in (0..).zip(graph.blocks.all()) {
            let Some(index) = found.innermost[block as usize] else {
                continue;
            };
            let inner = &mut loops[index as usize];
            if is_own(index, block) {
                widen(inner, [steps.start, steps.end - 1].map(|it| graph.site(it)));
            }
            raise(&mut inner.peak, self.blocks[block as usize].peak);
            steps.for_each(|it| inner.mix.add(graph.instruction(it), &graph.target));
        }
        for index in 0..loops.len() {
            if let Some(parent) = loops[index].parent
                && let Ok([inner, outer]) = loops.get_disjoint_mut([index, parent as usize])
            {
                outer.mix.absorb(&inner.mix);
                raise(&mut outer.peak, inner.peak);
                if is_own(parent, found.all[index].header) {
                    widen(outer, inner.ends);
                }
            }
        }
        // A loop of a subroutine is found once for each call, and told once.
        let mut order = Vec::from_iter(0..loops.len());
        order.sort_by_key(|&it| (loops[it].ends[0], loops[it].depth));
        let mut numbers = HashMap::<Site, u32>::default();
        for it in order.into_iter().map(|it| &loops[it]) {
            let number = *numbers.entry(it.header).or_insert(self.loops.len() as u32);
            match self.loops.get_mut(number as usize) {
                Some(same) => raise(&mut same.peak, it.peak),
                None => self.loops.push(it.clone()),
            }
        }
        let renumber = |index: Option<u32>| Some(numbers[&loops[index? as usize].header]);
        self.loops
            .iter_mut()
            .for_each(|it| it.parent = renumber(it.parent));
        for (block, innermost) in self.blocks.iter_mut().zip(&found.innermost) {
            block.in_loop = renumber(*innermost);
        }
    }
}

fn doubts(graph: &Graph) -> Vec<(&'static str, Site, usize)> {
    let gaps = graph.gaps.iter().map(|(step, gap)| {
        let reason = match gap {
            Gap::Undecodable(_) => "bytes that are no instruction may use any register",
            Gap::Indexed => "an index may reach any register of its file",
            Gap::VgprMsb => "`s_set_vgpr_msb` could not be followed",
            Gap::UnknownJump | Gap::AmbiguousJump => {
                "a jump could not be followed, and what it leads to may use any register"
            }
        };
        (reason, *step)
    });
    let calls = graph
        .calls
        .iter()
        .filter(|it| !matches!(it.callee, Callee::Subroutine(_)));
    let calls = calls.map(|it| ("a function that is called may use any register", it.step));
    let overruns = graph.overruns.iter().filter_map(|it| it.step);
    let overruns = overruns.map(|it| {
        (
            "the code runs out, and what follows may use any register",
            it,
        )
    });
    let returns = (0..graph.blocks.count()).filter(|&it| graph.blocks.edges(it).is_empty());
    let returns = returns
        .map(|it| graph.blocks.steps(it).end - 1)
        .filter(|&step| graph.instruction(step).is(Traits::INDIRECT) && graph.gaps.is_empty());
    let returns = returns.map(|it| ("the caller may need any register", it));
    let mut all = Vec::<(&str, Site, usize)>::new();
    for (reason, step) in gaps.chain(calls).chain(overruns).chain(returns) {
        match all.iter_mut().find(|it| it.0 == reason) {
            Some(known) => *known = (reason, known.1.min(graph.site(step)), known.2 + 1),
            None => all.push((reason, graph.site(step), 1)),
        }
    }
    all
}
