//! Runs the built command as its users do.
#![cfg(unix)]

mod archives;
mod batch;
mod binaries;
mod binary_tools;
mod builds;
mod check;
mod diagnostics;
mod disassembly;
mod editor;
mod front_ends;
mod help;
mod isa;
mod limits;
mod manual;
mod outputs;
mod recorded;
mod run;
mod saved;
mod stats;
mod terminal;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const BINARY: &str = env!("CARGO_BIN_EXE_wavesmith");

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn sources_in(directory: &str) -> Vec<PathBuf> {
    let entries = in_crate(directory)
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().path());
    let sources: Vec<_> = entries
        .filter(|it| it.extension() == Some("s".as_ref()))
        .collect();
    assert!(!sources.is_empty());
    sources
}

/// A scratch directory, with the command on the PATH under its own name and LLVM's.
struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
struct Run {
    status: Option<i32>,
    stdout: Vec<u8>,
    stderr: String,
}

impl Sandbox {
    fn new() -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        std::fs::create_dir(sandbox.path("bin")).unwrap();
        for name in [
            "wavesmith",
            "llvm-mc",
            "clang",
            "clang-22",
            "amdclang++",
            "ld.lld",
        ] {
            std::os::unix::fs::symlink(BINARY, sandbox.path("bin").join(name)).unwrap();
        }
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// Runs a line of shell, in which `$EXAMPLES` is the directory of examples.
    fn feed(&self, line: &str, input: &str) -> Run {
        let path = format!(
            "{}:{}",
            self.path("bin").display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new("sh");
        command
            .args(["-c", line])
            .current_dir(&self.0)
            .env("PATH", path);
        command.env("EXAMPLES", in_crate("../../examples"));
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // A command that refuses its flags never reads.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        Run {
            status: output.status.code(),
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    fn run(&self, line: &str) -> Run {
        self.feed(line, "")
    }
}

impl Run {
    /// Gives standard output.
    #[track_caller]
    fn succeeds(self) -> Vec<u8> {
        assert_eq!((self.status, &*self.stderr), (Some(0), ""));
        self.stdout
    }

    #[track_caller]
    fn prints(self) -> String {
        String::from_utf8(self.succeeds()).unwrap()
    }

    #[track_caller]
    fn ends(self, status: i32, saying: &str) -> String {
        assert!(
            self.status == Some(status) && self.stderr.contains(saying),
            "{self:?}"
        );
        self.stderr
    }
}
