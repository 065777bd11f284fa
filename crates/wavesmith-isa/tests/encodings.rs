//! Every form of every instruction against bytes recorded from LLVM.
//!
//! `encodings/CONFIG.tsv` has the example of each form. After a change to the tables, `BLESS=1`
//! rewrites the statements, and `cargo xtask record` then gives the new ones their bytes.
//! `rules/CONFIG.tsv` is written by hand: statements at the edges of the rules, and refusals.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use wavesmith_isa::{Inst, Target, examples};
use wavesmith_text::{Cursor, Literals};

/// The files of a folder, each with the target that its name gives, as in `gfx1100,-real-true16`.
fn recordings(folder: &str) -> Vec<(PathBuf, Target, String)> {
    let entries = std::fs::read_dir(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests")
            .join(folder),
    )
    .unwrap();
    let read = |path: PathBuf| {
        let mut parts = path.file_stem().unwrap().to_str().unwrap().split(',');
        let mut target = Target::parse(parts.next().unwrap()).unwrap();
        parts.for_each(|option| {
            target
                .set_option(&option[1..], option.starts_with('+'))
                .unwrap()
        });
        let text = std::fs::read_to_string(&path).unwrap();
        (path, target, text)
    };
    let all: Vec<_> = entries.map(|entry| read(entry.unwrap().path())).collect();
    assert!(!all.is_empty());
    all
}

fn rows(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = text
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.split_once('\t').unwrap_or((line, "")))
}

/// Hexadecimal bytes or `error`, and the printed text.
fn assemble(statement: &str, target: &Target) -> (String, String) {
    let (mut cursor, mut literals, mut inst) = (
        Cursor::new(statement.as_bytes()),
        Literals::default(),
        Inst::default(),
    );
    let mnemonic = cursor.token_span();
    cursor.name();
    if inst
        .parse(target, mnemonic, &mut cursor, &mut literals)
        .is_err()
    {
        return ("error".into(), String::new());
    }
    let mut printed = Vec::new();
    inst.print(target, &literals, &mut printed);
    (
        inst.bytes()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect(),
        String::from_utf8(printed).unwrap(),
    )
}

fn assert_none(faults: &[String]) {
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults[..faults.len().min(40)].join("\n")
    );
}

#[test]
fn statements_give_the_recorded_bytes() {
    let mut faults = Vec::new();
    for (_, target, text) in recordings("encodings")
        .into_iter()
        .chain(recordings("rules"))
    {
        for (statement, recorded) in rows(&text) {
            let (bytes, _) = assemble(statement, &target);
            if bytes != recorded {
                faults.push(format!("{target}: {statement}: {bytes}, not {recorded}"));
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn printed_text_assembles_to_the_same_bytes() {
    let mut faults = Vec::new();
    for (_, target, text) in recordings("encodings") {
        for (statement, _) in rows(&text) {
            let (bytes, printed) = assemble(statement, &target);
            if assemble(&printed, &target).0 != bytes {
                faults.push(format!("{target}: {statement} prints as {printed}"));
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn every_form_is_recorded() {
    let mut faults = Vec::new();
    for (path, target, text) in recordings("encodings") {
        let recorded: HashMap<_, _> = rows(&text).collect();
        let mut fresh = String::new();
        for example in examples(&target) {
            match example {
                Ok(statement) => {
                    fresh += &format!(
                        "{statement}\t{}\n",
                        recorded.get(statement.as_str()).unwrap_or(&"")
                    )
                }
                Err(attempt) => {
                    faults.push(format!("{target}: no example assembles; tried {attempt}"))
                }
            }
        }
        if std::env::var_os("BLESS").is_some() {
            std::fs::write(path, fresh).unwrap();
        } else if fresh != text {
            faults.push(format!(
                "{} is out of date: run with BLESS=1, then `cargo xtask record`",
                path.display()
            ));
        }
    }
    assert_none(&faults);
}
