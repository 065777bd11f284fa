//! Waits that are stricter than any register needs.

use foldhash::HashMap;
use wavesmith_isa::{Target, Traits};

use crate::counters::{Counter, Counts};
use crate::finding::{Findings, SLACK};
use crate::graph::Graph;
use crate::op::Op;
use crate::routines::{Kind, Routine};

/// How far from a wait an instruction that orders memory is looked for.
const REACH: usize = 8;
const ORDERING: Traits = Traits(
    Traits::BARRIER.0
        | Traits::CACHE.0
        | Traits::ATOMIC.0
        | Traits::MESSAGE.0
        | Traits::CALL.0
        | Traits::INDIRECT.0,
);

/// What each wait is needed for, by its step.
#[derive(Default)]
pub struct Slack(HashMap<u32, Counts>);

impl Slack {
    pub fn need(&mut self, wait: u32, counter: Counter, count: u8, target: &Target) {
        self.0
            .entry(wait)
            .or_insert(Counts::NONE)
            .set(counter, count, target);
    }

    pub fn report(self, graph: &Graph, routine: &Routine, findings: &mut Findings) {
        let target = &routine.target;
        // A subroutine's wait serves all of its calls.
        let mut needs: HashMap<u32, Counts> = HashMap::default();
        for (wait, counts) in self.0 {
            let all = needs
                .entry(graph.steps[wait as usize].offset)
                .or_insert(Counts::NONE);
            counts
                .iter()
                .for_each(|(counter, count)| all.set(counter, count, target));
        }
        let fills_lds = graph.distinct().any(|op| op.is(Traits::TO_LDS));
        // What a caller leaves outstanding is not known.
        let is_prologue =
            |&it: &u32| graph.op(it).is(Traits::WAIT) && !matches!(routine.kind, Kind::Kernel(..));
        for index in graph.indices().skip_while(is_prologue) {
            let (op, offset) = (graph.op(index), graph.steps[index as usize].offset);
            if !op.is(Traits::WAIT) || graph.hides_registers || orders_memory(graph, index) {
                continue;
            }
            let needed = needs.get(&offset).unwrap_or(&Counts::NONE);
            for (counter, count) in op.waits.iter() {
                let is_judged = match counter {
                    Counter::Load => !fills_lds,
                    _ => counter.guards_results() && !counter.name(target).is_empty(),
                };
                let help = match needed.get(counter) {
                    _ if !is_judged => continue,
                    Some(enough) if enough <= count => continue,
                    Some(enough) => format!("`{}` is enough", counter.spell(enough, target)),
                    None => "it can go".into(),
                };
                let message = format!(
                    "`{}` is stricter than any register needs",
                    counter.spell(count, target)
                );
                findings
                    .add(SLACK, graph.site(index), message)
                    .help(help + ", unless it is there to order memory");
            }
        }
    }
}

fn orders_memory(graph: &Graph, wait: u32) -> bool {
    let is_work = |op: &&Op| op.is(ORDERING) || op.is(Traits::VALU) || op.is_memory();
    let op = |index| graph.op(index);
    let next = (wait + 1..graph.indices().end)
        .take(REACH)
        .map(op)
        .find(is_work);
    let previous = (0..wait).rev().take(REACH).map(op).find(is_work);
    next.is_some_and(|op| op.is(ORDERING))
        || previous.is_some_and(|op| op.is(Traits(Traits::CACHE.0 | Traits::ATOMIC.0)))
}
