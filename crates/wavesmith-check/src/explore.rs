//! Decodes a routine by following its branches.
//!
//! A subroutine is decoded anew for each call, so that it is checked with what that caller leaves
//! outstanding, and so is code that is reached with other VGPR banks. A function that keeps the
//! calling convention is not entered: it waits for everything, and is checked by itself.

use foldhash::HashMap;
use wavesmith_isa::{Inst, Traits};
use wavesmith_object::Object;

use crate::addresses::{Known, moved};
use crate::finding::{Findings, Site, UNCHECKED};
use crate::flow::Blocks;
use crate::graph::Graph;
use crate::op::{Op, decode, fact};
use crate::registers::tag;
use crate::routines::{Kind, Routine, referent, relocation_at};
use crate::seen::{Context, Places, Recent};

const CALL_DEPTH: usize = 16;
/// No code is decoded anew once there is a step for each byte of the routine, and this many.
const SPARE_STEPS: u64 = 1 << 18;
/// The first of the two SGPRs in which the calling convention keeps the return address.
const RETURN_ADDRESS: u16 = 30;
/// How many places of one routine get the same warning.
const MOST_WARNINGS: usize = 4;
const STEERS: Traits = Traits(
    Traits::JUMP.0
        | Traits::BRANCH.0
        | Traits::CALL.0
        | Traits::INDIRECT.0
        | Traits::END.0
        | Traits::INDEXED.0,
);

/// A call that has been entered.
struct Call {
    /// As in [`Context`].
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
    context: Context,
}

struct Explorer<'a, 'f> {
    graph: &'a mut Graph,
    object: &'a Object<'a>,
    routines: &'a [Routine<'a>],
    routine: &'a Routine<'a>,
    findings: &'a mut Findings<'f>,
    leads: Vec<Lead>,
    calls: Vec<Call>,
    /// The steps from each `s_getpc_b64` to the jump that it serves.
    computed: Vec<(usize, usize)>,
    places: Places,
    recent: &'a mut Recent,
    /// The steps that each warning is about.
    warnings: HashMap<String, Vec<u32>>,
}

/// Replaces `graph` with that of `routine`. `recent` names ops of that graph.
pub fn explore(
    graph: &mut Graph,
    recent: &mut Recent,
    object: &Object,
    routines: &[Routine],
    routine: &Routine,
    findings: &mut Findings,
) {
    graph.reset(routine.entry.section);
    let leads = vec![Lead {
        from: None,
        offset: routine.entry.offset,
        context: Context::default(),
    }];
    let mut explorer = Explorer {
        graph,
        object,
        routines,
        routine,
        findings,
        leads,
        calls: Vec::new(),
        computed: Vec::new(),
        places: Places::new(routine),
        recent,
        warnings: HashMap::default(),
    };
    while let Some(lead) = explorer.leads.pop() {
        explorer.follow(lead);
    }
    explorer.doubt_computed_jumps();
    explorer.warn();
    graph.blocks = Blocks::of(graph);
}

impl Explorer<'_, '_> {
    fn unchecked(&mut self, index: u32, message: impl Into<String>) {
        self.warnings.entry(message.into()).or_default().push(index);
    }

    fn warn(self) {
        let mut warnings = Vec::from_iter(self.warnings);
        warnings.sort_unstable();
        for (message, steps) in warnings {
            let mut sites = Vec::from_iter(steps.into_iter().map(|it| self.graph.site(it)));
            sites.retain(|&it| !(self.findings.is_allowed)(UNCHECKED, it));
            sites.sort_unstable();
            sites.dedup();
            let untold = sites.len().saturating_sub(MOST_WARNINGS);
            for (number, site) in (1..=MOST_WARNINGS).zip(sites) {
                let finding = self.findings.add(UNCHECKED, site, &message);
                if number == MOST_WARNINGS && untold != 0 {
                    finding.help(format!("the same goes for {untold} more after this"));
                }
            }
        }
    }

    fn has_room(&self) -> bool {
        let size = self.routine.end.saturating_sub(self.routine.entry.offset);
        (self.graph.steps.len() as u64) < size + SPARE_STEPS
    }

