//! Choosing recorded statements for a configuration, and how much to mutate each.

use super::mutate::Mutator;
use super::statement::Statement;
use crate::encodings::Recording;
use anyhow::Result;
use regex_lite::Regex;
use wavesmith_isa::{Features, Target};

/// One instruction, or the two halves of a dual one.
type Seed = Vec<Statement>;

pub struct Seeds(Vec<(Target, Vec<Seed>)>);

pub struct Case {
    pub text: String,
    pub mutations: u32,
}

impl Seeds {
    pub fn new(recordings: &[Recording], mnemonics: &Regex) -> Result<Seeds> {
        let read = |recording: &Recording| {
            let seeds = recording
                .statements()
                .map(|text| text.split("::").map(Statement::parse).collect::<Seed>())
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

    pub fn generate(&self, target: &Target, seed: u64, count: usize) -> Vec<Case> {
        let same_family = |other: &Target| other.family() == target.family();
        let same_modes = |other: &Target| {
            [Features::WAVE32, Features::TRUE16]
                .iter()
                .all(|&mode| other.has(mode) == target.has(mode))
        };
        // From the likeliest to be valid to the least.
        let pools = [
            self.recorded_for(|other| same_family(other) && same_modes(other)),
            self.recorded_for(same_family),
            self.recorded_for(|_| true),
        ];
        let duals: Vec<_> = pools[2].iter().filter(|seed| seed.len() == 2).collect();
        let mut mutator = Mutator {
            rng: fastrand::Rng::with_seed(seed),
        };
        let mut cases = Vec::with_capacity(count);
        while cases.len() < count {
            let level = match mutator.rng.u32(..100) {
                0..60 => 0,
                60..96 => 1,
                _ => 2,
            };
            let Some(&seed) = pools[level..]
                .iter()
                .find_map(|pool| mutator.rng.choice(pool))
            else {
                break;
            };
            let mut halves = seed.clone();
            let mut mutations = match level {
                2 => mutator.pick(&[0, 0, 1]),
                _ => mutator.pick(&[0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 4]),
            };
            let recombines = halves.len() == 2 && mutator.one_in(2);
            if recombines {
                let (place, other) = (mutator.rng.usize(..2), mutator.pick(&duals));
                halves[place] = other[mutator.pick(&[place, place, 1 - place])].clone();
                mutations /= 2;
            }
            for _ in 0..mutations {
                let half = mutator.rng.usize(..halves.len());
                mutator.mutate(&mut halves[half]);
            }
            let halves: Vec<_> = halves.iter().map(Statement::to_string).collect();
            cases.push(Case {
                text: halves.join(" :: "),
                mutations: mutations + u32::from(recombines),
            });
        }
        cases
    }
}
