//! Scalar arithmetic whose result nothing uses, but for more such arithmetic.

use wavesmith_isa::{Instruction, Registers, Tags, Traits};
use wavesmith_program::{Graph, Kind, RegisterSet, Routine};

/// Where the calling convention passes the resource of scratch memory.
const SCRATCH_RESOURCE: Registers = Registers::new(0, 4);

/// Whether all that an instruction does is to write SGPRs and SCC.
fn is_plain_arithmetic(instruction: &Instruction) -> bool {
    let acts = Traits::CONTROL
        | Traits::BRANCH
        | Traits::CALL
        | Traits::INDIRECT
        | Traits::MESSAGE
        | Traits::BARRIER;
    let mut writes = instruction.uses_with(Tags::WRITES);
    instruction.is(Traits::SALU)
        && !instruction.is(acts)
        && writes.all(|it| it.has(Tags::SGPR) || it.registers.first == Registers::SCC)
}

/// For each step, whether it is such arithmetic.
pub fn unused_steps(graph: &Graph, routine: &Routine) -> Vec<bool> {
    let (blocks, mut passed) = (&graph.blocks, RegisterSet::ALL);
    passed.remove(Registers::new(Registers::SCC, 1));
    if let Kind::Kernel(descriptor, _) = routine.kind {
        let is_zero = |name| descriptor.get(&routine.target, name) == Some(0);
        // With no scratch memory, a callee has nothing to do with its resource.
        if is_zero("private_segment_fixed_size") && is_zero("uses_dynamic_stack") {
            passed.remove(SCRATCH_RESOURCE);
        }
    }
    let mut unused = vec![false; graph.steps.len()];
    // For each block, the registers whose values are of use at its start.
    let (mut useful, mut is_changed) = (vec![RegisterSet::EMPTY; blocks.count() as usize], true);
    while std::mem::take(&mut is_changed) {
        for &block in blocks.order.iter().rev() {
            let after = blocks.edges(block).iter().map(|it| useful[it.to as usize]);
            let mut needed = after.fold(RegisterSet::EMPTY, |all, it| all | it);
            for index in blocks.steps(block).rev() {
                let instruction = graph.instruction(index);
                let writes = instruction.uses_with(Tags::WRITES).map(|it| it.registers);
                let is_needed = writes
                    .clone()
                    .flat_map(Registers::range)
                    .any(|it| needed.has(it));
                unused[index as usize] = !is_needed && is_plain_arithmetic(instruction);
                if graph.step(index).is_opaque_call {
                    needed.absorb(&passed);
                }
                if !unused[index as usize] {
                    writes.for_each(|it| needed.remove(it));
                    (instruction.uses_with(Tags::READS)).for_each(|it| needed.insert(it.registers));
                }
            }
            is_changed |= useful[block as usize].absorb(&needed);
        }
    }
    unused
}
