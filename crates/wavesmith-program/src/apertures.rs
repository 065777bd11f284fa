//! The flat instructions of gfx7 and gfx8 that may reach LDS.
//!
//! These GPUs have no other way to global memory, so most flat instructions only go there. An
//! address in LDS or scratch memory has the base of an aperture for its high half. That shows as a
//! word which was loaded by itself and has only been copied since: a pointer is loaded whole.

use wavesmith_isa::{Instruction, Opcode, Role, Tags, Traits, Use, Value};

use crate::dataflow::{self, Analysis};
use crate::{Graph, Step};

/// Where such a word is on every path: a register, and the operand that picks a lane if it is in one.
type Holders = Vec<(u16, Option<Value>)>;

struct Apertures<'a> {
    steps: &'a [Step],
    instructions: &'a [Instruction],
    found: Vec<u32>,
}

/// The steps that have such an address.
pub fn find(graph: &Graph, instructions: &[Instruction]) -> Vec<u32> {
    let mut apertures = Apertures {
        steps: &graph.steps,
        instructions,
        found: Vec::new(),
    };
    let all = || {
        graph
            .steps
            .iter()
            .map(|it| &instructions[it.instruction as usize])
    };
    if all().any(|it| it.opcode == Opcode::s_load_dword) && all().any(|it| it.is(Traits::FLAT)) {
        dataflow::solve(&graph.blocks, &mut apertures, Holders::new());
    }
    apertures.found
}

impl Analysis for Apertures<'_> {
    type State = Holders;

    fn join(&self, state: &mut Holders, other: &Holders) -> bool {
        let before = state.len();
        state.retain(|it| other.contains(it));
        state.len() != before
    }

    fn step(&mut self, holders: &mut Holders, index: u32, is_final: bool) {
        use Opcode::*;
        let step = self.steps[index as usize];
        let instruction = &self.instructions[step.instruction as usize];
        if holders.is_empty() && instruction.opcode != s_load_dword {
            return;
        }
        let holds =
            |used: &Use, word: u16, lane| holders.contains(&(used.registers.first + word, lane));
        let sources = |word, lane| {
            instruction
                .uses_with(Tags::SRC0 | Tags::SRC1)
                .any(|it| holds(it, word, lane))
        };
        let has_aperture = || {
            instruction
                .uses_with(Tags::ADDRESS)
                .any(|it| holds(it, 1, None))
        };
        if is_final && instruction.is(Traits::FLAT) && has_aperture() {
            self.found.push(index);
        }
        let lane = || instruction.operand(Role::Src1).map(|it| it.value);
        let (words, lane) = match instruction.opcode {
            s_load_dword => ([true, false], None),
            v_readlane_b32 => ([sources(0, lane()), false], None),
            v_writelane_b32 => ([sources(0, None), false], lane()),
            s_mov_b32 | s_mov_b64 | s_or_b64 | s_cselect_b32 | s_cselect_b64 | v_mov_b32
            | v_cndmask_b32 | v_readfirstlane_b32 => ([0, 1].map(|it| sources(it, None)), None),
            _ => ([false; 2], None),
        };
        // Lanes outlast a write of the whole register, which is how it comes back from a spill.
        for written in instruction.uses_with(Tags::WRITES) {
            let registers = written.registers.range();
            holders.retain(|it| !registers.contains(&it.0) || it.1 != lane);
            let filled = registers
                .zip(words)
                .filter(|it| it.1 && written.has(Tags::RESULT));
            holders.extend(filled.map(|it| (it.0, lane)));
        }
        if step.is_opaque_call {
            holders.retain(|it| it.1.is_some());
        }
    }
}
