//! The text of the workloads.

use crate::objects::{compile, standalone_kernels};
use anyhow::Result;
use regex_lite::{Captures, Regex};
use std::collections::HashMap;

/// A name for a range of registers, as kernel generators give them: a file, a name and its base.
pub type RegisterName = (&'static str, String, u32);

const REGISTER_NAMES: [(&str, &str, u32); 8] = [
    ("v", "vgprLocalReadAddrA", 0),
    ("v", "vgprValuA_X0_I0", 4),
    ("v", "vgprG2LB", 12),
    ("v", "vgprValuC", 20),
    ("s", "sgprKernArgAddress", 0),
    ("s", "sgprSrdA", 4),
    ("s", "sgprSizesFree", 12),
    ("s", "sgprTmp", 20),
];
pub const COMMENTS: [&str; 4] = [
    "add offset to the address",
    "L -> Reg lro=0 swapByteOffset=0 ti=64 vIdx=0 rIdx=0",
    "accumulate",
    "check whether this is the last iteration",
];

/// The same instructions with registers by name, and a comment on each.
pub fn symbolic(flat: &str) -> Result<String> {
    let names = REGISTER_NAMES.map(|(file, name, base)| (file, name.into(), base));
    let lines = with_names(&Vec::from_iter(flat.lines()), &names)?;
    let lines = lines.iter().zip(COMMENTS.iter().cycle());
    let lines = lines.map(|(line, comment)| format!("{line:50} // {comment}\n"));
    Ok(definitions(&names) + &String::from_iter(lines))
}

pub fn definitions(names: &[RegisterName]) -> String {
    String::from_iter(
        names
            .iter()
            .map(|(_, name, base)| format!(".set {name}, {base}\n")),
    )
}

/// Writes `v32` as `v[vgprValuC+12]`, say.
pub fn with_names(lines: &[&str], names: &[RegisterName]) -> Result<Vec<String>> {
    let register = Regex::new(r"\b([vs])(?:(\d+)\b|\[(\d+):(\d+)\])")?;
    let by_name = |found: &Captures| {
        let number = |group| {
            found
                .get(group)
                .and_then(|digits| digits.as_str().parse::<u32>().ok())
        };
        let (file, first) = (&found[1], number(2).or(number(3)).unwrap_or(0));
        let range = names
            .iter()
            .rfind(|range| range.0 == file && range.2 <= first);
        let (_, name, base) = range.unwrap_or(&names[0]);
        let start = format!("{name}+{}", first - base);
        match number(4) {
            Some(last) => format!("{file}[{start}:{start}+{}]", last - first),
            None => format!("{file}[{start}]"),
        }
    };
    let mut rewritten = HashMap::new();
    let lines = lines.iter().map(|line| {
        let known = rewritten.entry(line);
        known
            .or_insert_with(|| register.replace_all(line, by_name))
            .to_string()
    });
    Ok(lines.collect())
}

/// Nested macros that expand to `instructions`, in hundreds.
pub fn macros(instructions: usize) -> String {
    format!(
        "TILES = {}\n{}",
        instructions / 100,
        include_str!("macros.s")
    )
}

/// A whole gfx90a kernel, with its descriptor and metadata. It ends with `s_endpgm`.
pub fn kernel(name: &str, body: &[&str]) -> String {
    include_str!("kernel.s")
        .replace("NAME", name)
        .replace("BODY", &body.join("\n"))
}

/// The instructions and block labels of clang's output for `xtask/kernels`, repeated with fresh
/// labels until there are at least `instructions`.
pub fn compiled(gpu: &str, instructions: usize) -> Result<String> {
    let is_instruction = |line: &&str| {
        line.strip_prefix('\t')
            .is_some_and(|rest| rest.starts_with(char::is_lowercase))
    };
    let (mut once, mut count) = (String::new(), 0);
    for (index, kernel) in standalone_kernels()?.iter().enumerate() {
        let text = compile(kernel, gpu, "-O2")?;
        count += text.lines().filter(is_instruction).count();
        for line in text
            .lines()
            .filter(|line| is_instruction(line) || line.starts_with(".LBB"))
        {
            once += &(line.replace(".LBB", &format!(".LBB{index}_")) + "\n");
        }
    }
    let copies = 0..instructions.div_ceil(count);
    Ok(copies
        .map(|copy| once.replace(".LBB", &format!(".LBB{copy}_")))
        .collect())
}
