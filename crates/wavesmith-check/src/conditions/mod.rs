//! What branches show of scalar registers, so that an analysis can leave out impossible paths.
//!
//! A pipelined loop skips its first loads when its counter is 0, and later skips their wait on the
//! same test. No path has the loads without the wait.
//!
//! A *question* is something that branches ask: what an SGPR holds, or how a comparison
//! comes out. Each way from such a branch rules out some answers, and no path rules out all.

mod branch;
mod copies;

use foldhash::HashMap;
use wavesmith_isa::{Instruction, Opcode, Role, Tags};
use wavesmith_program::Graph;

use crate::classes::bits;
use branch::{Branch, Comparison, Test, hides_writes, is_relocated, scalars};
use copies::Link;

/// A bit for each answer to each question, set if it is ruled out.
pub type RuledOut = u128;

const SGPR_CODES: usize = 128;
/// Below a bound up to this, each number is an answer of its own.
const FEW: u32 = 4;
/// The most numbers that are told apart in one SGPR, so that other questions keep some room.
const MOST_NUMBERS: usize = 40;

/// What going one way from a branch shows.
#[derive(Default)]
pub struct Way {
    pub ruled_out: RuledOut,
    /// For each question that it bears on, all the answers.
    questions: Vec<RuledOut>,
}

/// What an instruction does to the answers, by writing their registers.
#[derive(Clone, Copy, Default)]
pub struct Change {
    reopened: RuledOut,
    /// Of those, the ones that the constant which it writes does not fit.
    ruled_out: RuledOut,
}

#[derive(Default)]
pub struct Conditions {
    /// For the branch at each of these steps, the way on and the way that it takes.
    ways: HashMap<u32, [Way; 2]>,
    /// For each SGPR, the answers that depend on it. Empty if there are none.
    readers: Vec<RuledOut>,
    /// For the SGPR of each [`Question::Value`], the first bit of the answers, and their numbers.
    values: HashMap<u128, (u32, Vec<u32>)>,
    /// How many bits of [`RuledOut`] the questions have taken.
    answers: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    /// What the SGPR with this bit holds. The answers are each number that matters to a branch, any
    /// other even number, and any other odd one.
    Value(u128),
    /// The answers are false and true.
    Result(Comparison),
}

/// A branch that asks a question, and how its register stands to that of the question.
type Asker<'a> = (&'a Branch, Link);

impl Way {
    /// What is ruled out on the paths that can go this way, if there are any.
    #[inline]
    pub fn narrow(&self, before: RuledOut) -> Option<RuledOut> {
        let after = before | self.ruled_out;
        (self.questions.iter().all(|&it| after & it != it)).then_some(after)
    }
}

impl Change {
    pub fn is_empty(self) -> bool {
        self.reopened == 0
    }

    pub fn after(self, before: RuledOut) -> RuledOut {
        before & !self.reopened | self.ruled_out
    }
}

/// The bit of the SGPR to which an instruction gives a constant, and that constant.
fn assignment(instruction: &Instruction) -> Option<(u128, u32)> {
    let is_plain = instruction.opcode == Opcode::s_mov_b32 && !is_relocated(instruction);
    let number = instruction.constant(Role::Src0).filter(|_| is_plain)?;
    Some((scalars(instruction, Tags::WRITES), number as u32))
}

/// The numbers of a question's SGPR at which the results of its branches change.
fn numbers(askers: &[Asker]) -> Vec<u32> {
    let mut numbers = Vec::new();
    for (branch, link) in askers.iter().filter(|it| it.1.is_exact) {
        let tested = match branch.comparison.test {
            Test::Equals(number) => number..number + 1,
            Test::Below(bound) if bound <= FEW => 0..bound,
            _ => continue,
        };
        for number in tested.map(|it| it.wrapping_sub(link.offset)) {
            if !numbers.contains(&number) && numbers.len() < MOST_NUMBERS {
                numbers.push(number);
            }
        }
    }
    numbers
}

/// A bit for each answer to a [`Question::Value`] with which a branch's test cannot give `result`.
fn misfits((branch, link): Asker, result: bool, numbers: &[u32]) -> RuledOut {
    let test = branch.comparison.test;
    let tested = |number: u32| number.wrapping_add(link.offset);
    let fits_parity = |number: u32| match (test, result) {
        (Test::Equals(it), true) => (it ^ tested(number)) & 1 == 0,
        (Test::Bits(1), _) => test.result(tested(number)) == Some(result),
        _ => true,
    };
    let fits = |&number: &u32| match link.is_exact {
        true => test.result(tested(number)) == Some(result),
        false => fits_parity(number),
    };
    let is_listed = |it: u32| link.is_exact && numbers.contains(&it.wrapping_sub(link.offset));
    let needs_listed = match (test, result) {
        (Test::Equals(number), true) => is_listed(number),
        (Test::Below(bound), true) => (0..bound).all(is_listed),
        _ => false,
    };
    let others = [0, 1].map(|it| !needs_listed && fits_parity(it));
    let answers = numbers.iter().map(fits).chain(others);
    (answers.rev()).fold(0, |all, fits| all << 1 | RuledOut::from(!fits))
}

