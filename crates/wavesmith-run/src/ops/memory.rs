//! Loads, stores and atomics: moves data between registers and the places that `address` finds.

use wavesmith_isa::{Features, Role, Setting, Tags, Traits};

use super::address::{Address, Reach};
use super::formatted::{Element, Formatted};
use super::operand::{Operands, Place};
use super::spaces::{Location, Port};
pub use super::transfer::{self as words, Transfer};
use super::transfer::{Manner, Transposition};
use crate::banks::{Phases, Use};
use crate::finding::{Result, Stop};
use crate::group::Shared;
use crate::meaning::{Formula, Mode, Type, Values};
use crate::sanitize::{Flight, Path, Touch, Touching};
use crate::wave::{DISCARD, Wave, lanes_in};

/// Where in LDS a copy from memory goes, or a copy to memory comes from.
#[derive(Clone, Copy)]
struct Copying {
    /// Absent if the lanes lie one after another from M0 on.
    addresses: Option<Place>,
    offset: u32,
}

pub struct Access {
    transfer: Transfer,
    address: Address,
    /// What each address of a pair or a block adds to the first.
    offsets: Vec<u32>,
    /// What each address stores, or an atomic's `b` and `c`.
    data: [Place; 2],
    result: Option<Place>,
    /// Where the half starts that a 16-bit load fills or a store takes.
    half: Option<u32>,
    /// What such a load leaves of the other half.
    kept: u32,
    /// With the mode that it computes in.
    atomic: Option<(Formula, Mode)>,
    /// For an atomic whose `b` is in LDS too, how far from `a` that is.
    distance: Option<u32>,
    copying: Option<Copying>,
    formatted: Option<Formatted>,
    /// The bits from one formatted component to the next in the registers.
    pitch: usize,
    phases: Option<Phases>,
    m0: u8,
    path: Path,
    is_scalar: bool,
    is_limited_by_m0: bool,
    /// Whether a transposing load takes every lane as active.
    ignores_exec: bool,
    /// Whether the hardware ignores the low bits of an address in LDS.
    aligns_lds: bool,
}

/// The lanes that take part, and where each goes.
type Reaches<'a> = (u64, &'a [Reach; 64]);

