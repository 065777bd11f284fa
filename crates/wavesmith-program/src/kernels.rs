//! Finds kernels by their descriptors, or in code object v2 by their headers.

use wavesmith_isa::{Features, Target};
use wavesmith_object::descriptor::{self, Descriptor, ENTRY_OFFSET, kernel_code};
use wavesmith_object::{Object, SymbolId, elf};

use crate::{AddressMap, Relocations, Site};

/// A kernel's code must start on a multiple of this.
pub const ALIGNMENT: u64 = 256;

#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub name: &'a [u8],
    /// That of the descriptor or the header.
    pub symbol: SymbolId,
    pub site: Site,
    pub settings: Settings<'a>,
    pub code: Code,
}

#[derive(Clone, Copy)]
pub enum Settings<'a> {
    Descriptor(Descriptor),
    Header(&'a [u8; kernel_code::SIZE]),
}

/// Where a kernel's settings say that its first instruction is. That need not be in code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Code {
    At(Site),
    /// In another object.
    Undefined,
    /// At an address that no section has.
    Nowhere,
}

/// A field of a code object v2 header.
pub fn header_field(header: &[u8], name: &str) -> u64 {
    kernel_code::Field::named(name.as_bytes()).map_or(0, |field| field.bits.get(header))
}

impl Settings<'_> {
    /// A header has the fields of a descriptor, some of them in other places.
    pub fn descriptor(&self) -> Descriptor {
        // LDS, scratch, arguments, entry, and the registers and properties.
        const MOVES: [(usize, usize, usize); 5] = [
            (64, 0, 4),
            (60, 4, 4),
            (72, 8, 4),
            (16, 16, 8),
            (48, 48, 10),
        ];
        match *self {
            Settings::Descriptor(descriptor) => descriptor,
            Settings::Header(header) => {
                let mut bytes = [0; descriptor::SIZE];
                for (from, to, size) in MOVES {
                    bytes[to..][..size].copy_from_slice(&header[from..][..size]);
                }
                Descriptor(bytes)
            }
        }
    }
}

impl Kernel<'_> {
    pub fn is_wave32(&self, target: &Target) -> bool {
        match self.settings {
            Settings::Descriptor(descriptor) => descriptor.is_wave32(target),
            Settings::Header(header) => {
                target.has(Features::GFX10) && header_field(header, "wavefront_size") == 5
            }
        }
    }

    pub fn descriptor(&self) -> Descriptor {
        self.settings.descriptor()
    }

    /// The field that holds the distance to the code.
    pub fn entry_field(&self) -> Site {
        self.site.moved(ENTRY_OFFSET as i64)
    }
}

/// In the order of their symbols.
pub fn find<'a>(object: &'a Object, relocations: &Relocations) -> Vec<Kernel<'a>> {
    let addresses = AddressMap::new(object);
    let code_of = |kernel: &Kernel| {
        let by_number = kernel.site.moved(kernel.descriptor().entry_offset());
        match relocations.at(kernel.entry_field()) {
            // The field counts from the descriptor's start, and the relocation from the field.
            Some(relocation) => Site::of_relocation(object, relocation)
                .map_or(Code::Undefined, |it| {
                    Code::At(it.moved(-(ENTRY_OFFSET as i64)))
                }),
            None if object.linked => addresses
                .site_at((object.section(by_number.section).address).wrapping_add(by_number.offset))
                .filter(|it| it.offset < object.section(it.section).size())
                .map_or(Code::Nowhere, Code::At),
            None => Code::At(by_number),
        }
    };
    let symbols = object.symbols.iter().zip((0..).map(SymbolId));
    let kernels = symbols.filter_map(|(symbol, id)| {
        let site = Site::of_symbol(symbol)?;
        let bytes =
            (object.section(site.section).data).get(usize::try_from(site.offset).ok()?..)?;
        let (name, settings) = match symbol.kind {
            elf::STT_AMDGPU_HSA_KERNEL => (&*symbol.name, Settings::Header(bytes.first_chunk()?)),
            _ => (
                symbol.name.strip_suffix(b".kd")?,
                Settings::Descriptor(Descriptor(*bytes.first_chunk()?)),
            ),
        };
        let mut kernel = Kernel {
            name,
            symbol: id,
            site,
            settings,
            code: Code::Nowhere,
        };
        kernel.code = code_of(&kernel);
        Some(kernel)
    });
    kernels.collect()
}
