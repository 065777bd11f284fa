//! Vector arithmetic: applies EXEC, modifiers, SDWA, DPP, halves and dual issue around a formula.

use wavesmith_isa::{Features, Operand, Role, Traits};

use super::dpp::Dpp;
use super::operand::{Operands, Place, Signs, is_high};
use super::plain::{PlainVector, Uniform, Word};
use super::scalar::unknown_rounding;
use crate::cpu::accelerated;
use crate::finding::{Result, Stop};
use crate::meaning::format::{BF16, F16, Format};
use crate::meaning::{Formula, Inputs, Meaning, Outputs, Shape, Type, Values, meaning};
use crate::wave::{EXEC, Lanes, VCC, Wave, ZEROS, lanes_in};

/// Values of `dst_unused`.
const UNUSED_SEXT: u32 = 1;
const UNUSED_PRESERVE: u32 = 2;

/// Some bits of a register.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Field {
    start: u8,
    bits: u8,
    extends_sign: bool,
}

impl Field {
    const WHOLE: Field = Field::new(0, 32);

    const fn new(index: u32, bits: u32) -> Field {
        Field {
            start: (index * bits % 32) as u8,
            bits: bits as u8,
            extends_sign: false,
        }
    }

    /// By the value of `src0_sel` or its like.
    fn selected(selector: i64, extends_sign: bool) -> Field {
        let field = match selector as u32 {
            byte @ 0..4 => Field::new(byte, 8),
            half @ 4..6 => Field::new(half - 4, 16),
            _ => Field::WHOLE,
        };
        Field {
            extends_sign,
            ..field
        }
    }

    #[inline(always)]
    fn take(self, word: u32) -> u32 {
        let on_top = word << (32 - self.start - self.bits);
        match self.extends_sign {
            true => (on_top as i32 >> (32 - self.bits)) as u32,
            false => on_top >> (32 - self.bits),
        }
    }
}

/// How a register's word becomes what the formula takes, before its signs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum View {
    Field(Field),
    /// A 16-bit float, as an `f32`.
    Widened(Field, Format),
    /// Two halves, each from either.
    Halves(Field, Field),
}

#[derive(Clone, Copy)]
struct Source {
    place: Place,
    is_pair: bool,
    /// Absent if the word is taken as it is. Of a pair, it is the high word that has the sign.
    change: Option<(View, Signs)>,
}

/// Where the result of a formula goes.
#[derive(Clone, Copy)]
struct Destination {
    register: u16,
    is_pair: bool,
    /// For a part of the register, the part, and the mask of the old bits that stay.
    part: Option<(Field, u32)>,
}

/// One use of a formula. A packed or a dual-issue instruction has two.
struct Part {
    formula: Formula,
    sources: Vec<Source>,
    condition: Option<Place>,
    m: u32,
    destination: Option<Destination>,
}

pub struct Vector {
    parts: Vec<Part>,
    dpp: Option<Box<Dpp>>,
    omod: u8,
    clamps: bool,
    /// Where the flags go.
    mask: Option<u8>,
    writes_exec: bool,
}

#[derive(Default)]
pub struct Workspace {
    pub sources: [[Lanes; 2]; 3],
    pub condition: Lanes,
    pub outputs: [Outputs; 2],
}

/// Which use of a formula is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Which {
    First,
    SecondOfDual,
    /// The low half, or the high.
    Packed(bool),
}