impl Access {
    pub fn new(transfer: Transfer, operands: &Operands) -> Result<Access> {
        let (instruction, target) = (operands.instruction, &operands.kernel.target);
        if instruction.is(Traits::GDS) || operands.modifier(Role::Tfe) != 0 {
            return Err(operands.refuse("with `gds` or `tfe`"));
        }
        let offsets: Vec<u32> = match (transfer.pair_unit, transfer.manner) {
            (Some(unit), _) => [Role::Offset0, Role::Offset1]
                .map(|it| operands.modifier(it) * (unit * transfer.size) as u32)
                .into(),
            (_, Manner::Block) => (0..32).map(|it| 4 * it).collect(),
            _ => vec![0],
        };
        let (mut words, mut pitch, mut formatted) = (transfer.size.div_ceil(4), 32, None);
        match transfer.manner {
            Manner::Formatted(_, _) if instruction.is(Traits::TO_LDS) => {
                return Err(operands.refuse("into LDS"));
            }
            Manner::Formatted(components, bits) => {
                pitch = if operands.has(Features::UNPACKED_D16) {
                    32
                } else {
                    bits
                };
                words = (components * pitch).div_ceil(32);
                formatted = Some(Formatted::new(components, bits == 16, operands)?);
            }
            Manner::Transposed(Transposition::Squares, _) => words /= target.lanes() as usize / 32,
            _ => {}
        }
        let (is_scalar, is_async) = (instruction.is(Traits::SMEM), instruction.is(Traits::ASYNC));
        let registers = |role, count: usize| match instruction.operand(role) {
            Some(operand) if !is_scalar && !is_async => {
                operands.vector(Some(operand), count).map(Place::Vector)
            }
            _ => operands.place_of(role),
        };
        let addresses =
            operands.place_of([Role::LdsAddr, Role::Data][usize::from(transfer.stores)])?;
        let copying = (is_async || instruction.is(Traits::TO_LDS)).then(|| Copying {
            addresses: is_async.then_some(addresses),
            offset: operands.modifier(Role::Offset),
        });
        let written = instruction.uses_with(Tags::WRITES).next();
        let written = written
            .and_then(|it| it.operand)
            .filter(|_| copying.is_none());
        let result = match written.map(|it| instruction.operands[usize::from(it)].role) {
            Some(role) if is_scalar => Some(Place::Scalar(
                operands.scalar_result(role).unwrap_or(DISCARD),
            )),
            Some(role) => Some(registers(role, words * offsets.len())?),
            None => None,
        };
        let (is_high, is_lds) = (
            instruction.is(Traits::HIGH_DATA),
            instruction.is(Traits::LDS),
        );
        let has_ecc = matches!(target.sramecc(), Setting::On | Setting::Any);
        let used = match (transfer.stores, transfer.pair_unit) {
            _ if !is_lds || transfer.manner != Manner::Plain => None,
            (false, None) => Some(Use::Read),
            (false, Some(_)) => Some(Use::ReadTwo),
            (true, None) => Some(Use::Write),
            (true, Some(_)) => None,
        };
        let stored = if transfer.manner == Manner::Block {
            32
        } else {
            words
        };
        Ok(Access {
            transfer,
            address: Address::new(operands, transfer.size, transfer.is_by_lane)?,
            offsets,
            data: [
                registers(Role::Data, stored)?,
                registers(Role::Data1, words)?,
            ],
            result,
            half: (is_high || instruction.is(Traits::LOW_DATA)).then_some(16 * u32::from(is_high)),
            // With error correction, a load writes whole registers.
            kept: if has_ecc { 0 } else { u32::MAX },
            atomic: None,
            distance: None,
            copying,
            formatted,
            pitch,
            phases: used.and_then(|it| Phases::of(target, it, words)),
            m0: operands.m0(),
            path: match copying {
                Some(_) if transfer.stores => Path::Outward,
                Some(_) => Path::Direct,
                None if instruction.is(Traits::FLAT) => Path::Flat,
                None => Path::Ds,
            },
            is_scalar,
            is_limited_by_m0: target.hardware().has_lds_size_in_m0
                && is_lds
                && !matches!(transfer.manner, Manner::Count(_)),
            ignores_exec: is_lds && operands.has(Features::GFX1250),
            aligns_lds: !operands.has(Features::GFX9),
        })
    }

    pub fn atomic(formula: Formula, operands: &Operands) -> Result<Access> {
        let (size, instruction) = (formula.result.bits() as usize / 8, operands.instruction);
        let mut access = Access::new(words::store(size), operands)?;
        if formula.sources[2] != Type::Absent && !instruction.is(Traits::LDS) {
            if !access.is_scalar {
                operands.vector(instruction.operand(Role::Data), size / 2)?;
            }
            access.data[1] = access.data[0].after(size / 4);
        }
        if instruction.is(Traits::LDS) && instruction.operand(Role::Data).is_none() {
            // The offset then leads only to `b`, and counts words with a sign in bit 14.
            let offset = operands.modifier(Role::Offset);
            if offset >= 0x8000 {
                return Err(operands.refuse("with its offset in the address register"));
            }
            access.offsets[0] = offset.wrapping_neg();
            access.distance = Some(((offset as i32) << 17 >> 15) as u32);
        }
        // They round to nearest and keep denormals.
        access.atomic = Some((formula, Mode::new(0xf0, &operands.kernel.target)));
        access.phases = None;
        Ok(access)
    }

    /// The lanes whose addresses count.
    fn senders(&self, wave: &Wave) -> Result<u64> {
        let (exec, all) = (wave.exec(), u64::MAX >> (64 - wave.lanes()));
        Ok(match self.transfer.manner {
            _ if self.is_scalar => 1,
            Manner::Transposed(..) if exec != 0 && exec != all && !self.ignores_exec => {
                return Err(Stop::no_meaning(
                    "a transposing load in which some lanes are inactive",
                ));
            }
            Manner::Transposed(..) if exec == 0 => 0,
            Manner::Transposed(Transposition::Rows, _) => all,
            Manner::Transposed(..) => u32::MAX.into(),
            // The manuals and LLVM differ on what M0 adds to the address.
            Manner::Count(_) if wave.scalar(self.m0) != 0 => {
                return Err(Stop::no_meaning("this instruction unless M0 is 0"));
            }
            Manner::Count(_) => exec & exec.wrapping_neg(),
            _ => exec,
        })
    }

