//! Looks into one wave as it runs.

use wavesmith_isa::{RegisterFile, Registers, Role, Tags};
use wavesmith_object::Error;
use wavesmith_program::Site;
use wavesmith_text::name;

use crate::Launch;
use crate::code::Op;
use crate::image::Image;
use crate::kernel::Kernel;
use crate::meaning::{Meaning, Type, meaning};
use crate::ops::matrix::Element;
use crate::wave::Wave;

/// Registers, of which some depend on the GPU and the size of its waves.
#[derive(Clone, Copy, Debug)]
pub enum Named {
    Fixed(Registers),
    /// VCC or EXEC, by its first code.
    Mask(u16),
    M0,
}

pub struct Watch<'a> {
    /// The first that runs, if absent.
    pub group: Option<[u32; 3]>,
    pub wave: u32,
    /// Whether to report each instruction after it has run, with the registers that it wrote.
    pub traces: bool,
    /// Registers to report whenever the wave comes to one of the places.
    pub probes: Vec<(Vec<Site>, &'a [Named])>,
    pub report: &'a (dyn Fn(Sight) + Sync),
}

pub struct Sight {
    pub site: Site,
    pub group: [u32; 3],
    /// Its index, or nothing for a step of the trace.
    pub probe: Option<usize>,
    pub readings: Vec<Reading>,
}

pub struct Reading {
    /// The name of each register, and its value in each lane. A scalar register has only one.
    pub registers: Vec<(String, Vec<u32>)>,
    /// The bits of the floats that the instruction put there, if it did.
    pub float_bits: Option<u32>,
}

pub(crate) struct Watcher<'a> {
    watch: &'a Watch<'a>,
    group: [u32; 3],
    /// With addresses.
    probes: Vec<(Vec<u64>, Vec<Registers>)>,
    kernel: &'a Kernel,
    image: &'a Image,
}

impl<'a> Watcher<'a> {
    pub fn new(
        watch: &'a Watch<'a>,
        launch: &Launch,
        kernel: &'a Kernel,
        image: &'a Image,
    ) -> Result<Watcher<'a>, Error> {
        let refuse = |message: String| Error::new(name::BAD_LAUNCH, message);
        let first = launch
            .only_groups
            .iter()
            .min_by_key(|&&[x, y, z]| [z, y, x]);
        let group @ [x, y, z] = watch.group.or(first.copied()).unwrap_or_default();
        let runs = match first {
            Some(_) => launch.only_groups.contains(&group),
            None => (0..3).all(|axis| group[axis] < launch.groups[axis]),
        };
        let last = kernel.waves_in(launch)? - 1;
        if !runs {
            return Err(refuse(format!("workgroup {x},{y},{z} does not run")));
        } else if watch.wave > last {
            let message = format!("a workgroup's last wave is {last}, not {}", watch.wave);
            return Err(refuse(message));
        }
        let resolve = |named: &Named| {
            let registers = match *named {
                Named::Fixed(registers) => registers,
                Named::Mask(first) => Registers::lane_mask(first, &kernel.target),
                Named::M0 => Registers::m0(&kernel.target),
            };
            kernel.lack_of(registers).map_or(Ok(registers), |lack| {
                Err(refuse(format!("{registers} is to be printed, and {lack}")))
            })
        };
        let probes = watch.probes.iter().map(|(sites, names)| {
            let addresses = sites.iter().filter_map(|&it| image.address_of(it));
            let registers = names.iter().map(resolve).collect::<Result<_, _>>()?;
            Ok((addresses.collect(), registers))
        });
        Ok(Watcher {
            watch,
            group,
            probes: probes.collect::<Result<_, Error>>()?,
            kernel,
            image,
        })
    }

    pub fn follows(&self, group: [u32; 3], wave: usize) -> bool {
        (group, wave) == (self.group, self.watch.wave as usize)
    }

    pub fn before(&self, wave: &Wave) {
        for (index, (addresses, registers)) in self.probes.iter().enumerate() {
            if addresses.contains(&wave.pc) {
                let readings = registers.iter().map(|&it| self.read(wave, it, None));
                self.report(wave.pc, Some(index), readings.collect());
            }
        }
    }

    pub fn after(&self, address: u64, op: &Op, wave: &Wave) {
        if !self.watch.traces {
            return;
        }
        let instruction = &op.instruction;
        let written = instruction.uses_with(Tags::WRITES);
        let written = written.filter(|it| it.registers.file() != RegisterFile::Hardware);
        let readings = written.map(|used| {
            let operand = used.operand.map(|it| instruction.operands[usize::from(it)]);
            let result = operand.filter(|it| it.role == Role::Dst);
            let opcode = result.and_then(|it| match it.is_in_second_half {
                true => instruction.second,
                false => Some(instruction.opcode),
            });
            let float_bits = match opcode.and_then(meaning) {
                Some(Meaning::Formula(index, _)) => {
                    let result = crate::meaning::Formula::at(index).result;
                    (result.is_float() && result != Type::Bf16).then(|| result.bits())
                }
                Some(Meaning::Matrix(product)) => match product.elements[3] {
                    it @ (Element::F16 | Element::F32 | Element::F64) => Some(it.bits() as u32),
                    _ => None,
                },
                _ => None,
            };
            self.read(wave, used.registers, float_bits)
        });
        self.report(address, None, readings.collect());
    }

    fn read(&self, wave: &Wave, registers: Registers, float_bits: Option<u32>) -> Reading {
        let each = registers.range().map(Registers::one).map(|register| {
            let lanes = |index: u16| wave.vgprs[usize::from(index)][..wave.lanes()].to_vec();
            let values = match register.location() {
                (RegisterFile::Vector, index) => lanes(index),
                (RegisterFile::Accumulation, index) => lanes(self.kernel.vgprs + index),
                (_, code) => vec![wave.scalar(code as u8)],
            };
            (register.spell(None, &self.kernel.target), values)
        });
        Reading {
            registers: each.collect(),
            float_bits,
        }
    }

    fn report(&self, address: u64, probe: Option<usize>, readings: Vec<Reading>) {
        if let Some(site) = self.image.site_of(address) {
            (self.watch.report)(Sight {
                site,
                group: self.group,
                probe,
                readings,
            });
        }
    }
}
