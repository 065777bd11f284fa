//! The sections of all inputs in one list, and which of them take part in the link.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use wavesmith_text::name;

use super::{Errors, Input, Options, Strip};
use crate::elf::*;
use crate::error::shown;
use crate::{Error, Section, SectionId};

/// No GPU has this much memory, and the sum of millions of such sizes still fits 64 bits.
pub(super) const MAX_SIZE: u64 = 1 << 40;

/// Notes about one object, which say nothing about the output.
const DROPPED: [&[u8]; 3] = [
    b".note.GNU-stack",
    b".note.gnu.property",
    b".note.gnu.build-id",
];

const fn synthetic(
    name: &'static [u8],
    kind: u32,
    flags: u64,
    data: &'static [u8],
) -> Section<'static> {
    Section {
        name: Cow::Borrowed(name),
        kind,
        flags,
        align: 1,
        entry_size: !data.is_empty() as u64,
        address: 0,
        group: None,
        link: None,
        data: Cow::Borrowed(data),
        reserved: 0,
        relocations: Vec::new(),
        symbols_before: 0,
    }
}

const SIGNATURE: &str = concat!("Linker: Wavesmith ", env!("CARGO_PKG_VERSION"), "\0");
static COMMENT: Section = synthetic(
    b".comment",
    SHT_PROGBITS,
    SHF_MERGE | SHF_STRINGS,
    SIGNATURE.as_bytes(),
);
static COMMON: Section = synthetic(b".bss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE, b"");

/// An input section, or the room for a common symbol.
pub(super) struct Part<'a> {
    pub section: &'a Section<'a>,
    pub file: u32,
    pub size: u64,
    pub align: u64,
    pub liveness: Liveness,
    pub form: Form,
    /// Empty unless the form is `Mergeable`.
    pub pieces: Vec<Piece>,
    /// Its index in `Linker::outputs`.
    pub output: u32,
    /// From the start of its output section.
    pub offset: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Liveness {
    Live,
    /// Stripped, excluded or unreachable.
    Dead,
    /// Dropped, because the file `by` gave the same COMDAT group first.
    Replaced {
        by: u32,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Plain,
    /// Strings or constants, of which the output keeps one copy.
    Mergeable,
    /// `.eh_frame`
    Frames,
}

/// One string or constant of a mergeable section. It ends where the next one starts.
pub(super) struct Piece {
    pub start: u64,
    /// From the `offset` of its part.
    pub moved_to: u64,
    pub live: bool,
}

pub(super) struct Parts<'a> {
    pub all: Vec<Part<'a>>,
    /// Where each file's sections start in `all`, and where the last one's end.
    starts: Vec<usize>,
}

impl<'a> Part<'a> {
    fn new(section: &'a Section<'a>, file: u32) -> Part<'a> {
        Part {
            section,
            file,
            size: section.size(),
            align: section.align.max(1),
            liveness: Liveness::Live,
            form: Form::Plain,
            pieces: Vec::new(),
            output: 0,
            offset: 0,
        }
    }

    pub fn is_live(&self) -> bool {
        self.liveness == Liveness::Live
    }

    pub fn is_debug(&self) -> bool {
        !self.section.has(SHF_ALLOC) && self.section.name.starts_with(b".debug")
    }

    /// The index of the piece that holds `offset`, if there are pieces.
    pub fn piece_at(&self, offset: u64) -> Option<usize> {
        self.pieces
            .partition_point(|piece| piece.start <= offset)
            .checked_sub(1)
    }

    /// Decides the section's `Form`, or says why the section cannot be linked.
    fn examine(&mut self) -> Result<(), String> {
        let section = self.section;
        if self.size.max(self.align) > MAX_SIZE {
            return Err(format!(
                "has size {:#x} and alignment {:#x}; the limit of each is {MAX_SIZE:#x}",
                self.size, self.align
            ));
        }
        if section.has(SHF_TLS) {
            return Err("is thread-local, and AMD GPUs have no such storage".into());
        }
        let end = |offset: u64, width: usize| offset.saturating_add(width as u64);
        let mut relocations = section.relocations.iter();
        if let Some(stray) =
            relocations.find(|it| end(it.offset, it.kind.width()) > section.data.len() as u64)
        {
            return Err(format!(
                "has a relocation at {:#x}, outside its data",
                stray.offset
            ));
        }
        if *section.name == *b".eh_frame" {
            self.form = Form::Frames;
        } else if section.has(SHF_MERGE)
            && section.entry_size > 0
            && !section.data.is_empty()
            && section.relocations.is_empty()
        {
            self.form = Form::Mergeable;
            self.pieces = super::merge::split(section)?;
        }
        Ok(())
    }
}