    /// Returns whether it went to LDS.
    #[inline(never)]
    pub fn run(&self, wave: &mut Wave, flight: &mut Flight, shared: &mut Shared) -> Result<bool> {
        let Transfer { stores, manner, .. } = self.transfer;
        let element = self.formatted.as_ref().map(|it| it.element(wave, stores));
        let (element, mask) = (element.transpose()?, self.senders(wave)?);
        let size = element.as_ref().map_or(self.transfer.size, Element::size);
        let reaches = &mut [(Location::Global(0), 0); 64];
        self.address.locate(wave, mask, size, reaches)?;
        let reaches_lds = self.copying.is_some()
            || self.address.may_reach_lds()
                && lanes_in(mask).any(|it| matches!(reaches[it].0, Location::Lds(_)));
        if let Some(phases) = self
            .phases
            .as_ref()
            .filter(|_| shared.dispatch.launch.profiles)
        {
            let conflicts = (0..self.offsets.len()).map(|part| {
                phases.conflicts(mask, |lane| match self.moved(reaches[lane].0, part) {
                    Location::Lds(at) => at,
                    _ => 0,
                })
            });
            *shared.conflicts.entry(wave.pc).or_default() += conflicts.sum::<u64>();
        }
        let touch = match manner {
            _ if self.atomic.is_some() => Touch::Atomic,
            Manner::Exchange | Manner::Count(_) => Touch::Atomic,
            _ if stores => Touch::Write,
            _ => Touch::Read,
        };
        let touching = (reaches_lds && shared.dispatch.launch.sanitizes).then(|| Touching {
            touch,
            wave: wave.number,
            address: wave.pc,
            path: self.path,
            ticket: flight.next_ticket(self.path),
            direct_loads: flight.direct_loads(),
        });
        let limit = match self.is_limited_by_m0 {
            true => wave.scalar(self.m0) as usize,
            false => usize::MAX,
        };
        let (lds_size, is_scalar) = (shared.lds.len().min(limit), self.is_scalar);
        let port = &mut Port {
            wave,
            shared,
            touching,
            touch,
            lds_size,
            is_scalar,
        };
        let reaches = (mask, &*reaches);
        match (manner, self.copying, &element) {
            _ if touch == Touch::Atomic => self.update(port, reaches),
            (_, Some(copying), _) => self.copy(port, reaches, copying),
            (Manner::Formatted(count, _), _, Some(element)) => {
                self.convert(port, reaches, element, count)
            }
            (Manner::Transposed(how, bits), ..) => self.transpose(port, reaches, how, bits),
            _ => {
                let parts = match manner {
                    Manner::Block => port.wave.scalar(self.m0).into(),
                    _ => (1 << self.offsets.len()) - 1,
                };
                // The common sizes get loops of their own.
                lanes_in(parts).for_each(|part| match (stores, size) {
                    (false, 4) => self.load(port, reaches, part, 4),
                    (false, 8) => self.load(port, reaches, part, 8),
                    (false, 16) => self.load(port, reaches, part, 16),
                    (false, _) => self.load(port, reaches, part, size),
                    (true, 4) => self.store(port, reaches, part, 4),
                    (true, _) => self.store(port, reaches, part, size),
                });
            }
        }
        Ok(reaches_lds)
    }

    /// The place of one part of a pair or a block.
    #[inline(always)]
    fn moved(&self, first: Location, part: usize) -> Location {
        match first.moved(self.offsets[part]) {
            Location::Lds(at) if self.aligns_lds => {
                Location::Lds(at & !(self.transfer.size.next_power_of_two() as u32 - 1))
            }
            location => location,
        }
    }

