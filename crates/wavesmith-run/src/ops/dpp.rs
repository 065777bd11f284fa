//! DPP, by which the first source of a vector instruction comes from other lanes.

use wavesmith_isa::{Role, Traits};

use super::operand::Operands;
use crate::finding::Result;
use crate::wave::Lanes;

pub struct Dpp {
    /// The lane that each one reads, if there is such a lane.
    from: [Option<u8>; 64],
    /// The lanes that `row_mask` and `bank_mask` let write.
    enabled: u64,
    /// Whether a lane with nothing to read takes 0. If not, it does not write.
    zeroes: bool,
    reads_inactive: bool,
}

/// `control` is a value of the `dpp_controls` in the instruction set's `names.txt`.
fn source(control: usize, lane: usize) -> Option<Option<usize>> {
    let (row, column, by) = (lane & !15, lane & 15, control & 15);
    Some(match control {
        ..=0xff => Some(lane & !3 | control >> (2 * (lane & 3)) & 3),
        0x101..=0x10f => (column + by < 16).then_some(lane + by),
        0x111..=0x11f => column.checked_sub(by).map(|it| row + it),
        0x121..0x130 => Some(row + (column + 16 - by) % 16),
        0x130 => (lane < 63).then_some(lane + 1),
        0x134 => Some((lane + 1) % 64),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + 63) % 64),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..0x160 => Some(row + by),
        0x160..0x170 => Some(lane ^ by),
        _ => return None,
    })
}

impl Dpp {
    pub fn of(operands: &Operands) -> Result<Option<Box<Dpp>>> {
        if !operands.instruction.is(Traits::DPP) {
            return Ok(None);
        }
        let (lanes, has) = (operands.kernel.target.lanes() as usize, |role| {
            operands.modifier(role) != 0
        });
        let mut dpp = Dpp {
            from: [None; 64],
            enabled: 0,
            zeroes: has(Role::BoundCtrl),
            reads_inactive: has(Role::Fi),
        };
        let eights = operands.instruction.constant(Role::Dpp8);
        for lane in 0..lanes {
            let from = match eights {
                Some(selectors) => Some(lane & !7 | selectors as usize >> (3 * (lane & 7)) & 7),
                None => source(operands.modifier(Role::DppCtrl) as usize, lane)
                    .ok_or_else(|| operands.refuse("with this DPP control"))?,
            };
            dpp.from[lane] = from.filter(|&it| it < lanes).map(|it| it as u8);
            let is_chosen = operands.modifier(Role::RowMask) >> (lane / 16)
                & operands.modifier(Role::BankMask) >> (lane / 4 % 4)
                & 1;
            dpp.enabled |= u64::from(is_chosen != 0 || eights.is_some()) << lane;
        }
        dpp.zeroes |= eights.is_some();
        Ok(Some(Box::new(dpp)))
    }

    #[inline]
    fn readable(&self, lane: usize, exec: u64) -> Option<usize> {
        let from = usize::from(self.from[lane]?);
        (self.reads_inactive || exec >> from & 1 != 0).then_some(from)
    }

    /// The lanes that write.
    pub fn writers(&self, exec: u64) -> u64 {
        let writes = |&lane: &usize| self.zeroes || self.readable(lane, exec).is_some();
        (0..64).filter(writes).fold(0, |all, lane| all | 1 << lane) & self.enabled & exec
    }

    pub fn permute(&self, source: &Lanes, exec: u64) -> Lanes {
        Lanes(std::array::from_fn(|lane| {
            self.readable(lane, exec).map_or(0, |from| source[from])
        }))
    }
}
