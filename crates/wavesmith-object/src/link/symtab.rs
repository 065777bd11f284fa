//! `.symtab` and `.strtab`, and the entries of any symbol table.

use super::symbols::{Place, Symbol};
use super::{Linker, Strip};
use crate::Binding;
use crate::bytes::Strings;
use crate::elf::records::{SymbolEntry, SymbolTable};
use crate::elf::{SHF_MERGE, SHN_ABS, STT_SECTION};

/// A symbol in a table: its index in `Symbols::all`, and the offset of its name.
#[derive(Clone, Copy)]
pub(super) struct SymtabEntry {
    pub symbol: u32,
    pub name: u32,
}

#[derive(Default)]
pub(super) struct Symtab {
    pub symbols: Vec<SymtabEntry>,
    pub local_count: usize,
    pub names: Vec<u8>,
}

impl Linker<'_> {
    /// Whether a global symbol belongs in the output's tables.
    pub(super) fn is_listed(&self, symbol: &Symbol) -> bool {
        match symbol.place {
            Place::Undefined => symbol.used || !self.options.gc_sections,
            Place::Dropped { .. } => false,
            _ => true,
        }
    }

    pub(super) fn select_symtab(&mut self) {
        if self.options.strip == Strip::All {
            return;
        }
        let is_listed_local = |symbol: &Symbol| match symbol.place {
            _ if symbol.kind == STT_SECTION => false,
            Place::Part { part, .. } => {
                !(symbol.name.starts_with(b".L") && self.parts[part].section.has(SHF_MERGE))
            }
            _ => symbol.is_defined(),
        };
        let (global_count, count) = (
            self.symbols.global_count as u32,
            self.symbols.all.len() as u32,
        );
        let locals = (global_count..count).filter(|&index| is_listed_local(&self.symbols[index]));
        let globals = (0..global_count).filter(|&index| self.is_listed(&self.symbols[index]));
        let mut names = Strings::new();
        let list = |symbol| SymtabEntry {
            symbol,
            name: names.add(self.symbols[symbol].name),
        };
        let mut symbols: Vec<SymtabEntry> = locals.chain(globals).map(list).collect();

        // Locals come first, hidden symbols among them, with each file's together.
        let mut ranks = vec![None; self.inputs.len() + 1];
        let (mut files, mut local_count) = (0, 0);
        let slot = |symbol: &Symbol| (symbol.file as usize).min(self.inputs.len());
        for symbol in symbols
            .iter()
            .map(|listed| &self.symbols[listed.symbol])
            .filter(|it| !it.is_exported())
        {
            local_count += 1;
            ranks[slot(symbol)].get_or_insert_with(|| {
                files += 1;
                files
            });
        }
        symbols.sort_by_key(|listed| {
            let symbol = &self.symbols[listed.symbol];
            if symbol.is_exported() {
                u32::MAX
            } else {
                ranks[slot(symbol)].unwrap_or(0)
            }
        });
        self.symtab = Symtab {
            symbols,
            local_count,
            names: names.0,
        };
    }

    pub(super) fn symbol_table(&self, symbols: &[SymtabEntry], wide: bool) -> SymbolTable {
        let mut table = SymbolTable::new(symbols.len(), wide);
        for &SymtabEntry { symbol, name } in symbols {
            let symbol = &self.symbols[symbol];
            let binding = if symbol.is_exported() {
                symbol.binding
            } else {
                Binding::Local
            };
            let entry = SymbolEntry {
                name,
                info: (binding as u8) << 4 | symbol.kind,
                other: symbol.visibility as u8,
                section: if symbol.is_defined() { SHN_ABS } else { 0 },
                value: self.value(symbol, 0),
                size: if symbol.is_defined() { symbol.size } else { 0 },
            };
            table.add(entry, self.section_index(symbol));
        }
        table
    }
}
