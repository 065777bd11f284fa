//! The ID of a bundle's entry, as the bundler writes and compares it.

use std::fmt;

/// `KIND-ARCHITECTURE-VENDOR-SYSTEM-ENVIRONMENT-GPU`, where the GPU may be empty or have options.
pub struct BundleId {
    kind: String,
    triple: String,
    gpu: String,
}

impl BundleId {
    /// It also takes the IDs of older bundlers, which have no environment.
    pub fn parse(id: &str) -> Option<BundleId> {
        let mut parts = id.splitn(5, '-');
        let [kind, architecture, vendor, system] = [(); 4].map(|()| parts.next());
        let kind = kind.filter(|it| ["host", "hip", "hipv4", "openmp"].contains(it))?;
        let (environment, gpu) = match parts.next().unwrap_or_default() {
            gpu if gpu.starts_with("gfx") => ("", gpu),
            rest => rest.split_once('-').unwrap_or((rest, "")),
        };
        let environment = match (system?, environment) {
            ("amdhsa", "" | "unknown") => "",
            (_, "") => "unknown",
            _ => environment,
        };
        Some(BundleId {
            kind: kind.into(),
            triple: [architecture?, vendor?, system?, environment].join("-"),
            gpu: gpu.into(),
        })
    }

    pub fn is_host(&self) -> bool {
        self.kind == "host"
    }

    pub fn is_hip(&self) -> bool {
        self.kind.starts_with("hip")
    }

    /// Whether an entry of this ID serves for `wanted`, which must set every option that it sets.
    /// With `mixes_kinds`, code for HIP and for OpenMP serve for each other.
    pub fn suits(&self, wanted: &BundleId, mixes_kinds: bool) -> bool {
        let is_same_kind = self.kind == wanted.kind
            || self.is_hip() && wanted.is_hip()
            || mixes_kinds && !self.is_host() && !wanted.is_host();
        let (mut ours, mut theirs) = (self.gpu.split(':'), wanted.gpu.split(':'));
        is_same_kind
            && self.triple == wanted.triple
            && ours.next() == theirs.next()
            && ours.all(|option| theirs.clone().any(|it| it == option))
    }
}

impl fmt::Display for BundleId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}-{}", self.kind, self.triple, self.gpu)
    }
}
