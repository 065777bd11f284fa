//! Pairs of instructions that are too close, by the rules of `tables/hazards.txt`.

use wavesmith_isa::{Features, Target, Traits};

use crate::finding::{Findings, LLVM_ONLY, Site};
use crate::flow::{self, Analysis};
use crate::graph::Graph;
use crate::op::{Op, fact};
use crate::registers::{Registers, tag};
use crate::routines::{Kind, Routine};
use crate::rules::{Clock, MOST_ARMED, Relation, Rule, Rules, SHORT, Set, members};

/// For `both_sides`: the most vector instructions after the second write, and between the two.
const AFTER_SECOND_WRITE: u8 = 4;
const BETWEEN_WRITES: u8 = 2;

/// The first instruction of a rule, for as long as a second would be too close.
#[derive(Clone, Copy)]
struct Risk {
    step: u32,
    registers: Registers,
    rule: u8,
    /// What the rule's clock has yet to count.
    left: u8,
    /// Whether the rule's `across=` has been met, or it has none.
    is_live: bool,
    /// Whether its `twice=` has been met once.
    is_fading: bool,
}

#[derive(Clone, Default)]
struct State {
    risks: Vec<Risk>,
    /// For each rule with `after=`, the scalar registers for which that has happened.
    armed: [u128; MOST_ARMED],
}

struct Hazards<'a> {
    graph: &'a Graph,
    target: &'a Target,
    rules: &'a Rules,
    is_allowed: &'a dyn Fn(&str, Site) -> bool,
    /// For each step, how many more its block has, up to [`SHORT`].
    followers: Vec<u8>,
    /// The rules whose second instruction the routine has.
    possible: Set,
    /// What is armed after code that is not seen.
    unseen: [u128; MOST_ARMED],
}

pub fn check(graph: &Graph, routine: &Routine, rules: &mut Rules, findings: &mut Findings) {
    rules.learn(graph);
    let seconds = |&it: &u32| rules.roles_of_ops[graph.steps[it as usize].op as usize][1];
    let possible = graph.firsts.iter().fold(0, |all, it| all | seconds(it));
    let mut followers = Vec::with_capacity(graph.steps.len());
    for steps in graph.blocks.all() {
        followers.extend((0..steps.len()).rev().map(|it| it.min(SHORT) as u8));
    }
    let mut unseen = [0; MOST_ARMED];
    for (index, _) in rules
        .all
        .iter()
        .filter(|it| it.arms_pairs)
        .filter_map(|it| it.after.as_ref())
    {
        unseen[*index] = u128::MAX;
    }
    let armed = if matches!(routine.kind, Kind::Function) {
        unseen
    } else {
        [0; _]
    };
    let mut hazards = Hazards {
        graph,
        target: &routine.target,
        rules,
        is_allowed: findings.is_allowed,
        followers,
        possible,
        unseen,
    };
    flow::solve(
        graph,
        &mut hazards,
        State {
            risks: Vec::new(),
            armed,
        },
        findings,
    );
}

fn distance(rule: &Rule, first: &Op) -> u8 {
    (if rule.adds_passes { first.passes } else { 0 }).saturating_add_signed(rule.distance)
}

