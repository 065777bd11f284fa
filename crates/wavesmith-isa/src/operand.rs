//! One operand or modifier, classified so that a mask test tells whether a slot takes it.

use crate::tables::Role;
use wavesmith_text::Span;

/// The bits of [`Operand::kind`]; a slot takes an operand when it has all of them.
/// The classes of `tables/operands.txt` name them in lower case.
pub(crate) mod kind {
    pub const VGPR: u64 = 1 << 0;
    /// A 16-bit half, as in `v1.l`.
    pub const HALF: u64 = 1 << 1;
    pub const AGPR: u64 = 1 << 2;
    /// Also the trap registers, and the named ones that any scalar operand takes.
    pub const SGPR: u64 = 1 << 3;
    pub const VCC: u64 = 1 << 4;
    pub const EXEC: u64 = 1 << 5;
    pub const EXEC_HI: u64 = 1 << 6;
    pub const M0: u64 = 1 << 7;
    pub const NULL: u64 = 1 << 8;
    pub const LDS_DIRECT: u64 = 1 << 9;
    /// A read-only value, such as `scc`.
    pub const STATUS: u64 = 1 << 10;
    /// The base or limit of an address space.
    pub const APERTURE: u64 = 1 << 11;
    /// An integer from -16 to 64, which is an inline constant of every type.
    pub const SMALL: u64 = 1 << 12;
    /// Any other integer.
    pub const INTEGER: u64 = 1 << 13;
    pub const FLOAT: u64 = 1 << 14;
    /// An expression with no value yet.
    pub const SYMBOL: u64 = 1 << 15;
    pub const OFF: u64 = 1 << 16;
    /// Image addresses in brackets.
    pub const LIST: u64 = 1 << 17;
    /// A modifier, or an operand with a syntax of its own: its role says which.
    pub const NAMED: u64 = 1 << 18;
    /// Only slots have this bit. It says that a constant that is not inline may be a literal.
    pub const LITERAL: u64 = 1 << 19;

    pub const NEG: u64 = 1 << 20;
    pub const ABS: u64 = 1 << 21;
    pub const SEXT: u64 = 1 << 22;
    /// Inside `lit(...)`.
    pub const LIT: u64 = 1 << 23;
    pub const LIT64: u64 = 1 << 24;
    /// The `.h` half.
    pub const HIGH_HALF: u64 = 1 << 25;
    /// A vector register from 128 up.
    pub const UPPER: u64 = 1 << 26;
    /// A vector tuple that starts at an odd register.
    pub const ODD: u64 = 1 << 27;
    /// One of `s0`, `s1` and so on.
    pub const NUMBERED: u64 = 1 << 28;
    /// An expression that is more than one symbol.
    pub const COMPOUND: u64 = 1 << 29;
    /// A register that LLVM knows and no instruction takes.
    pub const UNUSABLE: u64 = 1 << 30;
    /// Set by the encoder on a literal such as `lit(1)`, which LLVM leaves out when it counts the
    /// literals of an instruction, because its value could be inline.
    pub const UNCHECKED: u64 = 1 << 31;

    pub const VECTOR: u64 = VGPR | HALF | AGPR;
    pub const SCALAR: u64 = SGPR | VCC | EXEC | EXEC_HI | M0 | STATUS | APERTURE;
    pub const REGISTER: u64 = VECTOR | SCALAR | NULL | LDS_DIRECT;
    pub const CONSTANT: u64 = SMALL | INTEGER | FLOAT;
    pub const INPUT_MODIFIERS: u64 = NEG | ABS | SEXT;
    pub const WIDTHS: u64 = !0 << 32;
    /// The kinds of the registers that are encoded by their code alone.
    pub const PLAIN_VECTOR: u64 = VGPR | HALF | UPPER | ODD | WIDTHS;
    pub const PLAIN_SCALAR: u64 = SGPR | NUMBERED | VCC | EXEC | EXEC_HI | M0 | NULL | WIDTHS;

    /// The bit for a register of this many dwords, from 1 to 32.
    pub const fn width(dwords: u8) -> u64 {
        1 << (31 + dwords)
    }
}

/// The source code that stands for the literal after an instruction.
pub(crate) const LITERAL_CODE: u16 = 255;
pub(crate) const LITERAL64_CODE: u16 = 254;
pub(crate) const VCC_CODE: u16 = 106;
/// The source code of `v0`.
pub(crate) const VECTOR_CODE: u16 = 256;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Operand {
    pub kind: u64,
    /// A constant as written (a float as the bits of a double), a modifier's value, or an
    /// expression's handle. Encoding turns a constant into the bits of its slot's type.
    pub value: i64,
    pub span: Span,
    /// What a 9-bit source field holds for this register or constant.
    pub code: u16,
    pub dwords: u8,
    /// Which modifier this is; `Role::None` for an ordinary operand.
    pub tag: Role,
    /// The slot that took it, once a form has matched.
    pub slot: u8,
    /// How many entries a modifier's list has.
    pub entries: u8,
}

impl Operand {
    #[inline]
    pub fn named(tag: Role, value: i64) -> Operand {
        Operand {
            kind: kind::NAMED,
            tag,
            value,
            ..Operand::default()
        }
    }

    #[inline]
    pub fn integer(value: i64) -> Operand {
        let kind = if (-16..=64).contains(&value) {
            kind::SMALL
        } else {
            kind::INTEGER
        };
        Operand {
            kind,
            value,
            ..Operand::default()
        }
    }

    /// `vcc`, or with one dword `vcc_lo`.
    #[inline]
    pub fn vcc(dwords: u8) -> Operand {
        Operand {
            kind: kind::VCC | kind::width(dwords),
            code: VCC_CODE,
            dwords,
            ..Operand::default()
        }
    }

    #[inline]
    pub fn is(&self, kinds: u64) -> bool {
        self.kind & kinds != 0
    }

    /// Whether it took the instruction's literal. Only known once encoded.
    #[inline]
    pub fn is_literal(&self) -> bool {
        self.is(kind::CONSTANT | kind::SYMBOL) && matches!(self.code, LITERAL_CODE | LITERAL64_CODE)
    }

    /// The number of a vector register.
    #[inline]
    pub fn index(&self) -> u16 {
        self.code - VECTOR_CODE
    }

    /// Whether two registers of one file have a dword in common.
    pub fn overlaps(&self, other: &Operand) -> bool {
        let end = |operand: &Operand| operand.code + u16::from(operand.dwords);
        self.is(kind::AGPR) == other.is(kind::AGPR)
            && self.code < end(other)
            && other.code < end(self)
    }
}
