//! Writes an [`Object`] as a relocatable ELF file.

use std::borrow::Cow;

use super::identity::Identity;
use super::records::{
    FileHeader, RELA_SIZE, RelocationEntry, SectionHeader, SymbolEntry, SymbolTable,
};
use super::*;
use crate::bytes::{Record, Strings};
use crate::{Binding, Definition, Object, OsAbi, Referent, Section, Symbol};

/// One table holds the names of symbols and of sections.
const STRINGS_INDEX: usize = 1;

/// The index of every section header. A group precedes its members; relocations follow theirs.
struct Numbering {
    sections: Vec<u32>,
    /// For each group, its index (0 without members) and its members'.
    groups: Vec<(u32, Vec<u32>)>,
    symbol_table: u32,
}

/// The symbol table, and where each symbol and section stands in it.
struct Symbols {
    table: SymbolTable,
    first_global: u32,
    of_symbol: Vec<u32>,
    of_section: Vec<u32>,
}

/// A section of the file.
struct Entry<'a> {
    header: SectionHeader,
    data: Cow<'a, [u8]>,
}

impl Object<'_> {
    /// The bytes of a relocatable ELF file.
    pub fn write(&self) -> Vec<u8> {
        let numbering = Numbering::new(self);
        let mut strings = Strings::new();
        let symbols = Symbols::new(self, &numbering, &mut strings);
        let mut entries = self.entries(&numbering, symbols, strings);

        let mut end = FileHeader::SIZE as u64;
        for Entry { header, data } in &mut entries[1..] {
            // Alignment in the file helps a reader that maps it, and only up to a page.
            header.offset = end.next_multiple_of(header.align.clamp(1, 4096));
            header.size = header.size.max(data.len() as u64);
            end = header.offset + data.len() as u64;
        }
        let (mut header, null) =
            FileHeader::new(ET_REL, Identity::of(self), entries.len(), STRINGS_INDEX);
        header.sections_offset = end.next_multiple_of(8);
        entries[0].header = null;

        let mut out = Vec::with_capacity(
            header.sections_offset as usize + entries.len() * SectionHeader::SIZE,
        );
        header.append_to(&mut out);
        for entry in &entries[1..] {
            out.resize(entry.header.offset as usize, 0);
            out.extend_from_slice(&entry.data);
        }
        out.resize(header.sections_offset as usize, 0);
        for entry in &entries {
            entry.header.append_to(&mut out);
        }
        if !self.has_addend_fields() {
            for (section, &index) in self.sections.iter().zip(&numbering.sections) {
                let start = entries[index as usize].header.offset as usize;
                store_addends(section, &mut out[start..][..section.data.len()]);
            }
        }
        out
    }

    /// Whether relocations are `SHT_RELA`; if not, addends go in the bytes that they patch.
    pub(crate) fn has_addend_fields(&self) -> bool {
        self.abi == OsAbi::Hsa
    }

    fn entries(
        &self,
        numbering: &Numbering,
        symbols: Symbols,
        mut strings: Strings,
    ) -> Vec<Entry<'_>> {
        let table = |name, kind, align, entry_size: usize, data: Vec<u8>| Entry {
            header: SectionHeader {
                name,
                kind,
                align,
                entry_size: entry_size as u64,
                ..Default::default()
            },
            data: data.into(),
        };
        let mut entries = Vec::with_capacity(numbering.symbol_table as usize + 2);
        entries.push(table(0, SHT_NULL, 0, 0, Vec::new()));
        entries.push(table(strings.add(b".strtab"), SHT_STRTAB, 1, 0, Vec::new()));
        let mut group_name = None;
        for (section, &index) in self.sections.iter().zip(&numbering.sections) {
            if let Some(id) = section.group.filter(|_| entries.len() < index as usize) {
                let group = self.groups[id.0 as usize];
                let flags = if group.comdat { GRP_COMDAT } else { 0 };
                let words = [flags]
                    .into_iter()
                    .chain(numbering.groups[id.0 as usize].1.iter().copied());
                let name = *group_name.get_or_insert_with(|| strings.add(b".group"));
                let mut entry = table(
                    name,
                    SHT_GROUP,
                    4,
                    4,
                    words.flat_map(u32::to_le_bytes).collect(),
                );
                (entry.header.link, entry.header.info) =
                    (numbering.symbol_table, symbols.index(group.signature));
                entries.push(entry);
            }
            let is_profile = section.kind == SHT_LLVM_CALL_GRAPH_PROFILE;
            let (prefix, relocation_kind, relocation_size) =
                match self.has_addend_fields() && !is_profile {
                    true => (&b".rela"[..], SHT_RELA, RELA_SIZE),
                    false => (&b".rel"[..], SHT_REL, RelocationEntry::SIZE),
                };
            // The name of the section is the tail of the name of its relocations.
            let prefixed = strings.0.len() as u32;
            if !section.relocations.is_empty() {
                strings.0.extend_from_slice(prefix);
            }
            let grouped = section.group.map(|_| SHF_GROUP);
            let mut entry = Entry {
                header: SectionHeader {
                    name: strings.add(&section.name),
                    kind: section.kind,
                    flags: section.flags | grouped.unwrap_or(0),
                    size: section.reserved,
                    link: section
                        .link
                        .map_or(0, |id| numbering.sections[id.0 as usize]),
                    align: section.align,
                    entry_size: section.entry_size,
                    ..Default::default()
                },
                data: Cow::Borrowed(if section.kind == SHT_NOBITS {
                    &[]
                } else {
                    &section.data
                }),
            };
            if is_profile || section.kind == SHT_LLVM_ADDRSIG {
                entry.header.link = numbering.symbol_table;
            }
            if section.kind == SHT_LLVM_ADDRSIG {
                entry.data =
                    renumber_uleb(&section.data, |id| symbols.of_symbol.get(id).copied()).into();
            }
            entries.push(entry);
            if !section.relocations.is_empty() {
                let data = symbols.encode_relocations(section, relocation_size);
                let mut entry = table(prefixed, relocation_kind, 8, relocation_size, data);
                entry.header.flags = grouped.unwrap_or(SHF_INFO_LINK);
                (entry.header.link, entry.header.info) = (numbering.symbol_table, index);
                entries.push(entry);
            }
        }
        let mut entry = table(
            strings.add(b".symtab"),
            SHT_SYMTAB,
            8,
            SymbolEntry::SIZE,
            symbols.table.entries,
        );
        (entry.header.link, entry.header.info) = (STRINGS_INDEX as u32, symbols.first_global);
        entries.push(entry);
        if let Some(indices) = symbols.table.wide_indices {
            let mut entry = table(
                strings.add(b".symtab_shndx"),
                SHT_SYMTAB_SHNDX,
                4,
                4,
                indices,
            );
            entry.header.link = numbering.symbol_table;
            entries.push(entry);
        }
        entries[STRINGS_INDEX].data = strings.0.into();
        entries
    }
}

