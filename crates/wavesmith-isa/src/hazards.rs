//! Pairs of instructions that must be kept apart. `tables/hazards.txt` has the facts, and its
//! legend explains each field of a rule.

use crate::hardware::Gpus;
use crate::pattern::{InstructionTerm, RegisterTerm};
use crate::{Condition, Instruction, Pattern, Tags, Target, Traits};

include!(concat!(env!("OUT_DIR"), "/hazards.rs"));

#[derive(Debug, PartialEq, Eq)]
pub struct Hazard {
    /// That of its findings.
    pub name: &'static str,
    /// With `{}` for the registers.
    pub message: &'static str,
}

/// What a rule's distance counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    WaitStates,
    Valu,
    /// Nothing: only `until` ends the hazard.
    Stopped,
}

/// What a rule asks of the two instructions, beyond a register in common.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overlap {
    Any,
    Same,
    Skewed,
    SameOpcode,
    OtherOpcode,
    BothSides,
    Uncounted,
}

/// One row of the table.
pub struct Rule {
    pub hazard: &'static Hazard,
    gpus: Gpus,
    pub first: Pattern,
    pub second: Pattern,
    pub overlap: Overlap,
    pub clock: Clock,
    distance: i8,
    pub adds_passes: bool,
    pub across: Option<Pattern>,
    pub until: &'static [Pattern],
    pub after: Option<Pattern>,
    pub arms_pairs: bool,
    pub twice: Option<Pattern>,
    pub is_llvm_only: bool,
    pub is_rewritable: bool,
    pub is_beyond_llvm: bool,
    /// Without it, the cure is to idle.
    pub cure: Option<&'static str>,
}

impl Rule {
    const PLAIN: Rule = Rule {
        hazard: &Hazard {
            name: "",
            message: "",
        },
        gpus: Gpus::NONE,
        first: Pattern::ANY,
        second: Pattern::ANY,
        overlap: Overlap::Any,
        clock: Clock::WaitStates,
        distance: 0,
        adds_passes: false,
        across: None,
        until: &[],
        after: None,
        arms_pairs: false,
        twice: None,
        is_llvm_only: false,
        is_rewritable: false,
        is_beyond_llvm: false,
        cure: None,
    };

    pub fn all_on(target: &Target) -> impl Iterator<Item = &'static Rule> {
        RULES.iter().filter(|it| it.gpus.include(target))
    }

    /// What the clock must count after `first`.
    #[inline]
    pub fn distance(&self, first: &Instruction) -> u8 {
        let passes = if self.adds_passes { first.passes } else { 0 };
        passes.saturating_add_signed(self.distance)
    }

    /// Whether the hazard can still stand after this many wait states.
    pub fn outlasts(&self, wait_states: usize) -> bool {
        self.clock != Clock::WaitStates || self.adds_passes || self.distance as usize > wait_states
    }
}
