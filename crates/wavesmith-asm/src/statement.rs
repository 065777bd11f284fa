//! The statement loop.

use wavesmith_isa::{Family, Inst, RegisterCounts};
use wavesmith_text::{Cursor, Fault, Span, Value, is_name_start};

use crate::fixups::{Fixup, FixupKind};
use crate::memo::{Encoding, Key};
use crate::reread::Place;
use crate::sections::GapKind;
use crate::source::Origin;
use crate::symbols::{State, SymbolId};
use crate::{Assembler, TextOutput, amdgpu, dwarf, expr, lex};

/// Where the encoding of an instruction is to be kept.
enum Shelf {
    Memo(Key),
    Rereading(Place),
    None,
}

impl Assembler<'_> {
    pub fn run(&mut self) {
        let mut inst = Inst::default();
        while !self.abandoned
            && let Some(frame) = self.sources.frames.last()
        {
            let (text, depth) = (frame.text.clone(), self.sources.frames.len());
            let mut cursor = Cursor {
                text: &text.bytes[..frame.end],
                pos: frame.pos,
            };
            let is_repeated = frame.is_repeated;
            (self.rereading).enter(cursor.text, is_repeated.then_some(text.base));
            // A line with arguments seldom comes again with the same values.
            let is_file = matches!(text.origin, Origin::File(_));
            let uses_memo = is_file && !is_repeated && self.options.text == TextOutput::None;
            self.sources.switched = false;
            if self.conditions.skipping() {
                self.skip_branch(&mut cursor);
            }
            self.statements(&mut cursor, &mut inst, uses_memo);
            let pos = cursor.pos;
            drop(text);
            if !self.sources.switched {
                self.end_frame();
            } else if let Some(frame) = self.sources.frames.get_mut(depth - 1) {
                frame.pos = pos;
            }
        }
        self.rereading.enter(&[], None);
    }

    /// Reads to the end of the text, or until another text takes over.
    #[inline]
    fn statements(&mut self, cursor: &mut Cursor, inst: &mut Inst, uses_memo: bool) {
        while !self.sources.switched && lex::seek_statement(cursor) {
            let start = cursor.pos;
            if start >= self.ahead.stop && self.sources.frames.len() == 1 && self.take_run(cursor) {
                continue;
            }
            let key = match uses_memo {
                true if self.sources.frames.len() == 1 => {
                    self.memo.key_in_main_file(cursor.text, start)
                }
                true => Key::of_statement(cursor.text, start),
                false => None,
            };
            if let Some(key) = &key
                && self.recall(key, cursor).is_some()
            {
                continue;
            }
            if let Err(fault) = self.statement(key, cursor, inst) {
                self.recover(fault, start, cursor);
            }
        }
    }

    #[cold]
    fn recover(&mut self, fault: Fault, start: usize, cursor: &mut Cursor) {
        let pasted = lex::look_alike(cursor.text, start).filter(|_| !self.abandoned);
        self.report_fault(pasted.unwrap_or_else(|| self.blame_bare_name(fault, start)));
        // A parser may have stopped inside a string or a comment; a block ends on a later line.
        if cursor.pos <= lex::line_end(cursor.text, start) {
            cursor.pos = start;
        }
        lex::skip_statement(cursor);
        if self.conditions.skipping() {
            self.skip_branch(cursor);
        }
    }

    /// Reads a label, or a statement up to any comment after it.
    #[inline(always)]
    fn statement(
        &mut self,
        key: Option<Key>,
        cursor: &mut Cursor,
        inst: &mut Inst,
    ) -> Result<(), Fault> {
        let (start, first) = (cursor.pos, cursor.peek());
        if !is_name_start(first) && first.is_ascii_digit() {
            return self.numeric_label(cursor);
        }
        let name = lex::symbol_name(cursor).map_err(|_| no_statement(cursor))?;
        let quoted = usize::from(first == b'"');
        let span = Span::new(start + quoted, start + quoted + name.len());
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
        if let Some(index) = self.macros.find(name) {
            return self.invoke(index, span, cursor);
        }
        if first == b'.' {
            return self.directive(name, span, cursor);
        }
        self.instruction(span, key, cursor, inst).map(drop)
    }

    /// Changes when an instruction involves more than its text, the target and constants.
    #[inline]
    pub fn entanglements(&self) -> (usize, usize) {
        (self.exprs.len(), self.reports.raised)
    }

    /// Takes the statement, if the memo has it as an instruction.
    #[inline(always)]
    pub fn recall(&mut self, key: &Key, cursor: &mut Cursor) -> Option<RegisterCounts> {
        let line = *self.memo.recall(key, cursor.text, self.symbols.revision)?;
        let mnemonic = Span::new(key.start, key.start + usize::from(line.mnemonic_length));
        if self.macros.find(mnemonic.of(cursor.text)).is_some() {
            return None;
        }
        cursor.pos = key.line_end;
        let registers = self.emit_known(line.encoding, mnemonic);
        if self.listing.active {
            let statement = Cursor {
                pos: key.end,
                ..*cursor
            };
            self.list_emitted(statement.span_from(key.start), line.encoding.size);
        }
        Some(registers)
    }

    /// The cursor is after the mnemonic. With `key`, the memo gets the result.
    #[inline(always)]
    pub fn instruction(
        &mut self,
        mnemonic: Span,
        key: Option<Key>,
        cursor: &mut Cursor,
        inst: &mut Inst,
    ) -> Result<RegisterCounts, Fault> {
        let shelf = match self.rereading.place(cursor.text, cursor.pos) {
            None => key.map_or(Shelf::None, Shelf::Memo),
            Some(place) => {
                if let Some((known, end)) = self.rereading.instruction(place, &self.symbols) {
                    cursor.pos = end;
                    return Ok(self.emit_known(known, mnemonic));
                }
                Shelf::Rereading(place)
            }
        };
        self.read_instruction(mnemonic, shelf, cursor, inst)
    }

    #[inline(always)]
    fn emit_known(&mut self, known: Encoding, mnemonic: Span) -> RegisterCounts {
        self.before_instruction(known.registers, mnemonic);
        known.append_to(self.sections.data());
        known.registers
    }

    #[inline(never)]
    fn read_instruction(
        &mut self,
        mnemonic: Span,
        shelf: Shelf,
        cursor: &mut Cursor,
        inst: &mut Inst,
    ) -> Result<RegisterCounts, Fault> {
        let target = &self.need_target(mnemonic)?;
        let before = self.entanglements();
        self.symbols.consulted = false;
        if let Err(fault) = inst.parse(target, mnemonic, cursor, self) {
            return Err(self.advise(fault, target, mnemonic, cursor.text));
        }
        lex::end_of_statement(cursor)?;
        let fixup = inst.fixup();
        if let Some(fixup) = &fixup {
            self.check_branch_target(fixup)?;
        }
        let registers = inst.register_counts();
        let encoding = Encoding::new(inst.bytes(), registers);
        match (shelf, encoding.filter(|_| before == self.entanglements())) {
            (Shelf::Memo(key), Some(encoding)) if key.end == cursor.pos => {
                let revision = self.symbols.consulted.then_some(self.symbols.revision);
                let length = mnemonic.of(cursor.text).len();
                self.memo
                    .keep(&key, cursor.text, length, revision, encoding);
            }
            (Shelf::Rereading(place), Some(encoding)) => {
                (self.rereading).learn_instruction(place, cursor.pos, encoding);
            }
            _ => {}
        }
        self.before_instruction(registers, mnemonic);
        if self.listing.active {
            self.list_instruction(inst, target, cursor.span_from(mnemonic.start as usize));
        }
        match fixup {
            None => self.emit_bytes(inst.bytes()),
            Some(fixup) => self.emit_with_fixup(inst.bytes(), fixup, target.family()),
        }
        Ok(registers)
    }

    #[inline(always)]
    pub fn before_instruction(&mut self, registers: RegisterCounts, mnemonic: Span) {
        amdgpu::instruction(self, registers, mnemonic);
        if self.dwarf.watching {
            dwarf::before_bytes(self, Some(mnemonic));
        }
    }

    fn check_branch_target(&self, fixup: &wavesmith_isa::Fixup) -> Result<(), Fault> {
        let is_symbol = matches!(self.exprs.node(fixup.expression), expr::Node::Symbol(..));
        if fixup.kind == wavesmith_isa::FixupKind::Branch && !is_symbol {
            let message = "a branch goes to a label or by a constant, not to an expression";
            return Err(Fault::error("not-constant", fixup.span, message)
                .with_help("name the expression with `.set`, and branch to that"));
        }
        Ok(())
    }

    fn emit_with_fixup(&mut self, bytes: &[u8], fixup: wavesmith_isa::Fixup, family: Family) {
        let (expression, location) = (fixup.expression, self.locate(fixup.span));
        let mut place = self.sections.here();
        place.offset += u32::from(fixup.offset);
        let kind = FixupKind::of(&fixup, &self.exprs);
        self.fixups.push(Fixup {
            place,
            kind,
            expression,
            location,
        });
        self.emit_bytes(bytes);
        let is_sopp = matches!(bytes, [_, _, 0x80..=0xff, 0xbf]);
        if kind == FixupKind::Branch && is_sopp && family == Family::Gfx10 {
            let gap = GapKind::AfterBranch { target: expression };
            self.sections.add_gap(gap, None, location);
        }
    }

    fn named_label(&mut self, name: &[u8], span: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        if name == b"." || name.is_empty() {
            return Err(Fault::error(
                "syntax",
                span,
                "this cannot be a label's name",
            ));
        }
        let symbol = self.symbols.intern(name);
        self.label(symbol, span, cursor)
    }

    fn numeric_label(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let before = *cursor;
        let number = expr::integer(cursor)?;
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
        self.define(symbol, State::Label(self.sections.here()), false, span);
        if self.dwarf.watching {
            dwarf::label(self, symbol, span);
        }
        if self.listing.active {
            self.list_label(symbol, span);
        }
        self.check_entries(span)
    }

    /// Reads the value that `name` is given.
    #[inline]
    pub fn assignment(
        &mut self,
        name: &[u8],
        span: Span,
        redefinable: bool,
        cursor: &mut Cursor,
    ) -> Result<(), Fault> {
        let value = self.expression(cursor)?;
        lex::end_of_statement(cursor)?;
        if name == b"." {
            return self.org(value, 0, span);
        }
        if let Value::Deferred(id) = value
            && let expr::Node::Symbol(_, Some(_)) = self.exprs.node(id)
        {
            let message = "a symbol cannot stand for another with a relocation suffix";
            return Err(Fault::error("bad-relocation", span, message)
                .with_help("put the suffix where the symbol is used"));
        }
        let symbol = self.symbols.intern(name);
        self.assign(symbol, value, redefinable, span);
        Ok(())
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
