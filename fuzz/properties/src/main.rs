//! Writes each fuzz target's seeds and dictionary into the folder given.

use std::path::PathBuf;
use std::{env, fs, io};

use wavesmith_properties::PROPERTIES;

fn main() -> io::Result<()> {
    let corpus = env::args_os().nth(1).map(PathBuf::from);
    let corpus = corpus.ok_or_else(|| io::Error::other("name the folder to write into"))?;
    for property in PROPERTIES {
        let folder = corpus.join(property.name);
        fs::create_dir_all(&folder)?;
        for seed in (property.seeds)() {
            fs::write(folder.join(format!("{:x}", md5::compute(&seed))), seed)?;
        }
        let entry = |word: Vec<u8>| {
            let escaped = word.iter().map(|byte| format!("\\x{byte:02x}"));
            format!("\"{}\"\n", String::from_iter(escaped))
        };
        let dictionary = String::from_iter((property.words)().into_iter().map(entry));
        fs::write(folder.with_extension("dict"), dictionary)?;
    }
    Ok(())
}
