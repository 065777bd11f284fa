//! LDS accesses that are still outstanding at the barrier which should publish or free them.
//!
//! A barrier waits for no counter. A write that has not finished when its wave arrives may be unseen
//! by other waves, and a read may get what they write next. No addresses are known here, and
//! pipelined code leaves accesses outstanding on purpose. So something is reported only if not even
//! the first access since the last barrier has finished, or a loop never waits at all.

use std::collections::BTreeMap;

use wavesmith_isa::{Counter, Counts, Guarded, Instruction, Modes, Traits};
use wavesmith_program::dataflow::{self, Analysis};
use wavesmith_program::{Graph, Loops, Routine};

use crate::barriers;
use crate::finding::{Findings, name};

const WRITES: usize = 0;
const READS: usize = 1;
const COPIES: usize = 2;

/// The writes of LDS, or the reads, since the last barrier. Pipelines keep copies into LDS
/// outstanding over several barriers, so of those only the very first is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Accesses {
    /// Whether some path has had none.
    may_be_none: bool,
    /// The first, while it may be outstanding, and how many on its counter have followed it.
    first: Option<(u32, u8)>,
    /// One that was outstanding at the last barrier.
    late: Option<Late>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Late {
    access: u32,
    barrier: u32,
    /// Whether the wave has got through the barrier, as against only arriving.
    has_passed: bool,
    /// Whether LDS may hold other data, which a reader may be after.
    has_other_data: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct State {
    accesses: [Accesses; 3],
    has_data: bool,
    /// Whether LDS may hold data that is not from the writes since the last barrier.
    has_other_data: bool,
}

struct Lds<'a, 'f> {
    graph: &'a Graph<'a>,
    findings: &'a mut Findings<'f>,
}

/// Whether it copies between memory and LDS.
pub fn is_copy(instruction: &Instruction) -> bool {
    instruction.is(Traits::TO_LDS | Traits::ASYNC | Traits::TENSOR)
}

pub fn reads_lds(instruction: &Instruction) -> bool {
    instruction.is(Traits::LDS) && instruction.is(Traits::LOAD)
        || is_copy(instruction) && instruction.is(Traits::STORE)
}

fn is_workgroup_barrier(instruction: &Instruction, half: Traits) -> bool {
    instruction.is(half) && barriers::number(instruction) == Some(barriers::WORKGROUP)
}

/// `traits` are those of all the graph's instructions.
pub fn check(graph: &Graph, routine: &Routine, traits: Traits, findings: &mut Findings) {
    if traits.has(Traits::LDS) && traits.has(Traits::ARRIVES) {
        dataflow::solve(
            &graph.blocks,
            &mut Lds { graph, findings },
            State::new(!routine.is_kernel()),
        );
    }
    if traits.has(Traits::TO_LDS | Traits::ASYNC | Traits::TENSOR) {
        let loops = Loops::new(&graph.blocks);
        let mut outermost = Vec::from_iter(0..loops.all.len());
        for (index, inner) in loops.all.iter().enumerate().rev() {
            outermost[index] = inner.parent.map_or(index, |it| outermost[it as usize]);
        }
        let mut bodies = BTreeMap::<_, Vec<_>>::new();
        for (steps, innermost) in graph.blocks.all().zip(&loops.innermost) {
            if let Some(innermost) = *innermost {
                bodies
                    .entry(outermost[innermost as usize])
                    .or_default()
                    .extend(steps);
            }
        }
        bodies
            .values()
            .for_each(|it| check_loop(graph, it, findings));
    }
}

/// Reports a loop that copies into LDS and reads LDS, but never waits for its copies.
fn check_loop(graph: &Graph, body: &[u32], findings: &mut Findings) {
    let (target, steps) = (
        &graph.target,
        body.iter().map(|&it| (it, graph.instruction(it))),
    );
    let is_opaque = |&it: &u32| graph.step(it).is_opaque_call || !graph.instruction(it).is_valid();
    let Some((read, _)) = steps
        .clone()
        .find(|it| reads_lds(it.1))
        .filter(|_| !body.iter().any(is_opaque))
    else {
        return;
    };
    let mut seen = Vec::new();
    for (copy, instruction) in steps.clone().filter(|it| is_copy(it.1)) {
        let Some(counter) = copy_counter(instruction, graph).filter(|it| !seen.contains(it)) else {
            continue;
        };
        seen.push(counter);
        if steps.clone().any(|it| it.1.waits.get(counter).is_some()) {
            continue;
        }
        let barriers = steps
            .clone()
            .filter(|it| is_workgroup_barrier(it.1, Traits::ARRIVES));
        let message = "LDS is read in a loop that never waits for its copies into LDS";
        let cause = format!("the copy, which {} counts", counter.name(target));
        let (site, cure) = (graph.site(read), drain(counter, graph));
        // With no barrier in the loop, the copies may be for a reader after it.
        if let Some((barrier, _)) = barriers.min_by_key(|it| it.0 < copy) {
            (findings.add(name::MISSING_WAIT, site, message))
                .follows(graph, [copy, read], cause)
                .cure(
                    (graph.site(barrier), "the barrier that follows the copy"),
                    cure,
                    true,
                );
        }
    }
}

/// The counter of a copy into LDS.
fn copy_counter(instruction: &Instruction, graph: &Graph) -> Option<Counter> {
    let mut events = instruction.events(&graph.target, Modes::NONE);
    Some(events.find(|it| it.guarded == Guarded::Lds)?.counter)
}

fn drain(counter: Counter, graph: &Graph) -> Vec<String> {
    let mut counts = Counts::NONE;
    counts.set(counter, 0, &graph.target);
    counts.instructions(&graph.target)
}

impl State {
    fn new(has_data: bool) -> State {
        let none = Accesses {
            may_be_none: true,
            first: None,
            late: None,
        };
        State {
            accesses: [none; 3],
            has_data,
            has_other_data: has_data,
        }
    }
}

impl Lds<'_, '_> {
    fn counter(&self, kind: usize, access: u32) -> Counter {
        let copy = (kind == COPIES).then(|| self.graph.instruction(access));
        (copy.and_then(|it| copy_counter(it, self.graph))).unwrap_or(Counter::Ds)
    }

    fn report(&mut self, kind: usize, late: Late, index: u32) {
        let (graph, site) = (self.graph, self.graph.site(index));
        let (cure, barrier) = (
            drain(self.counter(kind, late.access), graph),
            graph.site(late.barrier),
        );
        let (message, cause) = match kind {
            WRITES => (
                "LDS is read after a barrier at which a write to it may be outstanding",
                "the write",
            ),
            COPIES => (
                "LDS is read after a barrier at which the first copy into it may be outstanding",
                "the copy",
            ),
            _ => (
                "LDS is written after a barrier at which a read of it may be outstanding",
                "the read",
            ),
        };
        if kind == WRITES && !late.has_other_data {
            (self.findings.add(name::MISSING_WAIT, site, message))
                .follows(graph, [late.access, index], cause)
                .cure((barrier, "the barrier"), cure, true);
        } else {
            (self.findings.warn(name::LDS_BARRIER, site, message))
                .follows(graph, [late.access, index], cause)
                .help(format!(
                    "if the two can meet, insert `{}` before the barrier; `wavesmith run` tells by their addresses",
                    cure.concat()
                ));
        }
    }
}

impl Analysis for Lds<'_, '_> {
    type State = State;

    fn join(&self, state: &mut State, other: &State) -> bool {
        let before = *state;
        state.has_data |= other.has_data;
        state.has_other_data |= other.has_other_data;
        for (ours, theirs) in state.accesses.iter_mut().zip(other.accesses) {
            ours.may_be_none |= theirs.may_be_none;
            ours.first = ours
                .first
                .into_iter()
                .chain(theirs.first)
                .min_by_key(|it| it.1);
            ours.late = ours
                .late
                .into_iter()
                .chain(theirs.late)
                .reduce(|one, other| Late {
                    has_passed: one.has_passed || other.has_passed,
                    has_other_data: one.has_other_data || other.has_other_data,
                    ..one
                });
        }
        *state != before
    }

    #[inline]
    fn step(&mut self, state: &mut State, index: u32, is_final: bool) {
        let instruction = self.graph.instruction(index);
        if instruction.is(Traits::VALU) {
            return;
        } else if self.graph.step(index).is_opaque_call || !instruction.is_valid() {
            return *state = State::new(true);
        }
        let target = &self.graph.target;
        for (kind, accesses) in state.accesses.iter_mut().enumerate() {
            if let Some((access, age)) = accesses.first {
                let counter = self.counter(kind, access);
                let is_counted = match kind {
                    COPIES => {
                        (instruction.events(target, Modes::NONE)).any(|it| it.counter == counter)
                    }
                    _ => instruction.is(Traits::LDS | Traits::MAY_REACH_LDS),
                };
                let left = (instruction.waits.get(counter)).unwrap_or(counter.limit(target));
                accesses.first =
                    Some((access, age + u8::from(is_counted))).filter(|it| it.1 < left);
            }
            if is_workgroup_barrier(instruction, Traits::ARRIVES) {
                accesses.may_be_none |= kind != COPIES;
                accesses.late = accesses.first.map(|(access, _)| Late {
                    access,
                    barrier: index,
                    has_passed: false,
                    has_other_data: state.has_other_data,
                });
            }
            if let Some(late) = &mut accesses.late {
                late.has_passed |= is_workgroup_barrier(instruction, Traits::DEPARTS);
            }
        }
        let is_access = instruction.is(Traits::LDS)
            && !instruction.is(Traits::GDS | Traits::CROSSBAR | Traits::ASYNC);
        let kind = if reads_lds(instruction) {
            READS
        } else {
            WRITES
        };
        if is_copy(instruction)
            && kind == WRITES
            && std::mem::take(&mut state.accesses[COPIES].may_be_none)
            && !state.has_data
        {
            state.accesses[COPIES].first = Some((index, 0));
        }
        if instruction.is(Traits::ARRIVES) {
            state.has_other_data = state.has_data;
        } else if !is_access
            && kind == WRITES
            && (is_copy(instruction) || instruction.is(Traits::FLAT))
        {
            (state.has_data, state.has_other_data) = (true, true);
        }
        if (is_access || is_copy(instruction))
            && let Some(late) = state.accesses[1 - kind].late.take_if(|it| it.has_passed)
            && is_final
        {
            self.report(1 - kind, late, index);
        }
        // While the copy is outstanding still, the wave's own missing wait is what gets reported.
        if is_access
            && kind == READS
            && let Some(late) = state.accesses[COPIES].late.take_if(|it| it.has_passed)
            && is_final
            && state.accesses[COPIES].first.is_none()
        {
            self.report(COPIES, late, index);
        }
        if is_access && std::mem::take(&mut state.accesses[kind].may_be_none) {
            state.accesses[kind].first = Some((index, 0));
            state.has_data |= kind == WRITES;
        }
    }
}
