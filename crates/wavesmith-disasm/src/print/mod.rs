//! Writes the listing: a heading, then code, data and notes.

mod code;
mod data;
mod heading;
mod kernel;
mod symbols;
pub mod text;

use std::io::{self, Write};

use foldhash::HashSet;
use wavesmith_isa::Features;
use wavesmith_object::{Referent, SectionId, elf};
use wavesmith_program::Site;
use wavesmith_program::kernels;
use wavesmith_text::print::Print;

pub use self::kernel::fields;
use self::symbols::{Mark, Progress};
use crate::layout::{Content, Piece};
use crate::references::Reference;
use crate::{Listing, color};

/// How much text is gathered before it is written.
const CHUNK: usize = 16 << 10;

const FLAG_LETTERS: [(u8, u64); 9] = [
    (b'a', elf::SHF_ALLOC),
    (b'w', elf::SHF_WRITE),
    (b'x', elf::SHF_EXECINSTR),
    (b'M', elf::SHF_MERGE),
    (b'S', elf::SHF_STRINGS),
    (b'T', elf::SHF_TLS),
    (b'o', elf::SHF_LINK_ORDER),
    (b'e', elf::SHF_EXCLUDE),
    (b'R', elf::SHF_GNU_RETAIN),
];

const SECTION_TYPES: [(&str, u32); 6] = [
    ("progbits", elf::SHT_PROGBITS),
    ("nobits", elf::SHT_NOBITS),
    ("note", elf::SHT_NOTE),
    ("init_array", elf::SHT_INIT_ARRAY),
    ("fini_array", elf::SHT_FINI_ARRAY),
    ("preinit_array", elf::SHT_PREINIT_ARRAY),
];

struct Printer<'a> {
    listing: &'a Listing<'a>,
    out: Vec<u8>,
    sink: &'a mut dyn Write,
    /// For each kernel.
    blocks: &'a [Result<kernel::Block<'a>, &'static str>],
    all_marks: &'a [(Site, Mark)],
    /// What is still to come in this piece.
    marks: &'a [(Site, Mark)],
    references: &'a [Reference],
    /// For each symbol.
    progress: Vec<Progress>,
    /// The wave size that instructions are being read for.
    wave32: bool,
    /// The alignment that the last line has ensured.
    aligned: u64,
}

pub fn listing(listing: &Listing, sink: &mut dyn Write) -> io::Result<()> {
    let object = listing.object;
    let (blocks, all_marks) = (kernel::blocks(listing), symbols::marks(listing));
    let mut printer = Printer {
        listing,
        out: Vec::new(),
        sink,
        blocks: &blocks,
        all_marks: &all_marks,
        marks: &[],
        references: &[],
        progress: vec![Progress::Unseen; object.symbols.len()],
        wave32: listing.target.has(Features::WAVE32),
        aligned: 1,
    };
    printer.heading();
    printer.unplaced_symbols();
    let mut order = Vec::from_iter((0..object.sections.len() as u32).map(SectionId));
    order.sort_by_key(|&id| {
        let section = object.section(id);
        (
            section.kind == elf::SHT_NOTE,
            section.link.is_some(),
            !section.has(elf::SHF_EXECINSTR),
        )
    });
    let mut seen = HashSet::default();
    for id in order {
        let pieces = listing.layout.ranges[id.0 as usize].clone();
        let pieces = Vec::from_iter(pieces.filter(|&index| listing.selection.has(index)));
        if !pieces.is_empty() {
            let section = object.section(id);
            printer.enter(id, !seen.insert((&section.name, section.group)));
            printer.contents(id, &pieces)?;
        }
    }
    printer.address_significant_symbols();
    printer.flush()
}

