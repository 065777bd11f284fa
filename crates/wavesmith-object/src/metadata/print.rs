//! The tree as YAML that LLVM reads too.

use wavesmith_text::print::Print;

use super::{Node, Value, scalar};

/// The bytes that a string may hold without quotes.
static PLAIN: [bool; 256] = {
    let (mut plain, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        plain[byte as usize] =
            is_word(byte) || matches!(byte, b' ' | b'.' | b'-' | b'+' | b'*' | b'$' | b'@');
        byte += 1;
    }
    plain
};

/// One document, from `---` to `...`.
pub fn print(root: &Node) -> String {
    let mut out = Vec::from("---\n");
    block(root, 0, &mut out);
    out.text("...\n");
    String::from_utf8(out).expect("what is not ASCII has been escaped")
}

#[inline]
fn is_inline(node: &Node) -> bool {
    node.entries().is_empty() && node.items().iter().all(|item| item.unsigned().is_some())
}

/// Starts where `out` ends, which is column `indent`, and ends a line.
fn block(node: &Node, indent: usize, out: &mut Vec<u8>) {
    if is_inline(node) {
        inline(node, out);
        return out.push(b'\n');
    }
    for (index, item) in node.items().iter().enumerate() {
        margin(out, if index == 0 { 0 } else { indent });
        out.text("- ");
        block(item, indent + 2, out);
    }
    for (index, (key, value)) in node.entries().iter().enumerate() {
        margin(out, if index == 0 { 0 } else { indent });
        match key.text() {
            Some(text) => string(text, out),
            None => inline(key, out),
        }
        if is_inline(value) {
            out.text(": ");
        } else {
            out.text(":\n");
            margin(out, indent + 2);
        }
        block(value, indent + 2, out);
    }
}

/// Indents are even.
#[inline]
pub(super) fn margin(out: &mut Vec<u8>, width: usize) {
    (0..width / 2).for_each(|_| out.text("  "));
}

fn inline(node: &Node, out: &mut Vec<u8>) {
    match &node.value {
        Value::Signed(number) => out.decimal(*number),
        Value::Unsigned(number) => match i64::try_from(*number) {
            Ok(number) => out.decimal(number),
            Err(_) => out.text(&number.to_string()),
        },
        Value::Nil => out.text("!nil \"\""),
        Value::Boolean(truth) => out.text(if *truth { "true" } else { "false" }),
        Value::Float(number) => out.text(&format!("{number:?}")),
        Value::Text(bytes) => text(bytes, out),
        Value::Binary(bytes) => string(bytes, out),
        Value::List(items) => {
            out.push(b'[');
            for (index, item) in items.iter().enumerate() {
                out.text(if index == 0 { "" } else { ", " });
                inline(item, out);
            }
            out.push(b']');
        }
        Value::Map(_) => out.text("{}"),
    }
}

/// A value that is a string, whatever it looks like.
pub(super) fn text(bytes: &[u8], out: &mut Vec<u8>) {
    // Older LLVM takes `n` and the like for booleans.
    if scalar::infer(bytes).is_some() || scalar::boolean(bytes).is_some() {
        out.text("!str ");
    }
    string(bytes, out);
}

const fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Single quotes would not do: LLVM looks for the assembler's comments inside them.
pub(super) fn string(bytes: &[u8], out: &mut Vec<u8>) {
    let first = bytes.strip_prefix(b".").unwrap_or(bytes).first();
    let is_plain = first.is_some_and(|&byte| is_word(byte))
        && !bytes.starts_with(b".end_")
        && !bytes.ends_with(b" ")
        && bytes.iter().all(|&byte| PLAIN[usize::from(byte)]);
    if is_plain {
        return out.extend_from_slice(bytes);
    }
    out.push(b'"');
    for character in String::from_utf8_lossy(bytes).chars() {
        match character {
            '"' | '\\' => out.extend([b'\\', character as u8]),
            '\n' => out.text("\\n"),
            ' '..='~' => out.push(character as u8),
            '\0'..='\u{ffff}' => out.text(&format!("\\u{:04x}", u32::from(character))),
            _ => out.text(&format!("\\U{:08x}", u32::from(character))),
        }
    }
    out.push(b'"');
}