/// The questions that several branches ask, in the order of the code, and then those that one asks
/// of a flag.
fn questions<'a>(graph: &Graph, branches: &'a [Branch]) -> Vec<(Question, Vec<Asker<'a>>)> {
    let (mut questions, mut on_values) = (HashMap::<_, Vec<_>>::default(), HashMap::default());
    for branch in branches {
        let Comparison { test, registers } = branch.comparison;
        let itself = Link {
            tested: registers,
            base: registers,
            offset: 0,
            is_exact: true,
        };
        let question = match test {
            Test::Equals(_) | Test::Bits(1) | Test::Below(..=FEW) => {
                on_values.insert(branch.step, branch);
                Question::Value(registers)
            }
            _ => Question::Result(branch.comparison),
        };
        (questions.entry(question).or_default()).push((branch, itself));
    }
    if on_values.len() > 1 {
        let tested = (on_values.values()).fold(0, |all, it| all | it.comparison.registers);
        copies::follow(graph, tested, |index, links| {
            let Some(&branch) = on_values.get(&index) else {
                return;
            };
            for link in (links.iter()).filter(|it| it.tested == branch.comparison.registers) {
                let askers = questions.entry(Question::Value(link.base)).or_default();
                askers.push((branch, *link));
            }
        });
    }
    let assigned = (graph.distinct.iter()).filter_map(|&it| assignment(graph.instruction(it)));
    let assigned = assigned.fold(0, |all, it| all | it.0);
    questions.retain(|question, askers| {
        askers.len() > 1 || matches!(question, Question::Value(it) if it & assigned != 0)
    });
    let mut questions = Vec::from_iter(questions);
    questions.sort_by_cached_key(|(_, askers)| {
        let first = askers.iter().map(|it| (it.0.step, it.1.base)).min();
        (askers.len() == 1, first)
    });
    questions
}

impl Conditions {
    pub fn of(graph: &Graph) -> Conditions {
        let branches = (graph.blocks.all()).filter_map(|steps| Branch::ending(graph, steps));
        let branches = Vec::from_iter(branches);
        let mut conditions = Conditions::default();
        for (question, askers) in questions(graph, &branches) {
            conditions.add(question, &askers);
        }
        conditions
    }

    /// Gives a question its bits, if there is still room. The first ones are round the main loop.
    fn add(&mut self, question: Question, askers: &[Asker]) {
        let (registers, numbers) = match question {
            Question::Value(register) => (register, numbers(askers)),
            Question::Result(comparison) => (comparison.registers, Vec::new()),
        };
        let (first, count) = (self.answers, numbers.len() as u32 + 2);
        if first + count > RuledOut::BITS {
            return;
        }
        self.answers += count;
        let all = ((1 << count) - 1) << first;
        self.readers.resize(SGPR_CODES, 0);
        bits(registers).for_each(|it| self.readers[it] |= all);
        for &(branch, link) in askers {
            for result in [false, true] {
                let ruled_out = match question {
                    Question::Value(_) => misfits((branch, link), result, &numbers),
                    Question::Result(_) => 1 << u32::from(!result),
                };
                let ways = self.ways.entry(branch.step).or_default();
                let way = &mut ways[usize::from(result == branch.is_taken_if_true)];
                way.ruled_out |= ruled_out << first;
                way.questions.push(all);
            }
        }
        if let Question::Value(register) = question {
            self.values.insert(register, (first, numbers));
        }
    }

    pub fn way(&self, branch: u32, is_taken: bool) -> Option<&Way> {
        Some(&self.ways.get(&branch)?[usize::from(is_taken)])
    }

    #[inline]
    pub fn change(&self, instruction: &Instruction) -> Change {
        let mut change = Change::default();
        if self.readers.is_empty() {
            return change;
        } else if hides_writes(instruction) {
            change.reopened = RuledOut::MAX;
            return change;
        }
        let written = scalars(instruction, Tags::WRITES);
        change.reopened = bits(written).fold(0, |all, it| all | self.readers[it]);
        if change.reopened != 0
            && let Some((register, number)) = assignment(instruction)
            && let Some((first, numbers)) = self.values.get(&register)
        {
            let listed = numbers.iter().position(|&it| it == number);
            let answer = listed.unwrap_or(numbers.len() + number as usize % 2);
            change.ruled_out = ((4 << numbers.len()) - 1 - (1 << answer)) << first;
        }
        change
    }
}
