//! Registers that a kernel reads although no path has written them.

use foldhash::HashSet;
use wavesmith_isa::{Instruction, Registers, Tags, Traits, Use};
use wavesmith_program::dataflow::{self, Analysis};
use wavesmith_program::{Graph, Inputs, RegisterSet, Routine};

use crate::finding::{Findings, name};
use crate::unused::unused_steps;

struct Unwritten<'a> {
    graph: &'a Graph<'a>,
    /// One past the last SGPR that has no name of its own.
    sgpr_end: u16,
    /// Steps, each with the number of a use and the registers of it that are missing.
    found: Vec<(u32, usize, Registers)>,
    /// The offsets and numbers of the uses in subroutines that have a value in some call.
    served: HashSet<(u32, usize)>,
}

pub fn check(graph: &Graph, routine: &Routine, inputs: Option<Inputs>, findings: &mut Findings) {
    let Some(inputs) = inputs.filter(|_| graph.gaps.is_empty()) else {
        return;
    };
    let mut unwritten = Unwritten {
        graph,
        sgpr_end: match graph.target.hardware().has_counted_sgprs {
            true => Registers::FLAT_SCRATCH,
            false => Registers::VCC,
        },
        found: Vec::new(),
        served: HashSet::default(),
    };
    dataflow::solve(&graph.blocks, &mut unwritten, inputs.registers());
    // Compilers set up what a callee might need, from registers that they have not asked for.
    let is_sgpr = |registers: Registers| registers.first < Registers::VCC;
    if unwritten.found.iter().any(|it| is_sgpr(it.2)) {
        let unused = unused_steps(graph, routine);
        (unwritten.found).retain(|it| !(is_sgpr(it.2) && unused[it.0 as usize]));
    }
    let mut told = RegisterSet::EMPTY;
    for (index, number, registers) in unwritten.found {
        if !unwritten
            .served
            .contains(&(graph.step(index).offset, number))
            && !told.has_all(registers)
        {
            told.insert(registers);
            let message = format!("{registers} is read, but nothing has written it");
            let preloaded = match inputs.sgprs.count {
                0 => inputs.vgprs.to_string(),
                _ => format!("{} and {}", inputs.sgprs, inputs.vgprs),
            };
            (findings.add(name::UNWRITTEN_REGISTER, graph.site(index), message))
                .help(format!("the descriptor preloads only {preloaded}"));
        }
    }
}

impl Unwritten<'_> {
    fn examine(&mut self, written: &RegisterSet, index: u32) {
        let (step, uses) = (self.graph.step(index), &self.graph.instruction(index).uses);
        let is_read = |it: &(usize, &Use)| it.1.has(Tags::READS);
        for (number, used) in uses.iter().enumerate().filter(is_read) {
            if !written.has_all(used.registers) {
                let missing = self.missing(written, index, used);
                self.found.extend(missing.map(|it| (index, number, it)));
            } else if step.is_in_subroutine {
                self.served.insert((step.offset, number));
            }
        }
    }

    /// Compilers leave values undefined on purpose: part of a wide operand, or one that is only
    /// saved. So an address must be whole, and any other source must have some part.
    fn missing(&self, written: &RegisterSet, index: u32, used: &Use) -> Option<Registers> {
        let (instruction, registers) = (self.graph.instruction(index), used.registers);
        let is_tracked = used.has(Tags::VGPR | Tags::AGPR | Tags::VCC)
            || used.has(Tags::SGPR) && registers.end() <= self.sgpr_end
            // A message or a swizzle may have no use for the M0 that its kind reads.
            || used.has(Tags::M0) && !instruction.is(Traits::MESSAGE | Traits::CROSSBAR)
            || registers.first == Registers::SCC;
        if !is_tracked {
            return None;
        }
        let first = registers.range().find(|&it| !written.has(it))?;
        let count = (first..registers.end())
            .take_while(|&it| !written.has(it))
            .count() as u8;
        // A subroutine saves its caller's registers, whatever they hold.
        let is_saved = self.graph.step(index).is_in_subroutine
            && instruction.is(Traits::STORE | Traits::MOVES);
        let is_kept = used.has(Tags::RESULT) && !instruction.is(Traits::ACCUMULATES);
        let is_needed = used.has(Tags::ADDRESS)
            || count == registers.count && !is_saved && !is_kept && !is_spill(instruction);
        is_needed.then_some(Registers::new(first, count))
    }
}

/// A spill takes all of a wide value, register by register.
fn is_spill(instruction: &Instruction) -> bool {
    let has_lane_address = instruction
        .uses_with(Tags::ADDRESS)
        .any(|it| it.has(Tags::VGPR));
    instruction.is(Traits::STORE) && instruction.is(Traits::VMEM) && !has_lane_address
}

impl Analysis for Unwritten<'_> {
    /// The registers that may hold a value.
    type State = RegisterSet;

    fn join(&self, written: &mut RegisterSet, other: &RegisterSet) -> bool {
        written.absorb(other)
    }

    #[inline]
    fn step(&mut self, written: &mut RegisterSet, index: u32, is_final: bool) {
        let (step, instruction) = (self.graph.step(index), self.graph.instruction(index));
        // Once all that an instruction names has a value, as is usual, there is nothing to do.
        let is_known = |it: &Use| it.has(Tags::EXEC) || written.has_all(it.registers);
        if step.is_in_subroutine || !instruction.uses.iter().all(is_known) {
            if is_final {
                self.examine(written, index);
            }
            (instruction.uses_with(Tags::WRITES)).for_each(|it| written.insert(it.registers));
        }
        if step.is_opaque_call {
            *written = RegisterSet::ALL;
        }
    }
}
