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

#[test]
fn a_dependency_file_that_is_the_output_is_refused_before_any_writing() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", "s_endpgm");
    for flags in [
        "-o q.co -MF q.co",
        "-o q.co -MF bin/../q.co",
        "-o q.co -MF link",
        "-MF ./k.co",
        "-o - -MF -",
    ] {
        let run = sandbox.run(&format!("ln -sf q.co link; {AS} k.s {flags}"));
        run.ends(2, "would both be written");
        assert_eq!(sandbox.run("ls").prints(), "bin\nk.s\nlink\n");
    }
    sandbox
        .run(&format!(
            "{AS} k.s -o /dev/null -MF /dev/null; {AS} k.s -o q.co -MF bin/q.co"
        ))
        .succeeds();
}

/// Whether Wavesmith takes these names. If so, both tools must find the output up to date, and
/// out of date once either input has changed.
fn is_read_by_make_and_ninja([output, source, include]: [&str; 3]) -> bool {
    let (sandbox, quote) = (Sandbox::new(), |it: &str| {
        format!("'{}'", it.replace('\'', r"'\''"))
    });
    let in_string = include.replace('\\', r"\\").replace('"', "\\\"");
    sandbox.write(source, format!(".include \"{in_string}\""));
    sandbox.write(include, "");
    let in_ninja = output
        .replace('$', "$$")
        .replace(' ', "$ ")
        .replace(':', "$:");
    let rule = "rule as\n command = true\n generator = 1\n depfile = deps";
    sandbox.write("build.ninja", format!("{rule}\nbuild {in_ninja}: as\n"));
    sandbox.write("Makefile", "%.o:\n\ttrue\ninclude deps\n");
    let line = format!("{AS} -c {} -o {} -MF deps", quote(source), quote(output));
    let run = sandbox.run(&line);
    if run.status != Some(0) {
        run.ends(1, "[unportable-path]");
        assert!(!sandbox.path(output).exists() && !sandbox.path("deps").exists());
        sandbox
            .run(&format!("{line} --allow unportable-path"))
            .succeeds();
        return false;
    }
    let inputs = [source, include].map(quote);
    let age = format!(
        "touch -t 200101010000 {}; touch -t 200501010000 {}",
        inputs.join(" "),
        quote(output)
    );
    sandbox.run(&age).succeeds();
    let ask = "make -rq; echo $?; ninja -n | grep -c true; true";
    for input in inputs {
        let dated = |year| format!("touch -t {year}01010000 {input}; {ask}");
        assert_eq!(sandbox.run(&dated(2010)).prints(), "1\n1\n", "{line}");
        assert_eq!(sandbox.run(&dated(2001)).prints(), "0\n0\n", "{line}");
    }
    true
}

#[test]
#[ignore = "needs Make and Ninja"]
fn make_and_ninja_both_read_a_dependency_file_or_it_is_refused() {
    let mut taken = String::new();
    for it in (' '..='~').filter(|it| !it.is_alphanumeric() && *it != '/') {
        let names = ["o", "s", "inc"].map(|extension| format!("k{it}1.{extension}"));
        let [output, source, include] = names.each_ref().map(String::as_str);
        let each = [
            [output, "k.s", "k.inc"],
            ["k.o", source, "k.inc"],
            ["k.o", "k.s", include],
        ];
        taken.extend((each.map(is_read_by_make_and_ninja) == [true; 3]).then_some(it));
    }
    assert_eq!(taken, r" !#$()+,-.:@[\]_{}~");
    assert!(is_read_by_make_and_ninja([
        "k-gfx90a:xnack-.o",
        "k.s",
        "a=b"
    ]));
    for include in ["a:", "a ", "a\\", "a\\:b", "a(b)", "~"] {
        assert!(!is_read_by_make_and_ninja(["k.o", "k.s", include]));
    }
}

#[test]
fn a_batch_does_not_overwrite_what_another_of_its_sources_includes() {
    let sandbox = Sandbox::new();
    sandbox.write("b.s", "s_endpgm");
    for (line, victim) in [
        (format!("{AS} a.s b.s --out-dir o"), "o/b.co"),
        (format!("{AS} b.s a.s --out-dir o -j 1"), "o/b.co"),
        (format!("{AS} -c b.s a.s"), "b.o"),
        ("clang -mcpu=gfx900 -c b.s a.s".into(), "b.o"),
    ] {
        sandbox.write("a.s", format!(".incbin \"./{victim}\""));
        sandbox.write(victim, "old!");
        sandbox.run(&line).ends(1, "[output-is-input]");
        assert_eq!(sandbox.read(victim), b"old!", "{line}");
    }
    sandbox.write("faulty.s", ".incbin \"b.o\"\n s_endpgn");
    sandbox
        .run(&format!("{AS} -c b.s faulty.s"))
        .ends(1, "[output-is-input]");
    assert_eq!(sandbox.read("b.o"), b"old!");
    // A large batch holds back only the outputs that replace a file.
    (0..100).for_each(|n| sandbox.write(&format!("more/{n}.s"), "s_endpgm"));
    sandbox
        .run(&format!("{AS} -c b.s more/*.s a.s -j 1"))
        .ends(1, "[output-is-input]");
    assert_eq!(sandbox.read("b.o"), b"old!");
}

#[test]
fn an_output_that_cannot_be_written_stops_no_other() {
    let sandbox = sandbox(|_| "");
    let line = format!("mkdir -p 'out/k 3.co'; {AS} @list --out-dir out -MD");
    sandbox.run(&line).ends(1, "cannot write `out/k 3.co`");
    assert!(sandbox.path("out/k 4.co.d").exists() && !sandbox.path("out/k 3.co.d").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn outputs_that_have_waited_are_written_though_nothing_can_be_printed() {
    let sandbox = Sandbox::new();
    for name in ["a", "b"] {
        sandbox.write(&format!("{name}.s"), ".print \"x\"\ns_endpgm");
        sandbox.write(&format!("{name}.o"), "old");
    }
    let line = format!("{AS} -c a.s b.s > /dev/full");
    sandbox.run(&line).ends(1, "[unwritable-file]");
    assert!(sandbox.read("b.o").starts_with(b"\x7fELF"));
}
