//! Pairs of instructions that are too close, by the rules of `hazards.txt`.
//!
//! The first instruction of a rule opens a window, which later instructions close. A second
//! instruction inside the window is a finding.

use wavesmith_isa::hazards::{Clock, Overlap, Rule};
use wavesmith_isa::{Instruction, Opcode, Registers, Tags, Traits};
use wavesmith_program::dataflow::{self, Analysis};
use wavesmith_program::{Graph, Kind, Routine};

use crate::classes::{Classes, MOST_ARMED, RuleSet, SHORT, bits};
use crate::finding::{Basis, Findings, LLVM_ONLY};

/// For `both_sides`: the most vector instructions after the second write, and between the two.
const AFTER_SECOND_WRITE: u8 = 4;
const BETWEEN_WRITES: u8 = 2;

#[derive(Clone, Copy)]
struct Window {
    /// That of the first instruction.
    step: u32,
    registers: Registers,
    rule: u8,
    /// What the rule's clock has yet to count.
    left: u8,
    /// Whether the rule's `across=` has been met, or it has none.
    is_active: bool,
    /// Whether its `twice=` has been met once.
    is_half_closed: bool,
    /// Whether only LLVM guards it: its rule says so, or its registers have been written again.
    is_llvm_only: bool,
}

/// For each rule with `after=`, the scalar registers for which that has happened.
type Armed = [u128; MOST_ARMED];

#[derive(Clone)]
struct State {
    windows: Vec<Window>,
    armed: Armed,
}

struct Hazards<'a, 'f> {
    graph: &'a Graph<'a>,
    classes: &'a Classes,
    findings: &'a mut Findings<'f>,
    /// For each step, how many more its block has, up to [`SHORT`].
    followers: Vec<u8>,
    /// The rules whose second instruction the routine has.
    possible: RuleSet,
    /// What may be armed after code that the graph does not hold.
    armed_elsewhere: Armed,
}

pub fn check(graph: &Graph, routine: &Routine, classes: &Classes, findings: &mut Findings) {
    let seconds = graph
        .distinct
        .iter()
        .map(|&it| classes.member(graph, it).second);
    let mut followers = Vec::with_capacity(graph.steps.len());
    for steps in graph.blocks.all() {
        followers.extend((0..steps.len()).rev().map(|it| it.min(SHORT) as u8));
    }
    let mut armed_elsewhere = Armed::default();
    for (armed, rule) in armed_elsewhere.iter_mut().zip(bits(classes.armable)) {
        *armed = if classes.rules[rule].arms_pairs {
            u128::MAX
        } else {
            0
        };
    }
    let armed = match routine.kind {
        Kind::Function => armed_elsewhere,
        _ => Armed::default(),
    };
    let mut hazards = Hazards {
        graph,
        classes,
        findings,
        followers,
        possible: seconds.fold(0, |all, it| all | it),
        armed_elsewhere,
    };
    let windows = Vec::new();
    dataflow::solve(&graph.blocks, &mut hazards, State { windows, armed });
}

