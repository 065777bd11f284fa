//! Branches, calls, barriers, and the wave's modes.

use std::ops::Range;

use wavesmith_isa::{Features, Role, Target};
use wavesmith_text::name;

use super::operand::{Operands, Place};
use crate::finding::{Result, Stop};
use crate::meaning::{Mode, Type};
use crate::wave::{DISCARD, VCC, Wave};

/// What the table's `control` rows may say.
pub mod words {
    pub use super::Action::*;
    pub use super::Condition::*;
}

/// Each but the first holds if "any bit is set" is as given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    Always,
    Scc(bool),
    Vcc(bool),
    Exec(bool),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Nothing,
    Branch(Condition),
    Call,
    GetPc,
    SetPc,
    SwapPc,
    AddPc,
    End,
    Trap,
    Barrier,
    Signal,
    AwaitSignals,
    GetHwreg,
    SetHwreg,
    /// Four bits of MODE, from this one.
    SetMode(u16),
    SetSkip,
    SetVgprMsb,
    IndexOn,
    IndexOff,
    SetIndex,
    SetIndexed,
    Clock,
    Message,
}

pub enum Flow {
    Next,
    Jump(u64),
    Barrier { signals: bool, waits: bool },
    End,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Hwreg {
    Mode,
    /// The low or the high word of FLAT_SCRATCH.
    FlatScratch(usize),
    Clock,
    /// One that only steers the hardware, or that says the workgroup is in no cluster.
    Zero,
}

pub struct Control {
    action: Action,
    source: Place,
    second_source: Place,
    result: u8,
    /// A branch's distance, or the operands to be indexed.
    number: i64,
    field: (Hwreg, Range<u16>),
    m0: u8,
    target: Target,
}

/// Bits of MODE before gfx10.
const GPR_IDX_EN: u32 = 1 << 27;
const VSKIP: u32 = 1 << 28;
const WORKGROUP_BARRIER: u16 = u16::MAX;
const MSG_DEALLOC_VGPRS: u32 = 3;
/// Traps that go on at once when no debugger is there.
const DEBUG_TRAP: u32 = 3;

fn hwreg(number: u16, action: Action, operands: &Operands) -> Option<Hwreg> {
    let from = |feature| operands.has(feature);
    match (number, action) {
        (1, _) => Some(Hwreg::Mode),
        (20 | 21, _) if from(Features::GFX10) && !from(Features::GFX11) => {
            Some(Hwreg::FlatScratch(usize::from(number - 20)))
        }
        (26, Action::SetHwreg) if from(Features::GFX12) => Some(Hwreg::Zero),
        (28, Action::GetHwreg) if from(Features::GFX1250) => Some(Hwreg::Zero),
        (29, Action::GetHwreg) if from(Features::GFX103) => Some(Hwreg::Clock),
        (30, Action::GetHwreg) if from(Features::GFX12) => Some(Hwreg::Zero),
        _ => None,
    }
}

impl Control {
    pub fn new(mut action: Action, operands: &Operands) -> Result<Control> {
        let instruction = operands.instruction;
        let source = instruction
            .operand(Role::Src0)
            .or(instruction.operand(Role::Imm));
        let source = source.filter(|_| action != Action::Nothing);
        let kind = if action == Action::AddPc {
            Type::I64
        } else {
            Type::U32
        };
        let source = source.map_or(Ok(Place::Constant(0)), |it| operands.typed(it, kind))?;
        let mut field = (Hwreg::Mode, 0..0);
        match (action, instruction.hwreg()) {
            (Action::SetMode(first), _) => field.1 = first..first + 4,
            (_, Some(named)) => {
                let unknown =
                    || operands.refuse(&format!("on hardware register {}", named.register));
                field = (
                    hwreg(named.register, action, operands).ok_or_else(unknown)?,
                    named.bits,
                );
            }
            (Action::Signal | Action::AwaitSignals, _) if !matches!(source, Place::Constant(it) if it as u16 == WORKGROUP_BARRIER) =>
            {
                return Err(operands.refuse("on any barrier but the workgroup's"));
            }
            (Action::Message, _)
                if operands.has(Features::GFX11)
                    && operands.modifier(Role::Sendmsg) == MSG_DEALLOC_VGPRS =>
            {
                action = Action::Nothing;
            }
            (Action::Message, _) => return Err(operands.refuse("with this message")),
            (Action::Trap, _) if operands.modifier(Role::Imm) == DEBUG_TRAP => {
                action = Action::Nothing
            }
            _ => {}
        }
        Ok(Control {
            action,
            source,
            second_source: operands.place_of(Role::Src1)?,
            result: operands.scalar_result(Role::Dst).unwrap_or(DISCARD),
            number: instruction
                .branch_offset()
                .unwrap_or(instruction.modifier(Role::GprIdx)),
            field,
            m0: operands.m0(),
            target: operands.kernel.target,
        })
    }

