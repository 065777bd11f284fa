//! Instructions: recalled from the memo, or read by `wavesmith-isa`.

use wavesmith_isa::{Inst, RegisterCounts, Target, Traits};
use wavesmith_text::{Cursor, Fault, Span, name};

use crate::ahead::Reader;
use crate::assembler::Assembler;
use crate::directives::amdgpu::predefined;
use crate::directives::dwarf::source_lines;
use crate::lex;
use crate::memo::{MOST_WRAPPERS, Miss, Reads};
use crate::output::pending::{Fixup, FixupKind};
use crate::output::sections::GapKind;
use crate::symbols::Node;

impl Assembler<'_> {
    /// The statement is at `start`, and the cursor is after its mnemonic.
    #[inline(always)]
    pub fn instruction(
        &mut self,
        start: usize,
        mnemonic: Span,
        cursor: &mut Cursor,
        inst: &mut Inst,
    ) -> Result<(), Fault> {
        let (text, mut miss) = (&cursor.text[start..], None);
        if self.uses_memo {
            match self.memo.recall(text, 0, &self.symbols) {
                Ok((known, length)) => {
                    cursor.pos = start + length;
                    self.before_instruction(known.registers(), mnemonic);
                    if self.listing.active {
                        self.list_instruction(mnemonic, cursor, known.size());
                    }
                    known.append_to(self.output.sections.data());
                    return Ok(());
                }
                Err(found) => miss = Some((found, start)),
            }
        }
        self.read_instruction(mnemonic, miss, cursor, inst)
    }

    /// Runs the call at `start` of a macro that may wrap one instruction, as generators write them
    /// to hide the names of each GPU.
    #[inline(always)]
    pub fn call(
        &mut self,
        (index, name): (u32, Span),
        start: usize,
        cursor: &mut Cursor,
        inst: &mut Inst,
    ) -> Result<(), Fault> {
        self.input.check_depth(name)?;
        let is_plain = self.uses_memo
            && !(self.listing.active | self.output.dwarf.watching | self.input.macros.alternate);
        let wrapper = self.input.macros.wrapper(index).filter(|&number| {
            is_plain && number < MOST_WRAPPERS && predefined::counters_are_constants(self)
        });
        let Some(wrapper) = wrapper else {
            return self.invoke(index, name, cursor);
        };
        let text = &cursor.text[start..];
        let miss = match self.memo.recall(text, wrapper, &self.symbols) {
            Ok((known, length)) => {
                cursor.pos = start + length;
                self.check_entries(name)?;
                self.input.macros.count(index);
                self.input.reports.spend(known.cost(), name)?;
                predefined::instruction(self, known.registers(), name);
                known.append_to(self.output.sections.data());
                return Ok(());
            }
            Err(miss) => miss,
        };
        let spent = self.input.reports.spent;
        self.invoke(index, name, cursor)?;
        let cost = self.input.reports.spent - spent;
        let is_whole = start + miss.length == cursor.pos && lex::is_closed(&text[..miss.length]);
        if is_whole && self.read_wrapped(inst) {
            (self.memo).keep(miss, text, (inst, cost), &self.reads, &self.symbols);
        }
        Ok(())
    }

    /// Reads the instruction that a wrapper's expansion starts with, and says if that is all of it.
    fn read_wrapped(&mut self, inst: &mut Inst) -> bool {
        let top = self.input.frames.len() - 1;
        let (text, rest) = (
            self.input.text().clone(),
            self.input.frames[top].rest.clone(),
        );
        let mut cursor = Cursor::new(&text.bytes()[..rest.end]);
        cursor.pos = rest.start;
        lex::seek_statement(&mut cursor);
        let (start, mnemonic) = (cursor.pos, lex::name_and_span(&mut cursor));
        let Some((_, mnemonic)) = mnemonic.ok().filter(|_| !b":=".contains(&cursor.peek())) else {
            return false;
        };
        let read = self.read_instruction(mnemonic, None, &mut cursor, inst);
        let read = read.map_err(|fault| self.recover(fault, start, &mut cursor));
        self.input.frames[top].rest.start = cursor.pos;
        read.is_ok() && !lex::seek_statement(&mut cursor)
    }

    /// `miss` comes with the start of the statement.
    #[inline(never)]
    fn read_instruction(
        &mut self,
        mnemonic: Span,
        miss: Option<(Miss, usize)>,
        cursor: &mut Cursor,
        inst: &mut Inst,
    ) -> Result<(), Fault> {
        let target = &self.need_target(mnemonic)?;
        (self.reads, self.symbols.has_read_counter) = (Reads::default(), false);
        if let Err(fault) = inst.parse(target, mnemonic, cursor, self) {
            return Err(self.advise(fault, target, mnemonic, cursor.text));
        }
        lex::end_of_statement(cursor)?;
        let (fixup, registers) = (inst.fixup(), inst.register_counts());
        if let Some(fixup) = &fixup {
            self.check_branch_target(fixup)?;
        } else if let Some((miss, start)) = miss.filter(|it| it.1 + it.0.length == cursor.pos) {
            let text = &cursor.text[start..];
            (self.memo).keep(miss, text, (inst, 0), &self.reads, &self.symbols);
        }
        self.before_instruction(registers, mnemonic);
        if self.listing.active {
            self.list_instruction(mnemonic, cursor, inst.bytes().len());
            self.print_instruction(inst, target);
        }
        match fixup {
            None => self.output.emit_bytes(inst.bytes()),
            Some(fixup) => self.emit_with_fixup(inst, fixup, target),
        }
        Ok(())
    }

    /// Takes the run of instructions that another thread has read from here, if there is one and
    /// nothing since could give them another meaning.
    #[inline(never)]
    pub fn take_run(&mut self, ahead: &mut Reader, cursor: &mut Cursor) -> bool {
        let is_plain = self.input.macros.all.is_empty()
            && !self.output.dwarf.watching
            && predefined::counters_are_constants(self);
        let target = self.output.target.filter(|_| is_plain);
        let Some(run) = ahead.run_at(cursor.pos, target) else {
            return false;
        };
        self.before_instruction(run.registers, Span::default());
        self.output.emit_bytes(&run.bytes);
        cursor.pos = run.text.end;
        true
    }

    #[inline(always)]
    fn before_instruction(&mut self, registers: RegisterCounts, mnemonic: Span) {
        predefined::instruction(self, registers, mnemonic);
        if self.output.dwarf.watching {
            source_lines::instruction(self, mnemonic);
            self.output.dwarf.before_bytes(&self.output.sections);
        }
    }

    fn check_branch_target(&self, fixup: &wavesmith_isa::Fixup) -> Result<(), Fault> {
        let is_symbol = matches!(self.symbols.exprs.node(fixup.expression), Node::Symbol(..));
        if fixup.kind == wavesmith_isa::FixupKind::Branch && !is_symbol {
            let message = "a branch goes to a label or by a constant, not to an expression";
            return Err(Fault::error("not-constant", fixup.span, message)
                .with_help("name the expression with `.set`, and branch to that"));
        }
        Ok(())
    }

    fn emit_with_fixup(&mut self, inst: &Inst, fixup: wavesmith_isa::Fixup, target: &Target) {
        let (expression, location) = (fixup.expression, self.locate(fixup.span));
        let mut place = self.output.sections.here();
        place.offset += u32::from(fixup.offset);
        let kind = FixupKind::of(&fixup, &self.symbols.exprs);
        self.output.fixups.push(Fixup {
            place,
            kind,
            expression,
            location,
        });
        self.output.emit_bytes(inst.bytes());
        // Calls and subvector loops have another encoding, which the fault spares.
        if kind == FixupKind::Branch
            && target.hardware().has_branch_offset_fault
            && inst.opcode().traits().has(Traits::CONTROL)
        {
            let gap = GapKind::AfterBranch { target: expression };
            self.output.sections.add_gap(gap, None, location);
        }
    }

    /// Adds the way out of a faulty instruction.
    #[cold]
    #[inline(never)]
    fn advise(&mut self, mut fault: Fault, target: &Target, mnemonic: Span, text: &[u8]) -> Fault {
        if !self.input.reports.is_worth_advising() {
            // It has not been tried.
            fault.0.fix = None;
            return fault;
        }
        let fault = wavesmith_isa::advise(fault, target, mnemonic, text, self);
        // An unknown instruction may be a misspelt macro.
        match fault.name == name::UNKNOWN_INSTRUCTION && fault.help.is_none() {
            true => fault.suggesting(mnemonic.of(text), self.input.macro_names().take(1000)),
            false => fault,
        }
    }
}