impl Hazards<'_, '_> {
    #[inline]
    fn rule(&self, window: &Window) -> &'static Rule {
        self.classes.rules[usize::from(window.rule)]
    }

    /// The place in [`Armed`] of a rule that has `after=`.
    fn armed_index(&self, rule: usize) -> usize {
        (self.classes.armable & ((1 << rule) - 1)).count_ones() as usize
    }

    fn is_allowed(&self, window: &Window, index: u32) -> bool {
        let is_allowed = |name| self.findings.is_allowed(name, self.graph.site(index));
        is_allowed(self.rule(window).hazard.name) || window.is_llvm_only && is_allowed(LLVM_ONLY)
    }

    /// The rules whose second instruction may come soon enough after the step at `index`. Most
    /// windows would close unused, so this look ahead saves opening them.
    #[inline]
    fn in_reach(&self, index: u32) -> RuleSet {
        let (lasting, followers) = (&self.classes.lasting, self.followers[index as usize]);
        let next = (index + 1..).zip(&lasting[..followers.into()]);
        let beyond = lasting[usize::from(followers)] & self.possible;
        next.fold(beyond, |all, (it, rules)| {
            all | rules & self.classes.member(self.graph, it).second
        })
    }

    /// The registers over which `second` is the second instruction of a window's rule, if it is.
    fn conflict(&self, state: &State, window: &Window, second: &Instruction) -> Option<Registers> {
        let (rule, first) = (self.rule(window), self.graph.instruction(window.step));
        let taken = second.uses.iter().filter(|it| rule.second.takes(it));
        let mut taken = taken.map(|it| it.registers);
        if !rule.second.has_registers() {
            return Some(window.registers);
        } else if !rule.first.has_registers() {
            return taken.next();
        }
        let elapsed = |window: &Window| rule.distance(first).saturating_sub(window.left);
        // Whether `other` is a write after the `across=`, of another source than `operand`.
        let is_later_write = |other: &Window, operand: Registers| {
            (other.rule, other.is_active) == (window.rule, false)
                && taken
                    .clone()
                    .any(|it| it != operand && it.overlaps(other.registers))
                && !other.registers.overlaps(window.registers)
                && elapsed(other) <= AFTER_SECOND_WRITE
                && elapsed(window) <= elapsed(other) + 1 + BETWEEN_WRITES
        };
        let is_related = |registers: &Registers| match rule.overlap {
            Overlap::Any => true,
            Overlap::Same => *registers == window.registers,
            Overlap::Skewed => *registers != window.registers || second.passes != first.passes,
            Overlap::SameOpcode => second.opcode == first.opcode,
            Overlap::OtherOpcode => second.opcode != first.opcode,
            Overlap::BothSides => {
                let rewrites = |it: &Window| {
                    it.rule == window.rule && !it.is_active && it.registers.overlaps(*registers)
                };
                let mut windows = state.windows.iter();
                !windows.clone().any(rewrites) && windows.any(|it| is_later_write(it, *registers))
            }
            Overlap::Uncounted => {
                let unfinished = second.unfinished_allowed();
                unfinished > elapsed(window) || first.is(Traits::TRANS) && unfinished != 0
            }
        };
        let mut overlapping = taken.clone().filter(|it| it.overlaps(window.registers));
        Some(overlapping.find(is_related)?.shared_with(window.registers))
    }

    /// Reports the windows that a step is in, the gravest first, and goes on as if each were cured.
    fn examine(&mut self, state: &mut State, index: u32, seconds: RuleSet, is_final: bool) {
        let second = self.graph.instruction(index);
        loop {
            let windows = state
                .windows
                .iter()
                .filter(|it| it.is_active && seconds >> it.rule & 1 != 0);
            let conflicts = windows.filter_map(|it| Some((*it, self.conflict(state, it, second)?)));
            let conflicts = conflicts.filter(|(it, _)| !self.is_allowed(it, index));
            let is_left_out = |it: &Window| it.is_llvm_only && !self.findings.options.strict;
            let gravity = |(it, _): &(Window, _)| {
                (
                    !is_left_out(it),
                    self.rule(it).cure.is_none(),
                    it.left,
                    !it.is_llvm_only,
                )
            };
            let Some((window, registers)) = conflicts.max_by_key(gravity) else {
                return;
            };
            // No cure is asked for, so none is taken for granted: that could hide a real fault.
            if is_left_out(&window) {
                state.windows.retain(|it| !self.is_alike(it, &window));
                (self.findings.llvm_only).extend(is_final.then(|| self.graph.site(index)));
                continue;
            }
            let rule = self.rule(&window);
            match (rule.cure, rule.clock) {
                (None, Clock::Valu) => self.advance(state, window.left, window.left),
                (None, _) => self.advance(state, window.left, 0),
                (cure, _) => state.windows.retain(|it| self.rule(it).cure != cure),
            }
            if is_final {
                self.report(&window, registers, index);
            }
        }
    }

    fn report(&mut self, window: &Window, registers: Registers, index: u32) {
        let (rule, site) = (self.rule(window), self.graph.site(index));
        let needed = rule.distance(self.graph.instruction(window.step));
        let unit = match rule.clock {
            Clock::Valu => "vector instruction",
            _ => "wait state",
        };
        let (plural, has) = (
            if needed == 1 { "" } else { "s" },
            needed.saturating_sub(window.left),
        );
        let cause = match rule.cure {
            Some(_) => "the first of the two".into(),
            None => format!("this needs {needed} {unit}{plural} after it, and has {has}"),
        };
        let (message, cure) = (
            rule.hazard.message.replace("{}", &registers.to_string()),
            self.cure(window, index),
        );
        let finding = self.findings.add(rule.hazard.name, site, message);
        finding
            .follows(self.graph, [window.step, index], cause)
            .cure((site, "it"), cure, false);
        if let Some(cure) = finding.cure.as_mut().filter(|_| rule.cure.is_none()) {
            cure.shortfall = window.left;
        }
        // LLVM 22 compares only the registers of two matrix instructions, and not their passes.
        let mut uses = self.graph.instruction(index).uses_with(Tags::ACCUMULATOR);
        let is_in_line =
            rule.overlap == Overlap::Skewed && uses.any(|it| it.registers == window.registers);
        if rule.is_beyond_llvm || is_in_line {
            finding.basis = Basis::BeyondLlvm;
        }
        if let Some(help) = finding.help.as_mut().filter(|_| window.is_llvm_only) {
            finding.basis = Basis::LlvmOnly;
            *help += ", as LLVM would; no manual asks for anything here";
        }
    }

    /// A later reader of what scalar arithmetic writes gets that value, not the first instruction's.
    fn rewrite(&self, state: &mut State, instruction: &Instruction) {
        for written in instruction.uses_with(Tags::WRITES).map(|it| it.registers) {
            let is_hit = |it: &Window| {
                !it.is_llvm_only && self.rule(it).is_rewritable && it.registers.overlaps(written)
            };
            while let Some(at) = state.windows.iter().position(is_hit) {
                let whole = state.windows[at];
                (state.windows[at].registers, state.windows[at].is_llvm_only) =
                    (whole.registers.shared_with(written), true);
                let rest = whole.registers.without(written);
                state
                    .windows
                    .extend(rest.map(|registers| Window { registers, ..whole }));
            }
        }
    }

    /// What closes a window just before the step at `index`.
    fn cure(&self, window: &Window, index: u32) -> Vec<String> {
        let (rule, left) = (self.rule(window), u32::from(window.left));
        match (rule.cure, rule.clock) {
            (Some(cure), _) => {
                let source = self.graph.instruction(index).uses_with(Tags::SRC0).next();
                let source = source.map(|it| it.registers.to_string());
                vec![cure.replace("{}", &source.unwrap_or_default())]
            }
            (None, Clock::Valu) => vec![Opcode::v_nop.to_string(); window.left.into()],
            (None, _) => {
                let most = self.graph.target.hardware().longest_nop;
                let nop = |done| format!("{} {}", Opcode::s_nop, most.min(left - done) - 1);
                (0..left).step_by(most as usize).map(nop).collect()
            }
        }
    }

    #[inline]
    fn advance(&self, state: &mut State, wait_states: u8, valu: u8) {
        state.windows.retain_mut(|window| {
            window.left = window.left.saturating_sub(match self.rule(window).clock {
                Clock::WaitStates => wait_states,
                Clock::Valu => valu,
                Clock::Stopped => 0,
            });
            window.left != 0
        });
    }

    /// Applies the `across=`, `twice=` and `until=` of `rules`.
    fn pass_between(&self, state: &mut State, instruction: &Instruction, rules: RuleSet) {
        state.windows.retain_mut(|window| {
            if rules >> window.rule & 1 == 0 {
                return true;
            }
            let rule = self.rule(window);
            window.is_active |= rule.across.is_some_and(|it| it.matches(instruction));
            let is_one_of_two = rule.twice.is_some_and(|it| it.matches(instruction));
            let is_closed = is_one_of_two && std::mem::replace(&mut window.is_half_closed, true);
            !is_closed && !rule.until.iter().any(|it| it.matches(instruction))
        });
    }

    /// Notes the registers for which an instruction meets the `after=` option of some of `rules`.
    /// `pairs` chooses the rules that have that option too, or the others.
    #[inline]
    fn arm(&self, state: &mut State, instruction: &Instruction, rules: RuleSet, pairs: bool) {
        const EVEN: u128 = u128::MAX / 3;
        for number in bits(rules) {
            let (rule, armed) = (
                self.classes.rules[number],
                &mut state.armed[self.armed_index(number)],
            );
            let Some(after) = rule.after.filter(|_| rule.arms_pairs == pairs) else {
                continue;
            };
            for written in instruction.uses_with(Tags::WRITES).filter(|_| !pairs) {
                *armed &= !written.registers.scalar_bits();
            }
            if after.fits(instruction) {
                let taken = instruction.uses.iter().filter(|it| after.takes(it));
                let bits = taken.fold(0, |all, it| all | it.registers.scalar_bits());
                *armed |= if pairs {
                    ((bits | bits >> 1) & EVEN) * 3
                } else {
                    bits
                };
            }
        }
    }

    #[inline]
    fn open(&self, state: &mut State, index: u32, number: usize) {
        let (rule, first) = (self.classes.rules[number], self.graph.instruction(index));
        let armed = rule.after.map(|_| state.armed[self.armed_index(number)]);
        let mut add = |registers: Registers| {
            let window = Window {
                step: index,
                registers,
                rule: number as u8,
                left: rule.distance(first),
                is_active: rule.across.is_none(),
                is_half_closed: false,
                is_llvm_only: rule.is_llvm_only,
            };
            match state
                .windows
                .iter_mut()
                .find(|it| self.is_alike(it, &window))
            {
                Some(older) => *older = window,
                None => state.windows.extend((window.left != 0).then_some(window)),
            }
        };
        if !rule.first.has_registers() {
            return add(Registers::default());
        }
        for used in first.uses.iter().filter(|it| rule.first.takes(it)) {
            match armed {
                None => add(used.registers),
                Some(armed) => bits(armed & used.registers.scalar_bits())
                    .for_each(|it| add(Registers::one(it as u16))),
            }
        }
    }

    /// Whether two windows differ only in how long they stay open, so that the longer can stand for both.
    #[inline]
    fn is_alike(&self, one: &Window, other: &Window) -> bool {
        let key = |it: &Window| {
            (
                it.rule,
                it.registers,
                it.is_active,
                it.is_half_closed,
                it.is_llvm_only,
            )
        };
        let class = |it: &Window| self.classes.member(self.graph, it.step).class;
        key(one) == key(other)
            && (self.rule(one).clock == Clock::Stopped || class(one) == class(other))
    }
}

