//! `hardware.txt`: each GPU's limits and behaviour, and the sets of GPUs that other tables name.

use crate::glob;
use crate::table::{Result, Row, Table};
use crate::targets::{Condition, Targets};

/// The targets that a row is for.
#[derive(Clone, Copy)]
pub struct Gpus {
    /// A bit for each processor.
    processors: u128,
    options: Condition,
    needs_xnack: bool,
}

pub struct Hardware<'a> {
    targets: &'a Targets,
    /// Names and meanings.
    limits: Vec<(&'a str, String)>,
    /// For each processor, a figure for each limit.
    figures: Vec<Vec<i64>>,
    /// Names, meanings, and a bit for each processor.
    behaviours: Vec<(&'a str, String, u128)>,
}

impl Gpus {
    pub fn has(self, processor: usize) -> bool {
        self.processors >> processor & 1 != 0
    }

    pub fn emit(self) -> String {
        let (processors, options) = (self.processors, self.options.emit());
        let needs_xnack = self.needs_xnack;
        format!(
            "Gpus {{ processors: {processors:#x}, options: {options}, needs_xnack: {needs_xnack} }}"
        )
    }
}

impl<'a> Hardware<'a> {
    pub fn parse(table: &'a Table, targets: &'a Targets) -> Result<Self> {
        if targets.gpus.len() > u128::BITS as usize {
            return Err("targets.txt: a set of GPUs has room for 128".into());
        }
        let mut all = Hardware {
            targets,
            limits: Vec::new(),
            figures: vec![Vec::new(); targets.gpus.len()],
            behaviours: Vec::new(),
        };
        for row in table.records() {
            match row.words[..] {
                ["limit", name, ref meaning @ ..] => all.limits.push((name, meaning.join(" "))),
                ["limits", gpus, ref figures @ ..] if figures.len() == all.limits.len() => {
                    let gpus = all.gpus(&row, gpus)?;
                    let figures = figures.iter().map(|it| row.number(it));
                    let figures = figures.collect::<Result<Vec<_>>>()?;
                    for gpu in (0..targets.gpus.len()).filter(|&it| gpus.has(it)) {
                        all.figures[gpu].clone_from(&figures);
                    }
                }
                ["has", name, _, ..] => {
                    let ((head, meaning), mut processors) = (row.split_at_colon()?, 0);
                    for gpus in head.iter().skip(2) {
                        processors |= all.gpus(&row, gpus)?.processors;
                    }
                    all.behaviours.push((name, meaning.join(" "), processors));
                }
                _ => return Err(row.error("expected `limit`, `has`, or `limits` and every figure")),
            }
        }
        match (all.figures.iter()).position(|it| it.len() != all.limits.len()) {
            Some(gpu) => Err(format!(
                "hardware.txt: {} has no limits",
                targets.gpus[gpu].0
            )),
            None => Ok(all),
        }
    }

    pub fn gpus(&self, row: &Row, text: &str) -> Result<Gpus> {
        let set = |holds: &dyn Fn(&(String, u64)) -> bool| {
            (self.targets.gpus.iter().rev()).fold(0, |set, it| set << 1 | u128::from(holds(it)))
        };
        let mut gpus = Gpus {
            processors: set(&|_| true),
            options: Condition::default(),
            needs_xnack: false,
        };
        for word in text.split(',').filter(|&it| it != "any") {
            let name = word.trim_start_matches('!');
            let behaviour = self.behaviours.iter().find(|it| it.0 == name);
            gpus.needs_xnack |= word == "xnack";
            let members = match (self.targets.feature_named(name), behaviour) {
                (Some(bit), _) if self.targets.is_option(bit) && word != "xnack" => {
                    gpus.options = gpus.options.and(self.targets.condition(row, word)?);
                    continue;
                }
                (Some(bit), _) => set(&|it| it.1 & bit != 0),
                (_, Some(behaviour)) => behaviour.2,
                _ => set(&|it| glob::matches(name, &it.0)),
            };
            if members == 0 {
                return Err(row.error(format!("`{name}` names no GPU")));
            }
            gpus.processors &= if name == word { members } else { !members };
        }
        Ok(gpus)
    }

    pub fn emit(&self) -> String {
        let mut code = String::from("/// A row of `tables/hardware.txt`.\npub struct Hardware {\n");
        for (name, meaning) in &self.limits {
            code += &format!("    /// {meaning}\n    pub {name}: u32,\n");
        }
        for (name, meaning, _) in &self.behaviours {
            code += &format!("    /// {meaning}\n    pub has_{name}: bool,\n");
        }
        code += &format!(
            "}}\nstatic HARDWARE: [Hardware; {}] = [\n",
            self.figures.len()
        );
        for (gpu, figures) in self.figures.iter().enumerate() {
            code += "Hardware { ";
            for ((name, _), figure) in self.limits.iter().zip(figures) {
                code += &format!("{name}: {figure}, ");
            }
            for (name, _, processors) in &self.behaviours {
                code += &format!("has_{name}: {}, ", processors >> gpu & 1 != 0);
            }
            code += "},\n";
        }
        code + "];\n"
    }
}
