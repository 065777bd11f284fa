//! Loads, stores and atomics: moves data between registers and the places that `address` finds.

use wavesmith_isa::{Features, Role, Setting, Tags, Traits};

use super::address::{Address, Reach};
use super::operand::{Operands, Place};
use super::spaces::{Location, Port};
use crate::finding::{Result, Stop};
use crate::group::Shared;
use crate::meaning::{Formula, Mode, Type, Values};
use crate::sanitize::{Flight, Path, Touch, Touching};
use crate::wave::{DISCARD, Wave, lanes_in};

/// What the table's `memory` rows may say.
pub mod words {
    use super::Transfer;

    pub const fn load(size: usize) -> Transfer {
        Transfer {
            size,
            stores: false,
            is_signed: false,
            pair_unit: None,
            is_by_lane: false,
            transposed_bits: None,
        }
    }

    pub const fn store(size: usize) -> Transfer {
        Transfer {
            stores: true,
            ..load(size)
        }
    }
}

#[derive(Clone, Copy)]
pub struct Transfer {
    /// In bytes, for each lane and address.
    size: usize,
    stores: bool,
    is_signed: bool,
    pair_unit: Option<usize>,
    is_by_lane: bool,
    transposed_bits: Option<usize>,
}

impl Transfer {
    pub const fn signed(self) -> Transfer {
        Transfer {
            is_signed: true,
            ..self
        }
    }

    /// At two addresses, whose offsets count this many elements.
    pub const fn twice(self, unit: usize) -> Transfer {
        Transfer {
            pair_unit: Some(unit),
            ..self
        }
    }

    pub const fn by_lane(self) -> Transfer {
        Transfer {
            is_by_lane: true,
            ..self
        }
    }

    /// With elements of this many bits.
    pub const fn transposed(self, bits: usize) -> Transfer {
        Transfer {
            transposed_bits: Some(bits),
            ..self
        }
    }
}

pub struct Access {
    transfer: Transfer,
    address: Address,
    /// What each address of a pair adds to the offset.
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
    /// For a load into LDS, what it adds to M0.
    to_lds: Option<u32>,
    m0: u8,
    path: Path,
    is_scalar: bool,
    is_limited_by_m0: bool,
    /// Whether the hardware ignores the low bits of an address in LDS.
    aligns_lds: bool,
}

/// The register `count` places further on.
#[inline(always)]
fn after(place: Place, count: usize) -> Place {
    match place {
        Place::Vector(index) => Place::Vector(index + count as u16),
        Place::Scalar(code) => Place::Scalar(code.wrapping_add(count as u8)),
        _ => place,
    }
}

impl Access {
    pub fn new(transfer: Transfer, operands: &Operands) -> Result<Access> {
        let instruction = operands.instruction;
        if instruction.is(Traits::GDS) || operands.modifier(Role::Tfe) != 0 {
            return Err(operands.refuse("with `gds` or `tfe`"));
        }
        let offsets = match transfer.pair_unit {
            Some(unit) => [Role::Offset0, Role::Offset1]
                .map(|it| operands.modifier(it) * (unit * transfer.size) as u32)
                .into(),
            None => vec![0],
        };
        let (words, is_scalar) = (transfer.size.div_ceil(4), instruction.is(Traits::SMEM));
        let registers = |role, count: usize| match instruction.operand(role) {
            Some(operand) if !is_scalar => operands.vector(Some(operand), count).map(Place::Vector),
            _ => operands.place_of(role),
        };
        let loads_lds = instruction.is(Traits::TO_LDS);
        let written = instruction
            .uses_with(Tags::WRITES)
            .next()
            .and_then(|it| it.operand);
        let result = match written
            .map(|it| instruction.operands[usize::from(it)].role)
            .filter(|_| !loads_lds)
        {
            Some(role) if is_scalar => Some(Place::Scalar(
                operands.scalar_result(role).unwrap_or(DISCARD),
            )),
            Some(role) => Some(registers(role, words * offsets.len())?),
            None => None,
        };
        let (hardware, is_high) = (
            operands.kernel.target.hardware(),
            instruction.is(Traits::HIGH_DATA),
        );
        let has_ecc = matches!(operands.kernel.target.sramecc(), Setting::On | Setting::Any);
        Ok(Access {
            transfer,
            address: Address::new(operands, transfer.size, transfer.is_by_lane)?,
            offsets,
            data: [
                registers(Role::Data, words)?,
                registers(Role::Data1, words)?,
            ],
            result,
            half: (is_high || instruction.is(Traits::LOW_DATA)).then_some(16 * u32::from(is_high)),
            // With error correction, a load writes whole registers.
            kept: if has_ecc { 0 } else { u32::MAX },
            atomic: None,
            to_lds: loads_lds.then(|| operands.modifier(Role::Offset)),
            m0: operands.m0(),
            path: match () {
                _ if loads_lds => Path::Direct,
                _ if instruction.is(Traits::FLAT) => Path::Flat,
                _ => Path::Ds,
            },
            is_scalar,
            is_limited_by_m0: hardware.has_lds_size_in_m0 && instruction.is(Traits::LDS),
            aligns_lds: !operands.has(Features::GFX9),
        })
    }

