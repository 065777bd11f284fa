//! The registers that hold a value which something may still read.
//!
//! A vector instruction writes only the lanes that EXEC has on, so a write does not always end the
//! life of what was there. Going backwards, a value is first needed only by the lanes that are on.
//! Past an instruction that may have turned lanes on, any lane may need it, and then only a write
//! with all lanes on ends it. Every doubt makes a register live, never free.

use wavesmith_isa::{Instruction, Operation, RegisterFile, Registers, Role, Tags, Traits, Value};

use crate::dataflow::{self, Analysis};
use crate::{Graph, Inputs, RegisterSet};

pub struct Liveness<'a> {
    graph: &'a Graph<'a>,
    /// For each step, whether every lane that was on at the entry surely is.
    has_all_lanes: Vec<bool>,
    /// For each block, the registers that may have a value at its start.
    defined: Vec<RegisterSet>,
    /// For each block, what is needed after its end.
    needed: Vec<Needed>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Needed {
    /// Vector registers that only the lanes which are on need.
    by_active_lanes: RegisterSet,
    /// Scalar registers, and vector registers that any lane may need.
    by_any_lane: RegisterSet,
}

impl<'a> Liveness<'a> {
    /// Without `inputs`, as for a function, every register may have a value at the entry.
    pub fn new(graph: &'a Graph<'a>, inputs: Option<&Inputs>) -> Liveness<'a> {
        let (blocks, count) = (&graph.blocks, graph.blocks.count() as usize);
        let mut forward = Forward {
            graph,
            mask_size: Registers::lane_mask(Registers::EXEC, &graph.target).count,
            has_all_lanes: vec![false; graph.steps.len()],
            defined: vec![RegisterSet::EMPTY; count],
        };
        let mut defined = inputs.map_or(RegisterSet::ALL, Inputs::registers);
        // The dispatch sets EXEC, and may set the registers that have names.
        defined.insert(Registers::new(Registers::FLAT_SCRATCH, 26));
        // A function's caller may have lanes off whose registers it still needs.
        let full_masks = inputs.map_or(0, |_| Registers::one(Registers::EXEC).scalar_bits());
        dataflow::solve(
            blocks,
            &mut forward,
            Definitions {
                defined,
                full_masks,
            },
        );
        let mut liveness = Liveness {
            graph,
            has_all_lanes: forward.has_all_lanes,
            defined: forward.defined,
            needed: vec![Needed::NOTHING; count],
        };
        liveness.solve();
        liveness
    }

    /// What is live before each step of a block, in their order.
    pub fn in_block(&self, block: u32) -> Vec<RegisterSet> {
        let (steps, mut defined) = (self.graph.blocks.steps(block), self.defined[block as usize]);
        let mut live = Vec::from_iter(steps.clone().map(|index| {
            let before = defined;
            define(self.graph, index, &mut defined);
            before
        }));
        let mut needed = self.needed[block as usize];
        for (index, live) in steps.zip(&mut live).rev() {
            self.go_back(index, &mut needed);
            *live = *live & (needed.by_active_lanes | needed.by_any_lane);
        }
        live
    }

    fn solve(&mut self) {
        let (blocks, predecessors) = (&self.graph.blocks, self.graph.blocks.predecessors());
        for block in (0..blocks.count()).filter(|&it| blocks.edges(it).is_empty()) {
            // What a function returns to, or an unknown jump goes to, may read anything.
            if !self
                .graph
                .instruction(blocks.steps(block).end - 1)
                .is(Traits::END)
            {
                self.needed[block as usize].by_any_lane = RegisterSet::ALL;
            }
        }
        let mut is_stale = vec![true; blocks.order.len()];
        while is_stale.contains(&true) {
            for &block in blocks.order.iter().rev() {
                if !std::mem::take(&mut is_stale[block as usize]) {
                    continue;
                }
                let mut needed = self.needed[block as usize];
                blocks
                    .steps(block)
                    .rev()
                    .for_each(|it| self.go_back(it, &mut needed));
                for &earlier in &predecessors[block as usize] {
                    let known = &mut self.needed[earlier as usize];
                    is_stale[earlier as usize] |=
                        known.by_active_lanes.absorb(&needed.by_active_lanes)
                            | known.by_any_lane.absorb(&needed.by_any_lane);
                }
            }
        }
    }

    /// Takes `needed` from after a step to before it.
    fn go_back(&self, index: u32, needed: &mut Needed) {
        let instruction = self.graph.instruction(index);
        if is_opaque(self.graph, index) {
            needed.by_any_lane = RegisterSet::ALL;
            return;
        }
        if may_turn_lanes_on(instruction) {
            needed.by_any_lane.absorb(&needed.by_active_lanes);
        }
        let is_scalar = |registers: Registers| registers.file() == RegisterFile::Scalar;
        let keeps_a_part =
            instruction.is(Traits::PARTIAL | Traits::HALF_RESULT | Traits::BYTE_RESULT);
        for used in instruction.uses_with(Tags::WRITES) {
            if is_scalar(used.registers) {
                needed.by_any_lane.remove(used.registers);
            } else if !keeps_a_part && !used.has(Tags::KEEPS) && used.half().is_none() {
                needed.by_active_lanes.remove(used.registers);
                if self.has_all_lanes[index as usize] {
                    needed.by_any_lane.remove(used.registers);
                }
            }
        }
        let crosses_lanes = Traits::DPP
            | Traits::LANE
            | Traits::PERMLANE
            | Traits::CROSSBAR
            | Traits::MFMA
            | Traits::WMMA;
        for used in instruction.uses_with(Tags::READS) {
            match is_scalar(used.registers) || instruction.is(crosses_lanes) {
                true => needed.by_any_lane.insert(used.registers),
                false => needed.by_active_lanes.insert(used.registers),
            }
        }
    }
}

