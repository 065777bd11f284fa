//! Finding aliases. A disassembler never prints one, so this asks LLVM's assembler about every name
//! that any GPU has, and about its regular variations.

use crate::config::{Config, gpus};
use crate::mc::{Mc, Outcome};
use crate::tools::Wavesmith;
use anyhow::{Result, ensure};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use wavesmith_isa::catalog::{self, Mnemonic};
use wavesmith_isa::{Features, Target, examples};

/// Words that AMD's manuals and LLVM put into names, or take out.
const WORDS: [&str; 14] = [
    "nc", "co", "num", "legacy", "u32", "b32", "f32", "t16", "fake16", "op_sel", "gfx1250", "rtn",
    "flt", "1k",
];

#[derive(clap::Args)]
pub struct Options {
    /// A pattern for the GPUs to ask about
    #[arg(
        long,
        default_value = "",
        hide_default_value = true,
        value_name = "REGEX"
    )]
    targets: regex_lite::Regex,
    #[command(flatten)]
    wavesmith: Wavesmith,
}

pub fn run(options: &Options) -> Result<()> {
    let wavesmith = options.wavesmith.path()?;
    let targets = gpus()
        .filter(|it| options.targets.is_match(it.name))
        .map(Target::new);
    let targets = Vec::from_iter(targets.filter(|it| !it.has(Features::LLVM19)));
    let known = Vec::from_iter(Mnemonic::all().map(Mnemonic::name));
    let renames = renames();

    // LLVM is slow to refuse a name that no GPU has, so one GPU of each family sifts the variations.
    let families = BTreeMap::from_iter(
        targets
            .iter()
            .filter(|it| !it.processor().is_generic())
            .map(|it| (it.family() as usize, it)),
    );
    let sifted = families.par_iter().map(|(_, &target)| {
        let own = known.iter().filter(|name| has(name, target));
        let names = BTreeSet::from_iter(own.flat_map(|name| variations(name, &renames)));
        let names = Vec::from_iter(
            names
                .iter()
                .map(String::as_str)
                .filter(|it| catalog::find(it).is_none()),
        );
        eprintln!("{}: {} variations", target.processor().name, names.len());
        Ok(Vec::from_iter(
            taken(target, &names)?.into_iter().map(String::from),
        ))
    });
    let found = BTreeSet::from_iter(sifted.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    let names = Vec::from_iter(
        known
            .iter()
            .copied()
            .chain(found.iter().map(String::as_str)),
    );

    let differences = targets
        .par_iter()
        .map(|target| differences(target, &names, &wavesmith));
    let mut gpus = BTreeMap::<_, Vec<_>>::new();
    for (target, differences) in targets.iter().zip(differences.collect::<Result<Vec<_>>>()?) {
        for difference in differences {
            gpus.entry(difference)
                .or_default()
                .push(target.processor().name);
        }
    }
    for (difference, gpus) in &gpus {
        println!("{difference}\t{}", gpus.join(" "));
    }
    println!("{} names on {} GPUs", names.len(), targets.len());
    ensure!(
        gpus.is_empty(),
        "{} names are taken otherwise than by LLVM",
        gpus.len()
    );
    Ok(())
}

fn has(name: &str, target: &Target) -> bool {
    Mnemonic::named(name).is_some_and(|it| !catalog::forms(it, target).is_empty())
}

fn config(target: &Target) -> Config {
    Config(target.processor().name.into())
}

/// The names that LLVM does not refuse as such.
fn taken<'a>(target: &Target, names: &[&'a str]) -> Result<BTreeSet<&'a str>> {
    let is_unknown = |message: &str| {
        message.starts_with("invalid instruction") || message.contains("not supported on this GPU")
    };
    let outcomes = names
        .iter()
        .zip(Mc::reference(&config(target)).assemble(names)?);
    let taken = outcomes
        .filter(|it| !matches!(&it.1, Outcome::Refused { message, .. } if is_unknown(message)));
    Ok(taken.map(|it| *it.0).collect())
}

