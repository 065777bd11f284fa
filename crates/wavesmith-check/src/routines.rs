//! The kernels and functions of an object.

use wavesmith_isa::{Features, Target};
use wavesmith_object::descriptor::{self, Descriptor, kernel_code};
use wavesmith_object::{
    Binding, Definition, Object, Referent, Relocation, Section, SectionId, Symbol, elf,
};

use crate::finding::{Findings, Site};

const ENTRY_ALIGNMENT: u64 = 256;

#[derive(Clone, Copy)]
pub enum Kind {
    Kernel(Descriptor, Site),
    Function,
    /// Code that no symbol says anything about.
    Fragment,
}

pub struct Routine<'a> {
    pub name: &'a [u8],
    pub kind: Kind,
    pub entry: Site,
    /// Where its symbol or the next routine says that it stops.
    pub end: u64,
    /// With its own wave size.
    pub target: Target,
}

impl Routine<'_> {
    pub fn is_wave32(&self) -> bool {
        self.target.has(Features::WAVE32)
    }
}

pub fn is_code(section: &Section) -> bool {
    section.has(elf::SHF_EXECINSTR)
}

fn site_of(symbol: &Symbol) -> Option<Site> {
    match symbol.definition {
        Definition::InSection { section, offset } => Some(Site { section, offset }),
        _ => None,
    }
}

/// The symbol's place plus the addend.
pub fn referent(object: &Object, relocation: &Relocation) -> Option<Site> {
    let Site { section, offset } = match relocation.referent {
        Referent::Symbol(id) => site_of(object.symbol(id))?,
        Referent::Section(section) => Site { section, offset: 0 },
        Referent::Nothing => return None,
    };
    Some(Site {
        section,
        offset: offset.wrapping_add_signed(relocation.addend),
    })
}

/// Relocations are in the order of their offsets, unless a directive made them.
pub fn relocation_at<'a>(section: &'a Section, offset: u64) -> Option<&'a Relocation> {
    let at = section
        .relocations
        .binary_search_by_key(&offset, |it| it.offset);
    section.relocations.get(at.ok()?)
}

/// In the order of their entries.
pub fn find<'a>(object: &'a Object<'a>, findings: &mut Findings<'a>) -> Vec<Routine<'a>> {
    let mut target = object.target;
    // The hardware always reads a 16-bit operand as half of a register.
    let _ = target.set_option("real-true16", true);
    let defined = || {
        object
            .symbols
            .iter()
            .filter_map(|it| Some((it, site_of(it)?)))
    };
    let mut routines = Vec::from_iter(
        defined().filter_map(|(it, site)| kernel(object, it, site, target, findings)),
    );
    // Nothing records the wave size of a function.
    let target = routines.first().map_or(target, |kernel| kernel.target);
    let routine = |name, kind, entry, size: u64| {
        let Site { offset, .. } = entry;
        let end = if size == 0 {
            u64::MAX
        } else {
            offset.saturating_add(size)
        };
        Routine {
            name,
            kind,
            entry,
            end,
            target,
        }
    };
    let in_code = || defined().filter(|(_, site)| is_code(object.section(site.section)));
    let functions = in_code().filter(|(it, _)| it.kind == elf::STT_FUNC);
    routines.extend(functions.map(|(it, site)| routine(&it.name, Kind::Function, site, it.size)));
    let mut is_bare = Vec::from_iter(
        object
            .sections
            .iter()
            .map(|it| is_code(it) && !it.data.is_empty()),
    );
    routines
        .iter()
        .for_each(|it| is_bare[it.entry.section.0 as usize] = false);
    let labels = in_code().filter(|(it, site)| {
        it.binding != Binding::Local
            && it.kind == elf::STT_NOTYPE
            && is_bare[site.section.0 as usize]
    });
    routines.extend(labels.map(|(it, site)| routine(&it.name, Kind::Fragment, site, 0)));
    for (index, section) in object
        .sections
        .iter()
        .enumerate()
        .filter(|&(index, _)| is_bare[index])
    {
        let start = Site {
            section: SectionId(index as u32),
            offset: 0,
        };
        routines.push(routine(&section.name, Kind::Fragment, start, 0));
    }
    routines.sort_by_key(|it| it.entry);
    routines.dedup_by(|later, kept| {
        let is_same = later.entry == kept.entry;
        if is_same {
            kept.end = kept.end.min(later.end);
        }
        is_same && !matches!(later.kind, Kind::Kernel(..))
    });
    for index in 0..routines.len() {
        let entry = routines[index].entry;
        let next = routines
            .get(index + 1)
            .map(|it| it.entry)
            .filter(|it| it.section == entry.section && *it != entry);
        // A symbol may lie far outside its section, and a section may have a size but no bytes.
        let stored = object.section(entry.section).data.len() as u64;
        let limit = next.map_or(stored, |it| it.offset.min(stored));
        routines[index].end = routines[index].end.min(limit);
    }
    routines
}