impl Needed {
    const NOTHING: Needed = Needed {
        by_active_lanes: RegisterSet::EMPTY,
        by_any_lane: RegisterSet::EMPTY,
    };
}

/// Whether a step may read and write registers that it does not name.
fn is_opaque(graph: &Graph, index: u32) -> bool {
    let instruction = graph.instruction(index);
    graph.step(index).is_opaque_call || !instruction.is_valid() || instruction.is(Traits::INDEXED)
}

fn define(graph: &Graph, index: u32, defined: &mut RegisterSet) {
    if is_opaque(graph, index) {
        *defined = RegisterSet::ALL;
    }
    (graph.instruction(index).uses_with(Tags::WRITES)).for_each(|it| defined.insert(it.registers));
}

fn may_turn_lanes_on(instruction: &Instruction) -> bool {
    let has_exec = |tags| instruction.uses_with(tags).any(|it| it.has(Tags::EXEC));
    // A comparison gives 0 in the lanes that are off.
    let narrows = instruction.is(Traits::VALU) && instruction.is(Traits::WRITES_EXEC)
        || instruction.opcode.operation() == Some(Operation::And) && has_exec(Tags::READS);
    has_exec(Tags::WRITES) && !narrows
}

/// Finds what may have a value, and where all lanes are on.
struct Forward<'a> {
    graph: &'a Graph<'a>,
    /// The registers that a mask takes.
    mask_size: u8,
    has_all_lanes: Vec<bool>,
    defined: Vec<RegisterSet>,
}

#[derive(Clone)]
struct Definitions {
    defined: RegisterSet,
    /// A bit for the first register of each mask that has every lane that was on at the entry.
    full_masks: u128,
}

impl Analysis for Forward<'_> {
    type State = Definitions;

    fn join(&self, state: &mut Definitions, other: &Definitions) -> bool {
        let before = state.full_masks;
        state.full_masks &= other.full_masks;
        state.defined.absorb(&other.defined) | (state.full_masks != before)
    }

    fn step(&mut self, state: &mut Definitions, index: u32, is_final: bool) {
        let (instruction, before) = (self.graph.instruction(index), state.full_masks);
        let is_full = |first| before & Registers::one(first).scalar_bits() != 0;
        if is_final {
            self.has_all_lanes[index as usize] = is_full(Registers::EXEC);
            let block = self.graph.blocks.of(index);
            if self.graph.blocks.steps(block).start == index {
                self.defined[block as usize] = state.defined;
            }
        }
        define(self.graph, index, &mut state.defined);
        if is_opaque(self.graph, index) {
            state.full_masks = 0;
            return;
        }
        let source = |role| match instruction.operand(role).map(|it| it.value) {
            Some(Value::Registers(registers, _)) => is_full(registers.first),
            value => value == Some(Value::Constant(-1)),
        };
        // These put the old EXEC in their result, and use it as their second source.
        let saves_exec = instruction.is(Traits::WRITES_EXEC);
        let gives_full = match instruction.opcode.operation() {
            Some(Operation::Copy) => source(Role::Src0),
            Some(Operation::Or) => {
                source(Role::Src0) || source(Role::Src1) || saves_exec && is_full(Registers::EXEC)
            }
            _ => false,
        };
        for written in instruction.uses_with(Tags::WRITES) {
            let registers = written.registers;
            // A write of a mask's high half spoils it too.
            state.full_masks &=
                !(registers.scalar_bits() | registers.scalar_bits() >> (self.mask_size - 1));
            let is_saved =
                saves_exec && written.has(Tags::RESULT) && instruction.opcode.operation().is_some();
            let is_now_full = if is_saved {
                is_full(Registers::EXEC)
            } else {
                gives_full
            };
            if is_now_full && registers.count == self.mask_size {
                state.full_masks |= Registers::one(registers.first).scalar_bits();
            }
        }
    }
}
