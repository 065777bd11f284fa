//! Registers and memory that are touched while a counted instruction is still at work on them.

use wavesmith_isa::{
    Counter, Counts, Event, Guarded, Instruction, Modes, Opcode, Queue, Role, Tags, Traits, Use,
};
use wavesmith_program::dataflow::{self, Analysis};
use wavesmith_program::{Graph, Kind, Routine, Site};

use crate::classes::Classes;
use crate::conditions::Conditions;
use crate::finding::{Basis, Findings, LLVM_ONLY, name};
use crate::lds::{is_copy, reads_lds};
use crate::scoreboard::{Entry, Path, Scoreboard};
use crate::slack::Slack;

/// The message that gives back a wave's VGPRs, and its scratch memory with them.
const DEALLOCATE_VGPRS: i64 = 3;

struct Waits<'a, 'f> {
    graph: &'a Graph<'a>,
    classes: &'a Classes,
    findings: &'a mut Findings<'f>,
    conditions: Conditions,
    /// Whether the routine copies anything into LDS.
    copies: bool,
    slack: Option<Slack>,
}

pub fn check(
    graph: &Graph,
    routine: &Routine,
    classes: &Classes,
    slack: bool,
    findings: &mut Findings,
) {
    let mut waits = Waits {
        graph,
        classes,
        findings,
        conditions: Conditions::of(graph),
        copies: graph.has(is_copy),
        slack: slack.then(Slack::default),
    };
    // A kernel starts in no mode. The compiler's kernels set this one for their functions.
    let modes = if routine.is_kernel() {
        Modes::NONE
    } else {
        Modes::REPLAY
    };
    let mut entry = Scoreboard::new(modes.on(&graph.target));
    entry.empty_lds = (waits.copies && !matches!(routine.kind, Kind::Function)).then_some(0);
    dataflow::solve(&graph.blocks, &mut waits, entry);
    if let Some(slack) = waits.slack {
        slack.report(graph, routine, findings);
    }
}

fn writes_memory(instruction: &Instruction) -> bool {
    instruction.is(Traits::STORE | Traits::ATOMIC)
}

fn may_write_lds(instruction: &Instruction) -> bool {
    instruction.is(Traits::LDS) && !instruction.is(Traits::LOAD | Traits::CROSSBAR)
        || instruction.is(Traits::FLAT) && writes_memory(instruction)
        || !instruction.is_valid()
}

impl Waits<'_, '_> {
    /// Whether an instruction conflicts with `entry`, and in which of its registers if in any.
    #[inline]
    fn conflict(&self, entry: &Entry, instruction: &Instruction) -> Option<Option<Use>> {
        let access = match entry.subject.event.guarded {
            Guarded::Result => Tags::READS | Tags::WRITES,
            Guarded::Sources => Tags::WRITES,
            Guarded::Lds => return reads_lds(instruction).then_some(None),
            Guarded::Cache => {
                return (instruction.is(Traits::VMEM) && writes_memory(instruction))
                    .then_some(None);
            }
            Guarded::Scratch => {
                let gives_back = instruction.opcode == Opcode::s_sendmsg
                    && instruction.modifier(Role::Sendmsg) == DEALLOCATE_VGPRS;
                return gives_back.then_some(None);
            }
            Guarded::Nothing => return None,
        };
        let conflicts = |it: &&Use| {
            it.registers.overlaps(entry.subject.registers)
                && !self.is_harmless(entry, instruction, it)
        };
        instruction
            .uses_with(access)
            .find(conflicts)
            .map(|it| Some(*it))
    }

    /// Whether a use of guarded registers is safe all the same: it takes the other half of them,
    /// or it is a write that must land after the pending one.
    fn is_harmless(&self, entry: &Entry, instruction: &Instruction, used: &Use) -> bool {
        let (subject, hardware) = (&entry.subject, self.graph.target.hardware());
        let spoils_both = hardware.has_half_loads_write_both && instruction.is(Traits::VALU);
        if !used.has(subject.halves) && !spoils_both {
            return true;
        }
        let (event, path) = (subject.event, Path::of(instruction));
        !used.has(Tags::READS)
            && event.guarded == Guarded::Result
            && (event.counter == Counter::Load
                || event.queue != Queue::Unordered && !subject.path.is_flat)
            && path.has_units_of(subject.path)
            && !(path.is_flat || hardware.has_unordered_results && instruction.is(Traits::VMEM))
    }

