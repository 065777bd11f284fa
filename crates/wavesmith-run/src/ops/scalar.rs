//! Scalar arithmetic.

use wavesmith_isa::{Role, Traits};

use super::operand::{Operands, Place, Signs};
use super::plain::{PlainScalar, Uniform};
use crate::finding::{Result, Stop};
use crate::meaning::{Formula, Shape, Type, Values};
use crate::wave::{DISCARD, EXEC, Wave};

pub struct Scalar {
    formula: Formula,
    shape: Shape,
    /// Each with whether it is a pair.
    sources: [(Place, bool); 3],
    result: u8,
    is_pair: bool,
    writes_scc: bool,
    /// The signs of the source, `omod` and `clamp`. Only `v_s_*` has them.
    modifiers: Option<(Signs, u8, bool)>,
}

/// The stop at a formula that has a meaning only when rounding to nearest.
pub fn unknown_rounding() -> Box<Stop> {
    Stop::no_meaning("this instruction in a rounding mode other than to nearest")
}

impl Scalar {
    pub fn new(formula: Formula, shape: Shape, operands: &Operands) -> Result<Scalar> {
        let (named, mut sources) = (operands.sources(false), [(Place::Constant(0), false); 3]);
        for ((source, kind), operand) in sources.iter_mut().zip(formula.sources).zip(&named) {
            if kind != Type::Absent {
                *source = (operands.typed(operand, kind)?, kind.bits() == 64);
            }
        }
        let is_pair = formula.result.bits() == 64;
        if shape != Shape::Scalar {
            sources[1] = (Place::Scalar(EXEC), is_pair);
        }
        let signs =
            |it: &&wavesmith_isa::Operand| Signs::new(it.abs, it.neg, formula.sources[0].bits());
        let modifiers = (
            named.first().map(signs).unwrap_or_default(),
            operands.modifier(Role::Omod) as u8,
            operands.modifier(Role::Clamp) != 0,
        );
        Ok(Scalar {
            formula,
            shape,
            sources,
            result: operands
                .scalar_result(Role::Dst)
                .filter(|_| formula.result != Type::Bit)
                .unwrap_or(DISCARD),
            is_pair,
            writes_scc: operands.instruction.is(Traits::WRITES_SCC),
            modifiers: operands.instruction.is(Traits::VALU).then_some(modifiers),
        })
    }

    pub fn as_plain(&self) -> Option<PlainScalar> {
        let is_special = self.modifiers.is_some() || self.formula.nearest || self.is_pair;
        let [a, b, c] = self.sources.map(|it| Uniform::of(it.0).filter(|_| !it.1));
        (self.shape == Shape::Scalar && !is_special).then_some(PlainScalar {
            formula: self.formula,
            sources: [a?, b?, c?],
            result: self.result,
            writes_scc: self.writes_scc,
        })
    }

    #[inline(never)]
    pub fn run(&self, wave: &mut Wave) -> Result<()> {
        let mut values = Values {
            k: wave.scc(),
            ..Values::default()
        };
        for (value, &(place, is_pair)) in values.sources.iter_mut().zip(&self.sources) {
            *value = place.read(wave, 0, is_pair);
        }
        if let Some((signs, ..)) = self.modifiers {
            values.sources[0] = signs.apply(values.sources[0] as u32).into();
        }
        if self.formula.nearest && !wave.mode.is_nearest(self.formula.result) {
            return Err(unknown_rounding());
        }
        let (mut result, flag) = self.formula.one(&values, &wave.mode);
        if let Some((_, omod, clamps)) = self.modifiers {
            result = wave.mode.modify(result, self.formula.result, omod, clamps);
        }
        if self.writes_scc {
            wave.set_scc(if self.formula.gives_bit {
                flag
            } else {
                result != 0
            });
        }
        if self.shape != Shape::Scalar {
            wave.set(EXEC, result, self.is_pair);
        }
        let kept = if self.shape == Shape::SaveExec {
            values.sources[1]
        } else {
            result
        };
        wave.set(self.result, kept, self.is_pair);
        Ok(())
    }
}
