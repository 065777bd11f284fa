//! Synthesizes section headers for a code object that has only what a loader needs.

use object::LittleEndian as LE;
use object::elf::{Dyn64, ProgramHeader64};

use super::file::File;
use super::records::{FileHeader, SectionHeader, Segment, SymbolEntry};
use super::*;
use crate::Error;
use crate::bytes::{Integer, Record, slice, string_at, structures};

const NAMES: &[u8] =
    b"\0.dynstr\0.dynsym\0.rela.dyn\0.note\0.rodata\0.text\0.data.rel.ro\0.dynamic\0.data\0.bss\0";

/// The most that a section's alignment is guessed to be: that of a kernel's entry point.
const MAX_ALIGN: u64 = 256;

fn header(
    name: &str,
    kind: u32,
    flags: u64,
    address: u64,
    offset: u64,
    size: u64,
) -> SectionHeader {
    let matches = |&at: &u32| string_at(NAMES, at) == Some(name.as_bytes());
    SectionHeader {
        name: (0..NAMES.len() as u32).find(matches).unwrap_or(0),
        kind,
        flags: flags | SHF_ALLOC,
        address,
        offset,
        size,
        align: 1 << (address | MAX_ALIGN).trailing_zeros(),
        ..Default::default()
    }
}

impl From<&ProgramHeader64<LE>> for Segment {
    fn from(header: &ProgramHeader64<LE>) -> Segment {
        Segment {
            kind: header.p_type.get(LE).0,
            flags: header.p_flags.get(LE).0,
            offset: header.p_offset.get(LE),
            address: header.p_vaddr.get(LE),
            physical_address: header.p_paddr.get(LE),
            file_size: header.p_filesz.get(LE),
            memory_size: header.p_memsz.get(LE),
            align: header.p_align.get(LE),
        }
    }
}