/// Each name that only one side knows, if that side takes it with the operands of some instruction.
fn differences(target: &Target, names: &[&str], wavesmith: &Path) -> Result<Vec<String>> {
    let (theirs, config) = (taken(target, names)?, config(target));
    let disputed = names
        .iter()
        .filter(|name| theirs.contains(*name) != has(name, target));
    // The second half of a dual instruction is no statement by itself.
    let disputed = Vec::from_iter(disputed.filter(|name| !name.starts_with("v_dual_")));
    let mut differences = Vec::new();
    let examples = Vec::from_iter(
        examples(target)
            .flatten()
            .take_while(|_| !disputed.is_empty()),
    );
    let operands = BTreeSet::from_iter(
        examples
            .iter()
            .map(|it| it.split_once(' ').map_or("", |it| it.1)),
    );
    for name in disputed {
        let statements = Vec::from_iter(operands.iter().map(|it| format!("{name} {it}")));
        let (side, verdict) = match theirs.contains(name) {
            true => (Mc::reference(&config), "only LLVM"),
            false => (Mc::wavesmith(wavesmith, &config), "only Wavesmith"),
        };
        let outcomes = side.assemble(&Vec::from_iter(statements.iter().map(String::as_str)))?;
        differences.extend(outcomes.iter().find_map(|it| match it {
            Outcome::Encoded { text, .. } => {
                let printed = text.split(' ').next()?;
                Some(format!(
                    "{verdict}: {name} = {}",
                    catalog::find(printed).map_or(printed, |it| it.0.name())
                ))
            }
            _ => None,
        }));
    }
    Ok(differences)
}

/// What tells each known alias from its instruction, as the words to replace and their replacement.
fn renames() -> BTreeSet<(String, String)> {
    let mut renames = BTreeSet::new();
    let families = BTreeMap::from_iter(gpus().map(|it| (it.family as usize, Target::new(it))));
    for (alias, target) in
        Mnemonic::all().flat_map(|it| families.values().map(move |target| (it, target)))
    {
        let Some(printed) = catalog::forms(alias, target).first().map(|it| it.printed()) else {
            continue;
        };
        let [mut one, mut other] = [alias, printed].map(|it| Vec::from_iter(it.name().split('_')));
        while !one.is_empty() && one.last() == other.last() {
            (_, _) = (one.pop(), other.pop());
        }
        let same = one.iter().zip(&other).take_while(|(a, b)| a == b).count();
        let [one, other] = [one, other].map(|it| it[same..].join("_"));
        if !one.is_empty() && !other.is_empty() {
            renames.extend([(one.clone(), other.clone()), (other, one)]);
        }
    }
    renames
}

fn variations(name: &str, renames: &BTreeSet<(String, String)>) -> Vec<String> {
    let (words, padded) = (Vec::from_iter(name.split('_')), format!("_{name}_"));
    let renamed = renames.iter().filter_map(|(from, to)| {
        let (before, after) = padded.split_once(&format!("_{from}_"))?;
        Some(format!("{before}_{to}_{after}").trim_matches('_').into())
    });
    let mut all = Vec::from_iter(renamed);
    for at in 1..=words.len() {
        let (before, after) = words.split_at(at);
        let joined = |middle: &[&str], rest: &[&str]| [before, middle, rest].concat().join("_");
        // A word before the type or at the end, a word left out, two words swapped, words run together.
        all.extend(
            WORDS
                .iter()
                .filter(|_| after.len() < 2)
                .map(|word| joined(&[word], after)),
        );
        if let [first, rest @ ..] = after {
            all.push(joined(&[], rest));
            all.push(before.join("_") + &after.join("_"));
            all.push(before.join("_") + &after.concat());
            if let [second, rest @ ..] = rest {
                all.push(joined(&[second, first], rest));
            }
        }
    }
    all
}
