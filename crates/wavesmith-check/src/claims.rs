//! What counted instructions still own at one place in the code, and how that comes to an end.

use wavesmith_isa::{Target, Traits};

use crate::conditions::{Outcomes, opposite};
use crate::counters::{Counter, Counts};
use crate::events::{Event, Held, Modes, Queue};
use crate::graph::Graph;
use crate::op::{Op, fact};
use crate::registers::{Registers, tag};

const HALVES: u32 = tag::LOW | tag::HIGH;

/// What is held, and how. Claims that agree in this differ only in how long they last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Subject {
    pub registers: Registers,
    pub held: Held,
    pub counter: Counter,
    pub queue: Queue,
    /// The halves of the registers.
    pub halves: u32,
    /// Of the instruction.
    pub traits: Traits,
    /// The counter that counts the instruction to its end, where that ends the claim too.
    finisher: Option<Counter>,
    /// Only while slack is looked for: the wait that ended it.
    pub ended_by: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Claim {
    pub subject: Subject,
    pub step: u32,
    /// No op clashes with it whose sketch has none of these bits.
    pub sketch: u64,
    /// How many have joined its queue since. A wait for this count, or less, ends the claim.
    pub age: u8,
    /// The same on its `finisher`. For LDS, the age of the latest load into it. Once it has
    /// been ended, its age then.
    pub other_age: u8,
    /// What holds on every path on which the claim stands at this age.
    outcomes: Outcomes,
}

#[derive(Clone, Default)]
pub struct Claims {
    pub memory: Vec<Claim>,
    /// Those of vector arithmetic, which only memory instructions look at.
    pub arithmetic: Vec<Claim>,
    pub modes: Modes,
    /// What holds on every path.
    outcomes: Outcomes,
    /// If on some paths nothing has put anything in LDS, what holds on those.
    pub empty_lds: Option<Outcomes>,
    /// On gfx1250: whether a store is among the instructions that xcnt counts.
    has_untranslated_store: bool,
}

/// Adds `other`'s claims to `list`, but for those that one of `list` outlasts on all their paths.
fn merge(list: &mut Vec<Claim>, other: &[Claim]) -> bool {
    let covers = |one: &Claim, other: &Claim| {
        one.subject == other.subject
            && one.age <= other.age
            && one.other_age <= other.other_age
            && one.outcomes & !other.outcomes == 0
    };
    let key = |it: &Claim| it.subject.registers.first;
    if !list.is_sorted_by_key(key) {
        list.sort_unstable_by_key(key);
    }
    let mut is_changed = false;
    for mut new in other.iter().copied() {
        let start = list.partition_point(|it| key(it) < key(&new));
        let mut alike = list[start..].iter().take_while(|it| key(it) == key(&new));
        if alike.clone().any(|it| covers(it, &new)) {
            continue;
        }
        // One claim for each age keeps the list short.
        let end = start + alike.clone().count();
        if let Some(old) = alike.find(|it| it.age == new.age && it.subject == new.subject) {
            new.outcomes &= old.outcomes;
            new.other_age = new.other_age.min(old.other_age);
        }
        list.extract_if(start..end, |it| covers(&new, it))
            .for_each(drop);
        list.insert(start, new);
        is_changed = true;
    }
    is_changed
}

impl Claims {
    pub fn new(modes: Modes) -> Claims {
        Claims {
            modes,
            ..Claims::default()
        }
    }

    fn retain(&mut self, mut keep: impl FnMut(&mut Claim) -> bool) {
        self.memory.retain_mut(&mut keep);
        self.arithmetic.retain_mut(keep);
    }

    pub fn join(&mut self, other: &Claims) -> bool {
        let flags = |it: &Claims| {
            (
                it.modes,
                it.outcomes,
                it.empty_lds,
                it.has_untranslated_store,
            )
        };
        let before = flags(self);
        self.modes.is_expert |= other.modes.is_expert;
        self.modes.replays_groups |= other.modes.replays_groups;
        self.outcomes &= other.outcomes;
        self.empty_lds = (self.empty_lds.into_iter().chain(other.empty_lds)).reduce(|a, b| a & b);
        self.has_untranslated_store |= other.has_untranslated_store;
        merge(&mut self.memory, &other.memory)
            | merge(&mut self.arithmetic, &other.arithmetic)
            | (flags(self) != before)
    }

    /// Keeps only the paths that can have this outcome.
    pub fn assume(&mut self, outcome: Outcomes) {
        let narrowed = |it: Outcomes| (it & opposite(outcome) == 0).then_some(it | outcome);
        self.retain(|claim| {
            narrowed(claim.outcomes)
                .map(|it| claim.outcomes = it)
                .is_some()
        });
        self.empty_lds = self.empty_lds.and_then(narrowed);
        self.outcomes = self.outcomes & !opposite(outcome) | outcome;
    }

    pub fn forget(&mut self, outcomes: Outcomes) {
        let all = self.memory.iter_mut().chain(&mut self.arithmetic);
        all.for_each(|it| it.outcomes &= !outcomes);
        self.empty_lds = self.empty_lds.map(|it| it & !outcomes);
        self.outcomes &= !outcomes;
    }

    /// Takes in the modes that `op` sets.
    #[inline]
    pub fn follow_modes(&mut self, op: &Op, target: &Target) {
        let was_expert = self.modes.is_expert;
        self.modes.follow(op, target);
        if was_expert && !self.modes.is_expert {
            self.retain(|it| !matches!(it.subject.counter, Counter::Arithmetic | Counter::Sources));
        }
    }

