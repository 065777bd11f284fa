//! `.amdgpu_lds NAME, SIZE[, ALIGN]`: a variable in LDS, which a linker places.

use wavesmith_object::{Binding, elf, resources};
use wavesmith_text::{Cursor, Expressions, Fault, Span};

use crate::assembler::Assembler;
use crate::lex;
use crate::symbols::State;

pub fn declare(asm: &mut Assembler, directive: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    let target = asm.need_target(directive)?;
    let start = cursor.pos;
    let name = lex::symbol_name(cursor)?;
    let span = cursor.span_from(start);
    cursor.expect(b',')?;
    let most = resources::lds_pool(&target).into();
    let size = asm.constant_in(cursor, "the size in LDS", 0, most)? as u64;
    let mut align = 4;
    if cursor.eat(b',') {
        let start = cursor.pos;
        align = asm.constant_in(cursor, "the alignment", 1, 1 << 30)? as u64;
        if !align.is_power_of_two() {
            let message = format!("the alignment is {align}, but must be a power of two");
            return Err(Fault::error(
                "out-of-range",
                cursor.span_from(start),
                message,
            ));
        }
    }
    let id = asm.symbols.intern(name);
    let state = State::Lds { size, align };
    if asm.symbols[id].state != state {
        asm.define(id, state, false, span);
        asm.amdgpu.lds.push(id);
    }
    let symbol = &mut asm.symbols[id];
    symbol.kind = elf::STT_OBJECT;
    symbol.binding.get_or_insert(Binding::Global);
    Ok(())
}

/// As in LLVM, a variable that nothing else mentions stays out of the object.
pub fn hide_unused(asm: &mut Assembler) {
    for &id in &asm.amdgpu.lds {
        let symbol = &mut asm.symbols[id];
        symbol.temporary |= !symbol.referenced && !symbol.declared;
    }
}
