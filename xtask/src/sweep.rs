//! Finding a GPU's instructions by sweeping opcode fields through LLVM's disassembler.

use crate::config::Config;
use crate::mc::{BUFFERED_STATEMENTS, Mc, Outcome, diagnostic, encoded};
use crate::tools::Wavesmith;
use anyhow::{Result, ensure};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// The fixed bits of an encoding's first word, and the bits that hold its opcode in any family.
const SHORT_ENCODINGS: [(u32, u32); 6] = [
    (0x8000_0000, 0x3f80_0000), // SOP2, SOPK
    (0xbe80_0000, 0x0000_ff00), // SOP1
    (0xbf00_0000, 0x00ff_0000), // SOPC, SOPP
    (0x0000_0000, 0x7e00_0000), // VOP2
    (0x7c00_0000, 0x01fe_0000), // VOPC
    (0x7e00_0000, 0x0001_fe00), // VOP1
];
/// Values to try as the first source of a short encoding: an SGPR, a VGPR, both numbers that m0
/// has had, and the two that announce an SDWA or a DPP word.
const SHORT_FILLS: [[u32; 2]; 6] = [
    [0, 0],
    [0x100, 0],
    [0x7c, 0],
    [0x7d, 0],
    [0xf9, 0x0006_0600],
    [0xfa, 0xff00_e400],
];

/// Longer encodings keep their opcode in different places, so every bit that could hold one is swept.
const LONG_ENCODING: (u32, u32) = (0xc000_0000, 0x3fff_e000);
/// Many instructions decode only with some value in another field.
const LONG_FILLS: [[u32; 2]; 12] = [
    [0, 0],
    [0, 0x0000_0100],     // one VGPR source
    [0, 0x0002_0100],     // two
    [0, 0x0402_0100],     // three
    [0x100, 0x0000_0100], // VOPD; an image's dmask
    [0x101, 0],           // the high bit of a gfx10 image opcode
    [0x1f01, 0],          // the same, with every channel
    [0, 0x007c_0000],     // no scalar address, in each generation's way
    [0, 0x007d_0000],
    [0, 0x007f_0000],
    [0x7c, 0],
    [0, 0x1800_0000], // the default op_sel_hi
];

/// How many statements of each mnemonic and size are tried.
const SAMPLES: usize = 24;

#[derive(clap::Args)]
pub struct Options {
    /// The GPU, with any features, as in gfx1201,+real-true16
    target: String,
    /// Compare with what Wavesmith has for this GPU, if it does not know TARGET yet
    #[arg(long, value_name = "TARGET")]
    like: Option<String>,
    /// The llvm-mc to ask [default: the reference for TARGET]
    #[arg(long, value_name = "PATH")]
    llvm_mc: Option<PathBuf>,
    #[command(flatten)]
    wavesmith: Wavesmith,
}

pub fn run(options: &Options) -> Result<()> {
    let config = Config(options.target.clone());
    let llvm = Mc::llvm(
        options.llvm_mc.clone().unwrap_or(config.reference().into()),
        &config,
    );
    let like = options.like.clone().map_or(config.clone(), Config);
    let ours = Mc::wavesmith(&options.wavesmith.path()?, &like);
    llvm.check()?;
    ours.check()?;
    let trial = llvm.run(&["-disassemble"], &line([0xbf80_0000, 0]))?;
    ensure!(
        trial.stdout.contains("s_nop"),
        "LLVM cannot disassemble {}",
        config.gpu()
    );

    let words = words();
    let batches = words
        .par_chunks(8192)
        .map(|words| disassemble(&llvm, words));
    let mut forms = BTreeMap::<_, BTreeSet<_>>::new();
    for (bytes, text) in batches.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        // Keep the shortest statements, which have the fewest modifiers.
        let samples = forms
            .entry((mnemonic(&text).to_owned(), bytes.len()))
            .or_default();
        samples.insert((text.len(), text, bytes));
        if samples.len() > SAMPLES {
            samples.pop_last();
        }
    }
    let samples: Vec<_> = forms.values().flatten().collect();
    let statements: Vec<_> = samples.iter().map(|(_, text, _)| text.as_str()).collect();
    let outcomes = llvm
        .assemble(&statements)?
        .into_iter()
        .zip(ours.assemble(&statements)?);

    let mut known = BTreeSet::new();
    let mut lacking = BTreeMap::new();
    for ((_, text, bytes), (theirs, ours)) in samples.into_iter().zip(outcomes) {
        let gives_bytes = |outcome: &Outcome| matches!(outcome, Outcome::Encoded { bytes: given, .. } if given == bytes);
        if gives_bytes(&theirs) {
            known.insert(mnemonic(text));
            if !gives_bytes(&ours) {
                lacking.entry(mnemonic(text)).or_insert((text, bytes));
            }
        }
    }
    for (text, bytes) in lacking.values() {
        println!("{text}\t{bytes}");
    }
    eprintln!(
        "{} encodings gave {} mnemonics and forms that assemble back",
        words.len(),
        known.len()
    );
    ensure!(
        lacking.is_empty(),
        "Wavesmith lacks {} of them, or gives other bytes",
        lacking.len()
    );
    Ok(())
}

fn mnemonic(statement: &str) -> &str {
    statement.split(' ').next().unwrap_or_default()
}

fn words() -> Vec<[u32; 2]> {
    let short = SHORT_ENCODINGS.map(|encoding| (encoding, &SHORT_FILLS[..]));
    let mut words = Vec::new();
    for ((fixed, field), fills) in short.into_iter().chain([(LONG_ENCODING, &LONG_FILLS[..])]) {
        let shift = field.trailing_zeros();
        for [low, second] in fills {
            words.extend(
                (0..=field >> shift).map(|opcode| [fixed | opcode << shift | low, *second]),
            );
        }
    }
    words
}

/// A line for the disassembler: the two words, a third for the longest encodings, and one byte too
/// many. LLVM warns of that byte on every line, which shows how far it got if it crashes.
fn line(words: [u32; 2]) -> String {
    let bytes = words.into_iter().flat_map(u32::to_le_bytes);
    format!(
        "[{}0 0 0 0 0]\n",
        bytes.map(|byte| format!("{byte} ")).collect::<String>()
    )
}

/// The bytes and text of whatever decodes. Words that crash LLVM are left out.
fn disassemble(llvm: &Mc, words: &[[u32; 2]]) -> Result<BTreeSet<(String, String)>> {
    let mut lines: Vec<_> = words.iter().copied().map(line).collect();
    let mut found = BTreeSet::new();
    loop {
        let run = llvm.run(&["-disassemble"], &lines.concat())?;
        found.extend(run.stdout.lines().filter_map(encoded));
        let finished = run
            .stderr
            .lines()
            .rev()
            .find_map(diagnostic)
            .map_or(0, |(line, ..)| line);
        if !run.crashed || finished >= lines.len() {
            return Ok(found);
        }
        lines.remove(finished);
        lines.drain(..finished.saturating_sub(BUFFERED_STATEMENTS / 10));
    }
}
