//! Decodes a routine by following its branches.
//!
//! A subroutine is decoded anew for each call, so that it is checked with what that caller leaves
//! outstanding. A function that keeps the calling convention is not entered: it waits for
//! everything, and is checked by itself.

use foldhash::HashMap;
use wavesmith_isa::{Inst, Traits};
use wavesmith_object::{Object, SectionId};

use crate::addresses::{Known, moved};
use crate::finding::{Findings, Site, UNCHECKED};
use crate::op::{Op, decode, fact};
use crate::registers::{Use, tag};
use crate::routines::{Kind, Routine, referent, relocation_at};

const CALL_DEPTH: usize = 16;
/// No more subroutines are entered once there is an op for each byte of the routine, and this many.
const SPARE_OPS: u64 = 1 << 18;
/// The first of the two SGPRs in which the calling convention keeps the return address.
const RETURN_ADDRESS: u16 = 30;

#[derive(Default)]
pub struct Graph {
    pub section: Option<SectionId>,
    /// The first is the entry.
    pub ops: Vec<Op>,
    uses: Vec<Use>,
    /// Pairs of indices of `ops`: every way from one to another, but for plain steps to the next.
    pub edges: Vec<(u32, u32)>,
    /// Indices of the ops that do not simply step to the next.
    pub stops: Vec<u32>,
    pub blocks: crate::flow::Blocks,
    /// Indices of the routines that it calls by the convention.
    pub callees: Vec<usize>,
    /// Whether some instruction may touch registers that it does not name.
    pub hides_registers: bool,
    seen: HashMap<(u32, u64), u32>,
}

/// A call that has been entered.
struct Call {
    caller: u32,
    link: Option<u16>,
    callee: u64,
    back: u64,
}

/// A place to go on from.
#[derive(Clone, Copy)]
struct Lead {
    from: Option<u32>,
    offset: u64,
    /// One more than an index of `calls`; zero outside any.
    call: u32,
    banks: u8,
}

struct Explorer<'a, 'f> {
    graph: &'a mut Graph,
    object: &'a Object<'a>,
    routines: &'a [Routine<'a>],
    routine: &'a Routine<'a>,
    findings: &'a mut Findings<'f>,
    leads: Vec<Lead>,
    calls: Vec<Call>,
    /// The ops from each `s_getpc_b64` to the jump that it serves.
    computed: Vec<(usize, usize)>,
    /// The `banks` of each op.
    banks: Vec<u8>,
}

impl Graph {
    #[inline]
    pub fn uses(&self, op: &Op) -> &[Use] {
        &self.uses[op.uses.start as usize..op.uses.end as usize]
    }

    pub fn site(&self, index: u32) -> Site {
        let section = self.section.expect("a routine has been explored");
        let (earlier, op) = (&self.ops[..index as usize], &self.ops[index as usize]);
        let prefix = earlier
            .last()
            .filter(|it| it.has(fact::PREFIX) && op.is(Traits::WMMA));
        Site {
            section,
            offset: prefix.unwrap_or(op).offset.into(),
        }
    }

    /// Replaces the graph with that of `routine`.
    pub fn explore(
        &mut self,
        object: &Object,
        routines: &[Routine],
        routine: &Routine,
        findings: &mut Findings,
    ) {
        self.ops.clear();
        self.uses.clear();
        *self = Graph {
            section: Some(routine.entry.section),
            ops: std::mem::take(&mut self.ops),
            uses: std::mem::take(&mut self.uses),
            ..Graph::default()
        };
        self.seen.reserve(
            (routine.end.saturating_sub(routine.entry.offset) / 5).min(SPARE_OPS) as usize,
        );
        let leads = vec![Lead {
            from: None,
            offset: routine.entry.offset,
            call: 0,
            banks: 0,
        }];
        let mut explorer = Explorer {
            graph: self,
            object,
            routines,
            routine,
            findings,
            leads,
            calls: Vec::new(),
            computed: Vec::new(),
            banks: Vec::new(),
        };
        while let Some(lead) = explorer.leads.pop() {
            explorer.follow(lead);
        }
        explorer.doubt_computed_jumps();
        self.blocks = crate::flow::Blocks::of(self);
    }
}

