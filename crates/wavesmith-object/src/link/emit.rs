//! Writes the planned file, front to back.

use std::io::{self, Write};

use super::build_id::{CHUNK, ID_OFFSET};
use super::outputs::{Content, Member, OutputSection};
use super::{BuildId, Errors, Linker, write_failed};
use crate::Error;
use crate::bytes::Record;
use crate::elf::records::{FileHeader, Segment};
use crate::elf::{ET_DYN, SHT_NOBITS};

/// A buffer of this size is still in the processor's cache when it is written.
const CACHED: usize = 256 << 10;

/// Collects the output, and passes it on in whole chunks if there is a file.
struct Sink<'a> {
    buffer: Vec<u8>,
    file: Option<&'a mut dyn Write>,
    /// How many bytes have left the buffer.
    passed: u64,
    build_id: &'a BuildId,
    chunk_hashes: Vec<u8>,
}

impl Sink<'_> {
    fn position(&self) -> u64 {
        self.passed + self.buffer.len() as u64
    }

    /// Fills with zeros up to `offset`. Nothing before it may be patched afterwards.
    fn skip_to(&mut self, offset: u64) -> io::Result<()> {
        loop {
            let unit = match self.build_id.hash_size() {
                0 => CACHED,
                _ => CHUNK,
            };
            if self.file.is_some() && self.buffer.len() >= unit {
                self.pass(self.buffer.len() / unit * unit)?;
            }
            match offset - self.position() {
                0 => return Ok(()),
                gap => self
                    .buffer
                    .resize(self.buffer.len() + gap.min(CHUNK as u64) as usize, 0),
            }
        }
    }

    fn pass(&mut self, count: usize) -> io::Result<()> {
        for chunk in self.buffer[..count].chunks(CHUNK) {
            self.build_id.hash(chunk, &mut self.chunk_hashes);
        }
        if let Some(file) = &mut self.file {
            file.write_all(&self.buffer[..count])?;
            self.buffer.drain(..count);
            self.passed += count as u64;
        }
        Ok(())
    }

    fn append(&mut self, bytes: &[u8]) -> &mut [u8] {
        let start = self.buffer.len();
        self.buffer.extend_from_slice(bytes);
        &mut self.buffer[start..]
    }
}

/// A build ID that is still to be put at this offset.
type PendingId = Option<(u64, Vec<u8>)>;

