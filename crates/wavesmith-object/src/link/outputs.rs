//! The sections of the output: which parts each gathers, and the order that they come in.

use foldhash::HashMap;
use wavesmith_text::name;

use super::merge::Merged;
use super::parts::{Form, Part};
use super::symbols::Place;
use super::{BuildId, Errors, HashStyle, Linker, Strip};
use crate::bytes::Record;
use crate::elf::records::{DynamicEntry, RELA_SIZE, SectionHeader, SymbolEntry};
use crate::elf::*;
use crate::error::shown;
use crate::{Binding, Error, Visibility};

/// An input section such as `.text.kernel` goes into the first of these that starts its name.
const FAMILIES: [&str; 17] = [
    ".text",
    ".rodata",
    ".data.rel.ro",
    ".data",
    ".bss.rel.ro",
    ".bss",
    ".init_array",
    ".fini_array",
    ".ctors",
    ".dtors",
    ".gcc_except_table",
    ".ldata",
    ".lrodata",
    ".lbss",
    ".sdata",
    ".srodata",
    ".sbss",
];

/// Writable only while the loader relocates.
const RELRO: [&str; 11] = [
    ".data.rel.ro",
    ".bss.rel.ro",
    ".ctors",
    ".dtors",
    ".jcr",
    ".init_array",
    ".fini_array",
    ".preinit_array",
    ".dynamic",
    ".got",
    ".relro_padding",
];

pub(super) struct OutputSection<'a> {
    pub name: &'a [u8],
    pub header: SectionHeader,
    pub content: Content,
}

#[derive(PartialEq, Eq)]
pub(super) enum Content {
    Gathered(Vec<Member>),
    BuildId,
    DynamicSymbols,
    GnuHash,
    Hash,
    Dynamic,
    DynamicNames,
    DynamicRelocations,
    Frames,
    Got,
    RelroPadding,
    Symbols,
    WideIndices,
    SectionNames,
    SymbolNames,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Member {
    Part(u32),
    /// An index in `Linker::merged`.
    Merged(usize),
}

fn output_name(name: &[u8]) -> &[u8] {
    let fits = |family: &&[u8]| {
        name.strip_prefix(*family)
            .is_some_and(|rest| matches!(rest, [] | [b'.', ..]))
    };
    FAMILIES
        .iter()
        .map(|family| family.as_bytes())
        .find(fits)
        .unwrap_or(name)
}

/// Constructors run by the number that ends their section's name; those without one run last.
fn priority(name: &[u8], family: &[u8]) -> i64 {
    let suffix = name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    let number = str::from_utf8(suffix)
        .ok()
        .and_then(|digits| digits.parse::<i32>().ok());
    // `.ctors` and `.dtors` run backwards, and count their numbers down.
    match (family, number.map(i64::from)) {
        (b".ctors" | b".dtors", number) => number.unwrap_or(-1),
        (_, number) => number.unwrap_or(65536),
    }
}

impl OutputSection<'_> {
    pub fn has(&self, flags: u64) -> bool {
        self.header.flags & flags != 0
    }

    pub fn is_relro(&self) -> bool {
        let by_kind = matches!(
            self.header.kind,
            SHT_INIT_ARRAY | SHT_FINI_ARRAY | SHT_PREINIT_ARRAY
        );
        self.has(SHF_WRITE)
            && !self.has(SHF_EXECINSTR)
            && (by_kind || RELRO.iter().any(|name| name.as_bytes() == self.name))
    }

    /// The sort key. The order is notes, tables, constants, code, RELRO data, data, and the rest.
    fn rank(&self) -> (u8, bool) {
        let class = match (
            self.has(SHF_EXECINSTR),
            self.has(SHF_WRITE),
            self.header.kind,
        ) {
            _ if !self.has(SHF_ALLOC) => return (u8::MAX, false),
            (false, false, SHT_NOTE) => 0,
            (false, false, SHT_PROGBITS) => 2,
            (false, false, _) => 1,
            (true, false, _) => 3,
            (true, true, _) => 4,
            _ if self.is_relro() => 5,
            _ => 6,
        };
        (class, self.header.kind == SHT_NOBITS)
    }

