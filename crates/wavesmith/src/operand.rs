use std::fmt;

use wavesmith_isa::Value;

use crate::Target;

/// An operand or a modifier of an [`Instruction`](crate::Instruction).
///
/// ```
/// use wavesmith::OperandValue;
///
/// // v_add_f32_e64 v0, -|v1|, 1.0 clamp
/// let code = [0x00, 0x81, 0x01, 0xd1, 0x01, 0xe5, 0x01, 0x20];
/// let operands = wavesmith::decode(&code, "gfx942".parse()?).next().unwrap()?.operands();
/// let names: Vec<_> = operands.iter().map(|it| it.name()).collect();
/// assert_eq!(names, ["dst", "src0", "src1", "clamp"]);
///
/// let source = &operands[1];
/// assert_eq!(source.registers().unwrap().to_string(), "v1");
/// assert!(source.is_negated() && source.is_absolute());
/// assert!(!source.is_sign_extended() && !source.is_in_second_half());
/// assert_eq!(operands[2].value(), OperandValue::Constant(1f32.to_bits().into()));
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Operand {
    inner: wavesmith_isa::Operand,
    target: Target,
}

/// What an [`Operand`] holds.
///
/// ```
/// use wavesmith::OperandValue;
///
/// // global_load_dword v1, v[2:3], off offset:-8
/// let code = [0xf8, 0x9f, 0x50, 0xdc, 0x02, 0x00, 0x7f, 0x01];
/// let operands = wavesmith::decode(&code, "gfx942".parse()?).next().unwrap()?.operands();
/// assert!(matches!(operands[1].value(), OperandValue::Registers(it) if it.count() == 2));
/// assert_eq!(operands[2].value(), OperandValue::Off);
/// assert_eq!(operands[3].value(), OperandValue::Constant(-8));
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OperandValue {
    /// One register, or several in a row.
    Registers(Registers),
    /// An integer; the bits of a float, at the operand's size; or the number that a modifier or
    /// an operand such as `vmcnt(0)` stands for. Only as many bits count as the operand has.
    Constant(i64),
    /// The register `null`.
    Null,
    /// The word `off`.
    Off,
}

/// One register, or several in a row. It displays as in source: `v[4:7]`, `vcc`, `v1.h`.
///
/// ```
/// use wavesmith::RegisterFile;
///
/// // s_load_dwordx2 s[0:1], s[0:1], 0x0
/// let code = [0x00, 0x00, 0x06, 0xc0, 0x00, 0x00, 0x00, 0x00];
/// let load = wavesmith::decode(&code, "gfx942".parse()?).next().unwrap()?;
/// let result = load.writes()[0];
/// assert_eq!((result.file(), result.first(), result.count()), (RegisterFile::Scalar, 0, 2));
/// assert_eq!((result.to_string(), result.half()), ("s[0:1]".into(), None));
/// assert!(result.overlaps(&load.reads()[0]));
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Registers {
    run: wavesmith_isa::Registers,
    half: Option<wavesmith_isa::Half>,
    target: Target,
}

/// Where [`Registers`] are.
///
/// ```
/// use wavesmith::RegisterFile;
///
/// // v_accvgpr_read_b32 v0, a1
/// let code = [0x00, 0x40, 0xd8, 0xd3, 0x01, 0x01, 0x00, 0x18];
/// let copy = wavesmith::decode(&code, "gfx942".parse()?).next().unwrap()?;
/// assert_eq!(copy.writes()[0].file(), RegisterFile::Vector);
/// assert_eq!(copy.reads()[0].file(), RegisterFile::Accumulation);
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RegisterFile {
    /// `v0` and up.
    Vector,
    /// `a0` and up.
    Accumulation,
    /// `s0` and up, then the registers with names, such as `vcc` and `exec`.
    Scalar,
}

