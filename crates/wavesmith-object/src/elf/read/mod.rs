//! Reads a relocatable or linked ELF file into an [`Object`] that borrows its bytes.

mod symbols;

use object::LittleEndian as LE;
use object::elf::{CompressionHeader64, ELFCOMPRESS_ZLIB, ELFCOMPRESS_ZSTD, Rel64};
use wavesmith_isa::{Processor, Target};
use wavesmith_text::name;

use super::file::File;
use super::identity::Identity;
use super::records::{RELA_SIZE, RelocationEntry};
use super::*;
use crate::bytes::{Integer, Record, structures, within};
use crate::compression::{Compressed, DEFAULT_MAX_DECOMPRESSED, Method};
use crate::{Error, Group, Object, Referent, Relocation, RelocationKind, Section, SectionId};

/// Names may overlap in their table, but no real file's add up to this many times its size.
pub(super) const MAX_NAME_SHARING: usize = 64;

struct Reader<'a> {
    file: File<'a>,
    object: Object<'a>,
    /// By ELF section index; nothing for a table that the model leaves out.
    ids: Vec<Option<SectionId>>,
    /// By ELF section index of a symbol table, what each of its entries is.
    referents: Vec<(usize, Vec<Referent>)>,
    /// The loaded sections of a linked file, by address.
    loaded: Vec<(u64, SectionId)>,
    /// The file has no section headers, so ours come from its segments, and the section indices
    /// in its symbols mean nothing.
    headers_synthesized: bool,
    name_budget: usize,
}