impl Explorer<'_, '_> {
    fn unchecked(&mut self, index: u32, message: impl Into<String>) {
        self.findings
            .add(UNCHECKED, self.graph.site(index), message);
    }

    /// Decodes until the code ends, jumps, or meets what is known.
    fn follow(&mut self, mut lead: Lead) {
        let (section, target) = (self.routine.entry.section, &self.routine.target);
        let code = &*self.object.section(section).data;
        let (mut inst, mut known, mut is_step) = (Inst::default(), Known::default(), false);
        loop {
            let index = self.graph.ops.len() as u32;
            let rest = code
                .get(lead.offset as usize..)
                .filter(|_| lead.offset <= u32::MAX.into())
                .unwrap_or_default();
            let is_over = rest.is_empty() || is_step && lead.offset == self.routine.end;
            let to = if is_over {
                index
            } else {
                *self
                    .graph
                    .seen
                    .entry((lead.call, lead.offset))
                    .or_insert(index)
            };
            if is_step && (is_over || to != index) {
                self.graph.stops.push(index - 1);
            }
            if is_over {
                return self.run_off(lead.from, is_step);
            }
            self.graph.edges.extend(
                lead.from
                    .filter(|_| !is_step || to != index)
                    .map(|from| (from, to)),
            );
            if to != index {
                if self.banks[to as usize] != lead.banks {
                    self.unchecked(
                        to,
                        "paths meet here with different `s_set_vgpr_msb`; only one was followed",
                    );
                }
                return;
            }
            let site = Site {
                section,
                offset: lead.offset,
            };
            self.banks.push(lead.banks);
            (lead.from, is_step) = (Some(index), true);
            if let Err(why) = decode(&mut inst, target, rest) {
                self.graph.ops.push(Op::unknown(site.offset as u32));
                self.graph.hides_registers = true;
                self.unchecked(index, format!("these bytes are not checked: {why}"));
                lead.offset += why.size as u64;
                continue;
            }
            lead.offset += inst.size() as u64;
            let mut op = Op::new(
                &inst,
                site.offset as u32,
                target,
                lead.banks,
                &mut self.graph.uses,
            );
            op.facts |= if lead.call == 0 {
                0
            } else {
                fact::IN_SUBROUTINE
            };
            let traits = op.traits;
            if traits.has(Traits::CONTROL) && op.mnemonic == "s_set_vgpr_msb" {
                lead.banks = op.immediate as u8;
            }
            self.graph.ops.push(op);
            const SPECIAL: Traits = Traits(
                Traits::JUMP.0
                    | Traits::BRANCH.0
                    | Traits::CALL.0
                    | Traits::INDIRECT.0
                    | Traits::END.0
                    | Traits::INDEXED.0,
            );
            if traits.has(SPECIAL) && !self.steer(&inst, site, lead, &known) {
                return self.graph.stops.push(index);
            }
            known.step(
                self.object,
                &inst,
                site,
                index as usize,
                self.graph.uses(&self.graph.ops[index as usize]),
            );
        }
    }

