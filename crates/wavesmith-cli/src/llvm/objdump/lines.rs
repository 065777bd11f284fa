//! The lines that `llvm-objdump -d` prints.

use std::io::Write;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use wavesmith_isa::{Features, Inst, Target, Traits};
use wavesmith_object::descriptor::Descriptor;
use wavesmith_object::{Object, Relocation, elf};
use wavesmith_program::cache::{DecodeCache, Key};
use wavesmith_text::print::Print;

use super::Options;
use super::marks::{Code, Mark, Stretch};
use super::texts::Texts;
use crate::llvm::disassembly::{self, digits};

const COMMENT_COLUMN: usize = 60;
/// Fewer zeros than this are shown as code.
const FEWEST_SKIPPED: usize = 8;
/// What comes before the code of a version 2 kernel.
const KERNEL_HEADER_SIZE: usize = 256;
/// A little more than the text for a byte of typical code.
const TEXT_PER_BYTE: usize = 20;
/// A thread's cache has room for this much code at most, which bounds its memory.
const MOST_CACHED: usize = 6 << 20;

pub struct Printer<'a> {
    pub object: &'a Object<'a>,
    pub target: Target,
    pub sections: &'a [Code<'a>],
    pub options: &'a Options,
    /// Those that no thread is using.
    pub spare: Mutex<Vec<(DecodeCache, Texts)>>,
}

/// Writing to a `Vec` cannot fail.
macro_rules! append {
    ($out:expr, $($format:tt)*) => { drop(write!($out, $($format)*)) };
}

