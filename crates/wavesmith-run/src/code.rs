//! Decodes an instruction when a wave first comes to it, into what runs it.

use foldhash::HashMap;
use wavesmith_isa::{Event, Inst, Instruction, Modes, RegisterFile, Role, Traits, Value};
use wavesmith_text::name;

use crate::finding::{Result, Stop};
use crate::image::Image;
use crate::kernel::Kernel;
use crate::meaning::{Formula, Meaning, Shape, meaning};
use crate::ops::control::Control;
use crate::ops::lanes::Shuffle;
use crate::ops::matrix::Matrix;
use crate::ops::memory::Access;
use crate::ops::operand::Operands;
use crate::ops::plain::{PlainScalar, PlainVector};
use crate::ops::scalar::Scalar;
use crate::ops::vector::Vector;
use crate::ops::wide::Wide;
use crate::wave::{Banks, Wave};

/// With indexing, a short kernel could decode to any number of different instructions.
const MOST_OPS: usize = 1 << 18;

#[repr(u8)]
pub enum Kind {
    PlainScalar(PlainScalar),
    PlainVector(PlainVector),
    Scalar(Box<Scalar>),
    Vector(Box<Vector>),
    Wide(Box<Wide>),
    Lanes(Box<Shuffle>),
    Memory(Box<Access>),
    Matrix(Box<Matrix>),
    Control(Control),
}

pub struct Op {
    address: u64,
    banks: Banks,
    /// The last two that came after it, which saves most look-ups.
    successors: [usize; 2],
    pub size: u8,
    pub count: u64,
    pub has_waits: bool,
    pub kind: Kind,
    pub instruction: Instruction,
    /// The counters that it raises: if it keeps out of LDS, and if it does not.
    pub events: [Vec<Event>; 2],
}

pub struct Code<'a> {
    kernel: &'a Kernel,
    image: &'a Image,
    ops: Vec<Op>,
    indices: HashMap<(u64, Banks), usize>,
    /// Those of the ops that have been dropped.
    counts: HashMap<u64, u64>,
    inst: Inst,
}

impl<'a> Code<'a> {
    pub fn new(kernel: &'a Kernel, image: &'a Image) -> Code<'a> {
        Code {
            kernel,
            image,
            ops: Vec::new(),
            indices: HashMap::default(),
            counts: HashMap::default(),
            inst: Inst::default(),
        }
    }

    pub fn counts(mut self) -> impl Iterator<Item = (u64, u64)> {
        self.drop_ops();
        self.counts.into_iter().filter(|it| it.1 != 0)
    }

    fn drop_ops(&mut self) {
        self.indices.clear();
        for op in self.ops.drain(..) {
            *self.counts.entry(op.address).or_default() += op.count;
        }
    }

    /// The wave's next instruction. `latest` is the index of its last, and becomes that of this one.
    #[inline(always)]
    pub fn fetch(&mut self, latest: &mut usize, wave: &mut Wave) -> Result<&mut Op> {
        let fits = |index: usize| {
            let op = self.ops.get(index);
            op.is_some_and(|it| it.address == wave.pc && it.banks.is(wave.banks))
        };
        *latest = match self.ops.get(*latest) {
            Some(op) if fits(op.successors[0]) => op.successors[0],
            Some(op) if fits(op.successors[1]) => op.successors[1],
            _ => self.look_up(*latest, wave)?,
        };
        Ok(&mut self.ops[*latest])
    }

    pub fn op(&self, index: usize) -> &Op {
        &self.ops[index]
    }

    #[cold]
    #[inline(never)]
    fn look_up(&mut self, latest: usize, wave: &mut Wave) -> Result<usize> {
        let (address, banks) = (wave.pc, wave.banks);
        let index = match self.indices.get(&(address, banks)) {
            Some(&index) => index,
            None => {
                let Some(bytes) = self
                    .image
                    .code_at(address)
                    .filter(|_| address.is_multiple_of(4))
                else {
                    // The finding is at the instruction that led here.
                    wave.pc = self
                        .ops
                        .get(latest)
                        .map_or(self.kernel.entry, |it| it.address);
                    return Err(Stop::new(
                        name::OUT_OF_BOUNDS,
                        "after this instruction, the wave comes to an address that has no code",
                    ));
                };
                let op = self.decode(bytes, address, banks)?;
                if self.ops.len() == MOST_OPS {
                    self.drop_ops();
                }
                self.indices.insert((address, banks), self.ops.len());
                self.ops.push(op);
                self.ops.len() - 1
            }
        };
        if let Some(op) = self.ops.get_mut(latest) {
            op.successors = [index, op.successors[0]];
        }
        Ok(index)
    }

    fn decode(&mut self, bytes: &[u8], address: u64, banks: Banks) -> Result<Op> {
        let target = &self.kernel.target;
        let decoded = self.inst.decode_as_hardware(target, bytes).or_else(|why| {
            // Compilers after LLVM 22 know of more that the same hardware takes.
            let mut newer = *target;
            newer.use_newer_defaults();
            self.inst.decode_as_hardware(&newer, bytes).map_err(|_| why)
        });
        decoded.map_err(|why| Stop::no_meaning(format_args!("these bytes on {target}: {why}")))?;
        let mut instruction = Instruction::new(&self.inst, target);
        if banks.msb != 0 {
            instruction = instruction.with_vgpr_msb(banks.msb);
        }
        if banks.is_indexing && instruction.is(Traits::VALU) {
            add_index(&mut instruction, banks.indexing);
        }
        let kind = kind_of(&instruction, self.kernel)?;
        let events = [false, true].map(|reaches_lds| {
            let is_flat = instruction.is(Traits::FLAT);
            instruction
                .traits
                .set(Traits::MAY_REACH_LDS, is_flat && reaches_lds);
            match instruction.is_memory() {
                true => instruction.events(target, Modes::NONE).collect(),
                false => Vec::new(),
            }
        });
        let (size, has_waits) = (instruction.size, instruction.waits.iter().next().is_some());
        Ok(Op {
            address,
            banks,
            successors: [0; 2],
            size,
            count: 0,
            has_waits,
            kind,
            instruction,
            events,
        })
    }
}

