//! What the released command offers, which every later one must offer too.
//!
//! The text files here were recorded from release 0.1.0, and `stored/` holds files that it read
//! and wrote. Additions to the command pass. Change a row only to correct a wrong result.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_wavesmith");
const RELEASE: &str = "0.1.0";

/// A scratch directory that starts as a copy of `stored/`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/release/stored");
        for directory in ["", "inc"] {
            fs::create_dir_all(folder.path(directory)).unwrap();
            for entry in stored.join(directory).read_dir().unwrap() {
                let entry = entry.unwrap();
                if entry.path().is_file() {
                    fs::copy(entry.path(), folder.path(directory).join(entry.file_name())).unwrap();
                }
            }
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run_as(&self, program: &Path, arguments: &str) -> Output {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace());
        command.current_dir(&self.0).output().unwrap()
    }

    fn run(&self, arguments: &str) -> Output {
        self.run_as(BINARY.as_ref(), arguments)
    }

    /// Runs a command that must succeed, and gives the file `out` that it wrote.
    fn build(&self, arguments: &str) -> Vec<u8> {
        let output = self.run(&format!("{arguments} -o out"));
        assert!(output.status.success(), "{arguments}\n{output:?}");
        as_released(fs::read(self.path("out")).unwrap())
    }
}

/// Linked files and debug information name the version that wrote them.
fn as_released(mut file: Vec<u8>) -> Vec<u8> {
    let ours = concat!("Wavesmith ", env!("CARGO_PKG_VERSION")).as_bytes();
    let found = file.windows(ours.len()).enumerate();
    let starts = Vec::from_iter(found.filter(|it| it.1 == ours).map(|it| it.0));
    for start in starts.into_iter().rev() {
        let released = format!("Wavesmith {RELEASE}").into_bytes();
        file.splice(start..start + ours.len(), released);
    }
    file
}

fn rows(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|it| !it.is_empty() && !it.starts_with('#'))
}

/// Each command that follows a `$`, with the rows below it.
fn groups(text: &str) -> Vec<(&str, Vec<&str>)> {
    let mut groups: Vec<(&str, Vec<&str>)> = Vec::new();
    for row in rows(text) {
        match row.strip_prefix('$') {
            Some(command) => groups.push((command.trim(), Vec::new())),
            None => groups.last_mut().unwrap().1.push(row),
        }
    }
    groups
}

#[test]
fn every_flag_keeps_its_result() {
    let folder = Folder::new();
    let mut changed = Vec::new();
    for (command, rows) in groups(include_str!("flags.txt")) {
        for row in rows {
            let (expected, flags) = row.split_once(' ').unwrap_or((row, ""));
            let source = expected.split_once(':').map(|it| it.0);
            if let Some(file) = source {
                // An earlier row may have left it.
                let _ = fs::remove_file(folder.path(file));
            }
            let output = folder.run(&format!("{command} {flags}"));
            let written = source.map(|name| match name {
                "-" => output.stdout.clone(),
                _ => fs::read(folder.path(name)).unwrap_or_default(),
            });
            let actual = match source.zip(written) {
                Some((name, bytes)) if output.status.success() => {
                    let digest = format!("{:x}", md5::compute(as_released(bytes)));
                    format!("{name}:{}", &digest[..8])
                }
                _ => format!("exit={}", output.status.code().unwrap_or(-1)),
            };
            if actual != expected {
                let complaint = String::from_utf8_lossy(&output.stderr);
                changed.push(format!(
                    "{command} {flags}: {actual}, not {expected}\n{complaint}"
                ));
            }
        }
    }
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}

#[test]
fn the_command_answers_to_the_names_of_llvms_tools() {
    let folder = Folder::new();
    for (command, names) in [
        ("mc", "llvm-mc llvm-mc-22"),
        ("clang", "clang clang++ clang-22 amdclang amdclang++"),
        ("lld", "ld.lld lld amdlld"),
        ("objdump", "llvm-objdump"),
    ] {
        let expected = folder.run(&format!("{command} --help")).stdout;
        for name in names.split(' ') {
            let link = folder.path(&format!("{name}{}", std::env::consts::EXE_SUFFIX));
            fs::hard_link(BINARY, &link).unwrap();
            assert!(folder.run_as(&link, "--help").stdout == expected, "{name}");
        }
    }
}

#[test]
fn every_diagnostic_keeps_its_name() {
    let folder = Folder::new();
    let complaints = |names: &str| {
        let output = folder.run(&format!("as probe.s --target gfx900 --allow {names}"));
        String::from_utf8(output.stderr).unwrap()
    };
    // Allowing this one would hide the warning that the test looks for.
    const UNKNOWN: &str = "unknown-diagnostic";
    assert!(complaints("no-such-name").contains(&format!("[{UNKNOWN}]")));
    let names = rows(include_str!("diagnostics.txt")).filter(|&it| it != UNKNOWN);
    assert_eq!(complaints(&Vec::from_iter(names).join(",")), "");
}

/// Says what is at each path in `value`, both as `path: type` and as `path = value`.
fn describe(path: &str, value: &Value, facts: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(fields) => {
            for (name, field) in fields {
                describe(&format!("{path}.{name}"), field, facts);
            }
            "object"
        }
        Value::Array(items) => {
            for item in items {
                describe(&format!("{path}[]"), item, facts);
            }
            "list"
        }
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    };
    facts.insert(format!("{path}: {kind}"));
    if !value.is_object() && !value.is_array() {
        facts.insert(format!("{path} = {value}"));
    }
}

#[test]
fn every_json_field_keeps_its_name_and_type() {
    let folder = Folder::new();
    let mut missing = Vec::new();
    for (command, rows) in groups(include_str!("json.txt")) {
        let (command, stream) = command.rsplit_once(" | ").unwrap();
        let output = folder.run(&format!("{command} --format json"));
        let report = match stream {
            "stderr" => output.stderr,
            _ => output.stdout,
        };
        let mut facts = BTreeSet::new();
        for line in String::from_utf8(report).unwrap().lines() {
            describe("", &serde_json::from_str(line).expect(command), &mut facts);
        }
        let lost = rows.into_iter().filter(|&it| !facts.contains(it));
        missing.extend(lost.map(|it| format!("{command}: {it}")));
    }
    assert!(missing.is_empty(), "{}", missing.join("\n"));
}

#[test]
fn stored_files_open_and_give_the_same_bytes() {
    let folder = Folder::new();
    for (expected, commands) in groups(include_str!("stored.txt")) {
        let bytes = fs::read(folder.path(expected)).unwrap();
        for command in commands {
            let steps = command.split(" | ").map(|step| folder.build(step));
            let last = steps.fold(Vec::new(), |_, output| {
                fs::rename(folder.path("out"), folder.path("in")).unwrap();
                output
            });
            assert!(last == bytes, "`{command}` no longer gives {expected}");
        }
    }
}
