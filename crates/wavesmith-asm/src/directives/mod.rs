//! The directives. Each reads its operands and acts on the input, the symbols or the output.

pub mod amdgpu;
mod conditional;
mod control;
mod data;
pub mod dwarf;
mod macros;
mod padding;
mod section;
mod symbol;

use wavesmith_object::{Binding, Visibility};
use wavesmith_text::{Cursor, Fault, Span};

use crate::assembler::Assembler;
use crate::input::conditions;
use crate::lex;
use data::Real::{Double, Single};
use symbol::Attribute;

type Handler = fn(&mut Assembler, Span, &mut Cursor) -> Result<(), Fault>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    /// Steers what is read, and so has no place in the expanded source. Any case.
    Steering,
    AnyCase,
    LowerCase,
}

macro_rules! directives {
    (|$asm:ident, $at:ident, $cursor:ident| $($class:ident { $($($name:literal)|+ => $run:expr,)* })*) => {
        const NAMES: &[&[u8]] = &[$($($($name,)+)*)*];

        #[inline]
        #[allow(unused_variables, reason = "few handlers need all three")]
        fn look_up(name: &[u8]) -> Option<(Class, Handler)> {
            Some(match name {
                $($($($name)|+ => (Class::$class, |$asm, $at, $cursor| $run),)*)*
                _ => return None,
            })
        }
    };
}

directives! { |asm, at, cursor|
    Steering {
        b".macro" => asm.define_macro(at, cursor),
        b".purgem" => asm.purge_macro(cursor),
        b".exitm" => asm.input.leave_expansion(at, cursor, true),
        b".endm" | b".endmacro" | b".endr" => asm.input.leave_expansion(at, cursor, false),
        b".rept" | b".rep" => asm.rept(at, cursor),
        b".irp" => asm.irp(at, cursor, false),
        b".irpc" => asm.irp(at, cursor, true),
        b".altmacro" => set(&mut asm.input.macros.alternate, true),
        b".noaltmacro" => set(&mut asm.input.macros.alternate, false),
        b".macros_on" => set(&mut asm.input.macros.disabled, false),
        b".macros_off" => set(&mut asm.input.macros.disabled, true),
        b".include" => asm.include(at, cursor),
        b".end" => asm.end(cursor),
        b".error" | b".err" => asm.user_error(at, cursor),
        b".warning" => asm.user_warning(at, cursor),
        b".abort" => asm.abort(at),
        b".print" => asm.print_line(cursor),
    }
    AnyCase {
        b".set" | b".equ" => asm.set(cursor, true),
        b".equiv" => asm.set(cursor, false),
        b".globl" | b".global" => asm.attributes(cursor, Attribute::Binding(Binding::Global)),
        b".no_dead_strip" => asm.attributes(cursor, Attribute::None),
        b".extern" => ignore(cursor),
        b".line" => asm.line(cursor),
        b".comm" | b".common" => asm.common(cursor, false),
        b".lcomm" => asm.common(cursor, true),
        b".addrsig" => set(&mut asm.output.address_significant.0, true),
        b".addrsig_sym" => asm.address_significant_symbol(cursor),
        b".reloc" => asm.reloc(cursor),
        b".byte" | b".dc.b" => asm.integers(at, cursor, 1),
        b".short" | b".value" | b".2byte" | b".dc" | b".dc.w" => asm.integers(at, cursor, 2),
        b".long" | b".int" | b".4byte" | b".dc.l" => asm.integers(at, cursor, 4),
        b".quad" | b".8byte" | b".dc.a" => asm.integers(at, cursor, 8),
        b".octa" => asm.octas(cursor),
        b".float" | b".single" | b".dc.s" => asm.reals(cursor, Single),
        b".double" | b".dc.d" => asm.reals(cursor, Double),
        b".ascii" => asm.strings(cursor, false),
        b".asciz" | b".string" => asm.strings(cursor, true),
        b".base64" => asm.base64(cursor),
        b".uleb128" => asm.leb128s(cursor, false),
        b".sleb128" => asm.leb128s(cursor, true),
        b".incbin" => asm.incbin(cursor),
        b".fill" => asm.fill(cursor),
        b".zero" | b".space" | b".skip" => asm.space(cursor),
        b".org" => asm.org_directive(cursor),
        b".dcb.b" => asm.integer_block(cursor, 1),
        b".dcb" | b".dcb.w" => asm.integer_block(cursor, 2),
        b".dcb.l" => asm.integer_block(cursor, 4),
        b".dcb.s" => asm.real_block(cursor, Single),
        b".dcb.d" => asm.real_block(cursor, Double),
        b".ds.b" => asm.zero_block(cursor, 1),
        b".ds" | b".ds.w" => asm.zero_block(cursor, 2),
        b".ds.l" | b".ds.s" => asm.zero_block(cursor, 4),
        b".ds.d" => asm.zero_block(cursor, 8),
        b".ds.p" | b".ds.x" => asm.zero_block(cursor, 12),
        b".p2align" => asm.align(at, cursor, true, 1),
        b".p2alignw" => asm.align(at, cursor, true, 2),
        b".p2alignl" => asm.align(at, cursor, true, 4),
        b".align" | b".balign" => asm.align(at, cursor, false, 1),
        b".balignw" => asm.align(at, cursor, false, 2),
        b".balignl" | b".align32" => asm.align(at, cursor, false, 4),
    }
    LowerCase {
        b".text" | b".data" | b".bss" | b".rodata" | b".tdata" | b".tbss" => asm.standard_section(at, cursor),
        b".section" => asm.section_directive(cursor, false),
        b".pushsection" => asm.section_directive(cursor, true),
        b".popsection" => asm.pop_section(at),
        b".previous" => asm.previous_section(at),
        b".subsection" => asm.subsection(cursor),
        b".ident" => asm.ident(cursor),
        b".version" => asm.version_note(at, cursor),
        b".weak" => asm.attributes(cursor, Attribute::Binding(Binding::Weak)),
        b".local" => asm.attributes(cursor, Attribute::Binding(Binding::Local)),
        b".hidden" => asm.attributes(cursor, Attribute::Visibility(Visibility::Hidden)),
        b".internal" => asm.attributes(cursor, Attribute::Visibility(Visibility::Internal)),
        b".protected" => asm.attributes(cursor, Attribute::Visibility(Visibility::Protected)),
        b".type" => asm.symbol_type(cursor),
        b".size" => asm.symbol_size(cursor),
        b".weakref" => asm.weak_reference(cursor),
        b".cg_profile" => asm.call_graph_edge(cursor),
        b".symver" => asm.symbol_version(cursor),
    }
}

