//! What counted instructions have yet to finish at one place in the code, and how that ends.

use wavesmith_isa::{
    Counter, Counts, Event, Guarded, Instruction, Modes, Queue, Registers, Tags, Target, Traits,
};

use crate::conditions::{Change, RuledOut, Way};

/// What a counter guards, and how. Entries that agree in this differ only in how long they last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Subject {
    pub registers: Registers,
    pub event: Event,
    /// The halves of the registers.
    pub halves: Tags,
    pub path: Path,
    /// The counter that counts the instruction to its end, where that frees the registers too.
    finisher: Option<Counter>,
    /// Only while slack is looked for: the wait that ended it.
    pub ended_by: Option<u32>,
}

/// The way by which an instruction's result comes back. Results that share one land in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Path {
    units: u8,
    /// It may go two ways at once.
    pub is_flat: bool,
}

/// Something that is pending.
#[derive(Clone, Copy)]
pub struct Entry {
    pub subject: Subject,
    pub step: u32,
    /// The [`Registers::filter`] of what it guards. All ones if that is no register.
    pub filter: u64,
    /// How many have joined its queue since. A wait for this count, or less, ends it.
    pub age: u8,
    /// The same on its `finisher`. For LDS, the age of the latest load into it. Once it has
    /// been ended, its age then.
    pub other_age: u8,
    /// For `vm_vsrc`, the loads since, from the first that reads its sources in the same queue. That
    /// one reads them later, so once it has finished, these have been read too.
    later_loads: u8,
    /// What every path rules out on which it is pending at this age.
    ruled_out: RuledOut,
}

#[derive(Clone, Default)]
pub struct Scoreboard {
    pub memory: Vec<Entry>,
    /// Those of vector arithmetic, which only memory instructions look at.
    pub arithmetic: Vec<Entry>,
    pub modes: Modes,
    /// What every path rules out.
    ruled_out: RuledOut,
    /// Set while LDS is still empty on some paths, to what those paths rule out.
    pub empty_lds: Option<RuledOut>,
    /// Whether a store is among the instructions that the translation counter counts.
    has_untranslated_store: bool,
}

impl Path {
    #[inline]
    pub fn of(instruction: &Instruction) -> Path {
        let units = [
            Traits::VMEM,
            Traits::LDS,
            Traits::GDS,
            Traits::PARAM,
            Traits::SAMPLER,
            Traits::RAY,
        ];
        Path {
            units: units
                .iter()
                .fold(0, |all, &it| all << 1 | u8::from(instruction.is(it))),
            is_flat: instruction.is(Traits::MAY_REACH_LDS),
        }
    }

    pub fn has_units_of(self, other: Path) -> bool {
        self.units == other.units
    }
}

/// Adds `other`'s entries to `list`, but for those that one of `list` outlasts on all their paths.
fn merge(list: &mut Vec<Entry>, other: &[Entry]) -> bool {
    let covers = |one: &Entry, other: &Entry| {
        one.subject == other.subject
            && one.age <= other.age
            && one.other_age <= other.other_age
            && one.later_loads <= other.later_loads
            && one.ruled_out & !other.ruled_out == 0
    };
    let key = |it: &Entry| it.subject.registers.first;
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
        // One entry for each age keeps the list short.
        let end = start + alike.clone().count();
        if let Some(old) = alike.find(|it| it.age == new.age && it.subject == new.subject) {
            new.ruled_out &= old.ruled_out;
            new.other_age = new.other_age.min(old.other_age);
            new.later_loads = new.later_loads.min(old.later_loads);
        }
        list.extract_if(start..end, |it| covers(&new, it))
            .for_each(drop);
        list.insert(start, new);
        is_changed = true;
    }
    is_changed
}

impl Scoreboard {
    pub fn new(modes: Modes) -> Scoreboard {
        Scoreboard {
            modes,
            ..Scoreboard::default()
        }
    }

    fn retain(&mut self, mut keep: impl FnMut(&mut Entry) -> bool) {
        self.memory.retain_mut(&mut keep);
        self.arithmetic.retain_mut(keep);
    }

