//! The sections and symbols of an ELF file just as it lists them, for the tools that show or copy
//! them. [`Object`](crate::Object) leaves the tables out, and merges and renumbers symbols.

use object::LittleEndian as LE;
use object::elf::Sym64;

use super::file::File;
use super::read::MAX_NAME_SHARING;
use super::records::SymbolEntry;
use super::*;
use crate::Error;
use crate::bytes::{Integer, Record, string_at, structures, within};

pub struct RawFile<'a> {
    file: File<'a>,
    /// By their indices in the file, so the first is the null section.
    pub sections: Vec<RawSection<'a>>,
}

pub struct RawSection<'a> {
    pub name: &'a [u8],
    /// One of `SHT_*`.
    pub kind: u32,
    pub flags: u64,
    pub address: u64,
    pub offset: u64,
    pub size: u64,
    /// Still compressed, if it is so in the file.
    pub data: &'a [u8],
}

pub struct RawSymbol<'a> {
    pub name: &'a [u8],
    /// An offset in an object, and an address in a linked file.
    pub value: u64,
    pub size: u64,
    /// One of `STT_*`.
    pub kind: u8,
    /// The number of a [`Binding`](crate::Binding).
    pub binding: u8,
    /// The visibility, and any bits beside it.
    pub other: u8,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Undefined,
    Absolute,
    Common,
    Lds,
    /// An index of [`RawFile::sections`].
    Section(usize),
}

impl<'a> RawFile<'a> {
    /// Reads a 64-bit file for any machine.
    pub fn parse(bytes: &'a [u8]) -> Result<RawFile<'a>, Error> {
        let file = File::parse(bytes)?;
        let (mut sections, mut total) = (Vec::with_capacity(file.sections.len()), 0);
        for (index, header) in file.sections.iter().enumerate() {
            let (name, data) = (file.name(index)?, file.data(index)?);
            // Sections that share bytes would make a small file take any time to print.
            total += data.len() + name.len() / MAX_NAME_SHARING;
            if total > bytes.len() {
                return Err(file.bad_header(index, "overlaps another section"));
            }
            sections.push(RawSection {
                name,
                kind: header.kind,
                flags: header.flags,
                address: header.address,
                offset: header.offset,
                size: header.size,
                data,
            });
        }
        Ok(RawFile { file, sections })
    }

    /// The entries of the `SHT_SYMTAB` or `SHT_DYNSYM` table, without the null one.
    pub fn symbols(&self, kind: u32) -> Result<Vec<RawSymbol<'a>>, Error> {
        let file = &self.file;
        let Some(table) = file.sections.iter().position(|it| it.kind == kind) else {
            return Ok(Vec::new());
        };
        let entries: &[Sym64<LE>] = structures(file.table(table, SymbolEntry::SIZE)?);
        let names = file.data(file.linked(table, &[SHT_STRTAB])?)?;
        let mut headers = file.sections.iter();
        let wide = headers.position(|it| it.kind == SHT_SYMTAB_SHNDX && it.link as usize == table);
        let wide = wide.map_or(&[][..], |index| self.sections[index].data);
        let symbol = |(number, entry): (usize, &Sym64<LE>)| {
            let bad = |fault| file.bad_entry(table, number, SymbolEntry::SIZE, fault);
            let name = string_at(names, entry.st_name.get(LE));
            let in_section = |index: Option<u32>| {
                let index = index
                    .map(|it| it as usize)
                    .filter(|&it| it < self.sections.len());
                index
                    .map(Place::Section)
                    .ok_or_else(|| bad("is in a section that the file lacks"))
            };
            Ok(RawSymbol {
                name: name.ok_or_else(|| bad("has a name outside the string table"))?,
                value: entry.st_value.get(LE),
                size: entry.st_size.get(LE),
                kind: entry.st_type().0,
                binding: entry.st_bind().0,
                other: entry.st_other.0,
                place: match entry.st_shndx.get(LE).0 {
                    0 => Place::Undefined,
                    SHN_ABS => Place::Absolute,
                    SHN_COMMON => Place::Common,
                    SHN_AMDGPU_LDS => Place::Lds,
                    SHN_XINDEX => in_section(within(wide, 4 * number as u64, 4).map(u32::parse))?,
                    index => in_section(Some(index.into()))?,
                },
            })
        };
        entries.iter().enumerate().skip(1).map(symbol).collect()
    }
}
