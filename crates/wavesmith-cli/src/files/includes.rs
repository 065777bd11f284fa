//! Finding the files that `.include` and `.incbin` name.

use std::path::{Path, PathBuf};

use wavesmith_asm::{Included, Includes};

/// As in LLVM: the working directory, then each `-I` in turn.
#[derive(Clone, Copy)]
pub struct SearchPath<'a> {
    pub directories: &'a [PathBuf],
    /// Last, look beside the file that holds the directive, which LLVM never does.
    pub beside: bool,
    pub max_size: u64,
}

impl Includes for SearchPath<'_> {
    fn read(&mut self, name: &str, from: &str) -> Result<Included, String> {
        let mut directories = vec![Path::new("")];
        directories.extend(self.directories.iter().map(PathBuf::as_path));
        let beside = Path::new(from).parent();
        directories.extend(beside.filter(|it| self.beside && !directories.contains(it)));
        for directory in &directories {
            let path = directory.join(name);
            let Some(found) = path.metadata().ok().filter(|found| !found.is_dir()) else {
                continue;
            };
            let bytes = match found.len() {
                _ if !found.is_file() => Err("it is a device or a pipe".into()),
                size if size > self.max_size => Err(format!("it is over {} bytes", self.max_size)),
                _ => std::fs::read(&path).map_err(|error| error.to_string()),
            };
            let path = path.to_string_lossy().into_owned();
            let bytes = bytes.map_err(|why| format!("`{path}`: {why}"))?;
            return Ok(Included { path, bytes });
        }
        let others = directories[1..].iter();
        let others: String = others.map(|it| format!(" or `{}`", it.display())).collect();
        Err(format!(
            "it is not in the working directory{others}; `-I DIR` adds a place to look"
        ))
    }
}
