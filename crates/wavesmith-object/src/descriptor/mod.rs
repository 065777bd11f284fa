//! Kernel descriptors: the 64 bytes that tell the hardware how to start a kernel.

mod bits;
mod encode;
mod fields;
pub mod kernel_code;

pub use bits::Bits;
pub use encode::{Entry, Settings};
pub use fields::{FIELDS, Field, Gpus, Role};

use wavesmith_isa::{Features, Target};

use crate::resources::extra_sgprs;

pub const SIZE: usize = 64;
/// Where the signed 64-bit distance from the descriptor to the kernel's code lies.
pub const ENTRY_OFFSET: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor(pub [u8; SIZE]);

/// A descriptor as the lines of an `.amdhsa_kernel` block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directives {
    /// Names without `.amdhsa_`, and values.
    pub fields: Vec<(&'static str, i64)>,
    /// Whether these assemble to the same bytes, the entry offset aside. They do not when a bit
    /// is set that no directive reaches, or when the assembler refuses a value.
    pub exact: bool,
}

impl Descriptor {
    pub fn entry_offset(&self) -> i64 {
        Bits::at(ENTRY_OFFSET as u16, 0, 64).get(&self.0) as i64
    }

    pub fn is_wave32(&self, target: &Target) -> bool {
        target.has(Features::GFX10) && fields::WAVE32.get(&self.0) != 0
    }

    /// The VGPRs that each wave gets, with AGPRs where they share the file.
    pub fn vgprs(&self, target: &Target) -> u32 {
        let block = target.hardware().vgpr_block << u8::from(self.is_wave32(target));
        (fields::VGPR_BLOCKS.get(&self.0) as u32 + 1) * block
    }

    /// The SGPRs that each wave gets, with VCC and the other special ones.
    pub fn sgprs(&self, target: &Target) -> u32 {
        if !target.hardware().has_counted_sgprs {
            return 128;
        }
        (fields::SGPR_BLOCKS.get(&self.0) as u32 + 1) * 8
    }

    /// A field by its name without `.amdhsa_`, if the target has it. Register counts are the
    /// highest that give these bytes.
    pub fn get(&self, target: &Target, name: &str) -> Option<i64> {
        Field::find(name.as_bytes(), target, 0).map(|at| self.value(target, &FIELDS[at]))
    }

    fn value(&self, target: &Target, field: &Field) -> i64 {
        let stored = field.bits.get(&self.0) as i64;
        match field.role {
            Role::Vgprs => self.vgprs(target).into(),
            Role::Sgprs => {
                let limits = target.hardware();
                let numbered = self.sgprs(target) - extra_sgprs(target, true, true, true);
                numbered.min(limits.addressable_sgprs).into()
            }
            Role::AccumOffset => (stored + 1) * 4,
            Role::Vcc | Role::FlatScratch | Role::XnackMask => field.default_for(target, 6),
            _ => stored,
        }
    }

    pub fn directives(&self, target: &Target, version: u8) -> Directives {
        let mut settings = Settings::new(*target, version);
        let mut faults = Vec::new();
        let mut fields = Vec::new();
        for (index, field) in FIELDS.iter().enumerate() {
            if field.gpus.include(target) {
                let value = self.value(target, field);
                // The assembler refuses this directive beside shared VGPRs, but takes its default.
                let implied =
                    field.role == Role::Wave32 && value == field.default_for(target, version);
                if implied
                    && self
                        .get(target, "shared_vgpr_count")
                        .is_some_and(|count| count != 0)
                {
                    continue;
                }
                fields.push((field.name, value));
                let entry = Entry::new(index, value, Default::default());
                faults.extend(settings.add(entry).err());
            }
        }
        let mut again = settings.encode(Default::default(), &mut faults);
        let entry = ENTRY_OFFSET..ENTRY_OFFSET + 8;
        again.0[entry.clone()].copy_from_slice(&self.0[entry]);
        let exact = faults.is_empty() && again == *self;
        Directives { fields, exact }
    }
}
