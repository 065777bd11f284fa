//! Asks llc what pairs of instructions need between them, and holds the rules to its answers.

use super::mutants::{Routine, is_guard, mnemonic, other_purpose, routines, weaker};
use super::{EXPERT, assembler_options, cached, describe, faults, has_expert_mode};
use crate::config::Config;
use crate::tools::{LLVM_MC, TRIPLE, in_project, output_of, work_folder};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use regex_lite::{Captures, Regex};
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use wavesmith_check::Basis;
use wavesmith_isa::{Features, Instruction, Opcode, Target, Traits};

const LLC: &str = "llc-22";
const POOL: &str = "xtask/src/check/pairs.txt";
const RECORD: &str = "crates/wavesmith-check/tests/llc.txt";
/// Matrix instructions whose latency depends on their operands' formats, so one example of each
/// mnemonic is not enough.
const MIXED_FORMATS: [&str; 8] = [
    "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[8:15], v[8:15], v[0:3]",
    "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[8:15], v[8:13], v[0:3] blgp:2",
    "v_mfma_f32_32x32x64_f8f6f4 v[0:15], v[20:25], v[20:23], v[0:15] cbsz:2 blgp:4",
    "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[8:11], v[8:11], v[0:3], v4, v5 cbsz:4 blgp:4",
    "v_mfma_scale_f32_32x32x64_f8f6f4 v[0:15], v[20:27], v[20:27], v[0:15], v30, v31",
    "v_wmma_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[8:23], v[0:7]",
    "v_wmma_f32_16x16x128_f8f6f4 v[0:7], v[8:19], v[8:23], v[0:7] matrix_a_fmt:2",
    "v_wmma_f32_16x16x128_f8f6f4 v[0:7], v[8:19], v[8:19], v[0:7] matrix_a_fmt:2 matrix_b_fmt:2",
];
const FILLER: &str = "v20 = V_MOV_B32_e32 v21";

#[derive(clap::Args)]
pub struct Options {
    /// Write one of llc's answers of each kind to the checker's tests
    #[arg(long)]
    record: bool,
}

#[derive(Default)]
struct Verdict {
    alarms: Vec<String>,
    misses: Vec<String>,
    confirmed: usize,
    recorded: BTreeMap<String, String>,
}

pub fn run(configs: &[Config], options: &Options) -> Result<()> {
    let expert = configs.iter().filter(|it| has_expert_mode(it));
    let runs = configs.iter().map(|it| (it, false));
    let runs = Vec::from_iter(runs.chain(expert.map(|it| (it, true))));
    let verdicts = runs.par_iter().with_max_len(1).map(|&(config, is_expert)| {
        let label = label(config, is_expert);
        Ok((
            judge(config, is_expert).with_context(|| label.clone())?,
            label,
        ))
    });
    let verdicts = verdicts.collect::<Result<Vec<_>>>()?;
    let (mut recorded, mut misses, mut alarms) = (String::new(), String::new(), 0);
    for (verdict, label) in verdicts {
        verdict
            .alarms
            .iter()
            .take(20)
            .for_each(|it| println!("{label} {it}"));
        println!(
            "{label:32} {} agree, {} only in LLVM, {} only here",
            verdict.confirmed,
            verdict.misses.len(),
            verdict.alarms.len()
        );
        alarms += verdict.alarms.len();
        misses.extend(verdict.misses.iter().map(|it| format!("{label}\t{it}\n")));
        recorded.extend(verdict.recorded.into_values());
    }
    let path = work_folder("check")?.join("pair-misses.txt");
    std::fs::write(&path, misses)?;
    println!(
        "the guards that only LLVM asks for are in {}",
        path.display()
    );
    if options.record {
        let legend = "# Written by `cargo xtask check pairs --record`: a GPU, a finding, and code with the guards (+) that llc 22 put in.\n";
        std::fs::write(in_project(RECORD), format!("{legend}{recorded}"))?;
    }
    ensure!(
        alarms == 0,
        "{alarms} findings on code that llc has guarded"
    );
    Ok(())
}

fn label(config: &Config, is_expert: bool) -> String {
    config.0.clone() + if is_expert { "-expert" } else { "" }
}

