//! Asks the command what `agreement.js` then asks the site.

use crate::tools::output_of;
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

/// An empty target is all of them.
const TARGETS: [&str; 6] = [
    "",
    "gfx942",
    "gfx1030",
    "gfx1201:wavefrontsize64+",
    "gfx803",
    "gfx1250",
];
/// These are asked about on the first two targets. One in `SAMPLED` of the site's other topics is on one.
const TOPICS: [&str; 9] = [
    "vreg96",
    "vreg_b96",
    "matrix",
    "fp8",
    "gfx950",
    "wave64",
    "vmcnt",
    "UNUSED_PAD",
    "hwreg",
];
const SAMPLED: usize = 16;
/// Each is asked on the target in its place, which has instructions that match it.
const PATTERNS: [&str; 6] = [
    "v_*_sdwa",
    "ds_read_b[36]*",
    "v_add_nc_[!u]??",
    "s_load_*x[2-4]",
    "v_mul*32",
    "*_e64_dpp",
];
const PAIRS: [[&str; 2]; 5] = [
    ["gfx1100", "gfx1030"],
    ["gfx950", "gfx942"],
    ["gfx803", "gfx1201"],
    ["gfx1250", "gfx1201:wavefrontsize64+"],
    ["gfx1030", "gfx1031"],
];
const INSTRUCTIONS: [[&str; 2]; 6] = [
    ["v_add_f32", "gfx1030"],
    ["v_add_u32", "gfx803"],
    ["ds_read2_b32", "gfx1201"],
    ["buffer_load_dwordx3", "gfx900"],
    ["v_mfma_f32_16x16x32_fp8_fp8", "gfx942"],
    ["v_swmmac_f32_16x16x32_f16", "gfx1201:wavefrontsize64+"],
];

/// The names of the site's topics.
fn topics(site: &Path) -> Result<Vec<String>> {
    let data = std::fs::read_to_string(site.join("data.js"))?;
    let index = data
        .lines()
        .next()
        .and_then(|it| it.strip_prefix("const INDEX = "));
    let index: Value =
        serde_json::from_str(index.context("data.js has no index")?.trim_end_matches(';'))?;
    let kinds = index["topics"]
        .as_object()
        .context("the index has no topics")?;
    let names = kinds
        .values()
        .filter_map(Value::as_object)
        .flat_map(|it| it.keys());
    Ok(names.cloned().collect())
}

/// What the command says, by the kind of question.
pub fn ask(wavesmith: &Path, site: &Path) -> Result<Value> {
    let command = |target: &str, words: &[&str]| {
        let mut command = Command::new(wavesmith);
        command.arg("isa").args(words);
        command.args((!target.is_empty()).then(|| format!("--target={target}")));
        command
    };
    // A name that the target lacks gives an error, and no lines.
    let lines = |target: &str, words: &[&str]| -> Result<Vec<Value>> {
        let output = command(target, words).args(["--format", "json"]).output()?;
        let values = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
        Ok(values.collect::<Result<_, _>>()?)
    };
    let sampled = topics(site)?;
    let sampled = sampled.iter().step_by(SAMPLED).map(String::as_str);
    let chosen = TOPICS
        .into_iter()
        .flat_map(|name| [(name, TARGETS[0]), (name, TARGETS[1])]);
    let [mut topics, mut patterns, mut pairs, mut instructions] = [const { Vec::new() }; 4];
    for (name, target) in chosen.chain(sampled.zip(TARGETS.into_iter().cycle())) {
        let mut uses = Vec::from_iter(
            lines(target, &["--uses", name])?
                .iter()
                .map(|it| json!([it["of"], it["name"]])),
        );
        uses.dedup();
        topics.push(json!({"name": name, "target": target, "uses": uses, "answers": lines(target, &[name])?}));
    }
    for (pattern, target) in PATTERNS.into_iter().zip(TARGETS.into_iter().cycle()) {
        let listing = output_of(&mut command(target, &[pattern]))?;
        let names = Vec::from_iter(
            listing
                .lines()
                .filter_map(|it| it.split(' ').next())
                .filter(|it| !it.is_empty()),
        );
        patterns.push(json!({"pattern": pattern, "target": target, "names": names}));
    }
    for [target, other] in PAIRS {
        pairs.push(
            json!({"target": target, "other": other, "gaps": lines(target, &["--not-on", other])?}),
        );
    }
    for [name, target] in INSTRUCTIONS {
        instructions.push(json!({"target": target, "answer": lines(target, &[name])?.pop()}));
    }
    Ok(
        json!({"topics": topics, "patterns": patterns, "pairs": pairs, "instructions": instructions}),
    )
}
