//! Checks that the inputs are for one target, and finds the header that they share.

use wavesmith_isa::{Setting, Target};
use wavesmith_text::name;

use super::Input;
use crate::elf::identity::Identity;
use crate::{Error, Object, OsAbi};

/// There is at least one input.
pub(super) fn common_identity(inputs: &[Input]) -> Result<Identity, Error> {
    let first = &inputs[0];
    if let Some(input) = inputs.iter().find(|input| input.object.linked) {
        let message = format!("{} is already linked", input.name);
        return Err(Error::new(name::ALREADY_LINKED, message)
            .with_help("link relocatable objects, which `as -c` makes"));
    }
    let mut common = Object::new(first.object.target, first.object.abi, first.object.version);
    common.generic_version = first.object.generic_version;
    let identity = Identity::of(first.object);
    for input in inputs {
        let (object, own) = (input.object, Identity::of(input.object));
        // "Any" gives way to on or off, which only the low bytes of the flags can say.
        let negotiable = if object.has_target_id() { 0xf00 } else { 0 };
        if (own.os_abi, own.abi_version, own.flags & !negotiable)
            != (
                identity.os_abi,
                identity.abi_version,
                identity.flags & !negotiable,
            )
        {
            return Err(mixed(first, input));
        }
    }
    for (name, setting) in [
        ("xnack", Target::xnack as fn(&Target) -> Setting),
        ("sramecc", Target::sramecc),
    ] {
        let of = |input: &Input| setting(&input.object.target);
        let mut decided = inputs
            .iter()
            .filter(|input| matches!(of(input), Setting::On | Setting::Off));
        if let Some(first) = decided.next() {
            // An object that has no such option goes with neither setting, wherever it stands.
            let differs = |input: &&Input| ![of(first), Setting::Any].contains(&of(input));
            if let Some(other) = inputs.iter().find(differs) {
                return Err(mixed(first, other));
            }
            let set = common.target.set_option(name, of(first) == Setting::On);
            set.map_err(|error| Error::new(name::MIXED_TARGETS, error.to_string()))?;
        }
    }
    Ok(Identity::of(&common))
}

fn mixed(one: &Input, other: &Input) -> Error {
    let describe = |Input { name, object, .. }: &Input| {
        let abi = match object.abi {
            OsAbi::Hsa => format!("code object v{}", object.version),
            OsAbi::Pal => "amdpal".into(),
            OsAbi::Mesa3d => "mesa3d".into(),
            OsAbi::None => "no OS".into(),
        };
        match object.generic_version {
            0 => format!("{name} is for {} ({abi})", object.target),
            revision => format!(
                "{name} is for {} revision {revision} ({abi})",
                object.target
            ),
        }
    };
    Error::new(
        name::MIXED_TARGETS,
        format!("{}, but {}", describe(one), describe(other)),
    )
    .with_help(
        "a code object has one target; link each apart, and pack them with `wavesmith bundle`",
    )
}
