//! The registers that may have been written at each step, and those that a load may still write.

use foldhash::HashMap;
use wavesmith_isa::{Counter, Guarded, Modes, Tags, Traits};

use crate::dataflow::{self, Analysis};
use crate::lanes::Lanes;
use crate::{Graph, RegisterSet};

#[derive(Clone)]
pub(crate) struct Written {
    /// May have a value.
    pub defined: RegisterSet,
    /// The results of loads that nothing has used, with a set for each of [`Writes::counters`]. Even
    /// if nothing ever does, they would land on whatever else was put there.
    pub in_flight: Vec<RegisterSet>,
}

pub(crate) struct Writes<'a> {
    graph: &'a Graph<'a>,
    pub lanes: Vec<Lanes>,
    /// Those that guard some load of the graph.
    counters: Vec<Counter>,
    /// For each instruction that loads, a bit for each of those that it raises.
    raised: HashMap<u32, u16>,
    /// At the start of each block.
    pub starts: Vec<Option<Written>>,
}

impl<'a> Writes<'a> {
    pub fn new(graph: &'a Graph<'a>, lanes: Vec<Lanes>, at_entry: RegisterSet) -> Writes<'a> {
        let (mut counters, mut raised) = (Vec::new(), HashMap::default());
        for &step in &graph.distinct {
            let instruction = graph.instruction(step);
            if !instruction.is(Traits::RETURNS | Traits::REPLIES) {
                continue;
            }
            let events = instruction.events(&graph.target, Modes::NONE);
            for counter in events
                .filter(|it| it.guarded == Guarded::Result)
                .map(|it| it.counter)
            {
                let bit = counters
                    .iter()
                    .position(|&it| it == counter)
                    .unwrap_or_else(|| {
                        counters.push(counter);
                        counters.len() - 1
                    });
                *raised.entry(graph.step(step).instruction).or_default() |= 1 << bit;
            }
        }
        let entry = Written {
            defined: at_entry,
            in_flight: vec![RegisterSet::EMPTY; counters.len()],
        };
        let mut writes = Writes {
            graph,
            lanes,
            counters,
            raised,
            starts: vec![None; graph.blocks.count() as usize],
        };
        dataflow::solve(&graph.blocks, &mut writes, entry);
        writes
    }

    /// The registers that a step may read and write without naming them.
    pub fn unnamed(&self, index: u32) -> Option<&'static RegisterSet> {
        let instruction = self.graph.instruction(index);
        let is_indexed = instruction.is(Traits::INDEXED);
        match () {
            _ if self.graph.step(index).is_opaque_call || !instruction.is_valid() => {
                Some(&RegisterSet::ALL)
            }
            _ if instruction.is(Traits::VALU) => (is_indexed
                || self.lanes[index as usize].is_indexed)
                .then_some(&RegisterSet::VECTOR_AND_M0),
            // `s_set_gpr_idx_on` itself reaches none, and it alone writes M0.
            _ => (is_indexed && !instruction.is(Traits::WRITES_M0)).then_some(&RegisterSet::SCALAR),
        }
    }

    /// Takes `written` from before a step to after it.
    pub fn advance(&self, index: u32, written: &mut Written) {
        let instruction = self.graph.instruction(index);
        if let Some(unnamed) = self.unnamed(index) {
            written.defined.absorb(unnamed);
        }
        for used in &instruction.uses {
            if used.has(Tags::WRITES) {
                written.defined.insert(used.registers);
            }
            // Sound code has waited for what it uses.
            (written.in_flight.iter_mut()).for_each(|it| it.remove(used.registers));
        }
        let sets = self.counters.iter().zip(&mut written.in_flight);
        if instruction.is(Traits::WAIT) {
            let drained = sets.filter(|it| instruction.waits.get(*it.0) == Some(0));
            drained.for_each(|it| *it.1 = RegisterSet::EMPTY);
        } else if instruction.is(Traits::RETURNS | Traits::REPLIES)
            && let Some(raised) = self.raised.get(&self.graph.step(index).instruction)
        {
            for (_, (_, set)) in sets.enumerate().filter(|it| raised >> it.0 & 1 != 0) {
                (instruction.uses_with(Tags::RESULT)).for_each(|it| set.insert(it.registers));
            }
        }
    }
}

impl Analysis for Writes<'_> {
    type State = Written;

    fn join(&self, state: &mut Written, other: &Written) -> bool {
        let sets = state.in_flight.iter_mut().zip(&other.in_flight);
        sets.fold(state.defined.absorb(&other.defined), |is_new, it| {
            it.0.absorb(it.1) | is_new
        })
    }

    fn step(&mut self, state: &mut Written, index: u32, is_final: bool) {
        if is_final {
            let block = self.graph.blocks.of(index);
            self.starts[block as usize].get_or_insert_with(|| state.clone());
        }
        self.advance(index, state);
    }
}
