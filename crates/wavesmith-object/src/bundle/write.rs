//! Packs files into a plain bundle.

use wavesmith_isa::{Setting, Target};
use wavesmith_text::name;

use super::{Entry, MAGIC};
use crate::bytes::Record;
use crate::{Error, Object};

/// The HIP runtime loads code objects in place, from page boundaries.
const ALIGN: usize = 4096;

/// Clang's tools expect an entry for the host, even an empty one.
const HOST: Entry = Entry {
    id: "host-x86_64-unknown-linux-gnu-",
    data: &[],
};

/// The ID under which the HIP runtime looks for this code object.
pub fn id_for(object: &Object) -> String {
    let kind = if object.version >= 4 { "hipv4" } else { "hip" };
    format!("{kind}-amdgcn-amd-amdhsa--{}", object.target)
}

/// A bundle of the entries, after an empty one for the host unless they include one.
pub fn write(entries: &[Entry]) -> Result<Vec<u8>, Error> {
    let has_host = entries.iter().any(|entry| entry.id.starts_with("host-"));
    let all = (!has_host).then_some(&HOST).into_iter().chain(entries);
    write_exactly(&Vec::from_iter(all.copied()), ALIGN)
}

/// A bundle of just these entries, each at a multiple of `align`.
pub fn write_exactly(entries: &[Entry], align: usize) -> Result<Vec<u8>, Error> {
    let mut ids = foldhash::HashSet::default();
    if let Some(repeated) = entries.iter().find(|entry| !ids.insert(entry.id)) {
        let message = format!(
            "two inputs are for `{}`, but a bundle holds one for each target",
            repeated.id.escape_debug()
        );
        return Err(Error::new(name::DUPLICATE_BUNDLE_TARGET, message)
            .with_help("link their objects into one code object first"));
    }
    refuse_overlapping_targets(entries)?;
    let entries = entries.iter();

    let mut out = MAGIC.to_vec();
    (entries.clone().count() as u64).append_to(&mut out);
    let mut end = out.len()
        + entries
            .clone()
            .map(|entry| 3 * u64::SIZE + entry.id.len())
            .sum::<usize>();
    for entry in entries.clone() {
        let offset = end.next_multiple_of(align);
        for field in [offset, entry.data.len(), entry.id.len()] {
            (field as u64).append_to(&mut out);
        }
        out.extend_from_slice(entry.id.as_bytes());
        end = offset + entry.data.len();
    }
    out.reserve_exact(end - out.len());
    for entry in entries {
        out.resize(out.len().next_multiple_of(align), 0);
        out.extend_from_slice(entry.data);
    }
    Ok(out)
}

/// Code that leaves an option open also runs where the option is set, so a loader could take either.
fn refuse_overlapping_targets(entries: &[Entry]) -> Result<(), Error> {
    let open = |it: &Target| [it.xnack(), it.sramecc()].map(|it| it == Setting::Any);
    let mut first_of_each = foldhash::HashMap::default();
    for target in entries.iter().filter_map(Entry::target) {
        let first = first_of_each
            .entry(target.processor().machine)
            .or_insert(target);
        if open(first) != open(&target) {
            let message = format!("`{first}` and `{target}` cannot be in one bundle");
            let help = "set each option, with `+` or `-`, in all the code for a GPU or in none";
            return Err(Error::new(name::DUPLICATE_BUNDLE_TARGET, message).with_help(help));
        }
    }
    Ok(())
}
