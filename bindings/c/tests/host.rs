//! Builds `host.c` against the header and the libraries, and runs it.

#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::Command;

const C: [&str; 3] = ["cc", "-std=c99", "-xc"];
const CPP: [&str; 3] = ["c++", "-std=c++11", "-xc++"];
const SHARED: [&str; 1] = ["-lwavesmith"];
const STATIC: [&str; 4] = ["-l:libwavesmith.a", "-lpthread", "-ldl", "-lm"];

fn output_of(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|it| panic!("{command:?}: {it}"));
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}\n{complaints}");
    String::from_utf8_lossy(&output.stdout).into()
}

/// Builds the libraries, which Cargo does not do for a test, and gives their folder.
fn libraries() -> PathBuf {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let build = [
        "build",
        "--offline",
        "--package",
        "wavesmith-c",
        "--target-dir",
    ];
    output_of(Command::new(env!("CARGO")).args(build).arg(target));
    target.join("debug")
}

fn build_host(name: &str, language: [&str; 3], libraries_to_link: &[&str]) -> PathBuf {
    build(Path::new("tests/host.c"), name, language, libraries_to_link)
}

fn build(source: &Path, name: &str, language: [&str; 3], libraries_to_link: &[&str]) -> PathBuf {
    let (folder, host) = (
        libraries(),
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(name),
    );
    output_of(
        Command::new(language[0])
            .args(&language[1..])
            .args(["-Wall", "-Wextra", "-pedantic", "-Werror", "-Iinclude"])
            .arg(source)
            .arg(format!("-L{}", folder.display()))
            .arg(format!("-Wl,-S,-rpath,{}", folder.display()))
            .args(libraries_to_link)
            .arg("-o")
            .arg(&host),
    );
    host
}

fn passes(host: &mut Command) {
    // Cargo's own search path would come before the folder that the program names.
    let printed = output_of(host.env_remove("LD_LIBRARY_PATH"));
    assert_eq!(printed.trim(), env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_c_program_uses_the_shared_library() {
    passes(&mut Command::new(build_host("shared", C, &SHARED)));
}

#[test]
fn a_c_program_uses_the_static_library() {
    passes(&mut Command::new(build_host("static", C, &STATIC)));
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_cpp_program_uses_it() {
    passes(&mut Command::new(build_host("cpp", CPP, &SHARED)));
}

#[test]
#[ignore = "needs valgrind"]
fn nothing_leaks_or_is_used_after_it_is_freed() {
    // Rust keeps a handle for the main thread, which counts as possibly lost.
    let flags = [
        "--leak-check=full",
        "--errors-for-leak-kinds=definite,indirect",
        "--error-exitcode=1",
    ];
    passes(
        Command::new("valgrind")
            .args(flags)
            .arg(build_host("watched", C, &SHARED)),
    );
}

#[test]
fn the_example_of_the_manual_runs() {
    let manual = include_str!("../../../docs/libraries.md");
    let (_, rest) = manual.split_once("```c\n").unwrap();
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join("manual.c");
    std::fs::write(&source, rest.split_once("```").unwrap().0).unwrap();
    let mut example = Command::new(build(&source, "manual", C, &SHARED));
    assert!(output_of(example.env_remove("LD_LIBRARY_PATH")).starts_with("\x7fELF"));
}

#[test]
fn the_header_declares_what_the_library_exports() {
    let library = libraries().join("libwavesmith.so");
    let symbols = output_of(
        Command::new("nm")
            .args(["-D", "--defined-only"])
            .arg(library),
    );
    let mut exported = Vec::from_iter(symbols.lines().filter_map(|it| it.rsplit(' ').next()));
    let before_parentheses = include_str!("../include/wavesmith.h").split('(');
    let names = before_parentheses.filter_map(|it| it.rsplit([' ', '*']).next());
    let mut declared =
        Vec::from_iter(names.filter(|it| it.starts_with("wavesmith_") && !it.ends_with(')')));
    exported.sort();
    declared.sort();
    assert_eq!(exported, declared);
}
