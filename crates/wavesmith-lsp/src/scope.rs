//! The files that are assembled together with one file, and what their names stand for.

use std::rc::Rc;

use foldhash::HashMap;
use wavesmith_isa::Target;

use crate::scan::{Role, Token, is_number, is_plain};
use crate::server::Query;
use crate::store::{File, Store};
use crate::unit::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Label,
    Constant,
    Macro,
}

/// What a token stands for. Tokens that stand for the same thing give equal values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent<'a> {
    Symbol(&'a [u8]),
    Macro(&'a [u8]),
    /// A parameter or a numeric label, by its file and the offset of its definition.
    Local(&'a str, usize),
}

/// A token's text, without any quotes.
pub fn name(file: &File, token: Token) -> &[u8] {
    match &file.text.bytes[token.range()] {
        [b'"', inside @ .., b'"'] => inside,
        name => name,
    }
}

pub struct Scope<'a> {
    pub store: &'a Store,
    /// The first source that reads the file.
    pub unit: Option<&'a Unit>,
    /// The file itself comes first.
    pub files: Vec<Rc<File>>,
    pub symbols: HashMap<Vec<u8>, Kind>,
    pub macros: HashMap<Vec<u8>, Kind>,
}

impl<'a> Scope<'a> {
    pub fn of(query: &Query<'a>) -> Scope<'a> {
        let mut units = query.workspace.roots();
        units.retain(|it| it.reads(&query.file.name));
        let mut scope = Scope {
            store: &query.workspace.store,
            unit: units.first().copied(),
            files: vec![query.file.clone()],
            symbols: HashMap::default(),
            macros: HashMap::default(),
        };
        for name in units
            .iter()
            .flat_map(|it| [&it.root].into_iter().chain(&it.included))
        {
            scope.add(scope.store.by_name(name));
        }
        let mut done = 0;
        while let Some(file) = scope.files.get(done).cloned() {
            for &token in &file.scan().tokens {
                match token.role {
                    Role::Label => scope.define(name(&file, token), Kind::Label),
                    Role::Assigned => scope.define(name(&file, token), Kind::Constant),
                    Role::MacroName => scope.define(name(&file, token), Kind::Macro),
                    // The assembler may have stopped before it, or taken another branch.
                    Role::Path => scope.add(scope.included(&file, token)),
                    _ => {}
                }
            }
            done += 1;
        }
        for (name, kind) in units.iter().flat_map(|it| &it.names) {
            scope.define(name, *kind);
        }
        scope
    }

    fn add(&mut self, file: Option<Rc<File>>) {
        let new = file.filter(|file| self.files.iter().all(|it| it.name != file.name));
        // What `.incbin` reads is seldom source.
        let is_text = |file: &Rc<File>| !file.text.bytes.iter().take(256).any(|&it| it == 0);
        self.files.extend(new.filter(is_text));
    }

    fn define(&mut self, name: &[u8], kind: Kind) {
        let names = match kind {
            Kind::Macro => &mut self.macros,
            _ => &mut self.symbols,
        };
        if !is_number(name) && name != b"." && !names.contains_key(name) {
            names.insert(name.into(), kind);
        }
    }

    pub fn target(&self) -> Option<Target> {
        let found = self.unit.and_then(|it| it.target);
        found.or(self.store.settings.target)
    }

    /// The file that a path names.
    pub fn included(&self, file: &File, path: Token) -> Option<Rc<File>> {
        let root = self.unit.and_then(|it| self.store.by_name(&it.root));
        let path = String::from_utf8_lossy(name(file, path));
        let found = self
            .store
            .find(&path, file, root.as_deref().unwrap_or(file));
        found.ok()
    }

    pub fn referent<'f>(&self, file: &'f File, token: Token) -> Option<Referent<'f>> {
        let (written, scan, at) = (name(file, token), file.scan(), token.range().start);
        let local = |it: Token| Referent::Local(&file.name, it.range().start);
        Some(match token.role {
            Role::Label if is_number(written) => local(token),
            Role::ParameterName => local(token),
            Role::Label | Role::Assigned | Role::Name => Referent::Symbol(written),
            Role::String if !is_plain(written) && self.symbols.contains_key(written) => {
                Referent::Symbol(written)
            }
            Role::MacroName => Referent::Macro(written),
            Role::Head if self.macros.contains_key(written) => Referent::Macro(written),
            Role::Parameter => {
                let mut parameters = scan.blocks_at(at).flat_map(|it| scan.parameters(it));
                local(parameters.find(|&it| name(file, it) == written)?)
            }
            Role::NumericUse => {
                let (direction, number) = written.split_last()?;
                let is_it = |it: &&Token| it.role == Role::Label && name(file, **it) == number;
                local(*match direction {
                    b'b' => scan.within(0..at).iter().rfind(is_it)?,
                    _ => scan.within(at..usize::MAX).iter().find(is_it)?,
                })
            }
            _ => return None,
        })
    }

    /// Every token that stands for the same as `token`, which is in the first file.
    pub fn mentions(&self, token: Token) -> Vec<(&File, Token)> {
        let stem = |file, token: Token| {
            let written = name(file, token);
            &written[..written.len() - usize::from(token.role == Role::NumericUse)]
        };
        let Some(referent) = self.referent(&self.files[0], token) else {
            return Vec::new();
        };
        let wanted = stem(&self.files[0], token);
        let all =
            (self.files.iter()).flat_map(|file| file.scan().tokens.iter().map(|&it| (&**file, it)));
        let alike = all.filter(|&(file, it)| stem(file, it) == wanted);
        alike
            .filter(|&(file, it)| self.referent(file, it) == Some(referent))
            .collect()
    }
}

pub fn is_definition(token: Token) -> bool {
    use Role::{Assigned, Label, MacroName, ParameterName};
    matches!(token.role, Label | Assigned | MacroName | ParameterName)
}
