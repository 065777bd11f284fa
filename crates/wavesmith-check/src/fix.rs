//! Putting cures into the source.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use wavesmith_asm::{Diagnostic, Statement};
use wavesmith_object::Object;

use crate::distances::spoiled;
use crate::finding::MISSING_WAIT;
use crate::source::{Located, Source, Statements};
use crate::{Cure, Finding, Options};

/// Waits go in first, since each is a wait state too. A cure can then bring on another hazard.
const ROUNDS: usize = 8;
/// How many statements after `s_getpc_b64` may go into working out an address.
const ADDRESS_REACH: usize = 6;

pub struct Fixed {
    pub text: Vec<u8>,
    /// How many instructions went in.
    pub inserted: usize,
    /// What still stands, placed in `text`.
    pub findings: Vec<Located>,
}

/// A text, and what it assembles to.
struct Draft {
    text: Vec<u8>,
    object: Object<'static>,
    statements: Statements,
}

impl Draft {
    fn new(source: &mut Source, text: Vec<u8>) -> Result<Draft, Vec<Diagnostic>> {
        let assembled = source.trace(&text);
        Ok(Draft {
            text,
            object: assembled.object.ok_or(assembled.diagnostics)?,
            statements: Statements::new(assembled.source_map.statements().collect()),
        })
    }

    /// With the cures that have a place, if any has, and how many instructions those are. Adds to
    /// `pinned` the places that turn out to spoil a distance.
    fn cured(
        &self,
        source: &mut Source,
        findings: &[Finding],
        pinned: &mut [bool],
    ) -> Result<Option<(Draft, usize)>, Vec<Diagnostic>> {
        loop {
            let place = |cure: &Cure| place(&self.statements, pinned, cure).ok();
            let mut cures =
                Vec::from_iter(findings.iter().filter_map(|it| {
                    Some((it.name, place(it.cure.as_ref()?)?, it.cure.as_ref()?))
                }));
            if cures.iter().any(|it| it.0 == MISSING_WAIT) {
                cures.retain(|it| it.0 == MISSING_WAIT);
            }
            // Where several calls need a cure in one subroutine, the next round adds what one lacks.
            let mut lines = BTreeMap::new();
            for (_, offset, cure) in cures {
                let least = lines.entry(offset).or_insert(&cure.instructions);
                *least = (*least).min(&cure.instructions);
            }
            if lines.is_empty() {
                return Ok(None);
            }
            let next = Draft::new(source, insert(&self.text, &lines))?;
            let spans = spoiled(
                (&self.object, &self.statements),
                (&next.object, &next.statements),
            );
            if spans.is_empty() {
                return Ok(Some((next, lines.values().map(|it| it.len()).sum())));
            }
            let before = pinned.to_vec();
            spans
                .into_iter()
                .filter(|it| !it.is_empty())
                .for_each(|it| pinned[it].fill(true));
            // Padding has passed on the move, so that no one place is to blame.
            if pinned == before {
                pinned.fill(true);
            }
        }
    }
}

/// Inserts the weakest cures that do. `name` is what diagnostics call the new text. The error holds
/// the faults that keep a text from assembling.
pub fn fix(source: &mut Source, name: &str, options: &Options) -> Result<Fixed, Vec<Diagnostic>> {
    let (mut draft, mut inserted, mut round) = (Draft::new(source, source.text.to_vec())?, 0, 0);
    loop {
        let statements = &draft.statements;
        let (findings, mut pinned) = (statements.check(&draft.object, options), pinned(statements));
        round += 1;
        if round <= ROUNDS
            && let Some((next, count)) = draft.cured(source, &findings, &mut pinned)?
        {
            (draft, inserted) = (next, inserted + count);
            continue;
        }
        let explain = |mut finding: Finding| {
            let place = finding
                .cure
                .as_ref()
                .map(|it| place(statements, &pinned, it));
            if let Some((help, Err(why))) = finding.help.as_mut().zip(place) {
                *help += &format!("; `--fix` does not, because {why}");
            }
            renamed(statements.locate(finding, source.name), source.name, name)
        };
        return Ok(Fixed {
            findings: findings.into_iter().map(explain).collect(),
            text: draft.text,
            inserted,
        });
    }
}

