//! Waits that are stricter than any register needs.

use foldhash::HashMap;
use wavesmith_isa::{Counter, Counts, Instruction, Target, Traits};
use wavesmith_program::{Graph, Routine};

use crate::finding::{Findings, name};

/// How far from a wait an instruction that orders memory is looked for.
const REACH: usize = 8;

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
            let all = needs.entry(graph.step(wait).offset).or_insert(Counts::NONE);
            counts
                .iter()
                .for_each(|(counter, count)| all.set(counter, count, target));
        }
        let fills_lds = graph.has(|it| it.is(Traits::TO_LDS));
        // What a caller leaves outstanding is not known.
        let is_prologue =
            |&it: &u32| graph.instruction(it).is(Traits::WAIT) && !routine.is_kernel();
        for index in graph.indices().skip_while(is_prologue) {
            let (wait, offset) = (graph.instruction(index), graph.step(index).offset);
            if !wait.is(Traits::WAIT) || !graph.gaps.is_empty() || orders_memory(graph, index) {
                continue;
            }
            let needed = needs.get(&offset).unwrap_or(&Counts::NONE);
            for (counter, count) in wait.waits.iter() {
                let is_judged = match counter {
                    Counter::Load => !fills_lds,
                    _ => counter.guards_results(),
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
                    .warn(name::SLACK, graph.site(index), message)
                    .help(help + ", unless it is there to order memory");
            }
        }
    }
}

/// Whether a wait stands beside something that other waves or the host can see the order of.
fn orders_memory(graph: &Graph, wait: u32) -> bool {
    let publishes = Traits::CACHE | Traits::ATOMIC;
    let orders = publishes | Traits::BARRIER | Traits::MESSAGE | Traits::CALL | Traits::INDIRECT;
    let is_work = |it: &&Instruction| it.is(orders | Traits::VALU) || it.is_memory();
    let at = |index| graph.instruction(index);
    let next = (wait + 1..graph.indices().end)
        .take(REACH)
        .map(at)
        .find(is_work);
    let previous = (0..wait).rev().take(REACH).map(at).find(is_work);
    next.is_some_and(|it| it.is(orders)) || previous.is_some_and(|it| it.is(publishes))
}
