//! `tables/hazards.txt`, which has the legend, as the rules of one target.

use foldhash::HashMap;
use wavesmith_isa::{Features, Target, Traits};
use wavesmith_object::resources::uses_xnack;

use crate::graph::Graph;
use crate::op::{Op, fact};
use crate::registers::{Use, tag};

const TABLE: &str = include_str!("../tables/hazards.txt");
/// How many rules of one target can have `after=`.
pub const MOST_ARMED: usize = 3;

/// Most rules are over within this many wait states.
pub const SHORT: usize = 5;

/// A bit for each rule.
pub type Set = u128;

/// Some of a list of words, or none of them.
#[derive(Default)]
struct Term {
    is_negated: bool,
    traits: u64,
    /// Facts of an instruction, or tags of a use.
    bits: u32,
    prefixes: Vec<&'static str>,
}

#[derive(Default)]
pub struct Pattern {
    instruction: Vec<Term>,
    registers: Vec<Term>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    States,
    Valu,
    /// Only `until=` ends it.
    Stopped,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Overlap,
    Same,
    Skewed,
    SameOpcode,
    OtherOpcode,
    BothSides,
    Uncounted,
}

pub struct Rule {
    pub name: &'static str,
    pub message: &'static str,
    pub first: Pattern,
    pub second: Pattern,
    pub relation: Relation,
    pub clock: Clock,
    pub distance: i8,
    pub adds_passes: bool,
    pub across: Option<Pattern>,
    pub until: Vec<Pattern>,
    /// With its index among the rules that have one.
    pub after: Option<(usize, Pattern)>,
    pub arms_pairs: bool,
    pub twice: Option<Pattern>,
    /// Whether AMD's manuals ask for nothing here.
    pub is_llvm_only: bool,
    /// Without it, the cure is to idle.
    pub cure: Option<&'static str>,
}

/// The rules in which a kind of instruction can play each part.
#[derive(Clone, Copy, Default)]
pub struct Parts {
    pub first: Set,
    pub second: Set,
    /// `across=`, `until=` or `twice=`.
    pub between: Set,
    /// `after=`, or a write that undoes it.
    pub arming: Set,
}

pub struct Rules {
    pub all: Vec<Rule>,
    pub parts: Vec<Parts>,
    /// For each op of a graph so far, an index of `parts`.
    pub kinds_of_ops: Vec<u32>,
    /// For each, the rules in which it can be the first instruction, and the second.
    pub roles_of_ops: Vec<[Set; 2]>,
    /// For each number of wait states up to [`SHORT`], the rules that can last longer than it.
    pub lasting: [Set; SHORT + 1],
    kinds: HashMap<(usize, u64, u32), u32>,
    /// For the tags of a use, the rules whose first pattern takes it, and whose second does.
    takers: HashMap<u32, [Set; 2]>,
    /// The same for patterns without registers.
    unconditional: [Set; 2],
}

pub fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let next = (set != 0).then_some(set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        next
    })
}

impl Term {
    fn parse(text: &'static str, names: &[&str]) -> Term {
        let mut term = Term {
            is_negated: text.starts_with('!'),
            ..Term::default()
        };
        for word in text.trim_start_matches('!').split('|') {
            let bit = names.iter().position(|it| it.eq_ignore_ascii_case(word));
            match (
                bit,
                Traits::ALL.iter().position(|it| it.0 == word),
                word.strip_suffix('*'),
            ) {
                (Some(bit), ..) => term.bits |= 1 << bit,
                (_, Some(bit), _) if names == fact::ALL => term.traits |= 1 << bit,
                (_, _, Some(prefix)) => term.prefixes.push(prefix),
                _ => unreachable!("hazards.txt has an unknown word, `{word}`"),
            }
        }
        term
    }
}

