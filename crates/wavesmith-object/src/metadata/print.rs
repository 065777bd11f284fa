//! The tree as YAML that LLVM reads too.

use std::fmt::Write;

use super::{Node, Value, scalar};

/// One document, from `---` to `...`.
pub fn print(root: &Node) -> String {
    let mut out = String::from("---\n");
    block(root, 0, &mut out);
    out + "...\n"
}

fn is_inline(node: &Node) -> bool {
    node.entries().is_empty() && node.items().iter().all(|item| item.unsigned().is_some())
}

/// Starts where `out` ends, which is column `indent`, and ends a line.
fn block(node: &Node, indent: usize, out: &mut String) {
    if is_inline(node) {
        inline(node, out);
        return out.push('\n');
    }
    let margin = |out: &mut String, width| out.extend(std::iter::repeat_n(' ', width));
    for (index, item) in node.items().iter().enumerate() {
        margin(out, if index == 0 { 0 } else { indent });
        out.push_str("- ");
        block(item, indent + 2, out);
    }
    for (index, (key, value)) in node.entries().iter().enumerate() {
        margin(out, if index == 0 { 0 } else { indent });
        match key.text() {
            Some(text) => string(text, out),
            None => inline(key, out),
        }
        if is_inline(value) {
            out.push_str(": ");
        } else {
            out.push_str(":\n");
            margin(out, indent + 2);
        }
        block(value, indent + 2, out);
    }
}

fn inline(node: &Node, out: &mut String) {
    match &node.value {
        Value::Signed(number) => _ = write!(out, "{number}"),
        Value::Unsigned(number) => _ = write!(out, "{number}"),
        Value::Nil => out.push_str("!nil \"\""),
        Value::Boolean(truth) => _ = write!(out, "{truth}"),
        Value::Float(number) => _ = write!(out, "{number:?}"),
        Value::Text(text) => {
            // Older LLVM takes `n` and the like for booleans.
            if scalar::infer(text).is_some() || scalar::boolean(text).is_some() {
                out.push_str("!str ");
            }
            string(text, out);
        }
        Value::Binary(bytes) => string(bytes, out),
        Value::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                inline(item, out);
            }
            out.push(']');
        }
        Value::Map(_) => out.push_str("{}"),
    }
}

/// Single quotes would not do: LLVM looks for the assembler's comments inside them.
fn string(bytes: &[u8], out: &mut String) {
    let text = String::from_utf8_lossy(bytes);
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_plain = text.strip_prefix('.').unwrap_or(&text).starts_with(is_word)
        && !text.starts_with(".end_")
        && !text.ends_with(' ')
        && text.chars().all(|c| is_word(c) || " .-+*$@".contains(c));
    if is_plain {
        return out.push_str(&text);
    }
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            ' '..='~' => out.push(character),
            '\0'..='\u{ffff}' => _ = write!(out, "\\u{:04x}", u32::from(character)),
            _ => _ = write!(out, "\\U{:08x}", u32::from(character)),
        }
    }
    out.push('"');
}
