//! Kernels that the loader cannot find, or that the hardware cannot start.

use foldhash::{HashMap, HashSet};
use wavesmith_object::descriptor::{self, Descriptor};
use wavesmith_object::metadata::{self, Kernel};
use wavesmith_object::resources::waves_by_registers;
use wavesmith_object::{
    Binding, Object, OsAbi, Referent, RelocationKind, SectionId, Symbol, Visibility, elf,
};
use wavesmith_program::{Kind, Program, Routine, Site, kernels};

use crate::finding::{Findings, name};

const LARGEST_WORKGROUP: u64 = 1024;

/// What the metadata says of each kernel.
pub struct Metadata {
    kernels: Vec<Kernel>,
    /// By the name of the descriptor, without its `.kd`.
    indices: HashMap<Vec<u8>, usize>,
    site: Site,
}

impl Metadata {
    pub fn read(program: &Program, findings: &mut Findings) -> Metadata {
        let note = (program.object.sections.iter()).position(|it| it.kind == elf::SHT_NOTE);
        let site = Site {
            section: SectionId(note.unwrap_or(0) as u32),
            offset: 0,
        };
        let kernels = metadata::kernels(program.object).unwrap_or_else(|error| {
            findings.warn(
                name::UNCHECKED,
                site,
                format!("the metadata is not checked: {}", error.message),
            );
            Vec::new()
        });
        let name = |it: &Kernel| Vec::from(it.symbol.strip_suffix(".kd").unwrap_or(&it.name));
        Metadata {
            indices: kernels.iter().map(name).zip(0..).collect(),
            kernels,
            site,
        }
    }

    pub fn of(&self, kernel: &[u8]) -> Option<&Kernel> {
        Some(&self.kernels[*self.indices.get(kernel)?])
    }
}

pub fn check<'a>(program: &Program<'a>, metadata: &Metadata, findings: &mut Findings<'a>) {
    let object = program.object;
    for kernel in &program.stray_kernels {
        findings.enter(kernel.name, object.target);
        findings.add(
            name::KERNEL_ENTRY,
            kernel.site,
            "the descriptor points at no code",
        );
    }
    for routine in &program.routines {
        if let Kind::Kernel(descriptor, site) = routine.kind {
            findings.enter(routine.name, routine.target);
            check_entries(object, routine, site, findings);
            check_size(
                routine,
                &descriptor,
                site,
                metadata.of(routine.name),
                findings,
            );
        }
    }
    // Older code objects, and other systems, have loaders of their own.
    if object.abi == OsAbi::Hsa && object.version >= 3 {
        check_descriptors(object, metadata, findings);
        check_variables(object, findings);
    }
}

/// Whether `site` is on a multiple of `alignment`, wherever a linker puts its section.
fn is_aligned(object: &Object, site: Site, alignment: u64) -> bool {
    let section = object.section(site.section);
    section
        .address
        .wrapping_add(site.offset)
        .is_multiple_of(alignment)
        && (object.linked || section.align >= alignment)
}

fn check_entries(object: &Object, kernel: &Routine, site: Site, findings: &mut Findings) {
    if !is_aligned(object, kernel.start, kernels::ALIGNMENT) {
        let message = format!(
            "a kernel must start on a multiple of {} bytes",
            kernels::ALIGNMENT
        );
        (findings.add(name::KERNEL_ENTRY, kernel.start, message))
            .help("put `.p2align 8` before its label");
    }
    if let Some(entry) = kernel
        .entries()
        .skip(1)
        .find(|it| it.site.offset >= kernel.end)
    {
        let distance = entry.site.offset - kernel.start.offset;
        let message = format!(
            "a kernel with preloaded arguments is entered {distance} bytes in, and this one has no code there"
        );
        (findings.add(name::KERNEL_ENTRY, site, message))
            .help("start it with code that loads those arguments and branches past a `.p2align 8`");
    }
}

