//! The fuzz targets' properties, on their seeds, on seeded mutants, and on what fuzzing has found.
//!
//! `MUTANTS` and `SEED` in the environment make a longer or another run.

use std::panic::catch_unwind;
use std::path::Path;
use std::{env, fs};

use fastrand::Rng;
use wavesmith_properties::{PROPERTIES, Property};

fn setting(name: &str, default: usize) -> usize {
    env::var(name).map_or(default, |it| it.parse().unwrap())
}

fn mutate(input: &mut Vec<u8>, random: &mut Rng, seeds: &[Vec<u8>], words: &[Vec<u8>]) {
    let at = random.usize(..=input.len());
    let word = random.choice(words).unwrap();
    let other = random.choice(seeds).unwrap();
    let stretch = &other[random.usize(..=other.len())..];
    let stretch = &stretch[..stretch.len().min(random.usize(..80))];
    let flipped = [input.get(at).unwrap_or(&0) ^ 1 << random.u8(..8)];
    let (start, removed, added): (_, _, &[u8]) = match random.u8(..16) {
        0 => (at, input.len(), &[]),
        1 => (at, random.usize(1..20), &[]),
        2..4 => (at, 0, stretch),
        4..7 => (at, 0, word),
        7..11 => (at - at % word.len(), word.len(), word),
        _ => (at, 1, &flipped),
    };
    let end = input.len().min(start + removed);
    input.splice(start..end, added.iter().copied());
}

/// Runs one input, and keeps it if it fails.
fn is_accepted(property: &Property, input: &[u8]) -> bool {
    catch_unwind(|| (property.run)(input)).unwrap_or_else(|_| {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(property.name);
        fs::write(&path, input).unwrap();
        panic!("the input is in {}", path.display())
    })
}

fn holds(name: &str) {
    let property = PROPERTIES.iter().find(|it| it.name == name).unwrap();
    let (seeds, words) = ((property.seeds)(), (property.words)());
    let good = seeds.iter().filter(|it| is_accepted(property, it)).count();
    assert!(good > seeds.len() / 2, "only {good} seeds are accepted");

    let (mut random, count) = (
        Rng::with_seed(setting("SEED", 1) as u64),
        setting("MUTANTS", 1000),
    );
    let mut accepted = 0;
    for _ in 0..count {
        let mut input = random.choice(&seeds).unwrap().clone();
        for _ in 0..random.u8(1..4) {
            mutate(&mut input, &mut random, &seeds, &words);
        }
        accepted += usize::from(is_accepted(property, &input));
    }
    assert!(
        (count / 100..count).contains(&accepted),
        "{accepted} of {count} mutants are accepted, so they miss either the depths or the errors"
    );
}

#[test]
fn source() {
    holds("source");
}

#[test]
fn instructions() {
    holds("instructions");
}

#[test]
fn elf() {
    holds("elf");
}

#[test]
fn bundle() {
    holds("bundle");
}

#[test]
fn metadata() {
    holds("metadata");
}

#[test]
fn run() {
    holds("run");
}

/// Each file of `found/` is named for its target, and then for its fault.
#[test]
fn what_was_found_stays_fixed() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/found");
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let property = PROPERTIES.iter().find(|it| name.starts_with(it.name));
        println!("{name}");
        is_accepted(property.unwrap(), &fs::read(entry.path()).unwrap());
    }
}