impl Pattern {
    fn parse(text: &'static str) -> Pattern {
        let (instruction, registers) = text.split_once(':').unwrap_or((text, ""));
        let terms = |text: &'static str, names| {
            let terms = text.split(',').filter(|it| !matches!(*it, "" | "any"));
            terms.map(|it| Term::parse(it, names)).collect()
        };
        Pattern {
            instruction: terms(instruction, fact::ALL),
            registers: terms(registers, tag::ALL),
        }
    }

    fn fits(&self, op: &Op) -> bool {
        self.instruction.iter().all(|term| {
            let is_named = || term.prefixes.iter().any(|it| op.mnemonic.starts_with(it));
            (op.is(Traits(term.traits)) || op.has(term.bits) || is_named()) != term.is_negated
        })
    }

    pub fn has_registers(&self) -> bool {
        !self.registers.is_empty()
    }

    #[inline]
    pub fn takes(&self, used: &Use) -> bool {
        self.registers
            .iter()
            .all(|term| used.has(term.bits) != term.is_negated)
    }

    pub fn matches(&self, op: &Op, uses: &[Use]) -> bool {
        self.fits(op) && (!self.has_registers() || uses.iter().any(|it| self.takes(it)))
    }
}

fn holds(condition: &str, target: &Target) -> bool {
    let feature = match condition {
        "gfx6" => Features::GFX6,
        "gfx7" => Features::GFX7,
        "gfx8" => Features::GFX8,
        "gfx9" => Features::GFX9,
        "gfx90a" => Features::GFX90A,
        "gfx942" => Features::GFX942,
        "gfx950" => Features::GFX950,
        "gfx10" => Features::GFX10,
        "gfx103" => Features::GFX103,
        "gfx11" => Features::GFX11,
        "gfx12" => Features::GFX12,
        "gfx1250" => Features::GFX1250,
        "matrix" => Features::MATRIX,
        "wave64" => Features::WAVE64,
        "gfx115" => return target.processor().version[..2] == [11, 5],
        "xnack" => return uses_xnack(target),
        _ => unreachable!("hazards.txt has an unknown condition, `{condition}`"),
    };
    target.has(feature)
}

/// The rest of each line that starts with `keyword`, split after its first word.
fn definitions(keyword: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLE
        .lines()
        .filter_map(move |line| definition(line, keyword))
}

fn definition(line: &'static str, keyword: &str) -> Option<(&'static str, &'static str)> {
    let (name, text) = line.strip_prefix(keyword)?.split_once(' ')?;
    Some((name, text.trim()))
}

pub fn names() -> impl Iterator<Item = &'static str> {
    definitions("hazard ").map(|(name, _)| name)
}

