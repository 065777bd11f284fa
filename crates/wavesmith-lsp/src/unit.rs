//! One buffer through the assembler and the checker, with all that it includes.

use wavesmith_asm::{Diagnostic, Inspection, inspect};
use wavesmith_check::Finding;
use wavesmith_isa::Target;
use wavesmith_object::elf::SHF_EXECINSTR;

use crate::diagnostics::{self, Marker};
use crate::scope::Kind;
use crate::store::{File, Reader, Store};

/// More code than this takes the checker too long to repeat at each key.
pub const CHECKED_BYTES: usize = 4 << 20;

pub struct Fault {
    pub diagnostic: Diagnostic,
    /// Present if it is the checker's.
    pub finding: Option<Finding>,
}

#[derive(Default)]
pub struct Unit {
    /// The buffer's name.
    pub root: String,
    /// Whether nothing that it read has changed since.
    pub is_fresh: bool,
    pub included: Vec<String>,
    pub lacks_file: bool,
    /// The target from the editor's settings, if the source was assembled with it.
    pub given_target: Option<Target>,
    pub target: Option<Target>,
    pub faults: Vec<Fault>,
    pub markers: Vec<Marker>,
    /// All that the assembler defined, which takes in names that macros put together.
    pub names: Vec<(Vec<u8>, Kind)>,
}

pub fn code_size(found: &Inspection) -> usize {
    let sections = found.object().into_iter().flat_map(|it| &it.sections);
    let code = sections.filter(|it| it.flags & SHF_EXECINSTR != 0);
    code.map(|it| it.data.len()).sum()
}

impl Unit {
    pub fn reads(&self, name: &str) -> bool {
        self.root == name || self.included.iter().any(|it| it == name)
    }

    pub fn of(store: &Store, root: &File) -> Unit {
        let mut given_target = None;
        loop {
            let options = store.settings.assembling(given_target);
            let mut reader = Reader::new(store, root);
            let found = inspect(&root.name, &root.text.bytes, &options, &mut reader, None);
            // The source's own target wins, but the setting may add options to the same GPU.
            let applies = |setting: &Target| {
                found.target().is_none_or(|named| {
                    let gpu = named.processor();
                    gpu == setting.processor() && *setting != Target::new(gpu)
                })
            };
            if let (None, Some(setting)) = (given_target, store.settings.target.filter(applies)) {
                given_target = Some(setting);
                continue;
            }
            let unit = Unit::from_inspection(store, root, &found);
            drop(found);
            return Unit {
                included: reader.names,
                lacks_file: reader.has_failed,
                given_target,
                ..unit
            };
        }
    }

    fn from_inspection(store: &Store, root: &File, found: &Inspection) -> Unit {
        let settings = &store.settings;
        let mut faults = Vec::from_iter(found.diagnostics().iter().map(|it| Fault {
            diagnostic: it.clone(),
            finding: None,
        }));
        let size = code_size(found);
        let mut notes = Vec::new();
        match () {
            _ if settings.skips_check => {}
            _ if size > CHECKED_BYTES && !settings.full_limits => {
                let message = format!(
                    "{size} bytes of code are too many to check as you type\n\
                     help: run `wavesmith check`, or set `fullLimits`"
                );
                notes.push(Marker::note(root, message));
            }
            _ => {
                let (map, options) = (found.source_map(), settings.checking());
                let check =
                    |object| wavesmith_check::source::check(object, map, &root.name, &options);
                let mut located = found.object().map(check).unwrap_or_default().findings;
                // Only so many are shown, and those must be the worst.
                located.sort_by_key(|it| it.finding.rank());
                faults.extend(located.into_iter().map(|it| Fault {
                    diagnostic: it.diagnostic,
                    finding: Some(it.finding),
                }));
            }
        }
        let kind = |is_label| {
            if is_label {
                Kind::Label
            } else {
                Kind::Constant
            }
        };
        let symbols = found.symbols().map(|it| (it.0.into(), kind(it.1)));
        let macros = found.macros().map(|name| (name.into(), Kind::Macro));
        notes.extend(diagnostics::place(store, root, &faults));
        Unit {
            root: root.name.clone(),
            is_fresh: true,
            target: found.target(),
            faults,
            markers: notes,
            names: symbols.chain(macros).collect(),
            ..Unit::default()
        }
    }

    /// Assembles the source again, which is quick. Keeping every statement would take much memory.
    pub fn inspect<T>(
        &self,
        store: &Store,
        watched: Option<&[u8]>,
        ask: impl FnOnce(&mut Inspection) -> Option<T>,
    ) -> Option<T> {
        let root = store.by_name(&self.root)?;
        let options = store.settings.assembling(self.given_target);
        let mut reader = Reader::new(store, &root);
        ask(&mut inspect(
            &root.name,
            &root.text.bytes,
            &options,
            &mut reader,
            watched,
        ))
    }
}
