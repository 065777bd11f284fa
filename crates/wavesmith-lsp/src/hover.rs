//! What an instruction or a word of it means, its forms and bytes, a symbol's value, and what a macro's call comes to.

use std::ops::Range;

use serde_json::Value;
use wavesmith_asm::{Inspection, Meaning, Statement};
use wavesmith_isa::{Inst, Target};
use wavesmith_reference::glossary;

use crate::json::{items, object};
use crate::scan::{Role, Token};
use crate::scope::{Referent, Scope, is_definition, name};
use crate::server::Query;
use crate::store::File;

/// The most values or statements that are shown for one line.
const MOST_SHOWN: usize = 12;
/// The most bytes that are shown of one instruction or directive.
const MOST_BYTES: usize = 20;

pub fn describe(query: &mut Query) -> Option<Value> {
    let (scope, file) = (Scope::of(query), &*query.file);
    let token = file.scan().token_at(query.offset()?)?;
    let mut parts = match scope.referent(file, token) {
        _ if matches!(token.role, Role::Comment | Role::Foreign) => return None,
        Some(Referent::Symbol(name)) if scope.symbols.contains_key(name) => {
            vec![value(&scope, token), definition(&scope, token)]
        }
        Some(Referent::Macro(_)) => vec![definition(&scope, token), expansion(&scope, token)],
        Some(Referent::Local(..)) => vec![definition(&scope, token)],
        _ => instruction(&scope, token)?,
    };
    parts.retain(Option::is_some);
    let text = Vec::from_iter(parts.into_iter().flatten()).join("\n\n");
    let formats = items(&query.capabilities["hover"]["contentFormat"]);
    let contents = match formats.iter().any(|it| it == "markdown") {
        _ if text.is_empty() => return None,
        true => object! { "kind": "markdown", "value": text },
        false => {
            let plain = text.replace("```asm\n", "").replace("\n```", "");
            object! { "kind": "plaintext", "value": plain }
        }
    };
    Some(object! { "contents": contents, "range": file.text.range(token.range()) })
}

/// The first few of some lines, as a block of code.
fn code(lines: &mut dyn Iterator<Item = String>) -> Option<String> {
    let mut shown = Vec::from_iter(lines.take(MOST_SHOWN));
    shown.extend(lines.next().map(|_| "...".into()));
    (!shown.is_empty()).then(|| format!("```asm\n{}\n```", shown.join("\n")))
}

/// The first line that defines a name, with the comment above it.
fn definition(scope: &Scope, token: Token) -> Option<String> {
    let mentions = scope.mentions(token);
    let mut definitions = mentions.iter().filter(|it| is_definition(it.1));
    let (file, first) = definitions.next()?;
    let last = file.text.line_of(first.range().start);
    let is_comment = |&number: &usize| {
        let line = file.text.line(number);
        let mut tokens = file.scan().within(line.clone()).iter();
        !line.is_empty() && tokens.len() > 0 && tokens.all(|it| it.role == Role::Comment)
    };
    let comments = (0..last).rev().take(MOST_SHOWN - 1).take_while(is_comment);
    let lines = comments.last().unwrap_or(last)..=last;
    let text = code(&mut lines.map(|it| file.text.string(file.text.line(it)).trim().into()))?;
    let others = match definitions.count() {
        0 => String::new(),
        more => format!(", and {more} more"),
    };
    Some(format!(
        "{text}\n`{}:{}`{others}",
        file.short_name(),
        last + 1
    ))
}

/// The statements that a line gave, each with how many calls and includes lie between the two.
fn statements_of<'a>(
    found: &'a Inspection,
    file: &'a File,
    line: Range<usize>,
) -> impl Iterator<Item = (usize, usize)> {
    (0..found.source_map().len()).filter_map(move |number| {
        let mut origins = found.source_map().origins(number);
        let depth = origins.position(|(path, at)| line.contains(&at.start) && path == file.name)?;
        Some((number, depth))
    })
}

/// How many statements had run each time that the assembler came to a token, and a remark if that
/// is not all there is to say.
fn visits(found: &Inspection, file: &File, token: Token) -> (Vec<usize>, &'static str) {
    let (scan, at) = (file.scan(), token.range().start);
    let (mut visits, mut previous) = (Vec::new(), None);
    for (number, depth) in statements_of(found, file, file.text.line_at(at)) {
        let is_own = |(_, bytes): (_, Range<usize>)| bytes.start <= at && at <= bytes.end;
        if depth == 0
            && found
                .source_map()
                .origins(number)
                .next()
                .is_some_and(is_own)
        {
            visits.push(number + usize::from(is_definition(token)));
        } else if depth > 0 && previous != number.checked_sub(1) {
            visits.push(number);
        }
        previous = Some(number).filter(|_| depth > 0);
    }
    if !visits.is_empty() {
        return (visits, "");
    }
    // An `.if` is not recorded as a statement, so use the next statement of the same body.
    let is_later = |(path, bytes): (&str, Range<usize>)| {
        bytes.start > at && path == file.name && scan.macro_at(bytes.start) == scan.macro_at(at)
    };
    let next =
        (0..found.source_map().len()).find(|&it| found.source_map().origins(it).any(is_later));
    match (next, scan.blocks_at(at).next()) {
        (Some(next), None) => (vec![next], ""),
        (Some(next), Some(_)) => (vec![next], " // the first time here"),
        (None, _) => (vec![usize::MAX], " // at the end of the source"),
    }
}

