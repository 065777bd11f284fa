//! The core cases: `mc` must give the verdict, bytes and text that llvm-mc 22.1.8 gave.
//!
//! A file is named for its GPU and `-mattr` features. Each row has a statement, its bytes or
//! `error`, and the text that LLVM prints for it, separated by tabs.

use std::fs;
use std::path::Path;
use std::process::Command;

/// For each statement, the two columns that follow it in a row.
fn assemble(config: &str, statements: &[&str]) -> Vec<String> {
    // A label tells whose output follows. The blank line keeps an error from hiding the next label.
    let numbered = statements.iter().enumerate();
    let source = String::from_iter(numbered.map(|(at, it)| format!("case{at}:\n{it}\n\n")));
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("cases.s"), source).unwrap();
    let (gpu, features) = config.split_once(',').unwrap_or((config, ""));
    let output = Command::new(env!("CARGO_BIN_EXE_wavesmith"))
        .args("mc cases.s -triple=amdgcn-amd-amdhsa -show-encoding".split(' '))
        .args([format!("-mcpu={gpu}"), format!("-mattr={features}")])
        .current_dir(&folder)
        .output()
        .unwrap();

    let mut results = Vec::new();
    for line in String::from_utf8(output.stdout).unwrap().lines() {
        if line.starts_with("case") {
            results.push(String::new());
        } else if let Some((text, bytes)) = line.split_once("; encoding: ") {
            let bytes = bytes.replace("0x", "").replace(['[', ',', ']'], "");
            let text = Vec::from_iter(text.split_whitespace()).join(" ");
            *results.last_mut().unwrap() = format!("{bytes}\t{text}");
        }
    }
    assert_eq!(results.len(), statements.len(), "{config}");
    for line in String::from_utf8(output.stderr).unwrap().lines() {
        if let ["cases.s", number, _, " error", ..] = Vec::from_iter(line.split(':'))[..] {
            results[(number.parse::<usize>().unwrap() - 1) / 3] = "error\t".into();
        }
    }
    results
}

#[test]
fn statements_give_llvms_verdict_bytes_and_text() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance");
    let (mut count, mut wrong) = (0, Vec::new());
    for entry in folder.read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let Some(config) = name.strip_suffix(".tsv") else {
            continue;
        };
        let text = fs::read_to_string(folder.join(&name)).unwrap();
        let rows = text.lines().map(|row| row.split_once('\t').unwrap());
        let (statements, recorded): (Vec<_>, Vec<_>) = rows.unzip();
        for (at, actual) in assemble(config, &statements).iter().enumerate() {
            let (statement, expected) = (statements[at], recorded[at]);
            if actual != expected {
                wrong.push(format!(
                    "{config}: {statement}\n  {actual}, not\n  {expected}"
                ));
            }
        }
        count += statements.len();
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(count >= 2257, "only {count} cases were found");
}
