//! Checking at the pace of typing, and cures one at a time.

use std::collections::BTreeMap;

use wavesmith_asm::{Assembled, Included, Includes, Inspection, Position, Statement};

use crate::distances::spoiled;
use crate::source::{Located, Source, Statements};
use crate::{Cure, Options, Site, fix};

/// Each cure is tried by assembling the source again, so only the first few get a place.
const MOST_TRIALS: usize = 16;

/// Finds what [`Source::check`] does, in one pass, and works out only the statements at fault.
pub fn check(inspection: &Inspection, file: &str, options: &Options) -> Vec<Located> {
    let Some(object) = inspection.object() else {
        return Vec::new();
    };
    let statements = |sites: [Option<Site>; 2]| {
        let sites = sites.into_iter().flatten();
        let found = sites.filter_map(|it| inspection.statement_at(it.section, it.offset));
        Statements::new(found.collect())
    };
    let is_allowed = |name: &str, site| statements([Some(site), None]).allows(name, site);
    let findings = crate::check_where(object, options, &is_allowed).findings;
    let located = findings.into_iter().map(|finding| {
        let cause = finding.cause.as_ref().map(|it| it.place.site);
        statements([Some(finding.place.site), cause]).locate(finding, file)
    });
    located.collect()
}

/// The statement that each cure goes before, unless that would spoil the code. A person chooses
/// these, so unlike those of [`fix::fix`] they may be in macros and included files.
pub fn places(source: &mut Source, cures: &[&Cure]) -> Vec<Option<Statement>> {
    let assembled = source.trace(source.text);
    let statements = Statements::new(assembled.source_map.statements().collect());
    let (pinned, mut trials) = (fix::pinned(&statements), 0..MOST_TRIALS);
    let place = |cure: &&Cure| {
        let index = statements.index_of(cure.before).filter(|&it| !pinned[it])?;
        let statement = Some(&statements.0[index]).filter(|it| it.offset == cure.before.offset)?;
        trials.next()?;
        let cured = trace_with(source, &statement.position, cure);
        let new = (
            &cured.object?,
            &Statements::new(cured.source_map.statements().collect()),
        );
        let is_safe = spoiled((assembled.object.as_ref()?, &statements), new).is_empty();
        is_safe.then(|| statement.clone())
    };
    cures.iter().map(place).collect()
}

/// The source as it would assemble with `cure` at `position`, in whichever file that is.
fn trace_with(source: &mut Source, position: &Position, cure: &Cure) -> Assembled {
    struct Edited<'a, Edit>(&'a mut dyn Includes, Edit);

    impl<Edit: Fn(&str, Vec<u8>) -> Vec<u8>> Includes for Edited<'_, Edit> {
        fn read(&mut self, name: &str, from: &str) -> Result<Included, String> {
            let Included { path, bytes } = self.0.read(name, from)?;
            let bytes = self.1(&path, bytes);
            Ok(Included { path, bytes })
        }
    }

    let lines = BTreeMap::from([(position.offset as usize, &cure.instructions)]);
    let edit = |path: &str, text: Vec<u8>| match path == position.file
        && position.offset as usize <= text.len()
    {
        true => fix::insert(&text, &lines),
        false => text,
    };
    let text = edit(source.name, source.text.into());
    let mut edited = Source {
        name: source.name,
        text: &text,
        options: source.options,
        includes: &mut Edited(source.includes, edit),
    };
    edited.trace(&text)
}

/// What to put in `text` at `offset`, in the style of the line that is there.
pub fn insertion(text: &[u8], offset: usize, cure: &Cure) -> Vec<u8> {
    let cured = fix::insert(text, &BTreeMap::from([(offset, &cure.instructions)]));
    cured[offset..offset + cured.len() - text.len()].into()
}
