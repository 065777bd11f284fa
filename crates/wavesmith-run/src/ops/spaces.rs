//! Reads and writes memory, LDS and scratch memory for one lane, and checks that it may.

use wavesmith_text::name;

use crate::group::Shared;
use crate::memory::{self, Memory};
use crate::sanitize::{Touch, Touching};
use crate::wave::Wave;

#[derive(Clone, Copy)]
pub enum Location {
    Global(u64),
    Lds(u32),
    Scratch { lane: u8, offset: u32 },
}

impl Location {
    #[inline(always)]
    pub fn moved(self, bytes: u32) -> Location {
        match self {
            Location::Global(address) => Location::Global(address.wrapping_add(bytes.into())),
            Location::Lds(at) => Location::Lds(at.wrapping_add(bytes)),
            Location::Scratch { lane, offset } => Location::Scratch {
                lane,
                offset: offset.wrapping_add(bytes),
            },
        }
    }
}

/// An instruction's way to all three. What is out of bounds is reported, reads as 0 and is not written.
pub struct Port<'p, 'a> {
    pub wave: &'p mut Wave,
    pub shared: &'p mut Shared<'a>,
    /// Absent with the sanitizers off.
    pub touching: Option<Touching>,
    pub touch: Touch,
    pub lds_size: usize,
    pub is_scalar: bool,
}

/// The offset and the size of each word of an access.
#[inline(always)]
fn words(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size.div_ceil(4)).map(move |index| (4 * index, size.min(4)))
}

#[inline(always)]
fn read_bytes(bytes: &[u8], values: &mut [u32]) {
    match *bytes {
        [byte] => values[0] = byte.into(),
        [low, high] => values[0] = u16::from_le_bytes([low, high]).into(),
        _ => values
            .iter_mut()
            .zip(bytes.as_chunks().0)
            .for_each(|(value, word)| *value = u32::from_le_bytes(*word)),
    }
}

#[inline(always)]
fn write_bytes(bytes: &mut [u8], values: &[u32]) {
    match bytes {
        [byte] => *byte = values[0] as u8,
        [low, high] => [*low, *high] = (values[0] as u16).to_le_bytes(),
        _ => bytes
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(values)
            .for_each(|(word, value)| *word = value.to_le_bytes()),
    }
}

impl Port<'_, '_> {
    /// For an instruction that reads one place and writes another.
    pub fn set_touch(&mut self, touch: Touch) {
        self.touch = touch;
        self.touching.iter_mut().for_each(|it| it.touch = touch);
    }

    /// [`read`](Port::read) for the rarer cases, where it is not worth inlining. The size may be 0.
    #[inline(never)]
    pub fn read_part(&mut self, lane: usize, location: Location, size: usize) -> [u32; 16] {
        let mut values = [0; 16];
        if size != 0 {
            self.read(lane, location, size, &mut values);
        }
        values
    }

    #[inline(always)]
    fn scratch(&mut self, lane: u8, offset: u32, size: usize) -> Option<&mut [u8]> {
        let length = self.shared.dispatch.kernel.scratch as usize;
        let own = self
            .wave
            .scratch
            .get_mut(usize::from(lane) * length..)?
            .get_mut(..length)?;
        own.get_mut(offset as usize..)?.get_mut(..size)
    }

    /// Tells the sanitizer of an access to LDS, before it is made. A write comes with its values.
    #[inline(always)]
    fn note(&mut self, lane: usize, start: usize, size: usize, values: Option<&[u32]>) {
        let Some(by) = &self.touching else { return };
        let (shared, mut at) = (&mut *self.shared, start);
        while at < start + size {
            let length = (4 - at % 4).min(start + size - at);
            let is_same = |values: &[u32]| {
                (at..at + length).all(|it| {
                    shared.lds[it] == (values[(it - start) / 4] >> ((it - start) % 4 * 8)) as u8
                })
            };
            let is_silent = values.is_some_and(is_same);
            shared
                .races
                .touch(by, lane, (at, length), is_silent, &mut shared.findings);
            at += length;
        }
    }