    pub fn join(&mut self, other: &Scoreboard) -> bool {
        let flags = |it: &Scoreboard| {
            (
                it.modes,
                it.ruled_out,
                it.empty_lds,
                it.has_untranslated_store,
            )
        };
        let before = flags(self);
        self.modes.0 |= other.modes.0;
        self.ruled_out &= other.ruled_out;
        self.empty_lds = (self.empty_lds.into_iter().chain(other.empty_lds)).reduce(|a, b| a & b);
        self.has_untranslated_store |= other.has_untranslated_store;
        merge(&mut self.memory, &other.memory)
            | merge(&mut self.arithmetic, &other.arithmetic)
            | (flags(self) != before)
    }

    /// Keeps only the paths that can go this way.
    pub fn take(&mut self, way: &Way) {
        self.retain(|entry| {
            let narrowed = way.narrow(entry.ruled_out);
            narrowed.map(|it| entry.ruled_out = it).is_some()
        });
        self.empty_lds = self.empty_lds.and_then(|it| way.narrow(it));
        self.ruled_out |= way.ruled_out;
    }

    pub fn apply(&mut self, change: Change) {
        let all = self.memory.iter_mut().chain(&mut self.arithmetic);
        all.for_each(|it| it.ruled_out = change.after(it.ruled_out));
        self.empty_lds = self.empty_lds.map(|it| change.after(it));
        self.ruled_out = change.after(self.ruled_out);
    }

    /// Takes in the modes that an instruction sets.
    #[inline]
    pub fn follow_modes(&mut self, instruction: &Instruction, target: &Target) {
        let was_expert = self.modes.has(Modes::EXPERT);
        self.modes = self.modes.after(instruction, target);
        if was_expert && !self.modes.has(Modes::EXPERT) {
            self.retain(|it| {
                !matches!(
                    it.subject.event.counter,
                    Counter::Arithmetic | Counter::Sources
                )
            });
        }
    }

    /// LDS now has data that a reader may be after.
    pub fn fill_lds(&mut self) {
        self.empty_lds = None;
        self.memory
            .retain(|it| it.subject.event.guarded != Guarded::Lds);
    }

    /// `by` is the step of the wait, if the entries that it ends are to be kept for slack.
    pub fn wait(&mut self, counts: Counts, by: Option<u32>) {
        let reaches = |counter, age| counts.get(counter).is_some_and(|count| count <= age);
        // What has come back has had its address translated.
        let knows_order = !self.has_untranslated_store;
        let is_translated = |entry: &Entry| match entry.subject.event.queue {
            Queue::Unordered => reaches(Counter::Scalar, 0),
            _ => knows_order && reaches(Counter::Load, entry.age),
        };
        self.retain(|entry| {
            let Event {
                counter, guarded, ..
            } = entry.subject.event;
            let is_over = reaches(counter, entry.age)
                || entry
                    .subject
                    .finisher
                    .is_some_and(|it| reaches(it, entry.other_age))
                || (entry.later_loads.checked_sub(1)).is_some_and(|it| reaches(Counter::Load, it))
                || counter == Counter::Translation && is_translated(entry);
            if is_over {
                entry.subject.ended_by =
                    by.filter(|_| counter.guards_results() && guarded != Guarded::Lds);
                entry.other_age = entry.age;
            }
            !is_over || entry.subject.ended_by.is_some()
        });
        self.has_untranslated_store &=
            !reaches(Counter::Store, 0) && !reaches(Counter::Translation, 0);
    }

