//! AMD GPU targets and instructions. Internal to Wavesmith: no stable API.

mod inst;
mod symbolic;
mod target;

pub use inst::{Fixup, FixupKind, Inst, RegisterCounts};
pub use target::{Condition, Family, Features, Processor, Setting, Target, TargetError};
