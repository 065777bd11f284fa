//! Output other than the object: llvm-mc's text, the expanded source, and the source map.

use wavesmith_isa::{Inst, Target};
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Fault, Span};

use crate::assembler::Assembler;
use crate::input::text::Text;
use crate::options::TextOutput;
use crate::output::pending::FixupKind;
use crate::output::source_map::Kind;
use crate::symbols::{Place, State, SymbolId};

/// Where llvm-mc starts a comment.
const COMMENT_COLUMN: usize = 40;

impl Assembler<'_> {
    /// Runs a statement that starts at `start`, and lists it.
    #[inline]
    pub fn listed(
        &mut self,
        start: usize,
        cursor: &mut Cursor,
        run: impl FnOnce(&mut Self, &mut Cursor) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let before = self.listing.active.then(|| self.output.sections.here());
        run(self, cursor)?;
        if let Some(before) = before {
            let after = self.output.sections.here();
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
        let text = self.input.text().clone();
        let written = span.of(text.bytes());
        // llvm-mc's text renames a numbered label, which directives still call by its number.
        let is_copied = kind == Kind::Directive || written.first().is_some_and(u8::is_ascii_digit);
        if self.options.text == TextOutput::Expanded
            || is_copied && self.options.text.prints_instructions()
        {
            let out = &mut self.listing.text;
            let suffix = if kind == Kind::Label { ":" } else { "" };
            out.text(if suffix.is_empty() { "\t" } else { "" });
            out.extend_from_slice(written);
            out.text(suffix);
            out.push(b'\n');
        }
        if self.listing.maps_source {
            let location = self.locate(span);
            let expansion = match *text {
                Text::File(..) => &[],
                Text::Expansion(_) => written,
            };
            (self.output.recorder).add(kind, location, expansion, [start, end]);
            self.watch();
            if kind == Kind::Directive {
                self.note_assignment(written);
            }
        }
    }

    pub fn list_label(&mut self, symbol: SymbolId, mut name: Span) {
        self.print_label(symbol);
        if self.input.text().bytes().get(name.end as usize) == Some(&b'"') {
            (name.start, name.end) = (name.start - 1, name.end + 1);
        }
        let here = self.output.sections.here();
        self.list(name, Kind::Label, here, here);
    }

    /// Notes what the watched name stands for, if that has changed.
    pub fn watch(&mut self) {
        let listing = &mut self.listing;
        if let Some(id) = listing
            .watched
            .as_ref()
            .and_then(|it| self.symbols.find(it))
            && let state = self.symbols[id].state
            && state != listing.history.last().map_or(State::Undefined, |it| it.1)
        {
            listing.history.push((self.output.recorder.len(), state));
        }
    }

    /// Runs before the instruction's bytes are appended.
    #[inline(never)]
    pub fn list_instruction(&mut self, mnemonic: Span, cursor: &Cursor, size: usize) {
        let span = cursor.span_from(mnemonic.start as usize);
        let (start, mut end) = (self.output.sections.here(), self.output.sections.here());
        end.offset += size as u32;
        self.list(span, Kind::Instruction, start, end);
    }

    #[inline(never)]
    pub fn print_instruction(&mut self, inst: &Inst, target: &Target) {
        if !self.options.text.prints_instructions() {
            return;
        }
        let mut out = std::mem::take(&mut self.listing.text);
        out.push(b'\t');
        let line = out.len();
        inst.print(target, self, &mut out);
        if self.options.text == TextOutput::Encodings {
            out.resize((line + COMMENT_COLUMN).max(out.len() + 1), b' ');
            self.print_encoding(inst, &mut out);
        }
        out.push(b'\n');
        self.listing.text = out;
    }

    fn print_encoding(&self, inst: &Inst, out: &mut Vec<u8>) {
        let fixup = inst
            .fixup()
            .map(|it| (it, FixupKind::of(&it, &self.symbols.exprs)));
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
            self.symbols.print_expression(fixup.expression, out);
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
