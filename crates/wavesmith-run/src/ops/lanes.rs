//! Instructions that move values between lanes and registers, and compute nothing.

use wavesmith_isa::{Features, Role};
use wavesmith_text::name;

use super::operand::{Operands, Place, is_high};
use super::vector::high_word;
use crate::finding::{Result, Stop};
use crate::wave::{DISCARD, Lanes, Wave, lanes_in};

/// What the table's `lanes` rows may say.
pub mod words {
    pub use super::Move::*;
    pub use super::Shift::*;
}

/// How a scalar names the lane to read, in a group whose width is another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shift {
    Same,
    Up,
    Down,
    Xor,
}

impl Shift {
    fn source(self, lane: usize, by: usize, width: usize) -> usize {
        let (first, own) = (lane & !(width - 1), lane & (width - 1));
        match self {
            Shift::Same => first + (by & (width - 1)),
            Shift::Up if by <= own => lane - by,
            Shift::Down if by < width - own => lane + by,
            Shift::Xor if lane ^ by < first + width => lane ^ by,
            _ => lane,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Move {
    ReadLane,
    ReadFirstLane,
    WriteLane,
    /// With the distance to the row that is read.
    PickInRow(usize),
    PickInRowByLane(usize),
    InGroup(Shift),
    OtherHalf,
    /// With the length of a row.
    SwapRows(usize),
    Swap,
    Pair,
    Gather {
        reads_inactive: bool,
    },
    Scatter,
    Swizzle,
    Indexed {
        source: bool,
        result: bool,
    },
    /// With the source's index in the low half of M0, and the result's in the high half.
    IndexedApart {
        swaps: bool,
    },
}

pub struct Shuffle {
    kind: Move,
    result: Place,
    sources: [Place; 3],
    /// The offset, the pattern or `op_sel`. For indexing, how many registers are copied.
    control: u32,
    /// For a swap of halves, where the result's and the source's start.
    halves: Option<[u32; 2]>,
    /// The lanes that a permutation through LDS can reach, as a mask of their numbers.
    reach: usize,
    m0: u8,
}

/// The lane that `ds_swizzle_b32` reads.
fn swizzled(pattern: usize, lane: usize) -> usize {
    let (and, or, xor) = (pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31);
    let within = match pattern >> 13 {
        0..4 => (lane & and | or) ^ xor,
        4 | 5 => lane & !3 | pattern >> (2 * (lane & 3)) & 3,
        // A rotation, in which the mask's bits stay.
        6 => {
            lane & and
                | (if xor & 1 == 0 {
                    lane + or
                } else {
                    lane + 32 - or
                }) & !and
        }
        _ => usize::from((lane as u8).reverse_bits() >> 3) >> and.count_ones() | lane & and,
    };
    lane & 32 | within & 31
}

impl Shuffle {
    pub fn new(kind: Move, operands: &Operands) -> Result<Shuffle> {
        let instruction = operands.instruction;
        let (roles, control) = match kind {
            Move::Gather { .. } | Move::Scatter => (
                [Role::Data, Role::Addr, Role::None],
                operands.modifier(Role::Offset),
            ),
            Move::Swizzle => (
                [Role::Addr, Role::None, Role::None],
                operands.modifier(Role::Swizzle),
            ),
            Move::Indexed { .. } => (
                [Role::Src0, Role::None, Role::None],
                operands.count(Role::Dst) as u32,
            ),
            _ => (
                [Role::Src0, Role::Src1, Role::Src2],
                operands.modifier(Role::OpSel),
            ),
        };
        let is_modified = instruction.operands.iter().any(|it| {
            let is_modifier = matches!(it.role, Role::DppCtrl | Role::Dpp8 | Role::Src0Sel);
            is_modifier
                || matches!(it.role, Role::Gds | Role::NegLo | Role::NegHi | Role::Clamp)
                    && it.constant() != Some(0)
        });
        if is_modified
            || kind == Move::Swizzle && control >= 0xc000 && !operands.has(Features::GFX9)
        {
            return Err(operands.refuse("with these modifiers"));
        }
        let mut sources = [Place::Constant(0); 3];
        for (index, (source, role)) in sources.iter_mut().zip(roles).enumerate() {
            *source = match instruction.operand(role) {
                Some(operand) if kind == Move::Pair && control >> index & 1 != 0 => {
                    high_word(operands, operand)?
                }
                _ => operands.place_of(role)?,
            };
        }
        let result = match operands.place_of(Role::Dst)? {
            Place::Vector(_) if kind == Move::Pair => {
                Place::Vector(operands.vector(instruction.operand(Role::Dst), 2)?)
            }
            place @ Place::Vector(_) => place,
            _ => Place::Scalar(operands.scalar_result(Role::Dst).unwrap_or(DISCARD)),
        };
        let start = |role| 16 * u32::from(instruction.operand(role).is_some_and(is_high));
        let is_of_halves = instruction.uses.iter().any(|it| it.half().is_some());
        // From gfx10 to gfx11, each half of a wave of 64 permutes alone.
        let is_split = operands.has(Features::GFX10) && !operands.has(Features::GFX12);
        Ok(Shuffle {
            kind,
            result,
            sources,
            control,
            halves: is_of_halves.then(|| [Role::Dst, Role::Src0].map(start)),
            reach: if is_split {
                31
            } else {
                operands.kernel.target.lanes() as usize - 1
            },
            m0: operands.m0(),
        })
    }

    #[inline(never)]
    pub fn run(&self, wave: &mut Wave) -> Result<()> {
        let (exec, last, [a, b, c]) = (wave.exec(), wave.lanes() - 1, self.sources);
        let is_active = |lane: usize| exec >> lane & 1 != 0;
        let active_or_zero = |lane: usize| {
            if is_active(lane) {
                a.word(wave, lane)
            } else {
                0
            }
        };
        let addressed = |lane: usize| {
            lane & !self.reach
                | b.word(wave, lane).wrapping_add(self.control) as usize >> 2 & self.reach
        };
        let each = |value: &dyn Fn(usize) -> u32| {
            let mut lanes = Lanes::default();
            lanes_in(exec).for_each(|lane| lanes[lane] = value(lane));
            lanes
        };
        // The bits of op_sel say to read inactive lanes, and else to take 0 for them.
        let pick = |lane: usize, from: usize| match self.control & 3 {
            _ if is_active(from) || self.control & 1 != 0 => a.word(wave, from),
            2 => 0,
            _ => self.result.word(wave, lane),
        };
        let new = match self.kind {
            Move::ReadLane | Move::ReadFirstLane => {
                let lane = if self.kind == Move::ReadLane {
                    b.word(wave, 0)
                } else {
                    exec.trailing_zeros()
                };
                let value = a.word(wave, lane as usize & last);
                write_word(wave, self.result, 0, value);
                return Ok(());
            }
            Move::WriteLane => {
                let (lane, value) = (b.word(wave, 0) as usize & last, a.word(wave, 0));
                write_word(wave, self.result, lane, value);
                return Ok(());
            }
            Move::PickInRow(across) => {
                let selectors = u64::from(c.word(wave, 0)) << 32 | u64::from(b.word(wave, 0));
                each(&|lane| {
                    pick(
                        lane,
                        lane & !15 ^ across | (selectors >> (4 * (lane & 15))) as usize & 15,
                    )
                })
            }
            Move::PickInRowByLane(across) => {
                each(&|lane| pick(lane, lane & !15 ^ across | b.word(wave, lane) as usize & 15))
            }
            Move::InGroup(shift) => {
                let (by, width) = (b.word(wave, 0) as usize, c.word(wave, 0) as usize);
                if !width.is_power_of_two() || width > wave.lanes() {
                    let what = format_args!("a permutation in groups of {width} lanes");
                    return Err(Stop::no_meaning(what));
                }
                each(&|lane| a.word(wave, shift.source(lane, by, width)))
            }
            Move::IndexedApart { swaps } => {
                let index = |start: u32| wave.scalar(self.m0) >> start & 1023;
                let (from, to) = (
                    moved(a, index(0), wave)?,
                    moved(self.result, index(16), wave)?,
                );
                let [new, old] = [from, to].map(|place| each(&|lane| place.word(wave, lane)));
                match to {
                    Place::Scalar(code) => wave.set(code, from.read(wave, 0, false), false),
                    _ => write(wave, to, &new),
                }
                if swaps {
                    write(wave, from, &old);
                }
                return Ok(());
            }
            Move::OtherHalf if !wave.is_wave64 => return Ok(()),
            Move::OtherHalf => each(&|lane| a.word(wave, lane ^ 32)),
            Move::Gather {
                reads_inactive: true,
            } => each(&|lane| a.word(wave, addressed(lane))),
            Move::Gather { .. } => each(&|lane| active_or_zero(addressed(lane))),
            Move::Swizzle => each(&|lane| active_or_zero(swizzled(self.control as usize, lane))),
            Move::Scatter => {
                let mut lanes = Lanes::default();
                lanes_in(exec).for_each(|lane| lanes[addressed(lane)] = a.word(wave, lane));
                lanes
            }
            Move::Pair => {
                let (low, high) = (
                    each(&|lane| a.word(wave, lane)),
                    each(&|lane| b.word(wave, lane)),
                );
                write(wave, moved(self.result, 1, wave)?, &high);
                low
            }
            Move::SwapRows(length) => {
                let across = |lane: usize| (lane ^ length) & last;
                let first = each(&|lane| {
                    if lane & length != 0 {
                        a.word(wave, across(lane))
                    } else {
                        self.result.word(wave, lane)
                    }
                });
                let second = each(&|lane| {
                    if lane & length == 0 {
                        self.result.word(wave, across(lane))
                    } else {
                        a.word(wave, lane)
                    }
                });
                write(wave, a, &second);
                first
            }
            Move::Swap => {
                let (mask, [to, from]) = self.halves.map_or((u32::MAX, [0; 2]), |it| (0xffff, it));
                for lane in lanes_in(exec) {
                    let differences =
                        (self.result.word(wave, lane) >> to ^ a.word(wave, lane) >> from) & mask;
                    write_word(wave, a, lane, a.word(wave, lane) ^ differences << from);
                    write_word(
                        wave,
                        self.result,
                        lane,
                        self.result.word(wave, lane) ^ differences << to,
                    );
                }
                return Ok(());
            }
            Move::Indexed { source, result } => {
                let index = |is_indexed: bool| if is_indexed { wave.scalar(self.m0) } else { 0 };
                let (from, to) = (
                    moved(a, index(source), wave)?,
                    moved(self.result, index(result), wave)?,
                );
                match to {
                    Place::Scalar(code) => wave.set(
                        code,
                        from.read(wave, 0, self.control == 2),
                        self.control == 2,
                    ),
                    _ => write(wave, to, &each(&|lane| from.word(wave, lane))),
                }
                return Ok(());
            }
        };
        write(wave, self.result, &new);
        Ok(())
    }
}

/// The register that is `index` places further on.
fn moved(place: Place, index: u32, wave: &Wave) -> Result<Place> {
    let within = |first: usize, count: usize| Some(first + index as usize).filter(|&it| it < count);
    let moved = match place {
        _ if index == 0 => Some(place),
        Place::Vector(first) => {
            within(first.into(), wave.vgprs.len()).map(|it| Place::Vector(it as u16))
        }
        Place::Scalar(first) => {
            within(first.into(), crate::wave::VCC.into()).map(|it| Place::Scalar(it as u8))
        }
        _ => None,
    };
    moved.ok_or_else(|| {
        Stop::new(
            name::OUT_OF_BOUNDS,
            format!("M0 is {index}, which leads past the wave's registers"),
        )
    })
}

fn write(wave: &mut Wave, place: Place, new: &Lanes) {
    if let Place::Vector(index) = place {
        let (exec, is_wave64) = (wave.exec(), wave.is_wave64);
        wave.vgprs[usize::from(index)].merge(new, exec, is_wave64);
    }
}

fn write_word(wave: &mut Wave, place: Place, lane: usize, value: u32) {
    match place {
        Place::Vector(index) => wave.vgprs[usize::from(index)][lane] = value,
        Place::Scalar(code) => wave.set(code, value.into(), false),
        _ => {}
    }
}
