//! Many sources in one call.

use crate::Sandbox;

const AS: &str = "wavesmith as --target gfx900";
const COUNT: usize = 24;

/// The first sources take longest, so that later ones finish before them.
fn sandbox(extra: impl Fn(usize) -> &'static str) -> Sandbox {
    let sandbox = Sandbox::new();
    for n in 0..COUNT {
        let (repeats, extra) = (20_000 >> n, extra(n));
        let source = format!(".globl k{n}\nk{n}:\n.rept {repeats}\n.long {n}\n.endr\n{extra}");
        sandbox.write(&format!("src/k {n}.s"), source);
    }
    sandbox.write(
        "list",
        String::from_iter((0..COUNT).map(|n| format!("'src/k {n}.s'\n"))),
    );
    sandbox
}

#[test]
fn faults_come_in_input_order_and_stop_no_other_input() {
    let sandbox = sandbox(|n| if n % 2 == 0 { ".error \"even\"" } else { "" });
    let stderr = sandbox
        .run(&format!("{AS} @list --out-dir out -j 4 --format json"))
        .ends(1, "even");
    let file = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["file"].clone();
    let expected = (0..COUNT).step_by(2).map(|n| format!("src/k {n}.s"));
    assert_eq!(
        Vec::from_iter(stderr.lines().map(file)),
        Vec::from_iter(expected)
    );
    for n in 0..COUNT {
        assert_eq!(sandbox.path(&format!("out/k {n}.co")).exists(), n % 2 == 1);
    }
    sandbox
        .run(&format!("{AS} @list -o all.co"))
        .ends(1, "even");
    assert!(!sandbox.path("all.co").exists());
}

#[test]
fn output_depends_on_neither_threads_nor_directory() {
    let line = |jobs| format!("{AS} @list -g -j {jobs} -o -");
    let first = sandbox(|_| "s_endpgm").run(&line(1)).succeeds();
    assert!(first == sandbox(|_| "s_endpgm").run(&line(5)).succeeds());
}

#[test]
fn linking_in_one_call_gives_what_two_give() {
    let sandbox = sandbox(|_| "");
    let joined = sandbox.run(&format!("{AS} src/*.s -o -")).succeeds();
    let line = format!("{AS} -c @list --out-dir out && wavesmith link out/*.o -o -");
    assert!(joined == sandbox.run(&line).succeeds());
}

#[test]
fn dependency_files_name_every_file_read() {
    let sandbox = Sandbox::new();
    sandbox.write("src/a b.s", ".include \"near.inc\"\n.incbin \"far$.bin\"");
    sandbox.write("src/near.inc", "");
    sandbox.write("lib/far$.bin", "1234");
    sandbox
        .run(&format!("{AS} 'src/a b.s' -I lib -MD"))
        .succeeds();
    let expected = "a\\ b.co: \\\n  src/a\\ b.s \\\n  src/near.inc \\\n  lib/far$$.bin\n";
    assert_eq!(sandbox.read("a b.co.d"), expected.as_bytes());
}
