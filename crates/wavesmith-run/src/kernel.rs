//! The kernel that is to run, and what each of its waves starts with.

use wavesmith_isa::{Features, RegisterFile, Registers, Target};
use wavesmith_object::{Error, metadata};
use wavesmith_program::{Input, Inputs, Kind, Program, Routine};
use wavesmith_text::name;

use crate::Launch;
use crate::image::Image;
use crate::meaning::Mode;
use crate::memory::{Fixed, SCRATCH, base_of};
use crate::wave::{Banks, EXEC, Lanes, VCC, Wave};

const LARGEST_GROUP: u64 = 1024;
/// What a lane gets for a stack whose size the compiler could not work out.
const DYNAMIC_STACK: u64 = 16 << 10;

pub struct Kernel {
    pub name: String,
    pub target: Target,
    /// Empty if the object has none for it.
    pub metadata: metadata::Kernel,
    pub vgprs: u16,
    pub agprs: u16,
    pub fixed_lds: u32,
    pub argument_size: u32,
    /// In bytes for each lane.
    pub scratch: u64,
    pub entry: u64,
    pub descriptor_address: u64,
    inputs: Inputs,
    mode: Mode,
}

fn choose<'p, 'a>(
    program: &'p Program<'a>,
    wanted: Option<&str>,
) -> Result<&'p Routine<'a>, Error> {
    let kernels = Vec::from_iter(program.routines.iter().filter(|it| it.is_kernel()));
    let mut fitting = kernels
        .iter()
        .filter(|it| wanted.is_none_or(|name| it.name == name.as_bytes()));
    let error = match (fitting.next(), fitting.next(), wanted) {
        (Some(kernel), None, _) => return Ok(kernel),
        (Some(_), ..) => Error::new(
            name::AMBIGUOUS_KERNEL,
            format!("there are {} kernels, so one must be named", kernels.len()),
        ),
        (None, _, Some(wanted)) => Error::new(
            name::UNKNOWN_KERNEL,
            format!("there is no kernel called `{wanted}`"),
        ),
        (None, ..) => Error::new(name::UNKNOWN_KERNEL, "there is no kernel to run"),
    };
    let names = Vec::from_iter(
        kernels
            .iter()
            .take(20)
            .map(|it| format!("`{}`", it.name.escape_ascii())),
    );
    Err(error.with_help(match kernels.len() {
        0 => "a kernel needs a descriptor, which `.amdhsa_kernel` makes".into(),
        count if count > names.len() => format!("the first kernels are {}", names.join(", ")),
        _ => format!("the kernels are {}", names.join(", ")),
    }))
}

/// The GPU of the launch's kernel, with its wave size.
pub fn target_of(program: &Program, launch: &Launch) -> Result<Target, Error> {
    Ok(choose(program, launch.kernel.as_deref())?.target)
}

