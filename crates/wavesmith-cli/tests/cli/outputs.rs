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
fn a_failure_leaves_the_old_output_and_no_temporary_file() {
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
    is_untouched(&sandbox);
}

/// Every way to write a file, as a large one and as a small one.
fn writers(sandbox: &Sandbox) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, count) in [("large", 100_000), ("small", 3000)] {
        let (source, object) = (format!("in/{name}.s"), format!("in/{name}.o"));
        sandbox.write(
            &source,
            format!(".data\n.ascii \"{}\"", "data".repeat(count)),
        );
        sandbox
            .run(&format!("{AS} -c {source} -o {object}"))
            .succeeds();
        lines.extend([
            format!("{AS} {source}"),
            format!("{AS} -c {source}"),
            format!("{AS} -E {source}"),
            format!("wavesmith link --build-id {object}"),
            format!("wavesmith dis {object}"),
            format!("wavesmith bundle {object}"),
            format!("wavesmith check --target gfx900 --fix {source}"),
            format!("llvm-mc -mcpu=gfx900 -filetype=obj {source}"),
            format!("clang -mcpu=gfx900 {source}"),
            format!("ld.lld -shared {object}"),
        ]);
    }
    lines
}

#[track_caller]
fn is_untouched(sandbox: &Sandbox) {
    let names = sandbox.run("ls -A | grep -vx in").prints();
    assert_eq!(names, "bad.s\nbin\ngood.s\nout\n");
    assert_eq!(sandbox.read("out"), b"old");
}

/// A limit on file size stops a write partway: with an error as a full disk does, or with a signal.
#[test]
fn a_write_that_stops_partway_leaves_the_old_output_and_no_temporary_file() {
    let sandbox = sandbox();
    for line in writers(&sandbox) {
        for output in ["out", "new"] {
            let line = format!("ulimit -c 0; ulimit -f 8; exec {line} -o {output}");
            sandbox
                .run(&format!("trap '' XFSZ; {line}"))
                .ends(1, "cannot write");
            let killed = sandbox.run(&line);
            assert_eq!((killed.status, &*killed.stderr), (None, ""), "{line}");
        }
        is_untouched(&sandbox);
    }
}

