//! Every diagnostic as its reader sees it, and the agreement of code, manual and these cases.
//!
//! A case in `tests/diagnostics/` is a heading, a source that becomes `k.s`, `---` and the output.
//! The heading is `=== GPU FLAGS` for `as -c`, or `=== $ COMMAND`. `BLESS=1` rewrites the outputs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::{Sandbox, in_crate};

const NAMES: &str = "wavesmith-text/src/name.rs";
const MANUAL: &str = "../../docs/diagnostics.md";

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(in_crate("").join(path)).unwrap()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten();
    let within = |path: PathBuf| match path.is_dir() {
        true => files_under(&path),
        false => vec![path],
    };
    entries.flat_map(|it| within(it.unwrap().path())).collect()
}

/// Each line that a fix changes, as it then reads.
fn fixed_lines(json: &str) -> String {
    let fixed = |line| {
        let fix = &serde_json::from_str::<serde_json::Value>(line).ok()?["fix"];
        let column = |name: &str| Some(fix[name].as_u64()? as usize - 1);
        let mut text = fix["source_line"].as_str()?.to_string();
        text.replace_range(
            column("column")?..column("end_column")?,
            fix["replacement"].as_str()?,
        );
        Some(format!("fixed line {}: {}\n", fix["line"], text.trim()))
    };
    json.lines().filter_map(fixed).collect()
}

fn output(heading: &str, source: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", source);
    let assemble = format!("wavesmith as -c k.s --target {heading}");
    let run = sandbox.run(heading.strip_prefix("$ ").unwrap_or(&assemble));
    let mut output = String::from_utf8_lossy(&run.stdout).into_owned() + &run.stderr;
    if !heading.starts_with('$') {
        output += &fixed_lines(&sandbox.run(&format!("{assemble} --format json")).stderr);
    }
    output + &format!("status {}\n", run.status.unwrap())
}

#[test]
fn cases_give_the_recorded_text() {
    let mut changed = String::new();
    for path in files_under(&in_crate("tests/diagnostics")) {
        let text = format!("\n{}", read(&path));
        let mut cases = text.split("\n=== ");
        let mut fresh = cases.next().unwrap().trim_start().to_string();
        for case in cases {
            let case = format!("{case}\n");
            let (heading, rest) = case.split_once('\n').unwrap();
            let (source, recorded) = rest.split_once("---\n").unwrap_or((rest, ""));
            let found = output(heading, source);
            if found.trim_end() != recorded.trim_end() {
                changed +=
                    &format!("=== {heading}\n{source}--- recorded\n{recorded}--- found\n{found}\n");
            }
            fresh += &format!("\n=== {heading}\n{source}---\n{found}");
        }
        if std::env::var_os("BLESS").is_some() {
            std::fs::write(path, fresh.trim_start()).unwrap();
            changed.clear();
        }
    }
    assert!(
        changed.is_empty(),
        "if these are right, run again with BLESS=1:\n{changed}"
    );
}

/// The text of the crates that name diagnostics. The checker has a list of its own.
fn code() -> String {
    let crates = in_crate("..")
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().path());
    let crates = crates.filter(|it| !it.ends_with("wavesmith-check"));
    let files = crates.flat_map(|it| files_under(&it.join("src")));
    files
        .filter(|it| it.extension() == Some("rs".as_ref()) && !it.ends_with(NAMES))
        .map(|it| {
            read(it)
                .split("#[cfg(test)]\nmod tests {")
                .next()
                .unwrap()
                .to_string()
        })
        .collect()
}

