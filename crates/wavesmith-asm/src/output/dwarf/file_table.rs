//! The directories and files that a line table names.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::files::Location;
use crate::options::Options;

#[derive(Clone, Default)]
pub struct File {
    pub name: Vec<u8>,
    /// Zero for the compilation directory, else one more than an index of `directories`.
    pub directory: u32,
    pub checksum: Option<u128>,
    pub source: Option<Vec<u8>>,
    pub location: Location,
}

#[derive(Default)]
pub struct FileTable {
    pub compilation_directory: Vec<u8>,
    pub directories: Vec<Vec<u8>>,
    /// File 0 of DWARF 5.
    pub root: Option<File>,
    pub files: BTreeMap<u32, File>,
    pub any_with_checksum: bool,
    pub any_without_checksum: bool,
    pub any_with_source: bool,
    pub warned_of_checksums: bool,
    directory_numbers: HashMap<Vec<u8>, u32>,
    /// The files that were given their numbers here, and not by the source.
    chosen_numbers: HashMap<Vec<u8>, u32>,
}

impl FileTable {
    pub fn set_root(&mut self, directory: Vec<u8>, file: File) {
        self.note_contents(&file);
        self.compilation_directory = directory;
        self.root = Some(file).filter(|file| !file.name.is_empty());
    }

    /// Whether `file` is file 0, which then needs no other number.
    pub fn is_root(&self, file: &File, version: u8) -> bool {
        let same = |root: &File| root.name == file.name && root.checksum == file.checksum;
        version >= 5 && self.root.as_ref().is_some_and(same)
    }

    /// The number of `file`, which is added under the next free one if it is new.
    pub fn number(&mut self, file: File, version: u8) -> u32 {
        if self.is_root(&file, version) {
            return 0;
        }
        if let Some(&number) = self.chosen_numbers.get(&file.name) {
            return number;
        }
        let number = self.files.len() as u32 + 1;
        self.chosen_numbers.insert(file.name.clone(), number);
        self.add(number, Vec::new(), file);
        number
    }

    pub fn add(&mut self, number: u32, mut directory: Vec<u8>, mut file: File) {
        if file.name.is_empty() {
            (directory, file.name) = (Vec::new(), b"<stdin>".into());
        }
        if directory.is_empty() || directory == self.compilation_directory {
            (directory, file.name) = split_path(&file.name);
        }
        if !directory.is_empty() {
            let known = self.directory_numbers.entry(directory);
            file.directory = *known.or_insert_with_key(|directory| {
                self.directories.push(directory.clone());
                self.directories.len() as u32
            });
        }
        self.note_contents(&file);
        self.files.insert(number, file);
    }

    fn note_contents(&mut self, file: &File) {
        self.any_with_checksum |= file.checksum.is_some();
        self.any_without_checksum |= file.checksum.is_none();
        self.any_with_source |= file.source.is_some();
    }

    /// Gives every path the form that is written.
    pub fn remap(&mut self, options: &Options) {
        if self.compilation_directory.is_empty() {
            self.compilation_directory = options.compilation_directory.clone().into();
        }
        let root = self.root.as_mut().map(|root| &mut root.name);
        let paths = self.directories.iter_mut().chain(root);
        for path in paths.chain([&mut self.compilation_directory]) {
            let mut prefixes = options.debug_prefix_map.iter().rev();
            if let Some((old, new)) = prefixes.find(|(old, _)| path.starts_with(old.as_bytes())) {
                path.splice(..old.len(), new.bytes());
            }
        }
    }
}

/// The directory, which may be empty, and the name in it.
fn split_path(path: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let Some(slash) = path.iter().rposition(|&byte| byte == b'/') else {
        return (Vec::new(), path.into());
    };
    let last = path[..slash].iter().rposition(|&byte| byte != b'/');
    let name = match &path[slash + 1..] {
        [] => b".",
        name => name,
    };
    (path[..=last.unwrap_or(0)].into(), name.into())
}