impl Rule {
    fn parse(hazard: (&'static str, &'static str), words: &[&'static str]) -> Rule {
        let (distance, clock) = match (words[2], words[2].strip_suffix("valu")) {
            ("ever", _) => ("1", Clock::Stopped),
            (_, Some(count)) => (count, Clock::Valu),
            (count, None) => (count, Clock::States),
        };
        let extra = distance.strip_prefix("passes");
        let mut rule = Rule {
            name: hazard.0,
            message: hazard.1,
            first: Pattern::parse(words[0]),
            second: Pattern::parse(words[1]),
            relation: Relation::Overlap,
            clock,
            distance: extra
                .unwrap_or(distance)
                .parse()
                .expect("hazards.txt has a number here"),
            adds_passes: extra.is_some(),
            across: None,
            until: Vec::new(),
            after: None,
            arms_pairs: false,
            twice: None,
            is_llvm_only: false,
            cure: None,
        };
        for option in &words[3..] {
            match option.split_once('=').unwrap_or((option, "")) {
                ("same", _) => rule.relation = Relation::Same,
                ("skewed", _) => rule.relation = Relation::Skewed,
                ("same_opcode", _) => rule.relation = Relation::SameOpcode,
                ("other_opcode", _) => rule.relation = Relation::OtherOpcode,
                ("both_sides", _) => rule.relation = Relation::BothSides,
                ("uncounted", _) => rule.relation = Relation::Uncounted,
                ("llvm_only", _) => rule.is_llvm_only = true,
                ("pairs", _) => rule.arms_pairs = true,
                ("across", pattern) => rule.across = Some(Pattern::parse(pattern)),
                ("until", pattern) => rule.until.push(Pattern::parse(pattern)),
                ("after", pattern) => rule.after = Some((0, Pattern::parse(pattern))),
                ("twice", pattern) => rule.twice = Some(Pattern::parse(pattern)),
                ("cure", name) => {
                    rule.cure = Some(
                        definitions("cure ")
                            .find(|it| it.0 == name)
                            .expect("the cure is defined")
                            .1,
                    )
                }
                _ => unreachable!("hazards.txt has an unknown option, `{option}`"),
            }
        }
        rule
    }
}

fn set_of(rules: &[Rule], is_member: impl Fn(&Rule) -> bool) -> Set {
    (rules.iter().rev()).fold(0, |set, rule| set << 1 | Set::from(is_member(rule)))
}

impl Rules {
    pub fn of(target: &Target) -> Rules {
        let mut rows: Vec<(_, Vec<_>)> = Vec::new();
        let mut hazard = ("", "");
        for line in TABLE.lines() {
            hazard = definition(line, "hazard ").unwrap_or(hazard);
            match rows.last_mut() {
                Some((_, words)) if line.starts_with("    ") => {
                    words.extend(line.split_whitespace())
                }
                _ if line.starts_with("  ") => {
                    rows.push((hazard, line.split_whitespace().collect()))
                }
                _ => {}
            }
        }
        let is_met = |condition: &str| {
            holds(condition.trim_start_matches('!'), target) != condition.starts_with('!')
        };
        rows.retain(|(_, words)| words[0].split(',').all(is_met));
        let mut all = Vec::from_iter(
            rows.iter()
                .map(|(hazard, words)| Rule::parse(*hazard, &words[1..])),
        );
        for (index, after) in all
            .iter_mut()
            .filter_map(|it| it.after.as_mut())
            .enumerate()
        {
            assert!(index < MOST_ARMED);
            after.0 = index;
        }
        assert!(all.len() <= Set::BITS as usize);
        let outlasts = |states: usize, rule: &Rule| {
            rule.clock != Clock::States || rule.adds_passes || rule.distance as usize > states
        };
        Rules {
            lasting: std::array::from_fn(|states| set_of(&all, |it| outlasts(states, it))),
            unconditional: [
                set_of(&all, |it| !it.first.has_registers()),
                set_of(&all, |it| !it.second.has_registers()),
            ],
            takers: HashMap::default(),
            kinds_of_ops: Vec::new(),
            roles_of_ops: Vec::new(),
            all,
            parts: Vec::new(),
            kinds: HashMap::default(),
        }
    }

    /// Takes in the ops that `graph` has got since the last time.
    pub fn learn(&mut self, graph: &Graph) {
        for op in &graph.ops[self.kinds_of_ops.len()..] {
            let kind = self.kind_of(op);
            let roles = self.roles(kind, graph.uses(op));
            self.kinds_of_ops.push(kind);
            self.roles_of_ops.push(roles);
        }
    }

    #[inline]
    fn roles(&mut self, kind: u32, uses: &[Use]) -> [Set; 2] {
        let [mut first, mut second] = self.unconditional;
        for used in uses {
            let takers = self.takers.entry(used.tags).or_insert_with(|| {
                [
                    set_of(&self.all, |it| it.first.takes(used)),
                    set_of(&self.all, |it| it.second.takes(used)),
                ]
            });
            (first, second) = (first | takers[0], second | takers[1]);
        }
        let parts = &self.parts[kind as usize];
        [first & parts.first, second & parts.second]
    }

    /// The index in `parts` for this op and all like it.
    #[inline]
    fn kind_of(&mut self, op: &Op) -> u32 {
        let key = (op.mnemonic.as_ptr().addr(), op.traits.0, op.facts);
        *self.kinds.entry(key).or_insert_with(|| {
            let is_between = |rule: &Rule| {
                let mut patterns = rule.across.iter().chain(&rule.until).chain(&rule.twice);
                patterns.any(|it| it.fits(op))
            };
            let arms = |rule: &Rule| {
                (rule.after.as_ref()).is_some_and(|(_, after)| !rule.arms_pairs || after.fits(op))
            };
            self.parts.push(Parts {
                first: set_of(&self.all, |it| it.first.fits(op)),
                second: set_of(&self.all, |it| it.second.fits(op)),
                between: set_of(&self.all, is_between),
                arming: set_of(&self.all, arms),
            });
            self.parts.len() as u32 - 1
        })
    }
}
