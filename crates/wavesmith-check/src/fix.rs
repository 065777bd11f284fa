//! Putting cures into the source.

use std::collections::BTreeMap;

use wavesmith_asm::Diagnostic;
use wavesmith_program::Program;

use crate::distances::Build;
use crate::source::{Located, Source, locate};
use crate::{Cure, Finding, Options};

/// Waits go in first, since each is a wait state too. A cure can then bring on another hazard.
const ROUNDS: usize = 8;

pub struct Fixed {
    pub text: Vec<u8>,
    /// How many instructions went in.
    pub inserted: usize,
    /// What still stands, placed in `text`.
    pub findings: Vec<Located>,
}

/// A version of the source's text, and what it assembles to.
struct Version {
    text: Vec<u8>,
    build: Build,
}

impl Version {
    fn new(source: &mut Source, text: Vec<u8>) -> Result<Version, Vec<Diagnostic>> {
        let build = Build::new(source.assemble(&text))?;
        Ok(Version { text, build })
    }

    /// With the cures that have a place, if any has, and how many instructions those are. Adds to
    /// `pinned` the places that turn out to spoil a distance.
    fn cured(
        &self,
        source: &mut Source,
        findings: &[Finding],
        pinned: &mut [bool],
    ) -> Result<Option<(Version, usize)>, Vec<Diagnostic>> {
        loop {
            let cures = findings.iter().filter_map(|it| it.cure.as_ref());
            let mut cures = Vec::from_iter(
                cures.filter_map(|it| Some((place(&self.build, pinned, it).ok()?, it))),
            );
            if cures.iter().any(|it| it.1.is_wait) {
                cures.retain(|it| it.1.is_wait);
            }
            // Where several calls need a cure in one subroutine, the next round adds what one lacks.
            let mut lines = BTreeMap::new();
            for (offset, cure) in cures {
                let least = lines.entry(offset).or_insert(&cure.instructions);
                *least = (*least).min(&cure.instructions);
            }
            if lines.is_empty() {
                return Ok(None);
            }
            let next = Version::new(source, insert(&self.text, &lines))?;
            let spans = self.build.spoiled_by(&next.build);
            if spans.is_empty() {
                return Ok(Some((next, lines.values().map(|it| it.len()).sum())));
            }
            let before = pinned.to_vec();
            for span in spans.into_iter().filter(|it| !it.is_empty()) {
                pinned[span].fill(true);
            }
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
    let (mut version, mut inserted, mut round) =
        (Version::new(source, source.text.to_vec())?, 0, 0);
    loop {
        let (build, mut pinned) = (&version.build, version.build.pinned());
        let program = Program::new(&build.object, Some(&build.map));
        let findings = crate::check_program(&program, options).findings;
        round += 1;
        if round <= ROUNDS
            && let Some((next, count)) = version.cured(source, &findings, &mut pinned)?
        {
            (version, inserted) = (next, inserted + count);
            continue;
        }
        let explain = |mut finding: Finding| {
            let place = finding.cure.as_ref().map(|it| place(build, &pinned, it));
            if let Some((help, Err(why))) = finding.help.as_mut().zip(place) {
                *help += &format!("; `--fix` does not, because {why}");
            }
            renamed(locate(finding, &program, source.name), source.name, name)
        };
        return Ok(Fixed {
            findings: findings.into_iter().map(explain).collect(),
            text: version.text,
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
fn place(build: &Build, pinned: &[bool], cure: &Cure) -> Result<usize, &'static str> {
    let index = build
        .index_of(cure.before)
        .ok_or("no line of source makes this")?;
    let statement = &build.statements[index];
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
