//! Registers that are touched while a counted instruction still owns them.

use wavesmith_isa::{Features, Target, Traits};

use crate::counters::{self, Counter, Counts, Event, Queue};
use crate::finding::{Findings, MISSING_WAIT, Site};
use crate::flow::{self, Analysis};
use crate::graph::Graph;
use crate::op::{Op, fact};
use crate::registers::{Registers, Use, tag};
use crate::routines::Routine;
use crate::slack::Slack;

const HALVES: u32 = tag::LOW | tag::HIGH;

/// Registers that an instruction may still write, or still needs.
#[derive(Clone, Copy)]
struct Claim {
    op: u32,
    registers: Registers,
    /// The tags of the uses that clash with it, and of its halves.
    tags: u32,
    counter: Counter,
    queue: Queue,
    /// How many have joined its queue since. A wait for this count, or less, ends the claim.
    age: u8,
    /// Only while slack is looked for: the wait that ended it, and its age then.
    ended: Option<(u32, u8)>,
}

#[derive(Clone, Default)]
struct State {
    claims: Vec<Claim>,
    /// On gfx1250: whether a store is among the instructions that xcnt counts.
    has_untranslated_store: bool,
}

struct Waits<'a> {
    graph: &'a Graph,
    target: &'a Target,
    is_allowed: &'a dyn Fn(&str, Site) -> bool,
    slack: Option<Slack>,
}

pub fn check(graph: &Graph, routine: &Routine, slack: bool, findings: &mut Findings) {
    let slack = slack.then(Slack::default);
    let mut waits = Waits {
        graph,
        target: &routine.target,
        is_allowed: findings.is_allowed,
        slack,
    };
    flow::solve(graph, &mut waits, State::default(), findings);
    if let Some(slack) = waits.slack {
        slack.report(graph, routine, findings);
    }
}

