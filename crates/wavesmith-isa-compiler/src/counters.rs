//! `counters.txt`: each GPU's wait counters, and the instructions that raise and drain them.

use crate::effects::Effects;
use crate::hardware::{Gpus, Hardware};
use crate::interner::Interner;
use crate::pattern;
use crate::table::{Result, Row, Table};
use crate::targets::{Targets, camel_case};

/// A counter on some GPUs.
struct Layout<'a> {
    row: Row<'a>,
    counter: usize,
    gpus: Gpus,
    name: &'a str,
    /// Mnemonics and fields.
    waits: Vec<(&'a str, &'a str)>,
    spelling: String,
}

pub struct Counters<'a> {
    pub targets: &'a Targets,
    pub effects: &'a Effects<'a>,
    pub hardware: &'a Hardware<'a>,
    /// `names.txt`, which has the masks of the counters that operands name.
    pub names: &'a Table,
}

impl Counters<'_> {
    pub fn compile(&self, table: &Table) -> Result<String> {
        let (mut counters, mut layouts) = (Vec::<(&str, String)>::new(), Vec::new());
        let [mut drains, mut dependencies, mut modes, mut mode_names] = [const { Vec::new() }; 4];
        let mut groups = Vec::<String>::new();
        for row in table.rows() {
            let gpus = |text| self.hardware.gpus(&row, text);
            let pattern = |text| pattern::emit(&row, text, self.effects);
            let counter = |name: &str| match counters.iter().any(|it| it.0 == name) {
                true => Ok(format!("Counter::{}", camel_case(name))),
                false => Err(row.error(format!("unknown counter `{name}`"))),
            };
            match (row.indented, &row.words[..], groups.last_mut()) {
                (false, ["counter", name, meaning @ ..], _) => {
                    counters.push((name, meaning.join(" ")))
                }
                (true, [on, name, _, ..], None) if !counters.is_empty() => {
                    let (head, spelling) = row.split_at_colon()?;
                    let waits = head.iter().skip(2).map(|it| it.split_once(':'));
                    let waits = waits
                        .collect::<Option<Vec<_>>>()
                        .filter(|it| !it.is_empty());
                    layouts.push(Layout {
                        counter: counters.len() - 1,
                        gpus: gpus(on)?,
                        name,
                        waits: waits.ok_or_else(|| row.error("expected MNEMONIC:FIELD"))?,
                        spelling: spelling.join(" "),
                        row: row.clone(),
                    });
                }
                (false, ["drains", on, who, what], _) => {
                    let what = match *what {
                        "all" => "None".into(),
                        name => format!("Some({})", counter(name)?),
                    };
                    drains.push(format!(
                        "({}, {}, {what}),\n",
                        gpus(on)?.emit(),
                        pattern(who)?
                    ));
                }
                (false, ["dependency", name, field], _) => {
                    let bit = self.effects.traits.need(&row, name)?;
                    let mask = self.mask(&row, field, 0)?;
                    dependencies.push(format!("({mask:#x}, Traits({bit:#x})),\n"));
                }
                (false, ["mode", name, on, register, bit, meaning @ ..], _) => {
                    let (name, meaning, number) =
                        (name.to_uppercase(), meaning.join(" "), modes.len());
                    mode_names.push(format!(
                        "/// {meaning}\npub const {name}: Modes = Modes(1 << {number});\n"
                    ));
                    let (register, bit) = (row.number(register)?, row.number(bit)?);
                    modes.push(format!("({}, {register}, {bit}),\n", gpus(on)?.emit()));
                }
                (false, ["raises"], _) => groups.push(String::new()),
                (true, [on, who, what, queue, guarded, mode @ ..], Some(group)) => {
                    *group += &format!(
                        "Raise {{ gpus: {}, pattern: {}, mode: Modes::{}, \
                         event: Event {{ counter: {}, queue: Queue::{}, guarded: Guarded::{} }} }},\n",
                        gpus(on)?.emit(),
                        pattern(who)?,
                        mode.first().unwrap_or(&"none").to_uppercase(),
                        counter(what)?,
                        camel_case(queue),
                        camel_case(guarded),
                    );
                }
                _ => {
                    return Err(
                        row.error("expected a counter, drains, dependency, mode or raises row")
                    );
                }
            }
        }
        let groups = Vec::from_iter(groups.iter().map(|it| format!("&[\n{it}],\n")));
        let array = |name: &str, of: &str, rows: &[String]| {
            format!(
                "static {name}: [{of}; {}] = [\n{}];\n",
                rows.len(),
                rows.concat()
            )
        };
        Ok([
            emit_enum(&counters),
            self.emit_layouts(&layouts, counters.len())?,
            array("DRAINS", "(Gpus, Pattern, Option<Counter>)", &drains),
            array("DEPENDENCIES", "(i64, Traits)", &dependencies),
            array("MODES", "(Gpus, u16, u16)", &modes),
            array("RAISES", "&[Raise]", &groups),
            format!("impl Modes {{\n{}}}\n", mode_names.concat()),
        ]
        .concat())
    }

    /// The mask that `field` stands for on a processor with these features.
    fn mask(&self, row: &Row, field: &str, features: u64) -> Result<i64> {
        for word in self
            .names
            .rows()
            .filter(|it| it.indented && it.words[0] == field)
        {
            let condition = word
                .words
                .get(2)
                .map(|it| self.targets.condition(&word, it));
            let condition = condition.transpose()?.unwrap_or_default();
            if features & (condition.need | condition.refuse) == condition.need {
                return word.number(word.words[1]);
            }
        }
        row.number(field)
    }

    fn emit_layouts(&self, layouts: &[Layout], count: usize) -> Result<String> {
        let (mut sets, mut indices) = (Interner::default(), Vec::new());
        for (gpu, (_, features)) in self.targets.gpus.iter().enumerate() {
            let (mut limits, mut words, mut waits) =
                (vec![0; count], vec![("", ""); count], String::new());
            for layout in layouts.iter().filter(|it| it.gpus.has(gpu)) {
                let (row, counter) = (&layout.row, layout.counter);
                words[counter] = (layout.name, &layout.spelling);
                // The first comes last, so that it is the one to set the limit.
                for (mnemonic, field) in layout.waits.iter().rev() {
                    if self.effects.mnemonics.binary_search(mnemonic).is_err() {
                        return Err(row.error(format!("`{mnemonic}` is no instruction")));
                    }
                    let mask = self.mask(row, field, *features)?;
                    limits[counter] = (1 << mask.count_ones()) - 1;
                    waits += &format!("(Opcode::{mnemonic}, Counter::ALL[{counter}], {mask:#x}), ");
                }
            }
            indices.push(sets.add(format!(
                "Layout {{ limits: {limits:?}, words: {words:?}, waits: &[{waits}] }},\n"
            )));
        }
        Ok(format!(
            "static LAYOUTS: [Layout; {}] = [\n{}];\nstatic LAYOUT_OF: [u8; {}] = {indices:?};\n",
            sets.values.len(),
            sets.values.concat(),
            indices.len(),
        ))
    }
}

fn emit_enum(counters: &[(&str, String)]) -> String {
    let (mut variants, mut all) = (String::new(), String::new());
    for (name, meaning) in counters {
        variants += &format!("    /// {meaning}\n    {},\n", camel_case(name));
        all += &format!("Counter::{}, ", camel_case(name));
    }
    format!(
        "/// A wait counter, by its name from gfx12 on.\n\
         #[derive(Clone, Copy, Debug, PartialEq, Eq)]\npub enum Counter {{\n{variants}}}\n\
         impl Counter {{ pub const ALL: [Counter; {}] = [{all}]; }}\n",
        counters.len()
    )
}
