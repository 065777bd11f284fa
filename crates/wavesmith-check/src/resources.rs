//! Descriptors against the code, and against the metadata.

use foldhash::HashMap;
use wavesmith_isa::{Opcode, Registers, Setting, Tags, Target};
use wavesmith_object::descriptor::Descriptor;
use wavesmith_object::metadata::{self, Kernel};
use wavesmith_object::resources::extra_sgprs;
use wavesmith_object::{SectionId, elf};
use wavesmith_program::{Callee, Graph, Kind, Program, Site, kernels};

use crate::finding::{Findings, name};

const FLAT_SCRATCH: u16 = Registers::FLAT_SCRATCH;
const VGPRS: u16 = Registers::V0;
const AGPRS: u16 = Registers::A0;

/// The highest register of a file, and the first instruction that names it.
type Highest = Option<(u16, std::cmp::Reverse<Site>)>;

#[derive(Default)]
pub struct Usage {
    sgpr: Highest,
    vgpr: Highest,
    agpr: Highest,
    /// The highest that gives the distance of a 64-bit shift.
    shift: Highest,
    has_vcc: bool,
    has_flat_scratch: bool,
    callees: Vec<usize>,
}

impl Usage {
    pub fn of(graph: &Graph) -> Usage {
        let function = |call: &wavesmith_program::Call| match call.callee {
            Callee::Function(index) => Some(index),
            _ => None,
        };
        let mut usage = Usage {
            callees: graph.calls.iter().filter_map(function).collect(),
            ..Usage::default()
        };
        for &index in &graph.distinct {
            let instruction = graph.instruction(index);
            for used in instruction.uses_with(Tags::VGPR | Tags::AGPR | Tags::SGPR | Tags::VCC) {
                let last = used.registers.end() - 1;
                let raise = |highest: &mut Highest| {
                    if highest.is_none_or(|it| it.0 < last) {
                        *highest = Some((last, std::cmp::Reverse(graph.site(index))));
                    }
                };
                match () {
                    _ if used.has(Tags::AGPR) => raise(&mut usage.agpr),
                    _ if used.has(Tags::VGPR) => raise(&mut usage.vgpr),
                    _ if used.has(Tags::SGPR) && last < FLAT_SCRATCH => raise(&mut usage.sgpr),
                    _ => usage.has_flat_scratch |= used.has(Tags::SGPR) && last < FLAT_SCRATCH + 2,
                }
                usage.has_vcc |= used.has(Tags::VCC);
                if last % 8 == 7
                    && used.has(Tags::SRC0)
                    && used.has(Tags::VGPR)
                    && matches!(
                        instruction.opcode,
                        Opcode::v_lshlrev_b64 | Opcode::v_lshrrev_b64 | Opcode::v_ashrrev_i64
                    )
                {
                    raise(&mut usage.shift);
                }
            }
        }
        usage
    }

    /// Says whether that added anything.
    fn add(&mut self, other: &Usage) -> bool {
        let figures = |it: &Usage| {
            (
                it.sgpr,
                it.vgpr,
                it.agpr,
                it.shift,
                it.has_vcc,
                it.has_flat_scratch,
            )
        };
        let before = figures(self);
        self.sgpr = self.sgpr.max(other.sgpr);
        self.vgpr = self.vgpr.max(other.vgpr);
        self.agpr = self.agpr.max(other.agpr);
        self.shift = self.shift.max(other.shift);
        self.has_vcc |= other.has_vcc;
        self.has_flat_scratch |= other.has_flat_scratch;
        figures(self) != before
    }
}

/// Gives each routine the registers of those that it calls.
fn add_callees(usages: &mut [Usage]) {
    let mut callers = vec![Vec::new(); usages.len()];
    for (caller, usage) in usages.iter().enumerate() {
        usage
            .callees
            .iter()
            .filter(|&&it| it != caller)
            .for_each(|&it| callers[it].push(caller));
    }
    let mut changed = Vec::from_iter(0..usages.len());
    while let Some(callee) = changed.pop() {
        let usage = std::mem::take(&mut usages[callee]);
        changed.extend(
            callers[callee]
                .iter()
                .filter(|&&caller| usages[caller].add(&usage)),
        );
        usages[callee] = usage;
    }
}