    /// Reads as much as passes the range check, which takes each word alone.
    #[inline(always)]
    fn fetch(&self, port: &mut Port, lane: usize, reach: Reach, size: usize) -> [u32; 16] {
        let mut values = [0; 16];
        match reach.1 {
            room if room >= size as u64 => drop(port.read(lane, reach.0, size, &mut values)),
            ..4 => {}
            room => values = port.read_part(lane, reach.0, room as usize & !3),
        }
        if self.transfer.is_signed && size < 4 {
            values[0] = ((values[0] as i32) << (32 - 8 * size) >> (32 - 8 * size)) as u32;
        }
        values
    }

    #[inline(always)]
    fn load(&self, port: &mut Port, (mask, reaches): Reaches, part: usize, size: usize) {
        let words = size.div_ceil(4);
        let result = self.result.unwrap_or(Place::Constant(0));
        for lane in lanes_in(mask) {
            let (location, room) = reaches[lane];
            let mut values = self.fetch(port, lane, (self.moved(location, part), room), size);
            if let Some(start) = self.half.filter(|_| size < 4) {
                values[0] = self.with_half(result.word(port.wave, lane), values[0], start);
            }
            put(
                port.wave,
                result.after(part * words),
                lane,
                &values[..words],
            );
        }
    }

    fn with_half(&self, old: u32, value: u32, start: u32) -> u32 {
        old & self.kept & !(0xffff << start) | (value & 0xffff) << start
    }

    #[inline(always)]
    fn store(&self, port: &mut Port, (mask, reaches): Reaches, part: usize, size: usize) {
        let data = match self.transfer.manner {
            Manner::Block => self.data[0].after(part),
            _ => self.data[part],
        };
        for lane in lanes_in(mask) {
            let ((location, room), values) = (reaches[lane], &mut [0; 4]);
            for (index, value) in values.iter_mut().enumerate().take(size.div_ceil(4)) {
                *value = data.after(index).word(port.wave, lane) >> self.half.unwrap_or(0);
            }
            let allowed = if room >= size as u64 {
                size
            } else {
                room as usize & !3
            };
            if allowed != 0 {
                port.write(lane, self.moved(location, part), allowed, values);
            }
        }
    }

    #[inline(never)]
    fn copy(&self, port: &mut Port, (mask, reaches): Reaches, copying: Copying) {
        let Transfer { size, stores, .. } = self.transfer;
        for lane in lanes_in(mask) {
            let (start, length) = match copying.addresses {
                Some(addresses) => (addresses.word(port.wave, lane), size),
                // A lane fills a whole word, and three words take the room of four.
                None => {
                    let (first, length) = (port.wave.scalar(self.m0) & 0x3_ffff, size.max(4));
                    (first + (lane * length.next_power_of_two()) as u32, length)
                }
            };
            let in_lds = (Location::Lds(start.wrapping_add(copying.offset)), u64::MAX);
            let (from, to) = if stores {
                (in_lds, reaches[lane])
            } else {
                (reaches[lane], in_lds)
            };
            port.set_touch(Touch::Read);
            let values = self.fetch(port, lane, from, size);
            port.set_touch(Touch::Write);
            port.write(lane, to.0, length, &values);
        }
    }

    /// An element with a format passes the range check whole or not at all.
    #[inline(never)]
    fn convert(&self, port: &mut Port, (mask, reaches): Reaches, element: &Element, count: usize) {
        let size = element.size();
        let place = |first: Place, component: usize| {
            let bit = component * self.pitch + self.half.unwrap_or(0) as usize;
            (first.after(bit / 32), bit as u32 % 32)
        };
        for lane in lanes_in(mask) {
            let (location, room) = reaches[lane];
            let is_inside = room >= size as u64;
            if self.transfer.stores && is_inside {
                let bits = element.store(|component| {
                    let (register, start) = place(self.data[0], component);
                    register.word(port.wave, lane) >> start
                });
                port.write(lane, location, size, &words_of(bits));
            } else if let Some(result) = self.result {
                let stored = joined(&port.read_part(lane, location, size * usize::from(is_inside)));
                for component in 0..count {
                    let (register, start) = place(result, component);
                    let (old, value) = (
                        register.word(port.wave, lane),
                        element.load(stored, component),
                    );
                    let new = match (self.pitch, self.transfer.size, component % 2) {
                        (32, 4, _) => value,
                        (32, ..) => value & 0xffff,
                        (.., 0) => self.with_half(old, value, start),
                        _ => old & 0xffff | value << 16,
                    };
                    put(port.wave, register, lane, &[new]);
                }
            }
        }
    }

