//! Sections while they grow: bytes, with gaps where a size is not known yet.

use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use wavesmith_object::elf;
use wavesmith_text::{ExprId, Value};

use crate::files::Location;
use crate::symbols::{Place, State, SymbolId, Symbols};

pub use wavesmith_object::SectionId;

/// What tells sections apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SectionKey {
    pub name: Vec<u8>,
    pub group: Option<SymbolId>,
    pub link: Option<SymbolId>,
    pub unique: Option<u32>,
}

pub struct Section {
    pub key: SectionKey,
    pub kind: u32,
    pub flags: u64,
    pub align: u64,
    pub entry_size: u64,
    pub comdat: bool,
    /// A label at its start, which relocations turn into the section's own symbol.
    pub symbol: SymbolId,
    pub location: Location,
    /// Subsection numbers and indices of parts, in order.
    pub parts: Vec<(u32, u32)>,
    /// Known after layout.
    pub size: u64,
}

/// One subsection.
pub struct Part {
    pub section: SectionId,
    pub data: Vec<u8>,
    pub gaps: Vec<Gap>,
    /// The offset in the section, known after layout.
    pub base: u64,
}

/// Bytes that are put in before `Part::data[at]` at the end.
pub struct Gap {
    pub at: u32,
    pub kind: GapKind,
    pub size: u64,
    /// The size of this gap and all before it in the part.
    pub total: u64,
    /// How many gaps up to this one have a size that only layout knows.
    pub elastic: u32,
    pub location: Location,
}

/// The low `width` bytes of `value`, over and over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub value: u64,
    pub width: u8,
}

impl Pattern {
    pub const fn byte(value: u8) -> Pattern {
        Pattern {
            value: value as u64,
            width: 1,
        }
    }

