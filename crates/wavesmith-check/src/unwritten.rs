//! Registers that a kernel reads although no path has written them.

use wavesmith_isa::{Features, Target, Traits};
use wavesmith_object::descriptor::Descriptor;

use crate::finding::Findings;
use crate::flow::{self, Analysis};
use crate::graph::Graph;
use crate::op::{Op, fact};
use crate::registers::{HWREGS, Registers, SGPR_END, Use, VGPRS, tag};
use crate::routines::{Kind, Routine};

const NAME: &str = "unwritten-register";

/// A bit for each register that may hold a value, with room for a run that starts at the last.
#[derive(Clone, Copy)]
struct Written([u64; HWREGS as usize / 64 + 2]);

impl Written {
    fn add(&mut self, registers: Registers) {
        registers
            .range()
            .for_each(|it| self.0[usize::from(it / 64)] |= 1 << (it % 64));
    }

    fn has(&self, register: u16) -> bool {
        self.0[usize::from(register / 64)] >> (register % 64) & 1 != 0
    }
}

struct Unwritten<'a> {
    graph: &'a Graph,
    /// What the descriptor has the hardware set up.
    preloaded: [Registers; 2],
    named_sgprs: u16,
}

pub fn check(graph: &Graph, routine: &Routine, findings: &mut Findings) {
    let Kind::Kernel(descriptor, _) = routine.kind else {
        return;
    };
    if graph.hides_registers {
        return;
    }
    let preloaded = preloaded(&descriptor, &routine.target);
    let mut entry = Written([0; _]);
    preloaded.into_iter().for_each(|it| entry.add(it));
    let named_sgprs = if routine.target.has(Features::GFX10) {
        SGPR_END
    } else {
        102
    };
    flow::solve(
        graph,
        &mut Unwritten {
            graph,
            preloaded,
            named_sgprs,
        },
        entry,
        findings,
    );
}

fn preloaded(descriptor: &Descriptor, target: &Target) -> [Registers; 2] {
    let field = |name: &str| descriptor.get(target, name).unwrap_or(0) as u8;
    let always = [
        "user_sgpr_count",
        "system_sgpr_workgroup_info",
        "system_sgpr_private_segment_wavefront_offset",
    ];
    // gfx12 has these in trap registers.
    let ids = [
        "system_sgpr_workgroup_id_x",
        "system_sgpr_workgroup_id_y",
        "system_sgpr_workgroup_id_z",
    ];
    let sgprs = always
        .into_iter()
        .chain(ids.into_iter().filter(|_| !target.has(Features::GFX12)));
    let is_packed = target.has(Features::GFX90A) || target.has(Features::GFX11);
    let vgprs = if is_packed {
        1
    } else {
        1 + field("system_vgpr_workitem_id")
    };
    [
        Registers {
            first: 0,
            count: sgprs.map(field).sum(),
        },
        Registers {
            first: VGPRS,
            count: vgprs,
        },
    ]
}

impl Unwritten<'_> {
    /// Compilers leave values undefined on purpose: part of a wide operand, or one that is only
    /// saved. So an address must be whole, and any other source must have some part.
    fn missing(&self, written: &Written, op: &Op, used: &Use) -> Option<Registers> {
        let is_numbered = used.has(tag::VGPR | tag::AGPR)
            || used.has(tag::SGPR) && used.registers.end() <= self.named_sgprs;
        if !is_numbered || !used.has(tag::READS) {
            return None;
        }
        let first = used.registers.range().find(|&it| !written.has(it))?;
        let count = (first..used.registers.end())
            .take_while(|&it| !written.has(it))
            .count() as u8;
        let is_needed = match used.has(tag::ADDRESS) {
            true => true,
            false => {
                count == used.registers.count
                    && !may_pass_on(op, used)
                    && !is_spill(op, self.graph.uses(op))
            }
        };
        is_needed.then_some(Registers { first, count })
    }
}

fn may_pass_on(op: &Op, used: &Use) -> bool {
    let accumulates =
        op.is(Traits(Traits::MFMA.0 | Traits::WMMA.0)) || op.mnemonic.contains("mac_");
    let copies = || {
        op.is(Traits::STORE)
            || ["_mov_", "v_writelane", "v_accvgpr"]
                .iter()
                .any(|it| op.mnemonic.contains(it))
    };
    // A subroutine saves its caller's registers, whatever they hold.
    used.has(tag::RESULT) && !accumulates || op.has(fact::IN_SUBROUTINE) && copies()
}

/// A spill takes all of a wide value, register by register.
fn is_spill(op: &Op, uses: &[Use]) -> bool {
    let has_lane_address = uses
        .iter()
        .any(|it| it.has(tag::ADDRESS) && it.has(tag::VGPR));
    op.is(Traits::STORE) && op.is(Traits::VMEM) && !has_lane_address
}

impl Analysis for Unwritten<'_> {
    type State = Written;

    fn join(&self, state: &mut Written, other: &Written) -> bool {
        let before = state.0;
        state
            .0
            .iter_mut()
            .zip(other.0)
            .for_each(|(word, other)| *word |= other);
        state.0 != before
    }

    #[inline]
    fn step(&mut self, written: &mut Written, index: u32, findings: Option<&mut Findings>) {
        let op = &self.graph.ops[index as usize];
        let uses = self.graph.uses(op);
        if let Some(findings) = findings {
            for used in uses {
                let Some(registers) = self.missing(written, op, used) else {
                    continue;
                };
                let [sgprs, vgprs] = self.preloaded;
                let preloaded = if sgprs.count == 0 {
                    vgprs.to_string()
                } else {
                    format!("{sgprs} and {vgprs}")
                };
                findings
                    .add(
                        NAME,
                        self.graph.site(index),
                        format!("{registers} is read, but nothing has written it"),
                    )
                    .help(format!("the descriptor preloads only {preloaded}"));
                written.add(registers);
            }
        }
        uses.iter()
            .filter(|it| it.has(tag::WRITES))
            .for_each(|it| written.add(it.registers));
        if op.has(fact::CONVENTIONAL) {
            written.0.fill(u64::MAX);
        }
    }
}