impl Linker<'_> {
    /// Writes to `file` if there is one, and else leaves everything in `buffer`.
    pub(super) fn emit<'s>(
        &'s self,
        buffer: Vec<u8>,
        file: Option<&'s mut dyn Write>,
    ) -> Result<(Vec<u8>, PendingId), Vec<Error>> {
        let build_id = &self.options.build_id;
        let mut sink = Sink {
            buffer,
            file,
            passed: 0,
            build_id,
            chunk_hashes: Vec::new(),
        };
        let mut errors = Errors::default();
        self.emit_file(&mut sink, &mut errors)
            .map_err(write_failed)?;
        errors.check()?;
        let note = self
            .synthetic(Content::BuildId)
            .filter(|_| build_id.hash_size() > 0);
        let pending = note.map(|(header, _)| {
            let mut id = Vec::new();
            build_id.hash(&sink.chunk_hashes, &mut id);
            (header.offset + ID_OFFSET, id)
        });
        Ok((sink.buffer, pending))
    }

    fn emit_file(&self, sink: &mut Sink, errors: &mut Errors) -> io::Result<()> {
        let names_index = self
            .synthetic(Content::SectionNames)
            .map_or(0, |(_, index)| index as usize);
        let (header, null) =
            FileHeader::new(ET_DYN, self.identity, self.outputs.len() + 1, names_index);
        let header = FileHeader {
            entry: self
                .symbols
                .defined(b"_start")
                .map_or(0, |index| self.value(&self.symbols[index], 0)),
            segments_offset: FileHeader::SIZE as u64,
            segment_size: Segment::SIZE as u16,
            segment_count: self.layout.segments.len() as u16,
            sections_offset: self.layout.sections_offset,
            ..header
        };
        header.append_to(&mut sink.buffer);
        for segment in &self.layout.segments {
            segment.append_to(&mut sink.buffer);
        }
        for output in self
            .outputs
            .iter()
            .filter(|output| output.header.kind != SHT_NOBITS)
        {
            sink.skip_to(output.header.offset)?;
            self.emit_section(output, sink, errors)?;
        }
        sink.skip_to(self.layout.sections_offset)?;
        null.append_to(&mut sink.buffer);
        for output in &self.outputs {
            output.header.append_to(&mut sink.buffer);
        }
        sink.pass(sink.buffer.len())
    }

    fn emit_section(
        &self,
        output: &OutputSection,
        sink: &mut Sink,
        errors: &mut Errors,
    ) -> io::Result<()> {
        let out = &mut sink.buffer;
        match &output.content {
            Content::Gathered(members) => {
                for &member in members {
                    self.emit_member(output, member, sink, errors)?;
                }
            }
            Content::BuildId => out.extend(self.options.build_id.note()),
            Content::DynamicSymbols => {
                out.extend(self.symbol_table(&self.dynamic.symbols, false).entries)
            }
            Content::GnuHash => out.extend(&self.dynamic.gnu_hash),
            Content::Hash => self.emit_hash(out),
            Content::Dynamic => self
                .dynamic_entries()
                .iter()
                .for_each(|entry| entry.append_to(out)),
            Content::DynamicNames => out.extend(&self.dynamic.names),
            Content::DynamicRelocations => self.emit_dynamic_relocations(out),
            Content::Frames => self.emit_frames(output, sink, errors),
            Content::Got => {
                for symbol in self.dynamic.got.iter().map(|&index| &self.symbols[index]) {
                    let constant = symbol.is_absolute() && !symbol.preemptible;
                    if constant { self.value(symbol, 0) } else { 0 }.append_to(out);
                }
            }
            Content::RelroPadding => {}
            Content::Symbols => out.extend(self.symbol_table(&self.symtab.symbols, false).entries),
            Content::WideIndices => out.extend(
                self.symbol_table(&self.symtab.symbols, true)
                    .wide_indices
                    .unwrap_or_default(),
            ),
            Content::SectionNames => out.extend(&self.layout.section_names),
            Content::SymbolNames => out.extend(&self.symtab.names),
        }
        Ok(())
    }

    fn emit_member(
        &self,
        output: &OutputSection,
        member: Member,
        sink: &mut Sink,
        errors: &mut Errors,
    ) -> io::Result<()> {
        match member {
            Member::Part(part) => {
                let part = &self.parts[part];
                sink.skip_to(output.header.offset + part.offset)?;
                let (section, address) = (part.section, output.header.address + part.offset);
                self.apply(
                    part,
                    &section.relocations,
                    sink.append(&section.data),
                    0,
                    address,
                    errors,
                );
            }
            Member::Merged(merged) => {
                let merged = &self.merged[merged];
                let start = output.header.offset + self.parts[merged.parts[0]].offset;
                for &(offset, bytes) in &merged.contents {
                    sink.skip_to(start + offset)?;
                    sink.append(bytes);
                }
            }
        }
        Ok(())
    }

    fn emit_frames(&self, output: &OutputSection, sink: &mut Sink, errors: &mut Errors) {
        let (mut offset, mut common) = (0, 0);
        for entry in &self.frames.entries {
            let part = &self.parts[entry.part];
            let bytes = sink.append(&part.section.data[entry.bytes.clone()]);
            match entry.common {
                None => common = offset,
                Some(_) => ((offset + 4 - common) as u32).store(&mut bytes[4..]),
            }
            self.apply(
                part,
                &entry.relocations,
                bytes,
                entry.bytes.start,
                output.header.address + offset,
                errors,
            );
            offset += entry.bytes.len() as u64;
        }
    }
}