/// Reports the kernels whose code is not where the hardware can start it.
pub fn check_entries<'a>(program: &Program<'a>, findings: &mut Findings<'a>) {
    let (object, alignment) = (program.object, kernels::ALIGNMENT);
    for kernel in &program.stray_kernels {
        findings.enter(kernel.name, object.target);
        findings.add(
            name::KERNEL_ENTRY,
            kernel.site,
            "the descriptor points at no code",
        );
    }
    for kernel in program.routines.iter().filter(|it| it.is_kernel()) {
        let section = object.section(kernel.start.section);
        let address = section.address.wrapping_add(kernel.start.offset);
        if !address.is_multiple_of(alignment) || !object.linked && section.align < alignment {
            findings.enter(kernel.name, kernel.target);
            let message = format!("a kernel must start on a multiple of {alignment} bytes");
            (findings.add(name::KERNEL_ENTRY, kernel.start, message))
                .help("put `.p2align 8` before its label");
        }
    }
}

/// `usages` has one for each routine.
pub fn check<'a>(program: &Program<'a>, mut usages: Vec<Usage>, findings: &mut Findings<'a>) {
    let (object, routines) = (program.object, &program.routines);
    add_callees(&mut usages);
    let note = object
        .sections
        .iter()
        .position(|it| it.kind == elf::SHT_NOTE);
    let note = Site {
        section: SectionId(note.unwrap_or(0) as u32),
        offset: 0,
    };
    let kernels = metadata::kernels(object).unwrap_or_else(|error| {
        findings.warn(
            name::UNCHECKED,
            note,
            format!("the metadata is not checked: {}", error.message),
        );
        Vec::new()
    });
    let descriptor_of = |it: &'_ Kernel| {
        it.symbol
            .strip_suffix(".kd")
            .unwrap_or(&it.name)
            .as_bytes()
            .to_vec()
    };
    let described = HashMap::from_iter(kernels.iter().map(|it| (descriptor_of(it), it)));
    for (routine, usage) in routines.iter().zip(&usages) {
        let Kind::Kernel(descriptor, site) = routine.kind else {
            continue;
        };
        findings.enter(routine.name, routine.target);
        let mut kernel = Checker {
            descriptor,
            site,
            target: &routine.target,
            findings,
        };
        kernel.vector_registers(usage);
        kernel.scalar_registers(usage);
        kernel.lds();
        if let Some(metadata) = described.get(routine.name) {
            kernel.metadata(metadata);
            kernel.arguments(metadata);
        }
    }
}

struct Checker<'a, 'f> {
    descriptor: Descriptor,
    site: Site,
    target: &'a Target,
    findings: &'a mut Findings<'f>,
}

impl Checker<'_, '_> {
    fn field(&self, name: &str) -> Option<u64> {
        self.descriptor
            .get(self.target, name)
            .map(|value| value as u64)
    }

    /// Reports `highest` if it is not among the first `count` from `base`.
    fn limit(
        &mut self,
        name: &'static str,
        highest: Highest,
        base: u16,
        count: u64,
        what: &str,
        help: impl Fn(u64) -> String,
    ) {
        let Some((register, site)) = highest.filter(|it| u64::from(it.0 - base) >= count) else {
            return;
        };
        let message = format!(
            "{} is used, but the descriptor gives the kernel {count} {what}",
            Registers::one(register)
        );
        (self.findings.add(name, site.0, message))
            .cause(self.site, "the descriptor")
            .help(help(u64::from(register - base) + 1));
    }

    fn vector_registers(&mut self, usage: &Usage) {
        let shared = if self.target.lanes() == 32 {
            0
        } else {
            self.field("shared_vgpr_count").unwrap_or(0) * 8
        };
        let total = u64::from(self.descriptor.vgprs(self.target)) + shared;
        let declare = |count| format!("`.amdhsa_next_free_vgpr` must be at least {count}");
        let split = self.field("accum_offset");
        match split.filter(|&split| {
            split < total && usage.vgpr.is_some_and(|it| u64::from(it.0 - VGPRS) < total)
        }) {
            Some(split) => self.limit(
                name::ACCUM_OFFSET,
                usage.vgpr,
                VGPRS,
                split,
                "VGPRs before its AGPRs",
                |count| {
                    format!(
                        "`.amdhsa_accum_offset` must be at least {}",
                        count.next_multiple_of(4)
                    )
                },
            ),
            None => self.limit(
                name::UNDECLARED_REGISTER,
                usage.vgpr,
                VGPRS,
                total,
                "VGPRs",
                declare,
            ),
        }
        let split = split.unwrap_or(0);
        self.limit(
            name::UNDECLARED_REGISTER,
            usage.agpr,
            AGPRS,
            total.saturating_sub(split),
            "AGPRs",
            |count| declare(split + count),
        );
        if let Some((register, site)) = usage.shift.filter(|it| {
            u64::from(it.0 - VGPRS) + 1 == total && self.target.hardware().has_shift_amount_fault
        }) {
            let message = format!(
                "{} misreads a 64-bit shift's distance from {}, the kernel's last VGPR",
                self.target.processor().name,
                Registers::one(register)
            );
            self.findings
                .add(name::SHIFT_AMOUNT_REGISTER, site.0, message)
                .help("keep the distance in another register");
        }
    }