impl Waits<'_> {
    /// How `op` clashes with `claim`, if it does.
    #[inline]
    fn clash(&self, claim: &Claim, op: &Op) -> Option<Use> {
        let clashes = |it: &&Use| {
            it.registers.overlaps(claim.registers)
                && it.has(claim.tags & !HALVES)
                && self.is_real(claim, op, it)
        };
        self.graph.uses(op).iter().find(clashes).copied()
    }

    fn is_real(&self, claim: &Claim, op: &Op, used: &Use) -> bool {
        let (owner, is_split) = (
            &self.graph.ops[claim.op as usize],
            self.target.has(Features::GFX12),
        );
        // A 16-bit load on gfx11 may undo what arithmetic does to the other half.
        let spoils_both = op.is(Traits::VALU) && self.target.has(Features::GFX11) && !is_split;
        if !used.has(claim.tags & HALVES) && !spoils_both {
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
        let may_be_lds = |op: &Op| op.is(Traits::FLAT) && self.target.has(Features::GFX9);
        let is_in_order = claim.tags & tag::READS != 0
            && (claim.counter == Counter::Load || claim.queue != Queue::None && !may_be_lds(owner))
            && way(op) == way(owner)
            && op.has(fact::GDS) == owner.has(fact::GDS)
            && !(may_be_lds(op) || is_split && op.is(Traits::VMEM));
        used.has(tag::READS) || !is_in_order
    }

    fn wait(&self, state: &mut State, mut counts: Counts, by: Option<u32>) {
        if self.target.has(Features::GFX1250) {
            self.infer_translations(state, &mut counts);
        }
        let by = by.filter(|_| self.slack.is_some());
        state.claims.retain_mut(|claim| {
            let is_over = counts
                .get(claim.counter)
                .is_some_and(|count| count <= claim.age);
            let by = by.filter(|_| claim.counter != Counter::Translation);
            if is_over {
                claim.ended = by.map(|wait| (wait, claim.age));
            }
            !is_over || by.is_some()
        });
        state.has_untranslated_store &= counts.get(Counter::Translation) != Some(0);
    }

    /// What has come back has had its address translated.
    fn infer_translations(&self, state: &mut State, counts: &mut Counts) {
        let loads = counts
            .get(Counter::Load)
            .filter(|_| !state.has_untranslated_store);
        let is_over = |claim: &Claim| match claim.queue {
            Queue::None => counts.get(Counter::Scalar) == Some(0),
            _ => loads.is_some_and(|count| count <= claim.age),
        };
        state
            .claims
            .retain(|claim| claim.counter != Counter::Translation || !is_over(claim));
        state.has_untranslated_store &= counts.get(Counter::Store) != Some(0);
    }

    /// Looks at op number `index`, for which a wait would go before op number `place`.
    fn examine(
        &mut self,
        state: &mut State,
        index: u32,
        place: u32,
        mut findings: Option<&mut Findings>,
    ) {
        let op = &self.graph.ops[index as usize];
        let (mut needed, mut worst) = (Counts::NONE, None::<(Claim, Use)>);
        let (mut at, mut implied) = (0, Counts::NONE);
        while let Some(&claim) = state.claims.get(at) {
            at += 1;
            let Some(used) = self.clash(&claim, op) else {
                continue;
            };
            // Vector memory is translated in order, so this one's result comes after all that.
            if claim.counter == Counter::Translation && op.is(Traits::VMEM) {
                implied.set(claim.counter, claim.age, self.target);
                continue;
            }
            if let Some((slack, (wait, age))) = self.slack.as_mut().zip(claim.ended) {
                if findings.is_some() {
                    slack.need(wait, claim.counter, age, self.target);
                }
                at -= 1;
                state.claims.remove(at);
                continue;
            }
            needed.set(claim.counter, claim.age, self.target);
            worst = worst
                .filter(|(it, _)| it.age < claim.age)
                .or(Some((claim, used)));
        }
        if implied != Counts::NONE {
            self.wait(state, implied, None);
        }
        let site = self.graph.site(index);
        let Some((claim, used)) = worst.filter(|_| !(self.is_allowed)(MISSING_WAIT, site)) else {
            return;
        };
        // Going on as if it were cured keeps one fault from being reported many times.
        self.wait(state, needed, None);
        let Some(findings) = findings.as_mut() else {
            return;
        };
        let registers = used.registers.shared_with(claim.registers);
        let counter = claim.counter.name(self.target);
        let (message, cause) = match (claim.tags & tag::READS != 0, used.has(tag::READS)) {
            (true, true) => (
                "is read while a load into it may be outstanding",
                "the load",
            ),
            (true, false) => (
                "is overwritten while a load into it may be outstanding",
                "the load",
            ),
            (false, _) => (
                "is overwritten while an earlier instruction may still need it",
                "that instruction",
            ),
        };
        let order = match (claim.queue, claim.age) {
            (Queue::None, _) => "in no fixed order".into(),
            (_, 0) => "with none after it".into(),
            (_, age) => format!("with {age} after it"),
        };
        findings
            .add(MISSING_WAIT, site, format!("{registers} {message}"))
            .cause(
                self.graph.site(claim.op),
                format!("{cause}, which {counter} counts {order}"),
            )
            .cure(self.graph.site(place), needed.instructions(self.target));
    }

    fn raise(&self, state: &mut State, index: u32, event: Event) {
        let op = &self.graph.ops[index as usize];
        let Event {
            counter,
            queue,
            holds_sources,
        } = event;
        let limit = counter.limit(self.target);
        state.claims.retain_mut(|claim| {
            if claim.counter != counter {
                return true;
            }
            claim.age += u8::from(claim.queue == queue && queue != Queue::None);
            // The hardware finishes translating for one kind of memory before it starts on the other.
            claim.age < limit && (counter != Counter::Translation || claim.queue == queue)
        });
        if counter == Counter::Translation {
            let is_store = queue != Queue::None && !op.has(fact::RETURNS);
            state.has_untranslated_store =
                is_store || state.has_untranslated_store && queue != Queue::None;
        }
        let (held, clashing) = match holds_sources {
            true => (tag::READS, tag::WRITES),
            false => (tag::WRITES, tag::READS | tag::WRITES),
        };
        let files = match counter {
            Counter::Export if op.is(Traits::VMEM) => tag::DATA,
            Counter::Export => tag::VGPR | tag::AGPR | tag::EXEC,
            Counter::Translation if op.is(Traits::ASYNC) => 0,
            _ => u32::MAX,
        };
        for used in self
            .graph
            .uses(op)
            .iter()
            .filter(|it| it.has(held) && it.has(files))
        {
            let tags = clashing | used.tags & HALVES;
            let claim = Claim {
                op: index,
                registers: used.registers,
                tags,
                counter,
                queue,
                age: 0,
                ended: None,
            };
            state.claims.retain(|it| !self.is_alike(it, &claim));
            state.claims.push(claim);
        }
    }

    #[inline]
    fn is_alike(&self, one: &Claim, other: &Claim) -> bool {
        let key = |it: &Claim| {
            (
                it.tags,
                it.counter,
                it.queue,
                it.ended.map(|ended| ended.0),
                self.graph.ops[it.op as usize].traits,
            )
        };
        one.registers == other.registers && key(one) == key(other)
    }
}

impl Analysis for Waits<'_> {
    type State = State;

    fn join(&self, state: &mut State, other: &State) -> bool {
        let is_new = other.has_untranslated_store && !state.has_untranslated_store;
        state.has_untranslated_store |= is_new;
        let is_worse = |new: &Claim, old: &Claim| (new.ended, new.age) < (old.ended, old.age);
        flow::merge(
            &mut state.claims,
            &other.claims,
            |one, other| self.is_alike(one, other),
            is_worse,
        ) | is_new
    }

    #[inline]
    fn step(&mut self, state: &mut State, index: u32, mut findings: Option<&mut Findings>) {
        let op = &self.graph.ops[index as usize];
        if op.waits != Counts::NONE {
            self.wait(state, op.waits, op.is(Traits::WAIT).then_some(index));
        }
        if !state.claims.is_empty() {
            if op.is(Traits::CONTROL) && op.mnemonic == "s_clause" {
                // A wait must not go inside the clause.
                let members = (index + 1..).zip(&self.graph.ops[index as usize + 1..]);
                for (member, _) in members
                    .take(usize::from(op.immediate & 63) + 1)
                    .take_while(|it| it.1.is_memory())
                {
                    self.examine(state, member, index, findings.as_deref_mut());
                }
            }
            self.examine(state, index, index, findings);
        }
        if op.has(fact::CONVENTIONAL) {
            *state = State::default();
        } else if !op.is(Traits::VALU) {
            counters::events(op, self.target, |event| self.raise(state, index, event));
        }
    }
}