    /// LDS now has data that a reader may be after.
    pub fn fill_lds(&mut self) {
        self.empty_lds = None;
        self.memory.retain(|it| it.subject.held != Held::Lds);
    }

    /// `by` is the step of the wait, if the claims that it ends are to be kept for slack.
    pub fn wait(&mut self, counts: Counts, by: Option<u32>) {
        let reaches = |counter, age| counts.get(counter).is_some_and(|count| count <= age);
        // What has come back has had its address translated.
        let knows_order = !self.has_untranslated_store;
        let is_translated = |claim: &Claim| match claim.subject.queue {
            Queue::None => reaches(Counter::Scalar, 0),
            _ => knows_order && reaches(Counter::Load, claim.age),
        };
        self.retain(|claim| {
            let subject = claim.subject;
            let is_over = reaches(subject.counter, claim.age)
                || subject
                    .finisher
                    .is_some_and(|it| reaches(it, claim.other_age))
                || subject.counter == Counter::Translation && is_translated(claim);
            if is_over {
                let is_judged = subject.counter.guards_results() && subject.held != Held::Lds;
                claim.subject.ended_by = by.filter(|_| is_judged);
                claim.other_age = claim.age;
            }
            !is_over || claim.subject.ended_by.is_some()
        });
        self.has_untranslated_store &=
            !reaches(Counter::Store, 0) && !reaches(Counter::Translation, 0);
    }

    fn age(
        &mut self,
        Event {
            counter,
            queue,
            held,
        }: Event,
        target: &Target,
    ) {
        let (limit, is_ordered) = (counter.limit(target), queue != Queue::None);
        let list = match counter {
            Counter::Arithmetic => &mut self.arithmetic,
            _ => &mut self.memory,
        };
        list.retain_mut(|claim| {
            let subject = &claim.subject;
            let is_short = counter == Counter::Arithmetic && subject.queue == Queue::Main;
            let is_behind =
                subject.counter == counter && (subject.queue == queue && is_ordered || is_short);
            claim.age += u8::from(is_behind);
            match subject.held {
                // A reader may be after what this one brings, and wait for that alone.
                Held::Lds if held == Held::Lds && !is_behind => return false,
                Held::Lds if held == Held::Lds => claim.other_age = 0,
                Held::Lds => claim.other_age += u8::from(is_behind),
                _ if subject.finisher == Some(counter) && queue == Queue::Main => {
                    claim.other_age = claim.other_age.saturating_add(1)
                }
                _ => {}
            }
            // The hardware finishes translating for one kind of memory before it starts on the other.
            subject.counter != counter
                || claim.age < limit && (counter != Counter::Translation || subject.queue == queue)
        });
    }

    /// `first` is the first event of the step at `index`.
    pub fn raise(
        &mut self,
        graph: &Graph,
        index: u32,
        [first, event]: [Event; 2],
        target: &Target,
    ) {
        let (
            op,
            Event {
                counter,
                queue,
                held,
            },
        ) = (graph.op(index), event);
        self.age(event, target);
        if counter == Counter::Translation {
            self.has_untranslated_store =
                queue != Queue::None && (self.has_untranslated_store || !op.has(fact::RETURNS));
        }
        let is_finished_by = |it: Event| {
            counter == Counter::Sources && it.counter != counter && it.queue == Queue::Main
        };
        let mut claim = Claim {
            subject: Subject {
                registers: Registers::default(),
                held,
                counter,
                queue,
                halves: HALVES,
                traits: op.traits,
                finisher: is_finished_by(first).then_some(first.counter),
                ended_by: None,
            },
            step: index,
            sketch: u64::MAX,
            age: 0,
            other_age: 0,
            outcomes: self.outcomes,
        };
        let access = match held {
            Held::Nothing => return,
            Held::Result => tag::WRITES,
            Held::Sources => tag::READS,
            Held::Scratch | Held::Cache => return self.add(claim),
            // With no addresses to go by, only the first data that LDS gets is sure to be needed.
            Held::Lds => {
                let first = self
                    .empty_lds
                    .take()
                    .map(|outcomes| Claim { outcomes, ..claim });
                return self.memory.extend(first);
            }
        };
        let files = match counter {
            Counter::Export if op.is(Traits::VMEM) => tag::DATA,
            Counter::Export => tag::VGPR | tag::AGPR | tag::EXEC,
            Counter::Arithmetic | Counter::Sources => tag::VGPR,
            _ => u32::MAX,
        };
        for used in graph
            .uses(op)
            .iter()
            .filter(|it| it.has(access) && it.has(files))
        {
            (claim.subject.registers, claim.subject.halves) = (used.registers, used.tags & HALVES);
            claim.sketch = used.registers.sketch();
            self.add(claim);
        }
    }

    #[inline]
    fn add(&mut self, claim: Claim) {
        if claim.subject.counter == Counter::Arithmetic {
            return self.supersede(claim);
        }
        match self
            .memory
            .iter_mut()
            .find(|it| it.subject == claim.subject)
        {
            Some(older) => *older = claim,
            None => self.memory.push(claim),
        }
    }

    /// Arithmetic writes a register in order, so only the latest write of each counts.
    fn supersede(&mut self, claim: Claim) {
        let new = claim.subject.registers;
        let overlaps =
            |it: &Claim| it.sketch & claim.sketch != 0 && it.subject.registers.overlaps(new);
        while let Some(at) = self.arithmetic.iter().position(overlaps) {
            let mut old = self.arithmetic.swap_remove(at);
            for rest in old.subject.registers.without(new) {
                old.subject.registers = rest;
                self.arithmetic.push(old);
            }
        }
        self.arithmetic.push(claim);
    }
}