    #[inline(never)]
    fn transpose(
        &self,
        port: &mut Port,
        (mask, reaches): Reaches,
        how: Transposition,
        bits: usize,
    ) {
        let (size, lanes, mut loaded) = (self.transfer.size, port.wave.lanes(), [0; 64]);
        for lane in lanes_in(mask) {
            loaded[lane] = joined(&port.read_part(lane, reaches[lane].0, size));
        }
        let (columns, senders) = (
            how.apply(&loaded, 8 * size / bits, bits),
            mask.count_ones() as usize,
        );
        let Some(result) = self.result.filter(|_| mask != 0) else {
            return;
        };
        // Where only half of the lanes load, the others get the second half of each column.
        let words = size / 4 * senders / lanes;
        for lane in 0..lanes {
            let column = words_of(columns[lane % senders]);
            put(
                port.wave,
                result,
                lane,
                &column[lane / senders * words..][..words],
            );
        }
    }

    #[inline(never)]
    fn update(&self, port: &mut Port, (mask, reaches): Reaches) {
        let (size, parts) = (self.transfer.size, self.offsets.len());
        let mut operands = [[0; 2]; 64];
        for lane in lanes_in(mask) {
            operands[lane] = self.data.map(|it| it.read(port.wave, lane, size == 8));
            if let Some(distance) = self.distance {
                port.set_touch(Touch::Read);
                let location = self.moved(reaches[lane].0, 0).moved(distance);
                operands[lane][0] = joined(&port.read_part(lane, location, size)) as u64;
                port.set_touch(Touch::Atomic);
            }
        }
        for lane in lanes_in(mask) {
            let ((first, room), [b, c]) = (reaches[lane], operands[lane]);
            if matches!(first, Location::Global(_)) {
                port.shared.await_earlier_groups();
            }
            // Both addresses of a pair are read before either is written.
            let (mut old, mut is_there) = ([[0; 4]; 2], [false; 2]);
            for part in (0..parts).filter(|_| room >= size as u64) {
                is_there[part] = port.read(lane, self.moved(first, part), size, &mut old[part]);
            }
            let mut getters = 1 << lane;
            for (part, old) in old.iter().enumerate().take(parts) {
                let a = joined(old) as u64;
                let new = match (&self.atomic, self.transfer.manner) {
                    (Some((formula, mode)), _) => {
                        let values = Values {
                            sources: [a, b, c],
                            ..Values::default()
                        };
                        formula.one(&values, mode).0
                    }
                    (_, Manner::Count(step)) => {
                        getters = port.wave.exec();
                        a.wrapping_add_signed(i64::from(step) * i64::from(getters.count_ones()))
                    }
                    _ => [b, c][part],
                };
                if is_there[part] {
                    port.write(lane, self.moved(first, part), size, &words_of(new.into()));
                }
                if let Some(result) = self.result.map(|it| it.after(part * size / 4)) {
                    lanes_in(getters).for_each(|it| put(port.wave, result, it, &old[..size / 4]));
                }
            }
        }
    }
}

fn words_of(bits: u128) -> [u32; 4] {
    [0, 32, 64, 96].map(|at| (bits >> at) as u32)
}

/// The first four.
fn joined(words: &[u32]) -> u128 {
    words[..4]
        .iter()
        .rfold(0, |all, &it| all << 32 | u128::from(it))
}

#[inline(always)]
fn put(wave: &mut Wave, first: Place, lane: usize, values: &[u32]) {
    match first {
        Place::Vector(index) => wave.vgprs[index.into()..][..values.len()]
            .iter_mut()
            .zip(values)
            .for_each(|(register, value)| register[lane] = *value),
        Place::Scalar(code) => wave.sgprs[code.into()..]
            .iter_mut()
            .zip(values)
            .for_each(|(register, value)| *register = *value),
        _ => {}
    }
}
