//! Choosing recorded statements for a configuration, and how much to mutate each.

use super::choose::Mutator;
use super::statement::Statement;
use crate::encodings::Recording;
use anyhow::Result;
use regex_lite::Regex;
use wavesmith_isa::{Features, Target};

/// One instruction, or the two halves of a dual one.
type Seed = Vec<Statement>;

pub struct Seeds(Vec<(Target, Vec<Seed>)>);

#[derive(Clone)]
pub struct Case {
    pub text: String,
    pub mutations: u32,
}

impl Seeds {
    pub fn new(recordings: &[Recording], mnemonics: &Regex) -> Result<Seeds> {
        let read = |recording: &Recording| {
            let seeds = recording
                .statements()
                .map(parse)
                .filter(|seed| seed.iter().any(|half| mnemonics.is_match(&half.mnemonic)));
            Ok((recording.config.target()?, seeds.collect()))
        };
        Ok(Seeds(recordings.iter().map(read).collect::<Result<_>>()?))
    }

    fn recorded_for(&self, wanted: impl Fn(&Target) -> bool) -> Vec<&Seed> {
        let files = self.0.iter().filter(|(target, _)| wanted(target));
        files.flat_map(|(_, seeds)| seeds).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|(_, seeds)| seeds.is_empty())
    }

    pub fn generator(&self, target: &Target, seed: u64) -> Generator<'_> {
        let same_family = |other: &Target| other.family() == target.family();
        let same_modes = |other: &Target| {
            [Features::WAVE32, Features::TRUE16]
                .iter()
                .all(|&mode| other.has(mode) == target.has(mode))
        };
        let all = self.recorded_for(|_| true);
        Generator {
            duals: all.iter().copied().filter(|seed| seed.len() == 2).collect(),
            pools: [
                self.recorded_for(|other| same_family(other) && same_modes(other)),
                self.recorded_for(same_family),
                all,
            ],
            survivors: Vec::new(),
            mutator: Mutator {
                rng: fastrand::Rng::with_seed(seed),
            },
        }
    }
}

fn parse(text: &str) -> Seed {
    text.split("::").map(Statement::parse).collect()
}

pub struct Generator<'a> {
    /// Recorded statements, from the likeliest to be valid to the least.
    pools: [Vec<&'a Seed>; 3],
    duals: Vec<&'a Seed>,
    survivors: Vec<Case>,
    mutator: Mutator,
}

impl Generator<'_> {
    /// Takes a case that LLVM accepts as a start for others. Most mutations break a statement, so
    /// rules that need several valid ones, such as the constant bus limit, are reached in steps.
    pub fn breed_from(&mut self, case: &Case) {
        if case.mutations > 0 {
            self.survivors.push(case.clone());
        }
    }

    /// A statement to start from, the mutations that it has had, and how many more it gets.
    fn start(&mut self) -> Option<(Seed, u32, u32)> {
        let mutator = &mut self.mutator;
        if let Some(survivor) = mutator
            .rng
            .choice(&self.survivors)
            .filter(|_| mutator.one_in(2))
        {
            return Some((parse(&survivor.text), survivor.mutations, 1));
        }
        let (level, mutations) = match mutator.rng.u32(..100) {
            92.. => (2, mutator.pick(&[0, 0, 1])),
            share => (
                usize::from(share >= 60),
                mutator.pick(&[0, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3]),
            ),
        };
        let &seed = self.pools[level..]
            .iter()
            .find_map(|pool| mutator.rng.choice(pool))?;
        Some((seed.clone(), 0, mutations))
    }
}

impl Iterator for Generator<'_> {
    type Item = Case;

    fn next(&mut self) -> Option<Case> {
        let (mut halves, mut earlier, mut mutations) = self.start()?;
        let mutator = &mut self.mutator;
        if halves.len() == 2 && mutator.one_in(3) {
            let (place, other) = (mutator.rng.usize(..2), mutator.pick(&self.duals));
            halves[place] = other[mutator.pick(&[place, place, 1 - place])].clone();
            (earlier, mutations) = (earlier + 1, mutations / 2);
        }
        for _ in 0..mutations {
            let half = mutator.rng.usize(..halves.len());
            mutator.mutate(&mut halves[half]);
        }
        let halves: Vec<_> = halves.iter().map(Statement::to_string).collect();
        Some(Case {
            text: halves.join(" :: "),
            mutations: earlier + mutations,
        })
    }
}
