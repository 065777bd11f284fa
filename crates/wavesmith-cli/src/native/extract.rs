//! `wavesmith extract`.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use serde_json::json;
use wavesmith_object::{bundle, elf};

use super::binary::FileFlags;
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::report::{self, Format, Reporter};

/// Leaves room in a file's name for the other parts.
const LONGEST_PART: usize = 100;

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    file: FileFlags,
    /// The folder to write into, which is made if it is missing
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    reporter: Reporter,
}

/// Text from a file as a part of a file's name: no separator, dot or control character is left.
fn sanitized(text: &str) -> String {
    let keep = |c: char| {
        if c.is_ascii_alphanumeric() || matches!(c, '+' | '-') {
            c
        } else {
            '_'
        }
    };
    text.chars().take(LONGEST_PART).map(keep).collect()
}

pub fn run(flags: Flags, reporter: &mut Reporter) -> Outcome {
    *reporter = flags.reporter;
    let (input, folder) = (&*flags.file.path, &flags.output);
    let file = flags.file.open(reporter)?;
    let input_name = input.file_name().filter(|_| !files::is_stream(input));
    let input_name = input_name.map_or("stdin".into(), |it| it.to_string_lossy());
    let stem = sanitized(input_name.split('.').next().unwrap_or_default());
    let (mut taken, mut written) = (HashSet::new(), String::new());
    file.binary().extract(|number, entry| -> Result<(), Failure> {
        let gpu = entry.target_id().unwrap_or(entry.id);
        let mut name = format!("{stem}-{number}-{}", sanitized(gpu));
        if !taken.insert(name.to_lowercase()) {
            name += &format!(".{}", taken.len());
            taken.insert(name.to_lowercase());
        }
        let is_elf = entry.data.starts_with(elf::MAGIC) && !bundle::is_container(entry.data);
        let path = folder.join(name + if is_elf { ".co" } else { ".bin" });
        fs::create_dir_all(folder).map_err(|error| Failure::unwritable(folder, &error))?;
        files::refuse_overwriting([input], [&*path])?;
        // A link or a device of that name would lead out of the folder.
        if fs::symlink_metadata(&path).is_ok_and(|it| !it.is_file()) {
            fs::remove_file(&path).map_err(|error| Failure::unwritable(&path, &error))?;
        }
        files::write(&path, entry.data)?;
        let path = path.to_string_lossy();
        written += &match flags.reporter.format {
            Format::Text => report::printable(&path),
            Format::Json => json!({"file": path, "bundle": number, "id": entry.id, "target": gpu, "size": entry.data.len()}).to_string(),
        };
        written.push('\n');
        Ok(())
    })?;
    file.end_progress();
    files::print(&written).map(|()| true)
}
