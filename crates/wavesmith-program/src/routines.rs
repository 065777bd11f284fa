//! The kernels and functions of an object, and how far each reaches.

use wavesmith_isa::Target;
use wavesmith_object::descriptor::Descriptor;
use wavesmith_object::{Binding, Object, SectionId, elf};

use crate::kernels::{self, Code, Kernel};
use crate::{Relocations, Site, is_code};

#[derive(Clone, Copy)]
pub enum Kind {
    /// With its descriptor, and where that is.
    Kernel(Descriptor, Site),
    Function,
    /// Code that no symbol says anything about.
    Fragment,
}

pub struct Routine<'a> {
    pub name: &'a [u8],
    pub kind: Kind,
    pub start: Site,
    /// The offset at which its symbol, or the next routine, says that it stops.
    pub end: u64,
    /// With its own wave size.
    pub target: Target,
}

impl Routine<'_> {
    pub fn is_kernel(&self) -> bool {
        matches!(self.kind, Kind::Kernel(..))
    }

    pub fn size(&self) -> u64 {
        self.end.saturating_sub(self.start.offset)
    }
}

/// The routines in the order of their starts, and the kernels that have no code.
pub fn find<'a>(
    object: &'a Object<'a>,
    relocations: &Relocations,
) -> (Vec<Routine<'a>>, Vec<Kernel<'a>>) {
    // The hardware always reads a 16-bit operand as half of a register.
    let target = object.target.with_true16();
    let (mut routines, mut strays) = (Vec::new(), Vec::new());
    for kernel in kernels::find(object, relocations) {
        let is_in_code = |site: Site| {
            let section = object.section(site.section);
            is_code(section) && site.offset <= section.size()
        };
        match kernel.code {
            Code::At(start) if is_in_code(start) => routines.push(Routine {
                name: kernel.name,
                kind: Kind::Kernel(kernel.descriptor(), kernel.site),
                start,
                end: u64::MAX,
                target: target.with_wave32(kernel.is_wave32(&target)),
            }),
            Code::Undefined => {}
            _ => strays.push(kernel),
        }
    }
    // Nothing records the wave size of a function.
    let target = routines.first().map_or(target, |kernel| kernel.target);
    add_others(object, target, &mut routines);
    routines.sort_by_key(|it| it.start);
    // A kernel's code has a function's symbol too, which gives its size.
    routines.dedup_by(|later, kept| {
        let is_same = later.start == kept.start;
        if is_same {
            kept.end = kept.end.min(later.end);
        }
        is_same && !later.is_kernel()
    });
    for index in 0..routines.len() {
        let start = routines[index].start;
        let next = routines.get(index + 1).map(|it| it.start);
        let next = next.filter(|it| it.section == start.section && *it != start);
        // A symbol may lie far outside its section, and a section may have a size but no bytes.
        let stored = object.section(start.section).data.len() as u64;
        let limit = next.map_or(stored, |it| it.offset.min(stored));
        routines[index].end = routines[index].end.min(limit);
    }
    (routines, strays)
}

/// Adds the functions, and in sections that have no routine, the start and each global label.
fn add_others<'a>(object: &'a Object<'a>, target: Target, routines: &mut Vec<Routine<'a>>) {
    let routine = |name, kind, start: Site, size| Routine {
        name,
        kind,
        start,
        end: match size {
            0 => u64::MAX,
            _ => start.offset.saturating_add(size),
        },
        target,
    };
    let symbols = object
        .symbols
        .iter()
        .filter_map(|it| Some((it, Site::of_symbol(it)?)));
    let symbols = symbols.filter(|(_, site)| is_code(object.section(site.section)));
    let functions = symbols.clone().filter(|(it, _)| it.kind == elf::STT_FUNC);
    routines.extend(functions.map(|(it, site)| routine(&it.name, Kind::Function, site, it.size)));

    let sections = object.sections.iter();
    let mut is_bare = Vec::from_iter(sections.map(|it| is_code(it) && !it.data.is_empty()));
    for routine in &*routines {
        is_bare[routine.start.section.0 as usize] = false;
    }
    let labels = symbols.filter(|(it, site)| {
        it.binding != Binding::Local
            && it.kind == elf::STT_NOTYPE
            && is_bare[site.section.0 as usize]
    });
    routines.extend(labels.map(|(it, site)| routine(&it.name, Kind::Fragment, site, 0)));
    for (index, section) in (0..)
        .zip(&object.sections)
        .filter(|it| is_bare[it.0 as usize])
    {
        let start = Site {
            section: SectionId(index),
            offset: 0,
        };
        routines.push(routine(&section.name, Kind::Fragment, start, 0));
    }
}