fn judge(config: &Config, is_expert: bool) -> Result<Verdict> {
    let (options, text) = (assembler_options(config)?, guarded(config, is_expert)?);
    let mut verdict = Verdict::default();
    for routine in routines(&text) {
        // The assembler refuses a few of the matrix operands that llc lets through.
        let Ok(found) = faults(&routine.source(None), &options) else {
            continue;
        };
        // The manuals ask for more than llc gives here, so no weakening of its guards shows anything.
        if found.iter().any(|it| it.basis == Basis::BeyondLlvm) {
            continue;
        } else if let Some(finding) = found.first() {
            verdict.alarms.push(format!(
                "{} :: {}",
                describe(finding),
                probe(&routine).join("; ")
            ));
            continue;
        }
        let is_needed = |&at: &usize| is_guard(routine.lines[at]) && !is_conventional(&routine, at);
        let guards = Vec::from_iter((0..routine.lines.len()).filter(is_needed));
        let mut names = BTreeSet::new();
        let mut is_exact = true;
        for (index, weaker) in guards.iter().flat_map(|&at| {
            weaker(routine.lines[at])
                .into_iter()
                .map(move |it| (at, it))
        }) {
            let found = faults(&routine.source(Some((index, &weaker))), &options)?;
            is_exact &= !found.is_empty();
            names.extend(found.iter().map(|it| it.name));
        }
        let lines = probe(&routine);
        if !is_exact {
            verdict.misses.push(lines.join("; "));
        } else if !guards.is_empty() {
            verdict.confirmed += 1;
            let names = Vec::from_iter(names).join(",");
            let shape = lines.iter().map(|it| {
                if it.starts_with('+') {
                    it
                } else {
                    it.split('_').next().unwrap_or_default()
                }
            });
            let line = || format!("{} | {names} | {}\n", config.0, lines.join("; "));
            verdict
                .recorded
                .entry(format!("{names} {}", String::from_iter(shape)))
                .or_insert_with(line);
        }
    }
    Ok(verdict)
}

fn is_conventional(routine: &Routine, at: usize) -> bool {
    other_purpose(routine, at) == Some("calling convention")
}

/// The instructions that were asked about, and the guards between them.
fn probe(routine: &Routine) -> Vec<String> {
    let lines = (1..routine.lines.len()).filter(|&at| !is_conventional(routine, at));
    let lines = lines.map(|at| routine.lines[at]);
    let lines = lines.filter(|it| !matches!(mnemonic(it), "s_endpgm" | "s_delay_alu"));
    lines
        .map(|it| format!("{}{it}", if is_guard(it) { "+" } else { "" }))
        .collect()
}

fn holds(condition: &str, target: &Target) -> bool {
    let features = [
        ("gfx6", Features::GFX6),
        ("gfx7", Features::GFX7),
        ("gfx8", Features::GFX8),
        ("gfx9", Features::GFX9),
        ("gfx90a", Features::GFX90A),
        ("gfx950", Features::GFX950),
        ("gfx10", Features::GFX10),
        ("gfx103", Features::GFX103),
        ("gfx11", Features::GFX11),
        ("gfx12", Features::GFX12),
        ("gfx1250", Features::GFX1250),
        ("matrix", Features::MATRIX),
    ];
    let has = |name: &str| features.iter().any(|it| it.0 == name && target.has(it.1));
    condition
        .split(',')
        .all(|it| has(it.trim_start_matches('!')) != it.starts_with('!'))
}

