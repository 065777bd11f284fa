//! `targets.txt`: families, features and processors.

use crate::table::{Result, Row, Table};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Condition {
    pub need: u64,
    pub refuse: u64,
}

impl Condition {
    pub fn and(self, other: Condition) -> Condition {
        Condition {
            need: self.need | other.need,
            refuse: self.refuse | other.refuse,
        }
    }

    pub fn emit(self) -> String {
        format!("Condition::new({:#x}, {:#x})", self.need, self.refuse)
    }
}

pub struct Family {
    pub name: String,
    pub parent: Option<usize>,
    /// The features that the family and its ancestors give their processors.
    inherited: u64,
    /// The features in which the family's processors agree, whatever their options.
    pub common: Condition,
}

#[derive(Default)]
pub struct Targets {
    pub families: Vec<Family>,
    /// Name and meaning; the index is the bit.
    features: Vec<(String, String)>,
    /// The features that a user can turn on and off.
    options: u64,
    attributes: Vec<Attribute>,
    alternatives: Vec<String>,
    /// The name and the features of each processor.
    pub gpus: Vec<(String, u64)>,
    processors: Vec<String>,
    /// The name and the ELF machine number of each processor.
    machines: Vec<(String, u64)>,
    /// The machine numbers of a generic target and of a processor that it covers.
    covered: Vec<(u64, u64)>,
}

/// A `mattr` row.
struct Attribute {
    name: String,
    feature: String,
    is_in_target_id: bool,
}