fn store_addends(section: &Section, data: &mut [u8]) {
    for relocation in &section.relocations {
        let rest = data.get_mut(relocation.offset as usize..);
        if let Some(place) = rest.and_then(|rest| rest.get_mut(..relocation.kind.width())) {
            relocation.kind.store_addend(place, relocation.addend);
        }
    }
}

/// Maps a list of ULEB128 numbers, leaving out those without an image.
pub(super) fn renumber_uleb(list: &[u8], image: impl Fn(usize) -> Option<u32>) -> Vec<u8> {
    let mut out = Vec::new();
    for number in list.split_inclusive(|&byte| byte < 0x80) {
        let digits = number.iter().rev().map(|&byte| usize::from(byte & 0x7f));
        let Some(mut value) = image(digits.fold(0, |value, digit| value << 7 | digit)) else {
            continue;
        };
        while value >= 0x80 {
            out.push(value as u8 | 0x80);
            value >>= 7;
        }
        out.push(value as u8);
    }
    out
}

impl Numbering {
    fn new(object: &Object) -> Numbering {
        let mut groups = vec![(0, Vec::new()); object.groups.len()];
        let mut next = STRINGS_INDEX as u32 + 1;
        let mut sections = Vec::with_capacity(object.sections.len());
        for section in &object.sections {
            let count = if section.relocations.is_empty() { 1 } else { 2 };
            if let Some(id) = section.group {
                let (index, members) = &mut groups[id.0 as usize];
                if *index == 0 {
                    *index = next;
                    next += 1;
                }
                members.extend(next..next + count);
            }
            sections.push(next);
            next += count;
        }
        Numbering {
            sections,
            groups,
            symbol_table: next,
        }
    }