/// The names that stand first among the arguments of a function that makes a diagnostic.
fn names_in(code: &str) -> BTreeSet<&str> {
    let makers = "Fault::error Fault::trap Fault::new Error::new Error::unplaced Failure::new .named \
                  .warn .error_at .past_limit .faulty fault";
    let is_name = |it: &&str| {
        it.bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    let mut names = BTreeSet::new();
    for maker in makers.split_whitespace() {
        for call in code.split(&format!("{maker}(")).skip(1) {
            let arguments = call.split(['(', ')']).next().unwrap();
            names.extend(
                arguments
                    .split('"')
                    .nth(1)
                    .filter(is_name)
                    .filter(|it| !it.is_empty()),
            );
        }
    }
    names
}

#[test]
fn every_name_is_listed_documented_and_shown() {
    let (manual, code) = (read(MANUAL), code());
    let mut listed = BTreeSet::<&str>::new();
    wavesmith_text::name::all().for_each(|name| assert!(listed.insert(name), "{name} repeats"));
    let cases: String = files_under(&in_crate("tests/diagnostics"))
        .iter()
        .map(read)
        .collect();
    let rows = manual.split_once("\n## Names").unwrap().1.lines();
    let documented: BTreeSet<_> = rows
        .filter_map(|it| it.strip_prefix("| `")?.split('`').next())
        .collect();
    let mut todo = Vec::new();
    for name in &(&names_in(&code) | &documented) | &listed {
        if wavesmith_check::names().any(|it| it == name) && !listed.contains(name) {
            continue;
        }
        let constant = format!("name::{}", name.to_uppercase().replace('-', "_"));
        let compares = |operator| code.contains(&format!(".name{operator}\"{name}\""));
        let needs = [
            (listed.contains(name), format!("add it to crates/{NAMES}")),
            (documented.contains(name), "add a row under Names in docs/diagnostics.md".into()),
            (
                cases.contains(&format!("[{name}]\n")) || cases.contains(&format!("# library only: {name}\n")),
                "add a case that shows it to crates/wavesmith-cli/tests/diagnostics/, and run with BLESS=1".into(),
            ),
            (code.contains(&format!("\"{name}\"")) || code.contains(&constant), "no code gives it; a released name stays in use".into()),
            (![" == ", " != ", ", "].into_iter().any(compares), format!("compare with `{constant}`, not with a string")),
        ];
        let unmet = needs.into_iter().filter(|(is_met, _)| !is_met);
        todo.extend(unmet.map(|(_, what)| format!("`{name}`: {what}")));
    }
    assert!(todo.is_empty(), "\n{}", todo.join("\n"));
}

fn is_coloured(line: &str) -> bool {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", "s_endpgn");
    let run = sandbox.run(&line.replace("AS", "wavesmith as -c --target gfx942 k.s"));
    let text = String::from_utf8_lossy(&run.stdout) + &*run.stderr;
    assert!(text.contains("unknown-instruction"), "{text}");
    text.contains("\x1b[")
}

#[test]
fn a_pipe_has_colour_only_on_request() {
    assert!(!is_coloured("AS"));
    assert!(is_coloured("NO_COLOR=1 AS --color always"));
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_terminal_has_colour_unless_refused() {
    let on_terminal = |line| is_coloured(&format!("script -qc 'TERM=xterm {line}' /dev/null"));
    assert!(on_terminal("NO_COLOR= AS"));
    assert!(!on_terminal("NO_COLOR=1 AS"));
    assert!(!on_terminal("NO_COLOR= AS --color never"));
}

#[test]
fn each_cause_is_shown_once_with_a_count() {
    let sandbox = Sandbox::new();
    let calls = |line: fn(usize) -> String| String::from_iter((0..100).map(line));
    let errors = |line: &str| {
        let run = sandbox.run(&format!("{line} k.s 2>&1"));
        let text = String::from_utf8(run.stdout).unwrap();
        (text.matches(": error: ").count(), text)
    };
    let unwaited = "s_load_dword s2, s[0:1], 0\n s_mov_b32 s3, s2";
    for (command, source, count, saying) in [
        (
            "as",
            ".macro m\n s_endpgn\n.endm\n".to_owned() + &calls(|_| "m\n".into()),
            1,
            "99 more like this, from lines 5, 6, 7, 8, 9, ...;",
        ),
        (
            "as",
            ".macro m n\n v_mov_b32 v[300+\\n], 0\n.endm\n".to_owned()
                + &calls(|n| format!("m {n}\n")),
            1,
            "99 more",
        ),
        (
            "as",
            calls(|n| format!("v_mov_b64 v[0:1], {n}\n buffer_inv sc0\n")),
            2,
            "99 more like this, from lines 4, 6,",
        ),
        ("as", "s_endpgn\n".repeat(5), 5, "k.s:5:1"),
        (
            "check",
            format!(".macro m\n {unwaited}\n.endm\n") + &calls(|_| "m\n".into()),
            1,
            "99 more",
        ),
        ("check", format!("{unwaited}\n").repeat(7), 7, "k.s:14:2"),
    ] {
        sandbox.write("k.s", source);
        let (found, text) = errors(&format!("wavesmith {command} --target gfx90a"));
        assert!(found == count && text.contains(saying), "{text}");
    }
    sandbox.write("k.s", "s_endpgn\n".repeat(100));
    assert_eq!(errors("llvm-mc -mcpu=gfx90a").0, 100);
    assert_eq!(
        errors("wavesmith as --target gfx90a --format json")
            .1
            .lines()
            .count(),
        100
    );
}

#[test]
fn the_library_names_no_flag_or_command() {
    let (mut said, options) = (String::new(), wavesmith::Options::new());
    for text in files_under(&in_crate("tests/diagnostics")).iter().map(read) {
        for case in format!("\n{text}").split("\n=== ").skip(1) {
            let (heading, rest) = case.split_once('\n').unwrap();
            let source = rest.split("---\n").next().unwrap();
            let target = heading.split(' ').find_map(|it| it.parse().ok());
            let options = target
                .into_iter()
                .fold(options.clone(), wavesmith::Options::target);
            let found = match wavesmith::assemble(source, &options) {
                Ok(output) => output.warnings().to_vec(),
                Err(error) => error.diagnostics().to_vec(),
            };
            said.extend(found.iter().map(|it| format!("{it}\n")));
        }
    }
    let sandbox = Sandbox::new();
    sandbox
        .run("wavesmith as $EXAMPLES/saxpy.s -g; wavesmith bundle saxpy.co -o bundle")
        .succeeds();
    let (linked, bundle) = (sandbox.read("saxpy.co"), sandbox.read("bundle"));
    let link = |bytes| {
        wavesmith::link([("k", bytes)], &Default::default())
            .unwrap_err()
            .to_string()
    };
    said += &(link(&linked[..]) + &link(&bundle[..]));
    said += &wavesmith::assemble(&linked, &options)
        .unwrap_err()
        .to_string();
    said += &wavesmith::disassemble(&linked).unwrap().warnings()[0].to_string();
    let unfixable = ".macro s_waitcnt x\ns_nop 0\n.endm\nds_read_b32 v1, v0\nv_mov_b32 v2, v1";
    let fixed = wavesmith::fix(unfixable, &options.target("gfx900".parse().unwrap())).unwrap();
    said.extend(fixed.findings().iter().map(|it| format!("{it}\n")));
    assert!(said.contains("`fix`"));
    assert!(said.contains("turn `legacy` on") && said.contains("give a `target`"));
    let names_one = |line: &&str| {
        ["`--", "`-I", "`-B", " -c`", "`wavesmith "]
            .iter()
            .any(|it| line.contains(it))
    };
    assert_eq!(Vec::from_iter(said.lines().filter(names_one)), [""; 0]);
}
