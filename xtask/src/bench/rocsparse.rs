//! Real instructions: the disassembly of code objects from Debian's `librocsparse0`.

use crate::tools::{files_in, output_of, work_folder};
use anyhow::{Context, Result, bail};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use wavesmith_isa::Target;
use wavesmith_object::bundle::Bundles;

/// The first `count` instructions of the library's largest code objects for `gpu`, one a line.
pub fn instructions(gpu: &str, count: usize) -> Result<String> {
    let folder = work_folder("rocsparse")?;
    let cache = folder.join(format!("{gpu}-{count}.s"));
    if let Ok(text) = fs::read_to_string(&cache) {
        return Ok(text);
    }
    let mut lines = Vec::new();
    for object in code_objects(gpu)? {
        let path = folder.join("current.co");
        fs::write(&path, object)?;
        lines.extend(disassemble(&path)?);
        if lines.len() >= count {
            let text = lines[..count].concat();
            fs::write(cache, &text)?;
            return Ok(text);
        }
    }
    bail!(
        "librocsparse0 has only {} instructions for {gpu}",
        lines.len()
    )
}

/// The largest code object for `gpu` that is no larger than `most` bytes.
pub fn code_object(gpu: &str, most: usize) -> Result<PathBuf> {
    let cache = work_folder("rocsparse")?.join(format!("{gpu}-{most}.co"));
    if !cache.exists() {
        let object = code_objects(gpu)?.into_iter().find(|it| it.len() <= most);
        fs::write(&cache, object.context("no code object is that small")?)?;
    }
    Ok(cache)
}

/// Gives `read` the library's path. It is over a gigabyte, so it is not kept unpacked.
pub fn with_library<T>(read: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let folder = work_folder("rocsparse")?;
    let unpacked = folder.join("unpacked");
    output_of(
        Command::new("dpkg-deb")
            .arg("-x")
            .arg(package(&folder)?)
            .arg(&unpacked),
    )?;
    let find = output_of(Command::new("find").arg(&unpacked).args([
        "-type",
        "f",
        "-name",
        "librocsparse.so*",
    ]))?;
    let result = read(
        find.lines()
            .next()
            .context("the package holds no library")?
            .as_ref(),
    );
    fs::remove_dir_all(unpacked)?;
    result
}

/// The largest comes first. Those for `xnack+` are left out, as near copies of those for `xnack-`.
fn code_objects(gpu: &str) -> Result<Vec<Vec<u8>>> {
    let library = with_library(|path| Ok(fs::read(path)?))?;
    let mut objects = Vec::new();
    for bundle in Bundles::new(&library, u32::MAX.into())? {
        for entry in bundle?.entries() {
            let is_wanted = |target: Target| {
                target.processor().name == gpu && !target.to_string().contains("xnack+")
            };
            if entry.target().is_some_and(is_wanted) {
                objects.push(entry.data.to_vec());
            }
        }
    }
    objects.sort_by_key(|object| std::cmp::Reverse(object.len()));
    Ok(objects)
}

fn package(folder: &Path) -> Result<PathBuf> {
    if files_in(folder, "deb").is_err() {
        eprintln!("fetching librocsparse0 into {}", folder.display());
        output_of(
            Command::new("apt-get")
                .args(["download", "librocsparse0"])
                .current_dir(folder),
        )?;
    }
    Ok(files_in(folder, "deb")?.remove(0))
}

/// Without comments, labels, and what functions are padded with: zero words and `s_nop 0`.
fn disassemble(path: &Path) -> Result<Vec<String>> {
    let listing = output_of(Command::new("llvm-objdump-22").arg("-d").arg(path))?;
    let lines = listing.lines().filter_map(|line| {
        let (text, words) = line.strip_prefix('\t')?.split_once("//")?;
        let is_padding = words.ends_with(": 00000000") || words.ends_with(": BF800000");
        (!is_padding).then(|| format!("\t{}\n", text.trim_end()))
    });
    Ok(lines.collect())
}
