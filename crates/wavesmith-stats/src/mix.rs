//! What a stretch of code is made of, with each instruction counted once.

use wavesmith_isa::{Counter, Instruction, Opcode, Role, Tags, Target, Traits, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Matrix,
    Vector,
    Scalar,
    Lds,
    VectorMemory,
    ScalarMemory,
    Branch,
    Wait,
    Barrier,
    Nop,
    Other,
}

/// An instruction is of the first class whose traits it has.
const CLASSES: [(Traits, Class); 11] = [
    (Traits::MFMA, Class::Matrix),
    (Traits::WMMA, Class::Matrix),
    (Traits::VALU, Class::Vector),
    (Traits::LDS, Class::Lds),
    (Traits::VMEM, Class::VectorMemory),
    (Traits::TENSOR, Class::VectorMemory),
    (Traits::SMEM, Class::ScalarMemory),
    (Traits::WAIT, Class::Wait),
    (Traits::BARRIER, Class::Barrier),
    (Traits::FILLER, Class::Nop),
    (Traits::SALU, Class::Scalar),
];

impl Class {
    /// Each with its name.
    pub const ALL: [(Class, &str); 11] = [
        (Class::Matrix, "matrix"),
        (Class::Vector, "vector"),
        (Class::Scalar, "scalar"),
        (Class::Lds, "lds"),
        (Class::VectorMemory, "vector_memory"),
        (Class::ScalarMemory, "scalar_memory"),
        (Class::Branch, "branch"),
        (Class::Wait, "wait"),
        (Class::Barrier, "barrier"),
        (Class::Nop, "nop"),
        (Class::Other, "other"),
    ];

    pub fn of(instruction: &Instruction) -> Class {
        let branches = Traits::JUMP | Traits::BRANCH | Traits::CALL | Traits::INDIRECT;
        match CLASSES.iter().find(|it| instruction.is(it.0)) {
            _ if instruction.is(branches) => Class::Branch,
            Some((_, Class::Scalar)) if instruction.is(Traits::CONTROL) => Class::Other,
            found => found.map_or(Class::Other, |it| it.1),
        }
    }
}

/// In bytes, for a wave with all its lanes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub read: u64,
    pub written: u64,
}

/// The instructions that wait for one counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub counter: Counter,
    pub count: u64,
    /// Those that leave nothing in flight.
    pub to_zero: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Mix {
    pub instructions: u64,
    /// Of their code.
    pub size: u64,
    classes: [u64; Class::ALL.len()],
    /// Through vector memory instructions, scratch memory too.
    pub memory: Traffic,
    pub lds: Traffic,
    pub scalar_memory: Traffic,
    /// Of the matrix instructions whose passes are known.
    pub passes: u64,
    /// In the order of their counters.
    pub waits: Vec<Wait>,
    /// Those of `s_nop`.
    pub wait_states: u64,
}

impl Traffic {
    fn add(&mut self, other: Traffic) {
        self.read += other.read;
        self.written += other.written;
    }
}

impl Mix {
    pub fn count(&self, class: Class) -> u64 {
        self.classes[class as usize]
    }

    pub(crate) fn add(&mut self, instruction: &Instruction, target: &Target) {
        let class = Class::of(instruction);
        self.instructions += 1;
        self.size += u64::from(instruction.size);
        self.classes[class as usize] += 1;
        self.passes += u64::from(instruction.passes);
        if instruction.opcode == Opcode::s_nop {
            self.wait_states += u64::from(instruction.wait_states());
        } else if class == Class::Wait {
            for (counter, count) in instruction.waits.iter() {
                let (count, to_zero) = (1, (count == 0).into());
                self.add_wait(Wait {
                    counter,
                    count,
                    to_zero,
                });
            }
        } else if instruction.is_memory() && !instruction.is(Traits::CROSSBAR) {
            self.add_access(instruction, target);
        }
    }

    fn add_access(&mut self, instruction: &Instruction, target: &Target) {
        let is_scalar = instruction.is(Traits::SMEM);
        let lanes = if is_scalar { 1 } else { target.lanes().into() };
        let width = instruction.opcode.width().map(|it| match it {
            Width::B8 => 1,
            Width::B16 => 2,
            Width::B32 => 4,
            Width::B64 => 8,
            Width::B96 => 12,
            Width::B128 => 16,
        });
        if instruction.is(Traits::TO_LDS)
            || instruction.is(Traits::ASYNC) && instruction.is(Traits::VMEM)
        {
            let bytes = lanes * width.unwrap_or(4);
            let (from, to) = match instruction.is(Traits::STORE) {
                true => (&mut self.lds, &mut self.memory),
                false => (&mut self.memory, &mut self.lds),
            };
            from.read += bytes;
            to.written += bytes;
            return;
        }
        let bytes = |tags, spare: u64| {
            let words = instruction
                .uses_with(tags)
                .map(|it| u64::from(it.registers.count));
            match words.sum::<u64>().saturating_sub(spare) {
                0 => 0,
                words => lanes * width.unwrap_or(4 * words),
            }
        };
        let has_status = instruction.modifier(Role::Tfe) != 0;
        let traffic = Traffic {
            read: bytes(Tags::RESULT, has_status.into()),
            written: bytes(Tags::DATA, 0) >> u8::from(instruction.is(Traits::SWAP_IF_EQUAL)),
        };
        match () {
            _ if is_scalar => self.scalar_memory.add(traffic),
            _ if instruction.is(Traits::LDS) => self.lds.add(traffic),
            _ => self.memory.add(traffic),
        }
    }

    fn add_wait(&mut self, wait: Wait) {
        let key = |it: &Wait| it.counter as usize;
        match self.waits.binary_search_by_key(&key(&wait), key) {
            Ok(at) => {
                self.waits[at].count += wait.count;
                self.waits[at].to_zero += wait.to_zero;
            }
            Err(at) => self.waits.insert(at, wait),
        }
    }

    pub(crate) fn absorb(&mut self, other: &Mix) {
        self.instructions += other.instructions;
        self.size += other.size;
        (self.classes.iter_mut().zip(other.classes)).for_each(|(count, more)| *count += more);
        self.memory.add(other.memory);
        self.lds.add(other.lds);
        self.scalar_memory.add(other.scalar_memory);
        self.passes += other.passes;
        other.waits.iter().for_each(|&it| self.add_wait(it));
        self.wait_states += other.wait_states;
    }
}
