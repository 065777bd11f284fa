//! Branches, calls, barriers, and the wave's modes.

use std::ops::Range;

use wavesmith_isa::{Features, Role, Target, mode_with_msb, msb_of_mode};
use wavesmith_text::name;

use super::operand::{Operands, Place};
use crate::finding::{Result, Stop};
use crate::meaning::{Mode, Type};
use crate::wave::{DISCARD, EXEC, VCC, Wave};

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
    /// Runs the lanes that a mask has and the others one after the other, with a stack in SGPRs.
    Fork,
    Join,
    /// Runs the halves of a wave of 64 one after the other.
    BeginHalves,
    EndHalves,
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
    Request,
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
    is_result_pair: bool,
    has_label: bool,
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
const MSG_GET_REALTIME: u32 = 131;
/// MODE has the depth of the stack of forks from this bit on.
const FORK_DEPTH: u32 = 29;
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
            .or(instruction.operand(Role::Imm))
            .or(instruction
                .operand(Role::Dst)
                .filter(|_| action == Action::Fork));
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
            (Action::Request, _) if operands.modifier(Role::Sendmsg) == MSG_GET_REALTIME => {
                action = Action::Clock;
            }
            (Action::Message | Action::Request, _) => {
                return Err(operands.refuse("with this message"));
            }
            (Action::Trap, _) if operands.modifier(Role::Imm) == DEBUG_TRAP => {
                action = Action::Nothing
            }
            _ => {}
        }
        Ok(Control {
            action,
            source,
            second_source: operands.place_of(Role::Src1)?,
            has_label: instruction.branch_offset().is_some(),
            result: operands.scalar_result(Role::Dst).unwrap_or(DISCARD),
            is_result_pair: operands.count(Role::Dst) == 2,
            number: instruction
                .branch_offset()
                .unwrap_or(instruction.modifier(Role::GprIdx)),
            field,
            m0: operands.m0(),
            target: operands.kernel.target,
        })
    }

    /// `next` is the address after it. Clocks count the workgroup's `steps`.
    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, next: u64, steps: u64) -> Result<Flow> {
        let label = Flow::Jump(next.wrapping_add_signed(self.number));
        Ok(match self.action {
            Action::Nothing => Flow::Next,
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
            Action::Fork | Action::Join => Flow::Jump(self.fork_or_join(wave, next)),
            Action::BeginHalves | Action::EndHalves if self.switch_halves(wave) => label,
            Action::BeginHalves | Action::EndHalves => Flow::Next,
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

    /// Gives the address to go on at.
    #[cold]
    fn fork_or_join(&self, wave: &mut Wave, next: u64) -> u64 {
        let (depth, operand) = (
            wave.mode.register >> FORK_DEPTH,
            self.source.read(wave, 0, true),
        );
        let entry = |depth: u32| 4 * (depth & 7) as u8;
        let (depth, (exec, address)) = if self.action == Action::Join {
            if depth == operand as u32 {
                return next;
            }
            let top = entry(depth.wrapping_sub(1));
            (depth.wrapping_sub(1), (wave.pair(top), wave.pair(top + 2)))
        } else {
            let target = match self.has_label {
                true => next.wrapping_add_signed(self.number),
                false => self.second_source.read(wave, 0, true),
            };
            let mut paths = [
                (wave.exec() & operand, target),
                (wave.exec() & !operand, next),
            ];
            if paths[0].0 == 0 || paths[1].0 == 0 {
                return paths[usize::from(paths[1].0 != 0)].1;
            }
            // The path with fewer lanes goes first.
            paths.sort_by_key(|it| it.0.count_ones());
            wave.set(entry(depth), paths[1].0, true);
            wave.set(entry(depth) + 2, paths[1].1, true);
            (depth + 1, paths[0])
        };
        wave.mode.register = wave.mode.register & !(7 << FORK_DEPTH) | depth << FORK_DEPTH;
        wave.set(EXEC, exec, true);
        address
    }

    /// Returns whether to go to the label.
    #[cold]
    fn switch_halves(&self, wave: &mut Wave) -> bool {
        let codes = [EXEC, EXEC + 1, self.result];
        let (new, jumps) = match (self.action, codes.map(|it| wave.scalar(it))) {
            (Action::BeginHalves, old @ [0, 0, _]) => (old, true),
            (Action::BeginHalves, [0, high, _]) => ([0, high, 0], false),
            (Action::BeginHalves, [low, high, _]) => ([low, 0, high], false),
            (_, old @ [_, 0, 0]) => (old, false),
            (_, [low, 0, saved]) => ([0, saved, low], true),
            (_, [_, high, saved]) => ([saved, high, saved], false),
        };
        for (code, value) in codes.into_iter().zip(new) {
            wave.set(code, value.into(), false);
        }
        jumps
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
                if self.target.has(Features::GFX1250) {
                    wave.banks.msb = msb_of_mode(new);
                }
            }
            (Action::SetHwreg, Hwreg::FlatScratch(index)) => wave.flat_scratch[index] = new,
            (Action::SetSkip, _) => {
                let is_on = value >> (self.second_source.word(wave, 0) & 31) & 1;
                wave.mode.register = old & !VSKIP | (is_on * VSKIP);
            }
            (Action::SetVgprMsb, _) => {
                wave.banks.msb = value as u8;
                wave.mode.register = mode_with_msb(old, wave.banks.msb);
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
                if self.action == Action::IndexOn || wave.banks.is_indexing {
                    (wave.banks.is_indexing, wave.banks.indexing) =
                        (true, (indexed | index) as u16);
                }
            }
            (Action::IndexOff, _) => (wave.banks.is_indexing, wave.banks.indexing) = (false, 0),
            (Action::Clock, _) => wave.set(self.result, steps, self.is_result_pair),
            _ => {}
        }
    }
}