    /// `next` is the address after it. Clocks count the workgroup's `steps`.
    #[inline]
    pub fn run(&self, wave: &mut Wave, next: u64, steps: u64) -> Result<Flow> {
        let label = Flow::Jump(next.wrapping_add_signed(self.number));
        Ok(match self.action {
            Action::Nothing | Action::Message => Flow::Next,
            Action::Branch(condition) => {
                let holds = match condition {
                    Condition::Always => true,
                    Condition::Scc(is_set) => wave.scc() == is_set,
                    Condition::Vcc(is_set) => (wave.mask(VCC) != 0) == is_set,
                    Condition::Exec(is_set) => (wave.exec() != 0) == is_set,
                };
                if holds { label } else { Flow::Next }
            }
            Action::Call | Action::GetPc | Action::SetPc | Action::SwapPc => {
                let target = self.source.read(wave, 0, true);
                wave.set(self.result, next, true);
                match self.action {
                    Action::Call => label,
                    Action::GetPc => Flow::Next,
                    _ => Flow::Jump(target),
                }
            }
            Action::AddPc => Flow::Jump(next.wrapping_add(self.source.read(wave, 0, true))),
            Action::End => Flow::End,
            Action::Trap => return Err(Stop::new(name::TRAP, "the kernel traps")),
            Action::Barrier => Flow::Barrier {
                signals: true,
                waits: true,
            },
            Action::Signal => Flow::Barrier {
                signals: true,
                waits: false,
            },
            Action::AwaitSignals => Flow::Barrier {
                signals: false,
                waits: true,
            },
            _ => {
                self.change_state(wave, steps);
                let is_old = !self.target.has(Features::GFX10);
                wave.skips_vectors = is_old && wave.mode.register & VSKIP != 0;
                if is_old && wave.mode.register & GPR_IDX_EN != 0 {
                    return Err(Stop::no_meaning(
                        "a write to MODE that indexes vector instructions",
                    ));
                }
                Flow::Next
            }
        })
    }

    #[inline(never)]
    fn change_state(&self, wave: &mut Wave, steps: u64) {
        let (value, (register, bits)) = (self.source.word(wave, 0), &self.field);
        let mask = (((1u64 << bits.len()) - 1) << bits.start) as u32;
        let old = match *register {
            Hwreg::Mode => wave.mode.register,
            Hwreg::FlatScratch(index) => wave.flat_scratch[index],
            Hwreg::Clock => steps as u32,
            Hwreg::Zero => 0,
        };
        let new = old & !mask | value << bits.start & mask;
        let (m0, indexed) = (wave.scalar(self.m0), (self.number as u32 & 15) << 12);
        match (self.action, *register) {
            (Action::GetHwreg, _) => {
                wave.set(self.result, ((old & mask) >> bits.start).into(), false)
            }
            (Action::SetHwreg | Action::SetMode(_), Hwreg::Mode) => {
                wave.mode = Mode::new(new, &self.target);
                // MODE has the high bits of VGPR numbers too, with the result's first.
                if self.target.has(Features::GFX1250) {
                    wave.banks.msb = ((new >> 12) as u8).rotate_right(2);
                }
            }
            (Action::SetHwreg, Hwreg::FlatScratch(index)) => wave.flat_scratch[index] = new,
            (Action::SetSkip, _) => {
                let is_on = value >> (self.second_source.word(wave, 0) & 31) & 1;
                wave.mode.register = old & !VSKIP | (is_on * VSKIP);
            }
            (Action::SetVgprMsb, _) => {
                wave.banks.msb = value as u8;
                wave.mode.register =
                    old & !0xff000 | u32::from(wave.banks.msb.rotate_left(2)) << 12;
            }
            (Action::IndexOn | Action::SetIndex | Action::SetIndexed, _) => {
                let index = if self.action == Action::SetIndexed {
                    m0
                } else {
                    value
                } & 0xff;
                let indexed = if self.action == Action::SetIndex {
                    m0 & 0xf000
                } else {
                    indexed
                };
                wave.set(self.m0, (m0 & !0xf0ff | indexed | index).into(), false);
                if self.action == Action::IndexOn || wave.banks.indexing.is_some() {
                    wave.banks.indexing = Some((indexed | index) as u16);
                }
            }
            (Action::IndexOff, _) => wave.banks.indexing = None,
            (Action::Clock, _) => wave.set(self.result, steps, true),
            _ => {}
        }
    }
}
