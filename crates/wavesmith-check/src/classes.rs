//! What the tables of hazards and counters say of each instruction, worked out once.
//!
//! Matching an instruction against every row takes far longer than a step of an analysis does.
//! Instructions with the same opcode and traits form a class, which is matched once.

use foldhash::HashMap;
use wavesmith_isa::hazards::Rule;
use wavesmith_isa::{Event, Instruction, Modes, Opcode, Tags, Target, Traits};
use wavesmith_program::Graph;

/// How many rules of one target can have `after=`.
pub const MOST_ARMED: usize = 3;
/// Most hazards are over within this many wait states.
pub const SHORT: usize = 5;

/// A bit for each of the target's rules.
pub type RuleSet = u128;

/// The rules in which the instructions of a class can play each part, and the counters they raise.
pub struct Class {
    first: RuleSet,
    second: RuleSet,
    /// `across=`, `until=` or `twice=`.
    pub between: RuleSet,
    /// `after=`, or a write that undoes it.
    pub arming: RuleSet,
    /// For each set of modes.
    pub events: [Box<[Event]>; Modes::SETS],
}

/// An instruction's class, and the rules in which its registers let it be first, and second.
#[derive(Clone, Copy)]
pub struct Member {
    pub class: u32,
    pub first: RuleSet,
    pub second: RuleSet,
}

pub struct Classes {
    target: Target,
    pub rules: Vec<&'static Rule>,
    /// The rules that have `after=`.
    pub armable: RuleSet,
    pub rewritable: RuleSet,
    /// For each number of wait states up to [`SHORT`], the rules that can last longer than it.
    pub lasting: [RuleSet; SHORT + 1],
    pub all: Vec<Class>,
    /// For each of the decoder's instructions.
    pub members: Vec<Member>,
    by_kind: HashMap<(Opcode, Traits), u32>,
    /// For the tags of a use, the rules whose first pattern takes it, and whose second does.
    by_tags: HashMap<Tags, [RuleSet; 2]>,
    /// The same for the patterns that ask for no register.
    without_registers: [RuleSet; 2],
}

/// The numbers of the bits that are set.
pub fn bits(mut set: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let next = (set != 0).then_some(set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        next
    })
}

fn set_of(rules: &[&Rule], is_member: impl Fn(&Rule) -> bool) -> RuleSet {
    (rules.iter().rev()).fold(0, |set, rule| set << 1 | RuleSet::from(is_member(rule)))
}

impl Classes {
    pub fn new(target: Target) -> Classes {
        let rules = Vec::from_iter(Rule::all_on(&target));
        Classes {
            target,
            armable: set_of(&rules, |it| it.after.is_some()),
            rewritable: set_of(&rules, |it| it.is_rewritable),
            lasting: std::array::from_fn(|states| set_of(&rules, |it| it.outlasts(states))),
            without_registers: [
                set_of(&rules, |it| !it.first.has_registers()),
                set_of(&rules, |it| !it.second.has_registers()),
            ],
            rules,
            all: Vec::new(),
            members: Vec::new(),
            by_kind: HashMap::default(),
            by_tags: HashMap::default(),
        }
    }

    #[inline]
    pub fn member(&self, graph: &Graph, step: u32) -> &Member {
        &self.members[graph.step(step).instruction as usize]
    }

    #[inline]
    pub fn class(&self, graph: &Graph, step: u32) -> &Class {
        &self.all[self.member(graph, step).class as usize]
    }

    /// Takes in the instructions that have been decoded since the last graph.
    pub fn learn(&mut self, graph: &Graph) {
        for instruction in &graph.instructions[self.members.len()..] {
            let [mut first, mut second] = self.without_registers;
            for used in &instruction.uses {
                let takers = self.by_tags.entry(used.tags).or_insert_with(|| {
                    [
                        set_of(&self.rules, |it| it.first.takes(used)),
                        set_of(&self.rules, |it| it.second.takes(used)),
                    ]
                });
                (first, second) = (first | takers[0], second | takers[1]);
            }
            let kind = (instruction.opcode, instruction.traits);
            let class = *self.by_kind.entry(kind).or_insert_with(|| {
                self.all
                    .push(Class::of(instruction, &self.rules, &self.target));
                self.all.len() as u32 - 1
            });
            self.members.push(Member {
                class,
                first: first & self.all[class as usize].first,
                second: second & self.all[class as usize].second,
            });
        }
    }
}

impl Class {
    fn of(instruction: &Instruction, rules: &[&Rule], target: &Target) -> Class {
        let is_between = |rule: &Rule| {
            let mut patterns = rule.across.iter().chain(rule.until).chain(&rule.twice);
            patterns.any(|it| it.fits(instruction))
        };
        let arms = |rule: &Rule| {
            rule.after
                .is_some_and(|it| !rule.arms_pairs || it.fits(instruction))
        };
        let events = |modes| match Modes(modes as u8) {
            modes if modes.on(target) == modes => instruction.events(target, modes).collect(),
            _ => Box::default(),
        };
        Class {
            first: set_of(rules, |it| it.first.fits(instruction)),
            second: set_of(rules, |it| it.second.fits(instruction)),
            between: set_of(rules, is_between),
            arming: set_of(rules, arms),
            events: std::array::from_fn(events),
        }
    }
}

#[cfg(test)]
mod tests {
    use wavesmith_isa::Processor;

    use super::*;

    #[test]
    fn the_rules_of_every_target_fit_their_sets() {
        for target in Processor::all().iter().map(Target::new) {
            for target in [target, target.with_wave32(false)] {
                let classes = Classes::new(target);
                assert!(classes.rules.len() <= RuleSet::BITS as usize, "{target}");
                assert!(
                    classes.armable.count_ones() as usize <= MOST_ARMED,
                    "{target}"
                );
            }
        }
    }
}
