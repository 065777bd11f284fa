//! Which lanes each step runs in, as far as the arithmetic on EXEC tells.
//!
//! Code narrows EXEC for a branch and widens it again afterwards, so the masks in force nest. Each is
//! a *level*: level 0 has every lane, level 1 starts as the lanes that are on at the entry, each
//! further one lies within the one before, and the last is EXEC. Where paths with different depths
//! meet, the shallower counts as repeating its last level.

use wavesmith_isa::{
    Instruction, Opcode, Operand, Operation, Registers, Role, Tags, Traits, Value,
};

use crate::Graph;
use crate::dataflow::{self, Analysis};

const NONE: u8 = u8::MAX;
/// Beyond this depth, a narrower mask takes the place of the last level.
const DEEPEST: u8 = 7;
const EXEC: usize = Registers::EXEC as usize;
const VSKIP_BIT: u16 = 28;

/// How one step runs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lanes {
    /// The level that EXEC is.
    pub depth: u8,
    /// Whether EXEC has every lane that has been on so far.
    pub is_whole: bool,
    /// If the step writes EXEC, the last level that it leaves as it was.
    pub kept: Option<u8>,
    /// Whether `s_set_gpr_idx_on` may have made vector registers relative to an index.
    pub is_indexed: bool,
    /// Whether VSKIP may have turned vector instructions off.
    pub may_skip: bool,
}

/// One for each step. A function's caller may have had lanes on that are now off.
pub(crate) fn find(graph: &Graph, is_kernel: bool) -> Vec<Lanes> {
    let mut state = State {
        depth: 1,
        whole: if is_kernel { NONE } else { 0 },
        masks: [Mask::UNKNOWN; _],
        is_indexed: false,
        may_skip: false,
    };
    state.forget();
    let mut finder = Finder {
        graph,
        mask_size: Registers::lane_mask(Registers::EXEC, &graph.target).count,
        lanes: vec![Lanes::default(); graph.steps.len()],
    };
    dataflow::solve(&graph.blocks, &mut finder, state);
    finder.lanes
}

/// What is known of the lanes that a scalar register has.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Mask {
    /// It lies within this level.
    within: u8,
    /// It has all of this level.
    covers: u8,
    /// Bit k: it has what level k + 1 lacks of level k, as the mask of an `else` does.
    completes: u8,
}

impl Mask {
    const UNKNOWN: Mask = Mask::within(0);
    const EMPTY: Mask = Mask::within(NONE);
    const FULL: Mask = Mask {
        covers: 0,
        ..Mask::UNKNOWN
    };

    const fn within(level: u8) -> Mask {
        Mask {
            within: level,
            covers: NONE,
            completes: 0,
        }
    }

    /// What holds for both.
    fn meet(self, other: Mask) -> Mask {
        Mask {
            within: self.within.min(other.within),
            covers: self.covers.max(other.covers),
            completes: self.completes & other.completes,
        }
    }

    fn and(self, other: Mask) -> Mask {
        Mask {
            within: self.within.max(other.within),
            ..self.meet(other)
        }
    }

    fn or(self, other: Mask) -> Mask {
        let (mut covers, completes) = (
            self.covers.min(other.covers),
            self.completes | other.completes,
        );
        while (1..=DEEPEST).contains(&covers) && completes >> (covers - 1) & 1 != 0 {
            covers -= 1;
        }
        Mask {
            within: self.within.min(other.within),
            covers,
            completes,
        }
    }

    fn and_not(self, other: Mask) -> Mask {
        Mask {
            completes: from_bit(self.covers) & !from_bit(other.within),
            ..Mask::within(self.within)
        }
    }
}

fn from_bit(first: u8) -> u8 {
    u8::MAX.checked_shl(first.into()).unwrap_or(0)
}

#[derive(Clone, PartialEq, Eq)]
struct State {
    depth: u8,
    /// The last level that has every lane that has been on; `NONE` if EXEC does.
    whole: u8,
    /// In waves of 64 lanes, each speaks of its own half of a mask.
    masks: [Mask; 128],
    is_indexed: bool,
    may_skip: bool,
}

