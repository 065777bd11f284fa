//! The symbols that divide a section of code, in LLVM's order.

use std::ops::Range;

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

impl<'a> Code<'a> {
    pub fn all_in(object: &'a Object) -> Vec<Code<'a>> {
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
        let sections = object.sections.iter().zip(marks);
        let code = sections
            .filter(|(section, _)| section.has(elf::SHF_EXECINSTR) && !section.data.is_empty());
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

    pub fn has_mark(&self, name: &[u8]) -> bool {
        self.marks.iter().any(|mark| mark.name == name)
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
        let is_among = |names: &[String], name: &[u8]| {
            names.is_empty() || names.iter().any(|it| it.as_bytes() == name)
        };
        let mut stretches = Vec::new();
        if !is_among(&options.sections, &self.section.name) {
            return stretches;
        }
        let size = self.section.size();
        let [first, last] = [options.addresses.start, options.addresses.end]
            .map(|address| address.saturating_sub(self.section.address).min(size));
        let mut groups = self.marks.chunk_by(|a, b| a.offset == b.offset).peekable();
        while let Some(marks) = groups.next() {
            let end = groups.peek().map_or(size, |next| next[0].offset).min(last);
            let start = marks[0].offset.max(first);
            if start < end
                && marks
                    .iter()
                    .any(|mark| is_among(&options.symbols, mark.name))
            {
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
