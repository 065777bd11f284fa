//! Instructions and padding.

use std::io;

use wavesmith_isa::{Inst, S_CODE_END_WORD, S_NOP_WORD, branch_offset_in};
use wavesmith_object::RelocationKind as Kind;
use wavesmith_program::kernels;
use wavesmith_text::print::Print;

use super::symbols::Mark;
use super::{Printer, text};
use crate::layout::Piece;
use crate::lines::{Line, LineKind};
use crate::references::{Form, Reference};

/// How many lines are fetched together, and listed between looks at the size of the text.
const BATCH: usize = 128;

impl Printer<'_> {
    pub(super) fn code(&mut self, index: usize) -> io::Result<()> {
        let listing = self.listing;
        let piece = &listing.layout.pieces[index];
        if !listing.decoded.pieces[index].is_padding || piece.header_size > 0 {
            self.set_wave_size(piece.wave32);
        }
        if piece.header_size > 0 {
            self.header(piece)?;
        }
        let mut at = piece.start + piece.header_size;
        for lines in listing.decoded.lines(index).chunks(BATCH) {
            Line::prefetch(lines, &listing.decoded.texts);
            at = self.lines(index, at, lines);
            self.flush_if_full()?;
        }
        Ok(())
    }

    /// Some lines of a piece, from `at`. Gives where they end.
    fn lines(&mut self, index: usize, mut at: u64, mut lines: &[Line]) -> u64 {
        let listing = self.listing;
        let piece = &listing.layout.pieces[index];
        let section = listing.object.section(piece.section);
        let annotates = listing.options.addresses || listing.options.bytes;
        loop {
            if !annotates {
                self.plain_lines(&mut lines, &mut at);
            }
            let Some(&line) = lines.split_off_first() else {
                return at;
            };
            let end = at + line.size() as u64;
            let bytes = &section.data[at as usize..end as usize];
            if line.kind() == LineKind::Padding {
                self.padding(index, at, bytes);
                at = end;
                continue;
            }
            self.aligned = 1;
            let start = self.marked_line(piece, at, line, bytes);
            if annotates {
                self.annotate(start, section.address + at, bytes);
            }
            self.out.push(b'\n');
            at = end;
        }
    }

    /// Takes instructions up to a label, a reference or padding.
    fn plain_lines(&mut self, lines: &mut &[Line], at: &mut u64) {
        let limit = self.next_mark().min(self.next_reference());
        let (texts, out) = (&self.listing.decoded.texts[..], &mut self.out);
        let (start, mut end) = (*at, *at);
        let mut rest = *lines;
        while let [line, after @ ..] = rest
            && line.kind() != LineKind::Padding
            && end + line.size() as u64 <= limit
        {
            line.print(texts, out);
            out.push(b'\n');
            (end, rest) = (end + line.size() as u64, after);
        }
        (*at, *lines) = (end, rest);
        if end > start {
            self.aligned = 1;
        }
    }

    /// An instruction with any labels and references. Gives where its text starts.
    fn marked_line(&mut self, piece: &Piece, at: u64, line: Line, bytes: &[u8]) -> usize {
        let texts = &self.listing.decoded.texts;
        let end = at + bytes.len() as u64;
        self.marks_before(at, end);
        if line.kind() == LineKind::Branch {
            let fits = |this: &Self, it: &Reference| match it.form {
                Form::Branch => true,
                Form::Relocation {
                    kind: Kind::Rel16, ..
                } => it.place.offset == at && this.is_blank(it, 0),
                _ => false,
            };
            let reference = self.take_reference(at, end, fits);
            let start = self.out.len();
            line.print(texts, &mut self.out);
            match reference {
                Some(reference) => self.operand(&reference),
                None => self.out.decimal((branch_offset_in(bytes) / 4) as u16),
            }
            return start;
        }
        if self.next_reference() < end {
            let (mut inst, target) = (
                Inst::default(),
                self.listing.target.with_wave32(piece.wave32),
            );
            let is_text = line.kind() != LineKind::Undecodable
                && inst.decode_editable(&target, bytes).is_ok();
            let literal = is_text.then(|| inst.literal()).flatten();
            let fits = |this: &Self, it: &Reference| {
                literal.is_some_and(|literal| {
                    let is_literal =
                        literal.takes_symbol && it.place.offset == at + u64::from(literal.offset);
                    is_literal
                        && match it.form {
                            Form::Distance { .. } => true,
                            Form::Relocation {
                                kind: Kind::Abs32 | Kind::Rel16 | Kind::None | Kind::Relative64,
                                ..
                            } => false,
                            Form::Relocation { kind, .. } => {
                                (kind.width() == usize::from(literal.size)
                                    || kind == Kind::GotPcRel)
                                    && this.is_blank(it, literal.size.into())
                            }
                            Form::Branch | Form::Lost(_) => false,
                        }
                })
            };
            if let Some(reference) = self.take_reference(at, end, fits) {
                let (start, mut whole) = (self.out.len(), Vec::new());
                self.operand(&reference);
                inst.print_with(&target, &self.out.split_off(start), &mut whole);
                text::instruction(&whole, 0, &mut self.out);
                return start;
            }
        }
        let start = self.out.len();
        line.print(texts, &mut self.out);
        start
    }

    fn annotate(&mut self, start: usize, address: u64, bytes: &[u8]) {
        let (options, out) = (&self.listing.options, &mut self.out);
        text::comment(start, out);
        if options.addresses {
            text::digits(address, 8, out);
            out.text(if options.bytes { ": " } else { "" });
        }
        if options.bytes {
            text::units(bytes, "", " ", out);
        }
    }

    /// Equal words. Those that lead up to a boundary become an alignment, which follows an edit.
    fn padding(&mut self, index: usize, mut at: u64, bytes: &[u8]) {
        let pieces = &self.listing.layout.pieces;
        let (piece, end) = (&pieces[index], at + bytes.len() as u64);
        let word = bytes
            .first_chunk()
            .map_or(0, |&word| u32::from_le_bytes(word));
        let mut inside = self.marks.iter().take_while(|it| it.0.offset < end);
        let is_bare = inside.all(|it| it.0.offset == at && matches!(it.1, Mark::End(_)))
            && self.next_reference() >= end;
        let possible =
            1 << (end | self.listing.object.section(piece.section).align).trailing_zeros();
        let wanted = match pieces.get(index + 1).filter(|_| end == piece.end) {
            Some(next) if next.kernel.is_some() => kernels::ALIGNMENT,
            Some(next) if next.symbol.is_some() => (bytes.len() as u64 + 1).next_power_of_two(),
            None if word == S_NOP_WORD => kernels::ALIGNMENT,
            _ => 1,
        };
        let align = if is_bare && wanted <= possible {
            wanted
        } else {
            1
        };
        let filled = end - bytes.len() as u64 % align;
        while at < filled {
            self.marks_before(at, at + 4);
            self.relocations_before(at, at + 4);
            let count = (filled.min(self.next_mark()).min(self.next_reference()) - at) / 4;
            match (word, count) {
                (S_NOP_WORD, 1) => self.line("s_nop", "0"),
                (S_CODE_END_WORD, 1) => self.out.text("\ts_code_end\n"),
                _ => self.line(".fill", &format!("{count}, 4, {word:#x}")),
            }
            at += 4 * count;
        }
        self.marks_before(at, end);
        self.aligned = align;
        if align > 1 {
            self.line(".p2alignl", &format!("{}, {word:#x}", align.ilog2()));
        }
    }
}
