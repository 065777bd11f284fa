//! The project's own tests and examples, as material for seeds.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Of the long tables of recorded results, one row in this many is taken.
const THINNING: usize = 12;

pub struct Sample {
    /// Any text that names the GPU and the flags.
    pub setup: String,
    pub source: String,
}

/// The name and text of each file with this extension at or below a path of the repository, in a fixed order.
fn files(path: &str, extension: &str) -> Vec<(String, String)> {
    let mut pending = vec![
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../..")
            .join(path),
    ];
    let mut found = BTreeSet::<PathBuf>::new();
    while let Some(path) = pending.pop() {
        match path.read_dir() {
            Ok(entries) => pending.extend(entries.map(|it| it.unwrap().path())),
            Err(_) if path.extension() == Some(extension.as_ref()) => _ = found.insert(path),
            Err(_) => {}
        }
    }
    assert!(!found.is_empty(), "no .{extension} file in {path}");
    let read = |path: &PathBuf| {
        let text = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
        (path.file_name().unwrap().display().to_string(), text)
    };
    found.iter().map(read).collect()
}

/// Complete programs.
pub fn programs() -> Vec<Sample> {
    let folders = [
        "examples",
        "crates/wavesmith-cli/tests",
        "crates/wavesmith-disasm/tests",
    ];
    let sample = |(name, source): (String, String)| {
        let named = source.split(".amdgcn_target").nth(1).unwrap_or(&source);
        let legacy = if name == "version_2.s" { "legacy" } else { "" };
        let setup = format!("{} {legacy}", named.lines().next().unwrap_or_default());
        Sample { setup, source }
    };
    let all = folders.into_iter().flat_map(|it| files(it, "s"));
    all.map(sample).collect()
}

/// The cases of the assembler's and the checker's tests.
pub fn cases() -> Vec<Sample> {
    let mut samples = Vec::new();
    let mut add = |setup: &str, source: &str| {
        let (setup, source) = (setup.into(), format!("{source}\n"));
        samples.push(Sample { setup, source });
    };
    for folder in ["crates/wavesmith-asm/tests", "crates/wavesmith-check/tests"] {
        for (_, text) in files(folder, "txt") {
            let text = format!("\n{text}").replace("\n=== ", "\n== ");
            let cases = text.split("\n== ").skip(1);
            for (setup, rest) in cases.filter_map(|it| it.split_once('\n')) {
                // The expected result follows the last `---`. An earlier one starts YAML metadata.
                add(setup, rest.rsplit_once("\n---\n").map_or(rest, |it| it.0));
            }
        }
    }
    for (_, text) in files("crates/wavesmith-asm/tests/kernels", "tsv") {
        let rows = text.lines().filter_map(|row| row.split_once('\t'));
        for (setup, rest) in rows {
            let source = rest.split('\t').next().unwrap_or_default();
            add(setup, &source.replace('⏎', "\n").replace('⇥', "\t"));
        }
    }
    samples
}

/// Runs of recorded statements, with their bytes.
pub fn encodings() -> Vec<(Sample, Vec<u8>)> {
    let mut runs = Vec::new();
    for (setup, text) in files("crates/wavesmith-isa/tests/encodings", "tsv") {
        let rows = text.lines().filter_map(|row| row.split_once('\t'));
        for run in Vec::from_iter(rows.step_by(THINNING)).chunks(8) {
            let source = run.iter().flat_map(|row| [row.0, "\n"]).collect();
            let pairs = run.iter().flat_map(|row| row.1.as_bytes().chunks(2));
            let byte = |pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
            let setup = setup.clone();
            runs.push((Sample { setup, source }, pairs.filter_map(byte).collect()));
        }
    }
    runs
}

/// The names, such as `.rept` or `max`, that stand as whole string literals in the code at `path`.
pub fn keywords(path: &str) -> Vec<Vec<u8>> {
    let is_name = |it: &&str| {
        let is_part = |it: u8| it.is_ascii_alphanumeric() || b"._@".contains(&it);
        (2..64).contains(&it.len()) && it.bytes().all(is_part)
    };
    let texts = files(path, "rs");
    let literals = texts.iter().flat_map(|it| it.1.split('"')).filter(is_name);
    BTreeSet::from_iter(literals)
        .into_iter()
        .map(Vec::from)
        .collect()
}

/// Integers at the edges of each width, in little-endian bytes.
pub fn edge_integers() -> Vec<Vec<u8>> {
    let edges = |width: usize| {
        let top = 1u64 << (8 * width - 1);
        [0, 1, top - 1, top, !7, !0].map(|it| it.to_le_bytes()[..width].to_vec())
    };
    [2, 4, 8].into_iter().flat_map(edges).collect()
}

/// The same in source text.
pub fn edge_numbers() -> Vec<Vec<u8>> {
    let edges = |bits: u32| [(1u128 << bits) - 1, 1 << bits].map(|it| format!("{it:#x}"));
    let integers = [8, 15, 16, 31, 32, 63, 64].into_iter().flat_map(edges);
    let others = ["-1", "-9223372036854775808", "1e999", "0x1p-1074"].map(String::from);
    integers.chain(others).map(Vec::from).collect()
}