    /// Decodes until the code ends, jumps, or meets what is known.
    fn follow(&mut self, mut lead: Lead) {
        let (section, target) = (self.routine.entry.section, &self.routine.target);
        let code = &*self.object.section(section).data;
        let (mut inst, mut known, mut is_step) = (Inst::default(), Known::default(), false);
        loop {
            let (index, offset) = (self.graph.steps.len() as u32, lead.offset);
            let is_over = offset >= (code.len() as u64).min(u32::MAX.into());
            if is_over || is_step && offset == self.routine.end {
                self.graph.stops.extend(lead.from.filter(|_| is_step));
                return self.run_off(lead.from, is_step);
            }
            if lead.context.banks != 0 && !self.has_room() {
                lead.context.banks = 0;
                self.graph.hides_registers = true;
                let message =
                    "too many paths differ in `s_set_vgpr_msb`, so it is not followed here";
                self.unchecked(lead.from.unwrap_or(0), message);
            }
            let to = self.places.claim(lead.context, offset, index);
            if !is_step || to != index {
                self.graph.edges.extend(lead.from.map(|from| (from, to)));
            }
            if to != index {
                return self.graph.stops.extend(lead.from.filter(|_| is_step));
            }
            (lead.from, is_step) = (Some(index), true);
            let (rest, number) = (&code[offset as usize..], self.graph.ops.len() as u32);
            if let Some(op) = self
                .recent
                .find(rest, lead.context)
                .filter(|_| known.is_empty())
            {
                self.graph.push(offset as u32, op);
                lead.offset += u64::from(self.graph.op(index).size);
                continue;
            }
            if let Err(why) = decode(&mut inst, target, rest) {
                self.graph.ops.push(Op::undecodable(index, &why));
                self.graph.push(offset as u32, number);
                self.graph.hides_registers = true;
                self.unchecked(index, format!("these bytes are not checked: {why}"));
                lead.offset += why.size as u64;
                continue;
            }
            lead.offset += inst.size() as u64;
            let site = Site { section, offset };
            let op = Op::new(&inst, index, target, lead.context, &mut self.graph.uses);
            let (steers, uses) = (op.is(STEERS), self.graph.uses(&op));
            // A branch on the sign of a distance, as a long jump has, goes only one way.
            let decided = known.decision(&op).zip(inst.branch_offset());
            let before = steers.then(|| known.clone());
            known.step(self.object, &inst, site, index as usize, uses);
            if op.is(Traits::CONTROL) && op.mnemonic == "s_set_vgpr_msb" {
                lead.context.banks = op.immediate as u8;
            } else if !steers && known.is_empty() && inst.stands_alone(target) {
                self.recent.add(inst.bytes(), lead.context, number);
            }
            self.graph.ops.push(op);
            self.graph.push(offset as u32, number);
            match (decided, before) {
                (Some((is_taken, distance)), _) => {
                    let distance = if is_taken { distance as i32 } else { 0 };
                    lead.offset = lead.offset.wrapping_add_signed(distance.into());
                }
                (_, Some(known)) if !self.steer(&inst, site, lead, &known) => {
                    return self.graph.stops.push(index);
                }
                _ => {}
            }
        }
    }

    /// Notes where the latest step leads. Says whether it also goes on to `next`.
    fn steer(&mut self, inst: &Inst, site: Site, next: Lead, known: &Known) -> bool {
        let index = self.graph.steps.len() - 1;
        let op = self.graph.op(index as u32);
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
        let within = |call| Context {
            call,
            ..next.context
        };
        let entered = next
            .context
            .call
            .checked_sub(1)
            .map(|at| &self.calls[at as usize]);
        match (function, offset, entered) {
            (Some(function), ..) => self.graph.callees.push(function),
            (_, Some(offset), _) if !is_call => {
                self.leads.push(Lead { offset, ..next });
                return is_branch;
            }
            (_, Some(callee), _) if self.may_enter(next.context.call, callee) => {
                self.calls.push(Call {
                    caller: next.context.call,
                    link,
                    callee,
                    back: next.offset,
                });
                self.leads.push(Lead {
                    offset: callee,
                    context: within(self.calls.len() as u32),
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
                context: within(call.caller),
                ..next
            }),
            (_, _, None)
                if source == Some(RETURN_ADDRESS)
                    && !matches!(self.routine.kind, Kind::Kernel(..)) => {}
            _ => {
                self.graph.hides_registers = true;
                self.unchecked(
                    index as u32,
                    "where this jumps to is not known, so what follows it is not checked",
                )
            }
        }
        if is_call {
            self.graph.note(index as u32, fact::CONVENTIONAL);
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
        let data = &self.object.section(entry.section).data;
        let code = data.get(entry.offset as usize..)?;
        first.decode(&function.target, code).ok()?;
        // A mode or a priority may be set before it.
        if matches!(first.mnemonic(), "s_setreg_imm32_b32" | "s_setprio") {
            let rest = &code[first.size()..];
            first.decode(&function.target, rest).ok()?;
        }
        (matches!(function.kind, Kind::Function) && first.traits().has(Traits::WAIT))
            .then_some(index)
    }

    fn may_enter(&self, call: u32, callee: u64) -> bool {
        let numbered = |call: u32| self.calls.get(call.checked_sub(1)? as usize);
        let mut callers =
            std::iter::successors(numbered(call), |it| numbered(it.caller)).enumerate();
        self.has_room() && callers.all(|(depth, it)| depth < CALL_DEPTH && it.callee != callee)
    }

    fn run_off(&mut self, from: Option<u32>, is_step: bool) {
        let is_padding = |op: &Op| matches!(op.mnemonic, "s_nop" | "s_code_end" | "");
        let last = from.and_then(|from| (0..=from).rfind(|&it| !is_padding(self.graph.op(it))));
        let may_not_return = last
            .map(|it| self.graph.op(it))
            .is_some_and(|op| op.is(Traits::CALL) || matches!(op.mnemonic, "s_trap" | "s_sethalt"));
        if matches!(self.routine.kind, Kind::Fragment) || is_step && may_not_return {
            return;
        }
        let site = last.map_or(self.routine.entry, |it| self.graph.site(it));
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
                self.graph.hides_registers = true;
                self.unchecked(
                    jump as u32,
                    "only one of the places that this may go to was followed",
                );
            }
        }
    }
}
