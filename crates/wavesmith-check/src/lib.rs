//! Finds missing waits, hazards and wrong descriptors. Internal to Wavesmith: no stable API.
//!
//! `waits`, `hazards` and `unwritten` are data-flow analyses over the graph of each routine, and
//! `resources` compares descriptors with the code. They see only the object. `source` leads from
//! their findings back to the text, and `fix` puts cures into it.

#![forbid(unsafe_code)]

mod classes;
mod conditions;
mod distances;
pub mod editor;
mod finding;
pub mod fix;
mod gaps;
mod hazards;
mod resources;
mod scoreboard;
mod slack;
pub mod source;
mod unwritten;
mod waits;

pub use finding::{Cause, Cure, Finding, Place};
pub use wavesmith_program::Site;

use classes::Classes;
use finding::Findings;
use resources::Usage;
use wavesmith_isa::hazards::HAZARDS;
use wavesmith_object::Object;
use wavesmith_program::{Decoder, Program};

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
    let own = finding::name::ALL.iter().copied();
    own.chain(HAZARDS.iter().map(|it| it.name))
        .chain([finding::LLVM_ONLY])
}

pub fn check(object: &Object, options: &Options) -> Report {
    check_program(&Program::new(object, None), options)
}

fn check_program(program: &Program, options: &Options) -> Report {
    let mut findings = Findings::new(program, &options.allow);
    resources::check_entries(program, &mut findings);
    let (mut instructions, mut usages) = (0, Vec::with_capacity(program.routines.len()));
    // The routines of one wave size share what is known of their instructions.
    let mut shared = [None, None];
    for routine in &program.routines {
        let (target, entry) = (routine.target, routine.first_entry());
        let shared = &mut shared[usize::from(target.lanes() == 32)];
        shared.take_if(|(decoder, _): &mut (Decoder, _)| decoder.is_full());
        let (decoder, classes) =
            shared.get_or_insert_with(|| (Decoder::new(program, target), Classes::new(target)));
        let graph = &decoder.graph(program, routine, entry);
        classes.learn(graph);
        instructions += graph.steps.len();
        findings.enter(routine.name, target);
        gaps::report(graph, routine, &mut findings);
        waits::check(graph, routine, classes, options.slack, &mut findings);
        hazards::check(graph, routine, classes, &mut findings);
        unwritten::check(graph, routine.inputs(entry), &mut findings);
        usages.push(Usage::of(graph));
    }
    resources::check(program, usages, &mut findings);
    Report {
        findings: findings.finish(),
        instructions,
    }
}