/// `indexing` has the index in its low byte, and from bit 12 a bit for each operand that gets it.
fn add_index(instruction: &mut Instruction, indexing: u16) {
    for used in instruction
        .uses
        .iter_mut()
        .filter(|it| it.registers.file() == RegisterFile::Vector)
    {
        let Some(operand) = used
            .operand
            .map(|it| &mut instruction.operands[usize::from(it)])
        else {
            continue;
        };
        let bit = [Role::Src0, Role::Src1, Role::Src2, Role::Dst]
            .iter()
            .position(|&it| it == operand.role);
        if bit.is_some_and(|bit| indexing >> (12 + bit) & 1 != 0) {
            used.registers.first += indexing & 0xff;
            operand.value = Value::Registers(used.registers, None);
            instruction.filter |= used.registers.filter();
        }
    }
}

fn kind_of(instruction: &Instruction, kernel: &Kernel) -> Result<Kind> {
    let operands = &Operands::new(instruction, kernel)?;
    let unknown = || Stop::no_meaning(format_args!("`{}`", instruction.opcode));
    Ok(match meaning(instruction.opcode).ok_or_else(unknown)? {
        Meaning::Formula(index, Shape::Atomic) => {
            Kind::Memory(Box::new(Access::atomic(Formula::at(index), operands)?))
        }
        Meaning::Formula(index, shape @ (Shape::Vector | Shape::Packed)) => {
            let vector = Box::new(Vector::new(Formula::at(index), shape, operands)?);
            vector
                .into_plain()
                .map_or_else(Kind::Vector, Kind::PlainVector)
        }
        Meaning::Formula(index, shape) => {
            let scalar = Scalar::new(Formula::at(index), shape, operands)?;
            let plain = scalar.as_plain();
            plain.map_or_else(|| Kind::Scalar(Box::new(scalar)), Kind::PlainScalar)
        }
        Meaning::Memory(transfer) => Kind::Memory(Box::new(Access::new(transfer, operands)?)),
        Meaning::Lanes(kind) => Kind::Lanes(Box::new(Shuffle::new(kind, operands)?)),
        Meaning::Wide(function) => Kind::Wide(Box::new(Wide::new(function, operands)?)),
        Meaning::Matrix(product) => Kind::Matrix(Box::new(Matrix::new(product, operands)?)),
        Meaning::Control(action) => Kind::Control(Control::new(action, operands)?),
    })
}
