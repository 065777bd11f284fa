//! What the public library shows of operands, beyond their values.

use crate::inst::Inst;
use crate::operand::{Operand, VECTOR_CODE, kind};
use crate::{Access, Argument, Half, RegisterFile, Target, register};

/// What is done to a source as it is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputModifiers {
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
}

impl Inst {
    /// Those of one of [`Inst::arguments`].
    pub fn input_modifiers(&self, argument: &Argument) -> InputModifiers {
        let half = self.halves().nth(argument.is_second_half.into());
        let operand = half.and_then(|(form, range)| {
            let role = |it: &Operand| form.layout().slot(it.slot).role.info().name;
            (self.operands()[range].iter()).find(|it| role(it) == argument.role)
        });
        let has = |modifier| operand.is_some_and(|it| it.is(modifier));
        InputModifiers {
            neg: has(kind::NEG),
            abs: has(kind::ABS),
            sext: has(kind::SEXT),
        }
    }
}

impl RegisterFile {
    /// The registers of an [`Access`] or an [`Argument`], as source spells them.
    pub fn name(self, first: u16, dwords: u8, half: Option<Half>, target: &Target) -> String {
        let spell = |kind, code| {
            let (operand, mut text) = (Operand::default(), Vec::new());
            let operand = Operand {
                kind,
                code,
                dwords,
                ..operand
            };
            register::print(&operand, target, &mut text);
            String::from_utf8_lossy(&text).into_owned()
        };
        match (self, half) {
            (RegisterFile::Scalar, _) if first == Access::SCC => "scc".into(),
            // A code that has no name on this GPU is a numbered register.
            (RegisterFile::Scalar, _) => Some(spell(kind::SGPR, first))
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| spell(kind::NUMBERED, first)),
            (RegisterFile::Accumulation, _) => spell(kind::AGPR, VECTOR_CODE + first),
            (_, None) => spell(kind::VGPR, VECTOR_CODE + first),
            (_, Some(Half::Low)) => spell(kind::HALF, VECTOR_CODE + first),
            (_, Some(Half::High)) => spell(kind::HALF | kind::HIGH_HALF, VECTOR_CODE + first),
        }
    }
}