impl File<'_> {
    pub(super) fn sections_from_segments(&mut self) -> Result<(), Error> {
        let table_offset = self.header.e_phoff.get(LE);
        let table_size = u64::from(self.header.e_phnum.get(LE)) * Segment::SIZE as u64;
        let table = slice(
            self.bytes,
            table_offset,
            table_size,
            "the program header table",
        )?;
        let segments: Vec<Segment> = structures(table).iter().map(Segment::from).collect();
        for (index, segment) in segments.iter().enumerate() {
            let structure = format_args!("segment {index}");
            slice(self.bytes, segment.offset, segment.file_size, structure)?;
            if segment
                .address
                .checked_add(segment.memory_size.max(segment.file_size))
                .is_none()
            {
                return Err(Error::damaged(
                    structure,
                    segment.offset,
                    "runs past the end of memory",
                ));
            }
        }
        self.section_names = NAMES;
        self.sections = vec![SectionHeader::default()];
        let of_kind = |kind| segments.iter().filter(move |segment| segment.kind == kind);
        let dynamic = of_kind(PT_DYNAMIC).next();
        // Headers, notes and tables come first in the file; read-only data is what follows them.
        let mut tables_end = (table_offset + table_size).max(FileHeader::SIZE as u64);
        if let Some(dynamic) = dynamic {
            tables_end = tables_end.max(self.add_dynamic_tables(dynamic, &segments)?);
        }
        for note in of_kind(PT_NOTE) {
            let section = header(
                ".note",
                SHT_NOTE,
                0,
                note.address,
                note.offset,
                note.file_size,
            );
            self.sections.push(SectionHeader {
                align: 4,
                ..section
            });
            tables_end = tables_end.max(note.offset + note.file_size);
        }
        for load in of_kind(PT_LOAD) {
            let mut add = |name, kind, flags, start: u64, end: u64| {
                if start < end {
                    let offset = load.offset + start.min(load.file_size);
                    self.sections.push(header(
                        name,
                        kind,
                        flags,
                        load.address + start,
                        offset,
                        end - start,
                    ));
                }
            };
            let end = load.file_size;
            let inside = |inner: &&Segment| {
                inner.offset >= load.offset && inner.offset + inner.file_size <= load.offset + end
            };
            if load.flags & PF_X != 0 {
                add(".text", SHT_PROGBITS, SHF_EXECINSTR, 0, end);
            } else if load.flags & PF_W == 0 {
                add(
                    ".rodata",
                    SHT_PROGBITS,
                    0,
                    tables_end.saturating_sub(load.offset),
                    end,
                );
            } else if let Some(dynamic) = dynamic.filter(inside) {
                let start = dynamic.offset - load.offset;
                add(".data.rel.ro", SHT_PROGBITS, SHF_WRITE, 0, start);
                add(
                    ".dynamic",
                    SHT_DYNAMIC,
                    SHF_WRITE,
                    start,
                    start + dynamic.file_size,
                );
                add(
                    ".data.rel.ro",
                    SHT_PROGBITS,
                    SHF_WRITE,
                    start + dynamic.file_size,
                    end,
                );
            } else {
                add(".data", SHT_PROGBITS, SHF_WRITE, 0, end);
                add(".bss", SHT_NOBITS, SHF_WRITE, end, load.memory_size);
            }
        }
        Ok(())
    }

    /// Adds `.dynstr`, `.dynsym` and `.rela.dyn`, and gives the offset at which the tables end.
    fn add_dynamic_tables(
        &mut self,
        dynamic: &Segment,
        segments: &[Segment],
    ) -> Result<u64, Error> {
        let (bytes, structure) = (self.bytes, "the dynamic segment");
        let entries = slice(bytes, dynamic.offset, dynamic.file_size, structure)?;
        let entries = structures::<Dyn64<LE>>(entries).iter();
        let entries = entries.map(|it| (it.d_tag.get(LE).0 as u64, it.d_val.get(LE)));
        let entries = entries.take_while(|&(tag, _)| tag != 0);
        let value = |wanted| {
            entries
                .clone()
                .find(|&(tag, _)| tag == wanted)
                .map(|it| it.1)
        };
        let offset_of = |tag| {
            let address = value(tag)?;
            let holds = |load: &&Segment| {
                load.kind == PT_LOAD && address.wrapping_sub(load.address) < load.file_size
            };
            segments
                .iter()
                .find(holds)
                .map(|load| load.offset + address.wrapping_sub(load.address))
        };
        let (Some(symbols), Some(strings)) = (offset_of(DT_SYMTAB), offset_of(DT_STRTAB)) else {
            return Err(Error::damaged(
                structure,
                dynamic.offset,
                "names no symbol table inside the file",
            ));
        };
        let count = match (offset_of(DT_HASH), offset_of(DT_GNU_HASH)) {
            (Some(hash), _) => u32::read(bytes, hash + 4, "the symbol hash table")?.into(),
            (_, Some(hash)) => gnu_hash_symbol_count(bytes, hash)?,
            _ => {
                return Err(Error::damaged(
                    structure,
                    dynamic.offset,
                    "names no hash table inside the file",
                ));
            }
        };
        let relocations = offset_of(DT_RELA).zip(value(DT_RELASZ)).unwrap_or_default();
        let tables = [
            (
                ".dynstr",
                SHT_STRTAB,
                (strings, value(DT_STRSZ).unwrap_or(0)),
            ),
            (
                ".dynsym",
                SHT_DYNSYM,
                (symbols, count * SymbolEntry::SIZE as u64),
            ),
            (".rela.dyn", SHT_RELA, relocations),
        ];
        let mut end = 0;
        for (name, kind, (offset, size)) in tables {
            // Each table refers to the one before it.
            let link = self.sections.len() as u32 - 1;
            self.sections.push(SectionHeader {
                link,
                ..header(name, kind, 0, 0, offset, size)
            });
            end = end.max(offset.saturating_add(size));
        }
        Ok(end)
    }
}

/// A GNU hash table has no count: its last chain ends with the last symbol.
fn gnu_hash_symbol_count(bytes: &[u8], offset: u64) -> Result<u64, Error> {
    let structure = "the GNU hash table";
    let word = |at| u32::read(bytes, at, structure).map(u64::from);
    let (bucket_count, first) = (word(offset)?, word(offset + 4)?);
    let buckets = offset + 16 + 8 * word(offset + 8)?;
    let starts = u32::all_in(slice(bytes, buckets, 4 * bucket_count, structure)?);
    let mut last = u64::from(starts.max().unwrap_or(0));
    if last < first {
        return Ok(first);
    }
    while word(buckets + 4 * (bucket_count + last - first))? & 1 == 0 {
        last += 1;
    }
    Ok(last + 1)
}
