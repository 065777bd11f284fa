//! The fixed-size records of a 64-bit ELF file, for writing.
//!
//! The `object` crate only reads here. The assembler and the linker must give the very bytes of
//! LLVM's, so they lay the file out themselves, and fill in these records as they go.

use super::{EM_AMDGPU, MAGIC, SHN_LORESERVE, SHN_XINDEX, identity::Identity};
use crate::bytes::{Integer, Record, records};

records! {
    struct FileHeader {
        magic: u32, class: u8, endian: u8, ident_version: u8, os_abi: u8, abi_version: u64,
        kind: u16, machine: u16, version: u32, entry: u64, segments_offset: u64,
        sections_offset: u64, flags: u32, size: u16, segment_size: u16, segment_count: u16,
        section_size: u16, section_count: u16, names_index: u16,
    }

    struct SectionHeader {
        name: u32, kind: u32, flags: u64, address: u64, offset: u64, size: u64,
        link: u32, info: u32, align: u64, entry_size: u64,
    }

    struct Segment {
        kind: u32, flags: u32, offset: u64, address: u64, physical_address: u64,
        file_size: u64, memory_size: u64, align: u64,
    }

    struct SymbolEntry {
        name: u32, info: u8, other: u8, section: u16, value: u64, size: u64,
    }

    /// An `SHT_RELA` entry is this and then the addend.
    struct RelocationEntry {
        offset: u64, kind: u32, symbol: u32,
    }

    struct DynamicEntry {
        tag: u64, value: u64,
    }
}

pub(crate) const RELA_SIZE: usize = RelocationEntry::SIZE + i64::SIZE;

impl FileHeader {
    /// A header, and the null section header that holds the counts too large for it.
    pub fn new(
        kind: u16,
        identity: Identity,
        section_count: usize,
        names_index: usize,
    ) -> (FileHeader, SectionHeader) {
        let short = |value: usize| {
            u16::try_from(value)
                .ok()
                .filter(|&value| value < SHN_LORESERVE)
        };
        let overflow = |value: usize| if short(value).is_some() { 0 } else { value };
        let header = FileHeader {
            magic: u32::parse(MAGIC),
            class: 2,
            endian: 1,
            ident_version: 1,
            os_abi: identity.os_abi,
            abi_version: identity.abi_version.into(),
            kind,
            machine: EM_AMDGPU,
            version: 1,
            flags: identity.flags,
            size: FileHeader::SIZE as u16,
            section_size: SectionHeader::SIZE as u16,
            section_count: short(section_count).unwrap_or(0),
            names_index: short(names_index).unwrap_or(SHN_XINDEX),
            ..FileHeader::default()
        };
        let null = SectionHeader {
            size: overflow(section_count) as u64,
            link: overflow(names_index) as u32,
            ..SectionHeader::default()
        };
        (header, null)
    }
}

/// A symbol table under construction.
pub(crate) struct SymbolTable {
    pub entries: Vec<u8>,
    /// The `SHT_SYMTAB_SHNDX` section, if the file has too many sections to do without.
    pub wide_indices: Option<Vec<u8>>,
}

impl SymbolTable {
    pub fn new(capacity: usize, wide: bool) -> SymbolTable {
        let mut table = SymbolTable {
            entries: Vec::with_capacity((capacity + 1) * SymbolEntry::SIZE),
            wide_indices: wide.then(Vec::new),
        };
        table.add(SymbolEntry::default(), None);
        table
    }

    pub fn count(&self) -> u32 {
        (self.entries.len() / SymbolEntry::SIZE) as u32
    }

    /// Adds a symbol of the section with index `section`; without one, `entry.section` stands.
    #[inline]
    pub fn add(&mut self, mut entry: SymbolEntry, section: Option<u32>) {
        let wide = section.filter(|&index| index >= SHN_LORESERVE.into());
        if let Some(index) = section {
            entry.section = if wide.is_some() {
                SHN_XINDEX
            } else {
                index as u16
            };
        }
        entry.append_to(&mut self.entries);
        if let Some(indices) = &mut self.wide_indices {
            wide.unwrap_or(0).append_to(indices);
        }
    }
}
