//! The kernels of an object, as a listing needs them.

use wavesmith_object::{Object, SymbolId, descriptor};
use wavesmith_program::kernels::{self, Code, Settings};
use wavesmith_program::{Relocations, Site, is_code};

use crate::demangle;

pub struct Kernel<'a> {
    pub name: &'a [u8],
    /// That of the descriptor or the header.
    pub symbol: SymbolId,
    pub place: Site,
    /// Where the code starts, with its header if it has one.
    pub entry: Option<Site>,
    pub settings: Settings<'a>,
    pub is_wave32: bool,
}

impl Kernel<'_> {
    /// By its symbol, its demangled name, or that without parameters or template arguments.
    pub fn goes_by(&self, name: &str) -> bool {
        self.name == name.as_bytes()
            || demangle(self.name).is_some_and(|full| {
                let bare = full.strip_prefix("void ").unwrap_or(&full);
                let rest = full.strip_prefix(name).or(bare.strip_prefix(name));
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['(', '<']))
            })
    }
}

/// In the order of their code.
pub fn find<'a>(object: &'a Object) -> Vec<Kernel<'a>> {
    let relocations = Relocations::new(object);
    let has_code = |site: &Site| {
        let section = object.section(site.section);
        is_code(section) && site.offset < section.data.len() as u64
    };
    let kernels = kernels::find(object, &relocations)
        .into_iter()
        .filter_map(|kernel| {
            // An `.amdhsa_kernel` block makes a symbol of this size, and a relocation to the code.
            let is_relocated = object.linked || relocations.at(kernel.entry_field()).is_some();
            let entry = match (kernel.settings, kernel.code) {
                (Settings::Header(_), _) => Some(kernel.site),
                _ if object.symbol(kernel.symbol).size != descriptor::SIZE as u64 => return None,
                (_, Code::At(site)) if is_relocated => Some(site),
                _ => None,
            };
            Some(Kernel {
                name: kernel.name,
                symbol: kernel.symbol,
                place: kernel.site,
                entry: entry.filter(has_code),
                settings: kernel.settings,
                is_wave32: kernel.is_wave32(&object.target),
            })
        });
    let mut kernels = Vec::from_iter(kernels);
    kernels.sort_by_key(|kernel| kernel.entry);
    kernels
}