fn kernel<'a>(
    object: &'a Object,
    symbol: &'a Symbol,
    site: Site,
    mut target: Target,
    findings: &mut Findings<'a>,
) -> Option<Routine<'a>> {
    let section = object.section(site.section);
    let bytes = section.data.get(usize::try_from(site.offset).ok()?..)?;
    let (name, descriptor) = match symbol.kind {
        elf::STT_AMDGPU_HSA_KERNEL => (&*symbol.name, from_kernel_code(bytes.first_chunk()?)),
        _ => (
            symbol.name.strip_suffix(b".kd")?,
            Descriptor(*bytes.first_chunk()?),
        ),
    };
    let wave = if descriptor.is_wave32(&target) {
        "wavefrontsize32"
    } else {
        "wavefrontsize64"
    };
    target.set_option(wave, true).ok()?;
    let field = descriptor::ENTRY_OFFSET as u64;
    let entry = match relocation_at(section, site.offset + field).filter(|_| !object.linked) {
        // Without a definition, the code is in another object.
        Some(relocation) => referent(object, relocation).map(|it| {
            Some(Site {
                offset: it.offset.wrapping_sub(field),
                ..it
            })
        })?,
        None if object.linked => at_address(
            object,
            section
                .address
                .wrapping_add(site.offset)
                .wrapping_add_signed(descriptor.entry_offset()),
        ),
        None => Some(Site {
            offset: site.offset.wrapping_add_signed(descriptor.entry_offset()),
            ..site
        }),
    };
    let kind = Kind::Kernel(descriptor, site);
    let routine = Routine {
        name,
        kind,
        entry: entry.unwrap_or(site),
        end: u64::MAX,
        target,
    };
    findings.enter(&routine);
    let code = object.section(routine.entry.section);
    if entry.is_none() || !is_code(code) || routine.entry.offset > code.size() {
        findings.add("kernel-entry", site, "the descriptor points at no code");
        return None;
    }
    if !code
        .address
        .wrapping_add(routine.entry.offset)
        .is_multiple_of(ENTRY_ALIGNMENT)
        || !object.linked && code.align < ENTRY_ALIGNMENT
    {
        let message = format!("a kernel must start on a multiple of {ENTRY_ALIGNMENT} bytes");
        findings
            .add("kernel-entry", routine.entry, message)
            .help("put `.p2align 8` before its label");
    }
    Some(routine)
}

fn at_address(object: &Object, address: u64) -> Option<Site> {
    let holds = |it: &Section| is_code(it) && address.wrapping_sub(it.address) < it.size();
    let index = object.sections.iter().position(holds)?;
    let offset = address.wrapping_sub(object.sections[index].address);
    Some(Site {
        section: SectionId(index as u32),
        offset,
    })
}

/// The header of a kernel of code object v2 has the same fields, some in other places.
fn from_kernel_code(header: &[u8; kernel_code::SIZE]) -> Descriptor {
    let mut bytes = [0; descriptor::SIZE];
    for (from, to, size) in [
        (64, 0, 4),
        (60, 4, 4),
        (72, 8, 4),
        (16, 16, 8),
        (48, 48, 10),
    ] {
        bytes[to..to + size].copy_from_slice(&header[from..from + size]);
    }
    Descriptor(bytes)
}