impl State {
    fn get(&self, registers: Registers) -> Mask {
        let halves = registers.range().map(|it| self.masks.get(usize::from(it)));
        let halves = halves.map(|it| it.copied().unwrap_or(Mask::UNKNOWN));
        halves.reduce(Mask::meet).unwrap_or(Mask::UNKNOWN)
    }

    fn set(&mut self, registers: Registers, mut mask: Mask) {
        mask.completes |= from_bit(mask.covers.min(self.depth));
        let all = self.masks.iter_mut().skip(registers.first.into());
        all.take(registers.count.into()).for_each(|it| *it = mask);
    }

    /// Keeps only that EXEC is the last level.
    fn forget(&mut self) {
        self.set(Registers::new(0, 128), Mask::UNKNOWN);
        self.pin_exec();
    }

    fn pin_exec(&mut self) {
        for half in &mut self.masks[EXEC..] {
            half.within = self.depth;
            half.covers = half.covers.min(self.depth);
        }
    }

    /// Makes EXEC the last level, which is level `kept` itself or else a new one after it.
    fn restack(&mut self, kept: u8, is_new: bool) {
        self.depth = kept + u8::from(is_new);
        self.whole = match self.whole.min(kept) {
            whole if whole == self.depth => NONE,
            whole => whole,
        };
        for mask in &mut self.masks {
            if mask.within != NONE {
                mask.within = mask.within.min(kept);
            }
            if mask.covers > kept {
                mask.covers = NONE;
            }
            mask.completes &= !from_bit(kept);
            mask.completes |= from_bit(mask.covers.min(self.depth));
        }
        self.pin_exec();
    }
}

struct Finder<'a> {
    graph: &'a Graph<'a>,
    /// The registers that a mask takes.
    mask_size: u8,
    lanes: Vec<Lanes>,
}

impl Finder<'_> {
    /// What a source holds, for a result of `size` registers.
    fn source(&self, state: &State, operand: Option<&Operand>, size: u8) -> Mask {
        match operand.map(|it| (it.value, it.is_literal)) {
            Some((Value::Constant(0), false)) => Mask::EMPTY,
            Some((Value::Constant(-1), false)) => Mask::FULL,
            Some((Value::Constant(0xffff_ffff), _)) if size == 1 => Mask::FULL,
            Some((Value::Registers(registers, _), _)) if size == self.mask_size => {
                state.get(registers)
            }
            _ => Mask::UNKNOWN,
        }
    }

    /// Takes in what an instruction writes to scalar registers. Gives [`Lanes::kept`].
    fn write(&self, state: &mut State, instruction: &Instruction) -> Option<u8> {
        let is_mask = |registers: &Registers| registers.first < 128;
        let written = instruction.uses_with(Tags::WRITES);
        let written = written.filter(|it| is_mask(&it.registers));
        let size = written.clone().next()?.registers.count;
        let exec = Registers::new(Registers::EXEC, self.mask_size);
        let (old_exec, operation) = (state.get(exec), instruction.opcode.operation());
        // These use EXEC as their second source, and put the old one in their result.
        let saves_exec = instruction.is(Traits::WRITES_EXEC) && operation.is_some();
        let second = instruction.operand(if saves_exec { Role::Dst } else { Role::Src1 });
        let a = self.source(state, instruction.operand(Role::Src0), size);
        let b = match saves_exec && size == self.mask_size {
            true => old_exec,
            false => self.source(state, second.filter(|_| !saves_exec), size),
        };
        let result = match operation {
            Some(Operation::Copy) => a,
            Some(Operation::And) => a.and(b),
            Some(Operation::Or) => a.or(b),
            Some(Operation::AndNot) => a.and_not(b),
            Some(Operation::Xor) => Mask {
                completes: a.and_not(b).completes | b.and_not(a).completes,
                ..Mask::within(a.within.min(b.within))
            },
            _ => Mask::UNKNOWN,
        };
        let mut writes_exec = false;
        for used in written {
            let is_exec = used.registers.overlaps(exec);
            let is_condition = instruction.is(Traits::VALU)
                && (used.has(Tags::MASK) && !state.may_skip
                    || is_exec && instruction.is(Traits::WRITES_EXEC));
            let mask = match () {
                // A comparison gives 0 in the lanes that are off.
                _ if is_condition => Mask::within(state.depth),
                _ if saves_exec && used.has(Tags::RESULT) => b,
                _ => result,
            };
            state.set(used.registers, mask);
            writes_exec |= is_exec;
        }
        if !writes_exec {
            return None;
        }
        let new = state.get(exec);
        let within = new.within.min(state.depth);
        if new.covers <= within {
            state.restack(within, false);
            return Some(within);
        }
        // Lanes that leave a loop, or wait for an `else`, move from EXEC to the second source.
        let takes_out = matches!(operation, Some(Operation::AndNot | Operation::Xor));
        let together = if takes_out { a.or(b).covers } else { NONE };
        let kept = (within - u8::from(together < within)).min(DEEPEST - 1);
        state.restack(kept, true);
        let holder = second.and_then(Operand::registers).filter(is_mask);
        if let Some(holder) = holder.filter(|it| together <= kept && !it.overlaps(exec)) {
            let mut mask = state.get(holder);
            mask.completes |= 1 << kept;
            state.set(holder, mask);
        }
        Some(kept)
    }
}

