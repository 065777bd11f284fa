//! Sizes, segments, addresses and file offsets.

use std::ops::Range;

use wavesmith_text::name;

use super::Linker;
use super::outputs::{Content, Member};
use super::parts::MAX_SIZE;
use super::symbols::{Place, Symbol};
use crate::Error;
use crate::bytes::{Record, Strings};
use crate::elf::records::{
    DynamicEntry, FileHeader, RELA_SIZE, SectionHeader, Segment, SymbolEntry,
};
use crate::elf::*;
use crate::error::shown;

const PAGE: u64 = 4096;
const PT_PHDR: u32 = 6;
const PT_GNU_STACK: u32 = 0x6474_e551;
const PT_GNU_RELRO: u32 = 0x6474_e552;
const PF_R: u32 = 4;

#[derive(Default)]
pub(super) struct Layout {
    pub segments: Vec<Segment>,
    pub section_names: Vec<u8>,
    /// The ELF section index and the address of each of `Symbols::boundaries`.
    boundaries: Vec<(u32, u64)>,
    pub got_address: u64,
    pub sections_offset: u64,
    pub file_size: u64,
}

/// A segment and its output sections, before they have addresses.
struct SegmentPlan {
    kind: u32,
    flags: u32,
    outputs: Range<usize>,
}

