//! Registers and memory that are touched while a counted instruction still owns them.

use wavesmith_isa::{Features, Target, Traits};

use crate::claims::{Claim, Claims, Subject};
use crate::conditions::Conditions;
use crate::counters::{Counter, Counts};
use crate::events::{Held, Modes, Queue, events};
use crate::finding::{Findings, MISSING_WAIT, Site};
use crate::flow::{self, Analysis};
use crate::graph::Graph;
use crate::op::{Op, fact};
use crate::registers::{Use, tag};
use crate::routines::{Kind, Routine};
use crate::slack::Slack;

const DEALLOCATE_VGPRS: u16 = 3;
const COPIES: Traits = Traits(Traits::TO_LDS.0 | Traits::ASYNC.0 | Traits::TENSOR.0);
const WRITES: Traits = Traits(Traits::STORE.0 | Traits::ATOMIC.0);

struct Waits<'a> {
    graph: &'a Graph,
    target: &'a Target,
    conditions: Conditions,
    /// Whether the routine copies anything into LDS.
    copies: bool,
    is_allowed: &'a dyn Fn(&str, Site) -> bool,
    slack: Option<Slack>,
}

pub fn check(graph: &Graph, routine: &Routine, slack: bool, findings: &mut Findings) {
    let target = &routine.target;
    let mut waits = Waits {
        graph,
        target,
        conditions: Conditions::of(graph),
        copies: graph.distinct().any(|op| op.is(COPIES)),
        is_allowed: findings.is_allowed,
        slack: slack.then(Slack::default),
    };
    // A kernel starts with neither mode. The compiler's kernels set this one for their functions.
    let mut entry = Claims::new(Modes {
        replays_groups: target.has(Features::GFX1250) && !matches!(routine.kind, Kind::Kernel(..)),
        is_expert: false,
    });
    entry.empty_lds = (waits.copies && !matches!(routine.kind, Kind::Function)).then_some(0);
    flow::solve(graph, &mut waits, entry, findings);
    if let Some(slack) = waits.slack {
        slack.report(graph, routine, findings);
    }
}

fn reads_lds(op: &Op) -> bool {
    op.is(Traits::LDS) && op.is(Traits::LOAD) || op.is(COPIES) && op.is(Traits::STORE)
}

fn may_write_lds(op: &Op) -> bool {
    let moves_lanes = || op.mnemonic.contains("permute") || op.mnemonic.contains("swizzle");
    op.is(Traits::LDS) && !op.is(Traits::LOAD) && !moves_lanes()
        || op.is(Traits::FLAT) && op.is(WRITES)
        || op.mnemonic.is_empty()
}

