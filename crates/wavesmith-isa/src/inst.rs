//! One instruction: its form, its operands and its bytes.

use crate::field::Words;
use crate::operand::{LITERAL64_CODE, Operand, kind};
use crate::tables::{Codec, Form, Layout, Role, Slot};
use std::ops::Range;
use wavesmith_text::{ExprId, Span};

pub(crate) const MAX_OPERANDS: usize = 16;
pub(crate) const MAX_ADDRESSES: usize = 13;

/// Made to be reused: parsing into one overwrites only what the new instruction needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inst {
    pub(crate) form: Form,
    /// In a dual instruction, the second half and the index of its first operand.
    pub(crate) second: Option<(Form, u8)>,
    pub(crate) operands: [Operand; MAX_OPERANDS],
    pub(crate) count: u8,
    /// The registers of a `kind::LIST` operand, whose `entries` counts them.
    pub(crate) addresses: [Address; MAX_ADDRESSES],
    /// Every kind that some operand has.
    pub(crate) kinds: u64,
    pub(crate) words: Words,
    pub(crate) bytes: [u8; 32],
    pub(crate) size: u8,
    /// What the operand `unused_bits` says, if one was read.
    pub(crate) unused_bits: crate::unused_bits::Masks,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Address {
    pub index: u8,
    pub dwords: u8,
}

/// A place in an instruction's bytes that waits for the value of an expression; it holds zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    pub offset: u8,
    pub kind: FixupKind,
    pub expression: ExprId,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    /// 16 signed bits: words from the end of the instruction to the target.
    Branch,
    Literal32,
    Literal64,
}

/// One past the highest register of each file that an instruction names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterCounts {
    pub vgprs: u16,
    pub agprs: u16,
    pub sgprs: u16,
}

impl RegisterCounts {
    #[inline]
    pub fn union(self, other: RegisterCounts) -> RegisterCounts {
        RegisterCounts {
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            sgprs: self.sgprs.max(other.sgprs),
        }
    }
}

impl Inst {
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.size)]
    }

    #[inline(always)]
    pub fn fixup(&self) -> Option<Fixup> {
        if self.kinds & kind::SYMBOL == 0 {
            return None;
        }
        self.symbol_fixup()
    }

    fn symbol_fixup(&self) -> Option<Fixup> {
        let (slot, operand) = self
            .placed()
            .find(|(_, operand)| operand.is(kind::SYMBOL))?;
        let (offset, kind) = match (slot.codec, operand.code) {
            (Codec::Branch, _) => (0, FixupKind::Branch),
            (_, LITERAL64_CODE) => (self.layout().size, FixupKind::Literal64),
            _ => (self.layout().size, FixupKind::Literal32),
        };
        Some(Fixup {
            offset,
            kind,
            expression: ExprId(operand.value as u32),
            span: operand.span,
        })
    }

    #[inline]
    pub fn register_counts(&self) -> RegisterCounts {
        let (mut vgprs, mut agprs, mut sgprs) = (0, 0, 0);
        for operand in self.operands() {
            // For a vector register, the low byte of the code is its number.
            let end = u32::from(operand.code as u8) + u32::from(operand.dwords);
            if operand.is(kind::VGPR | kind::HALF) {
                vgprs = end.max(vgprs);
            } else if operand.is(kind::NUMBERED) {
                sgprs = end.max(sgprs);
            } else if operand.is(kind::AGPR) {
                agprs = end.max(agprs);
            }
        }
        if self.kinds & kind::LIST != 0 {
            let lists = self.operands().iter().filter(|it| it.is(kind::LIST));
            let ends = lists
                .flat_map(|it| self.list(it))
                .map(|it| u32::from(it.index) + u32::from(it.dwords));
            vgprs = ends.fold(vgprs, u32::max);
        }
        let [vgprs, agprs, sgprs] = [vgprs, agprs, sgprs].map(|count| count as u16);
        RegisterCounts {
            vgprs,
            agprs,
            sgprs,
        }
    }

    #[inline(always)]
    pub(crate) fn layout(&self) -> &'static Layout {
        self.form.layout()
    }

    #[inline(always)]
    pub(crate) fn operands(&self) -> &[Operand] {
        &self.operands[..usize::from(self.count)]
    }

    pub(crate) fn list(&self, operand: &Operand) -> &[Address] {
        &self.addresses[..usize::from(operand.entries)]
    }

    /// The instruction, or both halves of a dual one, each with the indices of its operands.
    #[inline]
    pub(crate) fn halves(&self) -> impl Iterator<Item = (Form, Range<usize>)> + Clone + use<> {
        let count = usize::from(self.count);
        let split = self.second.map_or(count, |(_, split)| usize::from(split));
        std::iter::once((self.form, 0..split))
            .chain(self.second.map(|(form, _)| (form, split..count)))
    }

    /// Each operand with the slot that took it.
    #[inline]
    pub(crate) fn placed(&self) -> impl Iterator<Item = (&'static Slot, &Operand)> + Clone {
        self.operands().iter().enumerate().map(|(index, operand)| {
            let second = self
                .second
                .filter(|&(_, split)| index >= usize::from(split));
            (
                second
                    .map_or(self.form, |(form, _)| form)
                    .layout()
                    .slot(operand.slot),
                operand,
            )
        })
    }

    #[inline]
    pub(crate) fn operand(&self, role: Role) -> Option<&Operand> {
        self.placed()
            .find(|(slot, _)| slot.role == role)
            .map(|(_, operand)| operand)
    }

    /// The value of a modifier; 0 if it is not written.
    #[inline]
    pub(crate) fn modifier(&self, tag: Role) -> i64 {
        self.operands()
            .iter()
            .find(|operand| operand.tag == tag)
            .map_or(0, |operand| operand.value)
    }
}