    /// Takes on the attributes of one more part. False if its type does not go with the others'.
    fn include(&mut self, part: &Part) -> bool {
        let (header, section) = (&mut self.header, part.section);
        let is_data = |kind| {
            matches!(
                kind,
                SHT_PROGBITS | SHT_NOBITS | SHT_NOTE | SHT_INIT_ARRAY..=SHT_PREINIT_ARRAY
            )
        };
        let compatible =
            header.kind == section.kind || is_data(header.kind) && is_data(section.kind);
        if header.kind != section.kind {
            header.kind = SHT_PROGBITS;
        }
        if header.entry_size != section.entry_size {
            header.entry_size = 0;
        }
        header.flags |= section.flags & !(SHF_GROUP | SHF_INFO_LINK);
        header.align = header.align.max(part.align);
        compatible
    }
}

impl<'a> Linker<'a> {
    pub(super) fn gather_outputs(&mut self, errors: &mut Errors) {
        let mut by_name: HashMap<&[u8], usize> = HashMap::default();
        let mut members: Vec<Vec<u32>> = Vec::new();
        self.outputs.reserve(16);
        for (part, index) in self.parts.in_output_order() {
            if !part.is_live() || part.form == Form::Frames {
                continue;
            }
            let (section, name) = (part.section, output_name(&part.section.name));
            let output = *by_name.entry(name).or_insert_with(|| {
                let header = SectionHeader {
                    kind: section.kind,
                    entry_size: section.entry_size,
                    ..Default::default()
                };
                self.outputs.push(OutputSection {
                    name,
                    header,
                    content: Content::Gathered(Vec::new()),
                });
                members.push(Vec::new());
                members.len() - 1
            });
            members[output].push(index);
            if !self.outputs[output].include(part) {
                let first = &self.parts[members[output][0]];
                let [one, other] = [first, part].map(|part| {
                    format!(
                        "{:#x} in {}",
                        part.section.kind, self.inputs[part.file as usize].name
                    )
                });
                errors.add(|| {
                    Error::new(
                        name::SECTION_TYPE_MISMATCH,
                        format!("section `{}` has type {one}, but {other}", shown(name)),
                    )
                });
            }
        }
        for (index, mut members) in members.into_iter().enumerate() {
            let name = self.outputs[index].name;
            if matches!(
                name,
                b".init_array" | b".fini_array" | b".ctors" | b".dtors"
            ) {
                members.sort_by_key(|&part| priority(&self.parts[part].section.name, name));
            }
            self.outputs[index].content = Content::Gathered(self.merge_members(members));
        }
    }

    /// Replaces the mergeable parts of each kind by one merged section, where the first stood.
    fn merge_members(&mut self, parts: Vec<u32>) -> Vec<Member> {
        let mut members = Vec::with_capacity(parts.len());
        let mut kinds = HashMap::default();
        let mut sets: Vec<Vec<u32>> = Vec::new();
        for index in parts {
            let part = &self.parts[index];
            if part.form != Form::Mergeable {
                members.push(Member::Part(index));
                continue;
            }
            let section = part.section;
            let kind = (
                section.flags & !SHF_GROUP,
                section.entry_size,
                section.has(SHF_STRINGS).then_some(part.align),
            );
            let set = *kinds.entry(kind).or_insert_with(|| {
                members.push(Member::Merged(self.merged.len() + sets.len()));
                sets.push(Vec::new());
                sets.len() - 1
            });
            sets[set].push(index);
        }
        self.merged.extend(
            sets.into_iter()
                .map(|set| Merged::new(set, &mut self.parts)),
        );
        members
    }

