//! Cuts sections into pieces, at the starts and ends of functions and variables.

use std::ops::Range;

use wavesmith_isa::Features;
use wavesmith_object::descriptor::{self, kernel_code};
use wavesmith_object::{Definition, Object, Section, SectionId, SymbolId, elf};
use wavesmith_program::Site;
use wavesmith_program::kernels::Settings;

use crate::kernels::{self, Kernel};

/// What a linker makes again by itself.
const LINKER_MADE: [&[u8]; 5] = [
    b".dynamic",
    b".got",
    b".got.plt",
    b".relro_padding",
    b".eh_frame_hdr",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Code,
    Data,
    /// That of the kernel with this index.
    Descriptor(usize),
}

pub struct Piece {
    pub section: SectionId,
    pub start: u64,
    pub end: u64,
    pub content: Content,
    /// The function or variable that starts here.
    pub symbol: Option<SymbolId>,
    /// The kernel whose code this is.
    pub kernel: Option<usize>,
    /// The bytes of a code object v2 header, before the first instruction.
    pub header_size: u64,
    pub wave32: bool,
}

pub struct Layout<'a> {
    pub kernels: Vec<Kernel<'a>>,
    /// In order. Each listed section ends with an empty piece.
    pub pieces: Vec<Piece>,
    /// For each section; empty for one that is not listed.
    pub ranges: Vec<Range<usize>>,
    pub drops_debug: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cut {
    Edge,
    Symbol(SymbolId),
    Descriptor(usize),
    Entry(usize),
}

impl<'a> Layout<'a> {
    pub fn new(object: &'a Object, keep_debug: bool) -> Layout<'a> {
        let kernels = kernels::find(object);
        let mut cuts = cuts(object, &kernels);
        let mut layout = Layout {
            kernels,
            pieces: Vec::new(),
            ranges: Vec::new(),
            drops_debug: false,
        };
        for ((section, cuts), id) in object.sections.iter().zip(&mut cuts).zip(0..) {
            let first = layout.pieces.len();
            let is_stale = object.linked && !keep_debug && section.name.starts_with(b".debug_");
            layout.drops_debug |= is_stale;
            if !is_stale && !is_made_again(object, section) {
                layout.add_pieces(object, SectionId(id), cuts);
            }
            layout.ranges.push(first..layout.pieces.len());
        }
        layout.assign_wave_sizes(object);
        layout
    }

    pub fn lists(&self, section: SectionId) -> bool {
        !self.ranges[section.0 as usize].is_empty()
    }

    /// The index of the piece, in a listed section.
    pub fn piece_at(&self, place: Site) -> usize {
        let range = self.ranges[place.section.0 as usize].clone();
        range.start + self.pieces[range].partition_point(|piece| piece.start <= place.offset) - 1
    }

    fn add_pieces(&mut self, object: &Object, id: SectionId, cuts: &mut Vec<(u64, Cut)>) {
        let section = object.section(id);
        cuts.retain(|cut| cut.0 < section.size());
        cuts.extend([(0, Cut::Edge), (section.size(), Cut::Edge)]);
        cuts.sort_unstable();
        let is_code = section.has(elf::SHF_EXECINSTR) && section.kind != elf::SHT_NOBITS;
        let mut groups = cuts.chunk_by(|a, b| a.0 == b.0).peekable();
        while let Some(group) = groups.next() {
            let start = group[0].0;
            let end = groups.peek().map_or(start, |next| next[0].0);
            let mut piece = Piece {
                section: id,
                start,
                end,
                content: if is_code {
                    Content::Code
                } else {
                    Content::Data
                },
                symbol: None,
                kernel: None,
                header_size: 0,
                wave32: false,
            };
            for &(_, cut) in group {
                match cut {
                    Cut::Symbol(symbol) if piece.symbol.is_none() => {
                        piece.symbol = Some(symbol);
                        if object.symbol(symbol).kind == elf::STT_OBJECT {
                            piece.content = Content::Data;
                        }
                    }
                    Cut::Descriptor(kernel) if end - start == descriptor::SIZE as u64 => {
                        piece.content = Content::Descriptor(kernel);
                    }
                    Cut::Entry(kernel) => {
                        (piece.content, piece.kernel) = (Content::Code, Some(kernel));
                        if let Settings::Header(_) = self.kernels[kernel].settings {
                            piece.header_size = (end - start).min(kernel_code::SIZE as u64);
                        }
                    }
                    _ => {}
                }
            }
            self.pieces.push(piece);
        }
    }

    /// A function has no descriptor. Compilers put it before the kernels that call it.
    fn assign_wave_sizes(&mut self, object: &Object) {
        let last = self.kernels.last().map(|kernel| kernel.is_wave32);
        let mut wave32 = last.unwrap_or(object.target.has(Features::WAVE32));
        for piece in self.pieces.iter_mut().rev() {
            if let Some(kernel) = piece.kernel {
                wave32 = self.kernels[kernel].is_wave32;
            }
            piece.wave32 = wave32;
        }
    }
}

fn is_made_again(object: &Object, section: &Section) -> bool {
    section.kind == elf::SHT_LLVM_ADDRSIG
        || object.linked
            && (section.kind == elf::SHT_DYNAMIC || LINKER_MADE.contains(&&*section.name))
}

/// For each section.
fn cuts(object: &Object, kernels: &[Kernel]) -> Vec<Vec<(u64, Cut)>> {
    let mut cuts = vec![Vec::new(); object.sections.len()];
    for (symbol, id) in object.symbols.iter().zip(0..) {
        if let Definition::InSection { section, offset } = symbol.definition
            && symbol.kind != elf::STT_NOTYPE
        {
            let end = offset.saturating_add(symbol.size);
            cuts[section.0 as usize]
                .extend([(offset, Cut::Symbol(SymbolId(id))), (end, Cut::Edge)]);
        }
    }
    for (index, kernel) in kernels.iter().enumerate() {
        let mut cut = |place: Site, cut| cuts[place.section.0 as usize].push((place.offset, cut));
        if let Settings::Descriptor(_) = kernel.settings {
            cut(kernel.place, Cut::Descriptor(index));
        }
        if let Some(entry) = kernel.entry {
            cut(entry, Cut::Entry(index));
        }
    }
    cuts
}
