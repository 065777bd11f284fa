//! Reads symbol tables.

use foldhash::HashMap;
use object::LittleEndian as LE;
use object::elf::Sym64;

use super::Reader;
use crate::bytes::{Integer, Record, string_at, structures, within};
use crate::elf::records::SymbolEntry;
use crate::elf::*;
use crate::{Binding, Definition, Error, Referent, Symbol, SymbolId, Visibility};

impl<'a> Reader<'a> {
    pub(super) fn symbols(&mut self, index: usize) -> Result<(), Error> {
        let entries = structures(self.file.table(index, SymbolEntry::SIZE)?).iter();
        let names = self.file.data(self.file.linked(index, &[SHT_STRTAB])?)?;
        let mut headers = self.file.sections.iter();
        let wide = headers
            .position(|header| header.kind == SHT_SYMTAB_SHNDX && header.link as usize == index);
        let wide = wide.map_or(Ok(&[][..]), |table| self.file.data(table))?;
        // The dynamic symbols repeat those of `.symtab`, where there is one.
        let known = self
            .object
            .symbols
            .iter()
            .zip(0..)
            .filter(|(symbol, _)| symbol.binding != Binding::Local);
        let known: HashMap<Vec<u8>, u32> = known
            .map(|(symbol, id)| (symbol.name.to_vec(), id))
            .collect();
        let mut referents = Vec::with_capacity(entries.len());
        referents.push(Referent::Nothing);
        self.object.symbols.reserve(entries.len());
        for (number, entry) in entries.enumerate().skip(1) {
            let wide_index = || within(wide, 4 * number as u64, 4).map(u32::parse);
            let symbol = self.symbol(entry, names, wide_index);
            let symbol = symbol
                .map_err(|fault| self.file.bad_entry(index, number, SymbolEntry::SIZE, fault))?;
            self.charge(&symbol.name, index)?;
            referents.push(match (symbol.definition, known.get(&*symbol.name)) {
                (Definition::InSection { section, .. }, _) if symbol.kind == STT_SECTION => {
                    self.object.section_mut(section).symbols_before =
                        self.object.symbols.len() as u32;
                    Referent::Section(section)
                }
                _ if symbol.kind == STT_SECTION => Referent::Nothing,
                (_, Some(&id)) => Referent::Symbol(SymbolId(id)),
                (_, None) => Referent::Symbol(self.object.add_symbol(symbol)),
            });
        }
        self.referents.push((index, referents));
        Ok(())
    }

    #[inline]
    fn symbol(
        &self,
        entry: &Sym64<LE>,
        names: &'a [u8],
        wide_index: impl Fn() -> Option<u32>,
    ) -> Result<Symbol<'a>, String> {
        let name =
            string_at(names, entry.st_name.get(LE)).ok_or("has a name outside the string table")?;
        let binding = match entry.st_bind().0 {
            0 => Binding::Local,
            1 => Binding::Global,
            2 => Binding::Weak,
            10 => Binding::Unique,
            other => return Err(format!("has the unknown binding {other}")),
        };
        let value = entry.st_value.get(LE);
        let definition = match entry.st_shndx.get(LE).0 {
            0 => Definition::Undefined,
            SHN_ABS => Definition::Absolute(value),
            SHN_COMMON if !value.is_power_of_two() => {
                return Err(format!(
                    "has alignment {value}, which is not a power of two"
                ));
            }
            SHN_COMMON => Definition::Common { align: value },
            SHN_AMDGPU_LDS => Definition::Lds { align: value },
            short => {
                let index = if short == SHN_XINDEX {
                    wide_index().unwrap_or(u32::MAX)
                } else {
                    short.into()
                };
                let section = if self.headers_synthesized {
                    self.section_at(value)
                } else {
                    self.id(index)
                };
                match section.map(|section| {
                    (
                        section,
                        value.checked_sub(self.object.section(section).address),
                    )
                }) {
                    Some((section, Some(offset))) => Definition::InSection { section, offset },
                    _ if self.headers_synthesized => Definition::Absolute(value),
                    _ => match self.file.sections.get(index as usize) {
                        Some(header) if header.kind == SHT_GROUP => Definition::Undefined,
                        // A symbol that a linker defines, such as `__ehdr_start`, may lie outside
                        // its section.
                        Some(_) if self.object.linked => Definition::Absolute(value),
                        _ => {
                            return Err(format!(
                                "is in section {index}, which holds no code or data"
                            ));
                        }
                    },
                }
            }
        };
        let visibilities = [
            Visibility::Default,
            Visibility::Internal,
            Visibility::Hidden,
            Visibility::Protected,
        ];
        Ok(Symbol {
            name: name.into(),
            definition,
            size: entry.st_size.get(LE),
            binding,
            kind: entry.st_type().0,
            visibility: visibilities[usize::from(entry.st_visibility().0)],
        })
    }
}
