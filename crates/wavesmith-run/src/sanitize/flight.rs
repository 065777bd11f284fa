//! Follows a wave's accesses from their issue to the wait that is sure to cover them.

use wavesmith_isa::{Counter, Guarded, Queue, Registers, Tags, Target, Traits, Use};
use wavesmith_text::name;

use super::{Path, Tickets};
use crate::code::Op;
use crate::finding::{Earlier, Findings};
use crate::wave::Wave;

/// More than the counters can count. Only accesses that finish in no order can be this many.
const CROWDED: usize = 512;

struct Pending {
    address: u64,
    counter: Counter,
    queue: Queue,
    /// How many had entered its queue, with it.
    number: u64,
    result: Option<Use>,
    lanes: u64,
    ticket: Option<(Path, u32)>,
}

/// How many accesses have entered each queue of each counter.
type Issued = [[u64; 16]; Counter::ALL.len()];

impl Pending {
    /// The highest count that is sure to have it finished.
    fn count(&self, issued: &Issued) -> u64 {
        match self.queue {
            Queue::Unordered => 0,
            _ => issued[self.counter as usize][self.queue as usize] - self.number,
        }
    }
}

pub struct Flight {
    target: Target,
    pending: Vec<Pending>,
    issued: Issued,
    /// The Bloom filter of the pending results, and exactly which registers they have.
    filter: u64,
    is_busy: Vec<bool>,
    tickets: Tickets,
    finished: Tickets,
}

impl Flight {
    pub fn new(target: Target) -> Flight {
        Flight {
            target,
            pending: Vec::new(),
            issued: [[0; _]; _],
            filter: 0,
            is_busy: vec![false; Registers::HWREG0.into()],
            tickets: [0; _],
            finished: [0; _],
        }
    }

    pub fn clear(&mut self) {
        self.retire(|_| 0);
        (self.tickets, self.finished) = ([0; _], [0; _]);
    }

    /// The number of the access that is about to be issued.
    pub fn next_ticket(&self, path: Path) -> u32 {
        self.tickets[path as usize].saturating_add(1)
    }

    pub fn finished(&mut self) -> Tickets {
        self.retire_overflow();
        self.finished
    }

    /// The last of the loads into LDS that have finished, if any have not.
    pub fn direct_loads(&mut self) -> Option<u32> {
        let path = Path::Direct as usize;
        (self.finished[path] != self.tickets[path]).then(|| self.finished()[path])
    }

    /// The hardware holds an access back until its counter has room.
    fn retire_overflow(&mut self) {
        let target = self.target;
        if self.pending.len()
            > Counter::Ds
                .limit(&target)
                .min(Counter::Load.limit(&target))
                .into()
        {
            self.retire(|counter| counter.limit(&target));
        }
    }

    /// Drops what must have finished once no counter is above its `count`.
    fn retire(&mut self, count: impl Fn(Counter) -> u8) {
        let before = self.pending.len();
        self.pending.retain(|it| {
            let count = count(it.counter);
            if count == u8::MAX || it.count(&self.issued) < count.into() {
                return true;
            }
            if let Some((path, ticket)) = it.ticket {
                self.finished[path as usize] = self.finished[path as usize].max(ticket);
            }
            if let Some(Use { registers, .. }) = it.result {
                self.is_busy[registers.first.into()..registers.end().into()].fill(false);
            }
            false
        });
        if self.pending.len() != before {
            self.filter = 0;
            for Use { registers, .. } in self.pending.iter().filter_map(|it| it.result) {
                self.filter |= registers.filter();
                self.is_busy[registers.first.into()..registers.end().into()].fill(true);
            }
        }
    }

    /// Applies the instruction's waits, and reports a register that it uses too early.
    #[inline(always)]
    pub fn before(&mut self, op: &Op, wave: &Wave, findings: &mut Findings) {
        if op.has_waits && !self.pending.is_empty() {
            self.retire(|counter| op.instruction.waits.get(counter).unwrap_or(u8::MAX));
        }
        if self.filter & op.instruction.filter != 0 {
            self.check(op, wave, findings);
        }
    }