fn value(scope: &Scope, token: Token) -> Option<String> {
    let file = &scope.files[0];
    let (written, shown) = (name(file, token), file.text.string(token.range()));
    scope.unit?.inspect(scope.store, Some(written), |found| {
        let (history, (visits, remark)) = (found.history(), visits(found, file, token));
        // A use takes the value at its line or, before any, the first.
        let index = |&count: &usize| {
            history
                .partition_point(|it| it.0 <= count)
                .saturating_sub(1)
        };
        let mut meanings = Vec::from_iter(
            visits
                .iter()
                .filter_map(|it| Some(&history.get(index(it))?.1)),
        );
        meanings.dedup();
        let remark = if history.len() > 1 { remark } else { "" };
        code(
            &mut meanings.into_iter().filter_map(|meaning| match meaning {
                Meaning::Number(value @ 0..10) => Some(format!("{shown} = {value}{remark}")),
                Meaning::Number(value) => Some(format!("{shown} = {value} ({value:#x}){remark}")),
                Meaning::Address { section, offset } => {
                    Some(format!("{shown} = {section} + {offset:#x}{remark}"))
                }
                Meaning::Unknown => None,
            }),
        )
    })
}

/// As in a listing: the offset, the words, and the instruction that they are.
fn listed(found: &Inspection, statement: &Statement) -> Option<String> {
    let object = found.partial_object()?;
    let rest = object
        .section(statement.section)
        .data
        .get(statement.offset as usize..)?;
    let bytes = rest
        .get(..statement.size as usize)
        .filter(|it| !it.is_empty())?;
    let mut line = format!("{:06x}:", statement.offset);
    for word in bytes[..bytes.len().min(MOST_BYTES)].chunks(4) {
        line.push(' ');
        line.extend(word.iter().rev().map(|it| format!("{it:02x}")));
    }
    line += if bytes.len() > MOST_BYTES { " ..." } else { "" };
    let (mut inst, mut text) = (Inst::default(), Vec::new());
    match statement.is_instruction && inst.decode(&object.target, bytes).is_ok() {
        true => inst.print_plain(&object.target, &mut text),
        false => text.extend(statement.text.lines().next()?.bytes()),
    }
    Some(format!(
        "{line:25}  {}",
        String::from_utf8_lossy(text.trim_ascii())
    ))
}

/// The bytes that a token's line gave.
fn expansion(scope: &Scope, token: Token) -> Option<String> {
    let file = &scope.files[0];
    scope.unit?.inspect(scope.store, None, |found| {
        let numbers = statements_of(found, file, file.text.line_at(token.range().start));
        code(&mut numbers.filter_map(|(number, _)| listed(found, &found.statement(number)?)))
    })
}

/// For any word of an instruction or a directive that is not a name of the source's own.
fn instruction(scope: &Scope, token: Token) -> Option<Vec<Option<String>>> {
    let (file, at) = (&scope.files[0], token.range().start);
    let earlier = file.scan().within(file.text.line_at(at).start..at);
    let head = earlier.iter().rfind(|it| it.role == Role::Head)?;
    let (mnemonic, target) = (file.text.string(head.range()), scope.target()?);
    let word = file.text.string(token.range());
    let term = || wavesmith_reference::describe_term(&word, &target);
    let (about, forms) = match token.role {
        Role::Head => (
            wavesmith_reference::describe_instruction(&mnemonic, &target).or_else(term),
            forms(&mnemonic, &target),
        ),
        Role::Key | Role::Name => (modifier(&mnemonic, &word, &target).or_else(term), None),
        _ => (None, None),
    };
    Some(vec![expansion(scope, token), about, forms])
}

fn forms(mnemonic: &str, target: &Target) -> Option<String> {
    let forms = wavesmith_reference::forms(mnemonic, target);
    let described = Vec::from_iter(forms.iter().map(|form| {
        let (encoding, opcode, size) = (form.encoding, form.opcode, form.size);
        let (about, implicit) = (
            format!("{encoding}, opcode {opcode:#x}, {size} bytes"),
            form.implicit_text(),
        );
        let separator = if implicit.is_empty() { "" } else { "; " };
        format!("// {about}{separator}{implicit}\n{}", form.signature())
    }));
    let alias = wavesmith_reference::alias_of(mnemonic, target);
    let alias = alias.map_or(String::new(), |it| format!(", as another name for `{it}`"));
    let gpu = target.processor().name;
    Some(format!(
        "On {gpu}{alias}:\n{}",
        code(&mut described.into_iter())?
    ))
}

fn modifier(mnemonic: &str, word: &str, target: &Target) -> Option<String> {
    let modifiers = wavesmith_reference::modifiers(mnemonic, target);
    let values = &modifiers.iter().find(|it| it.name == word)?.values;
    let meaning = glossary::meaning("modifier", word).unwrap_or("a modifier");
    Some(match values.is_empty() {
        true => format!("`{word}`: {meaning}"),
        false => format!("`{word}`: {meaning}. It takes `{}`.", values.join("`, `")),
    })
}
