//! Follows the scalar arithmetic that turns the program counter into an address.
//!
//! The checker asks where a jump goes. The disassembler asks which literals hold the distance, so
//! that it can write a label in their place. One [`Tracker`] answers both.

use wavesmith_isa::{
    Inst, Instruction, Integer, Opcode, Operation, Registers, Relation, Role, Tags, Target, Traits,
};
use wavesmith_object::{RelocationKind, SectionId};

use crate::{Flow, Program, Site};

/// How many instructions the arithmetic of one [`Relative`] may be spread over.
const WINDOW: usize = 32;
const GETPC_SIZE: u8 = 4;

/// An address that literals give as a distance from the program counter.
pub struct Relative {
    /// From the end of the instruction that reads the program counter.
    pub distance: i64,
    /// The size of that instruction.
    pub base: u8,
    pub literals: Vec<Term>,
}

/// A literal that holds a part of a distance.
#[derive(Clone, Copy)]
pub struct Term {
    /// In the section.
    pub offset: u64,
    pub part: Part,
    pub negated: bool,
    /// What the code adds to the literal before it uses it.
    pub bias: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Low,
    High,
    Whole,
}

/// A place that the code has worked out.
#[derive(Clone, Copy)]
pub struct Address {
    pub site: Site,
    /// What the caller calls the instruction that read the program counter.
    pub origin: usize,
}

/// A number that comes from one literal. Tensile's long jumps keep one in a register.
#[derive(Clone, Copy)]
struct Origin {
    term: Term,
    /// The literal with its bias.
    value: u32,
    /// Whether the number is the magnitude of `value`.
    is_absolute: bool,
}

/// What has been added to the low half of the program counter.
#[derive(Clone, Copy)]
enum Sum {
    Nothing,
    /// One literal, by an instruction that gives a carry.
    Literal(Origin),
    Other,
}

#[derive(Clone, Copy)]
enum Value {
    Number(i32, Option<Origin>),
    /// A literal that the linker fills in. With a symbol in this object, what it adds to an
    /// address in the instruction's own section makes this site, moved by that address's offset.
    Relocated(Option<Site>),
    /// The low half of an address. Code is smaller than 4 GiB, so the high half adds nothing.
    Low(Address, Sum),
    /// The high half of the program counter, which has had no carry yet.
    High,
}

/// What some SGPRs and SCC hold, along one run of instructions. It knows something only while a
/// register has an address.
#[derive(Clone, Default)]
pub struct Tracker(Vec<(u16, Value)>);

/// An instruction at its place.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub instruction: &'a Instruction,
    pub site: Site,
    /// The caller's name for it, which comes back as an [`Address::origin`].
    pub index: usize,
    /// Without it, every literal is taken as it stands.
    pub program: Option<&'a Program<'a>>,
}

impl At<'_> {
    fn operation(&self) -> Option<Operation> {
        self.instruction.opcode.operation()
    }

    fn end(&self) -> Site {
        self.site.moved(self.instruction.size.into())
    }

    /// The literal, if this operand is it and a label could stand in its place.
    fn term(&self, role: Role, part: Part) -> Option<(Term, u64)> {
        let is_literal = self.instruction.operand(role)?.is_literal;
        let literal = (self.instruction.literal).filter(|it| is_literal && it.takes_symbol)?;
        let term = Term {
            offset: self.site.offset + u64::from(literal.offset),
            part,
            negated: false,
            bias: 0,
        };
        Some((term, literal.value))
    }

    fn relocated(&self) -> Option<Value> {
        use RelocationKind::{Rel32, Rel32Lo, Rel64};
        let (program, field) = (
            self.program?,
            self.site.moved(self.instruction.literal?.offset.into()),
        );
        let relocation = program.relocations.at(field)?;
        let symbol = Site::of_relocation(program.object, relocation);
        let symbol = symbol.filter(|_| matches!(relocation.kind, Rel32 | Rel32Lo | Rel64));
        Some(Value::Relocated(
            symbol.map(|it| it.moved(-(field.offset as i64))),
        ))
    }
}

impl Tracker {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn get(&self, register: u16) -> Option<Value> {
        Some(self.0.iter().find(|it| it.0 == register)?.1)
    }

    fn operand(&self, at: At, role: Role) -> Option<Value> {
        let operand = at.instruction.operand(role)?;
        let Some(number) = operand.constant() else {
            return self.get(operand.registers()?.first);
        };
        let origin = at.term(role, Part::Low).map(|(term, value)| Origin {
            term,
            value: value as u32,
            is_absolute: false,
        });
        let relocated = operand.is_literal.then(|| at.relocated()).flatten();
        relocated.or(Some(Value::Number(number as i32, origin)))
    }

