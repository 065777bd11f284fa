//! Finds kernels by their descriptors, or in code object v2 by their headers.

use foldhash::HashMap;
use wavesmith_isa::Features;
use wavesmith_object::descriptor::{self, Descriptor, ENTRY_OFFSET, kernel_code};
use wavesmith_object::{Definition, Object, Referent, RelocationKind, SectionId, SymbolId, elf};

use crate::{Place, demangle};

pub struct Kernel<'a> {
    pub name: &'a [u8],
    /// That of the descriptor or the header.
    pub symbol: SymbolId,
    pub place: Place,
    /// Where the code starts, with its header if it has one.
    pub entry: Option<Place>,
    pub settings: Settings<'a>,
}

#[derive(Clone, Copy)]
pub enum Settings<'a> {
    Descriptor(Descriptor),
    Header(&'a [u8; kernel_code::SIZE]),
}

/// A field of a code object v2 header.
pub fn header_field(header: &[u8], name: &str) -> u64 {
    kernel_code::Field::named(name.as_bytes()).map_or(0, |field| field.bits.get(header))
}

impl Kernel<'_> {
    pub fn is_wave32(&self, object: &Object) -> bool {
        match self.settings {
            Settings::Descriptor(descriptor) => descriptor.is_wave32(&object.target),
            Settings::Header(header) => {
                object.target.has(Features::GFX10) && header_field(header, "wavefront_size") == 5
            }
        }
    }

    /// By its symbol, its demangled name, or that without parameters or template arguments.
    pub fn goes_by(&self, name: &str) -> bool {
        self.name == name.as_bytes()
            || demangle(self.name).is_some_and(|full| {
                let bare = full.strip_prefix("void ").unwrap_or(&full);
                let rest = full.strip_prefix(name).or(bare.strip_prefix(name));
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['(', '<']))
            })
    }
}

pub fn place_of(object: &Object, referent: Referent) -> Option<Place> {
    match referent {
        Referent::Symbol(id) => match object.symbol(id).definition {
            Definition::InSection { section, offset } => Some(Place { section, offset }),
            _ => None,
        },
        Referent::Section(section) => Some(Place { section, offset: 0 }),
        Referent::Nothing => None,
    }
}

/// The loaded sections of a linked file.
pub struct Memory(Vec<(u64, u64, SectionId)>);

impl Memory {
    pub fn new(object: &Object) -> Memory {
        let sections = object.sections.iter().zip(0..);
        let loaded = sections.filter(|(it, _)| it.has(elf::SHF_ALLOC) && it.size() > 0);
        let mut ranges =
            Vec::from_iter(loaded.map(|(it, id)| (it.address, it.size(), SectionId(id))));
        ranges.sort_unstable();
        Memory(ranges)
    }

    /// The end of a section counts as a part of it, unless another starts there.
    pub fn place_at(&self, address: u64) -> Option<Place> {
        let after = self.0.partition_point(|range| range.0 <= address);
        let (start, size, section) = self.0[after.checked_sub(1)?];
        let offset = address - start;
        (offset <= size).then_some(Place { section, offset })
    }
}

/// In the order of their code.
pub fn find<'a>(object: &'a Object) -> Vec<Kernel<'a>> {
    let memory = Memory::new(object);
    let mut distances = HashMap::default();
    for (section, id) in object.sections.iter().zip(0..) {
        let relative = section.relocations.iter();
        let relative = relative.filter(|it| it.kind == RelocationKind::Rel64);
        distances.extend(relative.map(|it| ((SectionId(id), it.offset), it)));
    }
    let entry_of = |place: Place, descriptor: &Descriptor| {
        if object.linked {
            let address = object.section(place.section).address + place.offset;
            return memory.place_at(address.wrapping_add_signed(descriptor.entry_offset()));
        }
        let relocation = distances.get(&(place.section, place.offset + ENTRY_OFFSET as u64))?;
        let mut entry = place_of(object, relocation.referent)?;
        let addend = relocation.addend.wrapping_sub(ENTRY_OFFSET as i64);
        entry.offset = entry.offset.checked_add_signed(addend)?;
        Some(entry)
    };
    let is_code = |place: &Place| {
        let section = object.section(place.section);
        section.has(elf::SHF_EXECINSTR) && place.offset < section.data.len() as u64
    };
    let symbols = object.symbols.iter().zip((0..).map(SymbolId));
    let kernels = symbols.filter_map(|(symbol, id)| {
        let place = place_of(object, Referent::Symbol(id))?;
        let data = &object.section(place.section).data;
        let bytes = data.get(usize::try_from(place.offset).ok()?..)?;
        let (name, entry, settings) = if symbol.kind == elf::STT_AMDGPU_HSA_KERNEL {
            (
                &*symbol.name,
                Some(place),
                Settings::Header(bytes.first_chunk()?),
            )
        } else {
            let is_descriptor = symbol.size == descriptor::SIZE as u64;
            let name = symbol.name.strip_suffix(b".kd").filter(|_| is_descriptor)?;
            let descriptor = Descriptor(*bytes.first_chunk()?);
            (
                name,
                entry_of(place, &descriptor),
                Settings::Descriptor(descriptor),
            )
        };
        Some(Kernel {
            name,
            symbol: id,
            place,
            entry: entry.filter(is_code),
            settings,
        })
    });
    let mut kernels = Vec::from_iter(kernels);
    kernels.sort_by_key(|kernel| kernel.entry);
    kernels
}
