//! `wavesmith isa`. Each file of `tests/isa` has commands after `$`, each with what it prints and
//! any status but 0. `BLESS=1` records them again.

use crate::{Sandbox, in_crate};

fn replay(name: &str) {
    let path = in_crate("tests/isa").join(name);
    let (recorded, sandbox) = (std::fs::read_to_string(&path).unwrap(), Sandbox::new());
    let mut fresh = String::new();
    for line in recorded.lines().filter_map(|it| it.strip_prefix("$ ")) {
        let run = sandbox.run(line);
        fresh += &format!(
            "$ {line}\n{}{}",
            String::from_utf8(run.stdout).unwrap(),
            run.stderr
        );
        fresh.extend(
            run.status
                .filter(|&it| it != 0)
                .map(|it| format!("[status {it}]\n")),
        );
    }
    if std::env::var_os("BLESS").is_some() {
        return std::fs::write(path, fresh).unwrap();
    }
    for (fresh, recorded) in fresh.split("\n$ ").zip(recorded.split("\n$ ")) {
        assert!(
            fresh == recorded,
            "{name} has\n{recorded}\nbut now:\n{fresh}"
        );
    }
}

#[test]
fn instructions() {
    replay("instructions.txt");
}

#[test]
fn meanings() {
    replay("meanings.txt");
}

#[test]
fn cross_references() {
    replay("cross_references.txt");
}

#[test]
fn explanations() {
    replay("explanations.txt");
}

#[test]
fn json() {
    replay("json.txt");
}

#[test]
fn wrong_questions_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    for (flags, status, saying) in [
        ("--explain 'v_add_f32 v0, v1'", 1, "[operand-count]"),
        (
            "--explain 'v_dot2_f32_f16 v0, v1, v2, v3' --target gfx900",
            1,
            "[not-on-target]",
        ),
        ("--explain ''", 2, "this has 0"),
        (
            "--explain '.fill 2000, 4' --target gfx900",
            2,
            "this has 8000",
        ),
        ("--not-on gfx803", 2, "--target"),
        ("--uses clamp v_add_f32", 2, "cannot be used with"),
        ("--target gfx9000", 2, "gfx900"),
        ("--html file/site", 1, "[unwritable-file]"),
    ] {
        sandbox
            .run(&format!("wavesmith isa {flags}"))
            .ends(status, saying);
    }
}