/// What llc makes of every probe.
fn guarded(config: &Config, is_expert: bool) -> Result<String> {
    let target = config.target()?;
    let label = format!("pairs-{}", label(config, is_expert));
    let pool = std::fs::read_to_string(in_project(POOL))?;
    let rows = pool
        .lines()
        .filter(|it| !it.starts_with('#'))
        .filter_map(|it| it.split_once('|'));
    let rows =
        rows.filter(|(head, _)| holds(head.split_whitespace().last().unwrap_or_default(), &target));
    let (sequences, singles): (Vec<_>, Vec<_>) = rows.partition(|(_, text)| text.contains(';'));
    let mut probes = Vec::from_iter(sequences.iter().map(|it| it.1.to_string()));
    probes.extend(singles.iter().flat_map(|first| {
        singles
            .iter()
            .map(move |second| format!("{};{}", first.1, second.1))
    }));
    let matrices = matrices(config, &target, &label)?;
    let mut shapes = std::collections::HashSet::new();
    let typical = Vec::from_iter(matrices.iter().filter(|it| shapes.insert(it.shape)));
    for matrix in &matrices {
        let first = matrix.text(0, 40, 0);
        for (_, other) in singles.iter().filter(|it| it.0.starts_with("matrix ")) {
            probes.push(format!("{first};{other}"));
            if matrix.opcode.starts_with("V_MFMA") {
                probes.push(format!("{};{other}", matrix.text(128, 40, 0)));
            }
            probes.extend(
                typical
                    .iter()
                    .any(|it| it.opcode == matrix.opcode)
                    .then(|| format!("{other};{first}")),
            );
        }
        let is_typical = typical.iter().any(|it| it.opcode == matrix.opcode);
        for second in typical
            .iter()
            .copied()
            .filter(|it| is_typical && it.opcode != matrix.opcode)
            .chain([matrix])
        {
            probes.extend(
                [(0, 40), (2, 40), (128, 0)]
                    .map(|(result, a)| format!("{first};{}", second.text(result, a, result))),
            );
        }
    }
    let spelling = Spelling::new(&target)?;
    let function = |(number, probe): (usize, &String)| {
        format!(
            "---\nname: p{number}\nbody: |\n  bb.0:\n{}    S_ENDPGM 0\n...\n",
            spelling.expand(probe)
        )
    };
    let mir = String::from_iter(probes.iter().enumerate().map(function));
    cached(&label, &mir, || {
        let path = work_folder("check")?.join(format!("{label}.mir"));
        std::fs::write(&path, &mir)?;
        let mut llc = Command::new(LLC);
        llc.args(is_expert.then_some(EXPERT));
        llc.args([
            format!("-mtriple={TRIPLE}"),
            format!("-mcpu={}", config.gpu()),
            format!("-mattr={}", attributes(config)),
        ]);
        output_of(
            llc.args(["-start-before=si-insert-waitcnts", "-O0", "-o", "-"])
                .arg(path),
        )
    })
}

fn attributes(config: &Config) -> &str {
    config.0.split_once(',').map_or("", |it| it.1)
}

/// Turns the short forms of `pairs.txt` into machine IR.
struct Spelling {
    word: Regex,
    mask: &'static str,
}

impl Spelling {
    fn new(target: &Target) -> Result<Spelling> {
        let word = Regex::new(
            r"([<>]?)\b(?:([vsa])(\d+)(?:\.\.(\d+))?|(k0|vcc\w*|exec\w*|m0|scc|mode|flat_scr|lds_direct|asynccnt|src_\w+))\b",
        )?;
        Ok(Spelling {
            word,
            mask: if target.has(Features::WAVE32) {
                "$sgpr0"
            } else {
                "$sgpr0_sgpr1"
            },
        })
    }

    fn expand(&self, probe: &str) -> String {
        let repeated =
            probe
                .split(';')
                .map(str::trim)
                .flat_map(|line| match line.strip_suffix("*FILL") {
                    Some(count) => vec![FILLER; count.parse().unwrap_or(0)],
                    None => vec![line],
                });
        repeated.map(|line| self.line(line)).collect()
    }

    fn line(&self, line: &str) -> String {
        if line.ends_with(':') {
            return format!("  {line}\n");
        }
        let (line, memory) = line
            .split_once(" ::")
            .map_or((line, String::new()), |(line, it)| {
                (line, format!(" ::{it}"))
            });
        let opcode = line.rsplit("= ").next().unwrap_or_default();
        let unnamed = match &opcode[..2] {
            "S_" => "",
            "V_" => ", <mode, <exec",
            _ => ", <exec",
        };
        let register = |found: &Captures| {
            let number = |at| found.get(at).and_then(|it| it.as_str().parse::<u32>().ok());
            let name = match (number(3), found.get(5).map(|it| it.as_str())) {
                (Some(first), _) => format!(
                    "${}",
                    Vec::from_iter(
                        (first..=number(4).unwrap_or(first))
                            .map(|it| format!("{}gpr{it}", &found[2]))
                    )
                    .join("_")
                ),
                (_, Some("k0")) => self.mask.into(),
                (_, name) => format!("${}", name.unwrap_or_default()),
            };
            let prefix = [("<", "implicit "), (">", "implicit-def ")]
                .into_iter()
                .find(|it| it.0 == &found[1]);
            prefix.map_or("", |it| it.1).to_string() + &name
        };
        format!(
            "    {}{memory}\n",
            self.word.replace_all(&format!("{line}{unnamed}"), register)
        )
    }
}

