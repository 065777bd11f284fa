//! Output other than the object: llvm-mc's text, the expanded source, and statement records.

use wavesmith_isa::{Inst, Target};
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Fault, Span};

use crate::fixups::FixupKind;
use crate::inspect::Watch;
use crate::sections::{Place, SectionId};
use crate::source::Location;
use crate::symbols::{State, SymbolId};
use crate::{Assembler, Options, Position, Step, TextOutput, expr, lex};

/// Where llvm-mc starts a comment.
const COMMENT_COLUMN: usize = 40;

/// A label, an instruction or a directive that was assembled, after macro expansion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub text: String,
    pub is_instruction: bool,
    pub section: SectionId,
    pub offset: u64,
    pub size: u64,
    /// Inside a macro, this is in its definition.
    pub position: Position,
    /// The outermost statement that led here through macros, repeats or includes.
    pub called_from: Option<Position>,
    /// All of those, as in a diagnostic.
    pub chain: Vec<Step>,
}

pub struct Record {
    text: String,
    is_instruction: bool,
    pub start: Place,
    pub end: Place,
    pub location: Location,
}

pub struct Listing {
    pub active: bool,
    pub prints_instructions: bool,
    pub records: Vec<Record>,
    /// Set for an inspection, which takes the records as they are.
    pub watch: Option<Watch>,
    /// The label of the latest `.` in an expression.
    dot: Option<SymbolId>,
}

impl Listing {
    pub fn new(options: &Options) -> Listing {
        Listing {
            active: options.text != TextOutput::None || options.statements,
            prints_instructions: matches!(
                options.text,
                TextOutput::Instructions | TextOutput::Encodings
            ),
            records: Vec::new(),
            watch: None,
            dot: None,
        }
    }

    pub fn weight(&self) -> usize {
        self.records.len() * 2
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
            self.list(cursor.span_from(start), "", false, before, after);
        }
        Ok(())
    }

    fn list(&mut self, span: Span, suffix: &str, is_instruction: bool, start: Place, end: Place) {
        let text = self.sources.top().text.clone();
        let written = span.of(&text.bytes);
        if self.options.text == TextOutput::Expanded {
            let out = &mut self.output.text;
            out.text(if suffix.is_empty() { "\t" } else { "" });
            out.extend_from_slice(written);
            out.text(suffix);
            out.push(b'\n');
        }
        if self.options.statements || self.listing.watch.is_some() {
            let location = self.locate(span);
            self.listing.records.push(Record {
                text: [&lex::lossy(written), suffix].concat(),
                is_instruction,
                start,
                end,
                location,
            });
            self.watch();
        }
    }

    pub fn list_label(&mut self, symbol: SymbolId, mut name: Span) {
        self.print_label(symbol);
        if self.sources.top().text.bytes.get(name.end as usize) == Some(&b'"') {
            (name.start, name.end) = (name.start - 1, name.end + 1);
        }
        self.list(name, ":", false, self.sections.here(), self.sections.here());
    }

    fn print_label(&mut self, symbol: SymbolId) {
        if self.listing.prints_instructions {
            expr::print_name(self.symbols.name(symbol), &mut self.output.text);
            self.output.text.text(":\n");
        }
    }

    /// For an inspection: records the instruction that the last `size` bytes hold.
    #[inline(never)]
    pub fn list_emitted(&mut self, span: Span, size: u8) {
        let (mut start, end) = (self.sections.here(), self.sections.here());
        start.offset -= u32::from(size);
        self.list(span, "", true, start, end);
    }

    /// Runs before the instruction's bytes are appended.
    #[inline(never)]
    pub fn list_instruction(&mut self, inst: &Inst, target: &Target, span: Span) {
        let (start, mut end) = (self.sections.here(), self.sections.here());
        end.offset += inst.bytes().len() as u32;
        self.list(span, "", true, start, end);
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

    /// Gives the records their offsets, after layout.
    pub fn list_statements(&mut self) {
        if self.options.statements {
            let records = self.listing.records.iter();
            self.output.statements = records.map(|it| self.listed_statement(it)).collect();
        }
    }

    pub fn listed_statement(&self, record: &Record) -> Statement {
        let (sections, sources) = (&self.sections, &self.sources);
        Statement {
            text: record.text.clone(),
            is_instruction: record.is_instruction,
            section: sections.section_of(record.start),
            offset: sections.offset_of(record.start),
            size: sections.offset_of(record.end) - sections.offset_of(record.start),
            position: sources.position(record.location),
            called_from: (sources.chain(record.location).last())
                .map(|(_, at)| sources.position(at)),
            chain: self.steps_to(record.location),
        }
    }
}
