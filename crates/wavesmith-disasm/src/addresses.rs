//! Follows the arithmetic that turns the PC into an address.

use wavesmith_isa::{ArgumentValue, Inst, RegisterFile, Target};

/// How many instructions the arithmetic may be spread over.
const WINDOW: usize = 32;
const GETPC_SIZE: usize = 4;

pub struct Address {
    /// From the end of the instruction that uses the PC.
    pub distance: i64,
    /// The size of that instruction.
    pub base: u8,
    pub literals: Vec<Literal>,
}

/// A literal that holds a part of the distance.
#[derive(Clone, Copy)]
pub struct Literal {
    /// In the section.
    pub offset: u64,
    pub part: Part,
    pub negated: bool,
    /// What the code adds to the literal before using it.
    pub bias: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Low,
    High,
    Whole,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operand {
    /// The first scalar register, and how many.
    Scalar(u16, u8),
    /// The offset in the section, and the value.
    Literal(u64, u64),
    Inline(i64),
    Other,
}

/// A register that holds a literal, as in the long jumps that Tensile writes.
#[derive(Clone, Copy)]
struct Held {
    register: u16,
    literal: Literal,
    value: u32,
    /// The register holds the magnitude of `value`.
    absolute: bool,
}

/// Whether the instruction never goes on to the next.
pub fn stops(inst: &Inst) -> bool {
    matches!(
        inst.mnemonic(),
        "s_endpgm" | "s_branch" | "s_setpc_b64" | "s_set_pc_i64" | "s_add_pc_i64" | "s_code_end"
    )
}

fn operands(inst: &Inst, at: usize) -> impl Iterator<Item = Operand> {
    let mut literal = inst.literal();
    inst.arguments().map(move |argument| match argument.value {
        ArgumentValue::Registers {
            file: RegisterFile::Scalar,
            first,
            count,
            ..
        } => Operand::Scalar(first, count),
        ArgumentValue::Constant(value) => {
            match literal.take_if(|it| it.value as u32 == value as u32) {
                Some(it) if it.takes_symbol => Operand::Literal((at + it.offset) as u64, it.value),
                Some(_) => Operand::Other,
                None => Operand::Inline(value),
            }
        }
        _ => Operand::Other,
    })
}

impl Literal {
    fn new(offset: u64, part: Part) -> Literal {
        Literal {
            offset,
            part,
            negated: false,
            bias: 0,
        }
    }
}

/// The address that the code at `start` makes of the PC.
pub fn follow(target: &Target, bytes: &[u8], start: usize) -> Option<Address> {
    use Operand::{Inline, Scalar};
    let whole = |offset, value: u64, base: usize| Address {
        distance: value as i64,
        base: base as u8,
        literals: vec![Literal::new(offset, Part::Whole)],
    };
    let mut inst = Inst::default();
    inst.decode(target, &bytes[start..]).ok()?;
    let low = match (inst.mnemonic(), operands(&inst, start).next()?) {
        ("s_add_pc_i64", Operand::Literal(offset, value)) => {
            return Some(whole(offset, value, inst.size()));
        }
        ("s_getpc_b64" | "s_get_pc_i64", Scalar(low, _)) => low,
        _ => return None,
    };
    let (mut held, mut added): (Option<Held>, Option<Held>) = (None, None);
    let mut at = start + GETPC_SIZE;
    for _ in 0..WINDOW {
        inst.decode(target, &bytes[at..]).ok()?;
        let all = Vec::from_iter(operands(&inst, at));
        at += inst.size();
        let name = inst.mnemonic();
        let subtracts = name.starts_with("s_sub");
        // The operand that this instruction adds to `register`, or takes from it.
        let change = |register: Operand| match all[..] {
            [to, from, other] if to == register && from == register => Some(other),
            [to, other, from] if to == register && from == register && !subtracts => Some(other),
            _ => None,
        };
        let holding = |register, offset, value: u64, bias: i64| Held {
            register,
            literal: Literal {
                bias,
                ..Literal::new(offset, Part::Low)
            },
            value: (value as u32).wrapping_add(bias as u32),
            absolute: false,
        };
        match name {
            "s_add_nc_u64" => {
                if let Some(Operand::Literal(offset, value)) = change(Scalar(low, 2)) {
                    return added.is_none().then(|| whole(offset, value, GETPC_SIZE));
                }
            }
            "s_add_u32" | "s_add_co_u32" | "s_sub_u32" | "s_sub_co_u32" if added.is_none() => {
                added = match change(Scalar(low, 1)) {
                    Some(Operand::Literal(offset, value)) => Some(holding(low, offset, value, 0)),
                    Some(Scalar(register, 1)) => held.filter(|it| it.register == register),
                    _ => None,
                };
                if let Some(added) = &mut added {
                    added.literal.negated = subtracts && !added.absolute;
                    continue;
                }
            }
            "s_addc_u32" | "s_add_co_ci_u32" | "s_subb_u32" | "s_sub_co_ci_u32" => {
                if let (Some(added), Some(high)) = (added, change(Scalar(low + 1, 1))) {
                    return added.with_high(high, subtracts);
                }
            }
            // gfx12 extends the sign of its 48-bit PC.
            "s_sext_i32_i16" if all == [Scalar(low + 1, 1); 2] => continue,
            _ => {}
        }
        let is_pc = |it: &Operand| matches!(*it, Scalar(first, count) if first <= low + 1 && low < first + u16::from(count));
        if stops(&inst) || all.iter().any(is_pc) {
            return None;
        }
        held = match (name, &all[..]) {
            ("s_mov_b32", &[Scalar(to, _), Operand::Literal(offset, value)]) => {
                Some(holding(to, offset, value, 0))
            }
            (
                "s_add_i32" | "s_add_co_i32" | "s_add_u32" | "s_add_co_u32",
                &([Scalar(to, _), Operand::Literal(offset, value), Inline(bias)]
                | [Scalar(to, _), Inline(bias), Operand::Literal(offset, value)]),
            ) => Some(holding(to, offset, value, (bias as i32).into())),
            (_, &[Scalar(first, count), ..]) if !name.starts_with("s_cmp") => match held {
                Some(it) if name == "s_abs_i32" && all == [Scalar(it.register, 1); 2] => {
                    Some(Held {
                        absolute: true,
                        ..it
                    })
                }
                _ => held.filter(|it| !(first..first + u16::from(count)).contains(&it.register)),
            },
            _ => held,
        };
    }
    None
}

impl Held {
    fn with_high(self, high: Operand, subtracts: bool) -> Option<Address> {
        let (negated, mut literals) = (self.literal.negated, vec![self.literal]);
        let joined = |high: u64| (high << 32 | u64::from(self.value)) as i64;
        let sum = match high {
            Operand::Inline(0) if self.absolute && subtracts => (self.value as i32).into(),
            _ if self.absolute || negated != subtracts => return None,
            Operand::Inline(high) => joined(high as u64),
            Operand::Literal(offset, high) => {
                literals.push(Literal {
                    negated,
                    ..Literal::new(offset, Part::High)
                });
                joined(high)
            }
            _ => return None,
        };
        let distance = if negated { sum.wrapping_neg() } else { sum };
        Some(Address {
            distance,
            base: GETPC_SIZE as u8,
            literals,
        })
    }
}