    /// Notes where the latest op leads. Says whether it also goes on to `next`.
    fn steer(&mut self, inst: &Inst, site: Site, next: Lead, known: &Known) -> bool {
        let index = self.graph.ops.len() - 1;
        let op = &self.graph.ops[index];
        let scalar = |wanted| {
            self.graph
                .uses(op)
                .iter()
                .find(|it| it.has(wanted))
                .map(|it| it.registers.first)
        };
        let (traits, link, source) = (op.traits, scalar(tag::RESULT), scalar(tag::SRC0));
        if traits.has(Traits::INDEXED) {
            self.graph.hides_registers = true;
            self.unchecked(
                index as u32,
                "the registers that an index reaches are not checked",
            );
            return true;
        }
        let relocation = relocation_at(self.object.section(site.section), site.offset)
            .filter(|_| !self.object.linked);
        let destination = match (inst.branch_offset(), relocation) {
            _ if traits.has(Traits::END) => return false,
            (Some(_), Some(relocation)) => referent(self.object, relocation),
            (Some(distance), None) => Some(moved(site, distance as i32 + inst.size() as i32)),
            (None, _) => known.destination(inst, site, index).map(|(to, since)| {
                self.computed.push((since, index));
                to
            }),
        };
        let (is_call, is_branch) = (traits.has(Traits::CALL), traits.has(Traits::BRANCH));
        let function = destination
            .filter(|_| !traits.has(Traits::CONTROL))
            .and_then(|to| self.conventional(to));
        let offset = destination
            .filter(|to| to.section == site.section)
            .map(|to| to.offset);
        let entered = next.call.checked_sub(1).map(|at| &self.calls[at as usize]);
        match (function, offset, entered) {
            (Some(function), ..) => self.graph.callees.push(function),
            (_, Some(offset), _) if !is_call => {
                self.leads.push(Lead { offset, ..next });
                return is_branch;
            }
            (_, Some(callee), _) if self.may_enter(next.call, callee) => {
                self.calls.push(Call {
                    caller: next.call,
                    link,
                    callee,
                    back: next.offset,
                });
                self.leads.push(Lead {
                    offset: callee,
                    call: self.calls.len() as u32,
                    ..next
                });
                return false;
            }
            _ if is_call => self.unchecked(
                index as u32,
                "this call is not followed; the function is taken to wait for everything",
            ),
            (_, _, Some(call)) if call.link == source => self.leads.push(Lead {
                offset: call.back,
                call: call.caller,
                ..next
            }),
            (_, _, None)
                if source == Some(RETURN_ADDRESS)
                    && !matches!(self.routine.kind, Kind::Kernel(..)) => {}
            _ => self.unchecked(
                index as u32,
                "where this jumps to is not known, so what follows it is not checked",
            ),
        }
        if is_call {
            self.graph.ops[index].facts |= fact::CONVENTIONAL;
        }
        is_call || is_branch
    }

    /// The index of the function at `entry`, if it starts by waiting, as the convention asks.
    fn conventional(&self, entry: Site) -> Option<usize> {
        let index = self
            .routines
            .binary_search_by_key(&entry, |it| it.entry)
            .ok()?;
        let (function, mut first) = (&self.routines[index], Inst::default());
        let code = self
            .object
            .section(entry.section)
            .data
            .get(entry.offset as usize..)?;
        first.decode(&function.target, code).ok()?;
        (matches!(function.kind, Kind::Function) && first.traits().has(Traits::WAIT))
            .then_some(index)
    }

    fn may_enter(&self, call: u32, callee: u64) -> bool {
        let numbered = |call: u32| self.calls.get(call.checked_sub(1)? as usize);
        let mut callers =
            std::iter::successors(numbered(call), |it| numbered(it.caller)).enumerate();
        let size = self.routine.end.saturating_sub(self.routine.entry.offset);
        (self.graph.ops.len() as u64) < size + SPARE_OPS
            && callers.all(|(depth, it)| depth < CALL_DEPTH && it.callee != callee)
    }

    fn run_off(&mut self, from: Option<u32>, is_step: bool) {
        let ops = &self.graph.ops[..from.map_or(0, |last| last as usize + 1)];
        let is_padding = |op: &Op| matches!(op.mnemonic, "s_nop" | "s_code_end" | "");
        let last = ops.iter().rposition(|op| !is_padding(op));
        let may_not_return = last.is_some_and(|it| {
            ops[it].is(Traits::CALL) || matches!(ops[it].mnemonic, "s_trap" | "s_sethalt")
        });
        if matches!(self.routine.kind, Kind::Fragment) || is_step && may_not_return {
            return;
        }
        let site = last.map_or(self.routine.entry, |it| self.graph.site(it as u32));
        let message = if is_step || from.is_none() {
            "the code runs off its end after this"
        } else {
            "this jumps out of the code"
        };
        self.findings
            .add("runs-off-end", site, message)
            .help("end every path with `s_endpgm` or a return");
    }

    /// An address that was worked out along one path may be another on a path that joins it.
    fn doubt_computed_jumps(&mut self) {
        let mut joins = Vec::from_iter(self.graph.edges.iter().map(|edge| edge.1 as usize));
        joins.sort_unstable();
        for (since, jump) in std::mem::take(&mut self.computed) {
            if joins
                .get(joins.partition_point(|&it| it <= since))
                .is_some_and(|&it| it <= jump)
            {
                self.unchecked(
                    jump as u32,
                    "only one of the places that this may go to was followed",
                );
            }
        }
    }
}