    /// Returns whether the bytes are there. If not, `values` stay as they are.
    #[inline(always)]
    pub fn read(
        &mut self,
        lane: usize,
        location: Location,
        size: usize,
        values: &mut [u32],
    ) -> bool {
        let writes = self.touch == Touch::Atomic;
        let done = match location {
            Location::Global(address) => self
                .shared
                .dispatch
                .laid
                .memory
                .find(address, size, writes)
                .map(|(region, start)| {
                    values
                        .iter_mut()
                        .zip(words(size))
                        .for_each(|(value, (at, size))| *value = region.read(start + at, size));
                }),
            Location::Lds(at) => (at as usize + size <= self.lds_size).then(|| {
                self.note(lane, at as usize, size, None);
                read_bytes(&self.shared.lds[at as usize..][..size], values);
            }),
            Location::Scratch { lane, offset } => self
                .scratch(lane, offset, size)
                .map(|bytes| read_bytes(bytes, values)),
        };
        if done.is_none() && !self.read_past_end(location, size, values) {
            self.report(lane, location, size);
        }
        done.is_some()
    }

    /// Compilers widen a scalar load where that cannot fault: within an aligned block that starts in
    /// the buffer, and anywhere in the list of arguments.
    #[cold]
    fn read_past_end(&self, location: Location, size: usize, values: &mut [u32]) -> bool {
        let (Location::Global(address), true, Touch::Read) = (location, self.is_scalar, self.touch)
        else {
            return false;
        };
        let memory = &self.shared.dispatch.laid.memory;
        let is_safe =
            address.is_multiple_of(size.next_power_of_two() as u64) || Memory::is_argument(address);
        if !is_safe || memory.find(address, 1, false).is_none() {
            return false;
        }
        for (value, (at, size)) in values.iter_mut().zip(words(size)) {
            *value = memory
                .find(address + at as u64, 1, false)
                .map_or(0, |(region, start)| region.read(start, size));
        }
        true
    }

    #[inline(always)]
    pub fn write(&mut self, lane: usize, location: Location, size: usize, values: &[u32]) {
        let done = match location {
            Location::Global(address) => self
                .shared
                .dispatch
                .laid
                .memory
                .find(address, size, true)
                .map(|(region, start)| {
                    values
                        .iter()
                        .zip(words(size))
                        .for_each(|(value, (at, size))| region.write(start + at, size, *value));
                }),
            Location::Lds(at) => (at as usize + size <= self.lds_size).then(|| {
                // An atomic was noted when it read.
                if self.touch != Touch::Atomic {
                    self.note(lane, at as usize, size, Some(values));
                }
                write_bytes(&mut self.shared.lds[at as usize..][..size], values);
            }),
            Location::Scratch { lane, offset } => self
                .scratch(lane, offset, size)
                .map(|bytes| write_bytes(bytes, values)),
        };
        if done.is_none() {
            self.report(lane, location, size);
        }
    }

    #[cold]
    fn report(&mut self, lane: usize, location: Location, size: usize) {
        let (dispatch, lane) = (self.shared.dispatch, (!self.is_scalar).then_some(lane));
        let lds = if self.lds_size < self.shared.lds.len() {
            "the LDS that M0 allows"
        } else {
            "LDS"
        };
        // Hardware gives 0 outside LDS and drops the write, and some kernels count on that.
        let name = if matches!(location, Location::Lds(_)) {
            name::OUTSIDE_LDS
        } else {
            name::OUT_OF_BOUNDS
        };
        self.shared.findings.add(name, self.wave.here(), lane, || {
            let place = match location {
                Location::Global(address) => dispatch.laid.memory.describe(address, size),
                Location::Lds(at) => {
                    memory::describe(lds, self.lds_size as u64, (at as i32).into(), size)
                }
                Location::Scratch { offset, .. } => memory::describe(
                    "scratch memory",
                    dispatch.kernel.scratch,
                    (offset as i32).into(),
                    size,
                ),
            };
            let unit = if size == 1 { "byte" } else { "bytes" };
            (
                format!("this {} {size} {unit} {place}", self.touch.verb()),
                None,
            )
        });
    }
}