impl Analysis for Hazards<'_, '_> {
    type State = State;

    fn join(&self, state: &mut State, other: &State) -> bool {
        let before = state.armed;
        state.armed = std::array::from_fn(|at| before[at] | other.armed[at]);
        let mut is_changed = state.armed != before;
        for new in &other.windows {
            match state.windows.iter_mut().find(|it| self.is_alike(it, new)) {
                Some(old) if old.left >= new.left => continue,
                Some(old) => *old = *new,
                None => state.windows.push(*new),
            }
            is_changed = true;
        }
        is_changed
    }

    #[inline]
    fn step(&mut self, state: &mut State, index: u32, is_final: bool) {
        let (graph, classes) = (self.graph, self.classes);
        let (instruction, member) = (graph.instruction(index), classes.member(graph, index));
        let class = &classes.all[member.class as usize];
        if !state.windows.is_empty() {
            let open = (state.windows.iter()).fold(0, |all: RuleSet, it| all | 1 << it.rule);
            if member.second & open != 0 {
                self.examine(state, index, member.second, is_final);
            }
            if classes.rewritable & open != 0 && instruction.is(Traits::SALU) {
                self.rewrite(state, instruction);
            }
            if class.between & open != 0 {
                self.pass_between(state, instruction, class.between);
            }
            self.advance(
                state,
                instruction.wait_states(),
                instruction.is(Traits::VALU).into(),
            );
        }
        // An instruction's own reads arm a rule of pairs for it. Its own writes disarm the others
        // only once its windows are open.
        let arming = class.arming & self.possible;
        if arming != 0 {
            self.arm(state, instruction, arming, true);
        }
        if member.first & self.possible != 0 {
            bits(member.first & self.in_reach(index)).for_each(|it| self.open(state, index, it));
        }
        if arming != 0 {
            self.arm(state, instruction, arming, false);
        }
        if graph.step(index).is_opaque_call {
            state.armed = self.armed_elsewhere;
            state.windows.clear();
        } else if !state.windows.is_empty() && !instruction.is_valid() {
            // What could not be decoded may be just what a rule asks for.
            state.windows.clear();
        }
    }
}
