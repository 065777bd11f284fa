//! The tree as `llvm-readelf --notes` shows it, to the byte, since scripts read that text.
//! Unlike the YAML of [`print`](super::print), it does not always assemble back.

use std::fmt::Write;

use super::{Node, Value, scalar};

/// A value starts this many columns after the start of its key, not counting the colon.
const KEY_WIDTH: usize = 16;

pub fn dump(root: &Node) -> String {
    let mut out = String::from("---\n");
    block(root, 0, &mut out);
    out + "...\n"
}

fn is_block(node: &Node) -> bool {
    !node.items().is_empty() || !node.entries().is_empty()
}

/// Starts where `out` ends, which is column `indent`, and ends a line.
fn block(node: &Node, indent: usize, out: &mut String) {
    let margin = |out: &mut String, width: usize| out.extend(std::iter::repeat_n(' ', width));
    if !is_block(node) {
        *out += &inline(&node.value);
        return out.push('\n');
    }
    for (index, item) in node.items().iter().enumerate() {
        margin(out, if index == 0 { 0 } else { indent });
        *out += "- ";
        block(item, indent + 2, out);
    }
    let mut entries = Vec::from_iter(node.entries());
    entries.sort_by(|a, b| a.0.value.key_order(&b.0.value));
    for (index, (key, value)) in entries.into_iter().enumerate() {
        margin(out, if index == 0 { 0 } else { indent });
        let bare = key.text().map_or_else(
            || inline(&key.value),
            |it| String::from_utf8_lossy(it).into(),
        );
        *out += &if key.text().is_some() {
            quoted(&bare)
        } else {
            bare.clone()
        };
        out.push(':');
        if is_block(value) {
            out.push('\n');
            margin(out, indent + 2);
        } else {
            margin(out, KEY_WIDTH.saturating_sub(bare.len()).max(1));
        }
        block(value, indent + 2, out);
    }
}

fn inline(value: &Value) -> String {
    match value {
        Value::Signed(number) => number.to_string(),
        Value::Unsigned(number) => number.to_string(),
        Value::Nil => "!nil ''".into(),
        Value::Boolean(truth) => truth.to_string(),
        // As C's `%e`, whose exponent has a sign and two digits.
        Value::Float(number) => match format!("{number:.6e}").split_once('e') {
            Some((digits, exponent)) => format!("{digits}e{:+03}", exponent.parse().unwrap_or(0)),
            None => number.to_string().to_lowercase(),
        },
        Value::Text(text) => {
            let tag = if scalar::infer(text).is_some() {
                "!str "
            } else {
                ""
            };
            format!("{tag}{}", quoted(&String::from_utf8_lossy(text)))
        }
        Value::Binary(bytes) => quoted(&String::from_utf8_lossy(bytes)),
        Value::List(_) => "[]".into(),
        Value::Map(_) => "{}".into(),
    }
}

fn quoted(text: &str) -> String {
    if text.chars().any(|it| !matches!(it, '\t' | ' '..='~')) {
        let mut out = String::from('"');
        for character in text.chars() {
            match character {
                '"' | '\\' => out.extend(['\\', character]),
                '\n' => out += "\\n",
                '\r' => out += "\\r",
                '\t' => out += "\\t",
                _ if character.is_control() => _ = write!(out, "\\x{:02X}", u32::from(character)),
                _ => out.push(character),
            }
        }
        return out + "\"";
    }
    let words = "null Null NULL true True TRUE false False FALSE .inf .Inf .INF .nan .NaN .NAN";
    let is_plain = text.trim() == text
        && !text.starts_with(['-', ','])
        && text
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || "_-^., \t".contains(it))
        && !words.split(' ').any(|word| word == text)
        && scalar::infer(text.as_bytes()).is_none();
    match is_plain && !text.is_empty() {
        true => text.into(),
        false => format!("'{}'", text.replace('\'', "''")),
    }
}
