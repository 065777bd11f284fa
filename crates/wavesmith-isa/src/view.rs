//! What other crates can ask of an instruction, whether it was parsed or decoded.

use crate::Target;
use crate::inst::Inst;
use crate::operand::{Operand, kind};
use crate::tables::{Codec, Slot};
use wavesmith_text::{Cursor, ExprId, Expressions, Extent, Fault, Value};

const VCC_CODE: u16 = 106;

/// The constant that follows an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Literal {
    pub value: u64,
    /// In bytes, from the start of the instruction.
    pub offset: usize,
    pub size: usize,
    /// Whether a symbol in its place gives a literal of the same size.
    pub takes_symbol: bool,
}

/// An operand or a modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    /// As in `tables/forms.txt`: `dst`, `src0`, `offset`.
    pub role: &'static str,
    /// Whether it comes after the `::` of a dual instruction.
    pub is_second_half: bool,
    pub value: ArgumentValue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentValue {
    Registers {
        file: RegisterFile,
        /// For a scalar register, its source code: 106 is `vcc_lo`.
        first: u16,
        count: u8,
        half: Option<Half>,
    },
    /// The bits of a constant at the operand's size, or the value of a field.
    Constant(i64),
    Null,
    Off,
    Symbol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterFile {
    Vector,
    Accumulation,
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    Low,
    High,
}

/// Prints the same text for every symbol.
struct Text<'a>(&'a [u8]);

impl Expressions for Text<'_> {
    fn parse(&mut self, cursor: &mut Cursor, _: Extent) -> Result<Value, Fault> {
        Err(cursor.expected("no expression"))
    }

    fn print(&self, _: ExprId, out: &mut Vec<u8>) {
        out.extend_from_slice(self.0);
    }

    fn report(&mut self, _: Fault) {}
}

fn takes_literal(slot: &Slot, operand: &Operand) -> bool {
    matches!(slot.codec, Codec::Source | Codec::Literal) && operand.is_literal()
}

fn registers(file: RegisterFile, first: u16, count: u8) -> ArgumentValue {
    ArgumentValue::Registers {
        file,
        first,
        count,
        half: None,
    }
}

impl Inst {
    /// Of a dual instruction, that of the first half.
    #[inline]
    pub fn opcode(&self) -> crate::Opcode {
        self.form.opcode()
    }

    /// Without a suffix such as `_e32`.
    #[inline]
    pub fn mnemonic(&self) -> &'static str {
        self.form.name()
    }

    pub fn second_mnemonic(&self) -> Option<&'static str> {
        self.second.map(|(form, _)| form.name())
    }

    /// In bytes.
    #[inline]
    pub fn size(&self) -> usize {
        self.size.into()
    }

    /// Appends an instruction that has no symbol in it.
    #[inline]
    pub fn print_plain(&self, target: &Target, out: &mut Vec<u8>) {
        self.print(target, &Text(b""), out);
    }

    /// Appends the instruction with `text` in place of its branch target or its literal.
    pub fn print_with(&self, target: &Target, text: &[u8], out: &mut Vec<u8>) {
        let mut symbolic = *self;
        for (operand, (slot, _)) in symbolic.operands.iter_mut().zip(self.placed()) {
            if slot.codec == Codec::Branch || takes_literal(slot, operand) {
                operand.kind = kind::SYMBOL;
            }
        }
        symbolic.print(target, &Text(text), out);
    }

    /// Where a branch goes, in bytes from the end of the instruction.
    #[inline]
    pub fn branch_offset(&self) -> Option<i64> {
        let last = self.operands().last().filter(|it| it.is(kind::CONSTANT))?;
        let is_branch =
            self.second.is_none() && self.layout().slot(last.slot).codec == Codec::Branch;
        is_branch.then(|| i64::from(last.value as i16) * 4)
    }

    #[inline]
    pub fn literal(&self) -> Option<Literal> {
        let offset = usize::from(self.layout().size);
        if self.size() == offset {
            return None;
        }
        let mut users = self
            .placed()
            .filter(|(slot, operand)| takes_literal(slot, operand));
        let (slot, operand) = users.next()?;
        let size = self.size() - offset;
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(&self.bytes()[offset..]);
        let takes_symbol = slot.accepts_any(kind::SYMBOL)
            && (slot.element.bits() == 64) == (size == 8)
            && !operand.is(kind::INPUT_MODIFIERS)
            && users.next().is_none();
        Some(Literal {
            value: u64::from_le_bytes(bytes),
            offset,
            size,
            takes_symbol,
        })
    }

    /// The operands and the modifiers that are written, then any VCC that the text leaves out. A
    /// list of image addresses gives one for each entry.
    pub fn arguments(&self) -> impl Iterator<Item = Argument> {
        let split = self.second.map_or(usize::MAX, |(_, split)| split.into());
        let written = self
            .placed()
            .enumerate()
            .flat_map(move |(index, (slot, operand))| {
                let entries = if operand.is(kind::LIST) {
                    operand.entries
                } else {
                    1
                };
                (0..entries).map(move |entry| Argument {
                    role: slot.role.info().name,
                    is_second_half: index >= split,
                    value: self.value_of(operand, entry.into()),
                })
            });
        let implied = self
            .layout()
            .slots()
            .filter(|slot| slot.has(Slot::IMPLIED) && self.operand(slot.role).is_none());
        written.chain(implied.map(|slot| Argument {
            role: slot.role.info().name,
            is_second_half: false,
            value: registers(RegisterFile::Scalar, VCC_CODE, slot.dwords),
        }))
    }

    fn value_of(&self, operand: &Operand, entry: usize) -> ArgumentValue {
        match () {
            _ if operand.is(kind::HALF) => ArgumentValue::Registers {
                file: RegisterFile::Vector,
                first: operand.index(),
                count: 1,
                half: Some(if operand.is(kind::HIGH_HALF) {
                    Half::High
                } else {
                    Half::Low
                }),
            },
            _ if operand.is(kind::VGPR) => {
                registers(RegisterFile::Vector, operand.index(), operand.dwords)
            }
            _ if operand.is(kind::AGPR) => {
                registers(RegisterFile::Accumulation, operand.index(), operand.dwords)
            }
            _ if operand.is(kind::LIST) => {
                let address = self.addresses[entry];
                registers(RegisterFile::Vector, address.index.into(), address.dwords)
            }
            _ if operand.is(kind::NULL) => ArgumentValue::Null,
            _ if operand.is(kind::REGISTER) => {
                registers(RegisterFile::Scalar, operand.code, operand.dwords.max(1))
            }
            _ if operand.is(kind::OFF) => ArgumentValue::Off,
            _ if operand.is(kind::SYMBOL) => ArgumentValue::Symbol,
            _ => ArgumentValue::Constant(operand.value),
        }
    }
}
