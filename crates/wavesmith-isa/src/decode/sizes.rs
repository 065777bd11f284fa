//! Operands whose size, or presence, is not in their own field.

use crate::inst::{Address, Inst};
use crate::operand::{Operand, kind};
use crate::rules::{image, matrix, memory};
use crate::tables::{Role, Slot, rule};
use crate::{Features, Target, register};

impl Inst {
    /// Fails with the role of an operand that runs past the last register.
    #[inline(never)]
    pub(super) fn size_operands(&mut self, target: &Target) -> Result<(), Role> {
        let layout = self.layout();
        if layout.has(rule::BUFFER) {
            self.size_buffer(target)
        } else if layout.has(rule::EXPORT) {
            self.read_export_sources(target)
        } else if layout.has(rule::MATRIX_FORMATS) {
            let [a, b] = matrix::source_sizes(self).map(|(_, _, dwords)| dwords);
            self.resize(Role::Src0, a, target)?;
            self.resize(Role::Src1, b, target)
        } else {
            self.read_image_address(target)?;
            let dwords = match layout.slot_for(Role::Data) {
                Some(slot) if layout.has(rule::RAY) => slot.dwords,
                _ => image::data_dwords(self, target),
            };
            self.resize(Role::Data, dwords, target)
        }
    }

    pub(super) fn operand_mut(&mut self, role: Role) -> Option<&mut Operand> {
        let index = self.placed().position(|(slot, _)| slot.role == role)?;
        Some(&mut self.operands[index])
    }

    /// No registers is `off`.
    fn resize(&mut self, role: Role, dwords: u8, target: &Target) -> Result<(), Role> {
        let Some(operand) = self.operand_mut(role).filter(|it| it.is(kind::VECTOR)) else {
            return Ok(());
        };
        let sized = match dwords {
            0 => Operand {
                kind: kind::OFF,
                ..Operand::default()
            },
            _ => register::vector_at(operand.index(), dwords, operand.is(kind::AGPR), target)
                .ok_or(role)?,
        };
        *operand = Operand {
            slot: operand.slot,
            ..sized
        };
        self.kinds |= sized.kind;
        Ok(())
    }

    fn size_buffer(&mut self, target: &Target) -> Result<(), Role> {
        let [idxen, offen, addr64, tfe] = memory::buffer_flags(self);
        let data = self.layout().slot(0);
        if data.has(Slot::SIZED) {
            self.resize(data.role, data.dwords + tfe, target)?;
        }
        self.resize(Role::Addr, idxen + offen + 2 * addr64, target)
    }

    /// The low four bits enable the sources. With `compr`, each of two registers is written twice.
    fn read_export_sources(&mut self, target: &Target) -> Result<(), Role> {
        let step = self.modifier(Role::Compr) as usize;
        let registers = self.words[1].to_le_bytes();
        for (index, role) in [Role::Src0, Role::Src1, Role::Src2, Role::Src3]
            .into_iter()
            .enumerate()
        {
            if let Some(operand) = self.operand_mut(role) {
                operand.code = operand.code & !0xff | u16::from(registers[index >> step]);
            }
            self.resize(role, (self.words[0] >> index & 1) as u8, target)?;
        }
        Ok(())
    }

    fn read_image_address(&mut self, target: &Target) -> Result<(), Role> {
        let layout = self.layout();
        let is_ray = layout.has(rule::RAY);
        let ray = image::ray_parts(self);
        let total = match () {
            _ if is_ray => ray.iter().sum(),
            _ if target.has(Features::GFX10) => {
                let is_a16 = self.modifier(Role::A16) != 0;
                image::address_dwords(layout, self.modifier(Role::Dim) as usize, is_a16)
            }
            // The encoding does not say: like LLVM, take the fewest that the assembler does.
            _ => image::address_range(layout).0,
        };
        let more_words = match () {
            _ if target.has(Features::GFX12) || !target.has(Features::GFX10) => 0,
            _ if target.has(Features::GFX11) => self.words[0] & 1,
            _ => self.words[0] >> 1 & 3,
        };
        self.size += 4 * more_words as u8;
        if more_words == 0 && (total == 1 || !target.has(Features::GFX12)) {
            return self.resize(Role::Addr, total, target);
        }
        let has_parts = is_ray && target.has(Features::GFX11);
        let entries = if has_parts {
            ray.len() as u8
        } else {
            total.min(image::list_capacity(layout, target).0)
        };
        for position in 0..entries {
            let at = usize::from(position);
            let dwords = match () {
                _ if has_parts => ray[at],
                _ if position + 1 == entries => total - position,
                _ => 1,
            };
            let byte = image::address_byte(at, target);
            let index = (self.words[byte / 4] >> (byte % 4 * 8)) as u8;
            self.addresses[at] = Address { index, dwords };
        }
        let list = self.operand_mut(Role::Addr).ok_or(Role::Addr)?;
        (list.kind, list.code, list.dwords, list.entries) = (kind::LIST, 0, total, entries);
        self.kinds |= kind::LIST;
        Ok(())
    }
}
