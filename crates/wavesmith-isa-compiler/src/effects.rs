//! `effects.txt`: the traits of each mnemonic.

use crate::table::{Result, Table};

fn matches(pattern: &[u8], name: &[u8]) -> bool {
    match (pattern, name) {
        ([b'*', rest @ ..], _) => (0..=name.len()).any(|skip| matches(rest, &name[skip..])),
        ([wanted, rest @ ..], [found, name @ ..]) => {
            (wanted == found || *wanted == b'?') && matches(rest, name)
        }
        _ => pattern.is_empty() && name.is_empty(),
    }
}

/// `mnemonics` are in the order of their indices.
pub fn compile(table: &Table, mnemonics: &[&str]) -> Result<String> {
    let mut traits: Vec<(&str, String)> = Vec::new();
    let mut effects = vec![(0u64, 0i64); mnemonics.len()];
    for row in table.records() {
        if let ["trait", name, meaning @ ..] = &row.words[..] {
            traits.push((name, meaning.join(" ")));
            continue;
        }
        let colon = row.words.iter().position(|&word| word == ":");
        let colon = colon.ok_or_else(|| row.error("expected `:` after the patterns"))?;
        let bit = |name: &str| match traits.iter().position(|(known, _)| *known == name) {
            Some(index @ ..64) => Ok(1u64 << index),
            _ => Err(row.error(format!("`{name}` is not one of the first 64 traits"))),
        };
        let (mut set, mut cleared, mut passes) = (0, 0, None);
        for word in &row.words[colon + 1..] {
            match (word.strip_prefix("passes="), word.strip_prefix('-')) {
                (Some(count), _) => passes = Some(row.number(count)?),
                (_, Some(name)) => cleared |= bit(name)?,
                _ => set |= bit(word)?,
            }
        }
        for pattern in &row.words[..colon] {
            let mut is_used = false;
            for (name, effect) in mnemonics.iter().zip(&mut effects) {
                if matches(pattern.as_bytes(), name.as_bytes()) {
                    *effect = (effect.0 & !cleared | set, passes.unwrap_or(effect.1));
                    is_used = true;
                }
            }
            if !is_used {
                return Err(row.error(format!("no instruction matches `{pattern}`")));
            }
        }
    }
    let constant = |(bit, (name, meaning)): (usize, &(&str, String))| {
        let name = name.to_uppercase();
        format!("    /// {meaning}\n    pub const {name}: Traits = Traits(1 << {bit});\n")
    };
    let constants = String::from_iter(traits.iter().enumerate().map(constant));
    let (count, length) = (traits.len(), mnemonics.len());
    let (bits, passes): (Vec<_>, Vec<_>) = effects.into_iter().unzip();
    Ok(format!(
        "impl Traits {{\n{constants}\
         /// The name and the meaning of each bit.\n\
         pub const ALL: [(&str, &str); {count}] = {traits:?};\n}}\n\
         static TRAITS: [u64; {length}] = {bits:?};\n\
         static PASSES: [u8; {length}] = {passes:?};\n"
    ))
}
