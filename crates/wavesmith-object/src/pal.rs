//! PAL's metadata: a tree, or in its older form only the registers.

use std::collections::BTreeMap;

use wavesmith_text::{Fault, name};

use crate::metadata::{self, Block, Node, Value, leading_unsigned};
use crate::note::{self, Kind};

/// What the directives of one source add up to.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    registers: BTreeMap<u32, u32>,
    /// As MessagePack, if the last directive gave a tree.
    tree: Option<Vec<u8>>,
}

impl Metadata {
    /// Takes a pair of `.amd_amdgpu_pal_metadata`. The bits add to those already set.
    pub fn set_register(&mut self, register: u32, bits: u32) {
        self.tree = None;
        *self.registers.entry(register).or_default() |= bits;
    }

    /// Takes an `.amdgpu_pal_metadata` block, which replaces all that came before.
    pub fn set_tree(&mut self, block: Block, faults: &mut Vec<Fault>) {
        let Some(mut root) = block.parse(faults) else {
            return;
        };
        let registers = match registers_of(&mut root) {
            Ok(registers) => registers,
            Err(fault) => return faults.push(fault),
        };
        let mut numbered = BTreeMap::new();
        for (key, value) in registers.drain(..) {
            // A register's name may follow its number, as in `0x2c0a (SPI_SHADER_PGM_RSRC1_PS)`.
            match key
                .unsigned()
                .or_else(|| Some(leading_unsigned(key.text()?)?.0))
            {
                Some(number) => _ = numbered.insert(number, value),
                None => {
                    let message = format!(
                        "expected a register's number, found {}",
                        key.value.describe()
                    );
                    faults.push(Fault::error(name::METADATA_TYPE, key.span, message));
                }
            }
        }
        let pair =
            |(&number, value): (&u64, &Node)| Some((number as u32, value.unsigned()? as u32));
        self.registers = numbered.iter().filter_map(pair).collect();
        let entry = |(number, value)| (Value::Unsigned(number).into(), value);
        registers.extend(numbered.into_iter().map(entry));
        self.tree = Some(metadata::encode(&root));
    }

    /// The note's kind and contents, if there is anything to say.
    pub fn into_note(self) -> Option<(Kind<'static>, Vec<u8>)> {
        if let Some(tree) = self.tree {
            return Some((note::METADATA, tree));
        }
        let words = self
            .registers
            .iter()
            .flat_map(|(&register, &value)| [register, value]);
        let pairs: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        (!pairs.is_empty()).then_some((note::PAL_REGISTERS, pairs))
    }
}

type Entries<'a> = Vec<(Node<'a>, Node<'a>)>;

/// The registers of the first pipeline, which are added if they are missing.
fn registers_of<'n, 'a>(root: &'n mut Node<'a>) -> Result<&'n mut Entries<'a>, Fault> {
    let pipelines = entry(as_map(root)?, "amdpal.pipelines");
    let span = pipelines.span;
    let Value::List(pipelines) = &mut pipelines.value else {
        return Err(Fault::error(
            name::METADATA_TYPE,
            span,
            "expected a list of pipelines",
        ));
    };
    if pipelines.is_empty() {
        pipelines.push(Value::List(Vec::new()).into());
    }
    as_map(entry(as_map(&mut pipelines[0])?, ".registers"))
}

fn as_map<'n, 'a>(node: &'n mut Node<'a>) -> Result<&'n mut Entries<'a>, Fault> {
    if node.value == Value::List(Vec::new()) {
        node.value = Value::Map(Vec::new());
    }
    match &mut node.value {
        Value::Map(entries) => Ok(entries),
        other => {
            let message = format!("expected a map, found {}", other.describe());
            Err(Fault::error(name::METADATA_TYPE, node.span, message))
        }
    }
}

fn entry<'n, 'a>(entries: &'n mut Entries<'a>, key: &'static str) -> &'n mut Node<'a> {
    let key = Value::Text(key.as_bytes().into());
    let at = entries
        .binary_search_by(|entry| entry.0.value.key_order(&key))
        .unwrap_or_else(|at| {
            entries.insert(at, (key.into(), Value::List(Vec::new()).into()));
            at
        });
    &mut entries[at].1
}
