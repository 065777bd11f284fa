//! Works out where each lane of a memory instruction goes.

use wavesmith_isa::{Features, Role, SCALE_OFFSET, Traits};

use super::operand::{Operands, Place};
use super::spaces::Location;
use crate::finding::{Result, Stop};
use crate::memory::{PRIVATE_APERTURE, SCRATCH, SHARED_APERTURE};
use crate::wave::{Wave, lanes_in};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Lds,
    /// Scalar loads too.
    Global,
    Flat,
    Scratch,
    Buffer,
    ScalarBuffer,
}

/// The generations that differ in their addresses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Generation {
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx1250,
}

pub struct Address {
    kind: Kind,
    generation: Generation,
    /// The part that is the same in every lane: a pointer, a resource or an offset.
    base: Place,
    /// An index and an offset for a buffer; otherwise only the second.
    index: Place,
    offset: Place,
    is_offset_wide: bool,
    is_offset_signed: bool,
    scalar_offset: Place,
    immediate: i64,
    /// What the offset and the lane's number are multiplied by.
    scale: u64,
    lane_step: u64,
    has_index: bool,
    has_architected_scratch: bool,
    is_scalar: bool,
}

/// A lane's place, and how many bytes from there pass a buffer's range check.
pub type Reach = (Location, u64);

/// The fields of a buffer resource.
struct Resource {
    base: u64,
    stride: u64,
    records: u64,
    /// The bytes of a record that stay together, and how many records are interleaved.
    swizzle: Option<(u64, u64)>,
    adds_lane: bool,
    is_bound: bool,
    check: u64,
}

impl Resource {
    fn read(wave: &Wave, first: u8, generation: Generation) -> Resource {
        let all = u128::from(wave.pair(first)) | u128::from(wave.pair(first.wrapping_add(2))) << 64;
        let field = |start: u32, bits: u32| (all >> start) as u64 & ((1 << bits) - 1);
        if generation == Generation::Gfx1250 {
            return Resource {
                base: field(0, 57),
                stride: field(108, 14) * [1, 4, 8, 32][field(122, 2) as usize],
                records: field(57, 45),
                swizzle: (field(124, 1) != 0).then_some((16, 32)),
                adds_lane: false,
                is_bound: true,
                check: field(125, 1),
            };
        }
        let (element, format) = match generation {
            Generation::Gfx8 => (field(63, 1) * (2 << field(115, 2)), field(111, 4)),
            Generation::Gfx9 => (field(63, 1) * 4, field(111, 4)),
            Generation::Gfx10 => (field(63, 1) * 4, field(108, 7)),
            _ => ([0, 4, 8, 16][field(62, 2) as usize], field(108, 6)),
        };
        Resource {
            base: field(0, 48),
            stride: field(48, 14),
            records: field(64, 32),
            swizzle: (element != 0).then(|| (element, 8 << field(117, 2))),
            adds_lane: field(119, 1) != 0,
            is_bound: format != 0 || field(119, 1) != 0,
            check: field(124, 2),
        }
    }
}

