//! Instructions: recalled from the memo, or read by `wavesmith-isa`.

use wavesmith_isa::{Family, Inst, RegisterCounts, Target};
use wavesmith_text::{Cursor, Fault, Span, name};

use crate::ahead::Reader;
use crate::assembler::Assembler;
use crate::directives::amdgpu::predefined;
use crate::directives::dwarf::source_lines;
use crate::lex;
use crate::memo::{Miss, Reads};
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
            match self.memo.recall(text, &self.symbols) {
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
        self.reads = Reads::default();
        if let Err(fault) = inst.parse(target, mnemonic, cursor, self) {
            return Err(self.advise(fault, target, mnemonic, cursor.text));
        }
        lex::end_of_statement(cursor)?;
        let (fixup, registers) = (inst.fixup(), inst.register_counts());
        if let Some(fixup) = &fixup {
            self.check_branch_target(fixup)?;
        } else if let Some((miss, start)) = miss.filter(|it| it.1 + it.0.length == cursor.pos) {
            let (text, result) = (&cursor.text[start..], (inst.bytes(), registers));
            (self.memo).keep(miss, text, result, &self.reads, &self.symbols);
        }
        self.before_instruction(registers, mnemonic);
        if self.listing.active {
            self.list_instruction(mnemonic, cursor, inst.bytes().len());
            self.print_instruction(inst, target);
        }
        match fixup {
            None => self.output.emit_bytes(inst.bytes()),
            Some(fixup) => self.emit_with_fixup(inst.bytes(), fixup, target.family()),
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

    fn emit_with_fixup(&mut self, bytes: &[u8], fixup: wavesmith_isa::Fixup, family: Family) {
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
        self.output.emit_bytes(bytes);
        let is_sopp = matches!(bytes, [_, _, 0x80..=0xff, 0xbf]);
        if kind == FixupKind::Branch && is_sopp && family == Family::Gfx10 {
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