    #[inline(never)]
    fn check(&mut self, op: &Op, wave: &Wave, findings: &mut Findings) {
        let instruction = &op.instruction;
        for used in &instruction.uses {
            let range = usize::from(used.registers.first)..usize::from(used.registers.end());
            if !self.is_busy.get(range).is_some_and(|it| it.contains(&true)) {
                continue;
            }
            self.retire_overflow();
            let crosses = Traits::LANE
                | Traits::PERMLANE
                | Traits::DPP
                | Traits::CROSSBAR
                | Traits::MFMA
                | Traits::WMMA;
            let is_by_lane = used.has(Tags::VGPR | Tags::AGPR);
            let lanes = if is_by_lane && !instruction.is(crosses) {
                wave.exec()
            } else {
                u64::MAX
            };
            let clashes = |pending: &&Pending| {
                // Two loads of one queue may share a register, since the later one lands last.
                let follows = || {
                    let is_same = |it: &wavesmith_isa::Event| {
                        (it.counter, it.queue) == (pending.counter, pending.queue)
                    };
                    pending.queue != Queue::Unordered && op.events.iter().flatten().any(is_same)
                };
                pending.result.is_some_and(|result| {
                    result.registers.overlaps(used.registers)
                        && used.has(result.tags & (Tags::LOW | Tags::HIGH))
                        && pending.lanes & lanes != 0
                        && (used.has(Tags::READS) || !follows())
                })
            };
            let Some(pending) = self.pending.iter().rfind(clashes) else {
                continue;
            };
            let lane = is_by_lane.then(|| (pending.lanes & lanes).trailing_zeros() as usize);
            findings.add(name::IN_FLIGHT, wave.here(), lane, || {
                let registers = pending.result.map_or(used.registers, |it| {
                    it.registers.shared_with(used.registers)
                });
                let verb = if used.has(Tags::READS) {
                    "read"
                } else {
                    "written"
                };
                let wait = pending
                    .counter
                    .spell(pending.count(&self.issued) as u8, &self.target);
                let earlier = Earlier {
                    place: pending.address,
                    message: format!("this load needs `{wait}`"),
                };
                (
                    format!("{registers} is {verb} while a load into it is in flight"),
                    Some(earlier),
                )
            });
        }
    }

    /// Notes an instruction that has just run.
    pub fn issue(&mut self, op: &Op, wave: &Wave, reaches_lds: bool) {
        let instruction = &op.instruction;
        for event in &op.events[usize::from(reaches_lds)] {
            let path = match event.counter {
                _ if !reaches_lds => None,
                _ if event.guarded == Guarded::Lds => Some(Path::Direct),
                Counter::Async => Some(Path::Outward),
                Counter::Ds if instruction.is(Traits::FLAT) => Some(Path::Flat),
                Counter::Ds => Some(Path::Ds),
                _ => None,
            };
            let ticket = path.map(|path| {
                self.tickets[path as usize] = self.next_ticket(path);
                (path, self.tickets[path as usize])
            });
            let issued = &mut self.issued[event.counter as usize][event.queue as usize];
            *issued += 1;
            let result = instruction.uses_with(Tags::WRITES).next().copied();
            let result = result.filter(|_| event.guarded == Guarded::Result);
            if let Some(Use { registers, .. }) = result {
                self.filter |= registers.filter();
                self.is_busy[registers.first.into()..registers.end().into()].fill(true);
            } else if ticket.is_none() {
                continue;
            }
            self.pending.push(Pending {
                address: wave.pc,
                counter: event.counter,
                queue: event.queue,
                number: *issued,
                result,
                lanes: if instruction.is(Traits::SMEM) {
                    u64::MAX
                } else {
                    wave.exec()
                },
                ticket,
            });
        }
        if self.pending.len() >= CROWDED {
            self.retire_overflow();
            // Of very many that are never waited for, the latest are enough to find the fault.
            let mut excess = self.pending.len().saturating_sub(CROWDED / 2);
            self.pending.retain(|it| {
                let is_dropped = excess != 0 && it.queue == Queue::Unordered;
                excess -= usize::from(is_dropped);
                !is_dropped
            });
        }
    }
}