/// Whether VSKIP may be on after an instruction that writes it.
fn may_set_vskip(instruction: &Instruction) -> bool {
    let (value, bit) = match instruction.hwreg() {
        Some(field) => (Role::Imm, Some(i64::from(VSKIP_BIT - field.bits.start))),
        None => (Role::Src0, instruction.constant(Role::Src1)),
    };
    match (instruction.constant(value), bit) {
        (Some(0), _) => false,
        (Some(value), Some(bit)) => value >> (bit & 31) & 1 != 0,
        _ => true,
    }
}

impl Analysis for Finder<'_> {
    type State = State;

    fn join(&self, state: &mut State, other: &State) -> bool {
        let before = state.clone();
        state.depth = state.depth.max(other.depth);
        state.whole = state.whole.min(other.whole);
        for (mask, other) in state.masks.iter_mut().zip(other.masks) {
            *mask = mask.meet(other);
        }
        state.pin_exec();
        state.is_indexed |= other.is_indexed;
        state.may_skip |= other.may_skip;
        *state != before
    }

    fn step(&mut self, state: &mut State, index: u32, is_final: bool) {
        let instruction = self.graph.instruction(index);
        let mut lanes = Lanes {
            depth: state.depth,
            is_whole: state.whole == NONE,
            kept: None,
            is_indexed: state.is_indexed,
            may_skip: state.may_skip,
        };
        lanes.kept = self.write(state, instruction);
        if !instruction.is_valid() {
            state.restack(0, true);
            state.masks[EXEC..].fill(Mask::UNKNOWN);
            state.forget();
            lanes.kept = Some(0);
        } else if self.graph.step(index).is_opaque_call
            || instruction.is(Traits::INDEXED) && instruction.is(Traits::SALU)
        {
            // A function gives EXEC back as it got it.
            let exec = [state.masks[EXEC], state.masks[EXEC + 1]];
            state.forget();
            state.masks[EXEC..].copy_from_slice(&exec);
        }
        match instruction.opcode {
            Opcode::s_set_gpr_idx_on => state.is_indexed = true,
            Opcode::s_set_gpr_idx_off => state.is_indexed = false,
            Opcode::s_setvskip => state.may_skip = may_set_vskip(instruction),
            _ if instruction.is(Traits::SETS_VSKIP) => {
                state.may_skip = may_set_vskip(instruction);
            }
            _ => {}
        }
        if is_final {
            self.lanes[index as usize] = lanes;
        }
    }
}
