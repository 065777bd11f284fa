//! What `.amdgpu_metadata` must hold. Keys that are not listed here pass unchecked.

pub(super) mod transcribe;

use wavesmith_text::{Fault, Span, nearest};

use super::{Node, Value, scalar};

#[derive(Clone, Copy)]
enum Type {
    Text,
    Integer,
    Boolean,
    OneOf(&'static [&'static str]),
    Integers(usize),
    List(&'static Type),
    /// What one is called, and its keys.
    Map(&'static str, &'static [Key]),
}

struct Key(&'static str, bool, Type);

use Type::*;
const REQUIRED: bool = true;
const OPTIONAL: bool = false;

#[rustfmt::skip]
const ROOT: Type = Map("the metadata", &[
    Key("amdhsa.kernels",              REQUIRED, List(&KERNEL)),
    Key("amdhsa.printf",               OPTIONAL, List(&Text)),
    Key("amdhsa.version",              REQUIRED, Integers(2)),
]);

#[rustfmt::skip]
const KERNEL: Type = Map("this kernel", &[
    Key(".args",                       OPTIONAL, List(&ARGUMENT)),
    Key(".cluster_dims",               OPTIONAL, Integers(3)),
    Key(".device_enqueue_symbol",      OPTIONAL, Text),
    Key(".group_segment_fixed_size",   REQUIRED, Integer),
    Key(".kernarg_segment_align",      REQUIRED, Integer),
    Key(".kernarg_segment_size",       REQUIRED, Integer),
    Key(".language",                   OPTIONAL, LANGUAGE),
    Key(".language_version",           OPTIONAL, Integers(2)),
    Key(".max_flat_workgroup_size",    REQUIRED, Integer),
    Key(".name",                       REQUIRED, Text),
    Key(".private_segment_fixed_size", REQUIRED, Integer),
    Key(".reqd_workgroup_size",        OPTIONAL, Integers(3)),
    Key(".sgpr_count",                 REQUIRED, Integer),
    Key(".sgpr_spill_count",           OPTIONAL, Integer),
    Key(".symbol",                     REQUIRED, Text),
    Key(".uniform_work_group_size",    OPTIONAL, Integer),
    Key(".uses_dynamic_stack",         OPTIONAL, Boolean),
    Key(".vec_type_hint",              OPTIONAL, Text),
    Key(".vgpr_count",                 REQUIRED, Integer),
    Key(".vgpr_spill_count",           OPTIONAL, Integer),
    Key(".wavefront_size",             REQUIRED, Integer),
    Key(".workgroup_processor_mode",   OPTIONAL, Integer),
    Key(".workgroup_size_hint",        OPTIONAL, Integers(3)),
]);

#[rustfmt::skip]
const ARGUMENT: Type = Map("this argument", &[
    Key(".access",                     OPTIONAL, ACCESS),
    Key(".actual_access",              OPTIONAL, ACCESS),
    Key(".address_space",              OPTIONAL, ADDRESS_SPACE),
    Key(".is_const",                   OPTIONAL, Boolean),
    Key(".is_pipe",                    OPTIONAL, Boolean),
    Key(".is_restrict",                OPTIONAL, Boolean),
    Key(".is_volatile",                OPTIONAL, Boolean),
    Key(".name",                       OPTIONAL, Text),
    Key(".offset",                     REQUIRED, Integer),
    Key(".pointee_align",              OPTIONAL, Integer),
    Key(".size",                       REQUIRED, Integer),
    Key(".type_name",                  OPTIONAL, Text),
    Key(".value_kind",                 REQUIRED, VALUE_KIND),
]);

const LANGUAGE: Type = OneOf(&[
    "OpenCL C",
    "OpenCL C++",
    "HCC",
    "HIP",
    "OpenMP",
    "Assembler",
]);
const ACCESS: Type = OneOf(&["read_only", "write_only", "read_write"]);
const ADDRESS_SPACE: Type = OneOf(&[
    "global", "private", "constant", "local", "generic", "region",
]);

#[rustfmt::skip]
const VALUE_KIND: Type = OneOf(&[
    "by_value", "global_buffer", "dynamic_shared_pointer", "sampler", "image", "pipe", "queue",
    "hidden_block_count_x", "hidden_block_count_y", "hidden_block_count_z",
    "hidden_group_size_x", "hidden_group_size_y", "hidden_group_size_z",
    "hidden_remainder_x", "hidden_remainder_y", "hidden_remainder_z",
    "hidden_global_offset_x", "hidden_global_offset_y", "hidden_global_offset_z",
    "hidden_grid_dims", "hidden_none", "hidden_printf_buffer", "hidden_hostcall_buffer",
    "hidden_heap_v1", "hidden_default_queue", "hidden_completion_action",
    "hidden_multigrid_sync_arg", "hidden_dynamic_lds_size", "hidden_private_base",
    "hidden_shared_base", "hidden_queue_ptr",
]);

/// Reports every fault. A string that stands where a number or a boolean belongs becomes one.
pub(super) fn verify(root: &mut Node, faults: &mut Vec<Fault>) {
    check(root, &ROOT, "the metadata", faults);
}

fn check(node: &mut Node, wanted: &Type, owner: &str, faults: &mut Vec<Fault>) {
    if let (Integer | Boolean, Some(text)) = (wanted, node.text())
        && let Some(value) = scalar::infer(text)
        && !matches!(value, Value::Float(_))
    {
        node.value = value;
    }
    match (wanted, &mut node.value) {
        (Text, Value::Text(_)) | (Boolean, Value::Boolean(_)) => {}
        (Integer, Value::Unsigned(_) | Value::Signed(_)) => {}
        (OneOf(words), Value::Text(text))
            if words.iter().any(|word| word.as_bytes() == &**text) => {}
        (Integers(count), Value::List(items)) if items.len() == *count => {
            items
                .iter_mut()
                .for_each(|item| check(item, &Integer, owner, faults));
        }
        (List(each), Value::List(items)) => {
            items
                .iter_mut()
                .for_each(|item| check(item, each, owner, faults));
        }
        (Map(what, keys), Value::Map(entries)) => {
            let mut present = 0u32;
            // Both are sorted, so a search starts after the last key found.
            let mut next = 0;
            for (key, value) in entries.iter_mut() {
                let is_key = |&at: &usize| Some(keys[at].0.as_bytes()) == key.text();
                if let Some(at) = (next..keys.len()).find(is_key) {
                    check(value, &keys[at].2, keys[at].0, faults);
                    present |= 1 << at;
                    next = at + 1;
                }
            }
            for (at, &Key(name, required, _)) in keys.iter().enumerate() {
                if required && present & 1 << at == 0 {
                    let is_foreign = |key: &&Node| {
                        keys.iter()
                            .all(|known| Some(known.0.as_bytes()) != key.text())
                    };
                    let foreign = entries.iter().map(|entry| &entry.0).filter(is_foreign);
                    faults.push(missing_key(what, name, node.span, foreign));
                }
            }
        }
        _ => faults.push(mismatch(node, wanted, owner)),
    }
}

#[cold]
pub(super) fn missing_key<'a>(
    what: &str,
    name: &str,
    span: Span,
    mut foreign: impl Iterator<Item = &'a Node<'a>>,
) -> Fault {
    let message = format!("{what} lacks the key `{name}`");
    match foreign.find(|key| {
        key.text()
            .is_some_and(|text| nearest(text, [name]).is_some())
    }) {
        Some(key) => Fault::error("missing-key", key.span, message)
            .with_help(format!("did you mean `{name}`?")),
        None => Fault::error("missing-key", span, message),
    }
}