    pub fn write(self, out: &mut [u8]) {
        let bytes = self.value.to_le_bytes();
        match self.width {
            _ if self.value == 0 => out.fill(0),
            ..=1 => out.fill(bytes[0]),
            width => (out.chunks_mut(width.into()))
                .for_each(|chunk| chunk.copy_from_slice(&bytes[..chunk.len()])),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum GapKind {
    /// Without a pattern, the padding is `s_nop 0`. Padding of more than `most` is left out.
    Align {
        log2: u8,
        pattern: Option<Pattern>,
        most: u32,
    },
    Fill {
        count: Value,
        pattern: Pattern,
    },
    Org {
        offset: Value,
        fill: u8,
    },
    Leb128 {
        value: ExprId,
        signed: bool,
    },
    /// Room for an `s_nop` after a branch: gfx10.1 mishandles a branch offset of 0x3f.
    AfterBranch {
        target: ExprId,
    },
}

#[derive(Default)]
pub struct Sections {
    pub all: Vec<Section>,
    pub parts: Vec<Part>,
    /// The index of the part being written.
    pub current: u32,
    pub previous: Option<u32>,
    /// How often `current` has changed.
    pub switches: u64,
    /// `current` and `previous` at each `.pushsection`.
    pub stack: Vec<(u32, Option<u32>)>,
    /// Bytes that directives have put in parts.
    pub bulk: u64,
    /// Whether an `.ident` has been seen.
    pub identified: bool,
    gap_count: usize,
    by_key: HashMap<SectionKey, SectionId>,
}

impl Sections {
    #[inline]
    pub fn weight(&self) -> usize {
        self.gap_count + self.parts.len() * 8 + self.stack.len()
    }

    pub fn find(&self, key: &SectionKey) -> Option<SectionId> {
        self.by_key.get(key).copied()
    }

    pub fn current_id(&self) -> SectionId {
        self.parts[self.current as usize].section
    }

    /// The bytes of the part being written.
    #[inline]
    pub fn data(&mut self) -> &mut Vec<u8> {
        &mut self.parts[self.current as usize].data
    }

    #[inline]
    pub fn here(&self) -> Place {
        let part = &self.parts[self.current as usize];
        Place {
            part: self.current,
            gaps: part.gaps.len() as u32,
            offset: part.data.len() as u32,
        }
    }

    pub fn switch(&mut self, section: SectionId, subsection: u32) {
        let part = self.part(section, subsection);
        self.switches += u64::from(part != self.current);
        self.previous = Some(std::mem::replace(&mut self.current, part));
    }

    pub fn push(&mut self) {
        self.stack.push((self.current, self.previous));
    }

    /// Says whether there was a push to undo.
    pub fn pop(&mut self) -> bool {
        let pushed = self.stack.pop();
        self.switches += u64::from(pushed.is_some_and(|(part, _)| part != self.current));
        (self.current, self.previous) = pushed.unwrap_or((self.current, self.previous));
        pushed.is_some()
    }

    fn part(&mut self, section: SectionId, subsection: u32) -> u32 {
        let parts = &mut self.all[section.0 as usize].parts;
        let found = parts.binary_search_by_key(&subsection, |&(number, _)| number);
        let index = found.unwrap_or_else(|index| {
            parts.insert(index, (subsection, self.parts.len() as u32));
            self.parts.push(Part {
                section,
                data: Vec::new(),
                gaps: Vec::new(),
                base: 0,
            });
            index
        });
        parts[index].1
    }

    /// `size` is given where it cannot change.
    pub fn add_gap(&mut self, kind: GapKind, size: Option<u64>, location: Location) {
        let (total, elastic) = self.gaps_before(self.here());
        let part = &mut self.parts[self.current as usize];
        self.gap_count += 1;
        part.gaps.push(Gap {
            at: part.data.len() as u32,
            kind,
            size: size.unwrap_or(0),
            total: total.saturating_add(size.unwrap_or(0)),
            elastic: elastic + u32::from(size.is_none()),
            location,
        });
    }

    /// Their size, and how many of them are elastic.
    fn gaps_before(&self, place: Place) -> (u64, u32) {
        let gaps = &self.parts[place.part as usize].gaps[..place.gaps as usize];
        gaps.last().map_or((0, 0), |gap| (gap.total, gap.elastic))
    }

    pub fn section_of(&self, place: Place) -> SectionId {
        self.parts[place.part as usize].section
    }

    /// From the start of the section; right only after layout.
    pub fn offset_of(&self, place: Place) -> u64 {
        let base = self.parts[place.part as usize].base;
        (base + u64::from(place.offset)).wrapping_add(self.gaps_before(place).0)
    }

    /// Whether the distance between two places is known without layout.
    pub fn rigid(&self, a: Place, b: Place) -> bool {
        a.part == b.part && self.gaps_before(a).1 == self.gaps_before(b).1
    }
}

impl Index<SectionId> for Sections {
    type Output = Section;

    fn index(&self, id: SectionId) -> &Section {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<SectionId> for Sections {
    fn index_mut(&mut self, id: SectionId) -> &mut Section {
        &mut self.all[id.0 as usize]
    }
}

impl Sections {
    pub fn open_text(&mut self, symbols: &mut Symbols) {
        let text = self.text(symbols);
        self[text].align = 4;
    }

    pub fn text(&mut self, symbols: &mut Symbols) -> SectionId {
        let flags = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
        self.named(b".text", elf::SHT_PROGBITS, flags, symbols)
    }

    /// The section of that name outside any group, made with `kind` and `flags` if it is new.
    pub fn named(
        &mut self,
        name: &[u8],
        kind: u32,
        flags: u64,
        symbols: &mut Symbols,
    ) -> SectionId {
        let key = SectionKey {
            name: name.into(),
            ..SectionKey::default()
        };
        let known = self.find(&key);
        known.unwrap_or_else(|| self.add(key, kind, flags, symbols))
    }

    pub fn add(
        &mut self,
        key: SectionKey,
        kind: u32,
        flags: u64,
        symbols: &mut Symbols,
    ) -> SectionId {
        let id = SectionId(self.all.len() as u32);
        let mut symbol = symbols.intern(&key.name);
        if symbols[symbol].state != State::Undefined {
            symbol = symbols.add(&key.name);
        }
        self.by_key.insert(key.clone(), id);
        self.all.push(Section {
            key,
            kind,
            flags,
            align: 1,
            entry_size: 0,
            comdat: false,
            symbol,
            location: Location::default(),
            parts: Vec::new(),
            size: 0,
        });
        let part = self.part(id, 0);
        symbols.epoch += 1;
        symbols[symbol].kind = elf::STT_SECTION;
        symbols[symbol].state = State::Label(Place {
            part,
            gaps: 0,
            offset: 0,
        });
        id
    }
}
