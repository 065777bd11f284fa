use std::fmt;
use std::iter::FusedIterator;

use wavesmith_isa::{Inst, Opcode, Tags, Value};

use crate::{Error, Operand, Registers, Target};

/// Reads bare machine code, one instruction after another. For the code in a code object, see
/// [`Kernel::instructions`](crate::Kernel::instructions).
///
/// ```
/// let code = [0x01, 0x05, 0x00, 0x02, 0x00, 0x00, 0x81, 0xbf];
/// let mut lines = Vec::new();
/// for instruction in wavesmith::decode(&code, "gfx942".parse()?) {
///     lines.push(instruction?.to_string());
/// }
/// assert_eq!(lines, ["v_add_f32_e32 v0, v1, v2", "s_endpgm"]);
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub fn decode(code: &[u8], target: Target) -> Instructions<'_> {
    Instructions {
        code,
        offset: 0,
        target,
    }
}

/// The iterator of [`decode`]. After bytes that are no instruction, it goes on with the next.
///
/// ```
/// let code = [0xff, 0xff, 0xff, 0xff, 0x00, 0x00, 0x81, 0xbf];
/// let mut instructions = wavesmith::decode(&code, "gfx942".parse()?);
/// assert!(instructions.next().unwrap().is_err());
/// assert_eq!(instructions.next().unwrap()?.mnemonic(), "s_endpgm");
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Instructions<'a> {
    code: &'a [u8],
    offset: usize,
    target: Target,
}

/// One instruction. It displays as LLVM prints it.
///
/// ```
/// // s_cbranch_scc1 -3
/// let code = [0xfd, 0xff, 0x85, 0xbf];
/// let branch = wavesmith::decode(&code, "gfx942".parse()?).next().unwrap()?;
/// assert_eq!((branch.mnemonic(), branch.second_mnemonic()), ("s_cbranch_scc1", None));
/// assert_eq!((branch.offset(), branch.size(), branch.bytes()), (0, 4, &code[..]));
/// assert_eq!(branch.branch_offset(), Some(-12));
/// assert_eq!(branch.operands()[0].name(), "label");
/// assert_eq!(branch.reads()[0].to_string(), "scc");
/// assert!(branch.writes().is_empty());
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone)]
pub struct Instruction<'a> {
    inst: Inst,
    bytes: &'a [u8],
    offset: usize,
    target: Target,
}

/// Bytes that are no instruction of the GPU. It displays as the reason.
///
/// ```
/// let code = [0x00, 0x00, 0x81, 0xbf, 0x00];
/// let rest = wavesmith::decode(&code, "gfx942".parse()?).last().unwrap().unwrap_err();
/// assert_eq!((rest.offset(), rest.size()), (4, 1));
/// assert!(rest.to_string().contains("ends inside"));
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undecodable {
    offset: usize,
    why: wavesmith_isa::Undecodable,
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Result<Instruction<'a>, Undecodable>;

    fn next(&mut self) -> Option<Self::Item> {
        let (offset, target) = (self.offset, self.target);
        let rest = Some(&self.code[offset..]).filter(|it| !it.is_empty())?;
        let mut inst = Inst::default();
        match inst.decode_as_hardware(&target.0, rest) {
            Err(why) => {
                self.offset += why.size;
                Some(Err(Undecodable { offset, why }))
            }
            Ok(()) => {
                self.offset += inst.size();
                Some(Ok(Instruction {
                    bytes: &rest[..inst.size()],
                    inst,
                    offset,
                    target,
                }))
            }
        }
    }
}

impl FusedIterator for Instructions<'_> {}

impl<'a> Instruction<'a> {
    /// Without a suffix such as `_e32`.
    pub fn mnemonic(&self) -> &'static str {
        self.inst.opcode().mnemonic()
    }

    /// In a dual-issue instruction, the mnemonic after the `::`.
    pub fn second_mnemonic(&self) -> Option<&'static str> {
        self.inst.second_opcode().map(Opcode::mnemonic)
    }

    /// In bytes, from the start of the code.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// In bytes, with any literal.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// As they are in the code. The text assembles to these, but for bits that nothing uses.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The operands, then the modifiers, in the order of the text. A list of image addresses gives
    /// one for each entry. An optional one at its default may be left out.
    pub fn operands(&self) -> Vec<Operand> {
        let operands = self.typed().operands.into_iter();
        let shown = operands.filter(|it| it.is_written || it.registers().is_some());
        shown.map(|it| Operand::new(it, self.target)).collect()
    }

    /// Where a branch goes, in bytes from the end of this instruction.
    pub fn branch_offset(&self) -> Option<i64> {
        self.inst.branch_offset()
    }

    /// The registers that it reads: those that the text names, then others such as `exec`, `scc`
    /// and `m0`. A register that is reached through an index is listed as if that were 0.
    pub fn reads(&self) -> Vec<Registers> {
        self.accessed(Tags::READS)
    }

    /// The registers that it writes, as for [`reads`](Instruction::reads).
    pub fn writes(&self) -> Vec<Registers> {
        self.accessed(Tags::WRITES)
    }

    fn typed(&self) -> wavesmith_isa::Instruction {
        wavesmith_isa::Instruction::new(&self.inst, &self.target.0)
    }

    fn accessed(&self, access: Tags) -> Vec<Registers> {
        let (instruction, mut all) = (self.typed(), Vec::new());
        for used in instruction
            .uses_with(access)
            .filter(|it| !it.has(Tags::HWREG))
        {
            // An operand such as `vccz` is given as itself, and not as the registers behind it.
            let stands_in = used.has(Tags::ZERO_FLAG | Tags::LDS_DIRECT | Tags::SCRATCH_BASE);
            let run = match used
                .operand
                .map(|it| instruction.operands[usize::from(it)].value)
            {
                Some(Value::Registers(named, _)) if stands_in => named,
                _ => used.registers,
            };
            let registers = Registers::new(run, used.half(), self.target);
            if !all.contains(&registers) {
                all.push(registers);
            }
        }
        all
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = Vec::new();
        self.inst.print_plain(&self.target.0, &mut text);
        f.pad(String::from_utf8_lossy(&text).trim_end())
    }
}

impl fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#x}: {self}", self.offset)
    }
}

impl Undecodable {
    /// In bytes, from the start of the code.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// How many bytes were passed over.
    pub fn size(&self) -> usize {
        self.why.size
    }
}

impl fmt::Display for Undecodable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "at offset {:#x}, {}", self.offset, self.why)
    }
}

impl std::error::Error for Undecodable {}

impl From<Undecodable> for Error {
    fn from(bytes: Undecodable) -> Error {
        Error::unplaced("undecodable-instruction", bytes.to_string())
    }
}
