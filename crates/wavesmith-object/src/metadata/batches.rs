//! Disassembles the metadata of a large library a few kernels at a time. The tree for all of them
//! is several times the size of the note, and would be built twice.

use super::msgpack::{self, decode_at};
use super::{Node, Value, exact_yaml};

const KERNELS_A_BATCH: usize = 16;
const KERNELS: &[u8] = b"\xaeamdhsa.kernels";
/// The least that a note needs beside its kernels.
const VERSION: &[u8] = b"\xaeamdhsa.version\x92\x01\x00";
const OPENING: &str = "---\namdhsa.kernels:\n";
const CLOSING: &str = "amdhsa.version: [1, 0]\n...\n";

/// Nothing for a note that is small, or is in any way unusual.
pub(super) fn disassemble(note: &[u8]) -> Option<String> {
    let (&root, rest) = note.split_first()?;
    let [0xdc, high, low, kernels @ ..] = rest.strip_prefix(KERNELS)? else {
        return None;
    };
    let mut left = usize::from(u16::from_be_bytes([*high, *low]));
    if left <= KERNELS_A_BATCH {
        return None;
    }
    let (mut yaml, mut rest) = (String::with_capacity(2 * note.len()) + OPENING, kernels);
    let text = |it: &'static [u8]| Node::from(Value::Text(it[1..=14].into()));
    while left > KERNELS_A_BATCH {
        let (mut end, mut batch) = (0, Vec::new());
        for _ in 0..KERNELS_A_BATCH {
            batch.push(decode_at(rest, &mut end, 2).ok()?);
        }
        let version = Value::List([1, 0].map(|it| Value::Unsigned(it).into()).into());
        let entries = vec![
            (text(KERNELS), Value::List(batch).into()),
            (text(VERSION), version.into()),
        ];
        let bytes = [
            b"\x82",
            KERNELS,
            &msgpack::list_header(KERNELS_A_BATCH),
            &rest[..end],
            VERSION,
        ]
        .concat();
        let part = exact_yaml(&Value::Map(entries).into(), &bytes).ok()?;
        yaml += part.strip_prefix(OPENING)?.strip_suffix(CLOSING)?;
        (rest, left) = (&rest[end..], left - KERNELS_A_BATCH);
    }
    let bytes = [&[root], KERNELS, &msgpack::list_header(left), rest].concat();
    let last = exact_yaml(&msgpack::decode(&bytes).ok()?, &bytes).ok()?;
    Some(yaml + last.strip_prefix(OPENING)?)
}

#[cfg(test)]
mod tests {
    use crate::metadata::{Block, assemble, decode, print};

    #[test]
    fn batches_give_the_yaml_of_the_whole() {
        for count in [17, 32, 33, 100] {
            let mut source =
                String::from("amdhsa.version: [1, 2]\namdhsa.target: t\namdhsa.kernels:\n");
            for index in 0..count {
                source += &format!(
                    "- {{.name: k{index}, .symbol: k{index}.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 4, \
                     .group_segment_fixed_size: {index}, .private_segment_fixed_size: 0, .wavefront_size: 64, \
                     .sgpr_count: 2, .vgpr_count: 2, .max_flat_workgroup_size: 256}}\n"
                );
            }
            let mut note = assemble(Block::whole(source.as_bytes()), &mut Vec::new()).unwrap();
            assert_eq!(
                super::disassemble(&note),
                Some(print(&decode(&note).unwrap()))
            );
            note.push(0);
            assert_eq!(super::disassemble(&note), None);
        }
    }
}
