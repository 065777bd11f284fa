//! Clang offload bundles, and the other files that hold code objects.

mod compressed;
mod host;
mod kpack;
mod offload;
mod read;
mod write;

pub use compressed::{HeaderVersion, compress};
pub use read::{Bundle, Bundles, Entries, is_container};
use wavesmith_isa::Target;
pub use write::{id_for, write, write_exactly};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// One file of a bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// As in `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`. It may hold any text: escape it for display,
    /// and never use it as a path.
    pub id: &'a str,
    pub data: &'a [u8],
}

impl Entry<'_> {
    /// The GPU and its options as the ID spells them; nothing for the host or another vendor.
    pub fn target_id(&self) -> Option<&str> {
        let (_, triple) = self.id.split_once("-amdgcn-")?;
        // The vendor and the system; then an environment, which old bundlers leave out.
        let rest = triple.splitn(3, '-').nth(2)?;
        let rest = rest
            .strip_prefix("unknown-")
            .or(rest.strip_prefix('-'))
            .unwrap_or(rest);
        (!rest.is_empty()).then_some(rest)
    }

    /// Nothing also for a GPU that Wavesmith does not know.
    pub fn target(&self) -> Option<Target> {
        Target::parse(self.target_id()?).ok()
    }
}