impl Source {
    fn new(
        operands: &Operands,
        formula: &Formula,
        which: Which,
        index: usize,
        operand: &Operand,
    ) -> Result<Source> {
        let (instruction, kind) = (operands.instruction, formula.sources[index]);
        // The lists of bits have no entry for a result that is a source too.
        let is_listed = operand.role != Role::Dst;
        let bit = |role| is_listed && operands.modifier(role) >> index & 1 != 0;
        let has_upper = instruction.operand(Role::OpSelHi).is_some() && is_listed;
        let (lower, upper) = (bit(Role::OpSel), bit(Role::OpSelHi) || !has_upper);
        let (mut place, mut neg) = (operands.typed(operand, kind)?, operand.neg);
        let half = |is_high: bool| Field::new(is_high.into(), 16);
        let selector = [Role::Src0Sel, Role::Src1Sel]
            .get(index)
            .and_then(|&it| instruction.constant(it));
        let view = match (which, selector.filter(|_| is_listed)) {
            (Which::Packed(is_upper), _) => {
                let takes_high = if is_upper { upper } else { lower };
                neg ^= bit(if is_upper { Role::NegHi } else { Role::NegLo });
                if kind.bits() == 32 && takes_high {
                    place = high_word(operands, operand)?;
                }
                View::Field(if kind.bits() == 16 {
                    half(takes_high)
                } else {
                    Field::WHOLE
                })
            }
            (_, Some(selector)) => View::Field(Field::selected(selector, operand.sext)),
            _ if formula.mix != Type::Absent && bit(Role::OpSelHi) => View::Widened(
                half(lower),
                if formula.mix == Type::F16 { F16 } else { BF16 },
            ),
            _ if kind == Type::H2 && instruction.is(Traits::PACKED) => {
                View::Halves(half(lower), half(upper))
            }
            _ if !is_listed && kind.bits() == 16 => {
                View::Field(half(writes_high(operands, formula, operand)))
            }
            _ if kind.bits() == 8 => View::Field(Field::new(
                operands.modifier(Role::ByteSel) | operands.modifier(Role::OpSel) & 3,
                8,
            )),
            _ if is_high(operand) || kind.bits() == 16 && lower => View::Field(half(true)),
            _ => View::Field(Field::WHOLE),
        };
        if let (Place::Constant(bits), View::Field(_), true) =
            (place, view, formula.mix != Type::Absent)
        {
            place = Place::Constant(single_constant(operands, operand, bits, formula.mix).into());
        }
        let signs = match kind {
            Type::H2 => Signs {
                clear: u32::from(operand.abs) * 0x8000_8000,
                flip: u32::from(neg ^ bit(Role::NegLo)) << 15
                    | u32::from(neg ^ bit(Role::NegHi)) << 31,
            },
            // The addend of a dot product.
            Type::F32 if which == Which::First => {
                Signs::new(operand.abs, neg ^ bit(Role::NegLo), 32)
            }
            _ => Signs::new(operand.abs, neg, kind.bits()),
        };
        // A formula cuts each source to its type.
        let is_whole = matches!(view, View::Field(it) if it.start == 0 && u32::from(it.bits) >= kind.bits().min(32));
        let change = (!is_whole || signs != Signs::default()).then_some((view, signs));
        Ok(Source {
            place,
            is_pair: kind.bits() == 64,
            change,
        })
    }

    /// The low and the high word in each lane. They are put in `spare` unless registers hold them.
    #[inline(always)]
    fn lanes<'a>(
        &self,
        wave: &'a Wave,
        dpp: Option<&Dpp>,
        spare: &'a mut [Lanes; 2],
    ) -> [&'a Lanes; 2] {
        let top = usize::from(self.is_pair);
        match (self.place, &self.change, dpp) {
            (Place::Vector(index), None, None) => {
                return [
                    &wave.vgprs[usize::from(index)],
                    &wave.vgprs[usize::from(index) + top],
                ];
            }
            (Place::Vector(index), ..) => {
                self.rearrange(&wave.vgprs[index.into()..][..=top], wave, dpp, spare)
            }
            _ => {
                let value = self.place.read(wave, 0, self.is_pair);
                let mut words = [value as u32, (value >> 32) as u32];
                if let Some((view, signs)) = self.change {
                    words[top] = signs.apply(view.apply(words[top]));
                }
                spare[0].broadcast(words[0], wave.is_wave64);
                if self.is_pair {
                    spare[1].broadcast(words[1], wave.is_wave64);
                }
            }
        }
        [&spare[0], &spare[1]]
    }

    #[inline(never)]
    fn rearrange(
        &self,
        registers: &[Lanes],
        wave: &Wave,
        dpp: Option<&Dpp>,
        spare: &mut [Lanes; 2],
    ) {
        for (copy, register) in spare.iter_mut().zip(registers) {
            *copy = dpp.map_or(*register, |it| it.permute(register, wave.exec()));
        }
        let words = spare[registers.len() - 1][..wave.lanes()].iter_mut();
        match self.change {
            None => {}
            // The common case has a loop of its own, which the compiler vectorises.
            Some((View::Field(field), signs)) => {
                words.for_each(|it| *it = signs.apply(field.take(*it)))
            }
            Some((view, signs)) => words.for_each(|it| *it = signs.apply(view.apply(*it))),
        }
    }
}

