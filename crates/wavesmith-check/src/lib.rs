//! Finds missing waits, hazards and wrong descriptors. Internal to Wavesmith: no stable API.
//!
//! `waits`, `hazards`, `lds`, `barriers` and `unwritten` are data-flow analyses over the graph of
//! each routine. `resources` compares descriptors with the code, and `launch` asks whether a kernel
//! can start at all. They see only the object. `source` leads from their findings back to the text,
//! `fix` puts cures into it, and `baseline` leaves out the findings that an older version has.

#![forbid(unsafe_code)]

mod barriers;
mod baseline;
mod classes;
mod conditions;
mod distances;
pub mod editor;
mod finding;
pub mod fix;
mod gaps;
mod hazards;
mod insert;
mod launch;
mod lds;
mod resources;
mod scoreboard;
mod slack;
pub mod source;
mod unused;
mod unwritten;
mod usage;
mod waits;

pub use baseline::Baseline;
pub use finding::{Basis, Cause, Cure, Finding, Place};
pub use wavesmith_program::Site;

use std::sync::Arc;

use classes::Classes;
use finding::Findings;
use launch::Metadata;
use usage::Usage;
use wavesmith_isa::hazards::HAZARDS;
use wavesmith_object::Object;
use wavesmith_program::{Decoder, Program};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Also report waits that are stricter than needed.
    pub slack: bool,
    /// Also report the hazards that only LLVM guards.
    pub strict: bool,
    /// Names of findings to pass over.
    pub allow: Vec<String>,
    /// Pass over the findings that this has.
    pub since: Option<Arc<Baseline>>,
}

#[derive(Clone, Debug)]
pub struct Report<Item = Finding> {
    /// In the order of their places.
    pub findings: Vec<Item>,
    /// At how many more places [`Options::strict`] has something to report.
    pub llvm_only: usize,
    /// How many were looked at.
    pub instructions: usize,
}

impl<Item> Default for Report<Item> {
    fn default() -> Self {
        Report {
            findings: Vec::new(),
            llvm_only: 0,
            instructions: 0,
        }
    }
}

impl Report {
    fn map<Item>(self, change: impl FnMut(Finding) -> Item) -> Report<Item> {
        Report {
            findings: self.findings.into_iter().map(change).collect(),
            llvm_only: self.llvm_only,
            instructions: self.instructions,
        }
    }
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

/// Looks only for what keeps a kernel from being loaded or launched. That reads no code, so it is
/// quick enough for every build.
fn check_launch(program: &Program, options: &Options) -> Report {
    let mut findings = Findings::new(program, options);
    let metadata = Metadata::read(program, &mut findings);
    launch::check(program, &metadata, &mut findings);
    findings.finish(0)
}

fn check_program(program: &Program, options: &Options) -> Report {
    let mut findings = Findings::new(program, options);
    let metadata = Metadata::read(program, &mut findings);
    launch::check(program, &metadata, &mut findings);
    let (mut instructions, mut usages) = (0, Vec::with_capacity(program.routines.len()));
    // The routines of one wave size share what is known of their instructions.
    let mut shared = [None, None];
    for routine in &program.routines {
        let (target, inputs) = (routine.target, routine.inputs(routine.first_entry()));
        let shared = &mut shared[usize::from(target.lanes() == 32)];
        shared.take_if(|(decoder, _): &mut (Decoder, _)| decoder.is_full());
        let (decoder, classes) =
            shared.get_or_insert_with(|| (Decoder::new(program, target), Classes::new(target)));
        let graph = &decoder.graph(program, routine);
        classes.learn(graph);
        instructions += graph.steps.len();
        findings.enter(routine.name, target);
        gaps::report(graph, routine, &mut findings);
        waits::check(graph, routine, classes, options.slack, &mut findings);
        hazards::check(graph, routine, classes, &mut findings);
        let usage = Usage::of(graph, inputs.as_ref());
        lds::check(graph, routine, usage.traits, &mut findings);
        barriers::check(graph, routine, usage.traits, &mut findings);
        unwritten::check(graph, routine, inputs, &mut findings);
        usages.push(usage);
    }
    resources::check(program, &metadata, usages, &mut findings);
    findings.finish(instructions)
}
