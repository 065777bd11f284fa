//! What the loader reads: dynamic symbols, their hash tables, relocations and `.dynamic`.

use super::outputs::Content;
use super::symtab::SymtabEntry;
use super::{HashStyle, Linker, Symbolic};
use crate::RelocationKind;
use crate::bytes::{Record, Strings};
use crate::elf::records::{DynamicEntry, RELA_SIZE, RelocationEntry, SymbolEntry};
use crate::elf::*;

const DT_RELAENT: u64 = 9;
const DT_SYMENT: u64 = 11;
const DT_SONAME: u64 = 14;
const DT_FLAGS: u64 = 30;
const DT_RELACOUNT: u64 = 0x6fff_fff9;
const DF_SYMBOLIC: u64 = 2;
/// The tags for the address and the size of each array of functions.
const ARRAYS: [(&[u8], u64, u64); 3] = [
    (b".preinit_array", 32, 33),
    (b".init_array", 25, 27),
    (b".fini_array", 26, 28),
];
const FUNCTIONS: [(&[u8], u64); 2] = [(b"_init", 12), (b"_fini", 13)];

/// The second bit of a name in the Bloom filter comes from its hash shifted by this.
const BLOOM_SHIFT: u32 = 26;

#[derive(Default)]
pub(super) struct Dynamic {
    /// The symbol of each slot, in ascending order.
    pub got: Vec<u32>,
    pub relocations: Vec<DynamicRelocation>,
    pub symbols: Vec<SymtabEntry>,
    pub names: Vec<u8>,
    pub gnu_hash: Vec<u8>,
    soname: Option<u32>,
}

/// Eight bytes that the loader fills with an address.
pub(super) struct DynamicRelocation {
    /// `None` if the bytes are in the global offset table.
    pub part: Option<u32>,
    pub offset: u64,
    pub symbol: u32,
    pub addend: i64,
}

fn gnu_hash(name: &[u8]) -> u32 {
    name.iter().fold(5381, |hash: u32, &byte| {
        hash.wrapping_mul(33).wrapping_add(byte.into())
    })
}

fn sysv_hash(name: &[u8]) -> u32 {
    let step = |hash: u32, &byte: &u8| {
        let hash = (hash << 4).wrapping_add(byte.into());
        hash ^ (hash >> 24 & 0xf0)
    };
    name.iter().fold(0, step) & 0x0fff_ffff
}

fn words(words: impl IntoIterator<Item = u32>) -> impl Iterator<Item = u8> {
    words.into_iter().flat_map(u32::to_le_bytes)
}

