//! Links the release binary statically, where the system has what that takes.
//!
//! Loading shared libraries is a third of the time that a small kernel takes. The usual way,
//! `-C target-feature=+crt-static`, cannot be set for one binary of a workspace, so this puts
//! linker scripts that name the archives in front of the shared libraries.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Set this to link as Rust does by default.
const OPT_OUT: &str = "WAVESMITH_LINK_DYNAMICALLY";
const STAND_INS: [&str; 3] = ["libc.so", "libm.so", "libgcc_s.so"];
const ARCHIVES: [&str; 4] = ["libc.a", "libm.a", "libgcc_eh.a", "libgcc.a"];
/// The first glibc whose start-up code reads them.
const PACKED_RELOCATIONS_FROM: (u32, u32) = (2, 36);

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={OPT_OUT}");
    let Some(archives) = archives() else {
        return Ok(());
    };
    let quoted = archives
        .iter()
        .map(|path| format!("\"{}\" ", path.display()));
    let script = format!("GROUP ( {})\n", String::from_iter(quoted));
    let folder = PathBuf::from(variable("OUT_DIR"));
    for name in STAND_INS {
        fs::write(folder.join(name), &script)?;
    }
    println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    println!("cargo::rustc-link-arg-bins=-static-pie");
    if glibc_version().is_some_and(|version| version >= PACKED_RELOCATIONS_FROM) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Nothing unless this is a plain optimised build for this machine's own glibc.
fn archives() -> Option<Vec<PathBuf>> {
    let is_plain = variable("OPT_LEVEL") == "3"
        && variable("TARGET") == "x86_64-unknown-linux-gnu"
        && variable("TARGET") == variable("HOST")
        && [OPT_OUT, "RUSTC_LINKER", "CARGO_ENCODED_RUSTFLAGS"].map(variable) == ["", "", ""];
    // Before glibc 2.34, threads are a library of their own, which links badly this way.
    let is_possible = is_plain && find("rcrt1.o").is_some() && find("libpthread.so").is_none();
    is_possible.then(|| ARCHIVES.into_iter().map(find).collect())?
}

fn glibc_version() -> Option<(u32, u32)> {
    let answer = Command::new("getconf")
        .arg("GNU_LIBC_VERSION")
        .output()
        .ok()?;
    let mut parts = str::from_utf8(&answer.stdout)
        .ok()?
        .strip_prefix("glibc ")?
        .trim()
        .split('.');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
}

fn find(name: &str) -> Option<PathBuf> {
    let question = format!("-print-file-name={name}");
    let answer = Command::new("cc").arg(question).output().ok()?.stdout;
    let path = Path::new(str::from_utf8(&answer).ok()?.trim_end());
    path.is_absolute().then(|| path.into())
}