impl Kernel {
    pub fn find(program: &Program, image: &Image, wanted: Option<&str>) -> Result<Kernel, Error> {
        let routine = choose(program, wanted)?;
        let (target, name) = (
            routine.target,
            String::from_utf8_lossy(routine.name).into_owned(),
        );
        if !target.has(Features::GFX8) {
            return Err(Error::new(
                name::NO_MEANING,
                format!("Wavesmith runs code for gfx8 and later, and this is for {target}"),
            ));
        }
        // Current firmware preloads arguments, and so takes the last entry.
        let entry = routine.entries().last().unwrap_or(routine.first_entry());
        let address = image
            .address_of(entry.site)
            .filter(|&it| image.code_at(it).is_some());
        let (Kind::Kernel(descriptor, site), Some(inputs), Some(entry)) =
            (routine.kind, routine.inputs(entry), address)
        else {
            return Err(Error::new(
                name::UNKNOWN_KERNEL,
                format!("`{name}` has no code"),
            ));
        };
        let field = |name: &str| descriptor.get(&target, name).unwrap_or(0) as u32;
        let mut described = metadata::kernels(program.object)?.into_iter();
        let metadata =
            described.find(|it| it.symbol.strip_suffix(".kd").unwrap_or(&it.name) == name);
        let metadata = metadata.unwrap_or_default();
        let all = descriptor.vgprs(&target) as u16;
        let (vgprs, agprs) = match field("accum_offset") as u16 {
            0 if target.has(Features::MATRIX) => (all, all),
            0 => (all, 0),
            offset => (offset.min(all), all.saturating_sub(offset)),
        };
        let has_stack = field("uses_dynamic_stack") != 0 || metadata.uses_dynamic_stack;
        let fixed_scratch = u64::from(field("private_segment_fixed_size")).next_multiple_of(4);
        Ok(Kernel {
            fixed_lds: field("group_segment_fixed_size"),
            argument_size: field("kernarg_size"),
            scratch: fixed_scratch + if has_stack { DYNAMIC_STACK } else { 0 },
            descriptor_address: image.address_of(site).unwrap_or(0),
            mode: Mode::at_start(field, &target),
            name,
            target,
            metadata,
            vgprs,
            agprs,
            entry,
            inputs,
        })
    }

    /// How many waves a workgroup has. A shape that ROCm would refuse is an error.
    pub fn waves_in(&self, launch: &Launch) -> Result<u32, Error> {
        let sizes = launch.group_size.map(u64::from);
        let items = sizes.into_iter().fold(1, u64::saturating_mul);
        let most = Some(self.metadata.max_workgroup_size).filter(|&it| it != 0);
        let most = most.unwrap_or(LARGEST_GROUP).min(LARGEST_GROUP);
        let required = self
            .metadata
            .required_workgroup_size
            .filter(|&it| it != sizes && it != [0; 3]);
        let is_outside = |id: &&[u32; 3]| (0..3).any(|axis| id[axis] >= launch.groups[axis]);
        let is_long = |axis: usize| {
            launch.groups[axis]
                .checked_mul(launch.group_size[axis])
                .is_none()
        };
        let message = match (required, launch.only_groups.iter().find(is_outside)) {
            _ if items == 0 || launch.groups.contains(&0) => "the grid has no work-items".into(),
            _ if items > most => format!(
                "a workgroup of `{}` can have {most} work-items, not {items}",
                self.name
            ),
            (Some([x, y, z]), _) => format!("`{}` needs workgroups of {x},{y},{z}", self.name),
            _ if (0..3).any(is_long) => {
                "a side of the grid must have fewer than 2^32 work-items".into()
            }
            _ if launch.groups[1..].iter().any(|&it| it > 1 << 16) => {
                "a grid can have 65,536 workgroups along y and z".into()
            }
            (_, Some([x, y, z])) => format!("the grid has no workgroup {x},{y},{z}"),
            _ => return Ok((items as u32).div_ceil(self.target.lanes())),
        };
        Err(Error::new(name::BAD_LAUNCH, message))
    }

    /// Says how many registers of their kind a wave has, if these are not among them.
    pub fn lack_of(&self, registers: Registers) -> Option<String> {
        let (first, count, kind) = match registers.location() {
            (RegisterFile::Vector, first) => (first, self.vgprs, "VGPRs"),
            (RegisterFile::Accumulation, first) => (first, self.agprs, "AGPRs"),
            _ => return None,
        };
        (first + u16::from(registers.count) > count)
            .then(|| format!("the descriptor gives the wave {count} {kind}"))
    }

    pub fn new_wave(&self, number: u32) -> Wave {
        Wave {
            vgprs: vec![Lanes::default(); usize::from(self.vgprs + self.agprs)],
            sgprs: [0; _],
            pc: self.entry,
            mode: self.mode,
            banks: Banks::default(),
            skips_vectors: false,
            is_wave64: self.target.lanes() == 64,
            number,
            scratch: vec![0; self.scratch as usize * self.target.lanes() as usize],
            flat_scratch: [0; 2],
        }
    }

