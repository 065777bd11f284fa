//! Every form of every instruction against bytes recorded from LLVM.
//!
//! `encodings/CONFIG.tsv` has the example of each form. After a change to the tables, `BLESS=1`
//! rewrites the statements, and `cargo xtask record` then gives the new ones their bytes.
//! `rules/CONFIG.tsv` holds statements at the edges of the rules, and refusals.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use wavesmith_isa::{Inst, Target, examples};
use wavesmith_text::{Cursor, Fault, Literals, Severity};

/// Reads a configuration such as `gfx1100,-real-true16`.
fn target_of(config: &str) -> Target {
    let mut parts = config.split(',');
    let mut target = Target::parse(parts.next().unwrap()).unwrap();
    parts.for_each(|option| {
        target
            .set_option(&option[1..], option.starts_with('+'))
            .unwrap()
    });
    target
}

/// The files of a folder, each with the target that its name gives.
fn recordings(folder: &str) -> Vec<(PathBuf, Target, String)> {
    let entries = std::fs::read_dir(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests")
            .join(folder),
    )
    .unwrap();
    let read = |path: PathBuf| {
        let target = target_of(path.file_stem().unwrap().to_str().unwrap());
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

struct Assembled {
    /// Hexadecimal, or `error`.
    bytes: String,
    printed: String,
    faults: Vec<Fault>,
}

fn assemble(statement: &str, target: &Target) -> Assembled {
    let (mut cursor, mut literals, mut inst) = (
        Cursor::new(statement.as_bytes()),
        Literals::default(),
        Inst::default(),
    );
    let mnemonic = cursor.token_span();
    cursor.name();
    if let Err(fault) = inst.parse(target, mnemonic, &mut cursor, &mut literals) {
        return Assembled {
            bytes: "error".into(),
            printed: String::new(),
            faults: vec![fault],
        };
    }
    let mut printed = Vec::new();
    inst.print(target, &literals, &mut printed);
    let bytes = inst
        .bytes()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    Assembled {
        bytes,
        printed: String::from_utf8(printed).unwrap(),
        faults: literals.reported,
    }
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
            let bytes = assemble(statement, &target).bytes;
            if bytes != recorded {
                faults.push(format!("{target}: {statement}: {bytes}, not {recorded}"));
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn printed_text_assembles_to_the_same_bytes() {
    // For these LLVM, and so `mc`, prints less than was written.
    let lossy = [
        "v_nop_",
        "v_clrexcp_",
        "v_pipeflush_",
        "v_pk_fmac_f16_sdwa",
        "v_cvt_pk_f16_bf8_",
        "v_cvt_pk_f16_fp8_",
    ];
    let is_lossy = |statement: &str| lossy.iter().any(|name| statement.starts_with(name));
    let mut faults = Vec::new();
    for (_, target, text) in recordings("encodings") {
        for (statement, _) in rows(&text).filter(|(statement, _)| !is_lossy(statement)) {
            let Assembled { bytes, printed, .. } = assemble(statement, &target);
            if assemble(&printed, &target).bytes != bytes {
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

#[test]
fn dropped_spellings_need_legacy_and_say_so() {
    for (config, row) in rows(include_str!("legacy.tsv")) {
        let (statement, recorded) = row.split_once('\t').unwrap();
        let mut target = target_of(config);
        let help = assemble(statement, &target).faults[0]
            .help
            .clone()
            .unwrap_or_default();
        assert!(help.contains("--legacy"), "{config}: {statement}: {help}");
        target.set_legacy(true);
        assert_eq!(
            assemble(statement, &target).bytes,
            recorded,
            "{config}: {statement}"
        );
    }
}

#[test]
fn traps_keep_the_bytes_and_are_reported() {
    for (config, row) in rows(include_str!("traps.tsv")) {
        let [statement, recorded, name] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let Assembled { bytes, faults, .. } = assemble(statement, &target_of(config));
        let reported: Vec<_> = faults
            .iter()
            .map(|fault| (fault.severity, fault.name))
            .collect();
        assert_eq!(
            (bytes.as_str(), reported),
            (recorded, vec![(Severity::Trap, name)]),
            "{config}: {statement}"
        );
    }
}
