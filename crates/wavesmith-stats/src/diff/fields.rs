//! Descriptors and metadata as lists of names and values.

use foldhash::HashMap;
use wavesmith_object::descriptor::{Descriptor, ENTRY_OFFSET, FIELDS};
use wavesmith_object::metadata::{self, Node, Value};
use wavesmith_object::{Error, Object, OsAbi};
use wavesmith_program::{Kind, Routine};

use super::Field;

type List = Vec<(String, String)>;

/// The key of the list of kernels, and the keys of a kernel's name, in each form of metadata.
const KERNELS: [(&str, [&str; 2]); 2] = [
    ("amdhsa.kernels", [".symbol", ".name"]),
    ("Kernels", ["Name", "SymbolName"]),
];

pub struct Fields {
    pub of_file: List,
    kernels: HashMap<Vec<u8>, List>,
}

impl Fields {
    pub fn new(object: &Object) -> Result<Fields, Error> {
        let (mut of_file, mut kernels) = (Vec::new(), HashMap::default());
        of_file.push(("target".into(), object.target.to_string()));
        if object.abi == OsAbi::Hsa {
            of_file.push(("code object version".into(), object.version.to_string()));
        }
        metadata::for_each_document(object, |root| {
            for (key, value) in root.entries() {
                let Some((_, names)) = KERNELS
                    .iter()
                    .find(|it| key.text() == Some(it.0.as_bytes()))
                else {
                    flatten(scalar(key), value, &mut of_file);
                    continue;
                };
                for kernel in value.items() {
                    let name = kernel
                        .get(names[0])
                        .and_then(Node::text)
                        .unwrap_or_default();
                    let list = kernels
                        .entry(name.strip_suffix(b".kd").unwrap_or(name).into())
                        .or_default();
                    for (key, value) in kernel
                        .entries()
                        .iter()
                        .filter(|it| it.0.text() != Some(names[0].as_bytes()))
                    {
                        flatten(scalar(key), value, list);
                    }
                }
            }
        })?;
        Ok(Fields { of_file, kernels })
    }

    pub fn of_kernel(&self, routine: &Routine) -> List {
        self.kernels.get(routine.name).cloned().unwrap_or_default()
    }
}

fn scalar(node: &Node) -> String {
    match &node.value {
        Value::Signed(number) => number.to_string(),
        Value::Unsigned(number) => number.to_string(),
        Value::Boolean(truth) => truth.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::Text(text) => String::from_utf8_lossy(text).into(),
        Value::Binary(bytes) => format!("{bytes:02x?}"),
        Value::List(items) => format!("[{}]", Vec::from_iter(items.iter().map(scalar)).join(", ")),
        Value::Nil | Value::Map(_) => "null".into(),
    }
}

/// A list of plain values stays one value.
fn flatten(path: String, node: &Node, list: &mut List) {
    let is_plain = |it: &Node| !matches!(it.value, Value::List(_) | Value::Map(_));
    match &node.value {
        Value::Map(entries) => {
            for (key, value) in entries {
                flatten(
                    format!("{path}.{}", scalar(key).trim_start_matches('.')),
                    value,
                    list,
                );
            }
        }
        Value::List(items) if !items.iter().all(is_plain) => {
            for (index, item) in items.iter().enumerate() {
                flatten(format!("{path}[{index}]"), item, list);
            }
        }
        _ => list.push((path, scalar(node))),
    }
}

/// In the order of the old list, and then of the new.
pub fn differing(lists: [List; 2]) -> Vec<Field> {
    if lists[0] == lists[1] {
        return Vec::new();
    }
    let (mut fields, mut indices) = (Vec::<Field>::new(), HashMap::default());
    for (side, list) in lists.into_iter().enumerate() {
        for (name, value) in list {
            let index = *indices.entry(name.clone()).or_insert(fields.len());
            if index == fields.len() {
                let values = [None, None];
                fields.push(Field { name, values });
            }
            fields[index].values[side] = Some(value);
        }
    }
    fields.retain(|it| it.values[0] != it.values[1]);
    fields
}

pub fn of_descriptors(routines: [&Routine; 2]) -> Vec<Field> {
    let descriptors = routines.map(|it| match it.kind {
        Kind::Kernel(Descriptor(mut bytes), _) => {
            bytes[ENTRY_OFFSET..][..8].fill(0);
            Some((Descriptor(bytes), it.target))
        }
        _ => None,
    });
    if descriptors[0] == descriptors[1] {
        return Vec::new();
    }
    differing(descriptors.map(|it| {
        let Some((descriptor, target)) = it else {
            return Vec::new();
        };
        let (mut list, mut rest) = (List::new(), descriptor.0);
        for field in FIELDS.iter().filter(|it| it.gpus.include(&target)) {
            let value = descriptor.get(&target, field.name).unwrap_or(0);
            list.push((format!(".amdhsa_{}", field.name), value.to_string()));
            field.bits.set(&mut rest, 0);
        }
        for (index, word) in rest.as_chunks().0.iter().enumerate() {
            let name = format!("the bits that no directive sets, at byte {}", 4 * index);
            list.push((name, format!("{:#x}", u32::from_le_bytes(*word))));
        }
        list
    }))
}
