//! `effects.txt`: the traits of each mnemonic, and the tags of the registers that it uses.

use crate::glob;
use crate::interner::Interner;
use crate::table::{Result, Row, Table};
use crate::targets::camel_case;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Effect<'a> {
    traits: u128,
    passes: i64,
    /// For each choice.
    values: Vec<Option<&'a str>>,
}

/// Each name with its meaning; the index is the bit.
#[derive(Default)]
pub struct Flags<'a>(Vec<(&'a str, String)>);

#[derive(Default)]
pub struct Effects<'a> {
    /// In the order of their indices.
    pub mnemonics: Vec<&'a str>,
    pub traits: Flags<'a>,
    pub tags: Flags<'a>,
    /// The traits that the reference prints.
    described: Vec<usize>,
    choices: Vec<(&'a str, Vec<&'a str>)>,
    hardware_registers: Vec<(i64, u128)>,
    /// For each mnemonic.
    effects: Vec<Effect<'a>>,
}

impl<'a> Flags<'a> {
    fn add(&mut self, row: &Row<'a>, most: usize) -> Result<()> {
        let name = row.words[1];
        if self.0.len() == most || self.bit(name).is_some() {
            return Err(row.error(format!(
                "`{name}` is repeated, or comes after {most} others"
            )));
        }
        self.0.push((name, row.words[2..].join(" ")));
        Ok(())
    }

    pub fn bit(&self, name: &str) -> Option<u128> {
        Some(1 << self.0.iter().position(|it| it.0 == name)?)
    }

    pub fn need(&self, row: &Row, name: &str) -> Result<u128> {
        let unknown = || row.error(format!("effects.txt does not declare `{name}`"));
        self.bit(name).ok_or_else(unknown)
    }

    fn emit(&self, of: &str) -> String {
        let constant = |(bit, (name, meaning)): (usize, &(&str, String))| {
            let name = name.to_uppercase();
            format!("    /// {meaning}\n    pub const {name}: {of} = {of}(1 << {bit});\n")
        };
        let constants = String::from_iter(self.0.iter().enumerate().map(constant));
        format!("impl {of} {{\n{constants}}}\n")
    }
}

impl<'a> Effects<'a> {
    pub fn parse(table: &'a Table, mnemonics: Vec<&'a str>) -> Result<Self> {
        let mut all = Effects {
            // The last is that of `Opcode::invalid`.
            effects: vec![Effect::default(); mnemonics.len() + 1],
            mnemonics,
            ..Effects::default()
        };
        for row in table.records() {
            match row.words[..] {
                [kind @ ("trait" | "detail" | "derived"), _, ..] => {
                    if kind == "trait" {
                        all.described.push(all.traits.0.len());
                    }
                    all.traits.add(&row, 128)?;
                }
                ["tag", _, ..] => all.tags.add(&row, 32)?,
                ["choice", name, ref values @ ..] => {
                    all.choices.push((name, values.to_vec()));
                    all.effects.iter_mut().for_each(|it| it.values.push(None));
                }
                ["hwreg", tag, ref numbers @ ..] => {
                    for number in numbers {
                        let entry = (row.number(number)?, all.tags.need(&row, tag)?);
                        all.hardware_registers.push(entry);
                    }
                }
                _ => all.apply(&row)?,
            }
        }
        Ok(all)
    }

    /// The indices of the mnemonics that `pattern` matches, of which there must be some.
    pub fn matching(&self, row: &Row, pattern: &str) -> Result<Vec<usize>> {
        let indices = 0..self.mnemonics.len();
        let found =
            Vec::from_iter(indices.filter(|&it| glob::matches(pattern, self.mnemonics[it])));
        match found.is_empty() {
            true => Err(row.error(format!("no instruction matches `{pattern}`"))),
            false => Ok(found),
        }
    }

    fn apply(&mut self, row: &Row<'a>) -> Result<()> {
        let (patterns, words) = row.split_at_colon()?;
        let matched = patterns.iter().map(|it| self.matching(row, it));
        let matched = matched.collect::<Result<Vec<_>>>()?.concat();
        for &word in words {
            let change: Box<dyn Fn(&mut Effect<'a>)> = match word.split_once('=') {
                Some(("passes", count)) => {
                    let passes = row.number(count)?;
                    Box::new(move |it| it.passes = passes)
                }
                Some((name, value)) => {
                    let has_value = |it: &(_, Vec<_>)| it.0 == name && it.1.contains(&value);
                    let choice = self.choices.iter().position(has_value);
                    let choice =
                        choice.ok_or_else(|| row.error(format!("no choice has `{word}`")))?;
                    Box::new(move |it| it.values[choice] = Some(value))
                }
                None => {
                    let bit = self.traits.need(row, word.trim_start_matches('-'))?;
                    let set = if word.starts_with('-') { 0 } else { bit };
                    Box::new(move |it| it.traits = it.traits & !bit | set)
                }
            };
            matched.iter().for_each(|&it| change(&mut self.effects[it]));
        }
        Ok(())
    }

    pub fn emit(&self) -> String {
        let mut code = self.traits.emit("Traits") + &self.tags.emit("Tags");
        let mut fields = String::new();
        for (name, values) in &self.choices {
            let variants = Vec::from_iter(values.iter().map(|it| camel_case(it))).join(", ");
            let of = camel_case(name);
            code += &format!(
                "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\npub enum {of} {{ {variants} }}\n\
                 impl Opcode {{ #[inline] pub fn {name}(self) -> Option<{of}> {{ self.effect().{name} }} }}\n"
            );
            fields += &format!("{name}: Option<{of}>, ");
        }
        let mut distinct = Interner::default();
        let indices = Vec::from_iter(self.effects.iter().map(|it| distinct.add(it)));
        let row = |effect: &&Effect| {
            let value = |((name, _), value): (&(&str, _), &Option<&str>)| match value {
                Some(it) => format!("{name}: Some({}::{}), ", camel_case(name), camel_case(it)),
                None => format!("{name}: None, "),
            };
            let values = String::from_iter(self.choices.iter().zip(&effect.values).map(value));
            let Effect { traits, passes, .. } = effect;
            format!("Effect {{ traits: Traits({traits:#x}), passes: {passes}, {values}}},\n")
        };
        let described = Vec::from_iter(self.described.iter().map(|&it| (it, &self.traits.0[it].1)));
        code + &format!(
            "struct Effect {{ traits: Traits, passes: u8, {fields}}}\n\
             static EFFECTS: [Effect; {}] = [\n{}];\n\
             static EFFECT_OF: [u16; {}] = {indices:?};\n\
             static DESCRIPTIONS: [(u8, &str); {}] = {described:?};\n\
             static HWREG_TAGS: [(u16, u32); {}] = {:?};\n",
            distinct.values.len(),
            String::from_iter(distinct.values.iter().map(row)),
            indices.len(),
            described.len(),
            self.hardware_registers.len(),
            self.hardware_registers,
        )
    }
}
