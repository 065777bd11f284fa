//! Misspelt words. A misspelt register or flag is read as a symbol.

use crate::explain::{self, describe};
use crate::parse::split_suffix;
use crate::tables::{KEYWORD_INDEX, KEYWORDS, Keyword, MNEMONICS, NAMED_REGISTERS};
use crate::{Target, register};
use wavesmith_text::{Cursor, Fault, name, nearest};

/// The register that `name` is most likely a misspelling of.
pub fn nearest_register(name: &[u8], target: &Target) -> Option<String> {
    let name = String::from_utf8_lossy(name).to_ascii_lowercase();
    let (file, number) = name.split_at(
        name.find(|it: char| it.is_ascii_digit())
            .unwrap_or(name.len()),
    );
    let file = match file.trim_end_matches('_') {
        "v" | "vv" | "vgpr" => "v",
        "s" | "ss" | "sgpr" => "s",
        "a" | "aa" | "agpr" => "a",
        file => nearest(file.as_bytes(), ["ttmp"]).unwrap_or_default(),
    };
    if !file.is_empty() && number.parse::<u8>().is_ok() {
        return Some(format!("{file}{number}"));
    }
    let named = NAMED_REGISTERS.iter().filter(|it| target.meets(it.when));
    // Any two letters are near `m0` or `pc`.
    let named = named
        .map(|it| it.name)
        .filter(|it| it.len() > 2 || **it == name);
    nearest(name.as_bytes(), named).map(String::from)
}

/// Replaces a fault about one word with a more precise one, if the word looks like a misspelling.
pub(super) fn refine(fault: Fault, text: &[u8], mnemonic: &[u8], target: &Target) -> Fault {
    let cursor = Cursor {
        text,
        pos: fault.span.start as usize,
    };
    let (word, span) = (cursor.peek_name(), cursor.token_span());
    if fault.name == name::UNKNOWN_INSTRUCTION {
        let known = MNEMONICS.names().enumerate();
        let known = known.filter(|&(index, _)| explain::exists(index, target));
        let written = word.to_ascii_lowercase();
        return fault.suggesting(split_suffix(&written).0, known.map(|(_, name)| name));
    }
    let shown = word.escape_ascii();
    let is_symbol = matches!(
        fault.name,
        name::NOT_CONSTANT | name::UNDEFINED_SYMBOL | name::UNKNOWN_MODIFIER
    );
    if !is_symbol || word.is_empty() {
        return fault;
    } else if fault.name == name::UNDEFINED_SYMBOL && register::starts(&cursor) {
        let message = format!("expected a number, found the register `{shown}`");
        return Fault::error("operand-mismatch", span, message);
    } else if fault.fix.is_some() || fault.span.of(text).trim_ascii_end() != word {
        return fault;
    }
    let index = MNEMONICS.find(split_suffix(&mnemonic.to_ascii_lowercase()).0);
    let modifiers = index.map_or(Vec::new(), |it| explain::modifier_words(it, target));
    let is_own = modifiers.iter().any(|it| it.as_bytes() == word);
    match KEYWORD_INDEX.find(word).map(|index| KEYWORDS[index]) {
        Some(Keyword::Modifier(role)) if is_own => match describe::example(role) {
            Some(example) => Fault::error("syntax", span, format!("`{shown}` needs a value"))
                .with_help(format!("write it as in `{example}`")),
            None if fault.name == name::NOT_CONSTANT => {
                let message = format!("expected a further operand before the modifier `{shown}`");
                Fault::error("operand-count", span, message)
            }
            None => fault,
        },
        Some(Keyword::Modifier(role)) => {
            match index.filter(|_| fault.name == name::UNKNOWN_MODIFIER) {
                Some(index) => explain::absent_modifier(index, role, span, target),
                None => fault,
            }
        }
        _ if fault.name == name::UNKNOWN_MODIFIER => fault.suggesting(word, modifiers),
        _ => match nearest_register(word, target) {
            Some(register) => fault.respelling(word, &register),
            None if word == b"off" => fault,
            None => fault.suggesting(word, modifiers.into_iter().chain(["off"])),
        },
    }
}