    fn scalar_registers(&mut self, usage: &Usage) {
        if !self.target.hardware().has_counted_sgprs {
            return;
        }
        let special = extra_sgprs(
            self.target,
            usage.has_vcc,
            usage.has_flat_scratch,
            self.target.xnack() == Setting::On,
        );
        let count = self.descriptor.sgprs(self.target).saturating_sub(special);
        self.limit(name::UNDECLARED_REGISTER, usage.sgpr, 0, count.into(), "SGPRs beside VCC and its like", |count| {
            format!("`.amdhsa_next_free_sgpr` must be at least {count}, with the special registers in use reserved")
        });
    }

    fn lds(&mut self) {
        let (size, most) = (
            self.field("group_segment_fixed_size").unwrap_or(0),
            self.target.hardware().lds_size(),
        );
        if size > most.into() {
            let message = format!(
                "the kernel asks for {size} bytes of LDS, but a workgroup of {} can have {most}",
                self.target.processor().name
            );
            self.findings.add(name::LDS_SIZE, self.site, message);
        }
    }

    fn metadata(&mut self, kernel: &Kernel) {
        let lanes = u64::from(self.target.lanes());
        let pairs = [
            (
                "bytes of LDS",
                self.field("group_segment_fixed_size"),
                ".group_segment_fixed_size",
                kernel.group_segment_size,
            ),
            (
                "bytes of scratch",
                self.field("private_segment_fixed_size"),
                ".private_segment_fixed_size",
                kernel.private_segment_size,
            ),
            // A descriptor may leave this one out.
            (
                "bytes of arguments",
                self.field("kernarg_size").filter(|&it| it != 0),
                ".kernarg_segment_size",
                kernel.kernarg_size,
            ),
            (
                "lanes in a wave",
                Some(lanes).filter(|_| kernel.wavefront_size != 0),
                ".wavefront_size",
                kernel.wavefront_size,
            ),
        ];
        for (what, ours, key, theirs) in pairs {
            if let Some(ours) = ours.filter(|&it| it != theirs) {
                let message = format!(
                    "the descriptor has {ours} {what}, but the metadata's `{key}` is {theirs}"
                );
                self.findings
                    .add(name::METADATA_MISMATCH, self.site, message)
                    .help("make them the same");
            }
        }
    }

    fn arguments(&mut self, kernel: &Kernel) {
        let mut arguments = Vec::from_iter(
            kernel
                .arguments
                .iter()
                .enumerate()
                .filter(|(_, it)| it.size != 0),
        );
        arguments.sort_by_key(|(_, it)| it.offset);
        let end = |index: usize| {
            kernel.arguments[index]
                .offset
                .saturating_add(kernel.arguments[index].size)
        };
        let describe = |index: usize| {
            let argument = &kernel.arguments[index];
            let name = if argument.name.is_empty() {
                index.to_string()
            } else {
                format!("`{}`", argument.name)
            };
            format!(
                "argument {name} (bytes {} to {})",
                argument.offset,
                end(index) - 1
            )
        };
        let mut furthest = None;
        for (index, argument) in arguments {
            if let Some(earlier) = furthest.filter(|&it| end(it) > argument.offset) {
                let message = format!("{} overlaps {}", describe(index), describe(earlier));
                self.findings
                    .add(name::OVERLAPPING_ARGUMENTS, self.site, message)
                    .help("correct `.offset` or `.size` in the metadata");
            }
            furthest = furthest.filter(|&it| end(it) > end(index)).or(Some(index));
        }
        if let Some(last) = furthest.filter(|&it| end(it) > kernel.kernarg_size) {
            let message = format!(
                "{} lies past the {} bytes of arguments",
                describe(last),
                kernel.kernarg_size
            );
            let help = format!("`.kernarg_segment_size` must be at least {}", end(last));
            self.findings
                .add(name::ARGUMENT_OUT_OF_RANGE, self.site, message)
                .help(help);
        }
    }
}
