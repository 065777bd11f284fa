//! Finds missing waits, hazards and wrong descriptors. Internal to Wavesmith: no stable API.
//!
//! `routines` finds the kernels and functions of an object, and `explore` decodes each by following
//! its branches. `waits`, `hazards` and `unwritten` are data-flow analyses that `flow` runs over
//! the graph. All of them see only bytes: `source` and `fix` lead back to the text.

#![forbid(unsafe_code)]

mod addresses;
mod apertures;
mod claims;
mod conditions;
mod counters;
pub mod editor;
mod events;
mod explore;
mod finding;
pub mod fix;
mod flow;
mod graph;
mod hazards;
mod op;
mod registers;
mod resources;
mod routines;
mod rules;
mod seen;
mod slack;
pub mod source;
mod unwritten;
mod waits;

pub use finding::{Cause, Cure, Finding, Place, Site};

use finding::Findings;
use graph::Graph;
use resources::Usage;
use rules::Rules;
use wavesmith_object::Object;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Also report waits that are stricter than needed.
    pub slack: bool,
    /// Names of findings to pass over.
    pub allow: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// In the order of their places.
    pub findings: Vec<Finding>,
    /// How many were looked at.
    pub instructions: usize,
}

/// The name of every kind of finding.
pub fn names() -> impl Iterator<Item = &'static str> {
    finding::NAMES.into_iter().chain(rules::names())
}

pub fn check(object: &Object, options: &Options) -> Report {
    check_where(object, options, &|_, _| false)
}

/// `is_allowed` says whether a finding of this name may stand at this place.
fn check_where(
    object: &Object,
    options: &Options,
    is_allowed: &dyn Fn(&str, Site) -> bool,
) -> Report {
    let is_allowed =
        |name: &str, site| options.allow.iter().any(|it| it == name) || is_allowed(name, site);
    let mut findings = Findings::new(object, &is_allowed);
    let routines = routines::find(object, &mut findings);
    let (mut graph, mut instructions) = (Graph::default(), 0);
    // One set for each wave size.
    let mut rules = [None, None];
    let mut usages = Vec::with_capacity(routines.len());
    for routine in &routines {
        findings.enter(routine);
        explore::explore(&mut graph, object, &routines, routine, &mut findings);
        instructions += graph.steps.len();
        apertures::mark(&mut graph, &routine.target, &mut findings);
        waits::check(&graph, routine, options.slack, &mut findings);
        let rules = rules[usize::from(routine.is_wave32())]
            .get_or_insert_with(|| Rules::of(&routine.target));
        hazards::check(&graph, routine, rules, &mut findings);
        unwritten::check(&graph, routine, &mut findings);
        usages.push(Usage::of(&graph));
    }
    resources::check(object, &routines, usages, &mut findings);
    Report {
        findings: findings.finish(),
        instructions,
    }
}