impl Linker<'_> {
    pub(super) fn lay_out(&mut self) -> Result<(), Error> {
        let mut names = Strings::new();
        for output in &mut self.outputs {
            output.header.name = names.add(output.name);
        }
        self.layout.section_names = names.0;
        self.place_members();
        let mut total = 0u64;
        for index in 0..self.outputs.len() {
            self.outputs[index].header = self.completed_header(index);
            let output = &self.outputs[index];
            total = total
                .saturating_add(output.header.size)
                .saturating_add(output.header.align);
            if total > MAX_SIZE {
                return Err(Error::new(
                    name::OUTPUT_SIZE_LIMIT,
                    format!(
                        "with section `{}`, the output would span more than {MAX_SIZE:#x} bytes",
                        shown(output.name)
                    ),
                ));
            }
        }
        let mut spans = self.spans();
        let headers_end = (FileHeader::SIZE + spans.len() * Segment::SIZE) as u64;
        if spans.len() >= usize::from(u16::MAX) {
            return Err(Error::new(
                name::OUTPUT_SIZE_LIMIT,
                format!(
                    "the output would have {} segments; ELF allows 65534",
                    spans.len()
                ),
            ));
        }
        self.assign_addresses(&spans, headers_end);
        // As in lld, an empty segment is dropped only after it has moved the addresses.
        spans.retain(|span| {
            span.kind != PT_LOAD || span.outputs.start == 0 || self.extent(span).memory_size > 0
        });
        let end = self.assign_offsets(&spans, headers_end);
        self.layout.segments = spans
            .iter()
            .map(|span| self.segment(span, headers_end))
            .collect();
        self.layout.sections_offset = end.next_multiple_of(8);
        self.layout.file_size =
            self.layout.sections_offset + ((self.outputs.len() + 1) * SectionHeader::SIZE) as u64;
        self.layout.got_address = self
            .synthetic(Content::Got)
            .map_or(0, |(header, _)| header.address);
        let boundaries = self.symbols.boundaries.iter().map(|boundary| {
            match self.output_named(boundary.output) {
                Some(index) => {
                    let header = &self.outputs[index].header;
                    (
                        index as u32 + 1,
                        header.address + if boundary.end { header.size } else { 0 },
                    )
                }
                None => (1, 0),
            }
        });
        self.layout.boundaries = boundaries.collect();
        let (size, limit) = (self.layout.file_size, self.options.max_size);
        if size > limit {
            return Err(Error::new(
                name::OUTPUT_SIZE_LIMIT,
                format!("the output would be {size} bytes, but the limit is {limit}"),
            ));
        }
        Ok(())
    }

    /// Gives each part its output section and its offset there.
    fn place_members(&mut self) {
        // An `SHF_LINK_ORDER` section needs the place of the one it links to, so it is done later.
        for ordered in [false, true] {
            for (output, index) in self.outputs.iter_mut().zip(0..) {
                let wanted = output.has(SHF_LINK_ORDER) == ordered;
                let (Content::Gathered(members), true) = (&mut output.content, wanted) else {
                    continue;
                };
                if ordered {
                    let leader = |member: &Member| match *member {
                        Member::Part(part) => self.parts[part]
                            .section
                            .link
                            .map(|id| &self.parts[self.parts.index(self.parts[part].file, id)]),
                        Member::Merged(_) => None,
                    };
                    members.sort_by_key(|member| {
                        leader(member).map_or((u32::MAX, 0), |it| (it.output, it.offset))
                    });
                    output.header.link = members
                        .first()
                        .and_then(leader)
                        .map_or(0, |it| it.output + 1);
                }
                let mut end = 0u64;
                for member in members {
                    let (parts, size, align) = match member {
                        Member::Part(part) => (
                            std::slice::from_ref(&*part),
                            self.parts[*part].size,
                            self.parts[*part].align,
                        ),
                        Member::Merged(merged) => {
                            let merged = &self.merged[*merged];
                            (&*merged.parts, merged.size, merged.align)
                        }
                    };
                    let offset = end.checked_next_multiple_of(align).unwrap_or(u64::MAX);
                    for &part in parts {
                        let part = &mut self.parts.all[part as usize];
                        (part.output, part.offset) = (index, offset);
                    }
                    end = offset.saturating_add(size);
                }
                output.header.size = end;
            }
        }
        if let Some((_, index)) = self.synthetic(Content::Frames) {
            let frames = self
                .parts
                .all
                .iter_mut()
                .filter(|part| part.form == super::parts::Form::Frames);
            frames.for_each(|part| part.output = index - 1);
        }
    }

    /// The header of a section, with the size and links that its content gives it.
    fn completed_header(&self, index: usize) -> SectionHeader {
        use Content::*;
        let (output, dynamic, symtab) = (&self.outputs[index], &self.dynamic, &self.symtab);
        let (dynamic_count, symbol_count) = (dynamic.symbols.len() + 1, symtab.symbols.len() + 1);
        let (size, link, info) = match output.content {
            Gathered(_) | RelroPadding => return output.header,
            BuildId => (self.options.build_id.note().len(), None, 0),
            DynamicSymbols => (dynamic_count * SymbolEntry::SIZE, Some(DynamicNames), 1),
            GnuHash => (dynamic.gnu_hash.len(), Some(DynamicSymbols), 0),
            Hash => (8 + 8 * dynamic_count, Some(DynamicSymbols), 0),
            Dynamic => (
                self.dynamic_entries().len() * DynamicEntry::SIZE,
                Some(DynamicNames),
                0,
            ),
            DynamicNames => (dynamic.names.len(), None, 0),
            DynamicRelocations => (
                dynamic.relocations.len() * RELA_SIZE,
                Some(DynamicSymbols),
                0,
            ),
            Frames => (self.frames.size as usize, None, 0),
            Got => (dynamic.got.len() * 8, None, 0),
            Symbols => (
                symbol_count * SymbolEntry::SIZE,
                Some(SymbolNames),
                symtab.local_count as u32 + 1,
            ),
            WideIndices => (symbol_count * 4, Some(Symbols), 0),
            SectionNames => (self.layout.section_names.len(), None, 0),
            SymbolNames => (symtab.names.len(), None, 0),
        };
        let link = link
            .and_then(|content| self.synthetic(content))
            .map_or(0, |(_, index)| index);
        SectionHeader {
            size: size as u64,
            link,
            info,
            ..output.header
        }
    }

    fn spans(&self) -> Vec<SegmentPlan> {
        let loaded = &self.outputs[..self.outputs.partition_point(|output| output.has(SHF_ALLOC))];
        let span = |kind, flags, outputs| SegmentPlan {
            kind,
            flags,
            outputs,
        };
        let mut spans = vec![span(PT_PHDR, PF_R, 0..0), span(PT_LOAD, PF_R, 0..0)];
        let mut notes: Vec<SegmentPlan> = Vec::new();
        let (mut dynamic, mut relro) = (0..0, 0..0);
        for (index, output) in loaded.iter().enumerate() {
            let flags = PF_R
                | if output.has(SHF_WRITE) { PF_W } else { 0 }
                | if output.has(SHF_EXECINSTR) { PF_X } else { 0 };
            let previous = index.checked_sub(1).map(|previous| &loaded[previous]);
            // Bytes in the file cannot follow zero-filled memory in one segment.
            let cut = previous.is_some_and(|it| {
                it.content == Content::RelroPadding
                    || it.header.kind == SHT_NOBITS && output.header.kind != SHT_NOBITS
            });
            match spans.last_mut() {
                Some(load) if load.flags == flags && !cut => load.outputs.end += 1,
                _ => spans.push(span(PT_LOAD, flags, index..index + 1)),
            }
            if output.header.kind == SHT_NOTE {
                let alike = previous.is_some_and(|it| it.header.align == output.header.align);
                match notes.last_mut() {
                    Some(note) if note.outputs.end == index && alike => note.outputs.end += 1,
                    _ => notes.push(span(PT_NOTE, flags, index..index + 1)),
                }
            }
            if output.content == Content::Dynamic {
                dynamic = index..index + 1;
            }
            if output.is_relro() {
                relro = if relro.is_empty() { index } else { relro.start }..index + 1;
            }
        }
        spans.push(span(PT_DYNAMIC, PF_R | PF_W, dynamic));
        spans.push(span(PT_GNU_RELRO, PF_R, relro));
        spans.push(span(PT_GNU_STACK, PF_R | PF_W, 0..0));
        spans.append(&mut notes);
        spans
    }

    fn assign_addresses(&mut self, spans: &[SegmentPlan], headers_end: u64) {
        let mut address = headers_end;
        for load in spans.iter().filter(|span| span.kind == PT_LOAD) {
            // A new page, at the same offset within it, so that the file needs no padding.
            if load.outputs.start > 0 {
                address = address.next_multiple_of(PAGE) + address % PAGE;
            }
            for output in &mut self.outputs[load.outputs.clone()] {
                output.header.address = address.next_multiple_of(output.header.align);
                if output.content == Content::RelroPadding {
                    output.header.size = address.next_multiple_of(PAGE) - address;
                } else {
                    address = output.header.address + output.header.size;
                }
            }
        }
    }

    /// Gives the offset at which the sections end.
    fn assign_offsets(&mut self, spans: &[SegmentPlan], headers_end: u64) -> u64 {
        let mut loads = spans.iter().filter(|span| span.kind == PT_LOAD).peekable();
        // `shift` is how far the addresses of the current segment are from its offsets.
        let (mut end, mut shift) = (headers_end, 0);
        for index in 0..self.outputs.len() {
            loads.next_if(|load| load.outputs.end <= index);
            let load = loads.peek().filter(|load| load.outputs.contains(&index));
            let header = self.outputs[index].header;
            let takes_room = header.kind != SHT_NOBITS || header.flags & SHF_ALLOC == 0;
            let offset = match load {
                Some(load) if index > 0 && load.outputs.start == index => {
                    let offset =
                        end + header.address.wrapping_sub(end) % self.extent(load).align.max(PAGE);
                    shift = header.address.wrapping_sub(offset);
                    offset
                }
                _ if !takes_room => end,
                Some(_) => header.address.wrapping_sub(shift),
                None => end.next_multiple_of(header.align),
            };
            self.outputs[index].header.offset = offset;
            end = offset + if takes_room { header.size } else { 0 };
        }
        end
    }

    /// The bytes and addresses that the sections of a segment cover.
    fn extent(&self, span: &SegmentPlan) -> Segment {
        let outputs = &self.outputs[span.outputs.clone()];
        let (Some(first), Some(last)) = (outputs.first(), outputs.last()) else {
            return Segment::default();
        };
        let (first, last) = (first.header, last.header);
        Segment {
            offset: first.offset,
            address: first.address,
            file_size: last.offset - first.offset
                + if last.kind == SHT_NOBITS {
                    0
                } else {
                    last.size
                },
            memory_size: last.address + last.size - first.address,
            align: outputs
                .iter()
                .map(|output| output.header.align)
                .max()
                .unwrap_or(1),
            ..Segment::default()
        }
    }

    fn segment(&self, span: &SegmentPlan, headers_end: u64) -> Segment {
        let mut segment = Segment {
            kind: span.kind,
            flags: span.flags,
            ..self.extent(span)
        };
        match span.kind {
            PT_PHDR => {
                let start = FileHeader::SIZE as u64;
                (segment.offset, segment.address, segment.align) = (start, start, 8);
                (segment.file_size, segment.memory_size) =
                    (headers_end - start, headers_end - start);
            }
            PT_GNU_RELRO => segment.align = 1,
            PT_LOAD => {
                segment.align = segment.align.max(PAGE);
                if span.outputs.start == 0 {
                    segment.file_size += std::mem::take(&mut segment.offset);
                    segment.memory_size += std::mem::take(&mut segment.address);
                }
            }
            _ => {}
        }
        Segment {
            physical_address: segment.address,
            ..segment
        }
    }

    /// The address of a byte of a part.
    #[inline]
    pub(super) fn address_in(&self, part: u32, offset: u64) -> u64 {
        let part = &self.parts[part];
        let moved = match part.piece_at(offset).map(|index| &part.pieces[index]) {
            Some(piece) => piece.moved_to.wrapping_add(offset - piece.start),
            None => offset,
        };
        (self.outputs[part.output as usize].header.address + part.offset).wrapping_add(moved)
    }

    /// The value of a symbol plus an addend.
    #[inline]
    pub(super) fn value(&self, symbol: &Symbol, addend: i64) -> u64 {
        let base = match symbol.place {
            // In a merged section, the addend of the section's own symbol picks the piece.
            Place::Part { part, .. } if symbol.kind == STT_SECTION => {
                return self.address_in(part, addend as u64);
            }
            Place::Part { part, offset } => self.address_in(part, offset),
            Place::Absolute(value) => value,
            Place::Boundary(boundary) => self.layout.boundaries[boundary as usize].1,
            Place::Undefined | Place::Dropped { .. } | Place::Common { .. } => 0,
        };
        base.wrapping_add_signed(addend)
    }

    /// The ELF index of the section that a symbol is in.
    pub(super) fn section_index(&self, symbol: &Symbol) -> Option<u32> {
        match symbol.place {
            Place::Part { part, .. } => Some(self.parts[part].output + 1),
            Place::Boundary(boundary) => Some(self.layout.boundaries[boundary as usize].0),
            _ => None,
        }
    }
}