    /// Makes the entries older that `new` queues up behind.
    fn age(&mut self, new: Event, target: &Target) {
        let (limit, is_ordered) = (new.counter.limit(target), new.queue != Queue::Unordered);
        let list = match new.counter {
            Counter::Arithmetic => &mut self.arithmetic,
            _ => &mut self.memory,
        };
        list.retain_mut(|entry| {
            let old = entry.subject.event;
            // Plain arithmetic finishes before any that follows it, of whatever unit.
            let is_short = new.counter == Counter::Arithmetic && old.queue == Queue::Main;
            let is_ahead =
                old.counter == new.counter && (old.queue == new.queue && is_ordered || is_short);
            entry.age += u8::from(is_ahead);
            match old.guarded {
                // A reader may be after what the new one brings, and wait for that alone.
                Guarded::Lds if new.guarded == Guarded::Lds && !is_ahead => return false,
                Guarded::Lds if new.guarded == Guarded::Lds => entry.other_age = 0,
                Guarded::Lds => entry.other_age += u8::from(is_ahead),
                _ if entry.subject.finisher == Some(new.counter) && new.queue == Queue::Main => {
                    entry.other_age = entry.other_age.saturating_add(1)
                }
                _ => {}
            }
            // The hardware finishes translating for one kind of memory before it starts on the other.
            old.counter != new.counter
                || entry.age < limit
                    && (new.counter != Counter::Translation || old.queue == new.queue)
        });
    }

    /// Takes in an event of the step at `index`. `first` is the one that counts it to its end.
    pub fn raise(
        &mut self,
        instruction: &Instruction,
        index: u32,
        [first, event]: [Event; 2],
        target: &Target,
    ) {
        self.age(event, target);
        if event.counter == Counter::Translation {
            self.has_untranslated_store = event.queue != Queue::Unordered
                && (self.has_untranslated_store || !instruction.is(Traits::RETURNS));
        }
        let is_finished_by_first = event.counter == Counter::Sources
            && first.counter != event.counter
            && first.queue == Queue::Main;
        if is_finished_by_first && first.counter == Counter::Load {
            let sources =
                (self.memory.iter_mut()).filter(|it| it.subject.event.counter == event.counter);
            for old in
                sources.filter(|it| it.later_loads != 0 || it.subject.event.queue == event.queue)
            {
                old.later_loads = old.later_loads.saturating_add(1);
            }
        }
        let mut entry = Entry {
            subject: Subject {
                registers: Registers::default(),
                event,
                halves: Tags::LOW | Tags::HIGH,
                path: Path::of(instruction),
                finisher: is_finished_by_first.then_some(first.counter),
                ended_by: None,
            },
            step: index,
            filter: u64::MAX,
            age: 0,
            other_age: 0,
            later_loads: 0,
            ruled_out: self.ruled_out,
        };
        let access = match event.guarded {
            Guarded::Nothing => return,
            Guarded::Result => Tags::WRITES,
            Guarded::Sources => Tags::READS,
            Guarded::Scratch | Guarded::Cache => return self.add(entry),
            // With no addresses to go by, only the first data that LDS gets is sure to be needed.
            Guarded::Lds => {
                let first = self
                    .empty_lds
                    .take()
                    .map(|ruled_out| Entry { ruled_out, ..entry });
                return self.memory.extend(first);
            }
        };
        let kinds = match event.counter {
            Counter::Export if instruction.is(Traits::VMEM) => Tags::DATA,
            Counter::Export => Tags::VGPR | Tags::AGPR | Tags::EXEC,
            Counter::Arithmetic | Counter::Sources => Tags::VGPR,
            _ => access,
        };
        for used in instruction.uses_with(access).filter(|it| it.has(kinds)) {
            entry.subject.registers = used.registers;
            entry.subject.halves = used.tags & (Tags::LOW | Tags::HIGH);
            entry.filter = used.registers.filter();
            self.add(entry);
        }
    }

    #[inline]
    fn add(&mut self, entry: Entry) {
        if entry.subject.event.counter == Counter::Arithmetic {
            return self.supersede(entry);
        }
        match self
            .memory
            .iter_mut()
            .find(|it| it.subject == entry.subject)
        {
            Some(older) => *older = entry,
            None => self.memory.push(entry),
        }
    }

    /// Arithmetic writes a register in order, so only the latest write of each counts.
    fn supersede(&mut self, entry: Entry) {
        let new = entry.subject.registers;
        let overlaps =
            |it: &Entry| it.filter & entry.filter != 0 && it.subject.registers.overlaps(new);
        while let Some(at) = self.arithmetic.iter().position(overlaps) {
            let mut old = self.arithmetic.swap_remove(at);
            for rest in old.subject.registers.without(new) {
                old.subject.registers = rest;
                self.arithmetic.push(old);
            }
        }
        self.arithmetic.push(entry);
    }
}