fn renamed(mut located: Located, old: &str, new: &str) -> Located {
    let diagnostic = &mut located.diagnostic;
    let labels = diagnostic.labels.iter_mut().map(|it| &mut it.position);
    let positions = labels.chain(diagnostic.chain.iter_mut().map(|it| &mut it.position));
    for position in positions
        .chain([&mut diagnostic.position])
        .filter(|it| it.file == old)
    {
        position.file = new.into();
    }
    located
}

/// The offset in the text at which a cure goes, or why it has none.
fn place(statements: &Statements, pinned: &[bool], cure: &Cure) -> Result<usize, &'static str> {
    let index = statements
        .index_of(cure.before)
        .ok_or("no line of source makes this")?;
    let statement = &statements.0[index];
    match () {
        _ if !statement.chain.is_empty() => {
            Err("the place is in a macro, a repeated block or an included file")
        }
        _ if statement.offset != cure.before.offset => {
            Err("the place is in the middle of some data")
        }
        _ if pinned[index] => Err("that would change a distance that the source gives as a number"),
        _ => Ok(statement.position.offset as usize),
    }
}

/// For each statement, whether code put before it would spoil a distance that no label measures.
pub(crate) fn pinned(statements: &Statements) -> Vec<bool> {
    let mut changes = vec![0i32; statements.0.len() + 1];
    for index in 0..statements.0.len() {
        if let Some(span) = counted_span(statements, index).filter(|it| !it.is_empty()) {
            changes[*span.start()] += 1;
            changes[span.end() + 1] -= 1;
        }
    }
    let depths = changes.into_iter().scan(0, |depth, change| {
        *depth += change;
        Some(*depth > 0)
    });
    depths.collect()
}

fn counted_span(statements: &Statements, index: usize) -> Option<RangeInclusive<usize>> {
    let Statement {
        text,
        section,
        offset,
        ..
    } = &statements.0[index];
    let (mnemonic, operand) = text.trim().split_once(char::is_whitespace)?;
    if matches!(mnemonic, "s_getpc_b64" | "s_get_pc_i64") {
        let later = statements.0[index + 1..]
            .iter()
            .take(ADDRESS_REACH)
            .take_while(|it| !it.text.contains(mnemonic));
        let (last, _) = later
            .enumerate()
            .filter(|(_, it)| it.text.contains('@'))
            .last()?;
        return Some(index + 1..=index + 1 + last);
    }
    let operand = Some(operand.trim())
        .filter(|_| mnemonic == "s_branch" || mnemonic.starts_with("s_cbranch_"))?;
    let words = operand
        .strip_prefix("0x")
        .map_or(operand.parse(), |hex| i32::from_str_radix(hex, 16))
        .ok()?;
    let offset = offset.checked_add_signed(4 + 4 * i64::from(words as i16))?;
    let end = statements.index_of(crate::Site {
        section: *section,
        offset,
    })?;
    Some(index.min(end) + 1..=index.max(end))
}

/// Each new instruction takes the place of the statement, which moves down a line.
pub(crate) fn insert(text: &[u8], lines: &BTreeMap<usize, &Vec<String>>) -> Vec<u8> {
    let is_crlf = text
        .iter()
        .position(|&byte| byte == b'\n')
        .is_some_and(|at| text[..at].ends_with(b"\r"));
    let (mut out, mut copied) = (Vec::with_capacity(text.len()), 0);
    for (&offset, instructions) in lines {
        let start = text[..offset]
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(0, |end| end + 1);
        let before = text[start..offset]
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&text[start..offset]);
        out.extend_from_slice(&text[copied..offset]);
        copied = offset;
        for instruction in *instructions {
            out.extend_from_slice(instruction.as_bytes());
            out.extend_from_slice(if is_crlf { b"\r\n" } else { b"\n" });
            out.extend(
                before
                    .iter()
                    .map(|&byte| if byte == b'\t' { byte } else { b' ' }),
            );
        }
    }
    out.extend_from_slice(&text[copied..]);
    out
}