impl Waits<'_> {
    /// Whether `op` clashes with `claim`, and in which of its registers if in any.
    #[inline]
    fn clash(&self, claim: &Claim, op: &Op, uses: &[Use]) -> Option<Option<Use>> {
        let access = match claim.subject.held {
            Held::Result => tag::READS | tag::WRITES,
            Held::Sources => tag::WRITES,
            Held::Lds => return reads_lds(op).then_some(None),
            Held::Cache => return (op.is(Traits::VMEM) && op.is(WRITES)).then_some(None),
            Held::Scratch => {
                let gives_back = op.immediate == DEALLOCATE_VGPRS && op.mnemonic == "s_sendmsg";
                return gives_back.then_some(None);
            }
            Held::Nothing => return None,
        };
        let clashes = |it: &&Use| {
            it.registers.overlaps(claim.subject.registers)
                && it.has(access)
                && self.is_real(claim, op, it)
        };
        uses.iter().find(clashes).map(|it| Some(*it))
    }

    fn is_real(&self, claim: &Claim, op: &Op, used: &Use) -> bool {
        let (owner, subject) = (self.graph.op(claim.step), &claim.subject);
        let is_split = self.target.has(Features::GFX12);
        // A 16-bit load on gfx11 may undo what arithmetic does to the other half.
        let spoils_both = op.is(Traits::VALU) && self.target.has(Features::GFX11) && !is_split;
        if !used.has(subject.halves) && !spoils_both {
            return false;
        }
        // Results that come back the same way land in order.
        let way = |op: &Op| {
            op.traits.0
                & (Traits::VMEM.0
                    | Traits::LDS.0
                    | Traits::PARAM.0
                    | Traits::SAMPLER.0
                    | Traits::RAY.0)
        };
        let is_in_order = subject.held == Held::Result
            && (subject.counter == Counter::Load
                || subject.queue != Queue::None && !owner.has(fact::MAY_REACH_LDS))
            && way(op) == way(owner)
            && op.has(fact::GDS) == owner.has(fact::GDS)
            && !(op.has(fact::MAY_REACH_LDS) || is_split && op.is(Traits::VMEM));
        used.has(tag::READS) || !is_in_order
    }

    /// LLVM takes a wait for any kind of memory to stand for as strict a one for `vm_vsrc`.
    fn has_just_waited(&self, place: u32, count: u8) -> bool {
        let earlier = (0..place).rev().map(|it| self.graph.op(it));
        let mut waits = (earlier.take(Counter::ALL.len()))
            .take_while(|op| op.is(Traits::CONTROL) && !op.is(Traits::BARRIER))
            .flat_map(|op| op.waits.iter());
        let kinds = [
            Counter::Load,
            Counter::Store,
            Counter::Sample,
            Counter::Ray,
            Counter::Ds,
        ];
        waits.any(|it| kinds.contains(&it.0) && it.1 <= count)
    }

    /// Looks at step number `index`, for which a wait would go before step number `place`.
    fn examine(
        &mut self,
        state: &mut Claims,
        index: u32,
        place: u32,
        findings: Option<&mut Findings>,
    ) {
        let op = self.graph.op(index);
        let uses = self.graph.uses(op);
        let (mut needed, mut implied) = (Counts::NONE, Counts::NONE);
        let (mut worst, mut ended) = (None::<(Claim, Option<Use>)>, Vec::new());
        let arithmetic: &[_] = if op.is(Traits::VALU) {
            &[]
        } else {
            &state.arithmetic
        };
        let is_near = |it: &&Claim| it.sketch & op.sketch != 0;
        let (memory, arithmetic) = (state.memory.iter(), arithmetic.iter());
        for claim in memory.filter(is_near).chain(arithmetic.filter(is_near)) {
            let Some(used) = self.clash(claim, op, uses) else {
                continue;
            };
            let Subject { counter, held, .. } = claim.subject;
            if counter == Counter::Translation && op.is(Traits::VMEM) {
                // Vector memory is translated in order, so this one's result comes after all that.
                implied.set(counter, claim.age, self.target);
            } else if counter == Counter::Sources && self.has_just_waited(place, claim.age) {
                continue;
            } else if let Some((slack, wait)) = self.slack.as_mut().zip(claim.subject.ended_by) {
                if findings.is_some() {
                    slack.need(wait, counter, claim.other_age, self.target);
                }
                ended.push(claim.subject);
            } else {
                let count = if held == Held::Lds {
                    claim.other_age
                } else {
                    claim.age
                };
                needed.set(counter, count, self.target);
                worst = worst
                    .filter(|(it, _)| it.age < claim.age)
                    .or(Some((*claim, used)));
            }
        }
        if !ended.is_empty() {
            state.memory.retain(|it| !ended.contains(&it.subject));
        }
        if implied != Counts::NONE {
            state.wait(implied, None);
        }
        let is_reported = |_: &_| !(self.is_allowed)(MISSING_WAIT, self.graph.site(index));
        let Some((claim, used)) = worst.filter(is_reported) else {
            return;
        };
        // Going on as if it were cured keeps one fault from being reported many times.
        state.wait(needed, None);
        if let Some(findings) = findings {
            let (message, cause) = self.explain(&claim, used);
            findings
                .add(MISSING_WAIT, self.graph.site(index), message)
                .cause(self.graph.site(claim.step), cause)
                .cure(self.graph.site(place), needed.instructions(self.target));
        }
    }

    /// What to say of the second instruction, and of the first.
    fn explain(&self, claim: &Claim, used: Option<Use>) -> (String, String) {
        let Subject {
            held,
            counter,
            queue,
            ..
        } = claim.subject;
        let (message, cause) = match held {
            Held::Lds => (
                "LDS is read before any load into it has surely finished",
                "the first load",
            ),
            Held::Scratch => (
                "scratch memory is given back while a store to it may be outstanding",
                "the store",
            ),
            Held::Cache => (
                "memory is written while a write-back of the cache may be outstanding",
                "the write-back",
            ),
            Held::Result if counter == Counter::Arithmetic => (
                "while arithmetic may still write it, in expert scheduling mode",
                "that instruction",
            ),
            Held::Result => ("while a load into it may be outstanding", "the load"),
            _ => (
                "while an earlier instruction may still need it",
                "that instruction",
            ),
        };
        let message = used.map_or(message.into(), |used| {
            let registers = used.registers.shared_with(claim.subject.registers);
            let is_read = held == Held::Result && used.has(tag::READS);
            format!(
                "{registers} is {} {message}",
                if is_read { "read" } else { "overwritten" }
            )
        });
        let order = match (queue, claim.age) {
            (Queue::None, _) => "in no fixed order".into(),
            (_, 0) => "with none after it".into(),
            (_, age) => format!("with {age} after it"),
        };
        let counter = counter.name(self.target);
        (message, format!("{cause}, which {counter} counts {order}"))
    }
}

impl Analysis for Waits<'_> {
    type State = Claims;

    fn join(&self, state: &mut Claims, other: &Claims) -> bool {
        state.join(other)
    }

    fn narrowed(&self, state: &Claims, index: u32, is_taken: bool) -> Option<Claims> {
        let outcome = self.conditions.shown(index, is_taken)?;
        let mut state = state.clone();
        state.assume(outcome);
        Some(state)
    }

    #[inline]
    fn step(&mut self, state: &mut Claims, index: u32, mut findings: Option<&mut Findings>) {
        let (graph, op) = (self.graph, self.graph.op(index));
        if op.waits != Counts::NONE {
            let is_judged = self.slack.is_some() && op.is(Traits::WAIT);
            state.wait(op.waits, is_judged.then_some(index));
        }
        if !state.memory.is_empty() || !state.arithmetic.is_empty() {
            if op.is(Traits::CONTROL) && op.mnemonic == "s_clause" {
                // A wait must not go inside the clause.
                let members =
                    (index + 1..graph.indices().end).take(usize::from(op.immediate & 63) + 1);
                for member in members.take_while(|&it| graph.op(it).is_memory()) {
                    self.examine(state, member, index, findings.as_deref_mut());
                }
            }
            self.examine(state, index, index, findings);
        }
        if op.has(fact::CONVENTIONAL) {
            return *state = Claims::new(state.modes);
        }
        if self.copies && may_write_lds(op) {
            state.fill_lds();
        } else if op.is(Traits::BARRIER) {
            // A wave that has loaded nothing has left that to others.
            state.empty_lds = None;
        }
        let mut first = None;
        events(op, self.target, state.modes, |event| {
            state.raise(
                graph,
                index,
                [*first.get_or_insert(event), event],
                self.target,
            )
        });
        state.follow_modes(op, self.target);
        match self.conditions.spoiled(graph, op) {
            0 => {}
            outcomes => state.forget(outcomes),
        }
    }
}