impl Printer<'_> {
    /// Only between lines.
    #[inline]
    fn flush_if_full(&mut self) -> io::Result<()> {
        if self.out.len() < CHUNK {
            Ok(())
        } else {
            self.flush()
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.listing.options.color {
            color::paint(&std::mem::take(&mut self.out), &mut self.out);
        }
        self.sink.write_all(&self.out)?;
        self.out.clear();
        Ok(())
    }

    fn line(&mut self, directive: &str, operands: &str) {
        text::directive(directive, &mut self.out);
        self.out.text(operands);
        self.out.push(b'\n');
    }

    fn enter(&mut self, id: SectionId, is_repeated: bool) {
        let Listing { object, names, .. } = self.listing;
        let (section, out) = (object.section(id), &mut self.out);
        let mut flags = section.flags;
        // A linked section is merged already, and must stay as it is.
        if object.linked && section.has(elf::SHF_ALLOC) || section.entry_size == 0 {
            flags &= !(elf::SHF_MERGE | elf::SHF_STRINGS);
        }
        out.push(b'\n');
        text::directive(".section", out);
        names.section(id).print(out);
        out.text(", \"");
        out.extend(
            FLAG_LETTERS
                .iter()
                .filter(|it| it.1 & flags != 0)
                .map(|it| it.0),
        );
        out.text(if section.group.is_some() {
            "G\", @"
        } else {
            "\", @"
        });
        match SECTION_TYPES.iter().find(|it| it.1 == section.kind) {
            Some((name, _)) => out.text(name),
            None => out.hex(section.kind),
        }
        if flags & elf::SHF_MERGE != 0 {
            out.text(&format!(", {}", section.entry_size));
        }
        if flags & elf::SHF_LINK_ORDER != 0 {
            out.text(", ");
            match section.link.filter(|&it| self.listing.layout.lists(it)) {
                Some(section) => names.label("", Site { section, offset: 0 }, out),
                None => out.push(b'0'),
            }
        }
        if let Some(group) = section.group.map(|it| object.groups[it.0 as usize]) {
            out.text(", ");
            match group.signature {
                Referent::Symbol(symbol) => names.symbol(symbol).print(out),
                Referent::Section(section) => names.section(section).print(out),
                Referent::Nothing => names.section(id).print(out),
            }
            out.text(if group.comdat { ", comdat" } else { "" });
        }
        if is_repeated {
            out.text(&format!(", unique, {}", id.0));
        }
        out.push(b'\n');
        self.aligned = 1;
        self.align(section.align);
    }

    fn align(&mut self, bytes: u64) {
        if bytes > self.aligned {
            self.line(".p2align", &bytes.ilog2().to_string());
            self.aligned = bytes;
        }
    }

    /// What a piece needs of its address, as far as that can be told.
    fn alignment(&self, piece: &Piece) -> u64 {
        const WIDEST_LOAD: u64 = 16;
        let wanted = match piece.content {
            Content::Code if piece.kernel.is_some() => kernels::ALIGNMENT,
            Content::Descriptor(_) => wavesmith_object::descriptor::SIZE as u64,
            Content::Data if piece.symbol.is_some() => WIDEST_LOAD,
            _ => 1,
        };
        let section = self.listing.object.section(piece.section);
        1 << (wanted | section.align | piece.start).trailing_zeros()
    }

    fn contents(&mut self, id: SectionId, pieces: &[usize]) -> io::Result<()> {
        let listing = self.listing;
        let is_bare = pieces.iter().all(|&index| {
            let piece = &listing.layout.pieces[index];
            symbols::within(self.all_marks, piece).is_empty()
                && listing.references.within(piece).is_empty()
        });
        if let Some(parts) = listing.notes.sections.get(&id).filter(|_| is_bare) {
            if listing.options.color {
                self.out.extend(parts.iter().flatten());
                return Ok(());
            }
            self.flush()?;
            return parts.iter().try_for_each(|part| self.sink.write_all(part));
        }
        for &index in pieces {
            let piece = &listing.layout.pieces[index];
            self.marks = symbols::within(self.all_marks, piece);
            self.references = listing.references.within(piece);
            if piece.symbol.is_some() || piece.kernel.is_some() {
                self.out.push(b'\n');
            }
            if let Some(name) = &listing.decoded.pieces[index].demangled {
                self.out.text("; ");
                self.out.text(name);
                self.out.push(b'\n');
            }
            self.align(self.alignment(piece));
            self.aligned = 1;
            match piece.content {
                Content::Code => self.code(index)?,
                Content::Data => self.data(piece, piece.start, piece.end)?,
                Content::Descriptor(kernel) => self.descriptor(piece, kernel)?,
            }
            self.marks_before(piece.end, u64::MAX);
            self.relocations_before(piece.end, u64::MAX);
            listing.options.moved(piece.start, piece.end);
            self.flush_if_full()?;
        }
        Ok(())
    }
}