    pub fn atomic(formula: Formula, operands: &Operands) -> Result<Access> {
        let size = formula.result.bits() as usize / 8;
        let mut access = Access::new(words::store(size), operands)?;
        if formula.sources[2] != Type::Absent && !operands.instruction.is(Traits::LDS) {
            if !access.is_scalar {
                operands.vector(operands.instruction.operand(Role::Data), size / 2)?;
            }
            access.data[1] = after(access.data[0], size / 4);
        }
        // They round to nearest and keep denormals.
        access.atomic = Some((formula, Mode::new(0xf0, &operands.kernel.target)));
        Ok(access)
    }

    /// Returns whether it went to LDS.
    pub fn run(&self, wave: &mut Wave, flight: &mut Flight, shared: &mut Shared) -> Result<bool> {
        let (size, mask) = (
            self.transfer.size,
            if self.is_scalar { 1 } else { wave.exec() },
        );
        let mut reaches = [[(Location::Global(0), 0); 64]; 2];
        for (&extra, reaches) in self.offsets.iter().zip(&mut reaches) {
            self.address.locate(wave, mask, extra, size, reaches)?;
            for lane in lanes_in(if self.aligns_lds { mask } else { 0 }) {
                if let Location::Lds(at) = &mut reaches[lane].0 {
                    *at &= !(size.next_power_of_two() as u32 - 1);
                }
            }
        }
        let reaches_lds = self.to_lds.is_some()
            || lanes_in(mask).any(|it| matches!(reaches[0][it].0, Location::Lds(_)));
        let touch = match self.atomic {
            Some(_) => Touch::Atomic,
            None if self.transfer.stores => Touch::Write,
            None => Touch::Read,
        };
        let touching = (reaches_lds && shared.dispatch.launch.sanitizes).then(|| Touching {
            touch: if self.to_lds.is_some() {
                Touch::Write
            } else {
                touch
            },
            wave: wave.number,
            address: wave.pc,
            path: self.path,
            ticket: flight.next_ticket(self.path),
            direct_loads: flight.direct_loads(),
        });
        let limit = if self.is_limited_by_m0 {
            wave.scalar(self.m0) as usize
        } else {
            usize::MAX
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
        for (index, reaches) in reaches.iter().enumerate().take(self.offsets.len()) {
            match (&self.atomic, touch) {
                (Some((formula, mode)), _) => self.update(port, mask, reaches, formula, mode),
                (_, Touch::Write) => self.store(port, mask, reaches, self.data[index]),
                _ => self.load(port, mask, reaches, index),
            }
        }
        if let (Some(bits), Some(Place::Vector(first))) =
            (self.transfer.transposed_bits, self.result)
        {
            transpose(wave, first.into(), bits)?;
        }
        Ok(reaches_lds)
    }

    /// How much of the access passes the range check, which takes each word alone.
    #[inline(always)]
    fn allowed(&self, room: u64) -> usize {
        if room >= self.transfer.size as u64 {
            self.transfer.size
        } else {
            room as usize & !3
        }
    }

    fn load(&self, port: &mut Port, mask: u64, reaches: &[Reach; 64], index: usize) {
        let Transfer {
            size, is_signed, ..
        } = self.transfer;
        let (words, values) = (size.div_ceil(4), &mut [0; 16]);
        for lane in lanes_in(mask) {
            let (location, room) = reaches[lane];
            let allowed = self.allowed(room);
            *values = [0; 16];
            if allowed != 0 {
                port.read(lane, location, allowed, values);
            }
            if is_signed {
                values[0] = ((values[0] as i32) << (32 - 8 * size) >> (32 - 8 * size)) as u32;
            }
            if let Some(offset) = self.to_lds {
                // A lane fills a whole word, and three words take the room of four.
                let start = (port.wave.scalar(self.m0) & 0x3_ffff).wrapping_add(offset);
                let at = start.wrapping_add((lane * 4 * words.next_power_of_two()) as u32);
                port.touch = Touch::Write;
                port.write(lane, Location::Lds(at), 4 * words, values);
                port.touch = Touch::Read;
            } else if let Some(result) = self.result {
                if let Some(start) = self.half {
                    values[0] = result.word(port.wave, lane) & self.kept & !(0xffff << start)
                        | (values[0] & 0xffff) << start;
                }
                put(
                    port.wave,
                    after(result, index * words),
                    lane,
                    &values[..words],
                );
            }
        }
    }

    fn store(&self, port: &mut Port, mask: u64, reaches: &[Reach; 64], data: Place) {
        let values = &mut [0; 4];
        for lane in lanes_in(mask) {
            let (location, room) = reaches[lane];
            for (index, value) in values
                .iter_mut()
                .enumerate()
                .take(self.transfer.size.div_ceil(4))
            {
                *value = after(data, index).word(port.wave, lane) >> self.half.unwrap_or(0);
            }
            if self.allowed(room) != 0 {
                port.write(lane, location, self.allowed(room), values);
            }
        }
    }

    fn update(
        &self,
        port: &mut Port,
        mask: u64,
        reaches: &[Reach; 64],
        formula: &Formula,
        mode: &Mode,
    ) {
        let size = self.transfer.size;
        for lane in lanes_in(mask) {
            let ((location, room), mut old) = (reaches[lane], [0; 2]);
            if matches!(location, Location::Global(_)) {
                port.shared.await_earlier_groups();
            }
            if room >= size as u64 && port.read(lane, location, size, &mut old) {
                let [b, c] = self.data.map(|it| it.read(port.wave, lane, size == 8));
                let sources = [u64::from(old[1]) << 32 | u64::from(old[0]), b, c];
                let (new, _) = formula.one(
                    &Values {
                        sources,
                        ..Values::default()
                    },
                    mode,
                );
                port.write(lane, location, size, &[new as u32, (new >> 32) as u32]);
            }
            if let Some(result) = self.result {
                put(port.wave, result, lane, &old[..size / 4]);
            }
        }
    }
}

#[inline(always)]
fn put(wave: &mut Wave, first: Place, lane: usize, values: &[u32]) {
    match first {
        Place::Vector(index) => wave.vgprs[index.into()..]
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

/// Each 16 lanes have loaded rows of 16 elements, one row after another. Gives each lane a column.
fn transpose(wave: &mut Wave, first: usize, bits: usize) -> Result<()> {
    if wave.exec() != u64::MAX {
        return Err(Stop::no_meaning(
            "a transposing load in which some lanes are inactive",
        ));
    }
    let (loaded, per_lane) = ([wave.vgprs[first], wave.vgprs[first + 1]], 64 / bits);
    for lane in 0..64 {
        let column = (0..per_lane).fold(0, |column, row| {
            let element = 16 * row + lane % 16;
            let (from, start) = (
                lane / 16 * 16 + element / per_lane,
                element % per_lane * bits,
            );
            column
                | u64::from(loaded[start / 32][from] >> (start % 32) & ((1 << bits) - 1))
                    << (row * bits)
        });
        put(
            wave,
            Place::Vector(first as u16),
            lane,
            &[column as u32, (column >> 32) as u32],
        );
    }
    Ok(())
}
