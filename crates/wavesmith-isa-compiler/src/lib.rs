//! Compiles the tables of `wavesmith-isa` into static data. Internal to Wavesmith: no stable API.

#![forbid(unsafe_code)]

mod counters;
mod decode_index;
mod descriptions;
mod effects;
mod encodings;
mod forms;
mod glob;
mod hardware;
mod hazards;
mod instructions;
mod interner;
mod item;
mod layout;
mod names;
mod opcodes;
mod operands;
mod pattern;
mod perfect_hash;
mod slot;
mod table;
mod targets;

use counters::Counters;
use effects::Effects;
use encodings::Encodings;
use forms::{Forms, Signature};
use hardware::Hardware;
use instructions::Instructions;
use operands::Operands;
use std::collections::{HashMap, HashSet};
use std::path::Path;
pub use table::Error;
use table::{Result, Table};
use targets::Targets;

/// Everything that an instruction row refers to.
struct Tables<'a> {
    targets: Targets,
    encodings: Encodings<'a>,
    operands: Operands<'a>,
    forms: Forms<'a>,
    /// The names and traits of all forms.
    traits: HashSet<&'a str>,
    /// The roles of all forms.
    roles: HashSet<&'a str>,
    signatures: HashMap<&'a str, Signature<'a>>,
}

/// The Rust files, by name, for the tables in `folder`.
pub fn compile(folder: &Path) -> Result<Vec<(&'static str, String)>> {
    let read = |name| Table::read(folder, name);
    let (encodings, operands, forms) = (
        read("encodings.txt")?,
        read("operands.txt")?,
        read("forms.txt")?,
    );
    let (signatures, rows) = (
        Table::read_all(folder, "signatures")?,
        Table::read_all(folder, "instructions")?,
    );
    let targets = Targets::parse(&read("targets.txt")?)?;
    let forms = Forms::parse(&forms)?;
    let tables = Tables {
        encodings: Encodings::parse(&encodings, &targets)?,
        operands: Operands::parse(&operands, &targets)?,
        traits: forms
            .forms
            .values()
            .flat_map(|form| form.traits.iter().copied())
            .collect(),
        roles: forms.roles(),
        signatures: forms::parse_signatures(&signatures)?,
        forms,
        targets,
    };
    let instructions = Instructions::parse(&rows, &tables)?;
    let code = [
        tables.forms.emit(),
        tables.operands.emit(&instructions.roles(), &tables.forms),
        instructions.emit(tables.targets.families.len()),
    ];
    let (names, effects, hardware) = (
        read("names.txt")?,
        read("effects.txt")?,
        read("hardware.txt")?,
    );
    let effects = &Effects::parse(&effects, instructions.mnemonics())?;
    let hardware = &Hardware::parse(&hardware, &tables.targets)?;
    let counters = Counters {
        targets: &tables.targets,
        effects,
        hardware,
        names: &names,
    };
    Ok(vec![
        ("targets.rs", tables.targets.emit()),
        ("names.rs", names::compile(&names, &tables.targets)?),
        ("effects.rs", effects.emit()),
        ("hardware.rs", hardware.emit()),
        ("counters.rs", counters.compile(&read("counters.txt")?)?),
        (
            "hazards.rs",
            hazards::compile(&read("hazards.txt")?, effects, hardware)?,
        ),
        (
            "descriptions.rs",
            instructions
                .descriptions
                .emit(&tables, &instructions.mnemonics()),
        ),
        ("opcodes.rs", opcodes::emit(&instructions)),
        ("instructions.rs", code.concat()),
    ])
}
