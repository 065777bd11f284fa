//! The wait counters: how to wait for them, and what raises them. `tables/counters.txt` has the facts.

use crate::hardware::Gpus;
use crate::pattern::InstructionTerm;
use crate::symbolic::extract_count;
use crate::{Condition, Instruction, Opcode, Pattern, Role, Target, Traits};

include!(concat!(env!("OUT_DIR"), "/counters.rs"));

const COUNTERS: usize = Counter::ALL.len();

/// The counters of one GPU.
struct Layout {
    /// Zero for a counter that it lacks.
    limits: [u8; COUNTERS],
    /// The name of each, and how a wait for it is spelt.
    words: [(&'static str, &'static str); COUNTERS],
    /// The bits of an instruction's operand that hold a count.
    waits: &'static [(Opcode, Counter, i64)],
}

#[inline]
fn layout(target: &Target) -> &'static Layout {
    &LAYOUTS[usize::from(LAYOUT_OF[usize::from(target.processor().index)])]
}

impl Counter {
    pub fn is_on(self, target: &Target) -> bool {
        self.limit(target) != 0
    }

    pub fn name(self, target: &Target) -> &'static str {
        layout(target).words[self as usize].0
    }

    /// The hardware holds an instruction back that would raise the counter above this.
    #[inline]
    pub fn limit(self, target: &Target) -> u8 {
        layout(target).limits[self as usize]
    }

    /// Whether a load into a register can raise it.
    #[inline]
    pub fn guards_results(self) -> bool {
        use Counter::*;
        matches!(self, Load | Export | Ds | Sample | Ray | Scalar)
    }

    /// The wait as it is written: an instruction, or a part of `s_waitcnt`.
    pub fn spell(self, count: u8, target: &Target) -> String {
        let spelling = layout(target).words[self as usize].1;
        spelling.replace("{}", &count.to_string())
    }
}

/// How low each counter must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counts([u8; COUNTERS]);

impl Counts {
    pub const NONE: Counts = Counts([u8::MAX; _]);

    #[inline]
    pub fn get(&self, counter: Counter) -> Option<u8> {
        Some(self.0[counter as usize]).filter(|&count| count != u8::MAX)
    }

    /// Keeps the stricter of the old count and the new. A counter is never above its limit, so a
    /// wait for that is none.
    #[inline]
    pub fn set(&mut self, counter: Counter, count: u8, target: &Target) {
        if count < counter.limit(target) {
            self.0[counter as usize] = self.0[counter as usize].min(count);
        }
    }

    pub fn iter(self) -> impl Iterator<Item = (Counter, u8)> {
        let counters = Counter::ALL.into_iter();
        counters.filter_map(move |it| Some((it, self.get(it)?)))
    }

    /// The instructions that wait for these counts.
    pub fn instructions(self, target: &Target) -> Vec<String> {
        let waits = self.iter().map(|(it, count)| it.spell(count, target));
        let (mut whole, parts): (Vec<_>, Vec<_>) = waits.partition(|it| it.contains(' '));
        if !parts.is_empty() {
            whole.insert(0, format!("{} {}", Opcode::s_waitcnt, parts.join(" ")));
        }
        whole
    }

    /// What a scalar instruction waits for.
    pub(crate) fn of(instruction: &Instruction, target: &Target) -> Counts {
        let mut counts = Counts::NONE;
        if instruction.is(Traits::WAIT) {
            let value = instruction.operands.iter().find_map(|it| it.constant());
            for &(opcode, counter, mask) in layout(target).waits {
                if let Some(value) = value.filter(|_| opcode == instruction.opcode) {
                    counts.set(counter, extract_count(value, mask) as u8, target);
                }
            }
        }
        for (gpus, pattern, drained) in &DRAINS {
            if gpus.include(target) && pattern.fits(instruction) {
                let all = drained
                    .as_ref()
                    .map_or(&Counter::ALL[..], std::slice::from_ref);
                all.iter().for_each(|&it| counts.set(it, 0, target));
            }
        }
        counts
    }
}

/// The bits of a wait's operand that hold counts.
pub(crate) fn count_bits(wait: Opcode, target: &Target) -> i64 {
    let own = layout(target).waits.iter().filter(|it| it.0 == wait);
    own.fold(0, |bits, it| bits | it.2)
}

/// The traits of an instruction whose `depctr` operand is `value`.
pub(crate) fn dependency_traits(value: i64) -> Traits {
    let drained = DEPENDENCIES.iter().filter(|it| value & it.0 == 0);
    drained.fold(Traits::NONE, |all, it| all | it.1)
}

/// A set of what a wave leaves to software, as `s_setreg` chooses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modes(pub u8);

impl Modes {
    pub const NONE: Modes = Modes(0);
    /// How many different sets there are.
    pub const SETS: usize = 1 << MODES.len();

    /// Whether all of `modes` are on.
    #[inline]
    pub fn has(self, modes: Modes) -> bool {
        self.0 & modes.0 == modes.0
    }

    /// Those of the set that `target` has.
    pub fn on(self, target: &Target) -> Modes {
        let has = |all: u8, (gpus, ..): &(Gpus, _, _)| all << 1 | u8::from(gpus.include(target));
        Modes(self.0 & MODES.iter().rev().fold(0, has))
    }

    /// The modes after `instruction`. A value that is not a literal is taken to change nothing.
    #[inline]
    pub fn after(mut self, instruction: &Instruction, target: &Target) -> Modes {
        if !instruction.is(Traits::SETS_HWREG) {
            return self;
        }
        let (Some(field), Some(value)) = (instruction.hwreg(), instruction.constant(Role::Imm))
        else {
            return self;
        };
        for (number, (gpus, register, bit)) in MODES.iter().enumerate() {
            if gpus.include(target) && field.register == *register && field.bits.contains(bit) {
                let is_on = (value >> (bit - field.bits.start)) as u8 & 1;
                self.0 = self.0 & !(1 << number) | is_on << number;
            }
        }
        self
    }
}

/// Among the instructions that raise a counter, those that lower it in the order of their issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// In no order with any other.
    Unordered,
    Main,
    Gds,
    Positions,
    Parameters,
    Attributes,
    Stores,
    Lds,
    Flat,
    Transcendental,
    Double,
    Matrix,
}

/// What is not safe until a counter falls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guarded {
    Nothing,
    /// The instruction's result, which must not be read or written.
    Result,
    /// Its sources, which must not be written.
    Sources,
    /// LDS, which has no data to read yet.
    Lds,
    /// Scratch memory, which must not be given back.
    Scratch,
    /// The cache: no store must announce that it has been written back.
    Cache,
}

/// One rise of a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub counter: Counter,
    pub queue: Queue,
    pub guarded: Guarded,
}

struct Raise {
    gpus: Gpus,
    pattern: Pattern,
    mode: Modes,
    event: Event,
}

impl Instruction {
    /// The counters that it raises. The first is the one that counts it to its end. Only its opcode
    /// and traits count, so the answer can be kept for all that are like it.
    pub fn events(&self, target: &Target, modes: Modes) -> impl Iterator<Item = Event> {
        let fits = move |it: &&Raise| {
            modes.has(it.mode) && it.gpus.include(target) && it.pattern.fits(self)
        };
        RAISES
            .iter()
            .filter_map(move |rows| Some(rows.iter().find(fits)?.event))
    }
}
