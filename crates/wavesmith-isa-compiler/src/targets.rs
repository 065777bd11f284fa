//! `targets.txt`: families, features and processors.

use crate::table::{Result, Row, Table};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Condition {
    pub need: u64,
    pub refuse: u64,
}

impl Condition {
    pub fn emit(self) -> String {
        format!("Condition::new({:#x}, {:#x})", self.need, self.refuse)
    }
}

pub struct Family {
    pub name: String,
    pub parent: Option<usize>,
    /// The features that stand for this family and its ancestors.
    pub lineage: u64,
}

#[derive(Default)]
pub struct Targets {
    pub families: Vec<Family>,
    /// Name and meaning; the index is the bit.
    features: Vec<(String, String)>,
    processors: Vec<String>,
}

impl Targets {
    pub fn parse(table: &Table) -> Result<Targets> {
        let mut targets = Targets::default();
        for row in table.rows() {
            match row.words[..] {
                ["family", name, parent] => {
                    let parent = (parent != "-")
                        .then(|| targets.family(&row, parent))
                        .transpose()?;
                    let bit = targets.add_feature(&row, name, format!("{name} or a descendant"))?;
                    let lineage = bit | parent.map_or(0, |parent| targets.families[parent].lineage);
                    targets.families.push(Family {
                        name: name.into(),
                        parent,
                        lineage,
                    });
                }
                ["feature", name, ref meaning @ ..] => {
                    targets.add_feature(&row, name, meaning.join(" "))?;
                }
                ["gpu", name, family, version, machine, ref rest @ ..] => {
                    let mut features = targets.families[targets.family(&row, family)?].lineage;
                    let mut aliases = Vec::new();
                    for word in rest {
                        match word.strip_prefix('=') {
                            Some(alias) => aliases.push(alias),
                            None => features |= targets.feature(&row, word)?,
                        }
                    }
                    targets.processors.push(format!(
                        "Processor {{ name: {name:?}, aliases: &{aliases:?}, family: Family::{}, \
                         version: [{}], machine: {}, features: Features({features:#x}) }},\n",
                        camel_case(family),
                        version.replace('.', ", "),
                        row.hex(machine)?,
                    ));
                }
                _ => return Err(row.error("expected a family, feature or gpu row")),
            }
        }
        Ok(targets)
    }

    fn add_feature(&mut self, row: &Row, name: &str, meaning: String) -> Result<u64> {
        if self.feature(row, name).is_ok() || self.features.len() == 64 {
            return Err(row.error(format!("`{name}` is a repeated feature, or the 65th")));
        }
        self.features.push((name.into(), meaning));
        self.feature(row, name)
    }

    pub fn family(&self, row: &Row, name: &str) -> Result<usize> {
        let index = self.families.iter().position(|family| family.name == name);
        index.ok_or_else(|| row.error(format!("unknown family `{name}`")))
    }

    pub fn feature(&self, row: &Row, name: &str) -> Result<u64> {
        let index = self.features.iter().position(|(known, _)| known == name);
        index
            .map(|index| 1 << index)
            .ok_or_else(|| row.error(format!("unknown feature `{name}`")))
    }

    /// Reads features joined by commas; `!` before one means that it must be absent.
    pub fn condition(&self, row: &Row, text: &str) -> Result<Condition> {
        let mut condition = Condition::default();
        for part in text.split(',') {
            match part.strip_prefix('!') {
                Some(name) => condition.refuse |= self.feature(row, name)?,
                None => condition.need |= self.feature(row, part)?,
            }
        }
        Ok(condition)
    }

    pub fn emit(&self) -> String {
        let mut code =
            String::from("#[derive(Clone, Copy, Debug, PartialEq, Eq)]\npub enum Family {\n");
        for family in &self.families {
            code += &format!("    {},\n", camel_case(&family.name));
        }
        code += "}\nimpl Features {\n";
        for (bit, (name, meaning)) in self.features.iter().enumerate() {
            code += &format!(
                "    /// {meaning}\n    pub const {}: Features = Features(1 << {bit});\n",
                name.to_uppercase()
            );
        }
        let (count, rows) = (self.processors.len(), self.processors.concat());
        code + &format!("}}\nstatic PROCESSORS: [Processor; {count}] = [\n{rows}];\n")
    }
}

pub fn camel_case(name: &str) -> String {
    name.split('_')
        .map(|word| word[..1].to_uppercase() + &word[1..])
        .collect()
}
