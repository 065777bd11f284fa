//! The one pass over the statements, from the first line to the object.

use std::num::NonZeroUsize;

use wavesmith_isa::Inst;
use wavesmith_object::Object;
use wavesmith_text::{Cursor, Fault, Span, preprocessor};

use crate::ahead::{self, Reader};
use crate::assembler::Assembler;
use crate::directives::amdgpu::{self, predefined};
use crate::directives::dwarf::source_lines;
use crate::files::Location;
use crate::symbols::SymbolId;
use crate::{lex, number};

impl<'a> Assembler<'a> {
    /// Nothing, if a fault stops the assembly or only text is wanted. After any other error, the
    /// object lacks what was at fault.
    pub fn assemble(&mut self, name: &str, source: &'a [u8]) -> Option<Object<'static>> {
        self.start(name, source);
        // Other threads fold every expression, and say nothing of single instructions.
        let may_help = self.folds() && !self.listing.active;
        let threads = if may_help {
            self.options.threads
        } else {
            Some(NonZeroUsize::MIN)
        };
        ahead::with_threads(source, threads, |ahead| self.read_frames(ahead));
        if self.input.reports.abandoned {
            return None;
        }
        self.input.report_open_conditions(0);
        self.apply_symbol_versions();
        self.symbols.check_local_labels(&mut self.input.reports);
        amdgpu::finish(self);
        if self.input.reports.abandoned || self.options.text.prints_instructions() {
            return None;
        }
        let target = self.need_target(Span::default());
        let target = target.map_err(|it| self.input.reports.report_at(Location::default(), it));
        self.backend().finish(target.ok()?)
    }

    fn start(&mut self, name: &str, source: &'a [u8]) {
        self.output.sections.open_text(&mut self.symbols);
        self.input.enter_main_file(name, source);
        if let Some(fault) = preprocessor::first_line(name, source, &self.options.defines) {
            self.report_fault(fault);
        }
        if let Some(target) = self.options.target {
            self.set_target(target);
        }
        for (name, value) in &self.options.defines {
            let symbol = self.symbols.intern(name.as_bytes());
            self.symbols.set_constant(symbol, *value);
            self.symbols[symbol].redefinable = self.options.legacy;
        }
        predefined::start(self);
        if self.options.debug_info {
            source_lines::start(self);
        }
        self.watch();
    }

    fn read_frames(&mut self, ahead: &mut Reader) {
        let mut inst = Inst::default();
        while !self.input.reports.abandoned
            && let Some(frame) = self.input.frames.last()
        {
            let (text, depth) = (frame.text.clone(), self.input.frames.len());
            let mut cursor = Cursor {
                text: &text.bytes()[..frame.rest.end],
                pos: frame.rest.start,
            };
            self.input.switched = false;
            if self.input.conditions.skipping() {
                self.skip_branch(&mut cursor);
            }
            // To the end of the text, or until another text takes over.
            while !self.is_interrupted() && lex::seek_statement(&mut cursor) {
                let start = cursor.pos;
                if start >= ahead.stop && depth == 1 && self.take_run(ahead, &mut cursor) {
                    continue;
                }
                if let Err(fault) = self.statement(&mut cursor, &mut inst) {
                    self.recover(fault, start, &mut cursor);
                }
            }
            let pos = cursor.pos;
            drop(text);
            if !self.is_interrupted() {
                self.input.end_frame(self.entries());
            } else if let Some(frame) = self.input.frames.get_mut(depth - 1) {
                frame.rest.start = pos;
            }
        }
    }

    #[inline(always)]
    fn is_interrupted(&self) -> bool {
        self.input.switched | self.input.reports.abandoned
    }

    #[cold]
    pub fn recover(&mut self, fault: Fault, start: usize, cursor: &mut Cursor) {
        let pasted = lex::look_alike(cursor.text, start).filter(|_| !self.input.reports.abandoned);
        self.report_fault(pasted.unwrap_or_else(|| self.input.blame_bare_name(fault, start)));
        // A parser may have stopped inside a string or a comment; a block ends on a later line.
        if cursor.pos <= lex::line_end(cursor.text, start) {
            cursor.pos = start;
        }
        lex::skip_statement(cursor);
        if self.input.conditions.skipping() {
            self.skip_branch(cursor);
        }
    }

    /// Reads a label, or a statement up to any comment after it.
    #[inline(always)]
    fn statement(&mut self, cursor: &mut Cursor, inst: &mut Inst) -> Result<(), Fault> {
        let (start, first) = (cursor.pos, cursor.peek());
        if first.is_ascii_digit() {
            return self.numeric_label(cursor);
        }
        let (name, span) = lex::name_and_span(cursor).map_err(|_| no_statement(cursor))?;
        match cursor.peek() {
            b':' => return self.named_label(name, span, cursor),
            b'=' if cursor.peek_at(1) != b'=' => {
                cursor.advance(1);
                return self.listed(start, cursor, |asm, cursor| {
                    asm.assignment(name, span, true, cursor)
                });
            }
            _ => {}
        }
        if first == b'.' && self.conditional(name, span, cursor)? {
            return Ok(());
        }
        if let Some(index) = self.input.macros.find(name) {
            return self.call((index, span), start, cursor, inst);
        }
        if first == b'.' {
            return self.directive(name, span, cursor);
        }
        self.instruction(start, span, cursor, inst)
    }

    fn named_label(&mut self, name: &[u8], span: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        if name == b"." || name.is_empty() {
            let message = "this cannot be a label's name";
            return Err(Fault::error("syntax", span, message));
        }
        let symbol = self.symbols.intern(name);
        self.label(symbol, span, cursor)
    }

    fn numeric_label(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let before = *cursor;
        let number = number::integer(cursor)?;
        cursor.skip_blanks();
        match (i64::try_from(number), cursor.peek()) {
            (Ok(number), b':') => {
                let symbol = self.symbols.numeric_definition(number as u64);
                self.label(symbol, cursor.span_from(before.pos), cursor)
            }
            _ => Err(no_statement(&before)),
        }
    }

    fn label(&mut self, symbol: SymbolId, span: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        cursor.advance(1);
        self.define_label(symbol, span);
        if self.output.dwarf.watching {
            source_lines::label(self, symbol, span);
        }
        if self.listing.active {
            self.list_label(symbol, span);
        }
        self.check_entries(span)
    }
}

#[cold]
fn no_statement(cursor: &Cursor) -> Fault {
    if cursor.rest().starts_with(b"/*") {
        let span = Span::new(cursor.pos, cursor.pos + 2);
        return lex::unclosed(cursor.text, span, "*/");
    }
    cursor.expected("an instruction, a directive or a label")
}
