//! An object as the loader puts it in memory.

use std::ops::Range;

use wavesmith_object::{
    Binding, Definition, Error, Object, Referent, RelocationKind, SectionId, elf,
};
use wavesmith_program::{Site, is_code};
use wavesmith_text::name;

use crate::launch::Budget;
use crate::memory::{Fixed, Region, base_of};

const BASE: u64 = base_of(Fixed::Image as usize);

pub struct Image {
    bytes: Vec<u8>,
    sections: Vec<Loaded>,
}

struct Loaded {
    id: SectionId,
    range: Range<u64>,
    is_code: bool,
    is_writable: bool,
}

impl Image {
    /// An object that has not been linked is laid out here, so that its sites stay as they are.
    pub fn load(object: &Object, budget: &mut Budget) -> Result<Image, Error> {
        let (mut sections, mut end) = (Vec::new(), 0u64);
        for (id, section) in (0..)
            .zip(&object.sections)
            .filter(|it| it.1.has(elf::SHF_ALLOC))
        {
            let next = end
                .checked_next_multiple_of(section.align.max(256))
                .unwrap_or(u64::MAX);
            let start = if object.linked { section.address } else { next };
            let range = start..start.saturating_add(section.size());
            end = end.max(range.end);
            let (is_code, is_writable) = (is_code(section), section.has(elf::SHF_WRITE));
            sections.push(Loaded {
                id: SectionId(id),
                range,
                is_code,
                is_writable,
            });
        }
        // There is a second copy for the kernel to read and write.
        budget.take(end.saturating_mul(2), "the code object")?;
        let mut bytes = vec![0; end.next_multiple_of(8) as usize];
        for loaded in &sections {
            let data = &object.section(loaded.id).data;
            bytes[loaded.range.start as usize..][..data.len()].copy_from_slice(data);
        }
        let mut image = Image { bytes, sections };
        image.relocate(object)?;
        Ok(image)
    }

    fn value_of(&self, object: &Object, referent: Referent) -> Result<u64, Error> {
        let value = match referent {
            Referent::Nothing => Some(0),
            Referent::Symbol(id) => match (object.symbol(id).definition, object.symbol(id).binding)
            {
                (Definition::Absolute(value), _) => Some(value),
                (Definition::Undefined, Binding::Weak) => Some(0),
                _ => None,
            },
            Referent::Section(_) => None,
        };
        let placed = || self.address_of(Site::of_referent(object, referent)?);
        value.or_else(placed).ok_or_else(|| {
            let symbol = object.name_of(referent).escape_ascii();
            Error::new(
                name::UNDEFINED_SYMBOL,
                format!("the code uses `{symbol}`, which has no address in this file"),
            )
            .with_help("link the file with the one that defines it, and run the result")
        })
    }

    fn relocate(&mut self, object: &Object) -> Result<(), Error> {
        use RelocationKind::*;
        for (id, range) in Vec::from_iter(self.sections.iter().map(|it| (it.id, it.range.clone())))
        {
            for relocation in &object.section(id).relocations {
                let (kind, offset) = (
                    relocation.kind,
                    range.start.saturating_add(relocation.offset),
                );
                if offset.saturating_add(kind.width() as u64) > range.end {
                    return Err(Error::new(
                        name::BAD_RELOCATION,
                        "a relocation lies outside its section",
                    ));
                }
                let mut symbol = self.value_of(object, relocation.referent)?;
                if kind.uses_got() {
                    let slot = BASE + self.bytes.len() as u64;
                    self.bytes
                        .extend(std::mem::replace(&mut symbol, slot).to_le_bytes());
                }
                let absolute = symbol.wrapping_add_signed(relocation.addend);
                let relative = absolute.wrapping_sub(BASE + offset);
                let value = match kind {
                    None | Abs32Lo | Abs32 | Abs64 => absolute,
                    Abs32Hi => absolute >> 32,
                    Rel32 | Rel64 | Rel32Lo | GotPcRel | GotPcRel32Lo => relative,
                    Rel32Hi | GotPcRel32Hi => relative >> 32,
                    Relative64 => BASE.wrapping_add_signed(relocation.addend),
                    Rel16 => relative.wrapping_sub(4) >> 2,
                };
                self.bytes[offset as usize..][..kind.width()]
                    .copy_from_slice(&value.to_le_bytes()[..kind.width()]);
            }
        }
        Ok(())
    }

    pub fn region(&self) -> Region {
        let writable = self.sections.iter().filter(|it| it.is_writable);
        Region::new(
            "the code object",
            &self.bytes,
            writable.map(|it| it.range.clone()),
        )
    }

    pub fn address_of(&self, site: Site) -> Option<u64> {
        let loaded = self.sections.iter().find(|it| it.id == site.section)?;
        Some((BASE + loaded.range.start).wrapping_add(site.offset))
    }

    fn code_section(&self, address: u64) -> Option<&Loaded> {
        let offset = address.wrapping_sub(BASE);
        self.sections
            .iter()
            .find(|it| it.is_code && it.range.contains(&offset))
    }

    /// Only code has one.
    pub fn site_of(&self, address: u64) -> Option<Site> {
        let loaded = self.code_section(address)?;
        Some(Site {
            section: loaded.id,
            offset: address - BASE - loaded.range.start,
        })
    }

    /// The bytes from `address` to the end of its section, if that has code.
    pub fn code_at(&self, address: u64) -> Option<&[u8]> {
        let end = self.code_section(address)?.range.end;
        Some(&self.bytes[(address - BASE) as usize..end as usize])
    }
}
