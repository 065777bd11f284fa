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
mod distances;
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
use seen::Recent;
use wavesmith_object::Object;

/// With more decoded instructions than this, the next routine starts afresh.
const MOST_SHARED_OPS: usize = 1 << 17;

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

/// Every name that can be allowed: that of each kind of finding, and one for a group.
pub fn names() -> impl Iterator<Item = &'static str> {
    finding::NAMES
        .into_iter()
        .chain(rules::names())
        .chain([finding::LLVM_ONLY])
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
    let (mut instructions, mut usages) = (0, Vec::with_capacity(routines.len()));
    let code = object.sections.iter().filter(|it| routines::is_code(it));
    let size = code.map(|it| it.data.len()).sum();
    // For each wave size, what its routines share.
    let mut shared = [None, None];
    for routine in &routines {
        let shared = &mut shared[usize::from(routine.is_wave32())];
        shared.take_if(|(graph, ..): &mut (Graph, _, _)| graph.ops.len() > MOST_SHARED_OPS);
        let (graph, recent, rules) = shared.get_or_insert_with(|| {
            (
                Graph::default(),
                Recent::new(size),
                Rules::of(&routine.target),
            )
        });
        findings.enter(routine);
        explore::explore(graph, recent, object, &routines, routine, &mut findings);
        instructions += graph.steps.len();
        apertures::mark(graph, &routine.target, &mut findings);
        waits::check(graph, routine, options.slack, &mut findings);
        hazards::check(graph, routine, rules, &mut findings);
        unwritten::check(graph, routine, &mut findings);
        usages.push(Usage::of(graph));
    }
    resources::check(object, &routines, usages, &mut findings);
    Report {
        findings: findings.finish(),
        instructions,
    }
}