#[test]
fn a_new_file_a_replaced_one_and_a_stream_get_the_same_bytes() {
    let sandbox = sandbox();
    for line in writers(&sandbox) {
        let expected = sandbox.run(&format!("{line} -o -")).succeeds();
        sandbox
            .run(&format!(
                "rm -f new; ln -f out held; {line} -o new; {line} -o out"
            ))
            .succeeds();
        assert!(
            sandbox.read("new") == expected && sandbox.read("out") == expected,
            "{line}"
        );
        // Whoever has the old file open keeps all of it.
        sandbox.run("! test out -ef held").succeeds();
    }
    assert_eq!(
        sandbox.run("ls -A").prints(),
        "bad.s\nbin\ngood.s\nheld\nin\nnew\nout\n"
    );
    let modes = sandbox.run(&format!(
        "umask 027; {AS} good.s -o a; {AS} in/small.s -o out; ls -l a out | cut -c1-10"
    ));
    assert_eq!(modes.prints(), "-rw-r-----\n-rw-r-----\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_kill_during_a_write_leaves_the_old_output_and_no_temporary_file() {
    let sandbox = sandbox();
    sandbox.write("in/code", 0x7e00_0301u32.to_le_bytes().repeat(300_000));
    for (signal, status) in [("KILL", "137\n"), ("TERM", "143\n")] {
        // It is stopped for each look, so that it cannot finish between the look and the signal.
        let line = format!(
            "wavesmith dis -j 1 --raw --bytes --target gfx900 in/code -o out &
            while kill -STOP $! && grep -q old out; do
                ls -l /proc/$!/fd | grep -q 'deleted\\|wavesmith-.*tmp' && break
                grep -q zombie /proc/$!/status && break
                kill -CONT $!; sleep 0.005
            done
            kill -{signal} $!; kill -CONT $!; wait $!; echo $?"
        );
        assert_eq!(sandbox.run(&line).stdout, status.as_bytes());
        is_untouched(&sandbox);
    }
}

#[test]
fn devices_are_written_in_place() {
    let sandbox = sandbox();
    // First on a pipe of our own: a build that replaced such files must not reach the system's.
    let line = format!("mkfifo pipe; {AS} /dev/null -o pipe 3<> pipe; test -p pipe");
    sandbox.run(&line).succeeds();
    for line in writers(&sandbox) {
        sandbox
            .run(&format!("{line} -o /dev/null && test -c /dev/null"))
            .succeeds();
        if cfg!(target_os = "linux") {
            for output in ["/dev/full", "- > /dev/full"] {
                sandbox
                    .run(&format!("{line} -o {output}"))
                    .ends(1, "No space left");
            }
        }
    }
    sandbox
        .run(&format!("{AS} /dev/null -o /dev/null"))
        .succeeds();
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
    sandbox.write("list", "good.s");
    sandbox.write("data.s", ".incbin \"good.s\"");
    for line in [
        format!("ln -s good.s link; {AS} good.s -o link"),
        format!("{AS} - -o good.s < good.s"),
        format!("{AS} -E good.s -o good.s"),
        format!("{AS} @list -o list"),
        format!("{AS} data.s -o good.s"),
        "llvm-mc -mcpu=gfx900 outer.s -o good.s".into(),
        "ld.lld -shared good.s -o good.s".into(),
        "wavesmith bundle good.s -o good.s".into(),
        "wavesmith dis --raw --target gfx900 good.s -o good.s".into(),
        "wavesmith check --target gfx900 outer.s --fix -o good.s".into(),
    ] {
        let refused = sandbox.run(&line);
        assert!(
            refused.status != Some(0) && refused.stderr.contains("[output-is-input]"),
            "{line}"
        );
    }
    assert_eq!(sandbox.read("good.s"), b".fill 100000, 4, 1");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = sandbox();
    let writers = writers(&sandbox).into_iter().map(|it| it + " -o -");
    let others = [
        "wavesmith info in/small.o".into(),
        "wavesmith objdump -d in/small.o".into(),
        "wavesmith --help".into(),
        format!("{AS} good.s --listing -o new"),
    ];
    for line in writers.chain(others) {
        // The pipe's reader has gone before the command starts.
        let closed = "rm -f pipe; mkfifo pipe; exec 3<> pipe 4> pipe 3<&-";
        sandbox.run(&format!("{closed}; {line} >&4")).succeeds();
    }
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

/// No absolute path leads there, as none leads through a parent that the user cannot enter.
#[test]
#[cfg(target_os = "linux")]
fn an_output_is_replaced_in_a_directory_that_only_relative_paths_reach() {
    let (sandbox, long) = (sandbox(), "d".repeat(250));
    let descend = format!("for i in $(seq 20); do mkdir {long}; cd -P {long}; done");
    let replace = format!("echo old > out; {AS} /dev/null -o out && head -c 4 out");
    let line = format!("bash -c '{descend}; {replace}'; rm -r {long}");
    assert_eq!(sandbox.run(&line).succeeds(), b"\x7fELF");
}

#[test]
fn replaced_source_keeps_its_mode_and_is_refused_if_read_only() {
    let sandbox = sandbox();
    let mut lines = writers(&sandbox);
    lines.retain(|line| {
        [" -E ", " dis ", " --fix "]
            .iter()
            .any(|it| line.contains(it))
    });
    lines.push("llvm-mc -mcpu=gfx900 good.s".into());
    lines.push("echo 0 0 0x81 0xbf | llvm-mc -mcpu=gfx900 -disassemble".into());
    for line in lines {
        for (mode, shown) in [("600", "-rw-------\n"), ("775", "-rwxrwxr-x\n")] {
            let replace = format!("chmod {mode} out; {line} -o out; ls -l out | cut -c1-10");
            assert_eq!(sandbox.run(&replace).prints(), shown, "{line}");
            assert_ne!(sandbox.read("out"), b"old");
            sandbox.write("out", "old");
        }
        sandbox
            .run(&format!("chmod 444 out; {line} -o out"))
            .ends(1, "`out`: it is read-only");
        is_untouched(&sandbox);
    }
    // Some build systems leave their objects read-only.
    sandbox.run(&format!("{AS} good.s -o out")).succeeds();
}

#[test]
#[cfg(target_os = "linux")]
fn an_input_that_is_truncated_during_the_run_is_an_error() {
    let sandbox = sandbox();
    let truncated = |format: &str| {
        // The pipe opens only once the object before it has been mapped.
        let line = format!(
            "mkdir -p in; {AS} -c good.s -o in/a.o; rm -f in/pipe; mkfifo in/pipe
            wavesmith link -j 1 in/a.o in/pipe -o out --format {format} &
            exec 3> in/pipe; : > in/a.o; exec 3>&-; wait $!"
        );
        sandbox.run(&line).ends(1, "an input was truncated")
    };
    assert!(truncated("text").ends_with("[unreadable-file]\n"));
    is_untouched(&sandbox);
    let fields = |json: String| {
        let mut fields: serde_json::Value = serde_json::from_str(&json).unwrap();
        fields["message"].take();
        fields
    };
    let missing = sandbox.run("wavesmith link absent.o -o out --format json");
    assert_eq!(fields(truncated("json")), fields(missing.stderr));
}