impl View {
    #[inline(always)]
    fn apply(self, word: u32) -> u32 {
        match self {
            View::Field(field) => field.take(word),
            View::Widened(field, format) => format.single(field.take(word)).to_bits(),
            View::Halves(low, high) => low.take(word) | high.take(word) << 16,
        }
    }
}

/// A constant that was decoded as a 16-bit float, for a source that takes it as an `f32`.
fn single_constant(operands: &Operands, operand: &Operand, bits: u64, narrow: Type) -> u32 {
    match (operands.instruction.literal, bits as i16) {
        (Some(literal), _) if operand.is_literal => literal.value as u32,
        (_, integer @ -16..=64) => integer as u32,
        // 1/(2 pi), the only one that is not exact in 16 bits.
        (_, 0x3118 | 0x3e22) => 0x3e22_f983,
        _ if narrow == Type::F16 => F16.single(bits as u32).to_bits(),
        _ => BF16.single(bits as u32).to_bits(),
    }
}

/// The second word of a source that is two `f32`.
pub fn high_word(operands: &Operands, operand: &Operand) -> Result<Place> {
    Ok(match operands.typed(operand, Type::F64)? {
        Place::Vector(index) => Place::Vector(index + 1),
        // Here a scalar source gives its low word to both.
        place if operands.has(Features::GFX1250) => place,
        Place::Scalar(code) => Place::Scalar(code.wrapping_add(1)),
        Place::Constant(value) => Place::Constant(value >> 32),
        Place::IsZero(_) => Place::Constant(0),
    })
}

fn writes_high(operands: &Operands, formula: &Formula, result: &Operand) -> bool {
    // The bit after those of the sources picks the half of the result.
    let sources = [Role::Src0, Role::Src1, Role::Src2].map(|it| operands.instruction.operand(it));
    let is_selected = operands.modifier(Role::OpSel) >> sources.iter().flatten().count() != 0;
    formula.high || is_high(result) || is_selected && formula.mix == Type::Absent
}

impl Destination {
    fn new(
        operands: &Operands,
        formula: &Formula,
        which: Which,
        result: &Operand,
    ) -> Result<Destination> {
        let (bits, is_packed) = (formula.result.bits(), matches!(which, Which::Packed(_)));
        let mut register = operands.vector(
            Some(result),
            1 + usize::from(bits == 64 || bits == 32 && is_packed),
        )?;
        let merged = |field: Field| Some((field, !(u32::MAX >> (32 - field.bits) << field.start)));
        let part = match (which, operands.instruction.constant(Role::DstSel), bits) {
            (Which::Packed(is_upper), _, 16) => merged(Field::new(is_upper.into(), 16)),
            (Which::Packed(is_upper), ..) => {
                register += u16::from(is_upper);
                None
            }
            (_, Some(selector), ..64) => match operands.modifier(Role::DstUnused) {
                UNUSED_PRESERVE => merged(Field::selected(selector, false)),
                unused => Some((Field::selected(selector, unused == UNUSED_SEXT), 0)),
            },
            (.., 8) => merged(Field::new(
                operands.modifier(Role::ByteSel) | operands.modifier(Role::OpSel) >> 2,
                8,
            )),
            (.., 16) if writes_high(operands, formula, result) => merged(Field::new(1, 16)),
            (.., 16)
                if operands.has(if formula.keeps {
                    Features::GFX9
                } else {
                    Features::GFX10
                }) =>
            {
                merged(Field::new(0, 16))
            }
            _ => None,
        };
        Ok(Destination {
            register,
            is_pair: bits == 64,
            part,
        })
    }

