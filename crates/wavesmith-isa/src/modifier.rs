//! Modifiers and symbolic operands, read and printed by the syntax of their role.

use crate::operand::Operand;
use crate::symbolic::{
    delay_alu, depctr, dim, dpp_ctrl, dpp8, export_target, format, gpr_idx, hwreg, interp_attr,
    interp_slot, sendmsg, swizzle, waitcnt,
};
use crate::tables::{Layout, Role, Slot, Syntax};
use crate::{Features, Target, cache_policy, constant, number};
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

const OUTPUT_MODIFIERS: [&str; 4] = ["mul:1", "mul:2", "mul:4", "div:2"];

/// Takes an operand that has a syntax of its own.
#[inline]
pub(crate) fn parse_symbolic(
    role: Role,
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    let parse = match role {
        Role::Waitcnt => waitcnt::parse,
        Role::DelayAlu => delay_alu::parse,
        Role::Depctr => depctr::parse,
        Role::ExportTarget => export_target::parse,
        Role::GprIdx => gpr_idx::parse,
        Role::Hwreg => hwreg::parse,
        Role::InterpAttr => interp_attr::parse,
        Role::InterpSlot => interp_slot::parse,
        Role::Dim => dim::parse,
        Role::Dpp8 => dpp8::parse,
        Role::DppCtrl => dpp_ctrl::parse,
        _ => sendmsg::parse,
    };
    parse(cursor, target, expressions)
}

