//! Checking at the pace of typing, and cures one at a time.

use std::collections::BTreeMap;

use wavesmith_asm::{Inspection, Statement};

use crate::source::{Located, Source, Statements};
use crate::{Cure, Options, Site, fix};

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
    let statements = Statements::new(source.trace(source.text).statements);
    let pinned = fix::pinned(&statements);
    let place = |cure: &&Cure| {
        let index = statements.index_of(cure.before).filter(|&it| !pinned[it])?;
        Some(statements.0[index].clone()).filter(|it| it.offset == cure.before.offset)
    };
    cures.iter().map(place).collect()
}

/// What to put in `text` at `offset`, in the style of the line that is there.
pub fn insertion(text: &[u8], offset: usize, cure: &Cure) -> Vec<u8> {
    let cured = fix::insert(text, &BTreeMap::from([(offset, &cure.instructions)]));
    cured[offset..offset + cured.len() - text.len()].into()
}
