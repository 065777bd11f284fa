//! The headers of an ELF file for any machine, checked against its length.
//!
//! The structures come from the `object` crate. Their bounds are checked here, because its errors
//! do not say which structure is damaged, or at what offset.

use std::fmt::Display;

use object::LittleEndian as LE;
use object::elf::{ELFCLASS64, ELFDATA2LSB, FileHeader64, SectionHeader64};
use wavesmith_text::name;

use super::records::SectionHeader;
use super::{MAGIC, SHN_XINDEX, SHT_NOBITS, SHT_NULL};
use crate::bytes::{Record, slice, string_at, structures_at};
use crate::error::shown;
use crate::{Error, Format};

pub(crate) struct File<'a> {
    pub bytes: &'a [u8],
    pub header: &'a FileHeader64<LE>,
    /// Empty if the file has no section headers.
    pub sections: Vec<SectionHeader>,
    pub section_names: &'a [u8],
}

impl From<&SectionHeader64<LE>> for SectionHeader {
    fn from(header: &SectionHeader64<LE>) -> SectionHeader {
        SectionHeader {
            name: header.sh_name.get(LE),
            kind: header.sh_type.get(LE).0,
            flags: header.sh_flags.get(LE).0,
            address: header.sh_addr.get(LE),
            offset: header.sh_offset.get(LE),
            size: header.sh_size.get(LE),
            link: header.sh_link.get(LE),
            info: header.sh_info.get(LE),
            align: header.sh_addralign.get(LE),
            entry_size: header.sh_entsize.get(LE),
        }
    }
}

impl<'a> File<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<File<'a>, Error> {
        if !bytes.starts_with(MAGIC) {
            return Err(not_elf(bytes));
        }
        let header = &structures_at::<FileHeader64<LE>>(bytes, 0, 1, "the ELF header")?[0];
        if (header.e_ident.class, header.e_ident.data) != (ELFCLASS64, ELFDATA2LSB) {
            return Err(Error::new(
                name::UNSUPPORTED_FILE,
                "the ELF header at offset 0x0 is not that of a 64-bit little-endian file",
            ));
        }
        let mut file = File {
            bytes,
            header,
            sections: Vec::new(),
            section_names: &[],
        };
        let (offset, structure) = (header.e_shoff.get(LE), "the section header table");
        if offset == 0 {
            return Ok(file);
        }
        let entry_size = header.e_shentsize.get(LE);
        if usize::from(entry_size) != SectionHeader::SIZE {
            return Err(Error::damaged(
                structure,
                offset,
                format_args!("has entries of {entry_size} bytes, not 64"),
            ));
        }
        // The null section holds the numbers that are too large for the file's header.
        let null = SectionHeader::from(&structures_at(bytes, offset, 1, structure)?[0]);
        let count = match header.e_shnum.get(LE) {
            0 => null.size,
            count => count.into(),
        };
        let table = structures_at(bytes, offset, count, structure)?;
        file.sections = table.iter().map(SectionHeader::from).collect();
        let names = match header.e_shstrndx.get(LE).0 {
            SHN_XINDEX => null.link as usize,
            index => index.into(),
        };
        if names != 0 && names >= file.sections.len() {
            return Err(Error::damaged(
                "the ELF header",
                0,
                format_args!("puts the section names in section {names}, but there are {count}"),
            ));
        }
        file.section_names = if names == 0 { b"\0" } else { file.data(names)? };
        Ok(file)
    }

    pub fn name(&self, index: usize) -> Result<&'a [u8], Error> {
        let name = string_at(self.section_names, self.sections[index].name);
        name.ok_or_else(|| self.bad_header(index, "has a name outside the string table"))
    }

    pub fn data(&self, index: usize) -> Result<&'a [u8], Error> {
        let header = &self.sections[index];
        if matches!(header.kind, SHT_NOBITS | SHT_NULL) {
            return Ok(&[]);
        }
        slice(self.bytes, header.offset, header.size, self.describe(index))
    }

    /// The data of a section that is a table of `entry_size`-byte entries.
    pub fn table(&self, index: usize, entry_size: usize) -> Result<&'a [u8], Error> {
        let data = self.data(index)?;
        if !data.len().is_multiple_of(entry_size) {
            return Err(self.bad_header(
                index,
                format_args!(
                    "gives {} bytes for a table of {entry_size}-byte entries",
                    data.len()
                ),
            ));
        }
        Ok(data)
    }

    /// The section that `sh_link` of section `index` names, which must be of one of `kinds`.
    pub fn linked(&self, index: usize, kinds: &[u32]) -> Result<usize, Error> {
        let link = self.sections[index].link as usize;
        match self.sections.get(link) {
            Some(header) if kinds.contains(&header.kind) => Ok(link),
            _ => Err(self.bad_header(
                index,
                format_args!("links to section {link}, which is not the table that it needs"),
            )),
        }
    }

    /// As in "section 2 (`.text`)".
    pub fn describe(&self, index: usize) -> impl Display {
        std::fmt::from_fn(
            move |f| match string_at(self.section_names, self.sections[index].name) {
                Some(name) => write!(f, "section {index} (`{}`)", shown(name)),
                None => write!(f, "section {index}"),
            },
        )
    }

    #[cold]
    pub fn bad_header(&self, index: usize, fault: impl Display) -> Error {
        let offset = self.header.e_shoff.get(LE) + (index * SectionHeader::SIZE) as u64;
        Error::damaged(
            format_args!("the header of {}", self.describe(index)),
            offset,
            fault,
        )
    }

    #[cold]
    pub fn bad_entry(
        &self,
        index: usize,
        entry: usize,
        entry_size: usize,
        fault: impl Display,
    ) -> Error {
        let offset = self.sections[index].offset + (entry * entry_size) as u64;
        Error::damaged(
            format_args!("entry {entry} of {}", self.describe(index)),
            offset,
            fault,
        )
    }
}

fn not_elf(bytes: &[u8]) -> Error {
    let found = match Format::of(bytes) {
        Some(format) if format.is_container() => {
            format!("{format}; `wavesmith extract` unpacks it")
        }
        Some(format) => format.to_string(),
        None if bytes.is_empty() => "an empty one".into(),
        None => format!(
            "`{}` at offset 0x0",
            bytes[..bytes.len().min(16)].escape_ascii()
        ),
    };
    Error::new(
        name::NOT_AN_OBJECT,
        format!("expected an ELF file, found {found}"),
    )
}
