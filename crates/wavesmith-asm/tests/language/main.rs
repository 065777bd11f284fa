//! File-based tests of the source language.
//!
//! A case is `=== name | flags`, its source, `---` and its result. The results in `llvm/` are
//! llvm-mc's: `RECORD=llvm-mc-22` records them again. Those in `llvm-14/` are what `--legacy`
//! must give: `RECORD_LEGACY=llvm-mc-14`. Those in `own/` are diagnostics, and results that differ
//! on purpose: `BLESS=1` rewrites them.

mod describe;
mod includes;
mod inspection;
mod robustness;
mod short_cuts;
mod widths;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use wavesmith_asm::{Assembled, Included, Includes, Options, TextOutput, Traps, assemble};
use wavesmith_isa::Target;
use wavesmith_object::{Object, OsAbi};

const REFUSED: &str = "refused\n";

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/language")
        .join(name)
}

struct Folder;

impl Includes for Folder {
    fn read(&mut self, name: &str, _: &str) -> Result<Included, String> {
        let bytes = fs::read(folder("include").join(name)).map_err(|_| "no such file")?;
        Ok(Included {
            path: name.into(),
            bytes,
        })
    }
}

fn run(source: &[u8], flags: &[&str]) -> Assembled {
    let mut options = Options {
        target: Target::parse("gfx900").ok(),
        ..Options::default()
    };
    for flag in flags {
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("-mcpu", gpu) => options.target = Target::parse(gpu).ok(),
            ("-triple", "amdgcn-amd-amdpal") => options.abi = Some(OsAbi::Pal),
            ("-defsym", definition) => {
                let (name, value) = definition.split_once('=').unwrap();
                options.defines.push((name.into(), value.parse().unwrap()));
            }
            ("--legacy", _) => options.legacy = true,
            ("--warn", _) => options.traps = Traps::Warn,
            ("--allow", name) => options.allow.push(name.into()),
            ("--deny-warnings", _) => options.deny_warnings = true,
            ("--small-limits", _) => {
                (
                    options.limits.expansion,
                    options.limits.entries,
                    options.limits.diagnostics,
                ) = (100_000, 1000, 3)
            }
            ("-show-encoding", _) => options.text = TextOutput::Encodings,
            ("-E", _) => options.text = TextOutput::Expanded,
            _ => panic!("unknown flag {flag}"),
        }
    }
    assemble("case.s", source, &options, &mut Folder)
}

fn llvm_result(program: &str, source: &str, flags: &[&str]) -> String {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let name = Path::new(program).file_name().unwrap().display();
    let [input, output] = ["s", "o"].map(|extension| scratch.join(format!("{name}.{extension}")));
    fs::write(&input, source).unwrap();
    let mut command = Command::new(program);
    command
        .args(["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-filetype=obj"])
        .args(flags);
    command
        .arg("-I")
        .arg(folder("include"))
        .arg(&input)
        .arg("-o")
        .arg(&output);
    match command.output().unwrap().status.success() {
        true => describe::object(&Object::read(&fs::read(output).unwrap()).unwrap()),
        false => REFUSED.into(),
    }
}

type Outcome<'a> = &'a dyn Fn(&str, &[&str]) -> String;

/// Compares each case's result with `ours`, after replacing it with `fresh` if that is given.
fn check(name: &str, fresh: Option<Outcome>, ours: Outcome) {
    let mut failures = Vec::new();
    for entry in fs::read_dir(folder(name)).unwrap() {
        let path = entry.unwrap().path();
        let (text, mut rewritten) = (
            format!("\n{}", fs::read_to_string(&path).unwrap()),
            String::new(),
        );
        for case in text.split("\n=== ").skip(1) {
            let case = format!("{}\n", case.trim_end());
            let (heading, rest) = case.split_once('\n').unwrap();
            let (source, expected) = rest.split_once("---\n").unwrap_or((rest, ""));
            let flags = heading.split_once(" | ").map_or("", |(_, flags)| flags);
            let flags: Vec<_> = flags.split_whitespace().collect();
            let expected = fresh.map_or(expected.into(), |fresh| fresh(source, &flags));
            let found = ours(source, &flags);
            if found != expected {
                failures.push(format!(
                    "=== {heading}\n--- expected\n{expected}--- found\n{found}"
                ));
            }
            rewritten += &format!("=== {heading}\n{source}---\n{expected}\n");
        }
        if fresh.is_some() {
            fs::write(&path, format!("{}\n", rewritten.trim_end())).unwrap();
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn check_recorded(name: &str, variable: &str, our_flags: &[&str]) {
    let program = env::var(variable).unwrap_or_default();
    let record = |source: &str, flags: &[&str]| llvm_result(&program, source, flags);
    check(
        name,
        (!program.is_empty()).then_some(&record),
        &|source, flags| {
            let object = run(source.as_bytes(), &[flags, our_flags].concat()).object;
            object.map_or(REFUSED.into(), |object| {
                describe::object(&Object::read(&object.write()).unwrap())
            })
        },
    );
}

#[test]
fn objects_and_refusals_are_llvms() {
    check_recorded("llvm", "RECORD", &["--warn"]);
}

#[test]
fn legacy_results_are_llvm_14s() {
    check_recorded("llvm-14", "RECORD_LEGACY", &["--warn", "--legacy"]);
}

#[test]
fn diagnostics_and_deliberate_differences() {
    let ours = |source: &str, flags: &[&str]| describe::assembled(&run(source.as_bytes(), flags));
    check("own", env::var("BLESS").is_ok().then_some(&ours), &ours);
}

/// `SHT_REL` entries hold symbol numbers, so tools that compare them see the order.
#[test]
fn a_section_symbol_stands_where_the_section_opens() {
    let source = b"a: .long b\n.data\nb: .long a\nc:\n";
    let written = run(source, &["-triple=amdgcn-amd-amdpal"])
        .object
        .unwrap()
        .write();
    let object = Object::read(&written).unwrap();
    let before = object.sections.iter().map(|it| it.symbols_before);
    assert_eq!(before.collect::<Vec<_>>(), [0, 2]);
}