    /// Defines the symbols for the edges of sections, where an input asks for them.
    pub(super) fn define_boundaries(&mut self) {
        for index in 0..self.symbols.global_count {
            let symbol = self.symbols.all[index];
            if symbol.place != Place::Undefined || !symbol.name.starts_with(b"__") {
                continue;
            }
            let (output, end, visibility): (&[u8], _, _) = match symbol.name {
                b"__ehdr_start" | b"__executable_start" | b"__dso_handle" => {
                    (b"", false, Visibility::Hidden)
                }
                b"__preinit_array_start" => (b".preinit_array", false, Visibility::Hidden),
                b"__preinit_array_end" => (b".preinit_array", true, Visibility::Hidden),
                b"__init_array_start" => (b".init_array", false, Visibility::Hidden),
                b"__init_array_end" => (b".init_array", true, Visibility::Hidden),
                b"__fini_array_start" => (b".fini_array", false, Visibility::Hidden),
                b"__fini_array_end" => (b".fini_array", true, Visibility::Hidden),
                name => {
                    let stop = name.strip_prefix(b"__stop_");
                    let is_word = |name: &&[u8]| {
                        name.iter()
                            .all(|&byte| byte == b'_' || byte.is_ascii_alphanumeric())
                    };
                    let exists =
                        |name: &&[u8]| self.outputs.iter().any(|output| output.name == *name);
                    match stop
                        .or(name.strip_prefix(b"__start_"))
                        .filter(is_word)
                        .filter(exists)
                    {
                        Some(output) => (output, stop.is_some(), Visibility::Protected),
                        None => continue,
                    }
                }
            };
            let place = self.symbols.add_mark(output, end);
            let symbol = &mut self.symbols.all[index];
            if matches!(
                symbol.visibility,
                Visibility::Default | Visibility::Protected
            ) {
                symbol.visibility = visibility;
            }
            (symbol.place, symbol.file, symbol.size) = (place, u32::MAX, 0);
            (symbol.binding, symbol.kind, symbol.preemptible) =
                (Binding::Global, STT_NOTYPE, false);
        }
    }

    /// Adds the sections that the linker itself fills, and puts all in the order of the file.
    pub(super) fn add_synthetic_sections(&mut self) {
        use Content::*;
        const A: u64 = SHF_ALLOC;
        const WA: u64 = SHF_WRITE | SHF_ALLOC;
        let (options, dynamic) = (self.options, &self.dynamic);
        let symtab = options.strip != Strip::All;
        #[rustfmt::skip]
        let synthetic = [
            // Whether it is needed, content, name, type, flags, alignment, entry size.
            (options.build_id != self::BuildId::None, Content::BuildId, ".note.gnu.build-id", SHT_NOTE, A, 4, 0),
            (true, DynamicSymbols, ".dynsym", SHT_DYNSYM, A, 8, SymbolEntry::SIZE),
            (options.hash_style != HashStyle::Sysv, GnuHash, ".gnu.hash", SHT_GNU_HASH, A, 8, 0),
            (options.hash_style != HashStyle::Gnu, Hash, ".hash", SHT_HASH, A, 4, 4),
            (true, Dynamic, ".dynamic", SHT_DYNAMIC, WA, 8, DynamicEntry::SIZE),
            (true, DynamicNames, ".dynstr", SHT_STRTAB, A, 1, 0),
            (!dynamic.relocations.is_empty(), DynamicRelocations, ".rela.dyn", SHT_RELA, A, 8, RELA_SIZE),
            (self.frames.align > 0, Frames, ".eh_frame", SHT_PROGBITS, A, self.frames.align, 0),
            (!dynamic.got.is_empty(), Got, ".got", SHT_PROGBITS, WA, 8, 0),
            (true, RelroPadding, ".relro_padding", SHT_NOBITS, WA, 1, 0),
            (symtab, Symbols, ".symtab", SHT_SYMTAB, 0, 8, SymbolEntry::SIZE),
            (symtab, WideIndices, ".symtab_shndx", SHT_SYMTAB_SHNDX, 0, 4, 4),
            (true, SectionNames, ".shstrtab", SHT_STRTAB, 0, 1, 0),
            (symtab, SymbolNames, ".strtab", SHT_STRTAB, 0, 1, 0),
        ];
        let count = self.outputs.len() + synthetic.iter().filter(|row| row.0).count();
        for (needed, content, name, kind, flags, align, entry_size) in synthetic {
            if needed && (content != WideIndices || count >= SHN_LORESERVE.into()) {
                let header = SectionHeader {
                    kind,
                    flags,
                    align,
                    entry_size: entry_size as u64,
                    ..Default::default()
                };
                self.outputs.push(OutputSection {
                    name: name.as_bytes(),
                    header,
                    content,
                });
            }
        }
        self.outputs.sort_by_cached_key(OutputSection::rank);
    }

    /// The output section that the linker fills with `content`, and its ELF index.
    pub(super) fn synthetic(&self, content: Content) -> Option<(&SectionHeader, u32)> {
        let mut outputs = self.outputs.iter().zip(1..);
        outputs
            .find(|(output, _)| output.content == content)
            .map(|(output, index)| (&output.header, index))
    }

    pub(super) fn output_named(&self, name: &[u8]) -> Option<usize> {
        self.outputs.iter().position(|output| output.name == name)
    }
}
