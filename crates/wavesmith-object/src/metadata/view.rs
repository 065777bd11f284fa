//! The kernels of a code object, as its metadata describes them.

use super::{Block, Node, decode};
use crate::{Error, Object, note};

/// A number that the metadata leaves out is 0, and a string is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    pub name: String,
    /// The descriptor's symbol.
    pub symbol: String,
    pub language: String,
    pub arguments: Vec<Argument>,
    pub kernarg_size: u64,
    pub kernarg_align: u64,
    /// LDS, in bytes a workgroup.
    pub group_segment_size: u64,
    /// Scratch, in bytes a lane.
    pub private_segment_size: u64,
    pub uses_dynamic_stack: bool,
    pub wavefront_size: u64,
    pub sgprs: u64,
    /// With the AGPRs, where they share the file.
    pub vgprs: u64,
    pub agprs: u64,
    pub sgpr_spills: u64,
    pub vgpr_spills: u64,
    pub max_workgroup_size: u64,
    pub required_workgroup_size: Option<[u64; 3]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Argument {
    pub name: String,
    pub type_name: String,
    pub offset: u64,
    pub size: u64,
    /// Such as `by_value`, `global_buffer` or `hidden_none`, in code object v2 too.
    pub kind: String,
    pub address_space: String,
}

impl Kernel {
    /// Whether an argument shows that a launch gives it more LDS.
    pub fn takes_dynamic_lds(&self) -> bool {
        let mut kinds = self.arguments.iter().map(|it| it.kind.as_str());
        kinds.any(|it| matches!(it, "dynamic_shared_pointer" | "hidden_dynamic_lds_size"))
    }
}

/// From every metadata note of an object, of any code object version.
pub fn kernels(object: &Object) -> Result<Vec<Kernel>, Error> {
    let mut kernels = Vec::new();
    for_each_document(object, |root| {
        kernels.extend(items(root, "amdhsa.kernels").iter().map(Kernel::read));
        kernels.extend(items(root, "Kernels").iter().map(Kernel::read_v2));
    })?;
    Ok(kernels)
}

/// Gives `visit` the tree of each metadata note, of any code object version.
pub fn for_each_document(object: &Object, mut visit: impl FnMut(&Node)) -> Result<(), Error> {
    for contents in note::find(object, note::METADATA)? {
        visit(&decode(contents)?);
    }
    for contents in note::find(object, note::V2_METADATA)? {
        let text = contents.split(|&byte| byte == 0).next().unwrap_or_default();
        let mut faults = Vec::new();
        let root = Block::whole(text)
            .parse_as(false, &mut faults)
            .ok_or_else(|| {
                let fault = &faults[faults.len() - 1];
                let (offset, cause) = (fault.span.start, &fault.message);
                let message =
                    format!("the metadata note, at offset {offset:#x} of its contents: {cause}");
                Error::new("damaged-metadata", message)
            })?;
        visit(&root);
    }
    Ok(())
}

fn items<'n, 'a>(map: &'n Node<'a>, key: &str) -> &'n [Node<'a>] {
    map.get(key).map_or(&[], Node::items)
}

fn as_number(node: &Node) -> Option<u64> {
    node.unsigned()
        .or_else(|| super::scalar::unsigned(node.text()?))
}

fn number(map: &Node, key: &str) -> u64 {
    map.get(key).and_then(as_number).unwrap_or(0)
}

fn text(map: &Node, key: &str) -> String {
    String::from_utf8_lossy(map.get(key).and_then(Node::text).unwrap_or_default()).into()
}

fn dimensions(map: &Node, key: &str) -> Option<[u64; 3]> {
    let sizes: Option<Vec<u64>> = items(map, key).iter().map(as_number).collect();
    sizes?.try_into().ok()
}

/// `GlobalBuffer` as `global_buffer`.
fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.replace("MultiGrid", "Multigrid").chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

impl Kernel {
    fn read(map: &Node) -> Kernel {
        let argument = |map: &Node| Argument {
            name: text(map, ".name"),
            type_name: text(map, ".type_name"),
            offset: number(map, ".offset"),
            size: number(map, ".size"),
            kind: text(map, ".value_kind"),
            address_space: text(map, ".address_space"),
        };
        let dynamic_stack = map.get(".uses_dynamic_stack");
        Kernel {
            name: text(map, ".name"),
            symbol: text(map, ".symbol"),
            language: text(map, ".language"),
            arguments: items(map, ".args").iter().map(argument).collect(),
            kernarg_size: number(map, ".kernarg_segment_size"),
            kernarg_align: number(map, ".kernarg_segment_align"),
            group_segment_size: number(map, ".group_segment_fixed_size"),
            private_segment_size: number(map, ".private_segment_fixed_size"),
            uses_dynamic_stack: dynamic_stack
                .is_some_and(|node| node.value == super::Value::Boolean(true)),
            wavefront_size: number(map, ".wavefront_size"),
            sgprs: number(map, ".sgpr_count"),
            vgprs: number(map, ".vgpr_count"),
            agprs: number(map, ".agpr_count"),
            sgpr_spills: number(map, ".sgpr_spill_count"),
            vgpr_spills: number(map, ".vgpr_spill_count"),
            max_workgroup_size: number(map, ".max_flat_workgroup_size"),
            required_workgroup_size: dimensions(map, ".reqd_workgroup_size"),
        }
    }

    fn read_v2(map: &Node) -> Kernel {
        // Code object v2 gives alignments in place of offsets.
        let mut end = 0u64;
        let argument = |map: &Node| {
            let offset = end
                .checked_next_multiple_of(number(map, "Align"))
                .unwrap_or(end);
            let size = number(map, "Size");
            end = offset.saturating_add(size);
            Argument {
                name: text(map, "Name"),
                type_name: text(map, "TypeName"),
                offset,
                size,
                kind: snake_case(&text(map, "ValueKind")),
                address_space: snake_case(&text(map, "AddrSpaceQual")),
            }
        };
        let code = map.get("CodeProps").unwrap_or(map);
        Kernel {
            name: text(map, "Name"),
            symbol: text(map, "SymbolName"),
            language: text(map, "Language"),
            arguments: items(map, "Args").iter().map(argument).collect(),
            kernarg_size: number(code, "KernargSegmentSize"),
            kernarg_align: number(code, "KernargSegmentAlign"),
            group_segment_size: number(code, "GroupSegmentFixedSize"),
            private_segment_size: number(code, "PrivateSegmentFixedSize"),
            uses_dynamic_stack: text(code, "IsDynamicCallStack") == "true",
            wavefront_size: number(code, "WavefrontSize"),
            sgprs: number(code, "NumSGPRs"),
            vgprs: number(code, "NumVGPRs"),
            agprs: 0,
            sgpr_spills: number(code, "NumSpilledSGPRs"),
            vgpr_spills: number(code, "NumSpilledVGPRs"),
            max_workgroup_size: number(code, "MaxFlatWorkGroupSize"),
            required_workgroup_size: map
                .get("Attrs")
                .and_then(|attrs| dimensions(attrs, "ReqdWorkGroupSize")),
        }
    }
}
