//! Registers that a kernel reads although no path has written them.

use foldhash::HashSet;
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
    /// The first word that `registers` lie in, and their bits in that and the next.
    #[inline]
    fn bits(registers: Registers) -> (usize, [u64; 2]) {
        let bits = ((1u128 << registers.count.min(64)) - 1) << (registers.first % 64);
        (
            usize::from(registers.first / 64),
            [bits as u64, (bits >> 64) as u64],
        )
    }

    #[inline]
    fn add(&mut self, registers: Registers) {
        let (at, [low, high]) = Written::bits(registers);
        self.0[at] |= low;
        self.0[at + 1] |= high;
    }

    #[inline]
    fn has_all(&self, registers: Registers) -> bool {
        let (at, [low, high]) = Written::bits(registers);
        low & !self.0[at] | high & !self.0[at + 1] == 0
    }

    fn has(&self, register: u16) -> bool {
        self.0[usize::from(register / 64)] >> (register % 64) & 1 != 0
    }
}

struct Unwritten<'a> {
    graph: &'a Graph,
    named_sgprs: u16,
    /// Steps, each with the number of a use and the registers of it that are missing.
    found: Vec<(u32, usize, Registers)>,
    /// The offsets and numbers of the uses in subroutines that have a value in some call.
    served: HashSet<(u32, usize)>,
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
    let mut unwritten = Unwritten {
        graph,
        named_sgprs,
        found: Vec::new(),
        served: HashSet::default(),
    };
    flow::solve(graph, &mut unwritten, entry, findings);
    let preloaded = match preloaded {
        [sgprs, vgprs] if sgprs.count == 0 => vgprs.to_string(),
        [sgprs, vgprs] => format!("{sgprs} and {vgprs}"),
    };
    let mut told = Written([0; _]);
    for (index, number, registers) in unwritten.found {
        let place = (graph.steps[index as usize].offset, number);
        if !unwritten.served.contains(&place) && !told.has_all(registers) {
            told.add(registers);
            let message = format!("{registers} is read, but nothing has written it");
            findings
                .add(NAME, graph.site(index), message)
                .help(format!("the descriptor preloads only {preloaded}"));
        }
    }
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
        if !is_numbered {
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
        let op = self.graph.op(index);
        let uses = self.graph.uses(op);
        if findings.is_some() {
            let is_read = |it: &(usize, &Use)| it.1.has(tag::READS) && !it.1.has(tag::IMPLICIT);
            for (number, used) in uses.iter().enumerate().filter(is_read) {
                if written.has_all(used.registers) {
                    if op.has(fact::IN_SUBROUTINE) {
                        self.served
                            .insert((self.graph.steps[index as usize].offset, number));
                    }
                } else if let Some(registers) = self.missing(written, op, used) {
                    self.found.push((index, number, registers));
                }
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