/// Takes the modifier that starts with `word`, the name at the cursor.
#[inline]
pub(crate) fn parse(
    role: Role,
    word: &[u8],
    layout: &Layout,
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<Operand, Fault> {
    let syntax = role.info().syntax;
    match role {
        Role::Cache => {
            return Ok(Operand::named(
                role,
                cache_policy::parse(cursor, layout, target, expressions)?,
            ));
        }
        Role::DppCtrl => {
            return Ok(Operand::named(
                role,
                parse_symbolic(role, cursor, target, expressions)?,
            ));
        }
        Role::Format if word != b"format" => {
            return Ok(Operand::named(
                role,
                parse_split_format(cursor, target, expressions)?,
            ));
        }
        _ => cursor.advance(word.len()),
    }
    if syntax == Syntax::Flag {
        return Ok(Operand::named(role, 1));
    }
    cursor.expect(b':')?;
    let start = cursor.pos;
    let value = match (role, syntax) {
        (Role::Offset, _) if cursor.peek() == b's' && layout.slot_for(Role::Swizzle).is_some() => {
            swizzle::parse(cursor, target, expressions)?
        }
        (_, Syntax::Number) => number::constant(cursor, expressions)?,
        _ if role.info().flags & Slot::LIST != 0 => return parse_bits(role, cursor, expressions),
        (_, Syntax::Choice) => {
            parse_choice(role.info().name, role.info().words(), cursor, expressions)?
        }
        (Role::Format, _) => format::parse(cursor, target, expressions)?,
        // `bound_ctrl:0` is an old spelling of `bound_ctrl:1`.
        (Role::BoundCtrl, _) => {
            expressions.constant_in(cursor, "bound_ctrl", 0, 1)?
                | i64::from(!target.has(Features::GFX11))
        }
        (Role::Omod, _) => match (word, number::constant(cursor, expressions)?) {
            (_, 1) => 0,
            (b"mul", factor @ (2 | 4)) => factor / 2,
            (b"div", 2) => 3,
            _ => {
                return Err(Fault::error(
                    "out-of-range",
                    cursor.span_from(start),
                    "the output modifiers are mul:2, mul:4 and div:2",
                ));
            }
        },
        _ => parse_symbolic(role, cursor, target, expressions)?,
    };
    Ok(Operand::named(role, value))
}

fn parse_bits(
    role: Role,
    cursor: &mut Cursor,
    expressions: &mut impl Expressions,
) -> Result<Operand, Fault> {
    cursor.expect(b'[')?;
    let mut operand = Operand::named(role, 0);
    loop {
        let start = cursor.pos;
        let bit = number::constant(cursor, expressions)?;
        if !(0..=1).contains(&bit) {
            return Err(Fault::out_of_range(
                cursor.span_from(start),
                "this entry",
                bit,
                0,
                1,
            ));
        }
        operand.value |= bit << operand.entries;
        operand.entries += 1;
        if !cursor.eat(b',') {
            return cursor.expect(b']').map(|()| operand);
        } else if operand.entries == 4 {
            return Err(cursor.expected("the list to end, with at most 4 entries"));
        }
    }
}

/// Takes one of `words`, or its number.
pub(crate) fn parse_choice(
    what: &str,
    words: impl Iterator<Item = &'static str> + Clone,
    cursor: &mut Cursor,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    let name = cursor.peek_name();
    if name.is_empty() {
        return expressions.constant_in(cursor, what, 0, words.count() as i64 - 1);
    }
    let index = words.clone().position(|word| word.as_bytes() == name);
    let index = index.ok_or_else(|| {
        let words: Vec<_> = words.collect();
        let fault = cursor.expected(&format!("one of {}", words.join(", ")));
        fault.suggesting(name, words)
    })?;
    cursor.advance(name.len());
    Ok(index as i64)
}

/// `dfmt:N` and `nfmt:N`, in either order: the spelling before `format:`.
fn parse_split_format(
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    if target.has(Features::GFX10) {
        return Err(Fault::error(
            "not-on-target",
            cursor.token_span(),
            "dfmt and nfmt end with gfx9",
        )
        .with_help("write `format:[BUF_FMT_...]`"));
    }
    let (mut data, mut number) = (None, None);
    loop {
        let mut ahead = *cursor;
        if data.or(number).is_some() {
            ahead.eat(b',');
        }
        if data.is_none() && ahead.eat_name_and("dfmt", b':') {
            data = Some(expressions.constant_in(&mut ahead, "dfmt", 0, 15)?);
        } else if number.is_none() && ahead.eat_name_and("nfmt", b':') {
            number = Some(expressions.constant_in(&mut ahead, "nfmt", 0, 7)?);
        } else {
            return Ok(data.unwrap_or(format::DEFAULT) | number.unwrap_or(0) << 4);
        }
        *cursor = ahead;
    }
}

#[inline]
pub(crate) fn print_number(slot: &Slot, value: i64, target: &Target, out: &mut Vec<u8>) {
    if slot.has(Slot::AUTO) {
        constant::print_plain(value, target, out);
    } else if !slot.has(Slot::HEX) || slot.role == Role::Bitop3 && value <= 10 {
        out.decimal(value);
    } else if slot.role == Role::Imm {
        out.hex(value as u16);
    } else {
        out.text(if value < 0 { "-" } else { "" });
        out.hex(value.unsigned_abs());
    }
}

/// Prints a modifier or a symbolic operand, without the space before it.
pub(crate) fn print(slot: &Slot, value: i64, layout: &Layout, target: &Target, out: &mut Vec<u8>) {
    let (role, info) = (slot.role, slot.tag.info());
    let symbolic = match role {
        Role::Cache => return cache_policy::print(value, layout, target, out),
        Role::Omod => return out.text(OUTPUT_MODIFIERS[value as usize & 3]),
        Role::Waitcnt => waitcnt::print,
        Role::DelayAlu => delay_alu::print,
        Role::Depctr => depctr::print,
        Role::ExportTarget => export_target::print,
        Role::GprIdx => gpr_idx::print,
        Role::Hwreg => hwreg::print,
        Role::InterpAttr => interp_attr::print,
        Role::InterpSlot => interp_slot::print,
        Role::Sendmsg => sendmsg::print,
        Role::DppCtrl => dpp_ctrl::print,
        Role::Dim => dim::print,
        Role::Dpp8 => dpp8::print,
        Role::Format => format::print,
        Role::Swizzle => swizzle::print,
        _ => return print_by_syntax(slot, value, target, out),
    };
    if role.is_modifier() && role != Role::DppCtrl {
        out.text(info.name);
        out.push(b':');
    }
    symbolic(value, target, out);
}

pub(crate) fn print_by_syntax(slot: &Slot, value: i64, target: &Target, out: &mut Vec<u8>) {
    let info = slot.tag.info();
    out.text(if slot.role == Role::NegList {
        "neg"
    } else {
        info.name
    });
    if info.syntax == Syntax::Flag {
        return;
    }
    out.push(b':');
    match info.syntax {
        _ if slot.has(Slot::LIST) => {
            for entry in 0..slot.dwords {
                out.extend([
                    if entry == 0 { b'[' } else { b',' },
                    b'0' + (value >> entry & 1) as u8,
                ]);
            }
            out.push(b']');
        }
        Syntax::Choice => out.text(info.words().nth(value as usize).unwrap_or_default()),
        _ => print_number(slot, value, target, out),
    }
}
