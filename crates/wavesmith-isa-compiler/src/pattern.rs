//! The patterns of instructions that `hazards.txt` and `counters.txt` are written in.

use crate::effects::Effects;
use crate::table::{Result, Row};

/// A run-time `Pattern`, from `INSTRUCTION[:REGISTERS]`.
pub fn emit(row: &Row, text: &str, effects: &Effects) -> Result<String> {
    let (instruction, registers) = text.split_once(':').unwrap_or((text, ""));
    let (mut kinds, mut uses) = (String::new(), String::new());
    for (is_negated, words) in terms(instruction) {
        let (mut traits, mut indices) = (0, Vec::new());
        for word in words {
            match effects.traits.bit(word) {
                Some(bit) => traits |= bit,
                None => indices.extend(effects.matching(row, word)?),
            }
        }
        // Mnemonics are sorted, so those that start alike make one run.
        let runs = indices.chunk_by(|one, next| one + 1 == *next);
        let runs = Vec::from_iter(runs.map(|run| run[0]..=run[run.len() - 1]));
        kinds += &format!(
            "InstructionTerm {{ is_negated: {is_negated}, traits: Traits({traits:#x}), opcodes: &{runs:?} }}, "
        );
    }
    for (is_negated, words) in terms(registers) {
        let tags = words.map(|it| effects.tags.need(row, it));
        let tags: u128 = tags.sum::<Result<_>>()?;
        uses += &format!("RegisterTerm {{ is_negated: {is_negated}, tags: Tags({tags:#x}) }}, ");
    }
    Ok(format!(
        "Pattern {{ instruction: &[{kinds}], registers: &[{uses}] }}"
    ))
}

/// Each with whether it is negated, and its alternatives.
fn terms(text: &str) -> impl Iterator<Item = (bool, impl Iterator<Item = &str>)> {
    let terms = text.split(',').filter(|it| !matches!(*it, "" | "any"));
    terms.map(|it| (it.starts_with('!'), it.trim_start_matches('!').split('|')))
}
