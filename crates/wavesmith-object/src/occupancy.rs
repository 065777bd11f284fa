//! How many waves of a kernel fit on a SIMD, and what holds that number down.

use wavesmith_isa::Target;

use crate::descriptor::Descriptor;
use crate::metadata::Kernel;
use crate::resources::waves_by_registers;

/// Compilers give this as the bound of a kernel that states none.
const LARGEST_WORKGROUP: u64 = 1024;
/// The unit in which a descriptor counts SGPRs.
const SGPR_BLOCK: u64 = 8;

/// What a kernel asks of the hardware.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    /// With the kernel's wave size.
    target: Target,
    /// With the AGPRs, where they share the file.
    pub vgprs: u64,
    /// With VCC and its like.
    pub sgprs: u64,
    /// In bytes, for a workgroup.
    pub lds: u64,
    /// The work-items of a workgroup, if the metadata says.
    pub workgroup: Option<u64>,
    /// Whether two compute units pool what they have.
    is_paired: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    /// On one SIMD.
    pub waves: u64,
    /// What the GPU allows any kernel.
    pub most: u64,
    pub limit: Option<Limit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Vgprs,
    Sgprs,
    Lds,
    /// Only whole workgroups run, and each of several waves takes a barrier.
    Workgroup,
}

impl Limit {
    pub const ALL: [Limit; 4] = [Limit::Vgprs, Limit::Sgprs, Limit::Lds, Limit::Workgroup];

    pub fn name(self) -> &'static str {
        match self {
            Limit::Vgprs => "vgprs",
            Limit::Sgprs => "sgprs",
            Limit::Lds => "lds",
            Limit::Workgroup => "workgroup",
        }
    }
}

impl Demand {
    /// The hardware reads only the descriptor. The metadata adds the size of a workgroup.
    pub fn new(descriptor: &Descriptor, target: &Target, metadata: Option<&Kernel>) -> Demand {
        let field = |name| descriptor.get(target, name).unwrap_or(0) as u64;
        let workgroup = metadata.and_then(|it| match it.required_workgroup_size {
            Some(sizes) => Some(sizes.into_iter().fold(1, u64::saturating_mul)),
            None => Some(it.max_workgroup_size).filter(|&it| it < LARGEST_WORKGROUP),
        });
        Demand {
            target: *target,
            vgprs: descriptor.vgprs(target).into(),
            sgprs: descriptor.sgprs(target).into(),
            lds: field("group_segment_fixed_size"),
            workgroup: workgroup.filter(|it| (1..=LARGEST_WORKGROUP).contains(it)),
            is_paired: field("workgroup_processor_mode") != 0,
        }
    }

    pub fn occupancy(&self) -> Occupancy {
        let most = self.target.hardware().waves_per_simd.into();
        let mut lowest = (most, None);
        for limit in Limit::ALL {
            if self.waves_by(limit) < lowest.0 {
                lowest = (self.waves_by(limit), Some(limit));
            }
        }
        let (waves, limit) = lowest;
        Occupancy { waves, most, limit }
    }

    /// The waves that would fit if nothing else held them down.
    pub fn waves_by(&self, limit: Limit) -> u64 {
        let (gpu, lanes) = (self.target.hardware(), u64::from(self.target.lanes()));
        let most = u64::from(gpu.waves_per_simd);
        let units = 1 + u64::from(self.is_paired);
        let simds = match gpu.has_workgroup_processors {
            true => 2 * units,
            false => 4,
        };
        let group = self.workgroup.unwrap_or(LARGEST_WORKGROUP).div_ceil(lanes);
        let in_groups = |count: u64| (count * group).div_ceil(simds).min(most);
        match limit {
            Limit::Vgprs => {
                let total = u64::from(gpu.vgprs_per_simd) * (64 / lanes);
                waves_by_registers(self.vgprs, self.unit(limit), total, most)
            }
            Limit::Sgprs if gpu.sgprs_per_simd == 0 => most,
            Limit::Sgprs => {
                waves_by_registers(self.sgprs, SGPR_BLOCK, gpu.sgprs_per_simd.into(), most)
            }
            Limit::Lds => (u64::from(gpu.lds_size()) * units)
                .checked_div(self.lds.next_multiple_of(self.unit(limit)))
                .map_or(most, in_groups),
            Limit::Workgroup if self.workgroup.is_none() || group == 1 => most,
            Limit::Workgroup => {
                in_groups((most * simds / group).min(u64::from(gpu.barriers) * units))
            }
        }
    }

    /// The unit in which the hardware hands out a resource.
    fn unit(&self, limit: Limit) -> u64 {
        let gpu = self.target.hardware();
        match limit {
            Limit::Vgprs => u64::from(gpu.vgpr_granule * (64 / self.target.lanes())),
            Limit::Sgprs => SGPR_BLOCK,
            Limit::Lds => gpu.lds_block.into(),
            Limit::Workgroup => 1,
        }
    }

    /// The least that must be given up for more waves to fit. Absent if no saving of registers or
    /// LDS would do that.
    pub fn next_step(&self) -> Option<Demand> {
        let (waves, mut lower) = (self.occupancy().waves, *self);
        for limit in [Limit::Vgprs, Limit::Sgprs, Limit::Lds] {
            let unit = self.unit(limit);
            while lower.waves_by(limit) <= waves {
                let amount = match limit {
                    Limit::Vgprs => &mut lower.vgprs,
                    Limit::Sgprs => &mut lower.sgprs,
                    _ => &mut lower.lds,
                };
                let most = self.target.hardware().lds_size().into();
                *amount = (amount.checked_sub(1)?.min(most)) / unit * unit;
            }
        }
        Some(lower).filter(|it| it.occupancy().waves > waves)
    }
}
