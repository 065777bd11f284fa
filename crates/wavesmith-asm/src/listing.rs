//! Output other than the object: llvm-mc's text, the expanded source, and the source map.

use wavesmith_isa::{Inst, Target};
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Fault, Span};

use crate::fixups::FixupKind;
use crate::inspect::Watch;
use crate::sections::Place;
use crate::source::Origin;
use crate::source_map::{Kind, Recorder};
use crate::symbols::{State, SymbolId};
use crate::{Assembler, Options, TextOutput, expr};

/// Where llvm-mc starts a comment.
const COMMENT_COLUMN: usize = 40;

pub struct Listing {
    pub active: bool,
    pub prints_instructions: bool,
    pub maps_source: bool,
    pub recorder: Recorder,
    /// Set for an inspection.
    pub watch: Option<Watch>,
    /// The label of the latest `.` in an expression.
    dot: Option<SymbolId>,
}

impl Listing {
    pub fn new(options: &Options) -> Listing {
        Listing {
            active: options.text != TextOutput::None || options.source_map,
            prints_instructions: matches!(
                options.text,
                TextOutput::Instructions | TextOutput::Encodings
            ),
            maps_source: options.source_map,
            recorder: Recorder::default(),
            watch: None,
            dot: None,
        }
    }
}

impl Assembler<'_> {
    /// The label that `.` stands for.
    pub fn dot(&mut self) -> SymbolId {
        let here = State::Label(self.sections.here());
        if let Some(dot) = self
            .listing
            .dot
            .filter(|&dot| self.symbols[dot].state == here)
        {
            return dot;
        }
        let dot = self.label_here();
        self.listing.dot = Some(dot);
        self.print_label(dot);
        dot
    }

    /// Runs a statement that starts at `start`, and lists it.
    #[inline]
    pub fn listed(
        &mut self,
        start: usize,
        cursor: &mut Cursor,
        run: impl FnOnce(&mut Self, &mut Cursor) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let before = self.listing.active.then(|| self.sections.here());
        run(self, cursor)?;
        if let Some(before) = before {
            let after = self.sections.here();
            let before = if before.part == after.part {
                before
            } else {
                after
            };
            self.list(cursor.span_from(start), Kind::Directive, before, after);
        }
        Ok(())
    }

    fn list(&mut self, span: Span, kind: Kind, start: Place, end: Place) {
        let text = self.sources.top().text.clone();
        let written = span.of(&text.bytes);
        if self.options.text == TextOutput::Expanded {
            let out = &mut self.output.text;
            let suffix = if kind == Kind::Label { ":" } else { "" };
            out.text(if suffix.is_empty() { "\t" } else { "" });
            out.extend_from_slice(written);
            out.text(suffix);
            out.push(b'\n');
        }
        if self.listing.maps_source {
            let location = self.locate(span);
            let expansion = match text.origin {
                Origin::File(_) => &[],
                Origin::Expansion { .. } => written,
            };
            (self.listing.recorder).add(kind, location, expansion, [start, end]);
            self.watch();
        }
    }

    pub fn list_label(&mut self, symbol: SymbolId, mut name: Span) {
        self.print_label(symbol);
        if self.sources.top().text.bytes.get(name.end as usize) == Some(&b'"') {
            (name.start, name.end) = (name.start - 1, name.end + 1);
        }
        self.list(
            name,
            Kind::Label,
            self.sections.here(),
            self.sections.here(),
        );
    }

    fn print_label(&mut self, symbol: SymbolId) {
        if self.listing.prints_instructions {
            expr::print_name(self.symbols.name(symbol), &mut self.output.text);
            self.output.text.text(":\n");
        }
    }

    /// Records the instruction that the last `size` bytes hold.
    #[inline(never)]
    pub fn list_emitted(&mut self, span: Span, size: u8) {
        let (mut start, end) = (self.sections.here(), self.sections.here());
        start.offset -= u32::from(size);
        self.list(span, Kind::Instruction, start, end);
    }

    /// Runs before the instruction's bytes are appended.
    #[inline(never)]
    pub fn list_instruction(&mut self, inst: &Inst, target: &Target, span: Span) {
        let (start, mut end) = (self.sections.here(), self.sections.here());
        end.offset += inst.bytes().len() as u32;
        self.list(span, Kind::Instruction, start, end);
        if !self.listing.prints_instructions {
            return;
        }
        let mut out = std::mem::take(&mut self.output.text);
        out.push(b'\t');
        let line = out.len();
        inst.print(target, self, &mut out);
        if self.options.text == TextOutput::Encodings {
            out.resize((line + COMMENT_COLUMN).max(out.len() + 1), b' ');
            self.print_encoding(inst, &mut out);
        }
        out.push(b'\n');
        self.output.text = out;
    }

    fn print_encoding(&self, inst: &Inst, out: &mut Vec<u8>) {
        let fixup = inst.fixup().map(|it| (it, FixupKind::of(&it, &self.exprs)));
        let pending = fixup.map_or(0..0, |(it, kind)| it.offset..it.offset + kind.width());
        out.text("; encoding: ");
        for (at, &byte) in (0..).zip(inst.bytes()) {
            out.push(if at == 0 { b'[' } else { b',' });
            if pending.contains(&at) {
                out.push(b'A');
            } else {
                let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
                out.extend([b'0', b'x', digit(byte >> 4), digit(byte & 15)]);
            }
        }
        out.push(b']');
        if let Some((fixup, kind)) = fixup {
            out.push(b'\n');
            out.resize(out.len() + COMMENT_COLUMN, b' ');
            out.text(";   fixup A - offset: ");
            out.decimal(fixup.offset);
            out.text(", value: ");
            self.print_expression(fixup.expression, out);
            out.text(", kind: ");
            match kind {
                FixupKind::Branch => return out.text("fixup_si_sopp_br"),
                FixupKind::Literal { relative: true, .. } => out.text("FK_PCRel_"),
                _ => out.text("FK_Data_"),
            }
            out.decimal(kind.width());
        }
    }
}
