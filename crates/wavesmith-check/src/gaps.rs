//! The places where the code could not be followed, and the paths that leave it.

use std::collections::BTreeMap;

use wavesmith_isa::Traits;
use wavesmith_program::{Callee, Gap, Graph, Kind, Overrun, Routine};

use crate::finding::{Findings, name};

/// How many places of one routine get the same warning.
const MOST_WARNINGS: usize = 4;
const UNFOLLOWED_CALL: &str =
    "this call is not followed; the function is taken to wait for everything";

pub fn report(graph: &Graph, routine: &Routine, findings: &mut Findings) {
    if !matches!(routine.kind, Kind::Fragment) {
        (graph.overruns.iter()).for_each(|&it| report_overrun(graph, routine, it, findings));
    }
    let gaps = graph.gaps.iter().map(|(step, gap)| (*step, describe(gap)));
    let calls = graph.calls.iter().filter(|it| it.callee == Callee::Unknown);
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for (step, message) in gaps.chain(calls.map(|it| (it.step, UNFOLLOWED_CALL.into()))) {
        places.entry(message).or_default().push(graph.site(step));
    }
    for (message, mut sites) in places {
        sites.retain(|&it| !findings.is_allowed(name::UNCHECKED, it));
        sites.sort_unstable();
        sites.dedup();
        let untold = sites.len().saturating_sub(MOST_WARNINGS);
        for (number, site) in (1..=MOST_WARNINGS).zip(sites) {
            let finding = findings.warn(name::UNCHECKED, site, &message);
            if number == MOST_WARNINGS && untold != 0 {
                finding.help(format!("the same goes for {untold} more after this"));
            }
        }
    }
}

fn describe(gap: &Gap) -> String {
    match gap {
        Gap::Undecodable(why) => return format!("these bytes are not checked: {why}"),
        Gap::Indexed => "the registers that an index reaches are not checked",
        Gap::VgprMsb => "the high bits of VGPR numbers are not known from here on",
        Gap::UnknownJump => "where this jumps to is not known, so what follows it is not checked",
        Gap::AmbiguousJump => "only one of the places that this may go to was followed",
    }
    .into()
}

fn report_overrun(graph: &Graph, routine: &Routine, overrun: Overrun, findings: &mut Findings) {
    let is_work =
        |&it: &u32| graph.instruction(it).is_valid() && !graph.instruction(it).is(Traits::FILLER);
    let last = overrun.step.and_then(|step| (0..=step).rfind(is_work));
    let may_not_return =
        last.is_some_and(|it| graph.instruction(it).is(Traits::CALL | Traits::MAY_HALT));
    let message = match overrun.jumps {
        true => "this jumps out of the code",
        false if may_not_return => return,
        false => "the code runs off its end after this",
    };
    let site = last.map_or(routine.start, |it| graph.site(it));
    (findings.add(name::RUNS_OFF_END, site, message))
        .help("end every path with `s_endpgm` or a return");
}
