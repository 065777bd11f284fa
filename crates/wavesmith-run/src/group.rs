//! Runs one workgroup: gives each wave its turn, and holds them at barriers.

use foldhash::HashMap;
use wavesmith_isa::Traits;
use wavesmith_text::name;

use crate::Variation;
use crate::code::{Code, Kind};
use crate::cpu::accelerated;
use crate::dispatch::Dispatch;
use crate::finding::{Earlier, Finding, Findings, Result, Stop};
use crate::ops::control::Flow;
use crate::ops::{matrix, vector};
use crate::sanitize::{Flight, Races, Tickets};
use crate::wave::Wave;

/// A wave gives way after this many instructions, in case it is waiting for another.
const TURN: u64 = 1 << 14;

/// What the waves of a workgroup share.
pub struct Shared<'a> {
    pub dispatch: &'a Dispatch<'a>,
    pub lds: Vec<u8>,
    pub races: Races,
    pub findings: Findings,
    /// For a profile, the cycles that bank conflicts have added to the instruction at each address.
    pub conflicts: HashMap<u64, u64>,
    /// The workgroup's place in the order of the run.
    number: u64,
    is_oldest: bool,
}

impl Shared<'_> {
    pub fn await_earlier_groups(&mut self) {
        if !std::mem::replace(&mut self.is_oldest, true) {
            self.dispatch.await_earlier(self.number);
        }
    }
}

/// Where a wave stands with the barrier.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// How many times it has signalled, and how many waits it has passed.
    signalled: u64,
    passed: u64,
    is_waiting: bool,
    has_ended: bool,
    /// Its accesses to LDS that were finished when it last signalled.
    finished: Tickets,
    /// The address of its last signal, or of its end.
    place: u64,
}

struct Member {
    wave: Wave,
    flight: Flight,
    progress: Progress,
    /// The instruction that it ran last.
    latest: usize,
}

/// One thread runs all its workgroups in the same one of these.
pub struct Group<'a> {
    shared: Shared<'a>,
    members: Vec<Member>,
    code: Code<'a>,
    vector: Box<vector::Workspace>,
    matrix: matrix::Workspace,
    /// How many times the barrier has opened.
    opened: u64,
    steps: u64,
}

