//! `.wavesmith_options`: what LLVM takes only on its command line, said in the source.

use wavesmith_isa::{Target, TargetOption};
use wavesmith_text::{Cursor, Fault, Span};

use crate::assembler::Assembler;

/// Code objects v2 and v3.
const LEGACY_ABI: &str = "legacy-abi";
/// The header records no xnack setting for gfx1250, as with LLVM after 22.
const FIXED_XNACK: &str = "fixed-xnack";

/// The target ID has directives of its own, so its options are not among these.
fn names() -> impl Iterator<Item = &'static str> {
    let options = TargetOption::ALL
        .into_iter()
        .filter(|it| !it.is_in_target_id());
    options
        .map(TargetOption::name)
        .chain([LEGACY_ABI, FIXED_XNACK])
}

#[cold]
pub fn dropped(span: Span, what: &str, today: &str) -> Fault {
    Fault::error("legacy-syntax", span, format!("LLVM has dropped {what}"))
        .with_help(format!("use {today}, or pass `--legacy`"))
}

pub fn allows_old_versions(asm: &Assembler) -> bool {
    asm.options.legacy || asm.amdgpu.legacy_abi
}

/// `.wavesmith_options NAME±[, NAME±]...`
pub fn choose(asm: &mut Assembler, _: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    loop {
        let start = cursor.pos;
        let known = names().find(|it| cursor.rest().starts_with(it.as_bytes()));
        let name = known.ok_or_else(|| {
            let names = Vec::from_iter(names()).join(", ");
            let help = format!("the options, each with + or -, are {names}");
            cursor.expected("an option").with_help(help)
        })?;
        cursor.advance(name.len());
        let on = cursor.eat(b'+');
        if !on && !cursor.eat(b'-') {
            return Err(cursor.expected("`+` or `-`"));
        }
        match asm.output.target {
            _ if name == LEGACY_ABI => asm.amdgpu.legacy_abi = on,
            Some(mut target) => {
                apply(&mut target, name, on, cursor.span_from(start))?;
                asm.set_target(target);
            }
            None => {
                let waiting = &mut asm.amdgpu.waiting_options;
                waiting.retain(|it| it.0 != name);
                waiting.push((name, on));
            }
        }
        if !cursor.eat(b',') {
            return Ok(());
        }
    }
}

pub fn apply_waiting(asm: &mut Assembler, target: &mut Target, span: Span) -> Result<(), Fault> {
    let mut waiting = std::mem::take(&mut asm.amdgpu.waiting_options).into_iter();
    let applied = waiting.try_for_each(|(name, on)| apply(target, name, on, span));
    applied.map_err(|fault| asm.fatal(fault))
}

fn apply(target: &mut Target, name: &str, on: bool, span: Span) -> Result<(), Fault> {
    match (name, on) {
        (FIXED_XNACK, true) => target.fix_xnack(),
        (FIXED_XNACK, false) => {}
        _ => target
            .set_option(name, on)
            .map_err(|error| Fault::error("bad-target", span, error.to_string()))?,
    }
    Ok(())
}