    /// The counters that were waited on just before `place`, down to `count` or less.
    fn just_waited(&self, place: u32, count: u8) -> impl Iterator<Item = Counter> {
        let earlier = (0..place).rev().take(Counter::ALL.len());
        let controls = (earlier.map(|it| self.graph.instruction(it)))
            .take_while(|it| it.is(Traits::CONTROL) && !it.is(Traits::BARRIER));
        let waits = controls.flat_map(|it| it.waits.iter());
        waits.filter(move |it| it.1 <= count).map(|it| it.0)
    }

    /// A wait for an instruction's own kind of memory stands for as strict a one for `vm_vsrc`.
    fn has_read_its_sources(&self, place: u32, entry: &Entry) -> bool {
        let own = &self.classes.class(self.graph, entry.step).events[0];
        (self.just_waited(place, entry.age))
            .any(|counter| own.iter().any(|it| it.counter == counter))
    }

    /// Whether what only LLVM guards is to be reported at a place.
    fn is_strict_at(&self, site: Site) -> bool {
        self.findings.options.strict && !self.findings.is_allowed(LLVM_ONLY, site)
    }

    /// LLVM 22 takes a wait for any other kind of memory to stand for one for `vm_vsrc` too.
    fn basis(&self, place: u32, entry: &Entry) -> Basis {
        use Counter::{Ds, Load, Ray, Sample, Sources, Store};
        let is_memory = |it| matches!(it, Load | Store | Sample | Ray | Ds);
        match entry.subject.event.counter {
            Sources if self.just_waited(place, entry.age).any(is_memory) => Basis::BeyondLlvm,
            Counter::Translation => Basis::LlvmOnly,
            _ => Basis::Documented,
        }
    }

    /// Looks at step number `index`, for which a wait would go before step number `place`.
    fn examine(&mut self, state: &mut Scoreboard, index: u32, place: u32, is_final: bool) {
        let (graph, target) = (self.graph, &self.graph.target);
        let (instruction, site) = (graph.instruction(index), graph.site(index));
        let (mut needed, mut implied) = (Counts::NONE, Counts::NONE);
        let (mut youngest, mut ended) = (None::<(Entry, Option<Use>)>, Vec::new());
        let arithmetic: &[_] = if instruction.is(Traits::VALU) {
            &[]
        } else {
            &state.arithmetic
        };
        let is_near = |it: &&Entry| it.filter & instruction.filter != 0;
        for entry in state
            .memory
            .iter()
            .filter(is_near)
            .chain(arithmetic.iter().filter(is_near))
        {
            let Some(used) = self.conflict(entry, instruction) else {
                continue;
            };
            let Event {
                counter, guarded, ..
            } = entry.subject.event;
            if counter == Counter::Translation && instruction.is(Traits::VMEM) {
                // Vector memory is translated in order, so this one's result comes after all that.
                implied.set(counter, entry.age, target);
            } else if counter == Counter::Sources && self.has_read_its_sources(place, entry) {
                continue;
            } else if counter == Counter::Translation && !self.is_strict_at(site) {
                // No manual says what a replay needs of an instruction's sources.
                let is_counted = is_final && !self.findings.is_allowed(LLVM_ONLY, site);
                self.findings.llvm_only.extend(is_counted.then_some(site));
                ended.push(entry.subject);
            } else if let Some((slack, wait)) = self.slack.as_mut().zip(entry.subject.ended_by) {
                if is_final {
                    slack.need(wait, counter, entry.other_age, target);
                }
                ended.push(entry.subject);
            } else {
                let count = if guarded == Guarded::Lds {
                    entry.other_age
                } else {
                    entry.age
                };
                needed.set(counter, count, target);
                youngest = youngest
                    .filter(|(it, _)| it.age < entry.age)
                    .or(Some((*entry, used)));
            }
        }
        if !ended.is_empty() {
            state.memory.retain(|it| !ended.contains(&it.subject));
        }
        if implied != Counts::NONE {
            state.wait(implied, None);
        }
        let Some((entry, used)) =
            youngest.filter(|_| !self.findings.is_allowed(name::MISSING_WAIT, site))
        else {
            return;
        };
        // Going on as if it were cured keeps one fault from being reported many times.
        state.wait(needed, None);
        if is_final {
            let (message, cause) = self.explain(&entry, used);
            let before = if place == index {
                "it"
            } else {
                "its `s_clause`"
            };
            let basis = self.basis(place, &entry);
            let finding = self.findings.add(name::MISSING_WAIT, site, message);
            finding.basis = basis;
            (finding.follows(graph, [entry.step, index], cause)).cure(
                (graph.site(place), before),
                needed.instructions(target),
                true,
            );
        }
    }

