//! Putting cures into the source.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use wavesmith_asm::{Diagnostic, Position};
use wavesmith_program::Program;

use crate::distances::Build;
use crate::source::{Located, Source, locate};
use crate::{Cure, Finding, Options, Report, insert};

/// Waits go in first, since each is a wait state too. A cure can then bring on another hazard.
const ROUNDS: usize = 8;
/// Copying in an included file takes an assembly, so only this many are.
const MOST_FILES: usize = 64;

const IN_DATA: &str = "the place is in the middle of some data";
const PINNED: &str =
    "that would change a distance that is given as a number, or move a kernel's second entry";
const SHADOWED: &str = "a macro has the name of that instruction";
const NOT_EVERYWHERE: &str =
    "the place is in a macro or a repeated block, and not every expansion needs this";
const NOT_INLINED: &str = "the place is in an included file that cannot be copied into the source";

pub struct Fixed {
    pub text: Vec<u8>,
    /// How many instructions went in.
    pub inserted: usize,
    /// What still stands, placed in `text`.
    pub report: Report<Located>,
}

/// A version of the source's text, what it assembles to, and what has been learnt of it by trial.
struct Version {
    text: Vec<u8>,
    build: Build,
    /// For each statement, whether code before it would spoil a distance.
    pinned: Vec<bool>,
    /// The instructions that would call a macro.
    shadowed: HashSet<String>,
    /// The included files that must stay as they are.
    fixed_files: HashSet<String>,
}

/// For each cure, the statement that it goes before, or why it has none.
type Plan<'a> = Vec<(&'a Cure, Result<&'a Position, &'static str>)>;

fn key(position: &Position) -> (&str, u32) {
    (&position.file, position.offset)
}

impl Version {
    fn new(source: &mut Source, text: Vec<u8>) -> Result<Version, Vec<Diagnostic>> {
        let build = Build::new(source.assemble(&text))?;
        Ok(Version {
            text,
            pinned: build.pinned(),
            build,
            shadowed: HashSet::default(),
            fixed_files: HashSet::default(),
        })
    }

    /// The lines whose code begins with a statement, innermost first: its own, and then the calls,
    /// repeats and includes of which it is the first statement.
    fn lines_from(&self, index: usize) -> impl Iterator<Item = &Position> {
        let calls = |index: usize| {
            self.build.statements[index]
                .chain
                .iter()
                .map(|it| &it.position)
        };
        let outer = |before| calls(before).rev().zip(calls(index).rev());
        let shared = (index.checked_sub(1)).map_or(0, |before| {
            outer(before)
                .take_while(|it| key(it.0) == key(it.1))
                .count()
        });
        let entered = calls(index).take(calls(index).len() - shared);
        std::iter::once(&self.build.statements[index].position).chain(entered)
    }

    /// A cure goes before the innermost line of which every expansion needs it.
    fn plan<'a>(&'a self, cures: impl Iterator<Item = &'a Cure>) -> Plan<'a> {
        let indexed = Vec::from_iter(cures.map(|it| (it, self.index_of(it))));
        let mut expansions = HashMap::<_, usize>::default();
        for line in (0..self.build.statements.len()).flat_map(|it| self.lines_from(it)) {
            *expansions.entry(key(line)).or_default() += 1;
        }
        let mut needs = HashMap::<_, HashSet<_>>::default();
        for &(cure, index) in &indexed {
            for line in index.into_iter().flat_map(|it| self.lines_from(it)) {
                (needs.entry((key(line), &cure.instructions)).or_default()).insert(index);
            }
        }
        let place = |cure: &Cure, index: usize| {
            // A subroutine's or a loop's label may stand between a call and its first instruction.
            let count = if self.build.is_target(cure.before) {
                1
            } else {
                usize::MAX
            };
            let is_everywhere = |it: &&Position| {
                needs[&(key(it), &cure.instructions)].len() == expansions[&key(it)]
            };
            let mut lines = self
                .lines_from(index)
                .take(count)
                .filter(is_everywhere)
                .peekable();
            let why = if lines.peek().is_some() {
                NOT_INLINED
            } else {
                NOT_EVERYWHERE
            };
            lines
                .find(|it| !self.fixed_files.contains(&it.file))
                .ok_or(why)
        };
        Vec::from_iter(
            indexed
                .iter()
                .map(|&(cure, index)| (cure, index.and_then(|it| place(cure, it)))),
        )
    }