impl Hazards<'_> {
    #[inline]
    fn rule(&self, risk: &Risk) -> &Rule {
        &self.rules.all[usize::from(risk.rule)]
    }

    #[inline]
    fn op_number(&self, index: u32) -> usize {
        self.graph.steps[index as usize].op as usize
    }

    fn is_allowed(&self, rule: &Rule, site: Site) -> bool {
        (self.is_allowed)(rule.name, site)
            || rule.is_llvm_only && (self.is_allowed)(LLVM_ONLY, site)
    }

    /// The rules whose second instruction may come soon enough after the step at `index`.
    #[inline]
    fn in_reach(&self, index: u32) -> Set {
        let (lasting, followers) = (&self.rules.lasting, self.followers[index as usize]);
        let next = (index + 1..).zip(&lasting[..followers.into()]);
        let beyond = lasting[usize::from(followers)] & self.possible;
        next.fold(beyond, |all, (it, rules)| {
            all | rules & self.rules.roles_of_ops[self.op_number(it)][1]
        })
    }

    /// The registers over which `op` is the second instruction of `risk`'s rule, if it is.
    fn clash(&self, state: &State, risk: &Risk, op: &Op) -> Option<Registers> {
        let (rule, first) = (self.rule(risk), self.graph.op(risk.step));
        let mut taken = self
            .graph
            .uses(op)
            .iter()
            .filter(|it| rule.second.takes(it))
            .map(|it| it.registers);
        if !rule.second.has_registers() {
            return Some(risk.registers);
        } else if !rule.first.has_registers() {
            return taken.next();
        }
        let elapsed = |risk: &Risk| distance(rule, first).saturating_sub(risk.left);
        let is_later_write = |other: &Risk, operand: Registers| {
            let is_read = self.graph.uses(op).iter().any(|it| {
                rule.second.takes(it)
                    && it.registers != operand
                    && it.registers.overlaps(other.registers)
            });
            (other.rule, other.is_live) == (risk.rule, false)
                && is_read
                && !other.registers.overlaps(risk.registers)
                && elapsed(other) <= AFTER_SECOND_WRITE
                && elapsed(risk) <= elapsed(other) + 1 + BETWEEN_WRITES
        };
        let is_related = |registers: &Registers| match rule.relation {
            Relation::Overlap => true,
            Relation::Same => *registers == risk.registers,
            Relation::Skewed => *registers != risk.registers,
            Relation::SameOpcode => op.mnemonic == first.mnemonic,
            Relation::OtherOpcode => op.mnemonic != first.mnemonic,
            Relation::BothSides => {
                let rewrites = |it: &Risk| {
                    it.rule == risk.rule && !it.is_live && it.registers.overlaps(*registers)
                };
                let mut risks = state.risks.iter();
                !risks.clone().any(rewrites) && risks.any(|it| is_later_write(it, *registers))
            }
            Relation::Uncounted => {
                op.immediate > elapsed(risk).into() || first.is(Traits::TRANS) && op.immediate != 0
            }
        };
        taken
            .filter(|it| it.overlaps(risk.registers))
            .find(is_related)
            .map(|it| it.shared_with(risk.registers))
    }

    /// Reports the risks that `op` runs, the gravest first, and goes on as if each were cured.
    fn examine(
        &self,
        state: &mut State,
        index: u32,
        seconds: Set,
        mut findings: Option<&mut Findings>,
    ) {
        let op = self.graph.op(index);
        loop {
            let risks = state
                .risks
                .iter()
                .filter(|it| it.is_live && seconds >> it.rule & 1 != 0);
            let clashes = risks.filter_map(|it| Some((*it, self.clash(state, it, op)?)));
            let clashes =
                clashes.filter(|(it, _)| !self.is_allowed(self.rule(it), self.graph.site(index)));
            let Some((risk, registers)) = clashes.max_by_key(|(it, _)| {
                (
                    self.rule(it).cure.is_none(),
                    it.left,
                    !self.rule(it).is_llvm_only,
                )
            }) else {
                return;
            };
            let rule = self.rule(&risk);
            match (rule.cure, rule.clock) {
                (None, Clock::Valu) => self.advance(state, risk.left, risk.left),
                (None, _) => self.advance(state, risk.left, 0),
                (cure, _) => state.risks.retain(|it| self.rule(it).cure != cure),
            }
            if let Some(findings) = &mut findings {
                self.report(&risk, registers, index, findings);
            }
        }
    }

    fn report(&self, risk: &Risk, registers: Registers, index: u32, findings: &mut Findings) {
        let (rule, site) = (self.rule(risk), self.graph.site(index));
        let needed = distance(rule, self.graph.op(risk.step));
        let unit = if rule.clock == Clock::Valu {
            "vector instruction"
        } else {
            "wait state"
        };
        let plural = if needed == 1 { "" } else { "s" };
        let cause = match rule.cure {
            Some(_) => "the first of the two".into(),
            None => format!(
                "this needs {needed} {unit}{plural} after it, and has {}",
                needed.saturating_sub(risk.left)
            ),
        };
        let cure = match (rule.cure, rule.clock) {
            (Some(cure), _) => {
                let source = self
                    .graph
                    .uses(self.graph.op(index))
                    .iter()
                    .find(|it| it.has(tag::SRC0));
                vec![
                    cure.replace(
                        "{}",
                        &source
                            .map(|it| it.registers.to_string())
                            .unwrap_or_default(),
                    ),
                ]
            }
            (None, Clock::Valu) => vec!["v_nop".into(); risk.left.into()],
            (None, _) => {
                let most = if self.target.has(Features::GFX8) {
                    16
                } else {
                    8
                };
                (0..risk.left)
                    .step_by(most.into())
                    .map(|done| format!("s_nop {}", (risk.left - done).min(most) - 1))
                    .collect()
            }
        };
        let message = rule.message.replace("{}", &registers.to_string());
        let finding = findings
            .add(rule.name, site, message)
            .cause(self.graph.site(risk.step), cause)
            .cure(site, cure);
        if let Some(help) = finding.help.as_mut().filter(|_| rule.is_llvm_only) {
            *help += &format!(
                ", as LLVM would; AMD's manuals ask for nothing here, and `--allow {LLVM_ONLY}` passes over all such"
            );
        }
    }

    #[inline]
    fn advance(&self, state: &mut State, states: u8, valu: u8) {
        state.risks.retain_mut(|risk| {
            risk.left = risk.left.saturating_sub(match self.rule(risk).clock {
                Clock::States => states,
                Clock::Valu => valu,
                Clock::Stopped => 0,
            });
            risk.left != 0
        });
    }

    fn pass_between(&self, state: &mut State, op: &Op, rules: Set) {
        let uses = self.graph.uses(op);
        state.risks.retain_mut(|risk| {
            if rules >> risk.rule & 1 == 0 {
                return true;
            }
            let rule = self.rule(risk);
            risk.is_live |= rule.across.as_ref().is_some_and(|it| it.matches(op, uses));
            let fades = rule.twice.as_ref().is_some_and(|it| it.matches(op, uses));
            let is_over = fades && std::mem::replace(&mut risk.is_fading, true);
            !is_over && !rule.until.iter().any(|it| it.matches(op, uses))
        });
    }

    fn arm(&self, state: &mut State, op: &Op, rule: &Rule) {
        const EVEN: u128 = u128::MAX / 3;
        let (uses, Some((slot, after))) = (self.graph.uses(op), &rule.after) else {
            return;
        };
        for written in uses
            .iter()
            .filter(|it| it.has(tag::WRITES) && !rule.arms_pairs)
        {
            state.armed[*slot] &= !written.registers.scalar_bits();
        }
        if after.matches(op, uses) {
            let bits = uses
                .iter()
                .filter(|it| after.takes(it))
                .fold(0, |all, it| all | it.registers.scalar_bits());
            state.armed[*slot] |= if rule.arms_pairs {
                ((bits | bits >> 1) & EVEN) * 3
            } else {
                bits
            };
        }
    }

    #[inline]
    fn begin(&self, state: &mut State, index: u32, number: usize) {
        let (rule, op) = (&self.rules.all[number], self.graph.op(index));
        let armed = rule.after.as_ref().map(|(slot, _)| state.armed[*slot]);
        let mut add = |registers: Registers| {
            let risk = Risk {
                step: index,
                registers,
                rule: number as u8,
                left: distance(rule, op),
                is_live: rule.across.is_none(),
                is_fading: false,
            };
            match state.risks.iter_mut().find(|it| self.is_alike(it, &risk)) {
                Some(older) => *older = risk,
                None => state.risks.extend((risk.left != 0).then_some(risk)),
            }
        };
        if !rule.first.has_registers() {
            return add(Registers::default());
        }
        for used in self.graph.uses(op).iter().filter(|it| rule.first.takes(it)) {
            match armed {
                None => add(used.registers),
                Some(armed) => members(armed & used.registers.scalar_bits())
                    .for_each(|it| add(Registers::one(it as u16))),
            }
        }
    }

    #[inline]
    fn is_alike(&self, one: &Risk, other: &Risk) -> bool {
        let key = |it: &Risk| (it.rule, it.registers, it.is_live, it.is_fading);
        let kind = |it: &Risk| self.rules.kinds_of_ops[self.op_number(it.step)];
        let is_timeless = || self.rule(one).clock == Clock::Stopped;
        key(one) == key(other) && (is_timeless() || kind(one) == kind(other))
    }
}