impl Targets {
    pub fn parse(table: &Table) -> Result<Targets> {
        let mut targets = Targets::default();
        for row in table.rows() {
            match row.words[..] {
                ["family", name, parent, ref features @ ..] => {
                    let parent = (parent != "-")
                        .then(|| targets.family(&row, parent))
                        .transpose()?;
                    let mut inherited =
                        targets.add_feature(&row, name, format!("{name} or a descendant"))?;
                    inherited |= parent.map_or(0, |parent| targets.families[parent].inherited);
                    for feature in features {
                        inherited |= targets.feature(&row, feature)?;
                    }
                    let common = Condition {
                        need: !targets.options,
                        refuse: !targets.options,
                    };
                    targets.families.push(Family {
                        name: name.into(),
                        parent,
                        inherited,
                        common,
                    });
                }
                [kind @ ("feature" | "option"), name, ref meaning @ ..] => {
                    let bit = targets.add_feature(&row, name, meaning.join(" "))?;
                    targets.options |= if kind == "option" { bit } else { 0 };
                }
                ["mattr", name, feature, ref kind @ ..] if matches!(kind, [] | ["target_id"]) => {
                    targets.feature(&row, feature)?;
                    targets.attributes.push(Attribute {
                        name: name.into(),
                        feature: feature.into(),
                        is_in_target_id: !kind.is_empty(),
                    });
                }
                ["alternative", setting, ref effect @ ..] => {
                    let name = setting.strip_suffix(['+', '-']);
                    let known = targets.attributes.iter().find(|it| Some(&*it.name) == name);
                    let known = known.ok_or_else(|| row.error("expected a mattr, then + or -"))?;
                    targets.alternatives.push(format!(
                        "Alternative {{ option: TargetOption::{}, is_on: {}, effect: {:?} }}",
                        camel_case(&known.feature),
                        setting.ends_with('+'),
                        effect.join(" "),
                    ));
                }
                ["gpu", name, family, version, machine, ref rest @ ..] => {
                    let mut features = targets.families[targets.family(&row, family)?].inherited;
                    let mut aliases = Vec::new();
                    for word in rest {
                        match word.strip_prefix('=') {
                            Some(alias) => aliases.push(alias),
                            None => features |= targets.feature(&row, word)?,
                        }
                    }
                    let index = targets.family(&row, family)?;
                    targets.families[index].common.need &= features;
                    targets.families[index].common.refuse &= !features;
                    targets
                        .machines
                        .push((name.into(), row.hex(machine)?.into()));
                    targets.processors.push(format!(
                        "Processor {{ name: {name:?}, aliases: &{aliases:?}, family: Family::{}, \
                         version: [{}], machine: {}, features: Features({features:#x}), index: {} }},\n",
                        camel_case(family),
                        version.replace('.', ", "),
                        row.hex(machine)?,
                        targets.gpus.len(),
                    ));
                    targets.gpus.push((name.into(), features));
                }
                ["covers", generic, ref gpus @ ..] => {
                    let machine = |name: &str| {
                        let known = targets.machines.iter().find(|it| it.0 == name);
                        known
                            .map(|it| it.1)
                            .ok_or_else(|| row.error(format!("unknown GPU `{name}`")))
                    };
                    for gpu in gpus {
                        targets.covered.push((machine(generic)?, machine(gpu)?));
                    }
                }
                _ => {
                    let kinds = "an option, feature, mattr, alternative, family, gpu or covers row";
                    return Err(row.error(format!("expected {kinds}")));
                }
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

    /// A family, then its parent, and so on.
    pub fn ancestry(&self, family: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(family), |&family| self.families[family].parent)
    }

    pub fn is_option(&self, feature: u64) -> bool {
        self.options & feature != 0
    }

    pub fn feature_named(&self, name: &str) -> Option<u64> {
        self.features
            .iter()
            .position(|(known, _)| known == name)
            .map(|index| 1 << index)
    }

    pub fn feature(&self, row: &Row, name: &str) -> Result<u64> {
        self.feature_named(name)
            .ok_or_else(|| row.error(format!("unknown feature `{name}`")))
    }

    /// The part of a condition that the family does not decide, and that must therefore be tested
    /// at run time. It is `None` if none of the family's processors meets the condition.
    pub fn residual(&self, condition: Condition, family: usize) -> Option<Condition> {
        let common = self.families[family].common;
        let is_possible =
            condition.need & common.refuse == 0 && condition.refuse & common.need == 0;
        is_possible.then_some(Condition {
            need: condition.need & !common.need,
            refuse: condition.refuse & !common.refuse,
        })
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

    /// A line for each feature, in the order of their bits: its kind, its name and its meaning.
    pub fn legend(&self) -> String {
        let line = |(bit, (name, meaning)): (usize, &(String, String))| {
            let kind = match () {
                _ if self.options >> bit & 1 != 0 => "option",
                _ if self.families.iter().any(|it| it.name == *name) => "family",
                _ => "feature",
            };
            format!("{kind} {name} {meaning}\n")
        };
        self.features.iter().enumerate().map(line).collect()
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
        code += &format!("}}\nstatic PROCESSORS: [Processor; {count}] = [\n{rows}];\n");
        code += &format!("const COVERED: &[(u8, u8)] = &{:?};\n", self.covered);
        code + &self.emit_options()
    }

    fn emit_options(&self) -> String {
        let (mut variants, mut all, mut rows) = (String::new(), String::new(), String::new());
        for Attribute {
            name,
            feature,
            is_in_target_id,
        } in &self.attributes
        {
            let (variant, feature) = (camel_case(feature), feature.to_uppercase());
            variants += &format!("    /// `{name}`\n    {variant},\n");
            all += &format!("TargetOption::{variant}, ");
            rows += &format!("({name:?}, Features::{feature}, {is_in_target_id}), ");
        }
        let (count, alternatives) = (self.attributes.len(), self.alternatives.join(", "));
        format!(
            "/// An option that a target's name, or LLVM's `-mattr`, turns on and off.\n\
             #[derive(Clone, Copy, Debug, PartialEq, Eq)]\npub enum TargetOption {{\n{variants}}}\n\
             impl TargetOption {{ pub const ALL: [TargetOption; {count}] = [{all}]; }}\n\
             const OPTIONS: [(&str, Features, bool); {count}] = [{rows}];\n\
             const ALTERNATIVES: &[Alternative] = &[{alternatives}];\n"
        )
    }
}

pub fn camel_case(name: &str) -> String {
    name.split('_')
        .map(|word| word[..1].to_uppercase() + &word[1..])
        .collect()
}