impl Address {
    /// `size` is that of one lane's access. With `is_by_lane`, the lane's number is its index.
    pub fn new(operands: &Operands, size: usize, is_by_lane: bool) -> Result<Address> {
        let (instruction, zero) = (operands.instruction, Place::Constant(0));
        let is_scalar = instruction.is(Traits::SMEM);
        let (kind, base) = match () {
            _ if instruction.is(Traits::LDS) => (Kind::Lds, Role::None),
            _ if is_scalar && operands.count(Role::Base) == 4 => (Kind::ScalarBuffer, Role::Base),
            _ if is_scalar => (Kind::Global, Role::Base),
            _ if instruction.is(Traits::BUFFER) => (Kind::Buffer, Role::Resource),
            _ if instruction.is(Traits::SCRATCH) => (Kind::Scratch, Role::Saddr),
            _ if instruction.is(Traits::FLAT) => (Kind::Flat, Role::Saddr),
            _ => (Kind::Global, Role::Saddr),
        };
        let later = [
            Features::GFX9,
            Features::GFX10,
            Features::GFX11,
            Features::GFX1250,
        ];
        let generations = [
            Generation::Gfx8,
            Generation::Gfx9,
            Generation::Gfx10,
            Generation::Gfx11,
            Generation::Gfx1250,
        ];
        let generation = generations[later.iter().filter(|&&it| operands.has(it)).count()];
        let (has_index, has_offset) = (
            operands.modifier(Role::Idxen) != 0,
            operands.modifier(Role::Offen) != 0,
        );
        let (index, offset) = match operands.place_of(Role::Addr)? {
            _ if is_scalar => (zero, operands.place_of(Role::Soffset)?),
            _ if has_index && has_offset => {
                let first = operands.vector(instruction.operand(Role::Addr), 2)?;
                (Place::Vector(first), Place::Vector(first + 1))
            }
            place if has_index => (place, zero),
            _ if kind == Kind::Buffer && !has_offset => (zero, zero),
            place => (zero, place),
        };
        let is_scaled = generation == Generation::Gfx1250
            && operands.modifier(Role::Cache) & SCALE_OFFSET as u32 != 0;
        Ok(Address {
            kind,
            generation,
            base: match kind == Kind::Lds && is_by_lane {
                true => Place::Scalar(operands.m0()),
                false => operands.place_of(base)?,
            },
            index,
            offset,
            is_offset_wide: kind != Kind::Buffer && operands.count(Role::Addr) == 2,
            is_offset_signed: operands.kernel.target.hardware().has_signed_offsets && !is_scalar,
            scalar_offset: if kind == Kind::Buffer {
                operands.place_of(Role::Soffset)?
            } else {
                zero
            },
            immediate: instruction.modifier(Role::Offset) + instruction.modifier(Role::SmemOffset),
            scale: if is_scaled { size as u64 } else { 1 },
            lane_step: if is_by_lane { 4 } else { 0 },
            has_index,
            has_architected_scratch: operands.kernel.target.hardware().has_architected_scratch,
            is_scalar,
        })
    }

    pub fn may_reach_lds(&self) -> bool {
        matches!(self.kind, Kind::Lds | Kind::Flat)
    }

    /// Fills in `reaches` for the lanes of `mask`.
    pub fn locate(
        &self,
        wave: &Wave,
        mask: u64,
        size: usize,
        reaches: &mut [Reach; 64],
    ) -> Result<()> {
        let immediate = self.immediate as u64;
        let offset = |lane: usize| {
            let offset = self.offset.read(wave, lane, self.is_offset_wide);
            let offset = if self.is_offset_signed && !self.is_offset_wide {
                offset as i32 as u64
            } else {
                offset
            };
            offset
                .wrapping_mul(self.scale)
                .wrapping_add(immediate)
                .wrapping_add(lane as u64 * self.lane_step)
        };
        let base = self
            .base
            .read(wave, 0, matches!(self.kind, Kind::Global | Kind::Flat));
        // A scalar access ignores the bits of its address that would misalign it.
        let alignment = if self.is_scalar {
            !(size.min(4) as u64 - 1)
        } else {
            u64::MAX
        };
        macro_rules! each {
            (|$lane:ident| $location:expr) => {
                lanes_in(mask).for_each(|$lane| reaches[$lane] = ($location, u64::MAX))
            };
        }
        match (self.kind, self.base) {
            (Kind::Lds, _) => {
                each!(|lane| Location::Lds((base & 0xffff).wrapping_add(offset(lane)) as u32))
            }
            (Kind::Global, _) => {
                each!(|lane| Location::Global(base.wrapping_add(offset(lane)) & alignment))
            }
            (Kind::Flat, _) => each!(|lane| self.flat(wave, lane, base.wrapping_add(offset(lane)))),
            (Kind::Scratch, _) => {
                each!(|lane| self.private(wave, lane, base.wrapping_add(offset(lane)) as u32))
            }
            (Kind::ScalarBuffer, Place::Scalar(first)) => {
                let (resource, offset) = (
                    Resource::read(wave, first, self.generation),
                    offset(0) & alignment,
                );
                let unit = if self.generation == Generation::Gfx8 {
                    1
                } else {
                    resource.stride.max(1)
                };
                let location = Location::Global((resource.base & alignment).wrapping_add(offset));
                reaches[0] = (
                    location,
                    (unit.saturating_mul(resource.records)).saturating_sub(offset),
                );
            }
            (_, Place::Scalar(first)) => self.in_buffer(
                wave,
                mask,
                &Resource::read(wave, first, self.generation),
                size,
                reaches,
            )?,
            _ => return Err(Stop::no_meaning("a buffer instruction with no resource")),
        }
        Ok(())
    }

