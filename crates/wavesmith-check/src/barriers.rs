//! Barrier signals and waits that do not pair up.

use wavesmith_isa::{Instruction, Role, Traits};
use wavesmith_program::dataflow::{self, Analysis};
use wavesmith_program::{Graph, Routine};

use crate::conditions::{Conditions, RuledOut};
use crate::finding::{Basis, Finding, Findings, name};

/// Every wave of a workgroup signals this barrier, and then waits for it.
pub const WORKGROUP: i64 = -1;
/// One wave of each workgroup signals this one, and all wait. A named barrier can have waves that
/// only signal, so nothing is known of those.
const CLUSTER: i64 = -3;

/// The barrier that an instruction names, unless M0 does.
pub fn number(instruction: &Instruction) -> Option<i64> {
    match instruction
        .constant(Role::Src0)
        .or(instruction.constant(Role::Imm))
    {
        None if instruction.operands.is_empty() => Some(WORKGROUP),
        number => Some((number? as i16).into()),
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct State {
    /// For the two barriers, a signal that has had no wait on some paths, and what those rule out.
    signals: [Option<(u32, RuledOut)>; 2],
    /// What every path rules out.
    ruled_out: RuledOut,
    /// Whether code that the graph does not hold may have signalled.
    is_unknown: bool,
}

struct Barriers<'a, 'f> {
    graph: &'a Graph<'a>,
    conditions: Conditions,
    findings: &'a mut Findings<'f>,
}

/// `traits` are those of all the graph's instructions.
pub fn check(graph: &Graph, routine: &Routine, traits: Traits, findings: &mut Findings) {
    let is_half = |it: &Instruction| it.is(Traits::ARRIVES) != it.is(Traits::DEPARTS);
    if traits.has(Traits::BARRIER) && graph.has(is_half) {
        let conditions = Conditions::of(graph);
        let entry = State {
            is_unknown: !routine.is_kernel(),
            ..State::default()
        };
        dataflow::solve(
            &graph.blocks,
            &mut Barriers {
                graph,
                conditions,
                findings,
            },
            entry,
        );
    }
}

impl Barriers<'_, '_> {
    fn report(&mut self, [signal, index]: [u32; 2], message: &str) -> &mut Finding {
        (self
            .findings
            .add(name::UNPAIRED_BARRIER, self.graph.site(index), message))
        .follows(self.graph, [signal, index], "the signal that has no wait")
        .help("on every path, follow each `s_barrier_signal` with one `s_barrier_wait`")
    }
}

impl Analysis for Barriers<'_, '_> {
    type State = State;

    fn join(&self, state: &mut State, other: &State) -> bool {
        let before = *state;
        state.is_unknown |= other.is_unknown;
        state.ruled_out &= other.ruled_out;
        for (signal, other) in state.signals.iter_mut().zip(other.signals) {
            *signal = signal
                .iter()
                .copied()
                .chain(other)
                .reduce(|one, other| (one.0, one.1 & other.1));
        }
        *state != before
    }

    fn narrowed(&self, state: &State, index: u32, is_taken: bool) -> Option<State> {
        let way = self.conditions.way(index, is_taken)?;
        let narrow = |(step, ruled_out)| Some((step, way.narrow(ruled_out)?));
        let signals = state.signals.map(|it| it.and_then(narrow));
        Some(State {
            signals,
            ruled_out: state.ruled_out | way.ruled_out,
            ..*state
        })
    }

    fn step(&mut self, state: &mut State, index: u32, is_final: bool) {
        let instruction = self.graph.instruction(index);
        let change = self.conditions.change(instruction);
        state.ruled_out = change.after(state.ruled_out);
        state
            .signals
            .iter_mut()
            .flatten()
            .for_each(|it| it.1 = change.after(it.1));
        if self.graph.step(index).is_opaque_call {
            *state = State {
                is_unknown: true,
                ..State::default()
            };
        } else if let Some((signal, _)) =
            state.signals[0].filter(|_| is_final && instruction.is(Traits::END))
        {
            self.report(
                [signal, index],
                "the wave ends after it has signalled the barrier, without waiting for it",
            );
        }
        if !instruction.is(Traits::ARRIVES | Traits::DEPARTS) {
            return;
        }
        let Some(number) = number(instruction) else {
            return state.is_unknown = true;
        };
        let Some(slot) = [WORKGROUP, CLUSTER].iter().position(|&it| it == number) else {
            return;
        };
        let signal = instruction
            .is(Traits::ARRIVES)
            .then_some((index, state.ruled_out));
        match (std::mem::replace(&mut state.signals[slot], signal), signal) {
            (Some((earlier, _)), Some(_)) if is_final => {
                let finding = self.report(
                    [earlier, index],
                    "the barrier is signalled again, with no wait since the last signal",
                );
                // A pipeline signals the cluster some trips ahead, and skips the wait if none is left.
                if number == CLUSTER {
                    finding.basis = Basis::Advice;
                }
            }
            (None, None) if is_final && number == WORKGROUP && !state.is_unknown => {
                let message =
                    "the wave waits for a barrier that it has not signalled, so it never goes on";
                (self
                    .findings
                    .add(name::UNPAIRED_BARRIER, self.graph.site(index), message))
                .help("put `s_barrier_signal -1` before it");
            }
            _ => {}
        }
    }
}