impl Analysis for Hazards<'_> {
    type State = State;

    fn join(&self, state: &mut State, other: &State) -> bool {
        let before = state.armed;
        state
            .armed
            .iter_mut()
            .zip(other.armed)
            .for_each(|(bits, other)| *bits |= other);
        let mut is_changed = state.armed != before;
        for new in &other.risks {
            match state.risks.iter_mut().find(|it| self.is_alike(it, new)) {
                Some(old) if old.left >= new.left => continue,
                Some(old) => *old = *new,
                None => state.risks.push(*new),
            }
            is_changed = true;
        }
        is_changed
    }

    #[inline]
    fn step(&mut self, state: &mut State, index: u32, findings: Option<&mut Findings>) {
        let (op, number) = (self.graph.op(index), self.op_number(index));
        let parts = &self.rules.parts[self.rules.kinds_of_ops[number] as usize];
        let [firsts, seconds] = self.rules.roles_of_ops[number];
        if !state.risks.is_empty() {
            let open = (state.risks.iter()).fold(0, |all: Set, it| all | 1 << it.rule);
            if seconds & open != 0 {
                self.examine(state, index, seconds, findings);
            }
            if parts.between & open != 0 {
                self.pass_between(state, op, parts.between);
            }
            self.advance(state, op.states(), op.is(Traits::VALU).into());
        }
        let arming = || members(parts.arming & self.possible).map(|it| &self.rules.all[it]);
        arming()
            .filter(|it| it.arms_pairs)
            .for_each(|it| self.arm(state, op, it));
        if firsts & self.possible != 0 {
            members(firsts & self.in_reach(index)).for_each(|it| self.begin(state, index, it));
        }
        arming()
            .filter(|it| !it.arms_pairs)
            .for_each(|it| self.arm(state, op, it));
        // What could not be decoded may be just what a rule asks for.
        if op.mnemonic.is_empty() {
            state.risks.clear();
        }
        if op.has(fact::CONVENTIONAL) {
            *state = State {
                risks: Vec::new(),
                armed: self.unseen,
            };
        }
    }
}