    /// What to say of the second instruction, and of the first.
    fn explain(&self, entry: &Entry, used: Option<Use>) -> (String, String) {
        let Event {
            guarded,
            counter,
            queue,
        } = entry.subject.event;
        let (message, cause) = match guarded {
            Guarded::Lds => (
                "LDS is read before any load into it has surely finished",
                "the first load",
            ),
            Guarded::Scratch => (
                "scratch memory is given back while a store to it may be outstanding",
                "the store",
            ),
            Guarded::Cache => (
                "memory is written while a write-back of the cache may be outstanding",
                "the write-back",
            ),
            Guarded::Result if counter == Counter::Arithmetic => (
                "while arithmetic may still write it, in expert scheduling mode",
                "that instruction",
            ),
            Guarded::Result => ("while a load into it may be outstanding", "the load"),
            _ => (
                "while an earlier instruction may still need it",
                "that instruction",
            ),
        };
        let message = used.map_or(message.into(), |used| {
            let registers = used.registers.shared_with(entry.subject.registers);
            let is_read = guarded == Guarded::Result && used.has(Tags::READS);
            format!(
                "{registers} is {} {message}",
                if is_read { "read" } else { "overwritten" }
            )
        });
        let order = match (queue, entry.age) {
            (Queue::Unordered, _) => "in no fixed order".into(),
            (_, 0) => "with none after it".into(),
            (_, age) => format!("with {age} after it"),
        };
        let counter = counter.name(&self.graph.target);
        (message, format!("{cause}, which {counter} counts {order}"))
    }
}

impl Analysis for Waits<'_, '_> {
    type State = Scoreboard;

    fn join(&self, state: &mut Scoreboard, other: &Scoreboard) -> bool {
        state.join(other)
    }

    fn narrowed(&self, state: &Scoreboard, index: u32, is_taken: bool) -> Option<Scoreboard> {
        let way = self.conditions.way(index, is_taken)?;
        let mut state = state.clone();
        state.take(way);
        Some(state)
    }

    #[inline]
    fn step(&mut self, state: &mut Scoreboard, index: u32, is_final: bool) {
        let (graph, instruction) = (self.graph, self.graph.instruction(index));
        if instruction.waits != Counts::NONE {
            let is_judged = self.slack.is_some() && instruction.is(Traits::WAIT);
            state.wait(instruction.waits, is_judged.then_some(index));
        }
        if !state.memory.is_empty() || !state.arithmetic.is_empty() {
            if instruction.opcode == Opcode::s_clause {
                // A wait must not go inside the clause.
                let length = (instruction.modifier(Role::Imm) & 63) as usize + 1;
                let members = (index + 1..graph.indices().end).take(length);
                for member in members.take_while(|&it| graph.instruction(it).is_memory()) {
                    self.examine(state, member, index, is_final);
                }
            }
            self.examine(state, index, index, is_final);
        }
        if graph.step(index).is_opaque_call {
            return *state = Scoreboard::new(state.modes);
        }
        if self.copies && may_write_lds(instruction) {
            state.fill_lds();
        } else if instruction.is(Traits::BARRIER) {
            // After a barrier, LDS may hold what other waves have put there.
            state.empty_lds = None;
        }
        if state.modes != Modes::NONE || !instruction.is(Traits::VALU) {
            let events = &self.classes.class(graph, index).events[usize::from(state.modes.0)];
            for &event in events {
                state.raise(instruction, index, [events[0], event], &graph.target);
            }
            state.follow_modes(instruction, &graph.target);
        }
        let change = self.conditions.change(instruction);
        if !change.is_empty() {
            state.apply(change);
        }
    }
}
