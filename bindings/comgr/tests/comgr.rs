//! Calls the library as tinygrad and MIOpen do, through `host.c`.

#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

const KERNEL: &str = include_str!("../../../examples/vector_add.s");
const ISA: &str = "amdgcn-amd-amdhsa--gfx900";
const FOLDER: &str = env!("CARGO_TARGET_TMPDIR");

/// The host program and the stand-in. Cargo does not build such a library for a test.
static BUILT: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    let (host, target) = (
        Path::new(FOLDER).join("comgr"),
        Path::new(FOLDER).join(".."),
    );
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--workspace", "--lib", "--target-dir"]);
    let mut cc = Command::new("cc");
    cc.args(["-Wall", "-Werror", "tests/host.c", "-ldl", "-o"]);
    for command in [cargo.arg(&target), cc.arg(&host)] {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{command:?}: {output:?}");
    }
    [host, target.join("debug/libamd_comgr.so")]
});

struct Call<'a> {
    library: &'a Path,
    variables: &'a [(&'a str, &'a str)],
    /// `asm` or `opencl`.
    language: &'a str,
    source: &'a str,
    options: &'a [&'a str],
}

impl Call<'_> {
    fn new() -> Self {
        Call {
            library: &BUILT[1],
            variables: &[],
            language: "asm",
            source: KERNEL,
            options: &[],
        }
    }

    fn output(&self) -> Output {
        let mut host = Command::new(&BUILT[0]);
        host.env_remove("WAVESMITH_COMGR").arg(self.library);
        host.args([self.language, ISA, self.source]);
        let host = host.args(self.options).envs(self.variables.iter().copied());
        host.output().unwrap()
    }

    fn code_object(&self) -> Vec<u8> {
        let output = self.output();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    }

    fn log(&self) -> String {
        let output = self.output();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}

fn listing(code_object: &[u8]) -> String {
    String::from_utf8(wavesmith::disassemble(code_object).unwrap().into_bytes()).unwrap()
}

fn is_ours(code_object: &[u8]) -> bool {
    code_object.windows(17).any(|it| it == b"Linker: Wavesmith")
}

#[test]
fn it_assembles_and_links_with_the_numbers_of_both_versions() {
    let expected = wavesmith::assemble(KERNEL, &wavesmith::Options::new()).unwrap();
    for variables in [&[][..], &[("WAVESMITH_COMGR_VERSION", "2")]] {
        let call = Call {
            variables,
            ..Call::new()
        };
        assert_eq!(call.code_object(), expected.bytes());
    }
}

#[test]
fn it_takes_the_options_and_the_included_data_of_a_caller() {
    let call = Call {
        source: ".include \"given.inc\"\ns_nop GIVEN + N + M",
        variables: &[("WAVESMITH_COMGR_FLAGS", "--legacy -Wa,-defsym,M=1")],
        options: &["-Wa,-defsym,N=1", "-mno-xnack", "--rocm-path=.", ""],
        ..Call::new()
    };
    let listing = listing(&call.code_object());
    let words = Vec::from_iter(listing.split_whitespace()).join(" ");
    assert!(words.contains("s_nop 5") && words.contains("gfx900:xnack-"));
}

#[test]
fn the_log_says_why_an_action_failed() {
    let failures: [(&str, &[&str], &str); 4] = [
        ("s_nop 0\ns_endpgn", &[], "k.s:2:1: error: "),
        ("s_endpgm", &["-frobnicate"], "flag `-frobnicate`"),
        ("s_endpgm", &["other.s"], "inputs must come as data"),
        (".data\n.quad nowhere", &[], "`nowhere`"),
    ];
    for (source, options, reason) in failures {
        let call = Call {
            source,
            options,
            ..Call::new()
        };
        assert!(call.log().contains(reason), "{}", call.log());
    }
}

#[test]
fn another_action_fails_without_a_real_comgr() {
    let named = [
        ("", "set WAVESMITH_COMGR"),
        ("libm.so.6", "is no comgr"),
        ("absent.so", "absent.so"),
        (BUILT[1].to_str().unwrap(), "names the stand-in"),
    ];
    for (path, reason) in named {
        let call = Call {
            variables: &[("WAVESMITH_COMGR", path)],
            language: "opencl",
            ..Call::new()
        };
        let log = call.log();
        assert!(
            log.contains("only assembles") && log.contains(reason),
            "{log}"
        );
    }
}

#[test]
#[ignore = "needs a real comgr, named by REAL_COMGR"]
fn it_agrees_with_a_real_comgr_and_forwards_to_it() {
    let Ok(real) = std::env::var("REAL_COMGR") else {
        return println!("skipped: REAL_COMGR is not set");
    };
    // An older LLVM reads this name as the boolean "no".
    let kernel = KERNEL.replace(".name: n,", ".name: count,");
    let jobs = [
        ("asm", &*kernel, "-mcode-object-version=5"),
        ("opencl", "kernel void k(global int *p) { *p = 7; }", "-O2"),
    ];
    for (language, source, option) in jobs {
        let call = || Call {
            language,
            source,
            options: std::slice::from_ref(&option),
            ..Call::new()
        };
        let library = Path::new(&real);
        let theirs = Call { library, ..call() }.code_object();
        let variables = &[("WAVESMITH_COMGR", &*real)];
        let ours = Call {
            variables,
            ..call()
        }
        .code_object();
        assert!(is_ours(&ours) && !is_ours(&theirs));
        // Each linker names itself in this section.
        let [ours, theirs] = [ours, theirs].map(|it| {
            let listing = listing(&it);
            let parts = listing.split("\n\n").filter(|it| !it.contains(".comment"));
            Vec::from_iter(parts.map(String::from))
        });
        assert_eq!(ours, theirs);
    }
}