    fn index_of(&self, cure: &Cure) -> Result<usize, &'static str> {
        let index = self
            .build
            .index_of(cure.before)
            .ok_or("no line of source makes this")?;
        match () {
            _ if self.build.statements[index].offset != cure.before.offset => Err(IN_DATA),
            _ if self.pinned[index] => Err(PINNED),
            _ if cure
                .instructions
                .iter()
                .any(|it| self.shadowed.contains(it)) =>
            {
                Err(SHADOWED)
            }
            _ => Ok(index),
        }
    }

    /// With the cures that have a place, if any has, and how many instructions those are. If a
    /// cure belongs in an included file, that is copied in, and the cures are left for the next call.
    fn cured(
        &mut self,
        source: &mut Source,
        findings: &[Finding],
        may_copy: bool,
    ) -> Result<Option<(Version, usize)>, Vec<Diagnostic>> {
        loop {
            let plan = self.plan(findings.iter().filter_map(|it| it.cure.as_ref()));
            let mut cures = Vec::from_iter(
                plan.into_iter()
                    .filter_map(|(cure, place)| Some((cure, place.ok()?))),
            );
            if cures.iter().any(|it| it.0.is_wait) {
                cures.retain(|it| it.0.is_wait);
            }
            if let Some(file) = cures
                .iter()
                .map(|it| &it.1.file)
                .find(|&it| it != source.name)
                .cloned()
            {
                if may_copy && let Some(next) = self.with_file(source, &file) {
                    return Ok(Some((next, 0)));
                }
                self.fixed_files.insert(file);
                continue;
            }
            // Where several calls need a cure in one subroutine, the next round adds what one lacks.
            let mut lines = BTreeMap::new();
            for (cure, place) in cures {
                let least = lines
                    .entry(place.offset as usize)
                    .or_insert(&cure.instructions[..]);
                *least = (*least).min(&cure.instructions);
            }
            if lines.is_empty() {
                return Ok(None);
            }
            let (text, offsets) = insert::instructions(&self.text, &lines);
            let next = Version::new(source, text)?;
            let instructions = next.build.statements.iter().filter(|it| it.is_instruction);
            let made = HashSet::from_iter(instructions.map(|it| key(&it.position)));
            let inserted = lines.values().copied().flatten().zip(&offsets);
            let calls = Vec::from_iter(
                inserted
                    .filter(|it| !made.contains(&(source.name, *it.1 as u32)))
                    .map(|it| it.0.clone()),
            );
            if !calls.is_empty() {
                self.shadowed.extend(calls);
                continue;
            }
            let spans = self.build.spoiled_by(&next.build);
            if spans.is_empty() {
                return Ok(Some((next, offsets.len())));
            }
            let before = self.pinned.clone();
            for span in spans.into_iter().filter(|it| !it.is_empty()) {
                self.pinned[span].fill(true);
            }
            // Padding has passed on the move, so that no one place is to blame.
            if self.pinned == before {
                self.pinned.fill(true);
            }
        }
    }

    /// With the text of the included file that is, or that leads to, `file` in place of its
    /// `.include`. Other sources may use that file, and only one is written, so it is not edited.
    fn with_file(&self, source: &mut Source, file: &str) -> Option<Version> {
        let (offset, contents) = self.build.map.include_of(file)?;
        let next = Version::new(source, insert::file(&self.text, offset, contents)).ok()?;
        (next.build.object == self.build.object).then_some(next)
    }
}

/// Inserts the weakest cures that do. `name` is what diagnostics call the new text. The error holds
/// the faults that keep a text from assembling.
pub fn fix(source: &mut Source, name: &str, options: &Options) -> Result<Fixed, Vec<Diagnostic>> {
    let (mut version, mut inserted, mut rounds) =
        (Version::new(source, source.text.to_vec())?, 0, 0);
    let mut files = 0;
    let report = loop {
        let program = Program::new(&version.build.object, Some(&version.build.map));
        let report = crate::check_program(&program, options);
        let cured = match rounds < ROUNDS {
            true => version.cured(source, &report.findings, files < MOST_FILES)?,
            false => None,
        };
        let Some((next, count)) = cured else {
            break report;
        };
        (version, inserted) = (next, inserted + count);
        *(if count == 0 { &mut files } else { &mut rounds }) += 1;
    };
    let plan = version.plan(report.findings.iter().filter_map(|it| it.cure.as_ref()));
    let mut reasons = Vec::from_iter(plan.into_iter().map(|it| it.1.err())).into_iter();
    let program = Program::new(&version.build.object, Some(&version.build.map));
    let report = report.map(|mut finding| {
        let why = finding.cure.as_ref().and_then(|_| reasons.next()?);
        if let Some((help, why)) = finding.help.as_mut().zip(why) {
            *help += &format!("; `--fix` does not, because {why}");
        }
        renamed(locate(finding, &program, source.name), source.name, name)
    });
    Ok(Fixed {
        report,
        text: version.text,
        inserted,
    })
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
