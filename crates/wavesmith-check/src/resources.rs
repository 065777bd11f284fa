//! Descriptors against the code, and against the metadata.

use foldhash::HashMap;
use wavesmith_isa::{Family, Features, Setting, Target};
use wavesmith_object::descriptor::Descriptor;
use wavesmith_object::metadata::{self, Kernel};
use wavesmith_object::resources::{Resources, extra_sgprs};
use wavesmith_object::{Object, SectionId, elf};

use crate::finding::{Findings, Site, UNCHECKED};
use crate::graph::Graph;
use crate::registers::{AGPRS, Registers, VGPRS, tag};
use crate::routines::{Kind, Routine};

const UNDECLARED: &str = "undeclared-register";
const MISMATCH: &str = "metadata-mismatch";
/// Before gfx10, the codes from here on are not numbered registers.
const FLAT_SCRATCH: u16 = 102;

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
        let mut usage = Usage {
            callees: graph.callees.clone(),
            ..Usage::default()
        };
        for (&index, op) in graph.firsts.iter().zip(graph.distinct()) {
            for used in graph.uses(op) {
                let last = used.registers.end() - 1;
                let raise = |highest: &mut Highest| {
                    if highest.is_none_or(|it| it.0 < last) {
                        *highest = Some((last, std::cmp::Reverse(graph.site(index))));
                    }
                };
                match () {
                    _ if used.has(tag::AGPR) => raise(&mut usage.agpr),
                    _ if used.has(tag::VGPR) => raise(&mut usage.vgpr),
                    _ if used.has(tag::SGPR) && last < FLAT_SCRATCH => raise(&mut usage.sgpr),
                    _ => usage.has_flat_scratch |= used.has(tag::SGPR) && last < FLAT_SCRATCH + 2,
                }
                usage.has_vcc |= used.has(tag::VCC);
                if last % 8 == 7
                    && used.has(tag::SRC0)
                    && used.has(tag::VGPR)
                    && matches!(
                        op.mnemonic,
                        "v_lshlrev_b64" | "v_lshrrev_b64" | "v_ashrrev_i64"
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

pub fn check<'a>(
    object: &Object,
    routines: &[Routine<'a>],
    mut usages: Vec<Usage>,
    findings: &mut Findings<'a>,
) {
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
        findings.add(
            UNCHECKED,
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
        findings.enter(routine);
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
        let shared = if self.target.has(Features::WAVE32) {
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
                "accum-offset",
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
            None => self.limit(UNDECLARED, usage.vgpr, VGPRS, total, "VGPRs", declare),
        }
        let split = split.unwrap_or(0);
        self.limit(
            UNDECLARED,
            usage.agpr,
            AGPRS,
            total.saturating_sub(split),
            "AGPRs",
            |count| declare(split + count),
        );
        if let Some((register, site)) = usage.shift.filter(|it| {
            u64::from(it.0 - VGPRS) + 1 == total && self.target.family() == Family::Gfx90a
        }) {
            let message = format!(
                "gfx90a misreads a 64-bit shift's distance from {}, the kernel's last VGPR",
                Registers::one(register)
            );
            self.findings
                .add("shift-amount-register", site.0, message)
                .help("keep the distance in another register");
        }
    }

    fn scalar_registers(&mut self, usage: &Usage) {
        if self.target.has(Features::GFX10) {
            return;
        }
        let special = extra_sgprs(
            self.target,
            usage.has_vcc,
            usage.has_flat_scratch,
            self.target.xnack() == Setting::On,
        );
        let count = self.descriptor.sgprs(self.target).saturating_sub(special);
        self.limit(UNDECLARED, usage.sgpr, 0, count.into(), "SGPRs beside VCC and its like", |count| {
            format!("`.amdhsa_next_free_sgpr` must be at least {count}, with the special registers in use reserved")
        });
    }

    fn lds(&mut self) {
        let (size, most) = (
            self.field("group_segment_fixed_size").unwrap_or(0),
            Resources::of(self.target).lds_size,
        );
        if size > most.into() {
            let message = format!(
                "the kernel asks for {size} bytes of LDS, but a workgroup of {} can have {most}",
                self.target.processor().name
            );
            self.findings.add("lds-size", self.site, message);
        }
    }

    fn metadata(&mut self, kernel: &Kernel) {
        let lanes = if self.target.has(Features::WAVE32) {
            32
        } else {
            64
        };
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
                    .add(MISMATCH, self.site, message)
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
                    .add("overlapping-arguments", self.site, message)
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
                .add("argument-out-of-range", self.site, message)
                .help(help);
        }
    }
}