    /// A swizzled buffer, in which each lane has every 64th or 32nd word.
    fn scratch_resource(&self) -> u128 {
        let format: u128 = if self.target.has(Features::GFX10) {
            0x2001_6fac
        } else {
            0x000a_4fac
        };
        let index_stride = u128::from(self.target.lanes().ilog2() - 3);
        (format | index_stride << 21 | 1 << 23) << 96
            | u128::from(u32::MAX) << 64
            | 1 << 63
            | u128::from(SCRATCH)
    }

    /// Sets the wave up for a workgroup, as the hardware does.
    pub fn start(&self, wave: &mut Wave, launch: &Launch, group: [u32; 3], arguments: &[u8]) {
        let filler = u32::from_le_bytes([launch.filler(); 4]);
        wave.vgprs.fill(Lanes([filler; 64]));
        wave.sgprs[..usize::from(VCC) + 2].fill(filler);
        wave.sgprs[usize::from(VCC) + 2..].fill(0);
        wave.sgprs[usize::from(Registers::m0(&self.target).first)] = filler;
        wave.scratch.fill(launch.filler());
        wave.skips_vectors = false;
        (wave.pc, wave.mode, wave.banks, wave.flat_scratch) =
            (self.entry, self.mode, Banks::default(), [0; 2]);

        let ([width, height, depth], lanes) = (launch.group_size, self.target.lanes());
        let (first, items) = (wave.number * lanes, width * height * depth);
        wave.set(EXEC, u64::MAX >> (64 - lanes.min(items - first)), true);
        let id = |lane: u32| {
            let item = first + lane;
            [item % width, item / width % height, item / (width * height)]
        };
        for &(registers, input) in &self.inputs.all {
            let mut set_lanes = |value: &dyn Fn([u32; 3]) -> u32| {
                let register = &mut wave.vgprs[usize::from(registers.first - Registers::V0)];
                (0..lanes).for_each(|lane| register[lane as usize] = value(id(lane)));
            };
            let value: u128 = match input {
                Input::WorkitemId(axis) => {
                    set_lanes(&|id| id[usize::from(axis)]);
                    continue;
                }
                Input::WorkitemIds => {
                    set_lanes(&|[x, y, z]| x | y << 10 | z << 20);
                    continue;
                }
                Input::Arguments(offset) => {
                    let words = arguments.as_chunks().0.iter().skip(offset as usize / 4);
                    for (code, word) in registers.range().zip(words) {
                        wave.set(code as u8, u32::from_le_bytes(*word).into(), false);
                    }
                    continue;
                }
                Input::ScratchResource => self.scratch_resource(),
                Input::DispatchPointer => base_of(Fixed::Packet as usize).into(),
                Input::QueuePointer => base_of(Fixed::Queue as usize).into(),
                Input::ArgumentsPointer => base_of(Fixed::Arguments as usize).into(),
                Input::DispatchId | Input::ScratchOffset => 0,
                Input::FlatScratchInit if self.target.has(Features::GFX9) => SCRATCH.into(),
                // An offset, and a size.
                Input::FlatScratchInit => u128::from(self.scratch) << 32,
                Input::ScratchSize => self.scratch.into(),
                Input::GroupId(axis) => group[usize::from(axis)].into(),
                Input::GroupIdsYz => (group[1] | group[2] << 16).into(),
                Input::WaveId => (wave.number << 25).into(),
                Input::GroupInfo => {
                    let number = if self.target.has(Features::GFX103) {
                        wave.number << 20
                    } else {
                        0
                    };
                    (u32::from(wave.number == 0) << 31 | number | items.div_ceil(lanes)).into()
                }
            };
            for (index, code) in registers.range().enumerate() {
                wave.set(code as u8, (value >> (32 * index)) as u64, false);
            }
        }
    }
}