impl Linker<'_> {
    pub(super) fn select_dynamic_symbols(&mut self) {
        let mut names = Strings::new();
        let globals = self.symbols.all[..self.symbols.global_count]
            .iter()
            .zip(0..);
        let exported = globals.filter(|(symbol, _)| symbol.is_exported() && self.is_listed(symbol));
        let exported = exported.filter(|(symbol, _)| symbol.is_defined() || symbol.preemptible);
        self.dynamic.symbols = exported
            .map(|(it, symbol)| SymtabEntry {
                symbol,
                name: names.add(it.name),
            })
            .collect();
        let soname = self.options.soname.as_ref().filter(|name| !name.is_empty());
        self.dynamic.soname = soname.map(|name| names.add(name.as_bytes()));
        self.dynamic.names = names.0;
        if self.options.hash_style != HashStyle::Sysv {
            self.build_gnu_hash();
        }
    }

    /// This table covers the defined symbols, which it needs last and in the order of its buckets.
    fn build_gnu_hash(&mut self) {
        let (defined, mut symbols): (Vec<SymtabEntry>, Vec<SymtabEntry>) = self
            .dynamic
            .symbols
            .iter()
            .partition(|it| self.symbols[it.symbol].is_defined());
        let bucket_count = (defined.len() as u32 / 4).max(1);
        let hash = |listed: SymtabEntry| (gnu_hash(self.symbols[listed.symbol].name), listed);
        let mut hashed: Vec<(u32, SymtabEntry)> = defined.into_iter().map(hash).collect();
        hashed.sort_by_key(|(hash, _)| hash % bucket_count);

        let first = symbols.len() as u32 + 1;
        let mut bloom = vec![0u64; (hashed.len() * 12 / 64 + 1).next_power_of_two()];
        let mut buckets = vec![0; bucket_count as usize];
        let mut chains = Vec::with_capacity(hashed.len());
        for (position, &(hash, listed)) in hashed.iter().enumerate() {
            let word = hash as usize / 64 % bloom.len();
            bloom[word] |= 1 << (hash % 64) | 1 << (hash >> BLOOM_SHIFT);
            let bucket = hash % bucket_count;
            if buckets[bucket as usize] == 0 {
                buckets[bucket as usize] = first + position as u32;
            }
            let ends_chain = hashed
                .get(position + 1)
                .is_none_or(|(next, _)| next % bucket_count != bucket);
            chains.push(hash & !1 | u32::from(ends_chain));
            symbols.push(listed);
        }
        let header = words([bucket_count, first, bloom.len() as u32, BLOOM_SHIFT]);
        let bloom = bloom.into_iter().flat_map(u64::to_le_bytes);
        self.dynamic.gnu_hash = header
            .chain(bloom)
            .chain(words(buckets))
            .chain(words(chains))
            .collect();
        self.dynamic.symbols = symbols;
    }

    pub(super) fn emit_hash(&self, out: &mut Vec<u8>) {
        let count = self.dynamic.symbols.len() + 1;
        let (mut buckets, mut chains) = (vec![0; count], vec![0; count]);
        for (listed, index) in self.dynamic.symbols.iter().zip(1..) {
            let bucket = sysv_hash(self.symbols[listed.symbol].name) as usize % count;
            chains[index] = std::mem::replace(&mut buckets[bucket], index as u32);
        }
        out.extend(
            words([count as u32; 2])
                .chain(words(buckets))
                .chain(words(chains)),
        );
    }

    pub(super) fn emit_dynamic_relocations(&self, out: &mut Vec<u8>) {
        let mut indices = vec![0; self.symbols.global_count];
        for (listed, index) in self.dynamic.symbols.iter().zip(1..) {
            indices[listed.symbol as usize] = index;
        }
        let entries = self.dynamic.relocations.iter().map(|relocation| {
            let DynamicRelocation {
                part,
                offset,
                symbol,
                addend,
            } = *relocation;
            let offset = part.map_or(self.layout.got_address + offset, |part| {
                self.address_in(part, offset)
            });
            let (kind, symbol, addend) = match &self.symbols[symbol] {
                target if target.preemptible => {
                    (RelocationKind::Abs64, indices[symbol as usize], addend)
                }
                target => (
                    RelocationKind::Relative64,
                    0,
                    self.value(target, addend) as i64,
                ),
            };
            (
                RelocationEntry {
                    offset,
                    kind: kind as u32,
                    symbol,
                },
                addend,
            )
        });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|(entry, _)| (entry.symbol, entry.offset));
        for (entry, addend) in entries {
            entry.append_to(out);
            addend.append_to(out);
        }
    }

    /// Before layout the values are wrong, but their number is already final.
    pub(super) fn dynamic_entries(&self) -> Vec<DynamicEntry> {
        let mut entries = Vec::with_capacity(16);
        let mut add = |tag, value: Option<u64>| {
            entries.extend(value.map(|value| DynamicEntry { tag, value }))
        };
        let address = |content| self.synthetic(content).map(|(header, _)| header.address);
        let relocations = &self.dynamic.relocations;
        add(DT_SONAME, self.dynamic.soname.map(u64::from));
        add(
            DT_FLAGS,
            (self.options.symbolic == Symbolic::All).then_some(DF_SYMBOLIC),
        );
        if !relocations.is_empty() {
            add(DT_RELA, address(Content::DynamicRelocations));
            add(DT_RELASZ, Some((relocations.len() * RELA_SIZE) as u64));
            add(DT_RELAENT, Some(RELA_SIZE as u64));
            let relative = relocations
                .iter()
                .filter(|it| !self.symbols[it.symbol].preemptible)
                .count();
            add(DT_RELACOUNT, (relative > 0).then_some(relative as u64));
        }
        add(DT_SYMTAB, address(Content::DynamicSymbols));
        add(DT_SYMENT, Some(SymbolEntry::SIZE as u64));
        add(DT_STRTAB, address(Content::DynamicNames));
        add(DT_STRSZ, Some(self.dynamic.names.len() as u64));
        add(DT_GNU_HASH, address(Content::GnuHash));
        add(DT_HASH, address(Content::Hash));
        for (name, address_tag, size_tag) in ARRAYS {
            let header = self
                .output_named(name)
                .map(|index| self.outputs[index].header);
            add(address_tag, header.map(|header| header.address));
            add(size_tag, header.map(|header| header.size));
        }
        for (name, tag) in FUNCTIONS {
            add(
                tag,
                self.symbols
                    .defined(name)
                    .map(|index| self.value(&self.symbols[index], 0)),
            );
        }
        add(0, Some(0));
        entries
    }
}