    /// For each symbol, the index of its section.
    fn section_indices(&self, object: &Object) -> Vec<Option<u32>> {
        let section_index = |symbol: &Symbol| match symbol.definition {
            Definition::InSection { section, .. } => Some(self.sections[section.0 as usize]),
            _ => None,
        };
        let mut section_indices: Vec<_> = object.symbols.iter().map(section_index).collect();
        for (group, &(index, _)) in object.groups.iter().zip(&self.groups) {
            if let Referent::Symbol(id) = group.signature {
                let symbol = object.symbol(id);
                if (symbol.definition, symbol.binding) == (Definition::Undefined, Binding::Local) {
                    section_indices[id.0 as usize] = Some(index);
                }
            }
        }
        section_indices
    }
}

impl Symbols {
    fn new(object: &Object, numbering: &Numbering, strings: &mut Strings) -> Symbols {
        let mut needed = vec![false; object.sections.len()];
        let relocations = object
            .sections
            .iter()
            .flat_map(|section| &section.relocations);
        let signatures = object.groups.iter().map(|group| group.signature);
        for referent in relocations
            .map(|relocation| relocation.referent)
            .chain(signatures)
        {
            if let Referent::Section(id) = referent {
                needed[id.0 as usize] = true;
            }
        }
        let mut section_symbols: Vec<usize> = (0..needed.len())
            .filter(|&section| needed[section])
            .collect();
        section_symbols.sort_by_key(|&section| object.sections[section].symbols_before);

        let section_indices = numbering.section_indices(object);
        let section_homes = section_symbols
            .iter()
            .map(|&section| &numbering.sections[section]);
        let wide = section_indices
            .iter()
            .flatten()
            .chain(section_homes)
            .any(|&index| index >= SHN_LORESERVE.into());
        let mut symbols = Symbols {
            table: SymbolTable::new(object.symbols.len() + section_symbols.len(), wide),
            first_global: 0,
            of_symbol: vec![0; object.symbols.len()],
            of_section: vec![0; object.sections.len()],
        };
        let mut pending = section_symbols.into_iter().peekable();
        let mut add_sections = |symbols: &mut Symbols, before: usize| {
            let due = |&section: &usize| object.sections[section].symbols_before as usize <= before;
            while let Some(section) = pending.next_if(due) {
                symbols.of_section[section] = symbols.table.count();
                let entry = SymbolEntry {
                    info: STT_SECTION,
                    ..Default::default()
                };
                symbols.table.add(entry, Some(numbering.sections[section]));
            }
        };
        let all = object.symbols.iter().enumerate();
        for (id, symbol) in all
            .clone()
            .filter(|(_, symbol)| symbol.binding == Binding::Local)
        {
            add_sections(&mut symbols, id);
            symbols.add(id, symbol, section_indices[id], strings);
        }
        add_sections(&mut symbols, usize::MAX);
        symbols.first_global = symbols.table.count();
        for (id, symbol) in all.filter(|(_, symbol)| symbol.binding != Binding::Local) {
            symbols.add(id, symbol, section_indices[id], strings);
        }
        symbols
    }

    fn add(
        &mut self,
        id: usize,
        symbol: &Symbol,
        section_index: Option<u32>,
        strings: &mut Strings,
    ) {
        let (section, value) = match symbol.definition {
            Definition::InSection { offset, .. } => (0, offset),
            Definition::Undefined => (0, 0),
            Definition::Absolute(value) => (SHN_ABS, value),
            Definition::Common { align } => (SHN_COMMON, align),
            Definition::Lds { align } => (SHN_AMDGPU_LDS, align),
        };
        let entry = SymbolEntry {
            name: strings.add(&symbol.name),
            info: (symbol.binding as u8) << 4 | symbol.kind,
            other: symbol.visibility as u8,
            section,
            value,
            size: symbol.size,
        };
        self.of_symbol[id] = self.table.count();
        self.table.add(entry, section_index);
    }

    fn index(&self, referent: Referent) -> u32 {
        match referent {
            Referent::Symbol(id) => self.of_symbol[id.0 as usize],
            Referent::Section(id) => self.of_section[id.0 as usize],
            Referent::Nothing => 0,
        }
    }

    fn encode_relocations(&self, section: &Section, entry_size: usize) -> Vec<u8> {
        let mut data = Vec::with_capacity(section.relocations.len() * entry_size);
        for relocation in &section.relocations {
            let (offset, kind) = (relocation.offset, relocation.kind as u32);
            RelocationEntry {
                offset,
                kind,
                symbol: self.index(relocation.referent),
            }
            .append_to(&mut data);
            if entry_size == RELA_SIZE {
                relocation.addend.append_to(&mut data);
            }
        }
        data
    }
}