struct Matrix {
    opcode: String,
    /// The file and the size of each register, or the value of a number.
    operands: Vec<Result<(char, usize), String>>,
    /// Instructions that agree in this should agree in their hazards.
    shape: (Traits, u8, usize),
}

impl Matrix {
    /// The statement, with its result, first matrix and accumulator starting at these registers.
    fn text(&self, result: usize, a: usize, accumulator: usize) -> String {
        let mut seen = 0;
        let operands = self.operands.iter().map(|operand| {
            let &(file, size) = match operand {
                Ok(register) => register,
                Err(number) => return number.clone(),
            };
            seen += 1;
            let (file, first) = match seen {
                2 if a == 0 => (self.operands[0].clone().map_or(file, |it| it.0), a),
                2 => (file, a),
                3 => (file, 64),
                1 => (file, result),
                _ if *operand == self.operands[0] => (file, accumulator),
                _ => (file, 96),
            };
            format!("{file}{first}..{}", first + size - 1)
        });
        let operands = Vec::from_iter(operands);
        format!(
            "{} = {} {}",
            operands[0],
            self.opcode,
            operands[1..].join(", ")
        )
    }
}

/// Every matrix instruction of the target. llvm-mc tells its name and operands in machine IR.
fn matrices(config: &Config, target: &Target, label: &str) -> Result<Vec<Matrix>> {
    let is_matrix = |it: &String| {
        Opcode::named(mnemonic(it).trim_end_matches("_e64"))
            .is_some_and(|it| it.traits().has(Traits::MFMA | Traits::WMMA))
    };
    // The map keeps each mnemonic's last example, which puts the result in VGPRs if any does.
    let examples = wavesmith_isa::examples(target).flatten().filter(is_matrix);
    let mut examples = BTreeMap::from_iter(examples.map(|it| (mnemonic(&it).to_string(), it)));
    let options = assembler_options(config)?;
    let mixed = MIXED_FORMATS
        .iter()
        .filter(|it| super::assemble(it, &options).is_ok());
    examples.extend(mixed.map(|it| (it.to_string(), it.to_string())));
    let path = work_folder("check")?.join(format!("{label}-matrices.s"));
    std::fs::write(&path, Vec::from_iter(examples.values().cloned()).join("\n"))?;
    let mut mc = Command::new(LLVM_MC);
    mc.args([
        format!("-triple={TRIPLE}"),
        format!("-mcpu={}", config.gpu()),
        format!("-mattr={}", attributes(config)),
    ]);
    let listing = output_of(mc.arg("-show-inst").arg(path))?;
    let (name, operand) = (
        Regex::new(r"^\d+ (\w+?)_(?:vi|gfx\w+)\b")?,
        Regex::new(r"(Reg|Imm):([\w-]+)")?,
    );
    let matrix = |(listed, example): (&str, &String)| {
        let found = name.captures(listed).with_context(|| listed.to_string())?;
        let suffix = match () {
            _ if found[0].ends_with("_vcd") => "_vgprcd_e64",
            _ if target.has(Features::MATRIX) => "_e64",
            _ if found[1].contains("twoaddr") => "",
            _ => "_twoaddr",
        };
        let operands = operand.captures_iter(listed).map(|it| match &it[1] {
            "Reg" => Ok((
                it[2]
                    .chars()
                    .next()
                    .unwrap_or_default()
                    .to_ascii_lowercase(),
                it[2].split('_').count(),
            )),
            _ => Err(it[2].to_string()),
        });
        let operands = Vec::from_iter(operands);
        let mut inst = wavesmith_isa::Inst::default();
        inst.decode(
            target,
            &super::assemble(example, &options)?
                .section_named(".text")
                .context("no code")?
                .data,
        )?;
        let instruction = Instruction::new(&inst, target);
        let shape = (
            instruction.opcode.traits(),
            instruction.passes,
            operands[0].clone().map_or(0, |it| it.1),
        );
        Ok(Matrix {
            opcode: format!("{}{suffix}", &found[1]),
            operands,
            shape,
        })
    };
    listing
        .split("<MCInst #")
        .skip(1)
        .zip(examples.values())
        .map(matrix)
        .collect()
}
