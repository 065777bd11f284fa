//! `hazards.txt`: the pairs of instructions that must be kept apart.

use crate::effects::Effects;
use crate::hardware::Hardware;
use crate::pattern;
use crate::table::{Result, Row, Table};
use crate::targets::camel_case;
use std::collections::HashMap;

const RELATIONS: [&str; 6] = [
    "same",
    "skewed",
    "same_opcode",
    "other_opcode",
    "both_sides",
    "uncounted",
];

pub fn compile(table: &Table, effects: &Effects, hardware: &Hardware) -> Result<String> {
    let (mut cures, mut hazards, mut rules) = (HashMap::new(), Vec::new(), Vec::new());
    for row in table.nested_records() {
        match (row.indented, &row.words[..], hazards.len()) {
            (false, ["cure", name, text @ ..], _) => _ = cures.insert(*name, text.join(" ")),
            (false, ["hazard", name, message @ ..], _) => {
                let message = message.join(" ");
                hazards.push(format!(
                    "Hazard {{ name: {name:?}, message: {message:?} }},\n"
                ));
            }
            (true, [gpus, first, second, distance, options @ ..], count @ 1..) => {
                rules.push(format!(
                    "Rule {{ hazard: &HAZARDS[{}], gpus: {}, first: {}, second: {}, {}, {} }},\n",
                    count - 1,
                    hardware.gpus(&row, gpus)?.emit(),
                    pattern::emit(&row, first, effects)?,
                    pattern::emit(&row, second, effects)?,
                    emit_distance(&row, distance)?,
                    emit_options(&row, options, effects, &cures)?,
                ));
            }
            _ => return Err(row.error("expected `cure`, `hazard`, or an indented row of a hazard")),
        }
    }
    Ok(format!(
        "pub static HAZARDS: [Hazard; {}] = [\n{}];\nstatic RULES: [Rule; {}] = [\n{}];\n",
        hazards.len(),
        hazards.concat(),
        rules.len(),
        rules.concat(),
    ))
}

fn emit_distance(row: &Row, text: &str) -> Result<String> {
    let (count, clock) = match (text, text.strip_suffix("valu")) {
        ("ever", _) => ("1", "Stopped"),
        (_, Some(count)) => (count, "Valu"),
        (count, None) => (count, "WaitStates"),
    };
    let extra = count.strip_prefix("passes");
    let (distance, adds_passes) = (row.number(extra.unwrap_or(count))?, extra.is_some());
    Ok(format!(
        "clock: Clock::{clock}, distance: {distance}, adds_passes: {adds_passes}"
    ))
}

fn emit_options(
    row: &Row,
    options: &[&str],
    effects: &Effects,
    cures: &HashMap<&str, String>,
) -> Result<String> {
    let (mut fields, mut until) = (String::new(), String::new());
    for &option in options {
        let pattern = |text| pattern::emit(row, text, effects);
        match option.split_once('=').unwrap_or((option, "")) {
            (name, "") if RELATIONS.contains(&name) => {
                fields += &format!("overlap: Overlap::{}, ", camel_case(name));
            }
            (name @ ("llvm_only" | "rewritable" | "beyond_llvm"), "") => {
                fields += &format!("is_{name}: true, ")
            }
            ("pairs", "") => fields += "arms_pairs: true, ",
            ("until", text) => until += &(pattern(text)? + ", "),
            (name @ ("across" | "after" | "twice"), text) => {
                fields += &format!("{name}: Some({}), ", pattern(text)?);
            }
            ("cure", name) if cures.contains_key(name) => {
                fields += &format!("cure: Some({:?}), ", cures[name]);
            }
            _ => {
                return Err(row.error(format!("`{option}` is no option, or names no earlier cure")));
            }
        }
    }
    Ok(format!("{fields}until: &[{until}], ..Rule::PLAIN"))
}