    #[inline(always)]
    fn write(&self, wave: &mut Wave, result: &mut [Lanes; 2], writers: u64) {
        let (register, is_wave64) = (usize::from(self.register), wave.is_wave64);
        if let Some((field, kept)) = self.part {
            insert(
                &mut result[0][..wave.lanes()],
                &wave.vgprs[register],
                field,
                kept,
            );
        }
        wave.vgprs[register].merge(&result[0], writers, is_wave64);
        if self.is_pair {
            wave.vgprs[register + 1].merge(&result[1], writers, is_wave64);
        }
    }
}

#[inline(never)]
fn insert(new: &mut [u32], old: &Lanes, field: Field, kept: u32) {
    let low = Field { start: 0, ..field };
    for (new, old) in new.iter_mut().zip(old.iter()) {
        *new = low.take(*new) << field.start | old & kept;
    }
}

impl Part {
    fn new(formula: Formula, which: Which, operands: &Operands) -> Result<Part> {
        let is_second = which == Which::SecondOfDual;
        let find = |role| operands.in_half(is_second).find(|it| it.role == role);
        let named = operands.sources(is_second).into_iter().take(3).enumerate();
        let named = named.filter(|it| formula.sources[it.0] != Type::Absent);
        let sources =
            named.map(|(index, operand)| Source::new(operands, &formula, which, index, operand));
        let condition = find(Role::Cond).map_or(Ok(Place::Scalar(VCC)), |it| operands.place(it))?;
        let result = find(Role::Dst).filter(|_| formula.result != Type::Bit);
        Ok(Part {
            formula,
            sources: sources.collect::<Result<_>>()?,
            condition: formula.takes_bit.then_some(condition),
            m: find(formula.modifier)
                .and_then(Operand::constant)
                .unwrap_or(0) as u32,
            destination: result
                .map(|it| Destination::new(operands, &formula, which, it))
                .transpose()?,
        })
    }
}

impl Vector {
    pub fn new(formula: Formula, shape: Shape, operands: &Operands) -> Result<Vector> {
        let uses = match operands.instruction.second {
            Some(second) => match meaning(second) {
                Some(Meaning::Formula(index, Shape::Vector)) => vec![
                    (formula, Which::First),
                    (Formula::at(index), Which::SecondOfDual),
                ],
                _ => return Err(Stop::no_meaning(format_args!("`{second}`"))),
            },
            None if shape == Shape::Packed => vec![
                (formula, Which::Packed(false)),
                (formula, Which::Packed(true)),
            ],
            None => vec![(formula, Which::First)],
        };
        let parts = uses
            .into_iter()
            .map(|(formula, which)| Part::new(formula, which, operands));
        if formula.unclamped && operands.modifier(Role::Clamp) != 0 {
            return Err(operands.refuse("with `clamp`"));
        }
        let is_float = formula.result.is_float();
        Ok(Vector {
            parts: parts.collect::<Result<_>>()?,
            dpp: Dpp::of(operands)?,
            omod: if is_float {
                operands.modifier(Role::Omod) as u8
            } else {
                0
            },
            clamps: operands.modifier(Role::Clamp) != 0 && (is_float || formula.saturates),
            mask: operands
                .scalar_result(Role::Cmp)
                .or(operands.scalar_result(Role::Carry)),
            writes_exec: operands.instruction.is(Traits::WRITES_EXEC),
        })
    }

    /// Gives it back if it is not plain.
    pub fn into_plain(self: Box<Self>) -> Result<PlainVector, Box<Vector>> {
        let is_modified = self.dpp.is_some() || self.omod != 0 || self.clamps || self.writes_exec;
        let ([part], false) = (&self.parts[..], is_modified) else {
            return Err(self);
        };
        let mut sources = [Word::Absent; 3];
        for (word, source) in sources.iter_mut().zip(&part.sources) {
            *word = match (source.place, Uniform::of(source.place)) {
                _ if source.is_pair || source.change.is_some() => return Err(self),
                (Place::Vector(index), _) => Word::Register(index),
                (_, Some(uniform)) => Word::Uniform(uniform),
                _ => return Err(self),
            };
        }
        let condition = match part.condition {
            Some(Place::Scalar(code)) => Some(code),
            None => None,
            _ => return Err(self),
        };
        if part.m != 0
            || part
                .destination
                .is_some_and(|it| it.is_pair || it.part.is_some())
        {
            return Err(self);
        }
        Ok(PlainVector {
            lane_loop: part.formula.lane_loop(),
            sources,
            condition,
            mask: self.mask,
            result: part.destination.map(|it| it.register),
            general: self,
        })
    }

