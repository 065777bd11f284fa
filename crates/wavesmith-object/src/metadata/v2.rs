//! The metadata of code object v2: YAML, which the note holds in one fixed layout.

use std::fmt::Write;

use wavesmith_text::Fault;

use super::schema::{missing_key, unknown_word, wrong_type};
use super::{Block, Node, Value, scalar};

#[derive(Clone, Copy)]
enum Type {
    Text,
    /// Of this many bits.
    Number(u8),
    Boolean,
    OneOf(&'static [&'static str]),
    Numbers,
    List(&'static Type),
    Map(&'static [Key]),
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Required,
    /// Left out of the note when it is empty, zero or false.
    Optional,
    /// Left out of the note when it is 65535.
    Register,
    /// Written even if the source leaves it out.
    Always,
    /// Its map is left out without it.
    Leading,
    /// Checked, and left out.
    Dropped,
}

struct Key(&'static str, Use, Type);

use Type::*;
use Use::*;

#[rustfmt::skip]
const ROOT: &[Key] = &[
    Key("Version", Required, Numbers),
    Key("Printf",  Optional, List(&Text)),
    Key("Kernels", Optional, List(&Map(&[
        Key("Name",            Required, Text),
        Key("SymbolName",      Required, Text),
        Key("Language",        Optional, Text),
        Key("LanguageVersion", Optional, Numbers),
        Key("Attrs",           Optional, Map(&[
            Key("ReqdWorkGroupSize", Optional, Numbers),
            Key("WorkGroupSizeHint", Optional, Numbers),
            Key("VecTypeHint",       Optional, Text),
            Key("RuntimeHandle",     Optional, Text),
        ])),
        Key("Args",            Optional, List(&Map(&[
            Key("Name",          Optional, Text),
            Key("TypeName",      Optional, Text),
            Key("Size",          Required, Number(32)),
            Key("Align",         Required, Number(32)),
            Key("ValueKind",     Required, OneOf(&[
                "ByValue", "GlobalBuffer", "DynamicSharedPointer", "Sampler", "Image", "Pipe",
                "Queue", "HiddenGlobalOffsetX", "HiddenGlobalOffsetY", "HiddenGlobalOffsetZ",
                "HiddenNone", "HiddenPrintfBuffer", "HiddenHostcallBuffer", "HiddenDefaultQueue",
                "HiddenCompletionAction", "HiddenMultiGridSyncArg",
            ])),
            Key("ValueType",     Dropped,  OneOf(&[
                "Struct", "I8", "U8", "I16", "U16", "F16", "I32", "U32", "F32", "I64", "U64", "F64",
            ])),
            Key("PointeeAlign",  Optional, Number(32)),
            Key("AddrSpaceQual", Optional, OneOf(&[
                "Private", "Global", "Constant", "Local", "Generic", "Region",
            ])),
            Key("AccQual",       Optional, ACCESS),
            Key("ActualAccQual", Optional, ACCESS),
            Key("IsConst",       Optional, Boolean),
            Key("IsRestrict",    Optional, Boolean),
            Key("IsVolatile",    Optional, Boolean),
            Key("IsPipe",        Optional, Boolean),
        ]))),
        Key("CodeProps",       Always,   Map(&[
            Key("KernargSegmentSize",      Required, Number(64)),
            Key("GroupSegmentFixedSize",   Required, Number(32)),
            Key("PrivateSegmentFixedSize", Required, Number(32)),
            Key("KernargSegmentAlign",     Required, Number(32)),
            Key("WavefrontSize",           Required, Number(32)),
            Key("NumSGPRs",                Optional, Number(16)),
            Key("NumVGPRs",                Optional, Number(16)),
            Key("MaxFlatWorkGroupSize",    Optional, Number(32)),
            Key("IsDynamicCallStack",      Optional, Boolean),
            Key("IsXNACKEnabled",          Optional, Boolean),
            Key("NumSpilledSGPRs",         Optional, Number(16)),
            Key("NumSpilledVGPRs",         Optional, Number(16)),
        ])),
        Key("DebugProps",      Optional, Map(&[
            Key("DebuggerABIVersion",                Leading,  Numbers),
            Key("ReservedNumVGPRs",                  Optional, Number(16)),
            Key("ReservedFirstVGPR",                 Register, Number(16)),
            Key("PrivateSegmentBufferSGPR",          Register, Number(16)),
            Key("WavefrontPrivateSegmentOffsetSGPR", Register, Number(16)),
        ])),
    ]))),
];

const ACCESS: Type = OneOf(&["Default", "ReadOnly", "WriteOnly", "ReadWrite"]);

/// The contents of the note for an `.amd_amdgpu_hsa_metadata` block.
pub fn assemble(block: Block, faults: &mut Vec<Fault>) -> Option<Vec<u8>> {
    let root = block.parse_as(false, faults)?;
    let before = faults.len();
    let lines = map(Some(&root), ROOT, "the metadata", faults);
    (faults.len() == before).then(|| format!("---\n{}\n...\n", lines.join("\n")).into_bytes())
}

fn map(node: Option<&Node>, keys: &[Key], owner: &str, faults: &mut Vec<Fault>) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(node) = node {
        if node.text().is_some() || !node.items().is_empty() {
            faults.push(wrong_type(node, "a map", owner));
            return lines;
        }
        let names: Vec<&str> = keys.iter().map(|key| key.0).collect();
        for (key, _) in node.entries() {
            if !names.iter().any(|name| key.text() == Some(name.as_bytes())) {
                faults.push(unknown_word(key, &names, "a key here"));
            }
        }
    }
    let mut has_lead = true;
    for &Key(name, usage, ref wanted) in keys {
        let given = node.and_then(|node| node.get(name));
        let value = match (given, node, usage) {
            (Some(_), ..) | (_, _, Always) => value(given, wanted, name, faults),
            (None, None, Required) => vec!["0".into()],
            (None, Some(node), Required) => {
                faults.push(missing_key("this map", name, node.span, std::iter::empty()));
                continue;
            }
            _ => Vec::new(),
        };
        let left_out = match (usage, value.first().map(String::as_str)) {
            (_, None) | (Dropped, _) => true,
            (Register, Some(text)) => text == "65535",
            (Optional | Leading, Some(text)) => ["''", "0", "false", "[  ]"].contains(&text),
            (Required | Always, _) => false,
        };
        has_lead &= !(left_out && usage == Leading);
        match wanted {
            _ if left_out => {}
            List(_) | Map(_) => {
                lines.push(format!("{name}:"));
                lines.extend(value.iter().map(|line| format!("  {line}")));
            }
            _ => lines.push(format!("{:<16} {}", format!("{name}:"), value[0])),
        }
    }
    if has_lead { lines } else { Vec::new() }
}

/// The value's lines; none if it is faulty.
fn value(node: Option<&Node>, wanted: &Type, owner: &str, faults: &mut Vec<Fault>) -> Vec<String> {
    if let Map(keys) = wanted {
        return map(node, keys, owner, faults);
    }
    let Some(node) = node else { return Vec::new() };
    let text = node.text();
    let (expected, lines) = match (wanted, &node.value) {
        (List(each), Value::List(items)) => {
            let item = |item| {
                let lines = value(Some(item), each, owner, faults)
                    .into_iter()
                    .enumerate();
                lines.map(|(at, line)| format!("{} {line}", if at == 0 { '-' } else { ' ' }))
            };
            return items.iter().flat_map(item).collect();
        }
        (Numbers, Value::List(items)) => {
            let number = |item| value(Some(item), &Number(32), owner, faults);
            let numbers: Vec<String> = items.iter().flat_map(number).collect();
            return vec![format!("[ {} ]", numbers.join(", "))];
        }
        (OneOf(words), _) => match words.iter().find(|word| text == Some(word.as_bytes())) {
            Some(word) => return vec![word.to_string()],
            None => {
                faults.push(unknown_word(node, words, owner));
                return Vec::new();
            }
        },
        (Text, _) => ("a string".into(), text.map(string)),
        (Boolean, _) => (
            "a boolean".into(),
            text.and_then(scalar::boolean)
                .map(|truth| truth.to_string()),
        ),
        (Number(bits), _) => {
            let max = u64::MAX >> (64 - bits);
            let number = text
                .and_then(scalar::unsigned)
                .filter(|&number| number <= max);
            (
                format!("an integer from 0 to {max}"),
                number.map(|number| number.to_string()),
            )
        }
        _ => ("a list".into(), None),
    };
    if lines.is_none() {
        faults.push(wrong_type(node, &expected, owner));
    }
    lines.into_iter().collect()
}

/// With the quotes that LLVM would give it.
fn string(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    if text.chars().any(|c| !matches!(c, ' '..='~' | '\t')) {
        let mut out = String::from('"');
        for character in text.chars() {
            match super::quoted::escape_letter(character) {
                Some(letter) => out.extend(['\\', letter]),
                None if character < ' ' => _ = write!(out, "\\x{:02X}", u32::from(character)),
                None => out.push(character),
            }
        }
        return out + "\"";
    }
    let words = "null Null NULL true True TRUE false False FALSE .nan .NaN .NAN .inf .Inf .INF";
    let is_number = text.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        && (text.parse::<f64>().is_ok()
            || scalar::unsigned(bytes).is_some()
                && !["0b", "0B", "0X"]
                    .iter()
                    .any(|prefix| text.starts_with(prefix)));
    let is_plain = text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_-^., \t".contains(c))
        && !text.is_empty()
        && text.trim() == text
        && !text.starts_with(['-', ','])
        && !is_number
        && words.split(' ').all(|word| word != text);
    if is_plain {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', "''"))
    }
}
