//! Where each statement came from, and where its bytes went.
//!
//! The assembler records a few numbers for each statement. Lines, chains and texts take longer to
//! work out than the statement took to assemble, so that waits until someone asks.

use std::ops::Range;
use std::sync::OnceLock;

use wavesmith_object::SectionId;
use wavesmith_text::Span;

use super::sections::Sections;
use crate::diagnostic::{Position, Step};
use crate::files::{File, Files, Location};
use crate::lex;
use crate::symbols::Place;

/// A label, an instruction or a directive that was assembled, after macro expansion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub text: String,
    pub is_instruction: bool,
    pub section: SectionId,
    pub offset: u64,
    pub size: u64,
    /// Inside a macro, this is in its definition.
    pub position: Position,
    /// The outermost statement that led here through macros, repeats or includes.
    pub called_from: Option<Position>,
    /// All of those, as in a diagnostic.
    pub chain: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Label,
    Instruction,
    Directive,
}

/// `Bytes` says where the statement's bytes are.
#[derive(Debug)]
struct Entry<Bytes> {
    location: Location,
    /// Its text in `expanded`; empty if the text is that at `location`.
    expansion: Span,
    kind: Kind,
    bytes: Bytes,
}

/// The statements so far, before layout has given them offsets.
#[derive(Default)]
pub struct Recorder {
    entries: Vec<Entry<[Place; 2]>>,
    expanded: Vec<u8>,
    /// How many are not the main file's own, which its size bounds.
    generated: usize,
}

impl Recorder {
    pub fn weight(&self) -> usize {
        self.generated / 2
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// `expansion` is the statement's text, unless it stands in a file as it is.
    #[inline]
    pub fn add(&mut self, kind: Kind, location: Location, expansion: &[u8], bytes: [Place; 2]) {
        let start = self.expanded.len();
        self.generated += usize::from(location.chain != 0);
        self.expanded.extend_from_slice(expansion);
        self.entries.push(Entry {
            location,
            expansion: Span::new(start, self.expanded.len()),
            kind,
            bytes,
        });
    }

    /// The statement that wrote a byte of a part's data.
    pub fn writer_of(&self, part: u32, offset: u32) -> Option<Location> {
        let holds = |[start, end]: [Place; 2]| {
            start.part == part && (start.offset..end.offset).contains(&offset)
        };
        Some(self.entries.iter().find(|it| holds(it.bytes))?.location)
    }

    pub fn finish(self, files: &Files, sections: &Sections) -> SourceMap {
        let place = |entry: Entry<[Place; 2]>| {
            let [offset, end] = entry.bytes.map(|place| sections.offset_of(place));
            Entry {
                bytes: (
                    sections.section_of(entry.bytes[0]),
                    offset,
                    end.saturating_sub(offset),
                ),
                location: entry.location,
                expansion: entry.expansion,
                kind: entry.kind,
            }
        };
        SourceMap {
            files: files.detached(),
            entries: self.entries.into_iter().map(place).collect(),
            expanded: self.expanded,
            placed: OnceLock::new(),
        }
    }
}

/// The statements of an assembly, numbered in the order in which they ran. Their offsets and sizes
/// hold only if the assembly got as far as layout.
#[derive(Debug, Default)]
pub struct SourceMap {
    files: Files<'static>,
    /// Each with its section, offset and size.
    entries: Vec<Entry<(SectionId, u64, u64)>>,
    expanded: Vec<u8>,
    placed: OnceLock<Vec<usize>>,
}

impl SourceMap {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The path and the bytes of the main file, then of each that `.include` or `.incbin` read.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        (self.files.all.iter()).map(|file| (file.path.as_str(), &*file.bytes))
    }

    /// The offset of the main file's `.include` that first led to the file at `path`, and the text
    /// that it read.
    pub fn include_of(&self, path: &str) -> Option<(usize, &[u8])> {
        let all = &self.files.all;
        let own = all.iter().skip(1).find(|it| it.path == path);
        let includer = |file: &&File| Some(&all[file.included_at?.file as usize]);
        let mut outwards = std::iter::successors(own, includer).take(all.len());
        outwards.find_map(|file| {
            let at = file
                .included_at
                .filter(|at| (at.file, at.chain) == (0, 0))?;
            Some((at.start as usize, &*file.bytes))
        })
    }

    /// # Panics
    /// If there is no statement of that number.
    pub fn statement(&self, number: usize) -> Statement {
        let (entry, files) = (&self.entries[number], &self.files);
        let (section, offset, size) = entry.bytes;
        let text = match entry.expansion.of(&self.expanded) {
            [] => files.text(entry.location),
            expansion => expansion,
        };
        let suffix = if entry.kind == Kind::Label { ":" } else { "" };
        Statement {
            text: [&lex::lossy(text), suffix].concat(),
            is_instruction: entry.kind == Kind::Instruction,
            section,
            offset,
            size,
            position: files.position(entry.location),
            called_from: (files.chain(entry.location).last()).map(|(_, at)| files.position(at)),
            chain: files.steps_to(entry.location),
        }
    }

    /// All of them, in the order in which they ran.
    pub fn statements(&self) -> impl ExactSizeIterator<Item = Statement> {
        (0..self.len()).map(|number| self.statement(number))
    }

    /// The section, the offset and the size of a statement, without the cost of the rest.
    pub fn extent(&self, number: usize) -> (SectionId, u64, u64) {
        self.entries[number].bytes
    }

    /// The numbers of the statements that have bytes, by section and offset.
    fn placed(&self) -> &[usize] {
        self.placed.get_or_init(|| {
            let mut placed = Vec::from_iter((0..self.len()).filter(|&it| self.extent(it).2 != 0));
            placed.sort_by_key(|&number| (self.extent(number).0, self.extent(number).1));
            placed
        })
    }

    /// The statements that have bytes, by section and offset.
    pub fn placed_statements(&self) -> impl ExactSizeIterator<Item = Statement> {
        self.placed().iter().map(|&number| self.statement(number))
    }

    /// The statement whose bytes hold this place, or the nearest before it.
    pub fn statement_at(&self, section: SectionId, offset: u64) -> Option<Statement> {
        let placed = self.placed();
        let start = |number: usize| (self.extent(number).0, self.extent(number).1);
        let after = placed.partition_point(|&number| start(number) <= (section, offset));
        let found = placed[..after].last().filter(|&&it| start(it).0 == section);
        Some(self.statement(*found?))
    }

    /// The file and bytes of a statement, then of each call, repeat or include that led to it.
    pub fn origins(&self, number: usize) -> impl Iterator<Item = (&str, Range<usize>)> {
        let (files, own) = (&self.files, self.entries[number].location);
        let all = std::iter::once(own).chain(files.chain(own).map(|(_, call)| call));
        all.map(|at| {
            let path = files.all[at.file as usize].path.as_str();
            (path, at.start as usize..at.end as usize)
        })
    }
}
