//! Places in an object, and the ways to one: symbols, relocations and addresses.

use std::borrow::Cow;

use wavesmith_object::{Definition, Object, Referent, Relocation, Section, SectionId, Symbol, elf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub section: SectionId,
    pub offset: u64,
}

pub fn is_code(section: &Section) -> bool {
    section.has(elf::SHF_EXECINSTR)
}

impl Site {
    pub fn of_symbol(symbol: &Symbol) -> Option<Site> {
        match symbol.definition {
            Definition::InSection { section, offset } => Some(Site { section, offset }),
            _ => None,
        }
    }

    pub fn of_referent(object: &Object, referent: Referent) -> Option<Site> {
        match referent {
            Referent::Symbol(id) => Site::of_symbol(object.symbol(id)),
            Referent::Section(section) => Some(Site { section, offset: 0 }),
            Referent::Nothing => None,
        }
    }

    /// What a relocation refers to, with its addend.
    pub fn of_relocation(object: &Object, relocation: &Relocation) -> Option<Site> {
        Some(Site::of_referent(object, relocation.referent)?.moved(relocation.addend))
    }

    #[inline]
    pub fn moved(self, distance: i64) -> Site {
        Site {
            offset: self.offset.wrapping_add_signed(distance),
            ..self
        }
    }
}

/// The relocations that have yet to be applied, by section and offset. A linked file has none.
pub struct Relocations<'a>(Vec<Cow<'a, [Relocation]>>);

impl<'a> Relocations<'a> {
    pub fn new(object: &'a Object) -> Relocations<'a> {
        let sorted = |section: &'a Section| {
            let mut relocations = Cow::from(&section.relocations);
            // Only `.reloc` puts them out of order.
            if !relocations.is_sorted_by_key(|it| it.offset) {
                relocations.to_mut().sort_by_key(|it| it.offset);
            }
            relocations
        };
        let sections = object.sections.iter().filter(|_| !object.linked);
        Relocations(sections.map(sorted).collect())
    }

    pub fn at(&self, site: Site) -> Option<&Relocation> {
        let all = self.0.get(site.section.0 as usize)?;
        all.get(
            all.binary_search_by_key(&site.offset, |it| it.offset)
                .ok()?,
        )
    }
}

/// The loaded sections of a linked file, each with its address and size.
pub struct AddressMap(Vec<(u64, u64, SectionId)>);

impl AddressMap {
    pub fn new(object: &Object) -> AddressMap {
        let sections = object.sections.iter().zip(0..);
        let loaded = sections.filter(|(it, _)| it.has(elf::SHF_ALLOC) && it.size() > 0);
        let mut ranges =
            Vec::from_iter(loaded.map(|(it, id)| (it.address, it.size(), SectionId(id))));
        ranges.sort_unstable();
        AddressMap(ranges)
    }

    /// The end of a section counts as a part of it, unless another starts there.
    pub fn site_at(&self, address: u64) -> Option<Site> {
        let after = self.0.partition_point(|range| range.0 <= address);
        let (start, size, section) = self.0[after.checked_sub(1)?];
        let offset = address - start;
        (offset <= size).then_some(Site { section, offset })
    }
}
