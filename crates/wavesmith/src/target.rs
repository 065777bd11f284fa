use std::fmt;
use std::str::FromStr;

use wavesmith_text::name;

use crate::Error;

/// A GPU and its options, parsed from a name such as `gfx942` or `gfx90a:xnack-`. The name may
/// start with `amdgcn-amd-amdhsa--`, as it does in comgr and the HSA runtime.
///
/// Each option ends in `+` or `-`. They are `xnack`, `sramecc`, `wavefrontsize32`,
/// `wavefrontsize64`, `real-true16`, `cumode`, `tgsplit` and `newer-encodings`. A target displays
/// as the ID that code objects record, which holds only the first two.
///
/// ```
/// use wavesmith::Target;
///
/// let target: Target = "gfx90a:xnack-:sramecc+".parse()?;
/// assert_eq!(target.to_string(), "gfx90a:sramecc+:xnack-");
/// assert!("gfx9000".parse::<Target>().is_err());
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target(pub(crate) wavesmith_isa::Target);

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Target, Error> {
        let name = name.strip_prefix("amdgcn-amd-amdhsa--").unwrap_or(name);
        let target = wavesmith_isa::Target::parse(name).map(Target);
        target.map_err(|error| Error::unplaced(name::UNKNOWN_TARGET, error.to_string()))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
