//! Nothing is lost, whatever goes wrong.

use crate::Sandbox;

const AS: &str = "wavesmith as --target gfx900";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("good.s", ".fill 100000, 4, 1");
    sandbox.write("bad.s", ".error \"no\"");
    sandbox.write("out", "old");
    sandbox
}

#[test]
fn a_failure_leaves_the_old_output_and_no_draft() {
    let sandbox = sandbox();
    sandbox
        .run(&format!("{AS} bad.s -o out"))
        .ends(1, "bad.s:1:1: error: ");
    sandbox
        .run("llvm-mc -mcpu=gfx900 bad.s -o out")
        .ends(1, "bad.s:1:1: error: ");
    sandbox
        .run("wavesmith link bad.s -o out")
        .ends(1, "`bad.s`");
    // A limit on file size stands in for a full disk.
    for flag in ["-c", ""] {
        let line = format!("trap '' XFSZ; ulimit -f 8; {AS} {flag} good.s -o out");
        sandbox.run(&line).ends(1, "cannot write");
    }
    assert_eq!(sandbox.run("ls -A").prints(), "bad.s\nbin\ngood.s\nout\n");
    let killed = sandbox.run(&format!("ulimit -c 0; ulimit -f 8; {AS} good.s -o out"));
    assert_ne!(killed.status, Some(0));
    assert_eq!(sandbox.read("out"), b"old");
}

#[test]
fn links_pipes_and_standard_output_are_written_through() {
    let sandbox = sandbox();
    let expected = sandbox.run(&format!("{AS} good.s -o -")).succeeds();
    for line in [
        format!("ln -s out link; {AS} good.s -o link; test -L link && cat out"),
        format!("mkfifo pipe; {AS} good.s -o pipe & cat pipe; test -p pipe"),
        format!("{AS} - < good.s"),
    ] {
        assert!(sandbox.run(&line).succeeds() == expected, "{line}");
    }
}

#[test]
fn an_output_that_is_an_input_is_refused() {
    let sandbox = sandbox();
    sandbox.write("outer.s", ".include \"good.s\"");
    sandbox
        .run(&format!("ln good.s same.s; {AS} good.s -o same.s"))
        .ends(2, "output-is-input");
    sandbox
        .run(&format!("{AS} good.s -MF good.s"))
        .ends(2, "output-is-input");
    sandbox
        .run(&format!("{AS} outer.s -o good.s"))
        .ends(1, "output-is-input");
    sandbox
        .run("wavesmith link out -o ./out")
        .ends(2, "output-is-input");
    sandbox
        .run("clang -mcpu=gfx900 -c good.s -o good.s")
        .ends(1, "output-is-input");
    assert_eq!(sandbox.read("good.s"), b".fill 100000, 4, 1");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let line = format!("({AS} good.s -o -; echo $? > status) | true; cat status");
    assert_eq!(sandbox().run(&line).prints(), "0\n");
}

#[test]
fn wrong_usage_has_its_own_status() {
    let sandbox = sandbox();
    sandbox
        .run("wavesmith as good.s --target gfx9000")
        .ends(2, "did you mean");
    sandbox
        .run(&format!("{AS} good.s bad.s"))
        .ends(2, "--out-dir");
    sandbox
        .run(&format!("{AS} good.s -D N=x"))
        .ends(2, "integer");
    sandbox
        .run(&format!("{AS} good.s x/good.s --out-dir d"))
        .ends(2, "both be written");
    sandbox
        .run("echo @loop > loop; wavesmith as @loop")
        .ends(2, "name itself");
    sandbox
        .run(&format!("{AS} missing.s"))
        .ends(1, "cannot read `missing.s`");
}

#[test]
fn each_limit_has_a_flag() {
    let sandbox = sandbox();
    sandbox.write("inner.s", ".include \"good.s\"");
    for (limit, source) in [
        (
            "macro-depth",
            ".rept 1\n.rept 1\n.rept 1\n.long 1\n.endr\n.endr\n.endr",
        ),
        ("include-depth", ".include \"inner.s\""),
        ("expression-depth", ".long ((((1))))"),
        ("expansion", ".rept 100\n.long 1\n.endr"),
        ("section-size", ".fill 100, 4, 1"),
        ("entries", "a:\nb:\nc:"),
        ("diagnostics", ".warning \"a\"\n.warning \"b\""),
        ("output-size", ".long 1"),
    ] {
        let line = format!("{AS} - -o out");
        assert_eq!(sandbox.feed(&line, source).status, Some(0), "{limit}");
        let limited = sandbox.feed(&format!("{line} --{limit}-limit 1"), source);
        limited.ends(1, &format!("[{limit}-limit]"));
    }
}
