//! Descriptors against the code, and against the metadata.

use wavesmith_isa::{Registers, Setting, Target, Traits};
use wavesmith_object::descriptor::Descriptor;
use wavesmith_object::metadata::Kernel;
use wavesmith_object::resources::{extra_sgprs, waves_by_registers};
use wavesmith_program::{Kind, Program, Site};

use crate::finding::{Basis, Finding, Findings, name};
use crate::launch::Metadata;
use crate::usage::{Highest, Usage, add_callees};

const VGPRS: u16 = Registers::V0;
const AGPRS: u16 = Registers::A0;

/// `usages` has one for each routine.
pub fn check<'a>(
    program: &Program<'a>,
    metadata: &Metadata,
    mut usages: Vec<Usage>,
    findings: &mut Findings<'a>,
) {
    add_callees(&mut usages);
    for (routine, usage) in program.routines.iter().zip(&usages) {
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
        let described = metadata.of(routine.name);
        kernel.vector_registers(usage);
        kernel.scalar_registers(usage);
        kernel.argument_reads(usage, described);
        kernel.lds_offsets(usage, described);
        if let Some(described) = described {
            kernel.metadata(described);
            kernel.vgpr_count(usage, described);
            kernel.arguments(described);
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
    ) -> Option<&mut Finding> {
        let (register, site) = highest.filter(|it| u64::from(it.0 - base) >= count)?;
        let message = format!(
            "{} is used, but the descriptor gives the kernel {count} {what}",
            Registers::one(register)
        );
        let finding = self.findings.add(name, site.0, message);
        (finding.cause(self.site, "the descriptor")).help(help(u64::from(register - base) + 1));
        Some(finding)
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
        let is_allocated = usage.vgpr.is_some_and(|it| u64::from(it.0 - VGPRS) < total);
        if let Some(split) = split.filter(|&split| split < total && is_allocated) {
            // Shipped matrix kernels reach their accumulators by the numbers of VGPRs: always, or
            // just to clear them.
            let is_read = usage
                .read_vgpr
                .is_some_and(|it| u64::from(it.0 - VGPRS) >= split);
            let may_be_meant = usage.traits.has(Traits::MFMA) && (usage.agpr.is_none() || !is_read);
            let raise = |count: u64| {
                format!(
                    "`.amdhsa_accum_offset` must be at least {}",
                    count.next_multiple_of(4)
                )
            };
            let what = "VGPRs before its AGPRs";
            let finding = self.limit(name::ACCUM_OFFSET, usage.vgpr, VGPRS, split, what, raise);
            if let Some(finding) = finding.filter(|_| may_be_meant) {
                finding.basis = Basis::Advice;
            }
        } else {
            self.limit(
                name::UNDECLARED_REGISTER,
                usage.vgpr,
                VGPRS,
                total,
                "VGPRs",
                declare,
            );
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
        let mut count = self.descriptor.sgprs(self.target);
        if self.target.hardware().has_sgprs_by_sixteen {
            count = count.next_multiple_of(16);
        }
        let count = count.saturating_sub(special);
        self.limit(name::UNDECLARED_REGISTER, usage.sgpr, 0, count.into(), "SGPRs beside VCC and its like", |count| {
            format!("`.amdhsa_next_free_sgpr` must be at least {count}, with the special registers in use reserved")
        });
    }

    /// Compilers widen a load past the last argument, so only one that starts past it counts.
    fn argument_reads(&mut self, usage: &Usage, described: Option<&Kernel>) {
        let size = (self.field("kernarg_size").unwrap_or(0))
            .max(described.map_or(0, |it| it.kernarg_size));
        let is_declared = size != 0 || described.is_some();
        if let Some((bytes, site)) = usage
            .last_arguments
            .as_ref()
            .filter(|it| is_declared && it.0.start >= size)
        {
            let message = format!(
                "bytes {} to {} of the arguments are read, but the kernel has {size}",
                bytes.start,
                bytes.end - 1
            );
            (self
                .findings
                .add(name::ARGUMENT_OUT_OF_RANGE, *site, message))
            .cause(self.site, "the descriptor")
            .help(format!(
                "declare at least {} bytes, in the descriptor and the metadata",
                bytes.end
            ));
        }
    }

    /// A launch can add LDS, and an address can be negative, so this is only a warning. A kernel
    /// that declares none, or that says it takes more, is not looked at.
    fn lds_offsets(&mut self, usage: &Usage, described: Option<&Kernel>) {
        let size = self.field("group_segment_fixed_size").unwrap_or(0);
        let is_dynamic = size == 0 || described.is_some_and(Kernel::takes_dynamic_lds);
        if let Some((offset, site)) = usage.lds_offset.filter(|it| !is_dynamic && it.0 > size) {
            let message = format!("the offset {offset} lies past the kernel's {size} bytes of LDS");
            (self.findings.warn(name::LDS_OFFSET, site, message))
                .cause(self.site, "the descriptor")
                .help("unless the launch adds LDS, raise `.amdhsa_group_segment_fixed_size`; `wavesmith run` checks each address");
        }
    }

    /// The runtime works out occupancy from the metadata. Compilers pad a descriptor to just over
    /// a step of occupancy to hold it down, and some generators leave AGPRs out of the metadata.
    fn vgpr_count(&mut self, usage: &Usage, kernel: &Kernel) {
        let (hardware, scale) = (self.target.hardware(), u64::from(64 / self.target.lanes()));
        let [granule, total] =
            [hardware.vgpr_granule, hardware.vgprs_per_simd].map(|it| u64::from(it) * scale);
        let waves =
            |vgprs| waves_by_registers(vgprs, granule, total, hardware.waves_per_simd.into());
        let (given, stated) = (
            u64::from(self.descriptor.vgprs(self.target)),
            kernel.vgprs.max(kernel.agprs),
        );
        let is_padded = waves(given.saturating_sub(granule)) > waves(given);
        let has_all_vgprs = usage.vgpr.is_none_or(|it| u64::from(it.0 - VGPRS) < stated);
        if waves(stated) > waves(given) && !is_padded && !(usage.agpr.is_some() && has_all_vgprs) {
            let message = format!(
                "the descriptor has {given} VGPRs, but the metadata's `.vgpr_count` is {}",
                kernel.vgprs
            );
            (self
                .findings
                .add(name::METADATA_MISMATCH, self.site, message))
            .help("make them the same")
            .basis = Basis::Advice;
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
                let finding = self
                    .findings
                    .add(name::METADATA_MISMATCH, self.site, message);
                finding.help("make them the same");
                // Generators ask for spare LDS in the descriptor, to limit the occupancy.
                if key == ".group_segment_fixed_size" && ours > theirs {
                    finding.basis = Basis::Advice;
                }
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