fn check_size(
    kernel: &Routine,
    descriptor: &Descriptor,
    site: Site,
    described: Option<&Kernel>,
    findings: &mut Findings,
) {
    let (target, hardware) = (&kernel.target, kernel.target.hardware());
    let (field, gpu) = (
        |name| descriptor.get(target, name).unwrap_or(0) as u64,
        target.processor().name,
    );
    let (lds, most) = (field("group_segment_fixed_size"), hardware.lds_size());
    if lds > most.into() {
        let message = format!(
            "the kernel asks for {lds} bytes of LDS, but a workgroup of {gpu} can have {most}"
        );
        findings.add(name::LDS_SIZE, site, message);
    }
    let Some(described) = described else {
        return;
    };
    let required = described.required_workgroup_size;
    let items = required.map_or(described.max_workgroup_size, |it| {
        it.into_iter().fold(1, u64::saturating_mul)
    });
    let (lanes, vgprs) = (u64::from(target.lanes()), descriptor.vgprs(target));
    let [granule, total] =
        [hardware.vgpr_granule, hardware.vgprs_per_simd].map(|it| u64::from(it) * (64 / lanes));
    let waves = waves_by_registers(vgprs.into(), granule, total, hardware.waves_per_simd.into());
    let simds = if hardware.has_workgroup_processors && field("workgroup_processor_mode") == 0 {
        2
    } else {
        4
    };
    let room = waves * simds * lanes;
    let message = match () {
        _ if items > LARGEST_WORKGROUP => {
            format!("no workgroup can have more than {LARGEST_WORKGROUP}")
        }
        _ if items > room => format!("with {vgprs} VGPRs, {gpu} has room for {room}"),
        _ => return,
    };
    let key = if required.is_some() {
        ".reqd_workgroup_size"
    } else {
        ".max_flat_workgroup_size"
    };
    let message = format!("the metadata gives a workgroup {items} work-items, but {message}");
    (findings.add(name::UNLAUNCHABLE, site, message)).help(format!("lower `{key}`"));
}

fn is_exported(symbol: &Symbol) -> bool {
    symbol.binding != Binding::Local
        && matches!(
            symbol.visibility,
            Visibility::Default | Visibility::Protected
        )
}

fn check_descriptors<'a>(object: &'a Object, metadata: &Metadata, findings: &mut Findings<'a>) {
    let mut names = HashSet::default();
    for symbol in &object.symbols {
        let (Some(kernel), Some(site)) =
            (symbol.name.strip_suffix(b".kd"), Site::of_symbol(symbol))
        else {
            continue;
        };
        names.insert(&*symbol.name);
        findings.enter(kernel, object.target);
        if !is_exported(symbol) {
            let kernel = kernel.escape_ascii();
            (findings.add(
                name::UNLOADABLE,
                site,
                "the loader skips this kernel, because its descriptor is not exported",
            ))
            .help(format!(
                "put `.globl {kernel}` before the descriptor, and do not make it hidden"
            ));
        }
        if !is_aligned(object, site, descriptor::SIZE as u64) {
            let message = format!(
                "a descriptor must start on a multiple of {} bytes",
                descriptor::SIZE
            );
            (findings.add(name::UNLOADABLE, site, message)).help("put `.p2align 6` before it");
        }
    }
    findings.enter(b"", object.target);
    for kernel in metadata
        .kernels
        .iter()
        .filter(|it| !names.contains(it.symbol.as_bytes()))
    {
        let (symbol, own) = (kernel.symbol.escape_debug(), kernel.name.escape_debug());
        let message = format!(
            "the metadata of `{own}` has `.symbol: {symbol}`, but no descriptor has that name"
        );
        (findings.add(name::UNLOADABLE, metadata.site, message))
            .help("a descriptor's name is that after `.amdhsa_kernel`, and `.kd`");
    }
}

/// The loader fills in the address of an exported symbol. If that has no type, it takes it for one
/// that the host must define.
fn check_variables<'a>(object: &'a Object, findings: &mut Findings<'a>) {
    use RelocationKind::{Abs64, GotPcRel, GotPcRel32Hi, GotPcRel32Lo};
    for relocation in object
        .sections
        .iter()
        .filter(|it| it.has(elf::SHF_ALLOC))
        .flat_map(|it| &it.relocations)
    {
        if let (Abs64 | GotPcRel | GotPcRel32Lo | GotPcRel32Hi, Referent::Symbol(id)) =
            (relocation.kind, relocation.referent)
            && let symbol = object.symbol(id)
            && (symbol.kind, symbol.visibility) == (elf::STT_NOTYPE, Visibility::Default)
            && let Some(site) = Site::of_symbol(symbol).filter(|_| is_exported(symbol))
        {
            let own = symbol.name.escape_ascii();
            findings.enter(&symbol.name, object.target);
            (findings.add(
                name::UNLOADABLE,
                site,
                format!("the loader takes `{own}` for undefined, because it has no type"),
            ))
            .help(format!("add `.type {own},@object`"));
        }
    }
}