    #[inline(never)]
    pub fn run(&self, wave: &mut Wave, workspace: &mut Workspace) -> Result<()> {
        accelerated(
            workspace,
            #[inline(always)]
            |workspace| self.compute(wave, workspace),
        )
    }

    #[inline(always)]
    fn compute(&self, wave: &mut Wave, workspace: &mut Workspace) -> Result<()> {
        let Workspace {
            sources: spares,
            condition,
            outputs,
        } = workspace;
        let writers = self
            .dpp
            .as_ref()
            .map_or(wave.exec(), |it| it.writers(wave.exec()));
        // Both parts read their sources before either writes.
        for (part, outputs) in self.parts.iter().zip(&mut *outputs) {
            let mut sources = [[&ZEROS; 2]; 3];
            let mut dpp = self.dpp.as_deref();
            for ((lanes, source), spare) in sources.iter_mut().zip(&part.sources).zip(&mut *spares)
            {
                *lanes = source.lanes(wave, dpp.take(), spare);
            }
            if let Some(place) = part.condition {
                condition.spread(place.read(wave, 0, wave.is_wave64), wave.is_wave64);
            }
            let inputs = Inputs {
                sources,
                k: condition,
                m: part.m,
                mode: &wave.mode,
                is_wave64: wave.is_wave64,
            };
            match self.clamps || self.omod != 0 || wave.mode.is_directed() {
                true => self.compute_slowly(&part.formula, &inputs, outputs, writers)?,
                false => part.formula.lane_loop()(&inputs, outputs),
            }
        }
        for (part, outputs) in self.parts.iter().zip(&mut *outputs) {
            if let Some(destination) = &part.destination {
                destination.write(wave, &mut outputs.result, writers);
            }
        }
        if self.mask.is_some() || self.writes_exec {
            let flags = outputs[0].flags.gather(wave.is_wave64) & writers;
            for code in self
                .mask
                .into_iter()
                .chain(self.writes_exec.then_some(EXEC))
            {
                wave.set(code, flags, wave.is_wave64);
            }
        }
        Ok(())
    }

    /// With output modifiers, or in a rounding mode other than to nearest.
    #[inline(never)]
    fn compute_slowly(
        &self,
        formula: &Formula,
        inputs: &Inputs,
        outputs: &mut Outputs,
        writers: u64,
    ) -> Result<()> {
        let (mode, is_float) = (inputs.mode, formula.result.is_float());
        let is_directed = !mode.is_nearest(formula.result);
        if formula.nearest
            && (is_directed || formula.mix != Type::Absent && !mode.is_nearest(Type::F32))
        {
            return Err(unknown_rounding());
        }
        let is_by_lane = formula.rounds && is_directed || self.clamps && !is_float;
        if !is_by_lane {
            formula.lane_loop()(inputs, outputs);
        }
        for lane in lanes_in(writers) {
            let join =
                |[low, high]: [&Lanes; 2]| u64::from(low[lane]) | u64::from(high[lane]) << 32;
            let mut result = join(outputs.result.each_ref());
            if is_by_lane {
                let (sources, k) = (inputs.sources.map(join), inputs.k[lane] != 0);
                let flag;
                (result, flag) = formula.one(
                    &Values {
                        sources,
                        k,
                        m: inputs.m,
                        lane: lane as u32,
                        clamps: self.clamps,
                    },
                    mode,
                );
                outputs.flags[lane] = u32::from(flag).wrapping_neg();
            }
            if is_float && (self.clamps || self.omod != 0) {
                result = mode.modify(result, formula.result, self.omod, self.clamps);
            }
            (outputs.result[0][lane], outputs.result[1][lane]) =
                (result as u32, (result >> 32) as u32);
        }
        Ok(())
    }
}