/// Sixteen bits of a vector register.
///
/// ```
/// use wavesmith::Half;
///
/// // v_mov_b16 v0.h, v1.l
/// let code = [0x01, 0x39, 0x00, 0x7f];
/// let copy = wavesmith::decode(&code, "gfx1100".parse()?).next().unwrap()?;
/// assert_eq!(copy.writes()[0].half(), Some(Half::High));
/// assert_eq!(copy.reads()[0].half(), Some(Half::Low));
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    /// Bits 0 to 15.
    Low,
    /// Bits 16 to 31.
    High,
}

impl Operand {
    pub(crate) fn new(inner: wavesmith_isa::Operand, target: Target) -> Operand {
        Operand { inner, target }
    }

    /// Its part in the instruction, such as `dst`, `src0` or `offset`.
    pub fn name(&self) -> &'static str {
        self.inner.role.name()
    }

    /// What it holds, before `neg`, `abs` and `sext`.
    pub fn value(&self) -> OperandValue {
        match self.inner.value {
            Value::Registers(run, half) => {
                OperandValue::Registers(Registers::new(run, half, self.target))
            }
            Value::Constant(value) => OperandValue::Constant(value),
            Value::Null => OperandValue::Null,
            Value::Off => OperandValue::Off,
            Value::Symbol => unreachable!("bytes hold no symbols"),
        }
    }

    /// Its value, if that is registers.
    pub fn registers(&self) -> Option<Registers> {
        match self.value() {
            OperandValue::Registers(registers) => Some(registers),
            _ => None,
        }
    }

    /// As in `-v1`.
    pub fn is_negated(&self) -> bool {
        self.inner.neg
    }

    /// As in `|v1|`.
    pub fn is_absolute(&self) -> bool {
        self.inner.abs
    }

    /// As in `sext(v1)`.
    pub fn is_sign_extended(&self) -> bool {
        self.inner.sext
    }

    /// Whether it comes after the `::` of a dual-issue instruction.
    pub fn is_in_second_half(&self) -> bool {
        self.inner.is_in_second_half
    }
}

impl PartialEq for Operand {
    fn eq(&self, other: &Operand) -> bool {
        let shown = |it: &Operand| {
            let flags = [
                it.inner.neg,
                it.inner.abs,
                it.inner.sext,
                it.inner.is_in_second_half,
            ];
            (it.inner.role, it.value(), flags)
        };
        shown(self) == shown(other)
    }
}

impl Eq for Operand {}

impl fmt::Debug for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.inner.fmt(f)
    }
}

impl Registers {
    pub(crate) fn new(
        run: wavesmith_isa::Registers,
        half: Option<wavesmith_isa::Half>,
        target: Target,
    ) -> Registers {
        Registers { run, half, target }
    }

    /// Where they are.
    pub fn file(&self) -> RegisterFile {
        match self.run.file() {
            wavesmith_isa::RegisterFile::Vector => RegisterFile::Vector,
            wavesmith_isa::RegisterFile::Accumulation => RegisterFile::Accumulation,
            _ => RegisterFile::Scalar,
        }
    }

    /// The number of the first. A register with a name has the number that encodes it: 106 for
    /// `vcc_lo`, 126 for `exec_lo`, 253 for `scc`.
    pub fn first(&self) -> u32 {
        self.run.location().1.into()
    }

    /// How many, of 32 bits each.
    pub fn count(&self) -> u32 {
        self.run.count.into()
    }

    /// Present if only one half is used.
    pub fn half(&self) -> Option<Half> {
        self.half.map(|half| match half {
            wavesmith_isa::Half::Low => Half::Low,
            wavesmith_isa::Half::High => Half::High,
        })
    }

    /// Whether the two have any bit in common.
    pub fn overlaps(&self, other: &Registers) -> bool {
        self.run.overlaps(other.run) && self.half.zip(other.half).is_none_or(|(a, b)| a == b)
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.run.spell(self.half, &self.target.0))
    }
}

impl fmt::Debug for Registers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