pub fn directive_names() -> impl Iterator<Item = &'static str> {
    let generic = NAMES.iter().chain(conditions::NAMES);
    let generic = generic.filter_map(|name| str::from_utf8(name).ok());
    generic.chain(amdgpu::DIRECTIVES.iter().chain(dwarf::DIRECTIVES).copied())
}

fn set(flag: &mut bool, value: bool) -> Result<(), Fault> {
    *flag = value;
    Ok(())
}

fn ignore(cursor: &mut Cursor) -> Result<(), Fault> {
    lex::skip_to_statement_end(cursor);
    Ok(())
}

impl Assembler<'_> {
    pub fn directive(&mut self, name: &[u8], at: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        let found = look_up(name).or_else(|| {
            let upper = name.iter().any(u8::is_ascii_uppercase);
            let found = upper.then(|| look_up(&name.to_ascii_lowercase()))?;
            found.filter(|&(class, _)| class != Class::LowerCase)
        });
        match found {
            Some((Class::Steering, run)) => run(self, at, cursor)?,
            Some((_, run)) => self.listed(at.start as usize, cursor, |asm, cursor| {
                run(asm, at, cursor)
            })?,
            None => self.listed(at.start as usize, cursor, |asm, cursor| {
                dwarf::directive(asm, at, cursor)
                    .or_else(|| amdgpu::directive(asm, at, cursor))
                    .unwrap_or_else(|| Err(asm.unknown_directive(name, at)))
            })?,
        }
        lex::end_of_statement(cursor)
    }

    #[cold]
    fn unknown_directive(&self, name: &[u8], at: Span) -> Fault {
        let message = format!("unknown directive `{}`", lex::lossy(name));
        let fault = Fault::error("unknown-directive", at, message);
        let instead = match name {
            b".word" | b".hword" | b".half" => "use `.short` for 16 bits or `.long` for 32",
            b".dword" | b".xword" => "use `.long` for 32 bits or `.quad` for 64",
            b".eqv" => "use `.set`",
            _ if !self.input.reports.is_worth_advising() => return fault,
            _ => {
                let known = directive_names().map(|name| -> &str { name });
                return fault.suggesting(name, known.chain(self.input.macro_names().take(1000)));
            }
        };
        fault.with_help(instead)
    }
}