impl<'a> Parts<'a> {
    pub fn new(inputs: &[Input<'a>], options: &Options, errors: &mut Errors) -> Parts<'a> {
        let count: usize = inputs.iter().map(|input| input.object.sections.len()).sum();
        let mut parts = Parts {
            all: Vec::with_capacity(count + 1),
            starts: vec![0],
        };
        let mut comdats: HashMap<&[u8], (u32, usize)> = HashMap::default();
        for (&Input { name, object, .. }, file) in inputs.iter().zip(0..) {
            let group_fates = object.groups.iter().enumerate().map(|(index, group)| {
                let signature = object.name_of(group.signature);
                match group
                    .comdat
                    .then(|| *comdats.entry(signature).or_insert((file, index)))
                {
                    Some(first) if first != (file, index) => Liveness::Replaced { by: first.0 },
                    _ => Liveness::Live,
                }
            });
            let group_fates: Vec<Liveness> = group_fates.collect();
            let fate_of = |section: &Section| {
                section
                    .group
                    .map_or(Liveness::Live, |id| group_fates[id.0 as usize])
            };
            for section in &object.sections {
                let mut part = Part::new(section, file);
                part.liveness = fate_of(section);
                let dropped = section.has(SHF_EXCLUDE)
                    || section.kind == SHT_LLVM_ADDRSIG
                    || DROPPED.contains(&&*section.name)
                    || options.strip != Strip::None && part.is_debug()
                    || section
                        .link
                        .is_some_and(|id| fate_of(object.section(id)) != Liveness::Live);
                if dropped {
                    part.liveness = Liveness::Dead;
                }
                if part.is_live()
                    && let Err(fault) = part.examine()
                {
                    errors.add(|| {
                        Error::new(
                            name::BAD_SECTION,
                            format!("{name}: section `{}` {fault}", shown(&section.name)),
                        )
                    });
                }
                parts.all.push(part);
            }
            parts.starts.push(parts.all.len());
        }
        parts
    }

    pub fn add_common(&mut self, file: u32, size: u64, align: u64) -> u32 {
        self.all.push(Part {
            size,
            align,
            ..Part::new(&COMMON, file)
        });
        self.all.len() as u32 - 1
    }

    /// Call this once, after the inputs' sections and before any common symbol.
    pub fn add_comment(&mut self) {
        let pieces = vec![Piece {
            start: 0,
            moved_to: 0,
            live: true,
        }];
        self.all.push(Part {
            form: Form::Mergeable,
            pieces,
            ..Part::new(&COMMENT, 0)
        });
    }

    /// Common symbols, then the inputs' sections, then the linker's comment.
    pub fn in_output_order(&self) -> impl Iterator<Item = (&Part<'a>, u32)> {
        let commons = self.starts[self.starts.len() - 1] + 1;
        let order = (commons..self.all.len()).chain(0..commons);
        order.map(|index| (&self.all[index], index as u32))
    }

    pub fn index(&self, file: u32, section: SectionId) -> u32 {
        self.starts[file as usize] as u32 + section.0
    }

    pub fn of_file(&self, file: usize) -> Range<usize> {
        self.starts[file]..self.starts[file + 1]
    }
}

impl<'a> std::ops::Index<u32> for Parts<'a> {
    type Output = Part<'a>;

    fn index(&self, index: u32) -> &Part<'a> {
        &self.all[index as usize]
    }
}
