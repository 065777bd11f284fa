//! Semantic tokens.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde_json::Value;
use wavesmith_isa::{Target, catalog};
use wavesmith_reference::glossary;

use crate::json::object;
use crate::scan::{Role, Token};
use crate::scope::{Kind, Scope, is_definition, name};
use crate::server::Query;

#[derive(Clone, Copy)]
enum Color {
    Instruction,
    Directive,
    Macro,
    Label,
    Constant,
    Parameter,
    Register,
    Modifier,
    Number,
    String,
    Comment,
}

/// The protocol's name for each `Color`. Only its standard types have a colour in every theme.
const TYPES: [&str; 11] = [
    "keyword",
    "decorator",
    "macro",
    "function",
    "variable",
    "parameter",
    "type",
    "property",
    "number",
    "string",
    "comment",
];
/// How many numbers stand for one token.
const WIDTH: usize = 5;

pub fn capability() -> Value {
    object! {
        "legend": object! { "tokenTypes": TYPES.to_vec(), "tokenModifiers": vec!["definition"] },
        "range": true,
        "full": object! { "delta": true },
    }
}

/// The latest tokens of each buffer, with the ID that they were sent under.
#[derive(Default)]
pub struct SentTokens {
    count: u64,
    latest: HashMap<String, (String, Vec<u32>)>,
}

impl SentTokens {
    pub fn forget(&mut self, uri: &str) {
        self.latest.remove(uri);
    }
}

/// Whether the target has this instruction or, without a target, whether any GPU has.
fn is_mnemonic(written: &[u8], target: Option<Target>) -> bool {
    let written = String::from_utf8_lossy(written).to_ascii_lowercase();
    let exists = |name| target.is_none_or(|it| !catalog::forms(name, &it).is_empty());
    catalog::find(&written).is_some_and(|(name, _)| exists(name))
}

fn encode(query: &Query, range: Range<usize>) -> Vec<u32> {
    let (scope, file) = (Scope::of(query), &*query.file);
    let modifiers = HashSet::from_iter(glossary::names("modifier").into_iter().map(str::as_bytes));
    let mut mnemonics = HashMap::default();
    let mut color = |token: Token| {
        let written = name(file, token);
        Some(match token.role {
            Role::Comment => Color::Comment,
            Role::String | Role::Path => Color::String,
            Role::Number => Color::Number,
            Role::Register => Color::Register,
            Role::Key => Color::Modifier,
            Role::Label | Role::NumericUse => Color::Label,
            Role::Assigned => Color::Constant,
            Role::MacroName => Color::Macro,
            Role::ParameterName | Role::Parameter | Role::Argument => Color::Parameter,
            Role::Head if scope.macros.contains_key(written) => Color::Macro,
            Role::Head if written.starts_with(b".") => Color::Directive,
            Role::Head => {
                let known = mnemonics.entry(written);
                let is_known = known.or_insert_with(|| is_mnemonic(written, scope.target()));
                is_known.then_some(Color::Instruction)?
            }
            Role::Name => match scope.symbols.get(written) {
                Some(Kind::Label) => Color::Label,
                Some(_) => Color::Constant,
                None => modifiers.get(written).and(Some(Color::Modifier))?,
            },
            Role::Foreign => return None,
        })
    };
    let (mut data, mut previous) = (Vec::new(), (0, 0));
    for &token in file.scan().within(range) {
        let Some(color) = color(token) else { continue };
        // A comment of several lines goes as one token for each.
        let mut start = token.range().start;
        for piece in file.text.bytes[token.range()].split(|it| b"\r\n".contains(it)) {
            if !piece.is_empty() {
                let (line, column) = file.text.line_and_column(start);
                let length = file.text.line_and_column(start + piece.len()).1 - column;
                let step = column - if line == previous.0 { previous.1 } else { 0 };
                let numbers = [
                    line - previous.0,
                    step,
                    length,
                    color as usize,
                    is_definition(token).into(),
                ];
                data.extend(numbers.map(|it| it as u32));
                previous = (line, column);
            }
            start += piece.len() + 1;
        }
    }
    data
}

pub fn part(query: &mut Query) -> Option<Value> {
    let range = query.file.text.offsets(&query.params["range"])?;
    Some(object! { "data": encode(query, range) })
}

/// All the tokens, or only what has changed if the editor has the last ones.
pub fn whole(query: &mut Query) -> Option<Value> {
    let (new, sent) = (encode(query, 0..usize::MAX), &mut *query.sent);
    sent.count += 1;
    let old = sent.latest.remove(&query.file.uri);
    let mut result = match old.filter(|it| query.params["previousResultId"] == it.0) {
        Some((_, old)) => object! { "edits": vec![difference(&old, &new)] },
        None => object! { "data": &new[..] },
    };
    result["resultId"] = sent.count.to_string().into();
    sent.latest
        .insert(query.file.uri.clone(), (sent.count.to_string(), new));
    Some(result)
}

fn difference(old: &[u32], new: &[u32]) -> Value {
    let is_same = |(old, new): &(&[u32], &[u32])| old == new;
    let start = WIDTH
        * old
            .chunks(WIDTH)
            .zip(new.chunks(WIDTH))
            .take_while(is_same)
            .count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = WIDTH
        * old
            .rchunks(WIDTH)
            .zip(new.rchunks(WIDTH))
            .take_while(is_same)
            .count();
    object! { "start": start, "deleteCount": old.len() - end, "data": &new[..new.len() - end] }
}