impl Printer<'_> {
    pub fn print(&self, batch: &[Stretch]) -> Vec<u8> {
        let size: usize = batch.iter().map(|stretch| stretch.range.len()).sum();
        let mut out = Vec::with_capacity(size * TEXT_PER_BYTE);
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let used = spare().pop();
        let (cache, mut texts) = used.unwrap_or_else(|| {
            let size = self.sections.iter().map(|it| it.section.data.len()).sum();
            (
                DecodeCache::new(self.target, MOST_CACHED.min(size) as u64),
                Texts::default(),
            )
        });
        for stretch in batch {
            self.heading(stretch, &mut out);
            let Range { start, end } = stretch.range;
            let has = |kind| stretch.marks.iter().any(|mark| mark.kind == kind);
            let section = stretch.code.section;
            if section.data.is_empty() {
                out.text("...\n");
                continue;
            } else if let Some(size) = self.descriptor(stretch, &mut out) {
                let rest = (start + size).min(end)..end;
                self.instructions(stretch.code, rest, &cache, &mut texts, &mut out);
                continue;
            }
            let keeps_data = section.has(elf::SHF_EXECINSTR) && !self.options.disassembles_all;
            let data_end = match () {
                _ if has(elf::STT_AMDGPU_HSA_KERNEL) => {
                    (stretch.marks[0].offset as usize + KERNEL_HEADER_SIZE).clamp(start, end)
                }
                _ if keeps_data && has(elf::STT_OBJECT) && !has(elf::STT_FUNC) => end,
                _ => start,
            };
            data(stretch.code, start..data_end, &mut out);
            self.instructions(stretch.code, data_end..end, &cache, &mut texts, &mut out);
        }
        spare().push((cache, texts));
        out
    }

    /// Prints the kernel descriptor that a stretch starts with, if any, and returns its size.
    fn descriptor(&self, stretch: &Stretch, out: &mut Vec<u8>) -> Option<usize> {
        let mut objects = stretch.marks.iter().filter(|it| it.kind == elf::STT_OBJECT);
        let kernel = objects.find_map(|mark| mark.name.strip_suffix(b".kd"))?;
        let bytes = &stretch.code.section.data[stretch.marks[0].offset as usize..];
        let (kernel, descriptor) = (
            String::from_utf8_lossy(kernel),
            Descriptor(*bytes.first_chunk()?),
        );
        out.text(&super::descriptor::print(
            &kernel,
            &descriptor,
            &self.target,
            self.object.version,
        ));
        Some(descriptor.0.len())
    }

    fn heading(&self, stretch: &Stretch, out: &mut Vec<u8>) {
        let (section, options) = (stretch.code.section, self.options);
        if stretch.starts_section {
            out.text("\nDisassembly of section ");
            out.extend_from_slice(&section.name);
            out.text(":\n");
        }
        out.push(b'\n');
        let is_shown = |&(index, mark): &(usize, &Mark)| match &options.symbols[..] {
            _ if options.shows_all_symbols => true,
            [] => index + 1 == stretch.marks.len(),
            names => names
                .iter()
                .any(|name| name.as_bytes() == &*options.name(mark.name)),
        };
        for (_, mark) in stretch.marks.iter().enumerate().filter(is_shown) {
            if !options.hides_addresses {
                append!(out, "{:016x} ", section.address.wrapping_add(mark.offset));
            }
            out.push(b'<');
            out.extend_from_slice(&options.name(mark.name));
            out.text(">:\n");
        }
    }

    fn instructions(
        &self,
        code: &Code,
        range: Range<usize>,
        cache: &DecodeCache,
        texts: &mut Texts,
        out: &mut Vec<u8>,
    ) {
        let (bytes, mut inst, mut at) = (&*code.section.data, Inst::default(), range.start);
        let mut lookups = cache.lookups(bytes);
        let relocations = if self.options.shows_relocations {
            &code.relocations[..]
        } else {
            &[]
        };
        let mut relocations =
            &relocations[relocations.partition_point(|it| it.offset < at as u64)..];
        while at < range.end {
            if bytes[at..].starts_with(&[0; FEWEST_SKIPPED]) && !self.options.shows_zeros {
                let end = relocations
                    .first()
                    .map_or(range.end, |it| (it.offset as usize).clamp(at, range.end));
                let zeros = bytes[at..end].iter().take_while(|&&byte| byte == 0).count();
                if zeros >= FEWEST_SKIPPED {
                    out.text("\t\t...\n");
                    at += zeros & !3;
                    continue;
                }
            }
            let line = out.len();
            out.push(b'\t');
            let key = lookups.at(at);
            at += match key.and_then(|key| texts.print(key, out)) {
                Some(size) => {
                    let address = code.section.address.wrapping_add(at as u64);
                    comment(line, address, &bytes[at..][..size], out);
                    size
                }
                None => self.instruction(&mut inst, code, at, key, texts, out),
            };
            out.push(b'\n');
            while let Some((relocation, rest)) = relocations
                .split_first()
                .filter(|(it, _)| it.offset < at as u64)
            {
                self.relocation(relocation, out);
                relocations = rest;
            }
        }
    }

    /// LLVM after 22 fills unused fields otherwise, and has true16 on for gfx12.
    #[cold]
    fn decode_as_newer(&self, inst: &mut Inst, bytes: &[u8]) -> bool {
        let mut newer = self.target;
        newer.use_newer_defaults();
        [self.target.has(Features::TRUE16), true]
            .into_iter()
            .any(|has_halves| {
                newer.set_option("real-true16", has_halves).is_ok()
                    && inst.decode(&newer, bytes).is_ok()
            })
    }

    /// Appends what goes between a line's tab and its end. Returns the instruction's size.
    #[inline(never)]
    fn instruction(
        &self,
        inst: &mut Inst,
        code: &Code,
        at: usize,
        key: Option<Key>,
        texts: &mut Texts,
        out: &mut Vec<u8>,
    ) -> usize {
        let (bytes, line) = (&code.section.data[at..], out.len() - 1);
        let address = code.section.address.wrapping_add(at as u64);
        if let Err(undecodable) = inst.decode(&self.target, bytes)
            && !self.decode_as_newer(inst, bytes)
        {
            disassembly::print_directive(&bytes[..undecodable.size], out);
            comment(line, address, &bytes[..undecodable.size], out);
            append!(out, " ; {undecodable}");
            return undecodable.size;
        }
        let size = inst.size();
        let destination = inst
            .branch_offset()
            .map(|offset| ((at + size) as u64).wrapping_add_signed(offset));
        let label = destination.and_then(|offset| code.label_at(offset));
        match label {
            Some(label) => inst.print_with(&self.target, label.name, out),
            None => disassembly::print_instruction(inst, &self.target, out),
        }
        if let Some(key) = key.filter(|_| destination.is_none()) {
            texts.keep(key, inst, &out[line + 1..]);
        }
        comment(line, address, &bytes[..size], out);
        // LLVM follows a branch only when the label is its only operand.
        if let Some(offset) =
            destination.filter(|_| label.is_none() && inst.opcode().traits().has(Traits::CONTROL))
        {
            self.destination(code, code.section.address.wrapping_add(offset), out);
        }
        size
    }

    fn destination(&self, own: &Code, address: u64, out: &mut Vec<u8>) {
        let earlier = self
            .sections
            .iter()
            .filter(|code| code.section.address <= address);
        let code = match self.object.linked {
            true => earlier.max_by_key(|code| code.section.address),
            false => Some(own).filter(|own| own.section.address <= address),
        };
        let Some(code) = code else {
            return;
        };
        let offset = address - code.section.address;
        let mark = code.mark_before(offset);
        out.text(" <");
        out.extend_from_slice(&self.options.name(mark.name));
        if offset != mark.offset {
            out.push(b'+');
            out.hex(offset - mark.offset);
        }
        out.push(b'>');
    }

    fn relocation(&self, relocation: &Relocation, out: &mut Vec<u8>) {
        out.text("\t\t");
        if !self.options.hides_addresses {
            append!(out, "{:016x}:  ", relocation.offset);
        }
        append!(out, "{}\t", relocation.kind.name());
        out.extend(super::relocation_value(
            self.object,
            relocation,
            self.options,
        ));
        out.push(b'\n');
    }
}

/// The address and the words, after the text of the line that starts at `line`.
#[inline(always)]
fn comment(line: usize, address: u64, bytes: &[u8], out: &mut Vec<u8>) {
    let column = out.len().max(line + COMMENT_COLUMN);
    out.extend_from_slice(&[b' '; COMMENT_COLUMN]);
    out.truncate(column);
    if address >> 32 == 0 {
        out.text("// 0000");
        out.extend_from_slice(&digits(address as u32, true));
    } else {
        append!(out, "// {address:012X}");
    }
    out.push(b':');
    let (words, rest) = bytes.as_chunks();
    for word in words {
        out.push(b' ');
        out.extend_from_slice(&digits(u32::from_le_bytes(*word), true));
    }
    rest.iter().for_each(|byte| append!(out, " {byte:02X}"));
}

/// Data among the code: eight bytes a line, in hexadecimal and as characters.
fn data(code: &Code, range: Range<usize>, out: &mut Vec<u8>) {
    for (at, bytes) in range
        .clone()
        .step_by(8)
        .zip(code.section.data[range].chunks(8))
    {
        append!(out, "{:8x}:", code.section.address.wrapping_add(at as u64));
        bytes.iter().for_each(|byte| append!(out, " {byte:02x}"));
        out.resize(out.len() + 3 * (8 - bytes.len()) + 9, b' ');
        out.extend(bytes.iter().copied().map(super::as_character));
        out.push(b'\n');
    }
}