impl<'a> Object<'a> {
    /// Reads a relocatable object or a linked code object.
    pub fn read(bytes: &'a [u8]) -> Result<Object<'a>, Error> {
        Object::read_with_limit(bytes, DEFAULT_MAX_DECOMPRESSED)
    }

    /// The limit is on the expanded size of all compressed sections together.
    pub fn read_with_limit(bytes: &'a [u8], max_decompressed: u64) -> Result<Object<'a>, Error> {
        let mut file = File::parse(bytes)?;
        let header = file.header;
        let (machine, flags) = (header.e_machine.get(LE).0, header.e_flags.get(LE).0);
        if machine != EM_AMDGPU {
            let message = format!(
                "the ELF header at offset 0x0 names machine {machine}, not AMDGPU ({EM_AMDGPU})"
            );
            return Err(Error::new(name::NOT_AN_OBJECT, message).with_help(
                "`wavesmith extract` unpacks the GPU code of a host program or library",
            ));
        }
        let (os_abi, abi_version) = (header.e_ident.os_abi.0, header.e_ident.abi_version);
        // The oldest code objects have no GPU number. That byte holds flags, of which 1 is xnack.
        let is_unnumbered = flags as u8 == 0 || abi_version == 0 && (flags as u8) < 4;
        let flags = if is_unnumbered {
            flags & !0xff | (flags & 1) << 8
        } else {
            flags
        };
        let mut object = Identity {
            os_abi,
            abi_version,
            flags,
        }
        .object()?;
        object.linked = header.e_type.get(LE).0 != ET_REL;
        let headers_synthesized = object.linked && file.sections.is_empty();
        if headers_synthesized {
            file.sections_from_segments()?;
        }
        let mut reader = Reader {
            ids: vec![None; file.sections.len()],
            file,
            object,
            referents: Vec::new(),
            loaded: Vec::new(),
            headers_synthesized,
            name_budget: bytes.len().saturating_mul(MAX_NAME_SHARING),
        };
        reader.sections(max_decompressed)?;
        for kind in [SHT_SYMTAB, SHT_DYNSYM] {
            if let Some(index) = reader
                .file
                .sections
                .iter()
                .position(|header| header.kind == kind)
            {
                reader.symbols(index)?;
            }
        }
        reader.references()?;
        if is_unnumbered {
            reader.object.take_processor_from_note(flags & 0x100 != 0);
            if reader.object.target.processor().machine == 0 && header.e_flags.get(LE).0 as u8 != 0
            {
                let message = "neither the ELF header at offset 0x0 nor a note names a known GPU";
                return Err(Error::new(name::UNSUPPORTED_FILE, message));
            }
        }
        Ok(reader.object)
    }

    /// The oldest code objects name their processor only in an `AMD` note of type 3.
    fn take_processor_from_note(&mut self, has_xnack: bool) {
        let notes = self
            .sections
            .iter()
            .filter(|section| section.kind == SHT_NOTE);
        let version = notes.into_iter().find_map(|section| {
            let start = memchr::memmem::find(&section.data, b"\x03\0\0\0AMD\0")?;
            let mut words = u32::all_in(section.data.get(start + 12..start + 24)?);
            Some([(); 3].map(|()| words.next().unwrap_or(0)))
        });
        let real = |version| {
            let mut all = Processor::all()
                .iter()
                .filter(|it| it.machine != 0 && !it.is_generic());
            all.find(|gpu| gpu.version.map(u32::from) == version)
        };
        let (version, has_xnack) = match version {
            // On gfx9, an odd stepping meant the one before it with xnack.
            Some([9, 0, stepping @ (1 | 3 | 5 | 7)]) => ([9, 0, stepping - 1], true),
            Some([8, 0, 0]) => ([8, 0, 2], has_xnack),
            Some([8, 0, 4]) => ([8, 0, 3], has_xnack),
            Some(version) => (version, has_xnack),
            None => return,
        };
        if let Some(processor) = real(version) {
            self.target = Target::new(processor);
            if has_xnack {
                // As in the header, an option that the processor lacks means nothing.
                self.target.set_option("xnack", true).ok();
            }
        }
    }
}

impl<'a> Reader<'a> {
    fn sections(&mut self, mut max_decompressed: u64) -> Result<(), Error> {
        self.object.sections.reserve(self.file.sections.len());
        let mut total = 0;
        for index in 1..self.file.sections.len() {
            let header = self.file.sections[index];
            // LLVM leaves the strings of `.amdgpu_info` in a table that no other section links to.
            let is_kept = header.kind == SHT_STRTAB && header.flags & SHF_EXCLUDE != 0;
            if is_table(header.kind) && !is_kept {
                continue;
            }
            let name = self.file.name(index)?;
            self.charge(name, index)?;
            let data = self.file.data(index)?;
            // Sections that share bytes would make a small file take any time or memory.
            total += data.len();
            if total > self.file.bytes.len() {
                return Err(self.file.bad_header(index, "overlaps another section"));
            }
            let mut section = Section::new(name, header.kind, header.flags & !SHF_COMPRESSED);
            section.data = data.into();
            section.align = header.align.max(1);
            section.entry_size = header.entry_size;
            section.address = if self.object.linked {
                header.address
            } else {
                0
            };
            if header.kind == SHT_NOBITS {
                section.reserved = header.size;
            } else if header.flags & SHF_COMPRESSED != 0 {
                let parsed = object::from_bytes::<CompressionHeader64<LE>>(data);
                let (method, compression, bytes) = match parsed {
                    Ok((it, rest)) if it.ch_type.get(LE) == ELFCOMPRESS_ZLIB => {
                        (Method::Zlib, it, rest)
                    }
                    Ok((it, rest)) if it.ch_type.get(LE) == ELFCOMPRESS_ZSTD => {
                        (Method::Zstd, it, rest)
                    }
                    _ => {
                        return Err(self.file.bad_header(
                            index,
                            "says compressed, but the data is neither zlib nor zstd",
                        ));
                    }
                };
                let compressed = Compressed {
                    method,
                    bytes,
                    expanded_size: compression.ch_size.get(LE),
                    offset: header.offset,
                };
                section.data = compressed
                    .expand(max_decompressed, self.file.describe(index))?
                    .0
                    .into();
                section.align = compression.ch_addralign.get(LE).max(1);
                max_decompressed -= compressed.expanded_size;
            }
            if !section.align.is_power_of_two() {
                return Err(self.file.bad_header(
                    index,
                    format_args!(
                        "has alignment {}, which is not a power of two",
                        section.align
                    ),
                ));
            }
            if section.address.checked_add(section.size()).is_none() {
                return Err(self.file.bad_header(index, "runs past the end of memory"));
            }
            let loaded = self.object.linked && section.has(SHF_ALLOC) && section.size() > 0;
            let id = self.object.add_section(section);
            self.ids[index] = Some(id);
            if loaded {
                self.loaded.push((header.address, id));
            }
        }
        self.loaded.sort_unstable();
        Ok(())
    }

    fn charge(&mut self, name: &[u8], index: usize) -> Result<(), Error> {
        let left = self.name_budget.checked_sub(name.len());
        self.name_budget = left.ok_or_else(|| {
            self.file
                .bad_header(index, "has names far longer in total than the file")
        })?;
        Ok(())
    }

    fn id(&self, index: u32) -> Option<SectionId> {
        self.ids.get(index as usize).copied().flatten()
    }

    /// The last loaded section that starts at or before `address`.
    fn section_at(&self, address: u64) -> Option<SectionId> {
        let after = self.loaded.partition_point(|&(start, _)| start <= address);
        Some(self.loaded[after.checked_sub(1)?].1)
    }

    /// Reads everything that refers to sections or symbols by index.
    fn references(&mut self) -> Result<(), Error> {
        let tables = std::mem::take(&mut self.referents);
        let mut table_bytes = 0u64;
        for index in 1..self.file.sections.len() {
            let header = self.file.sections[index];
            let table = tables
                .iter()
                .find(|(table, _)| *table == header.link as usize);
            let referents = table.map_or(&[Referent::Nothing][..], |(_, referents)| referents);
            if matches!(
                header.kind,
                SHT_REL | SHT_RELA | SHT_GROUP | SHT_LLVM_ADDRSIG
            ) {
                // Tables that overlap could ask for memory far beyond the size of the file.
                table_bytes += self.file.data(index)?.len() as u64;
                if table_bytes > self.file.bytes.len() as u64 {
                    return Err(self.file.bad_header(index, "overlaps another table"));
                }
            }
            match (header.kind, self.ids[index]) {
                (SHT_REL | SHT_RELA, _) => self.relocations(index, referents)?,
                (SHT_GROUP, _) => self.group(index, referents)?,
                (SHT_LLVM_ADDRSIG, Some(id)) => {
                    let section = self.object.section_mut(id);
                    let image = |number: usize| match referents.get(number) {
                        Some(Referent::Symbol(symbol)) => Some(symbol.0),
                        _ => None,
                    };
                    section.data = write::renumber_uleb(&section.data, image).into();
                }
                (_, Some(id)) if header.flags & SHF_LINK_ORDER != 0 => {
                    self.object.section_mut(id).link = self.id(header.link)
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn group(&mut self, index: usize, referents: &[Referent]) -> Result<(), Error> {
        let mut words = u32::all_in(self.file.table(index, 4)?);
        let signature = referents.get(self.file.sections[index].info as usize);
        let (Some(&signature), Some(flags)) = (signature, words.next()) else {
            return Err(self
                .file
                .bad_header(index, "is a group without flags or a signature symbol"));
        };
        let group = self.object.add_group(Group {
            signature,
            comdat: flags & GRP_COMDAT != 0,
        });
        for (number, member) in words.enumerate() {
            match self.ids.get(member as usize) {
                Some(&Some(id)) => {
                    let section = self.object.section_mut(id);
                    section.group = Some(group);
                    section.flags &= !SHF_GROUP;
                }
                Some(None) => {}
                None => {
                    return Err(self.file.bad_entry(
                        index,
                        number + 1,
                        4,
                        format_args!("names section {member}, but there are {}", self.ids.len()),
                    ));
                }
            }
        }
        Ok(())
    }

    fn relocations(&mut self, index: usize, referents: &[Referent]) -> Result<(), Error> {
        let header = self.file.sections[index];
        let entry_size = if header.kind == SHT_RELA {
            RELA_SIZE
        } else {
            RelocationEntry::SIZE
        };
        let entries = self.file.table(index, entry_size)?.chunks_exact(entry_size);
        let dynamic = self.object.linked && header.flags & SHF_ALLOC != 0;
        let patched = self.id(header.info).filter(|_| !dynamic);
        match patched {
            Some(id) => self
                .object
                .section_mut(id)
                .relocations
                .reserve(entries.len()),
            None if dynamic => {}
            None => {
                return Err(self.file.bad_header(
                    index,
                    format_args!(
                        "relocates section {}, which holds no code or data",
                        header.info
                    ),
                ));
            }
        }
        for (number, bytes) in entries.enumerate() {
            let bad =
                |fault: std::fmt::Arguments| self.file.bad_entry(index, number, entry_size, fault);
            let entry = &structures::<Rel64<LE>>(bytes)[0];
            let (offset, kind, symbol) =
                (entry.r_offset.get(LE), entry.r_type(LE).0, entry.r_sym(LE));
            let kind = RelocationKind::with_number(kind)
                .ok_or_else(|| bad(format_args!("has the unknown type {kind}")))?;
            let referent = referents.get(symbol as usize);
            let &referent = referent.ok_or_else(|| {
                bad(format_args!(
                    "names symbol {symbol}, but there are {}",
                    referents.len()
                ))
            })?;
            let outside = || {
                bad(format_args!(
                    "patches {offset:#x}, outside the data of its section"
                ))
            };
            let id = patched
                .or_else(|| self.section_at(offset))
                .ok_or_else(outside)?;
            let section = &mut self.object.sections[id.0 as usize];
            let offset = offset.wrapping_sub(section.address);
            let place = within(&section.data, offset, kind.width() as u64).ok_or_else(outside)?;
            let addend = match &bytes[RelocationEntry::SIZE..] {
                [] => kind.load_addend(place),
                field => i64::parse(field),
            };
            section.relocations.push(Relocation {
                offset,
                kind,
                referent,
                addend,
            });
        }
        Ok(())
    }
}
