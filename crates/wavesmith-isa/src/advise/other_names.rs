//! `renames` for the instruction reference.

use super::renames;
use crate::Target;

/// What `target` may call an instruction that is called `name` somewhere.
pub fn instruction_names(name: &str, target: &Target) -> Vec<&'static str> {
    renames::of_instruction(name, target)
}

/// What other targets call a modifier.
pub fn modifier_names(name: &str) -> Vec<&'static str> {
    let others = renames::of_modifier(name.as_bytes());
    others.into_iter().map(|(_, other, _)| other).collect()
}
