//! The flat instructions of gfx7 and gfx8 that may reach LDS.
//!
//! These GPUs have no other way to global memory, so most flat instructions only go there. An
//! address in LDS or scratch memory has the base of an aperture for its high half. That shows as a
//! word which was loaded by itself and has only been copied since: a pointer is loaded whole.

use wavesmith_isa::{Features, Target, Traits};

use crate::finding::Findings;
use crate::flow::{self, Analysis};
use crate::graph::Graph;
use crate::op::{Op, fact};
use crate::registers::{Use, tag};

const LOAD: &str = "s_load_dword";
const COPIES: [&str; 8] = [
    "s_mov_b32",
    "s_mov_b64",
    "s_or_b64",
    "s_cselect_b32",
    "s_cselect_b64",
    "v_mov_b32",
    "v_cndmask_b32",
    "v_readfirstlane_b32",
];

/// Where such a word is on every path: a register, or one of its lanes.
type Holders = Vec<(u16, Option<u16>)>;

struct Apertures<'a> {
    graph: &'a Graph,
    found: Vec<u32>,
}

pub fn mark(graph: &mut Graph, target: &Target, findings: &mut Findings) {
    let has = |test: fn(&Op) -> bool| graph.distinct().any(test);
    if target.has(Features::GFX9)
        || !has(|op| op.is(Traits::FLAT))
        || !has(|op| op.mnemonic == LOAD)
    {
        return;
    }
    let mut apertures = Apertures {
        graph,
        found: Vec::new(),
    };
    flow::solve(graph, &mut apertures, Holders::new(), findings);
    for index in apertures.found {
        graph.note(index, fact::MAY_REACH_LDS);
    }
}

impl Analysis for Apertures<'_> {
    type State = Holders;

    fn join(&self, state: &mut Holders, other: &Holders) -> bool {
        let before = state.len();
        state.retain(|it| other.contains(it));
        state.len() != before
    }

    fn step(&mut self, holders: &mut Holders, index: u32, findings: Option<&mut Findings>) {
        let op = self.graph.op(index);
        if holders.is_empty() && op.mnemonic != LOAD {
            return;
        }
        let uses = self.graph.uses(op);
        let holds =
            |used: &Use, word: u16, lane| holders.contains(&(used.registers.first + word, lane));
        let sources = |word, lane| {
            let mut sources = uses.iter().filter(|it| it.has(tag::SRC0 | tag::SRC1));
            sources.any(|it| holds(it, word, lane))
        };
        let is_aperture = |it: &Use| it.has(tag::ADDRESS) && holds(it, 1, None);
        if findings.is_some() && op.is(Traits::FLAT) && uses.iter().any(is_aperture) {
            self.found.push(index);
        }
        // The second source, as VOP2 and VOP3 encode it.
        let lane = || match op.size {
            4 => Some(op.immediate >> 9),
            _ => Some((op.second_word >> 9 & 0x1ff) as u16),
        };
        let (words, lane) = match op.mnemonic {
            LOAD => ([true, false], None),
            "v_readlane_b32" => ([sources(0, lane()), false], None),
            "v_writelane_b32" => ([sources(0, None), false], lane()),
            name if COPIES.contains(&name) => ([0, 1].map(|it| sources(it, None)), None),
            _ => ([false; 2], None),
        };
        // Lanes outlast a write of the whole register, which is how it comes back from a spill.
        for written in uses.iter().filter(|it| it.has(tag::WRITES)) {
            let registers = written.registers.range();
            holders.retain(|it| !registers.contains(&it.0) || it.1 != lane);
            let filled = registers
                .zip(words)
                .filter(|it| it.1 && written.has(tag::RESULT));
            holders.extend(filled.map(|it| (it.0, lane)));
        }
        if op.has(fact::CONVENTIONAL) {
            holders.retain(|it| it.1.is_some());
        }
    }
}