    #[inline(always)]
    fn flat(&self, wave: &Wave, lane: usize, address: u64) -> Location {
        match address >> 32 << 32 {
            SHARED_APERTURE => Location::Lds(address as u32),
            // Here the address says whose scratch memory it is.
            high if self.generation == Generation::Gfx1250
                && high & !(31 << 52) == PRIVATE_APERTURE =>
            {
                Location::Scratch {
                    lane: (high >> 52 & 31) as u8,
                    offset: address as u32,
                }
            }
            PRIVATE_APERTURE => self.private(wave, lane, address as u32),
            _ => Location::Global(address),
        }
    }

    /// A byte of the lane's scratch memory, which older GPUs find through FLAT_SCRATCH.
    #[inline(always)]
    fn private(&self, wave: &Wave, lane: usize, offset: u32) -> Location {
        let in_sgprs = wave.pair(wavesmith_isa::Registers::FLAT_SCRATCH as u8);
        let base = match self.generation {
            _ if self.has_architected_scratch => SCRATCH,
            Generation::Gfx8 => SCRATCH + (in_sgprs >> 32 << 8),
            Generation::Gfx9 => in_sgprs,
            _ => u64::from(wave.flat_scratch[1]) << 32 | u64::from(wave.flat_scratch[0]),
        };
        match base {
            SCRATCH => Location::Scratch {
                lane: lane as u8,
                offset,
            },
            _ => Location::Global(base.wrapping_add(offset.into())),
        }
    }

    fn in_buffer(
        &self,
        wave: &Wave,
        mask: u64,
        resource: &Resource,
        size: usize,
        reaches: &mut [Reach; 64],
    ) -> Result<()> {
        let &Resource {
            stride,
            records,
            swizzle,
            ..
        } = resource;
        let (scalar, lanes) = (
            u64::from(self.scalar_offset.word(wave, 0)),
            wave.lanes() as u64,
        );
        for lane in lanes_in(mask) {
            let index = u64::from(self.index.word(wave, lane))
                + if resource.adds_lane { lane as u64 } else { 0 };
            let offset = u64::from(
                self.offset
                    .word(wave, lane)
                    .wrapping_add(self.immediate as u32),
            );
            let linear = index * stride + offset;
            let if_indexed = |room: u64| if index < records { room } else { 0 };
            let room = match (self.generation, resource.check) {
                _ if !resource.is_bound => 0,
                (Generation::Gfx8 | Generation::Gfx9, _)
                    if resource.adds_lane && !self.has_index =>
                {
                    u64::MAX
                }
                (Generation::Gfx9, _) if self.has_index && stride != 0 => if_indexed(u64::MAX),
                // The manuals leave out the scalar offset here, but the hardware counts it.
                (Generation::Gfx8 | Generation::Gfx9, _) => records.saturating_sub(linear + scalar),
                (Generation::Gfx1250, _) if swizzle.is_some() => u64::MAX,
                (Generation::Gfx1250, 0) => records.saturating_sub(linear + scalar),
                (Generation::Gfx1250, _) => records
                    .saturating_sub(linear + scalar)
                    .min(stride.saturating_sub(offset + scalar)),
                (_, 1) => if_indexed(u64::MAX),
                (_, 2) => {
                    if records == 0 {
                        0
                    } else {
                        u64::MAX
                    }
                }
                (_, 3) if swizzle.is_none() || stride == 0 => {
                    records.saturating_sub(offset + scalar)
                }
                _ => if_indexed(stride.saturating_sub(offset)),
            };
            let within = swizzle.map_or(linear, |(element, together)| {
                (index / together * stride + offset / element * element) * together
                    + index % together * element
                    + offset % element
            });
            let address = resource.base + scalar + within;
            reaches[lane] = match (address.wrapping_sub(SCRATCH), swizzle) {
                // The lanes' words are interleaved there.
                (at, Some((4, together))) if at < SCRATCH && together == lanes => {
                    let offset = (at / (4 * lanes) * 4 + at % 4) as u32;
                    (
                        Location::Scratch {
                            lane: (at / 4 % lanes) as u8,
                            offset,
                        },
                        room,
                    )
                }
                (_, Some((element, _))) if offset % element + size as u64 > element => {
                    return Err(Stop::no_meaning(
                        "an access that spans the elements of a swizzled buffer",
                    ));
                }
                _ => (Location::Global(address), room),
            };
        }
        Ok(())
    }
}
