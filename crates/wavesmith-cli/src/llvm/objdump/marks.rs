//! The symbols that divide a section of code, in LLVM's order.

use std::ops::Range;

use wavesmith_object::elf::raw::RawFile;
use wavesmith_object::{Definition, Object, Relocation, Section, elf};

use super::Options;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark<'a> {
    pub offset: u64,
    pub name: &'a [u8],
    /// One of `elf::STT_*`.
    pub kind: u8,
}

pub struct Code<'a> {
    pub section: &'a Section<'a>,
    /// Sorted; the first is at offset 0.
    marks: Vec<Mark<'a>>,
    /// Sorted by offset.
    pub relocations: Vec<Relocation>,
}

/// The bytes from some marks at one offset up to the next.
pub struct Stretch<'a> {
    pub code: &'a Code<'a>,
    pub marks: &'a [Mark<'a>],
    pub range: Range<usize>,
    pub starts_section: bool,
}

/// Gives the object the file's tables as sections too, since `-D` reads even those as code.
/// Returns the indices of its sections in the order of the file.
pub fn add_tables<'a>(object: &mut Object<'a>, file: &RawFile<'a>) -> Vec<usize> {
    let (mut own, mut order) = (0..object.sections.len(), Vec::new());
    for raw in file.sections.iter().skip(1) {
        if elf::is_table(raw.kind) {
            let mut table = Section::new(raw.name, raw.kind, raw.flags);
            (table.address, table.data) = (raw.address, raw.data.into());
            order.push(object.add_section(table).0 as usize);
        } else {
            order.extend(own.next());
        }
    }
    // A file without section headers has sections only in the object.
    order.extend(own);
    order
}

impl<'a> Code<'a> {
    /// The sections that `options` take for code.
    pub fn all_in(object: &'a Object, order: &[usize], options: &Options) -> Vec<Code<'a>> {
        let mut marks = vec![Vec::new(); object.sections.len()];
        for symbol in object.symbols.iter().filter(|it| !it.name.is_empty()) {
            if let Definition::InSection { section, offset } = symbol.definition {
                marks[section.0 as usize].push(Mark {
                    offset,
                    name: &symbol.name,
                    kind: symbol.kind,
                });
            }
        }
        let sections = order
            .iter()
            .map(|&it| (&object.sections[it], std::mem::take(&mut marks[it])));
        let is_named = |section: &Section| {
            !options.sections.is_empty() && options.wants_section(&section.name)
        };
        let code = sections.filter(|(section, _)| {
            let is_code =
                section.has(elf::SHF_EXECINSTR) || options.disassembles_all || is_named(section);
            is_code && section.size() != 0
        });
        Vec::from_iter(code.map(|(section, mut marks)| {
            if marks.iter().all(|mark| mark.offset != 0) {
                marks.push(Mark {
                    offset: 0,
                    name: &section.name,
                    kind: elf::STT_FUNC,
                });
            }
            marks.sort_unstable();
            let mut relocations = if object.linked {
                Vec::new()
            } else {
                section.relocations.clone()
            };
            relocations.sort_by_key(|relocation| relocation.offset);
            Code {
                section,
                marks,
                relocations,
            }
        }))
    }

    pub fn has_mark(&self, name: &[u8], options: &Options) -> bool {
        self.marks
            .iter()
            .any(|mark| options.name(mark.name) == name)
    }

    /// The symbol without a type that is at `offset`.
    pub fn label_at(&self, offset: u64) -> Option<&Mark<'a>> {
        let from = self.marks.partition_point(|mark| mark.offset < offset);
        let mut here = self.marks[from..]
            .iter()
            .take_while(|mark| mark.offset == offset);
        here.find(|mark| mark.kind == elf::STT_NOTYPE)
    }

    pub fn mark_before(&self, offset: u64) -> &Mark<'a> {
        &self.marks[self.marks.partition_point(|mark| mark.offset <= offset) - 1]
    }

    /// What `options` ask to see.
    pub fn stretches(&'a self, options: &Options) -> Vec<Stretch<'a>> {
        let is_wanted = |mark: &Mark| {
            let names = &options.symbols;
            names.is_empty()
                || names
                    .iter()
                    .any(|it| it.as_bytes() == &*options.name(mark.name))
        };
        let mut stretches = Vec::new();
        if !options.wants_section(&self.section.name) {
            return stretches;
        }
        let size = self.section.size();
        let [first, last] = [options.addresses.start, options.addresses.end]
            .map(|address| address.saturating_sub(self.section.address).min(size));
        let mut groups = self.marks.chunk_by(|a, b| a.offset == b.offset).peekable();
        while let Some(marks) = groups.next() {
            let end = groups.peek().map_or(size, |next| next[0].offset).min(last);
            let start = marks[0].offset.max(first);
            if start < end && marks.iter().any(is_wanted) {
                let (range, starts_section) = (start as usize..end as usize, stretches.is_empty());
                stretches.push(Stretch {
                    code: self,
                    marks,
                    range,
                    starts_section,
                });
            }
        }
        stretches
    }
}
