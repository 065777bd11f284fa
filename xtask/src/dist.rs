//! Builds the binary that is distributed and benchmarked, and gathers the licences of its parts.

use crate::tools::{in_project, output_of, watch};
use anyhow::{Context, Result};
use serde_json::Value;
use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const FOLDER: &str = "target/dist";
/// Unlike a space, this leaves a path whole.
const FLAG_SEPARATOR: &str = "\x1f";
/// How the names of a crate's licence files begin.
const LICENCE_NAMES: [&str; 6] = [
    "LICENSE",
    "LICENCE",
    "UNLICENSE",
    "COPYING",
    "COPYRIGHT",
    "NOTICE",
];
/// Where Debian, Fedora and their relatives keep glibc's licences.
const GLIBC_LICENCES: [&str; 4] = [
    "/usr/share/doc/libc6/copyright",
    "/usr/share/common-licenses/LGPL-2.1",
    "/usr/share/licenses/glibc/LICENSES",
    "/usr/share/licenses/glibc/COPYING.LIB",
];
const GLIBC_TERMS: &str = "\
glibc is linked into this program, under the GNU Lesser General Public License,
version 2.1 or later. Its source is at https://www.gnu.org/software/libc/. To link the program with
another glibc, run `cargo xtask dist` in Wavesmith's source on a system that has that one.";

pub fn run() -> Result<()> {
    let (binary, folder) = (build()?, in_project(FOLDER));
    for name in ["LICENSE-MIT", "LICENSE-APACHE"] {
        fs::copy(in_project(name), folder.join(name))?;
    }
    let standard_library = Path::new(&rustc_says("sysroot")?).join("share/doc/rust");
    let rust_notices = standard_library.join("COPYRIGHT-library.html");
    fs::copy(&rust_notices, folder.join("NOTICES-RUST.html"))
        .with_context(|| rust_notices.display().to_string())?;
    let mut notices = crate_notices()?;
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        notices += &glibc_notice()?;
    }
    fs::write(folder.join("NOTICES.txt"), notices)?;
    println!("{}", binary.display());
    Ok(())
}

/// Builds the binary for this machine, and gives its path.
pub fn build() -> Result<PathBuf> {
    // With a C library of its own and a fixed address, the program has nothing to load or
    // relocate when it starts. macOS allows neither, and Windows only the first.
    let flags = match std::env::consts::OS {
        "linux" => &["-Ctarget-feature=+crt-static", "-Crelocation-model=static"][..],
        "windows" => &["-Ctarget-feature=+crt-static"],
        _ => &[],
    };
    let (mut flags, host) = (flags.join(FLAG_SEPARATOR), rustc_says("host-tuple")?);
    // Only on this system does Rust link with lld, which can put functions in a given order.
    if host == "x86_64-unknown-linux-gnu" {
        output_of(Command::new("valgrind").arg("--version"))?;
        let linker = in_project("xtask/link/hot-first");
        flags += &format!("{FLAG_SEPARATOR}-Clinker={}", linker.display());
    }
    let mut build = cargo("build --package wavesmith-cli --profile tuned --target-dir target");
    // Naming the target keeps these flags from procedural macros, which must stay dynamic.
    watch(
        build
            .args(["--target", &host])
            .env("CARGO_ENCODED_RUSTFLAGS", flags),
    )?;

    let name = format!("wavesmith{EXE_SUFFIX}");
    let binary = in_project(FOLDER).join(&name);
    fs::create_dir_all(in_project(FOLDER))?;
    fs::copy(in_project(&format!("target/{host}/tuned/{name}")), &binary)?;
    Ok(binary)
}

fn cargo(arguments: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments.split(' ')).arg("--locked");
    cargo.current_dir(in_project(""));
    cargo
}

fn rustc_says(question: &str) -> Result<String> {
    let answer = output_of(Command::new("rustc").args(["--print", question]))?;
    Ok(answer.trim().into())
}

fn section(heading: &str, text: &str) -> String {
    let rule = "=".repeat(79);
    format!("{rule}\n{heading}\n{rule}\n\n{}\n\n", text.trim_end())
}

/// Each licence text once, under the crates in the binary that carry it.
fn crate_notices() -> Result<String> {
    let tree = "tree --package wavesmith-cli --edges normal,no-proc-macro --prefix none";
    let linked = output_of(&mut cargo(tree))?;
    let metadata = output_of(&mut cargo("metadata --format-version 1"))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut crates_by_text = BTreeMap::<String, Vec<String>>::new();
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        // Wavesmith's own crates have no `source`.
        if package["source"].is_null() || !linked.lines().any(|line| line == name) {
            continue;
        }
        let mut texts = licence_texts(&Path::new(field("manifest_path")).with_file_name(""))?;
        if texts.is_empty() {
            let repository = field("repository");
            texts.push(format!("The crate has no licence file. See {repository}."));
        }
        for text in texts {
            let label = format!("{name} ({})", field("license"));
            crates_by_text.entry(text).or_default().push(label);
        }
    }
    let sections = crates_by_text.iter();
    Ok(sections
        .map(|(text, crates)| section(&crates.join("\n"), text))
        .collect())
}

fn licence_texts(folder: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        if entry.path().is_file() && LICENCE_NAMES.iter().any(|it| name.starts_with(it)) {
            texts.push(fs::read_to_string(entry.path())?);
        }
    }
    Ok(texts)
}

fn glibc_notice() -> Result<String> {
    let version = output_of(Command::new("getconf").arg("GNU_LIBC_VERSION"))?;
    let found = GLIBC_LICENCES.iter().flat_map(fs::read_to_string);
    let licences = Vec::from_iter(found).join("\n");
    if licences.is_empty() {
        eprintln!(
            "warning: glibc's licence was not found; add it before you distribute the binary"
        );
    }
    let text = format!("{GLIBC_TERMS}\n\n{licences}");
    Ok(section(version.trim(), &text))
}