impl<'a> Group<'a> {
    pub fn new(dispatch: &'a Dispatch<'a>) -> Group<'a> {
        let lds = dispatch.laid.lds as usize;
        let member = |number| Member {
            wave: dispatch.kernel.new_wave(number),
            flight: Flight::new(dispatch.kernel.target),
            progress: Progress::default(),
            latest: 0,
        };
        Group {
            shared: Shared {
                dispatch,
                lds: vec![0; lds],
                races: Races::new(
                    if dispatch.launch.sanitizes { lds } else { 0 },
                    dispatch.waves,
                ),
                findings: Findings::default(),
                conflicts: HashMap::default(),
                number: 0,
                is_oldest: false,
            },
            members: (0..dispatch.waves).map(member).collect(),
            code: Code::new(dispatch.kernel, dispatch.image),
            vector: Box::default(),
            matrix: matrix::Workspace::default(),
            opened: 0,
            steps: 0,
        }
    }

    /// For each instruction that has run: its address, how many times it has, and its bank conflicts.
    pub fn counts(self) -> impl Iterator<Item = (u64, u64, Option<u64>)> {
        let (counts, conflicts) = (self.code.counts(), self.shared.conflicts);
        counts.map(move |(address, count)| (address, count, conflicts.get(&address).copied()))
    }

    pub fn run(&mut self, number: u64, id: [u32; 3]) -> Vec<Finding<u64>> {
        let dispatch = self.shared.dispatch;
        (
            self.shared.number,
            self.shared.is_oldest,
            self.opened,
            self.steps,
        ) = (number, false, 0, 0);
        self.shared.findings.group = id;
        self.shared.lds.fill(dispatch.launch.filler());
        self.shared.races.clear();
        for member in &mut self.members {
            dispatch
                .kernel
                .start(&mut member.wave, dispatch.launch, id, &dispatch.laid.bytes);
            member.flight.clear();
            member.progress = Progress::default();
        }
        let (count, is_reversed) = (
            self.members.len(),
            dispatch.launch.variation == Some(Variation::Order),
        );
        'run: while !self.members.iter().all(|it| it.progress.has_ended)
            && !dispatch.is_abandoned(number)
        {
            for index in (0..count).map(|it| if is_reversed { count - 1 - it } else { it }) {
                if let Err(stop) = self.take_turn(index) {
                    self.shared
                        .findings
                        .add_stop(*stop, self.members[index].wave.here());
                    break 'run;
                }
            }
            self.open_barrier();
        }
        std::mem::take(&mut self.shared.findings).all
    }

    /// Opens it if every wave has signalled. As on the hardware, one that has ended counts too.
    fn open_barrier(&mut self) {
        let has_come = |member: &&Member| member.progress.signalled > self.opened;
        let mut absent = self.members.iter().filter(|it| !has_come(it));
        let Some(first) = self.members.iter().find(has_come) else {
            return;
        };
        if !absent.clone().all(|it| it.progress.has_ended) {
            return;
        }
        if let Some(Member { wave, progress, .. }) = absent
            .next()
            .filter(|_| self.shared.dispatch.launch.sanitizes)
        {
            let here = (first.wave.number, first.progress.place);
            self.shared
                .findings
                .add(name::MISSED_BARRIER, here, None, || {
                    let earlier = Earlier {
                        place: progress.place,
                        message: format!("wave {} ends here", wave.number),
                    };
                    (
                        format!("wave {} never reaches this barrier", wave.number),
                        Some(earlier),
                    )
                });
        }
        let finished = |it: &Member| {
            if has_come(&it) {
                it.progress.finished
            } else {
                [u32::MAX; _]
            }
        };
        self.shared
            .races
            .publish(self.opened + 1, self.members.iter().map(finished));
        self.opened += 1;
    }

    fn take_turn(&mut self, index: usize) -> Result<()> {
        let (dispatch, progress) = (self.shared.dispatch, &mut self.members[index].progress);
        if progress.has_ended || progress.is_waiting && progress.signalled > self.opened {
            return Ok(());
        }
        progress.passed += u64::from(std::mem::take(&mut progress.is_waiting));
        self.shared.races.start_turn(progress.passed);
        let (limit, group) = (dispatch.launch.step_limit, self.shared.findings.group);
        let watcher = dispatch.watcher.filter(|it| it.follows(group, index));
        let end = (self.steps + TURN).min(limit);
        while self.steps < end {
            let (wave, stop) = (
                &self.members[index].wave,
                watcher.map_or(end, |_| self.steps + 1),
            );
            let address = wave.pc;
            watcher.inspect(|it| it.before(wave));
            let flow = self.run_until(index, stop)?;
            let goes_on = self.synchronize(index, flow)?;
            if let Some(watcher) = watcher {
                let member = &self.members[index];
                watcher.after(address, self.code.op(member.latest), &member.wave);
            }
            if !goes_on {
                return Ok(());
            }
        }
        if self.steps < limit {
            return Ok(());
        }
        // A finding must be at an instruction.
        let Member { wave, latest, .. } = &mut self.members[index];
        self.code.fetch(latest, wave)?;
        let message = format!("the workgroup has run {limit} instructions, and has not ended");
        Err(Stop::new(name::STEP_LIMIT, message))
    }

    /// Acts on a barrier or the end of a wave, and returns whether the wave may go on.
    fn synchronize(&mut self, index: usize, flow: Flow) -> Result<bool> {
        let is_first = !self
            .members
            .iter()
            .any(|it| it.progress.signalled > self.opened);
        let Member {
            wave,
            flight,
            progress,
            latest,
        } = &mut self.members[index];
        match flow {
            Flow::Next | Flow::Jump(_) => Ok(true),
            Flow::End => {
                progress.has_ended = true;
                if progress.signalled <= self.opened {
                    progress.place = wave.pc;
                }
                Ok(false)
            }
            Flow::Barrier { signals, waits } => {
                if signals == (progress.signalled > progress.passed) {
                    return Err(Stop::new(
                        name::MISSED_BARRIER,
                        "a wave must signal the barrier and wait for it by turns",
                    ));
                }
                if signals {
                    progress.signalled += 1;
                    (progress.finished, progress.place) = (flight.finished(), wave.pc);
                }
                let op = self.code.op(*latest);
                if op.instruction.is(Traits::WRITES_SCC) {
                    wave.set_scc(is_first);
                }
                (progress.is_waiting, wave.pc) = (waits, wave.pc + u64::from(op.size));
                Ok(!waits)
            }
        }
    }

    /// Runs a wave until the workgroup has taken `end` steps. It stops sooner at a barrier or at its
    /// own end, and then gives that and stays at the instruction.
    fn run_until(&mut self, index: usize, end: u64) -> Result<Flow> {
        let Member {
            wave,
            flight,
            latest,
            ..
        } = &mut self.members[index];
        accelerated(
            wave,
            #[inline(always)]
            |wave| {
                let (shared, code, vector) = (&mut self.shared, &mut self.code, &mut *self.vector);
                let sanitizes = shared.dispatch.launch.sanitizes;
                // These two stay in the CPU's registers. After an error they are not needed.
                let (mut steps, mut current) = (self.steps, *latest);
                let flow = loop {
                    if steps == end {
                        break Flow::Next;
                    }
                    steps += 1;
                    let op = code.fetch(&mut current, wave)?;
                    let mut next = wave.pc + u64::from(op.size);
                    let vectors = Traits::VALU | Traits::VMEM | Traits::LDS;
                    if wave.skips_vectors && op.instruction.is(vectors) {
                        wave.pc = next;
                        continue;
                    }
                    op.count += 1;
                    if sanitizes {
                        flight.before(op, wave, &mut shared.findings);
                    }
                    match &op.kind {
                        Kind::PlainScalar(scalar) => scalar.run(wave),
                        Kind::PlainVector(plain) => plain.run(wave, vector)?,
                        Kind::Scalar(scalar) => scalar.run(wave)?,
                        Kind::Vector(general) => general.run(wave, vector)?,
                        Kind::Wide(wide) => wide.run(wave),
                        Kind::Matrix(matrix) => matrix.run(wave, &mut self.matrix),
                        Kind::Lanes(lanes) => {
                            lanes.run(wave)?;
                            if sanitizes {
                                flight.issue(op, wave, false);
                            }
                        }
                        Kind::Memory(access) => {
                            let reaches_lds = access.run(wave, flight, shared)?;
                            if sanitizes {
                                flight.issue(op, wave, reaches_lds);
                            }
                        }
                        Kind::Control(control) => match control.run(wave, next, steps)? {
                            Flow::Next => {}
                            Flow::Jump(target) => next = target,
                            flow => break flow,
                        },
                    }
                    wave.pc = next;
                };
                (self.steps, *latest) = (steps, current);
                Ok(flow)
            },
        )
    }
}
