//! `.amd_kernel_code_t` and the directives that go with it.

use wavesmith_isa::Target;
use wavesmith_object::descriptor::kernel_code::{self, FIELDS, Field};
use wavesmith_object::elf;
use wavesmith_text::{Cursor, Fault, Severity, Span};

use crate::assembler::Assembler;
use crate::lex;
use crate::output::descriptors::store;
use crate::output::pending::KernelCodeField;
use crate::symbols::Stage;

struct Block {
    target: Target,
    bytes: [u8; kernel_code::SIZE],
    late: Vec<KernelCodeField>,
    given: Vec<&'static str>,
}

pub fn block(asm: &mut Assembler, directive: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    let target = asm.need_target(directive)?;
    let v2 = asm.output.code_object_version == 2;
    let bytes = kernel_code::defaults(&target, v2);
    let mut block = Block {
        target,
        bytes,
        late: Vec::new(),
        given: Vec::new(),
    };
    let line = |asm: &mut Assembler, cursor: &mut Cursor| block.line(asm, cursor);
    let sound = super::block::each_line(asm, directive, ".end_amd_kernel_code_t", cursor, line)?;
    if sound && kernel_code::fills_rsrc2(&target, v2) {
        let left_out = FIELDS
            .iter()
            .filter(|field| field.is_in_rsrc2() && !block.given.contains(&field.name));
        let names: Vec<&str> = left_out.map(|field| field.name).collect();
        if !names.is_empty() {
            let message = "from gfx10 on, LLVM sets every bit of the fields that this block leaves out of `COMPUTE_PGM_RSRC2`";
            let help = format!("give a value to {}", names.join(", "));
            asm.report_fault(
                Fault::trap("kernel-code-defaults", directive, message).with_help(help),
            );
        }
    }
    asm.before_data();
    asm.output.emit_bytes(&block.bytes);
    asm.output.kernel_code_fields.append(&mut block.late);
    asm.reserve(kernel_code::SIZE as u64, directive)
}

impl Block {
    fn line(&mut self, asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Fault> {
        let name_span = cursor.token_span();
        let name = cursor
            .name()
            .ok_or_else(|| cursor.expected("a field or `.end_amd_kernel_code_t`"))?;
        // The header once had this field.
        if name == b"max_scratch_backing_memory_byte_size" {
            lex::skip_to_statement_end(cursor);
            return Ok(());
        }
        let field = Field::named(name).ok_or_else(|| {
            let message = format!("`.amd_kernel_code_t` has no field `{}`", lex::lossy(name));
            let names = FIELDS.iter().flat_map(|field| [field.name, field.alias]);
            Fault::error("unknown-field", name_span, message).suggesting(name, names)
        })?;
        cursor.expect(b'=')?;
        let start = cursor.pos;
        let value = asm.expression(cursor)?;
        let span = cursor.span_from(start);
        lex::end_of_statement(cursor)?;
        if !self.given.contains(&field.name) {
            self.given.push(field.name);
        }
        self.late.retain(|late| late.field.name != field.name);
        let number = match asm.number(value, Stage::Reading) {
            Ok(number) => number,
            Err(_) if field.may_be_late() => {
                let (header, location) = (asm.output.sections.here(), asm.locate(span));
                self.late.push(KernelCodeField {
                    field,
                    value,
                    header,
                    location,
                });
                return Ok(());
            }
            Err(why) => return Err(asm.explain(why, Stage::Reading, span)),
        };
        if let Some(mut fault) = store(field, number, &mut self.bytes, span) {
            // LLVM 22 writes these whole fields as data, and checks them as such.
            let is_data =
                field.may_be_late() && field.bits.width >= 16 && asm.output.code_object_version > 2;
            if is_data && !crate::number::fits(number, field.bits.width / 8) {
                fault.0.severity = Severity::Error;
            }
            asm.report_fault(fault);
        }
        // LLVM 14 checks a field only under its main name.
        let need = field.unmet_need(field.bits.get(&self.bytes), &self.target);
        match need.filter(|_| asm.output.code_object_version > 2 || name == field.name.as_bytes()) {
            Some(need) => {
                let message = format!("`{} = {number}` needs {need}", field.name);
                Err(Fault::error("unsupported-field", span, message))
            }
            None => Ok(()),
        }
    }
}

/// `.amdgpu_hsa_kernel NAME`
pub fn symbol(asm: &mut Assembler, _: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    let name = cursor
        .name()
        .ok_or_else(|| cursor.expected("a kernel's name"))?;
    let id = asm.symbols.intern(name);
    asm.symbols[id].kind = elf::STT_AMDGPU_HSA_KERNEL;
    super::predefined::start_kernel(asm);
    Ok(())
}

/// `.hsatext`
pub fn text(asm: &mut Assembler, _: Span, _: &mut Cursor) -> Result<(), Fault> {
    let text = asm.output.sections.text(&mut asm.symbols);
    asm.output.sections.switch(text, 0);
    Ok(())
}