    /// Whether a branch is taken, if it can go only one way. A long jump tests the sign of its
    /// distance so.
    #[inline]
    pub fn decision(&self, instruction: &Instruction) -> Option<bool> {
        match (instruction.opcode, self.get(Registers::SCC)?) {
            (Opcode::s_cbranch_scc0, Value::Number(scc, _)) => Some(scc == 0),
            (Opcode::s_cbranch_scc1, Value::Number(scc, _)) => Some(scc != 0),
            _ => None,
        }
    }

    /// Where an indirect jump goes.
    pub fn destination(&self, at: At) -> Option<Address> {
        match (self.operand(at, Role::Src0)?, at.operation()) {
            (Value::Number(distance, _), Some(Operation::AddPc)) => Some(Address {
                site: at.end().moved(distance.into()),
                origin: at.index,
            }),
            (Value::Low(address, _), _) => Some(address),
            _ => None,
        }
    }

    /// The address that an instruction works out, or jumps to.
    pub fn address(&self, at: At) -> Option<Address> {
        match self.result(at) {
            Some(Value::Low(address, _)) => Some(address),
            _ if at.instruction.is(Traits::INDIRECT) => self.destination(at),
            _ => None,
        }
    }

    /// Takes in what an instruction writes.
    #[inline]
    pub fn step(&mut self, at: At) {
        if !self.is_empty()
            || at.instruction.is(Traits::SALU) && at.operation() == Some(Operation::GetPc)
        {
            self.write(at);
        }
    }

    fn write(&mut self, at: At) {
        let is_pc = at.operation() == Some(Operation::GetPc);
        let pc = Address {
            site: at.end(),
            origin: at.index,
        };
        let value = if is_pc {
            Some(Value::Low(pc, Sum::Nothing))
        } else {
            self.result(at)
        };
        let compares = at.instruction.opcode.relation().is_some();
        for written in at.instruction.uses_with(Tags::WRITES) {
            let registers = written.registers;
            self.0.retain(|it| !registers.range().contains(&it.0));
            if compares || written.has(Tags::RESULT) {
                self.0.extend(value.map(|it| (registers.first, it)));
                self.0
                    .extend(is_pc.then_some((registers.first + 1, Value::High)));
            }
        }
        if !self.0.iter().any(|it| matches!(it.1, Value::Low(..))) {
            self.0.clear();
        }
    }

    fn result(&self, at: At) -> Option<Value> {
        use Value::{High, Number};
        let opcode = at.instruction.opcode;
        let is_sign_test =
            (opcode.relation(), opcode.integer()) == (Some(Relation::Ge), Some(Integer::I32));
        if !is_sign_test && at.operation().is_none() {
            return None;
        }
        let (left, right) = (self.operand(at, Role::Src0)?, self.operand(at, Role::Src1));
        match (at.operation(), left, right) {
            (None, Number(left, _), Some(Number(right, _))) => {
                Some(Number((left >= right).into(), None))
            }
            (Some(Operation::Copy), Value::Relocated(_), _) => None,
            (Some(Operation::Copy), Number(number, origin), _) => Some(Number(
                number,
                origin.filter(|_| at.instruction.literal.is_some()),
            )),
            (Some(Operation::Copy), value, _) => Some(value),
            // gfx12 extends the sign of its 48-bit program counter.
            (Some(Operation::ExtendSign), High, _) => Some(High),
            (Some(Operation::Absolute), Number(number, origin), _) => {
                let magnitude = |it| Origin {
                    is_absolute: true,
                    ..it
                };
                Some(Number(number.wrapping_abs(), origin.map(magnitude)))
            }
            (Some(Operation::Add), left, Some(right)) => {
                sum(at, left, right, false).or(sum(at, right, left, false))
            }
            (Some(Operation::Subtract), left, Some(right)) => sum(at, left, right, true),
            _ => None,
        }
    }

    /// The address that an instruction finishes in the pair of registers from `low`.
    fn finished(&self, at: At, low: u16) -> Option<Relative> {
        let (Some(Value::Low(_, sum)), Some(Value::High)) = (self.get(low), self.get(low + 1))
        else {
            return None;
        };
        let subtracts = at.operation() == Some(Operation::SubtractWithBorrow);
        // The other source of an instruction that changes `registers` in place.
        let change = |registers| {
            let is = |role| {
                at.instruction.operand(role).and_then(|it| it.registers()) == Some(registers)
            };
            match (is(Role::Dst), is(Role::Src0), is(Role::Src1)) {
                (true, true, _) => Some(Role::Src1),
                (true, _, true) if !subtracts => Some(Role::Src0),
                _ => None,
            }
        };
        match (at.operation()?, sum) {
            (Operation::Add, Sum::Nothing) => {
                whole(at, change(Registers::new(low, 2))?, GETPC_SIZE)
            }
            (Operation::AddWithCarry | Operation::SubtractWithBorrow, Sum::Literal(added)) => {
                added.with_high(at, change(Registers::one(low + 1))?, subtracts)
            }
            _ => None,
        }
    }
}

