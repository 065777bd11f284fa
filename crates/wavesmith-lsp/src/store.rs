//! The files in use: the editor's buffers, and behind them the disk.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use foldhash::HashMap;
use serde_json::Value;
use wavesmith_asm::{Included, Includes};

use crate::json::object;
use crate::scan::Scan;
use crate::settings::Settings;
use crate::text::{Encoding, Text};
use crate::uri;

#[derive(Clone)]
pub struct File {
    /// What the assembler calls it: the resolved path, or else the URI.
    pub name: String,
    pub uri: String,
    /// As it was reached, before links were followed.
    path: Option<PathBuf>,
    /// Only an open buffer has one.
    pub version: Option<i64>,
    pub text: Text,
    scan: OnceCell<Scan>,
}

impl File {
    pub fn scan(&self) -> &Scan {
        self.scan.get_or_init(|| Scan::of(&self.text.bytes))
    }

    pub fn location(&self, range: Range<usize>) -> Value {
        object! { "uri": &*self.uri, "range": self.text.range(range) }
    }

    pub fn short_name(&self) -> &str {
        self.name.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

/// What tells that a file on the disk has changed.
type Stamp = (u64, Option<SystemTime>);

fn stamp(path: &Path) -> Option<Stamp> {
    // Reading a pipe or a device might never end.
    let found = path.metadata().ok().filter(|it| it.is_file())?;
    Some((found.len(), found.modified().ok()))
}

fn name_of(path: &Path) -> String {
    uri::resolve(path).to_string_lossy().into()
}

#[derive(Default)]
pub struct Store {
    pub encoding: Encoding,
    /// The workspace's folders, which stand for the working directory.
    pub folders: Vec<PathBuf>,
    pub settings: Settings,
    /// In the order in which they were opened.
    pub buffers: Vec<Rc<File>>,
    disk: RefCell<HashMap<String, (Stamp, Rc<File>)>>,
}

impl Store {
    /// Gives the buffer's name.
    pub fn open(&mut self, uri: &str, version: i64, text: &str) -> String {
        let path = uri::to_path(uri);
        let mut name = path.as_deref().map_or(uri.into(), name_of);
        self.close(uri);
        // The same file under another URI is a buffer of its own, and may differ.
        if self.buffers.iter().any(|it| it.name == name) {
            name = uri.into();
        }
        self.buffers.push(Rc::new(File {
            name: name.clone(),
            uri: uri.into(),
            path,
            version: Some(version),
            text: Text::new(text.into(), 0, self.encoding),
            scan: OnceCell::new(),
        }));
        name
    }

    fn index_of(&self, uri: &str) -> Option<usize> {
        self.buffers.iter().position(|it| it.uri == uri)
    }

    pub fn close(&mut self, uri: &str) -> Option<String> {
        let index = self.index_of(uri)?;
        Some(self.buffers.remove(index).name.clone())
    }

    /// Applies the changes, except any that lacks its text or a valid range.
    pub fn edit(&mut self, uri: &str, version: Option<i64>, changes: &[Value]) -> Option<String> {
        let index = self.index_of(uri)?;
        let file = Rc::make_mut(&mut self.buffers[index]);
        file.scan.take();
        file.version = version.or(file.version);
        for change in changes {
            let range = match &change["range"] {
                Value::Null => Some(0..file.text.bytes.len()),
                range => file.text.offsets(range),
            };
            if let Some((range, new)) = range.zip(change["text"].as_str()) {
                file.text.replace(range, new.as_bytes());
            }
        }
        Some(file.name.clone())
    }

    pub fn by_uri(&self, uri: &str) -> Option<Rc<File>> {
        match self.index_of(uri) {
            Some(index) => Some(self.buffers[index].clone()),
            None => self.load(&uri::to_path(uri)?)?.ok(),
        }
    }

    /// A buffer, or a file that has been read.
    pub fn by_name(&self, name: &str) -> Option<Rc<File>> {
        let buffer = self.buffers.iter().find(|it| it.name == name).cloned();
        buffer.or_else(|| Some(self.disk.borrow().get(name)?.1.clone()))
    }

    /// Nothing if no file is there.
    fn load(&self, path: &Path) -> Option<Result<Rc<File>, String>> {
        let name = name_of(path);
        if let Some(known) = self.by_name(&name) {
            return Some(Ok(known));
        }
        let (stamp, most) = (stamp(path)?, self.settings.limits().expansion);
        let bytes = match stamp.0 > most {
            true => Err(format!("it is over {most} bytes")),
            false => std::fs::read(path).map_err(|error| error.to_string()),
        };
        Some(bytes.map(|bytes| {
            // Editors do not show a byte-order mark.
            let mark = "\u{feff}".as_bytes();
            let hidden = if bytes.starts_with(mark) {
                mark.len()
            } else {
                0
            };
            let file = Rc::new(File {
                name: name.clone(),
                uri: uri::of_path(&uri::resolve(path)),
                path: Some(path.into()),
                version: None,
                text: Text::new(bytes, hidden, self.encoding),
                scan: OnceCell::new(),
            });
            self.disk.borrow_mut().insert(name, (stamp, file.clone()));
            file
        }))
    }

    /// Forgets the files that have changed on the disk or are not wanted, and gives their names.
    pub fn forget(&mut self, is_wanted: &dyn Fn(&str) -> bool) -> Vec<String> {
        let gone = self.disk.get_mut().extract_if(|name, (then, file)| {
            !is_wanted(name) || file.path.as_deref().and_then(stamp) != Some(*then)
        });
        gone.map(|it| it.0).collect()
    }

    /// Looks where `wavesmith as` would, if it ran in the workspace's folder that holds `root`.
    pub fn find(&self, name: &str, from: &File, root: &File) -> Result<Rc<File>, String> {
        let [beside, beside_root] = [from, root].map(|it| it.path.as_deref()?.parent());
        let folders = || self.folders.iter().map(PathBuf::as_path);
        let holders =
            folders().filter(|folder| beside_root.is_some_and(|it| it.starts_with(folder)));
        let working = holders.max_by_key(|it| it.as_os_str().len());
        let working = working.or(folders().next()).or(beside_root);
        let working = working.unwrap_or(Path::new("."));
        let mut places = vec![working.to_path_buf()];
        places.extend(self.settings.include_dirs.iter().map(|it| working.join(it)));
        places.extend(beside.filter(|&it| it != working).map(Into::into));
        let found = places.iter().find_map(|it| self.load(&it.join(name)));
        found.unwrap_or_else(|| {
            let places = Vec::from_iter(places.iter().map(|it| it.to_string_lossy()));
            Err(format!("no such file is in `{}`", places.join("` or `")))
        })
    }
}

/// Serves one assembly of `root`, and keeps track of what that asks for.
pub struct Reader<'a> {
    store: &'a Store,
    root: &'a File,
    pub names: Vec<String>,
    pub has_failed: bool,
}

impl<'a> Reader<'a> {
    pub fn new(store: &'a Store, root: &'a File) -> Self {
        Reader {
            store,
            root,
            names: Vec::new(),
            has_failed: false,
        }
    }
}

impl Includes for Reader<'_> {
    fn read(&mut self, name: &str, from: &str) -> Result<Included, String> {
        let from = self.store.by_name(from);
        let found = (self.store).find(name, from.as_deref().unwrap_or(self.root), self.root);
        self.has_failed |= found.is_err();
        let file = found?;
        if !self.names.contains(&file.name) {
            self.names.push(file.name.clone());
        }
        Ok(Included {
            path: file.name.clone(),
            bytes: file.text.bytes.clone(),
        })
    }
}