#[cold]
pub(super) fn wrong_type(node: &Node, expected: &str, owner: &str) -> Fault {
    let owner = if owner.contains(' ') {
        owner.into()
    } else {
        format!("`{owner}`")
    };
    let message = format!(
        "expected {expected} for {owner}, found {}",
        node.value.describe()
    );
    Fault::error("metadata-type", node.span, message)
}

#[cold]
pub(super) fn unknown_word(node: &Node, words: &[&'static str], owner: &str) -> Fault {
    let shown = words.len().min(7);
    let more = if shown < words.len() { ", ..." } else { "" };
    let expected = format!("one of `{}`{more}", words[..shown].join("`, `"));
    wrong_type(node, &expected, owner)
        .suggesting(node.text().unwrap_or_default(), words.iter().copied())
}

#[cold]
fn mismatch(node: &Node, wanted: &Type, owner: &str) -> Fault {
    let expected = match wanted {
        OneOf(words) => return unknown_word(node, words, owner),
        Text => "a string".into(),
        Integer => "an integer".into(),
        Boolean => "`true` or `false`".into(),
        Integers(count) => format!("a list of {count} integers"),
        List(_) => "a list".into(),
        Map(..) => "a map".into(),
    };
    let fault = wrong_type(node, &expected, owner);
    match (wanted, &node.value) {
        (_, Value::List(_) | Value::Map(_)) => fault,
        (Text, _) => fault.with_help("put `!str` before it: quotes alone do not make a string"),
        (Integer, Value::Text(_)) => fault.with_help(
            "metadata does not evaluate symbols or expressions; \
             pass the value in as a macro argument, with `%` under `.altmacro`",
        ),
        _ => fault,
    }
}