fn sum(at: At, left: Value, right: Value, subtracts: bool) -> Option<Value> {
    let signed = |number: i32| {
        if subtracts {
            number.wrapping_neg()
        } else {
            number
        }
    };
    match (left, right) {
        (Value::Low(address, _), Value::Relocated(symbol)) if !subtracts => {
            let site = symbol?.moved(address.site.offset as i64);
            Some(Value::Low(Address { site, ..address }, Sum::Other))
        }
        (Value::Low(address, sum), Value::Number(number, origin)) => {
            let carries = at.instruction.opcode.integer() == Some(Integer::U32);
            let sum = match (sum, origin) {
                (Sum::Nothing, Some(mut origin)) if carries => {
                    origin.term.negated = subtracts && !origin.is_absolute;
                    Sum::Literal(origin)
                }
                _ => Sum::Other,
            };
            let site = address.site.moved(signed(number).into());
            Some(Value::Low(Address { site, ..address }, sum))
        }
        (Value::Number(left, one), Value::Number(right, other)) => {
            let is_plain = !subtracts
                && at.instruction.literal.is_some()
                && at.instruction.uses_with(Tags::READS).count() == 0;
            let origin = match (one, other) {
                (Some(origin), None) if is_plain => Some(origin.biased(right)),
                (None, Some(origin)) if is_plain => Some(origin.biased(left)),
                _ => None,
            };
            Some(Value::Number(left.wrapping_add(signed(right)), origin))
        }
        _ => None,
    }
}

fn whole(at: At, role: Role, base: u8) -> Option<Relative> {
    let (term, value) = at.term(role, Part::Whole)?;
    Some(Relative {
        distance: value as i64,
        base,
        literals: vec![term],
    })
}

impl Origin {
    fn biased(mut self, bias: i32) -> Origin {
        (self.term.bias, self.value) = (bias.into(), self.value.wrapping_add_signed(bias));
        self
    }

    /// `role` is the operand that has the high half of the distance.
    fn with_high(self, at: At, role: Role, subtracts: bool) -> Option<Relative> {
        let (negated, mut literals) = (self.term.negated, vec![self.term]);
        let operand = at.instruction.operand(role)?;
        let high = operand.constant()?;
        let sum = if self.is_absolute && subtracts && high == 0 && !operand.is_literal {
            (self.value as i32).into()
        } else if self.is_absolute || negated != subtracts {
            return None;
        } else {
            if operand.is_literal {
                let (term, _) = at.term(role, Part::High)?;
                literals.push(Term { negated, ..term });
            }
            high << 32 | i64::from(self.value)
        };
        Some(Relative {
            distance: if negated { sum.wrapping_neg() } else { sum },
            base: GETPC_SIZE,
            literals,
        })
    }
}

impl Relative {
    /// The address that the code at offset `start` of `section` makes of the program counter. If
    /// anything else uses the registers on the way, a label could change what that does, so there
    /// is none.
    pub fn at(target: &Target, section: &[u8], start: usize) -> Option<Relative> {
        let (mut inst, mut tracker, mut offset) = (Inst::default(), Tracker::default(), start);
        let mut pair = Registers::default();
        for index in 0..=WINDOW {
            inst.decode(target, &section[offset..]).ok()?;
            let instruction = &Instruction::new(&inst, target);
            let site = Site {
                section: SectionId(0),
                offset: offset as u64,
            };
            let at = At {
                instruction,
                site,
                index,
                program: None,
            };
            match (index, at.operation()) {
                (0, Some(Operation::AddPc)) => return whole(at, Role::Src0, instruction.size),
                (0, _) => pair = instruction.operand(Role::Dst)?.registers()?,
                _ => {}
            }
            if let found @ Some(_) = tracker.finished(at, pair.first) {
                return found;
            }
            tracker.step(at);
            let touches = |tags| {
                instruction
                    .uses_with(tags)
                    .any(|it| it.registers.overlaps(pair))
            };
            let is_under_way = matches!(
                (tracker.get(pair.first), tracker.get(pair.first + 1)),
                (
                    Some(Value::Low(
                        Address { origin: 0, .. },
                        Sum::Nothing | Sum::Literal(_)
                    )),
                    Some(Value::High)
                )
            );
            if !is_under_way
                || touches(Tags::READS) && !touches(Tags::WRITES)
                || !Flow::from(instruction).falls_through
            {
                return None;
            }
            offset += inst.size();
        }
        None
    }
}
