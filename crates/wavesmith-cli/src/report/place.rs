//! How reports on code name a place and a routine.

use serde_json::{Value, json};
use wavesmith_stats::Place;

use super::printable;

/// Its line, or else its address.
pub fn short(place: &Place) -> String {
    match &place.line {
        Some(line) => line.called_from.unwrap_or(line.number).to_string(),
        None => format!("{:#x}", place.address),
    }
}

/// For a sentence. Within a macro or an included file, it gives both lines.
pub fn long(place: &Place) -> String {
    match &place.line {
        None => short(place),
        Some(line) if line.called_from.is_none() => format!("line {}", line.number),
        Some(line) => printable(&format!(
            "line {} ({}:{})",
            short(place),
            line.file,
            line.number
        )),
    }
}

pub fn between(first: &Place, last: &Place) -> String {
    match (&first.line, &last.line) {
        _ if first.address == last.address => long(first),
        (Some(one), Some(other)) if one.called_from.is_none() && other.called_from.is_none() => {
            format!("lines {}-{}", one.number, other.number)
        }
        (None, None) => format!("{}-{}", short(first), short(last)),
        _ => format!("{} to {}", long(first), long(last)),
    }
}

pub fn as_json(place: &Place) -> Value {
    let line = place.line.as_ref();
    json!({
        "address": place.address,
        "instruction": place.text,
        "file": line.map(|it| &it.file),
        "line": line.map(|it| it.number),
        "called_from": line.and_then(|it| it.called_from),
    })
}

pub fn routine(symbol: &[u8]) -> String {
    let plain = wavesmith_disasm::demangle(symbol);
    printable(&plain.unwrap_or_else(|| String::from_utf8_lossy(symbol).into()))
}

/// As in "1 loop" and "2 loops".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
