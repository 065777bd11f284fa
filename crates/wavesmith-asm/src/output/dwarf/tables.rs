//! What the directives and `-g` have noted: lines, frames and labels.

use std::collections::BTreeSet;

use foldhash::HashMap;
use gimli::constants::DwEhPe;

use super::file_table::FileTable;
use crate::files::Location;
use crate::options::Options;
use crate::output::sections::{SectionId, Sections};
use crate::symbols::{Place, SymbolId};

const DEFAULT_VERSION: u8 = 4;
pub const ADDRESS_SIZE: u8 = 8;
/// Addresses advance in units of the shortest instruction.
pub const WORD: u64 = 4;
/// The register's number.
pub const PROGRAM_COUNTER: u32 = 16;
/// What a row of any table costs against the expansion limit, which so bounds their memory.
pub const ROW_COST: u64 = 128;

#[derive(Default)]
pub struct Dwarf {
    /// Whether the next bytes or labels may need a row.
    pub watching: bool,
    pub version: u8,
    /// Present once there is to be a line table.
    pub files: Option<FileTable>,
    pub lines: Lines,
    pub frames: Frames,
    /// Present under `-g`, until the source turns out to bring its own line information.
    pub source: Option<SourceLines>,
}

impl Dwarf {
    pub fn new(options: &Options) -> Dwarf {
        Dwarf {
            version: options.dwarf_version.unwrap_or(DEFAULT_VERSION),
            ..Dwarf::default()
        }
    }

    /// Adds an entry for the end of the current section.
    pub fn push(&mut self, entry: Entry, sections: &Sections) {
        let lines = &mut self.lines;
        let index = lines
            .indices
            .entry(sections.current_id())
            .or_insert_with(|| {
                lines.sections.push(Vec::new());
                lines.sections.len() - 1
            });
        lines.sections[*index].push((sections.here(), entry));
    }

    /// Runs before an instruction or the data of a directive is appended.
    pub fn before_bytes(&mut self, sections: &Sections) {
        if self.lines.pending.take() == Some(sections.switches) {
            self.push(Entry::Row(self.lines.latest), sections);
        }
        self.watching = self.source.is_some();
    }

    /// Makes `row` describe the next bytes.
    pub fn announce(&mut self, row: Row, sections: &Sections) {
        self.before_bytes(sections);
        (self.lines.latest, self.lines.pending) = (row, Some(sections.switches));
        self.watching = true;
    }
}

/// The registers of DWARF's line machine, apart from the address.
#[derive(Clone, Copy)]
pub struct Row {
    pub file: u32,
    pub line: u32,
    pub discriminator: u32,
    pub column: u16,
    pub isa: u8,
    pub is_statement: bool,
    pub basic_block: bool,
    pub prologue_end: bool,
    pub epilogue_begin: bool,
}

impl Default for Row {
    fn default() -> Row {
        Row {
            file: 1,
            line: 1,
            discriminator: 0,
            column: 0,
            isa: 0,
            is_statement: true,
            basic_block: false,
            prologue_end: false,
            epilogue_begin: false,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Entry {
    Row(Row),
    /// From `.loc_label`: ends the sequence, and names the start of the next.
    Break((SymbolId, Location)),
}

#[derive(Default)]
pub struct Lines {
    /// In the order of their first entries.
    pub sections: Vec<Vec<(Place, Entry)>>,
    indices: HashMap<SectionId, usize>,
    pub latest: Row,
    /// While `latest` waits for the bytes that it describes, the number of section switches so
    /// far: one more, and it is dropped.
    pending: Option<u64>,
}

#[derive(Default)]
pub struct Frames {
    pub all: Vec<Frame>,
    /// Indices of those that have not ended. Frames nest only across sections.
    pub open: Vec<usize>,
    /// Whether to write `.eh_frame` and `.debug_frame`, if `.cfi_sections` has said.
    pub sections: Option<(bool, bool)>,
}

pub struct Frame {
    pub start: Place,
    pub end: Place,
    pub location: Location,
    pub simple: bool,
    pub signal: bool,
    pub return_column: Option<(u32, Location)>,
    pub personality: Option<Pointer>,
    pub language_data: Option<Pointer>,
    pub steps: Vec<(Place, Step)>,
    pub cfa_offset: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pointer {
    pub encoding: DwEhPe,
    pub width: u8,
    pub symbol: SymbolId,
}

pub enum Step {
    Instruction(Vec<u8>),
    Label((SymbolId, Location)),
}

#[derive(Default)]
pub struct SourceLines {
    /// Those that hold an instruction.
    pub sections: BTreeSet<SectionId>,
    pub labels: Vec<Label>,
    /// The number of the current file, once the table has it.
    pub file: Option<u32>,
    pub markers: Vec<Marker>,
}

pub struct Label {
    pub symbol: SymbolId,
    pub place: Place,
    pub file: u32,
    pub line: u32,
}

/// A C preprocessor's `# 7 "name"`.
pub struct Marker {
    /// The line of the main file that it stands on.
    pub at: u32,
    pub line: u32,
    pub name: Vec<u8>,
}
